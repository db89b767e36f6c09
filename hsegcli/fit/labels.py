"""Gives each segment a clonal, subclonal or amplified state by a Markov chain over segments, and joins equal ones."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.fit.evidence import Evidence, summarise
from hsegcli.fit.evidence import Calibrated
from hsegcli.models.chain import Chain, Emission
from hsegcli.models.lattice import AMPLIFICATION_STEP, BANDS, FRACTIONS, Lattice
from hsegcli.models.mixture import Mixture
from hsegcli.runs import edges_at

BREAK = 2e-3  # the prior chance that a proposed break is real: low, as each was picked from thousands of places
AMPLIFIED_SHARE = 0.03
CLEAR_BANDS = 0.93  # the purity below which a lost allele looks different from an inherited homozygous run


class Labels(NamedTuple):
    """One row a segment."""

    edges: Ints
    state: Ints  # clonal states, then each link's bands, then amplifications
    copies: Ints  # (major, minor) as reported
    mean_copies: Floats  # the same over all tumour cells
    cell_fraction: Floats
    posterior: Floats


@dataclass(frozen=True)
class Genome:
    """One fit: how states look in the sample, and how common each is."""

    mixture: Mixture
    lattice: Lattice
    shares: Floats  # of the clonal states
    subclonal_share: float

    def clonal_prior(self, germline: int) -> Floats:
        shares, (major, minor) = self.shares, self.lattice.copies.T
        if germline == 1:  # one parent's chromosome takes the copies of either allele
            either = np.bincount(major, shares) + np.bincount(minor, shares, major.max() + 1)
            shares = np.where(minor == 0, either[major] / 2 + 1e-4, 1e-200 if (minor == 0).any() else 1)
        prior: Floats = 0.7 * shares / shares.sum() + 0.3 * self.lattice.short_prior(shares)
        return prior

    def prior(self, germline: int) -> Floats:
        clonal, count = self.clonal_prior(germline), len(self.lattice.amplified)
        possible = (self.lattice.copies[self.lattice.links, 1] == 0).all(axis=1) | (germline == 2)
        links = self.subclonal_share * possible * np.einsum("j,jl->l", clonal, self.lattice.link_shares())
        prior = np.concatenate([clonal, np.repeat(links / BANDS, BANDS), np.full(count, AMPLIFIED_SHARE / max(count, 1))]) + 1e-250
        normalised: Floats = prior / prior.sum()
        return normalised

    def transitions(self, germline: int) -> Floats:
        """A break mostly changes one allele, and a subclone mostly runs on across it."""
        lattice, prior = self.lattice, self.prior(germline)
        amplified = np.c_[lattice.amplified, np.ones_like(lattice.amplified)]
        between = np.repeat(lattice.copies[lattice.links].mean(axis=1), BANDS, axis=0)
        copies = np.concatenate([lattice.copies, between, amplified])
        shared = (copies[:, None, :, None] == copies[None, :, None, :]).any(axis=(2, 3))
        subclonal = (copies % 1 == 0.5).any(axis=1) & (np.arange(len(copies)) < len(copies) - len(amplified))
        moves = prior * np.where(shared, 1, 0.4) * np.where(subclonal[:, None] & subclonal, 8, 1)
        transitions: Floats = BREAK * moves / moves.sum(axis=1, keepdims=True) + (1 - BREAK) * np.eye(len(prior))
        return transitions

    def amplification_blur(self) -> Floats:
        """Half the gap in logR between two amplified states."""
        totals = self.lattice.amplified
        return (self.mixture.logr(totals * AMPLIFICATION_STEP) - self.mixture.logr(totals)) / 2


def label_segments(sample: Calibrated, genome: Genome, edges: Ints) -> Labels:
    """Joins neighbours of one state and looks again, until every break stands."""
    while True:
        labels = _label(sample, genome, edges)
        edges = edges[edges_at(np.diff(labels.state) != 0, np.searchsorted(edges, sample.observations.bounds))]
        if len(edges) == len(labels.edges):
            return labels


def _label(sample: Calibrated, genome: Genome, edges: Ints) -> Labels:
    evidence, count = summarise(sample, edges), len(edges) - 1
    if genome.mixture.purity < CLEAR_BANDS:
        evidence = replace(evidence, homozygous_run=np.maximum(evidence.homozygous_run, _plainly_inherited(evidence)))
    germlines = np.array([stretch.germline for stretch in sample.observations.stretches])[evidence.stretch]
    labels = Labels(edges, np.empty(count, int), np.empty((count, 2), int), np.empty((count, 2)), *np.empty((2, count)))
    for germline in sorted(set(germlines.tolist())):
        rows = germlines == germline
        for column, values in zip(labels[1:], _label_germline(evidence.take(rows), genome, germline), strict=True):
            column[rows] = values
    return labels


def _plainly_inherited(evidence: Evidence) -> Floats:
    return np.where(np.isfinite(evidence.homozygous_run), evidence.curves[:, -1] - 2, -np.inf)


def _label_germline(evidence: Evidence, genome: Genome, germline: int) -> tuple[Floats | Ints, ...]:
    mixture, lattice = genome.mixture, genome.lattice
    by_fraction = evidence.subclonal(mixture, lattice, germline).astype(float)
    by_fraction = by_fraction.reshape(-1, len(FRACTIONS) // BANDS, len(evidence.logr))
    top = by_fraction.max(axis=1, keepdims=True)
    by_fraction = np.exp(by_fraction - top)
    amplified = evidence.depth(mixture, lattice.amplified[:, None], germline, genome.amplification_blur()[:, None])
    parts = evidence.clonal(mixture, lattice, germline), top[:, 0] + np.log(by_fraction.mean(axis=1)), amplified
    loglik = np.concatenate([*parts[:2], parts[2] + evidence.any_angle()]).T
    state, posteriors = _decode(loglik, evidence.stretch, genome, germline)

    segments, clonal, links = np.arange(len(state)), len(lattice.copies), len(by_fraction)
    first, second = np.repeat(lattice.copies[lattice.links], BANDS, axis=0).transpose(1, 0, 2)
    altered_end = _alteration(second, genome, germline) >= _alteration(first, genome, germline)
    named = np.concatenate([lattice.copies, np.where(altered_end[:, None], second, first), np.full((len(amplified), 2), -1)])
    posterior = (posteriors * (named == named[state, None]).all(axis=2)).sum(axis=1).clip(max=1)
    copies, mean_copies, cell_fraction = named[state], named[state].astype(float), np.ones(len(state))

    rows = segments[(state >= clonal) & (state < clonal + links)]
    link = state[rows] - clonal
    weights = by_fraction[link, :, rows]
    fraction = (weights * FRACTIONS.reshape(BANDS, -1)[link % BANDS]).sum(axis=1) / weights.sum(axis=1)
    mean_copies[rows] = first[link] + fraction[:, None] * (second[link] - first[link])
    cell_fraction[rows] = np.where(altered_end[link], fraction, 1 - fraction)

    high = state >= clonal + links
    if high.any():
        mean_copies[high] = copies[high] = _amplified_copies(evidence.take(high), genome, germline)
    return state, copies, mean_copies, cell_fraction, posterior


def _decode(loglik: Floats, stretch: Ints, genome: Genome, germline: int) -> tuple[Ints, Floats]:
    prior, transitions = genome.prior(germline), genome.transitions(germline)
    emission, nothing = Emission.from_log(loglik), Emission.from_log(np.zeros((1, len(prior))))
    chains = [
        Chain(emission._replace(rows=rows), nothing._replace(rows=np.zeros_like(rows)), prior, transitions)
        for rows in np.split(emission.rows, np.flatnonzero(np.diff(stretch)) + 1)
    ]
    path = np.concatenate([chain.best_path() for chain in chains]).astype(int)
    return path, np.concatenate([chain.posteriors().states for chain in chains])


def _alteration(copies: Ints, genome: Genome, germline: int) -> Floats:
    """Distance from the genome's balanced base. A subclone is named after the end of its link that lies further."""
    doubled = genome.shares[genome.lattice.copies[:, 0] >= 2].sum() > 0.5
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
