"""Measures a sample's own GC bias, waves and allelic noise, around a segmentation that knows no states."""

from dataclasses import replace

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.evidence import Calibrated
from hsegcli.infer.merge import merge_blocks
from hsegcli.runs import even_edges
from hsegcli.signal.gc import GcBias
from hsegcli.signal.noise import measure_waves, total_variance, without_outliers
from hsegcli.signal.observations import Observations

CLEAR_BREAK = 11.0  # log-likelihood ratios
LIKELY_BREAK = 7.0
FIRST_WAVES = 0.2


def calibrate(observations: Observations) -> tuple[Calibrated, Ints]:
    """The sample, and the edges of its segments."""
    gc = None if observations.gc is None else GcBias(observations.sites, observations.gc)
    edges = even_edges(observations.bounds, max(50, len(observations.logr) // 500))
    sample = _measure(observations, gc, edges, observations.bounds)
    # What has been measured as waves so far includes the breaks that are still to be found.
    sample = replace(sample, waves=sample.waves._replace(variance=sample.waves.variance * FIRST_WAVES))
    edges = merge_blocks(sample, CLEAR_BREAK)
    sample = _measure(replace(observations, alleles=observations.alleles.calibrated(edges)), gc, edges, edges)
    return replace(sample, balanced_angle=sample.observations.alleles.balanced_angle(edges)), merge_blocks(
        sample, LIKELY_BREAK
    )


def _measure(observations: Observations, gc: GcBias | None, gc_edges: Ints, wave_edges: Ints) -> Calibrated:
    logr: Floats = observations.logr
    if gc is not None:
        logr = logr - gc.fit(logr, 1 / observations.counting.clip(min=0.01), gc_edges)
    variance = total_variance(logr, observations.counting)
    robust, weights = without_outliers(logr, variance), np.float32(1) / variance
    waves = measure_waves(robust, weights, wave_edges)
    return Calibrated(observations=observations, logr=logr, robust=robust, weights=weights, waves=waves)
