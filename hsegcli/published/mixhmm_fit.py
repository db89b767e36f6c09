"""MixHMM as published: Viterbi on each chromosome, at a purity and a baseline that are given or polished here.

The polish uses about 15,000 probes, which also give the standard errors. When the purity is given, baselines from 1.2
below the median LRR to 0.6 above it are tried as well, and one wins only by a wide margin. A given ploidy only guides
the search for a start, and the ploidy has no interval. LRR and BAF are rounded to 0.001, and distances to about 1%, so
that probes share their emissions.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask, Probes
from hsegcli.model.states import parse_states
from hsegcli.options import Options
from hsegcli.parallel import thread_map
from hsegcli.published.common import diploid_only, flag_if_unaltered, path_segments, purity_interval
from hsegcli.published.mixhmm import MAX_MIXED_PURITY, MIN_PURITY, MixHMM, Readings, Tables
from hsegcli.published.quasi_newton import Climber, covariance
from hsegcli.results.assembly import information_criteria, raw_signal
from hsegcli.results.profile import LocusCalls, Profile, Summary
from hsegcli.results.segments import mean_ploidy

_POLISHING_PROBES, _BLOCK = 15_000, 250
_BASELINES = np.arange(-1.2, 0.61, 0.1)  # from the median LRR
_CLEAR_GAIN = 0.15  # in log-likelihood a probe: a genome and its doubling differ by less
_NUDGE = 1e-5


class Decoded(NamedTuple):
    loglik: float
    path: Ints
    posterior: Floats  # of the path's state
    classes: Ints


class Estimate(NamedTuple):
    purity: float
    lrr_baseline: float
    errors: tuple[float | None, ...]
    converged: bool


def fit_mixhmm(probes: Probes, model: MixHMM, options: Options, estimated: frozenset[str] = frozenset()) -> Profile:
    """`options.purity` and `options.lrr_baseline` must be set; those named in `estimated` are only a start."""
    probes = diploid_only(probes, options.sex)
    estimate = _estimate(probes, model, options, estimated)
    tables = Tables(model, estimate.purity, estimate.lrr_baseline)
    parts = thread_map(lambda readings: _decode(tables, readings), _readings(probes), options.threads)
    path, posterior, classes = (np.concatenate([part[column] for part in parts]) for column in (1, 2, 3))
    signal = raw_signal(probes)
    germline_het = np.isin(classes, (1, 2)) & (tables.mixture.baf_mean[1] > tables.mixture.baf_mean[0])[path]
    levels = tables.mixture.lrr_mean + estimate.lrr_baseline
    total_at = partial(_measured_total, levels, tables.copies.sum(axis=1))
    segments, states = path_segments(signal, germline_het, tables.copies, path, posterior, total_at)
    criteria = information_criteria(sum(part.loglik for part in parts), len(estimated), len(path))
    summary = _summarise(estimate, estimated, mean_ploidy(segments), criteria)
    fitted = np.column_stack([levels, tables.mixture.baf_mean[1]])

    def calls() -> Iterator[LocusCalls]:
        names = tuple(state.name for state in parse_states(model.states))
        major, minor = tables.copies.T
        by_class = np.array([0 * major, minor, major, major + minor, np.where(major, -1, 0)])
        for (_, rows), readings in zip(probes.sites.chromosomes(), _readings(probes), strict=True):
            yield LocusCalls(
                rows, names, tables.chain(readings).posteriors().states, by_class[classes[rows], path[rows]]
            )

    profile = Profile(summary, signal, segments, fitted[states], calls)
    return flag_if_unaltered(profile) if "purity" in estimated else profile


def _measured_total(levels: Floats, totals: Ints, lrr: Floats) -> Floats:
    """The model has a level of LRR for each state and no formula, so copies are interpolated between the levels."""
    order = np.argsort(levels)
    return np.interp(lrr, levels[order], totals[order])


def _readings(probes: Probes) -> Iterator[Readings]:
    for _, rows in probes.sites.chromosomes():
        frequency = None if probes.frequency is None else probes.frequency[rows]
        yield Readings.of(probes.sites.pos[rows], probes.lrr[rows], probes.baf[rows], frequency)


def _decode(tables: Tables, readings: Readings) -> Decoded:
    chain = tables.chain(readings)
    path = chain.best_path()
    loglik, states, _ = chain.posteriors()
    posterior = states[np.arange(len(path)), path].astype(np.float32)
    return Decoded(loglik, path, posterior, tables.classes(readings, path).astype(np.int8))


def _estimate(probes: Probes, model: MixHMM, options: Options, estimated: frozenset[str]) -> Estimate:
    """Climbs the model's own likelihood from the start that `options` gives."""
    assert isinstance(options.purity, float) and options.lrr_baseline is not None
    point = np.array([options.purity, options.lrr_baseline])
    free = np.array(["purity" in estimated and options.purity < MAX_MIXED_PURITY, "lrr_baseline" in estimated])
    if not (free.any() and model.max_iter):
        return Estimate(options.purity, options.lrr_baseline, (None, None), not free.any())
    surface = _Surface(probes, model, free)
    if "purity" not in estimated:
        point[1] = surface.scan_baselines(point, options.threads)
    bounds = np.where(free[:, None], [(MIN_PURITY, MAX_MIXED_PURITY), (-10, 10)], point[:, None])
    climber = Climber(bounds, 25.0 * surface.size, tolerance=0.05)
    point = climber.climb(surface.with_gradient, np.clip(point, *bounds.T), model.max_iter)
    inverse = covariance(lambda point: surface.with_gradient(point)[1], point, climber.inside(point), -5e-4)
    errors = np.zeros(2) if inverse is None else np.sqrt(np.diag(inverse))
    purity = 1.0 if free[0] and point[0] == MAX_MIXED_PURITY else float(point[0])
    return Estimate(purity, float(point[1]), tuple(error or None for error in errors.tolist()), climber.converged)


class _Surface:
    """The log-likelihood of (purity, baseline), on evenly spaced blocks of probes."""

    def __init__(self, probes: Probes, model: MixHMM, free: Mask) -> None:
        stride = math.ceil(len(probes.sites) / _POLISHING_PROBES)
        some = probes.take(np.arange(len(probes.sites)) // _BLOCK % stride == 0)
        self.model = model
        self.free = free
        self.size = len(some.sites)
        self.median = np.median(some.lrr)
        # One chain is quicker than many short ones, and its few steps across chromosomes weigh nothing.
        self.readings = Readings(*map(np.concatenate, zip(*_readings(some), strict=True)))

    def loglik(self, point: Floats) -> float:
        return Tables(self.model, *point).chain(self.readings).loglik()

    def with_gradient(self, point: Floats) -> tuple[float, Floats]:
        here = self.loglik(point)
        gradient = np.zeros(2)
        gradient[self.free] = [(here - self.loglik(point - nudge)) / _NUDGE for nudge in _NUDGE * np.eye(2)[self.free]]
        return here, gradient

    def scan_baselines(self, point: Floats, threads: int) -> float:
        """At a known purity the BAF bands tell the states, so a start on the wrong band of LRR can be seen."""
        baselines = [point[1], *(self.median + _BASELINES)]
        logliks = thread_map(self.loglik, [np.array([point[0], baseline]) for baseline in baselines], threads)
        logliks[0] += _CLEAR_GAIN * self.size
        return float(baselines[np.argmax(logliks)])


def _summarise(estimate: Estimate, estimated: frozenset[str], ploidy: float, criteria: dict[str, Any]) -> Summary:
    purity = estimate.purity
    error = estimate.errors[0] if "purity" in estimated else 0
    return Summary(
        purity=purity,
        purity_interval=None if error is None else purity_interval(purity, error),
        ploidy=ploidy,
        converged=estimate.converged,
        parameters={"purity": purity, "normal_fraction": round(1 - purity, 12), "lrr_baseline": estimate.lrr_baseline},
        standard_errors=dict(zip(("purity", "lrr_baseline"), estimate.errors, strict=True)),
        **criteria,
    )
