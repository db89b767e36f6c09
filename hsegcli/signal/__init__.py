"""Counts or array values to observations: filters, pooling, GC, sex and sample QC.

- Depth (logr.py). A locus needs a tenth of the normal depth that the typical read lies in (3 to 20 reads), and at most
  five times the 99th percentile. The tumour's depth is never tested, so that deletions stay. A site is heterozygous
  when the normal has three reads and a quarter of its depth for each allele.
- Pooling (observations.py). Loci that share reads are one observation, with their deepest SNP. Under 16x, pools are
  pooled again. A lone sample under 5x that lists only its covered loci is counted in bins of about 100 reads instead. A
  table's `logr` is what is fitted; counts beside it only tell its noise and the alleles.
- Bias (trends.py, bias.py). It is a cubic in the locus's GC, a line in the GC of the surrounding megabase, and a
  parabola in the logarithm of the reference's depth. The shipped 10 kb tables add a line in the GC of 110 kb. Where
  both builds hold every position, the one whose GC explains more is used.
- Noise (noise.py). Counting noise and a capture noise are fitted to the differences between near neighbours. Waves are
  a first-order autoregression, fitted to how the spread of window means falls with the window's size.
- SNPs (snps.py, alleles.py). Each is in either parent's band, or homozygous, or one of 2% outliers. One whose normal is
  far from even is left out, as a likely paralogue. The mapping or dye bias and the spread are estimated. A matched
  normal takes out each site's own bias, and each probe's own LRR.
- Reads (read_alleles.py). A band is normal in the angle, with counting noise plus the spread, or binomial under 8
  reads. Without a normal, homozygous sites and the errors near them have the density that balanced segments show. A
  table of only the sites where the tumour shows both alleles has few SNPs in pure LOH, so there their number is
  evidence too, as a negative binomial.
- Probes (probe_alleles.py). A band is logistic or normal in BAF, whichever fits, and wider where LRR is low. Homozygous
  probes have a histogram that falls towards the middle; EM finds it, and their share.
"""
