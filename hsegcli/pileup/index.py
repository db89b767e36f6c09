"""BAI, CSI and CRAI files, reduced to what a reader that goes forward needs: where to start for a position."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from isal import igzip, isal_zlib

from hsegcli.data import Ints

_BAI_SHIFT, _BAI_DEPTH = 14, 5
_PAIR, _CSI_BIN, _OFFSET = struct.Struct("<II"), struct.Struct("<IqI"), struct.Struct("<q")


class Marks(NamedTuple):
    """No read that reaches `positions[i]` or beyond is stored before the virtual offset `offsets[i]`."""

    positions: Ints  # ascending, from 0
    offsets: Ints

    def offset(self, position: int) -> int:
        return int(self.offsets[self.positions.searchsorted(position, "right") - 1])


class Index(NamedTuple):
    marks: dict[int, Marks]  # of each contig that has reads
    last: int  # a BAM's virtual offset after its last placed read; the offset of a CRAM's last container


def find_indexes(path: Path, read: Callable[[Path], Index], suffixes: tuple[str, ...]) -> Iterator[tuple[Path, Index]]:
    """The readable ones of `x.bam.bai` and `x.bai`, beside the file or, if it is a link, beside its target."""
    files = (path, path.resolve())
    names = (file.with_name(name + suffix) for file in files for suffix in suffixes for name in (file.name, file.stem))
    for name in dict.fromkeys(names):
        try:
            yield name, read(name)
        except (OSError, EOFError, ValueError, OverflowError, struct.error, isal_zlib.error):  # type: ignore[misc]
            continue


def read_bam_index(path: Path) -> Index:
    data = path.read_bytes()
    if data.startswith(b"BAI\1"):
        at, shift, depth = 4, _BAI_SHIFT, _BAI_DEPTH
    else:
        data = igzip.decompress(data)
        magic, shift, depth, extra = struct.unpack_from("<4sIII", data)
        at = 16 + extra
        if magic != b"CSI\1" or shift + 3 * depth > 62:
            raise ValueError(path)
    marks, last, is_bai = {}, 0, at == 4
    contigs, at = struct.unpack_from("<I", data, at)[0], at + 4
    for contig in range(contigs):
        bins, at = _read_bins(data, at, is_bai, depth)
        if is_bai:
            offsets = np.frombuffer(data, "<i8", struct.unpack_from("<I", data, at)[0], at + 4)
            positions, at = np.arange(len(offsets)) << shift, at + 4 + offsets.nbytes
        if len(bins):
            if not is_bai:
                positions, offsets = _bin_starts(bins[:, 0], shift, depth), bins[:, 1]
            marks[contig] = _marks(positions, offsets, bins[:, 2].min())
            last = max(last, int(bins[:, 3].max()))
    if not all(0 < own.offsets[0] <= own.offsets[-1] <= last for own in marks.values()):
        raise ValueError(path)
    return Index(marks, last)


def _read_bins(data: bytes, at: int, is_bai: bool, depth: int) -> tuple[Ints, int]:
    """For each bin: its number, CSI's lowest offset, the start of its first chunk and the end of its last."""
    bins, head, real_bins = [], _PAIR if is_bai else _CSI_BIN, (8 ** (depth + 1) - 1) // 7
    count, at = struct.unpack_from("<I", data, at)[0], at + 4
    for _ in range(count):
        fields = head.unpack_from(data, at)
        first, at = at + head.size, at + head.size + 16 * fields[-1]
        if fields[0] < real_bins and fields[-1]:
            bins.append(fields[:2] + _OFFSET.unpack_from(data, first) + _OFFSET.unpack_from(data, at - 8))
    return np.array(bins, np.int64), at


def _bin_starts(numbers: Ints, shift: int, depth: int) -> Ints:
    firsts = (8 ** np.arange(depth + 1) - 1) // 7
    level = firsts.searchsorted(numbers, "right") - 1
    return (numbers - firsts[level]) << (shift + 3 * (depth - level))


def _marks(positions: Ints, offsets: Ints, first: int) -> Marks:
    """Indexes may give 0 for a stretch without reads; the mark before it then holds."""
    order = np.argsort(positions, kind="stable")
    return Marks(np.append(0, positions[order]), np.maximum.accumulate(np.append(first, offsets[order])))


def read_cram_index(path: Path) -> Index:
    """The marks only balance the work: htslib does the seeking."""
    slices, last = defaultdict(list), 0
    for line in igzip.decompress(path.read_bytes()).splitlines():
        contig, start, _, container, _, _ = map(int, line.split())
        slices[contig].append((max(start - 1, 0), container << 16))
        last = max(last, container)
    tables = {contig: np.array(rows, np.int64) for contig, rows in slices.items() if contig >= 0}
    return Index({contig: _marks(rows[:, 0], rows[:, 1], rows[0, 1]) for contig, rows in tables.items()}, last)
