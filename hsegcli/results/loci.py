"""NAME.loci.npy: the place, logR and heterozygosity of each used locus, so that genes can be called with no refit."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints, Mask
from hsegcli.errors import HsegError
from hsegcli.results.profile import Profile, Segment, Signal
from hsegcli.runs import to_rows

LOCI = "loci.npy"
LOCUS = np.dtype([("pos", "<i4"), ("logr", "<f4"), ("het", "?")])
LocusRows = NDArray[Any]  # of LOCUS, in the segments' order; each segment has as many as its `loci`


def heterozygous(signal: Signal, minor: Floats, edges: Ints) -> Mask:
    """On an array, the probes that lie nearer to a band of their segment than to the homozygous ends."""
    if signal.kind == "logor":
        return np.isfinite(signal.allelic)
    return np.abs(signal.allelic - 0.5) < to_rows((0.5 - np.maximum(minor / 2, 0.05)).astype(np.float32), edges)


def loci_of(profile: Profile) -> LocusRows:
    signal, edges = profile.signal, np.cumsum([0, *(segment.loci for segment in profile.segments)])
    loci = np.empty(len(signal.sites), LOCUS)
    loci["pos"], loci["logr"] = signal.sites.pos, signal.logr
    loci["het"] = heterozygous(signal, profile.fitted[:, 1], edges)
    return loci


def save_loci(profile: Profile, path: Path) -> None:
    np.save(path, loci_of(profile))


def load_loci(path: Path, segments: list[Segment]) -> LocusRows:
    try:
        loci: LocusRows = np.load(path)
        if loci.dtype != LOCUS or loci.shape != (sum(segment.loci for segment in segments),):
            raise ValueError
    except (ValueError, EOFError):
        raise HsegError(f"{path}: not the loci of this result as hsegcli wrote them; fit the sample again") from None
    return loci


def by_chromosome(loci: LocusRows, segments: list[Segment]) -> dict[str, LocusRows]:
    """Under canonical names."""
    starts: dict[str, int] = {}
    row = 0
    for segment in segments:
        starts.setdefault(canonical(segment.chrom), row)
        row += segment.loci
    return dict(zip(starts, np.split(loci, list(starts.values())[1:]), strict=True))
