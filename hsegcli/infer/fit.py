"""The default model from end to end: segment, choose a hypothesis, call, and check the result against the data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hsegcli.data import Ints, Loci, Probes
from hsegcli.infer import doubt, inherited
from hsegcli.infer.assemble import assemble
from hsegcli.infer.call import Labels, label, with_baselines
from hsegcli.infer.choose import Choice, choose
from hsegcli.infer.chosen import Chosen
from hsegcli.infer.junctions import read_junctions
from hsegcli.infer.naming import Named, name_segments
from hsegcli.infer.phased import is_credible, phased_likelihood, with_phased_breaks
from hsegcli.infer.segment import Segmentation, centre_breaks, coarse, segment, with_junctions
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.lattice import tumour_lattice
from hsegcli.model.score import Score, scored_rows
from hsegcli.model.segments import Summaries, summarise
from hsegcli.model.settings import SearchModel
from hsegcli.model.states import parse_states
from hsegcli.options import Options
from hsegcli.results.profile import Profile, Summary
from hsegcli.runs import sampled_quantile
from hsegcli.signal.bias import Trend
from hsegcli.signal.haplotypes import Haplotypes, haplotypes_of
from hsegcli.signal.observations import Observations
from hsegcli.signal.track import Track
lazy from hsegcli.infer.evidence import SomaticEvidence

type MaybeEvidence = SomaticEvidence | None  # a field's own annotation would import it at once


@dataclass(frozen=True)
class Segmented:
    """A sample whose biases, noise and breaks are known, and whose copy numbers are not."""

    source: Loci | Probes
    found: Segmentation
    model: SearchModel
    options: Options
    haplotypes: Haplotypes | None = None
    somatic: MaybeEvidence = None

    @property
    def track(self) -> Track:
        return self.found.track

    def summaries(self, edges: Ints) -> Summaries:
        """With what the input's own phase says of each segment."""
        segments = summarise(self.track, edges)
        return replace(segments, phased=phased_likelihood(self.haplotypes, edges)) if self.haplotypes else segments

    def scored_edges(self) -> Ints:
        edges = coarse(self.track, self.found.edges)
        return with_phased_breaks(self.haplotypes, self.track, edges) if self.haplotypes else edges


def segment_sample(
    source: Loci | Probes, observations: Observations, trends: list[list[Trend]], model: SearchModel, options: Options
) -> Segmented:
    found = segment(observations, trends, model, options.threads)
    if options.breakpoints:
        junctions = read_junctions(options.breakpoints, options, source.sites, observations)
        found = with_junctions(found, junctions, model, options.threads)
    haplotypes = haplotypes_of(source, observations.loci) if isinstance(source, Loci) else None
    if not haplotypes or not is_credible(haplotypes, summarise(found.track, found.edges), found.edges):
        return Segmented(source, found, model, options)
    found = found._replace(edges=with_phased_breaks(haplotypes, found.track, found.edges))
    return Segmented(source, found, model, options, haplotypes)


def fit_default(sample: Segmented) -> tuple[Profile, Choice]:
    choice = choose_fit(sample, sample.summaries(sample.scored_edges()))
    return call_segments(sample, choice, sample.summaries(sample.found.edges)), choice


def choose_fit(sample: Segmented, segments: Summaries) -> Choice:
    return choose(make_score(sample, segments), sample.options.purity, sample.options.ploidy)


def make_score(sample: Segmented, segments: Summaries) -> Score:
    track, model, options = sample.track, sample.model, sample.options
    amplifications = model.amplifications and not options.states
    lattice = tumour_lattice(parse_states(model.states), model.subclonal_share > 0, amplifications)
    baseline = None if options.lrr_baseline is None else options.lrr_baseline - track.observations.offset
    score = Score(track, segments.take(scored_rows(segments, track)), lattice, model, CONSTANTS.long_stray, baseline)
    return sample.somatic.added_to(score, segments) if sample.somatic else score


def call_segments(sample: Segmented, choice: Choice, pieces: Summaries) -> Profile:
    """`pieces` are the summaries of the sample's segmentation."""
    found, options, chosen = sample.found, sample.options, choice.chosen
    pieces, baselines = with_baselines(pieces, chosen)
    junctions = found.junctions
    if junctions:
        pieces = junctions.marking(found.edges, pieces, sample.model.break_probability)
    if sample.somatic:
        pieces = replace(pieces, deletion_odds=sample.somatic.deletion_odds(pieces))
    labels = label(pieces, chosen)
    events = inherited.of_the_normal(found.track.observations)
    if not found.track.alleles.genotyped:
        given_as_pure = options.purity == 1
        totals = inherited.inherited_totals(pieces, labels, chosen, tumour=bool(choice.fits) and not given_as_pure)
        events = inherited.events(found.edges, pieces, labels, totals)
        if not given_as_pure:
            labels = inherited.without_inherited(pieces, labels, totals >= 0, chosen)
    named = name_segments(found.edges, pieces, labels, baselines, chosen)
    if pieces.kin is None:  # the breaks that a patient's samples share are placed already
        named = named._replace(edges=centre_breaks(found.track, named.edges, named.summaries, sample.model, junctions))
    exact = junctions.exact_breaks(named.edges, named.mean_copies.sum(axis=1)) if junctions else []
    profile = assemble(sample.source, named, events, baselines, chosen, options.threads, exact)

    qc = _qc(pieces, labels, chosen)
    if junctions is not None:
        qc |= {"breakpoints": len(junctions), "exact_breaks": len(exact)}
    if sample.haplotypes:
        qc["switch_rate"] = sample.haplotypes.switch_rate
    flags = _flags(qc["misfit"], named, chosen) + ["purity_not_estimable"] * (not choice.fits)
    if sample.somatic:
        qc, flags = qc | sample.somatic.qc, flags + sample.somatic.flags
    manual = bool(options.purity or options.ploidy)
    estimates = _estimates(profile.summary, choice, manual)
    return profile.with_summary(qc=qc, flags=flags, rounds=found.rounds, converged=found.converged, **estimates)


def _qc(pieces: Summaries, labels: Labels, chosen: Chosen) -> dict[str, float]:
    misfit = float(np.average(labels.contradicted, weights=pieces.length))
    qc = {"misfit": misfit, "logr_noise": chosen.track.logr_noise}
    if chosen.mixture.leak:
        qc["tumor_in_normal"] = chosen.mixture.leak * chosen.mixture.purity
    return qc


def _flags(misfit: float, named: Named, chosen: Chosen) -> list[str]:
    deleted = (named.calls.state.sum(axis=1) == 0) & (named.germlines == 2)
    lethal = (named.summaries.length[deleted] > CONSTANTS.lethal_length).any()
    beyond_counting = chosen.track.logr_noise**2 - sampled_quantile(chosen.track.observations.counting)
    found = {"poor_fit": misfit > CONSTANTS.poor_share or lethal, "noisy": beyond_counting > CONSTANTS.noisy**2}
    return [flag for flag, applies in found.items() if applies]


def _estimates(summary: Summary, choice: Choice, manual: bool) -> dict[str, Any]:
    """The summary's fields that say how sure the fit is."""
    if not choice.fits:
        return {"landscape": choice.landscape, "parameters": summary.parameters | {"purity": None}}
    assert summary.ploidy is not None
    best, *rivals = doubt.alternatives(choice.fits, summary.ploidy)
    errors, low, high = (
        column.tolist() for column in doubt.estimate(choice.fits[: 1 if manual else None], summary.ploidy)
    )
    return {
        "landscape": choice.landscape,
        "purity": best.purity,
        "probability": best.probability,
        "alternatives": rivals,
        "purity_interval": (low[0], high[0]),
        "ploidy_interval": (low[1], high[1]),
        "standard_errors": {"purity": errors[0], "ploidy": errors[1]},
    }
