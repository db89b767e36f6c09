"""Allelic imbalance from read counts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.runs import sampled_quantile, thinned, to_rows
from hsegcli.signal.alleles import ANGLES, BESIDE_HET, MILD, Alleles, Blur, minor_of, share_rows, tilt

LONG_RUN = 40  # SNPs; a shorter imbalance may be a paralogue's, which the normal shows too
ERROR_RATE = 0.001
FEW_READS = 8  # under this depth the normal approximation fails
ANGLE_CELLS = 30
CLUSTERED = 4.0  # false alt alleles come in clusters, so many times as dense as over the genome
LISTED = 0.08  # the minor fraction under which callers take a site for homozygous
STRAY_SNPS = 0.1  # of the usual number, in a region of LOH
CLUMPS = 3.0  # the size of the negative binomial: SNPs come in genes


class Snps(NamedTuple):
    at: Ints
    fraction: Floats  # of alt reads in the tumour
    depth: Floats
    het_prior: Floats
    normal_fraction: Floats | None = None
    normal_depth: Floats | None = None
    tumour_chose: bool = False  # whether a site is listed only if the tumour shows both alleles


def _angle(fraction: Floats, depth: Floats) -> Floats:
    return np.arcsin(np.sqrt((fraction * depth + 0.25) / (depth + 0.5)))


def _expected_angle(fraction: Floats, depth: Floats) -> Floats:
    """The mean of `_angle`. For a Poisson count of mean λ, (E √(k + 1/4))² is close to λ + exp(-1.7 λ) / 4."""
    alt, ref = (reads + 0.25 * np.exp(-1.7 * reads) for reads in (fraction * depth, (1 - fraction) * depth))
    return np.arcsin(np.sqrt(alt / (alt + ref)))


def _binomial_density(angle: Floats, depth: Floats, fraction: Floats) -> Floats:
    """The exact chance of the counts that give this `_angle`, relative to an even chance of each count."""
    alt = (np.sin(angle) ** 2 * (depth + 0.5) - 0.25).round()
    factorials = np.cumprod([1.0, *range(1, FEW_READS + 1)])
    ways = factorials[depth.astype(int)] / factorials[alt.astype(int)] / factorials[(depth - alt).astype(int)]
    return (depth + 1) * ways * fraction**alt * (1 - fraction) ** (depth - alt)


def _clumped(count: Ints, mean: Floats) -> Floats:
    """The negative binomial log-likelihood, less the terms that the mean does not enter."""
    return count * np.log(mean / (mean + CLUMPS)) - CLUMPS * np.log1p(mean / CLUMPS)


def _angle_cells(angle: Floats) -> Ints:
    return (angle / (np.pi / 2) * ANGLE_CELLS).astype(int)


def _far_density(angle: Floats) -> Floats:
    """Errors, somatic mutations and paralogues put sites far from balance even where the genome has none."""
    density = np.bincount(_angle_cells(angle), minlength=ANGLE_CELLS) * ANGLE_CELLS / (len(angle) + 100)
    far = np.abs((np.arange(ANGLE_CELLS) + 0.5) / ANGLE_CELLS - 0.5) * np.pi / 2 > 2 * MILD
    far_density: Floats = density * far
    far_density[: ANGLE_CELLS // 2] *= CLUSTERED
    return far_density


@dataclass(frozen=True, kw_only=True)
class ReadAlleles(Alleles):
    """asin √(alt fraction) is normal around either parent's band, with counting noise plus uneven amplification."""

    snps: Snps
    angle: Floats  # of each row
    depth: Floats
    far_density: Floats | None = None  # by cells of the angle: of sites far from balance, in balanced segments

    @classmethod
    def of(cls, snps: Snps, contamination: float) -> Self:
        return cls(snps=snps, at=snps.at, spread=0.02, contamination=contamination, **_coded(snps, snps.fraction))

    def band(self, fraction: Floats) -> Floats:
        depth, angle = self.depth.astype(np.float32)[:, None], self.angle.astype(np.float32)[:, None]
        true = tilt(fraction, self.bias)
        true = (true + ERROR_RATE * (1 - 2 * true)).astype(np.float32)
        precision = 1 / (0.25 / depth + self.spread**2 * 4 * true * (1 - true))
        square = ((angle - _expected_angle(true, depth)) ** 2 * precision).clip(max=60)
        density: Floats = np.sqrt(precision * np.float32(np.pi / 8)) * np.exp(-square / 2)
        few = np.flatnonzero(self.depth < FEW_READS - 0.5)
        density[few] = _binomial_density(self.angle[few, None], self.depth[few, None].round(), true)
        return density

    def background(self) -> Floats | float:
        if self.far_density is None:
            return 0.0
        return self.far_density[_angle_cells(self.angle)]

    @cached_property
    def blur(self) -> Blur:
        depth = sampled_quantile(self.snps.depth) if len(self.snps.depth) else 1
        return Blur(float(np.sqrt(0.25 / max(depth, 3 * FEW_READS) + self.spread**2)), 5 * ERROR_RATE)

    def with_absences(self, curves: Floats, edges: Ints) -> Floats:
        """A pure tumour's LOH is then a dearth of SNPs, and the few that are left there are strays of any fraction."""
        if not self.snps.tumour_chose:
            return curves
        found = np.diff(np.searchsorted(self.at, edges))
        expected = len(self.at) / edges[-1] * np.diff(edges)
        shown, hidden = (_clumped(found, share * expected)[:, None] for share in (1, STRAY_SNPS))
        visible = 1 / (1 + np.exp((LISTED - minor_of(ANGLES)) / (LISTED / 5)))
        return np.logaddexp(np.log(visible) + curves + shown, np.log(1 - visible + 1e-12) + hidden)

    def information(self) -> Floats:
        return self.het_prior / (0.25 / self.depth + self.spread**2)

    def calibrated(self, edges: Ints) -> Self:
        snps = self.snps
        if not len(snps.at):
            return self
        snp_edges = np.searchsorted(self.at, edges)
        imbalance = to_rows(ANGLES[self.curves(edges).argmax(axis=1)].astype(np.float32), snp_edges)
        variance = 0.25 / snps.depth + self.spread**2
        # Either allele is equally likely to be the major one, so any mean offset is mapping bias.
        weights = (np.abs(snps.fraction - 0.5) < 0.4) / (variance + imbalance**2)
        offset = float((weights * (snps.fraction - 0.5)).sum() / (weights.sum() + 1 / 0.03**2))
        in_long_run = to_rows(np.diff(snp_edges) >= LONG_RUN, snp_edges)
        fraction, leak = _use_normal(snps, offset, np.where(in_long_run, imbalance, np.nan), variance)
        bias = 4 * offset - 2 * self.contamination * (BESIDE_HET[2] - BESIDE_HET[0])
        centred = replace(self, bias=bias, leak=leak, **_coded(snps, fraction))
        if not self.genotyped:
            centred = replace(centred, far_density=_far_density(_angle(fraction, snps.depth)[imbalance < MILD]))
        few = centred.only(thinned(np.arange(len(self.at)), 100_000))
        return replace(centred, spread=few.best_spread(edges, 0.012, 0.12))


def _coded(snps: Snps, fraction: Floats) -> dict[str, Any]:
    rows, (angle, reciprocal, het_prior) = share_rows(
        lambda block: _described(fraction[block], snps.depth[block], snps.het_prior[block]), len(fraction)
    )
    return {"rows": rows, "angle": angle, "depth": 1 / reciprocal, "het_prior": het_prior}


def _described(fraction: Floats, depth: Floats, het_prior: Floats) -> tuple[Ints, list[Floats]]:
    """Rows are a third of a standard deviation wide, in classes of depth and of prior."""
    fraction = fraction.astype(float)
    depth = depth.astype(float)
    depth_class = (1.5 * np.log2(depth.clip(1, 2000))).astype(np.int32)
    few = depth < FEW_READS - 0.5
    depth = np.where(few, depth.round(), depth)
    fraction = np.where(few, (fraction * depth).round() / depth, fraction)
    angle = _angle(fraction, depth)
    level = (angle * 6 * np.exp2((depth_class + 0.5) / 3).clip(max=25)).astype(np.int32)
    exact = (depth * FEW_READS + (fraction * depth).round()).astype(np.int32)
    kind = np.where(few, exact, FEW_READS**2 + level * 17 + depth_class)
    return kind * 5 + (het_prior * 4.99).astype(np.int32), [angle, 1 / depth, het_prior]


def _use_normal(snps: Snps, offset: float, imbalance: Floats, variance: Floats) -> tuple[Floats, float]:
    """The tumour's fractions less the bias that each site also shows in the normal; and the leak into the normal.

    Where the tumour is balanced, the two fractions covary only through the site's bias. Where it is clearly
    imbalanced, a normal that leans the same way holds tumour.
    """
    if snps.normal_fraction is None or snps.normal_depth is None:
        return snps.fraction, 0.0
    tumor = snps.fraction - 0.5 - offset
    normal = snps.normal_fraction - sampled_quantile(snps.normal_fraction)
    normal_variance = 0.25 / snps.normal_depth
    lever = np.where(imbalance**2 > 5 * variance, np.sign(tumor) * imbalance / (normal_variance + 1e-3), 0)
    lean = float((lever * normal).sum())
    scale = float((lever * tumor).sum())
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
