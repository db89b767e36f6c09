"""The default fit with somatic calls. They enter it unless they do not belong to it."""

from dataclasses import replace

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.choose import Choice, choose
from hsegcli.infer.fit import Segmented, call_segments, make_score
from hsegcli.infer.foreign import capture_at, objection, other_depths
from hsegcli.infer.search import same_fit
from hsegcli.infer.segment import coarse
from hsegcli.infer.somatic import ReadErrors, locate, term_of
from hsegcli.inputs.mutations import Mutations
from hsegcli.model.mutations import SCORED_CALLS
from hsegcli.model.score import scored_rows
from hsegcli.model.segments import summarise
from hsegcli.results.profile import MISMATCHED, Profile
from hsegcli.runs import run_of
from hsegcli.signal.track import Track

DELETION_CALLS = 2000  # that are weighed against deletions, from the segments with least depth


def fit_with_mutations(sample: Segmented, calls: Mutations) -> Profile:
    track, options = sample.track, sample.options
    edges = coarse(track, sample.found.edges)
    segments, pieces = summarise(track, edges), summarise(track, sample.found.edges)
    score = make_score(sample, segments)
    alone = choose(score, options.purity, options.ploidy)

    place = np.full(len(edges), -1)  # of each segment in the score; the last is that of no segment
    place[scored_rows(segments, track)] = np.arange(len(score.segments.rows))
    segment = place[_locate(calls, track, edges)]
    choice, flag, figures = alone, None, {}
    if term := term_of(calls, segment, _read_errors(sample), SCORED_CALLS):
        joint = choose(replace(score, mutations=term), options.purity, options.ploidy)
        if joint.fits:
            depth_odds = other_depths(calls, segment, score.segments.logr, capture_at(calls, sample.source))
            genome = joint.chosen.score.genome(joint.chosen.hypothesis)
            searched = alone.fits and not (options.purity or options.ploidy)
            loglik = joint.evidence - alone.evidence if searched else term(genome).sum()
            flag = objection(term, genome, loglik, depth_odds)
        if not flag:
            choice, figures = joint, _figures(alone, joint, len(term.alt))
    if flag != MISMATCHED:
        pieces = replace(pieces, deletion_odds=_deletion_odds(calls, sample, pieces.logr))
    profile = call_segments(sample, choice, pieces)
    return profile.with_summary(flags=profile.summary.flags + [flag] * bool(flag), qc=profile.summary.qc | figures)


def _locate(calls: Mutations, track: Track, edges: Ints) -> Ints:
    sites = track.observations.sites
    chroms = [sites.names[chrom] for chrom in run_of(edges[:-1], sites.bounds).tolist()]
    return locate(calls, chroms, sites.pos[edges[:-1]], sites.pos[edges[1:] - 1])


def _read_errors(sample: Segmented) -> ReadErrors:
    alleles = sample.track.alleles
    if sample.model.data == "array":
        return ReadErrors(0, 0, True)
    return ReadErrors(alleles.bias + alleles.removed_bias, alleles.spread, alleles.genotyped)


def _figures(alone: Choice, joint: Choice, count: int) -> dict[str, float]:
    """How many calls entered the fit; and the fit without them, where they changed it. No tumour is a purity of 0."""
    before, after = (np.array(choice.chosen.hypothesis) for choice in (alone, joint))
    figures = {"mutations": float(count)}
    if joint.fits and not alone.fits:
        figures["purity_without_mutations"] = 0.0
    elif joint.fits and not same_fit(before, after):
        figures |= {"purity_without_mutations": float(before[0]), "ploidy_without_mutations": float(before[1])}
    return figures


def _deletion_odds(calls: Mutations, sample: Segmented, logr: Floats) -> Floats:
    """For each piece, the likelihood of its calls if no tumour cell has a copy, over that if they have; at most 1."""
    piece = _locate(calls, sample.track, sample.found.edges)
    order = np.argsort(np.append(logr, np.inf)[piece], kind="stable")
    piece[order[DELETION_CALLS:]] = -1
    term = term_of(calls, piece, _read_errors(sample), DELETION_CALLS)
    if term is None:
        return np.ones(len(logr))
    return np.exp(np.bincount(term.segment, np.log(term.deletion_odds), len(logr)).clip(-60, 0))
