"""hsegcli refit."""

from pathlib import Path
from typing import Any

import click

from hsegcli.cli import fitting, options
lazy from hsegcli.review import refit


@click.command()
@click.argument("result", type=options.PATH)
@click.option("--fit", type=options.POSITIVE, metavar="N", help="A fit as the picture numbers it; 1 confirms this one.")
@options.fixing
@click.option("--note", default="", metavar="TEXT", help="Why this fit is chosen.")
@click.option("--by", metavar="NAME", help="Who chooses it.  [the login name]")
@click.option("-o", "--out", type=options.PATH, metavar="DIR", help="Folder for the new fit.  [that of RESULT]")
@options.threads
def command(result: Path, **given: Any) -> None:
    """Choose a fit, with the inputs and options of RESULT, a NAME.summary.json.

    The new fit takes its place, and records who chose it and why. The first fit is kept in NAME.original.

    \b
    Examples:
      hsegcli refit results/T1.summary.json --fit 2 --note "FISH shows four copies"
      hsegcli refit results/T1.summary.json --ploidy 3-5
    """
    if bool(given["fit"]) == bool(given["purity"] or given["ploidy"]):
        raise click.UsageError("Give either --fit, or --purity or --ploidy.")
    fitting.report(refit(result, **given))
