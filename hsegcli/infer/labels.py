"""Gives each segment a clonal, subclonal or amplified state by a Markov chain over segments, and joins equal ones."""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.evidence import Calibrated, Evidence, summarise
from hsegcli.model.chain import Chain, Emission
from hsegcli.model.genome import Genome
from hsegcli.model.lattice import BANDS, FRACTIONS
from hsegcli.model.states import is_doubled
from hsegcli.runs import edges_at

FAINT_ROWS = 200  # observations from which a segment's breaks have the model's whole `break_probability`
SHARP_BREAK = 1e-3  # what those of the shortest have at most, as each was picked from thousands of places
SHORT_PENALTY = 40.0  # log-likelihood for each tenfold that an event is shorter than the model's `short_event`
SUBCLONE_PENALTY, SHORT_SUBCLONE = 15.0, 5.0  # the same on top for a subclone, and at how many times that length
NEIGHBOUR_STATES = 6.0  # within this of a long neighbour's best log-likelihood, a state costs a short segment nothing
PRUNE = 10.0  # log-probability below every segment's best state, at which a state is left out of the chain


class Labels(NamedTuple):
    """One row a segment."""

    edges: Ints
    germline: Ints
    copies: Ints  # (major, minor) as reported
    other_copies: Ints  # in the rest of the tumour cells
    mean_copies: Floats  # the same over all tumour cells
    cell_fraction: Floats
    posterior: Floats


def label_segments(sample: Calibrated, genome: Genome, edges: Ints, passes: int = 10) -> Labels:
    """Joins neighbours of one state and looks again, until every break stands."""
    germlines = np.array([stretch.germline for stretch in sample.observations.stretches])
    for remaining in reversed(range(passes)):
        evidence = summarise(sample, edges)
        if not genome.pure:
            evidence = evidence.doubting_homozygosity()
        groups = {germline: germlines[evidence.stretch] == germline for germline in sorted(set(germlines.tolist()))}
        chains = {germline: _SegmentChain(evidence.take(rows), genome, germline) for germline, rows in groups.items()}
        order = np.argsort(np.concatenate([np.flatnonzero(rows) for rows in groups.values()]))
        state = np.concatenate([chain.state for chain in chains.values()])[order]
        joined = edges[edges_at((np.diff(state) != 0) | (np.diff(evidence.stretch) != 0), np.zeros(1, int))]
        if len(joined) == len(edges) or not remaining:
            break
        edges = joined
    columns = zip(*(chain.describe() for chain in chains.values()), strict=True)
    return Labels(edges, germlines[evidence.stretch], *(np.concatenate(column)[order] for column in columns))


class _SegmentChain:
    """Over the segments of one inherited copy number. States are clonal, then each link's bands, then amplified."""

    def __init__(self, evidence: Evidence, genome: Genome, germline: int) -> None:
        self.evidence, self.genome, self.germline = evidence, genome, germline
        mixture, lattice = genome.mixture, genome.lattice
        shape = -1, len(FRACTIONS) // BANDS, len(evidence.logr)
        by_fraction = evidence.subclonal(mixture, lattice, germline).reshape(shape)
        top = by_fraction.max(axis=1)
        self.by_fraction = np.exp((by_fraction - top[:, None]).clip(min=-60))
        amplified = evidence.depth(mixture, lattice.amplified[:, None], germline, genome.amplification_blur()[:, None])
        amplified[:, evidence.logr < mixture.logr(lattice.totals.max(), germline)] = -np.inf  # wide, but no catch-all
        parts = evidence.clonal(mixture, lattice, germline), top + np.log(self.by_fraction.mean(axis=1))
        loglik = _against_short_events(np.concatenate([*parts, amplified + evidence.any_angle]).T, evidence, genome)
        prior = genome.prior(germline)
        joint = loglik + np.log(prior)
        self.states = np.flatnonzero((joint > joint.max(axis=1, keepdims=True) - PRUNE).any(axis=0))
        transitions = genome.transitions(germline, self.states)
        self.chain, self.steps = _chain(loglik[:, self.states], evidence.stretch, prior[self.states], transitions)
        self.state = self.states[self.chain.best_path()[self.steps]]

    def describe(self) -> tuple[Ints, Ints, Floats, Floats, Floats]:
        """Each segment's copies, other copies, mean copies, cell fraction and posterior."""
        genome, lattice, state = self.genome, self.genome.lattice, self.state
        first, second = np.repeat(lattice.copies[lattice.links], BANDS, axis=0).transpose(1, 0, 2)
        altered_end = _alteration(second, genome, self.germline) >= _alteration(first, genome, self.germline)
        unnamed = np.full((len(lattice.amplified), 2), -1)
        named = np.concatenate([lattice.copies, np.where(altered_end[:, None], second, first), unnamed])
        agrees = (named[self.states] == named[state, None]).all(axis=2)
        posterior = (self.chain.posteriors().states[self.steps, :-1] * agrees).sum(axis=1).clip(max=1)
        copies, mean_copies, cell_fraction = named[state], named[state].astype(float), np.ones(len(state))

        high = copies[:, 0] < 0
        rows = np.flatnonzero((state >= len(lattice.copies)) & ~high)
        band = state[rows] - len(lattice.copies)
        weights = self.by_fraction[band, :, rows]
        fraction = (weights * FRACTIONS.reshape(BANDS, -1)[band % BANDS]).sum(axis=1) / weights.sum(axis=1)
        mean_copies[rows] = first[band] + fraction[:, None] * (second[band] - first[band])
        cell_fraction[rows] = np.where(altered_end[band], fraction, 1 - fraction)
        if high.any():
            mean_copies[high] = copies[high] = _amplified_copies(self.evidence.take(high), genome, self.germline)
        other_copies = copies.copy()
        other_copies[rows] = np.where(altered_end[band, None], first[band], second[band])
        return copies, other_copies, mean_copies, cell_fraction, posterior


def _against_short_events(loglik: Floats, evidence: Evidence, genome: Genome) -> Floats:
    """Capture and mapping move whole genes by about a copy, so a short segment needs more to stand out.

    Subclones need more still. Homozygous deletions and amplifications are short by nature, and pay nothing.
    """
    lattice, short_event = genome.lattice, genome.model.short_event
    clonal = SHORT_PENALTY * np.log10(np.maximum(short_event / evidence.room, 1))
    subclonal = clonal + SUBCLONE_PENALTY * np.log10(np.maximum(SHORT_SUBCLONE * short_event / evidence.length, 1))
    deleted = (lattice.totals == 0) & (evidence.logr <= genome.mixture.logr(0.5))[:, None]
    cost = np.zeros_like(loglik)
    cost[:, : len(lattice.copies)] = clonal[:, None] * ~deleted
    cost[:, len(lattice.copies) : cost.shape[1] - len(lattice.amplified)] = subclonal[:, None]
    # The breaks of a long, faint segment could lie in many places, which all count in its favour.
    sharp = 2 * np.log((FAINT_ROWS / evidence.rows).clip(max=genome.model.break_probability / SHARP_BREAK).clip(1))
    cost += sharp[:, None]
    short = clonal + sharp > 0
    long = np.flatnonzero(~short)
    following = np.searchsorted(long, np.arange(len(loglik)))
    for neighbour in (following - 1, following) if len(long) else ():
        beside = loglik[long[neighbour.clip(0, len(long) - 1)]]
        cost[short[:, None] & (beside > beside.max(axis=1, keepdims=True) - NEIGHBOUR_STATES)] = 0
    return loglik - cost


def _chain(loglik: Floats, stretch: Ints, prior: Floats, transitions: Floats) -> tuple[Chain, Ints]:
    """One chain for all stretches, and each segment's step in it. A last state, held between stretches, restarts it."""
    steps = np.arange(len(stretch)) + np.cumsum(np.diff(stretch, prepend=stretch[0]) != 0)
    table = np.full((steps[-1] + 1, len(prior) + 1), -np.inf)
    table[:, -1], table[steps] = 0, np.pad(loglik, ((0, 0), (0, 1)), constant_values=-np.inf)
    initial = np.append(prior / prior.sum(), 0)
    matrix = np.vstack([np.pad(transitions, ((0, 0), (0, 1)), constant_values=1), initial])
    nothing = Emission.from_log(np.zeros((1, len(initial))), np.zeros(len(table), np.int32))
    return Chain(Emission.from_log(table), nothing, initial, matrix), steps


def _alteration(copies: Ints, genome: Genome, germline: int) -> Floats:
    """Distance from the genome's balanced base. A subclone is named after the end of its link that lies further."""
    doubled = is_doubled(genome.lattice.copies[:, 0], genome.shares)
    base = np.array([1, germline - 1]) * (1 + doubled)
    distance: Floats = np.abs(copies - base).sum(axis=1)
    return distance


def _amplified_copies(evidence: Evidence, genome: Genome, germline: int) -> Ints:
    """The total from logR alone, and the minor copies that best explain the SNPs; few are likelier than many."""
    total = genome.mixture.total(evidence.logr, germline).round().astype(int).clip(genome.lattice.totals.max() + 1)
    usual = np.bincount(genome.lattice.copies[:, 1], genome.shares)
    found = []
    for segment, copies in enumerate(total.tolist()):
        minor = np.arange(copies // 2 + 1 if germline == 2 else 1)[:, None]
        loglik = evidence.take(np.arange(len(total)) == segment).allelic(genome.mixture, copies - minor, minor)[:, 0]
        best = int(np.argmax(loglik + np.log(np.pad(usual, (0, len(minor)))[: len(minor)] + 0.01)))
        found.append((copies - best, best))
    return np.array(found)
