"""Which sites are heterozygous, and their log odds ratios: the `logor` of counts, wherever their logR comes from."""

from collections.abc import Callable

import numpy as np

from hsegcli.blockwise import in_blocks, rowwise
from hsegcli.data import Floats, Ints, Loci, Mask, Probes, Reads
from hsegcli.errors import HsegError

HET_FRACTION = 0.25


def heterozygous(reads: Reads) -> Mask:
    if reads.het is not None:
        return reads.het & (reads.tumor_ref + reads.tumor_alt > 0)
    if reads.normal_ref is None or reads.normal_alt is None:
        return _has_both(reads.tumor_ref, reads.tumor_alt, 0.1)
    return _has_both(reads.normal_ref, reads.normal_alt, HET_FRACTION)


def shows_two_alleles(sample: Loci | Probes) -> Mask:
    """The same for a table or an array. Without a normal, an array's imbalanced bands count too."""
    if isinstance(sample, Loci):
        return np.isfinite(sample.logor)
    if sample.normal_baf is None:
        return np.abs(sample.baf - 0.5) < 0.3
    return np.abs(sample.normal_baf - 0.5) < 0.2


def require_heterozygous(sample: Loci | Probes) -> Mask:
    if not (het := shows_two_alleles(sample)).any():
        raise HsegError("no heterozygous site, so the alleles cannot be told apart; check that the input has SNPs")
    return het


@rowwise
def _has_both(ref: Ints, alt: Ints, fraction: float) -> Mask:
    minor = np.minimum(ref, alt)
    return (minor >= 3) & (minor.astype(np.float32) > np.float32(fraction) * (ref + alt).astype(np.float32))


def reciprocal_count(count: Ints) -> Floats:
    return 1 / (count.astype(np.float32) + np.float32(0.5))


def log_odds_ratio(reads: Reads) -> Floats:
    """With 0.5 added to each count. Without the normal's counts, the tumour's log odds."""
    return _sum_over_cells(reads, lambda reciprocal, sign: -sign * np.log(reciprocal))


def log_odds_variance(reads: Reads) -> Floats:
    return _sum_over_cells(reads, lambda reciprocal, _: reciprocal)


def _sum_over_cells(reads: Reads, term: Callable[[Floats, int], Floats]) -> Floats:
    """At heterozygous sites, of a term of each count's reciprocal and its sign in the odds ratio; NaN elsewhere."""
    cells = [(reads.tumor_alt, 1), (reads.tumor_ref, -1), (reads.normal_alt, -1), (reads.normal_ref, 1)]
    is_het = heterozygous(reads)

    def sums_at(rows: slice) -> Floats:
        het = np.flatnonzero(is_het[rows])
        sums = np.full(rows.stop - rows.start, np.nan, np.float32)
        sums[het] = sum(term(reciprocal_count(count[rows][het]), sign) for count, sign in cells if count is not None)
        return sums

    return in_blocks(sums_at, len(is_het))
