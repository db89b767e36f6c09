"""ASCAT's segments, as SigProfiler reads them. It counts rows, so equal neighbours are merged."""

from hsegcli.outputs.exports.request import Request
from hsegcli.text import write_table

HEADER = "sample chr startpos endpos nMajor nMinor"


def export(request: Request) -> None:
    rows = (
        (summary.sample, segment.chrom, segment.start, segment.end, segment.major, segment.minor)
        for summary, segments in request.allelic_results()
        for segment in segments
    )
    write_table(request.out, HEADER.split(), rows)
