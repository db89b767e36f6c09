"""What a SNP says about allelic imbalance.

Imbalance is an angle, π/4 - asin √f for a minor-allele fraction f, on which counting noise is even. SNPs that look
alike share a row of a likelihood table, so the cost of a likelihood does not grow with their number.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from hsegcli._runs import sum_rows
from hsegcli.blockwise import blocks
from hsegcli.data import Floats, Ints

ANGLES = np.linspace(0, np.pi / 4, 41)
OUTLIERS = 0.02
MILD = 0.2  # the angle up to which a segment's bands keep clear of the homozygous sites
BESIDE_HET = 0.3, 0.45, 0.25  # how often a stranger has no, one and two alt alleles where the patient has one
BESIDE_HOMOZYGOTE = 0.5, 0.35, 0.15  # and where the patient has none
SHAPE_TOLERANCE = 0.0015


def angle_of(minor: Floats) -> Floats:
    return np.pi / 4 - np.arcsin(np.sqrt(minor))


def minor_of(angle: Floats) -> Floats:
    return np.sin(np.pi / 4 - angle) ** 2


def tempering(precision: Floats, tolerance: Any) -> Floats:
    """The power of a likelihood that adds a random effect of this spread to what it measures."""
    return 1 / (1 + precision * tolerance**2)


def tilt(fraction: Floats, log_odds: Floats | float) -> Floats:
    """The fraction after one allele is favoured by these odds."""
    favoured = fraction * np.exp(log_odds)
    return favoured / (favoured + 1 - fraction)


def share_rows(describe: Callable[[slice], tuple[Ints, list[Any]]], length: int) -> tuple[Ints, Floats]:
    """A row number, from 0, for each distinct key; and the mean of each column in each row.

    `describe` gives the keys and the columns of a block of items.
    """
    keys = np.empty(length, np.int32)
    sums = np.zeros((1, 0))
    for block in blocks(length):
        keys[block], columns = describe(block)
        own = keys[block].astype(np.intp)
        earlier = sums
        sums = np.array([np.bincount(own, column, sums.shape[1]) for column in (None, *columns)], float)
        sums[:, : earlier.shape[1]] += earlier
    used = sums[0] > 0
    numbers = np.cumsum(used, dtype=np.int32) - 1
    for block in blocks(length):
        keys[block] = numbers.take(keys[block])
    return keys, sums[1:, used] / sums[0, used]


def peak(grid: Floats, scores: Floats) -> Floats:
    """Where a parabola through the best three scores on an even grid peaks. The grid is the first axis."""
    best = scores.argmax(axis=0).clip(1, len(grid) - 2)
    below, middle, above = (np.take_along_axis(scores, np.array([best + shift]), 0)[0] for shift in (-1, 0, 1))
    shift = (above - below) / (2 * np.maximum(2 * middle - above - below, 1e-9))
    return grid[best] + shift.clip(-1, 1) * (grid[1] - grid[0])


class Blur(NamedTuple):
    """What a segment's SNPs cannot resolve, however many they are."""

    at_balance: float  # the standard deviation of a typical SNP's angle
    at_loh: float  # the minor-allele fraction that homozygous sites can show


@dataclass(frozen=True, kw_only=True)
class Alleles(ABC):
    at: Ints  # each SNP's observation, in order
    rows: Ints  # each SNP's row
    het_prior: Floats  # for each row, the chance that the site is heterozygous rather than homozygous on its side
    bias: float = 0.0  # log odds in favour of the alt or B allele
    removed_bias: float = 0.0  # the same, where it is already taken out of the rows
    spread: float  # noise beyond counting, as an angle
    contamination: float = 0.0  # the share of the tumour sample's DNA that is a stranger's
    leak: float = 0.0  # the share of the normal's DNA that is the tumour sample's

    def likelihood(self, minor: Floats) -> Floats:
        """Rows by minor-allele fractions. A site is in either parent's band, or homozygous, or an outlier."""
        het = (self._with_stranger(minor, BESIDE_HET) + self._with_stranger(1 - minor, BESIDE_HET)) / 2
        return self.het_prior[:, None] * het + self._not_heterozygous[:, None]

    @cached_property
    def _not_heterozygous(self) -> Floats:
        low = self._with_stranger(np.zeros(1), BESIDE_HOMOZYGOTE)
        high = self._with_stranger(np.ones(1), BESIDE_HOMOZYGOTE[::-1])
        return np.maximum((1 - self.het_prior) * (low + high)[:, 0], self.background()) + OUTLIERS

    def _with_stranger(self, fraction: Floats, genotypes: tuple[float, ...]) -> Floats:
        if not self.contamination:
            return self.band(fraction)
        mixed = [fraction + self.contamination * (other - fraction) for other in (0, 0.5, 1)]
        density: Floats = np.sum(
            [share * self.band(band) for share, band in zip(genotypes, mixed, strict=True)], axis=0
        )
        return density

    @abstractmethod
    def band(self, fraction: Floats) -> Floats:
        """Rows by true fractions of the alt or B allele: the density, relative to an even one."""

    def background(self) -> Floats | float:
        """The density of each row where it cannot be a band's, as this sample has it."""
        return 0.0

    @abstractmethod
    def information(self) -> Floats:
        """For each row, the precision with which it measures a clear imbalance."""

    @abstractmethod
    def calibrated(self, edges: Ints) -> Self:
        """With the sample's own bias and noise, given runs of observations that each have one imbalance."""

    @cached_property
    def genotyped(self) -> bool:
        """Whether a normal has told which sites are heterozygous."""
        return bool((self.het_prior == 1).all())

    @property
    @abstractmethod
    def blur(self) -> Blur: ...

    @cached_property
    def _angle_table(self) -> Floats:
        return self.loglik(minor_of(ANGLES))

    def loglik(self, minor: Floats) -> Floats:
        return np.log(self.likelihood(minor), dtype=np.float64)

    def summed(self, table: Floats, edges: Ints) -> Floats:
        """Sums the SNPs' rows of a table over each run of observations."""
        return sum_rows(table, self.rows, np.searchsorted(self.at, edges))

    def curves(self, edges: Ints) -> Floats:
        """Each run's log-likelihood at each of ANGLES."""
        return self.summed(self._angle_table, edges)

    def with_absences(self, curves: Floats, edges: Ints) -> Floats:
        """The curves, with what the number of each run's SNPs says. That is nothing, unless the tumour chose them."""
        return curves

    def precision(self, edges: Ints) -> Floats:
        return self.summed(self.information()[:, None], edges)[:, 0]

    def evidence(self, edges: Ints, power: Floats | float = 1.0) -> Floats:
        """Each run's log-likelihood whatever its imbalance. Exact balance is common, and is what pins the noise."""
        curves = self.curves(edges) * np.reshape(power, (-1, 1))
        top = curves.max(axis=1)
        relative = np.exp(curves - top[:, None])
        return top + np.log(relative[:, 0] + relative[:, 1:].mean(axis=1))

    def only(self, snps: Ints) -> Self:
        return replace(self, at=self.at[snps], rows=self.rows[snps])

    def best_spread(self, edges: Ints, low: float, high: float) -> float:
        """Tempered, or a slight misfit in the shape of the noise would pass for a slight imbalance everywhere."""
        power = tempering(self.precision(edges), SHAPE_TOLERANCE)
        middle = np.log(low * high) / 2
        for steps in (np.log(high / low) * np.linspace(-0.5, 0.5, 5), np.linspace(-0.2, 0.2, 5)):
            scores = [
                replace(self, spread=float(spread)).evidence(edges, power).sum() for spread in np.exp(middle + steps)
            ]
            middle = peak(middle + steps, np.array(scores))
        return float(np.exp(middle))
