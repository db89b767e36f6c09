"""What `call` and the two fits share: running, and telling the user what came of each sample."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from hsegcli.cli.notes import tell
from hsegcli.cli.options import Number, ruled, together
from hsegcli.errors import HsegError
from hsegcli.options import Given, Options
lazy from hsegcli.calling import call_each
lazy from hsegcli.inputs.samples import kind_of
lazy from hsegcli.outputs.advice import advice, estimates, named_genes
lazy from hsegcli.outputs.picture.painter import painter
lazy from hsegcli.published.mixhmm import normal_fraction_from_band
lazy from hsegcli.results.profile import Summary

_SHORT_RUN = 30 << 20  # bytes of input; a longer run would gain little, and hold its signal twice
_NO_GENES = "No gene is called, as the positions do not settle the build: give --genome or --genes."

select = ruled("--select", "aic|bic", "Choose hsegHMM's emission and smallest adequate state space.")
refusal = click.option("--allow-refusal", is_flag=True, help="Exit with 0 even if sample QC refuses a sample.")
mixhmm = together(
    click.option("--normal-fraction", type=Number(0, 1, max_open=True), metavar="P", help="Arrays: 1 - purity."),
    click.option("--band", metavar="A=0.25", help="Arrays: take the normal fraction from this genotype's BAF band."),
    ruled("--lrr-baseline", "LRR", "Arrays: the LRR of two copies."),
)


def run(source: Path, out: Path, settings: dict[str, Any], kinds: tuple[str, ...] = ()) -> None:
    """`kinds` are the kinds of input that the command takes; by default, all."""
    settings["purity"] = given_purity(
        settings["purity"], settings.pop("normal_fraction", None), settings.pop("band", None)
    )
    allowed, refused = settings.pop("allow_refusal"), False
    options = Options(**settings)
    with _drawing_aside(source, options) as drawing:
        if kinds and (kind := kind_of(source)) not in kinds:
            raise HsegError(
                f"{source}: this is {kind} input, and this command takes {kinds[0]} input; use hsegcli call"
            )
        for summary in call_each(source, out, options, tell, **drawing):
            refused |= summary.refused
            report(summary)
    if refused and not allowed:
        raise SystemExit(3)


@contextmanager
def _drawing_aside(source: Path, options: Options) -> Iterator[dict[str, Any]]:
    """The arguments of `call_each` that leave the picture to a second CPU, to shorten a short run."""
    if not (options.plot and options.threads > 1 and source.is_file() and source.stat().st_size < _SHORT_RUN):
        yield {}
        return
    with painter() as second:
        yield {"amend": second.begin, "extra": {"png": second.save}}


def given_purity(purity: Given, normal_fraction: float | None, band: str | None) -> Given:
    if sum(value is not None for value in (purity, normal_fraction, band)) > 1:
        raise click.UsageError("Give only one of --purity, --normal-fraction and --band.")
    if band is not None:
        genotype, _, baf = band.partition("=")
        try:
            normal_fraction = normal_fraction_from_band(genotype, float(baf))
        except (HsegError, ValueError) as error:
            raise click.BadParameter(f"{error}. An example: A=0.25", param_hint="--band") from None
    return purity if normal_fraction is None else 1 - normal_fraction


def report(summary: Summary) -> None:
    click.echo("\n".join(_report(summary)), err=summary.refused)


def _report(summary: Summary) -> list[str]:
    if summary.refused:
        return [f"{summary.sample}: {summary.verdict}. {' '.join(advice(summary))}"]
    first = f"{summary.sample}: {', '.join(estimates(summary))}, verdict {summary.verdict}"
    genes = named_genes(summary) if summary.genes or summary.genome else [_NO_GENES]
    return [first, *(f"  {note}" for note in [*advice(summary), *genes])]
