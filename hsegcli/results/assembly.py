"""From each locus's state to segments, and the figures that every fit reports from them."""

import math
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from hsegcli.data import Floats, Ints, Loci, Mask, Probes
from hsegcli.results.profile import Clone, Segment, Signal
from hsegcli.runs import run_means


class Calls(NamedTuple):
    """What a fit says of its segments, one row each. `Segment` explains the fields."""

    state: Ints  # (major, minor)
    other_state: Ints
    cell_fraction: Floats
    clone: Ints
    posterior: Floats
    copies: Floats
    alleles_known: Mask

    @classmethod
    def clonal(cls, state: Ints, posterior: Floats, copies: Floats) -> Self:
        count = len(state)
        return cls(state, state, np.ones(count), np.zeros(count, int), posterior, copies, np.ones(count, bool))


def raw_signal(sample: Loci | Probes) -> Signal:
    if isinstance(sample, Loci):
        return Signal(sample.sites, sample.logr, sample.logor, "logor")
    return Signal(sample.sites, sample.lrr, sample.baf, "baf")


def make_segments(signal: Signal, het: Mask, edges: Ints, calls: Calls) -> list[Segment]:
    """`edges` are rows of the signal."""
    sites, starts = signal.sites, edges[:-1]
    columns = (
        np.array(sites.names, object)[sites.chromosome_of(starts)],
        sites.pos[starts],
        sites.pos[edges[1:] - 1],
        *calls.state.T,
        calls.cell_fraction,
        calls.posterior,
        np.diff(edges),
        np.array([np.count_nonzero(het[start:stop]) for start, stop in pairwise(edges.tolist())]),
        run_means(signal.logr, edges),
        *calls.other_state.T,
        calls.clone,
        calls.copies,
        calls.alleles_known,
    )
    return [Segment(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def own_clones(cell_fraction: Floats) -> tuple[Ints, list[Clone]]:
    """Each segment's `clone`, and the clones: one for each distinct fraction under 1, the largest first."""
    shares = cell_fraction.tolist()
    fractions = sorted({1.0, *shares}, reverse=True)  # np.unique would add the import of numpy.ma to each run
    numbers = {fraction: number for number, fraction in enumerate(fractions)}
    return np.array([numbers[share] for share in shares]), [Clone(fraction) for fraction in fractions[1:]]


def information_criteria(loglik: float, parameters: int, observations: int) -> dict[str, float]:
    aic, bic = (price * parameters - 2 * loglik for price in (2, math.log(observations)))
    return {"loglik": loglik, "aic": aic, "bic": bic}
