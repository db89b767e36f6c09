"""Segments that know no copy numbers, and the sample's own biases and noise, each measured with the other's help."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.junctions import Junctions
from hsegcli.infer.loci import LocusModel, Signals
from hsegcli.infer.merge import merge_blocks
from hsegcli.model.segments import Summaries, summarise
from hsegcli.model.settings import SearchModel
from hsegcli.runs import even_edges, to_rows
from hsegcli.signal.alleles import minor_of
from hsegcli.signal.bias import Trend
from hsegcli.signal.observations import Observations
from hsegcli.signal.track import Track, depth_bias, measure

CLEAR_BREAK = 11.0  # log-likelihood ratios
LIKELY_BREAK = 6.0
FIRST_WAVES = 0.2  # of what is measured as waves before any break is known
WAVE_SHARE = 0.3  # of a wave that the chain takes out: it has soaked up part of any event that the segments miss
ROWS_A_BREAK = 500  # fewer new breaks than one in so many observations leave the noise as it was
WAVE_DRIFT = 0.06  # of logR
OWN_STATES = 32
SAME_LOGR, SAME_ANGLE = 0.06, 0.025  # segments this close share a state of the chain
FOCAL_LEVELS = np.array([-4, -2.8, -2, -1.4, -1, -0.7, -0.45, -0.25, 0.3, 0.55, 0.85, 1.25, 1.8, 2.5, 3.5, 5])
FOCAL_SHARE = 0.25
JUNCTION_ROUNDS = 2


class Segmentation(NamedTuple):
    track: Track
    edges: Ints
    rounds: int
    converged: bool
    junctions: Junctions | None = None


def segment(observations: Observations, choices: list[list[Trend]], model: SearchModel, threads: int) -> Segmentation:
    """Breaks that are not yet found pass for noise, so that is measured again while more turn up."""
    trends, edges = _first_segments(observations, choices)
    rounds, converged = 0, False
    while not converged and rounds < max(model.max_iter, 1):
        alleles = observations.alleles.calibrated(edges)
        track = measure(observations, alleles, depth_bias(observations, trends, edges), edges)
        before = len(edges)
        edges = merge_blocks(track, LIKELY_BREAK)
        if not model.max_iter:
            break
        edges = _decode(track, edges, model, threads)
        rounds += 1
        converged = len(edges) - before < max(before / 4, len(track.logr) / ROWS_A_BREAK)
    return Segmentation(track, edges, rounds, converged)


def with_junctions(found: Segmentation, junctions: Junctions, model: SearchModel, threads: int) -> Segmentation:
    """Repeats the last decoding, with a break likely at each end of a variant.

    At first every break is taken to lie at one. How many do is then learnt, so false variants get little weight.
    """
    track, edges = found.track, found.edges
    if not junctions or not model.max_iter:
        return found._replace(junctions=junctions)
    bounds, blocks = track.observations.bounds, merge_blocks(track, LIKELY_BREAK)
    junctions = junctions.expecting(len(edges) - len(bounds))
    for _ in range(JUNCTION_ROUNDS):
        edges = _decode(track, blocks, model, threads, junctions)
        junctions = junctions.learnt(edges[~np.isin(edges, bounds)])
    return found._replace(edges=edges, junctions=junctions)


def _first_segments(observations: Observations, choices: list[list[Trend]]) -> tuple[list[Trend], Ints]:
    """Of several sets of trends, the one that explains most; and the clear breaks that are left without it."""
    bounds = observations.bounds
    windows = even_edges(bounds, max(50, len(observations.logr) // 500))
    biases = [depth_bias(observations, trends, windows) for trends in choices]
    best = int(np.argmax([bias.var() for bias in biases])) if choices[1:] else 0
    track = measure(observations, observations.alleles, biases.pop(best), bounds)
    track = replace(track, waves=track.waves._replace(variance=track.waves.variance * FIRST_WAVES))
    return choices[best], merge_blocks(track, CLEAR_BREAK)


def _decode(track: Track, edges: Ints, model: SearchModel, threads: int, junctions: Junctions | None = None) -> Ints:
    """Decodes every observation, which moves breaks to their place and finds the short events.

    The chain's states are the signals that the segments show, and a ladder of levels for events that none shows yet.
    """
    segments = summarise(track, edges)
    states, nearest = _own_signals(segments)
    length = min(model.segment_length, segments.length.mean())
    logr = _levelled(track, edges, segments.logr, segments.logr - states.logr[nearest])
    found = LocusModel(track, logr, _with_focal_levels(states), length, junctions).edges(threads)
    support = junctions.support(len(track.logr)) if junctions else None
    return merge_blocks(track, LIKELY_BREAK, found, support=support)


def _levelled(track: Track, edges: Ints, levels: Floats, offsets: Floats) -> Floats:
    """logR less a share of the waves about each segment's level, and less the segment's offset from its state."""
    waves = track.waves.estimate(track.robust - to_rows(levels.astype(np.float32), edges), track.weights)
    logr = track.logr - WAVE_SHARE * waves
    logr -= to_rows(offsets.astype(np.float32), edges)
    return logr


def coarse(track: Track, edges: Ints) -> Ints:
    """The segments that are scored. Waves cut a long event into short pieces, which would each count for too little."""
    return merge_blocks(track, LIKELY_BREAK, edges, WAVE_DRIFT)


def centre_breaks(
    track: Track, edges: Ints, segments: Summaries, model: SearchModel, junctions: Junctions | None = None
) -> Ints:
    states, nearest = _own_signals(segments, most=200)
    return LocusModel(track, track.logr, states, model.segment_length, junctions).centred(edges, nearest)


def _own_signals(segments: Summaries, most: int = OWN_STATES) -> tuple[Signals, Ints]:
    """The signals of the largest segments that differ from one another; and which is nearest to each segment."""
    points = np.c_[np.arcsinh(segments.logr) / SAME_LOGR, segments.angle / SAME_ANGLE]
    distance = np.full(len(points), np.inf)
    nearest = np.zeros(len(points), int)
    leaders: list[int] = []
    while len(leaders) < most and (distance > 1).any():
        leader = int(np.argmax(segments.rows * (distance > 1)))
        to_leader = np.hypot(*(points - points[leader]).T)
        nearest[to_leader < distance] = len(leaders)
        distance = np.minimum(distance, to_leader)
        leaders.append(leader)
    shares = np.sqrt(np.bincount(nearest, segments.rows))
    minor = np.where(segments.information > 0, minor_of(segments.angle), np.nan)
    return Signals(segments.logr[leaders], np.zeros(len(leaders)), minor[leaders], shares / shares.sum()), nearest


def _with_focal_levels(own: Signals) -> Signals:
    count = len(FOCAL_LEVELS)
    ladder = Signals(
        FOCAL_LEVELS, np.gradient(FOCAL_LEVELS) / 4, np.full(count, np.nan), np.full(count, FOCAL_SHARE / count)
    )
    return Signals._make(map(np.concatenate, zip(own, ladder, strict=True)))
