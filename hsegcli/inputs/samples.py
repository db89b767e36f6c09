"""The entry point of the readers: any input to its samples, with the files that the options name joined on."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from hsegcli.data import AnySample, Counts, Loci, Probes
from hsegcli.errors import HsegError
from hsegcli.inputs import alleles
from hsegcli.inputs.blocks import is_alignments as is_alignments
from hsegcli.inputs.counts import choose_roles, read_pileup, read_pileup_tumours, read_seqz
from hsegcli.inputs.coverage import NO_READS_IN_REGION, without_reads
from hsegcli.inputs.depth import join_depth, read_bins
from hsegcli.inputs.exports import open_depth, read_arrays
from hsegcli.inputs.gc import open_gc
from hsegcli.inputs.layouts import ARRAYS, layout_of, open_input
from hsegcli.inputs.logr import read_logr
from hsegcli.inputs.markers import read_pfb
from hsegcli.inputs.plausible import require_germline_sites, unfolded_logor, with_fitting_frequencies
from hsegcli.inputs.sites import require_matches
from hsegcli.inputs.table import Table
from hsegcli.options import Options
lazy from hsegcli.inputs.phase import with_given_phase, with_own_phase
lazy from hsegcli.inputs.vcf import read_vcf_counts

Kind = Literal["counts", "logr", "array", "alignments"]
_SUFFIXES = re.compile(
    r"(\.(counts|snp[_-]?pileup|pileup|logr|seqz|allelicCounts|hets|denoisedCR|amber\.baf|cobalt\.ratio))?"
    r"(\.(csv|tsv|txt|tab|dat|vcf|bam|cram|cnr))?(\.b?gz|\.bz2)?$",
    re.IGNORECASE,
)


def default_name(path: Path) -> str:
    """The file's name less its known suffixes."""
    return _SUFFIXES.sub("", path.name, count=1) or path.name


def kind_of(path: Path) -> Kind:
    """`counts` gives Counts, or Loci with --depth; `logr` Loci; `array` Probes. `alignments` must be counted first."""
    if is_alignments(path):
        return "alignments"
    layout = layout_of(open_input(path))
    return "array" if layout in ARRAYS else "logr" if layout in ("logr", "bins") else "counts"


def read_samples(path: Path, options: Options) -> Iterator[AnySample]:
    """Only an array export can hold more than one sample. The whole file is checked before the first is given."""
    table = open_input(path)
    if layout_of(table) in ARRAYS:
        if options.phase:
            raise HsegError(f"{path}: --phase is for read counts, since an array's B allele need not be a VCF's ALT")
        yield from read_arrays(table, options)
    else:
        yield annotated(_with_depth(_read_sequenced(table, options), options), options)


def read_columns(path: Path, each: Sequence[Options]) -> Iterator[Counts | Loci]:
    """The tumours of one table, which the options name by their columns. snp-pileup's table is read only once."""
    table = open_input(path)
    if layout_of(table) == "pileup" and not any(
        options.normal and not is_alignments(options.normal) for options in each
    ):
        samples: Iterator[Counts | Loci] = (_covered(path, counts) for counts in read_pileup_tumours(table, each))
    else:
        samples = (_read_sequenced(open_input(path), options) for options in each)
    for sample, options in zip(samples, each, strict=True):
        yield annotated(_with_depth(sample, options), options)


def _read_sequenced(table: Table, options: Options) -> Counts | Loci:
    layout = layout_of(table)
    normal = None if options.normal is None or is_alignments(options.normal) else options.normal
    if layout in ("logr", "bins"):
        if normal:
            raise HsegError(f"{table.path}: a table of logR is compared with its normal already; leave out --normal")
        if layout == "logr":
            return unfolded_logor(read_logr(table, options))
        if options.depth:
            raise HsegError(f"{table.path}: holds depth alone; give the alleles as the input, and this as --depth")
        return read_bins(table, options.threads).alone()
    if normal or layout == "one_sample":
        normal_pile = _pile(open_input(normal), options) if normal else None
        counts = alleles.pair(_pile(table, options), normal_pile, options.tumor_only)
    else:
        counts = _read_counts(table, options)
    return _covered(table.path, counts)


def _covered(path: Path, counts: Counts) -> Counts:
    require_germline_sites(path, counts.reads)
    return counts.drop(without_reads(counts.sites, counts.reads), NO_READS_IN_REGION, last_use=True)


def _read_counts(table: Table, options: Options) -> Counts:
    layout = layout_of(table)
    if layout == "vcf":
        return with_own_phase(read_vcf_counts(table, options), table, options.threads)
    readers = {"pileup": read_pileup, "seqz": read_seqz, "amber": alleles.read_amber}
    if layout not in readers:
        raise HsegError(f"{table.path}: has no allele counts, which the --normal of counts must have")
    return readers[layout](table, options)


def _pile(table: Table, options: Options) -> alleles.Pile:
    if layout_of(table) == "one_sample":
        choose_roles(table.path, 1, options)
        return alleles.read_pile(table, options.threads)
    return alleles.pile_of(table.path, _read_counts(table, options))


def _with_depth(sample: Counts | Loci, options: Options) -> Counts | Loci:
    with ExitStack() as stack:
        depth_of = open_depth(stack, options, None)
        return join_depth(options.depth, sample, depth_of(options.sample)) if depth_of and options.depth else sample


def annotated[Kind: AnySample](sample: Kind, options: Options) -> Kind:
    """With GC, phase and population frequencies joined on by position."""
    if options.phase or options.vcf:
        sample = with_given_phase(sample, options)
    if gc := open_gc(options):
        sample = replace(sample, gc=gc(sample.sites, None))
    if options.pfb is None:
        return sample
    pfb = read_pfb(options.pfb, options.threads)
    if not {"frequency", "pos"} <= set(pfb.columns):
        raise HsegError(f"{pfb.path}: for sequencing, --pfb needs the columns Chr, Position and PFB")
    rows = pfb.locate(sample.sites)
    reads = None if isinstance(sample, Probes) else sample.reads
    variant = 4 * reads.tumor_alt > reads.tumor_ref if reads else np.ones(len(rows), bool)  # not pseudo-SNPs
    require_matches(pfb.path, (rows >= 0)[variant], least=0.2)
    return with_fitting_frequencies(replace(sample, frequency=pfb.values("frequency", rows)))
