"""Loci or probes to the observations of the default model."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hsegcli._runs import pooled_means
from hsegcli.blockwise import blocks, in_blocks, rowwise
from hsegcli.data import Assay, Floats, Ints, Loci, Mask, Probes, Reads, Sites, has_reference, tumor_depth
from hsegcli.runs import (
    edges_at,
    even_edges,
    run_of_rising,
    run_sums,
    sampled_quantile,
    thinned,
    thinned_rows,
    to_rows,
)
from hsegcli.signal.alleles import Alleles
from hsegcli.signal.logr import LOG2_VARIANCE, Depths, log_ratio
from hsegcli.signal.probe_alleles import ProbeAlleles
from hsegcli.signal.read_alleles import ReadAlleles, Snps
from hsegcli.signal.sex import Stretch
from hsegcli.signal.snps import probe_snps, ratio_snps, read_snps

FRAGMENT_GAP = 150  # loci closer than this share most of their reads
MAX_POOL = 400  # bases
FEWEST_READS = 16  # of the tumour in the usual observation; the logarithm of a smaller count is biased
LOW_PASS = 5  # reads a listed locus, under which over 1% of the loci have none
BIN_READS = 100
SMALL_CHROMOSOME = 4.5e7  # bases: just under the smallest human one
MOST_LOG2_GAP = 30  # of positions, which are int32
LONGEST_GAP = 50  # mean gaps between observations; the rest of a longer gap is not covered


@dataclass(frozen=True, kw_only=True)
class Observations:
    """One for each probe or bin, or for each pool of loci that share reads.

    logR is 0 at the genome's mean level, and is against two copies of every chromosome.
    """

    sites: Sites
    loci: Ints  # edges: the rows of the sample in each observation
    stretches: list[Stretch]  # over the observations
    logr: Floats
    offset: float = 0.0  # what was taken off all of the sample's logR
    shifts: Floats  # and what more off each stretch's
    sure_shifts: Mask  # for each stretch: whether the reference's copies are known
    counting: Floats  # the variance from counting reads, where the tumour has its mean number of copies
    tumor_noise_share: float  # the part of the noise that grows as copies are lost
    gc: Floats | None
    reference: Floats | None = None  # log2 of the depth that the tumour's is compared with, less its stretch's mean
    assay: Assay | None = None
    alleles: Alleles

    @cached_property
    def bounds(self) -> Ints:
        return np.array([stretch.rows.start for stretch in self.stretches] + [len(self.logr)])

    @cached_property
    def spacing(self) -> tuple[Ints, float]:
        """Each one's distance from the one before, as its whole log2; and the mean distance."""
        gaps = self.sites.gaps(1)
        return _whole_log2(gaps), float(gaps.mean())

    def covered(self, edges: Ints) -> Floats:
        """The bases that each run's observations cover, as if the genome's chromosomes were a mammal's."""
        bases = self._reach(edges[1:] - 1) - self._reach(edges[:-1]) + float(FRAGMENT_GAP)
        return bases * self._magnification

    @cached_property
    def _magnification(self) -> float:
        last = int(self.sites.pos.max())
        return 1.0 if last > SMALL_CHROMOSOME else SMALL_CHROMOSOME / last

    def _reach(self, rows: Ints) -> Ints:
        """The covered bases up to each of these observations, but for a constant."""
        after_gaps, skipped = self._uncovered
        return self.sites.pos[rows] - skipped[np.searchsorted(after_gaps, rows, "right")]

    @cached_property
    def _uncovered(self) -> tuple[Ints, Ints]:
        """The rows after a long gap or a chromosome's end; and the steps in position left out before each such row."""
        pos, gaps = self.sites.pos, self.sites.gaps(0)
        longest = int(min(LONGEST_GAP * gaps.mean(), gaps.max()))
        rows = np.flatnonzero((gaps[1:] > longest) | (gaps[1:] == 0)) + 1
        skipped = pos[rows].astype(np.int64) - pos[rows - 1] - np.minimum(gaps[rows], longest)
        return rows, np.append(0, np.cumsum(skipped))


def observe(sample: Loci | Probes, stretches: list[Stretch], contamination: float) -> Observations:
    """`stretches` are over the sample's rows."""
    if isinstance(sample, Probes):
        observations = _of_probes(sample, stretches, contamination)
    elif sample.reads is None or not (sample.assay or _depths_give_logr(sample, sample.reads)):
        observations = _of_ratios(sample, stretches, contamination)
    elif _lacks_uncovered_loci(sample.reads):
        observations = _of_coverage(sample, sample.reads, stretches)
    else:
        observations = _of_reads(sample, sample.reads, stretches, contamination)
    observations = replace(observations, loci=observations.loci.astype(np.int32))
    if sample.assay is not None:
        observations = replace(observations, assay=sample.assay.take(_middles(observations.loci)))
    logr = observations.logr - to_rows(observations.shifts.astype(np.float32), observations.bounds)
    weights = 1 / thinned(observations.counting).clip(min=0.01)
    middle = sampled_quantile(logr)
    offset = float(np.average(thinned(logr).clip(middle - 1, middle + 1), weights=weights))
    mosaic = np.array([bool(stretch.normal_event and not stretch.normal_event.inherited) for stretch in stretches])
    sure_shifts = observations.sure_shifts & ~mosaic
    logr -= np.float32(offset)
    return replace(observations, logr=logr, offset=offset, sure_shifts=sure_shifts)


@rowwise
def _whole_log2(gaps: Ints) -> Ints:
    return (np.frexp(gaps.astype(np.float32))[1] - 1).clip(max=MOST_LOG2_GAP).astype(np.int8)


def _middles(edges: Ints) -> Ints:
    return (edges[:-1] + edges[1:]) // 2


def _at_middles(values: Floats, edges: Ints) -> Floats:
    return in_blocks(lambda block: values[_middles(edges[block.start : block.stop + 1])], len(edges) - 1)


def _depths_give_logr(loci: Loci, reads: Reads) -> bool:
    """Whether logR follows the counts, so that they can tell its noise. It does not if another tool made it."""
    few = reads.take(thinned_rows(len(loci.logr)))
    if not tumor_depth(few).any():
        return False
    steps = np.diff(Depths.of(few).logr(slice(None)))
    differences = steps - np.diff(thinned(loci.logr))
    return bool(np.abs(differences).sum() <= 0.8 * np.abs(steps).sum())


def _grouped(stretches: list[Stretch], edges: Ints) -> list[Stretch]:
    """The stretches over runs of their rows."""
    ends = np.searchsorted(edges, [(stretch.rows.start, stretch.rows.stop) for stretch in stretches]).tolist()
    return [stretch._replace(rows=slice(*rows)) for stretch, rows in zip(stretches, ends, strict=True)]


def _first_sites(sites: Sites, edges: Ints) -> Sites:
    return Sites(sites.names, np.searchsorted(edges, sites.bounds), sites.pos[edges[:-1]])


def _starts(stretches: list[Stretch]) -> Ints:
    return np.array([stretch.rows.start for stretch in stretches])


def _diploid(stretches: list[Stretch]) -> Mask:
    """For each row: whether the patient was born with two copies."""
    diploid = np.ones(stretches[-1].rows.stop, bool)
    for stretch in stretches:
        diploid[stretch.rows] = stretch.germline == 2 and not (stretch.normal_event and stretch.normal_event.inherited)
    return diploid


def _autosomes(stretches: list[Stretch]) -> Mask:
    return np.array([stretch.autosome for stretch in stretches])


def _own_normal_shifts(stretches: list[Stretch]) -> Floats:
    """Against the patient's own normal, a man's X and Y read as two copies."""
    return np.array([2.0 - stretch.germline for stretch in stretches])


def _of_probes(probes: Probes, stretches: list[Stretch], contamination: float) -> Observations:
    diploid = _diploid(stretches)
    lrr = probes.lrr
    if probes.normal_lrr is not None:
        lrr = lrr - _probe_effects(lrr, probes.normal_lrr, stretches)
    men_are_reference = np.array([stretch.name == "Y" for stretch in stretches])
    return Observations(
        sites=probes.sites,
        loci=np.arange(len(lrr) + 1),
        stretches=stretches,
        logr=lrr,
        shifts=0.55 * men_are_reference,
        sure_shifts=_autosomes(stretches),
        counting=np.zeros_like(lrr),
        tumor_noise_share=0.5,
        gc=probes.gc,
        alleles=ProbeAlleles.of(probes, diploid, *probe_snps(probes, diploid), contamination),
    )


def _probe_effects(lrr: Floats, normal_lrr: Floats, stretches: list[Stretch]) -> Floats:
    """The part of the normal's LRR that the tumour shares, by regression on differences between neighbours."""
    known = np.isfinite(normal_lrr)
    normal = np.where(known, normal_lrr, sampled_quantile(normal_lrr[known]) if known.any() else 0)
    for stretch in stretches:
        normal[stretch.rows] -= sampled_quantile(normal[stretch.rows])
    tumor_steps, normal_steps = (thinned(np.diff(values)).clip(-1, 1) for values in (lrr, normal))
    slope = (tumor_steps * normal_steps).sum() / ((normal_steps**2).sum() + 1e-9)
    return normal.clip(-1, 1) * slope.clip(0, 1)


def _ratio_shifts(logr: Floats, stretches: list[Stretch]) -> Floats:
    """CNVkit and COBALT compare a man's X with two copies, not with his own. No tumour loses it, so its level tells."""
    low = np.array([sampled_quantile(logr[stretch.rows]) for stretch in stretches]) < sampled_quantile(logr) - 0.6
    single_x = np.array([stretch.name == "X" and stretch.germline == 1 for stretch in stretches])
    against_two = low * (low & single_x).any()
    return np.where(against_two, 0, _own_normal_shifts(stretches))


def _of_ratios(loci: Loci, stretches: list[Stretch], contamination: float) -> Observations:
    """A table of logR. Where SNPs repeat their bin's value, the bin is one observation."""
    changes = loci.logr[1:] != loci.logr[:-1]
    binned = np.count_nonzero(~changes) > len(changes) / 25
    far = np.diff(loci.sites.pos // 1_000_000) != 0
    edges = edges_at(changes | far | (not binned), _starts(stretches))
    if loci.reads is None:
        snps = ratio_snps(loci, _diploid(stretches))
    else:
        snps = read_snps(loci, loci.reads, pools(loci.sites.pos, _starts(stretches)), _diploid(stretches))
    first = edges[:-1]
    counting = np.zeros(len(first), np.float32) if loci.logr_var is None else loci.logr_var[first]
    return Observations(
        sites=_first_sites(loci.sites, edges),
        loci=edges,
        stretches=_grouped(stretches, edges),
        logr=loci.logr[first],
        shifts=_ratio_shifts(loci.logr, stretches),
        sure_shifts=_autosomes(stretches),
        counting=np.nan_to_num(counting).clip(0, 10),
        tumor_noise_share=0.4,
        gc=None if loci.gc is None else loci.gc[first],
        alleles=ReadAlleles.of(snps._replace(at=run_of_rising(snps.at, edges)), contamination),
    )


def _lacks_uncovered_loci(reads: Reads) -> bool:
    """A lone low-pass sample lists only the loci that a read covers, so its depth is mostly in how many there are."""
    if has_reference(reads):
        return False
    depth = tumor_depth(reads)
    return bool(depth.min() > 0 and depth.mean() < LOW_PASS)


def _of_coverage(loci: Loci, reads: Reads, stretches: list[Stretch]) -> Observations:
    """The reads in bins of one width. No SNP is deep enough to tell a genotype."""
    sites, depth = loci.sites, tumor_depth(reads)
    width = int(np.diff(sites.pos).clip(min=0).sum() / min(depth.sum(), 3 * len(depth)) * BIN_READS) + 1
    edges = edges_at(np.diff(sites.pos // width) != 0, _starts(stretches))
    counts = run_sums(depth, edges).astype(np.float32)
    usual = np.float32(sampled_quantile(counts))
    nothing = np.zeros(0)
    return Observations(
        sites=_first_sites(sites, edges),
        loci=edges,
        stretches=_grouped(stretches, edges),
        logr=np.log2(counts / usual),
        shifts=np.zeros(len(stretches)),
        sure_shifts=_autosomes(stretches),
        counting=np.full(len(counts), LOG2_VARIANCE / usual),
        tumor_noise_share=0.7,
        gc=None if loci.gc is None else pooled_means(np.nan_to_num(loci.gc, nan=0.4), edges),
        alleles=ReadAlleles.of(Snps(nothing.astype(int), nothing, nothing, nothing), 0),
    )


def pools(pos: Ints, bounds: Ints) -> Ints:
    """Edges of runs of loci within a fragment's length of each other, cut where they grow long."""
    starts = np.ones(len(pos) + 1, bool)
    for start, stop in pairwise([*bounds.tolist(), len(pos)]):
        own = pos[start:stop]
        far = np.diff(own) > FRAGMENT_GAP
        cluster_start = np.maximum.accumulate(own * np.append(True, far))
        part = (own - cluster_start) // MAX_POOL
        starts[start + 1 : stop] = far | (part[1:] != part[:-1])
    return np.flatnonzero(starts)


class _Pooled(NamedTuple):
    edges: Ints
    logr: Floats
    reference: Floats  # the mean depth
    half_read: float  # that is added to a mean depth
    ratio: float  # of the two samples' totals


def _pool_depths(loci: Loci, reads: Reads, edges: Ints, starts: Ints) -> _Pooled:
    """Depths are pooled before the logarithm is taken. What the loci's logR has beyond their counts is added back."""
    depths = Depths.of(reads)
    pools_each = int(np.ceil(FEWEST_READS / depths.mean))
    if pools_each > 1:
        edges = edges[even_edges(np.searchsorted(edges, [*starts, len(loci.logr)]), pools_each)]
    half_read = 0.5 / pools_each
    logr = np.empty(len(edges) - 1, np.float32)
    reference = np.empty_like(logr)
    for block in blocks(len(logr)):
        rows = slice(edges[block.start], edges[block.stop])
        own = edges[block.start : block.stop + 1] - rows.start
        tumor = pooled_means(depths.tumor(rows), own)
        reference[block] = pooled_means(depths.reference(rows), own)
        logr[block] = log_ratio(tumor + half_read, reference[block] + half_read, depths.ratio, added=0)
        if not loci.assay:
            logr[block] += pooled_means(loci.logr[rows] - depths.logr(rows), own)
    return _Pooled(edges, logr, reference, half_read, depths.ratio)


def _counting_variance(pooled: _Pooled, pos: Ints) -> Floats:
    """A pool has about one independent depth in each MAX_POOL bases."""

    @rowwise
    def variance(starts: Ints, stops: Ints, reference: Floats) -> Floats:
        span = pos[stops - 1] - pos[starts]
        independent = np.minimum(span.astype(np.float32) / MAX_POOL + 1, (stops - starts).astype(np.float32))
        return LOG2_VARIANCE * np.float32(1 + 1 / pooled.ratio) / ((reference + pooled.half_read) * independent)

    return variance(pooled.edges[:-1], pooled.edges[1:], pooled.reference)


def _relative_depth(pooled: _Pooled, stretches: list[Stretch]) -> Floats:
    """Against each stretch's own mean, as a man's X is shallow for a reason."""
    depth: Floats = pooled.reference + pooled.half_read
    np.log2(depth, out=depth)
    for stretch in stretches:
        depth[stretch.rows] -= np.float32(depth[stretch.rows].mean(dtype=float))
    return depth


def _of_reads(loci: Loci, reads: Reads, stretches: list[Stretch], contamination: float) -> Observations:
    pool_edges = pools(loci.sites.pos, _starts(stretches))
    pooled = _pool_depths(loci, reads, pool_edges, _starts(stretches))
    edges = pooled.edges
    snps = read_snps(loci, reads, pool_edges, _diploid(stretches))
    alleles = ReadAlleles.of(snps._replace(at=run_of_rising(snps.at, edges)), contamination)
    del snps
    stretches = _grouped(stretches, edges)
    if loci.assay:
        shifts, sure = _panel_shifts(loci.assay, stretches)
    else:
        shifts, sure = _reference_shifts(reads, edges, pooled.reference, stretches)
    return Observations(
        sites=_first_sites(loci.sites, edges),
        loci=edges,
        stretches=stretches,
        logr=pooled.logr,
        shifts=shifts,
        sure_shifts=sure | _autosomes(stretches),
        counting=_counting_variance(pooled, loci.sites.pos),
        tumor_noise_share=0.7 / (1 + pooled.ratio),
        gc=None if loci.gc is None else _at_middles(loci.gc, edges),
        reference=_relative_depth(pooled, stretches) if has_reference(reads) else None,
        alleles=alleles,
    )


def _panel_shifts(assay: Assay, stretches: list[Stretch]) -> tuple[Floats, Mask]:
    """A panel's depth is that of two copies on X and Y too."""
    on_x = np.array([stretch.name == "X" for stretch in stretches])
    return assay.male_shift * on_x * _own_normal_shifts(stretches), ~on_x | assay.knows_sex


def _reference_shifts(reads: Reads, edges: Ints, reference: Floats, stretches: list[Stretch]) -> tuple[Floats, Mask]:
    """How far a reference with fewer than two copies raises each stretch's logR; and whether that is known."""
    usual = sampled_quantile(reference)
    measured = np.array([np.log2(usual / sampled_quantile(reference[stretch.rows])) for stretch in stretches])
    measured *= ~_autosomes(stretches)
    own = _own_normal_shifts(stretches)
    if (reads.reference_depth is None and reads.normal_ref is not None) or reads.het is not None:
        lost = measured > own + 0.6  # as blood loses Y with age
        return np.where(lost, measured, own), ~lost
    unsure = np.zeros(len(stretches), bool)
    if reads.normal_ref is None or reads.normal_alt is None:
        return measured, unsure
    # The matched normal, whose copies are known, measures the pool's.
    excess = np.log2((pooled_means(reads.normal_ref + reads.normal_alt, edges) + 0.5) / reference)
    pool_lacks = np.array([sampled_quantile(excess[stretch.rows]) for stretch in stretches]) - sampled_quantile(excess)
    return (pool_lacks + own) * ~_autosomes(stretches), unsure
