"""One block of a table through pyarrow's parser."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
lazy from numpy.typing import NDArray

from hsegcli.inputs.blocks import Spans
from hsegcli.inputs.table import MISSING

_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.lower(), word.title())} | {"NaN"})
_POOL = pa.system_memory_pool()  # as fast here as pyarrow's own, which keeps 30 MB more

pa.enable_signal_handlers(False)  # a block takes milliseconds, and pyarrow's own handlers can lose a signal


def parse(block: bytes, width: int, separator: str, kinds: Mapping[int, str]) -> dict[int, Any] | None:
    """Each column of `kinds`, with a row for each line; or None. A label column is its texts and each row's code.

    Without the later tries, an array with decimal commas would be tidied row by row, and its `call` take twice as long.
    """
    for whole, mark in ((pa.int32(), "."), (pa.float64(), "."), (pa.int32(), ",")):  # R writes 1.54e+08
        types = {
            "whole": whole,
            "position": whole,
            "real": pa.float32(),
            "label": pa.dictionary(pa.int32(), pa.string()),
            "name": pa.string(),
            "text": pa.string(),
        }
        try:
            arrays = _read(block, width, separator, {str(at): types[kind] for at, kind in kinds.items()}, mark)
        except pa.ArrowInvalid:
            continue
        return {at: _unwrap(array, kind) for (at, kind), array in zip(kinds.items(), arrays, strict=True)}
    return None


def _read(block: bytes, width: int, separator: str, types: dict[str, Any], mark: str) -> list[Any]:
    owned = pa.allocate_buffer(len(block), _POOL)  # pyarrow's threads must not hold Python's memory at exit
    memoryview(owned).cast("B")[:] = block
    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(owned),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=types, include_columns=[*types], null_values=_NULLS, decimal_point=mark
        ),
        memory_pool=_POOL,
    )
    return list(table.combine_chunks().to_batches()[0].columns)


def _unwrap(array: Any, kind: str) -> Any:
    if kind == "label":
        return array.dictionary.to_pylist(), to_numpy(array.indices)
    if kind == "name":
        return Spans.of(array)
    return array if kind == "text" else to_numpy(array)


def to_numpy(array: Any) -> NDArray[Any]:
    """With NaN for null. pyarrow's own conversion would import pandas where that is installed."""
    dtype = {"int32": np.int32, "float": np.float32, "double": np.float64}[str(array.type)]
    valid, data = array.buffers()
    rows = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data or b"", dtype, rows.stop)[rows]
    if not array.null_count:
        return values
    return np.where(np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[rows], values, np.nan)


def from_numpy(values: NDArray[Any], valid: NDArray[np.bool_]) -> Any:
    """Whole numbers, null where not `valid`; likewise without pandas."""
    buffers = np.packbits(valid, bitorder="little"), values.astype(np.int64)
    return pa.Array.from_buffers(pa.int64(), len(values), [pa.py_buffer(buffer) for buffer in buffers])
