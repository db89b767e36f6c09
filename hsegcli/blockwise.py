"""Work on a genome's columns a block of rows at a time, so that its temporary arrays stay small and in the cache."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numpy as np
lazy from numpy.typing import NDArray

BLOCK = 1 << 15
type Lazy = Callable[[slice | NDArray[Any]], NDArray[Any]]  # a column's values at these rows, so it takes no memory


def reuse_freed_memory() -> None:
    """For a process that is ours alone. Asking the system for each temporary array is a tenth of an exome's time.

    glibc keeps freed memory up to the size of the largest block that it has given back, with a limit of 32 MB. So the
    second of these arrays lies in the heap, and numpy has asked for huge pages there.
    """
    for _ in range(2):
        np.empty(31 << 20, np.uint8)


def blocks(length: int) -> list[slice]:
    """At least one, which may be empty."""
    return [slice(start, min(start + BLOCK, length)) for start in range(0, max(length, 1), BLOCK)]


def lazy(column: NDArray[Any]) -> Lazy:
    return lambda rows: column[rows]


def in_blocks(values_at: Callable[[slice], NDArray[Any]], length: int) -> NDArray[Any]:
    """`values_at(slice(0, length))`, where no row's value depends on which others are asked for."""
    first, *others = blocks(length)
    head = values_at(first)
    values = np.empty(length, head.dtype)
    values[first] = head
    for rows in others:
        values[rows] = values_at(rows)
    return values


def rowwise[Function: Callable[..., NDArray[Any]]](function: Function) -> Function:
    """For a function whose positional arrays are columns of one length, and whose rows do not affect one another."""

    @wraps(function)
    def blockwise(*given: Any, **settings: Any) -> NDArray[Any]:
        def values_at(rows: slice) -> NDArray[Any]:
            return function(*(value[rows] if isinstance(value, np.ndarray) else value for value in given), **settings)

        return in_blocks(values_at, len(given[0]))

    return cast(Function, blockwise)
