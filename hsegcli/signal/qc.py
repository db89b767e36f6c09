"""Sample QC from the genotypes of a tumour and its normal: swaps, strangers and contamination."""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Loci, Probes
from hsegcli.runs import quantile, thinned

MIN_DEPTH = 12
MIN_SITES = 50
MIN_CONTAMINATION = 0.02
ARRAY_DEPTH = 200  # the depth at which a read fraction is as noisy as a BAF


class Verdict(NamedTuple):
    flags: list[str]
    figures: dict[str, float]

    @property
    def contamination(self) -> float:
        return self.figures.get("contamination", 0.0)


class Genotypes(NamedTuple):
    """Row 0 is the normal and row 1 the tumour, at sites where either shows the alt allele."""

    fraction: Floats
    depth: Floats


def check_pair(sample: Loci | Probes) -> Verdict:
    genotypes = _genotypes(sample)
    if genotypes is None:
        return Verdict([], {})
    normal, tumor = genotypes.fraction
    # A tumour can lose an allele but not gain one, so the normal's homozygous sites should stay homozygous.
    homozygous, het = normal > 0.9, np.abs(normal - 0.5) < 0.15
    discordance = float(np.mean(tumor[homozygous] < 0.7)) if homozygous.sum() >= MIN_SITES else 0.0
    figures = {"discordance": discordance}
    if discordance > 0.1:
        lost = np.mean(np.abs(tumor[het] - 0.5) > 0.4) if het.any() else 0
        opposite = np.mean(tumor[homozygous] < 0.1)
        return Verdict(["swapped" if max(lost, opposite) < 0.02 else "mismatched_normal"], figures)
    if homozygous.sum() < MIN_SITES and _scattered_losses(tumor[het]):
        return Verdict(["mismatched_normal"], figures)
    if _normal_is_the_imbalanced_one(genotypes):
        return Verdict(["swapped"], figures)
    if isinstance(sample, Loci) and (share := _contamination(genotypes)) >= MIN_CONTAMINATION:
        return Verdict(["contaminated"], {**figures, "contamination": share})
    return Verdict([], figures)


def _genotypes(sample: Loci | Probes) -> Genotypes | None:
    if isinstance(sample, Probes):
        if sample.normal_baf is None:
            return None
        fraction = np.array([sample.normal_baf, sample.baf])
        fraction = fraction[:, thinned(np.flatnonzero(fraction.sum(axis=0) > 0.2), 100_000)]
        return Genotypes(fraction, np.full_like(fraction, ARRAY_DEPTH))
    reads = sample.reads
    if reads is None or reads.normal_ref is None or reads.normal_alt is None:
        return None
    rows = thinned(np.flatnonzero(reads.normal_alt + reads.tumor_alt >= 4), 100_000)
    alt = np.array([reads.normal_alt[rows], reads.tumor_alt[rows]])
    depth = alt + np.array([reads.normal_ref[rows], reads.tumor_ref[rows]])
    deep = depth.min(axis=0) >= MIN_DEPTH
    return Genotypes(alt[:, deep] / depth[:, deep], depth[:, deep])


def _scattered_losses(fraction: Floats) -> bool:
    """For tables without homozygous sites. A tumour loses alleles by region; a stranger lacks them here and there."""
    lost = np.abs(fraction - 0.5) > 0.47
    if len(lost) < 500 or not 0.25 < (share := lost.mean()) < 0.9:
        return False
    return bool(np.mean(lost[3:] != lost[:-3]) > 0.75 * 2 * share * (1 - share))  # next neighbours are in linkage


def _normal_is_the_imbalanced_one(genotypes: Genotypes, window: int = 40) -> bool:
    """Whether regions of allelic imbalance, beyond each file's own noise, are mostly in the normal."""
    imbalance = np.abs(genotypes.fraction - 0.5)
    rows = np.flatnonzero(imbalance.min(axis=0) < 0.25)
    rows = rows[: len(rows) // window * window]
    if len(rows) < 10 * window:
        return False
    counting = 0.25 / genotypes.depth[:, rows].reshape(2, -1, window)
    spread = (imbalance[:, rows].reshape(2, -1, window) ** 2).clip(max=16 * counting + 0.01).mean(axis=2)
    excess, noise = spread - counting.mean(axis=2), counting.mean(axis=2).max(axis=0)
    quiet = np.array([min(max(0, quantile(file, 0.1)), 0.005) for file in excess])[:, None]
    normal, tumor = (excess - np.maximum(excess[::-1], quiet) > 1.5 * (noise + quiet)).mean(axis=1)
    return bool(normal >= 0.04 and normal > 4 * tumor)


def _contamination(genotypes: Genotypes) -> float:
    """The share c of a stranger's DNA. Where the patient has two alt alleles, it adds 0, c/2 or c of ref reads."""
    rows = thinned(np.flatnonzero(genotypes.fraction[0] > 0.9), 3000)
    (in_normal, in_tumor), depth = 1 - genotypes.fraction[:, rows], genotypes.depth[1, rows]
    if len(rows) < MIN_SITES or np.mean(in_tumor.clip(max=0.1) - in_normal) < MIN_CONTAMINATION / 6:
        return 0.0
    error, share = max(float(in_normal.mean()), 1e-3), 2 * float(np.mean(in_tumor))
    dose, weights = np.array([[0], [0.5], [1]]), np.array([[0.4], [0.3], [0.3]])
    for _ in range(40):
        expected = (error + share * dose).clip(max=0.99)
        loglik = depth * (in_tumor * np.log(expected) + (1 - in_tumor) * np.log1p(-expected))
        belief = weights * np.exp(loglik - loglik.max(axis=0))
        belief /= belief.sum(axis=0)
        weights = belief.mean(axis=1, keepdims=True) * 0.9 + 0.1 / 3
        carried = belief[1:] * depth
        share = max(float((carried * (in_tumor - error)).sum() / (carried * dose[1:]).sum()), 0)
    # Somatic changes and mapping errors touch few sites; a stranger differs at a large part of them.
    return share if weights[1:].sum() > 0.25 else 0.0
