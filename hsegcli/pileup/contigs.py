"""One contig under its different names in the alignment files, the site list and the reference."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hsegcli.chromosomes import canonical, is_fragment
from hsegcli.errors import HsegError

_ACCESSION = re.compile(r"[A-Z]{1,2}_?\d{6,}(\.\d+)?")


class Names:
    """The contigs of one file, in its order."""

    def __init__(self, path: Path, lengths: dict[str, int]) -> None:
        self.path, self.lengths = path, lengths
        self.numbers = {name: number for number, name in enumerate(lengths)}

    @cached_property
    def _by_identity(self) -> dict[object, str]:
        return _unique({name: canonical(name) for name in self.lengths})

    @cached_property
    def _by_length(self) -> dict[object, str]:
        return _unique(self.lengths)

    def find(self, name: str, length: int | None = None) -> str | None:
        """This file's name for a contig. An accession says nothing of its chromosome, so there the length decides."""
        if name in self.lengths:
            return name
        if own := self._by_identity.get(canonical(name)):
            return own
        own = self._by_length.get(length)
        return own if own and bool(_ACCESSION.fullmatch(own)) != bool(_ACCESSION.fullmatch(name)) else None

    def conflict(self, name: str, other: Path, length: int, remedy: str) -> HsegError:
        sizes = f"{length:,} bases in {other} but {self.lengths[name]:,} in {self.path}"
        return HsegError(f"{name} has {sizes}, so their reference genomes differ; {remedy}")


def _unique(keys: dict[str, str] | dict[str, int]) -> dict[object, str]:
    uses = Counter(keys.values())
    return {key: name for name, key in keys.items() if uses[key] == 1}


class Contig(NamedTuple):
    name: str  # in the first alignment file
    length: int
    numbers: tuple[int, ...]  # in each alignment file


def shared_contigs(files: Sequence[Names], wanted: Collection[str]) -> list[Contig]:
    """Those of the first file's `wanted` contigs that every file has: a missing one would look like a deletion."""
    first = files[0]
    own_names = [_translate(file, first) for file in files]
    shared = set(wanted).intersection(*own_names)
    lengths = {name: length for name, length in first.lengths.items() if name in shared}
    numbers = []
    for file, own in zip(files, own_names, strict=True):
        for name, length in lengths.items():
            if file.lengths[own[name]] != length:
                remedy = "align all to one, or leave the contig out with --regions"
                raise file.conflict(own[name], first.path, length, remedy)
        numbers.append([file.numbers[own[name]] for name in lengths])
    contigs = list(map(Contig, lengths, lengths.values(), zip(*numbers, strict=True), strict=True))
    if not contigs:
        raise nothing_shared([(file.path, file.lengths) for file in files])
    return contigs


def chromosomes(contigs: list[Contig]) -> list[Contig]:
    """Without organelles, decoys, alternative and unplaced contigs, unless the assembly is mostly of those."""
    kept = [contig for contig in contigs if not is_fragment(contig.name)]
    return kept if 2 * sum(contig.length for contig in kept) > sum(contig.length for contig in contigs) else contigs


def _translate(file: Names, first: Names) -> dict[str, str]:
    """From the first file's names to this file's, one to one; the same spelling wins."""
    found = ((first.find(own, length), own) for own, length in file.lengths.items())
    return {name: own for name, own in found if name and (name == own or name not in file.lengths)}


def nothing_shared(files: Sequence[tuple[Path, Collection[str]]]) -> HsegError:
    examples = "; ".join(f"{path} has {', '.join(islice(names, 3))[:100] or 'none'}" for path, names in files)
    return HsegError(f"the files share no contig ({examples}); give files of one reference genome")
