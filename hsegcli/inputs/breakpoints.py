"""Structural variants, from a VCF or a BEDPE file, as the places where they break the chromosomes.

A BEDPE row gives the middle of each interval, with its strand. Insertions are skipped. A VCF is refused if its
chromosome 1 has the length of another build than the sample's.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hsegcli.chromosomes import canonical
from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import CUT_SHORT, first_bytes
from hsegcli.inputs.stated_build import build_of_vcf
from hsegcli.inputs.table import MAX_WHOLE, MISSING, Row, Table, open_table

MAX_RECORDS = 1_000_000
FALL, RISE, UNKNOWN = -1, 1, 0
SHORTEST = 50  # bases, from which a deletion that is spelled out is a structural variant
_VCF = ("CHROM", "POS", "REF", "ALT", "INFO")
_BEDPE = {
    "chrom1": ("chr1", "CHROM_A"),
    "start1": ("START_A",),
    "end1": ("END_A", "stop1"),
    "chrom2": ("chr2", "CHROM_B"),
    "start2": ("START_B",),
    "end2": ("END_B", "stop2"),
}
_MATED = re.compile(r"([^\[\]]*)([\[\]])(.+):(\d+)[\[\]]([^\[\]]*)")  # t[p[, t]p], ]p]t or [p[t
_SPAN_STEPS = {"DEL": (FALL, RISE), "DUP": (RISE, FALL), "INV": (UNKNOWN, UNKNOWN), "CNV": (UNKNOWN, UNKNOWN)}
_STRAND_STEPS = {"+": FALL, "-": RISE}
_DELLY_STEPS = {"3": FALL, "5": RISE}  # the halves of its CT, as in 3to5


class End(NamedTuple):
    """One side of a junction. The DNA that is joined there has copies that the DNA across the break lacks."""

    chrom: str  # canonical
    before: int  # the last base before the break
    step: int  # FALL if the joined DNA lies before the break, RISE if it lies after it, or UNKNOWN


type Variant = tuple[End, ...]  # two ends, or one whose partner is not known


class Variants(NamedTuple):
    variants: list[Variant]  # distinct, though a VCF has a record for each breakend
    build: str | None  # as the file states it


def read_breakpoints(path: Path) -> Variants:
    """Variants that failed a filter are left out, and so are insertions, which break no segment."""
    if path.is_file() and first_bytes(path).startswith(b"BCF"):
        raise HsegError(f"{path}: this is BCF; turn it into VCF with bcftools view")
    if path.is_file() and not first_bytes(path):  # a BEDPE file has no header, so one without variants is empty
        return Variants([], None)
    table = open_table(path, (*_VCF, *_BEDPE, *(name for names in _BEDPE.values() for name in names)), [*_BEDPE])
    is_vcf = all(table.find(name) is not None for name in _VCF)
    variants = _from_vcf(table) if is_vcf else _from_bedpe(table)
    distinct = {tuple(sorted(variant)) for variant in variants}
    return Variants(sorted(distinct), build_of_vcf(table) if is_vcf else None)


def _passing_rows(table: Table, needed: int) -> Iterator[Row]:
    """`needed` is the last column that must have a value."""
    column = table.find("FILTER")
    for count, row in enumerate(table.rows()):
        if count == MAX_RECORDS:
            raise table.error(row.line, f"more than the limit of {MAX_RECORDS:,} records; give the somatic variants")
        if not row.fields[needed]:
            raise table.error(row.line, f"the row lacks its last fields; {CUT_SHORT}")
        if column is None or row.fields[column].upper() in ("PASS", *MISSING):
            yield row


def _end(chrom: str, base: int, step: int) -> End:
    """From the base that is joined."""
    return End(canonical(chrom), base - (step == RISE), step)


class _Record(NamedTuple):
    chrom: str
    pos: int
    ref: str
    info: dict[str, str]

    def number(self, key: str, allele: int = 0) -> int | None:
        values = self.info.get(key, ".").split(",")
        value = values[min(allele, len(values) - 1)]
        if value != "." and not (re.fullmatch(r"-?\d{1,10}", value) and abs(int(value)) <= MAX_WHOLE):
            raise ValueError(f"{key} is {value[:40]!r} but must be a whole number")
        return None if value == "." else int(value)


def _from_vcf(table: Table) -> Iterator[Variant]:
    chrom, pos, ref, alts, info = (table.require(name) for name in _VCF)
    records = structural = 0
    for row in _passing_rows(table, len(table.names) - 1 if table.find("FORMAT") else alts):
        pairs = (item.partition("=") for item in row.fields[info].split(";"))
        values = {key: value for key, _, value in pairs}
        record = _Record(row.fields[chrom], table.whole(row, pos), row.fields[ref], values)
        try:
            variants = [_variant(record, alt, allele) for allele, alt in enumerate(row.fields[alts].split(","))]
        except ValueError as error:
            raise table.error(row.line, f"{error}; mend or remove the record") from None
        records += 1
        structural += any(variants) or "SVTYPE" in record.info or "<INS" in row.fields[alts]
        yield from filter(None, variants)
    if records and not structural:
        raise HsegError(f"{table.path}: no record is a structural variant; small mutations are given as --mutations")


def _variant(record: _Record, alt: str, allele: int) -> Variant:
    """Empty for an allele that breaks nothing."""
    if mated := _MATED.fullmatch(alt):
        bases, bracket, chrom, pos, _ = mated.groups()
        own = _end(record.chrom, record.pos, FALL if bases else RISE)
        return own, _end(chrom, min(int(pos), MAX_WHOLE), RISE if bracket == "[" else FALL)
    if len(alt) > 1 and "." in (alt[0], alt[-1]):
        return (_end(record.chrom, record.pos, FALL if alt[-1] == "." else RISE),)
    if alt.isalpha() and len(record.ref) - len(alt) >= SHORTEST:
        return _end(record.chrom, record.pos, FALL), _end(record.chrom, record.pos + len(record.ref), RISE)
    named = alt[1:4] if alt.startswith("<") else ""
    kind = named if named in _SPAN_STEPS else record.info.get("SVTYPE", named)[:3]
    if kind in ("TRA", "BND", "CTX"):
        return _translocation(record)
    return _span(record, kind, allele) if kind in _SPAN_STEPS else ()


def _translocation(record: _Record) -> Variant:
    """Without brackets, as older Delly writes it: the partner is at CHR2 and END. Later versions have POS2."""
    first, _, second = record.info.get("CT", "").partition("to")
    own = _end(record.chrom, record.pos, _DELLY_STEPS.get(first, UNKNOWN))
    pos = record.number("POS2") or record.number("END")
    if pos is None or "CHR2" not in record.info:
        return (own,)
    return own, _end(record.info["CHR2"], pos, _DELLY_STEPS.get(second, UNKNOWN))


def _span(record: _Record, kind: str, allele: int) -> Variant:
    """POS is the base before the event, and END its last. With several ALT alleles END is that of the longest."""
    end = None if "," in record.info.get("SVLEN", "") else record.number("END")
    if end is None:
        if (length := record.number("SVLEN", allele)) is None:
            raise ValueError(f"this {kind} has neither END nor SVLEN")
        end = min(record.pos + abs(length), MAX_WHOLE)
    first, second = _SPAN_STEPS[kind]
    return End(canonical(record.chrom), record.pos, first), End(canonical(record.chrom), end, second)


def _from_bedpe(table: Table) -> Iterator[Variant]:
    columns = [table.require(name, *others) for name, others in _BEDPE.items()]
    unnamed = len(table.names) >= 10 and not any(table.names[6:])
    strands = (8, 9) if unnamed else (table.find("strand1", "STRAND_A"), table.find("strand2", "STRAND_B"))
    for row in _passing_rows(table, columns[-1]):
        sides = zip((columns[:3], columns[3:]), strands, strict=True)
        ends = [_bedpe_end(table, row, side, strand) for side, strand in sides]
        if variant := tuple(end for end in ends if end):
            yield variant


def _bedpe_end(table: Table, row: Row, columns: list[int], strand: int | None) -> End | None:
    """The middle of an interval that counts from 0. An end that is not known has the chromosome `.`."""
    chrom, start, end = columns
    if row.fields[chrom].upper() in MISSING:
        return None
    first = 0 if table.number(row, start, whole=True) < 0 else table.whole(row, start)  # a margin may pass the start
    last = table.whole(row, end)
    if last < first:
        raise table.error(row.line, "an interval ends before it starts; is this a BEDPE file?")
    step = UNKNOWN if strand is None else _STRAND_STEPS.get(row.fields[strand], UNKNOWN)
    return _end(row.fields[chrom], (first + 1 + last) // 2, step)
