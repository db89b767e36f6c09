"""Writes snp-pileup's table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from hsegcli.errors import HsegError
from hsegcli.files import replacing
from hsegcli.inputs.blocks import is_alignments
from hsegcli.pileup._count import Counter
from hsegcli.pileup._rows import Formatter
from hsegcli.pileup.account import Account
from hsegcli.pileup.plan import Target
from hsegcli.pileup.settings import Settings
from hsegcli.text import BgzfWriter, cell

Write = Callable[[Sequence[Target], Sequence[Sequence[Counter]]], None]


def check_output(out: Path, inputs: Sequence[Path | None]) -> None:
    """A forgotten argument makes the normal the output."""
    if is_alignments(out) or (out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs)):
        raise HsegError(f"{out}: the output would replace an input; name the VCF, then the output, then the reads")
    if out.exists() and not out.is_file():
        raise HsegError(f"{out}: this is a folder, pipe or device; name a file for the output")


@contextmanager
def writing(path: Path, settings: Settings, account: Account) -> Iterator[Write]:
    """Gives a function that adds a batch's rows. The file appears only if the account is in order."""
    files = len(account.alignments)
    formatter = Formatter(settings, files)
    columns = "".join(f",File{number + 1}{kind}" for number in range(files) for kind in "RAED")
    if settings.read_gc:
        columns += ",ReadGC"

    def write(targets: Sequence[Target], counted: Sequence[Sequence[Counter]]) -> None:
        for file, counters in enumerate(counted):
            account.add(file, counters)
        for target, *counters in zip(targets, *counted, strict=True):
            counts = np.array([counter.counts for counter in counters])
            positions, alleles = target.snps
            output.write(formatter.rows(_as_field(target.contig.name), positions, alleles, counts, counters[0].bases))

    with replacing(path.resolve()) as aside, aside.open("wb") as file:
        output = BgzfWriter(file) if path.suffix == ".gz" else file
        output.write(f"Chromosome,Position,Ref,Alt{columns}\n".encode())
        yield write
        output.close()
        account.close(formatter.tally)


def _as_field(name: str) -> bytes:
    text = cell(name)
    return (f'"{text}"' if "," in text and not text.startswith('"') else text).encode()
