"""Scores the default models on the accuracy benchmark, and prints the tables of docs/benchmarks.md.

    python benchmarks/accuracy.py BENCH CASES RESULTS

BENCH is the benchmark's folder, and CASES what its make_cases.py wrote. `hsegcli` must be on the PATH. The peers
get rows where peers.py has been run with the same CASES and RESULTS.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mutations
import numpy as np
from calibration import print_calibration
from process import score

SUITES = "array,batch,clones,crl2324,dilution,exome,ffpe,genome,mutated,panel,patient,plasma,pon,qc,unmatched,unusual"
COLUMNS = "wrong_genome sure_and_wrong purity_error false_breaks break_recall focal_recall false_focal"
DOUBT = "subclone_recall false_subclone fraction_error purity_covered interval_width flagged"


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


def stated_and_right(cases: Path, results: Path) -> list[tuple[float, bool]]:
    """Each fit's probability, and whether it is within 0.1 of the true purity and 0.3 of the true ploidy."""
    found = []
    for path in sorted(results.glob("*.summary.json")):
        summary = json.loads(path.read_text())
        if summary["purity"] is None or summary["sample"].startswith("qc"):
            continue
        truth = np.load(cases / f"{summary['sample']}.truth.npz")
        purity = json.loads(str(truth["facts"]))["purity"] or summary["purity"]
        ploidy = (truth["major"] + truth["minor"])[truth["chrom"] < 23].mean()
        right = abs(summary["purity"] - purity) <= 0.1 and abs(summary["ploidy"] - ploidy) <= 0.3
        found.append((summary["probability"], right))
    return found


def of_a_peer(bench: Path, cases: Path, results: Path) -> dict:
    """On the suites that peers.py has run to their end. A missing minor copy number is not held against it."""
    finished = [suite for suite in SUITES.split(",") if _count(results, suite, "json") == _count(cases, suite, "npz")]
    return score(bench, cases, results, "--forgive", "--suites", ",".join(finished)) if finished else {}


def _count(folder: Path, suite: str, ending: str) -> int:
    return len(list(folder.glob(f"{suite}-*.{ending}")))


def main() -> None:
    bench, cases, results = map(Path, sys.argv[1:])
    ours = score(bench, cases, results, "--run", "--suites", SUITES)
    ours["exome, tumour only"] = tumour_only(bench, cases, results / "tumour-only")
    for count in (0, 5, 10):
        ours |= fewer_normals(bench, cases, results / f"{count}-normals", count)
    programs = {"hsegcli": ours} | {peer: of_a_peer(bench, cases, results / peer) for peer in ("FACETS", "ASCAT")}
    columns = f"{COLUMNS} {DOUBT}".split()
    print(f"\n| Suite | Program | {' | '.join(columns)} |\n|---|---|{'--:|' * len(columns)}")
    for suite in sorted(set(ours) - {"qc"}):
        for program, suites in programs.items():
            if row := suites.get(suite):
                cells = ("" if row.get(column) is None else f"{row[column]:.3f}" for column in columns)
                print(f"| {suite} | {program} | {' | '.join(cells)} |")
    print_calibration(stated_and_right(cases, results))
    mutations.report(bench, cases, results)


if __name__ == "__main__":
    main()
