"""PyClone-VI's input: each somatic mutation's read counts, with the copy number under it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from hsegcli.errors import HsegError
from hsegcli.genome.genes import SegmentIndex
from hsegcli.inputs.table import Row, Table, open_table
from hsegcli.inputs.vcf import sample_in_role
from hsegcli.outputs.exports.request import Request
from hsegcli.results.profile import Segment, Summary
from hsegcli.results.segments import in_most_cells, is_single_copy
from hsegcli.text import write_table

HEADER = "mutation_id sample_id ref_counts alt_counts major_cn minor_cn normal_cn tumour_content"
_CHROM, _POS, _REF, _ALT, _FILTER, _FORMAT, _FIRST_SAMPLE = 0, 1, 3, 4, 6, 8, 9


def export(request: Request) -> None:
    assert request.mutations
    table = open_table(request.mutations, ("CHROM", "POS", "REF", "ALT"))
    if len(table.names) <= _FIRST_SAMPLE or table.find("FORMAT") != _FORMAT:
        raise HsegError(f"{table.path}: not a VCF with samples; --mutations needs the tumour's read counts")
    write_table(request.out, HEADER.split(), _rows(table, request))


def _rows(table: Table, request: Request) -> Iterator[tuple[Any, ...]]:
    """Reads the VCF once, however many samples it has."""
    samples = [
        (_column(table, summary, request), summary, SegmentIndex(in_most_cells(segments)))
        for summary, segments in request.results()
    ]
    tally: Counter[str] = Counter()
    for row in table.rows():
        chrom, position, alts = row.fields[_CHROM], table.whole(row, _POS), row.fields[_ALT].split(",")
        for column, summary, index in samples:
            under = index.overlapping(chrom, position, position)
            for allele, alt in enumerate(alts, 1):
                counts = _counts(table, row, column, allele) if alt.isalpha() else None
                tally[problem := _problem(row, counts, under)] += 1
                if counts and not problem:
                    copies = under[0].major, under[0].minor, 1 if is_single_copy(under[0], summary.sex) else 2
                    name = f"{chrom}:{position}:{row.fields[_REF]}:{alt}"
                    yield name, summary.sample, *counts, *copies, summary.purity
    left_out = ", ".join(f"{count} {problem}" for problem, count in tally.items() if problem)
    if not tally[""]:
        raise HsegError(f"{table.path}: no mutation to export ({left_out or 'it has none'}); is it this tumour's VCF?")
    request.notes += [f"left out mutations: {left_out}"] if left_out else []


def _problem(row: Row, counts: tuple[int, int] | None, under: list[Segment]) -> str:
    if row.fields[_FILTER] not in ("PASS", "."):
        return "that failed a filter"
    if counts is None:
        return "without read counts"
    if not under:
        return "outside every segment"
    return "" if under[0].major else "where no copy is left"


def _column(table: Table, summary: Summary, request: Request) -> int:
    """The column named as the result; for a lone result, also the only one, or the one marked as the tumour."""
    sample, names = summary.sample, list(table.names[_FIRST_SAMPLE:])
    alone = len(request.cohort.members) == 1
    if summary.purity is None:
        raise HsegError(f"{sample} has no purity, which PyClone needs; refit it with --purity, or leave it out")
    if request.vcf_sample and not alone:
        raise HsegError("--vcf-sample is for one result; for several, the VCF's columns must bear their names")
    if (wanted := request.vcf_sample or sample) in names:
        return _FIRST_SAMPLE + names.index(wanted)
    if alone and not request.vcf_sample and (number := 1 if len(names) == 1 else sample_in_role(table, names, "tumor")):
        return _FIRST_SAMPLE + number - 1
    remedy = "choose the tumour with --vcf-sample" if alone else "export each result with its own VCF"
    raise HsegError(f"{table.path}: no sample is named {wanted!r}, only {', '.join(names)[:200]}; {remedy}")


def _counts(table: Table, row: Row, column: int, allele: int) -> tuple[int, int] | None:
    """From AD; from VarScan's RD and AD; or from the first tier of Strelka's fields for indels and for bases."""
    if not row.fields[column]:
        raise table.width_error(row.line, column)
    call = dict(zip(row.fields[_FORMAT].split(":"), row.fields[column].split(":"), strict=False))
    ref, alt = row.fields[_REF].upper(), row.fields[_ALT].upper().split(",")[allele - 1]
    for keys, item in (
        (("RD", "AD"), allele - 1),
        (("AD", "AD"), allele),
        (("TAR", "TIR"), 0),
        ((f"{ref}U", f"{alt}U"), 0),
    ):
        if all(key in call for key in keys):
            texts = [call[keys[0]].split(",")[0], *call[keys[1]].split(",")[item : item + 1]]
            if len(texts) < 2 or "." in texts:
                return None
            if not all(text.isdecimal() and len(text) < 10 for text in texts):
                raise table.value_error(row.line, column, repr(row.fields[column][:40]), "whole read counts")
            return int(texts[0]), int(texts[1])
    return None
