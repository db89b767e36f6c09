"""Trends of logR in GC content and in the reference's depth, fitted within segments so that real events survive."""

import numpy as np

from hsegcli.data import Floats, Ints, Sites
from hsegcli.runs import edges_at, quantile, run_edges, run_of, run_sums, thinned, to_rows, weighted_means

REGION = 1_000_000  # waves follow GC at about this scale, as well as the GC of the locus itself


def centred(gc: Floats) -> Floats:
    """In tenths from the median, without extremes; 0 where unknown."""
    known = np.isfinite(gc)
    values = gc[known] if known.any() else np.zeros(1)
    low, middle, high = (quantile(values, share) for share in (0.002, 0.5, 0.998))
    return np.where(known, (gc.clip(low, high) - middle) * 10, 0).astype(np.float32)


def gc_trends(sites: Sites, gc: Floats) -> list[Floats]:
    """A cubic in each locus's GC, and a line in that of its region."""
    local = centred(gc)
    return [local, local * local, local * local * local, _regional_mean(sites, local)]


def fit_bias(trends: list[Floats], logr: Floats, weights: Floats, edges: Ints, rounds: int = 1) -> Floats:
    """The sum of the trends that best explains the differences between loci of one run. Its mean is 0.

    Outliers are clipped, which leaves part of a strong bias unfitted; each further round fits what is left.
    """
    bias = np.zeros_like(logr)
    if not trends:
        return bias
    rows = thinned(np.arange(len(logr), dtype=np.int32), 60_000)
    edges = run_edges(run_of(rows, edges), np.zeros(1, int))
    weights = weights[rows]

    def within_runs(column: Floats) -> Floats:
        return column - to_rows(weighted_means(column, weights, edges), edges)

    residual = within_runs(logr[rows])
    basis = np.array([within_runs(trend[rows]) for trend in trends])
    weighted = basis * weights
    ridge = 1e-3 * weights.sum() * np.eye(len(basis))
    products, slopes = np.inner(weighted, basis) + ridge, np.zeros(len(basis))
    for _ in range(rounds):
        left = residual - slopes @ basis
        limit = 5 * quantile(np.abs(left))
        slopes += np.linalg.solve(products, weighted @ left.clip(-limit, limit))
    for slope, trend in zip(slopes.astype(np.float32), trends, strict=True):
        bias += slope * trend
    return bias - np.float32(np.average(bias[rows], weights=weights))


def _regional_mean(sites: Sites, values: Floats) -> Floats:
    """A moving mean over REGION bases, in steps of a tenth of it."""
    step = sites.pos // (REGION // 10)
    edges = edges_at(step[1:] != step[:-1], sites.bounds)
    place = step[edges[:-1]] + (np.searchsorted(sites.bounds, edges[:-1], "right") << 32)
    first, last = np.searchsorted(place, place - 5), np.searchsorted(place, place + 5, "right")
    sums = np.concatenate([[0], np.cumsum(run_sums(values, edges))])
    return to_rows(((sums[last] - sums[first]) / (edges[last] - edges[first])).astype(np.float32), edges)
