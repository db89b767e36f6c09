"""The one score, against a plain sum over every state, and what must follow from its being one model."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from patients import END, TRUNK, fit_jointly, patient
from scipy import integrate, stats
from tumours import ARMS, as_table, on, segment_at, simulate, with_reads, wrong_share

from hsegcli.api import Options, fit, to_logr
from hsegcli.genome.builds import load_build
from hsegcli.genome.gc import gc_around
from hsegcli.infer import fit as default_fit
from hsegcli.infer.doubt import rank
from hsegcli.infer.search import Peak
from hsegcli.joint.members import Member
from hsegcli.model._score import Urn, depth_density
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis
from hsegcli.model.lattice import FRACTIONS
from hsegcli.model.terms import MINORS, DepthTerm
from hsegcli.simulate.study import Region

EVENTS = [*ARMS, Region("8", 1, 140_000_000, 2, 1), Region("13", 1, 110_000_000, 1, 0)]


def score_of(sample, monkeypatch):
    scores, make_score = [], default_fit.make_score
    monkeypatch.setattr(default_fit, "make_score", lambda *given: scores.append(make_score(*given)) or scores[0])
    fit(sample)
    return scores[0]


def plain_loglik(score, hypothesis):
    """The formulas of score.py and terms.py, with no state skipped."""
    lattice, scored, mixture, c = score.lattice, score.scored, score.mixture(hypothesis), CONSTANTS
    clonal, links = len(lattice.copies), lattice.links
    levels, minors = mixture.logr(lattice.mean_copies.sum(axis=1)), mixture.minor_fraction(lattice.mean_copies)
    term, drift = DepthTerm(score.segments), scored.drift_share[:, None]
    depth = (1 - drift) * term.steady(levels, hypothesis.depth_error) + drift * term.drifted(levels)
    table = scored.tables[score.allelic_choices.tolist().index([hypothesis.allelic_error, hypothesis.long_runs])]
    belief, counts, clones, total = lattice.kind_weights, np.zeros(clonal), np.zeros(len(FRACTIONS)), 0
    local = {chromosome: (np.zeros(clonal), 0) for chromosome in scored.chromosome}
    scale_belief, private = scored.scales, dict.fromkeys(scored.chromosome, 0)
    for s, chromosome in enumerate(scored.chromosome):
        own, own_subclonal = local[chromosome]
        by_kind = lattice.kind_counts + counts
        by_kind = by_kind / by_kind.sum(axis=1, keepdims=True)
        by_kind = (c.chromosome_draws * by_kind + own) / (c.chromosome_draws + own.sum())
        by_kind = (1 - scored.shortness[s]) * by_kind + scored.shortness[s] * lattice.short_shares
        rate = (c.subclone_draws * score.model.subclonal_share + clones.sum()) / (c.subclone_draws + counts.sum())
        rate = (c.chromosome_subclone_draws * rate + own_subclonal) / (c.chromosome_subclone_draws + own.sum())
        if score.segments.kin:
            share = (c.subclone_draws * scored.private_shares + sum(private.values())) / (
                c.subclone_draws + counts.sum()
            )
            share = (c.chromosome_subclone_draws * share + private[chromosome]) / (
                c.chromosome_subclone_draws + own.sum()
            )
            kept, changed = (1 - c.own_states) * scored.kin[s, :, :, :clonal].transpose(1, 0, 2)
            by_scale = (1 - share[:, None]) * kept + share[:, None] * changed
            by_kind = c.own_states * by_kind + scale_belief @ by_scale
            rate += scored.kin_subclonal[s] * (c.kept_subclones - rate)
        fractions = (c.new_clone / len(FRACTIONS) + clones) / (c.new_clone + clones.sum())

        likelihood = depth[s] * np.interp(minors, MINORS, table[s])
        as_clonal = (1 - rate) * likelihood[:clonal] * np.where(lattice.totals == 0, scored.viability[s], 1)
        as_subclone = np.zeros((clonal, len(FRACTIONS)))
        for (first, second), steps, along in zip(
            links, lattice.steps, likelihood[clonal:].reshape(len(links), -1), strict=True
        ):
            as_subclone[first] += rate * steps[0] * fractions * along
            as_subclone[second] += rate * steps[1] * fractions * along[::-1]
        predicted = by_kind @ (as_clonal + as_subclone.sum(axis=1)) + scored.stray[s]
        prior, density = belief @ by_kind, belief @ predicted
        total += scored.weight[s] * np.log(density)

        if score.segments.kin:
            given_state = (as_clonal + as_subclone.sum(axis=1)) / density
            private[chromosome] += scored.draw[s] * (scale_belief * share) @ changed @ given_state
            gains = by_scale @ given_state
            scale_belief = scale_belief * (1 + scored.weight[s] * (gains - scale_belief @ gains))
        drawn = scored.draw[s] * prior * (as_clonal + as_subclone.sum(axis=1)) / density
        subclonal = scored.draw[s] * prior @ as_subclone / density
        belief = belief * (1 + scored.weight[s] * (predicted / density - 1))
        counts, clones = counts + drawn, clones + subclonal
        local[chromosome] = own + drawn, own_subclonal + subclonal.sum()
    return total


@pytest.mark.parametrize("design", ["exome", "array"])
def test_the_kernel_gives_the_plain_sum(design, monkeypatch):
    score = score_of(simulate(design, subclones=3, clones=[0.4], loci=30_000).annotated(), monkeypatch)
    rng = np.random.default_rng(0)
    for purity, ploidy in [(0.7, 2.1), (0.54, 4.2), *rng.uniform([0.1, 1.5], [1, 6], (6, 2))]:
        allelic = score.allelic_choices[rng.integers(len(score.allelic_choices))].tolist()
        hypothesis = Hypothesis(purity, ploidy, score.model.compression, 0.0, 0.0, 0.02, *allelic)
        assert score.by_chromosome(hypothesis).sum() == pytest.approx(plain_loglik(score, hypothesis), abs=0.1)


def test_the_kernel_gives_the_plain_sum_with_another_samples_prior(monkeypatch):
    scores, member_score = [], Member.score
    monkeypatch.setattr(Member, "score", lambda *given: scores.append(member_score(*given)) or scores[-1])
    fit_jointly(patient(0.7, (0.3, [Region("2", 1, 90_000_000, 2, 1), Region("3", 1, 60_000_000, 3, 1)])))
    score = next(score for score in scores if score.segments.kin)
    for purity, ploidy in ((0.3, 1.95), (0.18, 3.9), (0.5, 2.4)):
        hypothesis = Hypothesis(purity, ploidy, 1, 0, 0, 0.02, *score.allelic_choices[1])
        assert score.by_chromosome(hypothesis).sum() == pytest.approx(plain_loglik(score, hypothesis), abs=0.1)


def test_the_kernel_refuses_what_it_would_read_past(monkeypatch):
    score = score_of(simulate(loci=10_000).annotated(), monkeypatch)
    settings = score.lattice, len(FRACTIONS), 0.1, CONSTANTS
    with pytest.raises(ValueError):
        Urn(score.scored._replace(noise=score.scored.noise[:1]), *settings)
    levels = np.zeros((1, len(score.lattice.levels[0])), np.float32)
    places = np.zeros((1, len(score.lattice.mean_copies)), np.float32)
    urn = Urn(score.scored, *settings)
    for place_row, table in ((-1, 0), (0, -1)):
        with pytest.raises(ValueError):
            urn.run(levels, places, np.int32([place_row]), np.float32([0.02]), np.int32([table]), np.inf)


def test_the_depth_density_is_normal_noise_plus_a_t_bias():
    residuals = np.linspace(-30, 30, 6001, dtype=np.float32)[None]
    for noise, bias in ((1, 0.01), (0.5, 0.5), (0.01, 1)):
        density = depth_density(residuals, np.float32([noise]), np.float32([bias]))[0]
        assert integrate.trapezoid(density, residuals[0]) == pytest.approx(1, abs=0.002)
        exact = (
            stats.t.pdf(residuals[0], 3, scale=bias**0.5)
            @ stats.norm.pdf(residuals[0] - np.c_[[0, 2, 12]], scale=noise**0.5).T
        )
        assert density[[3000, 3200, 4200]] == pytest.approx(exact * 0.01, rel=0.6, abs=1e-6)


def test_a_constant_added_to_logr_changes_nothing():
    loci = to_logr(simulate(subclones=2).annotated())
    for table in (loci, as_table(loci)):
        first, second = fit(table), fit(replace(table, logr=table.logr + np.float32(1.25)))
        assert [row[:5] for row in first.segments] == [row[:5] for row in second.segments]
        assert second.summary.purity == pytest.approx(first.summary.purity, abs=0.001)


def test_a_tables_logr_is_used_beside_its_counts():
    loci = to_logr(simulate(karyotype=EVENTS).annotated())
    raised = loci.logr + np.float32(np.log2(1.7)) * on(loci, "2")  # as two more copies would at this purity
    assert [segment_at(fit(table), "2", 1e8).total for table in (loci, replace(loci, logr=raised))] == [2, 4]


@pytest.mark.parametrize("end", [300_000, 1_000_000, 3_000_000])
def test_a_chromosomes_call_does_not_depend_on_the_one_before_it(end):
    """A weak gain at the start of 4 follows a gained 3, or a normal 2."""
    counts = simulate(karyotype=[*EVENTS, Region("4", 1, 5_000_000 + end, 2, 1)], purity=0.4).annotated()
    names = tuple({"2": "3", "3": "2"}.get(name, name) for name in counts.sites.names)
    order = np.argsort(counts.sites.spread([counts.sites.names.index(name) for name in names]), kind="stable")
    sizes = np.diff(counts.sites.bounds)[[names.index(name) for name in counts.sites.names]]
    sites = replace(counts.sites, bounds=np.r_[0, np.cumsum(sizes)], pos=counts.sites.pos[order])
    reads = {name: column[order] for name, column in vars(counts.reads).items() if column is not None}
    exchanged = with_reads(replace(counts, sites=sites, gc=counts.gc[order], frequency=None), **reads)
    first, second = ([row for row in fit(sample).segments if row.chrom == "4"] for sample in (counts, exchanged))
    assert [row[:5] for row in first] == [row[:5] for row in second]
    assert [row.posterior for row in first] == pytest.approx([row.posterior for row in second], abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_two_fits_with_the_same_signals_share_the_probability(seed):
    summary = fit(simulate(seed=seed, purity=0.4 + 0.15 * seed).annotated()).summary
    twin = summary.alternatives[0]
    assert 0.8 < summary.probability <= 0.95 + 1e-9
    assert twin.ploidy == pytest.approx(2 * summary.ploidy, abs=0.1)
    assert twin.purity == pytest.approx(summary.purity / (2 - summary.purity), abs=0.01)


def test_a_subclone_in_half_of_the_cells_is_a_toss_up_with_a_doubling():
    def with_clone(fraction):
        subclones = [Region("7", 1, 160_000_000, 2, 1, fraction), Region("10", 1, 135_000_000, 1, 0, fraction)]
        return fit(simulate(karyotype=EVENTS + subclones).annotated()).summary

    half, third = with_clone(0.5), with_clone(0.33)
    assert sorted([half.ploidy, half.alternatives[0].ploidy]) == pytest.approx([2.05, 4.1], abs=0.15)
    assert 0.5 <= half.probability < 0.9 and half.ploidy_interval[1] - half.ploidy_interval[0] > 1.8
    assert third.ploidy < 2.5 and third.probability > half.probability


def test_a_clone_at_exactly_one_half_casts_doubt_even_where_the_doubled_states_are_rare():
    def with_clone(fraction):
        subclones = [Region(chrom, 1, END, 1, 0, fraction) for chrom in ("2", "4", "7")]
        arm = Region("11", 1, 60_000_000, 7, 1)
        return fit(simulate(karyotype=[*TRUNK, *subclones, arm]).annotated()).summary

    half, less = with_clone(0.5), with_clone(0.4)
    assert half.probability < 0.7
    assert half.probability + sum(rival.probability for rival in half.alternatives) == pytest.approx(1, abs=0.01)
    assert less.ploidy < 2.5 and less.probability > 0.9


def test_the_landscape_peaks_at_the_chosen_fit():
    summary = fit(simulate(doubled=True).annotated()).summary
    row, column = np.unravel_index(np.argmax(summary.landscape.score), np.shape(summary.landscape.score))
    assert summary.landscape.purity[row] == pytest.approx(summary.purity, abs=0.025)
    assert summary.landscape.ploidy[column] == pytest.approx(summary.ploidy, rel=0.04)


def test_subclones_share_their_fractions_and_keep_both_states():
    subclones = [
        Region("2", 1, 240_000_000, 1, 0, 0.65, other=(2, 0)),
        Region("7", 1, 160_000_000, 2, 1, 0.65),
        Region("10", 1, 135_000_000, 1, 0, 0.12),
        Region("11", 1, 135_000_000, 2, 1, 0.12),
    ]
    profile = fit(simulate(karyotype=EVENTS + subclones, purity=0.85, loci=150_000, depth=200).annotated())
    found = {chrom: segment_at(profile, chrom, 6e7) for chrom in ("2", "7", "10", "11")}
    assert {found["2"][3:5], found["2"].in_other_cells()[3:5]} == {(1, 0), (2, 0)}
    assert found["2"].mean_total == pytest.approx(1.35, abs=0.03)
    assert found["10"].clone == found["11"].clone != found["7"].clone
    for chrom, true in (("7", 0.65), ("10", 0.12)):
        low, high = profile.summary.clones[found[chrom].clone - 1].interval
        assert low - 0.01 < true < high + 0.01 and high - low < 0.08


@pytest.mark.parametrize("seed", range(3))
def test_depth_bias_without_imbalance_is_no_event(seed):
    simulated = simulate(seed=seed, karyotype=EVENTS, depth_bias=0.1)
    profile = fit(simulated.annotated())
    assert profile.summary.purity == pytest.approx(0.7, abs=0.02) and wrong_share(simulated, profile) < 0.05
    assert profile.summary.parameters["logr_tolerance"] >= 0.04


def test_a_state_that_the_alleles_contradict_is_not_called():
    loci = to_logr(simulate(karyotype=EVENTS).annotated())
    lowered = loci.logr + np.float32(np.log2(0.65)) * on(loci, "2")  # exactly the level of a loss
    assert segment_at(fit(replace(loci, logr=lowered)), "2", 1e8)[3:5] == (1, 1)


def test_gc_is_taken_out_as_given_or_from_the_shipped_table():
    simulated = simulate(karyotype=EVENTS)
    table = as_table(to_logr(simulated.annotated()))
    gc = np.nan_to_num(gc_around(load_build("hg19"), table.sites, (0,))[0], nan=0.41)
    tilted = replace(table, logr=table.logr + 4 * (gc - 0.41))
    for sample in (tilted, replace(tilted, gc=gc)):
        profile = fit(sample)
        normal = on(table, "2")
        assert abs(np.corrcoef(profile.signal.logr[normal], gc[normal])[0, 1]) < 0.1
        assert wrong_share(simulated, profile) < 0.01


def test_waves_are_measured_and_are_no_events():
    simulated = simulate(karyotype=EVENTS, purity=0.4)
    table = as_table(to_logr(simulated.annotated()))
    kernel = np.exp(-np.arange(150) / 30)
    waves = 0.15 * np.convolve(
        np.random.default_rng(0).normal(size=len(table.logr)), kernel / np.linalg.norm(kernel), "same"
    )
    profile = fit(replace(table, logr=table.logr + waves.astype(np.float32)))
    assert 0.1 < profile.summary.parameters["wave_var"] ** 0.5 < 0.25
    assert len(profile.segments) <= len(simulated.truth) + 4


def test_a_doubtful_segment_has_a_low_posterior():
    weak = [
        Region(str(chrom), 50_000_000, 50_000_000 + 1_000_000 * chrom, 2, 1)
        for chrom in (2, 4, 6, 7, 9, 10, 11, 12, 14, 15)
    ]
    profile = fit(simulate(karyotype=EVENTS + weak, purity=0.2).annotated())
    posteriors = [row.posterior for row in profile.segments]
    assert min(posteriors) < 0.9 and np.median(posteriors) > 0.99


def test_each_locus_is_judged_by_its_own_data():
    """SNPs tell copy-neutral LOH from no change; and a wrong fit shows in the loci's posteriors and in `loglik`."""
    loci = to_logr(simulate(karyotype=EVENTS).annotated())
    right = fit(loci)
    fifth = list(right.calls())[4]
    assert fifth.posteriors[:, fifth.states.index("AA")].mean() > 0.9

    shifted = fit(replace(loci, logr=loci.logr + np.float32(0.3) * on(loci, "2")))
    assert segment_at(shifted, "2", 1e8)[3:5] == (1, 1)
    assert shifted.summary.loglik < right.summary.loglik - 200
    second = list(shifted.calls())[1]
    assert second.posteriors[:, second.states.index("AB")].mean() < 0.9


def test_a_given_fit_is_flagged_and_has_the_free_searchs_probability():
    sample = simulate().annotated()
    true, false = (fit(sample, Options(purity=purity)).summary for purity in (0.7, 0.25))
    assert true.verdict == false.verdict == "manual"
    assert true.probability > 0.8 and false.probability < 0.01


def test_a_fit_that_the_data_contradict_is_a_poor_one():
    sample = simulate(doubled=True).annotated()
    sound, poor = (fit(sample, Options(states=states)).summary for states in (None, ("AB", "AAAABBBB")))
    assert sound.qc["misfit"] < 0.01 and sound.verdict == "sound"
    assert poor.qc["misfit"] > 0.25 and "poor_fit" in poor.flags and poor.verdict == "doubtful"


def test_threads_change_nothing():
    sample = simulate(subclones=2).annotated()
    first, second = (fit(sample, Options(threads=threads)) for threads in (1, 3))
    assert (first.summary, first.segments) == (second.summary, second.segments)


def test_probabilities_follow_the_score_and_distrust_one_chromosome():
    def probability(gains):
        """Of a fit that gains so much on each chromosome, and 1 from its prior, against one rival."""
        model = SimpleNamespace(allelic_tolerance=0.004)
        score = SimpleNamespace(model=model, by_chromosome=lambda _: np.array([gains, 0 * gains]))
        hypothesis = Hypothesis(0.5, 2, 1, 0, 0, 0.01, 0.004, 0.002)
        return rank(score, [Peak(hypothesis, total, np.zeros((2, 2))) for total in (1 + gains.sum(), 0)])[0].probability

    assert probability(np.zeros(20)) == pytest.approx(1 / (1 + np.exp(-1)))
    assert probability(np.r_[4, np.zeros(19)]) < 0.96 < probability(np.full(20, 0.2))
