"""The states of the default model, and the prior on which of them a genome has.

States are numbered as the clonal ones, then each link's mixtures. A link joins two clonal states that are one event
apart, and its mixtures have each of FRACTIONS of the tumour cells in the second.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.states import State, parse_state

FRACTIONS = np.linspace(0.04, 0.96, 47)
HIGH_TOTAL = 12  # with amplifications on, states are told apart by both alleles up to this total
FAINT_AMPLICON = 2.6  # copies in the average cell, from which a gain rounds clearly to 3
RARE_STATE = 0.003  # the Dirichlet count of a state that karyotypes.tsv lacks, as of the rarest that it has


@dataclass(frozen=True)
class Lattice:
    copies: Ints  # clonal states by (major, minor)
    listed: int  # the first so many are the model file's
    links: Ints  # links by the numbers of their two ends
    amplified_from: float  # the total above which a segment may have any total; infinite if none may
    kind_weights: Floats  # of the kinds of karyotype
    kind_counts: Floats  # kinds by clonal states: the Dirichlet distribution of each kind's shares
    short_shares: Floats  # the prior of a short segment

    @property
    def amplifications(self) -> bool:
        return self.amplified_from < np.inf

    @cached_property
    def totals(self) -> Ints:
        return self.copies.sum(axis=1)

    def mixtures(self) -> Floats:
        """Links by fractions by (major, minor): the copies of the average tumour cell."""
        first = self.copies[self.links[:, 0], None]
        second = self.copies[self.links[:, 1], None]
        return FRACTIONS[:, None] * (second - first) + first

    def ends(self, states: Ints) -> Ints:
        """For each of these states, the numbers of the two clonal ones that its cells have."""
        clonal = np.arange(len(self.copies)).repeat(2).reshape(-1, 2)
        return np.concatenate([clonal, self.links.repeat(len(FRACTIONS), axis=0)])[states]

    @cached_property
    def mean_copies(self) -> Floats:
        """Every state by (major, minor)."""
        return np.concatenate([self.copies, self.mixtures().reshape(-1, 2)])

    @cached_property
    def levels(self) -> tuple[Floats, Ints]:
        """The distinct totals in rising order, and which of them each state has."""
        totals = self.mean_copies.sum(axis=1).round(6)
        distinct = np.array(sorted(set(totals.tolist())))
        return distinct, np.searchsorted(distinct, totals).astype(np.int32)

    @cached_property
    def steps(self) -> Floats:
        """Links by their two ends: the chance that a subclone which arises in that end's state takes this link."""
        ends = self.totals[self.links]
        rare = (ends[:, 0] == ends[:, 1]) | (ends[:, 0] == 0)  # copy-neutral LOH, and the loss of the last copy
        weights = np.where(rare, CONSTANTS.rare_step, 1.0)
        ways = np.bincount(self.links.ravel(), np.repeat(weights, 2), len(self.copies))
        return weights[:, None] / ways[self.links]


def tumour_lattice(states: list[State], subclones: bool, amplifications: bool) -> Lattice:
    """A short segment strays further from the usual states than a long one, and may be wholly deleted."""
    links = np.array(_links(states) if subclones else [], int).reshape(-1, 2)
    every_state = states + _high_states(states) if amplifications else states
    copies = np.array(every_state)
    weights, counts = _kinds(every_state)
    flatter = np.sqrt(weights @ (counts / counts.sum(axis=1, keepdims=True)))
    short = flatter / flatter.sum() + CONSTANTS.short_deletions * (copies.sum(axis=1) == 0)
    amplified_from = copies.sum(axis=1).max() if amplifications else np.inf
    return Lattice(copies, len(states), links, amplified_from, weights, counts, short / short.sum())


def germline_lattice(tumour: Lattice) -> Lattice:
    """The states of a sample without tumour: one copy from each parent, but for short CNVs and a rare trisomy.

    A tumour that is too faint to see may still show an amplicon, at any level.
    """
    normal, trisomic = ((tumour.copies == state).all(axis=1) for state in ((1, 1), (2, 1)))
    shares = normal + CONSTANTS.trisomy * trisomic + CONSTANTS.null_stray / len(tumour.copies)
    short = shares + CONSTANTS.short_deletions * (trisomic | (tumour.totals < 2))
    certain = 1e6  # draws: no sample changes these shares
    kind = np.ones(1), certain * shares[None]
    amplified_from = FAINT_AMPLICON if tumour.amplifications else np.inf
    return Lattice(tumour.copies, tumour.listed, tumour.links[:0], amplified_from, *kind, short / short.sum())


def with_flat_tumours(tumour: Lattice) -> Lattice:
    """With the healthy genome as one more kind of karyotype. Only mutations can show such a tumour."""
    weights = np.append((1 - CONSTANTS.flat_tumour) * tumour.kind_weights, CONSTANTS.flat_tumour)
    counts = np.vstack([tumour.kind_counts, germline_lattice(tumour).kind_counts])
    return replace(tumour, kind_weights=weights, kind_counts=counts)


def _links(states: list[State]) -> list[tuple[int, int]]:
    number = {state: index for index, state in enumerate(states)}
    events = [(State(1, 1), State(2, 0))]
    for state in states:
        events.append((state, State(state.major + 1, state.minor)))
        events.append((state, State(state.major, state.minor + 1)))
    return [(number[first], number[second]) for first, second in events if first in number and second in number]


def _high_states(states: list[State]) -> list[State]:
    top = max(state.total for state in states)
    return [State(total - minor, minor) for total in range(top + 1, HIGH_TOTAL + 1) for minor in range(total // 2 + 1)]


def _kinds(states: list[State]) -> tuple[Floats, Floats]:
    """Those of karyotypes.tsv, which benchmarks/fit_karyotypes.py writes, and one that may have any states."""
    lines = Path(__file__).with_name("karyotypes.tsv").read_text().splitlines()
    header, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    table = np.array(rows, float)
    column = dict(zip(map(parse_state, header[1:]), table.T[1:], strict=True))
    counts = np.array([column.get(state, np.full(len(table), RARE_STATE)) for state in states]).T
    any_states = np.array([1 / max(state.total, 2) for state in states])
    weights = np.append(table[:, 0] * (1 - CONSTANTS.any_kind), CONSTANTS.any_kind)
    return weights / weights.sum(), np.vstack([counts, any_states])
