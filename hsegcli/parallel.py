"""Threads whose number changes no result."""

import os
from collections.abc import Callable, Iterable
lazy from concurrent.futures import ThreadPoolExecutor


def available_cpus() -> int:
    """The CPUs that this process may use, so that a batch job stays inside its allocation."""
    return os.process_cpu_count() or 1


def thread_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """Results in the order of the items, so that sums over them do not depend on `threads`."""
    if threads == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
