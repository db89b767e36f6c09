"""PyClone-VI's input: each somatic mutation's read counts, with the copy number under it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from hsegcli.errors import HsegError
from hsegcli.inputs.mutations import open_mutations, read_mutations
from hsegcli.inputs.table import Table
from hsegcli.inputs.vcf_fields import sample_in_role, sample_names
from hsegcli.outputs.exports.request import Request
from hsegcli.results.genes import SegmentIndex
from hsegcli.results.profile import Segment, Summary
from hsegcli.results.segments import in_most_cells, is_single_copy
from hsegcli.text import write_table

HEADER = "mutation_id sample_id ref_counts alt_counts major_cn minor_cn normal_cn tumour_content"


def export(request: Request) -> None:
    assert request.mutations
    write_table(request.out, HEADER.split(), _rows(open_mutations(request.mutations), request))


def _rows(table: Table, request: Request) -> Iterator[tuple[Any, ...]]:
    """Reads the VCF once, however many samples it has."""
    samples = [
        (_column(table, summary, request), summary, SegmentIndex(in_most_cells(segments)))
        for summary, segments in request.results()
    ]
    tally: Counter[str] = Counter()
    for mutation in read_mutations(table, [number for number, _, _ in samples]):
        for (_, summary, index), counts in zip(samples, mutation.reads, strict=True):
            under = index.overlapping(mutation.chrom, mutation.pos, mutation.pos)
            tally[problem := mutation.problem or _problem(counts, under)] += 1
            if counts and not problem:
                copies = _copies(under[0], summary)
                name = f"{mutation.chrom}:{mutation.pos}:{mutation.ref}:{mutation.alt}"
                yield name, summary.sample, *counts, *copies, summary.purity
    left_out = ", ".join(f"{count} {problem}" for problem, count in tally.items() if problem)
    if not tally[""]:
        raise HsegError(f"{table.path}: no mutation to export ({left_out or 'it has none'}); is it this tumour's VCF?")
    request.notes += [f"left out mutations: {left_out}"] if left_out else []


def _copies(segment: Segment, summary: Summary) -> tuple[int, int, int]:
    """Major, minor and normal. Where the alleles are unknown, total + 0 lets a mutation be on any number of copies."""
    major, minor = (segment.major, segment.minor) if segment.alleles_known else (segment.total, 0)
    return major, minor, 1 if is_single_copy(segment, summary.sex) else 2


def _problem(counts: tuple[int, int] | None, under: list[Segment]) -> str:
    if counts is None:
        return "without read counts"
    if not under:
        return "outside every segment"
    return "" if under[0].major else "where no copy is left"


def _column(table: Table, summary: Summary, request: Request) -> int:
    """The sample named as the result; for a lone result, also the only one, or the one marked as the tumour."""
    sample, names = summary.sample, sample_names(table)
    alone = len(request.members) == 1
    if summary.purity is None:
        raise HsegError(f"{sample} has no purity, which PyClone needs; refit it with --purity, or leave it out")
    if request.vcf_sample and not alone:
        raise HsegError("--vcf-sample is for one result; for several, the VCF's columns must bear their names")
    if (wanted := request.vcf_sample or sample) in names:
        return names.index(wanted) + 1
    if alone and not request.vcf_sample and (number := 1 if len(names) == 1 else sample_in_role(table, "tumor")):
        return number
    remedy = "choose the tumour with --vcf-sample" if alone else "export each result with its own VCF"
    raise HsegError(f"{table.path}: no sample is named {wanted!r}, only {', '.join(names)[:200]}; {remedy}")
