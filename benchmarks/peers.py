"""Runs ASCAT and FACETS, where R has them, and writes their answers as the benchmark's scorers read ours.

    python benchmarks/peers.py CASES RESULTS [--suites exome,...]

CASES is what the accuracy benchmark's make_cases.py wrote. Each peer gets a folder in RESULTS,
where accuracy.py finds it. A case that has been run is not run again.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from process import cpu_and_memory

from hsegcli.api import Options, read_samples, to_logr
from hsegcli.data import Counts, Loci, Probes, reference_depth
from hsegcli.genome.builds import load_build
from hsegcli.genome.gc import gc_around
from hsegcli.signal.logr import depth_limits

SCRIPT = Path(__file__).with_suffix(".R")
SUITES = "exome,ffpe,panel,array"
ARRAYS = ("array", "crl2324")
# ASCAT reads a window's size from its column's name. Ours are in 10 kb on either side, so none is shorter than that.
GC_WINDOWS = {"1kb": 0, "2kb": 0, "50kb": 2, "100kb": 5, "500kb": 25, "1Mb": 50}


def for_ascat(source: Path, options: Options) -> Loci | Probes:
    """Counts are cut down to FACETS' loci, with depth limits that suit the sample."""
    sample = next(read_samples(source, options))
    if not isinstance(sample, Counts):
        return sample
    low, high = depth_limits(reference_depth(sample.reads), options)
    return to_logr(sample, replace(options, facets_filters=True, min_depth=low, max_depth=high))


def signals(sample: Loci | Probes) -> dict[str, np.ndarray]:
    """ASCAT's four tables, or two of them for a lone array."""
    if isinstance(sample, Probes):
        tumour = {"logr": sample.lrr, "baf": sample.baf}
        if sample.normal_baf is None:
            return tumour
        return tumour | {"normal_logr": sample.normal_lrr, "normal_baf": sample.normal_baf}
    reads = sample.reads
    if reads is None or reads.normal_alt is None:
        baf = np.nan_to_num(1 / (1 + np.exp(sample.logor)))
        normal_baf = np.isfinite(sample.logor) / 2
        if normal_baf.all():  # ASCAT stops with an error unless some loci are homozygous
            normal_baf[::20] = 0
    else:
        baf = reads.tumor_alt / (reads.tumor_ref + reads.tumor_alt).clip(1)
        normal_baf = reads.normal_alt / (reads.normal_ref + reads.normal_alt).clip(1)
    return {"logr": sample.logr, "baf": baf, "normal_logr": np.zeros(len(baf)), "normal_baf": normal_baf}


def write_table(path: Path, sample: Loci | Probes, columns: dict[str, np.ndarray]) -> None:
    """Of the autosomes."""
    sites = sample.sites
    chrom = sites.spread([name.removeprefix("chr") for name in sites.names])
    values = [np.where(np.isnan(column), "NA", column.round(4).astype(str)) for column in columns.values()]
    rows = np.column_stack([np.char.add("s", np.arange(len(sites)).astype(str)), chrom, sites.pos, *values])
    lines = ["\t".join(row) for row in [["", "chrs", "pos", *columns], *rows[sites.autosomal()].tolist()]]
    path.write_text("\n".join(lines) + "\n")


def ascat(samples: dict[str, Loci | Probes], results: Path, build: str | None, platform: str = "Illumina660k") -> float:
    """Fits the named samples of one patient, and returns R's seconds of CPU. With a build, ASCAT corrects for GC."""
    first = next(iter(samples.values()))
    tables = {f"s{number}": signals(sample) for number, sample in enumerate(samples.values())}
    with tempfile.TemporaryDirectory() as folder:
        for kind in tables["s0"]:
            write_table(Path(folder, kind), first, {name: table[kind] for name, table in tables.items()})
        if build:
            gc = gc_around(load_build(build), first.sites, tuple(GC_WINDOWS.values()))
            gc = np.where(np.isnan(gc), np.nanmedian(gc), gc)
            write_table(Path(folder, "gc"), first, dict(zip(GC_WINDOWS, gc, strict=True)))
        gamma = 0.55 if isinstance(first, Probes) else 1
        return run_peer(["ascat", folder, gamma, platform], Path(folder), list(samples), results)


def facets(source: Path, name: str, results: Path, cval: int) -> float:
    low, high = depth_limits(reference_depth(next(read_samples(source)).reads), Options())
    with tempfile.TemporaryDirectory() as folder:
        return run_peer(["facets", folder, source.absolute(), low, high, cval], Path(folder), [name], results)


def run_peer(words: list[object], folder: Path, names: list[str], results: Path) -> float:
    """A sample that the peer cannot fit gets a summary and no segments."""
    seconds = float(cpu_and_memory(["Rscript", SCRIPT, *words])[0])
    results.mkdir(parents=True, exist_ok=True)
    if (folder / "error").exists():
        print(f"{results}: {names[0]}: {(folder / 'error').read_text()}", file=sys.stderr)
    for number, name in enumerate(names):
        summary = {"purity": None, "ploidy": None}
        if (segments := folder / f"s{number}.segments").exists():
            (results / f"{name}.segments.tsv").write_text(segments.read_text())
            values = (folder / f"s{number}.fit").read_text().split()
            summary = {key: None if value == "NA" else float(value) for key, value in zip(summary, values, strict=True)}
        (results / f"{name}.summary.json").write_text(json.dumps(summary | {"seconds": seconds}))
    return seconds


def run_case(source: Path, results: Path) -> None:
    name = source.name.split(".")[0]
    suite = name.split("-")[0]
    if suite not in ARRAYS and not (results / f"FACETS/{name}.summary.json").exists():
        facets(source, name, results / "FACETS", 400 if suite == "genome" else 150)
    if suite != "genome" and not (results / f"ASCAT/{name}.summary.json").exists():
        ascat({name: for_ascat(source, Options())}, results / "ASCAT", None if suite == "crl2324" else "hg19")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--suites", default=SUITES)
    args = parser.parse_args()
    for suite in args.suites.split(","):
        for source in sorted(args.cases.glob(f"{suite}-*.gz")):
            run_case(source, args.results)


if __name__ == "__main__":
    main()
