"""Allele fractions at the sites that can tell people apart, in one form for reads and arrays."""

from typing import NamedTuple

import numpy as np

from hsegcli.blockwise import in_blocks
from hsegcli.data import Floats, Ints, Loci, Mask, Probes
from hsegcli.runs import thinned_where

MIN_DEPTH = 12
ARRAY_DEPTH = 200  # the depth at which a read fraction is as noisy as a BAF
MOST_SITES = 100_000


class Fractions(NamedTuple):
    """Of the alt or B allele in one file."""

    fraction: Floats
    depth: Floats

    def take(self, keep: Mask | Ints) -> Fractions:
        return Fractions(self.fraction[keep], self.depth[keep])


class Genotypes(NamedTuple):
    """At autosomal sites where either file shows the alt allele."""

    rows: Ints  # of the sample
    tumor: Fractions
    normal: Fractions | None


def genotypes_of(sample: Loci | Probes) -> Genotypes | None:
    """None for a table without counts."""
    autosomal = sample.sites.autosomal()
    if isinstance(sample, Probes):
        bafs = [sample.baf] if sample.normal_baf is None else [sample.baf, sample.normal_baf]
        rows = thinned_where(autosomal & np.isfinite(sum(bafs)), MOST_SITES)
        files = [Fractions(baf[rows], np.full(len(rows), float(ARRAY_DEPTH))) for baf in bafs]
    elif (reads := sample.reads) is not None and reads.het is None:
        counts = [(reads.tumor_ref, reads.tumor_alt)]
        if reads.normal_ref is not None and reads.normal_alt is not None:
            counts.append((reads.normal_ref, reads.normal_alt))
        shows_alt = in_blocks(lambda block: np.sum([alt[block] for _, alt in counts], axis=0) >= 4, len(autosomal))
        rows = thinned_where(autosomal & shows_alt, MOST_SITES)
        depths = np.array([ref[rows] + alt[rows] for ref, alt in counts], float)
        deep = depths.min(axis=0) >= MIN_DEPTH
        rows = rows[deep]
        files = [
            Fractions(alt[rows] / depth[deep], depth[deep]) for (_, alt), depth in zip(counts, depths, strict=True)
        ]
    else:
        return None
    return Genotypes(rows, files[0], files[1] if files[1:] else None)


def window_shares(marked: Mask, window: int) -> Floats:
    """For each site, the share of marked sites in its window of so many."""
    number = np.arange(len(marked)) // window
    return (np.bincount(number, marked) / np.bincount(number))[number]
