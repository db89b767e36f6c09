"""All normals at a few thousand loci: the unit in which a panel is learnt."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from hsegcli.data import Floats, Ints, Sites
from hsegcli.normals.panel import Kind
from hsegcli.normals.shelf import Shelved
from hsegcli.runs import even_edges, run_means, to_rows
from hsegcli.signal.observations import pools

CELLS = 2_000_000  # normals times loci in a block
FEWEST_LOCI = 2000  # in a block, however many the normals


def targets_of(sites: Sites, kind: Kind) -> Ints:
    """Edges of the runs of loci that share reads. Each probe of an array stands alone."""
    return np.arange(len(sites) + 1) if kind == "array" else pools(sites.pos, sites.bounds)


def median(values: Floats) -> Floats:
    """Of each column's finite values; NaN where it has none. np.nanmedian takes ten times as long."""
    ordered = np.sort(np.ascontiguousarray(values.T))
    count = np.count_nonzero(np.isfinite(values), axis=0)
    columns = np.arange(len(ordered))
    return (ordered[columns, (count - 1) // 2] + ordered[columns, count // 2]) / 2


def filled(values: Floats) -> Floats:
    """With 0 for what is missing."""
    return np.where(np.isfinite(values), values, np.float32(0))


@dataclass(frozen=True)
class Block:
    sites: Sites  # of one chromosome
    edges: Ints  # of its targets
    signal: Floats  # normals by loci, NaN where missing
    fraction: Floats

    @cached_property
    def level(self) -> Floats:
        """Of each locus, in the median normal."""
        return filled(median(self.signal))

    @cached_property
    def target_level(self) -> Floats:
        """log2 of each target's mean depth."""
        return np.log2(run_means(np.exp2(self.level), self.edges)).astype(np.float32)

    @cached_property
    def logr(self) -> Floats:
        """Normals by targets, against the median normal. A locus counts by its depth."""
        logr = self.signal - self.level
        if len(self.edges) > len(self.sites):
            return logr
        weights = np.exp2(self.level) * np.isfinite(logr)
        sums, totals = (
            np.add.reduceat(values, self.edges[:-1], axis=1) for values in (filled(logr) * weights, weights)
        )
        return sums / np.where(totals > 0, totals, np.float32(np.nan))


def blocks(normals: list[Shelved], sites: Sites, kind: Kind) -> Iterator[Block]:
    """Each is of whole targets."""
    targets = targets_of(sites, kind)
    cuts = even_edges(sites.bounds, max(CELLS // len(normals), FEWEST_LOCI))
    names = sites.spread(np.arange(len(sites.names), dtype=np.int32))
    for first, last in pairwise(dict.fromkeys(np.searchsorted(targets, cuts).tolist())):
        start, stop = targets[first], targets[last]
        own = Sites((sites.names[names[start]],), np.array([0, stop - start]), sites.pos[start:stop])
        values = np.empty((2, len(normals), len(own)), np.float32)
        for number, normal in enumerate(normals):
            values[0, number], values[1, number] = normal.at(own)
        yield Block(own, targets[first : last + 1] - start, *values)


def some_targets(sites: Sites, kind: Kind, most: int) -> Sites:
    """Evenly spaced targets, each with all of its loci."""
    edges = targets_of(sites, kind)
    numbers = np.arange(len(edges) - 1)
    return sites.take(to_rows(numbers % (len(numbers) // most + 1) == 0, edges))
