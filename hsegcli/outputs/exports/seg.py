"""SEG, for IGV, cBioPortal and GISTIC2."""

import math

from hsegcli.chromosomes import canonical, is_numbered_or_sex
from hsegcli.outputs.exports.request import Request
from hsegcli.results.profile import Segment
from hsegcli.text import write_table

HEADER = "ID chrom loc.start loc.end num.mark seg.mean"
LEAST_COPIES = 1 / 16  # GISTIC2 needs a finite value where no copy is left


def export(request: Request) -> None:
    rows = (
        (summary.sample, _bare(segment.chrom), segment.start, segment.end, segment.loci, value)
        for summary, segments in request.results()
        for segment, value in zip(segments, _values(segments, request.adjusted), strict=True)
    )
    write_table(request.out, HEADER.split(), rows)
    request.notes.append(
        "seg.mean is log2(copies) - 1, adjusted for purity and ploidy"
        if request.adjusted
        else "seg.mean is the observed logR, not adjusted for purity; --adjusted gives log2(copies) - 1"
    )


def _bare(chrom: str) -> str:
    """cBioPortal takes no `chr`, and IGV finds a chromosome without it."""
    return canonical(chrom) if is_numbered_or_sex(chrom) else chrom


def _values(segments: list[Segment], adjusted: bool) -> list[float]:
    if not adjusted:
        return [segment.logr for segment in segments]
    return [round(math.log2(max(segment.mean_total, LEAST_COPIES)) - 1, 4) for segment in segments]
