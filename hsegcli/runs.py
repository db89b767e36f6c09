"""Runs of consecutive rows. `edges` holds where each run starts, and where the last one ends."""

from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli._runs import first_highest, sum_runs, walk_runs, weighted_sums
from hsegcli.blockwise import Lazy, blocks
from hsegcli.data import Floats, Ints, Mask

ENOUGH_ROWS = 20_000  # for a quantile or a regression


def edges_at(changes: Mask, bounds: Ints) -> Ints:
    """`changes[k]` says that row k + 1 starts a run. So does each of `bounds`."""
    starts = np.concatenate([[True], changes, [True]])
    starts[bounds] = True
    return np.flatnonzero(starts)


def run_edges(path: Ints, bounds: Ints) -> Ints:
    """Runs of one value."""
    return edges_at(path[1:] != path[:-1], bounds)


def even_edges(bounds: Ints, size: int) -> Ints:
    """Runs of about `size` rows."""
    sizes = np.diff(bounds)
    pieces = np.maximum(sizes // size, 1)
    owner = np.repeat(np.arange(len(sizes)), pieces)
    rank = np.arange(len(owner)) - (np.cumsum(pieces) - pieces)[owner]
    return np.append(bounds[owner] + rank * sizes[owner] // pieces[owner], bounds[-1])


def edges_in_blocks(edges: Ints) -> list[Ints]:
    """The edges of a block of runs at a time. Each part ends with the next one's first."""
    return [edges[block.start : block.stop + 1] for block in blocks(len(edges) - 1)]


def run_of(rows: Ints, edges: Ints) -> Ints:
    """The run that holds each row."""
    return np.searchsorted(edges, rows, "right") - 1


def run_of_rising(rows: Ints, edges: Ints) -> Ints:
    """`run_of` for rows in rising order, in one pass. That is quicker where they are about as many as the runs."""
    return walk_runs(rows.astype(np.int32, copy=False), np.ascontiguousarray(edges, np.int64))


def run_sums(values: NDArray[Any], edges: Ints) -> Floats:
    return sum_runs(values.astype(np.result_type(values, np.float32), copy=False), edges)


def run_means(values: Floats, edges: Ints) -> Floats:
    return run_sums(values, edges) / np.diff(edges)


def weighted_means(values: Floats, weights: Floats, edges: Ints) -> Floats:
    weight, moment = weighted_sums(values, weights, edges)
    return moment / weight


def to_rows(values: NDArray[Any], edges: Ints) -> NDArray[Any]:
    """One value a run to one value a row."""
    return np.repeat(values, np.diff(edges), axis=0)


def lazy_rows(values: NDArray[Any], edges: Ints) -> Lazy:
    """`to_rows`, for only the rows that are asked for."""

    def values_at(rows: slice | Ints) -> NDArray[Any]:
        if isinstance(rows, slice):
            return to_rows(values, edges.clip(rows.start, rows.stop))
        return values[run_of(rows, edges)]

    return values_at


def rows_by_label(labels: Ints, count: int = 0) -> list[Ints]:
    """The rows with each label from 0, for at least `count` labels."""
    sizes = np.bincount(labels, minlength=count)
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])


def nearest(wanted: Mask, run: Ints) -> Ints:
    """Two by rows: the nearest wanted row of the same run at or before each, and at or after it; -1 if none."""
    rows = np.arange(len(wanted))
    before = np.maximum.accumulate(np.where(wanted, rows, 0))
    after = np.minimum.accumulate(np.where(wanted, rows, rows[-1])[::-1])[::-1]
    sides = np.array([before, after])
    return np.where(wanted[sides] & (run[sides] == run), sides, -1)


def best_rows(score: Ints, run: Ints) -> Ints:
    """The first row with the highest score in each run. `run` numbers each row's run, and never falls."""
    return first_highest(score.astype(np.int32, copy=False), run.astype(np.int64, copy=False))


def _thinning_step(length: int, most: int) -> int:
    return length // most + 1


def thinned(values: NDArray[Any], most: int = ENOUGH_ROWS) -> NDArray[Any]:
    """Evenly spaced rows, so that a cost does not grow with the genome."""
    return values[:: _thinning_step(len(values), most)]


def thinned_rows(length: int, most: int = ENOUGH_ROWS) -> Ints:
    """The rows that `thinned` keeps."""
    return np.arange(0, length, _thinning_step(length, most))


def thinned_where(marked: Mask, most: int = ENOUGH_ROWS) -> Ints:
    """`thinned(np.flatnonzero(marked))`, without ever holding all of those rows."""
    step = _thinning_step(int(np.count_nonzero(marked)), most)
    found, passed = [], 0
    for block in blocks(len(marked)):
        rows = np.flatnonzero(marked[block])
        found.append(block.start + rows[-passed % step :: step])
        passed += len(rows)
    return np.concatenate(found)


def sampled_quantile(values: NDArray[Any], share: float = 0.5) -> float:
    """Of the `thinned` values. np.quantile would read all of a genome's, and import numpy.ma, which is slow."""
    ordered = np.sort(thinned(values))
    return float(ordered[int(share * len(ordered))])
