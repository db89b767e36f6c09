"""Times a cohort against its samples called one by one, and the summaries, report and export of 10,000 results.

    python benchmarks/cohort.py SCRATCH [--inputs EXOME.csv.gz ...]

Needs psutil, which the `cluster` extra brings, and about 6 GB in SCRATCH.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import psutil

DISTINCT = 20


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory: list[float]  # MB of all its processes together, as time goes


def measure(*arguments: object) -> Cost:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    memory = []
    process = psutil.Popen([sys.executable, "-m", "hsegcli", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            memory.append(sum(one.memory_info().rss for one in (process, *process.children())) / 1e6)
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"hsegcli {arguments[0]} failed")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(time.perf_counter() - start, sum(after[:2]) - sum(before[:2]), memory)


def simulate(folder: Path) -> list[Path]:
    measure("simulate", "exome", "-o", folder, "--seed", 1, "--replicates", DISTINCT, "--loci", 300_000)
    return sorted(folder.glob("*.csv.gz"))


def time_cohort(inputs: list[Path], samples: int, scratch: Path) -> Path:
    alone = {path: measure("call", path, "-o", scratch / "alone", "--threads", 1).cpu for path in inputs}
    chosen = list(islice(cycle(inputs), samples))
    single = mean(alone[path] for path in chosen)
    sheet, out = scratch / "samples.tsv", scratch / "cohort"
    sheet.write_text("sample\tinput\n" + "".join(f"T{n}\t{path.absolute()}\n" for n, path in enumerate(chosen)))
    cost = measure("cohort", sheet, "-o", out, "--jobs", 2, "--threads", 2)
    step = len(cost.memory) // 4
    peaks = ", ".join(f"{max(cost.memory[at * step : (at + 1) * step]):.0f}" for at in range(4))
    print(f"call alone: {single:.2f} s of CPU a sample")
    print(f"cohort of {samples}: {cost.wall:.0f} s; {cost.cpu / samples:.2f} s of CPU a sample", end=", ")
    print(f"{cost.cpu / samples / single:.2f}x; peak MB by quarter of the run: {peaks}")
    print(f"rerun with nothing to do: {measure('cohort', sheet, '-o', out).wall:.1f} s")
    return out


def multiply(results: Path, count: int, folder: Path) -> Path:
    """Copies of the results under new names, and a sheet of covariates for them."""
    folder.mkdir()
    rng, rows = random.Random(1), ["sample\tage\tstage\n"]
    for number, path in enumerate(islice(cycle(sorted(results.glob("*.summary.json"))), count)):
        summary = json.loads(path.read_text())
        for table in "segments.tsv", "genes.tsv", "signal.tsv.gz", "loci.npy":
            os.link(results / f"{summary['sample']}.{table}", folder / f"R{number}.{table}")
        (folder / f"R{number}.summary.json").write_text(json.dumps(summary | {"sample": f"R{number}"}))
        rows.append(f"R{number}\t{rng.randint(30, 85)}\t{rng.choice(['I', 'II', 'III', 'IV'])}\n")
    (folder / "covariates.tsv").write_text("".join(rows))
    return folder


def time_summaries(folder: Path, count: int) -> None:
    page = folder / "cohort.html"
    for arguments in (
        ("cohort", folder, "-o", folder, "--covariates", folder / "covariates.tsv", "--genome", "hg19"),
        ("report", folder, "-o", page),
        ("export", folder, "--format", "seg", "-o", folder / "cohort.seg"),
    ):
        cost = measure(*arguments)
        print(
            f"{arguments[0]} of {count} results: {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU, {max(cost.memory):.0f} MB"
        )
    print(f"the page has {page.stat().st_size / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scratch", type=Path, help="a new folder")
    parser.add_argument("--inputs", type=Path, nargs="+", help="hg19 exomes, used in turn; default: simulated ones")
    parser.add_argument("--samples", type=int, default=316)
    parser.add_argument("--results", type=int, default=10_000)
    given = parser.parse_args()
    given.scratch.mkdir(parents=True)
    results = time_cohort(given.inputs or simulate(given.scratch / "inputs"), given.samples, given.scratch)
    time_summaries(multiply(results, given.samples, given.scratch / "few"), given.samples)
    time_summaries(multiply(results, given.results, given.scratch / "many"), given.results)


if __name__ == "__main__":
    main()
