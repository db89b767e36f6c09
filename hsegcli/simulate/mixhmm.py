"""The MixHMM paper's simulation: each SNP is drawn from the emissions of its state.

As in the paper, every state has shuffled regions on each autosome. We repeat the shuffle to each chromosome's end.
"""

import numpy as np
from numpy.random import Generator

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints, Probes, Sites, Tally
from hsegcli.errors import HsegError
from hsegcli.model.states import State, parse_states
from hsegcli.model_files.load import load_model
from hsegcli.options import Options
from hsegcli.published.mixhmm import BAF_RANGE, LRR_RANGE, MixHMM, Mixture
from hsegcli.simulate.array import draw_frequencies, draw_snps
from hsegcli.simulate.karyotype import AUTOSOMES, given_karyotype
from hsegcli.simulate.study import Region, Simulated, Study, locate, make_sites, path_regions, truth_segments

_SPACING = 5500  # the mean on the paper's Illumina 550K array


def simulate_mixhmm(study: Study, seed: int, replicate: int = 0) -> Simulated[Probes]:
    model = load_model(study.model or "FM20_0.hmm", Options())
    assert isinstance(model, MixHMM)
    rng = np.random.default_rng([seed, replicate])
    states = parse_states(model.states)
    sites, frequency = _snps(study, rng)
    regions = _regions(study, sites, states, rng)
    path = np.array([states.index(State(*region[3:5])) for region in regions])[locate(regions, sites)]
    mixture = Mixture.of(model, states, study.purity)
    first, second = rng.random((2, len(sites))) < frequency
    classes = first + 2 * second

    def draw(mean: Floats, sd: Floats, limits: tuple[float, float]) -> Floats:
        stray = rng.random(len(sites)) < model.outliers
        return np.where(stray, rng.uniform(*limits, len(sites)), rng.normal(mean, study.noise * sd)).round(4)

    lrr = draw(mixture.lrr_mean[path], mixture.lrr_sd[path], LRR_RANGE)
    baf = draw(mixture.baf_mean[classes, path], mixture.baf_sd[classes, path], BAF_RANGE).clip(0, 1)
    baf[np.isnan(frequency)] = np.nan
    return Simulated(
        sample=Probes(sites=sites, tally=Tally(len(sites), {}), name=None, lrr=lrr.astype("f4"), baf=baf.astype("f4")),
        truth=truth_segments(regions, sites, mixture.lrr_mean[path], first != second),
        purity=study.purity,
        parameters={"lrr_baseline": 0},
        frequency=frequency,
    )


def _snps(study: Study, rng: Generator) -> tuple[Sites, Floats]:
    """On autosomes only, as in the paper."""
    if study.snps is None and study.karyotype is None:
        gaps = np.array_split(rng.geometric(1 / _SPACING, study.loci), len(AUTOSOMES))
        sites = make_sites({name: part.cumsum() for name, part in zip(AUTOSOMES, gaps, strict=True)})
        return sites, draw_frequencies(study.loci, rng)
    sites, frequency = draw_snps(study, rng)
    keep = sites.spread([canonical(name) in AUTOSOMES for name in sites.names])
    return sites.take(keep), frequency[keep]


def _regions(study: Study, sites: Sites, states: list[State], rng: Generator) -> list[Region]:
    if study.karyotype is None:
        paths = [_shuffled(rows.stop - rows.start, len(states), study, rng) for _, rows in sites.chromosomes()]
        return path_regions(sites, np.array(states), np.concatenate(paths))
    regions = [region for region in given_karyotype(study.karyotype, "XX") if region.chrom in AUTOSOMES]
    for region in regions:
        if region[3:5] not in states or region.cell_fraction < 1:
            raise HsegError(
                f"the karyotype's {region.major}+{region.minor} at {region.chrom}:{region.start} is subclonal or "
                "not a state of the model; use the array design"
            )
    return regions


def _shuffled(snps: int, states: int, study: Study, rng: Generator) -> Ints:
    """Every state once in a random order, again and again to the chromosome's end."""
    rounds = -(-snps // (states * study.region_snps))
    return rng.permuted(np.tile(np.arange(states), (rounds, 1)), axis=1).repeat(study.region_snps)[:snps]
