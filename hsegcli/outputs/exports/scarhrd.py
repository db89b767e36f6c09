"""scarHRD's input. It reads the columns by position, wants `chr` names, and takes one sample a file."""

import re
from pathlib import Path

from hsegcli.chromosomes import canonical, is_numbered_or_sex
from hsegcli.errors import HsegError
from hsegcli.outputs.exports.request import Request
from hsegcli.results.profile import Segment, Summary
from hsegcli.results.store import safe_name
from hsegcli.text import write_table

HEADER = "SampleID Chromosome Start_position End_position total_cn A_cn B_cn ploidy"


def export(request: Request) -> None:
    """Several samples go to a folder."""
    to_folder = len(request.members) > 1 or request.out.is_dir()
    if to_folder and request.out.is_file():
        raise HsegError(f"{request.out}: scarHRD takes one sample a file; for several, name a folder with -o")
    for summary, segments in request.allelic_results():
        name = f"{safe_name(summary.sample)}.scarhrd.tsv"
        _write(summary, segments, request.out / name if to_folder else request.out)
    if to_folder:
        request.notes.append(f"scarHRD takes one sample a file, so each is in {request.out / 'NAME.scarhrd.tsv'}")


def _write(summary: Summary, segments: list[Segment], path: Path) -> None:
    sample = re.sub(r"^-|[^\w.-]", "_", safe_name(summary.sample))  # R takes ' for a quote and # for a comment
    rows = (
        (sample, f"chr{canonical(s.chrom)}", s.start, s.end, s.total, s.major, s.minor, summary.ploidy)
        for s in segments
        if is_numbered_or_sex(s.chrom)
    )
    write_table(path, HEADER.split(), rows)
