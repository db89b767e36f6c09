"""From each locus's state to segments, and the figures that every fit reports from them."""

import math

import numpy as np

from hsegcli.chromosomes import is_autosome
from hsegcli.data import Floats, Ints, Loci, Mask, Probes
from hsegcli.profile import Segment, Signal


def run_edges(path: Ints, bounds: Ints) -> Ints:
    """Where each run of one state starts, and the last one's end. No run crosses one of `bounds`."""
    starts = np.ones(len(path) + 1, bool)
    starts[1:-1] = path[1:] != path[:-1]
    starts[bounds] = True
    return np.flatnonzero(starts)


def run_means(values: Floats, edges: Ints) -> Floats:
    return np.add.reduceat(values, edges[:-1], dtype=np.float64) / np.diff(edges)


def raw_signal(sample: Loci | Probes) -> Signal:
    if isinstance(sample, Loci):
        return Signal(sample.sites, sample.logr, sample.logor, "logor")
    return Signal(sample.sites, sample.lrr, sample.baf, "baf")


def make_segments(
    signal: Signal, het: Mask, edges: Ints, copies: Ints, cell_fraction: Floats, posterior: Floats
) -> list[Segment]:
    """`edges` are rows of the signal; `copies` (major, minor) and the rest have one row a segment."""
    sites, starts = signal.sites, edges[:-1]
    columns = (
        np.array(sites.names, object)[np.searchsorted(sites.bounds, starts, "right") - 1],
        sites.pos[starts],
        sites.pos[edges[1:] - 1],
        *copies.T,
        cell_fraction,
        posterior,
        np.diff(edges),
        np.add.reduceat(het, starts, dtype=np.int32),
        run_means(signal.logr, edges),
    )
    return [Segment(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def mean_ploidy(segments: list[Segment]) -> float:
    """Mean total copies over the autosomes, weighted by length."""
    counted = [segment for segment in segments if is_autosome(segment.chrom)] or segments
    return float(np.average([s.total for s in counted], weights=[s.end - s.start + 1 for s in counted]))


def information_criteria(loglik: float, parameters: int, observations: int) -> dict[str, float]:
    aic, bic = (price * parameters - 2 * loglik for price in (2, math.log(observations)))
    return {"loglik": loglik, "aic": aic, "bic": bic}
