"""Other tools' depth (CNVkit, GATK, COBALT), alone or joined to the alleles of another file.

A bin counts once, however many SNPs take its logR. A bin without a SNP is a locus at its middle.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.chromosomes import canonical
from hsegcli.data import AnySample, Counts, Floats, Ints, Loci, Mask, Probes, Reads, Sample, Sites, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.coverage import NO_READS_IN_REGION, without_depth
from hsegcli.inputs.logr import MAX_SIGNAL, drop_unmeasured
from hsegcli.inputs.sites import CHROM, END, START, arrange, pick, require_matches, site_columns
from hsegcli.inputs.table import Table
from hsegcli.odds import log_odds_ratio, log_odds_variance

LOG2 = ("LOG2_COPY_RATIO", "log2", "logr", "Log2Ratio")
COBALT = "tumorGCRatio"
COBALT_WINDOW = 1000
SEGMENTED = ("probes", "NUM_POINTS_COPY_RATIO", "num.mark")
NO_READS = -12  # CNVkit and GATK write about -20 and -30 for a bin without reads, and COBALT a ratio of 0
DELETED = -8  # what such bins are given where they lie together
REACH = 50_000  # bases from a bin within which a SNP takes its logR


@dataclass(frozen=True, kw_only=True)
class Depth(Sample):
    """The sites are the middles of bins, or single probes."""

    logr: Floats
    radius: Ints  # half of each bin's width

    @classmethod
    def of_points(cls, sample: Loci | Probes) -> Depth:
        logr = sample.lrr if isinstance(sample, Probes) else sample.logr
        return cls(sites=sample.sites, tally=sample.tally, logr=logr, radius=np.zeros(len(logr), np.int32))

    def alone(self) -> Loci:
        return Loci(sites=self.sites, tally=self.tally, logr=self.logr, logor=np.full_like(self.logr, np.nan))


def holds_bins(table: Table) -> bool:
    has_bins = table.find(*START) is not None and table.find(*LOG2, *SEGMENTED) is not None
    return has_bins or table.find(COBALT, "referenceGCRatio") is not None


def read_bins(table: Table, threads: int) -> Depth:
    is_cobalt = table.find(*START) is None
    reader = Reader(table, _cobalt_columns(table) if is_cobalt else _bin_columns(table), threads)
    arrays = reader.read(_cobalt_bins if is_cobalt else lambda batch: _bins(reader, batch))
    tally = drop_unmeasured(arrays, Tally(len(arrays["pos"]), {}), "logr")
    sites, tally = arrange(table.path, reader.labels["chrom"], arrays, tally)
    if is_cobalt:  # its one copy of Y is a half, where other tools compare Y with a man's
        arrays["logr"] += sites.spread([canonical(name) == "Y" for name in sites.names]) & (arrays["logr"] > NO_READS)
    depth = Depth(sites=sites, tally=tally, folded=False, assay=None, **arrays)
    return _with_empty_bins_settled(depth.drop(without_depth(sites, depth.logr), NO_READS_IN_REGION), table.path)


def _bin_columns(table: Table) -> dict[str, Column]:
    if table.find(*SEGMENTED) is not None:
        raise HsegError(f"{table.path}: these are segments; give the bins, such as the .cnr or denoisedCR.tsv")
    if table.find("log2") is not None and table.find("depth", "spread") is not None and table.find("weight") is None:
        raise HsegError(f"{table.path}: without the column 'weight' this is raw coverage, a .cnn; give the .cnr")
    return {
        "start": Column(table.require(*START), "position"),
        "end": Column(table.require(*END), "position"),
        "chrom": Column(table.require(*CHROM), "label"),
        "logr": Column(table.require(*LOG2), "real", -MAX_SIGNAL, MAX_SIGNAL),
    }


def _bins(reader: Reader, batch: dict[str, Any]) -> Arrays:
    start, end = batch.pop("start"), batch.pop("end")
    if (end < start).any():
        raise reader.table.error(int(reader.lines[np.argmax(end < start)]), "the bin ends before it starts; mend it")
    radius = (end - start + 1) // 2
    return batch | {"pos": start + radius, "radius": radius, "logr": np.maximum(batch["logr"], NO_READS)}


def _cobalt_columns(table: Table) -> dict[str, Column]:
    return site_columns(table) | {"ratio": Column(table.require(COBALT), "real", -1, 1e6)}


def _cobalt_bins(batch: dict[str, Any]) -> Arrays:
    """The position is a window's first base. A masked window has a ratio of -1."""
    ratio = batch.pop("ratio")
    radius = np.full(len(batch["pos"]), COBALT_WINDOW // 2, np.int32)
    logr = np.where(ratio < 0, np.nan, np.log2(np.maximum(ratio, 2.0**NO_READS)))
    return batch | {"pos": batch["pos"] + radius - 1, "radius": radius, "logr": logr}


def _with_empty_bins_settled(depth: Depth, path: Path) -> Depth:
    """A lone bin without reads is too small or unmappable. Neighbouring ones may be a deletion in a pure tumour."""
    empty = depth.logr <= NO_READS
    if empty.all():
        raise HsegError(f"{path}: the tumour has no reads in any bin; check the step that made the file")
    rows = np.flatnonzero(empty)
    depth.logr[rows] = DELETED - 0.01 * (rows % 2)  # equal neighbours would count as one bin
    padded = np.pad(empty, 1)
    return depth.drop(empty & ~padded[:-2] & ~padded[2:], "bin_without_reads")


class _Merged(NamedTuple):
    """The SNPs, and the bins that hold none, in one order."""

    sites: Sites
    snp: Ints  # each row's among the alleles, or -1
    bin: Ints  # the bin that gives each row its logR


@overload
def join_depth(path: Path, alleles: Probes, depth: Depth) -> Probes: ...
@overload
def join_depth(path: Path, alleles: Counts | Loci, depth: Depth) -> Loci: ...
def join_depth(path: Path, alleles: AnySample, depth: Depth) -> Loci | Probes:
    """The SNPs of one bin all get its logR, which the fit counts once. `path` is that of the depth."""
    bins, inside = _nearest_bins(alleles.sites, depth)
    require_matches(path, inside if depth.radius.any() else bins >= 0, least=0.2)
    alleles = alleles.drop(bins < 0, "far_from_depth")
    inside = inside[bins >= 0]
    bins = bins[bins >= 0]
    bare = np.ones(len(depth.sites), bool)
    bare[bins[inside]] = False
    merged = _merge(alleles.sites, bins, depth.sites, bare)
    tally = Tally(alleles.tally.read + depth.tally.read - int(np.count_nonzero(~bare)), alleles.tally.dropped)
    for reason, count in depth.tally.dropped.items():
        tally = tally.plus(reason, count)

    def spread(values: NDArray[Any] | None) -> Any:
        return None if values is None else pick(values, merged.snp, np.nan if values.dtype.kind == "f" else 0)

    shared = {"sites": merged.sites, "tally": tally, "folded": alleles.folded, "frequency": spread(alleles.frequency)}
    logr = depth.logr[merged.bin]
    if isinstance(alleles, Probes):
        return Probes(
            **shared, name=alleles.name, lrr=logr, baf=spread(alleles.baf), normal_baf=spread(alleles.normal_baf)
        )
    logor = log_odds_ratio(alleles.reads) if isinstance(alleles, Counts) else alleles.logor
    variance = log_odds_variance(alleles.reads) if isinstance(alleles, Counts) else alleles.logor_var
    reads = alleles.reads and Reads(**{name: spread(values) for name, values in vars(alleles.reads).items()})
    return Loci(
        **shared, phase=spread(alleles.phase), logr=logr, logor=spread(logor), logor_var=spread(variance), reads=reads
    )


def _nearest_bins(snps: Sites, depth: Depth) -> tuple[Ints, Mask]:
    """Each SNP's bin, or -1 if none is within reach; and whether it lies in it."""
    bins = np.full(len(snps), -1, np.int32)
    distance = np.full(len(snps), REACH + 1, np.int32)
    chromosomes = depth.sites.by_name()
    for name, rows in snps.chromosomes():
        if (own := chromosomes.get(canonical(name))) is None:
            continue
        middle = depth.sites.pos[own].astype(np.int64)
        radius = depth.radius[own]
        halfway = ((middle + radius)[:-1] + (middle - radius)[1:]) // 2
        nearest = np.searchsorted(halfway.clip(middle[:-1], middle[1:] - 1), snps.pos[rows])
        bins[rows] = nearest + own.start
        distance[rows] = np.abs(snps.pos[rows] - middle[nearest]) - radius[nearest]
    bins[distance > REACH] = -1
    return bins, distance <= 0


def _merge(snps: Sites, bins: Ints, middles: Sites, bare: Mask) -> _Merged:
    """A SNP comes after the earlier bins, and after its own if past its middle. Names keep the alleles' spelling."""
    kept = np.flatnonzero(bare)
    passed = bins + (snps.pos > middles.pos[bins])
    bare_before = np.concatenate([[0], np.cumsum(bare, dtype=np.int32)])[passed]
    is_snp = np.zeros(len(snps) + len(kept), bool)
    is_snp[np.arange(len(snps)) + bare_before] = True
    snp, source, pos = np.full((3, len(is_snp)), -1, np.int32)
    snp[is_snp] = np.arange(len(snps))
    source[is_snp] = bins
    pos[is_snp] = snps.pos
    source[~is_snp], pos[~is_snp] = kept, middles.pos[kept]
    spelling = {canonical(name): name for name in snps.names}
    names = tuple(spelling.get(canonical(name), name) for name in middles.names)
    return _Merged(Sites(names, np.searchsorted(source, middles.bounds), pos.copy()), snp, source)
