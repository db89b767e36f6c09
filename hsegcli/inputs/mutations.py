"""A caller's VCF or MAF as one tumour's somatic mutations: every call, with its reads or why it cannot be used."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.chromosomes import canonical
from hsegcli.data import Columns, Ints, Mask
from hsegcli.errors import HsegError
from hsegcli.inputs.sites import unwanted_fragments
from hsegcli.inputs.somatic_calls import Maf, RawCalls, SomaticVcf
from hsegcli.inputs.table import Table, open_table
from hsegcli.runs import rows_by_label

FILTERED, NOT_SOMATIC, NO_COUNTS = "failed_filter", "not_somatic", "no_read_counts"
OTHER_CONTIG, REPEATED = "other_contig", "repeated"
GERMLINE_FRACTION = 0.25  # of the normal's reads; tumour cells in a normal give less
_KNOWN = ("CHROM", "POS", "REF", "ALT", "Chromosome", "Start_Position", "Reference_Allele", "Tumor_Seq_Allele2")
# Site, participant, sample type, vial, portion with analyte, plate and centre. R writes dots for the dashes.
_BARCODE = re.compile(
    r"TCGA[-._](\w\w)[-._](\w{4})(?:[-._](\d\d)(?:([A-Z])(?:[-._](\d\d[A-Z]?)(?:[-._](\w{4})[-._](\d\d))?)?)?)?"
    r"(?![A-Z\d])"
)
_PATIENT, _SAMPLE = 2, 3  # how many parts of a barcode name each
_REMEDY = "choose the tumour with --mutations-sample"


@dataclass(frozen=True, kw_only=True)
class Mutations(Columns):
    """One tumour's calls, in the file's order. A VCF's record has a row for each ALT allele."""

    path: Path
    sample: str  # as the file names it; "" if it does not
    build: str | None  # hg19, hg38, or the file's own word for another; None if it does not say
    chromosomes: tuple[str, ...]  # as the file spells them
    chrom: Ints  # places in `chromosomes`
    pos: Ints
    ref: NDArray[np.object_]
    alt: NDArray[np.object_]
    ref_reads: Ints  # both are -1 where the file gives none
    alt_reads: Ints
    problem: NDArray[np.object_]  # the first of the reasons above that applies; "" for a call that can be used
    line: Ints  # of the file, from 1

    def __len__(self) -> int:
        return len(self.pos)

    def usable(self) -> Mask:
        return np.asarray(self.problem == "")

    def chrom_names(self) -> NDArray[np.object_]:
        return np.array(self.chromosomes, object)[self.chrom]

    def by_chromosome(self) -> Iterator[tuple[str, Ints]]:
        """The canonical name and the row numbers of each spelling that has calls."""
        for code, rows in enumerate(rows_by_label(self.chrom)):
            if len(rows):
                yield canonical(self.chromosomes[code]), rows


def first_reason(reasons: dict[str, Mask | bool], count: int) -> NDArray[np.object_]:
    """For each of so many calls, the first of these that applies to it; or ""."""
    applies = [np.broadcast_to(condition, count) for condition in reasons.values()]
    numbers = np.select(applies, range(1, len(reasons) + 1))
    return np.array(["", *reasons], object)[numbers]


def open_mutations(path: Path) -> Table:
    return open_table(path, _KNOWN)


def is_vcf(table: Table) -> bool:
    return table.find("CHROM") == 0 and table.find("POS") == 1 and table.find("INFO") is not None


def read_mutations(path: Path, name: str, chosen: str | None = None) -> Mutations:
    """The calls of the file's sample `chosen`; without one, of the sample called `name`, or else its only tumour."""
    (mutations,) = read_cohort_mutations(path, [name], chosen, alone=True)
    assert mutations is not None
    return mutations


def read_cohort_mutations(
    path: Path, names: Sequence[str], chosen: str | None = None, alone: bool = False
) -> list[Mutations | None]:
    """Reads the file once. A name that it lacks gives None, as a MAF does not list a tumour without calls.

    With `alone`, the one name is found as `read_mutations` finds it.
    """
    table = open_mutations(path)
    source = SomaticVcf(table) if is_vcf(table) else Maf(table)
    if chosen and not alone:
        raise HsegError("--mutations-sample is for one result; for several, the file's samples must bear their names")
    only_tumor = None if chosen else source.only_tumor
    found = [
        _require_tumor(path, source.samples, chosen or name, only_tumor)
        if alone
        else _find_tumor(path, source.samples, name)
        for name in names
    ]
    tumors = [tumor for tumor in found if tumor is not None]
    if not tumors:
        raise HsegError(f"{path}: none of its samples is named as a result: {', '.join(source.samples[:20])[:200]}")
    calls = dict(zip(tumors, source.calls(tumors), strict=True))
    return [None if tumor is None else _judged(path, source.samples[tumor], calls[tumor]) for tumor in found]


def _judged(path: Path, sample: str, calls: RawCalls) -> Mutations:
    columns = calls.columns
    fragments = unwanted_fragments(calls.chromosomes, columns["chrom"])
    reasons = {
        FILTERED: columns["filtered"],
        NOT_SOMATIC: np.where(columns["has_status"], ~columns["somatic"], _in_normal(calls)),
        NO_COUNTS: (columns["ref_reads"] < 0) | (columns["ref_reads"] + columns["alt_reads"] == 0),
        OTHER_CONTIG: fragments[columns["chrom"]],
    }
    reasons[REPEATED] = _repeats(calls, ~np.any(list(reasons.values()), axis=0))
    kept = {name: columns[name] for name in ("chrom", "pos", "ref", "alt", "ref_reads", "alt_reads", "line")}
    problem = first_reason(reasons, len(columns["pos"]))
    return Mutations(
        path=path, sample=sample, build=calls.build, chromosomes=calls.chromosomes, problem=problem, **kept
    )


def _in_normal(calls: RawCalls) -> Mask:
    ref, alt = calls.columns["normal_ref"], calls.columns["normal_alt"]
    return np.asarray((alt >= 3) & (alt >= GERMLINE_FRACTION * (ref + alt)))


def _repeats(calls: RawCalls, usable: Mask) -> Mask:
    """A MAF may list a mutation once for each transcript or caller. Its reads must count once."""
    chrom, pos, ref, alt = (calls.columns[name] for name in ("chrom", "pos", "ref", "alt"))
    _, place, count = np.unique(pos, return_inverse=True, return_counts=True)
    repeated = np.zeros(len(pos), bool)
    seen = set()
    for row in np.flatnonzero(usable & (count[place] > 1)).tolist():
        mutation = canonical(calls.chromosomes[chrom[row]]), pos[row], ref[row], alt[row]
        repeated[row] = mutation in seen
        seen.add(mutation)
    return repeated


def _require_tumor(path: Path, samples: Sequence[str], name: str, only_tumor: int | None) -> int:
    """A name that is not found stands for the file's only tumour, unless their barcodes show them to be two."""
    if (found := _find_tumor(path, samples, name)) is not None:
        return found
    if only_tumor is not None and not (_barcode(name) and _barcode(samples[only_tumor])):
        return only_tumor
    raise HsegError(f"{path}: no sample is named {name!r}, only {', '.join(samples[:50])[:200]}; {_REMEDY}")


def _find_tumor(path: Path, samples: Sequence[str], name: str) -> int | None:
    """The place in `samples` of the name, or of the barcode that is most like it."""
    if name in samples:
        return samples.index(name)
    shared = [_shared_parts(_barcode(name), _barcode(sample)) for sample in samples]
    most = max(shared)
    if most and shared.count(most) > 1:
        rivals = [sample for sample, count in zip(samples, shared, strict=True) if count == most]
        raise HsegError(f"{path}: {name} could be {' or '.join(rivals[:4])}; {_REMEDY}")
    return shared.index(most) if most else None


@cache
def _barcode(name: str) -> tuple[str, ...]:
    """The parts of the name's first barcode that is not a normal's; a pair may be named for both of its samples."""
    barcodes = (tuple(filter(None, found)) for found in _BARCODE.findall(name.upper()))
    return next((parts for parts in barcodes if len(parts) == _PATIENT or not "10" <= parts[_PATIENT] < "20"), ())


def _shared_parts(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    """How far two barcodes agree, or 0 for two tumours. The array and the exome of a tumour are two aliquots."""
    count = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
    return count if count >= min(len(first), len(second), _SAMPLE) else 0
