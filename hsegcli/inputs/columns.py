"""A large table's columns as arrays, a block at a time. A block that the quick parsers refuse is tidied row by row."""

import math
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple
lazy from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.errors import HsegError
from hsegcli.inputs import _counts, blocks
from hsegcli.inputs.table import MAX_WHOLE, Table
lazy from hsegcli.inputs.arrow import parse

type Arrays = dict[str, NDArray[Any]]
MAX_LABEL = 1000
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.000")  # 100.000 is a hundred, or a hundred thousand
_LETTERS = {"whole": "w", "position": "w", "real": "r", "label": "l", "name": "n", "text": "t"}  # for the shortcut


class Column(NamedTuple):
    """`whole` and `position` give int32, `real` float32, `label` codes of `Reader.labels`, `name` Spans, and `text` a
    pyarrow array."""

    at: int
    kind: Literal["whole", "position", "real", "label", "name", "text"]
    low: float = -math.inf  # of a finite real
    high: float = math.inf
    optional: bool = False  # a missing whole number is 0, not an error


class _Parsed(NamedTuple):
    arrays: dict[int, Any]  # by column number, as `arrow.parse` gives them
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
            line += lines
            rows += len(self.lines)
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
        return {name: self._convert(name, parsed.arrays[column.at]) for name, column in columns}, parsed.lines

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
        arrays = self._scan(block) or self._parse(block, self.table.separator)
        if arrays is None or self._has_empty_row(arrays) or self._may_group_thousands(arrays):
            return block, None
        first = next(iter(arrays.values()))
        rows = len(first[1] if isinstance(first, tuple) else first)  # a label's codes, or a name's starts
        swallowed = b'"' in block and rows != len(block.splitlines())  # by a quote that is not closed on its line
        return block, None if swallowed else _Parsed(arrays, rows)

    def _scan(self, block: bytes) -> dict[int, Any] | None:
        kinds = {column.at: _LETTERS[column.kind] for column in self.columns.values()}
        letters = "".join(kinds.get(at, " ") for at in range(len(self.table.names)))
        if "t" in letters or letters.count("l") > 1:
            return None
        scanned = _counts.scan(block, ord(self.table.separator), letters.encode())
        if scanned is None or not block.isascii():
            return None
        rows = iter(scanned[0])
        arrays: dict[int, Any] = {}
        for at, kind in sorted(kinds.items()):
            if kind == "n":
                arrays[at] = blocks.Spans(np.frombuffer(block, np.uint8), next(rows), next(rows))
            elif kind == "l":
                arrays[at] = [text.decode() for text in scanned[1]], next(rows)
            else:
                arrays[at] = next(rows).view(np.float32 if kind == "r" else np.int32)
        return arrays

    def _parse(self, block: bytes, separator: str) -> dict[int, Any] | None:
        return parse(block, len(self.table.names), separator, {at: kind for at, kind, *_ in self.columns.values()})

    def _may_group_thousands(self, arrays: dict[int, Any]) -> bool:
        positions = (arrays[column.at] for column in self.columns.values() if column.kind == "position")
        return any(values.dtype.kind == "f" and (values < 1000).all() for values in positions)

    def _has_empty_row(self, arrays: dict[int, Any]) -> bool:
        """Or a row that is commented out."""
        suspect = np.True_
        for at, kind, *_ in self.columns.values():
            if kind == "label":
                texts, codes = arrays[at]
                if at == 0 and any(text.startswith("#") for text in texts):
                    return True
                if suspect.any():
                    suspect = suspect & np.array([not text.strip() for text in texts])[codes]
            elif kind in ("name", "text"):
                data, starts, ends = arrays[at] if kind == "name" else blocks.Spans.of(arrays[at])
                if at == 0 and (data[starts[starts < ends]] == ord("#")).any():
                    return True
                suspect = suspect & (starts == ends)
            elif suspect.any():
                suspect = suspect & np.isnan(arrays[at])
        return bool(suspect.any())

    def _parse_slowly(self, block: bytes, first: int) -> tuple[_Parsed, NDArray[np.int64]]:
        lines = block.splitlines()
        width = len(self.table.names)
        tidy, numbers = [], []
        for row in self.table.split(lines, first):
            if len(row.fields) < width:
                raise self.table.width_error(row.line, len(row.fields))
            fields = [""] * width
            for at, kind, *_ in self.columns.values():
                if kind in ("label", "name", "text"):
                    fields[at] = '"' + row.fields[at].replace('"', '""') + '"'
                elif kind == "position" and _AMBIGUOUS.fullmatch(row.fields[at]):
                    raise self.table.value_error(row.line, at, row.fields[at], "a whole number without a point")
                else:
                    fields[at] = repr(self.table.number(row, at, whole=kind != "real"))
            tidy.append("\t".join(fields) + "\n")
            numbers.append(row.line)
        arrays = self._parse("".join(tidy).encode(), "\t") if tidy else None
        return _Parsed(arrays or {}, len(lines)), np.array(numbers, np.int64)

    def _convert(self, name: str, array: Any) -> Any:
        column = self.columns[name]
        if column.kind in ("name", "text"):
            return array
        if column.kind == "label":
            codes = self.labels.setdefault(name, {})
            texts, rows = array
            if len(longest := max(texts, key=len)) > MAX_LABEL:
                line = int(self.lines[np.argmax(rows == texts.index(longest))])
                raise self.table.value_error(line, column.at, "too long", f"{MAX_LABEL} characters at most")
            return np.array([codes.setdefault(text.strip(), len(codes)) for text in texts], np.int32)[rows]
        return self.checked(column, array)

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


def _looks_cut(block: bytes, separator: str) -> bool:
    """Whether the last field of a file without a final line break is only the start of one like those above it.

    Where many fields have a shape of their own, as in a VCF, one more says nothing.
    """
    *above, last = (re.sub(rb"\d", b"0", line.rpartition(separator.encode())[2]) for line in block.splitlines()[-5000:])
    shapes = Counter(above)
    regular = len(above) >= max(50, 500 * list(shapes.values()).count(1))
    return regular and last not in shapes and any(shape.startswith(last) for shape in shapes)


def _ahead(function: Callable[[bytes], Any], items: Iterable[bytes], threads: int) -> Iterator[Any]:
    """Results in order, computed a few items ahead while this thread inflates and converts."""
    if threads == 1:
        yield from map(function, items)
        return
    workers = min(threads, 4)  # more could not be fed
    pending: deque[Future[Any]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
