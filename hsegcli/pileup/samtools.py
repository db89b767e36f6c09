"""The samtools inside pysam, for decoding CRAM and for indexing.

It runs in other processes, because it cannot run in two threads, and so that damaged input cannot crash this one.
They are kept and handed pipes, as a new process for each batch makes counting a small CRAM 70% slower.
It sees files only through links with plain names: htslib would take some names for addresses.
"""

import fcntl
import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

lazy import pysam

# glibc would hand each container's memory back to the system and fault it in again, a fifth of the decoding time.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}


class Failed(Exception):
    """Carries what samtools said."""


class _Worker:
    def __init__(self, folder: Path) -> None:
        self._link, theirs = socket.socketpair()
        environment = _KEEP_MEMORY | os.environ | {"REF_PATH": str(folder), "REF_CACHE": "", "TMPDIR": str(folder)}
        self._errors = folder / f"{self._link.fileno()}.log"
        with theirs, self._errors.open("ab") as log:
            command = [sys.executable, "-P", __file__]
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), stdout=log, stderr=log, env=environment)
        self._replies = self._link.makefile("rb")

    def start(self, arguments: tuple[str | Path, ...], descriptors: list[int]) -> None:
        os.truncate(self._errors, 0)
        socket.send_fds(self._link, [json.dumps(arguments, default=str).encode()], descriptors)

    def wait(self) -> None:
        reply = self._replies.readline()
        if failure := json.loads(reply) if reply else "samtools stopped":
            raise Failed(self._errors.read_text(errors="replace") + failure)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._replies.close()
        self._link.close()


class Samtools(ExitStack):
    """Starts a process when none is idle, and ends them all on leaving its block."""

    def __init__(self) -> None:
        super().__init__()
        self._folder: Path | None = None
        self._idle: list[_Worker] = []
        self._numbers = count()

    @property
    def folder(self) -> Path:
        self._folder = self._folder or Path(self.enter_context(TemporaryDirectory(prefix="hsegcli.")))
        return self._folder

    def scratch(self, suffix: str) -> Path:
        return self.folder / f"{next(self._numbers)}{suffix}"

    def link(self, path: Path, suffix: str) -> Path:
        link = self.scratch(suffix)
        link.symlink_to(path.absolute())
        return link

    def run(self, *arguments: str | Path) -> None:
        with self._worker() as process:
            process.start(arguments, [])

    @contextmanager
    def stream(self, *arguments: str | Path) -> Iterator[BinaryIO]:
        """The command's output. If it fails, that is the error, whatever the block made of its broken output."""
        reading, writing = os.pipe()
        with suppress(AttributeError, OSError):  # Linux only, and only a matter of speed
            fcntl.fcntl(reading, fcntl.F_SETPIPE_SZ, 1 << 20)
        with self._worker() as process, os.fdopen(reading, "rb") as output:
            with os.fdopen(writing, "wb"):
                process.start(arguments, [writing])
            try:
                yield output
            except Exception:
                if not output.read(1):
                    process.wait()
                raise
            while output.read(1 << 16):
                pass

    @contextmanager
    def _worker(self) -> Iterator[_Worker]:
        try:
            process = self._idle.pop()
        except IndexError:
            process = _Worker(self.folder)
            self.callback(process.close)
        yield process
        process.wait()
        self._idle.append(process)


def _serve() -> None:
    """The other end of a `_Worker`. Standard input is its socket."""
    link = socket.socket(fileno=os.dup(0))
    while True:
        request, descriptors, _, _ = socket.recv_fds(link, 1 << 16, 1)
        if not request:
            return
        command, *arguments = json.loads(request)
        outputs = [f"-o/dev/fd/{descriptor}" for descriptor in descriptors]
        try:
            getattr(pysam, command)(*outputs, *arguments, catch_stdout=False)
            failure = ""
        except pysam.SamtoolsError as error:
            failure = str(error)
        for descriptor in descriptors:
            os.close(descriptor)
        link.sendall(json.dumps(failure).encode() + b"\n")


if __name__ == "__main__":
    _serve()
