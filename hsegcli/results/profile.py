"""What every fit gives and every writer takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import msgspec

from hsegcli.data import Floats, Ints, Sites
from hsegcli.options import Sex

FORMAT_VERSION = 1
Z95 = 1.959964  # standard errors on each side of a 95% interval
REFUSING_FLAGS = ("swapped", "mismatched_normal")


class Segment(NamedTuple):
    """Runs from its first locus to its last: 1-based, inclusive."""

    chrom: str
    start: int
    end: int
    major: int
    minor: int
    cell_fraction: float
    posterior: float
    loci: int
    hets: int
    logr: float

    @property
    def total(self) -> int:
        return self.major + self.minor

    @property
    def length(self) -> int:
        return self.end - self.start + 1


class Alternative(msgspec.Struct):
    purity: float
    ploidy: float
    probability: float


class Landscape(msgspec.Struct):
    """`score[i][j]` is the log-likelihood at `purity[i]` and `ploidy[j]`, less the best one."""

    purity: list[float]
    ploidy: list[float]
    score: list[list[float]]


class Summary(msgspec.Struct, kw_only=True):
    """NAME.summary.json; docs/formats.md describes each field."""

    format_version: int = FORMAT_VERSION
    sample: str = ""
    purity: float | None = None
    purity_interval: tuple[float, float] | None = None
    ploidy: float | None = None
    ploidy_interval: tuple[float, float] | None = None
    probability: float | None = None
    sex: Sex | None = None
    flags: list[str] = []
    alternatives: list[Alternative] = []
    qc: dict[str, float] = {}
    scores: dict[str, bool | int | float | None] = {}
    genome: str | None = None
    loglik: float | None = None
    aic: float | None = None
    bic: float | None = None
    converged: bool | None = None
    rounds: int = 0
    parameters: dict[str, Any] = {}
    standard_errors: dict[str, float | None] = {}
    selection: list[dict[str, Any]] = []
    loci: dict[str, Any] = {}  # read, used, heterozygous, and dropped: {reason: count}
    landscape: Landscape | None = None
    provenance: dict[str, Any] = {}  # version, command, input, options, model

    @property
    def refused(self) -> bool:
        """By sample QC, so that there is no profile."""
        return any(flag in REFUSING_FLAGS for flag in self.flags)


class Signal(NamedTuple):
    """The two signals at the used loci, as the fit saw them."""

    sites: Sites
    logr: Floats
    allelic: Floats  # NaN where there is none
    kind: Literal["logor", "baf"]


class LocusCalls(NamedTuple):
    """One chromosome's loci. Every chromosome of a profile has the same `states`."""

    rows: slice  # of the signal
    states: tuple[str, ...]
    posteriors: Floats  # loci by states
    b_copies: Ints  # copies of the alt or B allele in the tumour, of its segment's total; -1 where unknown


@dataclass(frozen=True)
class Profile:
    """A sample that QC refuses has a summary and a signal, and no segment."""

    summary: Summary
    signal: Signal
    segments: list[Segment]  # in genome order; their `loci` add up to the signal's length
    fitted: Floats  # segments by 2: the expected logR, and the expected fraction of the minor allele (NaN if haploid)
    calls: Callable[[], Iterator[LocusCalls]]  # computed on demand: a genome's posteriors do not fit in memory at once
