from pathlib import Path
from typing import Any

import click

from hsegcli.cli import fitting, options


@click.command()
@click.argument("source", metavar="[INPUT]", type=options.PATH, required=False)
@options.out_dir
@options.sample
@click.option("--tumor", type=options.PATH, metavar="BAM", help="The tumour's BAM or CRAM, in place of INPUT.")
@options.companions
@options.annotations
@options.counts
@options.fitting
@fitting.select
@fitting.mixhmm
@options.genome
@options.writing
@fitting.refusal
@options.threads
def command(source: Path | None, tumor: Path | None, out: Path, **settings: Any) -> None:
    """Copy number, purity and ploidy of one sample.

    INPUT is a snp-pileup counts file, a seqz file, a VCF of germline SNPs, a logR table, a SNP-array export, or a
    table of GATK, CNVkit, ASCAT, AMBER, COBALT or alleleCounter; its header tells which.

    \b
    Examples:
      hsegcli call counts.csv.gz -o results
      hsegcli call --normal N.bam --tumor T.bam --vcf snps.vcf.gz -o results
      hsegcli call T.vcf --depth T.cnr -o results
    """
    given = [path for path in (source, tumor) if path is not None]
    if len(given) != 1:
        raise click.UsageError("Give either INPUT or --tumor.")
    fitting.run(given[0], out, settings)
