"""A hidden Markov chain in the form that the kernel takes. Every model runs through this."""

from typing import NamedTuple

import numpy as np

from hsegcli._hmm import Kernel
from hsegcli.data import Floats, Ints

_FLOOR = -300.0  # keeps the product of two emissions above zero in some state


class Emission(NamedTuple):
    """Step k has the likelihoods `table[rows[k]] * exp(log_scale[rows[k]])`, one for each state."""

    table: Floats
    rows: Ints
    log_scale: Floats

    @classmethod
    def from_log(cls, loglik: Floats, rows: Ints | None = None) -> Emission:
        """Without `rows`, each step has its own row."""
        top = loglik.max(axis=1)
        table = np.exp(np.maximum(loglik - top[:, None], _FLOOR), dtype=np.float64, order="C")
        return cls(table, np.arange(len(table), dtype=np.int32) if rows is None else rows, top)


def student_t(squares: Floats, scale: Floats, freedom: int, constant: float = 0.0) -> Floats:
    """The log density of residuals with these squares, at this squared scale. `constant` is its value at 0 and 1."""
    return constant - 0.5 * np.log(scale) - (freedom + 1) / 2 * np.log1p(squares / (scale * freedom))


class Redraw(NamedTuple):
    """On entering step k, state j is drawn anew from the initial distribution with probability `table[rows[k], j]`."""

    table: Floats
    rows: Ints


class Posteriors(NamedTuple):
    loglik: float
    states: Floats  # steps by states
    moves: Floats | None  # the expected number of each transition, for a dense matrix


class Chain(NamedTuple):
    depth: Emission
    allelic: Emission
    initial: Floats
    transitions: Floats | Redraw

    def posteriors(self) -> Posteriors:
        loglik, states, moves = self._kernel().forward_backward()
        return Posteriors(loglik + self._log_scale(), states, moves)

    def loglik(self) -> float:
        return self._kernel().loglik() + self._log_scale()

    def best_path(self) -> Ints:
        return self._kernel().viterbi()

    def _log_scale(self) -> float:
        return sum(float(emission.log_scale[emission.rows].sum()) for emission in (self.depth, self.allelic))

    def _kernel(self) -> Kernel:
        moves, rows = self.transitions if isinstance(self.transitions, Redraw) else (self.transitions, None)
        return Kernel(*self.depth[:2], *self.allelic[:2], self.initial, moves, rows)
