"""Holds a sample against a panel: its depth against the panel's, and its SNPs without the faults that normals show."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Assay, Floats, Ints, Loci, Mask, Probes, Reads, tumor_depth
from hsegcli.inputs.plausible import with_fitting_frequencies
from hsegcli.normals.copies import logr_of
from hsegcli.normals.match import matched_rows, require_same_assay
from hsegcli.normals.own_cnvs import Region, of_the_normal, of_the_tumour
from hsegcli.normals.panel import Panel, read_panel
from hsegcli.normals.targets import Denoised, Targets
from hsegcli.odds import log_odds_ratio, log_odds_variance
from hsegcli.options import Options
from hsegcli.results.profile import Inherited
from hsegcli.runs import sampled_quantile
from hsegcli.signal.alleles import tilt
from hsegcli.signal.logr import log_ratio, log_ratio_variance
from hsegcli.signal.noise import total_variance
from hsegcli.signal.sex import SexChromosomes, rows_of

MOST_READS = 1e8  # at a locus of the panel, so that sums fit in int32
BIAS_ERROR = 0.2  # of the bias that the directions predict for a target
FRAGILITY = 0.3  # chosen on the real normals of docs/benchmarks.md and the simulated suites
FEW = 7  # normals, up to which a panel leaves all of that; also chosen
HAS_Y = -3.0  # the logR against two copies from which Y is there
ONE_X = -0.6  # and under which X is one copy


class Compared(NamedTuple):
    sample: Loci | Probes
    sex: SexChromosomes
    inherited: list[Inherited]


def compare(sample: Loci | Probes, sex: SexChromosomes, path: Path, options: Options) -> Compared:
    """An array's BAF must be on the scale from 0 to 1."""
    panel = read_panel(path)
    sample, rows, exact = matched_rows(sample, panel, path, options)
    targets = Targets(sample, panel, rows)
    tumor = targets.denoised(targets.tumor)
    require_same_assay(targets, tumor, path)
    if sex.sex is None and isinstance(sample, Loci):
        sex = _sex_by_depth(targets, tumor.logr)
    regions = of_the_tumour(targets, tumor, sex) if targets.normal is None else of_the_normal(targets, tumor, sex)

    own, unsure, uneven = _marked(regions, targets)
    expected = targets.locus_level + targets.to_loci(tumor.bias + own)
    sample = _with_fair_snps(sample, panel, rows, exact, targets.to_loci(uneven))
    sample = _against(sample, expected, targets)
    sample = replace(sample, assay=_assay(targets, tumor, sex))
    inherited = [_listed(region, targets) for region in regions if region.listed]
    return Compared(sample.drop(targets.to_loci(unsure), "common_cnv"), sex, inherited)


def _sex_by_depth(targets: Targets, logr: Floats) -> SexChromosomes:
    """Against a panel even a few targets tell."""
    on_x, on_y = (logr[rows_of(targets.sites, name)] for name in "XY")
    if len(on_y) >= 3:
        return SexChromosomes.of("XY" if sampled_quantile(on_y) > HAS_Y else "XX")
    return SexChromosomes.of(("XY" if sampled_quantile(on_x) < ONE_X else "XX") if len(on_x) else None)


def _marked(regions: list[Region], targets: Targets) -> tuple[Floats, Mask, Mask]:
    """For each target: the logR of its inherited copies, whether to leave it out, and whether to leave out its SNPs."""
    own = np.zeros_like(targets.level)
    unsure, uneven = np.zeros((2, len(own)), bool)
    for region in regions:
        own[region.rows] = logr_of(np.array(region.total), targets.panel.kind)
        unsure[region.rows], uneven[region.rows] = region.unsure, region.listed
    return own, unsure, uneven


def _listed(region: Region, targets: Targets) -> Inherited:
    first, stop = targets.edges[[region.rows.start, region.rows.stop]].tolist()
    total = region.total // 2 if region.haploid else region.total
    return Inherited.over(targets.sample.sites, first, stop, total, "deletion" if region.total < 2 else "duplication")


def _with_fair_snps(sample: Loci | Probes, panel: Panel, rows: Ints, exact: Mask, uneven: Mask) -> Loci | Probes:
    """Without each SNP's bias, and without the alleles of paralogues and of `uneven` loci. Their depth stays."""
    frequency = np.where(exact, panel.frequency.take(rows), np.float32(np.nan))
    fitting = with_fitting_frequencies(replace(sample, frequency=frequency))
    same_alleles = fitting.frequency is frequency and not sample.folded
    if same_alleles and sample.frequency is None:
        sample = replace(sample, frequency=frequency)
    bias = panel.bias.take(rows) * (exact & same_alleles)
    unfair = (panel.paralogous.take(rows) & exact) | uneven
    if isinstance(sample, Probes):
        bias[unfair] = np.nan
        normal_baf = None if sample.normal_baf is None else tilt(sample.normal_baf, -bias)
        return replace(sample, baf=tilt(sample.baf, -bias), normal_baf=normal_baf)
    assert sample.reads
    reads = _fair_reads(sample.reads, bias, unfair)
    return replace(sample, reads=reads, logor=log_odds_ratio(reads), logor_var=log_odds_variance(reads))


def _fair_reads(reads: Reads, bias: Floats, unfair: Mask) -> Reads:
    biased = np.flatnonzero(bias)
    counts: dict[str, Any] = {}
    for role in ("tumor", "normal") if reads.normal_ref is not None else ("tumor",):
        ref, alt = (getattr(reads, f"{role}_{allele}").copy() for allele in ("ref", "alt"))
        depth = ref[biased] + alt[biased]
        alt[biased] = np.rint(depth * tilt(alt[biased] / np.maximum(depth, 1), -bias[biased]))
        ref[biased] = depth - alt[biased]
        if role == "normal":
            ref[unfair] += alt[unfair]
        else:
            ref[unfair] = 0
        alt[unfair] = 0
        counts |= {f"{role}_ref": ref, f"{role}_alt": alt}
    return replace(reads, tumor_depth=tumor_depth(reads), **counts)


def _against(sample: Loci | Probes, expected: Floats, targets: Targets) -> Loci | Probes:
    """Reads are compared with as many as the normals have together, so that the panel adds its own counting noise."""
    if isinstance(sample, Probes):
        return replace(sample, lrr=sample.lrr - expected, normal_lrr=None)
    assert sample.reads
    pooled = np.float32(sum(normal.depth or 0 for normal in targets.panel.used))
    reference = np.rint(pooled * np.exp2(expected)).clip(1, MOST_READS).astype(np.int32)
    tumor = tumor_depth(sample.reads)
    ratio = float(tumor.sum() / reference.sum())
    logr = log_ratio(tumor, reference, ratio, added=0.5 / ratio)
    logr_var = log_ratio_variance(tumor, reference)
    return replace(sample, reads=replace(sample.reads, reference_depth=reference), logr=logr, logr_var=logr_var)


def _assay(targets: Targets, tumor: Denoised, sex: SexChromosomes) -> Assay:
    unsure = (BIAS_ERROR * tumor.bias) ** 2 / total_variance(tumor.logr, tumor.counting)
    fragility = float(np.clip(FEW / len(targets.panel.used), FRAGILITY, 1))
    return Assay(
        directions=replace(targets.directions, target=targets.to_loci(targets.directions.target)),
        variance=targets.to_loci(targets.variance + unsure),
        fragility=fragility if targets.panel.kind == "sequencing" else 1.0,
        drift=targets.panel.drift,
        male_shift=1 - (targets.panel.x_gap or 1),
        knows_sex=any(normal.sex == sex.sex for normal in targets.panel.used),
    )
