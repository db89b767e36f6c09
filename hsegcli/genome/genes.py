"""Lists of genes: the user's, and the cancer genes that ship."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hsegcli.chromosomes import canonical, natural_key
from hsegcli.genome.bed import read_regions
from hsegcli.genome.builds import SHIPPED
from hsegcli.genome.gff import is_gff, read_gff

MAX_INTRON = 2_000_000


class Gene(NamedTuple):
    """1-based, inclusive."""

    name: str
    chrom: str
    start: int
    end: int


def shipped_genes(build: str | None) -> list[Gene]:
    """Genes that tumours often amplify or delete, in genome order; none for a build other than hg19 and hg38."""
    if build not in SHIPPED:
        return []
    rows = map(str.split, Path(__file__).with_name(f"{build}.genes.tsv").read_text().splitlines())
    return [Gene(name, chrom, int(start), int(end)) for name, chrom, start, end in rows]


def read_genes(path: Path) -> list[Gene]:
    """In genome order. Nearby rows of one name, such as a panel's exons, are one gene."""
    status = path.stat()
    return _read_once(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=1)
def _read_once(path: Path, stamp: tuple[int, ...]) -> list[Gene]:
    """A whole annotation takes seconds to read, and serves every sample of a run."""
    rows = map(Gene._make, read_gff(path)) if is_gff(path) else _read_bed(path)
    genes: list[Gene] = []
    for row in sorted(rows, key=lambda gene: (*_identity(gene), gene.start)):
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


def _identity(gene: Gene) -> tuple[str, str]:
    return gene.name, canonical(gene.chrom)
