"""VCF files: a tumour and its normal with AD, or arrays with BAF and LRR."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsegcli.data import Counts, Floats, Mask, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs.arrays import RANGES, Shelf, choose_samples, with_keys
from hsegcli.inputs.arrow import to_numpy
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.counts import MAX_READS, choose_roles, count_columns, make_counts
from hsegcli.inputs.sites import drop_rows
from hsegcli.inputs.table import Table, parse_number
from hsegcli.options import Options

_ID, _REF, _ALT, _INFO, _FORMAT, _FIRST_SAMPLE = 2, 3, 4, 7, 8, 9
_FIXED = {"pos": Column(1, "position"), "chrom": Column(0, "label"), "format": Column(_FORMAT, "label")}
_ROLE_WORDS = {"tumor": r"tumou?r|t", "normal": r"normal|n|germline"}
# A caller's own AF is that of the samples in the file, so it is not among these. Mutect2's POPAF is -log10.
_POPULATION_FIELDS = ("POPAF", "POP_AF", "gnomAD_AF", "gnomADg_AF", "gnomADe_AF")


def holds_arrays(table: Table) -> bool:
    """Told from the header and the first records. A VCF with neither kind of values is refused."""
    keys = _declared(table, "FORMAT")
    if len(table.names) <= _FIRST_SAMPLE:
        raise HsegError(f"{table.path}: this VCF has no sample; a list of SNPs is given as --vcf, with --tumor")
    keys.update(key for row in islice(table.rows(), 20) for key in row.fields[_FORMAT].split(":"))
    if not {"BAF", "LRR"} <= keys and "AD" not in keys:
        raise HsegError(f"{table.path}: this VCF lacks the FORMAT field AD (sequencing), or BAF and LRR (arrays)")
    return {"BAF", "LRR"} <= keys


def _declared(table: Table, section: str) -> set[str]:
    return {found[1] for line in table.preamble if (found := re.match(rf"##{section}=<ID=([^,>]+)", line))}


def shelve_vcf(table: Table, shelf: Shelf, wanted: str | None, threads: int) -> None:
    names = list(table.names[_FIRST_SAMPLE:])
    if len(set(names)) < len(names):
        raise table.error(table.skipped, "two samples have one name; rename one")
    samples = {f"sample {name}": name for name in choose_samples(table, names, wanted)}
    columns = {key: Column(_FIRST_SAMPLE + names.index(name), "text") for key, name in samples.items()}
    reader = Reader(table, _FIXED | {"key": Column(_ID, "text")} | columns, threads)
    for batch in reader.batches():
        shelf.add(None, with_keys({name: batch[name] for name in ("chrom", "pos", "key")}))
        for key, sample in samples.items():
            signals = {name: Column(columns[key].at, "real", *limits) for name, limits in RANGES.items()}
            shelf.add(sample, {n: reader.checked(c, _field(reader, batch, key, n.upper())) for n, c in signals.items()})
    shelf.labels = list(reader.labels["chrom"])


def read_vcf_counts(table: Table, options: Options) -> Counts:
    names = list(table.names[_FIRST_SAMPLE:])
    roles = choose_roles(table.path, len(names), _with_named_roles(table, names, options)).samples()
    columns = _FIXED | {"ref": Column(_REF, "text"), "alt": Column(_ALT, "text")}
    columns |= {role: Column(_FIRST_SAMPLE + sample, "text") for role, sample in roles.items()}
    population = next((field for field in _POPULATION_FIELDS if field in _declared(table, "INFO")), None)
    if population:
        columns["info"] = Column(_INFO, "text")
    reader = Reader(table, columns, options.threads)
    arrays = reader.read(lambda batch: _counts(reader, batch, list(roles), population))
    tally = Tally(len(arrays["pos"]), {})
    for reason in ("not_biallelic_snv", "missing_counts"):
        tally = drop_rows(arrays, tally, arrays.pop(reason), reason)
    return make_counts(reader, arrays, tally)


def _with_named_roles(table: Table, names: list[str], options: Options) -> Options:
    """The column options win; then header lines; then the samples' names; else the normal is first."""
    if len(names) == 1 or options.tumor_column is not None or options.normal_column != 1:
        if len(names) == 2 and options.tumor_column is None:
            return replace(options, tumor_column=1)
        return replace(options, normal_column=2) if (len(names), options.tumor_column) == (2, 1) else options
    tumor, normal = (sample_in_role(table, names, role) for role in ("tumor", "normal"))
    if len(names) == 2 and tumor != normal:
        tumor = tumor or 3 - (normal or 0)
        normal = normal or 3 - tumor
    if tumor and normal and tumor != normal:
        return replace(options, tumor_column=tumor, normal_column=normal)
    if len(names) > 2:
        listed = ", ".join(f"{number} {name}" for number, name in enumerate(names[:8], 1))[:300]
        raise HsegError(f"{table.path}: choose --normal-column and --tumor-column among its samples: {listed}")
    return options


def sample_in_role(table: Table, names: list[str], role: str) -> int | None:
    """The number of the one sample that has this role."""
    key = "Derived" if role == "tumor" else "Original"
    pattern = rf"##(?:{role}_sample=(.+)|PEDIGREE=<.*\b{key}=([^,>]+))"
    stated = {found[1] or found[2] for line in table.preamble if (found := re.match(pattern, line.strip()))}
    word = re.compile(rf"(^|[\W_\d])({_ROLE_WORDS[role]})($|[\W_\d])", re.IGNORECASE)
    found_names = [name for name in names if name in stated] or [name for name in names if word.search(name)]
    return names.index(found_names[0]) + 1 if len(found_names) == 1 else None


def _counts(reader: Reader, batch: dict[str, Any], roles: list[str], population: str | None) -> Arrays:
    snv = _matches(batch["ref"], "^[ACGTacgt]$") & _matches(batch["alt"], r"^[ACGTacgt](,<(\*|NON_REF|X)>)?$")
    columns = {"chrom": batch["chrom"], "pos": batch["pos"], "not_biallelic_snv": ~snv}
    missing = np.zeros(len(snv), bool)
    varscan = any("RD" in keys.split(":") for keys in reader.labels["format"])  # its AD is the alt count alone
    for role in roles:
        column = Column(reader.columns[role].at, "whole", high=MAX_READS, optional=True)
        for allele, key, item in (("ref", "RD" if varscan else "AD", 0), ("alt", "AD", 0 if varscan else 1)):
            counts = _field(reader, batch, role, key, item)
            missing |= np.isnan(counts)
            columns[f"{role}_{allele}"] = reader.checked(column, counts)
    if population:
        values = _numbers(reader, "info", batch["info"], rf"(?:^|;){population}=(?P<value>[^;,]*)")
        values = 10 ** -np.abs(values) if population == "POPAF" else values
        columns["frequency"] = reader.checked(Column(_INFO, "real", 0, 1), values)
    return count_columns(columns) | {"missing_counts": missing}


def _matches(texts: Any, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(texts, pattern).cast(pa.int32())) > 0


def _field(reader: Reader, batch: dict[str, Any], sample: str, key: str, item: int = 0) -> Floats:
    """One item of a FORMAT field, which may stand at another place in each record, or be left off its end."""
    formats = [keys.split(":") for keys in reader.labels["format"]]
    places = np.array([keys.index(key) if key in keys else -1 for keys in formats])[batch["format"]]
    values = np.full(len(places), np.nan)
    for place in np.flatnonzero(np.bincount(places + 1)[1:]):
        pattern = f"^(?:[^:]*:){{{place}}}(?:[^:,]*,){{{item}}}(?P<value>[^:,]*)"
        values = np.where(places == place, _numbers(reader, sample, batch[sample], pattern, places == place), values)
    return values


def _numbers(reader: Reader, name: str, texts: Any, pattern: str, wanted: Mask | bool = True) -> Floats:
    """What `pattern` captures in each row, or NaN."""
    found = pc.extract_regex(texts, pattern).flatten()[0]
    plain = pc.match_substring_regex(found, r"^-?\d+(\.\d+)?([eE][+-]?\d+)?$")
    values = np.full(len(texts), np.nan)
    values[to_numpy(plain.cast(pa.int32())) > 0] = to_numpy(found.filter(plain).cast(pa.float64()))
    for row in np.flatnonzero(np.isnan(values) & wanted & _matches(found, "[^.]")).tolist():
        text = found[row].as_py()
        try:
            values[row] = parse_number(text.strip())
        except ValueError:
            line, column = int(reader.lines[row]), reader.columns[name].at
            raise reader.table.value_error(line, column, repr(text[:40]), "a number") from None
    return values
