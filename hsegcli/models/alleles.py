"""What a SNP says about allelic imbalance.

Imbalance is an angle, π/4 - asin √f for a minor-allele fraction f, on which counting noise is even. SNPs that look
alike share a row of a likelihood table, so the cost of a likelihood does not grow with their number.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsegcli._runs import sum_rows
from hsegcli.data import Floats, Ints
from hsegcli.runs import thinned

ANGLES = np.linspace(0, np.pi / 4, 41)
OUTLIERS = 0.02


def angle_of(minor: Floats) -> Floats:
    angle: Floats = np.pi / 4 - np.arcsin(np.sqrt(minor))
    return angle


def minor_of(angle: Floats) -> Floats:
    return np.sin(np.pi / 4 - angle) ** 2


def tilt(fraction: Floats, log_odds: Floats | float) -> Floats:
    """The fraction after one allele is favoured by these odds."""
    favoured = fraction * np.exp(log_odds)
    tilted: Floats = favoured / (favoured + 1 - fraction)
    return tilted


def share_rows(keys: Ints, *columns: Floats) -> tuple[Ints, Floats]:
    """A row number, from 0, for each distinct key; and the mean of each column in each row."""
    counts = np.bincount(keys)
    used = np.flatnonzero(counts)
    means = np.array([np.bincount(keys, column)[used] / counts[used] for column in columns])
    return (np.cumsum(counts > 0, dtype=np.int32) - 1)[keys], means


def peak(grid: Floats, scores: Floats) -> Floats:
    """Where a parabola through the best three scores on an even grid peaks. The grid is the first axis."""
    best = scores.argmax(axis=0).clip(1, len(grid) - 2)
    below, middle, above = (np.take_along_axis(scores, np.array([best + shift]), 0)[0] for shift in (-1, 0, 1))
    shift = (above - below) / (2 * np.maximum(2 * middle - above - below, 1e-9))
    found: Floats = grid[best] + shift.clip(-1, 1) * (grid[1] - grid[0])
    return found


@dataclass(frozen=True, kw_only=True)
class Alleles(ABC):
    at: Ints  # the observations that have a SNP
    rows: Ints  # each SNP's row
    het_prior: Floats  # for each row, the chance that the site is heterozygous rather than homozygous on its side
    bias: float = 0.0  # log odds in favour of the alt or B allele
    removed_bias: float = 0.0  # the same, where it is already taken out of the rows
    spread: float  # noise beyond counting, as an angle
    contamination: float = 0.0  # the share of the tumour sample's DNA that is a stranger's
    leak: float = 0.0  # the share of the normal's DNA that is the tumour sample's

    @abstractmethod
    def likelihood(self, minor: Floats) -> Floats:
        """Rows by minor-allele fractions."""

    @abstractmethod
    def information(self) -> Floats:
        """For each row, the precision with which it measures a clear imbalance."""

    @abstractmethod
    def calibrated(self, edges: Ints) -> Self:
        """With the sample's own bias and noise, given runs of observations that each have one imbalance."""

    def loglik(self, minor: Floats) -> Floats:
        return np.log(self.likelihood(minor), dtype=np.float64)

    def summed(self, table: Floats, edges: Ints) -> Floats:
        """Sums the SNPs' rows of a table over each run of observations."""
        return sum_rows(table, self.rows, np.searchsorted(self.at, edges))

    def curves(self, edges: Ints) -> Floats:
        """Each run's log-likelihood at each of ANGLES."""
        return self.summed(self.loglik(minor_of(ANGLES)), edges)

    def evidence(self, edges: Ints) -> Floats:
        """Each run's log-likelihood whatever its imbalance. Exact balance is common, and is what pins the noise."""
        curves = self.curves(edges)
        top = curves.max(axis=1)
        relative = np.exp(curves - top[:, None])
        evidence: Floats = top + np.log(relative[:, 0] + relative[:, 1:].mean(axis=1))
        return evidence

    def with_best_spread(self, edges: Ints, low: float, high: float) -> Self:
        few = replace(self, at=thinned(self.at, 100_000), rows=thinned(self.rows, 100_000).copy())
        grid = np.linspace(np.log(low), np.log(high), 7)
        scores = np.array([replace(few, spread=float(spread)).evidence(edges).sum() for spread in np.exp(grid)])
        return replace(self, spread=float(np.exp(peak(grid, scores))))
