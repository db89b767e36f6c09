"""Tables with a row for each locus, turned into text by pyarrow a chunk at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from hsegcli.data import Floats, Ints, Sites
from hsegcli.parallel import thread_map

CHUNK = 1 << 16


class Labels(NamedTuple):
    """A column of text. The names hold no tab, quote or line break."""

    names: Sequence[str]
    codes: Ints


def rounded(values: Floats, decimals: int) -> Floats:
    """As float32, whose shortest spelling then has these decimals and no exponent; never `-0`."""
    return np.round(values, decimals).astype(np.float32, copy=False) + np.float32(0)


def format_rows(columns: Sequence[NDArray[Any] | Labels]) -> bytes:
    """Each float has the fewest digits that give it back exactly; NaN is NA. The first column is the only free text."""
    batch = pa.RecordBatch.from_arrays([_to_arrow(column) for column in columns], [""] * len(columns))
    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none", batch_size=8192)
    pyarrow.csv.write_csv(batch, sink, options)
    text: bytes = sink.getvalue().to_pybytes()
    has_nan = any(isinstance(column, np.ndarray) and np.isnan(column).any() for column in columns)
    return text.replace(b"\tnan", b"\tNA") if has_nan else text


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


def _to_arrow(column: NDArray[Any] | Labels) -> Any:
    """Built from buffers, as `pa.array` would import pandas where that is installed."""
    if isinstance(column, Labels):
        texts = [name.encode() for name in column.names]
        offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
        names = pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(texts)))
        return pa.DictionaryArray.from_arrays(_to_arrow(column.codes.astype(np.int32)), names)
    values = np.ascontiguousarray(column, np.uint8 if column.dtype == bool else None)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])
