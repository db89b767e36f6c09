"""VCF files as inputs: a tumour and its normal with read counts, or arrays with BAF and LRR."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from hsegcli.data import Counts, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs import vcf_fields as vcf
from hsegcli.inputs.arrays import SIGNALS, Shelf, choose_samples, with_keys
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.counts import MAX_READS, choose_roles, count_columns, make_counts
from hsegcli.inputs.sites import drop_rows
from hsegcli.inputs.table import Table
from hsegcli.options import Options

# A caller's own AF is that of the samples in the file, so it is not among these. Mutect2's POPAF is -log10.
_POPULATION_FIELDS = ("POPAF", "POP_AF", "gnomAD_AF", "gnomADg_AF", "gnomADe_AF")


def holds_arrays(table: Table) -> bool:
    """Told from the header and the first records. A VCF with neither kind of values is refused."""
    keys = vcf.declared(table, "FORMAT")
    if not vcf.sample_names(table):
        raise HsegError(f"{table.path}: this VCF has no sample; a list of SNPs is given as --vcf, with --tumor")
    keys.update(key for row in islice(table.rows(), 20) for key in row.fields[vcf.FORMAT].split(":"))
    if not {"BAF", "LRR"} <= keys and not keys & vcf.COUNT_KEYS:
        raise HsegError(f"{table.path}: this VCF lacks the FORMAT field AD (sequencing), or BAF and LRR (arrays)")
    return {"BAF", "LRR"} <= keys


def shelve_vcf(table: Table, shelf: Shelf, wanted: str | None, threads: int) -> None:
    names = vcf.sample_names(table)
    if len(set(names)) < len(names):
        raise table.error(table.skipped, "two samples have one name; rename one")
    samples = {f"sample {name}": name for name in choose_samples(table, names, wanted)}
    columns = {key: Column(vcf.FIRST_SAMPLE + names.index(name), "text") for key, name in samples.items()}
    reader = Reader(table, vcf.PLACE | {"key": Column(vcf.ID, "name")} | columns, threads)
    for batch in reader.batches():
        shelf.add(None, with_keys({name: batch[name] for name in ("chrom", "pos", "key")}))
        for key, sample in samples.items():
            calls = vcf.Calls(reader, batch, key)
            shelf.add(sample, {signal: calls.number(signal.upper()).astype(np.float32) for signal in SIGNALS})
    shelf.labels = list(reader.labels["chrom"])


def read_vcf_counts(table: Table, options: Options) -> Counts:
    names = vcf.sample_names(table)
    roles = choose_roles(table.path, len(names), _with_named_roles(table, names, options)).samples()
    columns = vcf.PLACE | vcf.ALLELES
    columns |= {role: Column(vcf.FIRST_SAMPLE + sample, "text") for role, sample in roles.items()}
    population = next((field for field in _POPULATION_FIELDS if field in vcf.declared(table, "INFO")), None)
    if population:
        columns["info"] = Column(vcf.INFO, "text")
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
    tumor, normal = (vcf.sample_in_role(table, role) for role in ("tumor", "normal"))
    if len(names) == 2 and tumor != normal:
        tumor = tumor or 3 - (normal or 0)
        normal = normal or 3 - tumor
    if tumor and normal and tumor != normal:
        return replace(options, tumor_column=tumor, normal_column=normal)
    if len(names) > 2:
        listed = ", ".join(f"{number} {name}" for number, name in enumerate(names[:8], 1))[:300]
        raise HsegError(f"{table.path}: choose --normal-column and --tumor-column among its samples: {listed}")
    return options


def _counts(reader: Reader, batch: dict[str, Any], roles: list[str], population: str | None) -> Arrays:
    snv = vcf.matches(batch["ref"], "^[ACGTacgt]$") & vcf.matches(batch["alt"], r"^[ACGTacgt](,<(\*|NON_REF|X)>)?$")
    columns = {"chrom": batch["chrom"], "pos": batch["pos"], "not_biallelic_snv": ~snv}
    missing = np.zeros(len(snv), bool)
    for role in roles:
        column = Column(reader.columns[role].at, "whole", high=MAX_READS, optional=True)
        for allele, counts in zip(("ref", "alt"), vcf.Calls(reader, batch, role).reads(), strict=True):
            missing |= np.isnan(counts)
            columns[f"{role}_{allele}"] = reader.checked(column, counts)
    if population:
        values = vcf.info_numbers(reader, batch, population)
        values = 10 ** -np.abs(values) if population == "POPAF" else values
        columns["frequency"] = reader.checked(Column(vcf.INFO, "real", 0, 1), values)
    return count_columns(columns) | {"missing_counts": missing}
