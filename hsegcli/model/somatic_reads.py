"""The reads of a somatic call, by the share of the sample's DNA that carries it: beta-binomial, above a threshold.

They have the SNPs' mapping bias and spread. The threshold is the caller's, and is taken to lie where the calls stop.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.model.constants import CONSTANTS
from hsegcli.runs import sampled_quantile
from hsegcli.signal.alleles import tilt

SHARES = np.linspace(0, 1, 256) ** 2  # of the DNA, at which likelihoods are tabulated: finest where reads are fewest
STEPS = np.gradient(SHARES)
DEEPEST = 2000  # reads; more add nothing against the noise beyond counting
READ_ERROR = 0.002
LEAST_CALLED = 0.02  # a share that is called more seldom than this cannot account for the calls
ODD_CALLS = 0.02  # that may lie under the caller's threshold, as rescued hotspots do
HIGHEST_THRESHOLD = 10, 0.1  # reads, and their share. Calls that all lie higher were not cut off there.


def place_of_share(share: Floats) -> Floats:
    """Where a share lies among SHARES."""
    return (np.sqrt(share) * (len(SHARES) - 1)).clip(max=len(SHARES) - 1.001).astype(np.float32)


def capped(alt: Ints, depth: Ints) -> tuple[Ints, Ints]:
    """In proportion, to at most DEEPEST reads."""
    return np.ceil(alt * np.minimum(DEEPEST / depth, 1) - 1e-6).astype(int), np.minimum(depth, DEEPEST)


@dataclass(frozen=True)
class ReadModel:
    bias: float  # log odds in favour of the alt allele
    spread: float  # noise beyond counting, as an angle
    least_reads: int  # the caller's threshold
    least_share: float
    contamination: float = 0.0  # the share of the reads that is a stranger's

    @classmethod
    def of(cls, alt: Ints, depth: Ints, bias: float, spread: float, contamination: float = 0.0) -> ReadModel:
        """The threshold is where the calls stop. Mutations are mapped as SNPs are, and no more evenly."""
        least_reads = min(int(sampled_quantile(alt, ODD_CALLS)), HIGHEST_THRESHOLD[0])
        least_share = min(sampled_quantile(alt / depth, ODD_CALLS), HIGHEST_THRESHOLD[1])
        return cls(bias, max(spread, CONSTANTS.call_spread), least_reads, least_share, contamination)

    def threshold(self, depth: Ints) -> Ints:
        """The fewest alt reads of a call."""
        return np.maximum(self.least_reads, np.ceil(self.least_share * depth - 1e-6)).astype(int)

    def passes(self, alt: Ints, depth: Ints) -> Mask:
        return alt >= self.threshold(depth)

    def likelihood(self, alt: Ints, depth: Ints) -> Floats:
        """Calls by SHARES: the chance of so many alt reads."""
        of_alt, of_ref, of_both, factorial = self._log_rising(depth)
        orders = factorial[depth] - factorial[alt] - factorial[depth - alt] - of_both[depth]
        loglik = (of_alt[alt] + of_ref[depth - alt] + orders[:, None]).astype(np.float32)
        return np.exp(loglik.clip(min=-40))

    def likelihood_at(self, alt: Ints, depth: Ints, places: Floats) -> Floats:
        """Calls by these places among SHARES, each over its highest: so a call that fits none still has a likeliest."""
        of_alt, of_ref, _, _ = self._log_rising(depth)
        columns = places.round().astype(int)
        loglik = of_alt[:, columns][alt] + of_ref[:, columns][depth - alt]
        return np.exp((loglik - loglik.max(axis=1, keepdims=True)).clip(min=-40).astype(np.float32))

    def called(self, depth: Ints) -> Floats:
        """Depths by SHARES: the chance of reaching the threshold."""
        distinct, rows = np.unique(depth, return_inverse=True)
        threshold = np.minimum(self.threshold(distinct), distinct)
        missed = np.zeros((len(distinct), len(SHARES)))
        for alt in range(threshold.max(initial=0)):
            under = alt < threshold
            missed[under] += self.likelihood(np.full(under.sum(), alt), distinct[under])
        return (1 - missed).clip(min=1e-6).astype(np.float32)[rows]

    def _log_rising(self, depth: Ints) -> tuple[Floats, ...]:
        """With rows up to the next power of two, so that calls of like depth share the tables."""
        rows = 1 << int(depth.max(initial=1)).bit_length()
        return _log_rising(self.bias, self.spread, self.contamination, rows)


@lru_cache(maxsize=8)
def _log_rising(bias: float, spread: float, contamination: float, rows: int) -> tuple[Floats, ...]:
    """By k: log x (x + 1) ... (x + k - 1), for x the beta's two parameters, their sum, and 1."""
    precision = 1 / (4 * spread**2)
    shown = tilt((1 - contamination) * SHARES, bias).clip(READ_ERROR, 1 - READ_ERROR)
    starts = precision * shown, precision * (1 - shown), precision, 1
    logs = (np.log(np.add.outer(np.arange(rows), start)) for start in starts)
    return tuple(np.cumsum(terms, axis=0) - terms for terms in logs)
