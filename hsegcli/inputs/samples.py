"""The entry point of the readers: any input to its samples, with the annotations of the options joined on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np

from hsegcli.data import Counts, Loci, Probes
from hsegcli.errors import HsegError
from hsegcli.inputs.arrays import SIGNALS, Shelver, shelve_export, shelved, signal_columns
from hsegcli.inputs.blocks import is_alignments as is_alignments
from hsegcli.inputs.counts import read_pileup, read_seqz
from hsegcli.inputs.gc import open_gc
from hsegcli.inputs.logr import LOGOR, LOGR, read_logr
from hsegcli.inputs.markers import NAME, Markers, read_pfb
from hsegcli.inputs.probes import load_signals, make_probes
from hsegcli.inputs.sites import CHROM, POSITION, require_matches
from hsegcli.inputs.table import Table, open_table
from hsegcli.options import Options

Kind = Literal["counts", "logr", "array", "alignments"]
Sequenced = TypeVar("Sequenced", Counts, Loci)
_KNOWN = (*CHROM, *POSITION, *NAME, *LOGR, *LOGOR, *SIGNALS, *SIGNALS.values(), "File1R", "File1A", "Sample ID")
_SUFFIXES = re.compile(
    r"(\.(counts|snp[_-]?pileup|pileup|logr|seqz))?(\.(csv|tsv|txt|tab|dat|vcf|bam|cram))?(\.b?gz)?$", re.IGNORECASE
)


def default_name(path: Path) -> str:
    """The file's name less its known suffixes."""
    return _SUFFIXES.sub("", path.name, count=1) or path.name


def kind_of(path: Path) -> Kind:
    """`counts` gives Counts, `logr` Loci and `array` Probes; `alignments` must be counted first."""
    return "alignments" if is_alignments(path) else _kind(open_table(path, _KNOWN))


def read_samples(path: Path, options: Options) -> Iterator[Counts | Loci | Probes]:
    """Only an array export can hold more than one sample. The whole file is checked before the first is given."""
    if is_alignments(path):
        raise HsegError(f"{path}: alignments must be counted first; use hsegcli call --tumor, or hsegcli pileup")
    table = open_table(path, _KNOWN)
    kind = _kind(table)
    if kind == "array":
        yield from _read_arrays(table, options)
    elif options.normal is not None and not is_alignments(options.normal):
        raise HsegError(
            f"{path}: --normal is for arrays and alignments; a table of counts or logR holds its own normal"
        )
    elif kind == "logr":
        yield _annotated(read_logr(table, options), options)
    else:
        yield _annotated(_read_counts(table, options), options)


def _is_vcf(table: Table) -> bool:
    return [name.upper() for name in table.names[:5]] == ["#CHROM", "POS", "ID", "REF", "ALT"]


def _kind(table: Table) -> Kind:
    if _is_vcf(table):
        from hsegcli.inputs.vcf import holds_arrays

        return "array" if holds_arrays(table) else "counts"
    if table.find("File1R", "File1A", "depth.tumor", "zygosity.normal") is not None:
        return "counts"
    if table.find(*LOGR, *LOGOR) is not None:
        return "logr"
    if signal_columns(table):
        return "array"
    raise HsegError(
        f"{table.path}: not a known kind of input; expected a header with File1R (snp-pileup), depth.tumor (seqz), "
        f"logr and logor, Log R Ratio and B Allele Freq, or #CHROM (VCF), but found: {', '.join(table.names)[:100]!r}"
    )


def _read_counts(table: Table, options: Options) -> Counts:
    if _is_vcf(table):
        from hsegcli.inputs.vcf import read_vcf_counts  # late, as pyarrow.compute is slow to import

        return read_vcf_counts(table, options)
    return read_seqz(table, options) if table.find("File1R", "File1A") is None else read_pileup(table, options)


def _annotated(sample: Sequenced, options: Options) -> Sequenced:
    if gc := open_gc(options):
        sample = replace(sample, gc=gc(sample.sites, None))
    if options.pfb is not None:
        pfb = read_pfb(options.pfb, options.threads)
        if not {"frequency", "pos"} <= set(pfb.columns):
            raise HsegError(f"{pfb.path}: for sequencing, --pfb needs the columns Chr, Position and PFB")
        rows, reads = pfb.locate(sample.sites), sample.reads
        variant = 4 * reads.tumor_alt > reads.tumor_ref if reads else np.ones(len(rows), bool)  # not pseudo-SNPs
        require_matches(pfb.path, (rows >= 0)[variant], least=0.2)
        sample = replace(sample, frequency=pfb.values("frequency", rows))
    return sample


def _shelver(table: Table) -> Shelver:
    if _is_vcf(table):
        from hsegcli.inputs.vcf import shelve_vcf

        return shelve_vcf
    return shelve_export


def _read_arrays(table: Table, options: Options) -> Iterator[Probes]:
    pfb = read_pfb(options.pfb, options.threads) if options.pfb else None
    normal = _read_normal(options.normal, options.threads) if options.normal else None
    gc = open_gc(options)
    with shelved(_shelver(table), table, options.sample, options.threads) as shelf:
        failures: dict[str, str] = {}  # one failed array must not cost the rest of its plate
        for sample in shelf.samples:
            try:
                yield make_probes(table.path, shelf, sample, pfb, gc, normal)
            except HsegError as error:
                failures[sample] = str(error)
    if failures:
        names = "" if len(failures) == len(shelf.samples) else f"left out {', '.join(map(repr, failures))[:300]}: "
        raise HsegError(names + next(iter(failures.values())))


def _read_normal(path: Path, threads: int) -> Markers:
    if kind_of(path) != "array":
        raise HsegError(f"{path}: the --normal of an array must be an array export too")
    table = open_table(path, _KNOWN)
    with shelved(_shelver(table), table, None, threads) as shelf:
        if len(shelf.samples) > 1:
            raise HsegError(f"{path}: holds {len(shelf.samples)} samples; export the matched normal alone")
        return Markers(path, load_signals(shelf, shelf.samples[0]), shelf.labels)
