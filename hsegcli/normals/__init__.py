"""Panels of normals: `build.py` learns one, `panel.py` is its file, and `compare.py` holds a sample against it.

Each normal is predicted from the others, and the panel learns from what is left:

- Depth is the normals' weighted mean, without their CNVs and outliers. A man's X is raised by the measured gap between
  the sexes, and Y comes from the men.
- The directions are up to 16 principal components of the variation within windows of 400 targets: as many as predict
  held-out normals. A target's part in each is shrunk by its error.
- Each target has a variance, shrunk to the usual one; so has each chromosome's level.
- A hidden Markov model gives each normal's copies, and so the common CNVs.
- Each SNP has a frequency, and the heterozygotes' shrunken bias. A paralogue has a large bias, or too many
  heterozygotes.

A normal is left out if it has three times the usual noise, a stranger's DNA, another assay's pattern, another normal's
reads or genotypes, long allelic imbalance, or a tenth of the genome off in depth.

A sample's share of each direction is fitted as GC is: within short windows, and then within segments. Where the normals
are many and steady, the allowance for drifted genes and failed targets shrinks, and an event of two observations
counts. A SNP that the panel lacks takes its depth from a locus within 150 bases.

A matched normal's CNVs that the tumour also shows are listed, and divided out of the tumour's depth. A common CNV that
the patient has is left out, unless it is amplified. Without a matched normal, that is any in which the tumour stands
out.
"""
