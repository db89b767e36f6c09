"""The kinds of event with their colours, and the segments as a BED in those colours."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, get_args

from hsegcli.options import Sex
from hsegcli.results.profile import Call, Segment
from hsegcli.results.segments import event_kind
from hsegcli.text import write_table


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
_OWN_LOOKS = {"neutral": Event("neutral", "#f1f2f4"), "unknown": Event("unknown", "#c3c8d0")}
CALL_LOOKS = {call: (EVENTS | _OWN_LOOKS)[call] for call in get_args(Call)}


def state_text(segment: Segment) -> str:
    """`2+1`, or `3` where only the total is known."""
    return f"{segment.major}+{segment.minor}" if segment.alleles_known else str(segment.total)


def _name(segment: Segment, kind: str) -> str:
    name = f"{kind}:{state_text(segment)}"
    if segment.cell_fraction < 1:
        name += f":{segment.cell_fraction:.0%}:{state_text(segment.in_other_cells())}"
    return name


def write_bed(segments: Iterable[Segment], sex: Sex | None, path: Path) -> None:
    """BED9: 0-based, half-open, with no track line. The score is the posterior in thousandths."""

    def row(s: Segment) -> tuple[object, ...]:
        kind = event_kind(s, sex)
        color = ",".join(map(str, bytes.fromhex(EVENTS[kind].color[1:])))
        span = s.start - 1, s.end
        return s.chrom, *span, _name(s, kind), round(1000 * s.posterior), ".", *span, color

    write_table(path, None, map(row, segments))
