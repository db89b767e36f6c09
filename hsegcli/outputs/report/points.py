"""A sample's signals on the page's axis, as few points as the page has room for."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints
from hsegcli.genome.builds import Build
from hsegcli.outputs.report.page import Figures
from hsegcli.outputs.signal import read_signal
from hsegcli.results.loci import LOCI, load_loci
from hsegcli.results.profile import GeneCall, Segment
from hsegcli.results.store import beside
from hsegcli.runs import even_edges, run_means


class Axis:
    """Chromosomes laid end to end, each as long as its build or its last position says."""

    def __init__(self, ends: dict[str, int], build: Build | None) -> None:
        self.spans: dict[str, tuple[int, int]] = {}
        start = 0
        for chrom, end in ends.items():
            length = max(end, build.lengths.get(canonical(chrom), 0) if build else 0)
            self.spans[chrom] = start, start + length
            start += length

    def edges(self, stretches: Iterable[Segment | GeneCall]) -> Ints:
        """Stretches by 2: the place before each, and its last place."""
        known = (one for one in stretches if one.chrom in self.spans)
        places = [self.spans[one.chrom][0] + position for one in known for position in (one.start - 1, one.end)]
        return np.array(places, np.int64).reshape(-1, 2)


def describe_chromosomes(spans: dict[str, tuple[int, int]]) -> list[Figures]:
    return [
        {"name": name, "canonical": canonical(name), "from": start, "to": end} for name, (start, end) in spans.items()
    ]


class Tracks(NamedTuple):
    logr: Figures
    allelic: Figures
    fitted: list[tuple[float, float]]  # each segment's level on both


def read_tracks(path: Path, segments: list[Segment], genes: list[GeneCall], axis: Axis, points: int) -> Tracks:
    """logR is averaged down to about `points`, and no mean crosses the end of a segment or of one of `genes`."""
    signal = read_signal(path)
    x: Ints = signal.sites.spread([axis.spans[chrom][0] for chrom in signal.sites.names]) + signal.sites.pos
    edges = axis.edges(segments)
    first = np.searchsorted(x, edges[:, 0], "right").clip(max=len(x) - 1)
    fitted = np.column_stack([signal.fitted_logr[first], signal.fitted_allelic[first]]).astype(float).round(3).tolist()
    exact = _exact_logr(beside(path, LOCI), segments, axis) or (x, signal.logr)
    logr = _encode(*_means(*exact, np.concatenate([edges, axis.edges(genes)]), points))
    known = np.flatnonzero(np.isfinite(signal.allelic))
    known = known[:: 2 * len(known) // points + 1]
    allelic = _encode(x[known], signal.allelic[known])
    if signal.kind == "baf":
        return Tracks(logr | {"label": "LRR"}, allelic | {"label": "BAF", "mirror": 1, "range": [-0.05, 1.05]}, fitted)
    return Tracks(logr | {"label": "logR"}, allelic | {"label": "logOR", "mirror": 0}, fitted)


def _exact_logr(path: Path, segments: list[Segment], axis: Axis) -> tuple[Ints, Floats] | None:
    """A result of format 1 has only the bins."""
    if not path.exists():
        return None
    loci = load_loci(path, segments)
    starts = np.repeat([axis.spans[one.chrom][0] for one in segments], [one.loci for one in segments])
    starts += loci["pos"]
    return starts, loci["logr"]


def _means(x: Ints, values: Floats, breaks: Ints, points: int) -> tuple[Ints, Floats]:
    bounds = np.array(sorted({0, len(x), *np.searchsorted(x, breaks.ravel(), "right").tolist()}))
    edges = even_edges(bounds, -(-len(x) // points))
    return x[(edges[:-1] + edges[1:]) // 2], run_means(values, edges)


def _encode(x: Ints, values: Floats) -> Figures:
    """Small whole numbers pack best."""
    return {"steps": np.diff(x, prepend=0).tolist(), "hundredths": np.rint(100 * values).astype(int).tolist()}
