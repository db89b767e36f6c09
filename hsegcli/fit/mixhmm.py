"""MixHMM as published: Viterbi on each chromosome, at a purity and a baseline that are given or polished here."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Probes
from hsegcli.fit.published import diploid_only, flag_if_unaltered, path_segments, purity_interval
from hsegcli.fit.quasi_newton import Climber, covariance
from hsegcli.fit.segments import information_criteria, mean_ploidy
from hsegcli.models.mixhmm import MAX_MIXED_PURITY, MIN_PURITY, MixHMM, Readings, Tables
from hsegcli.models.states import parse_states
from hsegcli.options import Options
from hsegcli.parallel import thread_map
from hsegcli.profile import LocusCalls, Profile, Signal, Summary

_NAMES = ("purity", "lrr_baseline")
_POLISHING_PROBES = 15_000
_BASELINES = np.arange(-1.2, 0.61, 0.1)
_NUDGE = 1e-5


class Decoded(NamedTuple):
    loglik: float
    path: Ints
    posterior: Floats  # of the path's state
    classes: Ints


class Estimate(NamedTuple):
    purity: float
    lrr_baseline: float
    errors: tuple[float, float] | None  # 0 for a figure that is given; None when unknown
    converged: bool = True


def fit_mixhmm(probes: Probes, model: MixHMM, options: Options, estimated: frozenset[str] = frozenset()) -> Profile:
    """`options.purity` and `options.lrr_baseline` must be set; those named in `estimated` are only a start."""
    probes = diploid_only(probes, options.sex)
    estimate = _estimate(probes, model, options, estimated)
    tables = Tables(model, estimate.purity, estimate.lrr_baseline)
    parts = thread_map(lambda readings: _decode(tables, readings), _readings(probes), options.threads)
    path, posterior, classes = (np.concatenate([part[column] for part in parts]) for column in (1, 2, 3))
    signal = Signal(probes.sites, probes.lrr, probes.baf, "baf")
    germline_het = np.isin(classes, (1, 2)) & (tables.mixture.baf_mean[1] > tables.mixture.baf_mean[0])[path]
    segments, states = path_segments(signal, germline_het, tables.copies, path, posterior)
    criteria = information_criteria(sum(part.loglik for part in parts), len(estimated), len(path))
    summary = _summarise(estimate, mean_ploidy(segments), criteria)
    if "purity" in estimated:
        flag_if_unaltered(summary, segments)
    fitted = np.column_stack([tables.mixture.lrr_mean + estimate.lrr_baseline, tables.mixture.baf_mean[1]])

    def calls() -> Iterator[LocusCalls]:
        names, (major, minor) = tuple(state.name for state in parse_states(model.states)), tables.copies.T
        by_class = np.array([0 * major, minor, major, major + minor, np.where(major, -1, 0)])
        for (_, rows), readings in zip(probes.sites.chromosomes(), _readings(probes), strict=True):
            yield LocusCalls(
                rows, names, tables.chain(readings).posteriors().states, by_class[classes[rows], path[rows]]
            )

    return Profile(summary, signal, segments, fitted[states], calls)


def _readings(probes: Probes) -> Iterator[Readings]:
    for _, rows in probes.sites.chromosomes():
        frequency = None if probes.frequency is None else probes.frequency[rows]
        yield Readings.of(probes.sites.pos[rows], probes.lrr[rows], probes.baf[rows], frequency)


def _decode(tables: Tables, readings: Readings) -> Decoded:
    chain = tables.chain(readings)
    path, (loglik, states, _) = chain.best_path(), chain.posteriors()
    posterior = states[np.arange(len(path)), path].astype(np.float32)
    return Decoded(loglik, path, posterior, tables.classes(readings, path).astype(np.int8))


def _estimate(probes: Probes, model: MixHMM, options: Options, estimated: frozenset[str]) -> Estimate:
    """Climbs the model's own likelihood on evenly spaced probes. With a known purity, every baseline is tried."""
    assert options.purity is not None and options.lrr_baseline is not None
    point = np.array([options.purity, options.lrr_baseline])
    free = np.array(["purity" in estimated and options.purity < MAX_MIXED_PURITY, "lrr_baseline" in estimated])
    if not (free.any() and model.max_iter):
        return Estimate(options.purity, options.lrr_baseline, None if estimated else (0, 0), not free.any())
    stride = math.ceil(len(probes.sites) / _POLISHING_PROBES)
    thinned = probes.take(np.arange(len(probes.sites)) % stride == 0)
    # One chain is quicker than many short ones, and its rare steps across chromosomes weigh nothing.
    readings = Readings(*map(np.concatenate, zip(*_readings(thinned), strict=True)))

    def loglik(point: Floats) -> float:
        return Tables(model, *point).chain(readings).posteriors().loglik

    def objective(point: Floats) -> tuple[float, Floats]:
        here, gradient = loglik(point), np.zeros(2)
        gradient[free] = [(here - loglik(point - nudge)) / _NUDGE for nudge in _NUDGE * np.eye(2)[free]]
        return here, gradient

    if "purity" not in estimated:
        starts = [np.array([point[0], baseline]) for baseline in (point[1], *_BASELINES + np.median(thinned.lrr))]
        point = starts[int(np.argmax(thread_map(loglik, starts, options.threads)))]
    bounds = np.where(free[:, None], [(MIN_PURITY, MAX_MIXED_PURITY - 0.001), (-5, 5)], point[:, None])
    climber = Climber(bounds, 25.0 * len(thinned.sites), tolerance=0.05)
    point = climber.climb(objective, np.clip(point, *bounds.T), model.max_iter)
    inverse = covariance(lambda point: objective(point)[1], point, climber.inside(point), 5e-4)
    if inverse is None or ("purity" in estimated and not inverse[0, 0]):
        return Estimate(float(point[0]), float(point[1]), None, climber.converged)
    errors = math.sqrt(inverse[0, 0]), math.sqrt(inverse[1, 1])
    return Estimate(float(point[0]), float(point[1]), errors, climber.converged)


def _summarise(estimate: Estimate, ploidy: float, criteria: dict[str, Any]) -> Summary:
    purity, errors = estimate.purity, estimate.errors
    return Summary(
        purity=purity,
        purity_interval=purity_interval(purity, errors[0]) if errors else None,
        ploidy=ploidy,
        converged=estimate.converged,
        parameters={"purity": purity, "normal_fraction": 1 - purity, "lrr_baseline": estimate.lrr_baseline},
        standard_errors={name: error or None for name, error in zip(_NAMES, errors or (0, 0), strict=True)},
        **criteria,
    )
