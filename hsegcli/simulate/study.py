"""What every design takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask, Sample, Sites
from hsegcli.model.states import comes_first, is_doubled
from hsegcli.options import Sex
from hsegcli.results.assembly import Calls, make_segments, own_clones
from hsegcli.results.profile import Inherited, Segment, Signal
from hsegcli.results.segments import mean_ploidy
from hsegcli.runs import run_edges

type Span = tuple[str, int, int]  # chromosome, start, end


class Region(NamedTuple):
    """A stretch of a karyotype: 1-based, inclusive. A share `cell_fraction` of the cells has `major` + `minor`."""

    chrom: str
    start: int
    end: int
    major: int
    minor: int
    cell_fraction: float = 1.0
    other: tuple[int, int] | None = None  # the remaining cells' state; unless given 1+1, or 2+2 after a doubling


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
    subclones: int = 0  # events that only some tumour cells have, on stretches that are otherwise unaltered
    altered_subclones: int = 0  # the same, on stretches where all tumour cells already have an event
    clones: Sequence[float] = ()  # cell fractions, which the subclonal events take in turn; unless given, one is drawn
    contamination: float = 0  # share of the tumour sample's DNA that is another person's
    tumor_in_normal: float = 0  # share of the normal sample's cells that are tumour cells
    unmatched_normal: bool = False
    normal_array: bool = False
    homozygous_runs: Sequence[Span] = ()  # inherited
    inherited_cnvs: int | Sequence[Region] = 0  # how many to draw, or which
    blood_clone: float | Sequence[Region] = 0  # in the normal alone: the cell fraction of one to draw, or its events
    paralogues: int | Sequence[Span] = 0  # clusters: how many to draw, or where
    mutations: int = 0
    breakpoints: bool = False  # whether the structural variants behind the breaks are written
    false_breakpoints: int = 0  # variants that change no copies
    depth_bias: float = 0  # SD of each chromosome's error in log2 depth
    baf_compression: float = 1  # the distance between an array's two homozygous clusters
    lrr_compression: float | None = None  # the LRR gained when the DNA doubles; drawn, unless given
    model: str | None = None
    coverage: Literal["even", "skewed"] = "even"
    event: Literal["none", "short", "wide"] = "none"
    region_snps: int = 300
    snps: Sample | None = None  # an array's positions and population frequencies


@dataclass(frozen=True, kw_only=True)
class Simulated[Kind: Sample]:
    sample: Kind  # as its file alone would give it
    truth: list[Segment]  # their `loci` add up to the sample's length
    purity: float
    parameters: dict[str, float]  # true values of the fit's other parameters, where the design has them
    gc: Floats | None = None
    frequency: Floats | None = None
    clones: Sequence[float] = ()  # the cell fractions that the truth's `clone` counts through
    germline: Sequence[Inherited] = ()
    paralogues: Sequence[Span] = ()

    @property
    def ploidy(self) -> float:
        return mean_ploidy(self.truth)

    def annotated(self) -> Kind:
        """The sample with what --gc and --pfb would add."""
        return replace(self.sample, gc=self.gc, frequency=self.frequency)


def base_state(regions: Sequence[Region]) -> tuple[int, int]:
    """1+1, or 2+2 after a doubling. It is that of the cells outside the subclones, where their state is given."""
    known = [region for region in regions if region.cell_fraction == 1 or region.other]
    major = np.array([region.other[0] if region.other else region.major for region in known])
    lengths = np.array([region.end - region.start + 1 for region in known])
    return (2, 2) if is_doubled(major, lengths) else (1, 1)


def both_states(regions: Sequence[Region]) -> tuple[Ints, Ints, Floats]:
    """Each region's state, that of its other cells, and the share of the first."""
    base = base_state(regions)
    state = np.array([(region.major, region.minor) for region in regions])
    other = np.array([region.other or base for region in regions])
    fraction = np.array([region.cell_fraction for region in regions], float)
    return state, np.where(fraction[:, None] < 1, other, state), fraction


def mean_copies(regions: Sequence[Region]) -> Floats:
    """Regions by 2: copies of the major and the minor haplotype in the average tumour cell."""
    state, other, fraction = both_states(regions)
    return fraction[:, None] * state + (1 - fraction[:, None]) * other


def clone_fractions(regions: Sequence[Region]) -> list[float]:
    _, clones = own_clones(np.array([region.cell_fraction for region in regions]))
    return [clone.cell_fraction for clone in clones]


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
    held = found[edges[:-1]]
    calls = Calls._make(column[held] for column in _true_calls(regions))
    segments = make_segments(Signal(sites, logr, logr, "logor"), het, edges, calls)
    places = (regions[index] for index in held)
    return [row._replace(start=place.start, end=place.end) for row, place in zip(segments, places, strict=True)]


def _true_calls(regions: Sequence[Region]) -> Calls:
    state, other, fraction = both_states(regions)
    further = comes_first(state, other, np.array(base_state(regions)))
    return Calls(
        state=np.where(further[:, None], state, other),
        other_state=np.where(further[:, None], other, state),
        cell_fraction=np.where(further, fraction, 1 - fraction),
        clone=own_clones(fraction)[0],
        posterior=np.ones(len(regions)),
        copies=mean_copies(regions).sum(axis=1),
        alleles_known=np.ones(len(regions), bool),
    )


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
