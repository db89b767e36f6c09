"""The exome design as reads: a BAM pair, its reference and a VCF, on a genome a hundredth of hg19's size."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pysam
from numpy.random import Generator
lazy from numpy.typing import NDArray

from hsegcli.data import Ints, Sample, Sites, Tally
from hsegcli.files import replacing
from hsegcli.genome.builds import load_build
from hsegcli.simulate.array import draw_frequencies
from hsegcli.simulate.exome import ERROR_RATE, FRAGMENT, TARGET_SPACING, Targets, capture, draw_targets
from hsegcli.simulate.specimen import Specimen, draw_pair, seeded_karyotype
from hsegcli.simulate.study import Simulated, Study
from hsegcli.text import write_bytes, write_lines

SHRINK = 100
_READ = FRAGMENT // 2
_LETTERS = np.frombuffer(b"ATCG", np.uint8)
_LINE = 100


class _Genome:
    """Random sequence around each target, and N between targets."""

    def __init__(self, targets: Targets, rng: Generator) -> None:
        self.targets, sites = targets, targets.sites
        pos = (sites.pos - targets.offset) // SHRINK + targets.offset
        self.sites = Sites(sites.names, sites.bounds, pos.astype(np.int32))
        self.lengths = {name: load_build("hg19").lengths[name] // SHRINK + FRAGMENT for name in sites.names}
        self.chrom = sites.spread(np.arange(len(sites.names)))[targets.first_sites]
        self.window_start = (pos - targets.offset)[targets.first_sites] - FRAGMENT  # 1-based
        shape = len(targets.gc), 2 * FRAGMENT
        self.windows = (2 * (rng.random(shape) < targets.gc[:, None]) + rng.integers(2, size=shape)).astype(np.uint8)
        self.ref = self.windows[targets.target, targets.offset + FRAGMENT]
        self.alt = (self.ref + rng.integers(1, 4, len(pos))) % 4

    def fasta(self) -> Iterator[bytes]:
        for index, (name, length) in enumerate(self.lengths.items()):
            bases = np.full(length, ord("N"), np.uint8)
            here = self.chrom == index
            bases[self.window_start[here, None] - 1 + np.arange(2 * FRAGMENT)] = _LETTERS[self.windows[here]]
            text = bases.tobytes()
            yield b"\n".join([f">{name}".encode(), *(text[at : at + _LINE] for at in range(0, length, _LINE)), b""])

    def vcf(self) -> Iterator[str]:
        contigs = (f"##contig=<ID={name},length={length}>" for name, length in self.lengths.items())
        sites = zip(self.sites.spread(self.sites.names), self.sites.pos, self.ref, self.alt, strict=True)
        records = (f"{name}\t{pos}\t.\t{'ATCG'[ref]}\t{'ATCG'[alt]}\t.\t.\t." for name, pos, ref, alt in sites)
        return chain(["##fileformat=VCFv4.2"], contigs, ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"], records)

    def haplotypes(self, specimen: Specimen) -> NDArray[np.uint8]:
        """Haplotypes by targets by bases."""
        windows = np.repeat(self.windows[None], len(specimen.alt), axis=0)
        windows[:, self.targets.target, self.targets.offset + FRAGMENT] = np.where(specimen.alt, self.alt, self.ref)
        return windows


def write_alignments(
    study: Study, seed: int, replicate: int, out: Path, name: str
) -> tuple[Simulated[Sample], dict[str, Path]]:
    """The truth in the small genome's coordinates, and the files by the option of `call` that takes them."""
    karyotype, rng = seeded_karyotype(study, seed, replicate)
    targets = draw_targets(study, TARGET_SPACING * SHRINK, rng)
    pair = draw_pair(study, targets.sites, draw_frequencies(study.loci, rng), rng, karyotype)
    genome = _Genome(targets, rng)
    suffixes = {"normal": "normal.bam", "tumor": "tumor.bam", "vcf": "snps.vcf", "reference": "reference.fa"}
    files = {option: out / f"{name}.{suffix}" for option, suffix in suffixes.items()}
    write_bytes(files["reference"], genome.fasta())
    with replacing(out / f"{name}.reference.fa.fai") as aside:
        pysam.faidx(str(files["reference"].absolute()), "--fai-idx", str(aside))
    write_lines(files["vcf"], genome.vcf())
    for role, specimen, fragments in zip(suffixes, pair[:2], capture(study, targets, pair, rng), strict=False):
        _write_bam(files[role], genome, f"{name}-{role}", _reads(genome, genome.haplotypes(specimen), fragments, rng))
    shrunk = pair._replace(
        truth=[row._replace(**_shrunk(row.start, row.end)) for row in pair.truth],
        germline=[row._replace(**_shrunk(row.start, row.end)) for row in pair.germline],
        paralogues=[(chrom, start // SHRINK, end // SHRINK) for chrom, start, end in pair.paralogues],
    )
    sample = Sample(sites=genome.sites, tally=Tally(study.loci, {}))
    return shrunk.with_sample(sample, study.purity, None, None), files


def _shrunk(start: int, end: int) -> dict[str, Any]:
    return {"start": (start - 2) // SHRINK + 2, "end": (end - 1) // SHRINK + 1}


def _reads(genome: _Genome, haplotypes: NDArray[np.uint8], fragments: Ints, rng: Generator) -> Iterator[str]:
    """SAM lines in coordinate order: two reads for each fragment."""
    for target, first in enumerate(genome.window_start.tolist()):
        source = np.repeat(np.arange(len(fragments)), fragments[:, target])
        left = rng.integers(1, FRAGMENT + 1, len(source))
        starts = np.concatenate([left, left + _READ])
        bases = haplotypes[np.tile(source, 2)[:, None], target, starts[:, None] + np.arange(_READ)]
        errors = rng.integers(max(bases.size, 1), size=rng.poisson(3 * ERROR_RATE * bases.size))
        bases.flat[errors] = (bases.flat[errors] + rng.integers(1, 4, len(errors))) % 4
        text, chrom = _LETTERS[bases].tobytes().decode(), genome.sites.names[genome.chrom[target]]
        order = np.argsort(starts, kind="stable")
        for read, pos in zip(order.tolist(), (first + starts[order]).tolist(), strict=True):
            flag, sign = (99, 1) if read < len(source) else (147, -1)
            yield (
                f"t{target}f{read % len(source)}\t{flag}\t{chrom}\t{pos}\t60\t{_READ}M\t=\t{pos + sign * _READ}\t"
                f"{sign * FRAGMENT}\t{text[read * _READ : (read + 1) * _READ]}\t{':' * _READ}\tRG:Z:1"
            )


def _write_bam(path: Path, genome: _Genome, sample: str, lines: Iterator[str]) -> None:
    contigs = "".join(f"@SQ\tSN:{name}\tLN:{length}\n" for name, length in genome.lengths.items())
    header = pysam.AlignmentHeader.from_text(f"@HD\tVN:1.6\tSO:coordinate\n{contigs}@RG\tID:1\tSM:{sample}\n")
    with replacing(path.with_suffix(".bam.bai")) as index, replacing(path) as aside:
        with pysam.AlignmentFile(str(aside.absolute()), "wb", header=header) as file:
            for line in lines:
                file.write(pysam.AlignedSegment.fromstring(line, header))
        pysam.index(str(aside.absolute()), str(index.absolute()))
