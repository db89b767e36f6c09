"""Loci or probes to the observations of the default models."""

from dataclasses import dataclass, replace

import numpy as np

from hsegcli.data import Floats, Ints, Loci, Mask, Probes, Reads, Sites
from hsegcli.model.alleles import Alleles
from hsegcli.model.probe_alleles import ProbeAlleles
from hsegcli.model.read_alleles import ReadAlleles, Snps
from hsegcli.runs import best_rows, edges_at, quantile, run_of, thinned, to_rows
from hsegcli.signal.logr import LOG2_VARIANCE, depths
from hsegcli.signal.noise import MEDIAN_OF_SQUARE
from hsegcli.signal.sex import Stretch, rows_of

FRAGMENT_GAP = 150  # loci closer than this share most of their reads
MAX_POOL = 400
UNSURE_BASELINE = 0.12  # logR of a sex chromosome whose reference has an unknown number of copies


@dataclass(frozen=True, kw_only=True)
class Observations:
    """One for each probe, or for each pool of loci that share reads. logR is against two copies of everything."""

    sites: Sites
    loci: Ints  # edges: the rows of the sample in each observation
    stretches: list[Stretch]  # over the observations
    logr: Floats
    shifts: Floats  # for each stretch, what was taken off the sample's logR
    baseline_sd: Floats  # for each stretch
    counting: Floats  # the variance from counting reads, where the tumour has its mean number of copies
    tumor_noise_share: float  # the part of the noise that grows as copies are lost
    gc: Floats | None
    alleles: Alleles

    @property
    def bounds(self) -> Ints:
        return np.array([stretch.rows.start for stretch in self.stretches] + [len(self.logr)])


def observe(sample: Loci | Probes, stretches: list[Stretch], contamination: float) -> Observations:
    """`stretches` are over the sample's rows."""
    haploid = np.zeros(len(sample.sites), bool)
    for stretch in stretches:
        haploid[stretch.rows] = stretch.germline == 1
    if isinstance(sample, Probes):
        observations = _of_probes(sample, stretches, haploid)
    elif sample.reads is None:
        observations = _of_ratios(sample, stretches, haploid)
    else:
        observations = _of_reads(sample, sample.reads, stretches, haploid, contamination)
    shifts = to_rows(observations.shifts.astype(np.float32), observations.bounds)
    return replace(observations, logr=observations.logr - shifts)


def _haploid_shifts(stretches: list[Stretch]) -> Floats:
    """Against the patient's own normal, a man's X and Y read as two copies."""
    return np.array([2.0 - stretch.germline for stretch in stretches])


def _het_prior(frequency: Floats | None, fraction: Floats, rows: Ints, unknown: float) -> Floats:
    """The chance of a heterozygote, against the homozygote on the side where the fraction lies."""
    if frequency is None:
        return np.full(len(rows), unknown, np.float32)
    near = np.where(fraction > 0.5, frequency[rows], 1 - frequency[rows])
    return np.nan_to_num(2 * (1 - near) / (2 - near), nan=unknown).clip(0.1, 0.9)


def _of_probes(probes: Probes, stretches: list[Stretch], haploid: Mask) -> Observations:
    lrr, typed = probes.lrr, np.isfinite(probes.baf) & ~haploid
    if probes.normal_baf is not None:
        typed &= np.abs(probes.normal_baf - 0.5) < 0.2
    at = np.flatnonzero(typed)
    baf = probes.baf[at].clip(0, 1)
    prior = _het_prior(probes.frequency, baf, at, 0.5) if probes.normal_baf is None else np.ones(len(at), np.float32)
    if probes.normal_lrr is not None:
        lrr = lrr - _probe_effects(lrr, probes.normal_lrr, stretches)
    y_rows = rows_of(probes.sites, "Y")
    return Observations(
        sites=probes.sites,
        loci=np.arange(len(lrr) + 1),
        stretches=stretches,
        logr=lrr,
        shifts=quantile(lrr)
        + 0.55 * np.array([stretch.rows == y_rows for stretch in stretches]),  # Y's reference is men
        baseline_sd=np.array([0 if stretch.autosome else UNSURE_BASELINE for stretch in stretches]),
        counting=np.zeros_like(lrr),
        tumor_noise_share=0.5,
        gc=probes.gc,
        alleles=ProbeAlleles.of(at, baf, prior),
    )


def _probe_effects(lrr: Floats, normal_lrr: Floats, stretches: list[Stretch]) -> Floats:
    """The part of the normal's LRR that the tumour shares, by regression on differences between neighbours."""
    normal = np.nan_to_num(normal_lrr, nan=quantile(normal_lrr[np.isfinite(normal_lrr)]))
    for stretch in stretches:
        normal[stretch.rows] -= quantile(normal[stretch.rows])
    tumor_steps, normal_steps = (thinned(np.diff(values)).clip(-1, 1) for values in (lrr, normal))
    slope = (tumor_steps * normal_steps).sum() / ((normal_steps**2).sum() + 1e-9)
    effects: Floats = normal.clip(-1, 1) * slope.clip(0, 1)
    return effects


def _of_ratios(loci: Loci, stretches: list[Stretch], haploid: Mask) -> Observations:
    """A table without counts: each logOR stands for the allele fraction and depth that would give it."""
    at = np.flatnonzero(np.isfinite(loci.logor) & ~haploid)
    logor = loci.logor[at].astype(float).clip(-12, 12)
    fraction = 1 / (1 + np.exp(-logor))
    steps = np.diff(np.abs(logor), prepend=0) ** 2 / 2
    depth = np.full(len(at), 4 / max(1e-3, quantile(steps) / MEDIAN_OF_SQUARE) if len(at) else 1)
    if loci.logor_var is not None:
        depth = np.nan_to_num(1 / (fraction * (1 - fraction) * loci.logor_var[at].clip(1e-4)), nan=depth[:1].sum())
    depth = depth.clip(2, 5000)
    counting = np.zeros_like(loci.logr) if loci.logr_var is None else np.nan_to_num(loci.logr_var).clip(0, 10)
    return Observations(
        sites=loci.sites,
        loci=np.arange(len(loci.logr) + 1),
        stretches=stretches,
        logr=loci.logr,
        shifts=_haploid_shifts(stretches),
        baseline_sd=np.zeros(len(stretches)),
        counting=counting,
        tumor_noise_share=0.4,
        gc=loci.gc,
        alleles=ReadAlleles.of(
            Snps(at, ((fraction * (depth + 1) - 0.5) / depth).clip(0, 1), depth, np.ones(len(at))), 0
        ),
    )


def _pools(pos: Ints, bounds: Ints) -> Ints:
    """Edges of runs of loci within a fragment's length of each other, cut where they grow long."""
    far = np.diff(pos) > FRAGMENT_GAP
    clusters = edges_at(far, bounds)
    part = (pos - to_rows(pos[clusters[:-1]], clusters)) // MAX_POOL
    return edges_at(far | (part[1:] != part[:-1]), bounds)


def _pooled_mean(depth: Ints, edges: Ints) -> Floats:
    total = np.cumsum(depth, dtype=np.int64)[edges[1:] - 1]
    mean: Floats = np.divide(np.diff(total, prepend=0), np.diff(edges), dtype=np.float32)
    return mean


def _of_reads(loci: Loci, reads: Reads, stretches: list[Stretch], haploid: Mask, contamination: float) -> Observations:
    edges = _pools(loci.sites.pos, np.array([stretch.rows.start for stretch in stretches]))
    *locus_depths, ratio = depths(reads)
    tumor, reference = (_pooled_mean(depth, edges) + np.float32(0.5) for depth in locus_depths)
    logr = np.log2(tumor / reference / np.float32(ratio))
    # Loci of a pool share some fragments and not others.
    independent = np.diff(loci.sites.pos[np.stack([edges[:-1], edges[1:] - 1])], axis=0)[0].astype(np.float32) / 400 + 1
    counting = LOG2_VARIANCE * np.float32(1 + 1 / ratio) / (reference * independent)
    starts = np.searchsorted(edges, [(stretch.rows.start, stretch.rows.stop) for stretch in stretches]).tolist()
    stretches = [stretch._replace(rows=slice(*rows)) for stretch, rows in zip(stretches, starts, strict=True)]
    shifts, unsure = _reference_shifts(reads, edges, reference, stretches)
    return Observations(
        sites=Sites(loci.sites.names, np.searchsorted(edges, loci.sites.bounds), loci.sites.pos[edges[:-1]]),
        loci=edges,
        stretches=stretches,
        logr=logr,
        shifts=shifts,
        baseline_sd=np.array([UNSURE_BASELINE * (unsure and not stretch.autosome) for stretch in stretches]),
        counting=counting,
        tumor_noise_share=0.7 / (1 + ratio),
        gc=None if loci.gc is None else loci.gc[(edges[:-1] + edges[1:]) // 2],
        alleles=ReadAlleles.of(_snps(loci, reads, edges, haploid), contamination),
    )


def _reference_shifts(reads: Reads, edges: Ints, reference: Floats, stretches: list[Stretch]) -> tuple[Floats, bool]:
    """How far the sex chromosomes' logR is raised by a reference with fewer than two copies; and if that is a guess."""
    if (reads.reference_depth is None and reads.normal_ref is not None) or reads.het is not None:
        return _haploid_shifts(stretches), False
    if reads.normal_ref is not None and reads.normal_alt is not None:
        # The matched normal, whose copies are known, measures the pool's.
        excess = np.log2((_pooled_mean(reads.normal_ref + reads.normal_alt, edges) + 0.5) / reference)
        shifts = [(quantile(excess[s.rows]) - quantile(excess) + 2 - s.germline) * (not s.autosome) for s in stretches]
        return np.array(shifts), True
    halved = [not s.autosome and quantile(reference[s.rows]) < 0.7 * quantile(reference) for s in stretches]
    return np.array(halved, float), True


def _snps(loci: Loci, reads: Reads, edges: Ints, haploid: Mask) -> Snps:
    """The deepest informative site of each pool. The others repeat its reads."""
    matched = reads.normal_ref is not None or reads.het is not None
    rows = np.flatnonzero((np.isfinite(loci.logor) if matched else reads.tumor_alt >= 2) & ~haploid)
    rows = rows[reads.tumor_ref[rows] + reads.tumor_alt[rows] > 0]
    normal: tuple[Floats, Floats] | tuple[()] = ()
    if reads.normal_ref is not None and reads.normal_alt is not None:
        rows = rows[_fair(reads.normal_alt[rows], reads.normal_ref[rows] + reads.normal_alt[rows])]
    elif not matched:
        rows = rows[reads.tumor_alt[rows] > 0.03 * reads.tumor_ref[rows]]
    pool, depth = run_of(rows, edges), reads.tumor_ref[rows] + reads.tumor_alt[rows]
    best = best_rows(depth, pool)
    rows, fraction = rows[best], reads.tumor_alt[rows[best]] / depth[best]
    if reads.normal_ref is not None and reads.normal_alt is not None:
        normal_depth = (reads.normal_ref[rows] + reads.normal_alt[rows]).astype(float)
        normal = reads.normal_alt[rows] / normal_depth, normal_depth
    prior = np.ones(len(rows)) if matched else _het_prior(loci.frequency, fraction, rows, 0.6)
    return Snps(pool[best], fraction, depth[best].astype(float), prior, *normal)


def _fair(alt: Ints, depth: Ints) -> Mask:
    """Sites where the normal's alleles are as even as at most others. Paralogues and mapping errors are not."""
    if not len(alt):
        return np.zeros(0, bool)
    fraction = alt / depth
    square = (fraction - quantile(fraction)) ** 2 / (0.25 / depth + 2e-4)
    fair: Mask = square < 9 * max(1, quantile(square) / MEDIAN_OF_SQUARE)
    return fair
