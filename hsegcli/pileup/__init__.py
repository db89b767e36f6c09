"""Alignments to counts. `run` is the interface.

The rules are snp-pileup's, but for the differences that docs/pileup.md lists:

- Sites. Only records with two alleles of one letter each are used; of several at one position, the first. Rows follow
  the first alignment file's order and spelling of contigs.
- Reads. Unmapped, secondary, failed and duplicate reads are dropped, and without -A those that are paired but not
  properly. Supplementary reads count.
- Bases. A deletion or skip adds to D, and has the quality of the read's next base.
- Mates of a proper pair that overlap count once. If they agree, their qualities add. If not, the better keeps 80% of
  its own, and a hash of the read's name breaks a tie. Both count inside a gap that only one has, and at the base after
  a gap that only the later mate has. snp-pileup takes that from htslib, so it varies with its version.
- Rows. A row needs every file to pass -r, and an R, A or E in some file. A pseudo-SNP has "." for both alleles, and
  counts every passing read as R.
- Past -d, fragments are sampled at even steps through their order by allele, so each column keeps its share to within
  one read.
- Contigs. chr1, 1 and NC_000001.10 are one, and so are chrM and MT. Other accessions match the one contig of their
  length, where a header gives it. A contig that some alignment file lacks is not counted.
- ReadGC. Each read that passes -q and the flags counts whole, whatever its base qualities and clipping. A read that has
  "=" for a base is left out, and a site without any other read has NA.

Without a VCF, a site of the normal is heterozygous if its second allele has at least 3 reads and 20%, and the two have
90%. It is homozygous, for sample QC, if one base has 90% and is not the reference's. Without the reference's bases,
alleles stand in alphabetical order. The mitochondrion and unplaced contigs are left out, unless they are most of the
assembly.
"""
