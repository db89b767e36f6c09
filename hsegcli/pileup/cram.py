"""Reads a CRAM file: samtools decodes the wanted regions to BAM records, which go to the same kernel."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import tail
from hsegcli.pileup import bgzf
from hsegcli.pileup._records import Damaged, Parser
from hsegcli.pileup.alignment import SORT_IT, Alignment, Visit, skip_header
from hsegcli.pileup.index import Index, find_indexes, read_cram_index
from hsegcli.pileup.reference import GIVE_IT, Reference
from hsegcli.pileup.samtools import Samtools

_VIEW = ("view", "-u", "--no-PG")
_FIELDS = ("--input-fmt-option", "required_fields=0x6FF", "--input-fmt-option", "decode_md=0")  # no tags, no TLEN
_END_SIZE, _END_MARK = 38, b"\xe0EOF"  # the last container, and its start position
_MAX_CONTAINER_HEADER = 1000
_SKIPPED_GAP = 10_000  # bases without a site that are worth naming to the decoder


class Cram(Alignment):
    def __init__(self, path: Path, file: BinaryIO, samtools: Samtools, reference: Path | None) -> None:
        super().__init__(path, samtools)
        if not file.seekable():
            raise HsegError(f"{path}: CRAM cannot be read from a pipe; give a file, or pipe samtools view -u")
        self._link = samtools.link(path, ".cram")
        with self.reporting():
            if _END_MARK not in tail(file, _END_SIZE):
                raise Damaged("its end-of-file marker is missing")
            with samtools.stream(*_VIEW, "-H", self._link) as output:
                self.read_header(bgzf.Reader(output))
        if not re.match(r"@HD.*\tSO:coordinate", self.header):
            raise HsegError(f"{path}: its header does not say that it is sorted; {SORT_IT}")
        self._order = list(self.names.lengths)
        self.fasta = reference or self._local_reference()
        self._reference = Reference(self.fasta, self.names, samtools)
        for name, index in find_indexes(path, read_cram_index, (".crai",)):
            if _fits(index, file, len(self._order)):
                self.index = index
                Path(f"{self._link}.crai").symlink_to(name.absolute())
                break
        else:
            self.build_index()
        self._check_sequences()

    def _local_reference(self) -> Path | None:
        address = re.search(r"^@SQ.*\tUR:(?:file:(?://)?)?(/[^\t\r\n\0]*)", self.header, re.MULTILINE)
        return Path(address[1]) if address and os.path.isfile(address[1]) else None  # noqa: PTH113 (never raises)

    def build_index(self) -> None:
        """Quick for CRAM, as containers say where they lie."""
        with self.reporting():
            self.samtools.run("index", self._link)
        self.index = read_cram_index(Path(f"{self._link}.crai"))

    def _check_sequences(self) -> None:
        """htslib checks the reference under each slice of reads, but not under one that holds several contigs."""
        assert self.index
        pairs = set(zip((self.index.places >> 32).tolist(), self.index.offsets.tolist(), strict=True))
        uses = Counter(container for _, container in pairs)
        unchecked = {self._order[contig] for contig, container in pairs if uses[container] > 1}
        unchecked -= self._reference.faults.keys()
        if not unchecked:
            return
        with self._reference.open() as fasta:
            for line in re.findall(r"^@SQ\t(.*)", self.header, re.MULTILINE):
                tags = {field[:2]: field[3:] for field in line.split("\t")}
                if (name := tags.get("SN", "")) in unchecked and "M5" in tags:
                    digest = hashlib.md5(usedforsecurity=False)
                    for start in range(0, self.names.lengths[name], 1 << 22):
                        digest.update(fasta.fetch(name, start, start + (1 << 22)).upper().encode())
                    if digest.hexdigest() != tags["M5"].lower():
                        raise self._reference.misfit(self.path, f"the bases of {name} differ")

    def read(self, visits: Sequence[Visit]) -> None:
        visits = [visit for visit in visits if self.index and visit.contig in self.index.contigs]
        if not visits:
            return
        bed = self.samtools.scratch(".bed")
        spans = ((self._order[visit.contig], *span) for visit in visits for span in _spans(visit))
        bed.write_text("".join(f"{name}\t{start}\t{end}\n" for name, start, end in spans))
        arguments = (*_VIEW, *_FIELDS, "-T", self._reference.link, "-M", "-L", bed, self._link)
        with self.reporting(), self.samtools.stream(*arguments) as output:
            blocks = bgzf.Reader(output)
            parser = Parser(len(self._order))
            skip_header(blocks)
            for visit in visits:
                self.feed(blocks, parser, visit)
        bed.unlink()

    def explain(self, said: str) -> HsegError:
        if "MD5 checksum" in said and self._reference.path:
            return self._reference.misfit(self.path, "their checksums differ")
        if not (wanted := re.search(r"Unable to fetch reference (?:#(\d+)|(\S+?):\d+-)", said)):
            return super().explain(said)
        if self._reference.path is None:
            return HsegError(f"{self.path}: this CRAM needs its reference, which is never fetched; {GIVE_IT}")
        name = wanted[2] or self._order[int(wanted[1])]
        return self._reference.misfit(self.path, self._reference.faults.get(name, f"{name} cannot be read"))


def _spans(visit: Visit) -> Iterable[tuple[int, int]]:
    if visit.sites is None or visit.sink.end - visit.sink.wanted < _SKIPPED_GAP:
        return [(visit.sink.wanted, visit.sink.end)]
    gaps = np.flatnonzero(np.diff(visit.sites) > _SKIPPED_GAP)
    return zip(visit.sites[np.append(0, gaps + 1)], visit.sites[np.append(gaps, -1)] + 1, strict=True)


def _fits(index: Index, file: BinaryIO, contigs: int) -> bool:
    """The index's last container must be the file's last. A container starts with the size of its body."""
    size = os.fstat(file.fileno()).st_size
    if not 0 < index.last < size or max(index.contigs, default=0) >= contigs:
        return False
    body = int.from_bytes(os.pread(file.fileno(), 4, index.last), "little")
    return 0 < size - _END_SIZE - index.last - body < _MAX_CONTAINER_HEADER
