"""Whether purity can be told at all, and how sure the chosen fit is."""

from typing import Any

import numpy as np

from hsegcli.fit.evidence import Evidence
from hsegcli.models.alleles import tempering
from hsegcli.fit.ranking import Fit
from hsegcli.fit.search import PLOIDY, PURITY
from hsegcli.models.default import SearchModel
from hsegcli.profile import Alternative

CHANCE_IMBALANCE = 4.0  # the log-likelihood ratio that a segment picked from noise may reach
CLEAR_IMBALANCE = 6.0  # what must be left over the whole genome
MODEL_ERROR = np.array([0.004, 0.02])  # of purity and ploidy: what the curvature cannot see, such as leftover GC
LEFT_OUT = 0.05  # of the probability, by the intervals


def shows_purity(evidence: Evidence, model: SearchModel) -> bool:
    """Only allelic imbalance does: a step in depth alone could be a wave."""
    power = tempering(evidence.information, 1.5 * model.allelic_tolerance)
    gain = -np.maximum(power * evidence.curves[:, 0], evidence.homozygous_run - 0.5 * np.log(power))
    return bool(((gain - CHANCE_IMBALANCE).clip(0, 30) * (evidence.room / 3e6).clip(max=1)).sum() > CLEAR_IMBALANCE)


def describe_doubt(fits: list[Fit], ploidy: float, estimable: bool) -> dict[str, Any]:
    """Fields of the summary. `ploidy` is that of the best fit's segments."""
    if not estimable:
        return {"ploidy": ploidy, "flags": ["purity_not_estimable"]}
    centres = np.array([fit.point[[PURITY, PLOIDY]] for fit in fits])
    centres[0, 1] = ploidy
    errors = np.sqrt([fit.covariance.diagonal()[[PURITY, PLOIDY]] for fit in fits])
    errors = np.hypot(errors, MODEL_ERROR * (errors > 0))
    needed = np.searchsorted(np.cumsum([fit.probability for fit in fits]), 1 - LEFT_OUT) + 1
    low = (centres - 1.96 * errors)[:needed].min(axis=0).clip(0).tolist()
    high = (centres + 1.96 * errors)[:needed].max(axis=0).tolist()
    rivals = zip(centres[1:].tolist(), fits[1:], strict=True)
    return {
        "purity": float(centres[0, 0]),
        "purity_interval": (low[0], min(high[0], 1.0)),
        "ploidy": ploidy,
        "ploidy_interval": (low[1], high[1]),
        "probability": fits[0].probability,
        "alternatives": [Alternative(*centre, fit.probability) for centre, fit in rivals],
        "standard_errors": {"purity": float(errors[0, 0]), "ploidy": float(errors[0, 1])},
    }
