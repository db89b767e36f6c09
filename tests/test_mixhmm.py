import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from hsegcli.api import fit
from hsegcli.errors import HsegError
from hsegcli.inputs.samples import read_samples
from hsegcli.model.states import parse_states
from hsegcli.model_files.load import load_model
from hsegcli.options import Options
from hsegcli.published.mixhmm import Mixture, Readings, Tables, normal_fraction_from_band
from hsegcli.published.mixhmm_fit import fit_mixhmm
from hsegcli.simulate.evaluate import copies_at_sites
from hsegcli.simulate.mixhmm import simulate_mixhmm
from hsegcli.simulate.study import Study

MODEL = load_model("FM20_0.hmm", Options())


def right_copy_number(simulated, profile):
    true, called = (copies_at_sites(rows, simulated.sample.sites) for rows in (simulated.truth, profile.segments))
    return np.mean(true.sum(axis=1) == called.sum(axis=1))


def test_the_chain_is_equations_1_to_4_by_enumeration():
    model = load_model("FM09_0.hmm", Options(states=("O", "F", "FM", "FFM")))
    pos, lrr, baf = np.cumsum([1, 2**10, 2**20, 2**23]), [-0.5, 0.1, -3.0, 0.4], [0, 0.31, 1, np.nan]
    frequency = [0.2, 0.5, 0.9, 0.5]
    tables = Tables(model, 0.6, 0.1)
    mix, rows = tables.mixture, [model.table[name] for name in model.states]
    share = np.array([row.mean_number for row in rows]) / sum(row.mean_number for row in rows)

    def emission(k, j):
        depth = 0.99 * stats.norm.pdf(lrr[k] - 0.1, mix.lrr_mean[j], mix.lrr_sd[j]) + 0.001
        band, b = stats.norm(mix.baf_mean[:, j], mix.baf_sd[:, j]), frequency[k]
        genuine, stray = {0: (band.cdf(0), 1 / 6), 1: (band.sf(1), 1 / 6)}.get(baf[k], (band.pdf(baf[k]), 1 / 1.5))
        allelic = 0.99 * genuine @ [(1 - b) ** 2, b * (1 - b), b * (1 - b), b * b] + 0.01 * stray
        return depth * (1 if math.isnan(baf[k]) else allelic)

    def move(k, i, j):
        leave = (1 - share[i]) * (1 - math.exp(-(pos[k] - pos[k - 1]) / (rows[i].mean_length * (1 - share[i]))))
        return 1 - leave if i == j else leave * share[j] / (1 - share[i])

    emissions = [[emission(k, j) for j in range(4)] for k in range(4)]
    paths = {
        path: share[path[0]]
        * math.prod(emissions[k][j] for k, j in enumerate(path))
        * math.prod(move(k, path[k - 1], path[k]) for k in (1, 2, 3))
        for path in itertools.product(range(4), repeat=4)
    }
    chain = tables.chain(Readings.of(pos, np.array(lrr), np.array(baf), np.array(frequency)))
    assert chain.posteriors().loglik == pytest.approx(math.log(sum(paths.values())), abs=1e-6)
    assert tuple(chain.best_path()) == max(paths, key=paths.get)


def test_mixing_matches_the_moments_of_mixed_cells():
    mixture, rng = Mixture.of(MODEL, parse_states(["F"]), 0.6), np.random.default_rng(1)
    mixed = 0.4 * 2 ** rng.normal(0, 0.2 / 0.4**0.5, 400_000) + 0.6 * 2 ** rng.normal(-0.602, 0.3 / 0.6**0.5, 400_000)
    matched = stats.lognorm(mixture.lrr_sd[0] * math.log(2), scale=2 ** mixture.lrr_mean[0])
    assert [matched.mean(), matched.std()] == pytest.approx([mixed.mean(), mixed.std()], rel=0.005)
    assert mixture.baf_mean[:, 0] == pytest.approx([0, 0.4 / 1.4, 1 / 1.4, 1])
    assert mixture.baf_sd[1, 0] == pytest.approx(0.03 * math.hypot(0.8 / 0.4**0.5, 0.6 / 0.6**0.5) / 1.4)
    assert Mixture.of(MODEL, parse_states(["O"]), 0.995).lrr_mean == -4


def test_equation_11():
    assert normal_fraction_from_band("A", 0.25) == normal_fraction_from_band("B", 0.75) == pytest.approx(1 / 3)
    for genotype in ("A", "AA", "AAAB"):
        band = Mixture.of(MODEL, parse_states([genotype]), 0.3).baf_mean[1, 0]
        assert normal_fraction_from_band(genotype, band) == pytest.approx(0.7)
    for genotype, band in (("AB", 0.4), ("AAB", 0.2), ("A", 0.5), ("A", math.nan), ("A", 1.5)):
        with pytest.raises(HsegError, match="band"):
            normal_fraction_from_band(genotype, band)


@pytest.mark.parametrize(("normal", "least"), [(0, 0.99), (0.6, 0.99), (0.8, 0.98)])
def test_the_papers_figure_3_from_a_wrong_baseline(normal, least):
    simulated = simulate_mixhmm(Study(purity=1 - normal, loci=132_000), 1)
    probes = replace(simulated.annotated(), lrr=simulated.sample.lrr - np.float32(0.3))
    profile = fit_mixhmm(probes, MODEL, Options(purity=1 - normal, lrr_baseline=0.2), frozenset(["lrr_baseline"]))
    assert right_copy_number(simulated, profile) >= least
    assert profile.summary.parameters["lrr_baseline"] == pytest.approx(-0.3, abs=0.01)


def test_purity_is_polished_and_threads_change_nothing():
    probes, both = simulate_mixhmm(Study(purity=0.6, loci=9000), 2).annotated(), frozenset(["purity", "lrr_baseline"])
    one, two = (fit_mixhmm(probes, MODEL, Options(purity=0.64, lrr_baseline=0.03, threads=n), both) for n in (1, 2))
    assert (one.summary, one.segments) == (two.summary, two.segments)
    low, high = one.summary.purity_interval
    assert one.summary.converged and 0.58 < low < one.summary.purity < high < 0.62


def test_each_snp_gets_its_genotype():
    probes = simulate_mixhmm(Study(purity=1, loci=9000, noise=0.2), 3).annotated()
    probes.baf[5] = np.nan
    profile = fit_mixhmm(probes, MODEL, Options(purity=1, lrr_baseline=0))
    b_copies = np.concatenate([calls.b_copies for calls in profile.calls()])
    total = copies_at_sites(profile.segments, probes.sites).sum(axis=1)
    assert np.mean(b_copies == np.rint(probes.baf * total)) > 0.98
    assert b_copies[5] == (-1 if total[5] else 0)


@pytest.mark.parametrize("pfb", [None, "penncnv.pfb.gz"])
def test_penncnvs_deletions_are_found(shared, pfb):
    folder = shared / "data/arrays"
    probes = next(read_samples(folder / "penncnv_offspring.txt.gz", Options(pfb=pfb and folder / pfb)))
    options = Options(purity=1, model="FM20_0.hmm")
    whole = fit(probes, options)
    without_ff = fit(probes, replace(options, states=tuple(name for name in MODEL.states if name != "FF")))
    assert without_ff.summary.parameters["lrr_baseline"] == pytest.approx(0, abs=0.02)
    deletions = {("3", 3974670, 1), ("11", 55127597, 0), ("11", 81181640, 1), ("20", 10440279, 1)}
    assert deletions <= {(segment.chrom, segment.start, segment.total) for segment in whole.segments}
    assert sum(segment.total != 2 for segment in whole.segments) <= 6
    assert len(without_ff.segments) <= 40  # as published, each inherited run of homozygosity is an FF segment
