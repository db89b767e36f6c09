"""Alignments to counts. `run` is the interface."""
