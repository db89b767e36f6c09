"""What shows in a sample and is not tumour: inherited CNVs, a clone in the blood, paralogues and bias in depth."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from hsegcli.chromosomes import canonical, is_autosome, natural_key
from hsegcli.data import Floats, Mask, Sites
from hsegcli.results.profile import Inherited, InheritedKind
from hsegcli.simulate.karyotype import arms
from hsegcli.simulate.study import Region, Span, Study

CNV_LENGTHS = (100_000, 3_000_000)
CLUSTER_LENGTHS = (500_000, 3_000_000)
PARALOGUE_SHARES = (0.14, 0.20)  # about 1/6: one haplotype in six, where the reads of three loci map to one
PARALOGUE_VARIANTS = 0.6  # the share of a cluster's sites at which that haplotype differs


def within(sites: Sites, span: Span | Region) -> Mask:
    chrom, start, end = span[:3]
    on_chromosome = sites.spread([canonical(name) == canonical(chrom) for name in sites.names])
    return on_chromosome & (sites.pos >= start) & (sites.pos <= end)


def draw_spans(sites: Sites, count: int, lengths: tuple[int, int], rng: Generator) -> Iterator[Span]:
    """Each is centred on an autosomal site, so that it shows. Its length is log-uniform."""
    if not count:
        return
    autosomal = np.flatnonzero(sites.autosomal())
    for row in np.sort(rng.choice(autosomal, count)):
        half = int(np.exp(rng.uniform(*np.log(lengths))) / 2)
        centre = int(sites.pos[row])
        yield sites.names[sites.chromosome_of(row)], max(centre - half, 1), centre + half


def inherited_cnvs(study: Study, sites: Sites, rng: Generator) -> Sequence[Region]:
    if not isinstance(study.inherited_cnvs, int):
        return study.inherited_cnvs
    states = (1, 0), (2, 1)
    spans = draw_spans(sites, study.inherited_cnvs, CNV_LENGTHS, rng)
    return [Region(*span, *states[rng.integers(len(states))]) for span in spans]


def blood_clone(study: Study, rng: Generator) -> Sequence[Region]:
    """Unless given: the loss, copy-neutral LOH or gain of one autosomal arm."""
    if not isinstance(study.blood_clone, int | float):
        return study.blood_clone
    if not study.blood_clone:
        return []
    states = (1, 0), (2, 0), (2, 1)
    spans = [span for span in arms(study.sex) if is_autosome(span[0])]
    major, minor = states[rng.integers(len(states))]
    chrom, start, end = spans[rng.integers(len(spans))]
    return [Region(chrom, start, end, major, minor, study.blood_clone)]


def haplotype_factors(events: Sequence[Region], sites: Sites) -> Floats:
    """Haplotypes by sites: what the events multiply each inherited haplotype by, in the average cell."""
    factors = np.ones((2, len(sites)))
    for event in events:
        change = np.array([[event.major], [event.minor]]) - 1
        factors[:, within(sites, event)] = 1 + event.cell_fraction * change
    return factors


def draw_paralogues(clusters: Sequence[Span], sites: Sites, rng: Generator) -> tuple[Floats, Mask]:
    """The amounts and alleles of a common and a rare haplotype, which stand for all reads in a cluster."""
    amount = np.zeros((2, len(sites)))
    for cluster in clusters:
        rare = rng.uniform(*PARALOGUE_SHARES)
        amount[:, within(sites, cluster)] = [[1 - rare], [rare]]
    varies = rng.random(len(sites)) < PARALOGUE_VARIANTS
    rare_is_alt = rng.random(len(sites)) < 0.8  # the reference mostly has the common allele
    return amount, np.array([varies & ~rare_is_alt, varies & rare_is_alt])


def depth_bias(spread: float, sites: Sites, rng: Generator) -> Floats:
    """Each site's factor on depth: 2^b, where b ~ N(0, spread²) is drawn once for each chromosome."""
    return sites.spread(2 ** rng.normal(0, spread, len(sites.names)))


def true_germline(cnvs: Sequence[Region], blood: Sequence[Region], study: Study, sites: Sites) -> list[Inherited]:
    """The events that hold a site, as a fit's germline table would list them."""
    kinds: list[tuple[Region, InheritedKind]] = [(event, "mosaic") for event in blood]
    kinds += [(cnv, "duplication" if cnv.major > 1 else "deletion") for cnv in cnvs]
    kinds += [(Region(*run, 2, 0), "homozygous_run") for run in study.homozygous_runs]
    events = []
    for region, kind in kinds:
        if loci := int(within(sites, region).sum()):
            total = region.major + region.minor
            events.append(Inherited(canonical(region.chrom), region.start, region.end, total, kind, loci))
    return sorted(events, key=lambda event: (natural_key(event.chrom), event.start))
