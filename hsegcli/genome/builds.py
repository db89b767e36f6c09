"""A build's cytobands, and the chromosome lengths and centromeres that follow from them."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hsegcli.chromosomes import canonical, is_autosome, natural_key
from hsegcli.errors import HsegError
from hsegcli.genome.bed import read_regions
from hsegcli.options import Options

SHIPPED = ("hg19", "hg38")  # with GC and genes, and told by a sample's positions
BANDED = (*SHIPPED, "mm10")
MIN_CHROMOSOMES = 15
MIN_REACH = 0.9
SLACK = 10_000  # binned data may put its last locus just past a chromosome's end
_P_ARM = re.compile(r"[\dXY]*p")


class Band(NamedTuple):
    """0-based and half-open, as UCSC writes it."""

    start: int
    end: int
    name: str
    stain: str


class Build(NamedTuple):
    """Keyed by canonical chromosome names, in natural order."""

    name: str
    bands: dict[str, list[Band]]
    lengths: dict[str, int]
    centromeres: dict[str, tuple[int, int]]  # 0-based and half-open; empty, at 0, where there is no p arm

    def overrun(self, ends: dict[str, int]) -> str | None:
        """An autosome that ends before the last position on it, if there is one."""
        known = (chrom for chrom in ends if is_autosome(chrom) and canonical(chrom) in self.lengths)
        return next((chrom for chrom in known if ends[chrom] > self.lengths[canonical(chrom)] + SLACK), None)

    def check(self, ends: dict[str, int], sample: str) -> None:
        if not any(canonical(chrom) in self.lengths for chrom in ends):
            raise HsegError(f"{sample} has none of the chromosomes of {self.name}; check --genome or --cytobands")
        if chrom := self.overrun(ends):
            raise HsegError(
                f"{sample} has position {chrom}:{ends[chrom]}, but that chromosome ends at "
                f"{self.lengths[canonical(chrom)]} in {self.name}; check --genome or --cytobands"
            )


@cache
def load_build(name: str) -> Build:
    if name not in BANDED:
        raise HsegError(f"the build {name!r} is not one of {', '.join(BANDED)}; give its bands with --cytobands")
    bands: dict[str, list[Band]] = {}
    for line in Path(__file__).with_name(f"{name}.cytobands.tsv").read_text().splitlines():
        chrom, start, end, band, stain = line.split("\t")
        bands.setdefault(canonical(chrom), []).append(Band(int(start), int(end), band, stain))
    return _assemble(name, bands)


def read_cytobands(path: Path) -> Build:
    """UCSC's cytoBand table: chromosome, start, end, name and stain. The build takes the file's name."""
    bands: dict[str, list[Band]] = {}
    for chrom, start, end, (name, stain) in read_regions(path, ("name", "band", "cytoband"), ("gieStain", "stain")):
        bands.setdefault(canonical(chrom), []).append(Band(start, end, name, stain.lower()))
    build = _assemble(path.name, bands)
    for chrom, rows in build.bands.items():
        for before, after in pairwise(rows):
            if after.start < before.end:
                raise HsegError(f"{path}: two bands overlap at {chrom}:{after.start}; give UCSC's cytoBand table")
    if not any(band.name for rows in bands.values() for band in rows):
        raise HsegError(f"{path}: no band has a name in the fourth column; give UCSC's cytoBand table")
    return build


def named_build(options: Options) -> Build | None:
    """The build that the user gave, if any."""
    if options.genome and options.cytobands:
        raise HsegError("--genome and --cytobands both name the build; give one of them")
    if options.cytobands:
        return read_cytobands(options.cytobands)
    return load_build(options.genome) if options.genome else None


def infer_build(ends: dict[str, int]) -> Build | None:
    """The one shipped build that holds every position, given each chromosome's last.

    To rule out one build is not to prove the other, so most chromosomes must also be there and be covered nearly
    to their ends. That much of any third build or species overruns both.
    """
    possible = [build for build in map(load_build, SHIPPED) if not build.overrun(ends)]
    if len(possible) != 1:
        return None
    lengths = possible[0].lengths
    reach = [end / lengths[canonical(chrom)] for chrom, end in ends.items() if canonical(chrom) in lengths]
    return possible[0] if len(reach) >= MIN_CHROMOSOMES and sorted(reach)[len(reach) // 2] >= MIN_REACH else None


def _assemble(name: str, unsorted: dict[str, list[Band]]) -> Build:
    bands = {chrom: sorted(unsorted[chrom]) for chrom in sorted(unsorted, key=natural_key)}
    lengths = {chrom: rows[-1].end for chrom, rows in bands.items()}
    return Build(name, bands, lengths, {chrom: _centromere(rows) for chrom, rows in bands.items()})


def _centromere(bands: list[Band]) -> tuple[int, int]:
    if marked := [band for band in bands if band.stain == "acen"]:
        return marked[0].start, marked[-1].end
    joint = max((band.end for band in bands if _P_ARM.match(band.name)), default=0)
    return joint, joint
