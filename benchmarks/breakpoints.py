"""Measures what structural variants add to a fit and what false ones cost, and prints the tables of docs/benchmarks.md.

    python benchmarks/breakpoints.py SCRATCH [--seed S] [--tumours N]
    python benchmarks/breakpoints.py SCRATCH --real INPUT...

Each simulated tumour gets short one-copy gains and losses of log-uniform length. Real inputs have no truth: they are
given false variants, alone and beside one at each of their own breaks, and the breaks that this adds are counted.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from hsegcli.api import Options, fit, read_samples
from hsegcli.chromosomes import canonical
from hsegcli.inputs.breakpoints import FALL, RISE, End
from hsegcli.simulate.designs import DESIGNS
from hsegcli.simulate.evaluate import copies_at_sites
from hsegcli.simulate.karyotype import arms, draw_karyotype, overlay
from hsegcli.simulate.study import Region, Study
from hsegcli.simulate.variants import false_variants, true_variants, write_breakpoints

ASSAYS = {
    "Genome, 1 million loci at 40x": ("exome", Study(loci=1_000_000, depth=40, purity=0.5)),
    "Array, 300,000 probes": ("array", Study(loci=300_000, purity=0.5)),
}
LISTS = {  # whether the true variants are given, and how many false ones
    "none": (False, 0),
    "true": (True, 0),
    "true, and 100 false": (True, 100),
    "true, and 1,000 false": (True, 1000),
    "true, and 10,000 false": (True, 10_000),
    "100 false": (False, 100),
    "10,000 false": (False, 10_000),
}
EVENTS, LENGTHS, SPACING = 40, (10_000, 3_000_000), 15_000_000
NEAR = 200  # loci between a break and a true one


def short_events(karyotype: list[Region], rng: np.random.Generator) -> list[Region]:
    """Far from one another and from the karyotype's breaks, where it is 1+1."""
    starts = [
        (chrom, start)
        for region in karyotype
        for chrom, first, last in arms("XX")
        if chrom == region.chrom and (region.major, region.minor) == (1, 1)
        for start in range(max(first, region.start) + SPACING // 3, min(last, region.end) - SPACING // 2, SPACING)
    ]
    events = []
    for index in rng.choice(len(starts), EVENTS, replace=False):
        chrom, start = starts[index]
        length = int(np.exp(rng.uniform(*np.log(LENGTHS))))
        events.append(Region(chrom, start, start + length - 1, *[(1, 0), (2, 1)][rng.integers(2)]))
    return events


def fit_with(sample, true: list, false_count: int, path: Path, rng: np.random.Generator):
    """The profile, and its seconds of CPU."""
    write_breakpoints(true, false_variants(Study(false_breakpoints=false_count), rng), path)
    path.write_text(path.read_text().replace("##contig", "##other"))  # a real input may be on any build
    start = time.process_time()
    profile = fit(sample, Options(threads=1, breakpoints=path if true or false_count else None))
    return profile, time.process_time() - start


def is_found(event: Region, profile, sites) -> bool:
    """A segment has the event's direction, and each holds half of the other's loci."""
    pos = sites.pos[sites.by_name()[event.chrom]]
    inside = pos[(pos >= event.start) & (pos <= event.end)]
    for segment in profile.segments:
        if segment.chrom == event.chrom and (segment.mean_total - 2) * (event.major + event.minor - 2) > 0:
            shared = np.count_nonzero((inside >= segment.start) & (inside <= segment.end))
            if 2 * shared >= max(len(inside), segment.loci):
                return True
    return False


def false_breaks(profile, truth, sites) -> int:
    """Those with no true one nearby."""
    rows = sites.by_name()
    own, true = (
        np.array([rows[row.chrom].start + sites.pos[rows[row.chrom]].searchsorted(row.start) for row in segments])
        for segments in (profile.segments, truth)
    )
    return int((np.abs(own[:, None] - true).min(axis=1) > NEAR).sum())


def half_found(lengths: list[int], found: list[bool]) -> float:
    """The length at which a logistic curve in its logarithm passes one half."""
    x = np.log(lengths)
    sign = np.where(found, 1, -1)
    best = minimize(lambda point: np.logaddexp(0, -sign * point[1] * (x - point[0])).sum(), [x.mean(), 1])
    return float(np.exp(best.x[0]))


def measure_tumour(design: str, study: Study, seed: int, path: Path, figures: dict) -> None:
    rng = np.random.default_rng(seed)
    karyotype = draw_karyotype(study, rng)
    events = short_events(karyotype, rng)
    simulated = DESIGNS[design].draw(replace(study, karyotype=overlay(karyotype, events)), seed, 0)
    variants, sites = true_variants(simulated, study, rng), simulated.sample.sites
    ends = {end[:2] for variant in variants for end in variant}
    true_copies = copies_at_sites(simulated.truth, sites)
    for name, (with_true, false_count) in LISTS.items():
        profile, seconds = fit_with(simulated.annotated(), variants * with_true, false_count, path, rng)
        own = figures[name]
        own["lengths"] += [event.end - event.start + 1 for event in events]
        own["found"] += [is_found(event, profile, sites) for event in events]
        own["exact"] += [(a.chrom, a.end) in ends for a, b in pairwise(profile.segments) if a.chrom == b.chrom]
        own["false"].append(false_breaks(profile, simulated.truth, sites))
        own["wrong"].append((copies_at_sites(profile.segments, sites) != true_copies).any(axis=1).mean())
        own["seconds"].append(seconds)


def simulated_table(seeds: range, path: Path) -> None:
    print("| Assay | Variants | Half found at, kb | Exact breaks | False breaks | Wrong loci | CPU |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for assay, (design, study) in ASSAYS.items():
        figures = defaultdict(lambda: defaultdict(list))
        for seed in seeds:
            measure_tumour(design, study, seed, path, figures)
        for name, own in figures.items():
            print(
                f"| {assay * (name == 'none')} | {name} | {half_found(own['lengths'], own['found']) / 1000:.0f} | "
                f"{np.mean(own['exact']):.0%} | {sum(own['false'])} | {np.mean(own['wrong']):.2%} | "
                f"{sum(own['seconds']) / sum(figures['none']['seconds']):.2f} |"
            )


def own_variants(profile) -> list:
    return [
        (End(canonical(left.chrom), left.end, RISE if right.mean_total > left.mean_total else FALL),)
        for left, right in pairwise(profile.segments)
        if left.chrom == right.chrom
    ]


def real_table(inputs: list[Path], seed: int, path: Path) -> None:
    rng = np.random.default_rng(seed)
    print(f"| Input | Breaks | {' | '.join(list(LISTS)[1:])} |\n|---|{'--:|' * len(LISTS)}")
    for source in inputs:
        sample = next(read_samples(source))
        plain, _ = fit_with(sample, [], 0, path, rng)
        variants = own_variants(plain)
        fits = (fit_with(sample, variants * own, count, path, rng)[0] for own, count in list(LISTS.values())[1:])
        added = (f"{len(profile.segments) - len(plain.segments):+}" for profile in fits)
        print(f"| {source.name} | {len(variants)} | {' | '.join(added)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--tumours", type=int, default=8)
    parser.add_argument("--real", type=Path, nargs="+")
    given = parser.parse_args()
    path = given.scratch / "variants.vcf"
    if given.real:
        real_table(given.real, given.seed, path)
    else:
        simulated_table(range(given.seed, given.seed + given.tumours), path)


if __name__ == "__main__":
    main()
