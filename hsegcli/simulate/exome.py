"""A captured exome pair. Fragments are drawn for each target, so that its loci share them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hsegcli.data import Counts, Floats, Ints, Reads, Sites, Tally
from hsegcli.simulate.specimen import Pair, Specimen, draw_pair, isochores, scatter, seeded_karyotype
from hsegcli.simulate.study import Simulated, Study

FRAGMENT = 200  # every fragment covers its target's centre, so depth falls to half at the outermost loci
ERROR_RATE = 0.001  # of reading one allele as the other
TARGET_SPACING = 500
_LOCI_A_TARGET = 3
_MAPPING_BIAS = 0.96  # the share of fragments with the alt allele that are captured and mapped


class Targets(NamedTuple):
    sites: Sites
    target: Ints  # of each site
    offset: Ints  # of each site from its target's centre
    gc: Floats  # of each target

    @property
    def first_sites(self) -> Ints:
        return np.flatnonzero(np.diff(self.target, prepend=-1))


def simulate_exome(study: Study, seed: int, replicate: int = 0) -> Simulated[Counts]:
    karyotype, rng = seeded_karyotype(study, seed, replicate)
    targets = draw_targets(study, TARGET_SPACING, rng)
    frequency = rng.beta(0.2, 1.2, len(targets.sites)).clip(0.005, 0.995)
    pair = draw_pair(study, targets.sites, frequency, rng, karyotype)
    normal, tumor = capture(study, targets, pair, rng)
    tumor_ref, tumor_alt = count_reads(targets, tumor, pair.tumor, rng)
    normal_ref, normal_alt = count_reads(targets, normal, pair.normal, rng)
    reads = Reads(tumor_ref=tumor_ref, tumor_alt=tumor_alt, normal_ref=normal_ref, normal_alt=normal_alt)
    counts = Counts(sites=targets.sites, tally=Tally(len(targets.sites), {}), reads=reads)
    gc = targets.gc[targets.target]
    return pair.with_sample(counts, study.purity, gc.astype(np.float32), frequency.astype(np.float32))


def draw_targets(study: Study, spacing: int, rng: Generator) -> Targets:
    centres = scatter(-(-study.loci // _LOCI_A_TARGET), study.sex, spacing, 1.0, rng)
    slots = np.sort(rng.choice(len(centres) * FRAGMENT, study.loci, replace=False))
    held, target = np.unique(slots // FRAGMENT, return_inverse=True)
    centres = centres.take(np.bincount(held, minlength=len(centres)) > 0)
    offset = slots % FRAGMENT - FRAGMENT // 2
    bounds = np.searchsorted(target, centres.bounds)
    gc = (isochores(centres, rng) + rng.normal(0.03, 0.06, len(centres))).clip(0.2, 0.8).round(2)
    pos = centres.pos[target] + spacing // 2 + offset  # so that no target lies across a round breakpoint
    return Targets(Sites(centres.names, bounds, pos.astype(np.int32)), target, offset, gc)


def capture(
    study: Study, targets: Targets, pair: Pair, rng: Generator, baits: Generator | None = None
) -> tuple[Ints, Ints]:
    """Fragments of the normal and of the tumour, haplotypes by targets.

    The two libraries share each bait's efficiency, and differ by a trend in GC and by heavy-tailed capture noise.
    Pairs whose `baits` are copies of one generator share the efficiencies too.
    """
    gc = (targets.gc - 0.47) / 0.1
    bait = (baits or rng).normal(0, 0.45, len(gc)) - 0.06 * gc**2

    def library(specimen: Specimen, depth: float) -> Ints:
        own = rng.normal(0, 0.03) * gc + rng.normal(0, 0.01) * gc**2 + 0.05 * rng.standard_t(6, len(gc)).clip(-8, 8)
        efficiency = np.exp(bait + study.noise * own)
        return rng.poisson(specimen.amount[:, targets.first_sites] * efficiency * (depth / 0.75 / efficiency.mean()))

    return library(pair.normal, study.normal_depth or study.depth), library(pair.tumor, study.depth)


def count_reads(targets: Targets, fragments: Ints, specimen: Specimen, rng: Generator) -> tuple[Ints, Ints]:
    seen = (1 - np.abs(targets.offset) / FRAGMENT) * np.where(specimen.alt, _MAPPING_BIAS, 1)
    reads = rng.binomial(fragments[:, targets.target], seen)
    ref = (reads * ~specimen.alt).sum(axis=0)
    alt = (reads * specimen.alt).sum(axis=0)
    misread = rng.binomial(ref, ERROR_RATE) - rng.binomial(alt, ERROR_RATE)
    return (ref - misread).astype(np.int32), (alt + misread).astype(np.int32)
