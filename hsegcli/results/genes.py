"""Each gene's copy number: the reader of --genes, and NAME.genes.tsv."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from hsegcli.chromosomes import canonical, natural_key
from hsegcli.genome.bed import read_regions
from hsegcli.genome.gff import is_gff, read_gff
from hsegcli.model.states import State
from hsegcli.options import Sex
from hsegcli.results.profile import Profile, Segment
from hsegcli.results.segments import event_kind
from hsegcli.text import write_table

HEADER = (
    "gene chrom start end segments genotype total major minor cell_fraction posterior event min_total max_total "
    "other_major other_minor alleles_known"
)
MAX_INTRON = 2_000_000


class Gene(NamedTuple):
    """1-based, inclusive."""

    name: str
    chrom: str
    start: int
    end: int


class SegmentIndex:
    """Finds a sample's segments by position, in any spelling of the chromosome."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self.chromosomes: dict[str, list[Segment]] = {}
        for segment in segments:
            self.chromosomes.setdefault(canonical(segment.chrom), []).append(segment)

    def overlapping(self, chrom: str, start: int, end: int) -> list[Segment]:
        segments = self.chromosomes.get(canonical(chrom), [])
        first = bisect_left(segments, start, key=attrgetter("end"))
        return segments[first : bisect_right(segments, end, key=attrgetter("start"))]


def read_genes(path: Path) -> list[Gene]:
    """In genome order. Nearby rows of one name, such as a panel's exons, are one gene."""
    rows = map(Gene._make, read_gff(path)) if is_gff(path) else _read_bed(path)
    genes: list[Gene] = []
    for row in sorted(rows, key=lambda gene: (gene.name, canonical(gene.chrom), gene.start)):
        last = genes[-1] if genes else None
        if last and _identity(last) == _identity(row) and row.start - last.end <= MAX_INTRON:
            genes[-1] = last._replace(end=max(last.end, row.end))
        else:
            genes.append(row)
    order = {chrom: natural_key(chrom) for chrom in {gene.chrom for gene in genes}}
    return sorted(genes, key=lambda gene: (order[gene.chrom], gene.start, gene.end))


def _read_bed(path: Path) -> Iterator[Gene]:
    for chrom, start, end, (name,) in read_regions(path, ("gene", "gene_name", "symbol", "name2", "name")):
        yield Gene(name if name not in ("", ".", "+", "-") else f"{chrom}:{start + 1}-{end}", chrom, start + 1, end)


def write_genes(genes: list[Gene], profile: Profile, path: Path) -> None:
    index = SegmentIndex(profile.segments)
    spelling = {chrom: segments[0].chrom for chrom, segments in index.chromosomes.items()}

    def row(gene: Gene) -> tuple[Any, ...]:
        call = _call(gene, index.overlapping(gene.chrom, gene.start, gene.end), profile.summary.sex)
        return gene.name, spelling.get(canonical(gene.chrom), gene.chrom), gene.start, gene.end, *call

    write_table(path, HEADER.split(), map(row, genes))


def _identity(gene: Gene) -> tuple[str, str]:
    return gene.name, canonical(gene.chrom)


def _call(gene: Gene, segments: list[Segment], sex: Sex | None) -> tuple[Any, ...]:
    """That of the segment with most of the gene; the range of totals shows a partial deletion or gain."""
    if not segments:
        return 0, *[None] * 12
    main = max(segments, key=lambda segment: min(segment.end, gene.end) - max(segment.start, gene.start))
    totals = [segment.total for segment in segments]
    copies = State(main.major, main.minor).name, main.total, main.major, main.minor
    shares = round(main.cell_fraction, 4), round(main.posterior, 4)
    rest = main.other_major, main.other_minor, main.alleles_known
    return len(segments), *copies, *shares, event_kind(main, sex), min(totals), max(totals), *rest
