"""Many samples: the sheet, running them here or on a cluster, and their summaries."""
