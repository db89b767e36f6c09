"""What somatic calls add on the accuracy benchmark's `mutated` suite, and whether calls that do not belong are noticed.

    python benchmarks/mutations.py BENCH CASES RESULTS

The arguments are those of accuracy.py, which runs this too.
"""

import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from process import score

from hsegcli.api import Options, read_result, read_samples, to_logr
from hsegcli.fitting import choose_model, fit_prepared, prepare
from hsegcli.inputs.mutations import read_mutations

FIGURES = "wrong_genome wrong_solution sure_and_wrong mutation_recall purity_covered interval_width flagged"
ROUNDING = 0.005  # cell fractions are given in steps of 0.01
SHIFT = 1_500_000  # the most that a chromosome's calls are moved by, as on another build


def coverage(cases: Path, results: Path, names: list[str]) -> None:
    """How often a cell fraction's interval holds the truth. A call without an answer counts as a miss."""
    found = []
    for name in names:
        truth = dict(np.load(cases / f"{name}.truth.npz"))
        table = read_result(results / f"{name}.summary.json").mutations
        rows = {place: row for row, place in enumerate(zip(table.chrom, table.pos, strict=True))}
        for locus, _, fraction in json.loads(str(truth["facts"]))["mutations"]:
            row = rows[str(truth["chrom"][int(locus)]), truth["pos"][int(locus)]]
            low, high = table.cell_fraction_low[row], table.cell_fraction_high[row]
            found.append((low - ROUNDING <= fraction <= high + ROUNDING, fraction < 1))
    covered, subclonal = np.array(found).T
    print(f"\nIntervals hold {covered.mean():.3f} of {len(found)} cell fractions.")
    print(f"They hold {covered[subclonal].mean():.3f} of the {subclonal.sum()} subclonal ones.")


def misplaced(bench: Path, cases: Path, alone: Path, names: list[str]) -> None:
    """Each case with the next one's calls, and with its own moved; against its fit without any."""
    options = Options(gc=bench.parent / "data/genome/gc_hg19_10kb.wig.gz", threads=1)
    rng = np.random.default_rng(0)
    outcomes: Counter[tuple[str, str]] = Counter()
    for name, next_name in zip(names, [*names[1:], names[0]], strict=True):
        sample = to_logr(next(read_samples(cases / f"{name}.csv.gz", options)), options)
        own, other = (read_mutations(cases / f"{stem}.somatic.vcf.gz", stem) for stem in (name, next_name))
        moved = replace(own, pos=(own.pos + rng.integers(-SHIFT, SHIFT, len(own.chromosomes))[own.chrom]).clip(min=1))
        before = read_result(alone / f"{name}.summary.json").summary.purity
        for kind, calls in (("Another patient's calls", other), ("Calls on another build", moved)):
            after = fit_prepared(prepare(sample, choose_model(sample, options), options, calls), options).summary
            noticed = any(flag.startswith("mutations") for flag in after.flags)
            bent = abs((after.purity or 0) - (before or 0)) > 0.02
            outcome = ("noticed" if noticed else "unnoticed") + ", purity moved" * bent
            outcomes[f"{kind}, {'with' if before else 'without'} events", outcome] += 1
    print(*(f"{kind}: {count} {outcome}" for (kind, outcome), count in sorted(outcomes.items())), sep="\n")


def report(bench: Path, cases: Path, results: Path) -> None:
    names = sorted(path.name.removesuffix(".truth.npz") for path in cases.glob("mutated-*.truth.npz"))
    rows = {
        folder: score(bench, cases, results / folder, "--run", "--suites", "mutated", *options)["mutated"]
        for folder, options in (("with", []), ("without", ["--alone"]))
    }
    print(f"\n| Mutations | {' | '.join(FIGURES.split())} |\n|---|{'--:|' * len(FIGURES.split())}")
    for folder, row in rows.items():
        print(f"| {folder} | {' | '.join(f'{row[figure]:.3f}' for figure in FIGURES.split())} |")
    coverage(cases, results / "with", names)
    misplaced(bench, cases, results / "without", names)


if __name__ == "__main__":
    report(*map(Path, sys.argv[1:]))
