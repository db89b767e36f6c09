"""A first segmentation that knows no states: neighbouring blocks merge until those left clearly differ."""

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.infer.evidence import Calibrated
from hsegcli.model.alleles import tempering
from hsegcli.runs import even_edges, run_sums

BLOCKS = 8000
TOLERANCE = 0.006  # of logR and of the allelic angle: smaller differences are not worth a segment


def merge_blocks(sample: Calibrated, threshold: float, edges: Ints | None = None) -> Ints:
    """Edges of segments between which the log-likelihood ratio is at least `threshold`. Starts from even blocks."""
    bounds, alleles = sample.observations.bounds, sample.observations.alleles
    if edges is None:
        edges = even_edges(bounds, max(3, int(bounds[-1]) // BLOCKS))
    weight, moment = (run_sums(values, edges) for values in (sample.weights, sample.weights * sample.robust))
    sums = np.column_stack([np.diff(edges), weight, moment, alleles.precision(edges)])
    curves = np.ascontiguousarray(alleles.curves(edges).T, np.float32)
    curves -= curves.max(axis=0)
    fixed = np.zeros(bounds[-1] + 1, bool)
    fixed[bounds] = True
    while len(edges) > 2:
        joint = curves[:, 1:] + curves[:, :-1]
        loss = -joint.max(axis=0)
        merge = _cheapest(np.where(fixed[edges[1:-1]], np.inf, _costs(sample, sums, loss)), threshold)
        if not len(merge):
            break
        sums[merge] += sums[merge + 1]
        curves[:, merge] = joint[:, merge] + loss[merge]
        keep = np.ones(len(edges), bool)
        keep[merge + 1] = False
        edges, sums, curves = edges[keep], sums[keep[:-1]], np.compress(keep[:-1], curves, axis=1)
    return edges


def _costs(sample: Calibrated, sums: Floats, allelic_loss: Floats) -> Floats:
    rows, weight, moment, information = sums.T
    mean = moment / weight
    variance = sample.variance_of_mean(mean, weight, rows) + TOLERANCE**2
    shared = tempering(np.minimum(information[1:], information[:-1]), TOLERANCE)
    costs: Floats = np.diff(mean) ** 2 / (2 * (variance[1:] + variance[:-1])) + shared * allelic_loss
    return costs


def _cheapest(costs: Floats, threshold: float) -> Ints:
    """Merges that are cheaper than both neighbouring ones and than most others, so that none overlap."""
    allowed: Mask = costs < threshold
    if not allowed.any():
        return np.zeros(0, int)
    ordered = np.sort(costs[allowed])
    # Equal costs, as in noiseless data, take turns by position.
    ranked = np.pad(costs + 1e-9 * (np.arange(len(costs)) % 2), 1, constant_values=np.inf)
    lowest = (ranked[1:-1] < ranked[:-2]) & (ranked[1:-1] <= ranked[2:])
    return np.flatnonzero(lowest & allowed & (costs <= ordered[len(ordered) * 2 // 3]))
