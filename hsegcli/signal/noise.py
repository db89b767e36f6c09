"""How noisy logR is: from one observation to the next, and in waves along the genome."""

from typing import NamedTuple

import numpy as np

from hsegcli._runs import smooth
from hsegcli.blockwise import rowwise
from hsegcli.data import Floats, Ints
from hsegcli.runs import sampled_quantile, thinned, to_rows

MEDIAN_OF_SQUARE = 0.455  # of a standard normal
MIN_VARIANCE = 1e-5


def spread(values: Floats) -> float:
    """The standard deviation about 0 of the finite values, which outliers do not move."""
    return float(np.sqrt(sampled_quantile(values[np.isfinite(values)] ** 2) / MEDIAN_OF_SQUARE))


def total_variance(logr: Floats, counting: Floats) -> Floats:
    slope, capture = noise_line(logr, counting)
    return np.float32(slope) * counting + np.float32(capture)


def noise_line(logr: Floats, counting: Floats) -> tuple[float, float]:
    """The scale of counting noise, and the capture noise: a line through the spread of near neighbours' differences."""
    if len(logr) < 100:
        return 1.0, max(float(logr.var()), 0.01)
    # Next neighbours may share fragments, so compare each observation with the one after the next.
    squares = (thinned(logr[2:]) - thinned(logr[:-2])) ** 2 / 2
    expected = (thinned(counting[2:]) + thinned(counting[:-2])) / 2
    groups = np.array_split(np.argsort(expected), 8)
    x = np.array([sampled_quantile(expected[group]) for group in groups])
    y = np.array([sampled_quantile(squares[group]) / MEDIAN_OF_SQUARE + MIN_VARIANCE for group in groups])
    slope, capture = 0.0, float(y.mean())
    if x[-1] > 1.3 * x[0]:
        slope = float(np.clip(np.polyfit(x, y, 1, w=1 / y)[0], 0, 0.95 * (y / x).min()))
        capture = float(np.average(y - slope * x, weights=y**-2))
    return slope, capture


def without_outliers(logr: Floats, variance: Floats, keep_pairs: bool = False) -> Floats:
    """Pulls each value to within 2.5 standard deviations of the median of five; or, to keep pairs, of three."""
    padded = np.pad(logr, 2, "edge")
    return _near_median(logr, variance, padded[:-4], padded[1:-3], padded[3:-1], padded[4:], keep_pairs)


@rowwise
def _near_median(
    logr: Floats, variance: Floats, a: Floats, b: Floats, d: Floats, e: Floats, keep_pairs: bool
) -> Floats:
    """The two values before each are a and b, and the two after it d and e."""
    low, high = b, d
    if not keep_pairs:
        low = np.maximum(np.minimum(a, b), np.minimum(d, e))
        high = np.minimum(np.maximum(a, b), np.maximum(d, e))
    median = logr.clip(np.minimum(low, high), np.maximum(low, high))
    limit = np.float32(2.5) * np.sqrt(variance)
    return logr.clip(median - limit, median + limit)


def _kept_share(rows: Floats | Ints | float, reach: float) -> Floats:
    """The share of an autoregression's variance that is left in a mean over so many rows."""
    span = np.asarray(rows) / reach
    return 2 * (span + np.expm1(-span)) / span**2


class Waves(NamedTuple):
    """logR noise as white noise plus a first-order autoregression along the observations."""

    white: float  # times each observation's own variance
    variance: float
    reach: float  # in observations

    def in_mean(self, rows: Floats | Ints) -> Floats:
        """The variance that waves leave in a mean over so many consecutive observations."""
        return self.variance * _kept_share(rows, self.reach)

    def estimate(self, residual: Floats, weights: Floats) -> Floats:
        return smooth(residual, weights, self.white, self.variance, self.reach)


def measure_waves(logr: Floats, weights: Floats, edges: Ints) -> Waves:
    """Fits the spread of differences between adjacent windows of 2, 4, 8, ... observations inside one run."""
    first = last = to_rows(np.arange(len(edges) - 1, dtype=np.min_scalar_type(len(edges))), edges)
    sums, weights, size, scales = logr * weights, weights, 1, []
    while len(sums) >= 100 and size < 4096:
        left = slice(0, len(sums) // 2 * 2, 2)
        right = slice(1, None, 2)
        inside = np.flatnonzero(thinned(first[left]) == thinned(last[right]))
        left_sum, right_sum, left_weight, right_weight = (
            thinned(column[side])[inside] for column in (sums, weights) for side in (left, right)
        )
        if size > 1 and len(inside) >= 30:
            white = 1 / left_weight + 1 / right_weight
            ratio = (
                sampled_quantile((left_sum / left_weight - right_sum / right_weight) ** 2 / white) / MEDIAN_OF_SQUARE
            )
            scales.append((size, sampled_quantile(white), max(ratio, 1e-3), min(len(inside), 2000)))
        sums, weights = sums[left] + sums[right], weights[left] + weights[right]
        first, last, size = first[left], last[right], 2 * size
    return _fit_waves(*np.array(scales).T) if len(scales) >= 3 else Waves(1, MIN_VARIANCE, 1)


def _fit_waves(size: Floats, white: Floats, ratio: Floats, pairs: Floats) -> Waves:
    fits = []
    for reach in np.geomspace(4, size[-1], 12):
        wave = 4 * (_kept_share(size, reach) - _kept_share(2 * size, reach)) / white
        variance, base = np.polyfit(wave, ratio, 1, w=np.sqrt(pairs) / ratio)
        fit = Waves(max(float(base), ratio[0] / 2), max(float(variance), MIN_VARIANCE), float(reach))
        fits.append((float(pairs @ np.log((fit.white + fit.variance * wave) / ratio) ** 2), fit))
    return min(fits)[1]
