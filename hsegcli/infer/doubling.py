"""A doubling with few events after it leaves little trace in copy number, and the urn's kinds expect many.

Such a genome is fitted as its half, with those events in a clone of exactly half of the cells. So a fit lends its
probability to its doubled twin, however much the twin's own states cost in the urn, at the odds

    silent_doubling · c · r,    where c = q(1/2) / (1 / 47)

c is the coincidence that the twin does not need: q is the urn's share of each fraction of the cells, and 1 / 47 is
that share before any segment is seen. r is the likelihood of any mutations under the twin, over that under the fit.
"""

import numpy as np

from hsegcli.infer.doubt import Fit
from hsegcli.infer.search import Peak, place_among
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis, doubled
from hsegcli.model.lattice import FRACTIONS
from hsegcli.model.score import Score
from hsegcli.model.states import is_doubled

FLAT = 0.95  # of a genome, unchanged. Mutations do not double such a one, as a doubled cell soon loses chromosomes.
AT_HALF = np.isclose(FRACTIONS, 0.5)
MOST_LOG_ODDS = 100.0  # far past certainty, and far from overflow


def with_silent_doublings(score: Score, fits: list[Fit]) -> list[Fit]:
    """Most probable first. `doubt.alternatives` gives the twin its due at c r = 1, so only the rest is lent here."""
    found = list(fits)
    for half in fits:
        twin = _twin(half.peak)
        odds = CONSTANTS.silent_doubling * (_support(score, half.peak.hypothesis, twin.hypothesis) - 1)
        if odds <= 0:
            continue
        lent = odds * half.probability
        at = place_among([fit.peak.hypothesis for fit in found], twin.hypothesis)
        if at is None:
            found.append(Fit(twin._replace(score=twin.score + float(np.log(odds))), lent))
        else:
            found[at] = Fit(found[at].peak, found[at].probability + lent)
    total = sum(fit.probability for fit in found)
    found.sort(key=lambda fit: -fit.probability)
    return [Fit(fit.peak, fit.probability / total) for fit in found]


def _twin(peak: Peak) -> Peak:
    """The doubled genome that gives the same signals, with the same score."""
    half = peak.hypothesis
    purity, ploidy = doubled(half.purity, half.ploidy)
    stretch = np.array([2 / (2 - half.purity) ** 2, 2])
    return Peak(half._replace(purity=purity, ploidy=ploidy), peak.score, peak.covariance * np.outer(stretch, stretch))


def _support(score: Score, half: Hypothesis, twin: Hypothesis) -> float:
    """c r."""
    karyotype = score.karyotype(half)
    copies = score.lattice.copies
    if is_doubled(copies[:, 0], karyotype.shares):  # a second doubling is far rarer than a first
        return 0.0
    coincidence = float(karyotype.fractions[AT_HALF][0] * len(FRACTIONS))
    unchanged = karyotype.shares[(copies == 1).all(axis=1)].sum()
    if score.mutations is None or unchanged > FLAT:
        return coincidence
    of_twin = score.mutations(score.genome(twin)).sum()
    of_half = score.mutations(score.genome(half)).sum()
    return coincidence * float(np.exp(min(of_twin - of_half, MOST_LOG_ODDS)))
