"""What an input's own phase adds to the fit: a likelihood of each segment's imbalance, and breaks in it."""

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.merge import cheapest
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.segments import Summaries
from hsegcli.model.terms import MINORS
from hsegcli.runs import even_edges
from hsegcli.signal.alleles import minor_of
from hsegcli.signal.haplotypes import Haplotypes
from hsegcli.signal.track import Track

BLOCKS = 300  # of about 10 Mb
FAINT_BREAK = 3.5  # a low log-likelihood ratio, as a missed break lowers the purity and a false one costs little
PLAIN_IMBALANCE = 0.05  # that a sample shows without any phase
AGREEMENT = 0.6  # of such an imbalance, that a phase must recover


def bell(residual: Floats, variance: Floats) -> Floats:
    """Student's t, as a share of its peak. It is flat where the variance is infinite."""
    freedom = CONSTANTS.angle_freedom
    return (1 + residual**2 / (variance * freedom)) ** (-(freedom + 1) / 2)


def lean_variance(lean: Floats) -> Floats:
    """What is left of an imbalance's error along known haplotypes, however many SNPs measure it."""
    return CONSTANTS.lean_error**2 + (CONSTANTS.lean_scale_error * lean) ** 2


def phased_likelihood(haplotypes: Haplotypes, edges: Ints) -> Floats:
    """Segments by MINORS. An error e in the δ that is seen puts its square (seen + true) e from the true one's."""
    square, variance = (column[:, None] for column in haplotypes.squares(edges))
    seen = np.sqrt(square.clip(min=0))
    true = 0.5 - MINORS
    return bell(square - true**2, variance + (seen + true) ** 2 * lean_variance(seen))


def is_credible(haplotypes: Haplotypes, segments: Summaries, edges: Ints) -> bool:
    """Whether the phase recovers the imbalance that single SNPs show plainly. Another person's phase does not."""
    square, variance = haplotypes.squares(edges)
    plain = (0.5 - minor_of(segments.angle)) ** 2
    telling = (plain > PLAIN_IMBALANCE**2) & (segments.length > CONSTANTS.full_length) & (variance < plain**2)
    return bool(square[telling].sum() >= AGREEMENT**2 * plain[telling].sum())


def with_phased_breaks(haplotypes: Haplotypes, track: Track, edges: Ints) -> Ints:
    """Adds the breaks that only the phase shows: even blocks merge until those left differ in δ²."""
    bounds = track.observations.bounds
    found = np.union1d(edges, even_edges(bounds, max(3, int(bounds[-1]) // BLOCKS)))
    while True:
        square, variance = haplotypes.squares(found)
        variance += (CONSTANTS.lean_scale_error * square) ** 2
        costs = np.diff(square) ** 2 / (2 * (variance[1:] + variance[:-1]))
        left = cheapest(np.where(np.isin(found[1:-1], edges), np.inf, costs), FAINT_BREAK)
        if not len(left):
            return found
        found = np.delete(found, left + 1)
