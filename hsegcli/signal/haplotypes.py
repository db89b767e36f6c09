"""Imbalance along the haplotypes of a phased VCF, which shows far fainter tumours than single SNPs do.

Windows of SNPs each give a mean x of (fraction on haplotype 1) - 1/2. Two windows of one phase set have

    E x x' = δ² a        a = f(λ) f(λ') exp(-λ between)        f(λ) = (1 - exp(-λ)) / λ        λ = 2 r SNPs

where δ is the imbalance and r the rate of switch errors. Noise and mapping bias are independent in the two, and drop
out whatever their size. A window is left between them, so that no read reaches both.
"""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Loci, Mask
from hsegcli.odds import heterozygous
from hsegcli.runs import even_edges, run_edges, run_of, run_sums, sampled_quantile
from hsegcli.signal.noise import MEDIAN_OF_SQUARE

WINDOWS = (4, 10, 25, 60, 150, 400)  # SNPs
SWITCH_RATES = np.geomspace(1e-5, 0.05, 38)  # from a family's phase, to a population's in a panel
LEAST_KEPT = 0.5  # of a product, so that an error in the rate matters little
MIN_PAIRS = 50
SITE_VARIANCE = 0.02**2  # beyond counting; it only weighs sites against one another
RELATIVE_ERROR = 0.05  # of the genome's mean product, as switches fall where they will


class Pairs(NamedTuple):
    """Of windows."""

    first: Ints  # the row of the first one's first SNP
    last: Ints  # and of the second one's last
    product: Floats
    noise: Floats  # the variance of either one's mean
    sizes: Floats  # SNPs: in the first, between them, and in the second

    def kept(self, rate: float) -> Floats:
        """a."""
        before, between, after = 2 * rate * self.sizes
        return np.expm1(-before) * np.expm1(-after) * np.exp(-between) / (before * after)


class Haplotypes(NamedTuple):
    pairs: Pairs  # whose rows are observations
    switch_rate: float

    def squares(self, edges: Ints) -> tuple[Floats, Floats]:
        """Each run's δ², and its variance, which is infinite where the run holds no pair."""
        pairs, count = self.pairs, len(edges) - 1
        run = run_of(pairs.first, edges)
        kept = pairs.kept(self.switch_rate) * (pairs.last < edges[run + 1])
        weights = kept / pairs.noise**2
        precision = np.bincount(run, weights * kept, count) + 1e-9
        square = np.bincount(run, weights * pairs.product, count) / precision
        with_signal = 4 * square.clip(min=0) * np.bincount(run, weights**2 * kept * pairs.noise, count) / precision**2
        return square, np.where(precision > 1, 1 / precision + with_signal, np.inf)


def haplotypes_of(loci: Loci, observations: Ints) -> Haplotypes | None:
    """None without enough phased SNPs. `observations` are edges over the loci."""
    if loci.phase is None or loci.reads is None:
        return None
    depth = loci.reads.tumor_ref + loci.reads.tumor_alt
    rows = np.flatnonzero((loci.phase != 0) & (depth > 0) & _heterozygous(loci))
    if not len(rows):
        return None
    precision = 1 / (0.25 / depth[rows] + SITE_VARIANCE)
    fraction = loci.reads.tumor_alt[rows] / depth[rows]
    deviation = np.sign(loci.phase[rows]) * (fraction - np.average(fraction, weights=precision))
    sets = run_edges(np.abs(loci.phase[rows]), np.searchsorted(rows, loci.sites.bounds))
    levels = [pairs for size in WINDOWS if (pairs := _pairs(deviation, precision, sets, size))]
    if not levels:
        return None
    rate = _switch_rate(levels)
    usable = [pairs for pairs in levels if pairs.kept(rate).mean() >= LEAST_KEPT] or levels[:1]
    best = max(usable, key=lambda pairs: float(((pairs.kept(rate) / pairs.noise) ** 2).sum()))
    first, last = (run_of(rows[snps], observations) for snps in (best.first, best.last))
    return Haplotypes(best._replace(first=first, last=last), rate)


def _heterozygous(loci: Loci) -> Mask | bool:
    """The VCF says that they are. A normal can contradict it, and a tumour cannot."""
    assert loci.reads is not None
    return True if loci.reads.normal_ref is None else heterozygous(loci.reads)


def _pairs(deviation: Floats, precision: Floats, sets: Ints, size: int) -> Pairs | None:
    """The noise is scaled to what neighbouring windows differ by."""
    edges = even_edges(sets, size)
    weight = run_sums(precision, edges)
    mean = run_sums(precision * deviation, edges) / weight
    sizes = np.diff(edges)
    in_set = run_of(edges[:-1], sets)
    left = np.flatnonzero(in_set[:-2] == in_set[2:])
    if len(left) < MIN_PAIRS:
        return None
    steps = (mean[left + 1] - mean[left]) ** 2 / (1 / weight[left + 1] + 1 / weight[left])
    scale = max(sampled_quantile(steps) / MEDIAN_OF_SQUARE, 0.5)
    noise = scale / np.sqrt(weight[left] * weight[left + 2])
    spans = np.array([sizes[left], sizes[left + 1], sizes[left + 2]], float)
    return Pairs(edges[left], edges[left + 3] - 1, mean[left] * mean[left + 2], noise, spans)


def _switch_rate(levels: list[Pairs]) -> float:
    """The posterior mean of log r, from how the genome's mean product falls as the windows grow."""
    weights = [1 / pairs.noise**2 for pairs in levels]
    means = np.array([np.average(pairs.product, weights=own) for pairs, own in zip(levels, weights, strict=True)])
    precision = 1 / (1 / np.array([own.sum() for own in weights]) + (RELATIVE_ERROR * means.max()) ** 2)
    usual = [pairs._replace(sizes=pairs.sizes.mean(axis=1)) for pairs in levels]
    kept = np.array([[pairs.kept(rate) for pairs in usual] for rate in SWITCH_RATES])
    explained = (kept @ (precision * means)).clip(min=0) ** 2 / (2 * kept**2 @ precision)
    return float(np.exp(np.average(np.log(SWITCH_RATES), weights=np.exp(explained - explained.max()))))
