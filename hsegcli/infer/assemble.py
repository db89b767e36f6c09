"""The default models' labelled segments as a profile over the sample's own loci."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hsegcli.data import Floats, Ints, Loci, Mask, Probes
from hsegcli.infer.decode import Decoder
from hsegcli.infer.evidence import Calibrated
from hsegcli.infer.labels import Labels
from hsegcli.model.genome import Genome
from hsegcli.model.states import State
from hsegcli.results.assembly import Calls, information_criteria, make_segments, own_clones, raw_signal
from hsegcli.results.profile import LocusCalls, Profile, Signal, Summary
from hsegcli.results.segments import mean_ploidy
from hsegcli.runs import run_means, to_rows

SEGMENT_PARAMETERS = 2  # for AIC and BIC: a segment's state and where it starts


def assemble(source: Loci | Probes, sample: Calibrated, genome: Genome, labels: Labels, threads: int) -> Profile:
    observations, decoder = sample.observations, Decoder(sample, genome, labels)
    shifts = to_rows(observations.shifts.astype(np.float32), observations.bounds)
    signal = raw_signal(source)._replace(logr=to_rows(sample.logr + shifts, observations.loci))
    edges = observations.loci[decoder.centred_breaks(labels)]
    minor = np.where(labels.germline == 2, genome.mixture.minor_fraction(*labels.mean_copies.T), np.nan)
    het = _heterozygous(signal, minor, edges)
    clone, clones = own_clones(labels.cell_fraction)
    level = run_means(signal.logr, edges) - shifts[labels.edges[:-1]]
    copies = np.where(labels.germline == 2, genome.mixture.total(level), genome.mixture.total(level, 1))
    known = np.ones(len(copies), bool)
    calls = Calls(labels.copies, labels.other_copies, labels.cell_fraction, clone, labels.posterior, copies, known)
    segments = make_segments(signal, het, edges, calls)

    parameters = _parameters(sample, genome)
    summary = Summary(ploidy=mean_ploidy(segments), clones=clones, parameters=parameters)
    count = len(parameters) + SEGMENT_PARAMETERS * len(segments)
    summary.loglik, summary.aic, summary.bic = information_criteria(
        decoder.loglik(threads), count, len(shifts)
    ).values()
    if genome.mixture.leak:
        summary.qc["tumor_in_normal"] = genome.mixture.leak * genome.mixture.purity
    fitted = np.c_[genome.logr(labels.mean_copies, labels.germline) + shifts[labels.edges[:-1]], minor]
    return Profile(summary, signal, segments, fitted, partial(_calls, decoder, labels, signal, het, edges), [])


def _heterozygous(signal: Signal, minor: Floats, edges: Ints) -> Mask:
    """On an array, the probes that lie nearer to a band of their segment than to the homozygous ends."""
    if signal.kind == "logor":
        return np.isfinite(signal.allelic)
    return np.abs(signal.allelic - 0.5) < to_rows((0.5 - np.maximum(minor / 2, 0.05)).astype(np.float32), edges)


def _parameters(sample: Calibrated, genome: Genome) -> dict[str, float]:
    mixture, alleles = genome.mixture, sample.observations.alleles
    return {
        "purity": mixture.purity,
        "psi": mixture.psi,
        "lrr_baseline": float(mixture.logr(2) + sample.observations.shifts[0]),
        "compression": mixture.compression,
        "saturation": mixture.saturation,
        "logr_var": float(np.mean(1 / sample.weights)) * sample.waves.white,
        "wave_var": sample.waves.variance,
        "wave_reach": sample.waves.reach,
        "allelic_bias": alleles.bias + alleles.removed_bias,
        "allelic_spread": alleles.spread,
        "logr_tolerance": mixture.logr_tolerance,
        "allelic_tolerance": mixture.allelic_tolerance,
    }


def _calls(decoder: Decoder, labels: Labels, signal: Signal, het: Mask, edges: Ints) -> Iterator[LocusCalls]:
    states = (*(State(*copies).name for copies in decoder.genome.lattice.copies.tolist()), "amplified")
    major, minor = (to_rows(copies.astype(np.int16), edges) for copies in labels.copies.T)
    leans_b = signal.allelic > (0.5 if signal.kind == "baf" else 0)
    homozygous = np.where(np.isnan(signal.allelic), -1, leans_b * (major + minor))
    b_copies, stretches = np.where(het, np.where(leans_b, major, minor), homozygous), decoder.posteriors(labels)
    for _, rows in signal.sites.chromosomes():
        posteriors = next(stretches)
        while len(posteriors) < rows.stop - rows.start:  # a man's X is several stretches
            posteriors = np.concatenate([posteriors, next(stretches)])
        yield LocusCalls(rows, states, posteriors, b_copies[rows])
