"""Times `hsegcli pileup` as a multiple of `samtools view -c` on the same files, and prints a Markdown table.

    python benchmarks/pileup.py EXOME GENOME SCRATCH [--rounds 3] [--only WORD]

EXOME and GENOME are folders with an indexed normal.bam and tumor.bam, their ref.fa, and snps.vcf.gz. The other inputs
are made from GENOME's reference, once, in SCRATCH (3 GB). Needs samtools; times snp-pileup too if it is on the PATH.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pysam
from process import measure

FLAGS = ["-g", "-q15", "-Q20", "-P100", "-r25,0"]
COUNT_FOR_CALL = """
import hsegcli.cli.main; hsegcli.cli.main.tune_process()
import sys, pathlib, hsegcli.options, hsegcli.pileup.run
threads, *paths = sys.argv[1:]
hsegcli.pileup.run.count_for_call(*map(pathlib.Path, paths), hsegcli.options.Options(threads=int(threads)))
"""


class Case(NamedTuple):
    name: str
    vcf: Path | None
    files: list[Path]
    flags: list[str] = FLAGS


def made(path: Path, command: list[object], lines: Iterable[str] = ()) -> Path:
    """Runs a samtools command that writes `path`, unless that is there."""
    if not path.exists():
        arguments = ["samtools", *map(str, command), "--write-index", "-o", str(path)]
        with subprocess.Popen(arguments, stdin=subprocess.PIPE, text=True) as process:
            process.stdin.writelines(lines)
    return path


def site_list(path: Path, sites: Iterable[tuple[str, int, str]]) -> Path:
    if not path.exists():
        with pysam.BGZFile(str(path), "wb") as vcf:
            vcf.write(b"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n")
            for name, at, base in sites:
                vcf.write(f"{name}\t{at + 1}\trs{at}\t{base}\t{'C' if base == 'A' else 'A'}\t.\t.\t.\n".encode())
    return path


def every(step: int, genome: dict[str, str]) -> Iterator[tuple[str, int, str]]:
    return ((name, at, bases[at]) for name, bases in genome.items() for at in range(step // 2, len(bases), step))


def sam(genome: dict[str, str], reads: Iterable[tuple]) -> Iterator[str]:
    """Reads are (name, flag, contig, start, CIGAR, mate's start, bases)."""
    generator = np.random.default_rng(1)
    qualities = (71 - generator.exponential(5, 1 << 21).clip(max=36)).astype(np.uint8).tobytes().decode()
    yield from (f"@SQ\tSN:{name}\tLN:{len(bases)}\n" for name, bases in genome.items())
    for number, (name, flag, contig, start, cigar, mate, bases) in enumerate(reads):
        at = number * 104_729 % (1 << 20)
        pairing = f"=\t{mate + 1}" if flag & 1 else "*\t0"
        own = qualities[at : at + len(bases)]
        yield f"{name}\t{flag}\t{contig}\t{start + 1}\t60\t{cigar}\t{pairing}\t0\t{bases}\t{own}\n"


def amplicons(genome: dict[str, str]) -> Iterator[tuple]:
    """200 amplicons of 180 bases, each with 5,000 pairs of 150 bases."""
    for contig, bases in genome.items():
        for left in range(1000, len(bases) - 1000, len(bases) // 50):
            for flag, start, mate in (99, left, left + 30), (147, left + 30, left):
                names = (f"RUN01:7:FLOWCELL:{contig}:{left}:{pair * 7919 % 99_991}" for pair in range(5000))
                yield from ((name, flag, contig, start, "150M", mate, bases[start : start + 150]) for name in names)


def long_reads(genome: dict[str, str]) -> Iterator[tuple]:
    """30x of 20 kb reads with a deletion every 30 bases or so."""
    generator = np.random.default_rng(2)
    for contig, bases in genome.items():
        for start in range(0, len(bases) - 30_000, 666):
            sizes = generator.integers(10, 50, 660)
            ends = (start + np.cumsum(sizes + 1) - 1).tolist()
            pieces = [bases[end - size : end] for end, size in zip(ends, sizes.tolist(), strict=True)]
            yield f"{contig}:{start}", 0, contig, start, "1D".join(f"{size}M" for size in sizes), 0, "".join(pieces)


def scaffolds(genome: dict[str, str]) -> dict[str, str]:
    """100,000 contigs of 1,000 bases."""
    bases = "".join(genome.values())
    starts = np.random.default_rng(3).integers(0, len(bases) - 1000, 100_000)
    return {f"scaffold_{number}": bases[start : start + 1000] for number, start in enumerate(starts)}


def tiled(genome: dict[str, str]) -> Iterator[tuple]:
    """Ten single reads on each contig."""
    for contig, bases in genome.items():
        for start in range(0, 800, 80):
            yield f"{contig}:{start}", 0, contig, start, "100M", 0, bases[start : start + 100]


def cases(exome: Path, genome: Path, scratch: Path) -> Iterator[Case]:
    with pysam.FastaFile(str(genome / "ref.fa")) as fasta:
        bases = {name: fasta.fetch(name) for name in fasta.references}
    vcf = genome / "snps.vcf.gz"
    pair = [genome / "normal.bam", genome / "tumor.bam"]
    yield Case("Exome", exome / "snps.vcf.gz", [exome / "normal.bam", exome / "tumor.bam"])
    yield Case("Genome", vcf, pair)
    yield Case("Genome, with `--read-gc`", vcf, pair, [*FLAGS, "--read-gc"])
    yield Case("Genome, counted for `call` without a VCF", None, pair)
    for bam in pair:
        if not (scratch / bam.name).exists():
            shutil.copyfile(bam, scratch / bam.name)
    yield Case("Genome, no index", vcf, [scratch / bam.name for bam in pair])
    yield Case("Sparse: a site per 100 kb, no flags", site_list(scratch / "sparse.gz", every(100_000, bases)), pair, [])
    yield Case("Dense: a site per 10 bases", site_list(scratch / "dense.gz", every(10, bases)), pair)
    deep = made(scratch / "amplicon.bam", ["sort"], sam(bases, amplicons(bases)))
    yield Case("Amplicons, 5,000 pairs deep", vcf, [deep, deep])
    long = made(scratch / "long.bam", ["sort"], sam(bases, long_reads(bases)))
    yield Case("Long reads, 20 kb", vcf, [long, long])
    assembly = scaffolds(bases)
    draft = made(scratch / "scaffolds.bam", ["view", "-b"], sam(assembly, tiled(assembly)))
    sites = site_list(scratch / "scaffolds.gz", every(150, assembly))
    yield Case("100,000 scaffolds, without `-r`", sites, [draft, draft], FLAGS[:4])
    crams = [made(scratch / f"{bam.stem}.cram", ["view", "-C", "-T", genome / "ref.fa", bam]) for bam in pair]
    yield Case("Genome as CRAM", vcf, crams)


def time_case(case: Case, out: Path, rounds: int) -> str:
    def ours(threads: int) -> list[object]:
        if case.vcf is None:
            return [sys.executable, "-c", COUNT_FOR_CALL, threads, *case.files, f"{out}.gz"]
        command = [sys.executable, "-m", "hsegcli", "pileup", *case.flags]
        return [*command, "--threads", threads, case.vcf, out, *case.files]

    results = []
    for _ in range(rounds):
        for path in out, Path(f"{out}.gz"):
            path.unlink(missing_ok=True)
        timed = case.vcf and "--read-gc" not in case.flags and shutil.which("snp-pileup")
        peer = measure(["snp-pileup", *case.flags, case.vcf, out, *case.files], 1)[0] if timed else np.nan
        yardstick = sum(measure(["samtools", "view", "-c", file], 1)[0] for file in case.files)
        results.append([yardstick, peer, *measure(ours(1), 1), *measure(ours(2), 2)])
    yardstick, peer, one, _, two, memory = np.min(results, axis=0)
    ratios = " | ".join("" if np.isnan(seconds) else f"{seconds / yardstick:.2f}" for seconds in (one, two, peer))
    return f"| {case.name} | {yardstick:.1f} s | {ratios} | {memory:.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in "exome", "genome", "scratch":
        parser.add_argument(name, type=Path)
    parser.add_argument("--rounds", type=int, default=3, help="the best of these counts")
    parser.add_argument("--only", default="", help="only the cases with this in their name")
    arguments = parser.parse_args()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    os.environ["REF_PATH"] = str(arguments.scratch)  # or the peers ask a public server for a CRAM's reference
    print("| Input | `samtools view -c` | 1 thread | 2 threads | snp-pileup | Memory, 2 threads |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in cases(arguments.exome.absolute(), arguments.genome.absolute(), arguments.scratch):
        if arguments.only in case.name:
            print(time_case(case, arguments.scratch / "counts.csv", arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
