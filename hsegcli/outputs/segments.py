"""The segments table and its BED, and the kinds of event with their colours."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hsegcli.chromosomes import canonical
from hsegcli.errors import HsegError
from hsegcli.model.states import State
from hsegcli.options import Sex
from hsegcli.outputs.text import write_table
from hsegcli.results.profile import Segment
from hsegcli.results.subclones import is_single_copy

HEADER = "chrom start end genotype total major minor cell_fraction posterior loci hets logr"
AMPLIFIED = 7  # total copies


class Event(NamedTuple):
    label: str
    color: str


EVENTS = {
    "homozygous_deletion": Event("homozygous deletion", "#08306b"),
    "loss": Event("loss", "#4292c6"),
    "neutral_loh": Event("copy-neutral LOH", "#1b9e77"),
    "normal": Event("normal", "#d0d0d0"),
    "balanced_gain": Event("balanced gain", "#f3d08a"),
    "gain": Event("gain", "#ee7f3b"),
    "gain_loh": Event("gain with LOH", "#9970ab"),
    "amplification": Event("amplification", "#a50f15"),
}


def event_kind(segment: Segment, sex: Sex | None) -> str:
    """A key of EVENTS, against the germline: a man's X and Y start from one copy, so they have no LOH."""
    if segment.total == 0:
        return "normal" if sex == "XX" and canonical(segment.chrom) == "Y" else "homozygous_deletion"
    if segment.total >= AMPLIFIED:
        return "amplification"
    if is_single_copy(segment, sex):
        return "normal" if segment.total == 1 else "gain"
    if segment.minor == 0:
        return {1: "loss", 2: "neutral_loh"}.get(segment.total, "gain_loh")
    if segment.major == segment.minor:
        return "normal" if segment.total == 2 else "balanced_gain"
    return "gain"


def write_segments(segments: Iterable[Segment], path: Path) -> None:
    def row(s: Segment) -> tuple[object, ...]:
        fraction, posterior, logr = (round(value, 4) for value in (s.cell_fraction, s.posterior, s.logr))
        copies = State(s.major, s.minor).name, s.total, s.major, s.minor
        return s.chrom, s.start, s.end, *copies, fraction, posterior, s.loci, s.hets, logr

    write_table(path, HEADER.split(), map(row, segments))


def read_segments(path: Path) -> list[Segment]:
    """Of a file as `write_segments` left it: a cohort reads thousands, and an edited one is no longer a result."""
    lines, segments = path.read_text("utf-8", "replace").split("\n"), []
    try:
        if lines[0].split() != HEADER.split() or lines[-1] or len(lines) < 3:
            raise ValueError
        for line in lines[1:-1]:
            chrom, start, end, _, _, major, minor, fraction, posterior, loci, hets, logr = line.split("\t")
            shares = float(fraction), float(posterior)
            place = chrom, int(start), int(end)
            segments.append(Segment(*place, int(major), int(minor), *shares, int(loci), int(hets), _real(logr)))
    except ValueError:
        raise HsegError(f"{path}: not a whole segments table as hsegcli wrote it; fit the sample again") from None
    return segments


def _real(text: str) -> float:
    return float("nan" if text == "NA" else text)


def write_bed(segments: Iterable[Segment], sex: Sex | None, path: Path) -> None:
    """BED9: 0-based, half-open, with no track line. The score is the posterior in thousandths."""

    def row(s: Segment) -> tuple[object, ...]:
        kind = event_kind(s, sex)
        color = ",".join(map(str, bytes.fromhex(EVENTS[kind].color[1:])))
        span = s.start - 1, s.end
        return s.chrom, *span, f"{kind}:{s.major}+{s.minor}", round(1000 * s.posterior), ".", *span, color

    write_table(path, None, map(row, segments))
