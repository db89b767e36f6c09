"""What `joint` costs, and ASCAT's multi-sample segmentation beside it. Prints docs/benchmarks.md's tables.

    python benchmarks/joint.py scale SCRATCH
    python benchmarks/joint.py ascat BENCH CASES SCRATCH [--patients 6]

BENCH is the accuracy benchmark's folder, and CASES holds its `patient` suite. ASCAT gets FACETS' loci, and a logR that
is corrected for GC. Its time leaves out that preparation; ours is that of the whole command.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from process import cpu_and_memory, measure, score

from hsegcli.api import Options, read_samples, to_logr
from hsegcli.simulate.files import write_counts
from hsegcli.simulate.karyotype import draw_karyotype, overlay
from hsegcli.simulate.patient import simulate_patient
from hsegcli.simulate.study import Region, Study

JOINT = [sys.executable, "-m", "hsegcli", "joint"]
QUICK = ["--no-plot", "--no-tracks"]
COLUMNS = ("wrong_genome", "wrong_solution", "purity_error", "false_breaks", "break_recall")
ASCAT = """
library(ASCAT); setwd(commandArgs(TRUE))
data <- ascat.loadData("logr", "baf", "normal_logr", "normal_baf", chrs = 1:22)
fit <- ascat.runAscat(ascat.asmultipcf(data, seed = 1), gamma = 1)
write.table(fit$segments, "segments", sep = "\\t", row.names = FALSE, col.names = FALSE, quote = FALSE)
write.table(cbind(fit$purity, fit$ploidy), "fits", sep = "\\t", col.names = FALSE, quote = FALSE)
"""


def exomes(path: Path, count: int) -> Path:
    """Of 300,000 loci each, with one trunk and two private events a sample."""
    rng = np.random.default_rng(count)
    trunk, studies = draw_karyotype(Study(), np.random.default_rng(1)), []
    for _ in range(count):
        starts = rng.integers(1, 40_000_000, 2).tolist()
        own = [Region(str(rng.integers(1, 19)), start, start + 35_000_000, 2, 1) for start in starts]
        studies.append(Study(purity=rng.uniform(0.15, 0.8), karyotype=overlay(trunk, own), loci=300_000))
    write_counts([one.sample for one in simulate_patient(studies, 1)], path)
    return path


def scale(scratch: Path) -> None:
    print("| Exomes | Outputs | Seconds | A sample | MB | A sample |\n|--:|---|--:|--:|--:|--:|")
    for count, outputs in ((2, QUICK), (3, QUICK), (3, []), (20, QUICK)):
        path = scratch / f"patient-{count}.csv.gz"
        command = [*JOINT, path if path.exists() else exomes(path, count), "-o", scratch / "out", *outputs]
        seconds, memory = np.min([measure(command, 2) for _ in range(3)], axis=0)
        cells = f"{seconds:.2f} | {seconds / count:.2f} | {memory:.0f} | {memory / count:.0f}"
        print(f"| {count} | {' '.join(outputs) or 'all'} | {cells} |")


def write_ascat_input(source: Path, names: list[str], gc: Path, folder: Path) -> None:
    options = [Options(tumor_column=column, gc=gc, facets_filters=True) for column in (2, 3, 4)]
    samples = [to_logr(next(read_samples(source, own)), own) for own in options]
    sites, normal = samples[0].sites, samples[0].reads
    normal_baf = normal.normal_alt / (normal.normal_ref + normal.normal_alt)
    tables = {
        "logr": [sample.logr for sample in samples],
        "baf": [one.reads.tumor_alt / (one.reads.tumor_ref + one.reads.tumor_alt).clip(1) for one in samples],
        "normal_logr": [0 * normal_baf] * len(samples),
        "normal_baf": [normal_baf] * len(samples),
    }
    for name, columns in tables.items():
        rows = zip(sites.spread(sites.names), sites.pos, *np.round(columns, 4), strict=True)
        lines = ("\t".join(map(str, [f"s{number}", *row])) for number, row in enumerate(rows))
        (folder / name).write_text("\t".join(["", "chrs", "pos", *names]) + "\n" + "\n".join(lines) + "\n")


def write_ascat_results(folder: Path, names: dict[str, str], results: Path) -> None:
    """As the benchmark's scorer reads ours. A sample that ASCAT cannot fit has none."""
    segments = [line.split("\t") for line in (folder / "segments").read_text().splitlines()]
    for short, purity, ploidy in (line.split("\t") for line in (folder / "fits").read_text().splitlines()):
        own = [row for row in segments if row[0] == short]
        rows = ["\t".join([*row[1:4], str(int(row[4]) + int(row[5])), row[5]]) for row in own]
        (results / f"{names[short]}.segments.tsv").write_text("\n".join(["chrom\tstart\tend\ttotal\tminor", *rows]))
        summary = {"purity": float(purity), "ploidy": float(ploidy)}
        (results / f"{names[short]}.summary.json").write_text(json.dumps(summary))


def ascat(bench: Path, cases: Path, scratch: Path, patients: int) -> None:
    gc = bench.parent / "data/genome/gc_hg19_10kb.wig.gz"
    subset, work, theirs, ours = (scratch / name for name in ("cases", "work", "ascat", "hsegcli"))
    for folder in (subset, work, theirs):
        folder.mkdir(parents=True, exist_ok=True)
    seconds = {"ASCAT": [], "hsegcli": []}
    for source in sorted(cases.glob("patient-*.csv.gz"))[:patients]:
        number = source.name.split(".")[0].removeprefix("patient-")
        names = {"a": f"patient-{number}a", "b": f"patient-{number}b", "c": f"plasma-{number}c"}
        for truth in (f"{name}.truth.npz" for name in names.values()):
            (subset / truth).write_bytes((cases / truth).read_bytes())
        write_ascat_input(source, list(names), gc, work)
        seconds["ASCAT"].append(cpu_and_memory(["Rscript", "-e", ASCAT.strip().replace("\n", "; "), work])[0])
        write_ascat_results(work, names, theirs)
        samples = [word for name in names.values() for word in ("--sample", name)]
        seconds["hsegcli"].append(cpu_and_memory([*JOINT, source, *samples, "--gc", gc, "-o", ours, *QUICK])[0])
    figures = {"hsegcli": score(bench, subset, ours), "ASCAT": score(bench, subset, theirs)}
    print(f"\n| Suite | Program | {' | '.join(COLUMNS)} | CPU seconds |\n|---|---|{'--:|' * (len(COLUMNS) + 1)}")
    for suite in ("patient", "plasma"):
        for program, own in figures.items():
            cells = ("" if own[suite][column] is None else f"{own[suite][column]:.3f}" for column in COLUMNS)
            print(f"| {suite} | {program} | {' | '.join(cells)} | {np.median(seconds[program]):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["scale", "ascat"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--patients", type=int, default=6)
    args = parser.parse_args()
    args.folders[-1].mkdir(parents=True, exist_ok=True)
    if args.job == "scale":
        scale(*args.folders)
    else:
        ascat(*args.folders, args.patients)


if __name__ == "__main__":
    main()
