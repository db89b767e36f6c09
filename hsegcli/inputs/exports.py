"""An array export or ASCAT's matrices as `Probes`, with positions, frequencies, GC, the normal and logR joined on."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hsegcli.data import Probes, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs.arrays import SIGNALS, Shelf, Shelver, matrix_samples, shelve_export, shelve_matrix, shelved
from hsegcli.inputs.columns import Arrays
from hsegcli.inputs.depth import Depth, join_depth, read_bins
from hsegcli.inputs.gc import GcSource, open_gc
from hsegcli.inputs.layouts import ARRAYS, layout_of, open_input
from hsegcli.inputs.logr import MAX_SIGNAL, drop_unmeasured, read_logr
from hsegcli.inputs.markers import Markers, read_pfb
from hsegcli.inputs.plausible import require_signals_in_place, unfolded_baf, with_fitting_frequencies
from hsegcli.inputs.sites import arrange, drop_rows, pick, require_matches
from hsegcli.inputs.table import Table
from hsegcli.options import Options
lazy from hsegcli.inputs.vcf import shelve_vcf

_MATRIX_HELP = "give ASCAT's BAF file as the input, and its LogR file as --depth"
RANGES = {"lrr": (-MAX_SIGNAL, MAX_SIGNAL), "baf": (-1, 2)}
# More are no accident, but another scale or lost decimal marks. A BAF is a ratio, and wild wherever a probe is faint.
MAX_WILD = {"lrr": 0.005, "baf": 0.05}


def read_arrays(table: Table, options: Options) -> Iterator[Probes]:
    pfb = read_pfb(options.pfb, options.threads) if options.pfb else None
    gc = open_gc(options)
    with ExitStack() as stack:
        shelf = stack.enter_context(shelved(_own_shelver(table, options), table, options.sample, options.threads))
        if options.depth is None and "lrr" not in shelf.signals(shelf.samples[0]):
            raise HsegError(f"{table.path}: the column {SIGNALS['lrr']!r} is missing; export it, or give --depth")
        normal_of = _open_normal(stack, table, options)
        depth_of = open_depth(stack, options, pfb)
        failures: dict[str, str] = {}  # one failed array must not cost the rest of its plate
        for sample in shelf.samples:
            try:
                probes = _make_probes(table.path, shelf, sample, pfb, None if depth_of else gc, normal_of(sample))
                if options.tumor_only:  # another person's array still shows each probe's own LRR
                    probes = replace(probes, normal_baf=None)
                if depth_of and options.depth:
                    probes = join_depth(options.depth, probes, depth_of(sample))
                    probes = replace(probes, gc=gc and gc(probes.sites, None))
                yield with_fitting_frequencies(unfolded_baf(probes))
            except HsegError as error:
                failures[sample] = str(error)
    if failures:
        names = "" if len(failures) == len(shelf.samples) else f"left out {', '.join(map(repr, failures))[:300]}: "
        raise HsegError(names + next(iter(failures.values())))


def _own_shelver(table: Table, options: Options) -> Shelver:
    if options.depth is None and layout_of(table) == "matrix" and "logr" not in table.path.name.lower():
        raise HsegError(f"{table.path}: no column is named as a known signal; if this is a matrix, {_MATRIX_HELP}")
    return _shelver(table, "baf" if options.depth else "lrr")


def _shelver(table: Table, signal: str) -> Shelver:
    """`signal` is what the table holds if it is a matrix."""
    if layout_of(table) == "array_vcf":
        return shelve_vcf
    return partial(shelve_matrix, signal) if layout_of(table) == "matrix" else shelve_export


def _open_normal(stack: ExitStack, tumors: Table, options: Options) -> Callable[[str], Markers | None]:
    """Gives each tumour's normal. ASCAT's matrices are paired by name, or else in order, as ASCAT pairs them."""
    if options.normal is None:
        return lambda sample: None
    table = open_input(options.normal)
    if layout_of(table) not in ARRAYS:
        raise HsegError(f"{table.path}: the --normal of an array must be an array export too")
    shelf = stack.enter_context(shelved(_shelver(table, "baf"), table, None, options.threads))
    if len(shelf.samples) == 1:
        normal = _markers(table, shelf, shelf.samples[0])
        return lambda sample: normal
    names = matrix_samples(tumors)
    by_name = set(names) <= set(shelf.samples)
    if {layout_of(table), layout_of(tumors)} != {"matrix"} or not (by_name or len(names) == len(shelf.samples)):
        raise HsegError(f"{table.path}: holds {len(shelf.samples)} samples; export the matched normal alone")
    return lambda sample: _markers(table, shelf, sample if by_name else shelf.samples[names.index(sample)])


def _markers(table: Table, shelf: Shelf, sample: str) -> Markers:
    columns, _ = _load_signals(table.path, shelf, sample)
    for signal in set(SIGNALS) - shelf.signals(sample):
        del columns[signal]
    return Markers(table.path, columns, shelf.labels)


def open_depth(stack: ExitStack, options: Options, pfb: Markers | None) -> Callable[[str | None], Depth] | None:
    """Gives a sample's --depth, by its name where the file has several."""
    if options.depth is None:
        return None
    table = open_input(options.depth)
    layout = layout_of(table)
    if layout in ("bins", "logr"):
        depth = read_bins(table, options.threads) if layout == "bins" else Depth.of_points(read_logr(table, options))
        return lambda sample: depth
    if layout not in ARRAYS:
        raise HsegError(f"{table.path}: holds allele counts; give it as the input, and a table of logR as --depth")
    shelf = stack.enter_context(shelved(_shelver(table, "lrr"), table, options.sample, options.threads))
    if "lrr" not in shelf.signals(shelf.samples[0]):
        raise HsegError(f"{table.path}: the column {SIGNALS['lrr']!r} is missing; --depth takes logR")

    def depth_of(sample: str | None) -> Depth:
        name = shelf.samples[0] if len(shelf.samples) == 1 else sample
        if name is None or name not in shelf.samples:
            listed = ", ".join(shelf.samples[:8])[:300]
            raise HsegError(f"{table.path}: has no sample {sample or ''!r}; give --sample one of: {listed}")
        return Depth.of_points(_make_probes(table.path, shelf, name, pfb, None, None))

    return depth_of


def _load_signals(path: Path, shelf: Shelf, sample: str) -> tuple[Arrays, Tally]:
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


def _make_probes(
    path: Path, shelf: Shelf, sample: str, pfb: Markers | None, gc: GcSource | None, normal: Markers | None
) -> Probes:
    columns, tally = _load_signals(path, shelf, sample)
    labels, source = shelf.labels, str(path)
    if "pos" not in columns:
        if pfb is None or "pos" not in pfb.columns:
            raise HsegError(f"{path}: the columns 'Chr' and 'Position' are missing; give a PFB or SNP map as --pfb")
        tally = _place(columns, tally, pfb)
        labels = pfb.labels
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
