"""Remarks that do not stop a command, and the guard on its output."""

from collections.abc import Iterable
from pathlib import Path

import click

from hsegcli.errors import HsegError


def protect(out: Path, *inputs: Path | None) -> None:
    """A slip with -o must not cost the user an input."""
    if out.is_file() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise HsegError(f"{out}: the output would replace this input; change -o, or rename the input")


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"hsegcli: {' '.join(note.splitlines())}", err=True)
