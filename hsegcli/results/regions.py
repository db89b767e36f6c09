"""Calls of long regions, which many segments may share: cytobands and arms, and NAME.arms.tsv."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints, Mask
from hsegcli.genome.builds import Build
from hsegcli.results.calls import Baseline, cells
from hsegcli.results.profile import Call, Result, Segment
from hsegcli.results.segments import in_most_cells
from hsegcli.text import write_table

CALLS: tuple[Call, ...] = get_args(Call)
DELETION, LOSS, NEUTRAL, GAIN, AMPLIFICATION, UNKNOWN = range(len(CALLS))
LEAST_COVERED = 0.2  # of a region; a panel's one gene does not speak for its arm


class Region(NamedTuple):
    """1-based, inclusive."""

    chrom: str
    start: int
    end: int
    name: str


class RegionCalls(NamedTuple):
    """One row a region. Shares are of the bases that segments cover there."""

    call: Ints  # places in CALLS
    loh: Mask
    loh_known: Mask
    copies: Floats  # the mean total
    lost: Floats
    gained: Floats
    covered: Floats  # the share of the region


class ArmCall(NamedTuple):
    """A row of NAME.arms.tsv; `RegionCalls` explains the figures, which are NaN where no segment is."""

    arm: str
    chrom: str
    start: int
    end: int
    call: Call
    loh: bool | None
    copies: float
    lost: float
    gained: float
    covered: float


class Regions:
    """Regions on a build's chromosomes laid end to end, so that one pass lays a sample's segments over them all."""

    def __init__(self, build: Build, regions: list[Region]) -> None:
        self.regions, self.lengths = regions, build.lengths
        self.offsets = dict(zip(build.lengths, accumulate(build.lengths.values(), initial=0), strict=False))
        self.edges = np.array([self.span(*region[:3]) for region in regions], np.int64).reshape(-1, 2)

    def span(self, chrom: str, start: int, end: int) -> tuple[int, int]:
        """Half-open."""
        return self.offsets[chrom] + start - 1, self.offsets[chrom] + end

    def sums(self, segments: Sequence[Segment], weights: Any) -> Ints:
        """Regions by columns: each segment's row of whole `weights`, times its bases in the region, summed."""
        rows = [(0, 0, 0)]  # so that a segment starts at or before every edge
        for row, segment in enumerate(segments):
            chrom = canonical(segment.chrom)
            if segment.start <= (end := min(segment.end, self.lengths.get(chrom, 0))):
                rows.append((*self.span(chrom, segment.start, end), row))
        starts, ends, order = np.array(sorted(rows)).T
        weights = np.asarray(weights, np.int64)[order]
        through = np.cumsum(weights * (ends - starts)[:, None], axis=0)
        last = np.searchsorted(starts, self.edges, "right") - 1
        before = through[last] - weights[last] * np.maximum(ends[last] - self.edges, 0)[..., None]
        return before[:, 1] - before[:, 0]

    def call(self, result: Result, threshold: float = -1) -> RegionCalls:
        """By the state of most cells. A segment whose posterior is not above `threshold` is unknown."""
        baseline = Baseline.of(result)
        segments = in_most_cells(result.segments)
        sums = self.sums(segments, [_weights(segment, baseline, threshold) for segment in segments])
        bases = sums[:, : len(CALLS)]
        loh, no_loh, copies = sums[:, len(CALLS) :].T
        covered = bases.sum(axis=1)
        share = covered / (self.edges[:, 1] - self.edges[:, 0])
        enough = (share >= LEAST_COVERED) & baseline.tumour_seen
        divisor = np.where(covered > 0, covered, np.nan)
        return RegionCalls(
            call=np.where(enough, _median_call(bases), UNKNOWN),
            loh=2 * loh > covered,
            loh_known=enough & ((2 * loh > covered) | (2 * no_loh >= covered)),
            copies=copies / divisor,
            lost=bases[:, [DELETION, LOSS]].sum(axis=1) / divisor,
            gained=bases[:, [GAIN, AMPLIFICATION]].sum(axis=1) / divisor,
            covered=share,
        )


def _weights(segment: Segment, baseline: Baseline, threshold: float) -> list[int]:
    """Whether it has each of CALLS; whether it has LOH, and has none; and its copies."""
    call, loh = (baseline.call(segment), baseline.loh(segment)) if segment.posterior > threshold else ("unknown", None)
    return [*(call == kind for kind in CALLS), loh is True, loh is False, segment.total]


def _median_call(bases: Ints) -> Ints:
    """The call that over half of the bases reach or pass. Neutral must hold whatever the unknown bases are."""
    deletion, loss, _, gain, amplification, unknown = bases.T
    half = bases.sum(axis=1) / 2
    lost = deletion + loss
    gained = gain + amplification
    rules = {
        DELETION: deletion > half,
        LOSS: lost > half,
        AMPLIFICATION: amplification > half,
        GAIN: gained > half,
        NEUTRAL: np.maximum(lost, gained) + unknown <= half,
    }
    return np.select(list(rules.values()), list(rules), UNKNOWN)


def band_regions(build: Build) -> list[Region]:
    return [
        Region(chrom, band.start + 1, band.end, chrom + band.name.removeprefix(chrom))
        for chrom, bands in build.bands.items()
        for band in bands
    ]


def arm_regions(build: Build) -> list[Region]:
    arms = [
        (Region(chrom, 1, left, f"{chrom}p"), Region(chrom, right + 1, build.lengths[chrom], f"{chrom}q"))
        for chrom, (left, right) in build.centromeres.items()
    ]
    return [arm for pair in arms for arm in pair if arm.start <= arm.end]


def call_arms(result: Result, build: Build) -> list[ArmCall]:
    """Leaves out the short arms of acrocentric chromosomes, which hold only repeats."""
    stalks = {f"{chrom}p" for chrom, bands in build.bands.items() if any(band.stain == "stalk" for band in bands)}
    arms = [arm for arm in arm_regions(build) if arm.name not in stalks]
    found = Regions(build, arms).call(result)
    spelling = {canonical(segment.chrom): segment.chrom for segment in result.segments}
    figures = np.round([found.copies, found.lost, found.gained, found.covered], 3).T.tolist()
    calls = []
    for row, arm in enumerate(arms):
        loh = bool(found.loh[row]) if found.loh_known[row] else None
        chrom = spelling.get(arm.chrom, arm.chrom)
        calls.append(ArmCall(arm.name, chrom, arm.start, arm.end, CALLS[found.call[row]], loh, *figures[row]))
    return calls


def write_arms(arms: Iterable[ArmCall], path: Path) -> None:
    write_table(path, ArmCall._fields, map(cells, arms))
