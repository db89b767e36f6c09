"""A doubling with few events after it leaves little trace in copy number, but later mutations show it."""

import numpy as np

from hsegcli.infer.search import MARGIN, PLOIDY_RANGE, Peak, same_fit
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis
from hsegcli.model.lattice import FRACTIONS
from hsegcli.model.score import Score

FLAT = 0.95  # of a genome, unchanged. Such a one is not doubled, as a doubled cell soon loses chromosomes.


def with_silent_doublings(score: Score, peaks: list[Peak]) -> list[Peak]:
    """Best first. Where the mutations favour a fit's doubled twin, it borrows that fit's copy-number score.

    It does so with the prior `silent_doubling`, however much its own states cost in the urn.
    """
    found = list(peaks)
    for peak in peaks:
        half = peak.hypothesis
        twin = half._replace(purity=half.purity / (2 - half.purity), ploidy=2 * half.ploidy)
        if twin.ploidy > PLOIDY_RANGE[1] or _is_flat(score, half):
            continue
        odds = _odds_of_doubling(score, half, twin)
        borrowed = peak.score + float(np.log(CONSTANTS.silent_doubling)) + odds
        if odds <= 0 or borrowed < peaks[0].score - MARGIN:
            continue
        if same := [at for at, other in enumerate(found) if same_fit(np.array(other.hypothesis), np.array(twin))]:
            found[same[0]] = found[same[0]]._replace(score=float(np.logaddexp(found[same[0]].score, borrowed)))
        else:
            stretch = np.array([2 / (2 - half.purity) ** 2, 2])
            found.append(Peak(twin, borrowed, peak.covariance * np.outer(stretch, stretch)))
    return sorted(found, key=lambda peak: -peak.score)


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
    at_half = np.isclose(FRACTIONS, 0.5)[None]
    of_twin = score.mutations(score.genome(twin)).sum()
    of_half = score.mutations(genome).sum()
    there, anywhere = (score.mutations(genome._replace(fractions=prior)).sum() for prior in (1.0 * at_half, even))
    coincidence = min(there - anywhere, np.log(genome.fractions[at_half][0] * len(FRACTIONS)))
    return float(of_twin - of_half + max(coincidence, 0))
