"""The states of the default models: clonal ones, the subclonal mixtures between them, and amplifications."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model.states import State, parse_state

FRACTIONS = np.linspace(0.18, 0.82, 12)  # nearer to either end than this, a mixture passes for clonal
BANDS = 3  # of FRACTIONS: a change of band is a change of state
MAX_COLUMNS = 245  # clonal and subclonal states that fit in the kernel beside the amplified ones
NEUTRAL_LINK = 0.2  # subclonal copy-neutral LOH, against a subclonal gain or loss
AMPLIFICATION_STEP = 1.45
MAX_AMPLIFICATION = 250


class Lattice(NamedTuple):
    copies: Ints  # clonal states by (major, minor)
    links: Ints  # pairs of states one event apart, between which a subclone may lie
    amplified: Floats  # totals that stand for ranges beyond the top state
    class_weights: Floats  # of the kinds of karyotype
    class_counts: Floats  # kinds by states: the Dirichlet distribution of each kind's share of states

    @property
    def totals(self) -> Ints:
        return self.copies.sum(axis=1)

    def mixed(self) -> Floats:
        """Links by FRACTIONS by (major, minor): mean copies when that fraction of cells is in the second state."""
        first, second = (self.copies[self.links[:, end], None] for end in (0, 1))
        return FRACTIONS[:, None] * (second - first) + first

    def link_shares(self) -> Floats:
        """States by links: how each state shares its subclonal probability among its links."""
        touches = (self.links[None] == np.arange(len(self.copies))[:, None, None]).any(axis=2)
        neutral = self.totals[self.links[:, 0]] == self.totals[self.links[:, 1]]
        shares: Floats = (
            touches / np.maximum(touches.sum(axis=1, keepdims=True), 1) * np.where(neutral, NEUTRAL_LINK, 1)
        )
        return shares

    def short_prior(self, shares: Floats) -> Floats:
        """Short segments stray further from the usual states, and are where homozygous deletions lie."""
        flatter = np.sqrt(shares)
        prior = flatter / flatter.sum(axis=-1, keepdims=True) + 0.06 * (self.totals == 0)
        normalised: Floats = prior / prior.sum(axis=-1, keepdims=True)
        return normalised


def make_lattice(states: list[State], subclones: bool, amplifications: bool) -> Lattice:
    events = [(State(1, 1), State(2, 0))]
    for state in states:
        gains = [State(state.major + 1, state.minor), State(state.major, state.minor + 1)]
        events += [(state, gain) for gain in gains]
    links = [[states.index(end) for end in event] for event in events if subclones and set(event) <= set(states)]
    links = links[: (MAX_COLUMNS - len(states)) // BANDS]
    first = max(state.total for state in states) + 1.5
    steps = int(np.log(MAX_AMPLIFICATION / first) / np.log(AMPLIFICATION_STEP)) + 1 if amplifications else 0
    weights, counts = _karyotype_classes(states)
    amplified = first * AMPLIFICATION_STEP ** np.arange(steps)
    return Lattice(np.array(states), np.array(links, int).reshape(-1, 2), amplified, weights, counts)


def _karyotype_classes(states: list[State]) -> tuple[Floats, Floats]:
    """From karyotypes.tsv, which benchmarks/fit_karyotypes.py writes. A state that it lacks is rare in every kind."""
    lines = Path(__file__).with_name("karyotypes.tsv").read_text().splitlines()
    header, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    table = np.array(rows, float)
    column = dict(zip(map(parse_state, header[1:]), table.T[1:], strict=True))
    return table[:, 0], np.array([column.get(state, np.full(len(table), 0.003)) for state in states]).T
