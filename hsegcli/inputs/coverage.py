"""Regions where the tumour's file has no reads, as when a BAM was cut short or a job of a pipeline failed.

They would be read as homozygous deletions. No cell survives one so long, except of Y.
"""

from typing import Any

import numpy as np

from hsegcli.blockwise import in_blocks
from hsegcli.data import Floats, Ints, Mask, Reads, Sites, reference_depth, tumor_depth
from hsegcli.runs import sampled_quantile, thinned

NO_READS_IN_REGION = "no_reads_in_region"
LONG_RUN = 30_000_000  # bases; cell lines have deletions of over 10 Mb around CDKN2A
WHOLE_CHROMOSOME = 10_000_000  # loci that span less may be a panel's one gene there, and deleted
MIN_EXPECTED = 100  # reads
READS_A_BIN = 10  # where only logR is known
STRAY = 0.01  # the share of the expected reads that mismapping may leave


def without_reads(sites: Sites, reads: Reads) -> Mask:
    tumor = tumor_depth(reads)
    reference = reference_depth(reads)
    reference = np.ones(len(tumor), np.int32) if reference is None else reference
    scale = np.float32(tumor.sum() / max(reference.sum(), 1))
    expected = np.multiply(reference, scale, dtype=np.float32)
    del reference
    return _uncovered(sites, tumor, expected)


def without_depth(sites: Sites, logr: Floats) -> Mask:
    """The same for a table of logR, where a region without reads lies far below the typical locus."""
    typical = sampled_quantile(thinned(logr, 10_000), 0.75)
    ratio = np.exp2((logr - typical).clip(max=10))
    return _uncovered(sites, READS_A_BIN * ratio, np.full(len(logr), READS_A_BIN, np.float32))


def _uncovered(sites: Sites, observed: Ints | Floats, expected: Floats) -> Mask:
    def is_empty(rows: Any) -> bool:
        return bool(expected[rows].sum() >= MIN_EXPECTED and observed[rows].sum() < STRAY * expected[rows].sum())

    def span(rows: slice) -> int:
        return int(sites.pos[rows.stop - 1] - sites.pos[rows.start])

    low = in_blocks(lambda rows: observed[rows] <= 5 * STRAY * expected[rows], len(sites))
    lost = np.zeros(len(sites), bool)
    chromosomes = sites.by_name()
    empty = [rows for rows in chromosomes.values() if low[rows].mean() > 0.5 and is_empty(rows)]
    for name, rows in chromosomes.items():
        if name == "Y":
            continue
        if rows in empty and span(rows) >= WHOLE_CHROMOSOME:
            lost[rows] = True
        for run in _runs_over(sites.pos, low, rows, LONG_RUN):
            lost[run] |= is_empty(run)
    if lost.any():  # the file is incomplete, so that Y and the end of a chromosome are likelier missing than deleted
        for rows in empty:
            lost[rows] = True
        for rows in chromosomes.values():
            tail = slice(rows.stop - int(low[rows][::-1].argmin()), rows.stop)
            lost[tail] |= is_empty(tail)
    return lost


def _runs_over(pos: Ints, marked: Mask, rows: slice, length: int) -> list[slice]:
    """The runs of marked loci that span this many bases."""
    edges = np.flatnonzero(np.diff(marked[rows], prepend=False, append=False)) + rows.start
    starts, stops = edges[::2], edges[1::2]
    long = pos[stops - 1] - pos[starts] >= length
    return [slice(start, stop) for start, stop in zip(starts[long].tolist(), stops[long].tolist(), strict=True)]
