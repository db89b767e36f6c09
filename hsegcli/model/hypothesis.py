"""A hypothesis about a sample, and what each state looks like under it."""

from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.states import MAX_COPIES, mixed_copies


class Hypothesis(NamedTuple):
    """Each field is a number, or an array with one value for each of many hypotheses."""

    purity: Any
    ploidy: Any  # the tumour cells' mean copies, as the sample's mean signal gives them
    compression: Any  # logR gained when the DNA doubles
    saturation: Any  # how fast that gain shrinks as the signal grows
    bend: Any  # how far an array's bands at a quarter are moved towards balance
    depth_error: Any  # the scale of a long segment's bias in logR
    allelic_error: Any  # the same for its allelic angle
    long_runs: Any  # the share of segments that are long inherited runs of homozygosity


def doubled(purity: float, ploidy: float) -> tuple[float, float]:
    """The purity and ploidy at which a genome's doubling gives the same signals."""
    return purity / (2 - purity), 2 * ploidy


class Genomes(NamedTuple):
    """What each of several hypotheses says of the segments."""

    purity: Floats
    copies: Floats  # by segments by (major, minor), in the average tumour cell
    subclonal: Floats  # by segments: the chance that those copies are a mixture's, and not a mean over doubts
    fractions: Floats  # by the lattice's FRACTIONS: the prior of a clone's
    germline: Ints | int = 2  # by segments alone


class Mixture(NamedTuple):
    """The cells and stray DNA of a sample. Fields may be arrays that broadcast against the states."""

    purity: Any
    psi: Any  # the copies a cell at which logR is 0
    compression: Any = 1.0
    saturation: Any = 0.0
    bend: Any = 0.0
    leak: float = 0.0  # the share of the normal's DNA that is the tumour sample's
    contamination: float = 0.0  # the share of the tumour sample's DNA that is a stranger's

    def logr(self, total: Any, germline: Any = 2) -> Floats:
        """c x / (1 + s x), where x = log2((α total + (1 - α) germline) / ψ)."""
        ratio = np.maximum(mixed_copies(total, self.purity, germline), CONSTANTS.background) / self.psi
        if self.contamination:
            ratio = ratio + self.contamination * (germline / 2 - ratio)
        if self.leak:
            ratio = ratio / (1 - self.leak + self.leak * ratio * 2 / germline)
        doublings = np.log2(ratio)
        return self.compression * doublings / (1 + self.saturation * np.maximum(doublings, -2))

    def total(self, logr: Floats, germline: int = 2) -> Floats:
        """The copies that give this logR."""
        totals = np.geomspace(1, MAX_COPIES + 1, 400) - 1
        return np.interp(logr, self.logr(totals, germline), totals)

    def minor_fraction(self, copies: Floats | Ints) -> Floats:
        """f + 16 bend f (1/2 - f), where f = (α minor + 1 - α) / (α total + 2 (1 - α)).

        The last axis of `copies` is (major, minor).
        """
        major = mixed_copies(copies[..., 0], self.purity, 1) + 1e-9
        minor = mixed_copies(copies[..., 1], self.purity, 1) + 1e-9
        true = minor / (major + minor)
        return true + 16 * self.bend * true * (0.5 - true)
