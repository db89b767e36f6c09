"""The patient's phased genotypes, from a VCF."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from hsegcli.data import AnySample, Counts, Ints, Probes, Sites, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs import vcf_fields as vcf
from hsegcli.inputs.blocks import first_bytes
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.layouts import open_input
from hsegcli.inputs.sites import arrange, drop_rows, match_sites, pick, require_matches
from hsegcli.inputs.table import Table
from hsegcli.options import Options

FIRST_RECORDS = 2000  # that tell whether a file is phased
HETEROZYGOUS = ("0|1", "1|0", "0/1", "1/0")


def with_own_phase(counts: Counts, table: Table, threads: int) -> Counts:
    """Of a VCF that is the input."""
    field = _phased_sample(table)
    return counts if field is None else replace(counts, phase=_read_phase(table.path, field, counts.sites, threads))


def with_given_phase[Kind: AnySample](sample: Kind, options: Options) -> Kind:
    """From --phase, which must be phased; or from --vcf, which may be."""
    path = options.phase or options.vcf
    assert path is not None
    if not options.phase and not _is_text_vcf(path):
        return sample
    table = open_input(path)
    field = _phased_sample(table)
    if field is None and options.phase:
        raise HsegError(f"{path}: --phase takes a VCF with the normal's or a lone sample's genotypes, phased as 0|1")
    if field is None:
        return sample
    if isinstance(sample, Probes) or sample.reads is None or sample.folded:
        raise HsegError(f"{path}: its phase needs the reads of the ref and the alt allele, which the input lacks")
    return replace(sample, phase=_read_phase(path, field, sample.sites, options.threads))


def _is_text_vcf(path: Path) -> bool:
    """A list of SNPs may also be a BCF, or a pipe that has been read."""
    return path.is_file() and first_bytes(path) == b"##fi"


def _phased_sample(table: Table) -> int | None:
    """The field of the normal, or of the only sample, if most of its heterozygous genotypes are phased.

    A caller's own phase joins only the few SNPs that share a read.
    """
    names = vcf.sample_names(table)
    number = 1 if len(names) == 1 else vcf.sample_in_role(table, "normal") or (1 if len(names) == 2 else None)
    if number is None:
        return None
    field = vcf.FIRST_SAMPLE + number - 1
    genotypes = [row.fields[field][:3] for row in islice(table.rows(), FIRST_RECORDS) if len(row.fields) > field]
    separators = [genotype[1] for genotype in genotypes if genotype in HETEROZYGOUS]
    return field if 2 * separators.count("|") > len(separators) else None


def _read_phase(path: Path, field: int, sites: Sites, threads: int) -> Ints:
    """For each site, the number of its phase set: negative if the alt allele is on the second haplotype, 0 if unphased.

    By the VCF specification, GT comes first, and phased genotypes without a PS are all in one set.
    """
    reader = Reader(open_input(path), vcf.PLACE | vcf.ALLELES | {"sample": Column(field, "text")}, threads)
    arrays = reader.read(lambda batch: _phases(reader, batch))
    tally = drop_rows(arrays, Tally(0, {}), arrays["phase"] == 0, "not_phased")
    if not len(arrays["pos"]):
        raise HsegError(f"{path}: has no phased heterozygous SNP")
    phased, _ = arrange(path, reader.labels["chrom"], arrays, tally)
    rows = match_sites(sites, phased)
    # Whichever has fewer sites lies within the other: a panel within a genome, or heterozygous SNPs among all loci.
    require_matches(path, np.arange(min(len(sites), len(phased))) < np.count_nonzero(rows >= 0), least=0.01)
    return pick(arrays["phase"], rows, 0)


def _phases(reader: Reader, batch: dict[str, Any]) -> Arrays:
    snv = vcf.matches(batch["ref"], "^[ACGTacgt]$") & vcf.matches(batch["alt"], "^[ACGTacgt](,<.*>)?$")
    first, second = (vcf.matches(batch["sample"], rf"^\|?{a}\|{b}(:|$)") for a, b in ("10", "01"))
    phase_set = np.nan_to_num(vcf.Calls(reader, batch, "sample").number("PS")) % 2**30 + 1
    phase = phase_set.astype(np.int32) * snv * (first.astype(np.int32) - second)
    return {"chrom": batch["chrom"], "pos": batch["pos"], "phase": phase}
