"""Sex, and how many copies of each stretch of the genome the patient was born with.

An X with over a fifth of the autosomes' share of heterozygous sites is two copies; with a plain Y as well, the sample
is XY with two X. Otherwise a signal on Y means XY, and failing that, X's depth in the matched normal decides. Last, an
X without heterozygous sites means XY, unless the assay covers Y and finds none.

A pool, blood that has lost Y, an array or another tool's logR has unknown copies of X and Y. Its depth gives a first
guess where it can, and the chromosome's level is then estimated with its states.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from hsegcli.blockwise import Lazy, lazy
from hsegcli.chromosomes import canonical, is_autosome
from hsegcli.data import Floats, Ints, Loci, Mask, Probes, Reads, Sites, has_own_normal, normal_depth, tumor_depth
from hsegcli.odds import shows_two_alleles
from hsegcli.options import Sex
from hsegcli.runs import sampled_quantile, thinned_where
from hsegcli.signal.normal import NormalEvent

PSEUDOAUTOSOMAL_REACH = 7_000_000  # bases from either end of X in which to look; other species' are longer than ours
HUMAN_X = range(150_000_000, 156_100_000)  # where the last locus of a human X lies
HUMAN_PAR1_END = 2_699_520  # in hg19, and short of it in hg18 and hg38
FEWEST_LOCI = 20  # from which a sex chromosome's level is believed
FEWEST_HETS = 10  # that two X would show, for their lack to count


class Stretch(NamedTuple):
    """Rows of one chromosome with one inherited copy number. Each is one Markov chain."""

    rows: slice
    germline: int
    name: str  # canonical
    normal_event: NormalEvent | None = None  # that the matched normal has here

    @property
    def autosome(self) -> bool:
        return is_autosome(self.name)


class SexChromosomes(NamedTuple):
    sex: Sex | None  # XY for anyone with a Y
    x_copies: int

    @classmethod
    def of(cls, sex: Sex | None) -> SexChromosomes:
        return cls(sex, 1 if sex == "XY" else 2)


def rows_of(sites: Sites, chromosome: str) -> slice:
    return next((rows for name, rows in sites.chromosomes() if canonical(name) == chromosome), slice(0, 0))


def infer_sex(sample: Loci | Probes) -> SexChromosomes:
    """From X's heterozygosity, Y's presence, and X's level in the normal, in that order of trust."""
    autosomal = sample.sites.autosomal()
    if not autosomal.any():
        return SexChromosomes.of(None)
    two_x = _x_is_heterozygous(sample, autosomal)
    has_y = _has_y(sample, autosomal)
    if two_x:
        return SexChromosomes("XY", 2) if has_y and _y_is_whole(sample, autosomal) else SexChromosomes.of("XX")
    if has_y:
        return SexChromosomes.of("XY")
    if (x_level := _x_level(sample, autosomal)) is not None:
        return SexChromosomes.of("XX" if x_level > -0.3 else "XY")
    if two_x is None:
        return SexChromosomes.of(None)
    return SexChromosomes.of("XY" if has_y is None else "XX")


def _x_is_heterozygous(sample: Loci | Probes, autosomal: Mask) -> bool | None:
    """A man's X has almost no heterozygous site. None when a woman's would have too few to tell."""
    x = np.zeros(len(sample.sites), bool)
    x[rows_of(sample.sites, "X")] = True
    x &= sample.sites.pos > PSEUDOAUTOSOMAL_REACH
    if isinstance(sample, Probes):
        baf = sample.baf if sample.normal_baf is None else sample.normal_baf
        on_x, elsewhere = (baf[rows & np.isfinite(baf)] for rows in (x, autosomal))
        seen = _banded(on_x)
        expected = _banded(elsewhere) * len(on_x) / (len(elsewhere) + 1)
    else:
        het = shows_two_alleles(sample)
        seen = float(het[x].sum())
        expected = float(het[autosomal].mean() * x.sum())
    return None if expected < FEWEST_HETS else seen > 0.2 * expected


def _banded(baf: Floats) -> float:
    """How many probes stand in bands, above the homozygous ones' tails, which only fall towards the middle."""
    counts = np.bincount((baf * 19.999).astype(int), minlength=20)
    sides = np.array([counts[:10], counts[:9:-1]])
    tails = np.minimum.accumulate(sides, axis=1)
    return float((sides - tails - np.sqrt(tails)).clip(min=0).sum())


def _has_y(sample: Loci | Probes, autosomal: Mask) -> bool | None:
    """Whether the patient's Y gives a signal. None if the assay has too few loci there to tell."""
    y = rows_of(sample.sites, "Y")
    level = _y_level(sample, autosomal) if y.stop > y.start else None
    return None if level is None else level > (-1.5 if isinstance(sample, Probes) else -3)


def _y_is_whole(sample: Loci | Probes, autosomal: Mask) -> bool:
    """Whether Y is too plain for the signal that a woman's X lends it, which is at few loci or looks heterozygous."""
    if isinstance(sample, Loci) and sample.reads is None:  # a ratio of two stray signals is near 1
        return False
    y, x = rows_of(sample.sites, "Y"), rows_of(sample.sites, "X")
    level = _y_level(sample, autosomal)
    het = shows_two_alleles(sample)
    many = y.stop - y.start > max(100, (x.stop - x.start) / 50)
    hemizygous = het[y].mean() < het[autosomal].mean() / 2
    return bool(many and hemizygous and level is not None and level > (-0.7 if isinstance(sample, Probes) else -1.5))


def _y_level(sample: Loci | Probes, autosomal: Mask) -> float | None:
    """In the patient's own normal if there is one, as a tumour may lose Y."""
    if isinstance(sample, Probes):
        lrr = sample.lrr if sample.normal_lrr is None or sample.normal_baf is None else sample.normal_lrr
        return _level(lazy(lrr), sample.sites, autosomal, "Y")
    signal = lazy(sample.logr) if sample.reads is None else partial(_log_depth, sample.reads)
    return _level(signal, sample.sites, autosomal, "Y")


def _x_level(sample: Loci | Probes, autosomal: Mask) -> float | None:
    """In the patient's own normal. An array's depends on its reference, and so tells nothing."""
    if isinstance(sample, Probes) or sample.reads is None or not has_own_normal(sample.reads):
        return None
    return _level(partial(_log_depth, sample.reads), sample.sites, autosomal, "X")


def _log_depth(reads: Reads, rows: slice | Ints) -> Floats:
    """Of the patient's own normal, or else of the tumour."""
    own = reads.take(rows)
    depth = normal_depth(own)
    return np.log2((tumor_depth(own) if depth is None else depth).astype(np.float32) + 0.5)


def _level(values_at: Lazy, sites: Sites, autosomal: Mask, chromosome: str) -> float | None:
    """A chromosome's median, less the autosomes'."""
    own = values_at(rows_of(sites, chromosome))
    others = values_at(thinned_where(autosomal))
    own, others = own[np.isfinite(own)], others[np.isfinite(others)]
    return sampled_quantile(own) - sampled_quantile(others) if len(own) >= FEWEST_LOCI and len(others) else None


def stretches(sites: Sites, het: Mask, x_copies: int, normal_events: tuple[NormalEvent, ...]) -> list[Stretch]:
    found = []
    for spelt, rows in sites.chromosomes():
        name = canonical(spelt)
        if name == "X" and x_copies == 1:
            first, last = _haploid_rows(sites.pos[rows], het[rows], float(het.mean()))
            cuts = [rows.start, rows.start + first, rows.start + last, rows.stop]
            found += [Stretch(slice(*cuts[i : i + 2]), copies, name) for i, copies in enumerate((2, 1, 2))]
        elif event := next((event for event in normal_events if rows.start <= event.rows.start < rows.stop), None):
            before, after = slice(rows.start, event.rows.start), slice(event.rows.stop, rows.stop)
            found += [Stretch(before, 2, name), Stretch(event.rows, 2, name, event), Stretch(after, 2, name)]
        else:
            found.append(Stretch(rows, 1 if name == "Y" else 2, name))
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
