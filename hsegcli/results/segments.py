"""What follows from a list of segments: the state of most cells, doubling, ploidy and kinds of event."""

from collections.abc import Iterable

import numpy as np

from hsegcli.chromosomes import canonical, is_autosome
from hsegcli.model import states
from hsegcli.options import Sex
from hsegcli.results.profile import Segment

AMPLIFIED = 7  # total copies


def in_most_cells(segments: Iterable[Segment]) -> list[Segment]:
    """The segments, each with its commoner state first."""
    return [segment if segment.cell_fraction >= 0.5 else segment.in_other_cells() for segment in segments]


def is_doubled(segments: Iterable[Segment]) -> bool:
    """By the state of most tumour cells on the autosomes."""
    counted = [segment for segment in in_most_cells(segments) if is_autosome(segment.chrom)]
    major = np.array([segment.major for segment in counted])
    return states.is_doubled(major, np.array([segment.length for segment in counted]))


def mean_ploidy(segments: list[Segment]) -> float:
    """Mean total copies over all tumour cells and the autosomes, weighted by length."""
    counted = [segment for segment in segments if is_autosome(segment.chrom)] or segments
    totals = [segment.mean_total for segment in counted]
    return float(np.average(totals, weights=[segment.length for segment in counted]))


def median_copies(segments: list[Segment]) -> int:
    """The median total of most tumour cells over the autosomes, weighted by length."""
    counted = sorted((one.total, one.length) for one in in_most_cells(segments) if is_autosome(one.chrom))
    totals, lengths = np.array(counted or [(2, 1)]).T
    return int(totals[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])


def is_single_copy(segment: Segment, sex: Sex | None) -> bool:
    """Whether one copy would be normal here, as on a man's X and Y outside the pseudoautosomal regions."""
    return sex == "XY" and segment.minor == segment.other_minor == 0 and canonical(segment.chrom) in ("X", "Y")


def event_kind(segment: Segment, sex: Sex | None) -> str:
    """The first state against the germline: a man's X and Y start from one copy, so they have no LOH.

    Where the alleles are unknown, the total alone decides.
    """
    if segment.total == 0:
        return "normal" if sex == "XX" and canonical(segment.chrom) == "Y" else "homozygous_deletion"
    if segment.total >= AMPLIFIED:
        return "amplification"
    if is_single_copy(segment, sex):
        return "normal" if segment.total == 1 else "gain"
    if not segment.alleles_known:
        return {1: "loss", 2: "normal"}.get(segment.total, "gain")
    if segment.minor == 0:
        return {1: "loss", 2: "neutral_loh"}.get(segment.total, "gain_loh")
    if segment.major == segment.minor:
        return "normal" if segment.total == 2 else "balanced_gain"
    return "gain"
