"""`--regions`: a BED file, or a list such as `chr1,chr2:1,000,000-2,000,000`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsegcli.data import Ints, Mask
from hsegcli.errors import HsegError
from hsegcli.genome import bed
from hsegcli.inputs.table import MAX_WHOLE
from hsegcli.pileup.contigs import Names

_NUMBER = r"(\d{1,3}(?:,\d{3}){1,3}(?![^-,])|\d{1,10})"
_REGION = re.compile(rf"([^,]+?)(?::{_NUMBER}(-{_NUMBER}?)?)?(?:,|$)")


class Regions(NamedTuple):
    """Of one contig; 0-based, with exclusive ends."""

    starts: Ints  # ascending
    reaches: Ints  # the furthest end so far

    @classmethod
    def of(cls, spans: list[tuple[int, int]]) -> Regions:
        starts, ends = np.array(sorted(spans)).T
        return cls(starts.copy(), np.maximum.accumulate(ends))

    def cover(self, positions: Ints) -> Mask:
        rows = self.starts.searchsorted(positions, "right") - 1
        return (rows >= 0) & (positions < self.reaches[rows])


def read_regions(text: str, names: Names) -> dict[str, Regions]:
    is_file = os.path.exists(text) and names.find(text) is None  # noqa: PTH110 (a long list is no error)
    spans = defaultdict(list)
    for name, start, end, *_ in bed.read_regions(Path(text)) if is_file else _read_list(text, names):
        if own := names.find(name):
            spans[own].append((start, end))
        elif not is_file:
            remedy = "give a BED file or a list such as chr1,chr2:1000-2000"
            raise HsegError(f"--regions: {name[:100]!r} is neither a file nor a contig of {names.path}; {remedy}")
    if not spans:
        raise HsegError(f"--regions: {text!r} names no contig of {names.path}; give regions of its reference genome")
    return {name: Regions.of(rows) for name, rows in spans.items()}


def _read_list(text: str, names: Names) -> Iterator[tuple[str, int, int]]:
    """As in samtools, a start without an end runs to the end of the contig, and braces mark where a name ends."""
    for region in _REGION.finditer("".join(text.split())):
        whole, name = region[0].rstrip(","), region[1]
        if names.find(whole):  # such as HLA-A*01:01:01:01, whose last number is no start
            if whole != name and names.find(name):
                remedy = f"write {{{whole}}} or {{{name}}}{whole.removeprefix(name)}"
                raise HsegError(f"--regions: {whole} is both a contig and a part of {name}; {remedy}")
            yield whole, 0, MAX_WHOLE
            continue
        start = int((region[2] or "1").replace(",", ""))
        end = int((region[4] or str(MAX_WHOLE)).replace(",", ""))
        if end < start:
            raise HsegError(f"--regions: {whole} ends before it starts; swap the numbers")
        yield name.removeprefix("{").removesuffix("}"), max(start - 1, 0), end
