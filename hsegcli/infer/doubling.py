"""A doubling after a tumour's last copy-number event leaves no trace in copy number, but later mutations show it."""

from dataclasses import replace

import numpy as np

from hsegcli.infer.search import MARGIN, PLOIDY_RANGE, Peak, same_fit
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis
from hsegcli.model.score import Score

FLAT = 0.95  # of a genome, unchanged. Such a one is not doubled, as a doubled cell soon loses chromosomes.


def with_silent_doublings(score: Score, peaks: list[Peak]) -> list[Peak]:
    """Best first. Where the mutations favour a fit's doubled twin, it borrows that fit's copy-number score.

    It does so with the prior `silent_doubling`, however much its own states cost in the urn.
    """
    alone, found = replace(score, mutations=None), list(peaks)
    unchanged = (score.lattice.copies == 1).all(axis=1)
    for peak in peaks:
        half = peak.hypothesis
        twin = half._replace(purity=half.purity / (2 - half.purity), ploidy=2 * half.ploidy)
        both = Hypothesis._make(np.array([half, twin]).T)
        of_half, of_twin = score(both) - alone(both)
        borrowed = float(peak.score + np.log(CONSTANTS.silent_doubling) + of_twin - of_half)
        if twin.ploidy > PLOIDY_RANGE[1] or of_twin <= of_half or borrowed < peaks[0].score - MARGIN:
            continue
        if alone.karyotype(half).shares[unchanged].sum() > FLAT:
            continue
        if same := [at for at, other in enumerate(found) if same_fit(np.array(other.hypothesis), np.array(twin))]:
            found[same[0]] = found[same[0]]._replace(score=float(np.logaddexp(found[same[0]].score, borrowed)))
        else:
            stretch = np.array([2 / (2 - half.purity) ** 2, 2])
            found.append(Peak(twin, borrowed, peak.covariance * np.outer(stretch, stretch)))
    return sorted(found, key=lambda peak: -peak.score)
