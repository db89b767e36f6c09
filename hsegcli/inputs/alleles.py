"""Other tools' allele counts (GATK, alleleCounter, AMBER), and a normal that comes in a file of its own.

alleleCounter's two alleles are the bases with most reads in the pair, and the first in the alphabet stands as ref.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Counts, Floats, Ints, Reads, Sites, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.counts import MAX_READS, choose_roles, count_columns, make_counts
from hsegcli.inputs.sites import arrange, drop_rows, match_sites, require_matches, site_columns
from hsegcli.inputs.table import Table
from hsegcli.options import Options

ONE_SAMPLE = (
    ("REF_COUNT", "ALT_COUNT"),  # GATK
    ("Count_A", "Count_C", "Count_G", "Count_T"),  # alleleCounter
    ("Count_Allele_A", "Count_Allele_B"),  # alleleCounter at an array's SNPs
)
AMBER = (("normalBAF", "normalDepth"), ("tumorBAF", "tumorDepth"))


class Pile(NamedTuple):
    """One sample's reads."""

    path: Path
    sites: Sites
    tally: Tally
    counts: list[Ints]  # of ref and alt; or of A, C, G and T, where the file does not name the alleles
    frequency: Floats | None = None


def one_sample_layout(table: Table) -> tuple[str, ...] | None:
    return next((names for names in ONE_SAMPLE if table.find(*names) is not None), None)


def read_pile(table: Table, threads: int) -> Pile:
    names = one_sample_layout(table) or ()
    columns = site_columns(table) | {name: Column(table.require(name), "whole", high=MAX_READS) for name in names}
    reader = Reader(table, columns, threads)
    arrays = reader.read()
    tally = Tally(len(arrays["pos"]), {})
    sites, tally = arrange(table.path, reader.labels["chrom"], arrays, tally, lambda rows: [-rows[n] for n in names])
    return Pile(table.path, sites, tally, [arrays[name] for name in names])


def pile_of(path: Path, sample: Counts) -> Pile:
    reads = sample.reads
    if reads.normal_ref is not None or reads.reference_depth is not None:
        raise HsegError(f"{path}: holds a normal already; --normal is for files of one sample each")
    return Pile(path, sample.sites, sample.tally, [reads.tumor_ref, reads.tumor_alt], sample.frequency)


def pair(tumor: Pile, normal: Pile | None, tumor_only: bool) -> Counts:
    """The sites of both files. An unmatched normal gives only its depth."""
    if normal is None:
        ref, alt = _two_alleles([tumor.counts])[0]
        return Counts(sites=tumor.sites, tally=tumor.tally, reads=Reads(tumor_ref=ref, tumor_alt=alt))
    if len(normal.counts) != len(tumor.counts):
        raise HsegError(f"{normal.path}: counts each base, or the tumour's file does; give two files of one tool")
    rows = match_sites(tumor.sites, normal.sites)
    shared = rows >= 0
    require_matches(normal.path, shared, least=0.2 * min(1, len(normal.sites) / len(tumor.sites)))
    own = [count[shared] for count in tumor.counts]
    others = [count[rows[shared]] for count in normal.counts]
    if shared.sum() >= 20 and all(map(np.array_equal, own, others, strict=True)):
        raise HsegError(f"{normal.path}: has the very counts of the tumour's file; give the normal's as --normal")
    if tumor_only:
        ((ref, alt),) = _two_alleles([own])
        reads = Reads(tumor_ref=ref, tumor_alt=alt, reference_depth=np.sum(others, axis=0, dtype=np.int32))
    else:
        (ref, alt), (normal_ref, normal_alt) = _two_alleles([own, others])
        reads = Reads(tumor_ref=ref, tumor_alt=alt, normal_ref=normal_ref, normal_alt=normal_alt)
    tally = tumor.tally.plus("not_in_normal", int(np.count_nonzero(~shared)))
    frequency = None if tumor.frequency is None else tumor.frequency[shared]
    return Counts(sites=tumor.sites.take(shared), tally=tally, frequency=frequency, reads=reads)


def _two_alleles(samples: list[list[Ints]]) -> list[list[Ints]]:
    """Of four bases, the two with most reads in all samples; the first in the alphabet stands as ref."""
    if len(samples[0]) == 2:
        return samples
    a, c, g, t = (4 * sum(counts[base] for counts in samples) + base for base in range(4))  # the base in the low bits
    winners = np.maximum(a, c), np.maximum(g, t)
    losers = np.minimum(a, c), np.minimum(g, t)
    first = np.maximum(*winners) & 3
    second = np.maximum(np.minimum(*winners), np.maximum(*losers)) & 3
    bases = np.minimum(first, second), np.maximum(first, second)
    return [[np.choose(base, counts) for base in bases] for counts in samples]


def is_amber(table: Table) -> bool:
    return table.find("tumorModifiedBAF") is not None or all(table.find(name) is not None for name in AMBER[1])


def read_amber(table: Table, options: Options) -> Counts:
    """AMBER keeps the normal's heterozygous sites. Without a normal, it writes a depth of 0 or -1 for one."""
    columns = site_columns(table)
    for role, sample in choose_roles(table.path, len(AMBER), options).samples().items():
        columns[f"{role}_baf"] = Column(table.require(AMBER[sample][0]), "real", -1, 1)
        columns[f"{role}_reads"] = Column(table.require(AMBER[sample][1]), "real", -1, MAX_READS)
    reader = Reader(table, columns, options.threads)
    arrays = reader.read(_amber_counts)
    tally = drop_rows(arrays, Tally(len(arrays["pos"]), {}), arrays.pop("missing"), "missing_counts")
    for names in (("normal_ref", "normal_alt"), ("reference_depth",)):
        if names[0] in arrays and not arrays[names[0]].any():
            arrays = {name: values for name, values in arrays.items() if name not in names}
    return make_counts(reader, arrays, tally)


def _amber_counts(batch: dict[str, Any]) -> Arrays:
    missing = np.zeros(len(batch["pos"]), bool)
    for role in [name.removesuffix("_baf") for name in batch if name.endswith("_baf")]:
        depth = np.maximum(batch.pop(f"{role}_reads"), 0)
        baf = batch.pop(f"{role}_baf")
        alt = np.where(depth == 0, 0, np.rint(depth * baf.clip(0)))
        missing |= ~np.isfinite(alt)
        with np.errstate(invalid="ignore"):  # the missing rows are dropped
            batch[f"{role}_ref"] = (depth - alt).astype(np.int32)
            batch[f"{role}_alt"] = alt.astype(np.int32)
    return count_columns(batch) | {"missing": missing}
