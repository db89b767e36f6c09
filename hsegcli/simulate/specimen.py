"""The DNA that reads and arrays measure: whose haplotypes it holds, how many copies of each, and their alleles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hsegcli.data import Floats, Ints, Mask, Sample, Sites
from hsegcli.model.states import mixed_copies
from hsegcli.options import Sex
from hsegcli.results.profile import Inherited, Segment
from hsegcli.simulate import artefacts
from hsegcli.simulate.karyotype import arms, draw_karyotype, germline
from hsegcli.simulate.study import (
    Region,
    Simulated,
    Span,
    Study,
    clone_fractions,
    locate,
    make_sites,
    mean_copies,
    truth_segments,
)


class Specimen(NamedTuple):
    """Both arrays are haplotypes by sites."""

    amount: Floats  # the haplotypes of a site with average depth add up to 1
    alt: Mask

    def scaled(self, factor: float | Floats | Mask) -> Specimen:
        return Specimen(self.amount * factor, self.alt)

    def plus(self, other: Specimen) -> Specimen:
        return Specimen(np.vstack([self.amount, other.amount]), np.vstack([self.alt, other.alt]))


class Pair(NamedTuple):
    normal: Specimen
    tumor: Specimen
    truth: list[Segment]
    clones: list[float]
    germline: list[Inherited]
    paralogues: Sequence[Span]

    def with_sample[Kind: Sample](
        self, sample: Kind, purity: float, gc: Floats | None, frequency: Floats | None
    ) -> Simulated[Kind]:
        return Simulated(
            sample=sample,
            truth=self.truth,
            purity=purity,
            parameters={},
            gc=gc,
            frequency=frequency,
            clones=self.clones,
            germline=self.germline,
            paralogues=self.paralogues,
        )


def draw_pair(study: Study, sites: Sites, frequency: Floats, rng: Generator, karyotype: Sequence[Region]) -> Pair:
    """Each artefact has a random stream of its own, so that adding one changes no genotype and no other artefact."""
    cnv_rng, blood_rng, paralogue_rng, bias_rng = rng.spawn(4)
    usual = copies_at(germline(study.sex), sites)
    somatic = copies_at(karyotype, sites)
    somatic = np.where(usual[1] > 0, somatic, [[1], [0]] * somatic.sum(axis=0))
    patient, stranger, donor = (rng.random((2, len(sites))) < frequency for _ in range(3))
    for run in study.homozygous_runs:
        rows = artefacts.within(sites, run)
        patient[1, rows] = patient[0, rows]
    cnvs = artefacts.inherited_cnvs(study, sites, cnv_rng)
    blood = artefacts.blood_clone(study, blood_rng)
    inherited = artefacts.haplotype_factors(cnvs, sites)

    cells = mixed_copies(somatic, study.purity, usual)
    tumor = Specimen(_shares(cells * inherited), patient)
    if share := study.contamination:
        tumor = tumor.scaled(1 - share).plus(Specimen(share * _shares(usual), stranger))
    blood_cells = usual * artefacts.haplotype_factors(blood, sites)
    normal = Specimen(_shares(mixed_copies(somatic, study.tumor_in_normal, blood_cells) * inherited), patient)
    if study.unmatched_normal:
        normal = Specimen(_shares(usual), donor)
    clusters, normal, tumor = _with_paralogues(study, sites, normal, tumor, paralogue_rng)
    tumor = tumor.scaled(artefacts.depth_bias(study.depth_bias, sites, bias_rng))

    logr = np.log2(np.maximum(_shares(cells).sum(axis=0) / _shares(usual).sum(axis=0), 2.0**-10))
    het = (patient[0] != patient[1]) & (usual * inherited > 0).all(axis=0)
    truth = truth_segments(karyotype, sites, logr, het)
    events = artefacts.true_germline(cnvs, blood, study, sites)
    return Pair(normal, tumor, truth, clone_fractions(karyotype), events, clusters)


def _with_paralogues(
    study: Study, sites: Sites, normal: Specimen, tumor: Specimen, rng: Generator
) -> tuple[Sequence[Span], Specimen, Specimen]:
    """In a cluster both samples have average depth and the same alleles, whatever the tumour's state."""
    clusters = study.paralogues
    if isinstance(clusters, int):
        clusters = list(artefacts.draw_spans(sites, clusters, artefacts.CLUSTER_LENGTHS, rng))
    if not clusters:
        return clusters, normal, tumor
    collapsed = Specimen(*artefacts.draw_paralogues(clusters, sites, rng))
    outside = collapsed.amount[0] == 0
    return clusters, normal.scaled(outside).plus(collapsed), tumor.scaled(outside).plus(collapsed)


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
