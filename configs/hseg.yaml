# The default model for sequencing. Noise, waves, mapping bias, purity and ploidy are all estimated from the sample.
format_version: 1
method: search
data: sequencing
states: [none, 1+0, 2+0, 1+1, 3+0, 2+1, 4+0, 3+1, 2+2, 5+0, 4+1, 3+2, 6+0, 5+1, 4+2, 3+3,
         7+0, 6+1, 5+2, 4+3, 8+0, 7+1, 6+2, 5+3, 4+4]
amplifications: true      # count copies beyond the top state; --states turns this off
subclonal_share: 0.12     # prior share of segments that lie between two states; 0 for none
segment_length: 1.0e+7    # mean bases between changes of state, at most
break_probability: 0.001  # prior chance of a break that noise could explain; lower gives fewer segments
short_event: 2.0e+6       # segments shorter than this may have drifted, or be paralogues; 0 turns that off
logr_tolerance: 0.01      # a long segment's bias in logR; the sample's own is 0.5 to 16 times this
allelic_tolerance: 0.004  # the same for its allelic angle; 0.5 to 4 times this
compression: 1.0          # logR gained when the DNA doubles
compression_sd: 0.0       # prior spread of the compression; 0 fixes it
saturation: 0.0           # prior mean of the flattening of logR at high copy numbers; its spread is 1.5 times this
max_iter: 3               # cap on rounds of measuring the noise and decoding the loci
