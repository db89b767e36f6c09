"""Counts or array values to observations: filters, pooling, GC, sex and sample QC."""
