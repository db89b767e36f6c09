"""What a count leaves: snp-pileup's table, and the account of what became of the reads and the sites."""

import collections
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from hsegcli.errors import HsegError
from hsegcli.files import replacing
from hsegcli.inputs.blocks import is_alignments
from hsegcli.pileup._count import Counter
from hsegcli.pileup._rows import Formatter
from hsegcli.pileup.plan import Target
from hsegcli.pileup.settings import Settings
from hsegcli.text import BgzfWriter, cell

type Write = Callable[[Sequence[Target], Sequence[Sequence[Counter]]], None]
READ_FATES = ("used", "secondary", "failed QC", "duplicate", "low mapping quality", "not in a proper pair")
MIN_SNPS_TO_JUDGE = 100
MAX_FOREIGN_SHARE = 0.25  # at the positions of another build, half of the SNPs show neither allele


class Account:
    """`reads` has a row for each file and a column for each of READ_FATES, and counts reads that cover a site."""

    def __init__(self, alignments: Sequence[Path], vcf: Path | None, for_fit: bool = False) -> None:
        self.alignments, self.vcf, self._for_fit = alignments, vcf, for_fit
        self.reads = np.zeros((len(alignments), len(READ_FATES)), np.int64)
        self.snps = self.pseudo_snps = 0  # rows written
        self.dropped = collections.Counter[str]()  # records of the VCF, or SNPs found in the normal
        self.notes: list[str] = []
        self.knows_reference = vcf is not None  # which allele of a SNP it is
        self.with_equals: set[int] = set()  # the files that write the reference's bases as `=`

    def add(self, file: int, counters: Sequence[Counter]) -> None:
        for fate, counts in enumerate(zip(*[counter.fates for counter in counters], strict=True)):
            self.reads[file, fate] += sum(counts)
        if any(counter.met_equals for counter in counters):
            self.with_equals.add(file)

    def lines(self) -> Iterator[str]:
        for path, (used, *dropped) in zip(self.alignments, self.reads.tolist(), strict=True):
            yield f"{path}: {used:,} reads used at sites{_reasons(dict(zip(READ_FATES[1:], dropped, strict=True)))}"
        yield f"{self.vcf or 'Found in the normal'}: {self.snps:,} SNPs written{_reasons(self.dropped)}"
        if self.pseudo_snps:
            yield f"{self.pseudo_snps:,} pseudo-SNPs written"
        yield from self.notes

    def close(self, tally: Mapping[str, int]) -> None:
        """Takes the rows' tally. Refuses an empty table, and for a fit also one that could only mislead it."""
        self.snps, self.pseudo_snps = tally["snps"], tally["pseudo_snps"]
        self.dropped["without a good base"] = tally["unseen_snps"]
        self.dropped["below --min-read-counts"] = tally["shallow_snps"]
        if self.with_equals and not self.knows_reference:
            cause = "its reads have = for the reference's bases, and no MD tag of the normal names them"
            raise HsegError(f"{self.alignments[min(self.with_equals)]}: {cause}; give --reference or --vcf")
        self._refuse_nothing(tally["shallow"])
        if self.snps >= MIN_SNPS_TO_JUDGE and (share := tally["foreign"] / self.snps) > MAX_FOREIGN_SHARE:
            cause = f"{self.vcf}: at {share:.0%} of its SNPs most reads show neither allele"
            if self._for_fit:
                raise HsegError(f"{cause}; give the VCF of the reads' genome build")
            self.notes.append(f"Warning: {cause}; is it of the reads' genome build?")
        if thinned := tally["thinned"]:
            self.notes.append(
                f"Warning: {thinned:,} rows were thinned to --max-depth, which flattens logR; leave -d out"
            )
        if not (self.vcf or tally["homozygous"]):
            remedy = "give --reference or --vcf"
            self.notes.append(f"Warning: without homozygous SNPs, sample QC cannot see another person's DNA; {remedy}")

    def _refuse_nothing(self, shallow: int) -> None:
        for path, reads in zip(self.alignments, self.reads, strict=True):
            if not reads[0]:
                raise HsegError(f"{path}: no site was counted, as {_why_unused(reads.tolist())}")
        if self._for_fit and not self.snps:
            remedy = "give a VCF that the reads cover" if self.vcf else "it is too shallow or inbred; try --vcf"
            raise HsegError(f"{self.alignments[0]}: no SNP was counted; {remedy}")
        if shallow and not self.snps + self.pseudo_snps:
            raise HsegError("no site was counted, as none has enough reads; lower --min-read-counts")
        if not self.snps + self.pseudo_snps:
            raise HsegError("no site was counted, as no base at a site is good enough; lower --min-base-quality")


def _reasons(counts: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.items() if count)
    return f"; dropped: {reasons}" if reasons else ""


def _why_unused(reads: list[int]) -> str:
    if not any(reads):
        return "no read covers one; check that the sites and regions are of this genome and this assay"
    reason = READ_FATES[reads.index(max(reads))]
    remedy = {
        "low mapping quality": "lower --min-map-quality of hsegcli pileup; quality 0 never counts",
        "not in a proper pair": "count them with hsegcli pileup --count-orphans",
    }.get(reason, "check the step that flagged them")
    return f"all {sum(reads):,} reads at sites were dropped, mostly as '{reason}'; {remedy}"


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
