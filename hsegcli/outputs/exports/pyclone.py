"""PyClone-VI's input: each somatic mutation's read counts, with the copy number under it."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

from hsegcli.errors import HsegError
from hsegcli.inputs import mutations as reasons
from hsegcli.inputs.mutations import Mutations, read_cohort_mutations
from hsegcli.outputs.exports.request import Request
from hsegcli.results.genes import SegmentIndex
from hsegcli.results.profile import Result, Segment, Summary
from hsegcli.results.segments import in_most_cells, is_single_copy
from hsegcli.text import write_table

HEADER = "mutation_id sample_id ref_counts alt_counts major_cn minor_cn normal_cn tumour_content"
_WORDS = {
    reasons.FILTERED: "that failed a filter",
    reasons.NOT_SOMATIC: "that are not somatic",
    reasons.NO_COUNTS: "without read counts",
    reasons.OTHER_CONTIG: "outside the chromosomes",
    reasons.REPEATED: "that repeat another",
}
_PlacedRow = tuple[tuple[int, int], tuple[Any, ...]]


def export(request: Request) -> None:
    assert request.mutations
    write_table(request.out, HEADER.split(), _rows(request.mutations, request))


def _rows(path: Path, request: Request) -> list[tuple[Any, ...]]:
    """In the file's order, so that a VCF's mutation has its samples' rows together."""
    results = list(request.results())
    names = [result.summary.sample for result in results]
    rows: list[_PlacedRow] = []
    tally: Counter[str] = Counter()
    found = read_cohort_mutations(path, names, request.mutations_sample, alone=len(request.members) == 1)
    for result, mutations in zip(results, found, strict=True):
        if mutations is None:
            raise HsegError(
                f"{path}: no sample is named {result.summary.sample!r}; export each result with its own file"
            )
        rows += _sample_rows(result, mutations, tally)
    left_out = ", ".join(f"{count} {_WORDS.get(problem, problem)}" for problem, count in tally.items() if problem)
    if not rows:
        raise HsegError(f"{path}: no mutation to export ({left_out or 'it has none'}); is it this tumour's file?")
    request.notes += [f"left out mutations: {left_out}"] if left_out else []
    return [row for _, row in sorted(rows, key=itemgetter(0))]


def _sample_rows(result: Result, calls: Mutations, tally: Counter[str]) -> Iterator[_PlacedRow]:
    """Each row after its place in the file. Those left out are counted in `tally`."""
    summary, index = result.summary, SegmentIndex(in_most_cells(result.segments))
    if summary.purity is None:
        raise HsegError(f"{summary.sample} has no purity, which PyClone needs; refit it with --purity, or leave it out")
    for row, (chrom, pos) in enumerate(zip(calls.chrom_names(), calls.pos.tolist(), strict=True)):
        under = index.overlapping(chrom, pos, pos)
        problem = calls.problem[row] or _problem(under)
        tally[problem] += 1
        if not problem:
            name = f"{chrom}:{pos}:{calls.ref[row]}:{calls.alt[row]}"
            reads = calls.ref_reads[row], calls.alt_reads[row]
            yield (calls.line[row], row), (name, summary.sample, *reads, *_copies(under[0], summary), summary.purity)


def _copies(segment: Segment, summary: Summary) -> tuple[int, int, int]:
    """Major, minor and normal. Where the alleles are unknown, total + 0 lets a mutation be on any number of copies."""
    major, minor = (segment.major, segment.minor) if segment.alleles_known else (segment.total, 0)
    return major, minor, 1 if is_single_copy(segment, summary.sex) else 2


def _problem(under: list[Segment]) -> str:
    if not under:
        return "outside every segment"
    return "" if under[0].major else "where no copy is left"
