"""Each sample's kind of event on each cytoband and arm, and how often each kind occurs there."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints
from hsegcli.genome.builds import Build
from hsegcli.outputs.events import EVENTS
from hsegcli.results.profile import Result
from hsegcli.results.segments import event_kind, in_most_cells

KINDS = (*EVENTS, "uncertain")
UNCERTAIN, UNCOVERED = len(EVENTS), len(KINDS)
HEADER = "chrom start end region event count samples frequency"
# The stacks of the histogram, from the axis outwards.
GAINS = ("amplification", "gain", "gain_loh", "balanced_gain")
LOSSES = ("homozygous_deletion", "loss", "neutral_loh")

Calls = NDArray[np.int8]  # indices of KINDS, or UNCOVERED


class Region(NamedTuple):
    """1-based, inclusive."""

    chrom: str
    start: int
    end: int
    name: str


class Frequencies:
    """Takes the samples one at a time, and keeps a byte for each on each region."""

    def __init__(self, build: Build, regions: list[Region], threshold: float) -> None:
        self.regions, self.threshold, self.lengths = regions, threshold, build.lengths
        self.offsets = dict(zip(build.lengths, accumulate(build.lengths.values(), initial=0), strict=False))
        self.edges = np.array([self._span(*region[:3]) for region in regions], np.int64).reshape(-1, 2)
        self.calls: dict[str, Calls] = {}

    def _span(self, chrom: str, start: int, end: int) -> tuple[int, int]:
        """Half-open, on the chromosomes laid end to end."""
        return self.offsets[chrom] + start - 1, self.offsets[chrom] + end

    def add(self, sample: str, result: Result) -> None:
        """A region takes the kind that confident segments give to more than half of its covered bases."""
        rows = [(0, 0, UNCERTAIN)]  # so that a segment starts at or before every edge
        for segment in in_most_cells(result.segments):
            chrom = canonical(segment.chrom)
            if segment.start <= (end := min(segment.end, self.lengths.get(chrom, 0))):
                kind = event_kind(segment, result.summary.sex) if segment.posterior > self.threshold else "uncertain"
                rows.append((*self._span(chrom, segment.start, end), KINDS.index(kind)))
        before = _bases_before(self.edges, *np.array(sorted(rows)).T)
        bases = before[:, 1] - before[:, 0]
        covered = bases.sum(axis=1)
        calls = np.where(2 * bases.max(axis=1) > covered, bases.argmax(axis=1), UNCERTAIN)
        self.calls[sample] = np.where(covered > 0, calls, UNCOVERED).astype(np.int8)

    def counts(self) -> Ints:
        """Regions by KINDS."""
        counts = np.zeros((len(self.regions), UNCOVERED + 1), np.int64)
        for calls in self.calls.values():
            counts[np.arange(len(calls)), calls] += 1
        return counts[:, :UNCOVERED]

    def shares(self) -> dict[str, Floats]:
        """For the pictures: each kind's frequency, but 0 where under a tenth of the samples would make a spike."""
        counts = self.counts()
        covering = counts.sum(axis=1)
        return dict(zip(KINDS, counts.T / np.where(10 * covering >= len(self.calls), covering, np.inf), strict=True))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for region, counts in zip(self.regions, self.counts().tolist(), strict=True):
            if samples := sum(counts):
                for kind, count in zip(KINDS, counts, strict=True):
                    yield *region, kind, count, samples, count / samples

    def chromosomes(self) -> dict[str, tuple[int, int]]:
        """The span of each chromosome that some sample covers."""
        covered = {region.chrom for region, counts in zip(self.regions, self.counts(), strict=True) if counts.any()}
        return {chrom: self._span(chrom, 1, length) for chrom, length in self.lengths.items() if chrom in covered}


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


def _bases_before(edges: Ints, starts: Ints, ends: Ints, kinds: Ints) -> Ints:
    """For each edge and each of KINDS, the bases of that kind to its left."""
    is_kind = np.eye(len(KINDS), dtype=np.int64)[kinds]
    through = np.cumsum(is_kind * (ends - starts)[:, None], axis=0)
    last = np.searchsorted(starts, edges, "right") - 1
    return through[last] - is_kind[last] * np.maximum(ends[last] - edges, 0)[..., None]
