"""What a state looks like in a given sample: the mixture of tumour cells, normal cells and stray DNA."""

from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Floats
from hsegcli.model.states import mixed_copies

BACKGROUND = 0.1  # copies a cell below which signal may be stray: mismapped reads, cross-hybridisation
RELATIVE_TOLERANCE = 3.0  # times the tolerance, for each doubling away from a logR of 0


class Mixture(NamedTuple):
    """Each field is a number, or an array of candidates that broadcasts against the states."""

    purity: Any
    psi: Any  # the copies a cell at which logR is 0
    compression: Any = 1.0
    saturation: Any = 0.0  # how fast the compression grows with the signal
    logr_tolerance: Any = 0.0
    allelic_tolerance: Any = 0.0
    leak: float = 0.0  # the share of the normal's DNA that is the tumour sample's
    contamination: float = 0.0  # the share of the tumour sample's DNA that is a stranger's

    def logr(self, total: Any, germline: int = 2) -> Floats:
        ratio = np.maximum(mixed_copies(total, self.purity, germline), BACKGROUND) / self.psi
        if self.contamination:
            ratio = ratio + self.contamination * (germline / 2 - ratio)
        if self.leak:
            ratio = ratio / (1 - self.leak + self.leak * ratio * 2 / germline)
        doublings = np.log2(ratio)
        logr: Floats = self.compression * doublings / (1 + self.saturation * np.maximum(doublings, -2))
        return logr

    def floor(self) -> Floats:
        """All logR below this means the same."""
        floor: Floats = self._replace(purity=1.0).logr(0)
        return floor

    def total(self, logr: Floats, germline: int = 2) -> Floats:
        """The copies that give this logR."""
        totals = np.geomspace(1, 1001, 400) - 1
        return np.interp(logr, self.logr(totals, germline), totals)

    def logr_variance(self, total: Any, germline: int = 2) -> Floats:
        """How far a long segment may stray from `logr`: more at extreme levels, and most where no DNA is left."""
        copies = np.maximum(mixed_copies(total, self.purity, germline), BACKGROUND)
        variance: Floats = self.logr_tolerance**2 * (
            1 + (RELATIVE_TOLERANCE * self.logr(total, germline) / self.compression) ** 2
        )
        return variance + (0.4 * self.compression) ** 2 * (BACKGROUND / copies) ** 4

    def minor_fraction(self, major: Any, minor: Any) -> Floats:
        low, high = (mixed_copies(copies, self.purity, 1) + 1e-9 for copies in (minor, major))
        fraction: Floats = np.minimum(low, high) / (low + high)
        return fraction
