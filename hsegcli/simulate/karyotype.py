"""A person's genome, and the karyotype of a plausible tumour in it.

In a doubled genome, 9 arm events precede the doubling and 19, mostly losses, follow it. A man's X and Y change only by
a doubling. One seed gives one karyotype in the exome and array designs.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle, pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hsegcli.chromosomes import canonical
from hsegcli.data import Ints
from hsegcli.errors import HsegError
from hsegcli.genome.builds import load_build
from hsegcli.options import Sex
from hsegcli.runs import run_edges
from hsegcli.simulate.study import Region, Study, base_state

AUTOSOMES = tuple(str(number) for number in range(1, 23))
_ACROCENTRIC = ("13", "14", "15", "21", "22")
_HAPLOID_X = (2_699_521, 154_931_043)  # between hg19's pseudoautosomal regions
_UNIQUE_Y = (2_649_521, 28_800_000)  # from the first of them to the heterochromatin
BIN = 100_000  # random events start and end on multiples of this


def arms(sex: Sex) -> list[tuple[str, int, int]]:
    """The stretches of hg19 that have loci."""
    build = load_build("hg19")
    found = []
    for name in (*AUTOSOMES, "X"):
        start, end = build.centromeres[name]
        found += [(name, 60_001, start)] * (name not in _ACROCENTRIC) + [(name, end + 1, build.lengths[name] - 60_000)]
    return found + [("Y", *_UNIQUE_Y)] * (sex == "XY")


def germline(sex: Sex) -> list[Region]:
    lengths = load_build("hg19").lengths
    regions = [Region(name, 1, lengths[name], 1, 1) for name in (*AUTOSOMES, "X")]
    if sex == "XY":
        regions = [*overlay(regions, [Region("X", *_HAPLOID_X, 1, 0)]), Region("Y", 1, lengths["Y"], 1, 0)]
    return regions


def overlay(below: Sequence[Region], above: Sequence[Region]) -> list[Region]:
    """`below`, with `above` written over it; equal neighbours are joined."""
    regions: list[Region] = []
    for name in dict.fromkeys(region.chrom for region in below):
        layers = [region for region in (*below, *above) if region.chrom == name]
        cuts = np.unique([(region.start, region.end + 1) for region in layers])
        top = np.full(len(cuts) - 1, -1)
        for index, region in enumerate(layers):
            top[slice(*np.searchsorted(cuts, (region.start, region.end + 1)))] = index
        for (start, stop), index in zip(pairwise(cuts.tolist()), top, strict=True):
            if regions and regions[-1].chrom == name and regions[-1][3:] == layers[index][3:]:
                start = regions.pop().start
            regions.append(layers[index]._replace(start=start, end=stop - 1))
    return regions


def given_karyotype(regions: Sequence[Region], sex: Sex) -> list[Region]:
    given = [Region(canonical(region[0]), *region[1:]) for region in regions]
    below = germline(sex)
    if unknown := sorted({region.chrom for region in given} - {region.chrom for region in below}):
        raise HsegError(f"the karyotype has chromosome {unknown[0][:40]}, which a simulated {sex} genome lacks")
    ends = {region.chrom: region.end for region in below}
    inside = (region._replace(end=min(region.end, ends[region.chrom])) for region in given)
    whole = overlay(below, [region for region in inside if region.start <= region.end])
    base, _ = base_state(whole)
    return [_on_one_haplotype(region, base) for region in whole] if sex == "XY" else whole


def _on_one_haplotype(region: Region, base: int) -> Region:
    """Outside a subclone on a man's X or Y, the cells have one inherited copy, or its double."""
    haploid = region.chrom in ("X", "Y") and region.minor == 0
    return region._replace(other=(base, 0)) if haploid and region.cell_fraction < 1 and not region.other else region


def draw_karyotype(study: Study, rng: Generator) -> list[Region]:
    """Regions that cover the genome."""
    if study.karyotype is not None:
        return given_karyotype(study.karyotype, study.sex)
    scale = 2 if study.doubled else 1
    below = [region._replace(major=scale * region.major, minor=scale * region.minor) for region in germline(study.sex)]
    regions = overlay(below, list(_Evolution.start(study.sex, rng).run(study.doubled)))
    return overlay(regions, _subclones(regions, study, rng))


class _Evolution(NamedTuple):
    """Copies of each haplotype in bins, as events pile up."""

    copies: dict[str, Ints]
    arms: list[tuple[str, int, int]]
    rng: Generator

    @classmethod
    def start(cls, sex: Sex, rng: Generator) -> _Evolution:
        lengths = load_build("hg19").lengths
        names = (*AUTOSOMES, "X") if sex == "XX" else AUTOSOMES
        copies = {name: np.ones((2, lengths[name] // BIN + 1), np.int64) for name in names}
        return cls(copies, [arm for arm in arms(sex) if arm[0] in names], rng)

    def run(self, doubled: bool) -> Iterator[Region]:
        self.arm_events(9 if doubled else 13, [(-1, 0), (-1, 0), (-1, 0), (1, 0), (1, 0), (1, -1)])
        if doubled:
            for copies in self.copies.values():
                copies *= 2
            self.arm_events(19, [(-1, 0), (-1, 0), (-1, 0), (-1, 0), (1, 0)])
        for _ in range(8):
            self.change(self.stretch(5e6, 40e6), (self.rng.choice([-1, 1]), 0))
        for _ in range(2):
            self.change(self.stretch(1e6, 4e6), (int(self.rng.integers(4, 16)), 0))
        self.stretch(0.5e6, 2e6)[:] = 0
        return self.regions()

    def arm_events(self, count: int, changes: list[tuple[int, int]]) -> None:
        for index in self.rng.choice(len(self.arms), count, replace=False):
            name, start, end = self.arms[index]
            whole = self.rng.random() < 0.25 or name in _ACROCENTRIC
            bins = slice(None) if whole else slice(start // BIN, None if start > BIN else end // BIN + 1)
            self.change(self.copies[name][:, bins], changes[self.rng.integers(len(changes))])

    def stretch(self, shortest: float, longest: float) -> Ints:
        lengths = np.array([end - start for _, start, end in self.arms])
        name, start, end = self.arms[self.rng.choice(len(lengths), p=lengths / lengths.sum())]
        size = min(int(self.rng.uniform(shortest, longest)), end - start)
        first = self.rng.integers(start, end - size + 1)
        return self.copies[name][:, first // BIN : (first + size) // BIN]

    def change(self, copies: Ints, steps: tuple[int, int]) -> None:
        """A lost haplotype never returns, and only a focal deletion takes the last copy."""
        changed = np.where(copies > 0, copies + self.rng.permutation(steps)[:, None], 0)
        copies[:] = np.where(changed.sum(axis=0) > 0, changed, copies)

    def regions(self) -> Iterator[Region]:
        lengths = load_build("hg19").lengths
        for name, copies in self.copies.items():
            minor, major = np.sort(copies, axis=0)
            for first, stop in pairwise(run_edges(major * 1000 + minor, np.array([0])).tolist()):
                end = min(stop * BIN, lengths[name])
                yield Region(name, first * BIN + 1, end, int(major[first]), int(minor[first]))


def _subclones(regions: list[Region], study: Study, rng: Generator) -> list[Region]:
    """Each gains or loses one copy over a long stretch. The clones take the events in turn."""
    base = base_state(regions)
    autosomal = [region for region in regions if region.chrom in AUTOSOMES]
    plain = [region for region in autosomal if region[3:5] == base]
    altered = [region for region in autosomal if region[3:5] != base and region.major]
    drawn = round(rng.uniform(0.35, 0.65), 2)
    fractions = cycle(study.clones or [drawn])
    events = []
    for stretches, count in ((plain, study.subclones), (altered, study.altered_subclones)):
        longest = sorted(stretches, key=lambda region: region.start - region.end)[: 2 * count]
        if len(longest) < count:
            raise HsegError(f"this tumour has room for {len(longest)} such subclonal events, not {count}")
        for index in rng.permutation(len(longest))[:count]:
            events.append(_subclone(longest[index], next(fractions), rng))
    return events


def _subclone(region: Region, fraction: float, rng: Generator) -> Region:
    """A gain is of the major haplotype, and a loss of the minor one where there is one. The last copy stays."""
    name, start, end, major, minor = region[:5]
    lost = (major, minor - 1) if minor else (major - 1, 0)
    state = lost if rng.random() < 0.5 and any(lost) else (major + 1, minor)
    end = min(end, start + int(rng.uniform(40e6, 120e6)))
    return Region(name, start, end, *state, fraction, (major, minor))
