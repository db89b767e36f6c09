"""scarHRD's input, which it reads by position and with `chr` names."""

from hsegcli.chromosomes import canonical
from hsegcli.genome.scores import merge_equal
from hsegcli.outputs.exports.request import Request
from hsegcli.results.segments import in_most_cells
from hsegcli.text import write_table

HEADER = "SampleID Chromosome Start_position End_position total_cn A_cn B_cn ploidy"


def export(request: Request) -> None:
    rows = (
        (summary.sample, f"chr{canonical(s.chrom)}", s.start, s.end, s.total, s.major, s.minor, summary.ploidy)
        for summary, segments in request.results()
        for s in merge_equal(in_most_cells(segments))
        if canonical(s.chrom).isdecimal() or canonical(s.chrom) in ("X", "Y")
    )
    write_table(request.out, HEADER.split(), rows)
