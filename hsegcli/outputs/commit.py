"""Puts one run's files in place, so that a summary only ever stands beside the files of its own run."""

import errno
import fcntl
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hsegcli.errors import HsegError
from hsegcli.results.store import SUMMARY

Writer = Callable[[Path], object]


def commit(out: Path, name: str, writers: Mapping[str, Writer], stale: Iterable[str]) -> None:
    """Writes `out/name.suffix` for each of `writers`, and removes the `stale` suffixes that have no writer."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        with _workshop(out, name) as aside:
            for suffix, write in writers.items():
                write(aside / suffix)
            for suffix in (SUMMARY, *(suffix for suffix in stale if suffix not in writers)):
                (out / f"{name}.{suffix}").unlink(missing_ok=True)
            for suffix in sorted(writers, key=lambda suffix: suffix == SUMMARY):
                (aside / suffix).replace(out / f"{name}.{suffix}")
    except OSError as error:
        remedy = "free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "choose another folder with -o"
        raise HsegError(f"{out}: cannot write the results ({error.strerror}); {remedy}") from error


@contextmanager
def _workshop(out: Path, name: str) -> Iterator[Path]:
    """A hidden folder that only the holder of the sample's lock uses, so whatever is in it was left by a killed run."""
    with _locked(out / f".{name}.lock") as exclusive:
        aside = out / f".{name}.{'' if exclusive else os.urandom(6).hex()}partial"
        try:
            shutil.rmtree(aside, ignore_errors=True)
            aside.mkdir()
            yield aside
        finally:
            shutil.rmtree(aside, ignore_errors=True)


@contextmanager
def _locked(path: Path) -> Iterator[bool]:
    """Waits for the lock, which ends with its process. Yields False on a file system without locks."""
    while True:
        with path.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX)
                exclusive = True
            except OSError:
                exclusive = False
            try:
                if exclusive and not os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    continue
            except FileNotFoundError:
                continue  # the last holder removed the file that we waited on
            try:
                yield exclusive
            finally:
                path.unlink(missing_ok=True)
            return
