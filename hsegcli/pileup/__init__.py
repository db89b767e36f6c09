"""Alignments to counts. `run.pileup` is the interface; this module stays light, as every `call` imports it."""

import zlib
from pathlib import Path


def is_alignment(path: Path) -> bool:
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
