"""A run without a VCF: finds the normal's own SNPs, and counts it there, in one pass. `_find.pyx` holds the rules."""

from collections.abc import Sequence

from hsegcli.data import Ints
from hsegcli.pileup._count import Counter
from hsegcli.pileup._find import Finder
from hsegcli.pileup._records import Parser, Sink
from hsegcli.pileup._sites import CODES
from hsegcli.pileup.alignment import Alignment, Visit
from hsegcli.pileup.output import Account
from hsegcli.pileup.plan import Target, Window
from hsegcli.pileup.reference import Reference
from hsegcli.pileup.settings import Settings
from hsegcli.pileup.sites import Alleles, Snps

MAX_UNLIKE_REFERENCE = 0.4  # a shifted sequence differs at three bases in four
ENOUGH_TO_TELL = 2000
BACKLOG = 1 << 20  # bytes of reads that wait for their SNPs


class _Follower:
    """Counts a window's reads, a stretch at a time, behind its `Finder`."""

    def __init__(self, settings: Settings, window: Window) -> None:
        self.settings, self.contig, self.start = settings, window.contig, window.start
        self.previous = window.start - 1  # a window starts right after a pseudo-SNP
        self.targets: list[Target] = []

    def count(self, backlog: Parser, positions: Ints, alleles: Alleles, end: int) -> None:
        sites = Snps(positions, alleles).with_pseudo(self.settings.pseudo_snps, self.start, end)
        sink = Sink(self.settings, self.start, end)
        if len(sites.positions):
            sink = Counter(self.settings, *sites, self.previous, self.settings.read_gc)
            self.targets.append(Target(self.contig, sites, self.previous, sink))
            self.previous = int(sites.positions[-1])
        backlog.feed(b"", sink, self.contig.numbers[0])
        backlog.rewind()
        self.start = end


def find_targets(
    settings: Settings, reference: Reference | None, account: Account, normal: Alignment, batch: Sequence[Window]
) -> list[Target]:
    """The sites of the windows, with the normal's counts."""
    sequences = _sequences(reference, batch) if reference else [None] * len(batch)
    followers = [_Follower(settings, window) for window in batch]
    finders = [
        Finder(settings, window.start, window.end, bases, BACKLOG, follower.count)
        for window, bases, follower in zip(batch, sequences, followers, strict=True)
    ]
    normal.read([Visit(window.contig.numbers[0], finder) for window, finder in zip(batch, finders, strict=True)])
    for window, finder in zip(batch, finders, strict=True):
        finder.finish()  # a contig without reads has had no visit
        if finder.knew_reference:
            account.knows_reference = True
        if reference and finder.unlike_reference > max(MAX_UNLIKE_REFERENCE * finder.judged, ENOUGH_TO_TELL):
            raise reference.misfit(normal.path, f"most bases of {window.contig.name} differ")
    return [target for follower in followers for target in follower.targets]


def _sequences(reference: Reference, batch: Sequence[Window]) -> list[bytes | None]:
    with reference.open() as fasta:
        return [
            None if contig.name in reference.faults else fasta.fetch(contig.name, start, end).encode().translate(CODES)
            for contig, start, end in batch
        ]
