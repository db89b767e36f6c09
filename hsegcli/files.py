"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hsegcli.errors import HsegError


@contextmanager
def hidden_beside(path: Path) -> Iterator[Path]:
    """Yield a hidden path of this caller's own, for what is to become `path`. It is removed when the block ends."""
    if path.exists() and not path.is_file():
        raise HsegError(f"{path}: this is a folder, pipe or device; name a file for the output")
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{os.urandom(6).hex()}.{path.name}")
    try:
        yield aside
    finally:
        aside.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and rename it to `path` if the block ends without an error."""
    with hidden_beside(path) as aside:
        yield aside
        aside.replace(path)


def protect(out: Path, *inputs: Path | None) -> None:
    """A slip with -o must not cost the user an input."""
    if out.is_file() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise HsegError(f"{out}: the output would replace this input; change -o, or rename the input")
