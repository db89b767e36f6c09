"""Phases the SNPs by whichever samples are imbalanced there, and measures how each sample leans along that phase.

At site i, sample t's alt fraction is 1/2 + z δ_t + b + noise. Here z is +1 if the alt allele is on haplotype A and -1
if not, δ_t is the sample's imbalance towards A, and b is the site's own mapping bias, with variance τ² and the same in
every file. The normal is a file with δ = 0. With sums over the other files, whose precisions are p,

    k = τ² / (1 + τ² Σp)        w = E z = tanh(Σ p δ d - k Σpδ Σpd)        E b = k (Σpd - w Σpδ)

where d is the fraction less a half. A sample's lean is the slope of d - E b on w. Without E b, a site that favours its
alt allele everywhere would be phased by that bias and then show it again, as a faint tumour.

The lean multiplies the allelic term, with the errors `lean_error` and `lean_scale_error`, and the prior `mirrored` for
its sign. Where b is most of the noise, as on raw Affymetrix arrays, the phase gives only that sign.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Loci, Mask, Probes
from hsegcli.infer.phased import AGREEMENT, PLAIN_IMBALANCE, bell, lean_variance
from hsegcli.joint.breaks import Axis
from hsegcli.model.terms import MINORS
from hsegcli.odds import shows_two_alleles
from hsegcli.results.profile import Profile
from hsegcli.runs import run_of
from hsegcli.signal.observations import FRAGMENT_GAP
from hsegcli.signal.read_alleles import Snps
from hsegcli.signal.snps import probe_snps, ratio_snps, read_snps

EM_ROUNDS = 3
FURTHEST = 0.2  # beyond a band, from which a site is no heterozygote: a paralogue would pass for a lost allele
REACHES = 2.5, 4.0  # the least and the most standard deviations that this may be
USUAL_SITE_BIAS = 0.5  # τ as a share of the least spread, before any is measured
SITE_BIAS_SITES = 200  # that this counts for
MOST_SITE_BIAS = 0.07  # τ is 0.02 on Illumina arrays, 0.04 to 0.06 in an exome, and 0.14 on a raw Affymetrix array


class Bands(NamedTuple):
    """One file's heterozygous sites."""

    keys: Ints
    deviation: Floats  # d, about the file's own mean
    counting: Floats  # its variance from counting reads
    spread: float  # and the standard deviation of the rest, the site's bias included
    imbalance: Floats  # |δ|, as the sample's lone fit has it

    def take(self, keep: Mask) -> Bands:
        return Bands(self.keys[keep], self.deviation[keep], self.counting[keep], self.spread, self.imbalance[keep])

    def reach(self) -> Floats:
        """The standard deviations beyond its band within which each site is used."""
        return (FURTHEST / np.sqrt(self.counting + self.spread**2)).clip(*REACHES)

    def slope(self) -> Floats:
        """The share of a faint imbalance that is left once sites beyond a reach c are cut off: 1 - 2 c φ(c)."""
        reach = self.reach()
        return 1 - reach * np.exp(-(reach**2) / 2) * np.sqrt(2 / np.pi) * (self.imbalance == 0)


class Leans(NamedTuple):
    """One sample's, for each shared piece."""

    lean: Floats  # its δ, measured along the phase of the other samples
    variance: Floats  # infinite where they give no phase
    others: Floats  # +1 or -1: whether they favour A or B
    sized: bool  # whether a lean gives an imbalance's size; with much site bias it gives only the side

    def take(self, rows: Ints) -> Leans:
        return Leans(self.lean[rows], self.variance[rows], self.others[rows], self.sized)

    def sides(self, imbalance: Floats) -> tuple[Floats, Floats]:
        """Pieces by these imbalances: the likelihood if it favours the same parent as the others, and if the other."""
        along = (self.lean * self.others)[:, None]
        scale = self.variance[:, None] + lean_variance(along)
        return bell(along - imbalance, scale), bell(along + imbalance, scale)

    def likelihood(self, mirrored_share: float) -> Floats:
        """Pieces by MINORS."""
        same, mirrored = self.sides(0.5 - MINORS)
        return (1 - mirrored_share) * same + mirrored_share * mirrored


class Heterozygotes(NamedTuple):
    """What one input gives to the phase."""

    tumor: Bands
    normal: Bands | None
    shown: Ints  # the keys of the sites where it shows both alleles


def heterozygotes(axis: Axis, source: Loci | Probes, alone: Profile) -> Heterozygotes:
    imbalance = np.repeat(0.5 - alone.fitted[:, 1], [segment.loci for segment in alone.segments])
    snps = _snps(source, np.isfinite(imbalance) & (not source.folded))
    keys, spread = axis.keys(source.sites)[snps.at], alone.summary.parameters["allelic_spread"]
    shown = keys[shows_two_alleles(source)[snps.at]]
    tumor = _bands(keys, snps.fraction, snps.depth, spread, imbalance[snps.at])
    if snps.normal_fraction is None or snps.normal_depth is None:
        return Heterozygotes(tumor, None, shown)
    return Heterozygotes(tumor, _bands(keys, snps.normal_fraction, snps.normal_depth, spread, 0 * snps.depth), shown)


def _snps(source: Loci | Probes, usable: Mask) -> Snps:
    """Every site that may be heterozygous, by its row. A probe has no counting noise."""
    if isinstance(source, Loci):
        every_locus = np.arange(len(usable) + 1)
        return read_snps(source, source.reads, every_locus, usable) if source.reads else ratio_snps(source, usable)
    at, prior = probe_snps(source, usable)
    depth = np.full(len(at), 1e9)
    return Snps(at, source.baf[at], depth, prior, None if source.normal_baf is None else source.normal_baf[at], depth)


def _bands(keys: Ints, fraction: Floats, depth: Floats, spread: float, imbalance: Floats) -> Bands:
    deviation = (fraction - 0.5).astype(np.float32)
    counting = (0.25 / depth).astype(np.float32)
    bands = Bands(keys, deviation, counting, spread, imbalance.astype(np.float32))
    return bands.take(np.abs(deviation) < imbalance + bands.reach() * np.sqrt(counting + spread**2))


def leans(inputs: Sequence[Heterozygotes], starts: Ints) -> list[Leans]:
    """For each input. In each piece, A is the haplotype that the first imbalanced sample has more of."""
    found = _leans(inputs, starts)
    failed = [not _recovers_imbalance(one.tumor, own, starts) for one, own in zip(inputs, found, strict=True)]
    if not any(failed):
        return found
    silenced = [
        Heterozygotes(one.tumor.take(np.zeros(len(one.tumor.keys), bool)), None, one.shown) if lacks_phase else one
        for one, lacks_phase in zip(inputs, failed, strict=True)
    ]
    return _leans(silenced, starts)


def _recovers_imbalance(bands: Bands, own: Leans, starts: Ints) -> bool:
    """It does not if the files name their alleles differently, or one of them at random."""
    piece = run_of(bands.keys, starts)
    sure = (bands.imbalance > PLAIN_IMBALANCE) & (own.variance[piece] < (bands.imbalance / 4) ** 2)
    return bool(np.abs(own.lean[piece[sure]]).sum() >= AGREEMENT * bands.imbalance[sure].sum())


class _Sums:
    """For each site of the patient, the sums over the files that have been added."""

    def __init__(self, count: int, site_variance: float) -> None:
        self.site_variance = site_variance
        self.table = np.zeros((4, count))  # Σp, Σpd, Σpδ and Σpδd

    def beliefs(self, sums: Floats) -> tuple[Floats, Floats, Floats]:
        """w, E b, and the variance of b."""
        precision, deviation, imbalance, product = sums
        k = self.site_variance / (1 + self.site_variance * precision)
        w = np.tanh(product - k * imbalance * deviation)
        return w, k * (deviation - w * imbalance), k


class _File:
    """One file's part in the sums."""

    def __init__(self, bands: Bands, keys: Ints, starts: Ints, site_variance: float) -> None:
        self.bands, self.pieces = bands, len(starts)
        self.rows = np.searchsorted(keys, bands.keys)
        self.piece = run_of(bands.keys, starts)
        self.variance = bands.counting + max(bands.spread**2 - site_variance, bands.spread**2 / 4)
        self.towards_a = np.ones(len(starts))
        self.imbalance = self._measured_imbalance(site_variance)

    def _measured_imbalance(self, site_variance: float) -> Floats:
        """Each site's |δ|, by EM from the fit's. What the fit's misses would be taken for site bias, and leak."""
        imbalance, deviation = self.bands.imbalance, self.bands.deviation
        precision = 1 / (self.variance + site_variance)
        total = self.by_piece(precision).clip(min=1)
        for _ in range(EM_ROUNDS):
            phased = np.tanh(precision * imbalance * deviation) * deviation
            imbalance = (self.by_piece(precision * phased) / total)[self.piece]
        return imbalance

    def terms(self) -> Floats:
        imbalance, deviation = self.imbalance * self.towards_a[self.piece], self.bands.deviation
        return np.array([np.ones_like(deviation), deviation, imbalance, imbalance * deviation]) / self.variance

    def by_piece(self, values: Floats) -> Floats:
        return np.bincount(self.piece, values, self.pieces)

    def leans(self, sums: _Sums, others: Floats) -> Leans:
        """`others` holds the sums over the other files, at this one's sites. Sites that share reads count as one."""
        keys = self.bands.keys
        sharing = np.searchsorted(keys, keys + FRAGMENT_GAP) - np.searchsorted(keys, keys - FRAGMENT_GAP)
        w, bias, bias_variance = sums.beliefs(others)
        weights = w / ((self.variance + bias_variance) * sharing)
        precision = self.by_piece(weights * w * self.bands.slope())
        variance = np.divide(1, precision, out=np.full(self.pieces, np.inf), where=precision > 1)
        lean = self.by_piece(weights * (self.bands.deviation - bias)) / precision.clip(min=1)
        favoured = np.where(self.by_piece(others[2]) < 0, -1.0, 1.0)
        return Leans(lean, variance, favoured, sums.site_variance < MOST_SITE_BIAS**2)


def _leans(inputs: Sequence[Heterozygotes], starts: Ints) -> list[Leans]:
    keys = np.unique(np.concatenate([one.shown for one in inputs]))
    tumors = [_centred(one.tumor, keys) for one in inputs]
    normals = [_centred(one.normal, keys) for one in inputs if one.normal][:1]
    sums = _Sums(len(keys), _site_variance(normals, tumors))
    files = [_File(bands, keys, starts, sums.site_variance) for bands in normals + tumors]
    for file in files:
        so_far = file.leans(sums, sums.table[:, file.rows])
        file.towards_a = np.where(so_far.lean < 0, -1.0, 1.0)
        sums.table[:, file.rows] += file.terms()
    return [file.leans(sums, sums.table[:, file.rows] - file.terms()) for file in files[len(normals) :]]


def _centred(bands: Bands, keys: Ints) -> Bands:
    """At these sites. Either allele is as likely to be on A, so any mean offset is the reference's bias."""
    bands = bands.take(np.isin(bands.keys, keys, assume_unique=True))
    weights = 1 / (bands.counting + bands.spread**2 + bands.imbalance**2)
    return bands._replace(deviation=bands.deviation - (weights * bands.deviation).sum() / (weights.sum() + 1))


def _site_variance(normals: list[Bands], tumors: list[Bands]) -> float:
    """τ²: the covariance of a tumour with the normal anywhere, and of two tumours where both are balanced."""
    products, total, count = 0.0, 0.0, 0
    pairs = [(normal, tumor, True) for normal in normals for tumor in tumors]
    for first, second, anywhere in pairs + [(*pair, False) for pair in pairwise(tumors)]:
        _, mine, theirs = np.intersect1d(first.keys, second.keys, assume_unique=True, return_indices=True)
        usable = anywhere | (first.imbalance[mine] + second.imbalance[theirs] == 0)
        mine, theirs = mine[usable], theirs[usable]
        weights = 1 / (_mean_square(first)[mine] * _mean_square(second)[theirs])
        products += float(weights @ (first.deviation[mine] * second.deviation[theirs]))
        total += float(weights.sum())
        count += len(mine)
    measured = max(products / total, 0) if count else 0
    usual = (USUAL_SITE_BIAS * min(bands.spread for bands in tumors)) ** 2
    return (count * measured + SITE_BIAS_SITES * usual) / (count + SITE_BIAS_SITES)


def _mean_square(bands: Bands) -> Floats:
    return bands.counting + bands.spread**2 + bands.imbalance**2
