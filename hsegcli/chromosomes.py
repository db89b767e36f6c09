"""Chromosome names: one identity for every spelling, and their natural order."""

import re
from functools import lru_cache

_HUMAN_REFSEQ = re.compile(r"NC_0000(0[1-9]|1\d|2[0-4])(\.\d+)?")
_ALIASES = {"M": "MT", "NC_012920": "MT", "NC_012920.1": "MT", "NC_001807.4": "MT"}
_FRAGMENT = re.compile(
    r"MT|EBV|HS37D5|NC_007605.*|UN.*|HLA-.*|.*_(RANDOM|ALT|FIX|DECOY|HAP\d+)|(GL|KI|JH|MU|KN|N[TW]_)\d{6,}(\.\d+)?"
)
_LAST = {"X": 1, "Y": 2, "MT": 3}


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    """`chr1`, `Chr01`, `1` and `NC_000001.10` are all `1`; `chrM` is `MT`."""
    name = name.strip().upper().removeprefix("CHR")
    if refseq := _HUMAN_REFSEQ.fullmatch(name):
        name = {"23": "X", "24": "Y"}.get(refseq[1], refseq[1])
    return str(int(name)) if name.isdecimal() else _ALIASES.get(name, name)


def natural_key(name: str) -> tuple[int, list[str | int]]:
    """Sorts 1, 2, ..., 10, ..., X, Y, MT, then other contigs with their digits as numbers."""
    name = canonical(name)
    parts = [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"(\d+)", name))]
    return 0 if name.isdecimal() else _LAST.get(name, 4), parts


def is_fragment(name: str) -> bool:
    """Whether the name is that of an organelle, a virus, a decoy, or an alternative or unplaced contig."""
    return bool(_FRAGMENT.fullmatch(canonical(name)))


def is_autosome(name: str) -> bool:
    return canonical(name) not in _LAST


def is_numbered_or_sex(name: str) -> bool:
    return canonical(name).isdecimal() or canonical(name) in ("X", "Y")
