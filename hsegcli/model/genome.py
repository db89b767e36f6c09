"""One fit as a model of the genome: how each state looks in the sample, how common it is, and what follows it.

States are numbered as the lattice's clonal ones, then the bands of each link, then the amplified ones.
"""

from dataclasses import dataclass

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model.lattice import AMPLIFICATION_STEP, BANDS, Lattice
from hsegcli.model.mixture import Mixture
from hsegcli.model.settings import SearchModel

SHORT_SHARE = 0.3  # of segments, whose states stray further than the genome's shares say
AMPLIFIED_SHARE = 0.03
BOTH_ALLELES = 0.4  # a break that changes both alleles, against one that changes one
SUBCLONE_RUNS_ON = 8.0  # a subclonal segment after another, against after a clonal one
NEVER = 1e-200  # not 0, so that every state has a logarithm


@dataclass(frozen=True)
class Genome:
    mixture: Mixture
    lattice: Lattice
    shares: Floats  # of the clonal states
    model: SearchModel
    pure: bool  # so that a lost allele looks just like an inherited homozygous run

    def prior(self, germline: int) -> Floats:
        lattice, clonal = self.lattice, self._clonal_prior(germline)
        possible = (lattice.copies[lattice.links, 1] == 0).all(axis=1) | (germline == 2)
        links = self.model.subclonal_share * possible * np.einsum("j,jl->l", clonal, lattice.link_shares())
        amplified = np.full_like(lattice.amplified, AMPLIFIED_SHARE) / len(lattice.amplified)
        prior: Floats = np.concatenate([clonal, np.repeat(links / BANDS, BANDS), amplified]) + NEVER
        return prior / float(prior.sum())

    def _clonal_prior(self, germline: int) -> Floats:
        shares, (major, minor) = self.shares, self.lattice.copies.T
        if germline == 1:  # one parent's chromosome takes the copies of either allele
            either = np.bincount(major, shares) + np.bincount(minor, shares, major.max() + 1)
            shares = np.where(minor == 0, either[major] / 2 + 1e-4, NEVER)
        prior: Floats = (1 - SHORT_SHARE) * shares / shares.sum() + SHORT_SHARE * self.lattice.short_prior(shares)
        return prior

    def transitions(self, germline: int, states: Ints) -> Floats:
        """From one segment to the next, among these states."""
        lattice, change = self.lattice, self.model.break_probability
        between = np.repeat(lattice.copies[lattice.links].mean(axis=1), BANDS, axis=0)
        amplified = np.c_[lattice.amplified.round(), np.ones_like(lattice.amplified)]
        alleles = np.concatenate([lattice.copies, between, amplified])[states].T
        shared = np.any([before[:, None] == after for before in alleles for after in alleles], axis=0)
        subclonal = (alleles % 1 > 0).any(axis=0)
        moves = self.prior(germline)[states] * np.where(shared, 1, BOTH_ALLELES)
        moves *= np.where(subclonal[:, None] & subclonal, SUBCLONE_RUNS_ON, 1)
        transitions: Floats = change * moves / moves.sum(axis=1, keepdims=True) + (1 - change) * np.eye(len(states))
        return transitions

    def logr(self, copies: Floats, germline: Ints) -> Floats:
        """Of segments with these (major, minor) copies."""
        total = copies.sum(axis=1)
        return np.where(germline == 2, self.mixture.logr(total, 2), self.mixture.logr(total, 1))

    def amplification_blur(self) -> Floats:
        """Half the gap in logR between two amplified states."""
        totals = self.lattice.amplified
        return (self.mixture.logr(totals * AMPLIFICATION_STEP) - self.mixture.logr(totals)) / 2
