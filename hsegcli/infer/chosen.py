"""The hypothesis under which segments are called, and what the whole genome says of each one's state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Hypothesis, Mixture
from hsegcli.model.lattice import Lattice
from hsegcli.model.score import Karyotype, Score
from hsegcli.model.segments import Summaries
from hsegcli.model.terms import AllelicTerm
from hsegcli.signal.track import Track

NEVER = 1e-30  # not 0, so that every state has a logarithm


@dataclass(frozen=True)
class Chosen:
    score: Score
    hypothesis: Hypothesis

    @property
    def lattice(self) -> Lattice:
        return self.score.lattice

    @property
    def track(self) -> Track:
        return self.score.track

    @cached_property
    def mixture(self) -> Mixture:
        return Mixture._make(map(float, self.score.mixture(self.hypothesis)))

    @cached_property
    def karyotype(self) -> Karyotype:
        return self.score.karyotype(self.hypothesis)

    def germlines(self, segments: Summaries) -> Ints:
        """The copies of each segment that the patient was born with."""
        germlines: Ints = np.array([stretch.germline for stretch in self.track.observations.stretches])
        return germlines[segments.stretch]

    def allelic_likelihood(self, segments: Summaries, copies: Floats | Ints) -> Floats:
        """Segments by these (major, minor) copies."""
        term = AllelicTerm(segments, self.track.alleles)
        bands = term.at(term.steady(self.hypothesis.allelic_error), self.mixture.minor_fraction(copies))
        return bands + term.homozygous(self.hypothesis.long_runs)[:, None]

    def clonal_prior(self, germline: int) -> Floats:
        usual = (1 - CONSTANTS.short_states) * self.karyotype.shares
        shares = usual + CONSTANTS.short_states * self.lattice.short_shares
        if germline == 2:
            return shares
        major, minor = self.lattice.copies.T  # one parent's chromosome takes the copies of either allele
        either = np.bincount(major, shares) + np.bincount(minor, shares, major.max() + 1)
        return np.where(minor == 0, either[major] / 2, NEVER)

    def prior(self, germline: int) -> Floats:
        """Of the lattice's states, and last of being amplified beyond them."""
        lattice, rate, fractions = self.lattice, self.karyotype.subclonal, self.karyotype.fractions
        clonal = self.clonal_prior(germline)
        possible = (lattice.copies[lattice.links, 1] == 0).all(axis=1) | (germline == 2)
        by_end = rate * possible[:, None] * clonal[lattice.links] * lattice.steps
        mixtures = by_end @ np.array([fractions, fractions[::-1]])
        amplified = CONSTANTS.amplified * lattice.amplifications
        prior = np.concatenate([(1 - rate) * clonal, mixtures.ravel(), [amplified]]) + NEVER
        return prior / prior.sum()
