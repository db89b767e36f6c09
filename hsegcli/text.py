"""The one table writer: tabs, gzip by suffix, the same bytes on every run, and text that stays text."""

import math
import struct
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from isal import igzip, isal_zlib

from hsegcli.files import replacing

BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
BGZF_HEAD = 18  # bytes; the last two hold the block's size
BGZF_BLOCK = 0xFF00


def write_bytes(path: Path, chunks: Iterable[bytes]) -> None:
    """The file appears whole or not at all."""
    with replacing(path) as aside, aside.open("wb") as file:
        if path.suffix == ".gz":
            with igzip.IGzipFile(filename="", mode="wb", fileobj=file, mtime=0) as packed:
                packed.writelines(chunks)
        else:
            file.writelines(chunks)


def write_indexable(path: Path, lines: Iterable[bytes]) -> None:
    """As `write_bytes`, but a name that ends in .gz or .bgz gets BGZF, which tabix can index."""
    with replacing(path) as aside, aside.open("wb") as file:
        writer = BgzfWriter(file) if path.suffix in (".gz", ".bgz") else file
        for line in lines:
            writer.write(line)
        writer.close()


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


def one_line(text: str) -> str:
    """With a space for each tab, line break or other letter that does not print."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def _text(text: str) -> str:
    text = one_line(text)
    if text.lstrip().startswith(("=", "+", "-", "@")) and not text[1:].replace(".", "", 1).isdecimal():
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


class BgzfWriter:
    """Cuts blocks at fixed sizes, so that the bytes do not depend on how the text was handed over."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._rest = bytearray()

    def write(self, data: bytes) -> None:
        self._rest += data
        while len(self._rest) >= BGZF_BLOCK:
            self._write_block(self._rest[:BGZF_BLOCK])
            del self._rest[:BGZF_BLOCK]

    def close(self) -> None:
        if self._rest:
            self._write_block(self._rest)
        self._file.write(BGZF_END)

    def _write_block(self, text: bytearray) -> None:
        body = isal_zlib.compress(text, 2, -15) + struct.pack("<II", isal_zlib.crc32(text), len(text))
        self._file.write(BGZF_END[: BGZF_HEAD - 2] + struct.pack("<H", BGZF_HEAD + len(body) - 1) + body)
