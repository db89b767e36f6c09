"""The default models: search purity and ploidy on segments, decode every locus, and search again."""

from dataclasses import replace

import numpy as np

from hsegcli.data import Ints, Loci, Probes
from hsegcli.infer.assemble import assemble
from hsegcli.infer.calibrate import CLEAR_BREAK, LIKELY_BREAK, calibrate
from hsegcli.infer.decode import Decoder
from hsegcli.infer.doubt import add_doubt, shows_purity
from hsegcli.infer.evidence import Calibrated, Evidence, summarise
from hsegcli.infer.labels import label_segments
from hsegcli.infer.merge import merge_blocks
from hsegcli.infer.ranking import Fit, rank
from hsegcli.infer.search import Search, distinct, landscape, peaks, same_fit
from hsegcli.model.genome import Genome
from hsegcli.model.lattice import make_lattice
from hsegcli.model.mixture import Mixture
from hsegcli.model.settings import SearchModel
from hsegcli.model.states import parse_states
from hsegcli.options import Options
from hsegcli.results.profile import Landscape, Profile
from hsegcli.signal.observations import Observations

SEARCH_SEGMENTS = 200
CLEAR_BANDS = 0.93  # the purity below which a lost allele's bands stand apart from the homozygous ones
FINALISTS = 4
FIRST_TOLERANCE = np.array([[1.5, 1.5]])  # multiples of the model's, for logR and for allele fractions
TOLERANCES = np.array([[0.5, 0.5], [1.2, 0.7], [1, 2], [3, 2.5]])


def fit_default(source: Loci | Probes, observations: Observations, model: SearchModel, options: Options) -> Profile:
    sample, edges = calibrate(observations)
    evidence = _evidence(sample, edges, CLEAR_BREAK)
    estimable = options.purity is not None or shows_purity(evidence, model)
    search = _search(evidence, sample.observations, model, options, estimable)
    fits, surface = _first_fits(search)
    rounds, converged = 0, False
    while rounds < model.max_iter and not converged:
        genome, before = _genome(search, fits[0], estimable), fits[0].point
        edges = Decoder(sample, genome, label_segments(sample, genome, edges, passes=2)).edges(options.threads)
        search = replace(search, evidence=_evidence(sample, edges, LIKELY_BREAK))
        points = search.at_tolerances(np.array([fit.point for fit in fits[:FINALISTS]]), TOLERANCES)
        fits = rank(search, *search.climb(points, rounds=2, step=0.4))
        rounds, converged = rounds + 1, bool(same_fit(before, fits[0].point))
    genome = _genome(search, fits[0], estimable)
    profile = assemble(source, sample, genome, label_segments(sample, genome, edges), options.threads)
    summary = profile.summary
    summary.rounds, summary.converged, summary.landscape = rounds, converged, surface
    if estimable:
        add_doubt(summary, fits)
    else:
        summary.parameters["purity"] = None
        summary.flags.append("purity_not_estimable")
    return profile


def _evidence(sample: Calibrated, edges: Ints, threshold: float) -> Evidence:
    """Of the largest autosomal segments, or of the best there are. Merging frees them of the fit that cut them."""
    evidence = summarise(sample, merge_blocks(sample, threshold, edges))
    worth = np.array([2 * stretch.autosome + stretch.germline for stretch in sample.observations.stretches])
    size = evidence.rows * (worth[evidence.stretch] == worth.max())
    keep = np.zeros(len(size), bool)
    keep[np.argsort(-size, kind="stable")[:SEARCH_SEGMENTS]] = True
    return evidence.take(keep & (size > 0))


def _search(
    evidence: Evidence, observations: Observations, model: SearchModel, options: Options, estimable: bool
) -> Search:
    if not estimable:  # the few events that there may be are read as if in every cell
        options = replace(options, purity=1.0, ploidy=options.ploidy or 2.0)
    subclones, amplifications = estimable and model.subclonal_share > 0, model.amplifications and not options.states
    lattice = make_lattice(parse_states(model.states), subclones, amplifications)
    impurities = Mixture(1, 2, leak=observations.alleles.leak, contamination=observations.alleles.contamination)
    baseline = None if options.lrr_baseline is None else options.lrr_baseline - observations.shifts[0]
    return Search(evidence, lattice, model, options, impurities, baseline)


def _first_fits(search: Search) -> tuple[list[Fit], Landscape | None]:
    points, scores = search.grid()
    found, _ = search.climb(search.at_tolerances(peaks(points, scores), FIRST_TOLERANCE), rounds=2)
    found = np.concatenate([found, search.rivals(found[distinct(found, search.score(found))[:2]])])
    candidates = found[distinct(found, search.score(found), closeness=0.2)]
    return rank(search, *search.climb(candidates, rounds=2, step=0.6)), landscape(points, scores)


def _genome(search: Search, fit: Fit, estimable: bool) -> Genome:
    mixture = Mixture._make(float(np.squeeze(field)) for field in search.mixture(fit.point))
    return Genome(mixture, search.lattice, fit.shares, search.model, estimable and mixture.purity > CLEAR_BANDS)
