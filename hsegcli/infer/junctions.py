"""Structural variants among a sample's loci: the gaps in which a break is likely, and its exact place in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsegcli.data import Columns, Floats, Ints, Mask, Sites
from hsegcli.errors import HsegError
from hsegcli.genome.builds import SHIPPED, infer_build, named_build
from hsegcli.inputs.breakpoints import Variant, read_breakpoints
from hsegcli.model.segments import Summaries
from hsegcli.options import Options
from hsegcli.results.profile import Segment
from hsegcli.signal.observations import Observations

MOST_CHANCE = 0.5


class ExactBreak(NamedTuple):
    segment: int  # the one that starts after it
    locus: int  # the first of that segment
    end: int  # of the segment before
    start: int


@dataclass(frozen=True, kw_only=True)
class Junctions(Columns):
    """One row for each end of a variant that has loci on both sides, in genome order."""

    locus: Ints  # the first after the break
    edge: Ints  # the nearest edge between two observations
    gap: Ints  # the bases between the loci on either side
    before: Ints  # the last base before the break
    step: Ints  # the sign of the change in copies that the variant makes there; 0 if it does not say
    chance: float = 0.0  # that the state changes at an edge that has an end

    def __len__(self) -> int:
        return len(self.edge)

    def holds(self, edges: Ints) -> Mask:
        """Whether each edge has an end."""
        return np.searchsorted(self.edge, edges, "right") > np.searchsorted(self.edge, edges)

    def given(self, breaks: int) -> "Junctions":
        """If so many breaks lie at an end, chance = (breaks + 1) / (edges with an end + 2), by Laplace's rule."""
        edges = np.count_nonzero(np.diff(self.edge, prepend=-1))
        return replace(self, chance=min((breaks + 1) / (edges + 2), MOST_CHANCE))

    def at_breaks(self, edges: Ints, levels: Floats) -> "Junctions":
        """The ends that lie between two of these runs, and do not step against their levels."""
        after = np.searchsorted(edges, self.edge)
        change = np.diff(levels, prepend=0, append=0)[after]
        return self.take((edges[after] == self.edge) & (change * self.step >= 0))

    def marking(self, edges: Ints, pieces: Summaries) -> Summaries:
        """The pieces between these edges, with the chance that a variant changes the state where each starts."""
        return replace(pieces, junction=self.chance * self.at_breaks(edges, pieces.logr).holds(edges[:-1]))

    def exact_breaks(self, edges: Ints, copies: Floats, segment_length: float) -> list[ExactBreak]:
        """Where several ends lie between the same two loci, the bases between them go to neither segment.

        In a gap so long that a break anywhere in it is likelier than one at the end, the end says nothing.
        """
        ends = self.at_breaks(edges, copies)
        ends = ends.take(ends.gap < ends.chance * segment_length)
        after = np.searchsorted(edges, ends.edge)
        breaks: dict[int, ExactBreak] = {}
        for segment, locus, before in zip(after.tolist(), ends.locus.tolist(), ends.before.tolist(), strict=True):
            first = breaks.setdefault(segment, ExactBreak(segment, locus, before, before + 1))
            if first.locus == locus:
                breaks[segment] = first._replace(start=before + 1)
        return list(breaks.values())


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
    gap = sites.pos[locus] - sites.pos[locus - 1]
    junctions = Junctions(locus=locus, edge=edge, gap=gap, before=before, step=step)
    return junctions.take(~np.isin(edge, observations.bounds))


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
