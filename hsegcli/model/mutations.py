"""The somatic mutations' term of the score: the likelihood of their reads, given the segments' copies.

    term = Σ_i ω log Σ_c β_c Σ_k w_ck P(reads of call i | it is of kind k, and was called)

A mutation on x copies of the average tumour cell is in the share α x / (α total + (1 - α) germline) of the DNA, where a
segment's copies are its posterior means under the hypothesis. Each `Kind` is a distribution of x. The neutral tail's
cell fraction f has the density 1/f², and an artefact's share of the reads falls off exponentially.

The kinds' shares w are an urn that starts from `mutation_kinds`, and which each call joins in turn. There is one urn
for each fraction c that the mutations' clone may have, and one without a clone. The belief β in an urn starts as the
copy-number clones have it, so a clone that copy number has paid for is free. It is updated as the weights of the kinds
of karyotype are in score.py.

The n scored calls are spread evenly over the scored segments, and each weighs ω = (1 + (n / `most_calls`)²)^-½. So ten
calls count in full, and any number for at most 240.

With calls, `flat_tumour` of the karyotypes have no event, and "no tumour" must explain the calls as artefacts or
inherited. A purity from calls alone is given from `least_flat_purity`. A homozygous deletion must explain its calls as
false.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model._mutations import run_urns
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Genomes
from hsegcli.model.lattice import FRACTIONS
from hsegcli.model.somatic_reads import LEAST_CALLED, SHARES, STEPS, ReadModel, place_of_share
from hsegcli.model.states import mixed_copies
from hsegcli.signal.alleles import tilt

CELLS = np.arange(1, 100) / 100  # the cell fractions that a subclonal mutation may have
SCORED_CALLS = 400
SCORED_MULTIPLICITY = 8
TILTS, TILT_PRIOR = (-1, 0, 1), (0.25, 0.5, 0.25)  # multiples of `call_bias` that are summed over
GOLDEN = (5**0.5 - 1) / 2


class Kind(IntEnum):
    EARLY = 0  # clonal, on every copy of one parent's chromosome
    BETWEEN = 1  # clonal, on any number of them
    LATE = 2  # clonal, on one copy
    GERMLINE = 3  # inherited, and missed by the caller
    FALSE = 4  # an artefact
    TAIL = 5  # of neutral growth
    OTHER_CLONE = 6  # in any of the copy-number clones, or a new one
    CLONE = 7  # in the urn's own clone


class Peaks(NamedTuple):
    """Hypotheses by segments by peaks."""

    kinds: Ints  # by peaks alone
    copies: Floats  # that carry the mutation, in the average tumour cell
    dna: Floats  # the share of the sample's that does. The first peak is that of one copy.
    shares: Floats  # of each kind's mutations


class Mix(NamedTuple):
    """What the calls say of the kind of one more."""

    kinds: Floats  # their shares, among the calls
    clones: Floats  # by FRACTIONS: the part of the calls that is in each; these are the two kinds of clone
    reads: ReadModel  # with the calls' own bias


def peaks_of(genomes: Genomes, most: int) -> Peaks:
    """Multiplicities go up to `most`. An early mutation where a subclone has changed its chromosome changes with it."""
    purity, copies, mixed = genomes.purity[:, None, None], genomes.copies, genomes.subclonal[..., None]
    total = copies.sum(axis=-1, keepdims=True)
    one = np.ones_like(total)
    whole = one * np.arange(1, most + 1, dtype=np.float32)
    germline = one * np.asarray(genomes.germline, np.float32)[..., None]

    beyond = copies.clip(max=most)[..., None] - whole[..., None, :]  # by parents by multiplicities
    on_all = (1 - np.abs(beyond)).clip(min=0).sum(axis=-2)
    on_some = (1 + beyond).clip(0, 1).sum(axis=-2)
    kept = (copies / FRACTIONS[0]).clip(max=1)  # a parent's chromosome that no cell has carries nothing
    by_kind = [  # the copies that carry it in a tumour cell and in a normal one, and its weight
        (np.c_[whole, copies], 0, np.c_[(1 - mixed) * on_all, mixed * kept]),
        (whole, 0, on_some),
        (one, 0, one),
        (np.c_[copies, total], np.c_[one, one, germline], np.c_[germline - 1, germline - 1, one]),
    ]
    carrying = np.concatenate([mixed_copies(tumour, purity, normal) for tumour, normal, _ in by_kind], axis=-1)
    shares = [weights / (weights.sum(axis=-1, keepdims=True) + 1e-9) for _, _, weights in by_kind]
    return Peaks(
        kinds=np.repeat(np.arange(len(shares), dtype=np.int32), [part.shape[-1] for part in shares]),
        copies=np.concatenate([tumour for tumour, _, _ in by_kind], axis=-1),
        dna=(carrying / (mixed_copies(total, purity, germline) + 1e-6)).clip(max=1),
        shares=np.concatenate(shares, axis=-1, dtype=np.float32),
    )


def tail_prior() -> Floats:
    """By CELLS. Under growth without selection, the mutations in over a share f of its cells go as 1/f - 1."""
    return CELLS**-2 / (CELLS**-2).sum()


def artefact_prior(mean: float) -> Floats:
    """By SHARES: damage and mismapping seldom reach many of the reads."""
    return np.exp(-SHARES / mean) * STEPS / mean


def spread_evenly(count: int, most: int) -> Ints:
    """At most so many rows, in an order of which every beginning covers the genome."""
    return np.argsort(np.arange(count) * GOLDEN % 1, kind="stable")[:most]


@dataclass(frozen=True)
class MutationTerm:
    """Of calls that pass the threshold, in the order in which they join the urns."""

    reads: ReadModel
    alt: Ints
    depth: Ints
    segment: Ints  # int32
    genotyped: bool  # whether a normal has vetted them

    def __call__(self, genomes: Genomes) -> Floats:
        """Hypotheses by calls: the log-likelihood of each, given those before it."""
        gains = np.array([gain for gain, _, _ in self._runs(genomes)], float)
        so_far = np.logaddexp.reduce(np.log(TILT_PRIOR)[:, None, None] + gains.cumsum(axis=2))
        return np.diff(so_far, prepend=0)

    def mix(self, genome: Genomes) -> Mix:
        """Under one hypothesis, and at the likeliest of TILTS."""
        runs = list(self._runs(genome))
        best = int(np.argmax(np.log(TILT_PRIOR) + [gain.sum() for gain, _, _ in runs]))
        _, belief, shares = runs[best]
        kinds = shares @ belief
        clones = (belief * shares[Kind.CLONE])[:-1] + kinds[Kind.OTHER_CLONE] * genome.fractions[0]
        return Mix(kinds, clones, replace(self.reads, bias=self.reads.bias + TILTS[best] * CONSTANTS.call_bias))

    def _runs(self, genomes: Genomes) -> Iterator[tuple[Floats, Floats, Floats]]:
        """For each of TILTS."""
        peaks = peaks_of(genomes, int(np.clip(np.ceil(genomes.copies.max()), 1, SCORED_MULTIPLICITY)))
        fractions = genomes.fractions.astype(np.float32)
        no_clone = CONSTANTS.no_clone * len(FRACTIONS) * fractions.min(axis=1, keepdims=True)
        beliefs = np.c_[(1 - no_clone) * fractions, no_clone]
        for step in TILTS:
            places = place_of_share(tilt(peaks.dna, step * CONSTANTS.call_bias))
            yield run_urns(self, peaks, places, np.sqrt(FRACTIONS, dtype=np.float32), fractions, beliefs)

    @property
    def weight(self) -> float:
        """ω. The calls share the model's errors, so however many there are, they count for under `most_calls`."""
        return CONSTANTS.most_calls / float(np.hypot(CONSTANTS.most_calls, len(self.alt)))

    @property
    def counts(self) -> Floats:
        """With which an urn starts."""
        counts = np.array(CONSTANTS.mutation_kinds, np.float32)
        counts[Kind.GERMLINE] += CONSTANTS.unvetted * (not self.genotyped)
        return counts

    @cached_property
    def likelihood(self) -> Floats:
        """Calls by SHARES, given that it was called."""
        return self._of_reads / self._called.clip(min=LEAST_CALLED)

    @cached_property
    def tail(self) -> Floats:
        """Calls by the SHARES that one copy in every cell would have."""
        places = place_of_share(CELLS[:, None] * SHARES).round().astype(int)
        priors = np.zeros((len(SHARES), len(SHARES)), np.float32)
        np.add.at(priors, (places, np.arange(len(SHARES))), tail_prior()[:, None])
        return self.density(priors)

    @cached_property
    def false(self) -> Floats:
        """Of an artefact; a few may have any share."""
        densities = self.density(np.c_[artefact_prior(CONSTANTS.artefact_share), STEPS])
        return (densities @ [1 - CONSTANTS.wild_calls, CONSTANTS.wild_calls]).astype(np.float32)

    def density(self, priors: Floats) -> Floats:
        """Calls by priors over SHARES, given that it was called."""
        priors = priors.astype(np.float32)
        return self._of_reads @ priors / (self._called @ priors)

    @cached_property
    def without_tumour(self) -> float:
        """The log-likelihood if every call is an artefact, of any of three sizes, or inherited."""
        artefacts = [artefact_prior(CONSTANTS.artefact_share * size) for size in (0.5, 1, 2)]
        return self.loglik_of(np.c_[self.density(np.array(artefacts).T), self._inherited, self.false])

    @property
    def deletion_odds(self) -> Floats:
        """How much likelier each call is where the tumour has no copy, and so must be false, than where it has one."""
        of_false, of_inherited = self.counts[[Kind.FALSE, Kind.GERMLINE]]
        untrue = (of_false * self.false + of_inherited * self._inherited.mean(axis=1)) / (of_false + of_inherited)
        share = (of_false + of_inherited) / self.counts.sum()
        return untrue / (share * untrue + (1 - share) * self.density((STEPS * (1 - SHARES))[:, None])[:, 0])

    @property
    def _inherited(self) -> Floats:
        """Calls by heterozygous and homozygous, in normal cells."""
        return self.likelihood[:, place_of_share(np.array([0.5, 1])).round().astype(int)]

    def loglik_of(self, densities: Floats) -> float:
        """Of calls by any other kinds, in one urn that starts with one call."""
        counts = np.full(densities.shape[1], 1 / densities.shape[1])
        loglik = 0.0
        for by_kind in densities:
            joint = counts * by_kind
            loglik += np.log(joint.sum() / counts.sum())
            counts += self.weight * joint / joint.sum()
        return self.weight * float(loglik)

    @cached_property
    def _of_reads(self) -> Floats:
        return self.reads.likelihood(self.alt, self.depth)

    @cached_property
    def _called(self) -> Floats:
        return self.reads.called(self.depth)
