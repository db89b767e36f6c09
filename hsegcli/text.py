"""The one table writer: tabs, gzip by suffix, the same bytes on every run, and text that stays text."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from isal import igzip

from hsegcli.files import replacing


def write_bytes(path: Path, chunks: Iterable[bytes]) -> None:
    """The file appears whole or not at all."""
    with replacing(path) as aside, aside.open("wb") as file:
        if path.suffix == ".gz":
            with igzip.IGzipFile(filename="", mode="wb", fileobj=file, mtime=0) as packed:
                packed.writelines(chunks)
        else:
            file.writelines(chunks)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_bytes(path, (f"{line}\n".encode() for line in lines))


def write_table(path: Path, header: Sequence[str] | None, rows: Iterable[Iterable[Any]]) -> None:
    write_lines(path, ("\t".join(map(cell, row)) for row in chain([header] if header else [], rows)))


def cell(value: Any) -> str:
    """None and NaN are NA, and fractions have six digits. Text that a spreadsheet would run gets a leading `'`."""
    if isinstance(value, str):
        return _text(value)
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return "NA" if math.isnan(value) else f"{value + 0.0:.6g}"
    if isinstance(value, int):
        return str(value).lower()
    return "NA" if value is None else _text(str(value))


def _text(text: str) -> str:
    text = text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)
    if text.lstrip().startswith(("=", "+", "-", "@")) and not text[1:].replace(".", "", 1).isdecimal():
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
