"""From an export's columns to `Probes`: positions, population frequencies, GC and the matched normal joined on."""

from pathlib import Path

import numpy as np

from hsegcli.data import Probes, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs.arrays import Shelf
from hsegcli.inputs.columns import Arrays
from hsegcli.inputs.gc import GcSource
from hsegcli.inputs.logr import drop_unmeasured
from hsegcli.inputs.markers import Markers
from hsegcli.inputs.sites import arrange, drop_rows, pick, require_matches


def load_signals(shelf: Shelf, sample: str) -> Arrays:
    columns = shelf.load(sample)
    usable = (columns["baf"] >= -1) & (columns["baf"] < 2) & ~columns.pop("intensity_only", np.False_)
    columns["baf"] = np.where(usable, columns["baf"], np.nan)
    return columns


def make_probes(
    path: Path, shelf: Shelf, sample: str, pfb: Markers | None, gc: GcSource | None, normal: Markers | None
) -> Probes:
    columns, labels, source = load_signals(shelf, sample), shelf.labels, str(path)
    tally = Tally(len(columns["lrr"]), {})
    if "pos" not in columns:
        if pfb is None or "pos" not in pfb.columns:
            raise HsegError(f"{path}: the columns 'Chr' and 'Position' are missing; give a PFB or SNP map as --pfb")
        tally, labels = _place(columns, tally, pfb), pfb.labels
        source = f"{path} (with positions from {pfb.path})"
    elif pfb is not None and "key" in columns:
        columns["pfb_row"] = pfb.rows_of(columns["key"])  # before sorting, as the two files often share their order
    tally = drop_unmeasured(columns, tally, "lrr")
    sites, tally = arrange(source, labels, columns, tally, lambda rows: _snp_first(rows, pfb))
    keys, baf, joined = columns.get("key"), columns["baf"], {}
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
        lrr = normal.values("lrr", rows)
        joined["normal_lrr"] = np.where(np.isinf(lrr), np.nan, lrr)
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
