"""NAME.loci.npy: the place, logR and heterozygosity of each used locus, so that genes can be called with no refit."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.blockwise import blocks
from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints, Mask
from hsegcli.errors import HsegError
from hsegcli.results.profile import Profile, Segment, Signal
from hsegcli.runs import to_rows

LOCI = "loci.npy"
LOCUS = np.dtype([("pos", "<i4"), ("logr", "<f4"), ("het", "?")])
type LocusRows = dict[str, NDArray[Any]]  # LOCUS's columns, in the segments' order; each has as many rows as its `loci`


def heterozygous(signal: Signal, minor: Floats, edges: Ints) -> Mask:
    """On an array, the probes that lie nearer to a band of their segment than to the homozygous ends."""
    if signal.kind == "logor":
        return np.isfinite(signal.allelic)
    return np.abs(signal.allelic - 0.5) < to_rows((0.5 - np.maximum(minor / 2, 0.05)).astype(np.float32), edges)


def loci_of(profile: Profile) -> LocusRows:
    signal, edges = profile.signal, np.cumsum([0, *(segment.loci for segment in profile.segments)])
    return {"pos": signal.sites.pos, "logr": signal.logr, "het": heterozygous(signal, profile.fitted[:, 1], edges)}


def save_loci(profile: Profile, path: Path) -> None:
    """A block at a time, as a genome's rows would take as much memory again as their columns."""
    loci = loci_of(profile)
    count = len(profile.signal.sites)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": LOCUS.descr, "fortran_order": False, "shape": (count,)})
        for block in blocks(count):
            rows = np.empty(block.stop - block.start, LOCUS)
            for name, column in loci.items():
                rows[name] = column[block]
            file.write(rows.data)


def columns_of(rows: NDArray[Any]) -> LocusRows:
    return {name: rows[name] for name in ("pos", "logr", "het")}


def load_loci(path: Path, segments: list[Segment]) -> LocusRows:
    try:
        loci = np.load(path)
        if loci.dtype != LOCUS or loci.shape != (sum(segment.loci for segment in segments),):
            raise ValueError
    except ValueError, EOFError:
        raise HsegError(f"{path}: not the loci of this result as hsegcli wrote them; fit the sample again") from None
    return columns_of(loci)


def by_chromosome(loci: LocusRows, segments: list[Segment]) -> dict[str, LocusRows]:
    """Under canonical names."""
    starts: dict[str, int] = {}
    row = 0
    for segment in segments:
        starts.setdefault(canonical(segment.chrom), row)
        row += segment.loci
    spans = zip(starts, pairwise([*starts.values(), row]), strict=True)
    return {chrom: {name: column[start:stop] for name, column in loci.items()} for chrom, (start, stop) in spans}
