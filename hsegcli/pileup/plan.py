"""Cuts the genome into windows, groups them into batches of about equal work, and spreads those over threads.

No count depends on the cuts.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.pileup.alignment import Alignment
from hsegcli.pileup.contigs import Contig
from hsegcli.pileup.index import POSITION_BITS, place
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
    normal: Any = None  # its `Counter`, where the sites were found in it


@dataclass(frozen=True)
class Plan:
    contigs: Sequence[Contig]
    snps: dict[str, Snps]
    regions: dict[str, Regions]  # empty for everything
    settings: Settings

    def batches(self, files: Sequence[Alignment]) -> list[list[Window]]:
        """A window weighs what its sites or its bytes in the largest file do, and a batch about 1."""
        sizes = [file.path.stat().st_size if file.index else 0 for file in files]
        largest = sizes.index(max(sizes))
        places, before = self._stored(files[largest], max(sizes))
        cuts = defaultdict(list)
        for cut in places[1:][np.diff(before.astype(int)) > 0].tolist():
            cuts[cut >> 32].append(cut & POSITION_BITS)
        windows = []
        for contig in self.contigs:
            windows += self._windows(contig, cuts.get(contig.numbers[largest], []))
        if not windows:
            return []
        numbers, starts, ends = np.array([(contig.numbers[largest], start, end) for contig, start, end in windows]).T
        stored = np.interp(place(numbers, ends), places, before) - np.interp(place(numbers, starts), places, before)
        sites = np.array([len(self._listed(window).positions) for window in windows])
        if self.settings.pseudo_snps:
            sites += (ends - starts) // self.settings.pseudo_snps
        return _grouped(windows, np.maximum(stored, sites / BATCH_SITES).clip(1 / BATCH_WINDOWS))

    def _stored(self, file: Alignment, size: int) -> tuple[Ints, Floats]:
        """Places, and how many batches of the file's bytes lie before each."""
        if file.index is None or not file.index.contigs:
            return np.zeros(1, int), np.zeros(1)
        batch_bytes = np.clip(size // (BATCHES_A_THREAD * self.settings.threads), *BATCH_BYTES)
        return file.index.places, (file.index.offsets >> 16) / batch_bytes

    def _windows(self, contig: Contig, byte_cuts: list[int]) -> list[Window]:
        """Without listed SNPs or regions, each but the first starts right after a pseudo-SNP."""
        start, end = 0, contig.length
        if regions := self.regions.get(contig.name):
            start = int(regions.starts[0])
            end = min(end, int(regions.reaches[-1]))
        if 0 < end - start <= BATCH_SITES and not byte_cuts:  # an assembly may have 100,000 of these
            return [Window(contig, start, end)]
        cuts = self.snps.get(contig.name, NO_SNPS).positions[BATCH_SITES::BATCH_SITES].tolist()
        if multiple := self.settings.pseudo_snps:
            cuts += range(start, end, BATCH_SITES * multiple)
            byte_cuts = [cut + -cut % multiple for cut in byte_cuts]
        edges = sorted(cut for cut in {start, end, *cuts, *byte_cuts} if start <= cut <= end)
        return [Window(contig, first, last) for first, last in pairwise(edges)]

    def _listed(self, window: Window) -> Snps:
        contig, start, end = window
        snps = self.snps.get(contig.name, NO_SNPS)
        return snps if end - start == contig.length else snps.between(start, end)

    def targets(self, batches: Sequence[Sequence[Window]]) -> Iterator[list[Target]]:
        """Adds the pseudo-SNPs to each window's SNPs, a batch at a time: a genome has tens of millions."""
        previous: dict[str, int] = {}
        for batch in batches:
            targets = []
            for window in batch:
                name = window.contig.name
                sites = self._listed(window).with_pseudo(self.settings.pseudo_snps, window.start, window.end)
                if self.regions:
                    sites = sites.take(self.regions[name].cover(sites.positions))
                if len(sites.positions):
                    targets.append(Target(window.contig, sites, previous.get(name, -1)))
                    previous[name] = int(sites.positions[-1])
            yield targets


def _grouped(windows: Sequence[Window], weights: Floats) -> list[list[Window]]:
    batches: list[list[Window]] = []
    load = 0.0
    for window, weight in zip(windows, weights.tolist(), strict=True):
        if load + weight > 1.5 or not batches:
            batches.append([])
            load = 0
        batches[-1].append(window)
        load += weight
    return batches


class Schedule:
    def __init__(self, pool: ThreadPoolExecutor, threads: int) -> None:
        self._pool, self._threads = pool, threads
        self._latest: dict[Alignment, Future[Any]] = {}

    def map[Batch, Result](
        self, read: Callable[[Alignment, Batch], Result], files: Sequence[Alignment], batches: Iterable[Batch]
    ) -> Iterator[tuple[Batch, list[Result]]]:
        """Each batch with its result for each file. Works only a few batches ahead, which bounds the memory."""
        ahead = -(-3 * (self._threads - 1) // len(files))
        pending: deque[tuple[Batch, list[Future[Result]]]] = deque()

        def collect(keep: int) -> Iterator[tuple[Batch, list[Result]]]:
            while len(pending) > keep:
                batch, futures = pending.popleft()
                yield batch, [future.result() for future in futures]

        for batch in batches:
            pending.append((batch, [self._submit(read, file, batch) for file in files]))
            yield from collect(ahead)
        yield from collect(0)

    def _submit[Batch, Result](
        self, read: Callable[[Alignment, Batch], Result], file: Alignment, batch: Batch
    ) -> Future[Result]:
        """A file without an index is read in turn. Its earlier job is running or done, as jobs start in order."""
        before = [self._latest[file]] if file.index is None and file in self._latest else []

        def job() -> Result:
            if before:
                before.pop().result()
            return read(file, batch)

        self._latest[file] = future = self._pool.submit(job)
        return future


@contextmanager
def scheduling(files: Sequence[Alignment], threads: int) -> Iterator[Schedule]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield Schedule(pool, threads)
    finally:
        for file in files:
            file.stopped = True
        pool.shutdown(cancel_futures=True)
