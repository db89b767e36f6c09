"""From the chain's labels to the segments that are reported: equal neighbours joined, and each one's states named."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.call import Labels
from hsegcli.infer.chosen import Chosen
from hsegcli.infer.clones import find_clones
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.segments import Summaries, summarise
from hsegcli.model.states import comes_first, is_doubled
from hsegcli.results.assembly import Calls
from hsegcli.results.profile import Clone
from hsegcli.runs import edges_at, run_sums

SAME_FRACTION = 0.15  # neighbours on one link are one segment within this
SAME_AMPLICON = 0.5  # and amplified neighbours within this logR


class Named(NamedTuple):
    """One row a reported segment."""

    edges: Ints
    summaries: Summaries
    germlines: Ints
    calls: Calls
    clones: list[Clone]

    @property
    def mean_copies(self) -> Floats:
        """(major, minor) in the average tumour cell."""
        calls = self.calls
        return calls.cell_fraction[:, None] * (calls.state - calls.other_state) + calls.other_state


def name_segments(edges: Ints, pieces: Summaries, labels: Labels, baselines: Floats, chosen: Chosen) -> Named:
    track, lattice = chosen.track, chosen.lattice
    joins = _joins(pieces, labels)
    edges, ends = edges[joins], labels.ends[joins[:-1]]
    segments = summarise(track, edges)
    segments = replace(segments, logr=segments.logr - baselines[segments.stretch])
    germlines = chosen.germlines(segments)
    copies = np.where(germlines == 2, chosen.mixture.total(segments.logr), chosen.mixture.total(segments.logr, 1))

    doubled = is_doubled(lattice.copies[:, 0], chosen.karyotype.shares)
    states, others = _further_first(lattice.copies[ends], germlines, doubled)
    lethal = (states.sum(axis=1) == 0) & (germlines == 2) & (segments.length > CONSTANTS.focal_length)
    states[lethal], others[lethal] = others[lethal], states[lethal]  # a subclone is not named as a long deletion
    for row in np.flatnonzero(ends[:, 0] < 0):
        states[row] = others[row] = _amplified_state(segments.take([row]), copies[row], germlines[row], chosen)

    mixed = ends[:, 0] != ends[:, 1]
    clone = np.zeros(len(ends), int)
    cell_fraction = np.ones(len(ends))
    clones, clone[mixed], cell_fraction[mixed] = find_clones(
        segments.take(mixed), states[mixed], others[mixed], germlines[mixed], chosen
    )
    posterior = run_sums(labels.posterior * pieces.rows, joins) / segments.rows
    known = (segments.information > 0) | (germlines == 1) | (states.sum(axis=1) < 2)
    known &= len(track.alleles.at) > 0
    calls = Calls(states, others, cell_fraction, clone, posterior.clip(max=1), copies, known)
    return Named(edges, segments, germlines, calls, clones)


def _joins(pieces: Summaries, labels: Labels) -> Ints:
    """Edges of the runs of pieces that have one state."""
    first, second = labels.ends.T
    changes = (np.diff(pieces.stretch) != 0) | (np.diff(first) != 0) | (np.diff(second) != 0)
    changes |= (first != second)[1:] & (np.abs(np.diff(labels.fraction)) > SAME_FRACTION)
    changes |= (first < 0)[1:] & (np.abs(np.diff(pieces.logr)) > SAME_AMPLICON)
    return edges_at(changes, np.zeros(1, int))


def _further_first(pairs: Ints, germlines: Ints, doubled: bool) -> tuple[Ints, Ints]:
    """Of each segment's two states, the one further from the genome's balanced base; and the other."""
    base = np.c_[np.ones_like(germlines), germlines - 1] * (1 + doubled)
    further = comes_first(pairs[:, 1], pairs[:, 0], base).astype(int)
    rows = np.arange(len(pairs))
    return pairs[rows, further], pairs[rows, 1 - further]


def _amplified_state(segment: Summaries, copies: float, germline: int, chosen: Chosen) -> Ints:
    """The total from depth alone, and the minor copies that best explain the SNPs; few are likelier than many."""
    lattice = chosen.lattice
    total = max(round(copies), int(lattice.amplified_from) + 1)
    minor = np.arange(total // 2 + 1 if germline == 2 else 1)
    states = np.c_[total - minor, minor]
    usual = np.bincount(lattice.copies[:, 1], chosen.karyotype.shares, len(minor))[: len(minor)] + 0.01
    return states[np.argmax(chosen.allelic_likelihood(segment, states)[0] * usual)]
