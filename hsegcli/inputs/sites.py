"""From rows in any order and spelling to sorted, distinct sites."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.chromosomes import canonical, is_fragment, natural_key
from hsegcli.data import Ints, Mask, Sites, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs.columns import Arrays, Column
from hsegcli.inputs.table import MISSING, Table

CHROM = ("chrom", "chr", "chromosome", "contig", "seqnames", "chrs")
POSITION = ("pos", "position", "MapInfo", "maploc", "Physical Position", "Chromosomal Position")
START, END = ("start", "chromStart"), ("end", "chromEnd")
TOTALS = ("TOTAL", "TOTALS", "GRAND TOTAL", "SUM")  # a spreadsheet's last row, and no chromosome
_DROPPED = {
    **dict.fromkeys(("0", *MISSING, *TOTALS), "unplaced"),
    **dict.fromkeys(("XY", "PAR", "PAR1", "PAR2"), "pseudoautosomal"),
    "MT": "mitochondrial",
}
_HUMAN_CODES = {  # by the code of X: PLINK's, and Affymetrix's
    "23": {"23": "X", "24": "Y", "25": "XY", "26": "MT"},
    "24": {"24": "X", "25": "Y", "26": "MT"},
}
_CONTIG = re.compile(r"""\w[^\s"',;\\\x00-\x1f]{0,254}""")  # so that it is one field, and no formula, in every output
# A column that passed through pandas or a spreadsheet.
_AS_FLOAT = re.compile(r"[0-9]+\.0+|[0-9](\.0*)?[eE]\+?0+|[0-9](\.[0-9]0*)?[eE]\+?0*1")
type Preference = Callable[[Arrays], Sequence[NDArray[Any]]]


def site_columns(table: Table, optional: bool = False) -> dict[str, Column]:
    return {
        "pos": Column(table.require(*POSITION), "position", optional=optional),
        "chrom": Column(table.require(*CHROM), "label"),
    }


def _decode(labels: Iterable[str], chrom: Ints, pos: Ints) -> list[str]:
    """Names the codes past 22 if the first is as long as a human X; no common species has such an autosome there."""
    labels = [f"{float(label):.0f}" if _AS_FLOAT.fullmatch(label) else label for label in labels]
    names = [canonical(label) for label in labels]
    x = next((code for code in _HUMAN_CODES if code in names), None)
    if x is None or "X" in names or any(name.isdecimal() and int(name) > 26 for name in names):
        return labels
    if not 100e6 < pos[np.array([name == x for name in names])[chrom]].max(initial=0) < 157e6:
        return labels
    return [label.replace(name, _HUMAN_CODES[x].get(name, name)) for label, name in zip(labels, names, strict=True)]


def drop_rows(columns: Arrays, tally: Tally, unwanted: NDArray[np.bool_], reason: str) -> Tally:
    count = int(np.count_nonzero(unwanted))
    if count:
        _select(columns, ~unwanted)
    return tally.plus(reason, count)


def arrange(
    path: Path | str, labels: Iterable[str], columns: Arrays, tally: Tally, prefer: Preference = lambda rows: ()
) -> tuple[Sites, Tally]:
    """Takes `chrom` (codes of `labels`) and `pos` out of `columns`, and leaves the others with one row a site.

    Of rows at one position, the one that `prefer` ranks lowest stays; their values settle a tie, never their order.
    A column `spare` marks rows that are expected to share a position with another.
    """
    labels = _decode(labels, columns["chrom"], columns["pos"])
    reasons = _reasons_to_drop(labels, columns["chrom"])
    names, ranks = _rank(path, labels, reasons)
    for reason in sorted(set(reasons) - {""}):
        tally = drop_rows(columns, tally, (np.array(reasons) == reason)[columns["chrom"]], reason)
    tally = drop_rows(columns, tally, columns["pos"] == 0, "unplaced")
    if not len(columns["pos"]):
        dropped = ", ".join(f"{count} {reason.replace('_', ' ')}" for reason, count in tally.dropped.items())
        raise HsegError(f"{path}: no usable row ({dropped}); check the step that made the file")
    bounds = _sort_chromosomes(columns, ranks, len(names))
    _sort_positions(columns, bounds)
    repeats = _steps_within(columns["pos"], bounds, np.equal)
    if len(repeats):
        _keep_best(path, columns, repeats, prefer)
        bounds -= np.searchsorted(repeats, bounds)
    columns.pop("spare", None)
    present = tuple(name for name, size in zip(names, np.diff(bounds), strict=True) if size)
    bounds = bounds[np.diff(bounds, prepend=-1) > 0]
    return Sites(present, bounds, columns.pop("pos")), tally.plus("duplicate_position", len(repeats))


def _sort_chromosomes(columns: Arrays, ranks: Ints, count: int) -> Ints:
    """Takes `chrom` out of the columns, and gives each chromosome's first row. `ranks` has each code's place."""
    rank = ranks.astype(np.min_scalar_type(count))[columns.pop("chrom")]
    if (rank[1:] < rank[:-1]).any():
        _select(columns, np.argsort(rank, kind="stable"))
        rank.sort(kind="stable")
    return np.searchsorted(rank, np.arange(count + 1, dtype=rank.dtype))


def _sort_positions(columns: Arrays, bounds: Ints) -> None:
    """One chromosome at a time, as one sort of a genome would take as much memory as its columns."""
    falls = _steps_within(columns["pos"], bounds, np.less)
    if not len(falls):
        return
    order = np.arange(bounds[-1], dtype=np.uint32)
    for number in np.flatnonzero(np.diff(np.searchsorted(falls, bounds))).tolist():
        rows = slice(bounds[number], bounds[number + 1])
        order[rows] = rows.start + np.argsort(columns["pos"][rows], kind="stable")
    _select(columns, order)


def _steps_within(pos: Ints, bounds: Ints, compare: np.ufunc) -> Ints:
    """The rows whose position compares so with the one before it on their chromosome."""
    found = np.zeros(len(pos) + 1, bool)
    compare(pos[1:], pos[:-1], out=found[1:-1])
    found[bounds] = False
    return np.flatnonzero(found)


def unwanted_fragments(labels: Sequence[str], chrom: Ints) -> Mask:
    """For each label. Fragments have no usual copy number, but they stay where an assembly is made of them."""
    fragments = np.array([is_fragment(label) for label in labels], bool)
    if fragments.any() and 2 * np.count_nonzero(fragments[chrom]) >= len(chrom):
        fragments[:] = False
    return fragments


def _reasons_to_drop(labels: list[str], chrom: Ints) -> list[str]:
    """For each label, or ""."""
    pairs = zip(labels, unwanted_fragments(labels, chrom), strict=True)
    return [_DROPPED.get(canonical(label), "unplaced_contig" if fragment else "") for label, fragment in pairs]


def _rank(path: Path | str, labels: list[str], reasons: list[str]) -> tuple[list[str], NDArray[np.int64]]:
    """The chromosomes in natural order, and each label's place among them."""
    identities = [canonical(label) for label in labels]
    spelling: dict[str, str] = {}
    for label, identity, reason in sorted(zip(labels, identities, reasons, strict=True)):
        if not reason and not _CONTIG.fullmatch(label):
            raise HsegError(f"{path}: {label[:40]!r} is not a chromosome name; mend or remove its rows")
        spelling.setdefault(identity, label)
    order = sorted(spelling, key=lambda identity: (natural_key(identity), identity))
    place = {identity: rank for rank, identity in enumerate(order)}
    return [spelling[identity] for identity in order], np.array([place[i] for i in identities], np.int64)


def _select(columns: Arrays, rows: NDArray[Any]) -> None:
    for name in columns:  # one at a time, so that only one column is held twice
        columns[name] = columns[name][rows]


def _keep_best(path: Path | str, columns: Arrays, repeats: Ints, prefer: Preference) -> None:
    involved = np.zeros(len(columns["pos"]), bool)
    involved[repeats] = involved[repeats - 1] = True
    keep, rows = ~involved, np.flatnonzero(involved)
    first = np.ones(len(rows), bool)
    first[np.searchsorted(rows, repeats)] = False
    rivals = {name: values[rows] for name, values in columns.items()}
    order = np.lexsort([*rivals.values(), *reversed(prefer(rivals)), np.cumsum(first)])
    keep[rows[order[first]]] = True
    differs = np.any([np.diff(np.nan_to_num(values[order], posinf=0, neginf=0)) != 0 for values in rivals.values()], 0)
    if "spare" in rivals:
        differs &= np.diff(rivals["spare"][order]) == 0
    if np.count_nonzero(differs & ~first[1:]) > max(0.45 * len(keep), 20):
        raise HsegError(
            f"{path}: most positions occur more than once, with different values; "
            "the file may hold several samples under one name, or rounded positions"
        )
    _select(columns, keep)


def match_sites(sites: Sites, among: Sites) -> Ints:
    """Each site's row in `among`, or -1."""
    found = np.full(len(sites), -1, np.int32)
    others = among.by_name()
    for name, rows in sites.chromosomes():
        if other := others.get(canonical(name)):
            positions = among.pos[other]
            if np.array_equal(positions, sites.pos[rows]):
                found[rows] = np.arange(other.start, other.stop)
                continue
            at = np.minimum(np.searchsorted(positions, sites.pos[rows]), len(positions) - 1)
            found[rows] = np.where(positions[at] == sites.pos[rows], at + other.start, -1)
    return found


def pick(values: NDArray[Any], rows: Ints, missing: float = np.nan) -> NDArray[Any]:
    """`values[rows]`, and `missing` where the row is -1."""
    return np.append(values, values.dtype.type(missing)).take(rows)


def require_matches(path: Path, matched: NDArray[np.bool_], least: float = 0.5) -> None:
    count = int(np.count_nonzero(matched))
    if count < least * len(matched):
        raise HsegError(
            f"{path}: matches only {count:,} of the sample's {len(matched):,} loci; "
            "give a file for the same platform and genome build"
        )
