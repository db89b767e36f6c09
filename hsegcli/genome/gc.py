"""The shipped builds' GC content, derived from ichorCNA's tracks by benchmarks/make_gc_table.py.

A table has a byte for each window of each chromosome, in the build's order: the GC fraction in STEPS, or 0 if unknown.
"""

from pathlib import Path

import numpy as np

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Sites
from hsegcli.genome.builds import Build

WINDOW = 10_000
STEPS = 250


def table_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.gc.npy")


def windows_of(build: Build) -> dict[str, slice]:
    """Each chromosome's rows of the table."""
    rows, start = {}, 0
    for chrom, length in build.lengths.items():
        rows[chrom] = slice(start, start + length // WINDOW + 1)
        start = rows[chrom].stop
    return rows


def gc_around(build: Build, sites: Sites, reaches: tuple[int, ...]) -> Floats:
    """Reaches by sites: the mean GC of a site's window and of so many on either side. NaN where it is unknown."""
    table = np.load(table_path(build.name))
    windows = windows_of(build)
    gc = np.full((len(reaches), len(sites)), np.nan, np.float32)
    for name, rows in sites.chromosomes():
        if canonical(name) not in windows:
            continue
        steps = table[windows[canonical(name)]].astype(np.float32)
        at = np.minimum(sites.pos[rows] // WINDOW, len(steps) - 1)
        for means, reach in zip(gc, reaches, strict=True):
            box = np.ones(2 * reach + 1, np.float32)
            known = np.convolve(steps > 0, box, "same")
            means[rows] = (np.convolve(steps, box, "same") / np.where(known > 0, STEPS * known, np.nan))[at]
    return gc
