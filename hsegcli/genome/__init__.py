"""What is known of a genome without any sample: builds, cytobands, and files of regions and genes.

The human cytobands are the UCSC Genome Browser's public coordinates, as the bioframe package carries them, and the
mouse's are NCBI's, as Ideogram.js carries them. The genes' coordinates are GENCODE 29's, as facets-suite carries them.
"""
