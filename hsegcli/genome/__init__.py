"""Genome builds, and what is read off a sample's segments: scores and genes.

The two cytoband tables are the UCSC Genome Browser's public coordinates, as the bioframe package carries them.
"""
