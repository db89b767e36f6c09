"""From the score's peaks to probabilities and intervals, in a way that survives a model that is somewhat wrong.

A peak's mass is its score, integrated over purity by Laplace's approximation. The chromosomes are resampled by the rows
of a Hadamard matrix, with the strength `resampling` · √(allelic error / `allelic_tolerance`).

An interval comes from the curvature at the peak plus a floor, and widens to take in rivals until it holds 95% of the
probability. It leaves out the doubling that has no trace.
"""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats
from hsegcli.infer.search import PLOIDY_RANGE, Grid, Peak, place_among
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis, doubled
from hsegcli.model.score import Score
from hsegcli.results.profile import Z95, Alternative, Landscape

REPLICATES = 128
MODEL_ERROR = np.array([0.004, 0.02])  # of purity and ploidy: what the curvature cannot see, such as leftover GC
MOST_MODEL_ERROR = 0.05  # of either, in a faint sample
LEAST_MODEL_ERROR = 0.002  # a quarter of the purity between two of the tabulated allele fractions
PURITY_WIDTHS = 0.003, 0.2  # between which the curvature is believed
LEFT_OUT = 0.05  # of the probability, by the intervals


class Fit(NamedTuple):
    peak: Peak
    probability: float


class Estimate(NamedTuple):
    """Each has purity first, and then ploidy."""

    errors: Floats
    low: Floats
    high: Floats


def log_mass(peak: Peak) -> float:
    """The score, integrated over purity by Laplace's approximation."""
    if not peak.covariance[0, 0]:
        return peak.score
    width = np.clip(np.sqrt(peak.covariance[0, 0]), *PURITY_WIDTHS)
    return peak.score + float(np.log(np.sqrt(2 * np.pi) * width))


def rank(score: Score, peaks: list[Peak]) -> list[Fit]:
    """Most probable first. A probability is the mean of the posteriors from many resamplings of the chromosomes.

    The wider the allelic error that the best peak needs, the further off the model is, and the stronger the resampling.
    """
    hypotheses = Hypothesis._make(np.array([peak.hypothesis for peak in peaks]).T)
    by_chromosome = score.by_chromosome(hypotheses)
    masses = np.array([log_mass(peak) for peak in peaks])
    strength = CONSTANTS.resampling * np.sqrt(peaks[0].hypothesis.allelic_error / score.model.allelic_tolerance)
    resampled = masses[:, None] + strength * by_chromosome @ _signs(by_chromosome.shape[1])
    posteriors = np.exp(resampled - resampled.max(axis=0))
    probabilities = (posteriors / posteriors.sum(axis=0)).mean(axis=1)
    return [Fit(peaks[row], float(probabilities[row])) for row in np.argsort(-probabilities, kind="stable")]


def _signs(chromosomes: int) -> Floats:
    """Chromosomes by replicates: +1 counts one twice and -1 leaves it out. Rows of a Hadamard matrix need no chance."""
    rows = (37 * np.arange(chromosomes) % (REPLICATES - 1) + 1)[:, None]
    return 1.0 - 2.0 * (np.bitwise_count(rows & np.arange(REPLICATES)) % 2)


def alternatives(fits: list[Fit], ploidy: float) -> list[Alternative]:
    """The chosen fit, with its segments' ploidy, and then its rivals.

    A doubling after a tumour's last event leaves no trace, so the best fit's doubled twin keeps at least that prior.
    """
    found = [Alternative(fit.peak.hypothesis.purity, fit.peak.hypothesis.ploidy, fit.probability) for fit in fits]
    found[0].ploidy = ploidy
    best = max(found, key=lambda fit: fit.probability)  # the first, unless the user chose that
    if 2 * best.ploidy <= PLOIDY_RANGE[1]:
        twin = _found_or_added(found, doubled(best.purity, best.ploidy))
        owed = max(CONSTANTS.silent_doubling * (best.probability + twin.probability) - twin.probability, 0)
        twin.probability += owed
        best.probability -= owed
    return [found[0], *sorted(found[1:], key=lambda rival: -rival.probability)]


def _found_or_added(found: list[Alternative], wanted: tuple[float, float]) -> Alternative:
    at = place_among([(fit.purity, fit.ploidy) for fit in found], wanted)
    if at is not None:
        return found[at]
    found.append(Alternative(*wanted, probability=0.0))
    return found[-1]


def estimate(fits: list[Fit], ploidy: float) -> Estimate:
    """Intervals from the curvature, widened to take in rivals until they hold 95% of the probability."""
    centres = np.array([(fit.peak.hypothesis.purity, fit.peak.hypothesis.ploidy) for fit in fits])
    centres[0, 1] = ploidy
    errors = np.sqrt([fit.peak.covariance.diagonal() for fit in fits])
    unseen = (MOST_MODEL_ERROR * centres).clip(LEAST_MODEL_ERROR, MODEL_ERROR)
    errors = np.hypot(errors, unseen * (errors > 0))
    needed = np.searchsorted(np.cumsum([fit.probability for fit in fits]), 1 - LEFT_OUT) + 1
    low = (centres - Z95 * errors)[:needed].min(axis=0).clip(0)
    high = (centres + Z95 * errors)[:needed].max(axis=0)
    return Estimate(errors[0], low, np.minimum(high, [1, np.inf]))


def landscape(grid: Grid, peaks: list[Peak]) -> Landscape | None:
    """The best score that the search met in each cell of the grid, less the best of all."""
    if min(grid.scores.shape) <= 3:
        return None
    purities, ploidies, scores = grid.points[:, 0, 0], grid.points[0, :, 1], grid.scores.copy()
    for peak in peaks:
        cell = np.abs(purities - peak.hypothesis.purity).argmin(), np.abs(ploidies - peak.hypothesis.ploidy).argmin()
        scores[cell] = max(scores[cell], peak.score)
    relative = np.round(scores - scores.max(), 1) + 0.0
    return Landscape(purities.tolist(), ploidies.tolist(), relative.tolist())
