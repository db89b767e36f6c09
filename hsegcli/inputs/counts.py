"""Allele counts: snp-pileup's table and Sequenza's seqz."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Counts, Reads, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.sites import arrange, site_columns
from hsegcli.inputs.table import Table, simplify
from hsegcli.options import Options

MAX_READS = 100_000_000  # so that sums of a locus's counts fit in int32


class Roles(NamedTuple):
    """Which samples of a file, counted from 0, give what."""

    tumor: int
    normal: int | None
    depth: int | None

    def samples(self) -> dict[str, int]:
        return {role: sample for role, sample in self._asdict().items() if sample is not None}


def choose_roles(path: Path, samples: int, options: Options) -> Roles:
    tumor = options.tumor_column or min(samples, 2)
    normal = None if samples == 1 else options.normal_column
    for role, number in (("tumor", tumor), ("normal", options.normal_column), ("depth", options.depth_column or 1)):
        if not 1 <= number <= samples:
            raise HsegError(f"{path}: --{role}-column is {number}, but the file has {samples} sample(s)")
    depth = options.depth_column
    if options.tumor_only:
        normal, depth = None, depth or normal
    if tumor in (normal, depth):
        raise HsegError(
            f"{path}: sample {tumor} cannot be both the tumour and what it is compared with; "
            "set --tumor-column, --normal-column and --depth-column apart"
        )
    return Roles(tumor - 1, normal and normal - 1, None if depth in (None, normal) else (depth or 0) - 1)


def count_columns(batch: dict[str, Any]) -> Arrays:
    """The fields of `Reads`, from a `_ref` and an `_alt` column for each role."""
    if "depth_ref" in batch:
        batch["reference_depth"] = batch.pop("depth_ref") + batch.pop("depth_alt")
    return batch


def make_counts(reader: Reader, columns: Arrays, tally: Tally) -> Counts:
    sites, tally = arrange(reader.table.path, reader.labels["chrom"], columns, tally, _real_snp_first)
    gc, frequency = columns.pop("gc", None), columns.pop("frequency", None)
    return Counts(sites=sites, tally=tally, gc=gc, frequency=frequency, reads=Reads(**columns))


def _real_snp_first(rows: Arrays) -> Sequence[Any]:
    """A pseudo-SNP counts every read as ref, so it has the fewest alt reads and the most ref reads of its position."""
    alt = rows["tumor_alt"] + rows.get("normal_alt", 0)
    ref = rows["tumor_ref"] + rows.get("normal_ref", 0)
    return rows.get("spare", np.zeros_like(alt)), -alt, ref


def pileup_files(table: Table) -> int:
    return max(int(found[1]) for name in table.names if (found := re.fullmatch(r"file(\d{1,6})[raed]", simplify(name))))


def read_pileup(table: Table, options: Options) -> Counts:
    return next(read_pileup_tumours(table, [options]))


def read_pileup_tumours(table: Table, each: Sequence[Options]) -> Iterator[Counts]:
    """One sample for each of the options' columns, from one pass over the table."""
    roles = [choose_roles(table.path, pileup_files(table), options).samples() for options in each]
    columns = site_columns(table)
    for file in sorted({file for own in roles for file in own.values()}):
        for allele in ("ref", "alt"):
            at = table.require(f"File{file + 1}{allele[0].upper()}")
            columns[f"{file}_{allele}"] = Column(at, "whole", high=MAX_READS)
    if (gc := table.find("ReadGC")) is not None:
        columns["gc"] = Column(gc, "whole", high=100, optional=True)
    reader = Reader(table, columns, each[0].threads)
    arrays = reader.read()
    percent = arrays.pop("gc", None)  # 0 where it is missing
    if percent is not None and percent.any():
        arrays["gc"] = np.where(percent > 0, percent.astype(np.float32) / 100, np.nan)
    samples = [_in_roles(arrays, own) for own in roles]
    del arrays  # so that sorting a sample frees its unsorted columns
    for sample in samples:
        yield make_counts(reader, sample, Tally(len(sample["pos"]), {}))


def _in_roles(arrays: Arrays, roles: dict[str, int]) -> Arrays:
    shared = {name: arrays[name] for name in ("chrom", "pos", "gc") if name in arrays}
    own = {f"{role}_{allele}": arrays[f"{file}_{allele}"] for role, file in roles.items() for allele in ("ref", "alt")}
    return count_columns(shared | own)


def read_seqz(table: Table, options: Options) -> Counts:
    columns = site_columns(table) | {
        "tumor_depth": Column(table.require("depth.tumor"), "whole", high=MAX_READS),
        "reference_depth": Column(table.require("depth.normal"), "whole", high=MAX_READS),
        "good": Column(table.require("good.reads"), "whole", high=MAX_READS),
        "major": Column(table.require("Af"), "real", 0, 1),
        "minor": Column(table.require("Bf"), "real", 0, 1),
        "zygosity": Column(table.require("zygosity.normal"), "label"),
    }
    if (gc := table.find("GC.percent")) is not None:
        columns["gc"] = Column(gc, "real", -1, 100)
    if (base := table.find("base.ref")) is not None:
        columns["base"] = Column(base, "label")
    reader = Reader(table, columns, options.threads)
    arrays = reader.read(lambda batch: _seqz_counts(reader, batch))
    return replace(make_counts(reader, arrays, Tally(len(arrays["pos"]), {})), folded=True)


def _seqz_counts(reader: Reader, batch: dict[str, Any]) -> Arrays:
    zygosity, good = batch.pop("zygosity"), batch.pop("good")
    words = [label.lower() for label in reader.labels["zygosity"]]
    for code, word in enumerate(words):
        if word not in ("het", "hom"):
            line = int(reader.lines[np.argmax(zygosity == code)])
            raise reader.table.value_error(line, reader.columns["zygosity"].at, repr(word[:40]), "het or hom")
    het = np.array([word == "het" for word in words])[zygosity]
    major, minor = (np.rint(np.nan_to_num(batch.pop(f), posinf=0, neginf=0) * good) for f in ("major", "minor"))
    # Af is always the larger. Taking it as ref at even positions and alt at odd ones leaves no false mapping bias.
    flip = het & (batch["pos"] % 2 == 1)
    batch["tumor_ref"] = np.where(flip, minor, major).astype(np.int32)
    batch["tumor_alt"] = np.where(flip, major, minor * het).astype(np.int32)
    if "gc" in batch:
        batch["gc"] = np.where(batch["gc"] >= 0, batch["gc"] / 100, np.nan)
    if "base" in batch:  # in a binned file, a bin's row has N, and may stand at the position of a site's row
        batch["spare"] = np.array([base == "N" for base in reader.labels["base"]])[batch.pop("base")]
    return batch | {"het": het}
