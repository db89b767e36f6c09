"""The patient's own CNVs, which a matched normal would cancel and a panel does not."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.normals.copies import COMPRESSION, inherited_copies
from hsegcli.normals.targets import Denoised, Targets
from hsegcli.runs import run_edges, sampled_quantile
from hsegcli.signal.noise import total_variance
from hsegcli.signal.normal import SHORTEST_EVENT
from hsegcli.signal.sex import PSEUDOAUTOSOMAL_REACH, SexChromosomes, rows_of

FLANK = 15  # targets on either side
STANDS_OUT = 0.2  # logR from both flanks
CARRIER = 0.3  # the same in a normal: half of the smallest step that a copy makes
AMPLIFIED = 1.4  # logR above both: more than a duplication of each parent's copy


class Region(NamedTuple):
    rows: slice  # of the targets
    total: int  # inherited copies, for every two that are usual
    unsure: bool  # whether its depth says nothing of the tumour
    listed: bool = True  # sample QC lists the long ones, from their alleles
    haploid: bool = False


def of_the_normal(targets: Targets, tumor: Denoised, sex: SexChromosomes) -> list[Region]:
    """The matched normal's CNVs. The tumour may have either haplotype of one, so common ones are left out.

    A rare one stays, as a tumour that loses its other copy is a finding. A long loss is a clone's in the blood.
    """
    assert targets.normal is not None
    normal, kind = targets.denoised(targets.normal), targets.panel.kind
    variance = total_variance(normal.logr, normal.counting) * targets.variance
    logr = normal.logr * _diploid(targets, sex)
    haploid = _haploid(targets, sex)
    if haploid.any():
        logr[haploid] = normal.logr[haploid] - sampled_quantile(normal.logr[haploid])
    totals = inherited_copies(logr, variance, kind)
    totals[haploid & (totals % 2 == 1)] = 2
    common_cnv = targets.common_cnv & _diploid(targets, sex)
    for rows in _runs(common_cnv, common_cnv, targets):  # where a drifted gene is the less likely cause
        if (totals[rows] == 2).all():
            totals[rows] = _total_of(_step(normal.logr, rows, targets), CARRIER)
    regions = []
    for rows in _runs(totals, totals != 2, targets):
        total = int(totals[rows.start])
        step = _step(tumor.logr, rows, targets)
        short = bool(np.ptp(targets.sites.pos[rows]) < SHORTEST_EVENT)
        common = bool(targets.common_cnv[rows].mean() > 0.5)
        confirmed = common or step * np.sign(total - 2) > STANDS_OUT  # if not, the normal's library is at fault
        leaked = step > AMPLIFIED + common * np.log2(max(total / 2, 1))  # into the normal, from the tumour's amplicon
        if not leaked and (confirmed if short else total == 3):
            unsure = short and (common or total == 0)
            regions.append(Region(rows, total, unsure, listed=short, haploid=bool(haploid[rows.start])))
    return regions


def of_the_tumour(targets: Targets, tumor: Denoised, sex: SexChromosomes) -> list[Region]:
    """Without a normal: the common CNVs in which the sample stands out, by no more than inherited copies could."""
    common = targets.common_cnv & _diploid(targets, sex)
    regions = []
    for rows in _runs(common, common, targets):
        step = _step(tumor.logr, rows, targets)
        total = _total_of(step, STANDS_OUT)
        if total != 2 and step < AMPLIFIED and np.ptp(targets.sites.pos[rows]) < SHORTEST_EVENT:
            regions.append(Region(rows, total, unsure=True))
    return regions


def _total_of(step: float, least: float) -> int:
    """The inherited copies that this step shows; two unless it is over `least` either way."""
    if abs(step) <= least:
        return 2
    return int(np.clip(round(2 * 2**step), 3, 4) if step > 0 else step > -2)


def _diploid(targets: Targets, sex: SexChromosomes) -> Mask:
    diploid = targets.sites.autosomal()
    diploid[rows_of(targets.sites, "X")] = sex.x_copies == 2 and targets.panel.kind == "sequencing"
    return diploid


def _haploid(targets: Targets, sex: SexChromosomes) -> Mask:
    """A man's X, well clear of its pseudoautosomal ends."""
    haploid = np.zeros(len(targets.sites), bool)
    rows = rows_of(targets.sites, "X")
    if sex.x_copies == 1 and len(pos := targets.sites.pos[rows]):
        haploid[rows] = (pos > PSEUDOAUTOSOMAL_REACH) & (pos < pos[-1] - PSEUDOAUTOSOMAL_REACH)
    return haploid


def _runs(values: Ints | Mask, wanted: Mask, targets: Targets) -> list[slice]:
    edges = run_edges(values.astype(np.int8), targets.sites.bounds)
    return [slice(start, stop) for start, stop in pairwise(edges.tolist()) if wanted[start]]


def _step(logr: Floats, rows: slice, targets: Targets) -> float:
    """How far the run lies above both of its flanks, or below both, as log2 of the copies; 0 if it lies between."""
    chromosome = targets.sites.around(rows.start)
    before = logr[max(rows.start - FLANK, chromosome.start) : rows.start]
    after = logr[rows.stop : min(rows.stop + FLANK, chromosome.stop)]
    flanks = [sampled_quantile(flank) for flank in (before, after) if len(flank)] or [0.0]
    level = sampled_quantile(logr[rows])
    return float(level - np.clip(level, min(flanks), max(flanks))) / COMPRESSION[targets.panel.kind]
