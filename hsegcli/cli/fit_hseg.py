from pathlib import Path
from typing import Any

import click

from hsegcli.cli import fitting, options


@click.command()
@click.argument("table", metavar="LOGR.tsv", type=options.PATH)
@options.out_dir
@options.sample
@options.annotations
@options.fitting
@fitting.select
@options.genome
@options.writing
@fitting.refusal
@options.threads
def command(table: Path, out: Path, **settings: Any) -> None:
    """Fit a table with the columns chrom, pos, logr and logor.

    \b
    Examples:
      hsegcli fit-hseg tumour.logr.tsv.gz -o results
      hsegcli fit-hseg tumour.logr.tsv.gz -o results --model hseg-t --states A,AB
    """
    fitting.run(table, out, settings, ("logr",))
