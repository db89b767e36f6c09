"""Options that several commands share. Their names are the fields of `Options`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from hsegcli import checks
from hsegcli.options import RULES
from hsegcli.parallel import available_cpus

type Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)  # the readers report a missing file, as bad input
MODELS = ("hseg", "hseg-t", "hseg-n", "mixhmm", "FM20_0.hmm", "FM09_0.hmm")


class Checked(click.ParamType):
    """Turns a word into a value, and leaves its judgement to the rule that Python's callers also meet."""

    name = "value"

    def __init__(self, rule: checks.Rule) -> None:
        self.rule = rule

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(self.rule, checks.Range):
            value = (click.INT if self.rule.whole else click.FLOAT)(value, param, ctx)
        try:
            return self.rule.parse(str(value)) if isinstance(self.rule, checks.ValueOrSpan) else self.rule(value)
        except checks.Unfit as wanted:
            self.fail(f"{value!r} must be {wanted}.", param, ctx)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        words = self.rule.words if isinstance(self.rule, checks.Choice) else ()
        return [CompletionItem(word) for word in words if word.lower().startswith(incomplete.lower())]


POSITIVE = Checked(checks.POSITIVE)


def ruled(flag: str, metavar: str, text: str) -> Decorator:
    """An option whose field has a rule of its own."""
    rule = RULES[flag.removeprefix("--").replace("-", "_")]
    return click.option(flag, type=Checked(rule), metavar=metavar, help=text)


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
normal_column = click.option(
    "--normal-column", type=POSITIVE, default=1, metavar="N", help="The normal's file number.  [1]"
)
counts = together(
    normal_column,
    click.option("--tumor-column", type=POSITIVE, metavar="N", help="The tumour's file number.  [2]"),
    click.option("--depth-column", type=POSITIVE, metavar="N", help="The file to compare depth with.  [the normal]"),
    click.option("--tumor-only", is_flag=True, help="The normal is unmatched or a pool: use only its depth."),
    click.option("--min-depth", type=POSITIVE, metavar="N", help="Least normal depth.  [from the data]"),
    click.option("--max-depth", type=POSITIVE, metavar="N", help="Greatest normal depth.  [from the data]"),
    click.option("--facets-filters", is_flag=True, help="As FACETS: normal depth 35-999, one locus per 250 bp."),
    click.option("--thin", type=POSITIVE, default=1, metavar="N", help="Keep every Nth locus (the paper: 10)."),
)
fixing = together(
    ruled("--purity", "P", "Fix the purity, above 0 and at most 1; or a range, 0.2-0.5."),
    ruled("--ploidy", "P", "Fix the tumour's ploidy; or a range, 3-5."),
)
fitting = together(
    click.option("--pon", type=PATH, metavar="FILE", help="A panel of normals, from hsegcli pon."),
    click.option("--exclude", type=PATH, metavar="BED", help="Leave out the loci in these regions."),
    click.option(
        "--model", shell_complete=complete_model, metavar="NAME_OR_FILE", help=f"{', '.join(MODELS)}, or YAML."
    ),
    ruled("--states", "A,AB,...", "Use these states instead of the model's."),
    ruled("--max-iter", "N", "Cap on rounds; 0 reports the start."),
    fixing,
    ruled("--sex", "XX|XY", "[inferred]"),
)
build = together(
    ruled("--genome", "hg19|hg38|mm10", "The build; also GRCh37, GRCh38 or GRCm38.  [inferred if human]"),
    click.option("--cytobands", type=PATH, metavar="FILE", help="UCSC cytoBand table of any other build."),
)
genome = together(
    build,
    click.option("--genes", type=PATH, metavar="FILE", help="Genes to call (BED, GTF, GFF3).  [155 cancer genes]"),
)
mutations = together(
    click.option("--mutations", type=PATH, metavar="FILE", help="Somatic calls, as VCF or MAF."),
    click.option("--mutations-sample", metavar="NAME", help="The tumour's name in that file, if it holds several."),
)
companions = together(
    click.option("--normal", type=PATH, metavar="FILE", help="The normal's BAM, CRAM, counts or array export."),
    click.option("--depth", type=PATH, metavar="FILE", help="Another tool's logR, beside an INPUT of alleles."),
    click.option("--vcf", type=PATH, metavar="VCF", help="SNPs to count.  [the normal's heterozygous sites]"),
    click.option("--phase", type=PATH, metavar="VCF", help="Phased genotypes.  [those of INPUT or --vcf, if any]"),
    click.option("--breakpoints", type=PATH, metavar="FILE", help="Structural variants, as VCF or BEDPE."),
    mutations,
)
no_plot = _skip("plot", "Skip the picture.")
writing = together(
    click.option("--loci", is_flag=True, help="Also write each locus's state, posteriors and SNP genotype."),
    no_plot,
    _skip("tracks", "Skip the WIG and SGR tracks."),
)
