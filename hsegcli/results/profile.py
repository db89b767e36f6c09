"""What every fit gives and every writer takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from hsegcli.data import Floats, Ints, Sites
from hsegcli.options import Sex
from hsegcli.results.mutations import MutationTable, read_mutation_table

FORMAT_VERSION = 2
Z95 = 1.959964  # standard errors on each side of a 95% interval
REFUSING_FLAGS = ("swapped", "mismatched_normal")
DISAGREE, MISMATCHED, OTHER_BUILD = "mutations_disagree", "mutations_mismatched", "mutations_other_build"
DOUBTING_FLAGS = ("poor_fit", "noisy", DISAGREE)
TOSS_UP = 0.8  # the probability below which the chosen fit has a real rival

Verdict = Literal["refused", "manual", "doubtful", "no_tumour_seen", "sound"]
Call = Literal["homozygous_deletion", "loss", "neutral", "gain", "amplification", "unknown"]
InheritedKind = Literal["deletion", "duplication", "homozygous_run", "mosaic"]


class Segment(NamedTuple):
    """Runs from its first locus to its last: 1-based, inclusive.

    A share `cell_fraction` of the tumour cells has `major` + `minor`, the state further from the genome's base.
    The rest have `other_major` + `other_minor`, which is the same state where the segment is clonal.
    """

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
    other_major: int
    other_minor: int
    clone: int  # 0 when clonal, else the place in `Summary.clones`, counted from 1; it may have either state
    copies: float  # the total that the depth measures, unrounded
    alleles_known: bool  # if not, `major` and `minor` are only the likeliest split of the total

    @property
    def total(self) -> int:
        return self.major + self.minor

    @property
    def length(self) -> int:
        return self.end - self.start + 1

    @property
    def mean_total(self) -> float:
        """In the average tumour cell."""
        other_total = self.other_major + self.other_minor
        return other_total + self.cell_fraction * (self.total - other_total)

    @property
    def mean_minor(self) -> float:
        return self.other_minor + self.cell_fraction * (self.minor - self.other_minor)

    def in_other_cells(self) -> Segment:
        """The same segment, with its two states exchanged."""
        return self._replace(
            major=self.other_major,
            minor=self.other_minor,
            other_major=self.major,
            other_minor=self.minor,
            cell_fraction=1 - self.cell_fraction,
        )


class Inherited(NamedTuple):
    """An event that is not the tumour's, from its first locus to its last: 1-based, inclusive."""

    chrom: str
    start: int
    end: int
    total: int  # copies in the cells that have it
    kind: InheritedKind
    loci: int

    @classmethod
    def over(cls, sites: Sites, first: int, stop: int, total: int, kind: InheritedKind) -> Inherited:
        """Of these rows of the sites."""
        (chrom,) = sites.names_at([first])
        return cls(chrom, int(sites.pos[first]), int(sites.pos[stop - 1]), total, kind, stop - first)


class GeneCall(NamedTuple):
    """A row of NAME.genes.tsv, which docs/exports.md describes. None is a value that is not known."""

    gene: str
    chrom: str
    start: int
    end: int
    segments: int = 0
    genotype: str | None = None
    total: int | None = None
    major: int | None = None
    minor: int | None = None
    cell_fraction: float | None = None
    posterior: float | None = None
    event: str | None = None
    min_total: int | None = None
    max_total: int | None = None
    other_major: int | None = None
    other_minor: int | None = None
    alleles_known: bool | None = None
    call: Call = "unknown"
    loh: bool | None = None
    loci: int | None = None
    hets: int | None = None
    logr: float | None = None
    segment_length: int | None = None


class Clone(msgspec.Struct):
    """A share of the tumour cells that has events of its own."""

    cell_fraction: float
    interval: tuple[float, float] | None = None


class Alternative(msgspec.Struct):
    purity: float
    ploidy: float
    probability: float


class Review(msgspec.Struct):
    """Who chose a fit with `refit` and why, and the fit that it replaced."""

    by: str
    date: str  # ISO 8601, in UTC
    note: str
    purity_before: float | None
    ploidy_before: float | None


class Landscape(msgspec.Struct):
    """`score[i][j]` is the log-posterior at `purity[i]` and `ploidy[j]`, less the best. The steps may be uneven."""

    purity: list[float]
    ploidy: list[float]
    score: list[list[float]]


class Summary(msgspec.Struct, kw_only=True):
    """NAME.summary.json. docs/formats.md describes each field, and leaves these keys to be defined here.

    `qc`, where they apply:
        discordance             of the normal's homozygous alt sites, the share where the tumour has under 70% alt
        contamination           given from 0.02; on arrays from about 0.1
        mutations               the somatic calls that entered the fit, at most 400
        purity_without_mutations, ploidy_without_mutations      the fit of copy number alone; purity 0 for no tumour
        breakpoints, exact_breaks       the structural variants among the loci, and the breaks that they placed
        switch_rate             of a phased VCF, for each heterozygous SNP

    `parameters` of the default models:
        lrr_baseline            the logR or LRR of two copies
        compression, saturation the logR gained when the DNA doubles, and how much that flattens at high copy numbers
        baf_bend                how far an array's bands at a quarter lie towards balance
        genotyped               whether the heterozygous sites were known, as from a normal
        logr_var                the variance of logR from one observation to the next
        wave_var, wave_reach    the variance of waves in logR, and their length in observations
        allelic_bias, allelic_spread        the mapping or dye bias, and the alleles' noise beyond counting
        logr_tolerance, allelic_tolerance   how far a long segment may stray from its state's levels in this sample

    hsegHMM's `parameters` are named as in its model file, with the chain as `initial` and `transitions`. MixHMM's are
    `purity`, `normal_fraction` and `lrr_baseline`.
    """

    format_version: int = FORMAT_VERSION
    sample: str = ""
    purity: float | None = None
    purity_interval: tuple[float, float] | None = None
    ploidy: float | None = None
    ploidy_interval: tuple[float, float] | None = None
    probability: float | None = None
    sex: Sex | None = None
    flags: list[str] = []
    reviews: list[Review] = []  # the latest last
    alternatives: list[Alternative] = []
    clones: list[Clone] = []
    alleles_known: bool = True  # on any segment
    qc: dict[str, float] = {}  # misfit, logr_noise, depth, hets, and the measurements behind the flags
    scores: dict[str, bool | int | float | None] = {}
    genes: dict[str, list[str]] = {}  # those with the call amplification, and homozygous_deletion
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

    def __repr__(self) -> str:
        return f"<Summary of {self.in_brief()}>"

    def in_brief(self) -> str:
        figures = {"purity": self.purity, "ploidy": self.ploidy, "probability": self.probability}
        known = "".join(f", {name} {value:.3g}" for name, value in figures.items() if value is not None)
        return f"{self.sample!r}: {self.verdict}{known}"

    @property
    def refused(self) -> bool:
        """By sample QC, so that there is no profile."""
        return any(flag in REFUSING_FLAGS for flag in self.flags)

    @property
    def tumour_seen(self) -> bool:
        """If not, a flat profile is no evidence that the tumour's genome is flat."""
        return not self.refused and "purity_not_estimable" not in self.flags

    @property
    def toss_up(self) -> bool:
        return self.probability is not None and self.probability < TOSS_UP

    @property
    def verdict(self) -> Verdict:
        """One word for sorting samples, and for the top of every page."""
        if self.refused:
            return "refused"
        if "manual_fit" in self.flags:
            return "manual"
        if self.toss_up or any(flag in DOUBTING_FLAGS for flag in self.flags):
            return "doubtful"
        return "sound" if self.tumour_seen else "no_tumour_seen"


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
    germline: list[Inherited] | None = None  # which the segments run on across; None if the model does not look
    mutations: MutationTable | None = None
    genes: list[GeneCall] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Profile of {self.summary.in_brief()}, {len(self.segments)} segments>"

    def with_summary(self, **fields: Any) -> Profile:
        """A copy in which these fields of the summary are replaced."""
        return replace(self, summary=msgspec.structs.replace(self.summary, **fields))


@dataclass(frozen=True)
class Result:
    """A stored fit. It unpacks as `summary, segments`."""

    summary: Summary
    segments: list[Segment]  # none if sample QC refused the sample
    germline: list[Inherited] | None = None
    mutations_file: Path | None = field(default=None, compare=False)
    path: Path | None = field(default=None, compare=False)  # of its summary

    @cached_property
    def mutations(self) -> MutationTable | None:
        """Read on first use, as a cohort's summaries do without them."""
        return read_mutation_table(self.mutations_file) if self.mutations_file else None

    def __repr__(self) -> str:
        return f"<Result of {self.summary.in_brief()}, {len(self.segments)} segments>"

    def __iter__(self) -> Iterator[Any]:
        return iter((self.summary, self.segments))
