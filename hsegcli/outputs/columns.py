"""Tables with a row for each locus, turned into text a chunk at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.data import Floats, Ints, Sites
from hsegcli.outputs import _rows
from hsegcli.parallel import thread_map

CHUNK = 1 << 16


class Labels(NamedTuple):
    """A column of text. The names hold no tab, quote or line break."""

    names: Sequence[str]
    codes: Ints


def rounded(values: Floats, decimals: int) -> Floats:
    """As float32, whose shortest spelling then has at most these decimals."""
    return np.round(values, decimals).astype(np.float32, copy=False)


def format_rows(columns: Sequence[NDArray[Any] | Labels]) -> bytes:
    """Numbers are taken as int32 or float32, and get the digits that give them back exactly; NaN is NA."""
    kinds, cells = [], []
    texts: list[bytes] = []
    for column in columns:
        if isinstance(column, Labels):
            kinds.append(len(texts))
            cells.append(column.codes)
            texts += [name.encode() for name in column.names]
        elif column.dtype.kind == "f":
            kinds.append(_rows.REAL)
            cells.append(column.astype(np.float32, copy=False).view(np.int32))
        else:
            kinds.append(_rows.WHOLE)
            cells.append(column)
    return _rows.join(np.array(cells, np.int32), np.array(kinds, np.int32), texts)


def site_rows(sites: Sites, columns: Sequence[NDArray[Any]], threads: int = 1) -> Iterator[bytes]:
    """Chromosome, position, then `columns`."""

    def chunk(first: int) -> bytes:
        rows = slice(first, min(first + CHUNK, len(sites)))
        return format_rows([chromosome_labels(sites, rows), sites.pos[rows], *(values[rows] for values in columns)])

    for first in range(0, len(sites), CHUNK * 16):
        yield from thread_map(chunk, range(first, min(first + CHUNK * 16, len(sites)), CHUNK), threads)


def chromosome_labels(sites: Sites, rows: slice) -> Labels:
    sizes: Ints = np.diff(sites.bounds.clip(int(rows.start), int(rows.stop)))
    present = np.flatnonzero(sizes)
    return Labels([sites.names[index] for index in present], np.repeat(np.arange(len(present)), sizes[present]))
