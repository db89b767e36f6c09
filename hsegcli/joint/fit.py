"""Fits a patient's samples together, from their lone fits.

1. The clearest sample leads. The samples share their breaks, and each is phased by the others.
2. Under each likely fit of the lead, every other sample is scored with the lead's states as its prior. Their evidence
   weighs the lead's fits. A sample that its own prior predicts better is of another tumour, and borrows nothing.
3. Each sample's segments are called with what all the others say of the trunk.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats
from hsegcli.infer.call import Support
from hsegcli.infer.choose import Choice
from hsegcli.infer.chosen import Chosen
from hsegcli.infer.doubt import Fit
from hsegcli.infer.fit import Segmented, call_segments, choose_fit, make_score
from hsegcli.infer.search import same_fit
from hsegcli.joint.members import Alone, Shared, share
from hsegcli.joint.trunk import SCALES, Relation, Trunk, measure_relation
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis
from hsegcli.model.score import Score
from hsegcli.parallel import thread_map
from hsegcli.results.profile import DOUBTING_FLAGS, Profile

RIVALS = 3  # the most fits of the lead that the other samples weigh
LEAST_RIVAL = 0.03  # the probability that such a fit needs
BOUNDED_PURITIES = np.geomspace(2e-4, 1, 120)
BOUND = 0.95


class Together(NamedTuple):
    shared: Shared
    profiles: list[Profile]  # of its members
    scales: list[float]  # each one's copies, as a multiple of the lead's


class _Scenario(NamedTuple):
    """One fit of the lead, and what follows from it."""

    lead: Chosen
    trunk: Trunk
    support: Support
    scores: list[Score]  # of the other samples
    choices: list[Choice]


def fit_together(samples: Sequence[Alone], threads: int) -> Together | None:
    """The largest group of samples that show one tumour, with those that show none. None if no tumour is seen."""
    ordered = sorted(samples, key=_clarity, reverse=True)
    groups: list[list[Alone]] = []
    rest, unseen = ordered, []
    while rest and rest[0].choice.fits:
        shared = share(rest)
        scenarios = _scenarios(shared, threads)
        strangers = _strangers(shared, scenarios, threads)
        if not groups and not any(strangers):
            return _called(shared, scenarios, threads)
        seen = [any(scenario.choices[row].fits for scenario in scenarios) for row in range(len(strangers))]
        kept = [row for row, stranger in enumerate(strangers) if seen[row] and not stranger]
        groups.append([rest[0], *(rest[row + 1] for row in kept)])
        rest = [sample for row, sample in enumerate(rest[1:]) if row not in kept]
        unseen = [sample for row, sample in enumerate(shared.members[1:]) if not seen[row] and not strangers[row]]
    if not groups:
        return None
    faint = [member.alone for member in unseen if not member.alone.choice.fits]
    shared = share(max(groups, key=len) + faint)
    return _called(shared, _scenarios(shared, threads), threads)


def _clarity(alone: Alone) -> tuple[bool, bool, float]:
    summary, track = alone.profile.summary, alone.sample.track
    sound = not set(summary.flags) & set(DOUBTING_FLAGS)
    return bool(alone.choice.fits), sound, (summary.purity or 0) * np.sqrt(len(track.logr)) / track.logr_noise


def _rivals(lead: Alone) -> list[Fit]:
    """A fit that the user has fixed has none."""
    best, *others = lead.choice.fits
    if "manual_fit" in lead.profile.summary.flags or lead.sample.options.purity or lead.sample.options.ploidy:
        return [best]
    return [best, *(fit for fit in others[: RIVALS - 1] if fit.probability > LEAST_RIVAL)]


def _scenarios(shared: Shared, threads: int) -> list[_Scenario]:
    lead, *others = shared.members
    germlines = np.full(len(shared.starts), 2)
    for member in reversed(shared.members):
        germlines[member.pieces.shared] = member.alone.choice.chosen.germlines(member.plain)
    scenarios = []
    for fit in _rivals(lead.alone):
        chosen = Chosen(lead.alone.choice.chosen.score, fit.peak.hypothesis)
        trunk, own = Trunk(chosen, shared.starts, germlines), lead.support(chosen, len(shared.starts))
        beliefs = trunk.beliefs(own.states)
        segments = [other.with_kin(trunk, beliefs, Relation.usual(), own.subclonal) for other in others]
        pairs = [(other.alone.sample, guided) for other, guided in zip(others, segments, strict=True)]
        choices = thread_map(lambda pair: choose_fit(*pair), pairs, threads)
        scenarios.append(_Scenario(chosen, trunk, own, [make_score(*pair) for pair in pairs], choices))
    return scenarios


def _strangers(shared: Shared, scenarios: list[_Scenario], threads: int) -> list[bool]:
    """For each sample but the lead: whether its own prior predicts it better, with either parent as likely lost."""

    def is_stranger(row: int) -> bool:
        member = shared.members[row + 1]
        related = max(scenario.choices[row].evidence for scenario in scenarios)
        own = choose_fit(member.alone.sample, member.phased_with(0.5))
        return bool(own.fits) and own.evidence + np.log(CONSTANTS.unrelated) > related

    return thread_map(is_stranger, range(len(shared.members) - 1), threads)


def _called(shared: Shared, scenarios: list[_Scenario], threads: int) -> Together:
    lead, count = shared.members[0], len(shared.starts)
    weights = _weights(_rivals(lead.alone), scenarios)
    best = scenarios[int(weights.argmax())]
    choices = [_lead_choice(lead.alone, best.lead, weights)]
    for row, choice in enumerate(best.choices):
        choices.append(choice._replace(fits=_averaged([scenario.choices[row] for scenario in scenarios], weights)))

    trunk, by_lead = best.trunk, best.trunk.expected(best.trunk.beliefs(best.support.states))
    relations, likelihoods = [], []
    for member, choice in zip(shared.members, choices, strict=True):
        own = member.support(choice.chosen, count).states if choice.fits else np.ones_like(best.support.states)
        rows = member.pieces.shared
        relations.append(measure_relation(by_lead[rows], own[rows], member.plain.length))
        likelihoods.append(trunk.message(own, relations[-1]))

    def profile(row: int, beliefs: Floats) -> Profile:
        member, choice = shared.members[row], choices[row]
        if len(choices) == 1:
            return member.alone.profile
        if not choice.fits:
            return _without_tumour(member.alone.sample, choice, best.scores[row - 1], best.lead)
        pieces = member.with_kin(trunk, beliefs, relations[row], np.zeros(count))
        found = member.alone.sample.found._replace(edges=member.pieces.edges)
        return call_segments(replace(member.alone.sample, found=found), choice, pieces)

    profiles = thread_map(lambda pair: profile(*pair), enumerate(trunk.without_each(likelihoods)), threads)
    return Together(shared, profiles, [float(SCALES[own.probability.argmax()]) for own in relations])


def _weights(rivals: list[Fit], scenarios: list[_Scenario]) -> Floats:
    """The posterior of each fit of the lead. The samples share their errors, so their evidence is tempered."""
    evidence = np.array([sum(choice.evidence for choice in scenario.choices) for scenario in scenarios])
    odds = np.log([max(fit.probability, 1e-9) for fit in rivals]) + CONSTANTS.kin_evidence * evidence
    weights: Floats = np.exp(odds - np.logaddexp.reduce(odds))
    return weights


def _lead_choice(lead: Alone, chosen: Chosen, weights: Floats) -> Choice:
    weighed, others = lead.choice.fits[: len(weights)], lead.choice.fits[len(weights) :]
    total = sum(fit.probability for fit in weighed)
    fits = [Fit(fit.peak, total * float(weight)) for fit, weight in zip(weighed, weights, strict=True)]
    return lead.choice._replace(chosen=chosen, fits=sorted(fits, key=lambda fit: -fit.probability) + others)


def _averaged(choices: list[Choice], weights: Floats) -> list[Fit]:
    """A sample's fits with their probabilities over all fits of the lead. Its best under the likeliest comes first."""
    order = np.argsort(-weights, kind="stable").tolist()
    if not choices[order[0]].fits:
        return []
    fits: list[Fit] = []
    for row in order:
        for fit in choices[row].fits:
            same = partial(same_fit, np.array(fit.peak.hypothesis))
            place = next((k for k, known in enumerate(fits) if same(np.array(known.peak.hypothesis))), len(fits))
            fits += [Fit(fit.peak, 0.0)] * (place == len(fits))
            fits[place] = Fit(fits[place].peak, fits[place].probability + float(weights[row]) * fit.probability)
    return [fits[0], *sorted(fits[1:], key=lambda fit: -fit.probability)]


def _without_tumour(sample: Segmented, choice: Choice, score: Score, lead: Chosen) -> Profile:
    """With the most of the lead's tumour that the sample could hold: the 95% point under a flat prior."""
    tried = choice.chosen.hypothesis._replace(purity=BOUNDED_PURITIES, ploidy=lead.hypothesis.ploidy)
    scores = score(Hypothesis._make(np.broadcast_arrays(*tried)))
    mass = np.cumsum(np.exp(scores - scores.max()) * BOUNDED_PURITIES)
    bound = float(np.interp(BOUND * mass[-1], mass, BOUNDED_PURITIES))
    profile = call_segments(sample, choice, sample.summaries(sample.found.edges))
    return profile.with_summary(purity_interval=(0.0, bound))
