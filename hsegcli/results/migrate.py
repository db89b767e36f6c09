"""Results of format 1, brought up to date as they are read."""

from pathlib import Path

import msgspec
import numpy as np

from hsegcli.options import Sex
from hsegcli.results.assembly import own_clones
from hsegcli.results.profile import Result, Segment, Summary
from hsegcli.results.segments import is_doubled, is_single_copy
from hsegcli.results.tables import SEGMENT_COLUMNS, parse_segment, read_table

_COLUMNS = SEGMENT_COLUMNS[: SEGMENT_COLUMNS.index("other_major")]


def from_version_1(summary: Summary, segments_path: Path) -> Result:
    """Format 1 kept one state of a subclone, and gave each subclonal segment a fraction of its own."""
    stored = read_table(segments_path, _COLUMNS, _parse)
    doubled = is_doubled(segment for segment in stored if segment.cell_fraction >= 0.5)
    numbers, clones = own_clones(np.array([segment.cell_fraction for segment in stored]))
    segments = []
    for segment, clone in zip(stored, numbers.tolist(), strict=True):
        if clone:
            major, minor = _guess_other_state(segment, doubled, summary.sex)
            segment = segment._replace(other_major=major, other_minor=minor, clone=clone)
        segments.append(segment)
    return Result(msgspec.structs.replace(summary, clones=clones, flags=_flags(summary)), segments)


def _parse(cells: dict[str, str]) -> Segment:
    clonal = {"other_major": cells["major"], "other_minor": cells["minor"], "clone": "0"}
    return parse_segment(cells | clonal | {"copies": "NA", "alleles_known": "true"})


def _flags(summary: Summary) -> list[str]:
    options = summary.provenance.get("options", {})
    manual = options.get("purity") is not None or options.get("ploidy") is not None
    return [*summary.flags, "manual_fit"] if manual else summary.flags


def _guess_other_state(segment: Segment, doubled: bool, sex: Sex | None) -> tuple[int, int]:
    """One event nearer to the genome's base: the allele furthest from it moves one copy towards it."""
    base = 2 if doubled else 1
    copies = [segment.major, segment.minor]
    excess = [segment.major - base, 0 if is_single_copy(segment, sex) else segment.minor - base]
    if excess == [1, -1] and not doubled:  # copy-neutral LOH is one event
        return 1, 1
    furthest = int(abs(excess[1]) > abs(excess[0]))
    copies[furthest] -= int(np.sign(excess[furthest]))
    return max(copies), min(copies)
