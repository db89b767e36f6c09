"""Whether purity can be told at all, and how sure the chosen fit is."""

import numpy as np

from hsegcli.infer.evidence import Evidence
from hsegcli.infer.ranking import Fit
from hsegcli.infer.search import PLOIDY, PURITY
from hsegcli.model.alleles import tempering
from hsegcli.model.settings import SearchModel
from hsegcli.results.profile import Z95, Alternative, Summary

CHANCE_IMBALANCE = 4.0  # the log-likelihood ratio that a segment picked from noise may reach
CLEAR_IMBALANCE = 6.0  # what must be left over the whole genome
SAME_DEPTH = 0.15  # within this logR of the rest, a run without heterozygous sites may well be inherited
MODEL_ERROR = np.array([0.004, 0.02])  # of purity and ploidy: what the curvature cannot see, such as leftover GC
LEFT_OUT = 0.05  # of the probability, by the intervals


def shows_purity(evidence: Evidence, model: SearchModel) -> bool:
    """Only allelic imbalance does: a step in depth alone could be a wave."""
    power = tempering(evidence.information, 1.5 * model.allelic_tolerance)
    heterozygous = evidence.rows * (evidence.minor_fraction > 0.1) + 1e-9
    level = np.abs(evidence.logr - np.average(evidence.logr, weights=heterozygous)) < SAME_DEPTH
    inherited = np.where(level & np.isfinite(evidence.homozygous_run), evidence.curves[:, -1], -np.inf)
    gain = -power * np.maximum(evidence.curves[:, 0], inherited)
    return bool(((gain - CHANCE_IMBALANCE).clip(0, 30) * (evidence.room / 3e6).clip(max=1)).sum() > CLEAR_IMBALANCE)


def add_doubt(summary: Summary, fits: list[Fit]) -> None:
    """Purity, both intervals and the alternatives. The summary already has the ploidy of the best fit's segments."""
    centres = np.array([fit.point[[PURITY, PLOIDY]] for fit in fits])
    centres[0, 1] = summary.ploidy
    errors = np.sqrt([fit.covariance.diagonal()[[PURITY, PLOIDY]] for fit in fits])
    errors = np.hypot(errors, MODEL_ERROR * (errors > 0))
    needed = np.searchsorted(np.cumsum([fit.probability for fit in fits]), 1 - LEFT_OUT) + 1
    low = (centres - Z95 * errors)[:needed].min(axis=0).clip(0).tolist()
    high = (centres + Z95 * errors)[:needed].max(axis=0).tolist()
    best, *rivals = (Alternative(p, q, fit.probability) for (p, q), fit in zip(centres.tolist(), fits, strict=True))
    summary.purity, summary.probability, summary.alternatives = best.purity, best.probability, rivals
    summary.purity_interval, summary.ploidy_interval = (low[0], min(high[0], 1.0)), (low[1], high[1])
    summary.standard_errors = {"purity": float(errors[0, 0]), "ploidy": float(errors[0, 1])}
