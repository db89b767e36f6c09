"""Somatic calls among a genome's segments, and the score's term of those that lie in one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsegcli.chromosomes import canonical
from hsegcli.data import Ints
from hsegcli.inputs.mutations import Mutations
from hsegcli.model.mutations import MutationTerm, spread_evenly
from hsegcli.model.somatic_reads import ReadModel, capped


class ReadErrors(NamedTuple):
    """What the sample's SNPs say of its calls."""

    bias: float
    spread: float
    contamination: float
    genotyped: bool


def locate(calls: Mutations, chroms: Sequence[str], starts: Ints, ends: Ints, reach: float = 0.0) -> Ints:
    """The segment of each usable call, or -1. Segments are in order, and `reach` is a share of their length."""
    names = np.array([canonical(chrom) for chrom in chroms])
    found = np.full(len(calls), -1)
    for chrom, rows in calls.by_chromosome():
        if not len(own := np.flatnonzero(names == chrom)):
            continue
        pos = calls.pos[rows]
        after = np.searchsorted(starts[own], pos, "right")
        sides = own[np.array([after - 1, after]).clip(0, len(own) - 1)]
        outside = np.maximum(starts[sides] - pos, pos - ends[sides]) / (ends[sides] - starts[sides] + 1)
        nearer = sides[outside.argmin(axis=0), np.arange(len(rows))]
        found[rows] = np.where(outside.min(axis=0) <= reach, nearer, -1)
    return np.where(calls.usable(), found, -1)


def reads_of(calls: Mutations) -> tuple[Ints, Ints]:
    """Alt reads and depth, of calls that have reads."""
    return capped(calls.alt_reads, calls.ref_reads + calls.alt_reads)


def term_of(calls: Mutations, segment: Ints, errors: ReadErrors, most: int) -> MutationTerm | None:
    """Of at most so many of the calls that have a segment. The file's order makes no difference."""
    rows = np.flatnonzero((segment >= 0) & (calls.alt_reads > 0))
    if not len(rows):
        return None
    rows = rows[np.lexsort((calls.alt_reads[rows], calls.pos[rows], segment[rows]))]
    alt, depth = reads_of(calls.take(rows))
    reads = ReadModel.of(alt, depth, errors.bias, errors.spread, errors.contamination)
    passed = np.flatnonzero(reads.passes(alt, depth))
    kept = passed[spread_evenly(len(passed), most)]
    return MutationTerm(reads, alt[kept], depth[kept], segment[rows[kept]].astype(np.int32), errors.genotyped)
