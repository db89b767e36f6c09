"""The default fit with somatic calls. They enter it unless they do not belong to it."""

from dataclasses import replace

import numpy as np

from hsegcli.infer.choose import Choice
from hsegcli.infer.doubt import Fit
from hsegcli.infer.evidence import SomaticEvidence
from hsegcli.infer.fit import Segmented, call_segments, choose_fit
from hsegcli.infer.foreign import SURE, depth_beside, objection, other_depths
from hsegcli.infer.search import same_fit
from hsegcli.infer.somatic import ReadErrors
from hsegcli.inputs.mutations import Mutations
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.segments import Summaries
from hsegcli.model.states import MOSTLY_DELETED
from hsegcli.results.profile import DISAGREE, OTHER_BUILD, Profile

TWIN = 0.9  # doublings of the ploidy, or halvings


def fit_with_mutations(sample: Segmented, calls: Mutations, other_build: bool) -> tuple[Segmented, Profile, Choice]:
    """The sample comes back with the calls as they were judged."""
    segments = sample.summaries(sample.scored_edges())
    choice = choose_fit(sample, segments)
    evidence = SomaticEvidence(calls, sample.track, _read_errors(sample))
    if other_build:
        evidence = replace(evidence, scored=False, flags=[OTHER_BUILD])
    else:
        evidence, choice = _judged(sample, evidence, segments, choice)
    sample = replace(sample, somatic=evidence)
    return sample, call_segments(sample, choice, sample.summaries(sample.found.edges)), choice


def _judged(
    sample: Segmented, evidence: SomaticEvidence, segments: Summaries, alone: Choice
) -> tuple[SomaticEvidence, Choice]:
    """`alone` is the choice without the calls."""
    if alone.fits:
        evidence = replace(evidence, deleted_below=float(alone.chosen.mixture.logr(MOSTLY_DELETED)))
    joint = choose_fit(replace(sample, somatic=evidence), segments)
    score, hypothesis = joint.chosen.score, joint.chosen.hypothesis
    kept_out = replace(evidence, scored=False, qc={"mutations": 0})
    if alone.fits and not joint.fits:  # a caller may miss a tumour that copy number shows
        return replace(kept_out, flags=[DISAGREE]), alone
    faint = not alone.fits and hypothesis.purity < CONSTANTS.least_flat_purity
    if score.mutations is None or not joint.fits or faint:
        return kept_out, alone

    genome = score.genome(hypothesis)
    searched = not (sample.options.purity or sample.options.ploidy)
    loglik = joint.evidence - alone.evidence if alone.fits and searched else score.mutations(genome).sum()
    beside = depth_beside(evidence.calls, sample.source)
    depth_odds = other_depths(evidence.calls, evidence.scored_segment(segments), score.segments.logr, beside)
    if flags := objection(score.mutations, genome, loglik, depth_odds):
        return replace(kept_out, flags=flags), alone
    if alone.fits and _outvotes(alone, joint):
        return replace(kept_out, flags=[DISAGREE]), alone
    if not alone.fits:
        joint = joint._replace(fits=[_with_bias_error(fit) for fit in joint.fits])
    return replace(evidence, qc={"mutations": len(score.mutations.alt)} | _fit_without(alone, joint)), joint


def _outvotes(alone: Choice, joint: Choice) -> bool:
    """Whether the calls pull the fit to where copy number rules it out. Only its prior is against a twin."""
    before, after, score = alone.chosen.hypothesis, joint.chosen.hypothesis, alone.chosen.score
    is_twin = abs(np.log2(after.ploidy / before.ploidy)) > TWIN
    return not is_twin and bool(score(before)[0] - score(after)[0] > SURE)


def _with_bias_error(fit: Fit) -> Fit:
    """A purity from the calls alone moves with their mapping bias, which the curvature at one bias does not see."""
    purity, covariance = fit.peak.hypothesis.purity, fit.peak.covariance.copy()
    if covariance[0, 0]:
        covariance[0, 0] += (CONSTANTS.call_bias * purity * (1 - purity / 2)) ** 2 / 2
    return fit._replace(peak=fit.peak._replace(covariance=covariance))


def _read_errors(sample: Segmented) -> ReadErrors:
    alleles = sample.track.alleles
    if sample.model.data == "array":
        return ReadErrors(0, 0, alleles.contamination, True)
    return ReadErrors(alleles.bias + alleles.removed_bias, alleles.spread, alleles.contamination, alleles.genotyped)


def _fit_without(alone: Choice, joint: Choice) -> dict[str, float]:
    """Where the calls changed the fit. No tumour is a purity of 0."""
    before = alone.chosen.hypothesis
    if not alone.fits:
        return {"purity_without_mutations": 0.0}
    if same_fit(np.array(before), np.array(joint.chosen.hypothesis)):
        return {}
    return {"purity_without_mutations": before.purity, "ploidy_without_mutations": before.ploidy}
