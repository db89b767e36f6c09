"""The default fit with somatic calls. They enter it unless they do not belong to it."""

from dataclasses import replace

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.choose import Choice, choose
from hsegcli.infer.doubt import Fit
from hsegcli.infer.fit import Segmented, call_segments, make_score
from hsegcli.infer.foreign import depth_beside, objection, other_depths
from hsegcli.infer.search import same_fit
from hsegcli.infer.segment import coarse
from hsegcli.infer.somatic import ReadErrors, locate, term_of
from hsegcli.inputs.mutations import Mutations
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.lattice import with_flat_tumours
from hsegcli.model.mutations import SCORED_CALLS
from hsegcli.model.score import scored_rows
from hsegcli.model.segments import summarise
from hsegcli.results.profile import DISAGREE, MISMATCHED, Profile
from hsegcli.runs import run_of
from hsegcli.signal.track import Track

DELETION_CALLS = 2000  # that are weighed against deletions, from the segments with least depth


def fit_with_mutations(sample: Segmented, calls: Mutations) -> Profile:
    choice, flags, figures = _choose(sample, calls)
    pieces = summarise(sample.track, sample.found.edges)
    if MISMATCHED not in flags:
        pieces = replace(pieces, deletion_odds=_deletion_odds(calls, sample, pieces.logr))
    profile = call_segments(sample, choice, pieces)
    return profile.with_summary(flags=profile.summary.flags + flags, qc=profile.summary.qc | figures)


def _choose(sample: Segmented, calls: Mutations) -> tuple[Choice, list[str], dict[str, float]]:
    """With the flag of calls that are kept out, or the figures of those that are not."""
    track, given = sample.track, (sample.options.purity, sample.options.ploidy)
    edges = coarse(track, sample.found.edges)
    segments = summarise(track, edges)
    score = make_score(sample, segments)
    alone = choose(score, *given)

    place = np.full(len(edges), -1)  # of each segment in the score; the last is that of no segment
    place[scored_rows(segments, track)] = np.arange(len(score.segments.rows))
    segment = place[_locate(calls, track, edges)]
    term = term_of(calls, segment, _read_errors(sample), SCORED_CALLS)
    if term is None:
        return alone, [], {"mutations": 0}
    joint = choose(replace(score, lattice=with_flat_tumours(score.lattice), mutations=term), *given)
    if alone.fits and not joint.fits:  # a caller may miss a tumour that copy number shows
        return alone, [DISAGREE], {}
    if not alone.fits and (not joint.fits or joint.chosen.hypothesis.purity < CONSTANTS.least_flat_purity):
        return alone, [], {"mutations": 0}

    genome = joint.chosen.score.genome(joint.chosen.hypothesis)
    loglik = joint.evidence - alone.evidence if alone.fits and not any(given) else term(genome).sum()
    depth_odds = other_depths(calls, segment, score.segments.logr, depth_beside(calls, sample.source))
    flags = objection(term, genome, loglik, depth_odds)
    if flags:
        return alone, flags, {}
    if not alone.fits:
        joint = joint._replace(fits=[_with_bias_error(fit) for fit in joint.fits])
    return joint, [], {"mutations": len(term.alt)} | _fit_without(alone, joint)


def _with_bias_error(fit: Fit) -> Fit:
    """A purity from the calls alone moves with their mapping bias, which the curvature at one bias does not see."""
    purity, covariance = fit.peak.hypothesis.purity, fit.peak.covariance.copy()
    if covariance[0, 0]:
        covariance[0, 0] += (CONSTANTS.call_bias * purity * (1 - purity / 2)) ** 2 / 2
    return fit._replace(peak=fit.peak._replace(covariance=covariance))


def _locate(calls: Mutations, track: Track, edges: Ints) -> Ints:
    sites = track.observations.sites
    chroms = [sites.names[chrom] for chrom in run_of(edges[:-1], sites.bounds).tolist()]
    return locate(calls, chroms, sites.pos[edges[:-1]], sites.pos[edges[1:] - 1])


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


def _deletion_odds(calls: Mutations, sample: Segmented, logr: Floats) -> Floats:
    """For each piece, the likelihood of its calls if no tumour cell has a copy, over that if they have; at most 1."""
    piece = _locate(calls, sample.track, sample.found.edges)
    order = np.argsort(np.append(logr, np.inf)[piece], kind="stable")
    piece[order[DELETION_CALLS:]] = -1
    term = term_of(calls, piece, _read_errors(sample), DELETION_CALLS)
    if term is None:
        return np.ones(len(logr))
    term = replace(term, reads=replace(term.reads, least_reads=1, least_share=0))  # no filter excuses many reads
    return np.exp(np.bincount(term.segment, np.log(term.deletion_odds), len(logr)).clip(-60, 0))
