"""The global search: every purity and ploidy on a grid, then the best few peaks climbed together."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from hsegcli.data import Floats, Mask
from hsegcli.infer.evidence import Evidence
from hsegcli.model.lattice import Lattice
from hsegcli.model.mixture import Mixture
from hsegcli.model.settings import SearchModel
from hsegcli.options import Options
from hsegcli.results.profile import Landscape

PURITY, PLOIDY, COMPRESSION, SATURATION, TOLERANCES = range(5)  # the columns of a point; the last is two
PURITIES = np.round(np.concatenate([np.arange(0.08, 0.3, 0.015), np.arange(0.3, 1.001, 0.025)]), 3)
PLOIDIES = np.round(np.geomspace(1.2, 6.5, 56), 3)
PLOIDY_SLACK = 0.03  # a given ploidy holds to this share, as the signal's mean is not quite any profile's
GRID_SEGMENTS = 80
LOW_PURITY, LOW_PURITY_POWER = 0.2, 8  # below this, states lie so close that they fit anything; the prior falls
PEAKS = 8
STRAY, SHORT_STRAY = 0.1, 2.0  # weights of being in no clonal state: a subclone, say, or an artefact
TINY = -60.0  # below this, exp in single precision is slow and the term is negligible


@dataclass(frozen=True)
class Search:
    """Scores points on segments. A point is a row of purity, ploidy, compression, saturation and two tolerances."""

    evidence: Evidence
    lattice: Lattice
    model: SearchModel
    options: Options
    impurities: Mixture  # its leak and contamination
    baseline: float | None  # the logR of two copies, where the user fixes it

    def mixture(self, points: Floats) -> Mixture:
        """Fields gain two axes, for states and segments."""
        purity, ploidy, compression, saturation, *tolerances = np.moveaxis(points, -1, 0)
        psi = (purity * ploidy + 2 * (1 - purity)) / self.mean_ratio(compression)
        if self.baseline is not None:
            psi = 2 * np.exp2(-self.baseline / (compression - saturation * self.baseline))
        fields = (np.asarray(field)[..., None, None] for field in (purity, psi, compression, saturation, *tolerances))
        return Mixture._make([*fields, *self.impurities[-2:]])

    def mean_ratio(self, compression: Floats) -> Floats:
        """The genome's mean DNA, relative to that at a logR of 0."""
        return np.interp(compression, *self._mean_ratios)

    @cached_property
    def _mean_ratios(self) -> tuple[Floats, Floats]:
        compressions = np.linspace(0.2, 1.5, 66)
        ratios = np.exp2((self.evidence.logr / compressions[:, None]).clip(max=4))
        return compressions, np.average(ratios, axis=1, weights=self.evidence.length)

    @cached_property
    def limits(self) -> Floats:
        """The lowest and the highest point."""
        model, purity, ploidy = self.model, self.options.purity, self.options.ploidy
        slack = 3.5 * model.compression_sd
        ranges = [
            (purity, purity) if purity else (0.05, 1),
            (ploidy * (1 - PLOIDY_SLACK), ploidy * (1 + PLOIDY_SLACK)) if ploidy else (1, 8),
            (max(0.2, model.compression - slack), min(1.5, model.compression + slack)),
            (0, min(8 * model.saturation, 0.4)),
        ]
        return np.array([*ranges, (0, 1), (0, 1)]).T

    @cached_property
    def usual_states(self) -> Floats:
        counts = self.lattice.class_counts
        shares: Floats = np.average(counts / counts.sum(axis=1, keepdims=True), 0, self.lattice.class_weights)
        return shares

    def log_prior(self, points: Floats) -> Floats:
        steps = np.log2(points[..., TOLERANCES:] / self.tolerances)
        prior: Floats = self._mixture_prior(points) - 0.5 * (steps**2).sum(axis=-1)
        return prior

    def _mixture_prior(self, points: Floats) -> Floats:
        model = self.model
        spreads = np.maximum([model.compression_sd, model.saturation], 1e-9)
        squares = ((points[..., [COMPRESSION, SATURATION]] - [model.compression, model.saturation]) / spreads) ** 2
        prior: Floats = LOW_PURITY_POWER * np.log((points[..., PURITY] / LOW_PURITY).clip(max=1))
        return prior - 0.5 * squares.sum(axis=-1)

    def score(self, points: Floats) -> Floats:
        """Each segment takes its best state. A sum over states would favour low purities, where they overlap."""
        mixture, prior = self.mixture(points), np.log(self.lattice.short_prior(self.usual_states), dtype=np.float32)
        best = np.exp((self.evidence.clonal(mixture, self.lattice) + prior[:, None]).max(axis=-2).clip(min=TINY))
        score: Floats = np.log(best + _stray(self.evidence, mixture)).sum(axis=-1, dtype=float)
        return score + self.log_prior(points)

    def grid(self) -> tuple[Floats, Floats]:
        """Points by purity and ploidy, each at its best compression; and their scores."""
        model, (low, high) = self.model, self.limits
        purities = PURITIES if high[PURITY] > low[PURITY] else low[[PURITY]]
        ploidies = PLOIDIES if self.options.ploidy is None else np.linspace(low[PLOIDY], high[PLOIDY], 3)
        compressions = model.compression + model.compression_sd * np.array([-1, 0, 1] if model.compression_sd else [0])
        axes = np.meshgrid(compressions.clip(low[COMPRESSION]), purities, ploidies, indexing="ij")
        widths = [(0.004 + 0.016 * axes[1]) * np.hypot(axes[0], 6 * model.compression_sd), np.full_like(axes[0], 0.008)]
        points = np.stack([axes[1], axes[2], axes[0], np.full_like(axes[0], model.saturation), *widths], axis=-1)
        scores = self._grid_scores(points)
        best = scores.argmax(axis=0)[None]
        return np.take_along_axis(points, best[..., None], 0)[0], np.take_along_axis(scores, best, 0)[0]

    def _grid_scores(self, points: Floats) -> Floats:
        """States of one total share their depth term, and points of one purity their allelic term."""
        longest = self.evidence.length >= np.sort(self.evidence.length)[-GRID_SEGMENTS:][0]
        evidence = self.evidence.take(longest)
        totals = np.array(sorted(set(self.lattice.totals.tolist())))[:, None]
        allelic = evidence.allelic(self.mixture(points[0, :, 0]), *self.lattice.copies.T[:, :, None])
        allelic += np.log(self.lattice.short_prior(self.usual_states), dtype=np.float32)[:, None]
        by_total = np.stack([allelic[:, self.lattice.totals == total].max(axis=1) for total in totals[:, 0]], axis=1)
        scores = np.empty(points.shape[:-1])
        for start in range(0, points.shape[1], 4):  # in blocks that stay in the processor's cache
            rows = slice(start, start + 4)
            block = self.mixture(points[:, rows])
            best = (evidence.depth(block, totals) + by_total[rows, None]).max(axis=-2)
            stray = _stray(evidence, block)
            scores[:, rows] = np.log(np.exp(best.clip(min=TINY)) + stray).sum(axis=-1)
        return scores + self._mixture_prior(points)

    @property
    def tolerances(self) -> Floats:
        return np.array([self.model.logr_tolerance, self.model.allelic_tolerance])

    def climb(self, points: Floats, rounds: int, step: float = 1) -> tuple[Floats, Floats]:
        """Newton steps from finite differences, never downhill. Also gives each peak's covariance."""
        low, high = self.limits
        free = np.flatnonzero(high[:TOLERANCES] > low[:TOLERANCES])
        offsets, solve = _stencil(len(free))
        steps = np.zeros_like(points)
        steps[:, :TOLERANCES] = (
            step * np.c_[0.012 * (points[:, :2] + np.array([0.2, 0])), np.full((len(points), 2), 0.025)]
        )
        steps, everyone = np.minimum(steps, (high - low) / 2), np.arange(len(points))
        for _ in range(rounds):
            centres = points.clip(low + steps, high - steps)
            trials = np.repeat(centres[:, None], len(offsets) + 2, axis=1)
            trials[:, :-2, free] += offsets * steps[:, None, free]
            scores = self.score(trials[:, :-2])
            move, inverse = _newton(np.einsum("ck,tk->ct", scores, solve), len(free))
            trials[:, -2, free] += move * steps[:, free]
            trials[:, -2], trials[:, -1] = trials[:, -2].clip(low, high), points
            best = np.c_[scores, self.score(trials[:, -2:])].argmax(axis=1)
            points, covariance = trials[everyone, best], np.zeros((len(points), TOLERANCES, TOLERANCES))
            covariance[:, free[:, None], free] = inverse * steps[:, free, None] * steps[:, None, free]
            steps *= np.where(np.abs(move).max(axis=1) < 1.5, 0.6, 1)[:, None]
        return points, covariance

    def at_tolerances(self, points: Floats, multiples: Floats) -> Floats:
        """Each point at each pair of multiples of the model's two tolerances."""
        tolerances = np.tile(multiples * self.tolerances, (len(points), 1))
        return np.c_[np.repeat(points[:, :TOLERANCES], len(multiples), axis=0), tolerances]

    def rivals(self, points: Floats) -> Floats:
        """The fits that give the same signals: doubled, halved, and with a copy of each allele more or less."""
        purity, ploidy = points[:, PURITY], points[:, PLOIDY]
        normal = (1 - purity) / purity  # normal cells for each tumour cell
        moves = [(2 * normal, 2 * ploidy), (normal / 2, ploidy / 2), (normal - 1, ploidy + 2), (normal + 1, ploidy - 2)]
        found = np.concatenate([np.c_[1 / (1 + cells.clip(-0.5)), copies, points[:, 2:]] for cells, copies in moves])
        low, high = self.limits
        return found[((found >= 0.97 * low) & (found <= 1.03 * high))[:, :2].all(axis=1)].clip(low, high)


def _stray(evidence: Evidence, mixture: Mixture) -> Floats:
    """Generous to short segments, or the waves among them would pass for events at a low purity."""
    stray: Floats = evidence.stray(mixture) * (STRAY + SHORT_STRAY * evidence.shortness).astype(np.float32)
    return stray


def distinct(points: Floats, scores: Floats, closeness: float = 1) -> list[int]:
    """The rows that are the best of their own peak, best first."""
    order = np.argsort(-scores, kind="stable").tolist()
    return [row for rank, row in enumerate(order) if not same_fit(points[order[:rank]], points[row], closeness).any()]


def same_fit(points: Floats, point: Floats, closeness: float = 1) -> Mask:
    near: Mask = (np.abs(points - point)[..., [PURITY, PLOIDY]] < closeness * np.array([0.05, 0.25])).all(axis=-1)
    return near


def peaks(points: Floats, scores: Floats) -> Floats:
    """The highest local maxima of the grid."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(scores, 1, constant_values=-np.inf), (3, 3))
    local = scores >= around.max(axis=(2, 3))
    found: Floats = points[local][np.argsort(-scores[local], kind="stable")[:PEAKS]]
    return found


def landscape(points: Floats, scores: Floats) -> Landscape | None:
    if min(scores.shape) <= 3:
        return None
    relative = np.round(scores - scores.max(), 1) + 0.0
    return Landscape(points[:, 0, PURITY].tolist(), points[0, :, PLOIDY].tolist(), relative.tolist())


def _stencil(size: int) -> tuple[Floats, Floats]:
    """The fewest offsets that fix a quadratic, and the map from scores there to its gradient and Hessian."""
    unit = np.eye(size)
    offsets = np.array([np.zeros(size), *unit, *-unit, *(a - b for a, b in combinations(unit, 2))])
    squares = np.einsum("ki,kj->kij", offsets, offsets).reshape(len(offsets), -1) / 2
    return offsets, np.linalg.pinv(np.c_[np.ones(len(offsets)), offsets, squares])[1:]


def _newton(terms: Floats, size: int) -> tuple[Floats, Floats]:
    """The step to a quadratic's peak, at most three units long; and minus its inverse Hessian."""
    curvature, axes = np.linalg.eigh(-terms[:, size:].reshape(-1, size, size))
    inverse = np.einsum("cik,ck,cjk->cij", axes, 1 / np.abs(curvature).clip(min=1e-3), axes)
    move = np.einsum("cij,cj->ci", inverse, terms[:, :size])
    return move / np.maximum(np.abs(move).max(axis=1, keepdims=True) / 3, 1), inverse
