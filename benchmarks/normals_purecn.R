# PureCN's denoising and segmentation as runAbsoluteCN does them, for normals_real.py.
#     Rscript normals_purecn.R FOLDER
suppressMessages(library(PureCN))
setwd(commandArgs(TRUE)[1])
set.seed(1)

corrected <- function(file) {
  out <- sub("txt$", "gc.tsv", file)
  correctCoverageBias(file, "intervals.tsv", out)
  out
}

database <- createNormalDatabase(vapply(Sys.glob("normals/*.txt"), corrected, ""))
for (file in Sys.glob("samples/*.txt")) {
  tumor <- readCoverageFile(corrected(file))
  normal <- calculateTangentNormal(tumor, database)
  logr <- calculateLogRatio(normal, tumor)
  used <- is.finite(logr) & filterIntervals(normal, tumor, logr, NULL, normalDB = database)
  tumor$weights <- subsetByOverlaps(database$sd$weights, tumor)$weights
  hash <- PureCN:::.getChrHash(seqlevels(tumor))
  logr[used] <- DNAcopy::smooth.CNA(PureCN:::.getCNAobject(logr[used], normal[used], hash, "sample"))$sample
  segments <- segmentationCBS(normal[used], tumor[used], logr[used], NULL, FALSE, "sample", chr.hash = hash)
  save <- function(table, ending) write.table(table, sub("txt$", ending, file), sep = "\t", quote = FALSE, row.names = FALSE)
  save(data.frame(chromosome = seqnames(tumor), start = start(tumor) - 1, log2 = logr)[used, ], "purecn.bins")
  save(with(segments, data.frame(chromosome = chrom, start = loc.start, end = loc.end, log2 = seg.mean)), "purecn.segments")
}
