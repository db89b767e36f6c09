"""What is in the data and is not tumour: the patient's own genome, the assay's faults, and other people's DNA."""

from dataclasses import replace

import numpy as np
import pytest
from patients import TRUNK
from tumours import (
    ARMS,
    DESIGNS,
    FLAT,
    as_table,
    on,
    segment_at,
    simulate,
    with_reads,
    without_normal,
    without_snps,
    wrong_share,
)

from hsegcli.api import fit, to_logr
from hsegcli.data import Counts, Reads, Sites, Tally
from hsegcli.outputs.advice import advice
from hsegcli.simulate.study import Region

EVENTS = [*ARMS, Region("8", 1, 140_000_000, 2, 1), Region("13", 1, 110_000_000, 1, 0)]
CNVS = [
    Region("2", 50_000_000, 51_000_000, 1, 0),
    Region("4", 80_000_000, 81_000_000, 0, 0),
    Region("6", 30_000_000, 31_500_000, 2, 1),
]


def is_healthy(profile):
    unaltered = all(row[3:5] == (1, 1) for row in profile.segments if row.chrom.isdigit())
    return profile.summary.purity is None and unaltered


def swapped(counts):
    reads = counts.reads
    normal = {"normal_ref": reads.tumor_ref, "normal_alt": reads.tumor_alt}
    return with_reads(counts, tumor_ref=reads.normal_ref, tumor_alt=reads.normal_alt, **normal)


def scaled(counts, file, rows, factor):
    columns = {name: getattr(counts.reads, name) for name in (f"{file}_ref", f"{file}_alt")}
    return with_reads(
        counts,
        **{name: np.where(rows, reads * factor, reads).round().astype(np.int32) for name, reads in columns.items()},
    )


def test_inherited_cnvs_give_no_purity_and_have_their_own_table():
    profile = fit(simulate("array", karyotype=FLAT, inherited_cnvs=CNVS, loci=200_000).annotated())
    assert is_healthy(profile) and profile.summary.verdict == "no_tumour_seen"
    found = [(event.chrom, event.total, event.kind) for event in profile.germline if event.total != 2]
    assert found == [("2", 1, "deletion"), ("4", 0, "deletion"), ("6", 3, "duplication")]


def test_inherited_deletions_are_not_the_tumours():
    profile = fit(simulate("array", karyotype=EVENTS, inherited_cnvs=CNVS[:2], loci=200_000, purity=0.5).annotated())
    assert [segment_at(profile, chrom, pos).total for chrom, pos in (("2", 50.5e6), ("4", 80.5e6))] == [2, 2]
    assert [(event.chrom, event.total) for event in profile.germline if event.kind == "deletion"] == [
        ("2", 1),
        ("4", 0),
    ]


def test_a_third_of_the_genome_in_homozygous_runs_is_no_tumour():
    runs = [(str(chrom), 20_000_000, 75_000_000) for chrom in range(1, 19)]
    profile = fit(simulate("array", karyotype=FLAT, homozygous_runs=runs).annotated())
    assert is_healthy(profile)
    assert sum(event.kind == "homozygous_run" and event.end - event.start > 5e7 for event in profile.germline) >= 16


def test_a_lone_trisomy_is_inherited():
    profile = fit(simulate("array", karyotype=FLAT, inherited_cnvs=[Region("21", 1, 49_000_000, 2, 1)]).annotated())
    assert is_healthy(profile)
    assert [(event.chrom, event.total) for event in profile.germline if event.total != 2] == [("21", 3)]


@pytest.mark.parametrize("karyotype", [FLAT, EVENTS])
def test_paralogue_clusters_are_not_loh_without_a_normal(karyotype):
    simulated = simulate(karyotype=karyotype, paralogues=8, purity=0.25, loci=150_000)
    profile = fit(without_normal(simulated.annotated()))
    assert profile.summary.purity == (None if karyotype is FLAT else pytest.approx(0.25, abs=0.03))
    assert wrong_share(simulated, profile) < 0.01


@pytest.mark.parametrize(
    ("study", "kind"),
    [
        ({"inherited_cnvs": [Region("18", 1, 78_000_000, 2, 1)]}, "duplication"),
        ({"blood_clone": [Region("18", 1, 78_000_000, 1, 0, 0.5)]}, "mosaic"),
    ],
)
def test_the_normals_own_events_are_not_called(study, kind):
    profile = fit(simulate(karyotype=EVENTS, loci=200_000, **study).annotated())
    assert (profile.summary.flags, profile.summary.verdict) == (["abnormal_normal"], "sound")
    assert [(event.chrom, event.kind) for event in profile.germline] == [("18", kind)]
    assert {row[3:5] for row in profile.segments if row.chrom == "18"} == {(1, 1)}


@pytest.mark.parametrize("compression", [0.3, 1.0])
def test_an_arrays_compressions_are_its_own(compression):
    simulated = simulate("array", baf_compression=0.75, lrr_compression=compression)
    profile = fit(simulated.annotated())
    assert profile.summary.purity == pytest.approx(0.7, abs=0.04) and wrong_share(simulated, profile) < 0.03
    assert profile.summary.parameters["compression"] == pytest.approx(compression, rel=0.15)


def test_a_failed_array_is_noisy():
    assert "noisy" in fit(simulate("array", noise=4).annotated()).summary.flags


def test_two_people_in_one_array_are_contamination():
    rng, probes = np.random.default_rng(0), simulate("array", karyotype=FLAT).annotated()
    stranger = rng.binomial(2, probes.frequency) / 2
    summary = fit(replace(probes, baf=(0.6 * probes.baf + 0.4 * stranger).astype(np.float32))).summary
    assert "contaminated" in summary.flags and summary.verdict == "doubtful"
    assert summary.qc["contamination"] == pytest.approx(0.4, abs=0.08)


def test_contamination_is_found_without_a_normal():
    summary = fit(without_normal(simulate(contamination=0.1, loci=150_000).annotated())).summary
    assert summary.flags == ["contaminated"] and summary.qc["contamination"] == pytest.approx(0.1, abs=0.02)
    assert summary.purity == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize("share", [0.3, 0.45])
def test_heavy_contamination_is_no_swap_in_either_order(share):
    counts = simulate(contamination=share).sample
    assert fit(counts).summary.flags == ["contaminated", "poor_fit"]
    assert fit(swapped(counts)).summary.flags == ["mismatched_normal"]


def test_a_swap_is_seen_at_a_low_purity():
    counts = simulate(purity=0.15, loci=300_000).sample
    assert fit(swapped(counts)).summary.flags == ["swapped"]
    assert fit(counts).summary.flags == []


def test_a_near_haploid_tumour_is_not_another_person():
    haploid = [Region(str(chrom), 1, 250_000_000, 1, 0) for chrom in range(1, 20)]
    loci = to_logr(simulate(karyotype=haploid, purity=0.96).annotated())
    summary = fit(loci.take(np.isfinite(loci.logor))).summary
    assert summary.flags == [] and summary.ploidy < 1.2


def test_depth_alone_gives_totals_and_says_so():
    simulated = simulate(karyotype=[*EVENTS, Region("17", 1, 80_000_000, 3, 1)])
    profile = fit(without_snps(simulated.annotated()))
    assert [segment_at(profile, chrom, 5e7).total for chrom in ("1", "2", "3", "17")] == [1, 2, 3, 4]
    assert profile.summary.purity == pytest.approx(0.7, abs=0.03) and profile.summary.sex == "XX"
    assert not any(row.alleles_known for row in profile.segments)

    flat = fit(without_snps(simulate(karyotype=FLAT).annotated())).summary
    assert flat.purity is None and "little tumour" not in " ".join(advice(flat))


def test_a_faint_tumours_amplicon_is_reported_without_a_purity():
    profile = fit(simulate(karyotype=[*EVENTS, Region("17", 36_000_000, 40_000_000, 40, 1)], purity=0.05).annotated())
    assert profile.summary.purity is None and "lower bound" in " ".join(advice(profile.summary))
    assert 3 <= segment_at(profile, "17", 38e6).total < 41


def sex_chromosomes(profile):
    return (
        profile.summary.sex,
        segment_at(profile, "X", 8e7)[3:5],
        {row[3:5] for row in profile.segments if row.chrom == "Y"},
    )


def test_a_mans_x_and_y_against_any_reference():
    man = "XY", (1, 0), {(1, 0)}
    counts = simulate(sex="XY", karyotype=EVENTS, loci=150_000).annotated()
    assert sex_chromosomes(fit(scaled(counts, "normal", on(counts, "Y"), 0.4))) == man  # blood that has lost Y
    pool = scaled(scaled(counts, "normal", on(counts, "X", 3e6), 1.5), "normal", on(counts, "Y"), 0.5)
    assert sex_chromosomes(fit(without_normal(pool))) == man
    table = as_table(to_logr(counts))
    assert sex_chromosomes(fit(replace(table, logr=table.logr - on(table, "X", 3e6)))) == man  # against two X
    probes = simulate("array", sex="XY", karyotype=EVENTS, loci=150_000).annotated()
    assert sex_chromosomes(fit(replace(probes, lrr=probes.lrr - np.float32(0.45) * on(probes, "X", 3e6)))) == man


def test_stray_bafs_on_a_mans_x_do_not_make_a_woman():
    rng, probes = np.random.default_rng(0), simulate("array", sex="XY", karyotype=FLAT).annotated()
    stray = rng.exponential(0.09, len(probes.baf)).clip(max=0.5)
    baf = np.where(on(probes, "X"), np.abs(probes.baf.round() - stray), probes.baf).astype(np.float32)
    without_y = replace(probes, baf=baf).take(~on(probes, "Y"))
    assert fit(without_y).summary.sex == "XY"


def test_xxy_keeps_two_x_and_a_y():
    man, woman = (simulate(sex=sex, karyotype=EVENTS, loci=150_000).annotated() for sex in ("XY", "XX"))
    x = on(man, "X")
    columns = {name: column.copy() for name, column in vars(man.reads).items() if column is not None}
    for name, column in columns.items():
        column[x] = np.resize(getattr(woman.reads, name)[on(woman, "X")], x.sum())
    assert sex_chromosomes(fit(with_reads(man, **columns))) == ("XY", (1, 1), {(1, 0)})


@pytest.mark.parametrize("design", DESIGNS)
def test_a_pure_sample_without_a_normal_says_what_it_cannot_tell(design):
    sample = simulate(design, purity=1.0).annotated()
    alone = fit(sample if design == "array" else without_normal(sample)).summary
    assert "inherited homozygosity" in " ".join(advice(alone))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("purity", [0.85, 1.0])
def test_copy_neutral_loh_in_a_pure_tumour_is_the_tumours(design, purity):
    simulated = simulate(design, karyotype=[*EVENTS, Region("2", 180_000_000, 243_000_000, 2, 0)], purity=purity)
    assert wrong_share(simulated, fit(simulated.annotated()), "2") < 0.02


@pytest.mark.parametrize("depth", [0.1, 2])
def test_low_pass_plasma_that_lists_only_covered_loci(depth):
    rng, chromosomes = np.random.default_rng(0), 12
    pos = np.tile(np.arange(1, 100_000_000, int(2000 * depth), dtype=np.int32), chromosomes)
    sites = Sites(
        tuple(map(str, range(1, chromosomes + 1))), np.linspace(0, len(pos), chromosomes + 1).astype(int), pos
    )
    totals = [2, 1, 2, 3, 2, 2, 1, 4, 2, 3, 2, 2]
    reads = rng.poisson(depth * (0.7 + 0.3 * sites.spread(totals) / 2)).astype(np.int32)
    counts = Counts(sites=sites, tally=Tally(len(pos), {}), reads=Reads(tumor_ref=reads, tumor_alt=0 * reads))
    profile = fit(counts.take(reads > 0))
    assert profile.summary.purity == pytest.approx(0.3, abs=0.02)
    assert [row.total for row in profile.segments] == totals and not profile.summary.alleles_known


def test_the_advice_for_another_persons_array_leads_to_a_fit(hsegcli, tmp_path):
    for name, seed in (("own", 1), ("other", 2)):
        probes = simulate("array", karyotype=EVENTS if name == "own" else FLAT, loci=30_000).annotated()
        if name == "other":
            probes = replace(probes, baf=np.random.default_rng(seed).permutation(probes.baf))
        rows = zip(probes.sites.spread(probes.sites.names), probes.sites.pos, probes.lrr, probes.baf, strict=True)
        lines = (f"{chrom}_{pos}\t{chrom}\t{pos}\t{lrr}\t{baf}\n" for chrom, pos, lrr, baf in rows)
        (tmp_path / f"{name}.txt").write_text("Name\tChr\tPosition\tLog R Ratio\tB Allele Freq\n" + "".join(lines))
    command = "call", tmp_path / "own.txt", "--normal", tmp_path / "other.txt", "-o", tmp_path, "--no-plot"
    refused = hsegcli(*command, status=3)
    assert "--tumor-only" in refused.stdout + refused.stderr
    assert "purity 0.70" in hsegcli(*command, "--tumor-only").stdout


def test_loh_bands_are_not_taken_for_compressed_homozygotes():
    lost = [Region(str(chrom), 1, 250_000_000, 1, 0) for chrom in range(1, 10)]
    probes = simulate("array", karyotype=lost, purity=0.8, normal_array=True).annotated()
    heterozygous = replace(probes, normal_baf=None, normal_lrr=None).take(np.abs(probes.normal_baf - 0.5) < 0.2)
    assert fit(heterozygous).summary.purity == pytest.approx(0.8, abs=0.03)


def test_a_swap_is_seen_in_a_panel_with_few_snps():
    counts = simulate(loci=8000, depth=60, karyotype=TRUNK).sample
    reads = counts.reads
    tumor = {"tumor_ref": reads.normal_ref, "tumor_alt": reads.normal_alt}
    swapped = with_reads(counts, normal_ref=reads.tumor_ref, normal_alt=reads.tumor_alt, **tumor)
    assert fit(swapped).summary.flags == ["swapped"]
    assert not fit(counts).summary.refused
