"""NAME.png: the signals with the fit over them, the copies of each allele, and the choice of purity and ploidy."""
