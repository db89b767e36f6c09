"""Simulated samples for the tests of the default models."""

from dataclasses import replace

from hsegcli.simulate.array import simulate_array
from hsegcli.simulate.artefacts import within
from hsegcli.simulate.evaluate import copies_at_sites
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.study import Region, Study

DESIGNS = {"exome": simulate_exome, "array": simulate_array}
FLAT = [Region("1", 1, 2, 1, 1)]
ARMS = [Region("1", 1, 120_000_000, 1, 0), Region("3", 1, 190_000_000, 2, 1), Region("5", 1, 170_000_000, 2, 0)]
RUNS = [("2", 20_000_000, 45_000_000), ("5", 10_000_000, 14_000_000)]


def simulate(design="exome", seed=1, **study):
    return DESIGNS[design](Study(**{"loci": 60_000, **study}), seed)


def wrong_share(simulated, profile, chromosome=None):
    sites = simulated.sample.sites
    wrong = (copies_at_sites(simulated.truth, sites) != copies_at_sites(profile.segments, sites)).any(axis=1)
    return wrong[sites.spread([chromosome in (None, name) for name in sites.names])].mean()


def segment_at(profile, chrom, pos):
    return next(row for row in profile.segments if row.chrom == chrom and row.start <= pos <= row.end)


def with_reads(counts, **reads):
    return replace(counts, reads=replace(counts.reads, **reads))


def without_normal(counts):
    reads = counts.reads
    return with_reads(counts, normal_ref=None, normal_alt=None, reference_depth=reads.normal_ref + reads.normal_alt)


def without_snps(counts):
    """As of an inbred mouse."""
    reads = counts.reads
    tumor = {"tumor_ref": reads.tumor_ref + reads.tumor_alt, "tumor_alt": 0 * reads.tumor_alt}
    return with_reads(counts, normal_ref=reads.normal_ref + reads.normal_alt, normal_alt=0 * reads.normal_alt, **tumor)


def on(sample, chrom, start=0, end=1e9):
    return within(sample.sites, (chrom, start, end))


def as_table(loci):
    """The four columns of a logR table."""
    return replace(loci, reads=None, logr_var=None, logor_var=None, gc=None)
