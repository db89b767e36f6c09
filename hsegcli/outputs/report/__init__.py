"""The interactive HTML page of a sample or a cohort. Python gathers the figures; the scripts beside it draw them."""
