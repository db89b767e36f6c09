"""What `joint` costs, and ASCAT's multi-sample segmentation beside it. Prints docs/benchmarks.md's tables.

    python benchmarks/joint.py scale SCRATCH
    python benchmarks/joint.py ascat BENCH CASES SCRATCH [--patients 6]

BENCH is the accuracy benchmark's folder, and CASES holds its `patient` suite. ASCAT is run as in peers.py. Its time
leaves out the making of its tables; ours is that of the whole command.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from peers import ascat, for_ascat
from process import cpu_and_memory, measure, score

from hsegcli.api import Options
from hsegcli.simulate.files import write_counts
from hsegcli.simulate.karyotype import draw_karyotype, overlay
from hsegcli.simulate.patient import simulate_patient
from hsegcli.simulate.study import Region, Study

JOINT = [sys.executable, "-m", "hsegcli", "joint"]
QUICK = ["--no-plot", "--no-tracks"]
COLUMNS = ("wrong_genome", "wrong_solution", "purity_error", "false_breaks", "break_recall")


def exomes(path: Path, count: int) -> Path:
    """Of 300,000 loci each, with one trunk and two private events a sample."""
    rng = np.random.default_rng(count)
    trunk = draw_karyotype(Study(), np.random.default_rng(1))
    studies = []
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


def beside_ascat(bench: Path, cases: Path, scratch: Path, patients: int) -> None:
    gc = bench.parent / "data/genome/gc_hg19_10kb.wig.gz"
    subset, theirs, ours = (scratch / name for name in ("cases", "ascat", "hsegcli"))
    subset.mkdir(parents=True, exist_ok=True)
    seconds = {"ASCAT": [], "hsegcli": []}
    for source in sorted(cases.glob("patient-*.csv.gz"))[:patients]:
        number = source.name.split(".")[0].removeprefix("patient-")
        names = [f"patient-{number}a", f"patient-{number}b", f"plasma-{number}c"]
        for truth in (f"{name}.truth.npz" for name in names):
            (subset / truth).write_bytes((cases / truth).read_bytes())
        tumours = {name: for_ascat(source, Options(tumor_column=column)) for column, name in enumerate(names, 2)}
        seconds["ASCAT"].append(ascat(tumours, theirs, "hg19"))
        samples = [word for name in names for word in ("--sample", name)]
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
        beside_ascat(*args.folders, args.patients)


if __name__ == "__main__":
    main()
