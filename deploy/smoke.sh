#!/bin/sh
# Tries an installed hsegcli from reads to report, in a temporary folder. The wheels and the conda package run this.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

hsegcli simulate exome --bam --seed 1 -o .
hsegcli call --normal exome.normal.bam --tumor exome.tumor.bam --vcf exome.snps.vcf --sample reads -o results
hsegcli simulate array --loci 20000 --seed 1 -o .
hsegcli call array.txt -o results
hsegcli report results -o cohort.html
python -c '
import json
for name in "reads", "array":
    assert abs(json.load(open(f"results/{name}.summary.json"))["purity"] - 0.7) < 0.05, name
'
