"""Each sample's purity and ploidy, given the lead's states; and the lead's, given how well they predict the others.

The other samples weigh the lead's three best fits. With a phase, a purity is given from `least_phased_purity`, but
under `least_purity` only if the SNPs themselves show it. Without a purity, the upper bound is the 95% point of the
score over purity, for a tumour like the lead.
"""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats
from hsegcli.infer.call import Support
from hsegcli.infer.choose import Choice, choose
from hsegcli.infer.chosen import Chosen
from hsegcli.infer.doubt import Fit, log_mass
from hsegcli.infer.search import place_among
from hsegcli.joint.members import Alone, Member, Shared
from hsegcli.joint.trunk import Relation, Trunk
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis
from hsegcli.model.score import Score
from hsegcli.parallel import thread_map

RIVALS = 3  # the most fits of the lead that the other samples weigh
LEAST_RIVAL = 0.03  # the probability that such a fit needs


class Guided(NamedTuple):
    """One sample, with the lead's states as its prior."""

    score: Score
    choice: Choice


class Scenario(NamedTuple):
    """One fit of the lead, and what follows from it."""

    fit: Fit
    trunk: Trunk
    support: Support  # the lead's
    others: list[Guided]


def scenarios_of(shared: Shared, threads: int) -> list[Scenario]:
    return [_scenario(shared, fit, threads) for fit in _rivals(shared.members[0].alone)]


def _rivals(lead: Alone) -> list[Fit]:
    """A fit that the user has fixed has none."""
    best, *others = lead.choice.fits
    if lead.sample.options.purity or lead.sample.options.ploidy:
        return [best]
    return [best, *(fit for fit in others[: RIVALS - 1] if fit.probability > LEAST_RIVAL)]


def _scenario(shared: Shared, fit: Fit, threads: int) -> Scenario:
    lead, *others = shared.members
    chosen = Chosen(lead.alone.choice.chosen.score, fit.peak.hypothesis)
    trunk = Trunk(chosen, shared.starts, shared.called, shared.germlines())
    support = lead.support(chosen, len(shared.starts))
    beliefs = trunk.beliefs(support.states)

    def guided(member: Member) -> Guided:
        score = member.score(member.with_kin(trunk, beliefs, Relation.usual(), support.subclonal))
        return Guided(score, choose(score, member.options.purity, member.options.ploidy))

    return Scenario(fit, trunk, support, thread_map(guided, others, threads))


def is_stranger(member: Member, guided: list[Guided]) -> bool:
    """Whether the sample's own prior predicts it far better than the lead's states do, under any of the lead's fits.

    A second tumour is as likely to favour either parent, so the phase counts too.
    """
    peaks = [fit.peak for fit in member.alone.choice.fits]
    score = member.score(member.phased_with(0.5))
    if peaks:
        scores = score(Hypothesis._make(np.array([peak.hypothesis for peak in peaks]).T))
        masses = scores + [log_mass(peak) - peak.score for peak in peaks]
        evidence = np.logaddexp.reduce(masses) + np.log(1 - CONSTANTS.no_tumour)
    elif any(own.choice.fits for own in guided):
        choice = choose(score, member.options.purity, member.options.ploidy)
        evidence = choice.evidence if choice.fits else -np.inf
    else:
        return False
    return bool(evidence + np.log(CONSTANTS.unrelated) > max(own.choice.evidence for own in guided))


def weigh(lead: Alone, scenarios: list[Scenario]) -> tuple[Scenario, list[Choice]]:
    """The likeliest scenario, and each sample's choice in it, with its probabilities summed over all of them.

    The samples share their errors, so their evidence is tempered.
    """
    evidence = np.array([sum(own.choice.evidence for own in scenario.others) for scenario in scenarios])
    odds = np.log([max(scenario.fit.probability, 1e-9) for scenario in scenarios]) + CONSTANTS.kin_evidence * evidence
    order = np.argsort(-odds, kind="stable")
    ranked = [scenarios[row] for row in order]
    weights = np.exp(odds[order] - np.logaddexp.reduce(odds))

    weighed = sum(scenario.fit.probability for scenario in scenarios)
    fits = [Fit(own.fit.peak, weighed * weight) for own, weight in zip(ranked, weights.tolist(), strict=True)]
    choices = [lead.choice._replace(chosen=ranked[0].trunk.first, fits=fits + lead.choice.fits[len(fits) :])]
    for guided in zip(*(scenario.others for scenario in ranked), strict=True):
        choices.append(_averaged([own.choice for own in guided], weights))
    return ranked[0], choices


def _averaged(choices: list[Choice], weights: Floats) -> Choice:
    """The first choice, whose best fit stays first."""
    if not choices[0].fits:
        return choices[0]
    fits: list[Fit] = []
    for choice, weight in zip(choices, weights.tolist(), strict=True):
        for peak, probability in choice.fits:
            at = place_among([fit.peak.hypothesis for fit in fits], peak.hypothesis)
            if at is None:
                fits.append(Fit(peak, weight * probability))
            else:
                fits[at] = Fit(fits[at].peak, fits[at].probability + weight * probability)
    return choices[0]._replace(fits=[fits[0], *sorted(fits[1:], key=lambda fit: -fit.probability)])
