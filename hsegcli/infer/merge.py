"""Neighbouring runs of observations merge until those left clearly differ, in depth or in imbalance."""

import numpy as np

from hsegcli._runs import join_curves, joint_peaks, weighted_sums
from hsegcli.data import Floats, Ints, Mask
from hsegcli.runs import even_edges
from hsegcli.signal.alleles import tempering
from hsegcli.signal.track import Track

BLOCKS = 8000
WAVE = 3e6  # bases, up to which a segment may drift
LOH = 24  # the one of ANGLES at a minor fraction of 0.1
LOH_TOLERANCE = 0.03  # of an angle beyond that
LINKED = 1e6  # bases, up to which linkage makes runs of homozygosity
RUN_COST = 4.0  # minus the log of the chance of such a run
TOLERANCE = 0.006  # of logR and of the allelic angle: smaller differences are not worth a segment


class Runs:
    """The sums of one sample's runs of observations, from which the cost of merging two neighbours follows.

    With `drift`, a short run's logR is also allowed to be off by about that much.
    """

    def __init__(self, track: Track, edges: Ints, drift: float = 0.0) -> None:
        self.track, self.edges, self.drift = track, edges, drift
        weight, moment = weighted_sums(track.robust, track.weights, edges)
        self.sums = np.column_stack([np.diff(edges), weight, moment, track.alleles.precision(edges)])
        self.curves = track.alleles.curves(edges).astype(np.float32)
        self.curves -= self.curves.max(axis=1, keepdims=True)

    def costs(self) -> Floats:
        """For each inner edge, the log-likelihood that is lost without it."""
        loss = -joint_peaks(self.curves)
        length = self.track.observations.covered(self.edges)
        depth = _depth_costs(self.track, self.sums, self.drift**2 / (1 + (length / WAVE) ** 2))
        return depth + _allelic_costs(self.track, self.sums, self.curves, loss, length)

    def merge(self, left: Ints) -> None:
        """Each of these runs takes in the next. No two of them are neighbours."""
        self.sums[left] += self.sums[left + 1]
        keep = np.ones(len(self.edges), bool)
        keep[left + 1] = False
        self.edges, self.sums = self.edges[keep], self.sums[keep[:-1]]
        self.curves = join_curves(self.curves, keep[:-1])


def merge_blocks(
    track: Track, threshold: float, edges: Ints | None = None, drift: float = 0.0, support: Floats | None = None
) -> Ints:
    """Edges of segments between which the log-likelihood ratio is at least `threshold`. Starts from even blocks.

    `support` is added to the ratio; it has a value for the edge before each observation.
    """
    bounds = track.observations.bounds
    runs = Runs(track, even_edges(bounds, max(3, int(bounds[-1]) // BLOCKS)) if edges is None else edges, drift)
    added = np.zeros(bounds[-1] + 1, np.float32) if support is None else support.copy()
    added[bounds] = np.inf
    while len(left := cheapest(runs.costs() + added[runs.edges[1:-1]], threshold)):
        runs.merge(left)
    return runs.edges


def _depth_costs(track: Track, sums: Floats, drift_variance: Floats) -> Floats:
    rows, weight, moment, _ = sums.T
    mean = moment / weight
    variance = track.white_in_mean(mean, weight) + track.waves.in_mean(rows) + TOLERANCE**2 + drift_variance
    return np.diff(mean) ** 2 / (2 * (variance[1:] + variance[:-1]))


def _allelic_costs(track: Track, sums: Floats, curves: Floats, loss: Floats, length: Floats) -> Floats:
    """The log-likelihood that a merge loses, less what the bias of an angle explains. That grows towards LOH."""
    lost = np.ascontiguousarray(curves[:, LOH:].T).max(axis=0) > -1
    tolerance = np.where(lost[1:] & lost[:-1], LOH_TOLERANCE, TOLERANCE)
    costs = loss * tempering(np.minimum(sums[1:, 3], sums[:-1, 3]), tolerance)
    if track.alleles.genotyped:
        return costs
    is_run = (length < LINKED) & (curves[:, -1] > -RUN_COST)  # linkage leaves everyone with hundreds of these
    return np.where(is_run[1:] | is_run[:-1], np.minimum(costs, RUN_COST), costs)


def cheapest(costs: Floats, threshold: float) -> Ints:
    """Merges that are cheaper than both neighbouring ones and than most others, so that none overlap."""
    allowed: Mask = costs < threshold
    if not allowed.any():
        return np.zeros(0, int)
    ordered = np.sort(costs[allowed])
    # Equal costs, as in noiseless data, take turns by position.
    ranked = np.full(len(costs) + 2, np.inf)
    ranked[1:-1] = costs + 1e-9 * (np.arange(len(costs)) % 2)
    lowest = (ranked[1:-1] < ranked[:-2]) & (ranked[1:-1] <= ranked[2:])
    return np.flatnonzero(lowest & allowed & (costs <= ordered[len(ordered) * 2 // 3]))
