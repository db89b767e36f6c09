"""Several samples of one patient against simulated truth."""

from dataclasses import replace

import numpy as np
import pytest
from patients import END, OTHER_TUMOUR, TRUNK, doubled, events_over, fit_jointly, patient, row_at
from tumours import on, segment_at, simulate, with_reads, without_normal, wrong_share

from hsegcli.api import HsegError, fit
from hsegcli.genome.builds import load_build
from hsegcli.joint.haplotypes import Aligned
from hsegcli.joint.history import History, newick
from hsegcli.simulate.patient import simulate_patient
from hsegcli.simulate.study import Region, Study

PRIVATE = Region("2", 1, 90_000_000, 2, 1)
MIRRORED = Region("3", 1, END, 1, 2)
LATE = Region("11", 1, END, 1, 0)


@pytest.fixture(scope="module")
def three():
    samples = patient((0.7, [PRIVATE]), (0.3, [MIRRORED, LATE]), (0.05, [LATE]))
    return samples, *fit_jointly(samples)


def test_each_sample_keeps_its_purity_and_its_own_events(three):
    samples, _, profiles = three
    for sample, profile in zip(samples, profiles, strict=True):
        low, high = profile.summary.purity_interval
        assert low < sample.purity < high < low + 0.04
        assert not profile.summary.flags
    assert wrong_share(samples[0], profiles[0]) < 0.005
    assert [segment_at(profiles[1], chrom, 60_000_000)[3:5] for chrom in ("2", "3", "11")] == [(1, 1), (2, 1), (1, 0)]
    assert wrong_share(samples[2], profiles[2]) < 0.08
    assert fit(samples[2].sample).summary.purity is None


def test_the_samples_have_the_same_breaks(three):
    _, _, profiles = three
    for chrom, pos in (("1", 60_000_000), ("5", 100_000_000), ("8", 100_000_000)):
        assert len({segment_at(profile, chrom, pos)[:3] for profile in profiles}) == 1


def test_events_are_shared_private_or_mirrored(three):
    _, found, _ = three
    rows = {chrom: row_at(found, chrom, 60_000_000) for chrom in ("1", "2", "3", "4", "11")}
    assert {chrom: (row.event, row.samples) for chrom, row in rows.items()} == {
        "1": ("shared", []),
        "2": ("private", ["a"]),
        "3": ("mirrored", ["a", "b", "c"]),
        "4": ("none", []),
        "11": ("partly_shared", ["b", "c"]),
    }
    assert [(own.a, own.b) for own in rows["3"].copies] == [(2, 1), (1, 2), (2, 1)]
    assert all(row.start <= row.end for row in found.segments)


def test_a_sample_may_double_alone():
    losses = [Region(chrom, 1, END, 2, 1) for chrom in ("2", "4", "7", "10", "12", "15")]
    samples = patient(0.7, (0.3, events_over(doubled(TRUNK), losses)))
    found, profiles = fit_jointly(samples)
    assert wrong_share(samples[1], profiles[1]) < 0.01
    assert [sample.base for sample in found.samples] == [1, 2]
    assert row_at(found, "6", 60_000_000).event == "shared"
    assert [(branch.samples, branch.doubling) for branch in found.tree if branch.doubling] == [(["b"], True)]


def test_the_clearest_sample_may_double_alone():
    losses = [Region(chrom, 1, END, 2, 1) for chrom in ("2", "4", "7", "10")]
    samples = patient((0.7, events_over(doubled(TRUNK), losses)), 0.3, 0.2)
    found, profiles = fit_jointly(samples)
    assert wrong_share(samples[0], profiles[0]) < 0.01
    assert [sample.base for sample in found.samples] == [2, 1, 1]


def test_an_arm_that_doubles_past_the_top_state_does_not_rule_the_doubling_out():
    arm = [Region("11", 1, 60_000_000, 7, 1)]
    losses = [Region(chrom, 1, END, 2, 1) for chrom in ("2", "4", "7", "10", "12", "15", "18", "20")]
    _, profiles = fit_jointly(patient((0.7, arm), (0.3, events_over(doubled(TRUNK + arm), losses))))
    assert profiles[1].summary.ploidy > 3


def with_site_bias(samples, spread, seed):
    """The same SNPs lose alt reads in every file."""
    rng = np.random.default_rng(seed)
    mapped = np.exp(-np.abs(rng.normal(0, spread, len(samples[0].sample.sites))))
    normal_alt = rng.binomial(samples[0].sample.reads.normal_alt, mapped)
    return [
        with_reads(one.sample, normal_alt=normal_alt, tumor_alt=rng.binomial(one.sample.reads.tumor_alt, mapped))
        for one in samples
    ]


@pytest.mark.parametrize("seed", [1, 2])
def test_mapping_bias_does_not_leak_through_the_phase(seed):
    """A tissue of low purity is phased partly by the bias."""
    samples = with_site_bias(patient(0.2, 0, seed=seed, depth=600), 0.2, seed)
    found, (_, plasma) = fit_jointly(samples)
    assert [sample.role for sample in found.samples] == ["tumour", "no_tumour_seen"]
    assert plasma.summary.purity is None and plasma.summary.verdict == "no_tumour_seen"
    assert plasma.summary.purity_interval[0] == 0 and plasma.summary.purity_interval[1] < 0.008


def test_depth_that_follows_the_tumour_is_none_without_the_snps():
    """The depth is that of 6% tumour, as a library's bias may make it, and the few SNPs are balanced."""
    tissue, plasma = (one.sample for one in patient(0.7, 0.06))
    reads = plasma.reads
    depth, het = reads.tumor_ref + reads.tumor_alt, np.minimum(reads.normal_ref, reads.normal_alt) > 10
    alt = np.where(het, np.random.default_rng(1).binomial(depth, 0.49), reads.tumor_alt).astype(np.int32)
    few_snps = ~het | (np.arange(len(het)) % 30 == 0)
    balanced = with_reads(plasma, tumor_ref=depth - alt, tumor_alt=alt)
    _, profiles = fit_jointly([tissue.take(few_snps), balanced.take(few_snps)])
    assert profiles[1].summary.purity is None


def test_made_up_sides_are_no_phase():
    """As in a seqz file, whose sides follow from the position and so agree in every sample."""

    def folded(counts):
        reads, odd = counts.reads, counts.sites.pos % 2 == 1
        more, fewer = np.maximum(reads.tumor_ref, reads.tumor_alt), np.minimum(reads.tumor_ref, reads.tumor_alt)
        sided = with_reads(counts, tumor_ref=np.where(odd, fewer, more), tumor_alt=np.where(odd, more, fewer))
        het = np.minimum(reads.normal_ref, reads.normal_alt) > 20
        depth = reads.normal_ref + reads.normal_alt
        return replace(with_reads(sided, normal_ref=None, normal_alt=None, reference_depth=depth, het=het), folded=True)

    found, profiles = fit_jointly([folded(one.sample) for one in patient(0.7, 0.4, 0)])
    assert profiles[2].summary.purity is None
    assert not any(row.phased for row in found.segments)


def test_sides_that_disagree_between_files_do_not_bend_the_fit():
    first, second = patient(0.6, 0.3)
    reads, swap = second.sample.reads, np.random.default_rng(1).random(len(second.sample.sites)) < 0.5
    pairs = {"tumor": (reads.tumor_ref, reads.tumor_alt), "normal": (reads.normal_ref, reads.normal_alt)}
    het = swap & (np.minimum(*pairs["normal"]) > 20)
    swapped = {f"{role}_ref": np.where(het, alt, ref) for role, (ref, alt) in pairs.items()}
    swapped |= {f"{role}_alt": np.where(het, ref, alt) for role, (ref, alt) in pairs.items()}
    _, profiles = fit_jointly([first, with_reads(second.sample, **swapped)])
    assert profiles[1].summary.purity == pytest.approx(0.3, abs=0.01)
    assert wrong_share(second, profiles[1]) < 0.01


def test_a_second_tumour_borrows_nothing_even_if_it_is_the_clearest():
    tumours = {0.9: OTHER_TUMOUR, 0.5: TRUNK, 0.06: TRUNK}
    samples = simulate_patient(
        [Study(purity=p, karyotype=own, loci=40_000, depth=150) for p, own in tumours.items()], 1
    )
    found, profiles = fit_jointly(samples)
    assert [sample.role for sample in found.samples] == ["unrelated_tumour", "tumour", "tumour"]
    alone = fit(samples[0].sample)
    assert (profiles[0].segments, profiles[0].summary.purity) == (alone.segments, alone.summary.purity)
    assert profiles[0].summary.flags == ["unrelated_tumour"]
    assert profiles[2].summary.purity == pytest.approx(0.06, abs=0.01)


def test_another_person_is_noticed_without_a_normal():
    own = [one.sample for one in patient(0.6, 0.4)]
    reads, shuffled = own[1].reads, np.random.default_rng(1).permutation(len(own[1].sites))
    depth = reads.tumor_ref + reads.tumor_alt
    alt = np.rint(depth * (reads.tumor_alt / depth.clip(1))[shuffled]).astype(np.int32)
    stranger = with_reads(own[1], tumor_ref=depth - alt, tumor_alt=alt)
    found, profiles = fit_jointly([without_normal(one) for one in (stranger, *own)])
    assert [sample.role for sample in found.samples] == ["other_person", "tumour", "tumour"]
    assert "other_person" in profiles[0].summary.flags
    found, _ = fit_jointly([*own, stranger])
    assert [sample.role for sample in found.samples] == ["tumour", "tumour", "refused"]


def test_samples_need_not_share_their_loci():
    tissue, plasma = patient(0.7, 0.08)
    kept = (np.arange(len(plasma.sample.sites)) // 30 % 2 == 0) & ~on(plasma.sample, "4") & ~on(plasma.sample, "9")
    found, profiles = fit_jointly([tissue, plasma.sample.take(kept)])
    assert profiles[1].summary.purity == pytest.approx(0.08, abs=0.012)
    assert wrong_share(tissue, profiles[0]) < 0.005
    assert row_at(found, "9", 60_000_000).copies[1] is None
    assert len(found.segments) < 1.5 * len(profiles[0].segments)


def test_arrays_are_fitted_together():
    """One seed gives one person, and `replicate` would not, so the second array's probes are made noisier apart."""
    high, low = (simulate("array", purity=purity, karyotype=TRUNK) for purity in (0.7, 0.15))
    noise = np.random.default_rng(2).normal(0, 0.02, len(low.sample.baf)).astype(np.float32)
    found, profiles = fit_jointly([high, replace(low.sample, baf=(low.sample.baf + noise).clip(0, 1))])
    assert [sample.role for sample in found.samples] == ["tumour", "tumour"]
    assert profiles[1].summary.purity == pytest.approx(0.15, abs=0.02)
    assert wrong_share(low, profiles[1]) < 0.01


def test_other_platforms_and_builds_are_refused():
    tissue, plasma = (one.sample for one in patient(0.7, 0.1))
    with pytest.raises(HsegError, match="arrays and sequencing"):
        fit_jointly([tissue, simulate("array", loci=2000)])

    def on_build(counts, name):
        lengths, ends = load_build(name).lengths, counts.sites.ends()
        stretch = counts.sites.spread([(lengths[chrom] - 1000) / ends[chrom] for chrom in counts.sites.names])
        return replace(counts, sites=replace(counts.sites, pos=(counts.sites.pos * stretch).astype(np.int32)))

    with pytest.raises(HsegError, match="hg19 and hg38"):
        fit_jointly([on_build(tissue, "hg19"), on_build(plasma, "hg38")])


def test_without_any_tumour_each_sample_has_its_lone_result():
    found, profiles = fit_jointly(patient(0, 0))
    assert (found.segments, found.newick) == ([], None)
    assert [profile.summary.verdict for profile in profiles] == ["no_tumour_seen"] * 2


def test_the_tree_groups_the_samples_that_share_most_events():
    """Rows are chromosomes. Two events join b and c, and the one that joins a and b then arose twice."""
    gain, same = (2, 1), (1, 1)
    rows = [(gain, gain, gain), (same, gain, gain), (same, (1, 0), (1, 0)), (gain, gain, same), (same, same, (0, 1))]
    keys = np.arange(len(rows)) << 32
    aligned = Aligned(keys, keys + END, np.ones((5, 2), int), np.array(rows), np.ones((5, 3)), np.ones(5, bool))
    tree = History(aligned, ["a", "b", "it's c"], np.ones(3, int)).tree()
    assert newick(tree) == "(('b':1,'it''s c':1):2,'a':1):1;"


def test_a_phased_vcf_shows_a_lone_tumour_under_five_percent():
    size = {"loci": 400_000, "depth": 200, "depth_bias": 0.02}
    faint, healthy = patient(0.04, 0, switch_rate=0.01, **size)
    summary = fit(faint.sample).summary
    assert summary.purity_interval[0] < 0.04 < summary.purity_interval[1] < 0.06
    assert summary.qc["switch_rate"] == pytest.approx(0.01, rel=0.6)
    assert fit(replace(faint.sample, phase=None)).summary.purity is None
    assert fit(healthy.sample).summary.purity is None


def test_a_wrong_phase_is_left_out():
    (tumour,) = patient(0.4, switch_rate=0.5)
    with_phase, without = fit(tumour.sample), fit(replace(tumour.sample, phase=None))
    assert with_phase.segments == without.segments
    assert "switch_rate" not in with_phase.summary.qc
