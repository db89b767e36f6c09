"""The settings of a run, as the command line and the Python functions both take them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from hsegcli.checks import Choice, Range, Rule, Several, ValueOrSpan, check_fields, text
from hsegcli.errors import HsegError
from hsegcli.parallel import available_cpus

Sex = Literal["XX", "XY"]
Given = float | tuple[float, float] | None  # a value, or the ends of a range

# For Python, the command line and the sample sheet alike. Any other field has the rule of its type.
RULES: dict[str, Rule] = {
    "states": Several(text),
    "max_iter": Range(0, whole=True),
    "select": Choice(("aic", "bic")),
    "purity": ValueOrSpan(Range(0, 1, open_below=True)),
    "ploidy": ValueOrSpan(Range(0.5, 16)),
    "lrr_baseline": Range(-5, 5),
    "sex": Choice(("XX", "XY")),
    "genome": Choice(("hg19", "hg38", "mm10"), synonyms=("GRCh37", "GRCh38", "GRCm38")),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the command-line option of the same name; docs/commands.md describes them."""

    sample: str | None = None
    normal_column: int = 1
    tumor_column: int | None = None  # 2, or 1 in a table with one sample
    depth_column: int | None = None
    tumor_only: bool = False
    normal: Path | None = None  # the matched normal, where it has a file of its own
    depth: Path | None = None  # logR from another tool, beside an input that has the alleles
    vcf: Path | None = None
    gc: Path | None = None
    reference: Path | None = None
    pfb: Path | None = None
    phase: Path | None = None  # the patient's phased genotypes, where the input or `vcf` lacks them
    pon: Path | None = None
    exclude: Path | None = None
    mutations: Path | None = None
    mutations_sample: str | None = None
    breakpoints: Path | None = None
    min_depth: int | None = None
    max_depth: int | None = None
    facets_filters: bool = False
    thin: int = 1
    model: str | None = None
    states: tuple[str, ...] | None = None
    max_iter: int | None = None
    select: Literal["aic", "bic"] | None = None
    purity: Given = None
    ploidy: Given = None
    lrr_baseline: float | None = None
    sex: Sex | None = None
    genome: str | None = None
    cytobands: Path | None = None
    genes: Path | None = None
    threads: int = field(default_factory=available_cpus)
    loci: bool = False
    plot: bool = True
    tracks: bool = True

    def __post_init__(self) -> None:
        check_fields(self, RULES)


def one_value(given: Given) -> float | None:
    """For the published models, which have no search to confine."""
    if isinstance(given, tuple):
        raise HsegError("the published models take one value for --purity or --ploidy, and no range")
    return given
