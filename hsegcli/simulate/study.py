"""What every design takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, NamedTuple, TypeVar

import numpy as np

from hsegcli.data import Floats, Ints, Mask, Sample, Sites
from hsegcli.options import Sex
from hsegcli.results.assembly import Calls, make_segments, own_clones
from hsegcli.results.profile import Segment, Signal
from hsegcli.results.segments import mean_ploidy
from hsegcli.runs import run_edges

Kind = TypeVar("Kind", bound=Sample)


class Region(NamedTuple):
    """A stretch of a karyotype: 1-based, inclusive. The other tumour cells are 1+1, or 2+2 after a doubling."""

    chrom: str
    start: int
    end: int
    major: int
    minor: int
    cell_fraction: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Study:
    """The defaults are those of `exome` and `array`; each design reads the fields that apply to it."""

    purity: float = 0.7
    loci: int = 100_000
    depth: float = 100  # of the tumour
    normal_depth: float | None = None  # the tumour's, unless given
    noise: float = 1  # multiplies the design's standard deviations, other than that of counting
    karyotype: Sequence[Region] | None = None  # drawn at random, unless given; what it leaves out is unaltered
    sex: Sex = "XX"
    doubled: bool = False
    subclones: int = 0  # events that only some tumour cells have
    contamination: float = 0  # share of the tumour sample's DNA that is another person's
    tumor_in_normal: float = 0  # share of the normal sample's cells that are tumour cells
    unmatched_normal: bool = False
    normal_array: bool = False
    homozygous_runs: Sequence[tuple[str, int, int]] = ()  # inherited: chromosome, start, end
    model: str | None = None
    coverage: Literal["even", "skewed"] = "even"
    event: Literal["none", "short", "wide"] = "none"
    region_snps: int = 300
    snps: Sample | None = None  # an array's positions and population frequencies


@dataclass(frozen=True, kw_only=True)
class Simulated(Generic[Kind]):
    sample: Kind  # as its file alone would give it
    truth: list[Segment]  # their `loci` add up to the sample's length
    purity: float
    parameters: dict[str, float]  # true values of the fit's other parameters, where the design has them
    gc: Floats | None = None
    frequency: Floats | None = None

    @property
    def ploidy(self) -> float:
        return mean_ploidy(self.truth)

    def annotated(self) -> Kind:
        """The sample with what --gc and --pfb would add."""
        return replace(self.sample, gc=self.gc, frequency=self.frequency)


def base_state(regions: Sequence[Region]) -> tuple[int, int]:
    """What the tumour cells outside a subclone have: 1+1, or 2+2 where most of the genome has a doubled haplotype."""
    clonal = [region for region in regions if region.cell_fraction == 1]
    doubled = sum((region.end - region.start) * (1 if region.major >= 2 else -1) for region in clonal) > 0
    return (2, 2) if doubled else (1, 1)


def locate(regions: Sequence[Region], sites: Sites) -> Ints:
    """The region of each site, given sorted regions that cover the sites."""
    found = np.empty(len(sites), np.int64)
    for name, rows in sites.chromosomes():
        here = np.array([index for index, region in enumerate(regions) if region.chrom == name])
        found[rows] = here[np.searchsorted([regions[index].end for index in here], sites.pos[rows])]
    return found


def truth_segments(regions: Sequence[Region], sites: Sites, logr: Floats, het: Mask) -> list[Segment]:
    """The regions that hold a site. `logr` is each site's expected value."""
    found = locate(regions, sites)
    edges = run_edges(found, sites.bounds)
    held = [regions[index] for index in found[edges[:-1]]]
    copies = np.array([(region.major, region.minor) for region in held])
    fractions = np.array([region.cell_fraction for region in held])
    others = np.where(fractions[:, None] < 1, base_state(regions), copies)
    totals = fractions * copies.sum(axis=1) + (1 - fractions) * others.sum(axis=1)
    sure = np.ones(len(held))
    calls = Calls(copies, others, fractions, own_clones(fractions)[0], sure, totals, sure > 0)
    segments = make_segments(Signal(sites, logr, logr, "logor"), het, edges, calls)
    return [row._replace(start=region.start, end=region.end) for row, region in zip(segments, held, strict=True)]


def path_regions(sites: Sites, copies: Ints, path: Ints) -> list[Region]:
    """Each run of one state, from its first site to its last. `copies` has a row for each state."""
    edges = run_edges(path, sites.bounds)
    names = sites.spread(np.array(sites.names, object))[edges[:-1]]
    columns = names, sites.pos[edges[:-1]], sites.pos[edges[1:] - 1], *copies[path[edges[:-1]]].T
    return [Region(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def make_sites(positions: dict[str, Ints]) -> Sites:
    held = {name: values for name, values in positions.items() if len(values)}
    bounds = np.cumsum([0, *map(len, held.values())])
    return Sites(tuple(held), bounds, np.concatenate(list(held.values())).astype(np.int32))
