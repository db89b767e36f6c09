# Writes FACETS' segments beside each counts file named on the command line. Run by papers.py.
suppressMessages(library(facets))
set.seed(1)
# The simulated loci have no sequence, so GC is noise. With fewer chromosomes FACETS would take the first for X.
# A value covers 100 bases. Loci past the last would all share it, and FACETS would take their level for a GC bias.
gc <- rep(list(round(runif(1e6, 0.35, 0.55), 2)), 23)
for (path in commandArgs(TRUE)) {
  set.seed(1)
  loci <- preProcSample(readSnpMatrix(path), ndepth = 1, gbuild = "udef", ugcpct = gc)
  found <- emcncf(procSample(loci, cval = 150))$cncf
  minor <- ifelse(is.na(found$lcn.em), 0, found$lcn.em)
  write.table(cbind(found$start, found$end, found$tcn.em - minor, minor), paste0(path, ".facets"),
              row.names = FALSE, col.names = FALSE)
}
