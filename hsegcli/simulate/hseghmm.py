"""The three simulations of the hsegHMM paper. A seed fixes the true states; replicates differ in their noise.

- hseg-t. The paper gives a chain over A, AA, AAAB and AAAAB, ψ 1.6, 90% homozygous loci, and t(4) logR. We chose that
  the state changes at 1 locus in 500, to any other, and κ² 0.3 and τ² 0.5.
- hseg-mixture. The same, with the paper's logR noise 0.7 N(0, 0.5) + 0.3 N(0, 4.5).
- hseg-counts. The paper gives A, AB and AA in order; a normal depth of 40 ± 15 (± 20 in A); and a tumour depth of 160 ±
  30 at 70% of the loci, else ± 15; uniform or beta(1, 6). We chose that the stretches hold 30%, 45% and 25% of the
  loci, and that 10% are heterozygous, with binomial alleles. The beta has the uniform's mean and least value, the
  ranges grow as the root of the depth, and the event is a loss of one copy.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from hsegcli.data import Counts, Floats, Ints, Loci, Reads, Sites, Tally
from hsegcli.model.states import mixed_copies, parse_states
from hsegcli.published.hseghmm import expected_logor, expected_logr
from hsegcli.simulate.karyotype import given_karyotype
from hsegcli.simulate.specimen import copies_at, scatter
from hsegcli.simulate.study import Region, Simulated, Study, make_sites, path_regions, truth_segments

EVENT_LOCI = {"none": 0, "short": 20, "wide": 100}
_CHAIN_STATES = np.array(parse_states(["A", "AA", "AAAB", "AAAAB"]))
_COUNT_STATES = np.array(parse_states(["A", "AB", "AA"]))
_PSI, _DF, _HETEROZYGOUS = 1.6, 4, 0.1
_LOGR_VAR, _LOGOR_VAR, _CHANGE = 0.3, 0.5, 0.002  # the paper's text gives none of these


def simulate_t(study: Study, seed: int, replicate: int = 0) -> Simulated[Loci]:
    def noise(rng: Generator) -> Floats:
        return math.sqrt(_LOGR_VAR) * rng.standard_t(_DF, study.loci)

    return _simulate_chain(study, seed, replicate, noise, {"logr_var": _LOGR_VAR * study.noise**2, "df": _DF})


def simulate_mixture(study: Study, seed: int, replicate: int = 0) -> Simulated[Loci]:
    def noise(rng: Generator) -> Floats:
        return rng.normal(0, np.sqrt(rng.choice([0.5, 4.5], study.loci, p=[0.7, 0.3])))

    return _simulate_chain(study, seed, replicate, noise, {"logr_var": 1.7 * study.noise**2})


def _simulate_chain(
    study: Study, seed: int, replicate: int, noise: Callable[[Generator], Floats], parameters: dict[str, float]
) -> Simulated[Loci]:
    chain, rng = np.random.default_rng([seed, 0, 1]), np.random.default_rng([seed, replicate])
    moves = (chain.random(study.loci) < _CHANGE) * chain.integers(1, len(_CHAIN_STATES), study.loci)
    sites, regions = _lay_out(study, _CHAIN_STATES, moves.cumsum() % len(_CHAIN_STATES), chain)
    copies = copies_at(regions, sites).T
    het = rng.random(study.loci) < _HETEROZYGOUS
    mean = expected_logr(copies.sum(axis=1), study.purity, _PSI)
    logor_var = _LOGOR_VAR * study.noise**2
    logor = rng.normal(expected_logor(copies, study.purity), math.sqrt(logor_var)) * rng.choice([-1, 1], study.loci)
    logr = (mean + study.noise * noise(rng)).round(4)
    logor = np.where(het, logor.round(4), np.nan)
    return Simulated(
        sample=Loci(sites=sites, tally=Tally(study.loci, {}), logr=logr.astype("f4"), logor=logor.astype("f4")),
        truth=truth_segments(regions, sites, mean, het),
        purity=study.purity,
        parameters={"psi": _PSI, "logor_var": logor_var, **parameters},
    )


def _lay_out(study: Study, states: Ints, path: Ints, rng: Generator) -> tuple[Sites, list[Region]]:
    """The paper's states along one chromosome, or the user's karyotype over a genome."""
    if study.karyotype is not None:
        return scatter(study.loci, "XX", 500, 0, rng), given_karyotype(study.karyotype, "XX")
    sites = make_sites({"1": np.arange(1, study.loci + 1) * min(10_000, 240_000_000 // study.loci)})
    return sites, path_regions(sites, states, path)


def event_rows(study: Study) -> slice:
    """The loss in the middle of the AB stretch."""
    return slice(study.loci // 2, study.loci // 2 + EVENT_LOCI[study.event])


def simulate_counts(study: Study, seed: int, replicate: int = 0) -> Simulated[Counts]:
    path = np.searchsorted([0.3 * study.loci, 0.75 * study.loci], np.arange(study.loci), "right")
    path[event_rows(study)] = 0
    sites, regions = _lay_out(study, _COUNT_STATES, path, np.random.default_rng([seed, 0, 1]))
    rng = np.random.default_rng([seed, replicate])
    tumor = copies_at(regions, sites)
    copies = mixed_copies(tumor, study.purity, 1)
    het = rng.random(study.loci) < _HETEROZYGOUS
    total = np.maximum(copies.sum(axis=0), 0.002)

    def count(depth: Floats | float, alt_share: Floats | float, reach: Floats) -> tuple[Ints, Ints]:
        """Even coverage is within `reach` of `depth`; skewed coverage has the same mean and the same least value."""
        spread = 7 * rng.beta(1, 6, study.loci) - 1 if study.coverage == "skewed" else rng.uniform(-1, 1, study.loci)
        drawn = np.rint(depth + reach * spread).clip(0).astype(np.int64)
        alt = het * rng.binomial(drawn, alt_share)
        return (drawn - alt).astype(np.int32), alt.astype(np.int32)

    normal_depth = study.normal_depth or study.depth / 4
    normal_reach = np.where(tumor.sum(axis=0) == 1, 20, 15) * math.sqrt(normal_depth / 40)
    tumor_reach = rng.choice([30, 15], study.loci, p=[0.7, 0.3]) * math.sqrt(study.depth / 160)
    normal_ref, normal_alt = count(normal_depth, 0.5, study.noise * normal_reach)
    alt_share = np.where(rng.random(study.loci) < 0.5, *copies) / total
    tumor_ref, tumor_alt = count(study.depth * total / 2, alt_share, study.noise * tumor_reach)
    reads = Reads(tumor_ref=tumor_ref, tumor_alt=tumor_alt, normal_ref=normal_ref, normal_alt=normal_alt)
    return Simulated(
        sample=Counts(sites=sites, tally=Tally(study.loci, {}), reads=reads),
        truth=truth_segments(regions, sites, np.log2(total / total.mean()), het),
        purity=study.purity,
        parameters={},
    )
