"""Allelic imbalance from read counts."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model.alleles import ANGLES, OUTLIERS, Alleles, share_rows, tilt
from hsegcli.runs import quantile, thinned, to_rows

LONG_RUN = 40  # SNPs; a shorter imbalance may be a paralogue's, which the normal shows too
ERROR_RATE = 0.001
STRANGER = {0.0: 0.3, 0.5: 0.45, 1.0: 0.25}  # another person's alt fraction where the patient is heterozygous


class Snps(NamedTuple):
    at: Ints
    fraction: Floats  # of alt reads in the tumour
    depth: Floats
    het_prior: Floats
    normal_fraction: Floats | None = None
    normal_depth: Floats | None = None


def _angle(fraction: Floats, depth: Floats) -> Floats:
    angle: Floats = np.arcsin(np.sqrt((fraction * depth + 0.25) / (depth + 0.5)))
    return angle


def _expected_angle(fraction: Floats, depth: Floats) -> Floats:
    """The mean of `_angle`. For a Poisson count of mean λ, (E √(k + 1/4))² is close to λ + exp(-1.7 λ) / 4."""
    alt, ref = (reads + 0.25 * np.exp(-1.7 * reads) for reads in (fraction * depth, (1 - fraction) * depth))
    angle: Floats = np.arcsin(np.sqrt(alt / (alt + ref)))
    return angle


@dataclass(frozen=True, kw_only=True)
class ReadAlleles(Alleles):
    """asin √(alt fraction) is normal around either parent's band, with counting noise plus uneven amplification."""

    local_angle: ClassVar[float] = 0.03  # reads of a paralogue

    snps: Snps
    angle: Floats  # of each row
    depth: Floats

    @classmethod
    def of(cls, snps: Snps, contamination: float) -> Self:
        return cls(snps=snps, at=snps.at, spread=0.02, contamination=contamination, **_coded(snps, snps.fraction))

    def likelihood(self, minor: Floats) -> Floats:
        het = (self._band(minor) + self._band(1 - minor)) / 2
        if (self.het_prior < 1).any():
            prior = self.het_prior[:, None]
            het = prior * het + (1 - prior) * self._band(np.array([0.0, 1.0])).sum(axis=1, keepdims=True)
        likelihood: Floats = het * (1 - OUTLIERS) + OUTLIERS / (np.pi / 2)
        return likelihood

    def _band(self, fraction: Floats) -> Floats:
        strangers = STRANGER if self.contamination else {0.0: 1.0}
        depth, angle = self.depth.astype(np.float32)[:, None], self.angle.astype(np.float32)[:, None]
        density = np.zeros((len(depth), len(fraction)), np.float32)
        for other, weight in strangers.items():
            mixed = tilt(fraction + self.contamination * (other - fraction), self.bias)
            mixed = (mixed + ERROR_RATE * (1 - 2 * mixed)).astype(np.float32)
            precision = 1 / (0.25 / depth + self.spread**2 * 4 * mixed * (1 - mixed))
            square = ((angle - _expected_angle(mixed, depth)) ** 2 * precision).clip(max=60)
            density += weight * np.sqrt(precision / (2 * np.pi)) * np.exp(-square / 2)
        return density

    def information(self) -> Floats:
        return self.het_prior / (0.25 / self.depth + self.spread**2)

    def calibrated(self, edges: Ints) -> Self:
        snps = self.snps
        snp_edges = np.searchsorted(self.at, edges)
        imbalance = to_rows(ANGLES[self.curves(edges).argmax(axis=1)], snp_edges)
        variance = 0.25 / snps.depth + self.spread**2
        # Either allele is equally likely to be the major one, so any mean offset is mapping bias.
        weights = (np.abs(snps.fraction - 0.5) < 0.4) / (variance + imbalance**2)
        offset = float((weights * (snps.fraction - 0.5)).sum() / (weights.sum() + 1 / 0.03**2))
        in_long_run = to_rows(np.diff(snp_edges) >= LONG_RUN, snp_edges)
        fraction, leak = _use_normal(snps, offset, np.where(in_long_run, imbalance, np.nan), variance)
        bias = 4 * offset - 4 * self.contamination * sum(weight * (f - 0.5) for f, weight in STRANGER.items())
        centred = replace(self, bias=bias, leak=leak, **_coded(snps, fraction))
        few = centred.only(thinned(np.arange(len(self.at)), 100_000))
        return replace(centred, spread=few.best_spread(edges, 0.012, 0.12))


def _coded(snps: Snps, fraction: Floats) -> dict[str, Any]:
    """Rows are a third of a standard deviation wide, in classes of depth and of prior."""
    depth_class = (1.5 * np.log2(snps.depth.clip(1, 2000))).astype(np.int32)
    angle = _angle(fraction, snps.depth)
    level = (angle * 6 * np.exp2((depth_class + 0.5) / 3).clip(max=25)).astype(np.int32)
    keys = (level * 17 + depth_class) * 5 + (snps.het_prior * 4.99).astype(np.int32)
    rows, (angle, reciprocal, het_prior) = share_rows(keys, angle, 1 / snps.depth, snps.het_prior)
    return {"rows": rows, "angle": angle, "depth": 1 / reciprocal, "het_prior": het_prior}


def _use_normal(snps: Snps, offset: float, imbalance: Floats, variance: Floats) -> tuple[Floats, float]:
    """The tumour's fractions less the bias that each site also shows in the normal; and the leak into the normal.

    Where the tumour is balanced, the two fractions covary only through the site's bias. Where it is clearly
    imbalanced, a normal that leans the same way holds tumour.
    """
    if snps.normal_fraction is None or snps.normal_depth is None:
        return snps.fraction, 0.0
    tumor, normal = snps.fraction - 0.5 - offset, snps.normal_fraction - quantile(snps.normal_fraction)
    normal_variance = 0.25 / snps.normal_depth
    lever = np.where(imbalance**2 > 5 * variance, np.sign(tumor) * imbalance / (normal_variance + 1e-3), 0)
    lean, scale = float((lever * normal).sum()), float((lever * tumor).sum())
    if (
        np.count_nonzero(lever) >= LONG_RUN
        and lean > 4 * np.sqrt(((lever * normal) ** 2).sum())
        and lean > 0.03 * scale
    ):
        return snps.fraction, min(lean / scale, 0.6)
    weights = (imbalance**2 < variance) / (variance * normal_variance)
    site_variance = max(0.0, float((weights * tumor * normal).sum() / (weights.sum() + 1)))
    site_bias = normal * site_variance / (site_variance + normal_variance)
    return tilt(snps.fraction, -4 * site_bias), 0.0
