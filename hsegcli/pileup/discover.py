"""The SNPs of the normal itself, for a run without a VCF. `_find.pyx` holds the rules."""

from collections.abc import Sequence

from hsegcli.pileup._find import Finder
from hsegcli.pileup._sites import CODES
from hsegcli.pileup.account import Account
from hsegcli.pileup.alignment import Alignment, Visit
from hsegcli.pileup.plan import Window
from hsegcli.pileup.reference import Reference
from hsegcli.pileup.settings import Settings
from hsegcli.pileup.sites import Snps

MAX_UNLIKE_REFERENCE = 0.4  # a shifted sequence differs at three bases in four
ENOUGH_TO_TELL = 2000


def find_snps(
    settings: Settings, reference: Reference | None, account: Account, normal: Alignment, batch: Sequence[Window]
) -> list[Snps]:
    sequences = _sequences(reference, batch) if reference else [None] * len(batch)
    finders = [Finder(settings, start, end, bases) for (_, start, end), bases in zip(batch, sequences, strict=True)]
    normal.read([Visit(window.contig.numbers[0], finder) for window, finder in zip(batch, finders, strict=True)])
    snps = [Snps(*finder.finish()) for finder in finders]
    for window, finder in zip(batch, finders, strict=True):
        if finder.knew_reference:
            account.knows_reference = True
        if reference and finder.unlike_reference > max(MAX_UNLIKE_REFERENCE * finder.judged, ENOUGH_TO_TELL):
            raise reference.misfit(normal.path, f"most bases of {window.contig.name} differ")
    return snps


def _sequences(reference: Reference, batch: Sequence[Window]) -> list[bytes | None]:
    with reference.open() as fasta:
        return [
            None if contig.name in reference.faults else fasta.fetch(contig.name, start, end).encode().translate(CODES)
            for contig, start, end in batch
        ]
