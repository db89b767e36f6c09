"""The reference genome, as an alignment file names its contigs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import pysam
lazy from pysam import FastaFile

from hsegcli.errors import HsegError
from hsegcli.pileup.contigs import Names
from hsegcli.pileup.samtools import Failed, Samtools

GIVE_IT = "give the FASTA that the reads were aligned to as --reference"
_NOWHERE = f"{2**50}\t60\t61"  # an offset beyond any file, and the width of its lines


class Reference:
    """`link` leads to the FASTA, with an index that lists every contig of the alignment file, in its spelling.

    Contigs that the FASTA lacks are listed as lying beyond its end. So htslib fails on them, where it would otherwise
    look them up by REF_PATH or by the address in the header.
    """

    def __init__(self, path: Path | None, alignment: Names, samtools: Samtools) -> None:
        self.path, self.link = path, samtools.scratch(".fa")
        self.faults: dict[str, str] = {}  # why a contig of the alignment file is not in the FASTA
        entries = self._read_index(path, samtools) if path else {}
        own = Names(self.link, {name: length for name, (length, _) in entries.items()})
        lines = []
        for name, length in alignment.lengths.items():
            own_length, place = entries.get(own.find(name, length) or "", (None, _NOWHERE))
            if own_length != length:
                found = f"has {own_length:,} bases, not {length:,}" if own_length else "is missing"
                self.faults[name], place = f"{name} {found}", _NOWHERE
            lines.append(f"{name}\t{max(length, 1)}\t{place}\n")
        if path is None:
            self.link.write_text(">none\nN\n")
        index = Path(f"{self.link}.fai")
        index.unlink(missing_ok=True)
        index.write_text("".join(lines))

    def _read_index(self, path: Path, samtools: Samtools) -> dict[str, tuple[int, str]]:
        """Indexes the FASTA for this run if it has no index; its folder may be shared, or read-only."""
        with path.open("rb") as file:
            suffixes = (".fai", ".gzi") if file.read(2) == b"\x1f\x8b" else (".fai",)
        self.link.symlink_to(path.absolute())
        try:
            if all(Path(f"{path}{suffix}").is_file() for suffix in suffixes):
                for suffix in suffixes:
                    Path(f"{self.link}{suffix}").symlink_to(f"{path.absolute()}{suffix}")
            else:
                samtools.run("faidx", self.link)
            rows = (line.split("\t", 2) for line in Path(f"{self.link}.fai").read_text().splitlines())
            return {name: (int(length), place) for name, length, place in rows}
        except Failed, ValueError:
            raise self._unreadable() from None

    def _unreadable(self) -> HsegError:
        return HsegError(f"{self.path}: cannot be read as a plain or bgzipped FASTA; index it with samtools faidx")

    @contextmanager
    def open(self) -> Iterator[FastaFile]:
        pysam.set_verbosity(0)
        try:
            with pysam.FastaFile(str(self.link)) as fasta:
                yield fasta
        except OSError, ValueError:
            raise self._unreadable() from None

    def misfit(self, alignment: Path, cause: str) -> HsegError:
        return HsegError(f"{self.path} is not the reference of {alignment} ({cause}); {GIVE_IT}")
