"""The breaks that a patient's samples share. They lie on the genome, so the samples need not have the same loci."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsegcli.chromosomes import canonical, natural_key
from hsegcli.data import Floats, Ints, Mask, Sites
from hsegcli.infer.merge import Runs, cheapest
from hsegcli.infer.segment import LIKELY_BREAK, WAVE_DRIFT
from hsegcli.model.constants import CONSTANTS
from hsegcli.results.profile import Segment
from hsegcli.runs import even_edges, run_of
from hsegcli.signal.track import Track

BLOCKS = 2000
SAMPLE_COST = 1.5  # of log-likelihood, for each further sample that changes at a break; noise alone gains 1


class Axis:
    """One number for each place in the genome: its chromosome's rank, times 2³², plus its position."""

    def __init__(self, sites: Sequence[Sites]) -> None:
        spellings = {canonical(name): name for own in reversed(sites) for name in own.names}
        self.names = sorted(spellings.values(), key=natural_key)
        self.origins = {canonical(name): rank << 32 for rank, name in enumerate(self.names)}

    def keys(self, sites: Sites) -> Ints:
        return sites.spread([self.origins[canonical(name)] for name in sites.names]) + sites.pos

    def starts(self, segments: Sequence[Segment]) -> Ints:
        return np.array([self.origins[canonical(segment.chrom)] + segment.start for segment in segments])

    def place(self, key: int) -> tuple[str, int]:
        rank, position = divmod(key, 1 << 32)
        return self.names[rank], position


def starts_chromosome(keys: Ints) -> Mask:
    """Which of these rising keys of an `Axis` are the first on their chromosome."""
    return np.diff(keys >> 32, prepend=-1) != 0


class Pieces(NamedTuple):
    """The shared pieces in which one sample has observations."""

    edges: Ints  # of its observations
    shared: Ints  # each one's number among all pieces


def pieces_of(keys: Ints, starts: Ints) -> Pieces:
    """`keys` are those of the sample's observations, and `starts` those at which the shared pieces start."""
    edges = np.append(np.searchsorted(keys, starts), len(keys))
    shared = np.flatnonzero(np.diff(edges))
    return Pieces(np.append(edges[shared], len(keys)), shared)


def shared_starts(axis: Axis, tracks: Sequence[Track], called: Ints) -> Ints:
    """Where the shared pieces start.

    The candidates are the breaks that each sample called alone, and the long events that the samples show only
    together. Where two samples put one break in slightly different places, the merge keeps the likelier.
    """
    keys = [axis.keys(track.observations.sites) for track in tracks]
    fixed = _fixed_starts(axis, tracks, keys)
    bounds = tracks[0].observations.bounds
    blocks = keys[0][even_edges(bounds, max(3, len(keys[0]) // BLOCKS))[:-1]]
    together = _merged(tracks, keys, np.union1d(fixed, blocks), fixed, WAVE_DRIFT)
    return _merged(tracks, keys, np.union1d(together, called), fixed, 0.0)


def nearest_starts(starts: Ints, keys: Ints) -> Mask:
    """Which of the starts are the nearest to one of these keys."""
    middles = (starts[1:] + starts[:-1]) // 2
    return np.bincount(np.searchsorted(middles, keys), minlength=len(starts)) > 0


def _fixed_starts(axis: Axis, tracks: Sequence[Track], keys: Sequence[Ints]) -> Ints:
    """Those of the chromosomes, and the places within one where the inherited copies change."""
    inner = [
        own[np.setdiff1d(track.observations.bounds, track.observations.sites.bounds)]
        for track, own in zip(tracks, keys, strict=True)
    ]
    return np.unique(np.concatenate([list(axis.origins.values()), *inner]))


def _merged(tracks: Sequence[Track], keys: Sequence[Ints], starts: Ints, fixed: Ints, drift: float) -> Ints:
    """The starts that one sample's costs alone, or all samples' together, make a likely break."""
    edges = [np.append(np.searchsorted(own, starts), len(own)) for own in keys]
    runs = [Runs(track, np.unique(own), drift) for track, own in zip(tracks, edges, strict=True)]
    while True:
        numbers = [_run_numbers(run, own) for run, own in zip(runs, edges, strict=True)]
        costs = np.array([np.append(run.costs(), 0)[own] for run, own in zip(runs, numbers, strict=True)])
        left = cheapest(np.where(np.isin(starts[1:], fixed), np.inf, _joint_costs(costs, starts)), LIKELY_BREAK)
        if not len(left):
            return starts
        for run, own in zip(runs, numbers, strict=True):
            run.merge(own[left][own[left] >= 0])
        starts = np.delete(starts, left + 1)
        edges = [np.delete(own, left + 1) for own in edges]


def _run_numbers(runs: Runs, edges: Ints) -> Ints:
    """For each inner edge, the sample's run that ends there; -1 if an empty piece on either side makes it idle."""
    filled = np.diff(edges) > 0
    return np.where(filled[:-1] & filled[1:], run_of(edges[:-2], runs.edges), -1)


def _joint_costs(costs: Floats, starts: Ints) -> Floats:
    """From samples by edges. Those of a short piece do not add up: it may be inherited, or the normal's own noise."""
    long = np.diff(starts, append=np.iinfo(np.int64).max) > CONSTANTS.longest_cnv
    together = (costs - SAMPLE_COST).sum(axis=0) + SAMPLE_COST
    return np.maximum(together * (long[1:] & long[:-1]), costs.max(axis=0))
