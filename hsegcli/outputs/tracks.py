"""Genome-browser tracks: WIG for the segments, bedGraph and SGR for the signals."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from hsegcli.data import Floats, Sites
from hsegcli.outputs.columns import rounded, site_rows
from hsegcli.results.profile import Segment
from hsegcli.text import write_bytes, write_lines

MAX_WINDOWS = 400_000
MAX_SPAN = 100_000


def imbalance(segment: Segment) -> float:
    """0.5 less the minor allele's share of the tumour's copies."""
    if not segment.alleles_known:
        return math.nan
    return 0.5 - segment.mean_minor / segment.mean_total if segment.mean_total else 0.5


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
        if start <= segment.end and not math.isnan(value(segment)):
            windows = max((segment.end - start + 1) // span, 1)
            chrom, free = segment.chrom, start + windows * span
            yield f"fixedStep chrom={chrom} start={start} step={span} span={span}" + f"\n{value(segment):.3g}" * windows


def write_sgr(sites: Sites, values: Floats, threads: int, path: Path) -> None:
    """Chromosome, position and value, with no header."""
    sites, values = _known(sites, values)
    write_bytes(path, site_rows(sites, [values], threads))


def write_bedgraph(sites: Sites, values: Floats, title: str, threads: int, path: Path) -> None:
    """One base for each locus: 0-based, half-open. `title` holds no quote."""
    sites, values = _known(sites, values)
    header = f'track type=bedGraph name="{title}" graphType=points\n'
    rows = site_rows(replace(sites, pos=sites.pos - 1), [sites.pos, values], threads)
    write_bytes(path, chain([header.encode()], rows))


def _known(sites: Sites, values: Floats) -> tuple[Sites, Floats]:
    """Neither format has a missing value."""
    known = np.isfinite(values)
    if not known.all():
        sites, values = sites.take(known), values[known]
    return sites, rounded(values, 3)
