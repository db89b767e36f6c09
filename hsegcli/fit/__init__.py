"""Observations to a profile: the search for purity and ploidy, EM, uncertainty and segments."""
