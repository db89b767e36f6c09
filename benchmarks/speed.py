"""Times every command and Python function on small and large inputs, and prints a Markdown table.

    python benchmarks/speed.py SCRATCH [--exome COUNTS] [--logr TABLE] [--array EXPORT --pfb PFB] [--genome COUNTS]
                               [--gc WIG] [--only WORD ...] [--runs 5]

An input that is not given is simulated, once, in SCRATCH (1 GB). FACETS, hsegHMM and ASCAT are timed beside ours
where R has them. pileup.py, cohort.py, joint.py and normals_scale.py go deeper into their commands.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cohort import multiply
from joint import exomes
from normals_scale import Assay
from process import measure, run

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
PYTHON = {  # each starts from `source`, a counts file, `result`, its summary, and `out`, a folder
    "`read_samples`": "next(read_samples(source))",
    "`read_samples`, `to_logr`": "to_logr(next(read_samples(source)))",
    "`read_samples`, `fit`": "fit(next(read_samples(source)))",
    "`read_samples`, `fit`, `write_result`": "write_result(fit(next(read_samples(source))), out, Options())",
    "`call`, every output": "call(source, out)",
    "`read_result`, `table`": "[read_result(result).table(name) for name in ('segments', 'genes', 'arms')]",
    "`read_result`, `plot`": "read_result(result).plot(f'{out}/plot.png')",
    "`refit`": "refit(result, ploidy=4, out=out)",
    "`export`": "export(result, 'vcf', f'{out}/s.vcf')",
}
SHORT = 3  # seconds, up to which a job is repeated


class Job(NamedTuple):
    """A word of the command, or the source, may be a function that makes an input, so that only the needed are made."""

    name: str
    command: list[object]
    source: Callable[[], Path] | None = None
    peer: str | None = None


def hsegcli(*words: object) -> None:
    subprocess.run([*HSEGCLI, *map(str, words)], check=True, capture_output=True)


def python(code: str, **paths: object) -> list[object]:
    script = f"import sys; from hsegcli.api import *; {', '.join(paths)}, = sys.argv[1:]; {code}"
    return [sys.executable, "-c", script, *paths.values()]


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


class Inputs:
    """Each method gives a function that makes its file, once, and returns the path."""

    def __init__(self, given: argparse.Namespace) -> None:
        self.scratch, self.out = given.scratch, given.scratch / "out"
        self.gc = ["--gc", given.gc] if given.gc else []
        self.exome = self.given_or(given.exome, "exome", 300_000, "csv.gz")
        self.genome = self.given_or(given.genome, "exome", 5_000_000, "csv.gz")
        self.logr = self.given_or(given.logr, "hseg-t", 10_000, "logr.tsv")
        self.array = self.given_or(given.array, "array", 300_000, "txt")
        self.sizes = {"exome": self.exome, "genome": self.genome}

    def made(self, name: str, make: Callable[[Path], object]) -> Callable[[], Path]:
        def path() -> Path:
            if not (self.scratch / name).exists():
                make(self.scratch / name)
            return self.scratch / name

        return path

    def given_or(self, path: Path | None, design: str, loci: int, suffix: str) -> Callable[[], Path]:
        return path.absolute if path else self.simulated(design, loci, suffix)

    def simulated(self, design: str, loci: int, suffix: str, *options: object) -> Callable[[], Path]:
        name = f"{design}-{loci}"
        words = "simulate", design, "-o", self.scratch, "--sample", name, "--loci", loci, *options
        return self.made(f"{name}.{suffix}", lambda _: hsegcli(*words))

    def result(self, name: str, source: Callable[[], Path]) -> Callable[[], Path]:
        options = "--sample", name, "--no-tracks"
        return self.made(
            f"{name}/{name}.summary.json", lambda path: hsegcli("call", source(), "-o", path.parent, *options)
        )

    def results(self, count: int) -> Callable[[], Path]:
        return self.made(
            f"results-{count}", lambda path: multiply(self.result("exome", self.exome)().parent, count, path)
        )

    def library(self, loci: int, seed: int, *purities: float) -> Callable[[], Path]:
        return self.made(f"assay-{loci}-{seed}.csv.gz", lambda path: Assay(loci).write(path, seed, *purities))

    def panel(self, loci: int, normals: list[Callable[[], Path]]) -> Callable[[], Path]:
        return self.made(
            f"assay-{loci}.pon", lambda path: hsegcli("pon", *(normal() for normal in normals), "-o", path)
        )

    def new_cohort(self) -> Path:
        """A sheet of ten exomes, and no results of an earlier run."""
        shutil.rmtree(self.scratch / "cohort", ignore_errors=True)
        sheet = self.scratch / "sheet.tsv"
        sheet.write_text("sample\tinput\n" + "".join(f"s{number}\t{self.exome()}\n" for number in range(10)))
        return sheet


def sequencing_jobs(inputs: Inputs) -> Iterator[Job]:
    out, exome, genome = ["-o", inputs.out, "--sample", "s"], inputs.exome, inputs.genome
    call = [*HSEGCLI, "call", *out]
    yield Job("`--help`", [*HSEGCLI, "call", "--help"])
    yield Job("`call`, the example, every output", [*call, EXAMPLE])
    yield Job("`call`, exome", [*call, exome, *QUICK], exome, "facets")
    yield Job("`call`, exome, every output", [*call, exome], exome, "facets")
    yield Job("`call`, genome", [*call, genome, *inputs.gc, *QUICK], genome)
    yield Job("`call`, genome, every output", [*call, genome, *inputs.gc], genome)
    dense = inputs.made("eightfold.csv.gz", lambda path: eightfold(genome(), path))
    yield Job("`call`, genome with eight times the rows", [*call, dense, *inputs.gc, *QUICK], dense)
    for size, source in inputs.sizes.items():
        convert = [*HSEGCLI, "snp-pileup-to-logr", source, "-o", inputs.out / "logr.tsv.gz"]
        yield Job(f"`snp-pileup-to-logr`, {size}", convert, source)
        table = inputs.made(
            f"{size}.logr.tsv.gz", lambda path, own=source: hsegcli("snp-pileup-to-logr", own(), "-o", path)
        )
        yield Job(f"`fit-hseg`, {size}", [*HSEGCLI, "fit-hseg", table, *out, *QUICK], table)
    published = [*HSEGCLI, "fit-hseg", inputs.logr, "--model", "hseg-t", *out, *QUICK]
    yield Job("`fit-hseg --model hseg-t`", published, inputs.logr, "hsegHMM")


def array_jobs(inputs: Inputs, given: argparse.Namespace) -> Iterator[Job]:
    fit = [*HSEGCLI, "fit-mixhmm", "-o", inputs.out, "--sample", "s", *QUICK]
    array = [inputs.array, *(["--pfb", given.pfb] if given.pfb else [])]
    yield Job("`fit-mixhmm`, array", [*fit, *array, *inputs.gc], inputs.array, "ASCAT" if given.array else None)
    yield Job("`fit-mixhmm --model FM20_0.hmm`, array", [*fit, *array, "--model", "FM20_0.hmm"], inputs.array)
    yield Job("`fit-mixhmm`, 2.5 million probes", [*fit, inputs.simulated("array", 2_500_000, "txt"), *inputs.gc])


def evidence_jobs(inputs: Inputs) -> Iterator[Job]:
    """Somatic calls, panels of normals, and a patient's other samples."""
    call = [*HSEGCLI, "call", "-o", inputs.out, *QUICK]
    for loci, count in ((249_000, 300), (250_000, 100_000)):
        counts, calls = (
            inputs.simulated("exome", loci, end, "--mutations", count) for end in ("csv.gz", "somatic.vcf")
        )
        result = inputs.result(f"mutated-{count}", counts)
        yield Job(f"`call --mutations`, {count:,} calls", [*call, counts, "--mutations", calls])
        annotate = [*HSEGCLI, "annotate", result, "--mutations", calls, "-o", inputs.out / "calls.vcf"]
        yield Job(f"`annotate --mutations`, {count:,} calls", annotate)
    for loci in (20_000, 1_000_000):
        normals = [inputs.library(loci, seed, 0) for seed in range(1, 21)]
        yield Job(f"`pon`, 20 normals of {loci:,} loci", [*HSEGCLI, "pon", *normals, "-o", inputs.out / "assay.pon"])
        against = [inputs.library(loci, 0, 0, 0.6), "--pon", inputs.panel(loci, normals)]
        yield Job(f"`call --pon`, {loci:,} loci", [*call, *against])
    for count in (3, 10):
        patient = inputs.made(f"patient-{count}.csv.gz", lambda path, own=count: exomes(path, own))
        yield Job(f"`joint`, {count} exomes", [*HSEGCLI, "joint", patient, "-o", inputs.out, *QUICK], patient)


def result_jobs(inputs: Inputs) -> Iterator[Job]:
    out = inputs.out
    genes = inputs.made("genes.bed", write_genes)
    for size, source in inputs.sizes.items():
        result = inputs.result(size, source)
        yield Job(f"`refit`, {size}", [*HSEGCLI, "refit", result, "--ploidy", 4, "-o", out])
        annotated = inputs.result(f"annotated-{size}", source)
        yield Job(f"`annotate`, 20,000 genes, {size}", [*HSEGCLI, "annotate", annotated, "--genes", genes])
        yield Job(
            f"`export --format vcf`, {size}", [*HSEGCLI, "export", result, "--format", "vcf", "-o", out / "s.vcf"]
        )
        yield Job(f"`report`, {size}", [*HSEGCLI, "report", result, "-o", out / "s.html"])
    yield Job("`cohort`, ten exomes", [*HSEGCLI, "cohort", inputs.new_cohort, "-o", inputs.scratch / "cohort"])
    results = inputs.results(1000)
    yield Job("`cohort`, summaries of 1,000 results", [*HSEGCLI, "cohort", results, "-o", out / "cohort"])
    yield Job("`report`, 1,000 results", [*HSEGCLI, "report", results, "-o", out / "cohort.html"])
    for kind in ("seg", "cbioportal"):
        export = [*HSEGCLI, "export", results, "--format", kind, "-o", out / kind]
        yield Job(f"`export --format {kind}`, 1,000 results", export)


def write_genes(path: Path) -> None:
    places = ((number % 22 + 1, number * 2300) for number in range(20_000))
    path.write_text("".join(f"{chrom}\t{start}\t{start + 30_000}\tG{start}\n" for chrom, start in places))


def simulation_jobs(inputs: Inputs) -> Iterator[Job]:
    """And counting, on simulated alignments."""
    for loci in (100_000, 5_000_000):
        yield Job(f"`simulate`, {loci:,} loci", [*HSEGCLI, "simulate", "exome", "-o", inputs.out, "--loci", loci])
    tumor, normal, vcf = (
        inputs.simulated("exome", 2000, end, "--bam") for end in ("tumor.bam", "normal.bam", "snps.vcf")
    )
    yield Job("`pileup`, a small pair", [*HSEGCLI, "pileup", vcf, inputs.out / "counts.csv", normal, tumor])
    pair = ["--tumor", tumor, "--normal", normal, "--vcf", vcf]
    yield Job("`call`, a small pair", [*HSEGCLI, "call", *pair, "-o", inputs.out, *QUICK])


def python_jobs(inputs: Inputs) -> Iterator[Job]:
    out = inputs.out
    for size, source in inputs.sizes.items():
        for name, code in PYTHON.items():
            yield Job(
                f"Python, {size}: {name}", python(code, source=source, result=inputs.result(size, source), out=out)
            )
    result = inputs.result("annotated-exome", inputs.exome)
    genes = inputs.made("genes.bed", write_genes)
    yield Job("Python: `annotate`, 20,000 genes", python("annotate(result, genes=genes)", result=result, genes=genes))
    patient = inputs.made("patient-3.csv.gz", lambda path: exomes(path, 3))
    code = "joint([source], out, patient='p'); read_patient(f'{out}/p.joint.json')"
    yield Job("Python: `joint`, `read_patient`, 3 exomes", python(code, source=patient, out=out))
    normals = {f"normal{seed}": inputs.library(20_000, seed, 0) for seed in range(1, 21)}
    code = f"build_panel([{', '.join(normals)}], f'{{out}}/assay.pon')"
    yield Job("Python: `build_panel`, 20 normals of 20,000 loci", python(code, out=out, **normals))
    code = "run_cohort(results, f'{out}/cohort').table('genes')"
    yield Job("Python: `run_cohort`, 1,000 results", python(code, results=inputs.results(1000), out=out))


def timed(job: Job, runs: int) -> np.ndarray:
    """Seconds, MB and seconds of CPU: the median of so many runs after a first, or one long run."""

    def once() -> np.ndarray:
        return run([word() if callable(word) else word for word in job.command], 2)

    first = once()
    return first if first[0] > SHORT or not runs else np.median([once() for _ in range(runs)], axis=0)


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
    parser.add_argument("--only", nargs="+", default=[""], help="only the jobs whose name has one of these")
    parser.add_argument("--runs", type=int, default=5, help="of each short job, after a first")
    given, peers = parser.parse_args(), {}
    inputs = Inputs(given)
    inputs.out.mkdir(parents=True, exist_ok=True)
    jobs = [*sequencing_jobs(inputs), *array_jobs(inputs, given), *evidence_jobs(inputs), *result_jobs(inputs)]
    jobs += [*simulation_jobs(inputs), *python_jobs(inputs)]
    print("| Job | Seconds | Of CPU | MB | Times `gzip -t` of the input | Peer |\n|---|--:|--:|--:|--:|---|")
    for job in (job for job in jobs if any(word in job.name for word in given.only)):
        seconds, memory, cpu = timed(job, given.runs)
        source, peer = job.source and job.source(), job.peer
        zipped = source and source.suffix == ".gz"
        inflating = f"{seconds / measure(['gzip', '-t', source], 1)[0]:.1f}" if zipped else ""
        if peer and peer not in peers:
            peers[peer] = peer_seconds(peer, source)
        theirs = f"{peer}: {peers[peer]:.1f} s, {peers[peer] / seconds:.0f} times as long" if peers.get(peer) else ""
        print(f"| {job.name} | {seconds:.2f} | {cpu:.2f} | {memory:.0f} | {inflating} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
