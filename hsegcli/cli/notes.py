"""Remarks that do not stop a command."""

from collections.abc import Iterable

import click


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"hsegcli: {' '.join(note.splitlines())}", err=True)
