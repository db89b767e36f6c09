"""Times each reader on files of 5 million rows, against the reader of snp-pileup's counts.

python benchmarks/readers.py SCRATCH [--rows N] [--gzip] [--only TEXT]
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from isal import igzip

from hsegcli.api import Options, read_samples

Columns = dict[str, Any]
REPEATS = 3
# Each run's input, and the options that name further files.
RUNS: dict[str, tuple[str, dict[str, str]]] = {
    "snp-pileup": ("pileup", {}),
    "GATK allelicCounts": ("gatk", {}),
    "GATK denoisedCR": ("denoised", {}),
    "CNVkit cnr": ("cnr", {}),
    "AMBER": ("amber", {}),
    "COBALT": ("cobalt", {}),
    "alleleCounter": ("bases", {}),
    "ASCAT LogR": ("ascat_logr", {}),
    "OncoScan": ("oncoscan", {}),
    "GATK, with --normal": ("gatk", {"normal": "gatk_normal"}),
    "alleleCounter, with --normal": ("bases", {"normal": "bases_normal"}),
    "AMBER, with --depth": ("amber", {"depth": "cobalt"}),
    "ASCAT, with --depth": ("ascat_baf", {"depth": "ascat_logr"}),
    "GEO, with --pfb": ("geo", {"pfb": "pfb"}),
}


def layouts(rows: int) -> Iterator[tuple[str, Columns]]:
    """One healthy sample in every layout, with the columns that its writer gives."""
    random = np.random.default_rng(1)
    each = rows // 22 + 1
    chrom = np.arange(rows) // each + 1
    pos = np.arange(rows) % each * 1000 + 1
    frequency = random.uniform(0.05, 0.95, rows).round(3)
    dose = random.binomial(2, frequency) / 2
    normal = random.poisson(30, rows) + 1
    tumor = random.poisson(60, rows) + 1
    normal_alt, alt = random.binomial(normal, dose), random.binomial(tumor, dose)
    baf = (alt / tumor).round(4)
    normal_baf = (normal_alt / normal).round(4)
    logr = np.log2(tumor / 60).round(4)
    zero = np.zeros(rows, int)
    base = pa.repeat("A", rows)
    name = pc.utf8_lpad(pa.array(np.arange(rows)).cast("string"), 9, "s")
    place = {"Chromosome": chrom, "Position": pos}

    def named(header: str, *columns: Any) -> Columns:
        return dict(zip(header.split(), columns, strict=True))

    counts = normal - normal_alt, normal_alt, zero, zero, tumor - alt, alt, zero, zero
    yield (
        "pileup",
        place | named("Ref Alt File1R File1A File1E File1D File2R File2A File2E File2D", base, base, *counts),
    )
    for suffix, pair in (("", counts[4:6]), ("_normal", counts[:2])):
        header = "CONTIG POSITION REF_COUNT ALT_COUNT REF_NUCLEOTIDE ALT_NUCLEOTIDE"
        yield f"gatk{suffix}", named(header, chrom, pos, *pair, base, base)
        header = "#CHR POS Count_A Count_C Count_G Count_T Good_depth"
        yield f"bases{suffix}", named(header, chrom, pos, pair[0], zero, pair[1], zero, sum(pair))
    yield "denoised", named("CONTIG START END LOG2_COPY_RATIO", chrom, pos, pos + 999, logr)
    yield "cnr", named("chromosome start end gene log2 depth weight", chrom, pos - 1, pos + 999, base, logr, tumor, baf)
    header = "chromosome position tumorBAF tumorModifiedBAF tumorDepth normalBAF normalModifiedBAF normalDepth"
    yield "amber", named(header, chrom, pos + 7, baf, baf, tumor, normal_baf, normal_baf, normal)
    header = "referenceReadDepth tumorReadDepth referenceGCRatio tumorGCRatio referenceGCDiploidRatio"
    ratio = (normal / 30).round(4)
    yield "cobalt", place | named(header, normal, tumor, ratio, (tumor / 60).round(4), ratio)
    yield "ascat_logr", {"": name} | place | {"T1": logr}
    yield "ascat_baf", {"": name} | place | {"T1": baf}
    yield "oncoscan", {"ProbeSetName": name} | place | named("Log2Ratio WeightedLog2Ratio BAF", logr, logr, baf)
    yield "geo", {"ID_REF": name, "VALUE": base, "B Allele Freq": baf, "Log R Ratio": logr}
    yield "pfb", {"Name": name} | place | {"PFB": frequency}


def write_files(folder: Path, rows: int, packed: bool) -> None:
    folder.mkdir(parents=True)
    style = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    for name, columns in layouts(rows):
        with igzip.open(folder / name, "wb") if packed else (folder / name).open("wb") as file:
            file.write("\t".join(columns).encode() + b"\n")
            pyarrow.csv.write_csv(pa.table(columns), file, style)


def cpu_seconds(source: Path, options: Options) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        list(read_samples(source, options))
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--gzip", action="store_true")
    parser.add_argument("--only", default="")
    args = parser.parse_args()
    folder = args.scratch / f"{args.rows}{'-gzip' * args.gzip}"
    if not folder.exists():
        write_files(folder, args.rows, args.gzip)
    print("| Input | Files | CPU seconds | Each file, against snp-pileup's |\n|---|--:|--:|--:|")
    counts_seconds = 0.0
    for title, (source, others) in RUNS.items():
        if counts_seconds and args.only not in title:
            continue
        paths: dict[str, Any] = {option: folder / name for option, name in others.items()}
        seconds = cpu_seconds(folder / source, Options(threads=1, **paths))
        files = 1 + len(others)
        counts_seconds = counts_seconds or seconds
        print(f"| {title} | {files} | {seconds:.2f} | {seconds / files / counts_seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
