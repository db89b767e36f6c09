"""MixHMM as published (Liu, Li, Schulz, Chen and Tuck 2010): its settings, mixing, emissions and transitions.

Outliers are uniform: on (-6, 4) for LRR, and on (-0.25, 1.25) for BAF. A BAF of exactly 0 or 1 takes the mass beyond
it. Homozygous bands take the SD of the LOH state with the same total, and a population frequency that is not given is
0.5. With normal cells, the sum of the intensities 2^LRR is matched by one log-normal; under a share of 0.01 nothing is
mixed.
"""

import math
from typing import Annotated, NamedTuple, Self

import msgspec
import numpy as np
from msgspec import Meta

from hsegcli.data import Floats, Ints
from hsegcli.errors import HsegError
from hsegcli.model.chain import Chain, Emission, Redraw
from hsegcli.model.states import State, mixed_copies, parse_state, parse_states

NORMAL = State(1, 1)
MIN_PURITY, MAX_MIXED_PURITY = 0.01, 0.99  # the mixing divides by both shares; above the second, there is none
LRR_RANGE, BAF_RANGE = (-6.0, 4.0), (-0.25, 1.25)  # of the outliers

_STEP = 0.001  # signals are rounded to this, so that probes share the rows of a table
_LRR_GRID, _BAF_GRID = (np.arange(low, high + _STEP / 2, _STEP) for low, high in (LRR_RANGE, BAF_RANGE))
_AT_ZERO, _AT_ONE, _NO_BAF = range(len(_BAF_GRID), len(_BAF_GRID) + 3)
_STEPS_A_DOUBLING = 64  # of the distance between probes
_DISTANCES = 2 ** (np.arange(31 * _STEPS_A_DOUBLING + 1) / _STEPS_A_DOUBLING)


class Row(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """One state in a pure tumour, under the names of the authors' table."""

    lrr_mean: Annotated[float, Meta(ge=-10, le=10)]
    lrr_sd: Annotated[float, Meta(ge=0.001, le=3)]
    baf_mean: Annotated[float, Meta(ge=0, le=0.5)]
    baf_sd: Annotated[float, Meta(ge=0.001, le=1)]
    mean_length: Annotated[float, Meta(ge=1, le=1e12)]
    mean_number: Annotated[float, Meta(ge=1e-9, le=1e9)]


class MixHMM(msgspec.Struct, tag_field="method", tag="mixhmm", forbid_unknown_fields=True, kw_only=True):
    format_version: int = 1
    table: dict[str, Row]
    states: list[str] = []  # all of the table's, unless given
    outliers: Annotated[float, Meta(ge=1e-9, lt=1)] = 0.01
    max_iter: Annotated[int, Meta(ge=0, le=1_000_000)] = 10  # rounds of polishing an estimated purity or baseline

    def __post_init__(self) -> None:
        self.states = self.states or list(self.table)

    def rows(self) -> dict[State, Row]:
        return dict(zip(parse_states(list(self.table)), self.table.values(), strict=True))

    def check(self) -> None:
        rows = self.rows()
        for name, state in zip([*self.states, "FM"], [*parse_states(self.states), NORMAL], strict=True):
            if state not in rows:
                raise HsegError(f"the model's table has no row for the state {name}; add one to a copy of the model")


def normal_fraction_from_band(genotype: str, baf: float) -> float:
    """Equation 11: p = (k - b n) / (b (2 - n) - 1 + k), for a band at b of a genotype with k B copies of n.

    The two bands of a state mirror each other, so either may be given.
    """
    state = parse_state(genotype)
    if state.major == state.minor:
        raise HsegError(f"the band of {genotype} is at 0.5 in any mixture; give an imbalanced genotype, such as A")
    band = min(baf, 1 - baf)
    copies = state.minor
    total = state.total
    if not copies / total <= band < 0.5:
        raise HsegError(f"a band of {genotype} lies from {copies / total:.3g} to below 0.5, so not at {baf:g}")
    return abs((copies - band * total) / (band * (2 - total) - 1 + copies))


class Mixture(NamedTuple):
    """Each state's signals in a tumour mixed with normal cells. BAF has a row for each germline class."""

    lrr_mean: Floats
    lrr_sd: Floats
    baf_mean: Floats  # from AA, from AB with the fewer B copies, from AB with the more, from BB
    baf_sd: Floats

    @classmethod
    def of(cls, model: MixHMM, states: list[State], purity: float) -> Self:
        tumor = cls._pure(model.rows(), states)
        if purity > MAX_MIXED_PURITY:
            return tumor
        normal = cls._pure(model.rows(), [NORMAL])
        purity = max(purity, MIN_PURITY)
        total = np.array([state.total for state in states])
        weight = 2 * (1 - purity) / mixed_copies(total, purity)  # equations 8-10
        baf_variance = (weight * normal.baf_sd) ** 2 / (1 - purity) + ((1 - weight) * tumor.baf_sd) ** 2 / purity
        baf_mean = weight * normal.baf_mean + (1 - weight) * tumor.baf_mean
        return cls(*_mix_lrr(normal, tumor, purity, total), baf_mean, np.sqrt(baf_variance))

    @classmethod
    def _pure(cls, table: dict[State, Row], states: list[State]) -> Self:
        columns = []
        for state in states:
            row = table[state]
            edge = 0 if state.total else row.baf_mean
            edge_sd = table.get(State(state.total, 0), row).baf_sd
            means = edge, row.baf_mean, 1 - row.baf_mean, 1 - edge
            columns.append((row.lrr_mean, row.lrr_sd, *means, edge_sd, row.baf_sd, row.baf_sd, edge_sd))
        values = np.array(columns).T
        return cls(values[0], values[1], values[2:6], values[6:])


def _mix_lrr(normal: Mixture, tumor: Mixture, purity: float, total: Ints) -> tuple[Floats, Floats]:
    """Equations 5-7: the log-normal with the mean and the variance of p R(normal) + (1 - p) R(tumour)."""
    log_means, variances = [], []
    for cells, share, divisor in ((normal, 1 - purity, 1 - purity), (tumor, purity, np.where(total, purity, 1))):
        variances.append((cells.lrr_sd * math.log(2)) ** 2 / divisor)
        log_means.append(math.log(share) + cells.lrr_mean * math.log(2) + variances[-1] / 2)
    log_mean = np.logaddexp(*log_means)
    parts = (np.exp(2 * (part - log_mean)) * np.expm1(own) for part, own in zip(log_means, variances, strict=True))
    variance = np.log1p(sum(parts))
    return (log_mean - variance / 2) / math.log(2), np.sqrt(variance) / math.log(2)


def class_shares(frequency: Floats) -> Floats:
    """The four germline classes by probes: pA², pA pB, pA pB, pB²."""
    return np.array([(1 - frequency) ** 2, *[frequency * (1 - frequency)] * 2, frequency**2])


class Readings(NamedTuple):
    """One chromosome's probes, as rows of the tables."""

    lrr: Ints
    baf: Ints
    distance: Ints
    frequency: Floats

    @classmethod
    def of(cls, pos: Ints, lrr: Floats, baf: Floats, frequency: Floats | None) -> Self:
        def nearest(values: Floats, limits: tuple[float, float]) -> Floats:
            return np.rint((values.clip(*limits) - limits[0]) / _STEP)

        baf_rows = np.select([baf == 0, baf == 1, np.isnan(baf)], [_AT_ZERO, _AT_ONE, _NO_BAF], nearest(baf, BAF_RANGE))
        distance = np.rint(np.log2(np.diff(pos, prepend=0).clip(1)) * _STEPS_A_DOUBLING)
        frequency = np.full(len(pos), 0.5) if frequency is None else np.nan_to_num(frequency.astype(float), nan=0.5)
        lrr_rows, baf_rows, distance = (rows.astype(np.int32) for rows in (nearest(lrr, LRR_RANGE), baf_rows, distance))
        return cls(lrr_rows, baf_rows, distance, frequency)


def _normal(values: Floats, mean: Floats, sd: Floats) -> Floats:
    return np.exp(np.maximum(-0.5 * ((values - mean) / sd) ** 2, -300)) / (sd * math.sqrt(2 * math.pi))


class Tables:
    """Equations 1-4 at one purity and baseline, for every rounded signal and distance."""

    def __init__(self, model: MixHMM, purity: float, baseline: float) -> None:
        states = parse_states(model.states)
        table = model.rows()
        self.copies = np.array(states)
        self.mixture = Mixture.of(model, states, purity)
        length, number = np.array([(table[state].mean_length, table[state].mean_number) for state in states]).T
        self.shares = number / number.sum()
        self.redraw = -np.expm1(-_DISTANCES[:, None] / np.maximum(length * (1 - self.shares), 1e-9))
        lrr = _normal(_LRR_GRID[:, None] - baseline, self.mixture.lrr_mean, self.mixture.lrr_sd)
        self.lrr = (1 - model.outliers) * lrr + model.outliers / np.ptp(LRR_RANGE)
        self.baf = self._baf_by_class(model.outliers)

    def _baf_by_class(self, outliers: float) -> Floats:
        """Classes by rounded BAF by states. Exactly 0 and 1 take the mass beyond them."""
        mean, sd = self.mixture.baf_mean[:, None], self.mixture.baf_sd[:, None]
        tails = np.vectorize(math.erfc)(np.hstack([mean, 1 - mean]) / (sd * math.sqrt(2))) / 2
        genuine = np.hstack([_normal(_BAF_GRID[:, None], mean, sd), tails])
        stray = np.append(np.ones(len(_BAF_GRID)), [-BAF_RANGE[0], BAF_RANGE[1] - 1]) / np.ptp(BAF_RANGE)
        return np.hstack([(1 - outliers) * genuine + outliers * stray[:, None], np.ones_like(mean)])

    def chain(self, readings: Readings) -> Chain:
        count = len(readings.lrr)
        baf = np.zeros((count, len(self.shares)))
        for share, table in zip(class_shares(readings.frequency), self.baf, strict=True):
            part = table.take(readings.baf, axis=0)
            part *= share[:, None]
            baf += part
        return Chain(
            Emission(self.lrr, readings.lrr, np.zeros(len(self.lrr))),
            Emission(baf, np.arange(count, dtype=np.int32), np.zeros(count)),
            self.shares,
            Redraw(self.redraw, readings.distance),
        )

    def classes(self, readings: Readings, path: Ints) -> Ints:
        """The germline class that best explains each probe's BAF in its state; -1 without a BAF."""
        weighted = self.baf[:, readings.baf, path] * class_shares(readings.frequency.clip(0.01, 0.99))
        return np.where(readings.baf == _NO_BAF, -1, weighted.argmax(axis=0))
