"""The somatic mutations' term of the score: the likelihood of their reads, given the segments' copies.

    term = Σ_i ω log Σ_c β_c Σ_k w_ck P(reads of call i | it is of kind k, and was called)

A mutation on x copies of the average tumour cell is in the share α x / (α total + (1 - α) germline) of the DNA. Each
`Kind` is a distribution of x. The kinds' shares w are an urn, which each call joins in turn, and there is one urn for
each fraction c that the mutations' clone may have. The belief β in an urn starts as the copy-number clones have it, so
a clone that copy number has paid for is free. docs/method.md has it all.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model._mutations import run_urns
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.lattice import FRACTIONS
from hsegcli.model.somatic_reads import LEAST_CALLED, SHARES, STEPS, ReadModel, place_of_share
from hsegcli.model.states import mixed_copies

CELLS = np.arange(1, 100) / 100  # the cell fractions that a subclonal mutation may have
SCORED_CALLS = 400
SCORED_MULTIPLICITY = 8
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


class Genomes(NamedTuple):
    """What each of several hypotheses says of the segments."""

    purity: Floats
    copies: Floats  # by segments by (major, minor), in the average tumour cell
    subclonal: Floats  # by segments: the chance that those copies are a mixture's, and not a mean over doubts
    fractions: Floats  # by FRACTIONS: the prior of a clone's
    germline: Ints | int = 2  # by segments alone


class Peaks(NamedTuple):
    """Hypotheses by segments by peaks."""

    kinds: Ints  # by peaks alone
    copies: Floats  # that carry the mutation, in the average tumour cell
    places: Floats  # among SHARES
    shares: Floats  # of each kind's mutations
    one_copy: Floats  # by hypotheses and segments alone: the place of a late mutation


class Mix(NamedTuple):
    """What the calls say of the kind of one more."""

    kinds: Floats  # their shares, among the calls
    clones: Floats  # by FRACTIONS: the part of the calls that is in each; these are the two kinds of clone


def peaks_of(genomes: Genomes, most: int) -> Peaks:
    """Multiplicities go up to `most`. An early mutation where a subclone has changed its chromosome changes with it."""
    purity, copies, mixed = genomes.purity[:, None, None], genomes.copies, genomes.subclonal[..., None]
    germline = np.asarray(genomes.germline)[..., None]
    whole = np.arange(1, most + 1, dtype=np.float32)
    beyond = copies.clip(max=most)[..., None] - whole
    early = np.concatenate([(1 - mixed) * (1 - np.abs(beyond)).clip(0).sum(-2), mixed * (10 * copies).clip(max=1)], -1)
    between = (beyond + 1).clip(0, 1).sum(-2)
    total = copies.sum(-1, keepdims=True)
    inherited = np.concatenate([copies, total], -1)
    of_inherited = np.concatenate(np.broadcast_arrays(germline - 1 + 0 * total, germline - 1, 1), -1)
    by_kind = early, between, np.ones_like(total), of_inherited
    shares = np.concatenate([part / (part.sum(-1, keepdims=True) + 1e-9) for part in by_kind], -1)

    integers = np.broadcast_to(whole, between.shape)
    somatic = np.concatenate([integers, copies, integers, integers[..., :1]], -1)
    in_normal = np.concatenate(np.broadcast_arrays(1, 1, germline), -1)
    carrying = np.concatenate([purity * somatic, mixed_copies(inherited, purity, in_normal)], -1)
    places = place_of_share(carrying / (mixed_copies(total, purity, germline) + 1e-6))
    kinds = np.repeat(np.arange(len(by_kind), dtype=np.int32), [part.shape[-1] for part in by_kind])
    one_copy = np.ascontiguousarray(places[..., 0])
    return Peaks(kinds, np.concatenate([somatic, inherited], -1), places, shares.astype(np.float32), one_copy)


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
        """Hypotheses by calls: the log-likelihood."""
        return self._run(genomes)[0]

    def mix(self, genome: Genomes) -> Mix:
        """Under one hypothesis."""
        _, belief, shares = self._run(genome)
        kinds = shares @ belief
        return Mix(kinds, (belief * shares[Kind.CLONE])[:-1] + kinds[Kind.OTHER_CLONE] * genome.fractions[0])

    def _run(self, genomes: Genomes) -> tuple[Floats, Floats, Floats]:
        most = int(np.clip(np.ceil(genomes.copies.max()), 1, SCORED_MULTIPLICITY))
        fractions = genomes.fractions.astype(np.float32)
        no_clone = CONSTANTS.no_clone * len(FRACTIONS) * fractions.min(axis=1, keepdims=True)
        beliefs = np.c_[(1 - no_clone) * fractions, no_clone]
        return run_urns(self, peaks_of(genomes, most), np.sqrt(FRACTIONS, dtype=np.float32), fractions, beliefs)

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
        densities: Floats = self._of_reads @ priors / (self._called @ priors)
        return densities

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
        odds: Floats = untrue / (share * untrue + (1 - share) * self.density((STEPS * (1 - SHARES))[:, None])[:, 0])
        return odds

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
