"""Tables with a row for each marker (PFB, SNP map, gcmodel), joined by name or by position."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.data import Floats, Ints, Sites, Tally
from hsegcli.inputs.blocks import Spans
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.sites import CHROM, POSITION, arrange, match_sites, pick, site_columns
from hsegcli.inputs.table import Table, open_table

type Keys = NDArray[np.uint64]
NAME = (
    *("SNP Name", "Name", "SNP", "SNP ID", "Probe Set ID", "ProbeSetName", "ProbeSet"),
    *("Probe ID", "Probe", "Marker", "ID_REF", "rsid", "ID"),
)
FREQUENCY = ("PFB", "frequency", "freq", "AF")
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


def name_keys(names: Spans) -> tuple[Keys, NDArray[np.bool_]]:
    """A 64-bit hash of each name (0 for none), and whether it is that of an intensity-only probe.

    Millions of names join as numbers in a tenth of the time and memory. Two of 5 million collide with odds of 1e-6.
    """
    data = np.append(names.data, np.zeros(8, np.uint8))
    starts = names.starts.astype(np.intp)
    ends = names.ends.astype(np.intp)
    while (padded := (data[starts] == 32) & (starts < ends)).any():
        starts += padded
    while (padded := (data[ends - 1] == 32) & (starts < ends)).any():
        ends -= padded
    words: Keys = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))  # the eight bytes from each byte on
    sizes = ends - starts
    first = words[starts] & _MASKS[np.minimum(sizes, 8)]
    keys = mix(np.where(first == ord("."), 0, first))
    for done in range(8, min(int(sizes.max()), 256), 8):
        rows = np.flatnonzero(sizes > done)
        keys[rows] = mix(keys[rows] ^ words[starts[rows] + done] & _MASKS[np.minimum(sizes[rows] - done, 8)])
    prefixed = [first & _MASKS[len(prefix)] == int.from_bytes(prefix, "little") for prefix in (b"cnvi", b"CN_")]
    return keys, prefixed[0] | prefixed[1]


def mix(keys: Keys) -> Keys:
    for _ in range(2):
        keys = keys * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
    return keys


def match_keys(keys: Keys, among: Keys) -> Ints:
    """Each name's row in `among`, or -1 if it is not there exactly once."""
    if np.array_equal(keys, among) and keys.all():
        return np.arange(len(keys))
    order = np.argsort(among)
    asked = np.argsort(keys)  # a search for sorted keys stays in the cache
    among = among[order]
    repeated = np.append(among[1:] == among[:-1], False)
    at = np.empty(len(keys), np.intp)
    at[asked] = np.minimum(np.searchsorted(among, keys[asked]), len(among) - 1)
    return np.where((among[at] == keys) & ~repeated[at] & (keys != 0), order[at], -1)


def open_markers(path: Path) -> Table:
    return open_table(path, (*NAME, *CHROM, *POSITION, *FREQUENCY, "GC"))


@dataclass(frozen=True)
class Markers:
    """Columns to be joined on, with `key` if the table has names, and `chrom` and `pos` if it has positions."""

    path: Path
    columns: Arrays
    labels: list[str]

    def rows_of(self, keys: Keys) -> Ints:
        return match_keys(keys, self.columns["key"]) if "key" in self.columns else np.full(len(keys), -1)

    def locate(self, sites: Sites, keys: Keys | None = None) -> Ints:
        """Each site's row, or -1: by name, or by position if that matches where most names do not."""
        rows = np.full(len(sites), -1) if keys is None else self.rows_of(keys)
        if np.mean(rows >= 0) >= 0.5 or "pos" not in self.columns:
            return rows
        placed = self.columns | {"row": np.arange(len(self.columns["pos"]), dtype=np.int32)}
        own, _ = arrange(self.path, self.labels, placed, Tally(0, {}), lambda rows: list(rows.values())[:-1])
        return max(rows, pick(placed["row"], match_sites(sites, own), -1), key=lambda found: np.sum(found >= 0))

    def values(self, name: str, rows: Ints) -> Floats:
        return pick(self.columns[name], rows)


def read_markers(table: Table, values: dict[str, Column], threads: int) -> Markers:
    columns = dict(values)
    name = table.find(*NAME)
    if name is None or table.find(*POSITION) is not None:
        columns |= site_columns(table, optional=True)
    if name is not None:
        columns["key"] = Column(name, "name")
    reader = Reader(table, columns, threads)
    arrays = reader.read(lambda batch: batch if name is None else batch | {"key": name_keys(batch["key"])[0]})
    return Markers(table.path, arrays, list(reader.labels.get("chrom", ())))


def read_pfb(path: Path, threads: int) -> Markers:
    """Gives `frequency` where the file has it, and `intensity_only`."""
    table = open_markers(path)
    frequency, flag = table.find(*FREQUENCY), table.find("Intensity Only")
    values = {"frequency": Column(frequency, "real", 0, 2)} if frequency is not None else {}
    if flag is not None:
        values["flag"] = Column(flag, "real", 0, 1)
    markers = read_markers(table, values, threads)
    columns = markers.columns
    unset = np.zeros(len(next(iter(columns.values()))), np.float32)
    columns["intensity_only"] = (columns.pop("flag", unset) == 1) | (columns.get("frequency", unset) > 1)
    if frequency is not None:
        known = (columns["frequency"] >= 0) & (columns["frequency"] <= 1)
        columns["frequency"] = np.where(known, columns["frequency"], np.nan)
    return markers
