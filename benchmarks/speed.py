"""Times every command and the Python functions on small and large inputs, and prints a Markdown table.

    python benchmarks/speed.py SCRATCH [--exome COUNTS] [--logr TABLE] [--array EXPORT --pfb PFB] [--genome COUNTS]
                               [--gc WIG] [--only WORD]

An input that is not given is simulated, once, in SCRATCH (1 GB). FACETS, hsegHMM and ASCAT are timed beside ours
where R has them. benchmarks/pileup.py and benchmarks/cohort.py go deeper into their commands.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from process import measure

HSEGCLI = [sys.executable, "-m", "hsegcli"]
QUICK = ["--no-plot", "--no-tracks"]
EXAMPLE = Path(__file__).resolve().parent.parent / "examples/tumour.csv.gz"
PEERS = {
    "facets": "set.seed(1); emcncf(procSample(preProcSample(readSnpMatrix(file)), cval = 150))$purity",
    "hsegHMM": "table <- read.delim(file); hsegHMM_T(table$logr, table$logor)$loglike",
    "ASCAT": """setwd(tempdir()); table <- read.delim(file, row.names = 1)
        signal <- function(i) setNames(table[c(1, 2, i)], c("chrs", "pos", "s"))
        for (i in 3:4) write.table(signal(i), paste0(i), sep = "\\t", col.names = NA)
        data <- ascat.loadData("3", "4", chrs = 1:22); germline <- ascat.predictGermlineGenotypes(data, "Illumina660k")
        ascat.runAscat(ascat.aspcf(data, ascat.gg = germline))$purity""",
}
FROM_PYTHON = "import sys; from hsegcli.api import *; fit(next(read_samples(sys.argv[1])))"


class Job(NamedTuple):
    name: str
    command: list[object]
    source: Path | None = None
    peer: str | None = None


def simulated(scratch: Path, design: str, loci: int, suffix: str, *options: object) -> Path:
    path = scratch / f"{design}-{loci}.{suffix}"
    if not path.exists():
        command = [
            *HSEGCLI,
            "simulate",
            design,
            "-o",
            scratch,
            "--sample",
            f"{design}-{loci}",
            "--loci",
            loci,
            *options,
        ]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return path


def eightfold(genome: Path, path: Path) -> Path:
    """Each row and seven neighbours, as when every site of dbSNP is counted."""
    import pyarrow as pa
    from isal import igzip
    from pyarrow import csv

    if not path.exists():
        reader = csv.open_csv(genome, convert_options=csv.ConvertOptions(column_types={"Chromosome": pa.string()}))
        with (
            igzip.open(path, "wb") as file,
            csv.CSVWriter(file, reader.schema, write_options=csv.WriteOptions(quoting_style="none")) as writer,
        ):
            for batch in reader:
                rows = batch.take(np.arange(len(batch)).repeat(8))
                pos = rows["Position"].to_numpy() + np.arange(len(rows)) % 8 * 70
                chromosome = rows["Chromosome"].dictionary_encode().indices.to_numpy()
                writer.write(rows.set_column(1, "Position", pa.array(pos)).take(np.lexsort((pos, chromosome))))
    return path


def jobs(given: argparse.Namespace) -> Iterator[Job]:
    scratch, gc = given.scratch, ["--gc", given.gc] if given.gc else []
    out, summary = ["-o", scratch / "out", "--sample", "s"], scratch / "out/s.summary.json"
    call, table = [*HSEGCLI, "call", *out], scratch / "logr.tsv.gz"
    exome = given.exome or simulated(scratch, "exome", 300_000, "csv.gz")
    yield Job("`--help`", [*HSEGCLI, "call", "--help"])
    yield Job("`call`, the example, every output", [*call, EXAMPLE])
    yield Job("`call`, exome", [*call, exome, *QUICK], exome, "facets")
    yield Job("`call`, exome, every output", [*call, exome], exome, "facets")
    mutated = simulated(scratch, "exome", 250_000, "csv.gz", "--mutations", 100_000)
    somatic = ["--mutations", scratch / "exome-250000.somatic.vcf"]
    yield Job("`call`, a simulated exome, without its mutations", [*call, mutated, *QUICK])
    yield Job("`call`, the same with 100,000 mutations", [*call, mutated, *somatic, *QUICK])
    yield Job("`export --format vcf`", [*HSEGCLI, "export", summary, "--format", "vcf", "-o", scratch / "s.vcf"])
    yield Job("`report`", [*HSEGCLI, "report", summary, "-o", scratch / "s.html"])
    yield Job("`read_samples` and `fit` in Python, exome", [sys.executable, "-c", FROM_PYTHON, exome], exome, "facets")
    yield Job("`snp-pileup-to-logr`, exome", [*HSEGCLI, "snp-pileup-to-logr", exome, "-o", table], exome)
    yield Job("`fit-hseg`, exome", [*HSEGCLI, "fit-hseg", table, *out, *QUICK])
    logr = given.logr or simulated(scratch, "hseg-t", 10_000, "logr.tsv")
    yield Job(
        "`fit-hseg --model hseg-t`", [*HSEGCLI, "fit-hseg", logr, "--model", "hseg-t", *out, *QUICK], logr, "hsegHMM"
    )
    array, pfb = given.array or simulated(scratch, "array", 300_000, "txt"), ["--pfb", given.pfb] if given.pfb else []
    fit = [*HSEGCLI, "fit-mixhmm", *out, *QUICK]
    yield Job("`fit-mixhmm`, array", [*fit, array, *pfb, *gc], array, "ASCAT" if given.array else None)
    yield Job("`fit-mixhmm --model FM20_0.hmm`, array", [*fit, array, *pfb, "--model", "FM20_0.hmm"], array)
    yield Job("`fit-mixhmm`, 2.5 million probes", [*fit, simulated(scratch, "array", 2_500_000, "txt"), *gc])
    genome = given.genome or simulated(scratch, "exome", 5_000_000, "csv.gz")
    yield Job("`call`, genome", [*call, genome, *gc, *QUICK], genome)
    yield Job("`call`, genome, every output", [*call, genome, *gc], genome)
    dense = eightfold(genome, scratch / "eightfold.csv.gz")
    yield Job("`call`, genome with eight times the rows", [*call, dense, *gc, *QUICK], dense)
    yield Job("`simulate exome`", [*HSEGCLI, "simulate", "exome", "-o", scratch / "out"])
    reads = simulated(scratch, "exome", 2000, "tumor.bam", "--bam")
    normal, vcf = (reads.with_name(reads.name.replace("tumor.bam", end)) for end in ("normal.bam", "snps.vcf"))
    yield Job("`pileup`, a small pair", [*HSEGCLI, "pileup", vcf, scratch / "counts.csv", normal, reads])
    yield Job("`call`, the same pair", [*call, "--tumor", reads, "--normal", normal, "--vcf", vcf, *QUICK])
    (scratch / "sheet.tsv").write_text("sample\tinput\n" + "".join(f"s{n}\t{exome.absolute()}\n" for n in range(10)))
    shutil.rmtree(scratch / "cohort", ignore_errors=True)
    yield Job("`cohort`, ten exomes", [*HSEGCLI, "cohort", scratch / "sheet.tsv", "-o", scratch / "cohort"])


def peer_seconds(peer: str, source: Path) -> float | None:
    load = ["Rscript", "-e", f"library({peer})"]
    if not shutil.which("Rscript") or subprocess.run(load, capture_output=True, check=False).returncode:
        return None
    script = f"file <- normalizePath(commandArgs(TRUE)); {' '.join(PEERS[peer].replace(chr(10), ';').split())}"
    return measure([*load, "-e", script, source], 2)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scratch", type=Path)
    for name in ("exome", "logr", "array", "pfb", "genome", "gc"):
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--only", default="", help="only the jobs whose name has this")
    given, peers = parser.parse_args(), {}
    given.scratch.mkdir(parents=True, exist_ok=True)
    print("| Job | Seconds | MB | Times `gzip -t` of the input | Peer |\n|---|--:|--:|--:|---|")
    for name, command, source, peer in (job for job in jobs(given) if given.only in job.name):
        first = measure(command, 2)
        seconds, memory = first if first[0] > 3 else np.median([measure(command, 2) for _ in range(5)], axis=0)
        inflating = (
            f"{seconds / measure(['gzip', '-t', source], 1)[0]:.1f}" if source and source.suffix == ".gz" else ""
        )
        if peer and peer not in peers:
            peers[peer] = peer_seconds(peer, source)
        theirs = f"{peer}: {peers[peer]:.1f} s, {peers[peer] / seconds:.0f} times as long" if peers.get(peer) else ""
        print(f"| {name} | {seconds:.2f} | {memory:.0f} | {inflating} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
