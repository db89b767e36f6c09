"""GC content at each site, as a fraction: from a fixedStep WIG, a bedGraph, a PennCNV gcmodel or a reference.

A file that matches under half of the loci is refused.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import pysam

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints, Sites
from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import read_blocks
from hsegcli.inputs.columns import Column, Reader
from hsegcli.inputs.markers import NAME, Keys, read_markers
from hsegcli.inputs.sites import CHROM, POSITION, pick, require_matches
from hsegcli.inputs.table import Table, open_table
from hsegcli.options import Options
from hsegcli.runs import rows_by_label, run_of_rising

type GcSource = Callable[[Sites, Keys | None], Floats]
_GC = ("GC", "GC content", "GC percent", "pct_gc", "value", "score")
_FIXED_STEP = re.compile(rb"fixedStep(?=\s+\w+=)")
_TILE = 250  # a locus's window is the four tiles around it
_BASES = bytes(2 if chr(byte) in "GCSgcs" else chr(byte) in "ATWatw" for byte in range(256))


class Windows(NamedTuple):
    """Of one chromosome; 1-based, inclusive."""

    start: Ints
    end: Ints
    gc: Floats


def open_gc(options: Options) -> GcSource | None:
    """Reads the file once, for any number of samples. `--gc` wins over `--reference`, which a CRAM may need anyway."""
    path = options.gc or options.reference
    if path is None:
        return None
    source = _open_track(path, options.threads) if options.gc else lambda sites, keys: _from_reference(path, sites)

    def checked(sites: Sites, keys: Keys | None) -> Floats:
        gc = source(sites, keys)
        gc[(gc < 0) | np.isinf(gc)] = np.nan
        require_matches(path, ~np.isnan(gc))
        return gc / 100 if (gc > 1).any() else gc

    return checked


def _open_track(path: Path, threads: int) -> GcSource:
    start = next(read_blocks(path, 1 << 15), b"")
    if start.startswith(b">") or b"variableStep chrom" in start:
        raise HsegError(f"{path}: --gc takes a fixedStep WIG, bedGraph or gcmodel; give a FASTA as --reference")
    if _FIXED_STEP.search(start):
        windows = _read_wig(path)
    else:
        table = open_table(path, (*NAME, *CHROM, *POSITION, *_GC, "start", "end"), ("chrom", "start", "end", "GC"))
        gc = Column(table.require(*_GC), "real", -1, 100)
        if table.find("end", "chromEnd") is None:
            markers = read_markers(table, {"gc": gc}, threads)
            return lambda sites, keys: markers.values("gc", markers.locate(sites, keys))
        windows = _read_bedgraph(table, gc, threads)
    parts: dict[str, list[Windows]] = {}
    for name, part in windows:
        parts.setdefault(canonical(name), []).append(part)
    track = {name: _sorted(pieces) for name, pieces in parts.items()}
    return lambda sites, keys: _look_up(track, sites)


def _sorted(parts: list[Windows]) -> Windows:
    start, end, gc = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    order = slice(None) if (start[1:] > start[:-1]).all() else np.lexsort((gc, end, start))
    return Windows(start[order], end[order], gc[order])


def _look_up(track: dict[str, Windows], sites: Sites) -> Floats:
    gc = np.full(len(sites), np.nan, np.float32)
    for name, rows in sites.chromosomes():
        if windows := track.get(canonical(name)):
            at = run_of_rising(sites.pos[rows], windows.start)
            gc[rows] = pick(windows.gc, np.where(sites.pos[rows] <= windows.end[at], at, -1))
    return gc


def _read_bedgraph(table: Table, gc: Column, threads: int) -> Iterator[tuple[str, Windows]]:
    columns = {
        "start": Column(table.require("start", "chromStart"), "position"),
        "end": Column(table.require("end", "chromEnd"), "position"),
        "chrom": Column(table.require(*CHROM), "label"),
    }
    reader = Reader(table, columns | {"gc": gc}, threads)
    arrays = reader.read()
    groups = rows_by_label(arrays["chrom"])
    for name, rows in zip(reader.labels["chrom"], groups, strict=True):
        yield name, Windows(arrays["start"][rows] + 1, arrays["end"][rows], arrays["gc"][rows])


def _read_wig(path: Path) -> Iterator[tuple[str, Windows]]:
    table, line = Table(path, ("GC",), "\t", (), 0), 1
    reader = Reader(table, {"gc": Column(0, "real", -1, 100)})
    chrom, start, step, span = "", 0, 0, 0
    for block in read_blocks(path):
        for index, section in enumerate(_FIXED_STEP.split(block)):
            if index:
                declaration, *rest = re.split(rb"\r\n?|\n", section, maxsplit=1)
                chrom, start, step, span = _declaration(table, line, declaration.decode(errors="replace"))
                section = b"".join(rest)
                line += 1
            if not (chrom and section.strip()):
                line += len(section.splitlines())
                continue
            batch, lines = reader.parse(section, line)
            gc = batch.get("gc", np.empty(0, np.float32))
            line += lines
            starts = start + step * np.arange(len(gc))
            start += step * len(gc)
            if len(gc):
                yield chrom, Windows(starts, starts + span - 1, gc)


def _declaration(table: Table, line: int, text: str) -> tuple[str, int, int, int]:
    """Without a span, a value stands for its whole step: GC of single bases is of no use."""
    given = dict(re.findall(r"""(\w+)=["']?([^\s"']{1,255})""", text))
    step = given.get("step", "1")
    numbers = given.get("start", ""), step, given.get("span", step)
    if "chrom" not in given or not all(re.fullmatch(r"[0-9]{1,10}", number) for number in numbers):
        raise table.error(line, "write this line as: fixedStep chrom=1 start=1 step=1000 span=1000")
    return given["chrom"], int(numbers[0]), int(numbers[1]), int(numbers[2])


def _from_reference(path: Path, sites: Sites) -> Floats:
    path.stat()  # htslib would take a name that is no file for an address
    gc = np.full(len(sites), np.nan, np.float32)
    verbosity = pysam.set_verbosity(0)
    try:
        with pysam.FastaFile(str(path.absolute())) as fasta:
            contigs = {canonical(name): name for name in fasta.references}
            for name, rows in sites.chromosomes():
                if (contig := contigs.get(canonical(name))) is None:
                    continue
                if sites.pos[rows.stop - 1] > fasta.get_reference_length(contig):
                    raise HsegError(f"{path}: the sample has loci beyond the end of {contig}; give its own reference")
                for first in range(rows.start, rows.stop, 20_000):
                    chunk = slice(first, min(first + 20_000, rows.stop))
                    gc[chunk] = _window_gc(lambda a, b, c=contig: fasta.fetch(c, a, b), sites.pos[chunk])  # type: ignore[misc]
    except OSError, ValueError:
        raise HsegError(f"{path}: cannot be read as a plain or bgzipped FASTA; index it with samtools faidx") from None
    finally:
        pysam.set_verbosity(verbosity)
    return gc


def _window_gc(fetch: Callable[[int, int], str], pos: Ints) -> Floats:
    """Fetches only the tiles that some window needs. A window that is mostly N has no value."""
    first = np.maximum((pos.astype(np.int64) + _TILE // 2) // _TILE - 2, 0)
    tiles = np.unique(first[:, None] + np.arange(4))
    edges = np.flatnonzero(np.diff(tiles, prepend=-2, append=-2) != 1)
    spans = zip((tiles[edges[:-1]] * _TILE).tolist(), ((tiles[edges[1:] - 1] + 1) * _TILE).tolist(), strict=True)
    text = "".join(fetch(start, end).ljust(end - start, "N") for start, end in spans)
    bases = np.frombuffer(text.encode("ascii", "replace").translate(_BASES), np.uint8).reshape(-1, _TILE)
    windows = np.searchsorted(tiles, first)[:, None] + np.arange(4)
    strong, known = ((bases >= least).sum(axis=1, dtype=np.uint16)[windows].sum(axis=1) for least in (2, 1))
    return np.where(known >= _TILE, strong / np.maximum(known, 1), np.nan)
