"""From each locus's state to segments, and the figures that every fit reports from them."""

import math

import numpy as np

from hsegcli.chromosomes import is_autosome
from hsegcli.data import Floats, Ints, Loci, Mask, Probes
from hsegcli.results.profile import Segment, Signal
from hsegcli.results.subclones import mean_totals
from hsegcli.runs import run_means, run_of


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
        np.array(sites.names, object)[run_of(starts, sites.bounds)],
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
    """Mean total copies over all tumour cells and the autosomes, weighted by length."""
    counted = [segment for segment in segments if is_autosome(segment.chrom)] or segments
    return float(np.average(mean_totals(counted), weights=[segment.length for segment in counted]))


def information_criteria(loglik: float, parameters: int, observations: int) -> dict[str, float]:
    aic, bic = (price * parameters - 2 * loglik for price in (2, math.log(observations)))
    return {"loglik": loglik, "aic": aic, "bic": bic}
