"""The default model's named segments as a profile over the sample's own loci."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from hsegcli.data import Floats, Ints, Loci, Mask, Probes
from hsegcli.infer.chosen import Chosen
from hsegcli.infer.inherited import Event
from hsegcli.infer.junctions import ExactBreak, with_exact_ends
from hsegcli.infer.naming import Named
from hsegcli.infer.posteriors import LocusChains
from hsegcli.results.assembly import information_criteria, make_segments, raw_signal
from hsegcli.results.loci import heterozygous
from hsegcli.results.profile import Inherited, LocusCalls, Profile, Signal, Summary
from hsegcli.results.segments import mean_ploidy
from hsegcli.runs import to_rows
from hsegcli.signal.track import Track

SEGMENT_PARAMETERS = 2  # for AIC and BIC: a segment's state and where it starts


def assemble(
    source: Loci | Probes,
    named: Named,
    events: list[Event],
    baselines: Floats,
    chosen: Chosen,
    threads: int,
    exact: Sequence[ExactBreak] = (),
) -> Profile:
    track, mixture = chosen.track, chosen.mixture
    observations = track.observations
    taken_off = observations.offset + observations.shifts
    chains = LocusChains(named, baselines, chosen)
    signal = raw_signal(source)._replace(logr=_at_loci(track, taken_off))

    edges = observations.loci[named.edges]
    edges[[place.segment for place in exact]] = [place.locus for place in exact]
    level = mixture.logr(named.mean_copies.sum(axis=1), named.germlines)
    minor = np.where(named.germlines == 2, mixture.minor_fraction(named.mean_copies), np.nan)
    fitted = np.c_[level + (taken_off + baselines)[named.summaries.stretch], minor]
    het = heterozygous(signal, minor, edges)
    segments = with_exact_ends(make_segments(signal, het, edges, named.calls), exact)

    parameters = _parameters(chosen)
    count = len(parameters) + len(named.clones) + SEGMENT_PARAMETERS * len(segments)
    criteria: dict[str, Any] = information_criteria(chains.loglik(threads), count, len(track.logr))
    summary = Summary(ploidy=mean_ploidy(segments), clones=named.clones, parameters=parameters, **criteria)
    germline = [_inherited(event, observations.loci, signal) for event in events]
    return Profile(
        summary, signal, segments, fitted, partial(_locus_calls, chains, named, signal, het, edges), germline
    )


def _at_loci(track: Track, taken_off: Floats) -> Floats:
    """Each locus gets its observation's logR, on the input's own scale."""
    loci = track.observations.loci
    logr = np.empty(loci[-1], np.float32)
    for stretch, shift in zip(track.observations.stretches, taken_off.astype(np.float32), strict=True):
        edges = loci[stretch.rows.start : stretch.rows.stop + 1]
        logr[edges[0] : edges[-1]] = to_rows(track.logr[stretch.rows] + shift, edges)
    return logr


def _inherited(event: Event, loci: Ints, signal: Signal) -> Inherited:
    first, stop = loci[[event.rows.start, event.rows.stop]].tolist()
    return Inherited.over(signal.sites, first, stop, event.total, event.kind)


def _parameters(chosen: Chosen) -> dict[str, Any]:
    track, mixture = chosen.track, chosen.mixture
    offset = track.observations.offset
    return {
        "purity": mixture.purity,
        "psi": mixture.psi * 2 ** (-offset / mixture.compression),
        "lrr_baseline": float(mixture.logr(2) + offset),
        "compression": mixture.compression,
        "saturation": mixture.saturation,
        "baf_bend": mixture.bend,
        "logr_var": float(np.mean(1 / track.weights)) * track.waves.white,
        "wave_var": track.waves.variance,
        "wave_reach": track.waves.reach,
        "allelic_bias": track.alleles.bias + track.alleles.removed_bias,
        "allelic_spread": track.alleles.spread,
        "logr_tolerance": chosen.hypothesis.depth_error,
        "allelic_tolerance": chosen.hypothesis.allelic_error,
        "genotyped": track.alleles.genotyped,
    }


def _locus_calls(chains: LocusChains, named: Named, signal: Signal, het: Mask, edges: Ints) -> Iterator[LocusCalls]:
    major, minor = (to_rows(copies.astype(np.int16), edges) for copies in named.calls.state.T)
    leans_b = signal.allelic > (0.5 if signal.kind == "baf" else 0)
    homozygous = np.where(np.isnan(signal.allelic), -1, leans_b * (major + minor))
    b_copies = np.where(het, np.where(leans_b, major, minor), homozygous)
    stretches = chains.posteriors()
    for _, rows in signal.sites.chromosomes():
        posteriors = next(stretches)
        while len(posteriors) < rows.stop - rows.start:  # a man's X is several stretches
            posteriors = np.concatenate([posteriors, next(stretches)])
        yield LocusCalls(rows, chains.names, posteriors, b_copies[rows])
