"""Sample QC from genotypes: swaps, strangers, contamination, and a normal that is not normal.

- `contaminated`: a stranger adds a share c of the other allele at the patient's homozygous sites. An array shows it
  from about c = 0.1. Heavy contamination also makes the fit `poor_fit`.
- `mismatched_normal`: c is over 0.7; or over 0.2 in the normal; or the tumour lacks the normal's alleles here and
  there, and not by region.
- `swapped`: the tumour has alleles just where the normal has none left; or the regions of imbalance are in the normal.
"""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Loci, Probes
from hsegcli.runs import thinned
from hsegcli.signal.alleles import BESIDE_HOMOZYGOTE
from hsegcli.signal.genotypes import Fractions, Genotypes, genotypes_of, window_shares
from hsegcli.signal.normal import NormalEvent, compare_imbalance

MIN_SITES = 50
WINDOW = 40  # sites
MIN_CONTAMINATION = 0.02
HEAVY_CONTAMINATION = 0.25  # beyond this the fit allows for it only roughly
ANOTHER_PERSON = 0.7  # from this share on, the stranger is the sample
MIXED_NORMAL = 0.2  # from this share on, a stranger's alleles pass for the patient's
DISCORDANT = 0.1
READ_ERROR = 0.003  # of the other allele at a homozygous site, where no normal shows it


class Findings(NamedTuple):
    flags: list[str]
    figures: dict[str, float]
    normal_events: tuple[NormalEvent, ...] = ()

    @property
    def contamination(self) -> float:
        return self.figures.get("contamination", 0.0)


def check_sample(sample: Loci | Probes) -> Findings:
    genotypes = genotypes_of(sample)
    if genotypes is None or len(genotypes.rows) < MIN_SITES:
        return Findings([], {})
    if genotypes.normal is None:
        return _contaminated(Findings([], {}), _lone_contamination(genotypes.tumor, isinstance(sample, Probes)))
    return _check_pair(sample, genotypes, genotypes.tumor, genotypes.normal)


def _check_pair(sample: Loci | Probes, genotypes: Genotypes, tumor: Fractions, normal: Fractions) -> Findings:
    """A tumour can lose an allele but not gain one, and it loses them by region."""
    homozygous = normal.fraction > 0.9
    discordant = homozygous & (tumor.fraction < 0.7)
    enough = homozygous.sum() >= MIN_SITES
    figures = {"discordance": float(discordant.sum() / homozygous.sum()) if enough else 0.0}
    het = np.abs(normal.fraction - 0.5) < 0.15
    if figures["discordance"] > DISCORDANT:
        in_loh = window_shares(het, WINDOW) < window_shares(discordant, WINDOW) / 5
        if in_loh[discordant].mean() > 0.6:
            return Findings(["swapped"], figures)
    if _scattered_losses(tumor.fraction[het]):
        return Findings(["mismatched_normal"], figures)
    if isinstance(sample, Loci) and _stranger_in_normal(tumor, normal) > MIXED_NORMAL:
        return Findings(["mismatched_normal"], figures)
    if isinstance(sample, Probes):
        share = 1.0 if np.mean(tumor.fraction[homozygous] < 0.15) > 0.03 else _array_contamination(tumor.fraction)
    else:
        error = float(np.mean(1 - normal.fraction[homozygous])) if enough else 0.0
        share = _contamination(tumor.take(homozygous), error)
    if share > ANOTHER_PERSON:
        return Findings(["mismatched_normal"], figures)
    swapped, events = compare_imbalance(sample.sites, genotypes.rows, tumor, normal)
    if swapped:
        return Findings(["swapped"], figures)
    return _contaminated(Findings(["abnormal_normal"] * bool(events), figures, tuple(events)), share)


def _contaminated(findings: Findings, share: float) -> Findings:
    if share < MIN_CONTAMINATION:
        return findings
    flags = [*findings.flags, "contaminated", *["poor_fit"] * (share > HEAVY_CONTAMINATION)]
    return findings._replace(flags=flags, figures=findings.figures | {"contamination": share})


def _scattered_losses(fraction: Floats) -> bool:
    """Whether, at the normal's heterozygous sites, the tumour lacks an allele right beside sites where it has both."""
    imbalance = np.abs(fraction - 0.5)
    lost = imbalance[(imbalance > 0.45) | (imbalance < 0.3)] > 0.45
    if len(lost) < 5 * WINDOW or not 0.15 < (share := lost.mean()) < 0.85:
        return False
    changes = np.mean(lost[2:] != lost[:-2])  # next neighbours are in linkage
    return bool(changes > 0.6 * 2 * share * (1 - share))


def _stranger_in_normal(tumor: Fractions, normal: Fractions) -> float:
    """Measured where the tumour is homozygous without having lost an allele."""
    balanced = window_shares(np.abs(tumor.fraction - 0.5) < 0.2, WINDOW) > 0.1
    return _contamination(normal.take(balanced & (tumor.fraction > 0.95) & (normal.fraction > 0.65)), READ_ERROR)


def _lone_contamination(tumor: Fractions, array: bool) -> float:
    """Where a tumour's alleles are near balance, any site far from it is one where the patient is homozygous."""
    if array:
        return _array_contamination(tumor.fraction)
    shown = tumor.take(tumor.fraction > 0.2)
    balanced = window_shares(np.abs(shown.fraction - 0.5) < 0.18, WINDOW) > 0.35
    return _contamination(shown.take(balanced & (shown.fraction > 0.78)), READ_ERROR)


def _contamination(homozygous: Fractions, error: float) -> float:
    """The share c of a stranger's DNA, by EM. At a homozygous site it adds 0, c/2 or c of the other allele."""
    foreign = 1 - thinned(homozygous.fraction, 3000)
    depth = thinned(homozygous.depth, 3000)
    if len(depth) < MIN_SITES or np.mean(foreign.clip(max=0.1)) - error < MIN_CONTAMINATION / 6:
        return 0.0
    error = max(error, 1e-3)
    usual = float(np.mean(foreign[foreign >= foreign.mean()]))  # of the sites where the stranger differs: c/2 or c
    _, share, differing = max(_stranger_em(foreign, depth, error, min(start, 1)) for start in (usual, 2 * usual))
    # Somatic changes and mapping errors touch few sites; a stranger differs at a large part of them.
    return share if differing > 0.25 else 0.0


def _stranger_em(foreign: Floats, depth: Floats, error: float, share: float) -> tuple[float, float, float]:
    """The log-likelihood, the stranger's share, and the share of sites where the stranger differs."""
    dose = np.array([[0], [0.5], [1]])
    usual = np.array(BESIDE_HOMOZYGOTE)[:, None]
    weights = usual
    for _ in range(25):
        expected = (error + share * dose).clip(max=0.99)
        loglik = np.log(weights) + depth * (foreign * np.log(expected) + (1 - foreign) * np.log1p(-expected))
        total = np.logaddexp.reduce(loglik, axis=0)
        belief = np.exp(loglik - total)
        weights = 0.9 * belief.mean(axis=1, keepdims=True) + 0.1 * usual
        carried = belief[1:] * depth
        share = max(float((carried * (foreign - error)).sum() / ((carried * dose[1:]).sum() + 1e-9)), 0)
    return float(total.sum()), share, float(weights[1:].sum())


def _array_contamination(baf: Floats) -> float:
    """One person's array has one pair of bands in a region. A stranger adds a band at c/2 beside the balanced one."""
    folded = np.minimum(baf, 1 - baf)
    balanced = folded[window_shares(folded > 0.44, 5 * WINDOW) > 0.05]
    if len(balanced) < max(25 * WINDOW, len(baf) / 5):
        return 0.0
    cells = 20
    counts = np.bincount((balanced * 1.999 * cells).astype(int), minlength=cells)
    from_end = np.minimum.accumulate(counts)
    from_middle = np.minimum.accumulate(counts[::-1])[::-1]
    standing_out = (counts - np.maximum(from_end, from_middle))[: 2 * cells // 3]
    if standing_out.sum() < 0.04 * len(balanced):
        return 0.0
    return (int(standing_out.argmax()) + 0.5) / cells
