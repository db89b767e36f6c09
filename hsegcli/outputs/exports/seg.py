"""SEG, for IGV, cBioPortal and GISTIC2."""

import math

from hsegcli.outputs.exports.request import Request, is_single_copy
from hsegcli.outputs.text import write_table
from hsegcli.profile import Segment, Summary

HEADER = "ID chrom loc.start loc.end num.mark seg.mean"
LEAST_COPIES = 1 / 16  # GISTIC2 needs a finite value where no copy is left


def export(request: Request) -> None:
    rows = (
        (summary.sample, *segment[:3], segment.loci, _adjusted(segment, summary) if request.adjusted else segment.logr)
        for summary, segments in request.results()
        for segment in segments
    )
    write_table(request.out, HEADER.split(), rows)
    request.notes.append(
        "seg.mean is log2(copies) - 1, adjusted for purity and ploidy"
        if request.adjusted
        else "seg.mean is the observed logR, not adjusted for purity; --adjusted gives log2(copies) - 1"
    )


def _adjusted(segment: Segment, summary: Summary) -> float:
    """A subclone's state is one event from that of the other cells, which are nearer to the genome's base."""
    base = (2 if summary.scores.get("genome_doubled") else 1) * (1 if is_single_copy(segment, summary.sex) else 2)
    step = (base > segment.total) - (base < segment.total)
    return round(math.log2(max(segment.total + step * (1 - segment.cell_fraction), LEAST_COPIES)) - 1, 4)
