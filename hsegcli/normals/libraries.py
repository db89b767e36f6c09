"""How the libraries of an assay differ from one another, as linear maps over the normals.

With X the normals' logR (normals by targets), `mean @ X` is the assay's own pattern, `directions @ X` the ways in
which libraries differ, and `others @ X` what the other normals predict for each. The maps come from differences
between nearby targets alone, so no long event shapes them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.normals.blocks import filled, median
from hsegcli.normals.copies import inherited_copies, logr_of
from hsegcli.normals.panel import Kind
from hsegcli.runs import even_edges, to_rows, weighted_means
from hsegcli.signal.logr import LOG2_VARIANCE
from hsegcli.signal.noise import noise_line, spread

WINDOW = 400  # targets
MOST_DIRECTIONS = 16
TARGETS_A_DIRECTION = 25  # at least
FOLDS = 25  # groups in which normals are held out
OUTLIER = 4.0  # standard deviations
NEGLIGIBLE = 0.005  # of the noise's variance
LEAST_NOISE = 0.01


@dataclass(frozen=True)
class Libraries:
    kind: Kind
    products: Floats  # normals by normals: the covariance of their logR within windows
    weights: Floats  # of each normal
    most: int  # directions
    noise: Floats  # of each normal, at the typical target
    counting: Floats  # its variance from counting reads, at a target of level 0
    capture: Floats  # and what it has beyond that

    @classmethod
    def learn(cls, logr: Floats, level: Floats, bounds: Ints, depths: Floats, kind: Kind) -> Self:
        """From targets with this `level` on chromosomes with these `bounds`. An array's depth is infinite."""
        windows = even_edges(bounds, WINDOW)
        reads = (LOG2_VARIANCE / depths).astype(np.float32)
        most = min(MOST_DIRECTIONS, len(level) // TARGETS_A_DIRECTION)
        clean = filled(logr).clip(-2, 2)
        variance = reads[:, None] * np.exp2(-level) + np.float32(0.01)
        for _ in range(3):
            products = _products(clean, 1 / variance.mean(axis=0), windows)
            weights = 1 / median(variance.T)
            residuals = logr - _held_out(products, weights, most) @ clean
            noises = np.array([_noise(*own, level) for own in zip(residuals, reads, strict=True)], np.float32)
            libraries = cls(kind, products, weights, most, *noises.T)
            found = libraries.explain(logr, level)
            clean, variance = found.clean, found.variance
        return replace(libraries, most=_useful(products, weights, most))

    @cached_property
    def maps(self) -> tuple[Floats, Floats]:
        """The mean and the directions."""
        return _maps(self.products, self.weights, self.most)

    @cached_property
    def others(self) -> Floats:
        return _held_out(self.products, self.weights, self.most)

    def trusting(self, trusted: Mask) -> Self:
        """With only these normals to predict from."""
        return replace(self, weights=self.weights * trusted)

    def variance(self, level: Floats) -> Floats:
        """Normals by targets of this level."""
        return self.capture[:, None] + self.counting[:, None] * np.exp2(-level)

    def unexplained(self, logr: Floats) -> Floats:
        """What the other normals do not predict of each, CNVs and all."""
        return logr - self.others @ filled(logr).clip(-2, 2)

    def explain(self, logr: Floats, level: Floats) -> Explained:
        """One normal's CNV spoils the others' predictions, so those are made again without it."""
        variance = self.variance(level)
        known = np.isfinite(logr)
        limit = np.float32(OUTLIER) * np.sqrt(variance)
        clean = filled(logr).clip(-1, 1)
        for _ in range(2):
            predicted = self.others @ clean
            residual = filled(logr - predicted)
            copies = np.array([inherited_copies(*row, self.kind) for row in zip(residual, variance, strict=True)])
            residual = (residual - logr_of(copies, self.kind)) * (copies > 0)
            clean = predicted + residual.clip(-limit, limit)
        return Explained(clean, residual, variance, copies, known)


@dataclass(frozen=True)
class Explained:
    """Normals by targets."""

    clean: Floats  # logR without CNVs and outliers, and with what is missing filled in
    residual: Floats  # what neither the other normals nor a CNV explain
    variance: Floats  # that the residual is expected to have
    copies: Ints
    known: Mask


def _noise(residual: Floats, counting: float, level: Floats) -> tuple[float, float, float]:
    known = np.isfinite(residual)
    slope, capture = noise_line(residual[known], counting * np.exp2(-level[known]))
    return spread(residual), slope * counting, max(capture, LEAST_NOISE**2)


def _products(logr: Floats, weights: Floats, windows: Ints) -> Floats:
    """Normals by normals: the covariance of logR within windows, over targets with these weights."""
    local = np.array([row - to_rows(weighted_means(row, weights, windows).astype(np.float32), windows) for row in logr])
    return ((local * weights) @ local.T).astype(float) / weights.sum()


def _maps(products: Floats, weights: Floats, most: int) -> tuple[Floats, Floats]:
    """The weighted mean, and the principal components about it, each scaled to a variance of 1 within windows."""
    mean = weights / weights.sum()
    centring = (np.sqrt(mean)[:, None] * (np.eye(len(mean)) - mean))[weights > 0]
    variances, vectors = np.linalg.eigh(centring @ products @ centring.T)
    count = min(most, np.count_nonzero(variances > LEAST_NOISE**2 / 100))
    top = np.arange(len(variances))[::-1][:count]
    directions = (vectors[:, top] / np.sqrt(variances[top])).T @ centring
    return mean.astype(np.float32), directions.astype(np.float32)


def _folds(products: Floats, weights: Floats, most: int) -> Iterator[tuple[Mask, Floats, Floats, Floats]]:
    """Each fold; the mean m and directions D of the others; and the slopes D G (eᵢ − m) of its normals."""
    folds = np.arange(len(weights)) % FOLDS
    for fold in range(folds.max() + 1):
        held = folds == fold
        mean, directions = _maps(products, weights * ~held, most)
        yield held, mean, directions, (products[held] - mean @ products) @ directions.T


def _held_out(products: Floats, weights: Floats, most: int) -> Floats:
    others = np.empty(products.shape, np.float32)
    for held, mean, directions, slopes in _folds(products, weights, most):
        others[held] = mean + slopes @ directions
    return others


def _useful(products: Floats, weights: Floats, most: int) -> int:
    """How many directions it takes to explain nearly all that they can of normals that are held out."""
    gains = np.zeros(most + 1)
    for held, _, directions, slopes in _folds(products, weights, most):
        gains[: len(directions)] += weights[held] @ slopes**2 / len(weights)  # a weight is 1 / the noise's variance
    count = int(np.count_nonzero(np.cumsum(gains[::-1]) > NEGLIGIBLE))
    return min(count + 1, most)  # a fold has one normal fewer
