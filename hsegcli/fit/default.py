"""The default models: search purity and ploidy on segments, decode every locus, and search again."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from hsegcli.data import Floats, Ints, Loci, Probes
from hsegcli.fit.calibrate import LIKELY_BREAK, calibrate
from hsegcli.fit.decode import Decoder
from hsegcli.fit.doubt import describe_doubt, shows_purity
from hsegcli.fit.evidence import Calibrated, summarise
from hsegcli.fit.labels import Genome, Labels, label_segments
from hsegcli.fit.merge import merge_blocks
from hsegcli.fit.ranking import Fit, rank
from hsegcli.fit.search import PURITY, Search, distinct, landscape, peaks, same_fit
from hsegcli.fit.segments import information_criteria, make_segments, mean_ploidy, raw_signal
from hsegcli.models.default import SearchModel
from hsegcli.models.lattice import make_lattice
from hsegcli.models.mixture import Mixture
from hsegcli.models.states import State, parse_states
from hsegcli.options import Options
from hsegcli.profile import Landscape, LocusCalls, Profile, Signal, Summary
from hsegcli.runs import to_rows
from hsegcli.signal.observations import Observations

SEARCH_SEGMENTS = 200
FINALISTS = 4
FIRST_TOLERANCE = np.array([[1.5, 1.5]])  # multiples of the model's, for logR and for allele fractions
TOLERANCES = np.array([[0.5, 0.5], [1.2, 0.7], [1, 2], [3, 2.5]])


def fit_default(source: Loci | Probes, observations: Observations, model: SearchModel, options: Options) -> Profile:
    sample, edges = calibrate(observations)
    search = _search(sample, edges, model, options)
    estimable = options.purity is not None or shows_purity(search.evidence, model)
    if not estimable:  # the few events that there may be are read as if in every cell
        plain = make_lattice(parse_states(model.states), False, len(search.lattice.amplified) > 0)
        search = replace(search, options=replace(options, purity=1.0, ploidy=options.ploidy or 2.0), lattice=plain)
    fits, surface = _first_fits(search)
    rounds, converged = 0, False
    while rounds < model.max_iter and not converged:
        genome, before = _genome(search, fits[0]), fits[0].point
        labels = label_segments(sample, genome, edges, passes=2)
        edges = Decoder(sample, genome, labels).edges(options.threads)
        search = replace(
            search, evidence=_search(sample, merge_blocks(sample, LIKELY_BREAK, edges), model, options).evidence
        )
        points = search.at_tolerances(np.array([fit.point for fit in fits[:FINALISTS]]), TOLERANCES)
        fits = rank(search, *search.climb(points, rounds=2, step=0.4))
        rounds, converged = rounds + 1, bool(same_fit(before, fits[0].point))
    genome = _genome(search, fits[0])
    labels = label_segments(sample, genome, edges)
    decoder = Decoder(sample, genome, labels)
    labels = labels._replace(edges=decoder.centred_breaks(labels, options.threads))
    signal = _signal(source, sample)
    rows = observations.loci[labels.edges]
    het = np.isfinite(signal.allelic) if signal.kind == "logor" else _probably_het(signal, genome, labels, rows)
    segments = make_segments(signal, het, rows, labels.copies, labels.cell_fraction, labels.posterior)
    summary = Summary(
        **describe_doubt(fits, mean_ploidy(segments), estimable),
        **information_criteria(decoder.loglik(options.threads), 6 + 2 * len(segments), len(sample.logr)),
        converged=converged,
        rounds=rounds,
        parameters=_parameters(sample, genome, estimable),
        qc={"tumor_in_normal": genome.mixture.leak * fits[0].point[PURITY]} if genome.mixture.leak else {},
        landscape=surface,
    )
    fitted = _fitted(sample, genome, labels)
    return Profile(summary, signal, segments, fitted, partial(_calls, decoder, labels, observations, signal, het))


def _search(sample: Calibrated, edges: Ints, model: SearchModel, options: Options) -> Search:
    """On the autosomes' largest segments; on the other diploid ones only if there is nothing else."""
    observations, evidence = sample.observations, summarise(sample, edges)
    worth = np.array([2 * stretch.autosome + stretch.germline for stretch in observations.stretches])[evidence.stretch]
    size = np.diff(edges) * (worth == worth.max())
    keep = np.zeros(len(size), bool)
    keep[np.argsort(-size, kind="stable")[:SEARCH_SEGMENTS]] = True
    amplifications = model.amplifications and options.states is None
    lattice = make_lattice(parse_states(model.states), model.subclonal_share > 0, amplifications)
    impurities = Mixture(1, 2, leak=observations.alleles.leak, contamination=observations.alleles.contamination)
    baseline = None if options.lrr_baseline is None else options.lrr_baseline - observations.shifts[0]
    return Search(evidence.take(keep & (size > 0)), lattice, model, options, impurities, baseline)


def _first_fits(search: Search) -> tuple[list[Fit], Landscape | None]:
    points, scores = search.grid()
    found, _ = search.climb(search.at_tolerances(peaks(points, scores), FIRST_TOLERANCE), rounds=2)
    found = np.concatenate([found, search.rivals(found[distinct(found, search.score(found))[:2]])])
    candidates = found[distinct(found, search.score(found), closeness=0.2)]
    return rank(search, *search.climb(candidates, rounds=2, step=0.6)), landscape(points, scores)


def _genome(search: Search, fit: Fit) -> Genome:
    mixture = Mixture(*(float(np.squeeze(field)) for field in search.mixture(fit.point)))
    return Genome(mixture, search.lattice, fit.shares, search.model)


def _signal(source: Loci | Probes, sample: Calibrated) -> Signal:
    observations = sample.observations
    logr = to_rows(
        sample.logr + to_rows(observations.shifts.astype(np.float32), observations.bounds), observations.loci
    )
    return raw_signal(source)._replace(logr=logr)


def _probably_het(signal: Signal, genome: Genome, labels: Labels, rows: Ints) -> Floats:
    """Probes nearer to a band of their segment than to the homozygous ends."""
    band = genome.mixture.minor_fraction(*labels.mean_copies.T)
    het: Floats = np.abs(signal.allelic - 0.5) < to_rows((0.5 - np.maximum(band / 2, 0.05)).astype(np.float32), rows)
    return het


def _fitted(sample: Calibrated, genome: Genome, labels: Labels) -> Floats:
    observations = sample.observations
    stretch = np.searchsorted(observations.bounds, labels.edges[:-1], "right") - 1
    minor = np.where(labels.germline == 2, genome.mixture.minor_fraction(*labels.mean_copies.T), np.nan)
    return np.c_[genome.logr(labels) + observations.shifts[stretch], minor]


def _parameters(sample: Calibrated, genome: Genome, estimable: bool) -> dict[str, float | None]:
    mixture, alleles = genome.mixture, sample.observations.alleles
    return {
        "purity": mixture.purity if estimable else None,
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


def _calls(
    decoder: Decoder, labels: Labels, observations: Observations, signal: Signal, het: Floats
) -> Iterator[LocusCalls]:
    states = (*(State(*copies).name for copies in decoder.genome.lattice.copies.tolist()), "amplified")
    major, minor = (to_rows(copies.astype(np.int16), observations.loci[labels.edges]) for copies in labels.copies.T)
    leans_b = signal.allelic > (0.5 if signal.kind == "baf" else 0)
    b_copies = np.where(
        het, np.where(leans_b, major, minor), np.where(np.isnan(signal.allelic), -1, leans_b * (major + minor))
    )
    parts, stretches = [], zip(observations.stretches, decoder.posteriors(labels), strict=True)
    for _, rows in signal.sites.chromosomes():
        while sum(map(len, parts)) < rows.stop - rows.start:
            stretch, posteriors = next(stretches)
            parts.append(
                to_rows(posteriors.astype(np.float32), observations.loci[stretch.rows.start : stretch.rows.stop + 1])
            )
        yield LocusCalls(rows, states, np.concatenate(parts), b_copies[rows])
        parts = []
