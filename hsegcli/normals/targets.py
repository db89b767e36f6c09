"""A sample's depth at a panel's targets, with its library's share of each direction taken out."""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Loci, Probes, Sites, normal_depth, tumor_depth
from hsegcli.normals.blocks import pooled_level
from hsegcli.normals.panel import Panel
from hsegcli.runs import even_edges, quantile, run_edges, run_sums
from hsegcli.signal.bias import fit_bias, gc_trends
from hsegcli.signal.logr import LOG2_VARIANCE

WINDOW = 50  # targets


class Denoised(NamedTuple):
    """For each target."""

    logr: Floats  # against two copies, and 0 at the autosomes' median
    bias: Floats  # that was taken out of it
    counting: Floats  # its variance from counting reads


class Targets:
    """`rows` are the panel's, for each locus of the sample."""

    def __init__(self, sample: Loci | Probes, panel: Panel, rows: Ints) -> None:
        self.sample, self.panel, self.rows = sample, panel, rows
        self.edges = run_edges(panel.target[rows], sample.sites.bounds)
        first = self.edges[:-1]
        self.sites = Sites(
            sample.sites.names, np.searchsorted(self.edges, sample.sites.bounds), sample.sites.pos[first]
        )
        numbers = panel.target[rows[first]]
        self.variance, self.common_cnv = panel.variance[numbers], panel.common_cnv[numbers]
        self.level = pooled_level(panel.level[rows], self.edges)
        self.directions = [direction.take(numbers).astype(np.float32) for direction in panel.directions]
        self.tumor: Floats | Ints  # at each locus: reads, or LRR
        self.normal: Floats | Ints | None  # the same of the matched normal
        if isinstance(sample, Probes):
            self.tumor, self.normal = sample.lrr, None if sample.normal_baf is None else sample.normal_lrr
            self.directions.append(
                self.level / max(self.level.std(), 0.01)
            )  # batches share only part of a probe's effect
        else:
            assert sample.reads
            self.tumor, self.normal = tumor_depth(sample.reads), normal_depth(sample.reads)

    def denoised(self, values: Floats | Ints) -> Denoised:
        """The directions are fitted to differences within short windows, so that a longer event is left whole."""
        signal = (run_sums(values, self.edges) / np.diff(self.edges)).astype(np.float32)
        counting = np.zeros_like(signal)
        if isinstance(self.sample, Loci):
            signal = np.log2(signal + np.float32(0.5))
            counting = LOG2_VARIANCE * np.exp2(-self.level - np.float32(quantile(signal - self.level)))
        logr = signal - self.level
        known = np.isfinite(logr)
        middle = np.float32(quantile(logr[known]) if known.any() else 0)
        logr = np.where(known, logr, middle)
        weights = np.where(self.common_cnv, 0.01, 1) / ((counting + 0.01) * self.variance)
        trends, windows = self.directions + self._gc_trends(), even_edges(self.sites.bounds, WINDOW)
        bias = fit_bias(trends, logr, weights.astype(np.float32), windows, rounds=3)
        logr -= bias
        autosomal = self.sites.autosomal()
        return Denoised(logr - np.float32(quantile(logr[autosomal] if autosomal.any() else logr)), bias, counting)

    def _gc_trends(self) -> list[Floats]:
        gc = self.sample.gc
        return [] if gc is None else gc_trends(self.sites, gc[(self.edges[:-1] + self.edges[1:]) // 2])
