"""The samples of an array export or of ASCAT's matrices, each with its normal and its logR from other files."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from hsegcli.data import Probes
from hsegcli.errors import HsegError
from hsegcli.inputs.arrays import SIGNALS, Shelf, Shelver, matrix_samples, shelve_export, shelve_matrix, shelved
from hsegcli.inputs.depth import Depth, join_depth, read_bins
from hsegcli.inputs.gc import open_gc
from hsegcli.inputs.layouts import ARRAYS, layout_of, open_input
from hsegcli.inputs.logr import read_logr
from hsegcli.inputs.markers import Markers, read_pfb
from hsegcli.inputs.plausible import unfolded_baf, with_fitting_frequencies
from hsegcli.inputs.probes import load_signals, make_probes
from hsegcli.inputs.table import Table
from hsegcli.options import Options

_MATRIX_HELP = "give ASCAT's BAF file as the input, and its LogR file as --depth"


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
                probes = make_probes(table.path, shelf, sample, pfb, None if depth_of else gc, normal_of(sample))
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
        from hsegcli.inputs.vcf import shelve_vcf  # late, as pyarrow.compute is slow to import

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
    columns, _ = load_signals(table.path, shelf, sample)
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
        return Depth.of_points(make_probes(table.path, shelf, name, pfb, None, None))

    return depth_of
