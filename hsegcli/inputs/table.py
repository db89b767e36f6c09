"""The one table opener: finds the header and the separator, however the file was saved.

csv.Sniffer cannot stand in: it finds no separator where a title or a Final Report's [Header] precedes the table.

Small tables are read with `Table.rows`, and large ones with `columns.Reader`:

    table = open_table(path, known=("chrom", "start", "end"), headerless=("chrom", "start", "end"))
    start = table.require("start", "chromStart")
    starts = [table.whole(row, start) for row in table.rows()]
"""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import CUT_SHORT, MAX_LINE, read_blocks

MISSING = ("", ".", "-", "NA", "N/A", "#N/A", "NAN", "NULL", "NONE", "<NA>", "#NUM!")
MAX_TITLE_LINES = 200
MAX_META_LINES = 2_000_000  # a VCF and GATK's tables have a line for each contig
MAX_HEAD = 2 * MAX_LINE  # characters, besides those lines
MAX_COLUMNS = 200_000
MAX_WHOLE = 2**31 - 1
_LINE_END = re.compile(rb"\r\n?|\n")
# Lines that describe a file and are never its header: a VCF's, SAM's in GATK's tables, Affymetrix's and GEO's.
_META = re.compile(rb"##|#%|@[A-Z]{2}\t|[#!^][^\t=]*= ?|!\w+_table_begin")
_SEPARATORS = "\t,;| "
_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,'\s]\d{3})+|[1-9]\d{0,2}(\.\d{3}){2,}")


def simplify(name: str) -> str:
    """`B Allele Freq`, `b_allele_freq` and R's `B.Allele.Freq` are one name."""
    return re.sub(r"[\W_]+", "", name.lower())


def parse_number(text: str, whole: bool = False) -> float:
    """NaN for a missing value. A comma is a decimal mark, unless it groups the digits of a whole number."""
    if text.upper() in MISSING:
        return math.nan
    if whole and _THOUSANDS.fullmatch(text):
        text = re.sub(r"\D", "", text)
    text = text.replace(",", ".").replace("−", "-").replace("∞", "inf")
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    return float(text)


class Row(NamedTuple):
    line: int
    fields: list[str]  # stripped; one for each of the table's names


@dataclass(frozen=True)
class Table:
    path: Path
    names: tuple[str, ...]  # as the file spells them; "" for a column without a name
    separator: str
    preamble: tuple[str, ...]  # the lines above the header
    skipped: int  # lines before the first row

    def find(self, *aliases: str) -> int | None:
        """The column with the first of these names that the table has, in any case and punctuation."""
        simple = [simplify(name) for name in self.names]
        for alias in map(simplify, aliases):
            if simple.count(alias) > 1:
                name = self.names[simple.index(alias)]
                raise self.error(self.skipped, f"two columns are named {name[:60]!r}; remove or rename one")
            if alias in simple:
                return simple.index(alias)
        return None

    def require(self, *aliases: str) -> int:
        column = self.find(*aliases)
        if column is None:
            found = ", ".join(self.names[:12])[:200]
            raise HsegError(f"{self.path}: the column {aliases[0]!r} is missing; the header has: {found}")
        return column

    def error(self, line: int, message: str) -> HsegError:
        return HsegError(f"{self.path}, line {line}: {message}")

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        """The lines below the header."""
        left = self.skipped
        for block in read_blocks(self.path, size):
            if left:
                ends = [found.end() for found in islice(_LINE_END.finditer(block), left)]
                left -= len(ends)
                block = b"" if left else block[ends[-1] :]
            if block:
                yield block

    def rows(self) -> Iterator[Row]:
        """Every row as text. A row that lacks its last fields has them empty."""
        lines = (line for block in self.blocks() for line in block.splitlines(keepends=True))
        for row in self.split(lines, self.skipped + 1):
            yield Row(row.line, row.fields + [""] * (len(self.names) - len(row.fields)))

    def has_rows(self) -> bool:
        return next(self.rows(), None) is not None

    def split(self, lines: Iterable[bytes], first: int) -> Iterator[Row]:
        """Leaves out empty rows, `#` comments and repeats of the header."""
        reader = _reader(map(bytes.decode, lines), self.separator)
        width = len(self.names)
        line = first
        header = [name for name in self.names if name]
        try:
            for raw in reader:
                fields = [field.strip() for field in raw]
                if any(fields) and not _is_comment(fields[0]) and fields[: len(header)] != header:
                    if any(fields[width:]):
                        raise self.width_error(line, len(fields))
                    yield Row(line, fields[:width])
                line = first + reader.line_num
        except UnicodeDecodeError:
            raise self.error(line, "this is not UTF-8 text; save the file as UTF-8") from None
        except csv.Error:
            raise self.error(line, "a quoted field is not closed where it should be; mend its quotes") from None

    def width_error(self, line: int, found: int) -> HsegError:
        cause = CUT_SHORT if found < len(self.names) else "quote any field that holds the separator"
        return self.error(line, f"{found} fields where the table has {len(self.names)}; {cause}")

    def number(self, row: Row, column: int, whole: bool = False) -> float:
        """NaN where the value is missing."""
        try:
            return parse_number(row.fields[column], whole)
        except ValueError:
            raise self.value_error(row.line, column, repr(row.fields[column][:40]), "a number") from None

    def whole(self, row: Row, column: int) -> int:
        value = self.number(row, column, whole=True)
        if not (0 <= value <= MAX_WHOLE and value.is_integer()):
            raise self.value_error(row.line, column, repr(row.fields[column][:40]), "a whole number, 0 or more")
        return int(value)

    def value_error(self, line: int, column: int, found: str, wanted: str) -> HsegError:
        name = self.names[column][:60] or f"column {column + 1}"
        return self.error(line, f"{name} is {found} but must be {wanted}; mend or remove the row")


def open_table(path: Path, known: Iterable[str], headerless: Sequence[str] = ()) -> Table:
    """The header is the first line with two of the `known` names; failing that, one name; failing that, any line.

    With `headerless`, a file in which no line has two known names has no header, and these are its first columns.
    """
    meta, lines = _head(path)
    header = _find_header(lines, {simplify(name) for name in known}, 2 if headerless else 1)
    if header is None and headerless:
        index, separator = _find_first_row(path, lines, len(headerless))
        width = max(len(_fields(line, separator)) for line in lines[index:] if not line.startswith("#"))
        if width < len(headerless) or (index and _is_other_header(lines[index - 1], separator, width)):
            raise HsegError(f"{path}: has {width} columns and no known header; it needs these: {', '.join(headerless)}")
        names = [*headerless, *[""] * (width - len(headerless))]
        skipped = index
    else:
        index, separator = header or _find_first_row(path, lines, 0)
        names = _column_names(lines[index:], separator)
        skipped = index + 1
    if len(names) > MAX_COLUMNS:
        raise HsegError(f"{path}: more than the limit of {MAX_COLUMNS:,} columns; split the table")
    return Table(path, tuple(names), separator, (*meta, *lines[:index]), len(meta) + skipped)


def _head(path: Path) -> tuple[list[str], list[str]]:
    """The descriptions and comments that a file starts with, contigs left blank, and the next few lines."""
    meta: list[str] = []
    lines: list[str] = []
    size, only_comments = 0, True
    for line in (line for block in read_blocks(path, 1 << 15) for line in block.splitlines()):
        text = "" if line.startswith((b"##contig", b"@SQ\t")) else line.decode(errors="replace")
        size += len(text)
        only_comments &= line.startswith(b"#") or not line.strip() or bool(_META.match(line))
        if only_comments and not lines and _META.match(line):
            meta.append(text)
        else:
            lines.append(text)
        if only_comments and len(lines) > MAX_TITLE_LINES // 2:  # the last few may hold a commented header
            meta.append(lines.pop(0))
        if only_comments and (len(meta) > MAX_META_LINES or size > MAX_HEAD):
            raise HsegError(f"{path}: its comments pass the limit of {MAX_META_LINES:,} lines or {MAX_HEAD >> 20} MB")
        if len(lines) > MAX_TITLE_LINES or size > MAX_HEAD:
            break
    if not any(line.strip(_SEPARATORS) for line in lines):
        raise HsegError(f"{path}: the file is empty, or has no table near its start; check the step that made it")
    return meta, lines


def _is_comment(first: str) -> bool:
    return (first.startswith("#") and first not in MISSING) or first == "!sample_table_end"  # GEO's


def _reader(lines: Iterable[str], separator: str) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _fields(line: str, separator: str) -> list[str]:
    try:
        return [field.strip() for field in next(_reader([line], separator), [])]
    except csv.Error:  # a quoted field may go on below
        return line.split(separator)


def _find_header(lines: list[str], known: set[str], least: int) -> tuple[int, str] | None:
    fallback = None
    for index, line in enumerate(lines):
        for separator in "" if _META.match(line.encode()) else _SEPARATORS:
            fields = _fields(line, separator)
            found = len(known.intersection(map(simplify, islice(fields, 1000))))
            if separator == " " and not _is_as_wide(lines[index + 1 :], len(fields)):
                continue  # the words of a title
            if found >= 2:
                return index, separator
            if found >= least and (fallback is None or len(fields) > fallback[0]):
                fallback = len(fields), index, separator
    return fallback[1:] if fallback else None


def _is_other_header(line: str, separator: str, width: int) -> bool:
    """Taken for a title, it would leave its columns to be guessed from their order."""
    return separator != " " and not line.startswith("#") and sum(map(bool, _fields(line, separator))) == width


def _is_as_wide(lines: list[str], width: int) -> bool:
    below = next((line for line in lines if line.strip()), "")
    return len(_fields(below, " ")) - width in (0, 1)


def _find_first_row(path: Path, lines: list[str], least: int) -> tuple[int, str]:
    """The first line with two numbers, or with one among `least` fields; with `least` 0, the first line with text."""
    for index, line in enumerate(lines):
        if line.startswith(("#", "track ", "browser ")) or not line.strip():
            continue
        for separator in _SEPARATORS if "\t" not in "".join(lines[index : index + 3]) else _SEPARATORS[:-1]:
            fields = _fields(line, separator)
            numbers = sum(bool(_NUMBER.fullmatch(field) or _THOUSANDS.fullmatch(field)) for field in fields)
            if numbers >= 2 or (len(fields) >= max(least, 2) and (numbers or not least)):
                return index, separator
        if not least:
            return index, "\t"
    raise HsegError(f"{path}: no header, and no row of {max(least, 2)} or more columns; is it the right file?")


def _column_names(lines: list[str], separator: str) -> list[str]:
    names = _fields(lines[0], separator) or [lines[0]]
    rows = [_fields(line, separator) for line in lines[1:21] if line.strip(_SEPARATORS)]
    if rows and all(len(row) == len(names) + 1 for row in rows):
        if not any(row[-1] for row in rows):
            return [*names, ""]
        are_names = all(row[0].isdecimal() for row in rows) or simplify(names[0]).startswith("chr")
        if are_names and len({row[0] for row in rows}) == len(rows) > 1:
            return ["", *names]  # R's row names
    while len(names) > 1 and not names[-1] and all(len(row) < len(names) for row in rows):
        names.pop()
    return names
