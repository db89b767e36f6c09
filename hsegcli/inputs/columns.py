"""A large table's columns as arrays, a block at a time. pyarrow parses; only blocks that it refuses are tidied here."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from hsegcli.errors import HsegError
from hsegcli.inputs import blocks
from hsegcli.inputs.table import MAX_WHOLE, MISSING, Table

Arrays = dict[str, NDArray[Any]]
_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.lower(), word.title())} | {"NaN"})
_POOL = pa.system_memory_pool()  # as fast here as pyarrow's own, which keeps 30 MB more

pa.enable_signal_handlers(False)  # a block takes milliseconds, and pyarrow's own handlers can lose a signal


class Column(NamedTuple):
    """`whole` and `position` give int32, `real` float32, `label` codes of `Reader.labels`, `text` a pyarrow array."""

    at: int
    kind: Literal["whole", "position", "real", "label", "text"]
    low: float = -math.inf  # of a finite real
    high: float = math.inf
    optional: bool = False  # a missing whole number is 0, not an error


class _Parsed(NamedTuple):
    arrays: dict[str, Any]  # pyarrow's, by column number
    lines: int


@dataclass
class Reader:
    table: Table
    columns: Mapping[str, Column]
    threads: int = 1
    block_size: int | None = None
    labels: dict[str, dict[str, int]] = field(default_factory=dict)  # each label column's texts and their codes

    def read(self, convert: Callable[[dict[str, Any]], Arrays] = dict) -> Arrays:
        """The whole table, each batch put through `convert`."""
        stores: dict[str, bytearray] = {}  # these grow in place, where a list of batches would double the peak
        for batch in map(convert, self.batches()):
            for name, values in batch.items():
                stores.setdefault(name, bytearray()).extend(np.ascontiguousarray(values).data)
        return {name: np.frombuffer(store, batch[name].dtype) for name, store in stores.items()}

    def batches(self) -> Iterator[dict[str, Any]]:
        """The rows of each block, with their line numbers as `self.lines`."""
        line, rows = self.table.skipped + 1, 0
        for block, parsed in _ahead(self._parse_quickly, self._blocks(), self.threads):
            batch, lines = self._finish(block, parsed, line)
            line, rows = line + lines, rows + len(self.lines)
            if batch:
                yield batch
        if not rows:
            raise HsegError(f"{self.table.path}: the table has a header but no row; check the step that made it")

    def parse(self, block: bytes, line: int) -> tuple[dict[str, Any], int]:
        """The batch of one block that starts at `line`, and how many lines it has."""
        return self._finish(*self._parse_quickly(block), line)

    def _finish(self, block: bytes, parsed: _Parsed | None, line: int) -> tuple[dict[str, Any], int]:
        if parsed is None:
            parsed, self.lines = self._parse_slowly(block, line)
        else:
            self.lines = np.arange(line, line + parsed.lines)
        if not block.endswith((b"\n", b"\r")) and _looks_cut(block, self.table.separator):
            message = "the file seems cut short; if it is whole, end it with a line break"
            raise self.table.error(line + parsed.lines - 1, message)
        columns = self.columns.items() if len(self.lines) else ()
        return {name: self._convert(name, parsed.arrays[str(column.at)]) for name, column in columns}, parsed.lines

    def _blocks(self) -> Iterator[bytes]:
        """Larger for wide tables, as each column of a block has a fixed cost. An unended last line joins its block."""
        size = self.block_size or min(blocks.BLOCK * max(1, len(self.columns) // 32), 32 * blocks.BLOCK)
        held: list[bytes] = []
        for block in self.table.blocks():
            if sum(map(len, held)) > size // 2 and block.endswith((b"\n", b"\r")):
                yield b"".join(held)
                held.clear()
            held.append(block)
        if held:
            yield b"".join(held)

    def _parse_quickly(self, block: bytes) -> tuple[bytes, _Parsed | None]:
        for whole, mark in ((pa.int32(), "."), (pa.float64(), "."), (pa.int32(), ",")):
            if mark == "," and self.table.separator == ",":
                continue
            try:
                arrays = self._parse(block, len(self.table.names), self.table.separator, whole, mark)
            except pa.ArrowInvalid:
                continue
            if not self._has_empty_row(arrays) and not (b'"' in block and _has_open_quote(block, arrays)):
                return block, _Parsed(arrays, len(next(iter(arrays.values()))))
        return block, None

    def _parse(self, block: bytes, width: int, separator: str, whole: Any, mark: str) -> dict[str, Any]:
        types = {
            "whole": whole,
            "position": pa.float64() if mark == "." else whole,  # R writes 1.54e+08
            "real": pa.float32(),
            "label": pa.dictionary(pa.int32(), pa.string()),
            "text": pa.string(),
        }
        wanted = {str(column.at): types[column.kind] for column in self.columns.values()}
        owned = pa.allocate_buffer(len(block), _POOL)  # pyarrow's threads must not hold Python's memory at exit
        memoryview(owned).cast("B")[:] = block
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(owned),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(width)))
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=wanted, include_columns=list(wanted), null_values=_NULLS, decimal_point=mark
            ),
            memory_pool=_POOL,
        )
        return dict(zip(wanted, parsed.combine_chunks().to_batches()[0].columns, strict=True))

    def _has_empty_row(self, arrays: dict[str, Any]) -> bool:
        """Or a row that is commented out."""
        suspect = None
        for column in self.columns.values():
            array = arrays[str(column.at)]
            if column.kind == "label":
                texts = array.dictionary.to_pylist()
                if column.at == 0 and any(text.startswith("#") for text in texts):
                    return True
                empty = np.array([not text.strip() for text in texts])[to_numpy(array.indices)]
            else:
                empty = np.diff(text_offsets(array)) == 0 if column.kind == "text" else _nulls(array)
            suspect = empty if suspect is None else suspect & empty
            if not suspect.any():
                return False
        return True

    def _parse_slowly(self, block: bytes, first: int) -> tuple[_Parsed, NDArray[np.int64]]:
        lines, width = block.splitlines(), len(self.table.names)
        tidy, numbers = [], []
        for row in self.table.split(lines, first):
            if len(row.fields) < width:
                raise self.table.width_error(row.line, len(row.fields))
            fields = [""] * width
            for at, kind, *_ in self.columns.values():
                if kind in ("label", "text"):
                    fields[at] = '"' + row.fields[at].replace('"', '""') + '"'
                else:
                    fields[at] = repr(self.table.number(row, at, whole=kind != "real"))
            tidy.append("\t".join(fields) + "\n")
            numbers.append(row.line)
        arrays = self._parse("".join(tidy).encode(), width, "\t", pa.float64(), ".") if tidy else {}
        return _Parsed(arrays, len(lines)), np.array(numbers, np.int64)

    def _convert(self, name: str, array: Any) -> Any:
        column = self.columns[name]
        if column.kind == "text":
            return array
        if column.kind == "label":
            codes = self.labels.setdefault(name, {})
            known = [codes.setdefault(text.strip(), len(codes)) for text in array.dictionary.to_pylist()]
            return np.array(known, np.int32)[to_numpy(array.indices)]
        return self.checked(column, to_numpy(array))

    def checked(self, column: Column, values: NDArray[Any]) -> NDArray[Any]:
        """One value for each row of the current batch, in the column's type."""
        if column.kind == "real":
            bad = ((values < column.low) | (values > column.high)) & np.isfinite(values)
            wanted = f"between {column.low:g} and {column.high:g}"
        else:
            values = np.where(np.isnan(values), 0, values) if column.optional else values
            high = int(min(column.high, MAX_WHOLE))
            bad = (values < 0) | (values > high)
            if values.dtype.kind == "f":
                bad |= values != np.floor(values)
            wanted = f"a whole number from 0 to {high}"
        if bad.any():
            row = int(bad.argmax())
            found = "missing" if np.isnan(values[row]) else f"{values[row]:.10g}"
            raise self.table.value_error(int(self.lines[row]), column.at, found, wanted)
        return values.astype(np.float32 if column.kind == "real" else np.int32, copy=False)


def to_numpy(array: Any) -> NDArray[Any]:
    """With NaN for null. pyarrow's own conversion would import pandas where that is installed."""
    dtype = {"int32": np.int32, "float": np.float32, "double": np.float64}[str(array.type)]
    values = np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))[array.offset :]
    return np.where(_nulls(array), np.nan, values) if array.null_count else values


def _nulls(array: Any) -> NDArray[np.bool_]:
    if not array.null_count:
        return np.zeros(len(array), bool)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)] == 0


def text_offsets(array: Any) -> NDArray[np.int32]:
    return np.frombuffer(array.buffers()[1], np.int32, array.offset + len(array) + 1)[array.offset :]


def _has_open_quote(block: bytes, arrays: dict[str, Any]) -> bool:
    """A quote that is never closed would swallow the rows below it."""
    return len(next(iter(arrays.values()))) != len(block.splitlines())


def _looks_cut(block: bytes, separator: str) -> bool:
    """Whether the last field of a file without a final line break is only the start of one like those above it."""
    *above, last = (re.sub(rb"\d", b"0", line.rpartition(separator.encode())[2]) for line in block.splitlines()[-5000:])
    return len(above) >= 50 and last not in above and any(shape.startswith(last) for shape in above)


def _ahead(function: Callable[[bytes], Any], items: Iterable[bytes], threads: int) -> Iterator[Any]:
    """Results in order, computed a few items ahead while this thread inflates and converts."""
    if threads == 1:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    workers = min(threads, 4)  # more could not be fed
    pending: deque[Future[Any]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
