"""Options that several commands share. Their names are the fields of `Options`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from hsegcli.parallel import available_cpus

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)  # the readers report a missing file, as bad input
POSITIVE = click.IntRange(min=1)
MODELS = ("hseg", "hseg-t", "hseg-n", "mixhmm", "FM20_0.hmm", "FM09_0.hmm")


class Number(click.FloatRange):
    """A range that NaN and infinity are not in."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value} is not a finite number.", param, ctx)


def together(*options: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _split(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[str, ...] | None:
    return None if text is None else tuple(text.split(","))


def _skip(name: str, text: str) -> Decorator:
    """Not by `flag_value=False`, which click 8.3.0 takes for the default too."""
    return click.option(f"--no-{name}", name, is_flag=True, callback=lambda ctx, param, given: not given, help=text)


def complete_model(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    shipped = [CompletionItem(name) for name in MODELS if name.startswith(typed)]
    return shipped or PATH.shell_complete(ctx, param, typed)


out_dir = click.option("-o", "--out", type=PATH, required=True, metavar="DIR", help="Folder for the results.")
out_file = click.option("-o", "--out", type=PATH, required=True, metavar="FILE", help="File to write.")
threads = click.option(
    "--threads", type=POSITIVE, default=available_cpus, metavar="N", help="Default: the CPUs this process may use."
)
reference = click.option("--reference", type=PATH, metavar="FASTA", help="The reference genome, for GC and for CRAM.")
sample = click.option("--sample", metavar="NAME", help="Prefix of the outputs; also picks a sample of an array export.")
annotations = together(
    click.option("--gc", type=PATH, metavar="FILE", help="GC content as fixedStep WIG, bedGraph or PennCNV gcmodel."),
    reference,
    click.option("--pfb", type=PATH, metavar="FILE", help="Population B frequencies, or a SNP map with positions."),
)
counts = together(
    click.option("--normal-column", type=POSITIVE, default=1, metavar="N", help="The normal's file number.  [1]"),
    click.option("--tumor-column", type=POSITIVE, metavar="N", help="The tumour's file number.  [2]"),
    click.option("--depth-column", type=POSITIVE, metavar="N", help="The file to compare depth with.  [the normal]"),
    click.option("--tumor-only", is_flag=True, help="The normal is unmatched or a pool: use only its depth."),
    click.option("--min-depth", type=POSITIVE, metavar="N", help="Least normal depth.  [from the data]"),
    click.option("--max-depth", type=POSITIVE, metavar="N", help="Greatest normal depth.  [from the data]"),
    click.option("--facets-filters", is_flag=True, help="As FACETS: normal depth 35-999, one locus per 250 bp."),
    click.option("--thin", type=POSITIVE, default=1, metavar="N", help="Keep every Nth locus (the paper: 10)."),
)
fitting = together(
    click.option(
        "--model", shell_complete=complete_model, metavar="NAME_OR_FILE", help=f"{', '.join(MODELS)}, or YAML."
    ),
    click.option("--states", callback=_split, metavar="A,AB,...", help="Use these states instead of the model's."),
    click.option("--max-iter", type=click.IntRange(min=0), metavar="N", help="Cap on rounds; 0 reports the start."),
    click.option("--purity", type=Number(0, 1, min_open=True), metavar="P", help="Fix the purity."),
    click.option("--ploidy", type=Number(0.5, 16), metavar="P", help="Fix the tumour's ploidy."),
    click.option("--sex", type=click.Choice(["XX", "XY"], case_sensitive=False), metavar="XX|XY", help="[inferred]"),
)
build = together(
    click.option("--genome", type=click.Choice(["hg19", "hg38"]), help="The build.  [inferred where positions allow]"),
    click.option("--cytobands", type=PATH, metavar="FILE", help="UCSC cytoBand table of any other build."),
)
genome = together(
    build,
    click.option("--genes", type=PATH, metavar="BED", help="Also write the copy number of these genes."),
)
writing = together(
    click.option("--loci", is_flag=True, help="Also write each locus's state, posteriors and SNP genotype."),
    _skip("plot", "Skip the picture."),
    _skip("tracks", "Skip the WIG and SGR tracks."),
)
