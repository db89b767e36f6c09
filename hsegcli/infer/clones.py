"""Groups the subclonal segments into clones, each with one fraction of the tumour cells."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.chosen import NEVER, Chosen
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.segments import Summaries
from hsegcli.model.terms import DepthTerm
from hsegcli.results.profile import Z95, Clone

CELL_FRACTIONS = np.linspace(0.05, 0.95, 181)
FRACTION_ERROR = 0.005  # what the doubt about purity adds


class Clones(NamedTuple):
    clones: list[Clone]  # largest first
    numbers: Ints  # each segment's, counted from 1
    cell_fractions: Floats  # of each segment's first state: its clone's, or the rest where the clone has the other


def find_clones(segments: Summaries, states: Ints, others: Ints, germlines: Ints, chosen: Chosen) -> Clones:
    """Segments join a clone as the score's urn has it, longest first.

    Each joins in proportion to the clone's size and to how well it predicts the segment, against `new_clone` for one of
    its own. The clone may have either of the segment's states, but more likely arose in the commoner.
    """
    directions = [
        _directions(segments.take([row]), states[row], others[row], germlines[row], chosen)
        for row in range(len(states))
    ]
    logliks: list[Floats] = []
    members: list[list[int]] = []
    for row in np.argsort(-segments.length, kind="stable").tolist():
        own = np.logaddexp(*directions[row])
        odds = [np.log(len(rows)) + _shared(own, loglik) for rows, loglik in zip(members, logliks, strict=True)]
        best = int(np.argmax([*odds, np.log(CONSTANTS.new_clone)]))
        if best == len(members):
            members.append([])
            logliks.append(np.zeros_like(own))
        members[best].append(row)
        logliks[best] += own
    _join_equal_clones(members, logliks)

    found = sorted(zip(map(_clone, logliks), members, strict=True), key=lambda pair: -pair[0].cell_fraction)
    numbers = np.zeros(len(states), int)
    cell_fractions = np.zeros(len(states))
    for number, (clone, rows) in enumerate(found, 1):
        place = np.abs(CELL_FRACTIONS - clone.cell_fraction).argmin()
        for row in rows:
            has_state, has_other = directions[row][:, place]
            numbers[row] = number
            cell_fractions[row] = clone.cell_fraction if has_state >= has_other else 1 - clone.cell_fraction
    return Clones([clone for clone, _ in found], numbers, cell_fractions)


def _join_equal_clones(members: list[list[int]], logliks: list[Floats]) -> None:
    """Two clones that began apart may have grown together."""
    while len(members) > 1:
        odds, first, second = max(
            (_shared(logliks[a], logliks[b]), a, b) for a, b in combinations(range(len(members)), 2)
        )
        if odds < 0:
            return
        members[first] += members.pop(second)
        logliks[first] += logliks.pop(second)


def _directions(segment: Summaries, state: Ints, other: Ints, germline: int, chosen: Chosen) -> Floats:
    """One segment's log-likelihood by its clone's fraction: if the clone has `state`, and if it has `other`."""
    copies = other + CELL_FRACTIONS[:, None] * (state - other)
    levels = chosen.mixture.logr(copies.sum(axis=1), germline)
    depth = DepthTerm(segment).steady(levels, chosen.hypothesis.depth_error)[0].astype(float)
    loglik = np.log(depth * chosen.allelic_likelihood(segment, copies)[0] + NEVER)
    prior = chosen.clonal_prior(germline)
    parents = [prior[(chosen.lattice.copies == parent).all(axis=1)].sum() for parent in (other, state)]
    return np.log(parents)[:, None] + np.array([loglik, loglik[::-1]])


def _log_mean(loglik: Floats) -> float:
    return float(np.logaddexp.reduce(loglik) - np.log(len(loglik)))


def _shared(first: Floats, second: Floats) -> float:
    """The log Bayes factor for one fraction against two."""
    return _log_mean(first + second) - _log_mean(first) - _log_mean(second)


def _clone(loglik: Floats) -> Clone:
    """Of the likelier side: a fraction and its complement are one clone seen from either state."""
    near = np.abs(CELL_FRACTIONS - CELL_FRACTIONS[loglik.argmax()])
    far = np.abs(1 - CELL_FRACTIONS - CELL_FRACTIONS[loglik.argmax()])
    posterior = np.exp(loglik - loglik.max()) * (near <= far + 0.05)
    mean = float(np.average(CELL_FRACTIONS, weights=posterior))
    variance = np.average((CELL_FRACTIONS - mean) ** 2, weights=posterior)
    reach = Z95 * float(np.sqrt(variance + FRACTION_ERROR**2))
    return Clone(round(mean, 4), (round(max(mean - reach, 0), 4), round(min(mean + reach, 1), 4)))
