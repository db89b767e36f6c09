"""The mutations' term of the score, against scipy's beta-binomial and a plain sum."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats
from test_score import score_of
from tumours import ARMS, simulate

from hsegcli.infer.choose import choose
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Genomes
from hsegcli.model.lattice import FRACTIONS
from hsegcli.model.mutations import CELLS, Kind, MutationTerm, spread_evenly
from hsegcli.model.somatic_reads import SHARES, ReadModel
from hsegcli.simulate.study import Region

READS = ReadModel(bias=-0.1, spread=0.03, least_reads=4, least_share=0.05)
STATES = [(1, 1), (2, 0), (3, 1), (2, 2), (1.4, 1), (1, 0.7)]  # the last two are mixtures


def chances(alt, depth, dna, bias):
    """Of these reads, and of being called, at each share of the DNA."""
    shown = special.expit(special.logit(np.clip(dna, 1e-9, 1 - 1e-9)) + bias).clip(0.002, 0.998)
    beta = np.array([shown, 1 - shown]) / (4 * READS.spread**2)
    missed = np.arange(max(4, np.ceil(0.05 * depth)))[:, None]
    return stats.betabinom.pmf(alt, depth, *beta), 1 - stats.betabinom.pmf(missed, depth, *beta).sum(axis=0)


def plain_densities(alt, depth, state, purity, bias):
    """By kind, of those that are the same in every urn; and by the fraction of a clone."""
    cell = purity * sum(state) + 2 * (1 - purity)

    def at(copies, in_normal=0):
        dna = (purity * np.array(copies, float) + (1 - purity) * np.array(in_normal)) / cell
        seen, called = chances(alt, depth, dna, bias)
        return seen / called.clip(min=0.02)

    def over(dna, prior, bias):
        seen, called = chances(alt, depth, dna, bias)
        return seen @ prior / (called @ prior)

    between = [(k, min(parent - k + 1, 1)) for parent in state for k in range(1, int(np.ceil(parent)) + 1)]
    shares = np.linspace(0.0005, 0.9995, 1000)
    artefact = over(shares, np.exp(-shares / CONSTANTS.artefact_share), READS.bias)
    wild = over(shares, np.ones(1000), READS.bias)
    return [
        at([parent for parent in state if parent]).mean(),
        np.average(at([k for k, _ in between]), weights=[weight for _, weight in between]),
        at([1])[0],
        at([*state, sum(state)], [1, 1, 2]).mean(),
        artefact + CONSTANTS.wild_calls * (wild - artefact),
        over(purity * CELLS / cell, CELLS**-2.0, bias),
    ], at(FRACTIONS)


def plain_loglik(term, purity, fractions, bias):
    """The formulas of model/mutations.py, at one mapping bias."""
    weight, total = CONSTANTS.most_calls / np.hypot(CONSTANTS.most_calls, len(term.alt)), 0
    no_clone = CONSTANTS.no_clone * len(FRACTIONS) * fractions.min()
    belief = np.append((1 - no_clone) * fractions, no_clone)
    counts = np.tile(CONSTANTS.mutation_kinds, (len(belief), 1))
    counts[-1, Kind.CLONE] = 0
    for alt, depth, segment in zip(term.alt, term.depth, term.segment, strict=True):
        shared, in_clone = plain_densities(alt, depth, STATES[segment], purity, bias)
        joint = counts * [[*shared, fractions @ in_clone, own] for own in [*in_clone, 0]]
        by_urn = joint.sum(axis=1) / counts.sum(axis=1)
        density = belief @ by_urn
        total += weight * np.log(density)
        belief = belief * (1 + weight * (by_urn / density - 1))
        counts += weight * joint / joint.sum(axis=1, keepdims=True)
    return total


def term_of(count, seed=0):
    """Late, early and subclonal calls at a purity of 0.6."""
    rng = np.random.default_rng(seed)
    segment, depth = rng.integers(len(STATES), size=count), rng.integers(50, 150, count)
    major, minor = np.array(STATES)[segment].T
    copies = np.choose(rng.integers(3, size=count), [1, major, 0.4])
    alt = rng.binomial(depth, 0.6 * copies / (0.6 * (major + minor) + 0.8))
    return MutationTerm(READS, np.maximum(alt, READS.threshold(depth)), depth, segment.astype(np.int32), True)


def genome(purity, fractions=None):
    fractions = np.full(len(FRACTIONS), 1 / len(FRACTIONS)) if fractions is None else fractions
    return Genomes(np.array([purity]), np.array([STATES], float), np.array([[0, 0, 0, 0, 1, 1.0]]), fractions[None])


def clone_at(fraction):
    counts = 2 / len(FRACTIONS) + 4 * np.isclose(FRACTIONS, fraction)
    return counts / counts.sum()


@pytest.mark.parametrize(("purity", "clone"), [(0.6, 0.4), (0.25, 0.8), (0.95, 0.4)])
def test_the_kernel_gives_the_plain_sum(purity, clone):
    term = term_of(16)
    biases = READS.bias + CONSTANTS.call_bias * np.array([-1, 0, 1])
    plain = special.logsumexp([plain_loglik(term, purity, clone_at(clone), bias) for bias in biases], b=[1, 2, 1])
    assert term(genome(purity, clone_at(clone))).sum() == pytest.approx(plain - np.log(4), abs=0.05)


def test_a_calls_chances_add_up_to_one_above_the_threshold():
    alt = np.arange(6, 121)
    term = MutationTerm(READS, alt, np.full(len(alt), 120), np.zeros(len(alt), np.int32), True)
    assert term.likelihood[:, SHARES > 0.03].sum(axis=0) == pytest.approx(1, abs=1e-3)
    assert [*term.tail[:, SHARES > 0.1].sum(axis=0), term.false.sum()] == pytest.approx([1] * 176, abs=1e-3)


def test_the_threshold_is_read_off_the_calls_but_is_never_high():
    depth = np.tile([40, 400], 100)
    cut = ReadModel.of(np.tile([5, 20, 15, 100], 50), depth, 0, 0)
    assert cut.threshold(np.array([40, 400])).tolist() == [5, 20]
    assert ReadModel.of(depth // 2, depth, 0, 0).threshold(np.array([40, 400])).tolist() == [10, 40]


def test_a_clone_that_copy_number_shows_is_cheaper_and_one_elsewhere_is_not():
    term = term_of(200)
    shown, unknown, elsewhere = (term(genome(0.6, prior)).sum() for prior in (clone_at(0.4), None, clone_at(0.8)))
    assert shown > unknown + 1.5 > elsewhere + 1.5
    mix = term.mix(genome(0.6))
    assert FRACTIONS[mix.clones.argmax()] == pytest.approx(0.4, abs=0.05)
    assert mix.kinds[Kind.EARLY] == pytest.approx(1 / 3, abs=0.1)


def test_ten_calls_count_fully_and_no_number_counts_for_more_than_the_most():
    assert term_of(10).weight > 0.99
    assert 0.9 * CONSTANTS.most_calls < 2000 * term_of(2000).weight < CONSTANTS.most_calls
    assert np.bincount(spread_evenly(100_000, 400)[:40] // 25_000).min() >= 8


def test_the_score_judges_calls_by_each_segments_posterior_copies(monkeypatch):
    karyotype = [*ARMS, Region("7", 1, 160_000_000, 2, 1, 0.3)]
    alone = score_of(simulate(karyotype=karyotype, loci=30_000).annotated(), monkeypatch)
    score = replace(alone, mutations=term_of(30))
    hypothesis = choose(alone, None, None).chosen.hypothesis
    found = score.genome(hypothesis)
    on_each = [found.copies[0, score.segments.stretch == chromosome - 1][0] for chromosome in (2, 3, 5, 7)]
    assert np.array(on_each) == pytest.approx(np.array([(1, 1), (2, 1), (2, 0), (1.3, 1)]), abs=0.08)
    assert found.subclonal[0, score.segments.stretch == 6][0] > 0.9
    assert FRACTIONS[found.fractions.argmax()] == pytest.approx(0.3, abs=0.08)
    assert score(hypothesis) - alone(hypothesis) == pytest.approx(score.mutations(found).sum(), abs=1e-3)


def test_the_kernel_refuses_a_segment_that_is_not_there():
    with pytest.raises(ValueError, match="outside"):
        replace(term_of(3), segment=np.int32([0, 1, len(STATES)]))(genome(0.5))
