"""What a subclonal segment's other tumour cells have. docs/formats.md states the rule, and what follows from it."""

from collections.abc import Iterable

from hsegcli.chromosomes import canonical, is_autosome
from hsegcli.options import Sex
from hsegcli.results.profile import Segment


def is_single_copy(segment: Segment, sex: Sex | None) -> bool:
    """Whether one copy would be normal here, as on a man's X and Y."""
    return sex == "XY" and segment.minor == 0 and canonical(segment.chrom) in ("X", "Y")


def is_doubled(segments: Iterable[Segment]) -> bool:
    """Whether the major copies are 2 or more over most of the autosomes. Minor subclones have no say."""
    counted = (s for s in segments if s.cell_fraction >= 0.5 and is_autosome(s.chrom))
    return sum(s.length if s.major >= 2 else -s.length for s in counted) > 0


def in_most_cells(segments: list[Segment], sex: Sex | None = None) -> list[Segment]:
    doubled = is_doubled(segments)
    return [s if s.cell_fraction >= 0.5 else _in_other_cells(s, doubled, sex) for s in segments]


def mean_totals(segments: list[Segment], sex: Sex | None = None) -> list[float]:
    """Each segment's total copies in the average tumour cell."""
    doubled = is_doubled(segments)
    return [
        s.total + (1 - s.cell_fraction) * (_in_other_cells(s, doubled, sex).total - s.total)
        if s.cell_fraction < 1
        else s.total
        for s in segments
    ]


def _in_other_cells(segment: Segment, doubled: bool, sex: Sex | None) -> Segment:
    base = 2 if doubled else 1
    copies = [segment.major, segment.minor]
    excess = [segment.major - base, 0 if is_single_copy(segment, sex) else segment.minor - base]
    furthest = max((0, 1), key=lambda allele: abs(excess[allele]))
    for allele in (0, 1) if excess == [1, -1] and not doubled else (furthest,):  # copy-neutral LOH is one event
        copies[allele] -= (excess[allele] > 0) - (excess[allele] < 0)
    return segment._replace(major=max(copies), minor=min(copies), cell_fraction=1 - segment.cell_fraction)
