"""A plain, gzip, BGZF or bzip2 text file as blocks of whole lines; and what a file's first bytes say of it."""

import bz2
import os
import re
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from isal import igzip, isal_zlib
lazy from numpy.typing import NDArray

from hsegcli.errors import HsegError
from hsegcli.text import BGZF_END, BGZF_HEAD

BLOCK = 1 << 20
MAX_LINE = 4 << 20  # a Full Data Table of 10,000 samples has a header of about 1 MB
CUT_SHORT = "the file is cut short or damaged; copy or make it again"


class Spans(NamedTuple):
    """Texts, as places in one array of bytes."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]

    @classmethod
    def of(cls, texts: Any) -> Spans:
        """From a pyarrow array."""
        _, offsets, data = texts.buffers()
        edges = np.frombuffer(offsets, np.int32, texts.offset + len(texts) + 1)[texts.offset :]
        return cls(np.frombuffer(data or b"", np.uint8), edges[:-1], edges[1:])


def read_blocks(path: Path, size: int | None = None) -> Iterator[bytes]:
    """Only the last block can lack a line end. Lines end in LF, CRLF or CR."""
    size, rest = min(size or BLOCK, MAX_LINE), b""
    with _open(path) as stream:
        try:
            chunk = stream.read(size).removeprefix(b"\xef\xbb\xbf")
            _check_text(path, chunk)
            while chunk:
                end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
                if len(rest) + (chunk.find(chunk[end - 1 : end]) if end else len(chunk)) > MAX_LINE:
                    raise HsegError(f"{path}: a line is longer than the limit of {MAX_LINE >> 20} MB; is it a table?")
                if end:
                    yield b"".join((rest, memoryview(chunk)[:end]))
                rest = chunk[end:] if end else rest + chunk
                chunk = stream.read(size)
        except (EOFError, OSError, isal_zlib.error) as error:  # type: ignore[misc]
            if getattr(error, "errno", None):  # the system's, and not that of a damaged stream
                raise
            raise HsegError(f"{path}: {CUT_SHORT}") from None
    if rest:
        yield rest


def is_alignments(path: Path) -> bool:
    """Whether the file is a BAM or CRAM, by its first bytes; a damaged one is still known by its name."""
    if path.suffix.lower() in (".bam", ".cram"):
        return True
    return path.is_file() and first_bytes(path) in (b"BAM\1", b"CRAM")


def first_bytes(path: Path) -> bytes:
    """The four bytes that tell a file's format, inflated if it is gzipped."""
    with path.open("rb") as file:
        start = file.read(4096)
    try:
        return zlib.decompressobj(wbits=31).decompress(start, 4)
    except zlib.error:
        return start[:4]


def is_bgzf(head: bytes) -> bool:
    return head[:4] == BGZF_END[:4] and head[10:16] == BGZF_END[10:16] and len(head) >= BGZF_HEAD


def lacks_bgzf_end(file: BinaryIO) -> bool:
    """BGZF that is cut between two of its blocks is still valid gzip."""
    return tail(file, len(BGZF_END)) != BGZF_END


def tail(file: BinaryIO, size: int) -> bytes:
    return os.pread(file.fileno(), size, max(os.fstat(file.fileno()).st_size - size, 0))


def _open(path: Path) -> Any:
    mode = path.stat().st_mode
    if not stat.S_ISREG(mode):
        what = "a folder" if stat.S_ISDIR(mode) else "a pipe or device, which cannot be read twice"
        raise HsegError(f"{path}: this is {what}; give a file, plain or gzipped")
    with path.open("rb") as stream:
        start = stream.read(BGZF_HEAD)
        if is_bgzf(start) and lacks_bgzf_end(stream):
            raise HsegError(f"{path}: {CUT_SHORT}")
    if re.match(rb"BZh[1-9]1AY&SY", start):
        return bz2.open(path)
    return igzip.open(path) if start[:2] == BGZF_END[:2] else path.open("rb")


def _check_text(path: Path, start: bytes) -> None:
    if b"\0" in start[:4096]:
        raise HsegError(
            f"{path}: this is not UTF-8 text (binary, a workbook, zip, xz or UTF-16); save it as a UTF-8 table"
        )
