"""The two formats of somatic calls, VCF and MAF, as the same columns. `mutations.py` judges the calls.

A VCF's status is VarScan's SS=2, VarDict's STATUS of StrongSomatic or LikelySomatic, or DRAGEN's GermlineStatus. A
MAF's is Mutation_Status, and a Validation_Status of Invalid or Wildtype fails as a filter does.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
lazy from numpy.typing import NDArray

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints, Mask
from hsegcli.errors import HsegError
from hsegcli.inputs import vcf_fields as vcf
from hsegcli.inputs.arrow import to_numpy
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.counts import MAX_READS
from hsegcli.inputs.stated_build import build_named, build_of_vcf
from hsegcli.inputs.table import MISSING, Table

UNKNOWN = "__UNKNOWN__"  # what Funcotator and Oncotator write for a missing value
_TYPES = {
    **dict.fromkeys(("chrom", "pos", "line", "ref_reads", "alt_reads", "normal_ref", "normal_alt"), np.int32),
    **dict.fromkeys(("ref", "alt"), object),
    **dict.fromkeys(("filtered", "has_status", "somatic"), bool),  # `somatic` is the caller's word, where it has one
}
# VarScan, VarDict and DRAGEN pass germline records too, and give each record's status in INFO.
_HAS_STATUS = r"(^|;)(SS=\d(;|$)|STATUS=(\w*(Somatic|LOH)|Germline|AFDiff|Deletion|SampleSpecific)|GermlineStatus=)"
_IS_SOMATIC = r"(^|;)(SS=2(;|$)|STATUS=\w*Somatic|GermlineStatus=Somatic)"
_MAF_NOT_SOMATIC = ("GERMLINE", "LOH", "POST-TRANSCRIPTIONAL MODIFICATION")
_MAF_LABELS = {
    "sample": "Tumor_Sample_Barcode",
    "build": "NCBI_Build",
    "filter": "FILTER",
    "status": "Mutation_Status",
    "validation": "Validation_Status",
}
_MAF_TEXTS = ("Tumor_Seq_Allele1", "t_ref_count", "t_alt_count", "t_depth", "n_ref_count", "n_alt_count", "n_depth")


class RawCalls(NamedTuple):
    """One tumour's."""

    columns: Arrays  # those of _TYPES
    chromosomes: tuple[str, ...]
    build: str | None


class SomaticVcf:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.samples = vcf.sample_names(table)
        if not self.samples or table.find("FORMAT") != vcf.FORMAT:
            raise HsegError(f"{table.path}: this VCF has no samples; --mutations needs the tumour's read counts")
        marked = 1 if len(self.samples) == 1 else vcf.sample_in_role(table, "tumor")
        self.only_tumor = marked - 1 if marked else None

    def calls(self, tumors: Sequence[int]) -> list[RawCalls]:
        """`tumors` are places in `samples`."""
        normal = self._normal(tumors)
        reader = self._reader(tumors if normal is None else [*tumors, normal])
        parts: list[list[Arrays]] = [[] for _ in tumors]
        for batch in reader.batches() if self.table.has_rows() else ():
            records = _Records(reader, batch)
            shared = records.columns() | records.reads(normal, "normal_ref", "normal_alt")
            for tumor, part in zip(tumors, parts, strict=True):
                part.append(shared | records.reads(tumor, "ref_reads", "alt_reads"))
        chromosomes = tuple(reader.labels.get("chrom", ()))
        build = build_of_vcf(self.table)
        return [RawCalls(_joined(part), chromosomes, build) for part in parts]

    def _reader(self, samples: Sequence[int]) -> Reader:
        columns = vcf.PLACE | vcf.ALLELES | {"filter": Column(vcf.FILTER, "label"), "info": Column(vcf.INFO, "text")}
        columns |= {f"sample {sample}": Column(vcf.FIRST_SAMPLE + sample, "text") for sample in samples}
        return Reader(self.table, columns)

    def _normal(self, tumors: Sequence[int]) -> int | None:
        """The sample that is marked so; else the only other one, if it has a germline's many homozygous records.

        A second tumour shares mutations with the first, so it must not be taken for the normal.
        """
        others = [sample for sample in range(len(self.samples)) if sample not in tumors]
        if (marked := vcf.sample_in_role(self.table, "normal")) and marked - 1 in others:
            return marked - 1
        if len(others) != 1 or not self.table.has_rows():
            return None
        reader = self._reader(others)
        ref, alt = _Records(reader, next(reader.batches())).reads(others[0], "ref", "alt").values()
        homozygous = (alt >= 8) & (alt > 19 * ref)
        return others[0] if homozygous.sum() >= max(10, 0.15 * np.count_nonzero(alt >= 3)) else None


class _Records:
    """A batch of a VCF's records, with a row for each ALT allele."""

    def __init__(self, reader: Reader, batch: dict[str, Any]) -> None:
        self.reader, self.batch = reader, batch
        lists = pc.split_pattern(batch["alt"], ",")
        starts = to_numpy(lists.offsets)
        self.alts = lists.values
        self.record = np.repeat(np.arange(len(lists)), np.diff(starts))
        self.allele = np.arange(len(self.record)) - starts[self.record]  # from 0

    def columns(self) -> Arrays:
        batch = self.batch
        by_record = {
            "chrom": batch["chrom"],
            "pos": batch["pos"],
            "line": self.reader.lines,
            "ref": _objects(batch["ref"]),
            "filtered": _where_label(self.reader, batch, "filter", _has_failed),
            "has_status": vcf.matches(batch["info"], _HAS_STATUS),
            "somatic": vcf.matches(batch["info"], _IS_SOMATIC),
        }
        return {name: values[self.record] for name, values in by_record.items()} | {"alt": _objects(self.alts)}

    def reads(self, sample: int | None, *names: str) -> Arrays:
        """The sample's ref and alt reads, under these names. A symbolic allele has none."""
        counts = np.full((2, len(self.record)), -1)
        if sample is not None:
            name = f"sample {sample}"
            calls = vcf.Calls(self.reader, self.batch, name)
            has_bases = vcf.matches(self.alts, "^[A-Za-z]+$")
            for allele in np.unique(self.allele[has_bases]).tolist():
                rows = has_bases & (self.allele == allele)
                counts[:, rows] = _counts(self.reader, (name, name), calls.reads(allele + 1))[:, self.record[rows]]
        return dict(zip(names, counts, strict=True))


class Maf:
    """Read whole on opening, as only its rows tell which samples it has."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.reader = Reader(table, _maf_columns(table))
        batches = self.reader.batches() if table.has_rows() else ()
        self.columns = _joined([self._convert(batch) for batch in batches], "sample", "build")
        self.samples = list(self.reader.labels.get("sample", [""]))
        self.only_tumor = 0 if len(self.samples) == 1 else None

    def calls(self, tumors: Sequence[int]) -> list[RawCalls]:
        """`tumors` are places in `samples`."""
        return [self._calls(np.flatnonzero(self.columns["sample"] == tumor)) for tumor in tumors]

    def _calls(self, rows: Ints) -> RawCalls:
        columns = {name: values[rows] for name, values in self.columns.items()}
        words = list(self.reader.labels.get("build", [""]))
        builds = sorted({build_named(words[code]) for code in np.unique(columns["build"]) if _is_given(words[code])})
        if len(builds) > 1:
            raise HsegError(f"{self.table.path}: one tumour's calls are on {' and '.join(builds)}; keep one NCBI_Build")
        build = builds[0] if builds else None
        sex = {"23": "X", "24": "Y"} if build in ("hg19", "hg38") else {}  # as cBioPortal allows
        return RawCalls(
            columns, tuple(sex.get(canonical(name), name) for name in self.reader.labels.get("chrom", ())), build
        )

    def _convert(self, batch: dict[str, Any]) -> Arrays:
        reader = self.reader
        columns = {name: batch.get(name, np.zeros_like(batch["pos"])) for name in ("chrom", "pos", "sample", "build")}
        columns["line"] = reader.lines
        columns["ref"] = _objects(batch["ref"])
        columns["alt"] = _objects(_variant_allele(batch))
        columns["ref_reads"], columns["alt_reads"] = self._reads(batch, "t")
        columns["normal_ref"], columns["normal_alt"] = self._reads(batch, "n")
        disproved = _where_label(reader, batch, "validation", lambda word: word in ("INVALID", "WILDTYPE"))
        columns["filtered"] = disproved | _where_label(reader, batch, "filter", _has_failed)
        columns["somatic"] = _where_label(reader, batch, "status", lambda word: word == "SOMATIC")
        inherited = _where_label(reader, batch, "status", lambda word: word in _MAF_NOT_SOMATIC)
        columns["has_status"] = columns["somatic"] | inherited
        return columns

    def _reads(self, batch: dict[str, Any], who: str) -> Ints:
        """Of the tumour, `t`, or the normal, `n`. Without a count of its own, the ref has the rest of the depth."""
        names = f"{who}_ref_count", f"{who}_alt_count", f"{who}_depth"
        ref, alt, depth = (self._numbers(batch, name) for name in names)
        ref = np.where(np.isnan(ref) & (depth >= alt), depth - alt, ref)
        return _counts(self.reader, names[:2], (ref, alt))

    def _numbers(self, batch: dict[str, Any], name: str) -> Floats:
        """cBioPortal writes -1 for none. Oncotator joins the counts of a dinucleotide's bases with `|`."""
        if name not in batch:
            return np.full(len(batch["pos"]), np.nan)
        texts = batch[name]
        if pc.ascii_is_decimal(texts).false_count:
            texts = pc.replace_substring_regex(texts, rf"^({UNKNOWN}|-1|NA)$|\|.*", "")
        return vcf.numbers(self.reader, name, texts, whole=True)


def _maf_columns(table: Table) -> dict[str, Column]:
    if table.find("Chromosome") is None and table.find("Start_Position") is None:
        raise HsegError(
            f"{table.path}: this is neither a VCF nor a MAF; its header has: {', '.join(table.names)[:200]}"
        )
    columns = {
        "chrom": Column(table.require("Chromosome"), "label"),
        "pos": Column(table.require("Start_Position"), "position"),
        "ref": Column(table.require("Reference_Allele"), "text"),
        "alt": Column(table.require("Tumor_Seq_Allele2", "Tumor_Seq_Allele1"), "text"),
    }
    table.require("t_alt_count")
    table.require("t_ref_count", "t_depth")
    columns |= {
        name: Column(at, "label") for name, title in _MAF_LABELS.items() if (at := table.find(title)) is not None
    }
    columns |= {title: Column(at, "text") for title in _MAF_TEXTS if (at := table.find(title)) is not None}
    return columns


def _variant_allele(batch: dict[str, Any]) -> Any:
    """Tumor_Seq_Allele2, unless that is empty or the reference's."""
    second = batch["alt"]
    is_no_variant = pc.or_(pc.equal(second, batch["ref"]), pc.match_substring_regex(second, "^(NA)?$"))
    return pc.if_else(is_no_variant, batch.get("Tumor_Seq_Allele1", second), second)


def _counts(reader: Reader, names: Sequence[str], values: Sequence[Floats]) -> Ints:
    """Two rows, of ref and alt reads, from the columns of these names; -1 in both where either is NaN."""
    missing = np.isnan(values[0] + values[1])
    counts = np.zeros((2, len(missing)), np.int32)
    for row, name in enumerate(names):
        if name in reader.columns:
            reader.checked(Column(reader.columns[name].at, "whole", high=MAX_READS, optional=True), values[row])
        counts[row] = np.where(missing, -1, values[row].clip(max=MAX_READS))
    return counts


def _where_label(reader: Reader, batch: dict[str, Any], name: str, test: Callable[[str], bool]) -> Mask:
    """The rows whose label, in capitals, passes the test; none if the table lacks the column."""
    if name not in batch:
        return np.zeros(len(batch["pos"]), bool)
    return np.array([test(label.upper()) for label in reader.labels[name]])[batch[name]]


def _is_given(word: str) -> bool:
    return word.upper() not in (*MISSING, UNKNOWN)


def _has_failed(word: str) -> bool:
    return word != "PASS" and _is_given(word)


def _objects(texts: Any) -> NDArray[np.object_]:
    """Equal texts share one string, as nearly all are single bases."""
    coded = pc.dictionary_encode(texts)
    return np.array([text.strip() for text in coded.dictionary.to_pylist()], object)[to_numpy(coded.indices)]


def _joined(parts: list[Arrays], *extra: str) -> Arrays:
    types = _TYPES | dict.fromkeys(extra, np.int32)
    return {
        name: np.concatenate([np.zeros(0, kind), *(part[name] for part in parts)], dtype=kind)
        for name, kind in types.items()
    }
