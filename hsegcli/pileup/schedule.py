"""Spreads the reading over threads, and hands the results back in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from hsegcli.pileup.alignment import Alignment

Batch = TypeVar("Batch")
Result = TypeVar("Result")


class Schedule:
    def __init__(self, pool: ThreadPoolExecutor, threads: int) -> None:
        self._pool, self._threads = pool, threads
        self._latest: dict[Alignment, Future[Any]] = {}

    def map(
        self, read: Callable[[Alignment, Batch], Result], files: Sequence[Alignment], batches: Iterable[Batch]
    ) -> Iterator[tuple[Batch, list[Result]]]:
        """Each batch with its result for each file. Works only a few batches ahead, which bounds the memory."""
        ahead = -(-3 * (self._threads - 1) // len(files))
        pending: deque[tuple[Batch, list[Future[Result]]]] = deque()

        def collect(keep: int) -> Iterator[tuple[Batch, list[Result]]]:
            while len(pending) > keep:
                batch, futures = pending.popleft()
                yield batch, [future.result() for future in futures]

        for batch in batches:
            pending.append((batch, [self._submit(read, file, batch) for file in files]))
            yield from collect(ahead)
        yield from collect(0)

    def _submit(self, read: Callable[[Alignment, Batch], Result], file: Alignment, batch: Batch) -> Future[Result]:
        """A file without an index is read in turn. Its earlier job is running or done, as jobs start in order."""
        before = [self._latest[file]] if file.index is None and file in self._latest else []

        def job() -> Result:
            if before:
                before.pop().result()
            return read(file, batch)

        self._latest[file] = future = self._pool.submit(job)
        return future


@contextmanager
def scheduling(files: Sequence[Alignment], threads: int) -> Iterator[Schedule]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield Schedule(pool, threads)
    finally:
        for file in files:
            file.stopped = True
        pool.shutdown(cancel_futures=True)
