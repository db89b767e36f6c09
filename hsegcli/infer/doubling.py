"""A doubling with few events after it leaves little trace in copy number, and the urn's kinds expect many.

Such a genome is fitted as its half, with those events in a clone of exactly half of the cells. So a fit lends its
score to its doubled twin, with the prior `silent_doubling`, times the coincidence that the twin does not need:

    c = q(1/2) / (1 / 47)

q is the urn's share of each fraction of the cells, and 1 / 47 is that share before any segment is seen.
"""

import numpy as np

from hsegcli.data import Floats
from hsegcli.infer.doubt import Fit
from hsegcli.infer.search import MARGIN, PLOIDY_RANGE, Peak, place_among
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis, doubled
from hsegcli.model.lattice import FRACTIONS
from hsegcli.model.score import Score
from hsegcli.model.states import is_doubled

FLAT = 0.95  # of a genome, unchanged. Such a one is not doubled, as a doubled cell soon loses chromosomes.
AT_HALF = np.isclose(FRACTIONS, 0.5)


def with_coincidences(score: Score, fits: list[Fit]) -> list[Fit]:
    """Most probable first, by copy number alone. `doubt.alternatives` gives the twin its due at c = 1."""
    found = list(fits)
    majors = score.lattice.copies[:, 0]
    for half in fits:
        karyotype = score.karyotype(half.peak.hypothesis)
        odds = CONSTANTS.silent_doubling * (_coincidence(karyotype.fractions) - 1)
        if odds <= 0 or is_doubled(majors, karyotype.shares):  # a second doubling is far rarer than a first
            continue
        twin = _twin(half.peak)
        lent = odds * half.probability
        at = place_among([fit.peak.hypothesis for fit in found], twin.hypothesis)
        if at is None:
            found.append(Fit(twin._replace(score=twin.score + float(np.log(odds))), lent))
        else:
            found[at] = Fit(found[at].peak, found[at].probability + lent)
    total = sum(fit.probability for fit in found)
    found.sort(key=lambda fit: -fit.probability)
    return [Fit(fit.peak, fit.probability / total) for fit in found]


def with_silent_doublings(score: Score, peaks: list[Peak]) -> list[Peak]:
    """Best first. Where the mutations favour a fit's doubled twin, it borrows that fit's copy-number score.

    It does so with the prior `silent_doubling`, however much its own states cost in the urn.
    """
    found = list(peaks)
    for peak in peaks:
        twin = _twin(peak)
        if twin.hypothesis.ploidy > PLOIDY_RANGE[1] or _is_flat(score, peak.hypothesis):
            continue
        odds = _odds_of_doubling(score, peak.hypothesis, twin.hypothesis)
        borrowed = peak.score + float(np.log(CONSTANTS.silent_doubling)) + odds
        if odds <= 0 or borrowed < peaks[0].score - MARGIN:
            continue
        at = place_among([peak.hypothesis for peak in found], twin.hypothesis)
        if at is None:
            found.append(twin._replace(score=borrowed))
        else:
            found[at] = found[at]._replace(score=float(np.logaddexp(found[at].score, borrowed)))
    return sorted(found, key=lambda peak: -peak.score)


def _twin(peak: Peak) -> Peak:
    """The doubled genome that gives the same signals, with the same score."""
    half = peak.hypothesis
    purity, ploidy = doubled(half.purity, half.ploidy)
    stretch = np.array([2 / (2 - half.purity) ** 2, 2])
    return Peak(half._replace(purity=purity, ploidy=ploidy), peak.score, peak.covariance * np.outer(stretch, stretch))


def _coincidence(fractions: Floats) -> float:
    return float(fractions[AT_HALF][0] * len(FRACTIONS))


def _is_flat(score: Score, hypothesis: Hypothesis) -> bool:
    unchanged = (score.lattice.copies == 1).all(axis=1)
    return bool(score.karyotype(hypothesis).shares[unchanged].sum() > FLAT)


def _odds_of_doubling(score: Score, half: Hypothesis, twin: Hypothesis) -> float:
    """The mutations' log odds for the twin.

    A fit with a clone at exactly one half has paid for a coincidence that its twin does not need. That is given back,
    as far as copy number and the mutations each put a clone there.
    """
    assert score.mutations
    genome = score.genome(half)
    even = np.full((1, len(FRACTIONS)), 1 / len(FRACTIONS))
    of_twin = score.mutations(score.genome(twin)).sum()
    of_half = score.mutations(genome).sum()
    there, anywhere = (score.mutations(genome._replace(fractions=prior)).sum() for prior in (1.0 * AT_HALF[None], even))
    coincidence = min(there - anywhere, np.log(_coincidence(genome.fractions[0])))
    return float(of_twin - of_half + max(coincidence, 0))
