"""GISTIC2's segmentation file. It drops a marker that any sample lacks, so no gap is left between two segments."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from hsegcli.chromosomes import is_numbered_or_sex
from hsegcli.outputs.exports.request import Request
from hsegcli.outputs.exports.seg import seg_rows
from hsegcli.results.profile import Result
from hsegcli.text import write_table

HEADER = "Sample", "Chromosome", "Start Position", "End Position", "Num Markers", "Seg.CN"


def export(request: Request) -> None:
    write_table(request.out, HEADER, _rows(request))


def _rows(request: Request) -> Iterator[tuple[object, ...]]:
    for result in request.tumours():
        yield from seg_rows(result.summary.sample, _without_gaps(result), adjusted=True)


def _without_gaps(result: Result) -> Result:
    """Neighbours meet halfway."""
    segments = [segment for segment in result.segments if is_numbered_or_sex(segment.chrom)]
    for row, (before, after) in enumerate(pairwise(segments.copy())):
        if before.chrom == after.chrom:
            middle = (before.end + after.start) // 2
            segments[row] = segments[row]._replace(end=middle)
            segments[row + 1] = after._replace(start=middle + 1)
    return replace(result, segments=segments)
