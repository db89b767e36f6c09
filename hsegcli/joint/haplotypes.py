"""The samples' segments side by side, as copies of haplotypes A and B."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.joint.breaks import Axis
from hsegcli.joint.members import Member
from hsegcli.model.constants import CONSTANTS
from hsegcli.results.profile import Profile
from hsegcli.runs import edges_at, nearest, run_of, run_sums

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
    samples = list(zip(members, profiles, strict=True))
    first, last = _spans(axis, len(starts), members)
    filled = np.flatnonzero(last > 0)
    numbers = np.array([_segment_numbers(*sample, len(starts))[filled] for sample in samples])  # samples by pieces
    edges = edges_at(np.count_nonzero(np.diff(numbers), axis=0) > 0, np.zeros(1, int))
    first, last = first[filled[edges[:-1]]], last[filled[edges[1:] - 1]]

    columns = []
    for (member, profile), own in zip(samples, numbers, strict=True):
        odds, measured = (run_sums(values, edges) for values in _odds_of_a(member, profile, own, filled))
        columns.append(_column(profile, own[edges[:-1]], odds >= 0, measured > 0))
        _take_exact_ends(axis, profile, own[edges[:-1]], first, last)
    copies, cell_fraction, haploid, measured = (np.stack(own, axis=1) for own in zip(*columns, strict=True))

    imbalance = copies[:, :, 0] - copies[:, :, 1]
    b_is_major = imbalance[np.arange(len(copies)), (imbalance != 0).argmax(axis=1)] < 0
    copies[b_is_major] = copies[b_is_major, :, ::-1]
    germline = np.where(haploid.any(axis=1, keepdims=True), (1, 0), (1, 1))
    return Aligned(first, last, germline, copies, cell_fraction, (measured | haploid).any(axis=1))


def _column(profile: Profile, numbers: Ints, major_is_a: Mask, measured: Mask) -> tuple[Ints, Floats, Mask, Mask]:
    """One sample's copies, cell fractions, haploid rows and measured rows, given its segment in each row."""
    states = np.array([(segment.major, segment.minor) for segment in profile.segments])[numbers]
    copies = np.where(major_is_a[:, None], states, states[:, ::-1])
    copies[numbers == MISSING] = MISSING
    cell_fraction = np.array([segment.cell_fraction for segment in profile.segments])[numbers]
    return copies, cell_fraction, np.isnan(profile.fitted[numbers, 1]) & (numbers != MISSING), measured


def _take_exact_ends(axis: Axis, profile: Profile, numbers: Ints, first: Ints, last: Ints) -> None:
    """Where two of the sample's segments meet base to base, as at a structural variant, so do the rows."""
    starts = axis.starts(profile.segments)
    for row in np.flatnonzero((np.diff(numbers) == 1) & (numbers[:-1] != MISSING)).tolist():
        left, right = profile.segments[numbers[row]], profile.segments[numbers[row + 1]]
        if (left.chrom, left.end + 1) == (right.chrom, right.start):
            last[row], first[row + 1] = starts[numbers[row + 1]] - 1, starts[numbers[row + 1]]


def _spans(axis: Axis, count: int, members: Sequence[Member]) -> tuple[Ints, Ints]:
    """The keys of each shared piece's first and last locus in any sample. The last is 0 if it has none."""
    first = np.full(count, np.iinfo(np.int64).max)
    last = np.zeros(count, np.int64)
    for member in members:
        sample, pieces = member.alone.sample, member.pieces
        keys, loci = axis.keys(sample.source.sites), sample.track.observations.loci[pieces.edges]
        first[pieces.shared] = np.minimum(first[pieces.shared], keys[loci[:-1]])
        last[pieces.shared] = np.maximum(last[pieces.shared], keys[loci[1:] - 1])
    return first, last


def _segment_numbers(member: Member, profile: Profile, count: int) -> Ints:
    """For each shared piece, the sample's segment that covers it, with or without a locus in it."""
    loci = member.alone.sample.track.observations.loci[member.pieces.edges]
    segment_edges = np.cumsum([0, *(segment.loci for segment in profile.segments)])
    numbers = np.full(count, MISSING)
    numbers[member.pieces.shared] = run_of((loci[:-1] + loci[1:]) // 2, segment_edges)
    before, after = nearest(numbers != MISSING, np.zeros(count, int))
    return np.where((before >= 0) & (after >= 0) & (numbers[before] == numbers[after]), numbers[before], MISSING)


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
