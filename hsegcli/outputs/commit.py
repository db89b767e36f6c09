"""Puts one run's files in place, so that a summary only ever stands beside the files of its own run.

A lock may cover only one node, as on Lustre under `localflock`, so nothing here depends on it. A run changes the
sample's files only by renames into or out of a folder of its own, and first deletes the folders of all other runs.
Of two runs, at least one sees the other's folder; and once that is deleted, its run can change nothing more, and
starts again. A killed run therefore blocks no other, and its files are cleared.
"""

import errno
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hsegcli.errors import HsegError
from hsegcli.results.store import SUMMARY

type Writer = Callable[[Path], object]
ATTEMPTS = 50
_OVERTAKEN = (errno.ENOENT, errno.ESTALE, errno.ENOTEMPTY, errno.EEXIST)  # as another run deletes or fills a folder


def commit(out: Path, name: str, writers: Mapping[str, Writer], stale: Sequence[str]) -> None:
    """Writes `out/name.suffix` for each of `writers`, and removes the `stale` suffixes that have no writer.

    A writer is called again if a run on another node overtakes this one.
    """
    try:
        out.mkdir(parents=True, exist_ok=True)
        with _taking_turns(out / f".{name}.lock"):
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    return _write_and_place(out, name, writers, stale)
                except OSError as error:
                    if error.errno not in _OVERTAKEN or attempt == ATTEMPTS:
                        raise
    except OSError as error:
        remedy = "free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "choose another folder with -o"
        raise HsegError(f"{out}: cannot write the results ({error.strerror}); {remedy}") from error


def _write_and_place(out: Path, name: str, writers: Mapping[str, Writer], stale: Sequence[str]) -> None:
    with _own_folder(out / f".{name}.writing") as own:
        for suffix, write in writers.items():
            write(own / suffix)
        for suffix in writers:
            (own / suffix).stat()  # a writer may have made the folder anew, after another run deleted it
        discarded = own / "discarded"
        discarded.touch()  # so that a rename onto it cannot take a user's folder
        for other in set(own.parent.iterdir()) - {own}:
            shutil.rmtree(other)
        for suffix in (SUMMARY, *(suffix for suffix in stale if suffix not in writers)):
            with suppress(FileNotFoundError):
                (out / f"{name}.{suffix}").replace(discarded)
        for suffix in sorted(writers, key=lambda suffix: suffix == SUMMARY):
            (own / suffix).replace(out / f"{name}.{suffix}")


@contextmanager
def _own_folder(runs: Path) -> Iterator[Path]:
    own = runs / os.urandom(8).hex()
    try:
        own.mkdir(parents=True)
        yield own
    finally:
        shutil.rmtree(own, ignore_errors=True)
        with suppress(OSError):  # it holds another run's folder
            runs.rmdir()


@contextmanager
def _taking_turns(lock: Path) -> Iterator[None]:
    """Spares the runs that share locks from overtaking one another. The lock ends with its process."""
    while True:
        with lock.open("a") as file:
            with suppress(OSError):  # a file system without locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if not _is_at(file.fileno(), lock):
                continue  # the last holder removed the file that we waited on
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)
            return


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except OSError as error:
        if error.errno not in _OVERTAKEN:
            raise
        return False
