"""A made-up capture and chip, with people and libraries drawn on them, for the tests of panels of normals."""

from dataclasses import dataclass

import numpy as np

NAMES = [*map(str, range(1, 23)), "X", "Y"]
EACH = 160  # loci a chromosome
CHROM = np.repeat(NAMES, EACH)
POS = np.tile(3_000_000 + 250_000 * np.arange(EACH), len(NAMES))
LOCI = len(POS)


def at(chrom, first=0, stop=EACH):
    """The rows of a chromosome's loci `first` to `stop`."""
    start = NAMES.index(chrom) * EACH
    return slice(start + first, start + stop)


COMMON_CNV, PARALOGUE = at("4", 40, 46), at("5", 60, 100)


class Assay:
    """Libraries differ by target, by gene, and in a way that also moves chromosomes 7 and 19 as wholes."""

    def __init__(self, seed=0):
        rng = np.random.default_rng(seed)
        self.level = rng.normal(0, 0.5, LOCI)
        whole = rng.normal(0, 0.12, LOCI) + 0.3 * np.isin(CHROM, ["7", "19"])
        self.directions = np.array([rng.normal(0, 0.15, LOCI), rng.normal(0, 0.1, LOCI // 8).repeat(8), whole])
        self.frequency = rng.uniform(0.2, 0.8, LOCI)
        self.bias = rng.normal(0, 0.12, LOCI)
        self.fragile = np.arange(LOCI) % 20 == 0

    def person(self, seed, male=False):
        rng = np.random.default_rng([1, seed])
        copies = np.ones((2, LOCI))
        copies[1, at("X")], copies[0, at("Y")], copies[1, at("Y")] = not male, male, 0
        copies[0, COMMON_CNV] = seed % 4 != 1
        return Person(rng.random((2, LOCI)) < self.frequency, copies)

    def _signal(self, person, seed, events, purity):
        """Each haplotype's share of two copies, and the library's log2 bias."""
        rng = np.random.default_rng([2, seed])
        tumour = np.ones((2, LOCI))
        for rows, state in events:
            tumour[:, rows] = np.array(state)[:, None]
        dose = person.copies * (1 - purity + purity * tumour) / 2 + 0.002
        return rng, dose, rng.normal(size=3) @ self.directions + rng.normal(0, np.where(self.fragile, 0.25, 0.04))

    def reads(self, person, seed, events=(), purity=0.0, depth=300, noise=0.0):
        """Ref and alt. `events` are rows with the copies of each haplotype."""
        rng, dose, bias = self._signal(person, seed, events, purity)
        total = rng.poisson(depth * dose.sum(axis=0) * 2 ** (self.level + bias + rng.normal(0, noise, LOCI)))
        alt = (dose * person.alt).sum(axis=0) * np.exp(self.bias)
        fraction = alt / (alt + (dose * ~person.alt).sum(axis=0))
        fraction[PARALOGUE] = 0.2
        alt = rng.binomial(total, fraction.clip(0.001, 0.999))
        return total - alt, alt

    def probes(self, person, seed, events=(), purity=0.0):
        """LRR and BAF."""
        rng, dose, bias = self._signal(person, seed, events, purity)
        lrr = 0.55 * np.log2(dose.sum(axis=0)) + 0.3 * self.level + 0.5 * bias + rng.normal(0, 0.05, LOCI)
        baf = (dose * person.alt).sum(axis=0) / dose.sum(axis=0)
        return lrr, (baf + rng.normal(0, 0.01 + 0.08 * baf * (1 - baf))).clip(0, 1)


@dataclass
class Person:
    alt: np.ndarray  # haplotypes by loci
    copies: np.ndarray


def write_counts(path, *files, keep=slice(None), pos=POS):
    """snp-pileup's table, from the ref and alt reads of each file."""
    header = "Chromosome,Position" + "".join(f",File{n}R,File{n}A" for n in range(1, len(files) + 1))
    return _write(path, header, [CHROM, pos, *(column for file in files for column in file)], keep)


def write_export(path, samples, keep=slice(None)):
    header = "Name,Chr,Position" + "".join(f",{name}.Log R Ratio,{name}.B Allele Freq" for name in samples)
    signals = [column.round(3) for sample in samples.values() for column in sample]
    return _write(path, header, [np.char.add("rs", np.arange(LOCI).astype(str)), CHROM, POS, *signals], keep)


def _write(path, header, columns, keep):
    rows = zip(*(map(str, column[keep].tolist()) for column in columns), strict=True)
    path.write_text("\n".join([header, *map(",".join, rows)]) + "\n")
    return path
