"""A SNP array of a whole tumour, with the faults of real exports: compressed and shifted LRR, waves and dye bias."""

import numpy as np
from numpy.random import Generator

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Probes, Sites, Tally
from hsegcli.simulate.specimen import Specimen, draw_pair, isochores, scatter, seeded_karyotype
from hsegcli.simulate.study import Simulated, Study

_BACKGROUND = 0.02  # signal where no copy is left, as a share of the average


def simulate_array(study: Study, seed: int, replicate: int = 0) -> Simulated[Probes]:
    karyotype, rng = seeded_karyotype(study, seed, replicate)
    sites, frequency = draw_snps(study, rng)
    gc = isochores(sites, rng).round(3)
    pair = draw_pair(study, sites, np.nan_to_num(frequency), rng, karyotype)
    compression, dye = rng.uniform(0.5, 0.75), rng.uniform(1.02, 1.12)
    compression = study.lrr_compression or compression
    on_y = sites.spread([canonical(name) == "Y" for name in sites.names])

    def hybridise(specimen: Specimen) -> tuple[Floats, Floats]:
        total = specimen.amount.sum(axis=0) * (1 + on_y)  # Y's clusters come from men
        wave = rng.normal(0, 0.6) * (gc - 0.44) + 0.14 * rng.standard_t(7, len(sites))
        lrr = compression * np.log2((total + _BACKGROUND) / (1 + _BACKGROUND)) + rng.normal(0, 0.04)
        baf = np.where(np.isnan(frequency), np.nan, _draw_baf(specimen, dye, study, rng))
        return (lrr + study.noise * wave).round(4).astype(np.float32), baf.round(4).astype(np.float32)

    lrr, baf = hybridise(pair.tumor)
    normal_lrr, normal_baf = hybridise(pair.normal) if study.normal_array else (None, None)
    tally = Tally(len(sites), {})
    probes = Probes(sites=sites, tally=tally, name=None, lrr=lrr, baf=baf, normal_lrr=normal_lrr, normal_baf=normal_baf)
    return pair.with_sample(probes, study.purity, gc.astype(np.float32), frequency)


def draw_snps(study: Study, rng: Generator) -> tuple[Sites, Floats]:
    """Positions and population B frequencies: the user's, or common SNPs spread almost evenly."""
    if study.snps is not None and study.snps.frequency is not None:
        return study.snps.sites, study.snps.frequency
    sites = scatter(study.loci, study.sex, 50, 0.3, rng)
    return sites, draw_frequencies(len(sites), rng)


def draw_frequencies(count: int, rng: Generator) -> Floats:
    return rng.beta(1.1, 1.1, count).clip(0.01, 0.99).round(3).astype(np.float32)


def _draw_baf(specimen: Specimen, dye: float, study: Study, rng: Generator) -> Floats:
    total = specimen.amount.sum(axis=0)
    b_signal = dye * (specimen.amount * specimen.alt).sum(axis=0)
    a_signal = (specimen.amount * ~specimen.alt).sum(axis=0)
    dark = _BACKGROUND * np.exp(-total / (3 * _BACKGROUND))  # genotype clusters absorb it at usual intensities
    mean = (b_signal + dark) / (a_signal + b_signal + 2 * dark)
    spread = (0.012 + 0.072 * mean * (1 - mean)) / np.sqrt(np.clip(total, 0.02, 1))
    compressed = study.baf_compression * mean + (1 - study.baf_compression) / 2
    wild = rng.random(len(mean)) < 0.002
    return np.where(wild, rng.random(len(mean)), rng.normal(compressed, study.noise * spread).clip(0, 1))
