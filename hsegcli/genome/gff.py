"""The genes of a GTF or GFF3 annotation."""

import re
from collections.abc import Iterator
from pathlib import Path
lazy from urllib.parse import unquote

from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import read_blocks

_ROW = re.compile(rb"([^\t#][^\t]*)\t[^\t]*\t([^\t]*)\t(\d{1,10})\t(\d{1,10})\t[^\t]*\t[-+.?]\t[^\t]*\t(.*)")
_ATTRIBUTE = re.compile(r'(?:^|;)\s*(\w+)(?:=([^;]*)| +"([^"]*)"| +([^;\s]+))')  # GFF3's, and GTF's two kinds
_OF_GENE = ("gene_name", "Name", "gene", "gene_id", "ID")
_OF_PART = ("gene_name", "gene", "gene_id")  # a transcript's Name and ID are its own


def is_gff(path: Path) -> bool:
    for block in read_blocks(path, 1 << 15):
        for line in block.splitlines():
            if line.strip() and not line.startswith((b"#", b"track ", b"browser ")):
                return bool(_ROW.fullmatch(line))
    return False


def read_gff(path: Path) -> list[tuple[str, str, int, int]]:
    """Name, chromosome, start and end; 1-based and inclusive. Without rows for genes, those of their parts."""
    genes = list(_features(path, b"gene", _OF_GENE)) or list(_features(path, b"", _OF_PART))
    if not genes:
        raise HsegError(f"{path}: no feature is a gene or has gene_name or gene_id; give an annotation of genes")
    return genes


def _features(path: Path, ending: bytes, keys: tuple[str, ...]) -> Iterator[tuple[str, str, int, int]]:
    """Those whose type has this ending, as `pseudogene` and `ncRNA_gene` have."""
    sign, first = ending + b"\t", 1
    for block in read_blocks(path):
        lines = block.splitlines()
        for number, line in [(number, line) for number, line in enumerate(lines, first) if sign in line]:
            if line.startswith(b"#") or not line.strip():
                continue
            row = _ROW.fullmatch(line)
            if row is None or int(row[4]) < int(row[3]):
                raise HsegError(f"{path}, line {number}: a feature needs nine fields, and an end at or past its start")
            if row[2].endswith(ending) and (name := _name(row[5].decode(errors="replace"), keys)):
                yield name, row[1].decode(errors="replace"), int(row[3]), int(row[4])
        first += len(lines)


def _name(attributes: str, keys: tuple[str, ...]) -> str:
    values = {key: unquote(escaped) or quoted or bare for key, escaped, quoted, bare in _ATTRIBUTE.findall(attributes)}
    return next((values[key].strip() for key in keys if values.get(key)), "")
