"""From an export's columns to `Probes`: positions, population frequencies, GC and the matched normal joined on."""

from pathlib import Path
from typing import Any

import numpy as np

from hsegcli.data import Probes, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs.arrays import SIGNALS, Shelf
from hsegcli.inputs.columns import Arrays
from hsegcli.inputs.gc import GcSource
from hsegcli.inputs.logr import MAX_SIGNAL, drop_unmeasured
from hsegcli.inputs.markers import Markers
from hsegcli.inputs.plausible import require_signals_in_place
from hsegcli.inputs.sites import arrange, drop_rows, pick, require_matches

RANGES = {"lrr": (-MAX_SIGNAL, MAX_SIGNAL), "baf": (-1, 2)}
# More are no accident, but another scale or lost decimal marks. A BAF is a ratio, and wild wherever a probe is faint.
MAX_WILD = {"lrr": 0.005, "baf": 0.05}


def load_signals(path: Path, shelf: Shelf, sample: str) -> tuple[Arrays, Tally]:
    """A BAF that the file lacks is missing. An LRR that it lacks is 0, for --depth to replace."""
    columns = shelf.load(sample)
    count = len(next(iter(columns.values())))
    for signal, absent in (("lrr", 0), ("baf", np.nan)):
        if signal not in columns:
            columns[signal] = np.full(count, absent, np.float32)
    require_signals_in_place(path, columns["lrr"], columns["baf"])
    tally = Tally(count, {})
    for signal, (low, high) in RANGES.items():
        values = columns[signal]
        wild = ((values < low) | (values > high)) & np.isfinite(values)
        if wild.mean() > MAX_WILD[signal]:
            raise HsegError(
                f"{path}: {wild.sum():,} of {len(wild):,} values of {f'{sample}.{SIGNALS[signal]}'.lstrip('.')!r} are "
                f"not between {low} and {high}, such as {values[wild][0]:g}; check their scale and decimal marks"
            )
        tally = drop_rows(columns, tally, wild, f"wild_{signal}")
    usable = (columns["baf"] >= -1) & (columns["baf"] < 2) & ~columns.pop("intensity_only", np.False_)
    columns["baf"] = np.where(usable, columns["baf"], np.nan)
    return columns, tally


def make_probes(
    path: Path, shelf: Shelf, sample: str, pfb: Markers | None, gc: GcSource | None, normal: Markers | None
) -> Probes:
    (columns, tally), labels, source = load_signals(path, shelf, sample), shelf.labels, str(path)
    if "pos" not in columns:
        if pfb is None or "pos" not in pfb.columns:
            raise HsegError(f"{path}: the columns 'Chr' and 'Position' are missing; give a PFB or SNP map as --pfb")
        tally, labels = _place(columns, tally, pfb), pfb.labels
        source = f"{path} (with positions from {pfb.path})"
    elif pfb is not None and "key" in columns:
        columns["pfb_row"] = pfb.rows_of(columns["key"])  # before sorting, as the two files often share their order
    tally = drop_unmeasured(columns, tally, "lrr")
    sites, tally = arrange(source, labels, columns, tally, lambda rows: _snp_first(rows, pfb))
    keys, baf = columns.get("key"), columns["baf"]
    joined: dict[str, Any] = {}
    if pfb is not None:
        rows = columns.get("pfb_row")
        rows = pfb.locate(sites, keys) if rows is None or np.mean(rows >= 0) < 0.5 else rows
        require_matches(pfb.path, (rows >= 0)[~np.isnan(baf)])
        baf[pick(pfb.columns["intensity_only"], rows, False)] = np.nan
        if "frequency" in pfb.columns:
            joined["frequency"] = pfb.values("frequency", rows)
    if normal is not None:
        rows = normal.locate(sites, keys)
        require_matches(normal.path, rows >= 0)
        if "lrr" in normal.columns:
            lrr = normal.values("lrr", rows)
            joined["normal_lrr"] = np.where(np.isinf(lrr), np.nan, lrr)
        if "baf" in normal.columns:
            joined["normal_baf"] = np.where(np.isnan(baf), np.nan, normal.values("baf", rows))
    if gc is not None:
        joined["gc"] = gc(sites, keys)
    return Probes(sites=sites, tally=tally, name=sample or None, lrr=columns["lrr"], baf=baf, **joined)


def _place(columns: Arrays, tally: Tally, pfb: Markers) -> Tally:
    columns["pfb_row"] = pfb.rows_of(columns["key"])
    require_matches(pfb.path, columns["pfb_row"] >= 0)
    tally = drop_rows(columns, tally, columns["pfb_row"] < 0, "not_in_pfb")
    columns |= {name: pfb.columns[name][columns["pfb_row"]] for name in ("chrom", "pos")}
    return tally


def _snp_first(rows: Arrays, pfb: Markers | None) -> list[np.ndarray]:
    """Then by name, so that every sample of a platform keeps the same probe of a position."""
    no_baf = np.isnan(rows["baf"])
    if pfb is not None and "pfb_row" in rows:
        no_baf |= pick(pfb.columns["intensity_only"], rows["pfb_row"], False)
    return [no_baf, rows.get("key", no_baf), rows["lrr"], rows["baf"]]
