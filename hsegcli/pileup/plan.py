"""Cuts the genome into windows, and groups them into batches of about equal work. No count depends on the cuts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hsegcli.data import Ints
from hsegcli.pileup.alignment import Alignment
from hsegcli.pileup.contigs import Contig
from hsegcli.pileup.regions import Regions
from hsegcli.pileup.settings import Settings
from hsegcli.pileup.sites import NO_SNPS, Snps

BATCH_SITES = 1 << 17
BATCH_BYTES = 1 << 22, 1 << 26  # the least and the most of one file
BATCH_WINDOWS = 1000
BATCHES_A_THREAD = 16


class Window(NamedTuple):
    contig: Contig
    start: int
    end: int


class Target(NamedTuple):
    """The sites of a window."""

    contig: Contig
    snps: Snps
    previous: int  # the contig's last site before these, or -1


@dataclass(frozen=True)
class Plan:
    contigs: Sequence[Contig]
    snps: dict[str, Snps]
    regions: dict[str, Regions]  # empty for everything
    settings: Settings

    def batches(self, files: Sequence[Alignment]) -> list[list[Window]]:
        sizes = [file.path.stat().st_size if file.index else 0 for file in files]
        largest = sizes.index(max(sizes))
        index, batches, load = files[largest].index, list[list[Window]](), 1.0
        share = int(np.clip(max(sizes) // (BATCHES_A_THREAD * self.settings.threads), *BATCH_BYTES))
        for contig in self.contigs:
            marks = index.marks.get(contig.numbers[largest]) if index else None
            stored = (marks.positions, (marks.offsets >> 16) / share) if marks else (np.zeros(1, int), np.zeros(1))
            for window, weight in self._windows(contig, *stored):
                if load + weight > 1.5 or not batches:
                    batches.append([])
                    load = 0
                batches[-1].append(window)
                load += weight
        return batches

    def _windows(self, contig: Contig, positions: Ints, shares: np.ndarray) -> Iterator[tuple[Window, float]]:
        """`shares` is the part of the file before each of `positions`, in batches. Weights are in batches too."""
        snps, multiple = self.snps.get(contig.name, NO_SNPS), self.settings.pseudo_snps
        start, end = 0, contig.length
        if regions := self.regions.get(contig.name):
            start, end = int(regions.starts[0]), min(end, int(regions.reaches[-1]))
        cuts = {start, end, *snps.positions[BATCH_SITES::BATCH_SITES].tolist()}
        cuts.update(range(start, end, BATCH_SITES * multiple) if multiple else ())
        cuts.update(positions[1:][np.diff(shares.astype(int)) > 0].tolist())
        for first, last in pairwise(sorted(cut for cut in cuts if start <= cut <= end)):
            sites = len(snps.between(first, last).positions) + ((last - first) / multiple if multiple else 0)
            before, after = np.interp([first, last], positions, shares)
            yield Window(contig, first, last), max(sites / BATCH_SITES, after - before, 1 / BATCH_WINDOWS)

    def listed(self, batch: Sequence[Window]) -> list[Snps]:
        return [self.snps.get(contig.name, NO_SNPS).between(start, end) for contig, start, end in batch]

    def targets(self, batches: Sequence[Sequence[Window]], snps: Iterator[list[Snps]]) -> Iterator[list[Target]]:
        """Adds the pseudo-SNPs to each window's SNPs, a batch at a time: a genome has tens of millions."""
        previous: dict[str, int] = {}
        for batch, found in zip(batches, snps, strict=True):
            targets = []
            for (contig, start, end), real in zip(batch, found, strict=True):
                sites = real.with_pseudo(self.settings.pseudo_snps, start, end)
                if self.regions:
                    sites = sites.take(self.regions[contig.name].cover(sites.positions))
                if len(sites.positions):
                    targets.append(Target(contig, sites, previous.get(contig.name, -1)))
                    previous[contig.name] = int(sites.positions[-1])
            yield targets
