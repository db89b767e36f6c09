"""The DNA that reads and arrays measure: whose haplotypes it holds, how many copies of each, and their alleles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints, Mask, Sites
from hsegcli.model.states import mixed_copies
from hsegcli.options import Sex
from hsegcli.results.profile import Segment
from hsegcli.simulate.karyotype import arms, draw_karyotype, germline, mean_copies
from hsegcli.simulate.study import Region, Study, locate, make_sites, truth_segments


class Specimen(NamedTuple):
    """Both arrays are haplotypes by sites."""

    amount: Floats  # the haplotypes of a site with average depth add up to 1
    alt: Mask


class Pair(NamedTuple):
    normal: Specimen
    tumor: Specimen
    truth: list[Segment]


def draw_pair(study: Study, sites: Sites, frequency: Floats, rng: Generator, karyotype: Sequence[Region]) -> Pair:
    inherited = copies_at(germline(study.sex), sites)
    somatic = copies_at(karyotype, sites)
    somatic = np.where(inherited[1] > 0, somatic, [[1], [0]] * somatic.sum(axis=0))
    patient, stranger, donor = (rng.random((2, len(sites))) < frequency for _ in range(3))
    for chrom, start, end in study.homozygous_runs:
        run = sites.spread(np.array(sites.names) == canonical(chrom)) & (sites.pos >= start) & (sites.pos <= end)
        patient[1, run] = patient[0, run]

    cells = mixed_copies(somatic, study.purity, inherited)
    tumor = Specimen(_shares(cells), patient)
    logr = np.log2(np.maximum(tumor.amount.sum(axis=0) / _shares(inherited).sum(axis=0), 2.0**-10))
    if share := study.contamination:
        amount = np.vstack([(1 - share) * tumor.amount, share * _shares(inherited)])
        tumor = Specimen(amount, np.vstack([patient, stranger]))
    normal = Specimen(_shares(mixed_copies(somatic, study.tumor_in_normal, inherited)), patient)
    if study.unmatched_normal:
        normal = Specimen(_shares(inherited), donor)
    het = (patient[0] != patient[1]) & (inherited[1] > 0)
    return Pair(normal, tumor, truth_segments(karyotype, sites, logr, het))


def copies_at(regions: Sequence[Region], sites: Sites) -> Floats:
    return np.ascontiguousarray(mean_copies(regions)[locate(regions, sites)].T)


def _shares(copies: Floats) -> Floats:
    return copies / max(copies.sum(axis=0).mean(), 1e-9)


def seeded_karyotype(study: Study, seed: int, replicate: int) -> tuple[list[Region], Generator]:
    """The karyotype has its own stream, so that one seed gives one tumour on any platform and at any depth."""
    first, second = np.random.default_rng([seed, replicate]).spawn(2)
    return draw_karyotype(study, first), second


def scatter(count: int, sex: Sex, spacing: int, unevenness: float, rng: Generator) -> Sites:
    """Distinct multiples of `spacing` along the arms, denser in some stretches of 200 kb than in others."""
    spans = arms(sex)
    offsets = np.cumsum([0, *((end - first) // spacing for _, first, end in spans)])
    width = max(200_000 // spacing, 1)
    density = rng.lognormal(0, unevenness, offsets[-1] // width)
    slots: Ints = np.empty(0, np.int64)
    while len(slots) < count:
        blocks = np.repeat(np.arange(len(density)), rng.multinomial(count - len(slots), density / density.sum()))
        slots = np.sort(np.concatenate([slots, blocks * width + rng.integers(width, size=len(blocks))]))
        slots = slots[np.diff(slots, prepend=-1) > 0]
    parts = np.split(slots, np.searchsorted(slots, offsets[1:-1]))
    positions: dict[str, Ints] = {}
    for (name, first, _), part, offset in zip(spans, parts, offsets, strict=False):
        positions[name] = np.concatenate(
            [positions.get(name, part[:0]), (first // spacing + 1 + part - offset) * spacing]
        )
    return make_sites(positions)


def isochores(sites: Sites, rng: Generator) -> Floats:
    """GC content that drifts over megabases, and differs between chromosomes."""
    gc = np.empty(len(sites))
    for _, rows in sites.chromosomes():
        knots = np.arange(0, int(sites.pos[rows][-1]) + 2_000_000, 1_000_000)
        gc[rows] = np.interp(sites.pos[rows], knots, rng.normal(rng.normal(0.44, 0.015), 0.045, len(knots)))
    return gc
