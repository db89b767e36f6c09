"""Fits a patient's samples together, from their lone fits.

1. The clearest sample leads. The samples share their breaks, and each is phased by the others (`members.py`).
2. Under each likely fit of the lead, every other sample is scored with the lead's states as its prior
   (`scenarios.py`). One that its own prior predicts better is of another tumour, and borrows nothing.
3. Each sample's segments are called with what all the others say of the trunk (`trunk.py`).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsegcli.infer.fit import call_segments
from hsegcli.joint.members import Alone, Member, Shared, share
from hsegcli.joint.scenarios import Guided, Scenario, is_stranger, scenarios_of, weigh
from hsegcli.joint.trunk import SCALES, measure_relation
from hsegcli.model.hypothesis import Hypothesis
from hsegcli.parallel import thread_map
from hsegcli.results.profile import DOUBTING_FLAGS, Profile

BOUNDED_PURITIES = np.geomspace(2e-4, 1, 100)
BOUNDED_PLOIDIES = np.linspace(0.85, 1.15, 7)  # multiples of the lead's
BOUND = 0.95


class Together(NamedTuple):
    shared: Shared
    profiles: list[Profile]  # of its members
    scales: list[float]  # each one's copies, as a multiple of the lead's


def fit_together(samples: Sequence[Alone], threads: int) -> Together | None:
    """The largest group of samples that show one tumour, with those that show none. None if no tumour is seen."""
    rest = sorted(samples, key=_clarity, reverse=True)
    groups: list[list[Alone]] = []
    unseen: list[Alone] = []
    while rest and rest[0].choice.fits:
        shared = share(rest)
        scenarios = scenarios_of(shared, threads)
        kinds = ["seen", *_kinds(shared, scenarios, threads)]
        if not groups and "stranger" not in kinds:
            return _called(shared, scenarios, threads)
        groups.append([sample for sample, kind in zip(rest, kinds, strict=True) if kind == "seen"])
        unseen = [sample for sample, kind in zip(rest, kinds, strict=True) if kind == "unseen"]
        rest = [sample for sample, kind in zip(rest, kinds, strict=True) if kind != "seen"]
    if not groups:
        return None
    shared = share(max(groups, key=len) + unseen)
    return _called(shared, scenarios_of(shared, threads), threads)


def _clarity(alone: Alone) -> tuple[bool, bool, float]:
    summary, track = alone.profile.summary, alone.sample.track
    sound = not set(summary.flags) & set(DOUBTING_FLAGS)
    return bool(alone.choice.fits), sound, (summary.purity or 0) * np.sqrt(len(track.logr)) / track.logr_noise


def _kinds(shared: Shared, scenarios: list[Scenario], threads: int) -> list[str]:
    """For each sample but the lead: whether the lead's tumour is `seen` in it or `unseen`, or it is a `stranger`."""

    def kind(row: int) -> str:
        guided = [scenario.others[row] for scenario in scenarios]
        if is_stranger(shared.members[row + 1], guided):
            return "stranger"
        return "seen" if any(own.choice.fits for own in guided) else "unseen"

    return thread_map(kind, range(len(shared.members) - 1), threads)


def _called(shared: Shared, scenarios: list[Scenario], threads: int) -> Together:
    members, count = shared.members, len(shared.starts)
    if len(members) == 1:
        return Together(shared, [members[0].alone.profile], [1.0])
    best, choices = weigh(members[0].alone, scenarios)
    trunk = best.trunk
    by_lead = trunk.expected(trunk.beliefs(best.support.states))
    relations, messages = [], []
    for member, choice in zip(members, choices, strict=True):
        support = member.support(choice.chosen, count).states if choice.fits else np.ones_like(best.support.states)
        rows = member.pieces.shared
        relations.append(measure_relation(by_lead[rows], support[rows], member.plain.length))
        messages.append(trunk.message(support, relations[-1]))
    beliefs = trunk.without_each(messages)

    def profile(row: int) -> Profile:
        member = members[row]
        if not choices[row].fits:
            return _without_tumour(member, best.others[row - 1], best.fit.peak.hypothesis.ploidy)
        pieces = member.with_kin(trunk, beliefs[row], relations[row], np.zeros(count))
        found = member.alone.sample.found._replace(edges=member.pieces.edges)
        return call_segments(replace(member.alone.sample, found=found), choices[row], pieces)

    scales = [float(SCALES[relation.probability.argmax()]) for relation in relations]
    return Together(shared, thread_map(profile, range(len(members)), threads), scales)


def _without_tumour(member: Member, guided: Guided, ploidy: float) -> Profile:
    """With the most of the lead's tumour that the sample could hold: the 95% point under a flat prior."""
    purities, ploidies = np.meshgrid(BOUNDED_PURITIES, ploidy * BOUNDED_PLOIDIES)
    tried = guided.choice.chosen.hypothesis._replace(purity=purities.ravel(), ploidy=ploidies.ravel())
    scores = guided.score(Hypothesis._make(np.broadcast_arrays(*tried))).reshape(purities.shape).max(axis=0)
    mass = np.cumsum(np.exp(scores - scores.max()) * BOUNDED_PURITIES)
    bound = float(np.interp(BOUND * mass[-1], mass, BOUNDED_PURITIES))
    sample = member.alone.sample
    profile = call_segments(sample, guided.choice, sample.summaries(sample.found.edges))
    return profile.with_summary(purity_interval=(0.0, bound))
