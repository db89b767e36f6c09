import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from hsegcli.inputs.samples import read_samples
from hsegcli.model.states import State
from hsegcli.model_files.load import load_model
from hsegcli.options import Options
from hsegcli.published.em import EM
from hsegcli.published.hseghmm import NormalLogR, SquaredLogOR, StudentLogR
from hsegcli.published.hseghmm_fit import fit_hseghmm
from hsegcli.signal.logr import to_logr
from hsegcli.simulate.evaluate import copies_at_sites
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.hseghmm import simulate_t
from hsegcli.simulate.study import Region, Study

TRUE_STATES = ("A", "AA", "AAAB", "AAAAB")
CHAIN = simulate_t(Study(purity=0.9, loci=4000), 2)


def fit(loci, name="hseg-t", **options):
    return fit_hseghmm(loci, load_model(name, Options(**options)), Options(**options))


def oracle(shared, table):
    expected = json.loads((shared / "oracles/hseghmm.json").read_text())[table]
    return next(read_samples(shared / "oracles" / table, Options())), expected


@pytest.mark.parametrize("case", ["hseg-t", "hseg-n", "hseg-t, states A and AB"])
def test_the_authors_results_on_the_renal_tumour(shared, case):
    loci, expected = oracle(shared, "renal.logr.tsv")
    expected, states = expected[case], ("A", "AB") if "," in case else None
    start, profile = (fit(loci, case[:6], states=states, max_iter=rounds) for rounds in (0, None))
    summary = profile.summary
    assert start.summary.loglik == pytest.approx(expected["loglik_at_start"], abs=1e-4)
    assert summary.converged and not start.summary.converged
    assert summary.loglik == pytest.approx(expected["loglik"], abs=0.1)
    assert [summary.aic, summary.bic] == pytest.approx([expected["aic"], expected["bic"]], abs=0.2)
    for name, value in expected["parameters"].items():
        assert summary.parameters[name] == pytest.approx(value, rel=0.05 if name == "df" else 0.005)
        assert summary.standard_errors[name] > 0
    called = Counter(State(*row).name for row in copies_at_sites(profile.segments, loci.sites).tolist())
    assert called == expected["loci_by_state"]


def test_the_authors_results_on_the_stomach_exome(shared):
    loci, expected = oracle(shared, "stomach.logr.tsv")
    for name, figures in expected.items():
        assert fit(loci, name, max_iter=0).summary.loglik == pytest.approx(figures["loglik_at_start"], abs=1e-4)
    summary = fit(loci, max_iter=1).summary
    assert summary.loglik == pytest.approx(expected["hseg-t"]["loglik_after_one_round"], abs=0.1)
    assert (summary.converged, summary.rounds) == (False, 1)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_selection_finds_the_papers_model_of_the_renal_tumour(shared, criterion):
    loci, expected = oracle(shared, "renal.logr.tsv")
    summary = fit(loci, "hseg-n", select=criterion).summary
    assert (summary.parameters["emission"], summary.parameters["states"]) == ("t", ("A", "AB"))
    assert getattr(summary, criterion) == pytest.approx(expected["hseg-t, states A and AB"][criterion], abs=0.2)
    assert summary.selection[0][criterion] == min(row[criterion] for row in summary.selection)
    assert {row["emission"] for row in summary.selection} == {"t", "normal"}


def test_densities_are_scipys():
    values, means = np.array([0.01, 0.4, 2.5]), np.array([0, 0.7, 2.2])
    for density, expected in (
        (NormalLogR(values, means, 0.3), stats.norm.logpdf(values, means[:, None], 0.3**0.5)),
        (StudentLogR(values, means, 0.3, 4), stats.t.logpdf(values, 4, means[:, None], 0.3**0.5)),
        (SquaredLogOR(values, means, 0.3), stats.ncx2.logpdf(values**2, 1, means[:, None] ** 2 / 0.3, scale=0.3)),
    ):
        assert density.log + density.constant == pytest.approx(expected)


@pytest.mark.parametrize(("name", "ploidy"), [("hseg-t", None), ("hseg-t", 3.1), ("hseg-n", None)])
def test_the_gradient_of_q_is_its_slope(name, ploidy):
    em = EM(CHAIN.sample, load_model(name, Options(max_iter=0)), Options(ploidy=ploidy))
    weights = em.likelihood.weights(em.posteriors.states)
    slopes = optimize.approx_fprime(em.point, lambda point: em.likelihood.q(weights, point)[0], 1e-7)
    assert em.likelihood.q(weights, em.point)[1][em.estimated] == pytest.approx(slopes[em.estimated], rel=1e-4)


def test_standard_errors_are_the_curvature_of_the_log_likelihood():
    em = EM(CHAIN.sample, load_model("hseg-t", Options(states=TRUE_STATES)), Options())

    def loglik(shift):
        return em.likelihood.posteriors(em.point + 0.001 * shift, em.initial, em.transitions).loglik

    hessian = [[loglik(a + b) - loglik(a - b) - loglik(b - a) + loglik(-a - b) for a in np.eye(5)] for b in np.eye(5)]
    theta = em.parameters
    scales = [theta.purity * (1 - theta.purity), theta.psi, theta.logr_var, theta.logor_var, theta.df]
    errors = np.sqrt(np.diag(np.linalg.inv(-np.array(hessian) / 4e-6))) * scales
    assert np.sqrt(np.diag(em.covariance())) == pytest.approx(errors, rel=0.01)


@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    size=st.sampled_from([1, 2, 7, 300]),
    purity=st.floats(0.05, 1),
    noise=st.sampled_from([0.001, 1, 30]),
    name=st.sampled_from(["hseg-t", "hseg-n"]),
    fixed=st.sampled_from([{}, {"purity": 1}, {"ploidy": 3}, {"purity": 0.3, "ploidy": 2}, {"states": ("AB",)}]),
)
def test_em_never_lowers_the_likelihood(seed, size, purity, noise, name, fixed):
    loci, options = simulate_t(Study(purity=purity, loci=size, noise=noise), seed).sample, Options(max_iter=15, **fixed)
    history = EM(loci, load_model(name, options), options).history
    assert np.diff(history).min() > -1e-7
    assert sum(segment.loci for segment in fit(loci, name, max_iter=15, **fixed).segments) == size


def test_the_truth_is_recovered_within_its_intervals():
    profile = fit(CHAIN.sample, states=TRUE_STATES)
    summary, (calls,) = profile.summary, profile.calls()
    assert summary.purity_interval[0] < 0.9 < summary.purity_interval[1] < summary.purity_interval[0] + 0.04
    assert summary.ploidy_interval[0] < CHAIN.ploidy < summary.ploidy_interval[1]
    true, called = (copies_at_sites(rows, CHAIN.sample.sites) for rows in (CHAIN.truth, profile.segments))
    assert (true == called).all(axis=1).mean() > 0.96
    assert calls.states == TRUE_STATES and calls.posteriors.sum(axis=1) == pytest.approx(1)
    assert np.sum(summary.parameters["transitions"], axis=1) == pytest.approx(1)


def test_fixed_parameters_stay_fixed_and_are_not_counted():
    summary = fit(CHAIN.sample, states=TRUE_STATES, purity=0.85, ploidy=1.5).summary
    assert (summary.purity, summary.purity_interval) == (0.85, (0.85, 0.85))
    assert summary.parameters["psi"] == pytest.approx(0.85 * 1.5 + 0.15 * 2)
    assert summary.aic == pytest.approx(2 * (15 + 3) - 2 * summary.loglik)
    assert summary.standard_errors["purity"] is summary.standard_errors["psi"] is None
    tied = fit(CHAIN.sample, states=TRUE_STATES, ploidy=1.4 / 0.9).summary
    assert tied.parameters["psi"] == pytest.approx(2 + tied.purity * (1.4 / 0.9 - 2))
    assert tied.purity == pytest.approx(0.9, abs=0.02)


def test_a_genome_without_events_has_no_purity():
    summary = fit(simulate_t(Study(loci=2000, karyotype=[]), 1).sample, select="bic").summary
    assert (summary.purity, summary.flags) == (None, ["purity_not_estimable"])


def test_genotypes_follow_the_reads_and_a_mans_x_is_left_out():
    study = Study(purity=0.8, loci=6000, sex="XY", karyotype=[Region("1", 1, 249_000_000, 2, 0)])
    loci = to_logr(simulate_exome(study, 1).sample, Options())
    profile = fit(loci, states=("AB", "AA"), sex="XY")
    first, reads = next(profile.calls()), loci.reads
    assert profile.signal.sites.names[-1] == "22"
    assert np.mean(first.b_copies == 2 * (reads.tumor_alt > reads.tumor_ref)[first.rows]) > 0.99
    assert set(next(fit(replace(loci, reads=None), states=("AB", "AA"), sex="XY").calls()).b_copies) <= {-1, 1}
