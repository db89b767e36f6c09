"""SEG, for IGV, cBioPortal and GISTIC2."""

import math

from hsegcli.outputs.exports.request import Request
from hsegcli.outputs.text import write_table
from hsegcli.profile import Segment

HEADER = "ID chrom loc.start loc.end num.mark seg.mean"
LEAST_COPIES = 1 / 16  # GISTIC2 needs a finite value where no copy is left


def export(request: Request) -> None:
    def value(segment: Segment) -> float:
        return math.log2(max(segment.total, LEAST_COPIES)) - 1 if request.adjusted else segment.logr

    rows = (
        (summary.sample, segment.chrom, segment.start, segment.end, segment.loci, round(value(segment), 4))
        for summary, segments in request.results()
        for segment in segments
    )
    write_table(request.out, HEADER.split(), rows)
    request.notes.append(
        "seg.mean is log2(copies) - 1, adjusted for purity and ploidy"
        if request.adjusted
        else "seg.mean is the observed logR, not adjusted for purity; --adjusted gives log2(copies) - 1"
    )
