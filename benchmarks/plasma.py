"""How faint a tumour `joint` finds, on real reads and on simulated genomes. Prints docs/benchmarks.md's tables.

    python benchmarks/plasma.py exome COUNTS      a real tumour and its normal, as snp-pileup counts
    python benchmarks/plasma.py genome --splits 5   simulated, as is `exome` without COUNTS

The real pair's reads are split at random. Half of the tumour's are the tissue, half of the normal's the matched normal,
and the plasma is the normal's other half with some of the tumour's other half.
"""

import argparse
from dataclasses import replace

import numpy as np

from hsegcli.api import Options, fit, read_samples
from hsegcli.data import Reads
from hsegcli.patients import fit_patient
from hsegcli.signal.logr import to_logr
from hsegcli.simulate.patient import simulate_patient
from hsegcli.simulate.study import Study

OPTIONS = Options(threads=1)
DESIGNS = {  # the size of each, and the share of its heterozygous SNPs at which the phase switches
    "exome": ({"loci": 100_000, "depth": 150}, 0.03),
    "genome": ({"loci": 5_000_000, "depth": 60, "normal_depth": 35}, 0.005),
}
CHROMOSOME_BIAS = 0.05  # of log2 depth, in the runs that have one


def split(rng, counts, tissue_fit, share, bias):
    """The tissue and the plasma. `share` is of the plasma's cells, which are tumour."""
    reads = counts.reads
    normal, tumor = np.array([reads.normal_ref, reads.normal_alt]), np.array([reads.tumor_ref, reads.tumor_alt])
    matched, tissue = rng.binomial(normal, 0.5), rng.binomial(tumor, 0.5)
    of_tumor = tumour_dna(share, tissue_fit.ploidy) / tumour_dna(tissue_fit.purity, tissue_fit.ploidy)
    kept = of_tumor / (1 - of_tumor) * normal.sum() / tumor.sum()
    plasma = normal - matched + rng.binomial(tumor - tissue, kept)
    if bias:
        levels = np.exp2(rng.normal(0, bias, len(counts.sites.names)))
        plasma = rng.binomial(plasma, counts.sites.spread(levels / levels.max()))

    def sample(own):
        columns = (column.astype(np.int32) for column in (*own, *matched))
        names = ("tumor_ref", "tumor_alt", "normal_ref", "normal_alt")
        return replace(counts, reads=Reads(**dict(zip(names, columns, strict=True))))

    return sample(tissue), sample(plasma)


def tumour_dna(purity, ploidy):
    return purity * ploidy / (purity * ploidy + 2 * (1 - purity))


def plasma_summary(tissue, plasma):
    named = {"tissue": tissue, "plasma": plasma}
    samples = [(to_logr(counts, OPTIONS), replace(OPTIONS, sample=name)) for name, counts in named.items()]
    return fit_patient("patient", samples)[1][1].summary


def print_row(label, share, summaries):
    found = [summary.purity for summary in summaries if summary.purity is not None]
    intervals = [summary.purity_interval for summary in summaries if summary.purity_interval]
    bounds = [summary.purity_interval[1] for summary in summaries if summary.purity is None and summary.purity_interval]
    cells = [
        label,
        f"{share:g}",
        f"{len(found)} of {len(summaries)}",
        f"{min(found):.3f}-{max(found):.3f}" if found else "",
        f"{np.median(bounds):.3f}" if bounds else "",
        str(sum(low <= share <= high for low, high in intervals)),
    ]
    print("|", " | ".join(cells), "|", flush=True)


def real(path, splits, shares, seed):
    counts = next(read_samples(path, OPTIONS))
    whole = fit(counts, OPTIONS).summary
    for bias in (0, CHROMOSOME_BIAS):
        for share in shares or (0, 0.01, 0.02, 0.04):
            rng = np.random.default_rng([seed, round(1e4 * share)])
            summaries = [plasma_summary(*split(rng, counts, whole, share, bias)) for _ in range(splits)]
            print_row(f"Real exome, bias {bias:g}", share, summaries)


def simulated(design, splits, shares, seed):
    """Each run has another karyotype. The plasma is fitted with its tissue, and then alone with a phased VCF."""
    size, switch_rate = DESIGNS[design]
    shares = shares or (0, 0.01, 0.02, 0.04)
    jointly, phased = ({share: [] for share in shares} for _ in range(2))
    for run in range(splits):
        studies = [Study(purity=purity, depth_bias=CHROMOSOME_BIAS / 2, **size) for purity in (0.7, *shares)]
        tissue, *plasmas = (one.annotated() for one in simulate_patient(studies, 100 * seed + run, switch_rate))
        for share, plasma in zip(shares, plasmas, strict=True):
            jointly[share].append(plasma_summary(replace(tissue, phase=None), replace(plasma, phase=None)))
            phased[share].append(fit(plasma, OPTIONS).summary)
    for how, summaries in (("with its tissue", jointly), ("alone and phased", phased)):
        for share in shares:
            print_row(f"Simulated {design}, {how}", share, summaries[share])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("design", choices=DESIGNS)
    parser.add_argument("counts", nargs="?")
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--shares", type=float, nargs="+")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    print("| Input | Tumour share | Found | Estimates | Median upper bound | Interval holds the share |")
    print("|---|--:|--:|--:|--:|--:|")
    if args.counts:
        real(args.counts, args.splits, args.shares, args.seed)
    else:
        simulated(args.design, args.splits, args.shares, args.seed)


if __name__ == "__main__":
    main()
