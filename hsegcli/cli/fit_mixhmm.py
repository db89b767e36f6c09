from pathlib import Path
from typing import Any

import click

from hsegcli.cli import fitting, options


@click.command()
@click.argument("export", type=options.PATH)
@options.out_dir
@options.sample
@click.option("--normal", type=options.PATH, metavar="FILE", help="The matched normal's export.")
@options.annotations
@options.fitting
@fitting.mixhmm
@options.genome
@options.writing
@fitting.refusal
@options.threads
def command(export: Path, out: Path, **settings: Any) -> None:
    """Fit a Final Report, Full Data Table, PennCNV signal file, or VCF with BAF and LRR.

    \b
    Examples:
      hsegcli fit-mixhmm FinalReport.txt --pfb chip.pfb -o results
      hsegcli fit-mixhmm export.txt -o results --model FM20_0.hmm --normal-fraction 0.3
    """
    fitting.run(export, out, settings, ("array",))
