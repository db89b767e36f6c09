"""The two kinds of evidence about a segment's state: its depth and its alleles.

Errors belong to the data: every scale here follows from what a segment shows, never from the state that is tried.
Each term is a mixture of the state's own signal and of things that are not tumour, whose priors fall with length.

A segment has a mean logR r, the variances v and w that white noise and waves leave in it, its SNPs' likelihood L(θ),
and a covered length ℓ. u(ℓ, k) = (1 + ℓ²/k²)⁻² says how short it is, and ε = `artefacts` · u(ℓ, `short_event`) is the
chance that it is an artefact. The hypothesis gives the scales σ and τ of its bias in depth and in angle, and the share
ρ of long inherited runs of homozygosity.

Depth. Below -1, r and the states' levels are both flattened towards -3, and v grows by `stray_signal`. With d the
difference between r and state j's level,

    Dⱼ = (1 - ε) t(d; v, w + σ² (1 + (level_error · r)²)) + ε t(d; v + gene_drift² + drift_waves · w, 0)

t(d; v, B) stands for normal noise of variance v plus a t₃ bias of squared scale B. It is q^1.5 t₃ + (1 - q^1.5) t₁₅ at
the squared scale v + B, with q = B / (v + B).

Alleles. An angle's bias is t₆ on g(θ) = 0.2 asinh(√(θ² + θ₀²) / 0.2), where θ₀ is `spread_error` times one SNP's noise.
Near LOH, the minor fraction is first raised by the scatter of homozygous sites.

    Aⱼ = (1 - ε) ∫ L(θ) t₆(g(θ) - g(θⱼ); τ) dg + ε Ā + R L(no heterozygote)

Ā is the mean of L over g, and stands for a cluster of paralogues. R is 0 with a normal's genotypes. Otherwise it is
`common_runs` exp(-ℓ / `common_run_length`) + ρ exp(-ℓ / `long_run_length`), times `coincidence` if no long neighbour
with heterozygous sites has the same depth.

The density of being in no state is stray = (`long_stray` + `short_stray` · u(ℓ, `focal_length`)) Ā / 3.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from hsegcli.data import Floats
from hsegcli.model._score import depth_density, look_up
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.segments import FINE_ANGLES, Summaries
from hsegcli.signal.alleles import Alleles, Blur, angle_of, minor_of

MINORS = np.linspace(0, 0.5, 251)  # the minor-allele fractions at which the allelic term is tabulated
LOGR_RANGE = 3.0  # over which a segment that is in no state may lie


def shortness(length: Floats, scale: float) -> Floats:
    """1 / (1 + (length / scale)²)²: near 1 for a gene, and negligible for a chromosome arm."""
    return 1 / (1 + (length / max(scale, 1)) ** 2) ** 2


def place_of(minor: Floats) -> Floats:
    """Where a minor-allele fraction lies among MINORS."""
    return (minor / MINORS[1]).clip(0, len(MINORS) - 1.001).astype(np.float32)


def flattened(logr: Floats) -> Floats:
    """Far below the genome's level, what signal is left is mostly stray. So under -1 logR levels off, towards -3."""
    below = (-1 - logr).clip(min=0)
    return logr + below * below / (below + 2)


@dataclass(frozen=True)
class DepthTerm:
    """A segment's mean logR is its state's level, plus noise, plus a heavy-tailed bias; a short one may also drift."""

    segments: Summaries

    @cached_property
    def logr(self) -> Floats:
        return flattened(self.segments.logr)

    @cached_property
    def noise(self) -> Floats:
        stray = CONSTANTS.stray_signal * (-1 - self.logr).clip(min=0)
        return (self.segments.noise + stray**2).astype(np.float32)

    @cached_property
    def leverage(self) -> Floats:
        """The bias's variance, in squares of the hypothesis's scale. It grows with the distance from the mean level."""
        return (1 + (CONSTANTS.level_error * self.logr) ** 2).astype(np.float32)

    @cached_property
    def drift(self) -> Floats:
        """The variance of a drifted segment: capture and mapping move whole genes by about a copy."""
        return (
            self.noise + CONSTANTS.gene_drift**2 * self.segments.fragility + CONSTANTS.drift_waves * self.segments.waves
        )

    def bias(self, error: float) -> Floats:
        """The squared scale of each segment's bias."""
        return self.segments.waves + error**2 * self.leverage

    def steady(self, levels: Floats, error: float) -> Floats:
        """Segments by levels: the density of a segment that has not drifted."""
        return _density(self.logr[:, None] - flattened(levels), self.noise, self.bias(error))

    def drifted(self, levels: Floats) -> Floats:
        return _density(self.logr[:, None] - flattened(levels), self.drift, np.zeros_like(self.drift))

    def dropped(self, levels: Floats) -> Floats:
        """The density of a single target that has failed in one library."""
        variance = self.noise + CONSTANTS.target_drift**2 * self.segments.fragility
        return _density(self.logr[:, None] - flattened(levels), variance, np.zeros_like(variance))

    def unchanged(self, error: float) -> Floats:
        """For each pair of neighbours: how much likelier their difference is with one bias than with one each."""
        step = np.diff(self.logr)[:, None]
        noise = self.noise[1:] + self.noise[:-1]
        own_bias = self.bias(error)
        bias = own_bias[1:] + own_bias[:-1]
        usual = noise + self.segments.waves[1:] + self.segments.waves[:-1]
        shared = np.exp(-0.5 * step[:, 0] ** 2 / usual) / np.sqrt(2 * np.pi * usual)
        return shared / (_density(step, noise, bias)[:, 0] + 1e-30)


def _density(residuals: Floats, noise: Floats, bias: Floats) -> Floats:
    return depth_density(*(np.ascontiguousarray(array, np.float32) for array in (residuals, noise, bias)))


@dataclass(frozen=True)
class AllelicTerm:
    """A segment's SNPs measure an angle that is its state's, plus a small heavy-tailed bias.

    A short segment may be a cluster of paralogues instead, with any angle. Without the normal's genotypes, a segment
    may be an inherited run of homozygosity.
    """

    segments: Summaries
    alleles: Alleles

    def steady(self, error: float) -> Floats:
        """Segments by MINORS: the likelihood of a segment that shows its state's alleles."""
        table: Floats = self.segments.curves @ _bias_kernel(error, self.alleles.blur)
        return table if self.segments.phased is None else table * self.segments.phased

    @cached_property
    def any_angle(self) -> Floats:
        weights, curves = _steps(FINE_ANGLES, self.alleles.blur), self.segments.curves
        if self.segments.phased is not None:
            curves = curves * self.at(self.segments.phased, minor_of(FINE_ANGLES))
        return curves @ (weights / weights.sum())

    def homozygous(self, long_runs: float) -> Floats:
        """The likelihood of an inherited run, times its prior."""
        length = self.segments.length
        prior = CONSTANTS.common_runs * np.exp(-length / CONSTANTS.common_run_length)
        prior += long_runs * np.exp(-length / CONSTANTS.long_run_length)
        prior *= np.where(self.segments.level_kept, 1, CONSTANTS.coincidence)
        return prior * self.no_heterozygote * (not self.alleles.genotyped)

    @cached_property
    def no_heterozygote(self) -> Floats:
        return self.segments.curves @ _bias_kernel(0.01, self.alleles.blur)[:, 0]

    def at(self, table: Floats, minors: Floats) -> Floats:
        """Segments by these minor-allele fractions."""
        return look_up(np.ascontiguousarray(table, np.float32), place_of(minors))

    def unchanged(self, table: Floats) -> Floats:
        """For each pair of neighbours: how much likelier their SNPs are with one bias than with one each."""
        curves = self.segments.curves
        if self.segments.phased is not None:
            table = table / self.segments.phased
        shared = (curves[1:] * curves[:-1]) @ _steps(FINE_ANGLES, self.alleles.blur)
        apart = (table[1:] * table[:-1]) @ _steps(angle_of(MINORS), self.alleles.blur)
        return shared / (apart + 1e-30)


def distortion(angle: Floats, blur: Blur) -> Floats:
    """The scale on which an angle's bias is even.

    Near balance SNPs show only their total spread, √(θ² + θ₀²), so a slight misfit of their noise passes for a larger
    angle. Towards LOH an error in the fraction counts for more and more as an angle, and the last of the way is hidden
    by the scatter of homozygous sites.
    """
    minor = minor_of(angle)
    angle = angle_of(minor + 0.8 * blur.at_loh * np.exp(-minor / blur.at_loh) * (1 - 2 * minor))
    spread = np.hypot(angle, CONSTANTS.spread_error * blur.at_balance)
    return 0.2 * np.arcsinh(spread / 0.2)


def _steps(angles: Floats, blur: Blur) -> Floats:
    """Weights that integrate over these angles."""
    return np.abs(np.gradient(distortion(angles, blur)))


@lru_cache(maxsize=8)
def _bias_kernel(error: float, blur: Blur) -> Floats:
    """FINE_ANGLES by MINORS: the chance that a state with that minor fraction shows this angle."""
    shown = distortion(FINE_ANGLES, blur).astype(np.float32)
    true = distortion(angle_of(MINORS), blur).astype(np.float32)
    freedom = CONSTANTS.angle_freedom
    kernel = (1 + ((shown[:, None] - true) / error) ** 2 / freedom) ** (-(freedom + 1) / 2)
    kernel = kernel * _steps(FINE_ANGLES, blur)[:, None]
    return kernel / kernel.sum(axis=0)
