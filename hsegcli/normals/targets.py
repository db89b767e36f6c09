"""A sample's depth at a panel's targets, with its library's share of each direction taken out."""

from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.blockwise import lazy
from hsegcli.data import Directions, Floats, Ints, Loci, Probes, Sites, normal_depth, tumor_depth
from hsegcli.normals.panel import Panel
from hsegcli.runs import even_edges, run_edges, run_sums, sampled_quantile, thinned, to_rows
from hsegcli.signal.bias import Trend, fit_bias, gc_trends
from hsegcli.signal.logr import LOG2_VARIANCE

WINDOW = 50  # targets
WINDOWS = 1000  # at most, so that each keeps some targets when they are thinned


class Denoised(NamedTuple):
    """For each target."""

    logr: Floats  # against two copies, and 0 at the autosomes' median
    bias: Floats  # that was taken out of it
    counting: Floats  # its variance from counting reads


class Targets:
    """`rows` are the panel's, for each locus of the sample."""

    def __init__(self, sample: Loci | Probes, panel: Panel, rows: Ints) -> None:
        self.sample, self.panel, self.rows = sample, panel, rows
        sites, target = sample.sites, panel.target.take(rows)
        self.edges = run_edges(target, sites.bounds)
        first = self.edges[:-1]
        self.sites = Sites(sites.names, np.searchsorted(self.edges, sites.bounds), sites.pos[first])
        numbers = target[first]
        self.variance = panel.variance.take(numbers)
        self.common_cnv = panel.common_cnv.take(numbers)
        self.directions = Directions(target=numbers, table=(panel.directions,))
        self.locus_level = panel.level.take(rows)
        self.level = np.log2(self._means(np.exp2(self.locus_level)))
        self.tumor: Floats | Ints  # at each locus: reads, or LRR
        self.normal: Floats | Ints | None  # the same of the matched normal
        if isinstance(sample, Probes):
            self.tumor, self.normal = sample.lrr, None if sample.normal_baf is None else sample.normal_lrr
        else:
            assert sample.reads
            self.tumor = tumor_depth(sample.reads)
            self.normal = normal_depth(sample.reads)

    def to_loci(self, values: NDArray[Any]) -> NDArray[Any]:
        """One value a target to one value a locus."""
        return values if len(values) == len(self.rows) else to_rows(values, self.edges)

    def denoised(self, values: Floats | Ints) -> Denoised:
        """The directions are fitted to differences within short windows, so that a longer event is left whole."""
        if isinstance(self.sample, Loci):
            logr = np.log2(self._means(values) + np.float32(0.5)) - self.level
            counting = LOG2_VARIANCE * np.exp2(-self.level - np.float32(sampled_quantile(logr)))
        else:
            logr = np.nan_to_num(self._means(values)) - self.level
            counting = np.zeros_like(logr)
        weights = ~self.common_cnv / ((counting + np.float32(0.01)) * self.variance) + np.float32(0.01)
        windows = even_edges(self.sites.bounds, max(WINDOW, len(logr) // WINDOWS))
        bias = fit_bias(self._gc_trends(), lazy(logr), lazy(weights), windows, self.directions)
        logr -= bias
        logr -= np.float32(sampled_quantile(thinned(logr)[thinned(self.sites.autosomal())]))
        return Denoised(logr, bias, counting)

    def _means(self, values: Floats | Ints) -> Floats:
        if len(values) == len(self.sites):
            return values.astype(np.float32)
        return (run_sums(values, self.edges) / np.diff(self.edges)).astype(np.float32)

    def _gc_trends(self) -> list[Trend]:
        gc = self.sample.gc
        return [] if gc is None else gc_trends(self.sites, gc[(self.edges[:-1] + self.edges[1:]) // 2])
