"""Finds a sample's loci in a panel, and refuses a panel that is not for it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints, Loci, Mask, Probes, Reads, Sites, tumor_depth
from hsegcli.errors import HsegError
from hsegcli.inputs.sites import match_sites, pick
from hsegcli.normals.likeness import follows_assay, same_library
from hsegcli.normals.panel import Panel
from hsegcli.normals.targets import Denoised, Targets
from hsegcli.odds import heterozygous
from hsegcli.options import Options
from hsegcli.runs import nearest, sampled_quantile, thinned
from hsegcli.signal.logr import depth_limits
from hsegcli.signal.noise import spread
from hsegcli.signal.observations import FRAGMENT_GAP

SHARED = 0.7  # of a sample's reads or probes, that its panel has
SHARED_SNPS = 0.1  # of its heterozygous sites. The loci that only count depth are at the same positions in any build.
WHOLE_CHROMOSOME = 0.01  # of its reads, from which a chromosome is not just stray reads
NOISIER = 2.5  # times the normals' noise, from which a panel must explain most of a sample's depth
_REMEDY = "give a panel of the sample's own assay and genome build"


def matched_rows(sample: Loci | Probes, panel: Panel, path: Path, options: Options) -> tuple[Loci | Probes, Ints, Mask]:
    """The loci that the panel can judge; the panel's row for each; and whether that is the very same locus."""
    _require_raw_signal(sample, panel, path, options)
    rows = match_sites(sample.sites, panel.sites)
    exact = rows >= 0
    if isinstance(sample, Probes):
        _require_same_chip(sample, panel, exact, path)
        return sample.drop(~exact, "not_in_panel"), rows[exact], exact[exact]
    assert sample.reads
    lender = _lenders(sample, exact)
    known = lender >= 0
    _require_same_loci(sample.reads, sample.sites, panel, exact, known, path)
    if not exact.all():  # a patient's rare SNP keeps its alleles, and takes its depth from a neighbour
        sample = replace(sample, reads=replace(sample.reads, tumor_depth=tumor_depth(sample.reads)[lender]))
    sample, rows, exact = sample.drop(~known, "not_in_panel"), rows[lender[known]], exact[known]
    usual = np.exp2(panel.level[rows]) * np.float32(sampled_quantile(np.array([normal.depth for normal in panel.used])))
    low, high = depth_limits(usual.astype(np.int32), options)
    keep = (usual >= low) & (usual <= high)
    if not keep.any():
        raise HsegError(f"{path}: the normals have a depth of {low} to {high} at no locus; check the depth limits")
    return sample.drop(~keep, "panel_depth"), rows[keep], exact[keep]


def _require_raw_signal(sample: Loci | Probes, panel: Panel, path: Path, options: Options) -> None:
    if isinstance(sample, Probes) != (panel.kind == "array"):
        raise HsegError(f"{path}: this panel is of {'arrays' if panel.kind == 'array' else 'sequencing'}; {_REMEDY}")
    if isinstance(sample, Loci) and (sample.reads is None or options.depth):
        raise HsegError("this logR is compared with a normal already; give allele counts, or leave out --pon")
    if options.depth_column:
        raise HsegError("--pon and --depth-column both say what to compare depth with; give one")


def _require_same_chip(probes: Probes, panel: Panel, exact: Mask, path: Path) -> None:
    """Each must have most of the other's probes, on the autosomes that the sample has."""
    autosomal = probes.sites.autosomal()
    names = set(map(canonical, probes.sites.names))
    on_own_chromosomes = panel.sites.spread([name in names for name in panel.sites.names])
    in_panel = np.count_nonzero(panel.sites.autosomal() & on_own_chromosomes)
    own = np.count_nonzero(autosomal)
    shared = np.count_nonzero(exact & autosomal)
    if shared <= SHARED * max(own, in_panel):
        raise HsegError(f"{path}: shares {shared:,} of its {in_panel:,} probes with the sample's {own:,}; {_REMEDY}")


def _lenders(loci: Loci, exact: Mask) -> Ints:
    """For each locus, the nearest that the panel has and that shares its reads; or -1."""
    if exact.all():
        return np.arange(len(exact))
    sides = nearest(exact, loci.sites.spread(np.arange(len(loci.sites.names))))
    distance = np.where(sides >= 0, np.abs(loci.sites.pos[sides] - loci.sites.pos), FRAGMENT_GAP)
    lender = np.where(distance[0] <= distance[1], *sides)
    return np.where(distance.min(axis=0) < FRAGMENT_GAP, lender, -1)


def _require_same_loci(reads: Reads, sites: Sites, panel: Panel, exact: Mask, known: Mask, path: Path) -> None:
    """Stray reads between the targets do not count."""
    depth = tumor_depth(reads)
    covered = sites.autosomal() & (depth >= depth_limits(depth, Options())[0])
    share = depth[covered & known].sum() / max(depth[covered].sum(), 1)
    if share < SHARED:
        raise HsegError(f"{path}: its loci hold only {share:.0%} of the sample's reads; {_REMEDY}")
    for name, rows in sites.by_name().items():  # a panel of women lacks Y
        if name != "Y" and not known[rows].any() and depth[rows].sum() > WHOLE_CHROMOSOME * depth.sum():
            raise HsegError(f"{path}: has none of the sample's loci on chromosome {name}; {_REMEDY}")
    snps = exact[covered & heterozygous(reads)]
    if len(snps) >= 100 and snps.mean() < SHARED_SNPS and panel.bias.any():
        raise HsegError(f"{path}: has only {snps.sum():,} of the sample's {len(snps):,} heterozygous SNPs; {_REMEDY}")


def require_same_assay(targets: Targets, tumor: Denoised, path: Path) -> None:
    """The panel must explain the sample's depth, but must not hold the sample."""
    if name := _own_name(targets):
        raise HsegError(f"{path}: the sample is this panel's normal {name!r}; build a panel without it")
    if targets.panel.kind == "array":
        return
    raw = tumor.logr + tumor.bias + targets.level
    before, after = (_beyond_counting(logr, tumor.counting) for logr in (raw, tumor.logr))
    usual = sampled_quantile(np.array([normal.noise_after for normal in targets.panel.used]))
    follows = follows_assay(tumor.logr, targets.level, usual / np.sqrt(len(targets.panel.used)))
    if not follows or after > max(NOISIER * usual, 0.8 * before):
        raise HsegError(f"{path}: the sample is not deep and shallow where these normals are; {_REMEDY}")


def _beyond_counting(logr: Floats, counting: Floats) -> float:
    """The noise between neighbouring targets."""
    steps = thinned(np.diff(logr, prepend=np.float32(0)))
    variance = spread(steps) ** 2 / 2 - sampled_quantile(counting)
    return float(np.sqrt(max(variance, 0)))


def _own_name(targets: Targets) -> str | None:
    panel, rows = targets.panel, targets.rows
    at = np.searchsorted(rows, panel.marked).clip(max=len(rows) - 1)
    signal = pick(targets.tumor[at].astype(np.float32), np.where(rows[at] == panel.marked, np.arange(len(at)), -1))
    if panel.kind == "sequencing":
        signal = np.log2(signal + 0.5)
    known = np.isfinite(signal)
    pairs = zip(panel.used, panel.marks[:, known], strict=True)
    return next((normal.name for normal, marks in pairs if same_library(signal[known], marks, normal.depth)), None)
