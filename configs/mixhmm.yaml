# The default model for SNP arrays. hseg.yaml explains the keys.
format_version: 1
method: search
data: array
states: [none, 1+0, 2+0, 1+1, 3+0, 2+1, 4+0, 3+1, 2+2, 5+0, 4+1, 3+2, 6+0, 5+1, 4+2, 3+3,
         7+0, 6+1, 5+2, 4+3, 8+0, 7+1, 6+2, 5+3, 4+4]
amplifications: true
subclonal_share: 0.12
segment_length: 1.0e+7
break_probability: 0.015
short_event: 5.0e+5
logr_tolerance: 0.01
allelic_tolerance: 0.007
compression: 0.57
compression_sd: 0.12
saturation: 0.05
max_iter: 3
