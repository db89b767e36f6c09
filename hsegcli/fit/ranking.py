"""Chooses among rival fits by how well each explains the segments with a karyotype that tumours really have."""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats
from hsegcli.fit.search import TINY, Search, distinct

FULL_LENGTH = 3e7  # bases at which a segment counts as one whole draw from the genome's states
CHROMOSOME_WEIGHT = 2.0  # draws that the genome counts for, against a chromosome's own segments
SUBCLONE_WEIGHT = 10.0  # draws that the prior share of subclones counts for
MIN_ODD = 0.15  # a genome with less of it at odd copy numbers may as well be its half, with subclones
EVEN_PENALTY = 12.0  # for one with none
POWER = 0.55
LONG_STRAY, SHORT_STRAY, AMPLIFIED = 0.002, 0.03, 0.01
TEMPERATURE = 1.3  # segments' errors are not independent, so their evidence is discounted


class Fit(NamedTuple):
    point: Floats
    covariance: Floats  # of the point, less its tolerances
    probability: float
    shares: Floats  # of the clonal states, as this fit's genome has them


def rank(search: Search, points: Floats, covariances: Floats) -> list[Fit]:
    """Distinct fits, most probable first."""
    scores, shares = _evidence(search, points)
    scores += search.log_prior(points)
    kept = distinct(points, scores)
    weights = np.exp((scores[kept] - scores.max()) / TEMPERATURE)
    return list(map(Fit, points[kept], covariances[kept], (weights / weights.sum()).tolist(), shares[kept]))


def _evidence(search: Search, points: Floats) -> tuple[Floats, Floats]:
    """The log-probability of the segments, each predicted from the longer ones under every kind of karyotype.

    A genome reuses its states, and a chromosome its own, so a fit pays once for an unusual karyotype and not once a
    segment. A doubled fit pays for having only even states; a halved one for each chromosome with subclones.
    """
    evidence, lattice, mixture = search.evidence, search.lattice, search.mixture(points)
    clonal = np.exp((POWER * evidence.clonal(mixture, lattice)).clip(min=TINY))
    links = np.exp(evidence.subclonal(mixture, lattice).clip(min=TINY)).mean(axis=-2) ** POWER
    subclonal = np.einsum("jl,cls->cjs", lattice.link_shares(), links)
    beyond = evidence.logr > mixture.logr(lattice.totals.max())[:, 0]
    stray = search.stray**POWER * (LONG_STRAY + SHORT_STRAY * search.shortness)
    # A segment above the top state would fit a higher one about as well as it fits any state of a rival.
    stray = stray + beyond * AMPLIFIED * np.maximum(clonal.max(axis=(0, 1)), search.stray**POWER)

    genome = np.repeat(lattice.class_counts[None], len(points), axis=0)  # fits by kinds by states
    short = lattice.short_prior(genome / genome.sum(axis=-1, keepdims=True))
    genome_subclones, drawn = SUBCLONE_WEIGHT * search.model.subclonal_share + 0 * genome[..., :1], 0.0
    size = lattice.class_counts.sum(axis=1, keepdims=True)
    chromosomes: dict[int, tuple[Floats, Floats, float]] = {}
    loglik = np.log(lattice.class_weights) + np.zeros((len(points), 1))
    for s in np.argsort(-evidence.length, kind="stable").tolist():
        counts, subclones, seen = chromosomes.get(evidence.stretch[s], (0.0, 0.0, 0.0))
        prior = (CHROMOSOME_WEIGHT / (size + drawn) * genome + counts) / (CHROMOSOME_WEIGHT + seen)
        prior += search.shortness[s] * (short - prior)
        rate = (genome_subclones / (SUBCLONE_WEIGHT + drawn) + subclones) / (1 + seen)
        between = prior * rate * subclonal[:, None, :, s]
        joint = prior * (1 - rate) * clonal[:, None, :, s] + between
        total = joint.sum(axis=-1, keepdims=True) + stray[:, s, None, None]
        loglik += np.log(total[..., 0])
        weight = min(1, evidence.length[s] / FULL_LENGTH)
        joint, between = joint * (weight / total), between.sum(axis=-1, keepdims=True) * (weight / total)
        genome, genome_subclones, drawn = genome + joint, genome_subclones + between, drawn + weight
        chromosomes[evidence.stretch[s]] = counts + joint, subclones + between, seen + weight
    top = loglik.max(axis=1)
    kinds = np.exp(loglik - top[:, None])
    shares = np.einsum("ck,ckj->cj", kinds, genome)
    found = np.einsum("ck,ckj->cj", kinds, genome - lattice.class_counts)
    odd = found[:, (lattice.copies % 2).any(axis=1)].sum(axis=1) / (found.sum(axis=1) + 1e-9)
    needless_doubling = EVEN_PENALTY * (1 - odd / MIN_ODD).clip(0)
    return top + np.log(kinds.sum(axis=1)) - needless_doubling, shares / shares.sum(axis=1, keepdims=True)
