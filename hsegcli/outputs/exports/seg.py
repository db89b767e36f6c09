"""SEG, for IGV. The exports for cBioPortal and GISTIC2 hold the same rows."""

import math
from collections.abc import Iterator

from hsegcli.chromosomes import canonical, is_numbered_or_sex
from hsegcli.outputs.exports.request import Request
from hsegcli.results.profile import Result
from hsegcli.results.segments import is_single_copy, median_copies
from hsegcli.text import write_table

HEADER = "ID chrom loc.start loc.end num.mark seg.mean"
LEAST_RATIO = 1 / 32  # GISTIC2 needs a finite value where no copy is left


def export(request: Request) -> None:
    rows = (row for result in request.results() for row in seg_rows(result.summary.sample, result, request.adjusted))
    write_table(request.out, HEADER.split(), rows)
    request.notes.append(
        "seg.mean is log2(copies / the tumour's median copies), adjusted for purity and ploidy"
        if request.adjusted
        else "seg.mean is the observed logR, not adjusted for purity; --adjusted allows for purity and ploidy"
    )


def seg_rows(name: str, result: Result, adjusted: bool) -> Iterator[tuple[object, ...]]:
    values = _adjusted(result) if adjusted else (segment.logr for segment in result.segments)
    for segment, value in zip(result.segments, values, strict=True):
        yield name, _bare(segment.chrom), segment.start, segment.end, segment.loci, value


def _bare(chrom: str) -> str:
    """cBioPortal takes no `chr`, and IGV finds a chromosome without it."""
    return canonical(chrom) if is_numbered_or_sex(chrom) else chrom


def _adjusted(result: Result) -> Iterator[float]:
    """A man's X and Y are measured against half of the median."""
    median = max(median_copies(result.segments), 1)
    for segment in result.segments:
        centre = median / 2 if is_single_copy(segment, result.summary.sex) else median
        yield round(math.log2(max(segment.mean_total / centre, LEAST_RATIO)), 4)
