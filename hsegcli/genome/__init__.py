"""What is known of a genome without any sample: builds, cytobands, and files of regions and genes.

The two cytoband tables are the UCSC Genome Browser's public coordinates, as the bioframe package carries them.
"""
