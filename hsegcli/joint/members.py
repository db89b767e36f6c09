"""A patient's samples on the pieces that they share, each phased by the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.infer.call import Support, support, with_baselines
from hsegcli.infer.choose import Choice
from hsegcli.infer.chosen import Chosen
from hsegcli.infer.fit import Segmented, make_score
from hsegcli.joint import phase
from hsegcli.joint.breaks import Axis, Pieces, nearest_starts, pieces_of, shared_starts
from hsegcli.joint.trunk import Relation, Trunk, kin_of
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.score import Score
from hsegcli.model.segments import Summaries
from hsegcli.options import Options
from hsegcli.results.profile import Profile


class Alone(NamedTuple):
    sample: Segmented
    profile: Profile
    choice: Choice


@dataclass(frozen=True)
class Member:
    """One sample on the pieces that the patient's samples share."""

    alone: Alone
    pieces: Pieces
    leans: phase.Leans  # of its own pieces

    @property
    def options(self) -> Options:
        return self.alone.sample.options

    @cached_property
    def plain(self) -> Summaries:
        return self.alone.sample.summaries(self.pieces.edges)

    @cached_property
    def phased(self) -> Summaries:
        return self.phased_with(CONSTANTS.mirrored)

    def phased_with(self, mirrored_share: float) -> Summaries:
        if not self.leans.sized or np.isinf(self.leans.variance).all():
            return self.plain
        own = 1 if self.plain.phased is None else self.plain.phased
        return replace(self.plain, phased=own * self.leans.likelihood(mirrored_share))

    def score(self, pieces: Summaries) -> Score:
        return make_score(self.alone.sample, pieces)

    def support(self, chosen: Chosen, count: int) -> Support:
        """On all `count` shared pieces. Those in which the sample has no observation support every state alike."""
        own = support(with_baselines(self.phased, chosen)[0], chosen)
        states = np.ones((count, own.states.shape[1]))
        subclonal = np.zeros(count)
        states[self.pieces.shared], subclonal[self.pieces.shared] = own
        return Support(states, subclonal)

    def with_kin(self, trunk: Trunk, beliefs: Floats, relation: Relation, subclonal: Floats) -> Summaries:
        rows = self.pieces.shared
        expected = trunk.expected(beliefs)[rows]
        return replace(self.phased, kin=kin_of(beliefs[rows], expected, relation, subclonal[rows], self.plain.rows))


class Shared(NamedTuple):
    axis: Axis
    starts: Ints  # of the pieces
    called: Mask  # whether some sample, fitted alone, changed its state there
    members: list[Member]  # the lead first

    def germlines(self) -> Ints:
        """Each piece's inherited copies, by the first member that has observations in it."""
        germlines = np.full(len(self.starts), 2)
        for member in reversed(self.members):
            germlines[member.pieces.shared] = member.alone.choice.chosen.germlines(member.plain)
        return germlines


def share(samples: Sequence[Alone]) -> Shared:
    tracks = [alone.sample.track for alone in samples]
    axis = Axis([alone.sample.source.sites for alone in samples])
    called = np.concatenate([axis.starts(alone.profile.segments) for alone in samples])
    starts = shared_starts(axis, tracks, called)
    inputs = [phase.heterozygotes(axis, alone.sample.source, alone.profile) for alone in samples]
    members = []
    for alone, track, leans in zip(samples, tracks, phase.leans(inputs, starts), strict=True):
        pieces = pieces_of(axis.keys(track.observations.sites), starts)
        members.append(Member(alone, pieces, leans.take(pieces.shared)))
    return Shared(axis, starts, nearest_starts(starts, called), members)
