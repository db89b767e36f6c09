"""Panels of real normals: hsegcli beside PureCN and CNVkit on a capture, and hsegcli alone on arrays.

    python benchmarks/normals_real.py REAL SCRATCH

REAL is the folder of real samples. `Rscript`, with PureCN, and `cnvkit.py` must be on the PATH. Every capture is called
against a panel without it: as it is, and with events put in at a purity of a half. A peer's segment is an event if the
nearest total at that purity is not two; hsegcli is given the purity, and its subclones count as events too.
"""

import csv
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsegcli.api import Options, build_panel, fit, read_samples
from hsegcli.chromosomes import canonical
from hsegcli.data import Sites
from hsegcli.genome.builds import load_build
from hsegcli.genome.gc import gc_around
from hsegcli.signal.noise import spread

PURITY, FOLDS, WIDTH = 0.5, 3, 50  # the files give no target's width
EVENTS = [("10", 0, 2e8, 1), ("7", 0, 2e8, 3), ("9", 21.9e6, 22.1e6, 0), ("17", 37.8e6, 37.9e6, 12)]
QUIET = Options(plot=False, threads=1)


class Called(NamedTuple):
    logr: dict[tuple[str, int], float]  # by chromosome and position
    segments: list[tuple[str, int, int, int]]  # with the total
    inherited: int = 0  # events that it lists apart, as the person's own


def loci_of(sites: Sites) -> list[tuple[str, int]]:
    return list(zip(sites.spread(sites.names).tolist(), sites.pos.tolist(), strict=True))


def write_rows(path: Path, header: str, rows: Iterator[tuple]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows]))


def write_inputs(source: Path, stem: Path, spiked: bool = False) -> None:
    """One library in each program's format. The peers get the GC that hsegcli ships."""
    counts = next(read_samples(source))
    sites, depth = counts.sites, counts.reads.tumor_ref.astype(float)
    for chrom, start, end, total in EVENTS * spiked:
        inside = (sites.spread(sites.names) == f"chr{chrom}") & (sites.pos > start) & (sites.pos < end)
        depth[inside] *= 1 + PURITY * (total / 2 - 1)
    gc = np.nan_to_num(gc_around(load_build("hg19"), sites, (0,))[0], nan=0.41)
    gc = (gc + np.random.default_rng(0).uniform(-0.002, 0.002, len(gc))).round(5)  # ties stop PureCN's loess
    rows = [(*locus, round(d), g) for locus, d, g in zip(loci_of(sites), depth, gc, strict=True)]
    targets = [f"{chrom}:{pos + 1}-{pos + WIDTH}" for chrom, pos, *_ in rows]
    write_rows(stem.with_suffix(".counts"), "Chromosome Position File1R File1A", ((*row[:3], 0) for row in rows))
    coverage = ((target, row[2] * WIDTH, 2 * row[2], "TRUE") for target, row in zip(targets, rows, strict=True))
    write_rows(stem.with_suffix(".txt"), "Target total_coverage counts on_target", coverage)
    intervals = ((target, g, 1, "TRUE") for target, g in zip(targets, gc, strict=True))
    write_rows(stem.parent.parent / "intervals.tsv", "Target gc_bias mappability on_target", intervals)
    bins = ((chrom, pos, pos + WIDTH, "-", d, np.log2(d) if d else -20, g) for chrom, pos, d, g in rows)
    write_rows(stem.with_suffix(".targetcoverage.cnn"), "chromosome start end gene depth log2 gc", bins)


def run(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, capture_output=True)


def read_peer(bins: Path, segments: Path) -> Called:
    bin_rows, segment_rows = (
        csv.DictReader(path.read_text().splitlines(), delimiter="\t") for path in (bins, segments)
    )
    logr = {(row["chromosome"], int(row["start"])): float(row["log2"]) for row in bin_rows}
    middle = np.median([value for (chrom, _), value in logr.items() if canonical(chrom).isdecimal()])
    called = []
    for row in segment_rows:
        total = max(round(2 + 2 * (2 ** (float(row["log2"]) - middle) - 1) / PURITY), 0)
        chrom = {"23": "X", "24": "Y"}.get(row["chromosome"], canonical(row["chromosome"]))
        called.append((chrom, int(float(row["start"])), int(float(row["end"])), total))
    return Called(logr, called)


def by_hsegcli(folder: Path, stems: list[Path]) -> Iterator[Called]:
    build_panel(sorted(folder.glob("normals/*.counts")), folder / "assay.pon", QUIET)
    for stem in stems:
        options = Options(pon=folder / "assay.pon", purity=PURITY, threads=1)
        profile = fit(next(read_samples(stem.with_suffix(".counts"))), options)
        logr = dict(zip(loci_of(profile.signal.sites), profile.signal.logr.tolist(), strict=True))
        segments = [(canonical(row.chrom), row.start, row.end, row.total) for row in profile.segments]
        yield Called(logr, segments, len(profile.germline))


def by_purecn(folder: Path, stems: list[Path]) -> Iterator[Called]:
    run("Rscript", Path(__file__).with_name("normals_purecn.R"), folder)
    return (read_peer(stem.with_suffix(".purecn.bins"), stem.with_suffix(".purecn.segments")) for stem in stems)


def by_cnvkit(folder: Path, stems: list[Path]) -> Iterator[Called]:
    reference, empty = folder / "reference.cnn", folder / "antitargetcoverage.cnn"
    empty.write_text("")
    run("cnvkit.py", "reference", *sorted(folder.glob("normals/*.cnn")), "--no-edge", "-o", reference)
    for stem in stems:
        coverage, bins, segments = (stem.with_suffix(ending) for ending in (".targetcoverage.cnn", ".cnr", ".cns"))
        run("cnvkit.py", "fix", coverage, empty, reference, "--no-edge", "-o", bins)
        run("cnvkit.py", "segment", bins, "-o", segments)
        yield read_peer(bins, segments)


def figures(plain: Called, spiked: Called, shared: list[tuple[str, int]]) -> list[float]:
    """The noise; the worst chromosome; events over 5 Mb, shorter and inherited; and true ones found."""
    chroms = np.array([chrom for chrom, _ in shared])
    logr = np.array([plain.logr[locus] for locus in shared])
    logr -= np.median(logr)
    worst = max(abs(np.median(logr[chroms == chrom])) for chrom in set(chroms))
    lengths = np.array([end - start for chrom, start, end, total in plain.segments if chrom.isdecimal() and total != 2])
    found = 0
    for chrom, start, end, true in EVENTS:
        inside = [pos for name, pos in shared if canonical(name) == chrom and start < pos < end]
        place = inside[len(inside) // 2]
        totals = [row[3] for row in spiked.segments if row[0] == chrom and row[1] <= place <= row[2]]
        found += any(abs(total - true) <= true / 4 for total in totals)
    return [spread(logr), worst, np.sum(lengths > 5e6), np.sum(lengths <= 5e6), plain.inherited, found]


def captures(real: Path, scratch: Path) -> None:
    libraries = sorted([*real.glob("normals/*"), *real.glob("depths/*")], key=lambda path: path.name)
    rows = defaultdict(list)
    for fold in range(FOLDS):
        folder, held, stems = scratch / f"fold-{fold}", libraries[fold::FOLDS], []
        for number, source in enumerate(libraries):
            if source not in held:
                write_inputs(source, folder / f"normals/{number}")
                continue
            for spiked in (False, True):
                stems.append(folder / f"samples/{number}-{spiked}")
                write_inputs(source, stems[-1], spiked)
        programs = {"hsegcli": by_hsegcli, "PureCN": by_purecn, "CNVkit": by_cnvkit}
        results = {name: list(program(folder, stems)) for name, program in programs.items()}
        for first in range(0, len(stems), 2):
            shared = set.intersection(*(set(called[first].logr) for called in results.values()))
            autosomal = sorted(locus for locus in shared if canonical(locus[0]).isdecimal())
            for name, called in results.items():
                rows[name].append(figures(*called[first : first + 2], autosomal))
    print(
        f"| | Noise | Worst chromosome | Over 5 Mb | Shorter | Inherited | Of {len(libraries) * len(EVENTS)} put in |"
    )
    for name, table in rows.items():
        noise, worst = np.mean(table, axis=0)[:2]
        counts = np.sum(table, axis=0)[2:].astype(int)
        print(f"| {name} | {noise:.3f} | {worst:.3f} | {' | '.join(map(str, counts))} |")


def arrays(real: Path, scratch: Path) -> None:
    """Each half of the arrays against a panel of the other half."""
    paths, rows = sorted(real.glob("arrays/brge_*")), []
    for half in (0, 1):
        build_panel(paths[half::2], scratch / "chip.pon", QUIET)
        for path in paths[1 - half :: 2]:
            before, after = (fit(next(read_samples(path)), Options(pon=pon)) for pon in (None, scratch / "chip.pon"))
            if not {"noisy", "poor_fit", "contaminated"} & set(before.summary.flags):
                long = [row for row in after.segments if row.chrom.isdecimal() and row.length > 5e6]
                healthy = after.summary.purity is None and all((row.major, row.minor) == (1, 1) for row in long)
                noises = [profile.summary.qc["logr_noise"] for profile in (before, after)]
                rows.append([*noises, noises[1] < noises[0], healthy and after.summary.sex == before.summary.sex])
    before, after = np.mean(rows, axis=0)[:2]
    quieter, healthy = np.sum(rows, axis=0)[2:].astype(int)
    print(f"{len(rows)} sound arrays: noise {before:.3f}, then {after:.3f}; {quieter} quieter; {healthy} still healthy")


if __name__ == "__main__":
    for benchmark in (arrays, captures):
        benchmark(*map(Path, sys.argv[1:]))
