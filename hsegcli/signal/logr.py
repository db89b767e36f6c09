"""Counts to logR and logOR: depth limits, heterozygous sites, variances and a first GC correction."""

from typing import TypeVar

import numpy as np

from hsegcli.data import Counts, Floats, Ints, Loci, Mask, Probes, Reads, Sample, reference_depth, tumor_depth
from hsegcli.errors import HsegError
from hsegcli.odds import heterozygous, log_odds_ratio, reciprocal_count
from hsegcli.options import Options
from hsegcli.runs import best_rows, edges_at, even_edges, sampled_quantile, thinned, to_rows
from hsegcli.signal.bias import fit_bias, gc_trends

Filtered = TypeVar("Filtered", bound=Sample)
FACETS_DEPTHS = (35, 999)
FACETS_SPACING = 250
LOG2_VARIANCE = np.float32(1 / np.log(2) ** 2)  # of log2(count), times the count


def filtered(sample: Counts | Loci | Probes, options: Options) -> Loci | Probes:
    """Any sample, ready to be fitted."""
    return to_logr(sample, options) if isinstance(sample, Counts) else filter_table(sample, options)


def to_logr(counts: Counts, options: Options) -> Loci:
    counts = _filter(counts, options)
    reads = counts.reads
    tumor, reference, ratio = depths(reads)
    logr = log_ratio(tumor, reference, ratio)
    logr_var = LOG2_VARIANCE * (reciprocal_count(tumor) + reciprocal_count(reference))
    if counts.gc is not None:
        logr -= fit_bias(gc_trends(counts.sites, counts.gc), logr, 1 / logr_var, even_edges(counts.sites.bounds, 2000))
    logor, logor_var = log_odds_ratio(reads)
    return Loci(**vars(counts), logr=logr, logor=logor, logr_var=logr_var, logor_var=logor_var)


def log_ratio(tumor: Floats | Ints, reference: Floats | Ints, ratio: float, added: float = 1.0) -> Floats:
    """log2((added + tumour / ratio) / (added + reference)), where `ratio` is that of the two samples' totals."""
    scaled = tumor.astype(np.float32) / np.float32(ratio)
    return np.log2((added + scaled) / (added + reference.astype(np.float32)))


def depths(reads: Reads) -> tuple[Ints, Ints, float]:
    """The tumour's depth, the depth that it is compared with, and the ratio of their totals."""
    tumor, reference = tumor_depth(reads), reference_depth(reads)
    if not tumor.any():
        raise HsegError("the tumour has no reads at any usable locus; check --tumor-column")
    if reference is None:
        reference = np.full(len(tumor), max(1, round(tumor.mean())), np.int32)
    return tumor, reference, float(tumor.sum() / reference.sum())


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


def _filter(counts: Counts, options: Options) -> Counts:
    if (depth := reference_depth(counts.reads)) is not None:
        counts = _within_depths(counts, depth, *depth_limits(depth, options))
    if options.facets_filters:
        counts = _spaced(counts, heterozygous(counts.reads))
    return _every_nth(counts, options.thin)


def filter_table(sample: Filtered, options: Options) -> Filtered:
    """A logR table or an array has been through its maker's filters, so only those that are asked for act."""
    if options.min_depth or options.max_depth or options.facets_filters:
        reads = sample.reads if isinstance(sample, Loci) and not options.depth else None
        if reads is None or (depth := reference_depth(reads)) is None:
            raise HsegError("it has no normal depth for --min-depth, --max-depth or --facets-filters; leave them out")
        low, high = FACETS_DEPTHS if options.facets_filters else (0, int(depth.max()))
        sample = _within_depths(sample, depth, options.min_depth or low, options.max_depth or high)
    if options.facets_filters and isinstance(sample, Loci):
        sample = _spaced(sample, np.isfinite(sample.logor))
    return _every_nth(sample, options.thin)


def _within_depths(sample: Filtered, depth: Ints, low: int, high: int) -> Filtered:
    """The tumour's depth is never tested: a locus without tumour reads is evidence of deletion."""
    shallow, deep = depth < low, depth > high
    if (shallow | deep).all():
        raise HsegError(f"no locus has a normal depth of {low} to {high}; check --normal-column and the depth limits")
    return sample.drop(shallow, "low_normal_depth").drop(deep[~shallow], "high_normal_depth")


def _spaced(sample: Filtered, het: Mask) -> Filtered:
    """One locus in each window: a heterozygous one, if it has any."""
    edges = edges_at(np.diff(sample.sites.pos // FACETS_SPACING) != 0, sample.sites.bounds)
    window = to_rows(np.arange(len(edges) - 1), edges)
    crowded = np.ones(len(sample.sites), bool)
    crowded[best_rows(het.astype(np.int8), window)] = False
    return sample.drop(crowded, "near_another_locus")


def _every_nth(sample: Filtered, step: int) -> Filtered:
    return sample.drop(np.arange(len(sample.sites)) % step != 0, "thinned") if step > 1 else sample
