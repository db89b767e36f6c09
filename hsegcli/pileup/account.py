"""What became of the reads and the sites."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from hsegcli.errors import HsegError

READ_FATES = ("used", "secondary", "failed QC", "duplicate", "low mapping quality", "not in a proper pair")
MIN_SNPS_TO_JUDGE = 100
MAX_FOREIGN_SHARE = 0.25  # at the positions of another build, half of the SNPs show neither allele


class Account:
    """`reads` has a row for each file and a column for each of READ_FATES, and counts reads that cover a site."""

    def __init__(self, alignments: Sequence[Path], vcf: Path | None) -> None:
        self.alignments, self.vcf = alignments, vcf
        self.reads = np.zeros((len(alignments), len(READ_FATES)), np.int64)
        self.snps = self.pseudo_snps = 0  # rows written
        self.dropped = Counter[str]()  # records of the VCF, or SNPs found in the normal
        self.shallow = 0  # rows below --min-read-counts, pseudo-SNPs too
        self.thinned = 0
        self.foreign = 0  # SNPs written at which most reads show neither allele
        self.homozygous = 0  # SNPs written at which the first file has two alternative alleles
        self.notes: list[str] = []

    def lines(self) -> Iterator[str]:
        for path, (used, *dropped) in zip(self.alignments, self.reads.tolist(), strict=True):
            yield f"{path}: {used:,} reads used at sites{_reasons(dict(zip(READ_FATES[1:], dropped, strict=True)))}"
        yield f"{self.vcf or 'Found in the normal'}: {self.snps:,} SNPs written{_reasons(self.dropped)}"
        if self.pseudo_snps:
            yield f"{self.pseudo_snps:,} pseudo-SNPs written"
        if self.thinned:
            yield f"Warning: {self.thinned:,} rows were thinned to --max-depth, which flattens logR; -d 0 keeps all"
        if self.wrong_build:
            yield f"Warning: {self.wrong_build}"
        if not (self.vcf or self.homozygous):
            yield "Warning: no homozygous SNP was found, so contamination cannot be measured; give --reference or --vcf"
        yield from self.notes

    @property
    def wrong_build(self) -> str | None:
        if self.snps < MIN_SNPS_TO_JUDGE or self.foreign <= MAX_FOREIGN_SHARE * self.snps:
            return None
        cause = f"at {self.foreign / self.snps:.0%} of its SNPs most reads show neither allele"
        return f"{self.vcf}: {cause}; give the VCF of the reads' genome build"

    def check(self, strict: bool) -> None:
        """Refuses a table without rows, or with a file that adds nothing; with `strict`, one unfit for a call."""
        for path, reads in zip(self.alignments, self.reads, strict=True):
            if not reads[0]:
                raise HsegError(f"{path}: no site was counted, as {_why_unused(reads.tolist())}")
        if self.shallow and not self.snps + self.pseudo_snps:
            raise HsegError("no site was counted, as none has enough reads; lower --min-read-counts, or sequence more")
        if not self.snps + self.pseudo_snps:
            raise HsegError("no site was counted, as no base at a site is good enough; lower --min-base-quality")
        if strict and self.wrong_build:
            raise HsegError(self.wrong_build)
        if strict and not self.snps:
            remedy = "give a VCF that the reads cover" if self.vcf else "it is too shallow or inbred; try --vcf"
            raise HsegError(f"{self.alignments[0]}: no SNP was counted; {remedy}")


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
