"""What BAM and CRAM have in common: a header, and BAM records that feed one sink after another."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hsegcli.data import Ints
from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import CUT_SHORT
from hsegcli.pileup import bgzf
from hsegcli.pileup._records import Damaged, Parser, Sink, Unsorted
from hsegcli.pileup.contigs import Names
from hsegcli.pileup.index import Index
from hsegcli.pileup.samtools import Failed, Samtools

MAX_HEADER = 256 << 20
MAX_CONTIGS = 5_000_000
SORT_IT = "sort it by coordinate with samtools sort"
_NAME = re.compile(r"[^\x00-\x1f]+")


class Visit(NamedTuple):
    contig: int
    sink: Sink
    sites: Ints | None = None  # where the sink needs reads, if not in all of its window


class Stopped(Exception):
    """The run has failed elsewhere, or was interrupted."""


class Alignment(ABC):
    """With an index, any threads may `read` at once. Without, calls must come one by one and in the file's order."""

    names: Names
    header: str

    def __init__(self, path: Path, samtools: Samtools) -> None:
        self.path, self.samtools = path, samtools
        self.index: Index | None = None
        self.fasta: Path | None = None  # what it is decoded with
        self.stopped = False

    @abstractmethod
    def read(self, visits: Sequence[Visit]) -> None:
        """Gives each sink its reads. The visits are in the file's order."""

    @abstractmethod
    def build_index(self) -> None:
        """For this run only."""

    def read_header(self, blocks: bgzf.Reader) -> None:
        if blocks.read(4) != b"BAM\1":
            raise not_alignment(self.path)
        self.header = _sized(blocks, MAX_HEADER).decode(errors="replace")
        lengths = {}
        for _ in range(_number(blocks, MAX_CONTIGS)):
            entry = _contig_entry(blocks)
            name = entry[:-4].rstrip(b"\0").decode(errors="replace")
            if name in lengths or not _NAME.fullmatch(name):
                raise Damaged(f"its header has the contig name {name[:60]!r} twice, or that is no name")
            lengths[name] = _limited(entry[-4:], 2**31 - 1)
        if not lengths:
            raise HsegError(f"{self.path}: its reads are not aligned; align them to a reference, then {SORT_IT}")
        if re.match(r"@HD.*\tSO:queryname", self.header):
            raise HsegError(f"{self.path}: it is sorted by read name; {SORT_IT}")
        self.names = Names(self.path, lengths)

    def feed(self, blocks: bgzf.Reader, parser: Parser, visit: Visit, index: Index | None = None) -> None:
        """Reads on until the visit is over. With an index, jumps over the reads that the sink has no use for."""
        data, wanted = b"", -1
        while not parser.feed(data, visit.sink, visit.contig):
            if self.stopped:
                raise Stopped
            if index and visit.sink.wanted != wanted:
                wanted = visit.sink.wanted
                offset = index.offset(visit.contig, wanted)
                if offset >> 16 >= blocks.offset:
                    blocks.seek(offset)
                    parser.clear()
            if not (data := blocks.block()):
                if parser.unread:
                    raise Damaged("it ends inside a read")
                break
        parser.rewind()
        visit.sink.finish()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Damaged as error:
            remedy = f"{CUT_SHORT}, and index it anew" if self.index else CUT_SHORT
            raise HsegError(f"{self.path}: {error}; {remedy}") from None
        except Unsorted as error:
            contig, start = error.args
            place = f"{list(self.names.lengths)[contig]}:{start + 1}"
            raise HsegError(f"{self.path}: it is not sorted (the read at {place} comes too late); {SORT_IT}") from None
        except Failed as error:
            raise self.explain(str(error)) from None

    def explain(self, said: str) -> HsegError:
        """What a failure of samtools means to the user."""
        if re.search(r"[Uu]nsorted|not sorted|not continuous|NO_COOR", said):
            return HsegError(f"{self.path}: it is not sorted; {SORT_IT}")
        cause = re.search(r"\[E::\w+\] ([ -~]{1,120})", said)
        return HsegError(f"{self.path}: it cannot be decoded{f' ({cause[1]})' if cause else ''}; {CUT_SHORT}")


def skip_header(blocks: bgzf.Reader) -> None:
    blocks.read(4)
    _sized(blocks, MAX_HEADER)
    for _ in range(_number(blocks, MAX_CONTIGS)):
        _contig_entry(blocks)


def not_alignment(path: Path) -> HsegError:
    return HsegError(f"{path}: this is no BAM or CRAM file; convert SAM with samtools sort, and give the VCF first")


def _contig_entry(blocks: bgzf.Reader) -> bytes:
    """Its name, and four bytes of length."""
    return blocks.read(_limited(blocks.read(4), 1 << 16) + 4)


def _number(blocks: bgzf.Reader, limit: int) -> int:
    return _limited(blocks.read(4), limit)


def _limited(word: bytes, limit: int) -> int:
    number = int.from_bytes(word, "little")
    if number > limit:
        raise Damaged(f"a size in its header is above the limit of {limit:,}")
    return number


def _sized(blocks: bgzf.Reader, limit: int) -> bytes:
    return blocks.read(_number(blocks, limit))
