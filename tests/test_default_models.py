"""Accuracy floors for the default models on simulated tumours, with the cases that the benchmark lacks."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tumours import (
    ARMS,
    DESIGNS,
    FLAT,
    RUNS,
    segment_at,
    simulate,
    with_reads,
    without_normal,
    without_snps,
    wrong_share,
)

from hsegcli.api import HsegError, Options, fit, to_logr
from hsegcli.simulate.evaluate import copies_at_sites
from hsegcli.simulate.study import Region


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("purity", [0.3, 0.7, 1.0])
@pytest.mark.parametrize("doubled", [False, True])
def test_recovers_the_tumour(design, purity, doubled):
    simulated = simulate(design, purity=purity, doubled=doubled)
    profile = fit(simulated.annotated())
    assert profile.summary.purity == pytest.approx(purity, abs=0.015)
    assert profile.summary.ploidy == pytest.approx(simulated.ploidy, abs=0.06)
    assert wrong_share(simulated, profile) < 0.03
    assert len(profile.segments) <= len(simulated.truth) + 2
    assert profile.summary.flags == []


def test_intervals_cover_and_are_narrow():
    intervals = [fit(simulate(seed=seed, purity=0.5).annotated()).summary.purity_interval for seed in range(10)]
    assert sum(low <= 0.5 <= high for low, high in intervals) >= 9
    assert np.median([high - low for low, high in intervals]) < 0.04


@pytest.mark.parametrize("design", DESIGNS)
def test_subclones_and_focal_events(design):
    events = [
        Region("8", 120_000_000, 126_000_000, 54, 1),
        Region("9", 20_000_000, 24_000_000, 0, 0),
        Region("12", 1, 130_000_000, 2, 1, 0.5),
    ]
    profile = fit(simulate(design, karyotype=ARMS + events).annotated())
    assert segment_at(profile, "8", 123_000_000).total == pytest.approx(55, rel=0.1 if design == "exome" else 0.3)
    assert segment_at(profile, "9", 22_000_000).total == 0
    subclone = segment_at(profile, "12", 60_000_000)
    assert (subclone.major, subclone.minor) == (2, 1)
    assert subclone.cell_fraction == pytest.approx(0.5, abs=0.07)
    assert subclone.end - subclone.start > 115_000_000


@pytest.mark.parametrize("design", DESIGNS)
def test_a_mans_sex_chromosomes(design):
    simulated = simulate(design, sex="XY", karyotype=ARMS, loci=150_000)
    profile = fit(simulated.annotated())
    assert profile.summary.sex == "XY"
    assert [segment_at(profile, "X", pos).total for pos in (1_500_000, 80_000_000)] == [2, 1]
    assert {row.total for row in profile.segments if row.chrom == "Y"} == {1}


def test_loss_of_y():
    profile = fit(simulate(sex="XY", karyotype=[*ARMS, Region("Y", 1, 59_000_000, 0, 0)]).annotated())
    assert {row.total for row in profile.segments if row.chrom == "Y"} == {0}


@pytest.mark.parametrize("share", [0.1, 0.25])
def test_tumour_in_the_normal_makes_no_false_calls(share):
    simulated = simulate(tumor_in_normal=share)
    profile = fit(simulated.annotated())
    assert wrong_share(simulated, profile) < 0.02
    assert profile.summary.purity == pytest.approx(0.7, abs=0.02)
    assert profile.summary.qc["tumor_in_normal"] == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("purity", [0.4, 0.8])
@pytest.mark.parametrize("frequencies", [False, True])
def test_tumour_only(purity, frequencies):
    simulated = simulate(unmatched_normal=True, purity=purity)
    profile = fit(without_normal(simulated.annotated() if frequencies else simulated.sample))
    assert wrong_share(simulated, profile) < 0.02
    assert profile.summary.purity == pytest.approx(purity, abs=0.02)


@pytest.mark.parametrize("study", [{"purity": 0.7}, {"purity": 1.0, "normal_array": True}])
def test_inherited_homozygous_runs_are_not_loh(study):
    simulated = simulate("array", karyotype=ARMS[:2], homozygous_runs=RUNS, **study)
    assert wrong_share(simulated, fit(simulated.annotated()), "2") == 0


@pytest.mark.parametrize("design", DESIGNS)
def test_a_flat_genome_has_no_purity(design):
    simulated = simulate(design, karyotype=FLAT, homozygous_runs=RUNS)
    profile = fit(simulated.annotated())
    assert (profile.summary.purity, profile.summary.flags) == (None, ["purity_not_estimable"])
    assert wrong_share(simulated, profile) == 0


def test_contamination_is_measured_and_does_not_bend_the_fit():
    summary = fit(simulate(contamination=0.1).annotated()).summary
    assert summary.flags == ["contaminated"]
    assert summary.qc["contamination"] == pytest.approx(0.1, abs=0.015)
    assert summary.purity == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("purity", [0.5, 1.0])
def test_a_swapped_pair_is_refused(purity):
    counts = simulate(purity=purity).sample
    reads = counts.reads
    swapped = {"normal_ref": reads.tumor_ref, "normal_alt": reads.tumor_alt}
    profile = fit(with_reads(counts, tumor_ref=reads.normal_ref, tumor_alt=reads.normal_alt, **swapped))
    assert (profile.summary.flags, profile.segments) == (["swapped"], [])


@pytest.mark.parametrize("heterozygous_sites_only", [False, True])
def test_another_persons_normal_is_refused(heterozygous_sites_only):
    loci = to_logr(simulate(unmatched_normal=True).sample)
    profile = fit(loci.take(np.isfinite(loci.logor)) if heterozygous_sites_only else loci)
    assert (profile.summary.flags, profile.segments) == (["mismatched_normal"], [])


def test_the_rival_is_refitted_by_its_ploidy():
    sample = simulate(karyotype=ARMS).annotated()
    first = fit(sample)
    assert sum(rival.probability for rival in first.summary.alternatives) + first.summary.probability == pytest.approx(
        1
    )
    doubled = fit(sample, Options(ploidy=2 * first.summary.ploidy))
    assert [row.total for row in doubled.segments] == [2 * row.total for row in first.segments]
    assert doubled.summary.purity == pytest.approx(0.7 / 1.3, abs=0.02)


def test_given_states_and_purity_are_kept():
    profile = fit(simulate().annotated(), Options(states=("A", "AB", "AAB"), purity=0.65))
    assert {(row.major, row.minor) for row in profile.segments} == {(1, 0), (1, 1), (2, 1)}
    assert profile.summary.purity == 0.65


def test_four_columns_are_enough():
    simulated = simulate()
    loci = replace(to_logr(simulated.annotated()), reads=None, logr_var=None, logor_var=None, gc=None)
    profile = fit(loci)
    assert profile.summary.purity == pytest.approx(0.7, abs=0.03)
    assert wrong_share(simulated, profile) < 0.03


def test_exchanging_ref_and_alt_changes_nothing():
    counts = simulate().annotated()
    reads = counts.reads
    exchanged = {"normal_ref": reads.normal_alt, "normal_alt": reads.normal_ref}
    first, second = (
        fit(counts),
        fit(with_reads(counts, tumor_ref=reads.tumor_alt, tumor_alt=reads.tumor_ref, **exchanged)),
    )
    assert second.summary.purity == pytest.approx(first.summary.purity, abs=0.002)
    assert second.summary.parameters["allelic_bias"] == pytest.approx(
        -first.summary.parameters["allelic_bias"], abs=0.003
    )
    same = copies_at_sites(first.segments, counts.sites) == copies_at_sites(second.segments, counts.sites)
    assert same.mean() > 0.999


@settings(max_examples=150)
@given(
    design=st.sampled_from(list(DESIGNS)),
    seed=st.integers(0, 1000),
    loci=st.sampled_from([30, 200, 1000, 5000]),
    chromosome=st.sampled_from([None, None, "1", "X", "Y"]),
    change=st.sampled_from([None, None, without_normal, without_snps]),
    purity=st.sampled_from([0.05, 0.4, 1.0]),
    depth=st.sampled_from([3, 100, 3000]),
    sex=st.sampled_from(["XX", "XY"]),
    options=st.sampled_from(
        [{}, {}, {"purity": 1.0}, {"ploidy": 3.0}, {"purity": 0.5, "ploidy": 2.0}, {"max_iter": 0}, {"sex": "XY"}]
        + [{"states": states} for states in (("AB",), ("none", "AAB"), ("A", "AB"))]
    ),
)
def test_invariants(design, seed, loci, chromosome, change, purity, depth, sex, options):
    sample = simulate(design, seed, loci=loci, purity=purity, depth=depth, sex=sex).annotated()
    if chromosome in sample.sites.names:
        sample = sample.take(sample.sites.spread([name == chromosome for name in sample.sites.names]))
    if change and design == "exome":
        sample = change(sample)
    try:
        profile = fit(sample, Options(threads=1, **options))
    except HsegError as error:
        assert (len(sample.sites) <= 100 or depth == 3) and ("usable loc" in str(error) or "normal depth" in str(error))
        return
    sites, start = profile.signal.sites, 0
    for row in profile.segments:  # sorted, disjoint and covering, as each starts at the locus after the last
        assert (row.start, row.end) == (sites.pos[start], sites.pos[start + row.loci - 1])
        assert row.chrom == sites.names[np.searchsorted(sites.bounds, start + row.loci - 1, "right") - 1]
        assert row.start <= row.end and row.major >= row.minor >= 0
        assert 0 < row.cell_fraction <= 1 and 0 <= row.posterior <= 1
        start += row.loci
    assert start == len(sites) and np.isfinite(profile.summary.loglik)
    posteriors = np.concatenate([calls.posteriors for calls in profile.calls()])
    assert len(posteriors) == len(sites)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-4)
