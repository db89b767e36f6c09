"""hsegHMM as published (Choo-Wosoba, Albert and Zhu 2018): its settings and its emissions.

The squared logOR is floored at 1e-6. The purity stays under 1 even where it is given, as a lost allele would otherwise
have an infinite logOR.
"""

import math
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from hsegcli.data import Floats, Ints
from hsegcli.errors import HsegError
from hsegcli.model.states import mixed_copies

MIN_PURITY, MAX_PURITY = 0.001, 0.999  # at 1, a lost allele has an infinite logOR
MIN_DF, MAX_DF = 0.1, 100.0
MIN_VARIANCE, MAX_VARIANCE = 1e-6, 1e4
MIN_PSI, MAX_PSI = 0.01, 1000.0
MIN_LOGOR = 0.001  # the density of its square is infinite at 0

Variance = Annotated[float, Meta(ge=MIN_VARIANCE, le=MAX_VARIANCE)]


class Parameters(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """The paper's θ: α, ψ, κ² (σ² for normal logR), τ² and v. The defaults are the authors' start."""

    purity: Annotated[float, Meta(gt=0, le=1)] = 0.8
    psi: Annotated[float, Meta(ge=MIN_PSI, le=MAX_PSI)] = 1.5
    logr_var: Variance = 0.5
    logor_var: Variance = 0.5
    df: Annotated[float, Meta(ge=MIN_DF, le=MAX_DF)] = 3.0


class HsegHMM(msgspec.Struct, tag_field="method", tag="hseghmm", forbid_unknown_fields=True, kw_only=True):
    format_version: int = 1
    states: list[str]
    emission: Literal["t", "normal"] = "t"
    start: Parameters = Parameters()
    switch: Annotated[float, Meta(gt=0, lt=1)] = 1 / 5000  # the start's probability of each change of state
    max_iter: Annotated[int, Meta(ge=0, le=1_000_000)] = 100
    tolerance: Annotated[float, Meta(ge=0)] = 0.01

    def check(self) -> None:
        if self.switch * (len(self.states) - 1) >= 1:
            raise HsegError(f"with {len(self.states)} states, switch must be below {1 / (len(self.states) - 1):.3g}")


def expected_logr(total: Ints | Floats, purity: float, psi: float) -> Floats:
    """μ = log2[((1 - α) 2 + α C_T) / ψ], equation 1."""
    return np.log2(mixed_copies(total, min(purity, MAX_PURITY)) / psi)


def measured_total(logr: Floats, purity: float, psi: float) -> Floats:
    """C_T = (ψ 2^μ - (1 - α) 2) / α: equation 1 solved for the copies, which are at least 0."""
    return np.maximum((psi * 2**logr - 2 * (1 - purity)) / purity, 0)


def expected_logor(copies: Ints | Floats, purity: float) -> Floats:
    """ζ = log[((1 - α) + α m) / ((1 - α) + α p)] for rows of (m, p), equation 2."""
    major, minor = mixed_copies(copies, min(purity, MAX_PURITY), 1).T
    return np.log(major / minor)


class Score(NamedTuple):
    """A weighted sum of log-densities, and its derivatives."""

    value: float
    by_mean: Floats
    by_log_variance: float
    by_log_df: float = 0


def _sums(weights: Floats, values: Floats) -> Floats:
    return np.einsum("gk,gk->g", weights, values)  # not BLAS, whose threads would change the last digits


class NormalLogR:
    """Like the two densities below: `log` has a row for each mean and a column for each locus, less `constant`."""

    def __init__(self, logr: Floats, means: Floats, variance: float) -> None:
        self.variance, self.residual = variance, logr - means[:, None]
        self.log = self.residual**2 * (-0.5 / variance)
        self.constant = -0.5 * math.log(2 * math.pi * variance)

    def score(self, weights: Floats) -> Score:
        count, spread = weights.shape[1], _sums(weights, self.log).sum()
        return Score(count * self.constant + spread, _sums(weights, self.residual) / self.variance, -spread - count / 2)


class StudentLogR:
    """Equation 3: the density is proportional to d^(-(v + 1) / 2), with d = 1 + (W - μ)² / (v κ²)."""

    def __init__(self, logr: Floats, means: Floats, variance: float, df: float) -> None:
        self.variance, self.df = variance, df
        self.pull = logr - means[:, None]
        self.shrink = np.square(self.pull)
        self.shrink += df * variance
        np.divide(df * variance, self.shrink, out=self.shrink)  # 1 / d
        self.pull *= self.shrink
        self.log = np.log(self.shrink)
        self.log *= (df + 1) / 2
        self.constant = self._log_norm(df) - 0.5 * math.log(variance)

    @staticmethod
    def _log_norm(df: float) -> float:
        return math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - 0.5 * math.log(math.pi * df)

    def score(self, weights: Floats) -> Score:
        count = weights.shape[1]
        df = self.df
        spread = _sums(weights, self.log).sum()
        excess = (df + 1) / 2 * (count - _sums(weights, self.shrink).sum())
        norm_slope = (self._log_norm(df * math.exp(0.001)) - self._log_norm(df * math.exp(-0.001))) / 0.002
        return Score(
            count * self.constant + spread,
            _sums(weights, self.pull) * (df + 1) / (df * self.variance),
            excess - count / 2,
            count * norm_slope + spread * df / (df + 1) + excess,
        )


class SquaredLogOR:
    """The non-central χ² of equation 4, at x = |logOR|: [φ((x - ζ) / τ) + φ((x + ζ) / τ)] / (2 τ x)."""

    def __init__(self, size: Floats, means: Floats, variance: float) -> None:
        self.size, self.means, self.variance = size, means[:, None], variance
        self.mirror = np.exp(np.maximum(self.means * (-2 / variance) * size, -50))  # the second φ over the first
        self.log = np.log((1 + self.mirror) / size) - (size - self.means) ** 2 / (2 * variance)
        self.constant = -0.5 * math.log(8 * math.pi * variance)

    def score(self, weights: Floats) -> Score:
        count = len(self.size)
        signed = self.size * (1 - self.mirror) / (1 + self.mirror)
        squares = _sums(weights, self.size**2 + self.means * (self.means - 2 * signed)).sum()
        return Score(
            count * self.constant + _sums(weights, self.log).sum(),
            _sums(weights, signed - self.means) / self.variance,
            (squares / self.variance - count) / 2,
        )
