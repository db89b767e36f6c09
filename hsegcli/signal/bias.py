"""Trends of logR in GC content and in the reference's depth, fitted within segments so that real events survive."""

import numpy as np

from hsegcli.blockwise import Lazy, blocks, in_blocks, lazy
from hsegcli.data import Directions, Floats, Ints, Sites
from hsegcli.runs import (
    edges_at,
    lazy_rows,
    run_edges,
    run_of,
    run_sums,
    sampled_quantile,
    thinned_rows,
    thinned_where,
    to_rows,
    weighted_means,
)

REGION = 1_000_000  # waves follow GC at about this scale, as well as the GC of the locus itself
Trend = Lazy  # a column that logR is regressed on


def centred(gc: Floats) -> Floats:
    """In tenths from the median, without extremes; 0 where unknown."""
    known = gc[thinned_where(np.isfinite(gc))]
    values = known if len(known) else np.zeros(1)
    low, middle, high = (sampled_quantile(values, share) for share in (0.002, 0.5, 0.998))

    def tenths(rows: slice) -> Floats:
        return np.where(np.isfinite(gc[rows]), (gc[rows].clip(low, high) - middle) * 10, 0).astype(np.float32)

    return in_blocks(tenths, len(gc))


def gc_trends(sites: Sites, gc: Floats) -> list[Trend]:
    """A cubic in each locus's GC, and a line in that of its region."""
    column = centred(gc)
    local = lazy(column)
    regional = _regional_mean(sites, column)
    return [local, lambda rows: local(rows) ** 2, lambda rows: local(rows) ** 2 * local(rows), regional]


def fit_bias(
    trends: list[Trend], logr_at: Lazy, weights_at: Lazy, edges: Ints, directions: Directions | None = None
) -> Floats:
    """The sum of the trends and directions that best explains the differences between loci of one run. Its mean is 0.

    Outliers are clipped, which leaves part of a direction unfitted, as a few targets have much of it. So what is left
    is fitted again.
    """
    bias = np.zeros(edges[-1], np.float32)
    if not trends and not directions:
        return bias
    rows = thinned_rows(len(bias), 25_000 if directions else 60_000)
    columns = [trend(rows) for trend in trends] + (list(directions.at(rows)) if directions else [])
    edges = run_edges(run_of(rows, edges), np.zeros(1, int))
    weights = weights_at(rows)
    slopes = _slopes(columns, logr_at(rows), weights, edges, rounds=3 if directions else 1).astype(np.float32)
    for slope, trend in zip(slopes, trends, strict=False):
        for block in blocks(len(bias)):
            bias[block] += slope * trend(block)
    if directions:
        bias += directions.combined(slopes[len(trends) :])
    bias -= np.float32(np.average(bias[rows], weights=weights))
    return bias


def _slopes(columns: list[Floats], logr: Floats, weights: Floats, edges: Ints, rounds: int) -> Floats:
    def within_runs(column: Floats) -> Floats:
        return column - to_rows(weighted_means(column, weights, edges), edges)

    residual = within_runs(logr)
    basis = np.array([within_runs(column) for column in columns]).reshape(-1, len(logr))
    weighted = basis * weights
    products = np.inner(weighted, basis) + 1e-3 * weights.sum() * np.eye(len(basis))
    slopes = np.zeros(len(basis))
    for _ in range(rounds):
        left = residual - slopes @ basis
        limit = 5 * sampled_quantile(np.abs(left))
        slopes += np.linalg.solve(products, weighted @ left.clip(-limit, limit))
    return slopes


def _regional_mean(sites: Sites, values: Floats) -> Lazy:
    """A moving mean over REGION bases, in steps of a tenth of it."""
    pos, step = sites.pos, REGION // 10
    changes = in_blocks(lambda rows: pos[1:][rows] // step != pos[:-1][rows] // step, len(pos) - 1)
    edges = edges_at(changes, sites.bounds)
    place = pos[edges[:-1]] // step + (sites.chromosome_of(edges[:-1]) << 32)
    first = np.searchsorted(place, place - 5)
    last = np.searchsorted(place, place + 5, "right")
    sums = np.concatenate([[0], np.cumsum(run_sums(values, edges))])
    means = (sums[last] - sums[first]) / (edges[last] - edges[first])
    return lazy_rows(means.astype(np.float32), edges)
