"""Scores the default models on the accuracy benchmark, and prints the tables of docs/benchmarks.md.

    python benchmarks/accuracy.py BENCH CASES RESULTS

BENCH is the benchmark's folder, and CASES what its make_cases.py wrote. `hsegcli` must be on the PATH.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import mutations
import numpy as np
from process import score

SUITES = "array,batch,clones,crl2324,dilution,exome,ffpe,genome,mutated,panel,patient,plasma,pon,qc,unmatched,unusual"
COLUMNS = "wrong_genome sure_and_wrong purity_error false_breaks break_recall focal_recall false_focal"
DOUBT = "subclone_recall false_subclone fraction_error purity_covered interval_width flagged"
BANDS = (0, 0.8, 0.95, 0.99, 1.01)


def tumour_only(bench: Path, cases: Path, results: Path) -> dict:
    """The exomes again, with nothing of the normal but its depth."""
    gc = bench.parent / "data/genome/gc_hg19_10kb.wig.gz"
    options = ["-o", results, "--gc", gc, "--tumor-only", "--threads", "1", "--no-plot", "--no-tracks"]
    commands = [["hsegcli", "call", path, *options] for path in cases.glob("exome-*.csv.gz")]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda command: subprocess.run(command, check=True, capture_output=True), commands))
    return score(bench, cases, results, "--suites", "exome")["exome"]


def fewer_normals(bench: Path, cases: Path, results: Path, count: int) -> dict:
    """`pon` and `unmatched` again, with a panel of the first so many normals, or without one."""
    subset = results / "cases"
    (subset / "normals").mkdir(parents=True, exist_ok=True)
    paths = [path for suite in ("batch", "pon", "unmatched") for path in cases.glob(f"{suite}-*")]
    for path in paths + sorted(cases.glob("normals/*"))[:count]:
        (subset / path.relative_to(cases)).unlink(missing_ok=True)
        (subset / path.relative_to(cases)).symlink_to(path.resolve())
    figures = score(bench, subset, results, "--run", "--suites", "pon,unmatched", *["--alone"] * (not count))
    return {f"{suite}, {count} normals": row for suite, row in figures.items()}


def calibration(cases: Path, results: Path) -> None:
    """Is a fit right, to 0.1 in purity and 0.3 in ploidy, as often as its probability says?"""
    found = []
    for path in sorted(results.glob("*.summary.json")):
        summary = json.loads(path.read_text())
        truth = np.load(cases / f"{summary['sample']}.truth.npz")
        purity = json.loads(str(truth["facts"]))["purity"]
        ploidy = (truth["major"] + truth["minor"])[truth["chrom"] < 23]
        if summary["purity"] is not None and not summary["sample"].startswith("qc"):
            right = abs(summary["purity"] - (purity or summary["purity"])) <= 0.1
            found.append((summary["probability"], right and abs(summary["ploidy"] - ploidy.mean()) <= 0.3))
    probability, right = np.array(found).T
    print("\n| Stated probability | Fits | Mean stated | Right |\n|---|--:|--:|--:|")
    for low, high in pairwise(BANDS):
        if (here := (probability >= low) & (probability < high)).any():
            stated = probability[here].mean()
            print(f"| {low} to {min(high, 1)} | {here.sum()} | {stated:.3f} | {right[here].mean():.3f} |")


def main() -> None:
    bench, cases, results = map(Path, sys.argv[1:])
    ours = score(bench, cases, results, "--run", "--suites", SUITES)
    peers = json.loads((bench / "peers.json").read_text())
    ours["exome, tumour only"] = tumour_only(bench, cases, results / "tumour-only")
    for count in (0, 5, 10):
        ours |= fewer_normals(bench, cases, results / f"{count}-normals", count)
    columns = f"{COLUMNS} {DOUBT}".split()
    print(f"\n| Suite | Program | {' | '.join(columns)} |\n|---|---|{'--:|' * len(columns)}")
    for suite in sorted(set(ours) - {"qc"}):
        rows = {"hsegcli": ours[suite]} | {
            name: row for name, row in peers.get(suite, {}).items() if name in ("FACETS", "ASCAT")
        }
        for name, row in rows.items():
            cells = ("" if row.get(column) is None else f"{row[column]:.3f}" for column in columns)
            print(f"| {suite if name == 'hsegcli' else ''} | {name} | {' | '.join(cells)} |")
    calibration(cases, results)
    mutations.report(bench, cases, results)


if __name__ == "__main__":
    main()
