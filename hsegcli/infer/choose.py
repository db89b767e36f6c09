"""Chooses among the score's peaks, the user's own fit, and the hypothesis that there is no tumour."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsegcli.infer.chosen import Chosen
from hsegcli.infer.doubling import with_silent_doublings
from hsegcli.infer.doubt import Fit, landscape, log_mass, rank
from hsegcli.infer.search import Peak, Search, place_among
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis
from hsegcli.model.lattice import germline_lattice
from hsegcli.model.score import Score
from hsegcli.options import Given
from hsegcli.results.profile import Landscape

FULL_BEND = 1 / 8  # moves every band that is near balance onto it
FAINT_EVIDENCE = 4.0  # a log-likelihood ratio: about 2.8 standard errors


class Choice(NamedTuple):
    chosen: Chosen
    fits: list[Fit]  # the chosen one first; none if no tumour is seen
    landscape: Landscape | None
    evidence: float  # the score, summed over the hypotheses with a tumour and the one without


def choose(score: Score, purity: Given, ploidy: Given) -> Choice:
    """A given purity or ploidy is held, and the fit then has the probability that the free search gives it."""
    search = Search(score)
    grid = search.grid()
    peaks = search.peaks(grid)
    fits = rank(score, peaks)
    surface = landscape(grid, peaks)
    healthy, healthy_mass = _without_tumour(score)
    masses = np.array([log_mass(peak) for peak in peaks]) + np.log(1 - CONSTANTS.no_tumour)
    evidence = float(np.logaddexp.reduce([*masses, healthy_mass]))
    seen = masses.max() > healthy_mass and _is_clear(score, fits[0].peak.hypothesis)
    if purity is None and not seen:
        chosen = Chosen(score, _best_peak(score, 1.0, ploidy).hypothesis) if ploidy else healthy
        return Choice(chosen, [], surface, evidence)
    fits = with_silent_doublings(score, fits)
    if purity or ploidy:
        fits = _beside_free_fits(score, _best_peak(score, purity, ploidy), peaks, fits)
    if not seen:  # the free search shares its probability with the hypothesis that there is no tumour
        fits = [Fit(fit.peak, fit.probability * -float(np.expm1(healthy_mass - evidence))) for fit in fits]
    return Choice(Chosen(score, fits[0].peak.hypothesis), fits, surface, evidence)


def _is_clear(score: Score, best: Hypothesis) -> bool:
    """Depth's own biases can pass for a faint tumour. So its bands must fit the SNPs better than balance does."""
    if not score.least_purity <= best.purity < CONSTANTS.least_purity:
        return bool(best.purity >= score.least_purity)
    with_bands, balanced = (score.by_chromosome(own).sum() for own in (best, best._replace(bend=FULL_BEND)))
    return bool(with_bands - balanced > FAINT_EVIDENCE)


def _best_peak(score: Score, purity: Given, ploidy: Given) -> Peak:
    search = Search(score, purity, ploidy)
    return max(search.peaks(search.grid()), key=log_mass)


def _without_tumour(score: Score) -> tuple[Chosen, float]:
    """The same score over a healthy genome's states: its peak, and the log of its mass."""
    segments = replace(score.segments, kin=None)
    lattice = germline_lattice(score.lattice)
    null = replace(score, segments=segments, lattice=lattice, long_stray=CONSTANTS.null_stray, mutations=None)
    peak = _best_peak(null, 1.0, None)
    of_mutations = score.mutations.without_tumour if score.mutations else 0
    return Chosen(null, peak.hypothesis), peak.score + of_mutations + float(np.log(CONSTANTS.no_tumour))


def _beside_free_fits(score: Score, given: Peak, peaks: list[Peak], free: list[Fit]) -> list[Fit]:
    """The given fit first. It stands in for a free one that is the same, or else is ranked among the free peaks."""
    at = place_among([fit.peak.hypothesis for fit in free], given.hypothesis)
    if at is not None:
        return [Fit(given, free[at].probability), *free[:at], *free[at + 1 :]]
    with_width = given._replace(covariance=free[0].peak.covariance)
    ranked = with_silent_doublings(score, rank(score, [*peaks, with_width]))
    own = next(fit for fit in ranked if fit.peak is with_width)
    return [Fit(given, own.probability), *(fit for fit in ranked if fit is not own)]
