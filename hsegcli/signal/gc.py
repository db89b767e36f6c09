"""The trend of logR in GC content."""

import numpy as np

from hsegcli.data import Floats, Ints, Sites
from hsegcli.runs import edges_at, quantile, run_sums, thinned, to_rows, weighted_means

REGION = 1_000_000  # waves follow GC at about this scale, as well as the GC of the locus itself


class GcBias:
    """A cubic in the locus's GC plus a line in its region's, fitted within segments so that real events survive."""

    def __init__(self, sites: Sites, gc: Floats) -> None:
        known = np.isfinite(gc)
        values = gc[known] if known.any() else np.zeros(1)
        low, middle, high = (quantile(values, share) for share in (0.002, 0.5, 0.998))
        self.local = np.where(known, (gc.clip(low, high) - middle) * 10, 0).astype(np.float32)
        self.regional = _regional_mean(sites, self.local)

    def fit(self, logr: Floats, weights: Floats, edges: Ints) -> Floats:
        """The bias at each locus, from the differences between loci of the same run."""
        rows = thinned(np.arange(len(logr), dtype=np.int32), 60_000)
        edges = edges_at(np.diff(np.searchsorted(edges, rows, "right")) != 0, np.zeros(1, int))
        gc, weights = self.local[rows], weights[rows]
        columns = np.array([logr[rows], gc, gc * gc, gc * gc * gc, self.regional[rows]])
        residual, *basis = (column - to_rows(weighted_means(column, weights, edges), edges) for column in columns)
        limit = 5 * quantile(np.abs(residual))
        normal = np.einsum("ik,jk->ij", basis * weights, [*basis, residual.clip(-limit, limit)])
        ridge = 1e-3 * weights.sum() * np.eye(len(basis))
        linear, square, cube, regional = np.linalg.solve(normal[:, :-1] + ridge, normal[:, -1]).astype(np.float32)
        bias: Floats = ((cube * self.local + square) * self.local + linear) * self.local + regional * self.regional
        return bias - np.float32(np.average(bias[rows], weights=weights))


def _regional_mean(sites: Sites, values: Floats) -> Floats:
    """A moving mean over REGION bases, in steps of a tenth of it."""
    step = sites.pos // (REGION // 10)
    edges = edges_at(step[1:] != step[:-1], sites.bounds)
    place = step[edges[:-1]] + (np.searchsorted(sites.bounds, edges[:-1], "right") << 32)
    first, last = np.searchsorted(place, place - 5), np.searchsorted(place, place + 5, "right")
    sums = np.concatenate([[0], np.cumsum(run_sums(values, edges))])
    return to_rows(((sums[last] - sums[first]) / (edges[last] - edges[first])).astype(np.float32), edges)
