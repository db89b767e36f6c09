"""BAI, CSI and CRAI files, reduced to what a reader that goes forward needs: where to start for a position."""

import struct
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from isal import igzip, isal_zlib

from hsegcli.data import Ints

_BAI_SHIFT, _BAI_DEPTH = 14, 5
_BAI_BIN, _CSI_BIN = struct.Struct("<II"), struct.Struct("<IqI")
_COUNT, _OFFSET = struct.Struct("<I"), struct.Struct("<q")
POSITION_BITS = 2**32 - 1  # of a place


class Index:
    """Marks, in order: no read that reaches `places[i]` or beyond is stored before the virtual offset `offsets[i]`.

    `last` is a BAM's virtual offset after its last placed read, or the offset of a CRAM's last container.
    """

    def __init__(self, contigs: Ints, positions: Ints, offsets: Ints, last: int) -> None:
        """Each contig needs a mark at 0. Indexes may give 0 for a stretch without reads; the mark before then holds."""
        places = place(contigs, positions.clip(0, POSITION_BITS))
        order = np.argsort(places, kind="stable")
        values, ranks = np.unique(offsets[order], return_inverse=True)
        highest_so_far = np.maximum.accumulate(place(contigs[order], ranks)) & POSITION_BITS  # within each contig
        self.places, self.offsets, self.last = places[order], values[highest_so_far], last
        self.contigs: set[int] = set(contigs.tolist())  # that have reads
        self.in_order = bool((np.diff(self.offsets) >= 0).all())  # the contigs are stored as the header lists them

    def offset(self, contig: int, position: int) -> int:
        return self.offsets.data[bisect_right(self.places.data, place(contig, position)) - 1]


def place(contig: Any, position: Any) -> Any:
    """One number that sorts as the pair does; of whole numbers, or of arrays."""
    return contig << 32 | position


def find_indexes(path: Path, read: Callable[[Path], Index], suffixes: tuple[str, ...]) -> Iterator[tuple[Path, Index]]:
    """The readable ones of `x.bam.bai` and `x.bai`, beside the file or, if it is a link, beside its target."""
    files = (path, path.resolve())
    names = (file.with_name(name + suffix) for file in files for suffix in suffixes for name in (file.name, file.stem))
    for name in dict.fromkeys(names):
        try:
            yield name, read(name)
        except OSError, EOFError, ValueError, OverflowError, struct.error, isal_zlib.error:  # type: ignore[misc]
            continue


def read_bam_index(path: Path) -> Index:
    data = path.read_bytes()
    index = _read_bai(data) if data.startswith(b"BAI\1") else _read_csi(igzip.decompress(data))
    if not ((index.offsets > 0) & (index.offsets <= index.last)).all():
        raise ValueError(path)
    return index


def _read_bai(data: bytes) -> Index:
    """Each contig has its bins, and then an offset for each tile of 16 kb."""
    bins = array("q")
    tiles = bytearray()
    sizes = []
    at = 8
    for contig in range(_COUNT.unpack_from(data, 4)[0]):
        before = len(bins)
        at = _read_bins(data, at, _BAI_BIN, _BAI_DEPTH, contig, bins)
        (count,) = _COUNT.unpack_from(data, at)
        sizes.append(count if len(bins) > before else 0)
        tiles += data[at + 4 : at + 4 + 8 * sizes[-1]]
        at += 4 + 8 * count
    if at > len(data):
        raise EOFError
    counts = np.array(sizes, np.int64)
    contigs = np.repeat(np.arange(len(counts)), counts)
    numbers = np.arange(len(contigs)) - (counts.cumsum() - counts)[contigs]
    return _with_first_chunks(bins, contigs, numbers << _BAI_SHIFT, np.frombuffer(tiles, "<i8"))


def _read_csi(data: bytes) -> Index:
    """Each bin has an offset of its own."""
    magic, shift, depth, extra = struct.unpack_from("<4sIII", data)
    if magic != b"CSI\1" or shift + 3 * depth > 62:
        raise ValueError(magic)
    bins = array("q")
    at = 20 + extra
    for contig in range(_COUNT.unpack_from(data, at - 4)[0]):
        at = _read_bins(data, at, _CSI_BIN, depth, contig, bins)
    contigs, numbers, offsets, _, _ = _columns(bins)
    firsts = (8 ** np.arange(depth + 1) - 1) // 7  # the number of each level's first bin
    level = firsts.searchsorted(numbers, "right") - 1
    positions = (numbers - firsts[level]) << (shift + 3 * (depth - level))
    return _with_first_chunks(bins, contigs, positions, offsets)


def _read_bins(data: bytes, at: int, head: struct.Struct, depth: int, contig: int, bins: array[int]) -> int:
    """Adds the `_columns` of one contig's bins to `bins`, and returns where they end."""
    real_bins = (8 ** (depth + 1) - 1) // 7
    (count,) = _COUNT.unpack_from(data, at)
    at += 4
    for _ in range(count):
        fields = head.unpack_from(data, at)
        number, chunks = fields[0], fields[-1]
        first_chunk = at + head.size
        at = first_chunk + 16 * chunks
        if number < real_bins and chunks:
            (start,) = _OFFSET.unpack_from(data, first_chunk)
            (end,) = _OFFSET.unpack_from(data, at - 8)
            bins.extend((contig, number, fields[1], start, end))
    return at


def _columns(bins: array[int]) -> Ints:
    """Of each bin: its contig, its number, CSI's offset, the start of its first chunk and the end of its last."""
    return np.array(bins, np.int64).reshape(-1, 5).T


def _with_first_chunks(bins: array[int], contigs: Ints, positions: Ints, offsets: Ints) -> Index:
    """Adds a mark at each contig's start."""
    bin_contigs, _, _, starts, ends = _columns(bins)
    with_reads, first_bins = np.unique(bin_contigs, return_index=True)
    firsts = with_reads, np.zeros_like(with_reads), np.minimum.reduceat(starts, first_bins)
    contigs, positions, offsets = np.hstack([firsts, (contigs, positions, offsets)])
    return Index(contigs, positions, offsets, int(ends.max(initial=0)))


def read_cram_index(path: Path) -> Index:
    """The marks only balance the work: htslib does the seeking."""
    slices = np.array(list(map(int, igzip.decompress(path.read_bytes()).split())), np.int64).reshape(-1, 6)
    contigs, starts, _, containers, _, _ = slices[slices[:, 0] >= 0].T
    positions = starts - 1
    positions[np.unique(contigs, return_index=True)[1]] = 0
    return Index(contigs, positions, containers << 16, int(slices[:, 3].max(initial=0)))
