"""A result's tables of segments and of inherited events, written and read back."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import get_args

from hsegcli.errors import HsegError
from hsegcli.model.states import State
from hsegcli.options import Sex
from hsegcli.results.profile import Inherited, InheritedKind, Segment
from hsegcli.results.segments import event_kind
from hsegcli.text import write_table

SEGMENT_COLUMNS = (
    *("chrom", "start", "end", "genotype", "total", "major", "minor", "cell_fraction", "posterior"),
    *("loci", "hets", "logr", "other_major", "other_minor", "clone", "copies", "event", "alleles_known"),
)
_DECIMALS = {"cell_fraction": 4, "posterior": 4, "logr": 4, "copies": 3}


def segment_cells(segment: Segment, sex: Sex | None) -> dict[str, object]:
    """The value in each of SEGMENT_COLUMNS."""
    derived = {
        "genotype": State(segment.major, segment.minor).name,
        "total": segment.total,
        "event": event_kind(segment, sex),
    }
    rounded = {name: round(getattr(segment, name), decimals) for name, decimals in _DECIMALS.items()}
    return segment._asdict() | derived | rounded


def write_segments(segments: Iterable[Segment], sex: Sex | None, path: Path) -> None:
    rows = (segment_cells(segment, sex) for segment in segments)
    write_table(path, SEGMENT_COLUMNS, ([row[name] for name in SEGMENT_COLUMNS] for row in rows))


def read_segments(path: Path) -> list[Segment]:
    return read_table(path, SEGMENT_COLUMNS, parse_segment)


def parse_segment(cells: dict[str, str]) -> Segment:
    return Segment(
        chrom=cells["chrom"],
        start=int(cells["start"]),
        end=int(cells["end"]),
        major=int(cells["major"]),
        minor=int(cells["minor"]),
        cell_fraction=float(cells["cell_fraction"]),
        posterior=float(cells["posterior"]),
        loci=int(cells["loci"]),
        hets=int(cells["hets"]),
        logr=_real(cells["logr"]),
        other_major=int(cells["other_major"]),
        other_minor=int(cells["other_minor"]),
        clone=int(cells["clone"]),
        copies=_real(cells["copies"]),
        alleles_known={"true": True, "false": False}[cells["alleles_known"]],
    )


def _real(text: str) -> float:
    return float("nan" if text == "NA" else text)


def write_germline(events: Iterable[Inherited], path: Path) -> None:
    write_table(path, Inherited._fields, events)


def read_germline(path: Path) -> list[Inherited]:
    return read_table(path, Inherited._fields, _parse_inherited, least_rows=0)


def _parse_inherited(cells: dict[str, str]) -> Inherited:
    kind = {kind: kind for kind in get_args(InheritedKind)}[cells["kind"]]
    start, end, total, loci = (int(cells[name]) for name in ("start", "end", "total", "loci"))
    return Inherited(cells["chrom"], start, end, total, kind, loci)


def read_table[Row](
    path: Path, columns: tuple[str, ...], parse: Callable[[dict[str, str]], Row], least_rows: int = 1
) -> list[Row]:
    """Of a file as we left it: a cohort reads thousands, and an edited one is no longer a result."""
    try:
        header, *lines, tail = path.read_text("utf-8", "replace").split("\n")
        if tuple(header.split()) != columns or tail or len(lines) < least_rows:
            raise ValueError
        return [parse(dict(zip(columns, line.split("\t"), strict=True))) for line in lines]
    except ValueError, KeyError:
        name = path.name.split(".")[-2]
        raise HsegError(f"{path}: not a whole {name} table as hsegcli wrote it; fit the sample again") from None
