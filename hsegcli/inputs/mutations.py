"""A caller's VCF as somatic mutations, each with its reads in the tumours or the reason why it is not one."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Ints, Mask
from hsegcli.errors import HsegError
from hsegcli.inputs import vcf_fields as vcf
from hsegcli.inputs.columns import Column, Reader
from hsegcli.inputs.counts import MAX_READS
from hsegcli.inputs.table import Table, open_table

FILTERED, NOT_SOMATIC = "that failed a filter", "that are not somatic"
GERMLINE_FRACTION = 0.25  # of the normal's reads; tumour cells in a normal give less
# VarScan, VarDict and DRAGEN pass germline records too, and give each record's status in INFO.
_HAS_STATUS = r"(^|;)(SS=\d(;|$)|STATUS=(\w*(Somatic|LOH)|Germline|AFDiff|Deletion|SampleSpecific)|GermlineStatus=)"
_IS_SOMATIC = r"(^|;)(SS=2(;|$)|STATUS=\w*Somatic|GermlineStatus=Somatic)"


class Mutation(NamedTuple):
    """One ALT allele of a record."""

    chrom: str
    pos: int
    ref: str
    alt: str
    reads: tuple[tuple[int, int] | None, ...]  # ref and alt, in each sample that was asked for
    problem: str  # FILTERED, NOT_SOMATIC, or "" for a somatic call


def open_mutations(path: Path) -> Table:
    table = open_table(path, ("CHROM", "POS", "REF", "ALT"))
    if not vcf.sample_names(table) or table.find("FORMAT") != vcf.FORMAT:
        raise HsegError(f"{table.path}: not a VCF with samples; --mutations needs the tumour's read counts")
    return table


def read_mutations(table: Table, tumors: Sequence[int]) -> Iterator[Mutation]:
    """In the file's order. `tumors` count the samples from 1."""
    normal = _normal_of(table, tumors)
    reader = _reader(table, [*tumors, normal] if normal else tumors)
    for batch in reader.batches():
        chroms, filters = list(reader.labels["chrom"]), reader.labels["filter"]
        passed = np.array([text in ("PASS", ".", "") for text in filters])[batch["filter"]]
        refs, alts = batch["ref"].to_pylist(), [text.split(",") for text in batch["alt"].to_pylist()]
        alleles = range(1, max(map(len, alts)) + 1)
        reads = [[_reads(reader, batch, tumor, allele).tolist() for tumor in tumors] for allele in alleles]
        somatic = [_is_somatic(reader, batch, normal, allele) for allele in alleles]
        for row, (chrom, pos) in enumerate(zip(batch["chrom"].tolist(), batch["pos"].tolist(), strict=True)):
            for index, alt in enumerate(alts[row]):
                counts = (tuple(tumor[row]) if alt.isalpha() and tumor[row][0] >= 0 else None for tumor in reads[index])
                problem = FILTERED if not passed[row] else "" if somatic[index][row] else NOT_SOMATIC
                yield Mutation(chroms[chrom], pos, refs[row], alt, tuple(counts), problem)


def _reader(table: Table, samples: Sequence[int]) -> Reader:
    columns = vcf.PLACE | vcf.ALLELES | {"filter": Column(vcf.FILTER, "label"), "info": Column(vcf.INFO, "text")}
    columns |= {f"sample {number}": Column(vcf.FIRST_SAMPLE + number - 1, "text") for number in samples}
    return Reader(table, columns)


def _reads(reader: Reader, batch: dict[str, Any], sample: int, allele: int) -> Ints:
    """A row of ref and alt for each record; -1 where it has none."""
    name = f"sample {sample}"
    ref, alt = vcf.Calls(reader, batch, name).reads(allele)
    column = Column(reader.columns[name].at, "whole", high=MAX_READS, optional=True)
    counts = np.column_stack([reader.checked(column, ref), reader.checked(column, alt)])
    counts[np.isnan(ref + alt)] = -1
    return counts


def _is_somatic(reader: Reader, batch: dict[str, Any], normal: int | None, allele: int) -> Mask:
    """The caller's word where it gives one; else that the normal lacks the allele."""
    inherited = np.zeros(len(batch["pos"]), bool)
    if normal:
        ref, alt = _reads(reader, batch, normal, allele).T
        inherited = (alt >= 3) & (alt >= GERMLINE_FRACTION * (ref + alt))
    return np.where(vcf.matches(batch["info"], _HAS_STATUS), vcf.matches(batch["info"], _IS_SOMATIC), ~inherited)


def _normal_of(table: Table, tumors: Sequence[int]) -> int | None:
    """The sample that is marked so; else the only other one, if it has a germline's many homozygous records.

    A second tumour shares mutations with the first, so it must not be taken for the normal.
    """
    others = [number for number in range(1, len(vcf.sample_names(table)) + 1) if number not in tumors]
    if (marked := vcf.sample_in_role(table, "normal")) in others:
        return marked
    if len(others) != 1:
        return None
    reader = _reader(table, others)
    ref, alt = _reads(reader, next(reader.batches()), others[0], 1).T
    homozygous = (alt >= 8) & (alt > 19 * ref)
    return others[0] if homozygous.sum() >= max(10, 0.15 * np.count_nonzero(alt >= 3)) else None
