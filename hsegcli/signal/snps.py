"""Which sites can show allelic imbalance, and how likely each is to be heterozygous."""

import numpy as np

from hsegcli.blockwise import blocks, in_blocks
from hsegcli.data import Floats, Ints, Loci, Mask, Probes, Reads
from hsegcli.odds import heterozygous, shows_two_alleles
from hsegcli.runs import best_rows, edges_in_blocks, run_of_rising, sampled_quantile, thinned_where
from hsegcli.signal.noise import MEDIAN_OF_SQUARE
from hsegcli.signal.read_alleles import FEW_READS, LISTED, Snps


def probe_snps(probes: Probes, diploid: Mask) -> tuple[Ints, Floats]:
    """The probes that may be heterozygous, and the prior that each is."""
    typed = np.isfinite(probes.baf) & diploid
    if probes.normal_baf is None:
        at = np.flatnonzero(typed)
        prior = _het_prior(probes.frequency, probes.baf[at], at, 0.5)
    else:
        at = np.flatnonzero(typed & shows_two_alleles(probes))
        prior = np.ones(len(at), np.float32)
    return at, prior


def ratio_snps(loci: Loci, diploid: Mask) -> Snps:
    """Of a table without counts: each logOR stands for the allele fraction and depth that would give it."""
    at = np.flatnonzero(np.isfinite(loci.logor) & diploid)
    logor = loci.logor[at].astype(float).clip(-12, 12)
    fraction = 1 / (1 + np.exp(-logor))
    steps = np.diff(np.abs(logor), prepend=0) ** 2 / 2
    usual_depth = 4 / max(1e-3, sampled_quantile(steps) / MEDIAN_OF_SQUARE) if len(at) else 1.0
    depth = np.full(len(at), usual_depth)
    if loci.logor_var is not None:
        depth = np.nan_to_num(1 / (fraction * (1 - fraction) * loci.logor_var[at].clip(1e-4)), nan=usual_depth)
    depth = depth.clip(2, 5000)
    cut_off = 0 < len(at) < len(loci.logor) / 2 and np.minimum(fraction, 1 - fraction).min() > LISTED
    return Snps(at, ((fraction * (depth + 1) - 0.5) / depth).clip(0, 1), depth, np.ones(len(at)), tumour_chose=cut_off)


def read_snps(loci: Loci, reads: Reads, pools: Ints, diploid: Mask) -> Snps:
    """The deepest informative site of each pool. The others repeat its reads."""
    matched = reads.normal_ref is not None or reads.het is not None
    wanted = in_blocks(lambda block: _informative(reads.take(block), matched) & diploid[block], len(diploid))
    if reads.normal_ref is not None and reads.normal_alt is not None and wanted.any():
        _unmark_unfair(wanted, reads.normal_ref, reads.normal_alt)
    rows = np.concatenate([_deepest(reads, wanted, own) for own in edges_in_blocks(pools)], dtype=np.int32)
    del wanted
    depth = (reads.tumor_ref[rows] + reads.tumor_alt[rows]).astype(np.float32)
    fraction = reads.tumor_alt[rows].astype(np.float32) / depth
    prior = np.ones_like(depth) if matched else _het_prior(loci.frequency, fraction, rows, 0.6)
    if reads.normal_ref is None or reads.normal_alt is None:
        return Snps(rows, fraction, depth, prior)
    normal_depth = (reads.normal_ref[rows] + reads.normal_alt[rows]).astype(np.float32)
    return Snps(rows, fraction, depth, prior, reads.normal_alt[rows].astype(np.float32) / normal_depth, normal_depth)


def _het_prior(frequency: Floats | None, fraction: Floats, rows: Ints, unknown: float) -> Floats:
    """The chance of a heterozygote, against the homozygote on the side where the fraction lies."""
    if frequency is None:
        return np.full(len(rows), unknown, np.float32)
    near = np.where(fraction > 0.5, frequency[rows], 1 - frequency[rows])
    return np.nan_to_num(2 * (1 - near) / (2 - near), nan=unknown).clip(0.1, 0.9)


def _informative(reads: Reads, matched: bool) -> Mask:
    depth = reads.tumor_ref + reads.tumor_alt
    if matched:
        return heterozygous(reads) & (depth > 1)  # one read tells nothing of balance
    shows_alt = (reads.tumor_alt >= 2) & (reads.tumor_alt > 0.03 * reads.tumor_ref)
    return shows_alt & (depth >= FEW_READS)  # fewer cannot tell a genotype


def _unmark_unfair(wanted: Mask, ref: Ints, alt: Ints) -> None:
    """Sites where the normal's alleles are less even than at most others: paralogues and mapping errors."""
    hets = thinned_where(wanted)
    usual = sampled_quantile(alt[hets] / (ref[hets] + alt[hets]))

    def squares(rows: Ints) -> Floats:
        depth = ref[rows] + alt[rows]
        return (alt[rows] / depth - usual) ** 2 / (0.25 / depth + 2e-4)

    limit = 9 * max(1, sampled_quantile(squares(hets)) / MEDIAN_OF_SQUARE)
    for block in blocks(len(wanted)):
        rows = block.start + np.flatnonzero(wanted[block])
        wanted[rows] = squares(rows) < limit


def _deepest(reads: Reads, wanted: Mask, pools: Ints) -> Ints:
    """The wanted row with most tumour reads in each of these pools that has one."""
    rows = pools[0] + np.flatnonzero(wanted[pools[0] : pools[-1]])
    return rows[best_rows(reads.tumor_ref[rows] + reads.tumor_alt[rows], run_of_rising(rows, pools))]
