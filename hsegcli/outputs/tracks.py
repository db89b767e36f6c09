"""Genome-browser tracks: WIG for the segments, SGR for the signals."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from hsegcli.data import Floats, Sites
from hsegcli.outputs.columns import rounded, site_rows
from hsegcli.results.profile import Segment
from hsegcli.text import write_bytes, write_lines

MAX_WINDOWS = 400_000
MAX_SPAN = 100_000


def imbalance(segment: Segment) -> float:
    return 0.5 - segment.minor / segment.total if segment.total else 0.5


def write_wig(segments: list[Segment], value: Callable[[Segment], float], title: str, path: Path) -> None:
    """`title` holds no quote. WIG allows one span in a file, so each segment is tiled from its start."""
    write_lines(path, [f'track type=wiggle_0 name="{title}"', *_wig_blocks(segments, value)])


def _wig_blocks(segments: list[Segment], value: Callable[[Segment], float]) -> Iterator[str]:
    lengths = [segment.length for segment in segments]
    fitting = math.floor(math.log10(min(*lengths, MAX_SPAN)))
    span = 10 ** max(fitting, math.ceil(math.log10(sum(lengths) / MAX_WINDOWS)))
    chrom, free = "", 0
    for segment in segments:
        start = max(segment.start, free) if segment.chrom == chrom else segment.start
        if start <= segment.end:
            windows = max((segment.end - start + 1) // span, 1)
            chrom, free = segment.chrom, start + windows * span
            yield f"fixedStep chrom={chrom} start={start} step={span} span={span}" + f"\n{value(segment):.3g}" * windows


def write_sgr(sites: Sites, values: Floats, threads: int, path: Path) -> None:
    """Chromosome, position and value, with no header and no missing value."""
    known = np.isfinite(values)
    if not known.all():
        sites, values = sites.take(known), values[known]
    write_bytes(path, site_rows(sites, [rounded(values, 3)], threads))
