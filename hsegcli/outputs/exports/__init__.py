"""Results for other tools: one module a format, each with `export(request)`."""

FORMATS = ("seg", "gistic", "cbioportal", "genes", "vcf", "ascat", "scarhrd", "pyclone", "multiqc")
