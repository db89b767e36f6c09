"""Reads a BAM file: by jumps with an index, or from end to end without."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import lacks_bgzf_end
from hsegcli.pileup import bgzf
from hsegcli.pileup._records import Damaged, Parser, Sink
from hsegcli.pileup.alignment import Alignment, Visit
from hsegcli.pileup.index import Index, find_indexes, read_bam_index
from hsegcli.pileup.samtools import Samtools
from hsegcli.pileup.settings import Settings

BUFFER = 1 << 17
_UNPLACED = 2**32 - 1  # contig -1


class Bam(Alignment):
    def __init__(self, path: Path, file: BinaryIO, samtools: Samtools) -> None:
        super().__init__(path, samtools)
        self._blocks = bgzf.Reader(file)
        with self.reporting():
            if file.seekable() and lacks_bgzf_end(file):
                raise Damaged("its end-of-file marker is missing")
            self.read_header(self._blocks)
        self._parser = Parser(len(self.names.lengths))
        if file.seekable():
            indexes = find_indexes(path, read_bam_index, (".bai", ".csi"))
            self.index = next((index for _, index in indexes if self._fits(index)), None)

    def _fits(self, index: Index) -> bool:
        """An index of another version of the file would lose reads without a sign; its end gives it away."""
        if not index.contigs or max(index.contigs) >= len(self.names.lengths):
            return False
        if not 0 < index.last >> 16 <= self.path.stat().st_size:
            return False
        with self.path.open("rb") as file:
            blocks = bgzf.Reader(file)
            try:
                blocks.seek(index.last)
                return (blocks.block() + blocks.block())[4:8] in (b"", _UNPLACED.to_bytes(4))
            except Damaged:
                return False

    def build_index(self) -> None:
        if not self._blocks.file.seekable():
            raise HsegError(f"{self.path}: a pipe needs the first file's order of contigs; give a file instead")
        link = self.samtools.link(self.path, ".bam")
        with self.reporting():
            self.samtools.run("index", "-c", link)
        self.index = read_bam_index(Path(f"{link}.csi"))

    def read(self, visits: Sequence[Visit]) -> None:
        with self.reporting():
            if self.index is None:
                for visit in visits:
                    self.feed(self._blocks, self._parser, visit)
            else:
                self._jump(self.index, visits)

    def _jump(self, index: Index, visits: Sequence[Visit]) -> None:
        with self.path.open("rb", BUFFER) as file:
            blocks = bgzf.Reader(file)
            parser = Parser(len(self.names.lengths))
            contig = None
            for visit in visits:
                if visit.contig not in index.contigs:
                    continue
                if contig is None or (visit.contig != contig and not index.in_order):  # else `feed` jumps ahead
                    contig = visit.contig
                    blocks.seek(index.offset(contig, visit.sink.wanted))
                    parser.clear()
                self.feed(blocks, parser, visit, index)


def last_visit() -> Visit:
    """Reads a file without an index to its end: only then is it known to be sorted, and whole."""
    return Visit(_UNPLACED, Sink(Settings(threads=1), 0, 0))
