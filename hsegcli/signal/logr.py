"""Counts to logR and logOR: depth limits, heterozygous sites, variances and a first GC correction."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsegcli.blockwise import blocks, in_blocks, rowwise
from hsegcli.data import (
    AnySample,
    Counts,
    Floats,
    Ints,
    Loci,
    Mask,
    Probes,
    Reads,
    Sample,
    reference_depth,
    tumor_depth,
)
from hsegcli.errors import HsegError
from hsegcli.odds import heterozygous, log_odds_ratio, log_odds_variance, reciprocal_count
from hsegcli.options import Options
from hsegcli.runs import best_rows, edges_at, even_edges, sampled_quantile, thinned, to_rows
from hsegcli.signal.bias import fit_bias, gc_trends

FACETS_DEPTHS = (35, 999)
FACETS_SPACING = 250
LOG2_VARIANCE = np.float32(1 / np.log(2) ** 2)  # of log2(count), times the count


def filtered(sample: AnySample, options: Options) -> Loci | Probes:
    """Any sample, ready to be fitted."""
    return with_logr(within_limits(sample, options))


def within_limits(sample: AnySample, options: Options, last_use: bool = False) -> AnySample:
    """`last_use` is as in `Columns.take`."""
    return _filter(sample, options, last_use) if isinstance(sample, Counts) else filter_table(sample, options)


def with_logr(sample: AnySample) -> Loci | Probes:
    return _with_ratios(sample) if isinstance(sample, Counts) else sample


def to_logr(counts: Counts, options: Options) -> Loci:
    """With the variances that a table shows. A fit has the counts, and needs none."""
    counts = _filter(counts, options)
    logr_var = in_blocks(Depths.of(counts.reads).variance, len(counts.sites))
    return replace(_with_ratios(counts), logr_var=logr_var, logor_var=log_odds_variance(counts.reads))


def _with_ratios(counts: Counts) -> Loci:
    depths = Depths.of(counts.reads)
    trends = [] if counts.gc is None else gc_trends(counts.sites, counts.gc)
    windows = even_edges(counts.sites.bounds, 2000)
    logr = fit_bias(trends, depths.logr, lambda rows: 1 / depths.variance(rows), windows)
    del trends
    for rows in blocks(len(logr)):  # in place, to hold one column and not two
        logr[rows] = depths.logr(rows) - logr[rows]
    return Loci(**vars(counts), logr=logr, logor=log_odds_ratio(counts.reads))


@rowwise
def log_ratio_variance(tumor: Ints, reference: Ints) -> Floats:
    return LOG2_VARIANCE * (reciprocal_count(tumor) + reciprocal_count(reference))


@rowwise
def log_ratio(tumor: Floats | Ints, reference: Floats | Ints, ratio: float, added: float = 1.0) -> Floats:
    """log2((added + tumour / ratio) / (added + reference)), where `ratio` is that of the two samples' totals."""
    scaled = tumor.astype(np.float32) / np.float32(ratio)
    return np.log2((added + scaled) / (added + reference.astype(np.float32)))


class Depths(NamedTuple):
    """The tumour's depth and the depth that it is compared with, worked out for the rows that are asked for."""

    reads: Reads
    mean: float  # of the tumour's
    ratio: float  # of the two totals

    @classmethod
    def of(cls, reads: Reads) -> Depths:
        count = len(reads.tumor_ref)
        total = sum(int(tumor_depth(reads.take(rows)).sum()) for rows in blocks(count))
        if not total:
            raise HsegError("the tumour has no reads at any usable locus; check --tumor-column")
        unscaled = cls(reads, total / count, 1.0)
        return unscaled._replace(ratio=total / sum(int(unscaled.reference(rows).sum()) for rows in blocks(count)))

    def tumor(self, rows: slice | Ints) -> Ints:
        return tumor_depth(self.reads.take(rows))

    def reference(self, rows: slice | Ints) -> Ints:
        """A lone tumour is compared with its own mean."""
        own = self.reads.take(rows)
        depth = reference_depth(own)
        return np.full(len(own.tumor_ref), max(1, round(self.mean)), np.int32) if depth is None else depth

    def logr(self, rows: slice | Ints) -> Floats:
        return log_ratio(self.tumor(rows), self.reference(rows), self.ratio)

    def variance(self, rows: slice | Ints) -> Floats:
        return log_ratio_variance(self.tumor(rows), self.reference(rows))


def depth_limits(depth: Ints, options: Options) -> tuple[int, int]:
    """A tenth of the depth that the typical read lies in, and well past all but the collapsed repeats."""
    if options.facets_filters:
        low, high = FACETS_DEPTHS
    else:
        ordered = np.sort(thinned(depth))
        total = np.cumsum(ordered)
        low = int(np.clip(ordered[np.searchsorted(total, total[-1] / 2)] // 10, 3, 20))
        high = 5 * max(low, int(sampled_quantile(ordered[ordered >= min(low, ordered[-1])], 0.99)))
    return options.min_depth or low, options.max_depth or high


def _filter(counts: Counts, options: Options, last_use: bool = False) -> Counts:
    if (depth := reference_depth(counts.reads)) is not None:
        beyond = _beyond_limits(depth, *depth_limits(depth, options))
        del depth  # to make room for the kept rows
        counts = counts.drop_each(beyond, last_use)
    if options.facets_filters:
        counts = _spaced(counts, heterozygous(counts.reads))
    return _every_nth(counts, options.thin)


def filter_table[Filtered: Sample](sample: Filtered, options: Options) -> Filtered:
    """A logR table or an array has been through its maker's filters, so only those that are asked for act."""
    if options.min_depth or options.max_depth or options.facets_filters:
        reads = sample.reads if isinstance(sample, Loci) and not options.depth else None
        if reads is None or (depth := reference_depth(reads)) is None:
            raise HsegError("it has no normal depth for --min-depth, --max-depth or --facets-filters; leave them out")
        low, high = FACETS_DEPTHS if options.facets_filters else (0, int(depth.max()))
        sample = sample.drop_each(_beyond_limits(depth, options.min_depth or low, options.max_depth or high))
    if options.facets_filters and isinstance(sample, Loci):
        sample = _spaced(sample, np.isfinite(sample.logor))
    return _every_nth(sample, options.thin)


def _beyond_limits(depth: Ints, low: int, high: int) -> dict[str, Mask]:
    """The tumour's depth is never tested: a locus without tumour reads is evidence of deletion."""
    shallow, deep = depth < low, depth > high
    if (shallow | deep).all():
        raise HsegError(f"no locus has a normal depth of {low} to {high}; check --normal-column and the depth limits")
    return {"low_normal_depth": shallow, "high_normal_depth": deep}


def _spaced[Filtered: Sample](sample: Filtered, het: Mask) -> Filtered:
    """One locus in each window: a heterozygous one, if it has any."""
    edges = edges_at(np.diff(sample.sites.pos // FACETS_SPACING) != 0, sample.sites.bounds)
    window = to_rows(np.arange(len(edges) - 1), edges)
    crowded = np.ones(len(sample.sites), bool)
    crowded[best_rows(het.astype(np.int8), window)] = False
    return sample.drop(crowded, "near_another_locus")


def _every_nth[Filtered: Sample](sample: Filtered, step: int) -> Filtered:
    return sample.drop(np.arange(len(sample.sites)) % step != 0, "thinned") if step > 1 else sample
