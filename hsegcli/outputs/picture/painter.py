"""A second process that loads matplotlib during the fit, and draws while the tables are written.

Loading it takes as long as fitting an exome, and holds the GIL, so a thread would gain nothing.
"""

import io
import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from hsegcli.errors import HsegError, describe
lazy from hsegcli.results.profile import Profile


class Painter:
    """Each profile is given to `begin`, and its picture is then written by `save`."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._answer: bytes | str | None = None  # the PNG, or why there is none

    def begin(self, profile: Profile) -> Profile:
        self._answer = None
        if profile.segments:
            with suppress(ConnectionError):  # `save` tells of it
                self._pipe.send(replace(profile, calls=partial(iter, ())))  # it needs no posteriors
        return profile

    def save(self, path: Path) -> None:
        """May be called again for the same picture."""
        try:
            self._answer = self._answer or self._pipe.recv()
        except EOFError, ConnectionError:
            raise HsegError("the process that draws the picture was killed; --threads 1 does without it") from None
        if not isinstance(self._answer, bytes):
            raise HsegError(f"cannot draw the picture: {self._answer}")
        path.write_bytes(self._answer)


@contextmanager
def painter() -> Iterator[Painter]:
    """Forks, so it is for a process that has started no thread yet."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_paint, args=(theirs, ours))
    process.start()
    theirs.close()
    try:
        yield Painter(ours)
    finally:
        process.kill()
        process.join()
        ours.close()


def _paint(pipe: Connection, other_end: Connection) -> None:
    """Touches no file, and ends when the pipe closes, as it does even if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    other_end.close()
    from hsegcli.outputs.picture.page import write_picture  # now, where a lazy import would wait for a profile

    with suppress(EOFError, OSError):
        while True:
            profile = pipe.recv()
            png = io.BytesIO()
            try:
                write_picture(profile, png)
            except Exception as error:
                pipe.send(describe(error))
            else:
                pipe.send(png.getvalue())
