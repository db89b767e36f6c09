"""Each sample's call on each cytoband and arm, and how often each kind occurs there."""

from collections.abc import Iterator
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.data import Floats, Ints, Mask
from hsegcli.genome.builds import Build
from hsegcli.outputs.events import EVENTS
from hsegcli.results.profile import Result
from hsegcli.results.regions import CALLS, NEUTRAL, Region, Regions
from hsegcli.results.segments import event_kind, in_most_cells

KINDS = (*EVENTS, "uncertain")
UNCERTAIN, UNCOVERED = len(EVENTS), len(KINDS)
HEADER = "chrom start end region event count samples frequency"
# The stacks of the histogram, from the axis outwards.
GAINS = ("amplification", "gain", "gain_loh", "balanced_gain")
LOSSES = ("homozygous_deletion", "loss", "neutral_loh")
_ONLY_ABSOLUTE = ("gain_loh", "balanced_gain")
_KIND_OF_CALL = np.array([KINDS.index({"neutral": "normal", "unknown": "uncertain"}.get(call, call)) for call in CALLS])

type Calls = NDArray[np.int8]  # indices of KINDS, or UNCOVERED


class Frequencies(Regions):
    """Takes the samples one at a time, and keeps a byte for each on each region.

    It counts calls against each genome's base or, if `absolute`, events against the germline.
    """

    def __init__(self, build: Build, regions: list[Region], threshold: float, absolute: bool = False) -> None:
        super().__init__(build, regions)
        self.threshold, self.absolute = threshold, absolute
        self.calls: dict[str, Calls] = {}

    @property
    def names(self) -> dict[str, str]:
        """The KINDS that can occur, each with its name in the tables."""
        if self.absolute:
            return {kind: kind for kind in KINDS}
        return {kind: "neutral" if kind == "normal" else kind for kind in KINDS if kind not in _ONLY_ABSOLUTE}

    def add(self, sample: str, result: Result) -> None:
        kinds, covered = self._events(result) if self.absolute else self._against_base(result)
        self.calls[sample] = np.where(covered, kinds, UNCOVERED).astype(np.int8)

    def _against_base(self, result: Result) -> tuple[Ints, Mask]:
        found = self.call(result, self.threshold)
        neutral_loh = (found.call == NEUTRAL) & found.loh
        return np.where(neutral_loh, KINDS.index("neutral_loh"), _KIND_OF_CALL[found.call]), found.covered > 0

    def _events(self, result: Result) -> tuple[Ints, Mask]:
        """A region takes the kind that confident segments give to more than half of its covered bases."""
        segments, sex = in_most_cells(result.segments), result.summary.sex
        kinds = [KINDS.index(event_kind(one, sex)) if one.posterior > self.threshold else UNCERTAIN for one in segments]
        bases = self.sums(segments, np.eye(len(KINDS))[kinds])
        covered = bases.sum(axis=1)
        return np.where(2 * bases.max(axis=1) > covered, bases.argmax(axis=1), UNCERTAIN), covered > 0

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
        names = self.names
        for region, counts in zip(self.regions, self.counts().tolist(), strict=True):
            samples = sum(counts)
            for kind, count in zip(KINDS, counts, strict=True):
                if samples and kind in names:
                    yield *region, names[kind], count, samples, count / samples

    def chromosomes(self) -> dict[str, tuple[int, int]]:
        """The span of each chromosome that some sample covers."""
        covered = {region.chrom for region, counts in zip(self.regions, self.counts(), strict=True) if counts.any()}
        return {chrom: self.span(chrom, 1, length) for chrom, length in self.lengths.items() if chrom in covered}
