"""Calls against the genome's base: two copies, or four after a doubling. No evidence is `unknown`."""

from typing import Any, NamedTuple, Self

from hsegcli.options import Sex
from hsegcli.results.profile import Call, Result, Segment
from hsegcli.results.segments import event_kind, is_doubled, is_single_copy


class Baseline(NamedTuple):
    """What one sample's segments are measured against."""

    copies: int  # of an autosome
    sex: Sex | None
    tumour_seen: bool

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(4 if is_doubled(result.segments) else 2, result.summary.sex, result.summary.tumour_seen)

    def call(self, segment: Segment) -> Call:
        """Of the segment's first state. A gain shows even without a purity, as its copies are then a lower bound."""
        base = self.copies // 2 if is_single_copy(segment, self.sex) else self.copies
        if segment.total > 2 * max(base, 2):
            return "amplification"
        if segment.total > base:
            return "gain"
        if not self.tumour_seen:
            return "unknown"
        if segment.total == 0:  # which is normal of a woman's Y
            return "unknown" if event_kind(segment, self.sex) == "normal" else "homozygous_deletion"
        return "loss" if segment.total < base else "neutral"

    def loh(self, segment: Segment) -> bool | None:
        """Whether one of two alleles is gone, at any number of copies; None if that is not known."""
        if self.call(segment) == "unknown" or not self.tumour_seen:
            return None
        if is_single_copy(segment, self.sex):
            return False
        return segment.minor == 0 if segment.alleles_known or segment.total < 2 else None


def cells(row: Any) -> list[Any]:
    """A gene's or an arm's named tuple, as its table spells it."""
    return ["unknown" if name == "loh" and value is None else value for name, value in row._asdict().items()]
