"""`--exclude`: the loci that a BED file covers."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from hsegcli.chromosomes import canonical
from hsegcli.data import Mask, Sites
from hsegcli.errors import HsegError
from hsegcli.genome.bed import read_regions
from hsegcli.pileup.regions import Regions


def excluded(sites: Sites, path: Path) -> Mask:
    spans = defaultdict(list)
    for name, start, end, _ in read_regions(path):
        spans[canonical(name)].append((start, end))
    covered = np.zeros(len(sites), bool)
    for name, rows in sites.by_name().items():
        if name in spans:
            covered[rows] = Regions.of(spans[name]).cover(sites.pos[rows] - 1)
    if covered.all():
        raise HsegError(f"{path}: --exclude covers every locus; give the regions to leave out, not the targets")
    return covered
