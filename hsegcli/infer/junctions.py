"""Structural variants among a sample's loci: the gaps in which a break is likely, and its exact place in them.

The chance that an edge has a variant's end by coincidence grows with its gap and with the number of ends. The odds that
an end gives keep segments from merging, make a change of state likelier in the calls, and speak against a drifted gene.
An end does not count in the calls if the depth steps against its orientation, nor anywhere if it belongs to a deletion
or duplication that holds no locus.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsegcli.data import Columns, Floats, Ints, Sites
from hsegcli.errors import HsegError
from hsegcli.genome.builds import SHIPPED, infer_build, named_build
from hsegcli.inputs.breakpoints import Variant, read_breakpoints
from hsegcli.model.segments import Summaries
from hsegcli.options import Options
from hsegcli.results.profile import Segment
from hsegcli.signal.observations import Observations

MOST_CHANCE = 0.5
EM_ROUNDS = 30


class ExactBreak(NamedTuple):
    segment: int  # the one that starts after it
    locus: int  # the first of that segment
    end: int  # of the segment before
    start: int


@dataclass(frozen=True, kw_only=True)
class Junctions(Columns):
    """One row for each end of a variant that has loci on both sides, in genome order.

    A share q of the changes of state come from a variant. Any other edge, such as that of a drifted gene, has an end
    by coincidence with the probability c. So an end multiplies the odds of a change by its lift, 1 + q (1 - c) / c.
    """

    locus: Ints  # the first after the break
    edge: Ints  # the nearest edge between two observations
    coincidence: Floats  # c
    before: Ints  # the last base before the break
    step: Ints  # the sign of the change in copies that the variant makes there; 0 if it does not say
    share: float = 1.0  # q
    chance: float = 0.0  # that a variant changes the state at an edge that has an end

    def __len__(self) -> int:
        return len(self.edge)

    @property
    def lift(self) -> Floats:
        return 1 + self.share * (1 - self.coincidence) / self.coincidence

    def expecting(self, breaks: float) -> Junctions:
        """If variants make so many breaks, chance = (breaks + 1) / (edges with an end + 2), by Laplace's rule."""
        edges = np.count_nonzero(np.diff(self.edge, prepend=-1))
        return replace(self, chance=min((breaks + 1) / (edges + 2), MOST_CHANCE))

    def learnt(self, breaks: Ints) -> Junctions:
        """With q by EM: a break at an end is the variant's with the probability q / (q + (1 - q) c)."""
        first = np.diff(self.edge, prepend=-1) > 0
        coincidence = self.coincidence[first & np.isin(self.edge, breaks)]
        share = 0.5
        for _ in range(EM_ROUNDS):
            made = float(np.sum(share / (share + (1 - share) * coincidence)))
            share = (made + 1) / (len(breaks) + 2)
        return replace(self, share=share).expecting(made)

    def support(self, observations: int) -> Floats:
        """For every edge, the logarithm of its lift."""
        support = np.zeros(observations + 1, np.float32)
        support[self.edge] = np.log(self.lift)
        return support

    def marking(self, edges: Ints, pieces: Summaries, usual: float) -> Summaries:
        """The pieces, with what a variant adds to the `usual` prior of a change where each starts."""
        ends = self._at_breaks(edges, pieces.logr)
        added = np.zeros(len(pieces.logr))
        added[np.searchsorted(edges, ends.edge)] = np.minimum(usual * (ends.lift - 1), self.chance)
        return replace(pieces, junction=added)

    def exact_breaks(self, edges: Ints, copies: Floats) -> list[ExactBreak]:
        """At the ends that are likelier to have made their break than to lie there by coincidence.

        Where several lie between the same two loci, the bases between them go to neither segment.
        """
        ends = self._at_breaks(edges, copies)
        ends = ends.take(self.share > (1 - self.share) * ends.coincidence)
        after = np.searchsorted(edges, ends.edge)
        breaks: dict[int, ExactBreak] = {}
        for segment, locus, before in zip(after.tolist(), ends.locus.tolist(), ends.before.tolist(), strict=True):
            first = breaks.setdefault(segment, ExactBreak(segment, locus, before, before + 1))
            if first.locus == locus:
                breaks[segment] = first._replace(start=before + 1)
        return list(breaks.values())

    def _at_breaks(self, edges: Ints, levels: Floats) -> Junctions:
        """The ends that lie between two of these runs, and do not step against their levels."""
        after = np.searchsorted(edges, self.edge)
        change = np.diff(levels, prepend=0, append=0)[after]
        return self.take((edges[after] == self.edge) & (change * self.step >= 0))


def with_exact_ends(segments: list[Segment], breaks: Sequence[ExactBreak]) -> list[Segment]:
    segments = segments.copy()
    for after, _, end, start in breaks:
        segments[after - 1] = segments[after - 1]._replace(end=end)
        segments[after] = segments[after]._replace(start=start)
    return segments


def read_junctions(path: Path, options: Options, sites: Sites, observations: Observations) -> Junctions:
    variants, stated = read_breakpoints(path)
    build = named_build(options) or infer_build(sites.ends())
    if stated and build and build.name in SHIPPED and build.name != stated:
        raise HsegError(f"{path} is on {stated}, but the sample is on {build.name}; lift the variants over")
    return locate(variants, sites, observations)


def locate(variants: list[Variant], sites: Sites, observations: Observations) -> Junctions:
    chromosomes = sites.by_name()
    ends = {end for variant in variants for end in _between_loci(variant, sites, chromosomes)}
    locus, before, step = np.array(sorted(ends), np.int64).reshape(-1, 3).T
    edge = np.searchsorted(observations.loci[:-1] + observations.loci[1:], 2 * locus)
    inner = ~np.isin(edge, observations.bounds)
    locus, edge, before, step = locus[inner], edge[inner], before[inner], step[inner]
    coincidence = _coincidence(edge, observations.sites.pos)
    return Junctions(locus=locus, edge=edge, coincidence=coincidence, before=before, step=step)


def _coincidence(edge: Ints, pos: Ints) -> Floats:
    """c = 1 - exp(-ends a base · (the edge's gap + the mean gap)), as a break's place is never quite sure."""
    gaps = np.diff(pos).clip(min=0)
    return -np.expm1(-len(edge) / gaps.sum() * (gaps[edge - 1] + gaps.mean()))


def _between_loci(variant: Variant, sites: Sites, chromosomes: dict[str, slice]) -> Iterator[tuple[int, int, int]]:
    """Each end's `locus`, `before` and `step`. A deletion or duplication that holds no locus explains no break."""
    found = []
    for chrom, before, step in variant:
        rows = chromosomes.get(chrom, slice(0, 0))
        locus = rows.start + int(sites.pos[rows].searchsorted(np.int32(before), "right"))
        if rows.start < locus < rows.stop:
            found.append((locus, before, step))
    if len(found) < 2 or found[0][0] != found[1][0] or found[0][2] * found[1][2] >= 0:
        yield from found
