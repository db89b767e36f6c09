"""Each gene's copy number and call, and NAME.genes.tsv."""

import csv
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hsegcli.chromosomes import canonical
from hsegcli.errors import HsegError
from hsegcli.genome.genes import Gene
from hsegcli.model.states import State
from hsegcli.results.calls import Baseline, cells
from hsegcli.results.loci import LOCUS, LocusRows, by_chromosome, columns_of, loci_of
from hsegcli.results.profile import Call, GeneCall, Profile, Result, Segment
from hsegcli.results.segments import event_kind, in_most_cells
from hsegcli.text import write_table

GENES = "genes.tsv"
FOCAL: tuple[Call, ...] = ("amplification", "homozygous_deletion")
NEAR = 100_000  # a focal event covers a gene without loci if it has a locus this near on each side
_NO_LOCI = columns_of(np.empty(0, LOCUS))
_CALL, _LOH, _LOCI = map(GeneCall._fields.index, ("call", "loh", "loci"))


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


def with_genes(profile: Profile, genes: list[Gene]) -> Profile:
    """The profile with these genes' calls, and the amplified and deleted ones named in its summary."""
    if not (genes and profile.segments):
        return profile
    calls = call_genes(genes, Result(profile.summary, profile.segments), loci_of(profile))
    return replace(profile, genes=calls).with_summary(genes=focal_genes(calls))


def focal_genes(calls: list[GeneCall]) -> dict[str, list[str]]:
    return {kind: [gene.gene for gene in calls if gene.call == kind] for kind in FOCAL}


def call_genes(genes: Iterable[Gene], result: Result, loci: LocusRows | None) -> list[GeneCall]:
    """Without `loci`, which a result of format 1 lacks, the segments alone decide."""
    index = SegmentIndex(result.segments)
    baseline = Baseline.of(result)
    chromosomes = {} if loci is None else by_chromosome(loci, result.segments)
    spelling = {chrom: segments[0].chrom for chrom, segments in index.chromosomes.items()}
    calls = []
    for gene in genes:
        chrom = canonical(gene.chrom)
        segments = index.overlapping(chrom, gene.start, gene.end)
        fields = _from_segments(gene, segments, baseline) if segments else {}
        if loci is not None:
            fields |= _from_loci(gene, chromosomes.get(chrom, _NO_LOCI), fields.get("call"))
        calls.append(GeneCall(gene.name, spelling.get(chrom, gene.chrom), gene.start, gene.end, **fields))
    return calls


def _from_segments(gene: Gene, segments: list[Segment], baseline: Baseline) -> dict[str, Any]:
    """The copies are those of the segment with most of the gene. So is the call, unless any part is deleted."""
    main = max(segments, key=lambda segment: min(segment.end, gene.end) - max(segment.start, gene.start))
    deleted = [part for part in in_most_cells(segments) if baseline.call(part) == "homozygous_deletion"]
    deciding = (deleted or in_most_cells([main]))[0]
    call = baseline.call(deciding)
    loh = baseline.loh(deciding)
    event = event_kind(main, baseline.sex)
    return {
        "segments": len(segments),
        "genotype": State(main.major, main.minor).name,
        **{name: getattr(main, name) for name in ("total", "major", "minor", "other_major", "other_minor")},
        "cell_fraction": round(main.cell_fraction, 4),
        "posterior": round(main.posterior, 4),
        "event": "unknown" if call == "unknown" or (event == "normal" and loh is None) else event,
        "min_total": min(segment.total for segment in segments),
        "max_total": max(segment.total for segment in segments),
        "alleles_known": main.alleles_known,
        "call": call,
        "loh": loh,
        "segment_length": deciding.length,
    }


def _from_loci(gene: Gene, chromosome: LocusRows, call: Call | None) -> dict[str, Any]:
    """A gene that has no locus loses its segment's `call`, unless it lies well within a focal event."""
    pos = chromosome["pos"]
    first = bisect_left(pos, gene.start)
    stop = bisect_right(pos, gene.end)
    if count := stop - first:
        logr = round(float(chromosome["logr"][first:stop].sum()) / count, 4)
        return {"loci": count, "hets": int(np.count_nonzero(chromosome["het"][first:stop])), "logr": logr}
    flanked = call in FOCAL and max(gene.start - pos[first - 1], pos[stop] - gene.end) <= NEAR
    doubt = {"call": "unknown", "loh": None, "event": "unknown"} if call and not flanked else {}
    return {"loci": 0, "hets": 0} | doubt


def write_genes(calls: Iterable[GeneCall], path: Path) -> None:
    write_table(path, GeneCall._fields, map(cells, calls))


def read_gene_table(path: Path) -> list[GeneCall]:
    """A table of format 1 has only the first of the columns, so its genes are `unknown`."""
    with _rows_of(path) as rows:
        return msgspec.convert(list(map(_values, rows)), list[GeneCall], strict=False)


def read_named_calls(path: Path) -> list[tuple[str, Call]]:
    """Only each gene's name and call, which takes a third of the time; none from a table of format 1."""
    with _rows_of(path) as rows:
        pairs = [(row[0].removeprefix("'"), row[_CALL]) for row in rows if len(row) > _CALL and row[_LOCI] != "NA"]
        return msgspec.convert(pairs, list[tuple[str, Call]])


@contextmanager
def _rows_of(path: Path) -> Iterator[list[list[str]]]:
    try:
        header, *rows = csv.reader(path.read_text("utf-8").splitlines(), delimiter="\t")
        if tuple(header) != GeneCall._fields[: len(header)] or set(map(len, rows)) - {len(header)}:
            raise ValueError
        yield rows
    except ValueError, csv.Error:
        raise HsegError(f"{path}: not a whole gene table as hsegcli wrote it; redo it with hsegcli annotate") from None


def _values(row: list[str]) -> list[str | None]:
    """Undoes the writer's guard against spreadsheets, and its words for what is not known."""
    values = [row[0].removeprefix("'"), *(None if cell == "NA" else cell for cell in row[1:])]
    if len(row) > _LOH and row[_LOH] == "unknown":
        values[_LOH] = None
    return values
