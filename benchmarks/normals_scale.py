"""Times `hsegcli pon` on many large normals, and what `--pon` adds to a call. Times are of the CPU, on one thread.

    python benchmarks/normals_scale.py SCRATCH [--normals 200] [--loci 1000000]

The inputs take 7 MB each, and are kept in SCRATCH. `hsegcli` must be on the PATH.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
from isal import igzip
from process import cpu_and_memory
from pyarrow import csv

CHROMOSOMES, LENGTH = 22, 45_000_000
REPEATS = 7


class Assay:
    """Nearly every locus is a target of its own, which is the most work. Libraries differ in five ways."""

    def __init__(self, loci: int) -> None:
        rng = np.random.default_rng(0)
        self.chrom = np.arange(loci) * CHROMOSOMES // loci + 1
        self.pos = (np.arange(loci) % -(-loci // CHROMOSOMES) + 1) * (LENGTH * CHROMOSOMES // loci)
        self.level = rng.normal(0, 0.5, loci)
        self.frequency = rng.beta(0.3, 1, loci)
        self.directions = rng.normal(0, 0.08, (5, loci))

    def write(self, path: Path, seed: int, *purities: float) -> Path:
        """One person's libraries, each without 2% of the loci. A tumour has lost two chromosomes and gained two."""
        if path.exists():
            return path
        rng = np.random.default_rng(seed)
        loci = len(self.pos)
        first, second = rng.random((2, loci)) < self.frequency
        columns = {"Chromosome": self.chrom, "Position": self.pos}
        for number, purity in enumerate(purities, 1):
            dose = 1 + purity * (1.0 * np.isin(self.chrom, [7, 8]) - np.isin(self.chrom, [3, 10]))
            bias = self.level + rng.normal(size=len(self.directions)) @ self.directions
            total = rng.poisson(40 * (1 + dose) * 2**bias)
            alt = rng.binomial(total, (first * dose + second) / (1 + dose))
            columns |= {f"File{number}R": total - alt, f"File{number}A": alt}
        with igzip.open(path, "wb", compresslevel=1) as file:
            file.write(",".join(columns).encode() + b"\n")
            csv.write_csv(
                pa.table(columns).filter(rng.random(loci) > 0.02), file, csv.WriteOptions(include_header=False)
            )
        return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--normals", type=int, default=200)
    parser.add_argument("--loci", type=int, default=1_000_000)
    args = parser.parse_args()
    folder = args.scratch / str(args.loci)
    assay = Assay(args.loci)
    folder.mkdir(parents=True, exist_ok=True)
    normals = [assay.write(folder / f"{number}.csv.gz", number + 1, 0) for number in range(args.normals)]
    panel = folder / "assay.pon"
    for count in (args.normals // 8, args.normals):
        seconds, memory = cpu_and_memory(["hsegcli", "pon", *normals[:count], "-o", panel, "--threads", 1])
        print(f"{count} normals: {seconds:.1f} s, {memory:.0f} MB; the panel is {panel.stat().st_size / 2**20:.0f} MB")
    for name, purities in (("matched", (0, 0.6)), ("alone", (0.6,))):
        tumour = assay.write(folder / f"{name}.csv.gz", 0, *purities)
        for label, extra in (("bare", ["--no-plot", "--no-tracks"]), ("default", [])):
            call = ["hsegcli", "call", tumour, "-o", folder / "results", "--threads", 1, *extra]
            times = [[cpu_and_memory(call + more)[0] for more in ([], ["--pon", panel])] for _ in range(REPEATS)]
            without, with_it = np.median(times, axis=0)
            print(f"{name}, {label}: {without:.2f} s, and {with_it:.2f} s with --pon ({with_it / without - 1:+.0%})")


if __name__ == "__main__":
    main()
