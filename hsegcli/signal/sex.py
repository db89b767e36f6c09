"""Sex, and how many copies of each stretch of the genome the patient was born with."""

from typing import NamedTuple

import numpy as np

from hsegcli.chromosomes import canonical, is_autosome
from hsegcli.data import Floats, Ints, Loci, Mask, Probes, Sites
from hsegcli.errors import HsegError
from hsegcli.options import Sex
from hsegcli.runs import quantile

PSEUDOAUTOSOMAL_REACH = 7_000_000  # bases from either end of X in which to look; other species' are longer than ours
HUMAN_X = range(150_000_000, 156_100_000)  # where the last locus of a human X lies
HUMAN_PAR1_END = 2_699_520  # in hg19, and short of it in hg18 and hg38


class Stretch(NamedTuple):
    """Rows of one chromosome with one inherited copy number. Each is one Markov chain."""

    rows: slice
    germline: int
    autosome: bool


def shows_two_alleles(sample: Loci | Probes) -> Mask:
    if isinstance(sample, Loci):
        return np.isfinite(sample.logor)
    if sample.normal_baf is None:
        return np.abs(sample.baf - 0.5) < 0.42  # wide, to see the bands of a lost allele in an impure tumour
    return np.abs(sample.normal_baf - 0.5) < 0.25


def require_heterozygous(sample: Loci | Probes) -> Mask:
    if not (het := shows_two_alleles(sample)).any():
        raise HsegError("no heterozygous site, so the alleles cannot be told apart; check that the input has SNPs")
    return het


def rows_of(sites: Sites, chromosome: str) -> slice:
    return next((rows for name, rows in sites.chromosomes() if canonical(name) == chromosome), slice(0, 0))


def infer_sex(sample: Loci | Probes, het: Mask) -> Sex | None:
    """A man's X has almost no heterozygous site. None when X has too few loci to tell."""
    sites, x = sample.sites, rows_of(sample.sites, "X")
    typed = np.isfinite(sample.baf) if isinstance(sample, Probes) else np.ones(len(sites), bool)
    autosomal = sites.spread([is_autosome(name) for name in sites.names])
    inner = sites.pos[x] > PSEUDOAUTOSOMAL_REACH
    rate = np.count_nonzero(het & autosomal) / (np.count_nonzero(typed & autosomal) + 1)
    expected, seen = rate * np.count_nonzero(typed[x] & inner), np.count_nonzero(het[x] & inner)
    if expected < 10:
        return None
    if seen > 0.2 * expected:
        return "XX"
    return "XX" if isinstance(sample, Probes) and _lacks_y(sample) else "XY"


def _lacks_y(probes: Probes) -> bool:
    """Tells a woman's pure tumour that has lost an X from a man's."""
    lrr = (probes.lrr if probes.normal_lrr is None else probes.normal_lrr)[rows_of(probes.sites, "Y")]
    return len(lrr) >= 20 and quantile(lrr[np.isfinite(lrr)]) < -2


def stretches(sites: Sites, het: Mask, sex: Sex | None) -> list[Stretch]:
    found = []
    for name, rows in sites.chromosomes():
        if canonical(name) == "X" and sex == "XY":
            first, last = _haploid_rows(sites.pos[rows], het[rows], float(het.mean()))
            cuts = [rows.start, rows.start + first, rows.start + last, rows.stop]
            found += [Stretch(slice(*cuts[i : i + 2]), copies, False) for i, copies in enumerate((2, 1, 2))]
        else:
            found.append(Stretch(rows, 1 if canonical(name) == "Y" else 2, is_autosome(name)))
    return [stretch for stretch in found if stretch.rows.start < stretch.rows.stop]


def _haploid_rows(pos: Ints, het: Mask, rate: float) -> tuple[int, int]:
    """A man's X less its pseudoautosomal ends, which are as heterozygous as the autosomes."""
    evidence = np.where(het, np.log(30), -rate)

    def end_length(gains: Floats) -> int:
        total = np.cumsum(gains)
        return int(total.argmax()) + 1 if len(total) and total.max() > 6 else 0

    first = end_length(evidence[pos < PSEUDOAUTOSOMAL_REACH])
    if int(pos[-1]) in HUMAN_X:
        first = max(first, int(np.searchsorted(pos, HUMAN_PAR1_END, "right")))
    return first, len(pos) - end_length(evidence[first:][pos[first:] > pos[-1] - PSEUDOAUTOSOMAL_REACH][::-1])
