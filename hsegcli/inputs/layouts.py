"""Which tool wrote a table, from its header."""

from pathlib import Path
from typing import Literal

from hsegcli.errors import HsegError
from hsegcli.inputs import alleles, depth
from hsegcli.inputs.arrays import SIGNALS, is_matrix, signal_columns
from hsegcli.inputs.blocks import is_alignments
from hsegcli.inputs.logr import LOGOR, LOGR
from hsegcli.inputs.markers import NAME
from hsegcli.inputs.sites import CHROM, END, POSITION, START
from hsegcli.inputs.table import MAX_TITLE_LINES, Table, open_table
lazy from hsegcli.inputs.vcf import holds_arrays

Layout = Literal["vcf", "pileup", "seqz", "amber", "one_sample", "logr", "bins", "array_vcf", "export", "matrix"]
ARRAYS = ("array_vcf", "export", "matrix")
_KNOWN = (*CHROM, *POSITION, *START, *END, *NAME, *LOGR, *LOGOR, *SIGNALS, *SIGNALS.values())
_KNOWN += ("File1R", "File1A", "Sample ID")


def open_input(path: Path) -> Table:
    if is_alignments(path):
        raise HsegError(f"{path}: alignments must be counted first; use hsegcli call --tumor, or hsegcli pileup")
    return open_table(path, _KNOWN)


def layout_of(table: Table) -> Layout:
    """One column of a layout is enough, so that its reader can name the one that is missing."""
    if [name.upper() for name in table.names[:5]] == ["#CHROM", "POS", "ID", "REF", "ALT"]:
        return "array_vcf" if holds_arrays(table) else "vcf"
    if table.find("File1R", "File1A") is not None:
        return "pileup"
    if table.find("depth.tumor", "zygosity.normal") is not None:
        return "seqz"
    if table.find(*LOGOR) is not None:
        return "logr"
    if alleles.is_amber(table):
        return "amber"
    if alleles.one_sample_layout(table):
        return "one_sample"
    signals = signal_columns(table)
    if not any("baf" in own for own in signals.values()):
        if depth.holds_bins(table):
            return "bins"
        if table.find(*LOGR) is not None:
            return "logr"
    if signals:
        return "export"
    if is_matrix(table):
        return "matrix"
    raise _unknown(table)


def _unknown(table: Table) -> HsegError:
    where = f" in the first {MAX_TITLE_LINES} lines below any comments" * (table.find(*CHROM, *NAME) is None)
    return HsegError(
        f"{table.path}: not a known kind of input; expected a header{where} with File1R (snp-pileup), depth.tumor "
        "(seqz), #CHROM (VCF), REF_COUNT (GATK), Count_A (alleleCounter), tumorBAF (AMBER), logr, log2, or "
        f"Log R Ratio, but found: {', '.join(table.names)[:100]!r}"
    )
