"""Chooses among rival fits by how well each explains the segments with a karyotype that tumours really have."""

from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Floats
from hsegcli.infer.evidence import Evidence
from hsegcli.infer.search import PLOIDY, TINY, Search, distinct

FULL_LENGTH = 3e7  # bases at which a segment counts as one whole draw from the genome's states
CHROMOSOME_WEIGHT = 2.0  # draws that the genome counts for, against a chromosome's own segments
SUBCLONE_WEIGHT = 30.0  # draws that the prior share of subclones counts for
LOCAL_SUBCLONE_WEIGHT = 0.5  # draws that the genome's share of subclones counts for, against a chromosome's own
DRIFTED, SHORT_DRIFTED, DRIFT_SD = 0.015, 0.2, 0.2  # the share of segments whose depth alone is off, and by how much
USUAL_PLOIDY, PLOIDY_PENALTY = 4.3, 6.0  # few tumours lie above this, and what each further copy costs
SHORT_SAY = 6.0  # segments that all the short ones together count for, at most
AMPLIFIED = 0.02  # the share of segments in any one state above the top one
LONG_STRAY, SHORT_STRAY = 0.0005, 0.03  # shares of segments that are in no state at all
MIN_ODD = 0.09  # a genome with less of it at odd copy numbers is better told as its half, with subclones
EVEN_PENALTY = 9.0  # for one with none
POWER = 0.6  # of each segment's likelihood: segments of one state share their errors
TEMPERATURE = 1.4  # calibrates the probabilities


class Fit(NamedTuple):
    point: Floats
    covariance: Floats  # of the point, less its tolerances
    probability: float
    shares: Floats  # of the clonal states, as this fit's genome has them


def rank(search: Search, points: Floats, covariances: Floats) -> list[Fit]:
    """Distinct fits, most probable first."""
    scores, shares = _evidence(search, points)
    scores += search.log_prior(points) - PLOIDY_PENALTY * (points[:, PLOIDY] - USUAL_PLOIDY).clip(0) ** 2
    kept = distinct(points, scores)
    weights = np.exp((scores[kept] - scores.max()) / TEMPERATURE)
    return list(map(Fit, points[kept], covariances[kept], (weights / weights.sum()).tolist(), shares[kept]))


def _likelihoods(search: Search, points: Floats) -> tuple[Floats, Floats, Floats]:
    """Segments by fits by states: as the state, and as a subclone beside it. Then segments by fits: as neither."""
    evidence, lattice, mixture = search.evidence, search.lattice, search.mixture(points)
    major, minor = lattice.copies.T[:, :, None]
    allelic = evidence.allelic(mixture, major, minor)
    depths = (evidence.depth(mixture, major + minor, blur=blur) for blur in (0, DRIFT_SD * mixture.compression))
    exact, drifted = (np.exp((POWER * (depth + allelic)).clip(min=TINY)) for depth in depths)
    clonal = exact + (DRIFTED + SHORT_DRIFTED * evidence.shortness) * drifted
    links = np.exp(evidence.subclonal(mixture, lattice).clip(min=TINY)).mean(axis=-2) ** POWER
    subclonal = np.einsum("jl,cls->scj", lattice.link_shares(), links)
    # A segment above the top state would fit a higher one about as well as it fits any state of a rival.
    amplified = (evidence.logr > mixture.logr(lattice.totals.max() + 0.3))[:, 0] * clonal.max(axis=(0, 1))
    stray = evidence.stray(mixture, POWER) * (LONG_STRAY + SHORT_STRAY * evidence.shortness) + AMPLIFIED * amplified
    return np.ascontiguousarray(clonal.transpose(2, 0, 1)), subclonal, stray.T


def _say(evidence: Evidence) -> Floats:
    """Each segment's weight. Real samples have scores of short artefacts, which finer states fit better."""
    short = 1 - evidence.shortness * (1 - min(1, SHORT_SAY / evidence.shortness.sum()))
    return np.where(np.isinf(evidence.room), (evidence.length / FULL_LENGTH).clip(max=1), short)  # a contig is no event


def _evidence(search: Search, points: Floats) -> tuple[Floats, Floats]:
    """The log-probability of the segments, each predicted from the longer ones under every kind of karyotype.

    A genome reuses its states, and a chromosome its own, so a fit pays once for an unusual karyotype and not once a
    segment. A doubled fit pays for having only even states; a halved one for each chromosome with subclones.
    """
    evidence, lattice = search.evidence, search.lattice
    clonal, subclonal, stray = _likelihoods(search, points)
    kinds, shortness = lattice.class_counts, evidence.shortness
    say, size = _say(evidence), kinds.sum(axis=1, keepdims=True)
    short = lattice.short_prior(kinds / size)
    found = np.zeros((len(points), *kinds.shape))  # fits by kinds by states
    subclones, drawn = SUBCLONE_WEIGHT * search.model.subclonal_share, 0.0
    chromosomes: dict[int, tuple[Any, Any, float]] = {}
    loglik = np.log(lattice.class_weights) + np.zeros((len(points), 1))
    for s in np.argsort(-evidence.length, kind="stable").tolist():
        own, own_subclones, seen = chromosomes.get(evidence.stretch[s], (0.0, 0.0, 0.0))
        prior = (CHROMOSOME_WEIGHT / (size + drawn) * (kinds + found) + own) / (CHROMOSOME_WEIGHT + seen)
        prior += shortness[s] * (short - prior)
        rate = (LOCAL_SUBCLONE_WEIGHT / (SUBCLONE_WEIGHT + drawn) * subclones + own_subclones) / (
            LOCAL_SUBCLONE_WEIGHT + seen
        )
        between = prior * rate * subclonal[s, :, None]
        joint = prior * (1 - rate) * clonal[s, :, None] + between
        total = joint.sum(axis=-1, keepdims=True) + stray[s, :, None, None]
        weight = min(1, evidence.length[s] / FULL_LENGTH)
        loglik += np.log(total[..., 0]) * say[s]
        joint, between = joint * (weight / total), between.sum(axis=-1, keepdims=True) * (weight / total)
        found, subclones, drawn = found + joint, subclones + between, drawn + weight
        chromosomes[evidence.stretch[s]] = own + joint, own_subclones + between, seen + weight
    total = np.logaddexp.reduce(loglik, axis=1)
    belief = np.exp(loglik - total[:, None])
    shares, drawn_states = (np.einsum("ck,ckj->cj", belief, counts) for counts in (kinds + found, found))
    odd = drawn_states[:, (lattice.copies % 2).any(axis=1)].sum(axis=1) / drawn
    return total - EVEN_PENALTY * (1 - odd / MIN_ODD).clip(0), shares / shares.sum(axis=1, keepdims=True)
