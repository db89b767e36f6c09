# One run of ASCAT or FACETS, with its authors' defaults, in the folder that peers.py has filled.
words <- commandArgs(TRUE)
setwd(words[2])
set.seed(1)

write_fit <- function(name, purity, ploidy, segments) {
  cat(purity, ploidy, file = paste0(name, ".fit"))
  write.table(segments, paste0(name, ".segments"), sep = "\t", row.names = FALSE, quote = FALSE)
}

run_ascat <- function(gamma, platform) {
  library(ASCAT)
  paired <- file.exists("normal_baf")
  chromosomes <- unique(data.table::fread("logr", select = "chrs")$chrs)
  data <- ascat.loadData("logr", "baf", if (paired) "normal_logr", if (paired) "normal_baf", chrs = chromosomes)
  if (file.exists("gc")) data <- ascat.correctLogR(data, "gc")
  genotypes <- if (!paired) ascat.predictGermlineGenotypes(data, platform)
  segmenter <- if (length(data$samples) > 1) ascat.asmultipcf else ascat.aspcf
  fit <- ascat.runAscat(segmenter(data, ascat.gg = genotypes, seed = 1), gamma = as.numeric(gamma))
  for (name in names(fit$purity)) {
    own <- fit$segments[fit$segments$sample == name, ]
    segments <- with(own, data.frame(
      chrom = chr, start = startpos, end = endpos, total = nMajor + nMinor, major = nMajor, minor = nMinor, cell_fraction = 1
    ))
    purity <- if (name %in% fit$nonaberrantarrays) NA else min(fit$purity[name], 1)
    write_fit(name, purity, fit$ploidy[name], segments)
  }
}

run_facets <- function(file, low, high, cval) {
  library(facets)
  loci <- preProcSample(readSnpMatrix(file), ndepth = as.numeric(low), ndepthmax = as.numeric(high))
  fit <- emcncf(procSample(loci, cval = as.numeric(cval)))
  fraction <- pmin(fit$cncf$cf.em / fit$purity, 1)
  segments <- with(fit$cncf, data.frame(
    chrom, start = as.integer(start), end = as.integer(end), total = tcn.em, minor = lcn.em,
    cell_fraction = ifelse(is.na(fraction), 1, fraction)
  ))
  write_fit("s0", fit$purity, fit$ploidy, segments)
}

# A peer that stops with an error has given no answer.
tryCatch(
  do.call(paste0("run_", words[1]), as.list(words[-(1:2)])),
  error = function(problem) cat(conditionMessage(problem), file = "error")
)
