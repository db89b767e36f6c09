"""The prior that a patient's samples share their states.

Each piece has a state in the trunk, from which all samples descend. A sample has that state, doubled or halved if it
or the first sample doubled alone, but for a share of its genome that events of its own have changed.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.infer.chosen import NEVER, Chosen
from hsegcli.joint.breaks import starts_chromosome
from hsegcli.model.chain import Chain, Emission, Redraw
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.segments import Kin
from hsegcli.runs import run_edges, run_sums, to_rows

SCALES = np.array([1, 2, 0.5])  # of the trunk's copies
PRIVATE_SHARES = np.array([0.02, 0.05, 0.12, 0.3, 0.5])  # that are tried for a sample


class Relation(NamedTuple):
    """Of a sample to the trunk. Each field has a value for each of SCALES."""

    probability: Floats
    private_share: Floats

    @classmethod
    def usual(cls) -> Relation:
        """Many events follow a doubling. Halving undoes those of the first sample, so it needs no more than usual."""
        probability = np.where(SCALES == 1, 1 - 2 * CONSTANTS.doubled_alone, CONSTANTS.doubled_alone)
        return cls(probability, np.where(SCALES > 1, CONSTANTS.doubled_private_share, CONSTANTS.private_share))

    @property
    def weights(self) -> Floats:
        """Scales by whether a private event has struck."""
        return self.probability[:, None] * np.c_[1 - self.private_share, self.private_share]


class _Descent(NamedTuple):
    """Each is the trunk's states by a sample's."""

    kept: Floats
    changed: Floats  # by a private event


class Trunk:
    """On the scale of the first sample's fit. Its states are the lattice's clonal ones, and last being amplified."""

    def __init__(self, first: Chosen, starts: Ints, called: Mask, germlines: Ints) -> None:
        self.first, self.germlines = first, germlines
        self.redraws = np.where(called, CONSTANTS.trunk_breaks, first.score.model.break_probability)
        self.redraws[starts_chromosome(starts)] = 1

    @cached_property
    def descents(self) -> Floats:
        """Scales by whether a private event has struck, by the trunk's states by a sample's."""
        copies = self.first.lattice.copies
        copies = np.vstack([copies, (copies.sum(axis=1).max() + 1, 1)])
        same, doubled, halved = (_descent(copies, scale) for scale in SCALES)
        return np.array([same, doubled, _undone(halved, doubled.kept @ self._prior(2), same)])

    def _prior(self, germline: int) -> Floats:
        return np.append(self.first.clonal_prior(germline), CONSTANTS.amplified)

    def beliefs(self, likelihood: Floats) -> Floats:
        """Pieces by states: the posterior, by a chain along the genome."""
        beliefs = np.empty_like(likelihood)
        for germline in set(self.germlines.tolist()):
            rows = np.flatnonzero(self.germlines == germline)
            prior = self._prior(germline)
            steps = np.arange(len(rows), dtype=np.int32)
            redraw = Redraw(np.repeat(self.redraws[rows, None], len(prior), axis=1), steps)
            nothing = Emission.from_log(np.zeros((1, len(prior))), np.zeros_like(steps))
            chain = Chain(Emission.from_log(np.log(likelihood[rows] + NEVER)), nothing, prior / prior.sum(), redraw)
            beliefs[rows] = chain.posteriors().states
        return beliefs

    def expected(self, beliefs: Floats) -> Floats:
        """Pieces by `descents`. Where one parent's chromosome is inherited, no state has two."""
        states = np.tensordot(beliefs, self.descents, (1, 2))
        has_both = np.append(self.first.lattice.copies[:, 1] > 0, False)
        states *= ~(has_both & (self.germlines == 1)[:, None])[:, None, None]
        return states / states.sum(axis=3, keepdims=True)

    def message(self, support: Floats, relation: Relation) -> Floats:
        """Pieces by the trunk's states: the likelihood of what one sample shows."""
        return support @ np.tensordot(relation.weights, self.descents, 2).T

    def without_each(self, likelihoods: Sequence[Floats]) -> list[Floats]:
        """For each sample, the beliefs that all the others give."""
        logs = [np.log(likelihood + NEVER) for likelihood in likelihoods]
        total = np.sum(logs, axis=0)
        others = (total - own for own in logs)
        return [self.beliefs(np.exp(loglik - loglik.max(axis=1, keepdims=True))) for loglik in others]


def _descent(copies: Ints, scale: float) -> _Descent:
    """A state becomes the nearest to its scaled copies, or after an event another one: the nearer the likelier."""
    distance = np.abs(scale * copies[:, None] - copies).sum(axis=2)
    distance -= distance.min(axis=1, keepdims=True)
    return _Descent(_as_shares(distance == 0), _as_shares(CONSTANTS.further_event**distance * (distance > 0)))


def _undone(halved: _Descent, ancestry: Floats, same: _Descent) -> _Descent:
    """The first sample doubled alone. An odd state, such as 2+1, then came from the likelier of its two halves.

    `ancestry` is each state's chance before the doubling: that of its double in the first sample.
    """
    kept = _as_shares(halved.kept * (ancestry + NEVER))
    return _Descent(kept, kept @ same.changed)


def _as_shares(weights: Floats | Mask) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)


def measure_relation(expected: Floats, support: Floats, length: Floats) -> Relation:
    """The posterior, from what a sample's pieces support. A piece counts by its length, as in the score."""
    usual = Relation.usual()
    weights = (length / CONSTANTS.full_length).clip(max=1)
    kept, changed = np.einsum("prks,ps->krp", expected, support)[..., None]
    own = CONSTANTS.own_states * support.mean(axis=1, keepdims=True)
    loglik = weights @ np.log(kept + PRIVATE_SHARES * (changed - kept) + own)
    loglik += np.log(usual.probability)[:, None] - np.log(PRIVATE_SHARES / usual.private_share[:, None]) ** 2 / 2
    posterior = np.exp(loglik - loglik.max()) + NEVER
    return Relation(posterior.sum(axis=1) / posterior.sum(), posterior @ PRIVATE_SHARES / posterior.sum(axis=1))


def kin_of(beliefs: Floats, expected: Floats, relation: Relation, subclonal: Floats, rows: Ints) -> Kin:
    """Each array has a row for each of a sample's pieces, and `rows` is their number of observations."""
    overlap = np.minimum(beliefs[1:], beliefs[:-1]).sum(axis=1)
    runs = run_edges(beliefs.argmax(axis=1), np.zeros(1, int))
    return Kin(
        states=expected,
        scales=tuple(relation.probability.tolist()),
        private_shares=tuple(relation.private_share.tolist()),
        subclonal=subclonal,
        share=rows / to_rows(run_sums(rows, runs), runs),
        changed=np.append(1, 1 - overlap).clip(0, 1),
        kept=np.append(0, (beliefs[1:] * beliefs[:-1]).sum(axis=1)),
    )
