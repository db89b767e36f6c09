"""The samples' segments side by side, as copies of haplotypes A and B."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.joint.breaks import Axis
from hsegcli.joint.members import Member
from hsegcli.model.constants import CONSTANTS
from hsegcli.results.profile import Profile
from hsegcli.runs import edges_at, run_of, run_sums

MISSING = -1


class Aligned(NamedTuple):
    """One row for each stretch over which no sample changes."""

    first: Ints  # the keys of its first and last locus
    last: Ints
    germline: Ints  # by haplotypes: the copies that the patient was born with
    copies: Ints  # by samples by haplotypes; MISSING where the sample has no locus
    cell_fraction: Floats  # by samples
    phased: Mask


def align(axis: Axis, starts: Ints, members: Sequence[Member], profiles: Sequence[Profile]) -> Aligned:
    """A is the major haplotype of the first sample that is imbalanced."""
    first, last = _spans(axis, len(starts), members)
    filled = np.flatnonzero(last > 0)
    numbers = np.array([_segment_numbers(axis, starts, profile)[filled] for profile in profiles]).T
    edges = edges_at(np.count_nonzero(np.diff(numbers, axis=0), axis=1) > 0, np.zeros(1, int))
    rows = len(edges) - 1

    copies, cell_fraction = np.full((rows, len(members), 2), MISSING), np.ones((rows, len(members)))
    germline, informed = np.ones((rows, 2), int), np.zeros(rows, int)
    for column, (member, profile) in enumerate(zip(members, profiles, strict=True)):
        own = numbers[edges[:-1], column]
        states = np.array([(segment.major, segment.minor) for segment in profile.segments])[own]
        odds, measured = _odds_of_a(member, profile, numbers[:, column], filled)
        states = np.where((run_sums(odds, edges) >= 0)[:, None], states, states[:, ::-1])
        copies[own != MISSING, column] = states[own != MISSING]
        cell_fraction[:, column] = np.array([segment.cell_fraction for segment in profile.segments])[own]
        germline[np.isnan(profile.fitted[own, 1]) & (own != MISSING), 1] = 0
        informed += run_sums(measured, edges) > 0

    imbalance = copies[:, :, 0] - copies[:, :, 1]
    b_is_major = imbalance[np.arange(rows), (imbalance != 0).argmax(axis=1)] < 0
    copies[b_is_major] = copies[b_is_major, :, ::-1]
    phased = (informed > 0) | (germline[:, 1] == 0)
    return Aligned(first[filled[edges[:-1]]], last[filled[edges[1:] - 1]], germline, copies, cell_fraction, phased)


def _spans(axis: Axis, count: int, members: Sequence[Member]) -> tuple[Ints, Ints]:
    """The keys of each shared piece's first and last locus in any sample. The last is 0 if it has none."""
    first, last = np.full(count, np.iinfo(np.int64).max), np.zeros(count, np.int64)
    for member in members:
        sample, pieces = member.alone.sample, member.pieces
        keys, loci = axis.keys(sample.source.sites), sample.track.observations.loci[pieces.edges]
        first[pieces.shared] = np.minimum(first[pieces.shared], keys[loci[:-1]])
        last[pieces.shared] = np.maximum(last[pieces.shared], keys[loci[1:] - 1])
    return first, last


def _segment_numbers(axis: Axis, starts: Ints, profile: Profile) -> Ints:
    """For each shared piece, the sample's segment that covers it."""
    loci = np.cumsum([0, *(segment.loci for segment in profile.segments)])
    observed = axis.keys(profile.signal.sites)
    first, last = run_of(observed[loci[:-1]], starts), run_of(observed[loci[1:] - 1], starts)
    pieces = np.arange(len(starts))
    numbers = run_of(pieces, first)
    return np.where((numbers >= 0) & (pieces <= last[numbers]), numbers, MISSING)


def _odds_of_a(member: Member, profile: Profile, numbers: Ints, filled: Ints) -> tuple[Floats, Floats]:
    """For each filled piece, its part of the log odds that the sample's major haplotype is A; and whether it has SNPs.

    The prior, that the sample favours the haplotype that the others favour, is shared among a segment's pieces.
    """
    places = np.searchsorted(filled, member.pieces.shared)
    own = numbers[places]
    imbalance = np.nan_to_num(0.5 - profile.fitted[own, 1])
    same, mirrored = member.leans.sides(imbalance[:, None])
    prior = np.log((1 - CONSTANTS.mirrored) / CONSTANTS.mirrored) / np.bincount(own)[own]
    odds, measured = np.zeros((2, len(filled)))
    odds[places] = member.leans.others * (np.log(same / mirrored)[:, 0] + prior)
    measured[places] = np.isfinite(member.leans.variance)
    return odds, measured
