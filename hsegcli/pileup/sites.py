"""The sites to count: the SNPs of a VCF or BCF in any order, and pseudo-SNPs between them."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from isal import igzip, isal_zlib
lazy from numpy.typing import NDArray

from hsegcli.chromosomes import canonical
from hsegcli.data import Ints, Mask
from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import BLOCK, CUT_SHORT, first_bytes, is_alignments, is_bgzf, lacks_bgzf_end, read_blocks
from hsegcli.pileup import bgzf
from hsegcli.pileup._records import Damaged
from hsegcli.pileup._sites import BadLine, merge_sites, parse_bcf, parse_vcf
from hsegcli.pileup.alignment import MAX_HEADER
from hsegcli.pileup.contigs import Contig, Names, nothing_shared

type Alleles = NDArray[np.uint8]  # both bases' codes in one byte; 0 for a pseudo-SNP
type Records = tuple[Ints, Ints, Alleles]  # contig numbers, positions, and alleles that are 0 for what is no SNP
_UNKNOWN_LENGTH = 2**31 - 1  # what some tools write for a length that they do not know


class Snps(NamedTuple):
    """Of one contig."""

    positions: Ints  # int32, 0-based
    alleles: Alleles

    def take(self, rows: Mask | Ints | slice) -> Snps:
        return Snps(self.positions[rows], self.alleles[rows])

    def between(self, start: int, end: int) -> Snps:
        positions = self.positions.data
        return self.take(slice(bisect_left(positions, start), bisect_left(positions, end)))

    def with_pseudo(self, multiple: int, start: int, end: int) -> Snps:
        if not multiple:
            return self
        return Snps(*merge_sites(self.positions, self.alleles, multiple, start, end))


NO_SNPS = Snps(np.empty(0, np.int32), np.empty(0, np.uint8))


class _Growing:
    """Grows in place: joining the pieces of dbSNP at the end would double its memory."""

    def __init__(self) -> None:
        self.positions, self.alleles = bytearray(), bytearray()

    def add(self, positions: memoryview, alleles: memoryview) -> None:
        self.positions += positions
        self.alleles += alleles

    def snps(self) -> Snps:
        return Snps(np.frombuffer(self.positions, np.int32), np.frombuffer(self.alleles, np.uint8))


class SiteList:
    """Holds five bytes a SNP. `dropped` counts the other records, by reason."""

    def __init__(self, path: Path, dropped: Counter[str]) -> None:
        self.path, self.dropped = path, dropped
        self._numbers: dict[bytes, int] = {}
        self._lengths: dict[bytes, int] = {}
        self._parts: dict[int, _Growing] = defaultdict(_Growing)
        path.stat()
        if is_alignments(path):
            raise HsegError(f"{path}: this is an alignment file; the arguments are the VCF, the output, then these")
        is_bcf = path.is_file() and first_bytes(path).startswith(b"BCF")
        for records in self._read_bcf() if is_bcf else self._read_vcf():
            self._add(*records)
        if not self._parts:
            raise HsegError(f"{path}: none of its {dropped.total():,} records is a two-allele SNP; give common SNPs")

    def _read_vcf(self) -> Iterator[Records]:
        line = 1
        for block in read_blocks(self.path):
            if block.lstrip().startswith(b"#"):
                self._read_header(block)
            try:
                numbers, positions, alleles, lines = parse_vcf(block, self._numbers)
            except BadLine as error:
                wanted = "CHROM, POS as a whole number, ID, REF and ALT, with tabs between"
                raise HsegError(f"{self.path}, line {line + error.args[0]}: a VCF needs {wanted}; mend it") from None
            line += lines
            yield numbers, positions, alleles

    def _read_bcf(self) -> Iterator[Records]:
        with self.path.open("rb") as file:
            start = file.peek(bgzf.HEAD)
            try:
                if is_bgzf(start) and lacks_bgzf_end(file):
                    raise Damaged
                yield from self._read_bcf_records(file if start.startswith(b"BCF") else igzip.GzipFile(fileobj=file))
            except Damaged, EOFError, igzip.BadGzipFile, isal_zlib.error:  # type: ignore[misc]
                raise HsegError(f"{self.path}: {CUT_SHORT}") from None

    def _read_bcf_records(self, stream: BufferedIOBase) -> Iterator[Records]:
        size, rest = int.from_bytes(stream.read(9)[5:], "little"), b""
        self._numbers = self._read_header(stream.read(min(size, MAX_HEADER)))
        while chunk := stream.read(max(BLOCK, len(rest))):
            numbers, positions, alleles, used = parse_bcf(rest := rest + chunk)
            rest = rest[used:]
            yield numbers, positions, alleles
        if rest or not self._parts.keys() <= set(self._numbers.values()):
            raise Damaged

    def _read_header(self, text: bytes) -> dict[bytes, int]:
        """Notes the contigs' lengths, and returns their numbers in a BCF."""
        numbers: dict[bytes, int] = {}
        for line in re.findall(rb"##contig=<(.*)>", text):
            tags = dict(re.findall(rb"(\w+)=([^,]*)", line))
            name, length, number = (tags.get(key, b"") for key in (b"ID", b"length", b"IDX"))
            numbers[name] = int(number[:18]) if number.isdigit() else len(numbers)
            if length.isdigit() and 0 < int(length[:18]) < _UNKNOWN_LENGTH:
                self._lengths[name] = int(length[:18])
        return numbers

    def _add(self, numbers: Ints, positions: Ints, alleles: Alleles) -> None:
        rows = np.flatnonzero(alleles)
        self.dropped["not a SNP with two alleles"] += len(alleles) - len(rows)
        rows = rows[np.argsort(numbers[rows], kind="stable")]
        positions, alleles = positions[rows], alleles[rows]
        contigs, firsts = np.unique(numbers[rows], return_index=True)
        position_view, allele_view = positions.data, alleles.data  # quicker to slice than arrays
        for contig, (first, end) in zip(contigs.tolist(), pairwise([*firsts.tolist(), len(rows)]), strict=True):
            self._parts[contig].add(position_view[first:end], allele_view[first:end])

    def match(self, first: Names, contigs: Sequence[Contig]) -> dict[str, Snps]:
        """The SNPs in order, under the first alignment file's names; of records at one position, the first."""
        counted = {contig.name: contig.length for contig in contigs}
        matched: dict[str, _Growing] = {}
        names = {name: name.decode(errors="replace") for name, number in self._numbers.items() if number in self._parts}
        for raw, text in names.items():
            length = self._lengths.get(raw)
            part = self._parts.pop(self._numbers[raw], None) or _Growing()
            name = first.find(text, length) or ""
            if name in counted and length in (None, counted[name]):
                if matched.setdefault(name, part) is not part:
                    matched[name].add(memoryview(part.positions), memoryview(part.alleles))
            elif name in counted and canonical(name) != "MT":  # hg19 and GRCh37 differ in this contig alone
                raise first.conflict(name, self.path, length or 0, "give the VCF of the reads' genome build")
            else:
                self.dropped["on a contig that is not counted"] += len(part.alleles)
        if not matched:
            raise nothing_shared([(self.path, names.values()), (first.path, counted)])
        return {name: self._sort(matched.pop(name).snps(), counted[name]) for name in list(matched)}

    def _sort(self, snps: Snps, length: int) -> Snps:
        if np.count_nonzero(snps.positions[1:] <= snps.positions[:-1]):
            snps = snps.take(np.argsort(snps.positions, kind="stable"))
            is_new = np.append(True, snps.positions[1:] != snps.positions[:-1])
            self.dropped["at the position of an earlier record"] += len(is_new) - int(np.count_nonzero(is_new))
            snps = snps.take(is_new)
        if len(snps.positions) and snps.positions[0] >= 0 and snps.positions[-1] < length:
            return snps
        inside = snps.between(0, length)
        self.dropped["beyond the end of its contig"] += len(snps.positions) - len(inside.positions)
        return inside
