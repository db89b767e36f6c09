"""The genome build that a file of variants says it is on."""

import re

from hsegcli.inputs.blocks import read_blocks
from hsegcli.inputs.table import Table

_NAMES = {"hg19": r"hg19|(grch|b|ncbi|hs)?37(d5|-lite|\.p?\d+)?", "hg38": r"(hg|grch|b|ncbi)?38(\.p?\d+|\.d1\.vd1)?"}
_FIRST_CHROMOSOME = re.compile(rb"^##contig=<ID=(?:chr)?1,(?:[^>\n]*,)?length=(\d+)", re.MULTILINE)
_BY_LENGTH = {b"249250621": "hg19", b"248956422": "hg38"}


def build_named(word: str) -> str:
    """hg19 or hg38 for their many spellings; any other word as it is."""
    return next((build for build, pattern in _NAMES.items() if re.fullmatch(pattern, word.lower())), word)


def build_of_vcf(table: Table) -> str | None:
    """By the length of chromosome 1 in the header."""
    found = _FIRST_CHROMOSOME.search(next(read_blocks(table.path)))
    return _BY_LENGTH.get(found[1]) if found else None
