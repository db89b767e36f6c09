"""Allele-specific copy number, purity and ploidy of tumours. The functions to call are in `hsegcli.api`."""

__version__ = "0.2.0"
