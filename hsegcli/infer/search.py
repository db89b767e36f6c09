"""The global search: the score on a grid of purity and ploidy, then its best peaks climbed together.

A point is a row with the fields of `Hypothesis`.

On the grid, the errors are as wide as its steps. The best peaks, and the best one's doubled, halved and shifted twins,
are climbed by Newton steps. The landscape is the best score met in each cell; a cell that falls hopelessly behind
stands at the floor.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.model.hypothesis import Hypothesis
from hsegcli.model.score import Score
from hsegcli.options import Given

PURITY, PLOIDY, COMPRESSION, SATURATION, BEND, DEPTH_ERROR, ALLELIC_ERROR, LONG_RUNS = range(len(Hypothesis._fields))
SMOOTH = 5  # the first so many columns are climbed; the errors are chosen from lists
PURITIES = np.concatenate([[0.008, 0.016, 0.027], np.arange(0.04, 0.28, 0.03), np.arange(0.28, 1.001, 0.04)]).round(3)
PLOIDIES = np.round(np.geomspace(1.1, 7.5, 42), 3)
PLOIDY_RANGE, COMPRESSION_RANGE = (1.0, 8.5), (0.2, 1.3)
PLOIDY_SLACK = 0.03  # a given ploidy holds to this share, as the signal's mean is not quite any profile's
DEPTH_ERRORS = np.array([0.5, 1, 2, 4, 8, 16])  # multiples of the model's `logr_tolerance`
LOW_PURITY = 0.2
PEAKS = 8
HOPELESS = 30.0  # a point of the grid that falls this far behind is not scored to the end
MARGIN = 12.0  # a peak this far under the best is no rival
FIRST_STEP, LAST_STEP = 1.3, 0.5  # of the finite differences, in their units
STRIDES = np.array([0.4, 1, 2.5])  # multiples of Newton's step that are tried
SMALL_GAIN = 0.2
MOST_ROUNDS = 12


class Peak(NamedTuple):
    hypothesis: Hypothesis
    score: float
    covariance: Floats  # of purity and ploidy


class Climbers(NamedTuple):
    points: Floats
    scores: Floats
    covariances: Floats  # of purity and ploidy

    def take(self, rows: Ints) -> Climbers:
        return Climbers._make(column[rows] for column in self)


class Grid(NamedTuple):
    """By purity and ploidy."""

    points: Floats
    scores: Floats


@dataclass(frozen=True)
class Search:
    score: Score
    purity: Given = None  # where they are fixed or confined
    ploidy: Given = None

    @cached_property
    def limits(self) -> Floats:
        """The lowest and the highest value of each smooth column."""
        model = self.score.model
        ranges = [
            _limits(self.purity, 0) or (self.score.least_purity / 3, 1.0),
            _limits(self.ploidy, PLOIDY_SLACK) or PLOIDY_RANGE,
            COMPRESSION_RANGE if model.compression_sd else (model.compression, model.compression),
            (-2 * model.saturation, min(8 * model.saturation, 0.4)),
            (-0.06, 0.06) if model.data == "array" else (0, 0),
        ]
        return np.array(ranges).T

    def scores(self, points: Floats, margin: float = np.inf) -> Floats:
        flat = points.reshape(-1, points.shape[-1])
        return self.score(Hypothesis._make(flat.T), margin).reshape(points.shape[:-1])

    def grid(self) -> Grid:
        """Each purity and ploidy at its best compression, with errors as wide as the grid's steps."""
        model, (low, high) = self.score.model, self.limits
        purities = _between(low[PURITY], high[PURITY], PURITIES) if self.purity else PURITIES[low[PURITY] < PURITIES]
        ploidies = _between(low[PLOIDY], high[PLOIDY], PLOIDIES) if self.ploidy else PLOIDIES
        factors = [0.62, 0.8, 1, 1.3, 1.7] if model.compression_sd > 0.05 else [1]
        axes = np.meshgrid(model.compression * np.array(factors), purities, ploidies, indexing="ij")
        compression, purity, ploidy = axes
        allelic_error, long_runs = self.score.allelic_choices.max(axis=0)
        depth_error = compression * (0.02 + 0.03 * purity)
        fields = Hypothesis(purity, ploidy, compression, model.saturation, 0, depth_error, allelic_error / 2, long_runs)
        points = np.stack(np.broadcast_arrays(*fields), axis=-1)
        scores = self._grid_scores(points)
        best = scores.argmax(axis=0)[None]
        return Grid(np.take_along_axis(points, best[..., None], 0)[0], np.take_along_axis(scores, best, 0)[0])

    def _grid_scores(self, points: Floats) -> Floats:
        """At a low purity a step in ploidy hardly moves the signals, so every other point copies its neighbour."""
        skipped = (points[..., PURITY] < LOW_PURITY) & (np.arange(points.shape[-2]) % 2 == 1)
        wanted = np.flatnonzero(~skipped)
        wanted = wanted[np.argsort(wanted % 11, kind="stable")]  # a sparse pass finds a good point to compare with
        scores = np.empty(skipped.shape)
        scores.flat[wanted] = self.scores(points.reshape(-1, points.shape[-1])[wanted], HOPELESS)
        scores[skipped] = np.roll(scores, 1, axis=-1)[skipped] - 1e-6
        return scores.clip(min=scores.max() - 2 * HOPELESS)

    def peaks(self, grid: Grid) -> list[Peak]:
        """Distinct, and best first. The best peak's twins are climbed too, as the grid may have missed them."""
        found = self._climb(_local_maxima(grid), FIRST_STEP)
        twins = self.twins(found.points[:1])
        if len(twins):
            more = self._climb(twins, LAST_STEP, found.scores[0])
            found = Climbers._make(map(np.concatenate, zip(found, more, strict=True)))
        found = found.take(distinct(found.points, found.scores))
        return [
            Peak(Hypothesis._make(point.tolist()), float(score), covariance)
            for point, score, covariance in zip(*found, strict=True)
        ]

    def _climb(self, points: Floats, step: float, best: float = -np.inf) -> Climbers:
        """Best first. A point stops when it gains no more, and is dropped when it cannot catch up."""
        done: list[Climbers] = []
        before = np.full(len(points), -np.inf)
        for remaining in reversed(range(MOST_ROUNDS)):
            climbers = self._newton_step(points, step)
            points, scores = climbers.points, climbers.scores
            if (scores - before > SMALL_GAIN).any():
                points, scores = self._best_errors(points)
            climbers = climbers._replace(points=points, scores=scores)
            gains = scores - before
            best = max(best, scores.max())
            kept = distinct(points, scores, closeness=0.3)
            kept = kept[scores[kept] + np.minimum(3 * gains[kept], MARGIN * 2) > best - MARGIN]
            finished = ((gains[kept] < SMALL_GAIN) & (step == LAST_STEP)) | (remaining == 0)
            done.append(climbers.take(kept[finished]))
            points, before = points[kept[~finished]], scores[kept[~finished]]
            step = max(step * 0.6, LAST_STEP)
            if not len(points):
                break
        found = Climbers._make(map(np.concatenate, zip(*done, strict=True)))
        return found.take(np.argsort(-found.scores, kind="stable"))

    def twins(self, points: Floats) -> Floats:
        """The fits that give the same signals: doubled, halved, and with a copy of each allele more or less."""
        purity, ploidy = points[:, PURITY], points[:, PLOIDY]
        normal = (1 - purity) / purity  # normal cells for each tumour cell
        moves = [(2 * normal, 2 * ploidy), (normal / 2, ploidy / 2), (normal - 1, ploidy + 2), (normal + 1, ploidy - 2)]
        found = np.concatenate([np.c_[1 / (1 + cells.clip(-0.5)), copies, points[:, 2:]] for cells, copies in moves])
        low, high = self.limits
        inside = (found[:, :2] >= 0.97 * low[:2]) & (found[:, :2] <= 1.03 * high[:2])
        found[:, :SMOOTH] = found[:, :SMOOTH].clip(low, high)
        return found[inside.all(axis=1)]

    def _newton_step(self, points: Floats, step: float) -> Climbers:
        """From finite differences, and never downhill."""
        low, high = self.limits
        free = np.flatnonzero(high > low)
        offsets, solve = _stencil(len(free))
        steps = np.minimum(step * _units(points), (high - low) / 2)

        centres = points.copy()
        centres[:, :SMOOTH] = points[:, :SMOOTH].clip(low + steps, high - steps)
        around = np.repeat(centres[:, None], len(offsets), axis=1)
        around[:, :, free] += offsets * steps[:, None, free]
        around_scores = self.scores(around)
        room = (self.limits[:, None, free] - centres[:, free]) / steps[:, free]
        move, inverse = _quadratic_peak(around_scores @ solve.T, *room)

        along = np.repeat(centres[:, None], len(STRIDES), axis=1)
        along[:, :, free] += STRIDES[:, None] * (move * steps[:, free])[:, None]
        along[:, :, :SMOOTH] = along[:, :, :SMOOTH].clip(low, high)
        along = np.concatenate([along, points[:, None]], axis=1)
        points, scores = _best_of(np.concatenate([around, along], axis=1), np.c_[around_scores, self.scores(along)])
        covariances = np.zeros((len(points), SMOOTH, SMOOTH))
        covariances[:, free[:, None], free] = inverse * steps[:, free, None] * steps[:, None, free]
        return Climbers(points, scores, covariances[:, :2, :2])

    def _best_errors(self, points: Floats) -> tuple[Floats, Floats]:
        depth_errors = self.score.model.logr_tolerance * DEPTH_ERRORS[:, None]
        lists = (
            (slice(DEPTH_ERROR, ALLELIC_ERROR), depth_errors),
            (slice(ALLELIC_ERROR, None), self.score.allelic_choices),
        )
        for columns, values in lists:
            trials = np.repeat(points[:, None], len(values), axis=1)
            trials[:, :, columns] = values
            points, scores = _best_of(trials, self.scores(trials))
        return points, scores


def _limits(given: Given, slack: float) -> tuple[float, float] | None:
    return (given * (1 - slack), given * (1 + slack)) if isinstance(given, float) else given


def _between(low: float, high: float, steps: Floats) -> Floats:
    """From one limit to the other, about as closely as `steps`."""
    inside = int(np.count_nonzero((steps > low) & (steps < high)))
    return np.linspace(low, high, max(inside + 1, 3) if high > low else 1)


def _units(points: Floats) -> Floats:
    """For each smooth column, a change that moves the signals by about a segment's error."""
    units = np.full((len(points), SMOOTH), 0.025)
    units[:, PURITY] = 0.012 * (points[:, PURITY] + 0.2)
    units[:, PLOIDY] = 0.009 * (points[:, PLOIDY] + 2 / points[:, PURITY] - 2)
    units[:, BEND] = 0.006
    return units


def _best_of(trials: Floats, scores: Floats) -> tuple[Floats, Floats]:
    best = np.arange(len(trials)), scores.argmax(axis=1)
    return trials[best], scores[best]


def distinct(points: Floats, scores: Floats, closeness: float = 1) -> Ints:
    """The rows that are the best of their own peak, best first."""
    order = np.argsort(-scores, kind="stable")
    near = same_fit(points[order, None], points[order], closeness)
    return order[~np.tril(near, -1).any(axis=1)]


def place_among(fits: Sequence[Sequence[float]], wanted: Sequence[float]) -> int | None:
    """Of the first that is the same fit. Each starts with its purity and ploidy."""
    for place, fit in enumerate(fits):
        if same_fit(np.array(fit), np.array(wanted)):
            return place
    return None


def same_fit(points: Floats, others: Floats, closeness: float = 1) -> Mask:
    return (np.abs(points - others)[..., [PURITY, PLOIDY]] < closeness * np.array([0.05, 0.25])).all(axis=-1)


def _local_maxima(grid: Grid) -> Floats:
    padded = np.full(np.add(grid.scores.shape, 2), -np.inf)
    padded[1:-1, 1:-1] = grid.scores
    local = grid.scores >= np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).max(axis=(2, 3))
    local &= (grid.scores > grid.scores.min()) | (grid.scores == grid.scores.max())
    return grid.points[local][np.argsort(-grid.scores[local], kind="stable")[:PEAKS]]


def _stencil(size: int) -> tuple[Floats, Floats]:
    """The fewest offsets that fix a quadratic, and the map from scores there to its gradient and Hessian."""
    unit = np.eye(size)
    offsets = np.array([np.zeros(size), *unit, *-unit, *(a - b for a, b in combinations(unit, 2))])
    squares = np.einsum("ki,kj->kij", offsets, offsets).reshape(len(offsets), -1) / 2
    return offsets, np.linalg.pinv(np.c_[np.ones(len(offsets)), offsets, squares])[1:]


def _quadratic_peak(terms: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The step to a quadratic's peak between these bounds, at most three units long; and minus its inverse Hessian."""
    size = low.shape[1]
    gradient = terms[:, :size, None]
    values, axes = np.linalg.eigh(-terms[:, size:].reshape(-1, size, size))
    curvature = np.einsum("cik,ck,cjk->cij", axes, np.abs(values).clip(min=1e-3), axes)
    inverse = np.linalg.inv(curvature)
    move = (inverse @ gradient)[:, :, 0]
    # A coordinate that would pass a nearby bound is held on it, and the others are solved for again.
    inside = move.clip(low, high)
    hold = 1e6 * ((inside != move) & (np.abs(inside) < 3))[:, :, None]
    move = np.linalg.solve(curvature + hold * np.eye(size), gradient + hold * inside[:, :, None])[:, :, 0]
    return move / np.maximum(np.abs(move).max(axis=1, keepdims=True) / 3, 1), inverse
