"""What somatic calls do to a fit, and what the fit says of each of them."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from tumours import ARMS, FLAT, on, segment_at, simulate

from hsegcli.api import Options, annotate, call, fit, read_result, refit, to_logr, write_result
from hsegcli.infer.foreign import on_other_build, other_depths
from hsegcli.inputs.mutations import read_mutations
from hsegcli.outputs.advice import advice
from hsegcli.patients import fit_patient
from hsegcli.simulate.study import Region, Study
from hsegcli.simulate.variants import draw_mutations, write_mutations

MAF = "Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2 t_ref_count t_alt_count"
EVENTS = (*ARMS, Region("8", 1, 140_000_000, 2, 1), Region("13", 1, 110_000_000, 1, 0))
FLAT = tuple(FLAT)


@cache
def tumour(**study):
    return simulate(**{"loci": 20_000, **study})


@pytest.fixture
def drawn(tmp_path):
    """Writes a simulated tumour's calls, and gives the options that name them, and their truth."""

    def draw(count, seed=1, **study):
        truth = draw_mutations(tumour(seed=seed, **study), Study(mutations=count, **study), np.random.default_rng(0))
        write_mutations(truth, tmp_path / "drawn.vcf")
        return Options(mutations=tmp_path / "drawn.vcf", plot=False, tracks=False), truth

    return draw


@pytest.fixture
def placed(write):
    """Calls at these shares of 100 reads, on loci of the chromosomes that EVENTS leaves alone."""

    def place(sample, shares, *more):
        rng = np.random.default_rng(0)
        rows = rng.choice(np.flatnonzero(sum(on(sample, chrom) for chrom in "24679")), len(shares), replace=False)
        columns = sample.sites.spread(sample.sites.names)[rows], sample.sites.pos[rows], rng.binomial(100, shares)
        lines = [f"{chrom} {pos} C T {100 - alt} {alt}" for chrom, pos, alt in zip(*columns, strict=True)]
        return Options(mutations=write(MAF, *lines, *more, name="placed.maf"))

    return place


@pytest.mark.parametrize(("count", "error"), [(10, 0.15), (300, 0.04)])
def test_a_flat_genome_gets_its_purity(drawn, count, error):
    options, _ = drawn(count, karyotype=FLAT, purity=0.5)
    summary = fit(tumour(seed=1, karyotype=FLAT, purity=0.5).annotated(), options).summary
    low, high = summary.purity_interval
    assert summary.purity == pytest.approx(0.5, abs=error) and low < 0.5 < high and high - low > error / 2
    assert not summary.flags and "from the mutations" in advice(summary)[-1]


def test_a_handful_of_clonal_calls_is_enough(placed):
    sample = tumour(karyotype=FLAT).annotated()
    assert fit(sample, placed(sample, [0.3] * 6)).summary.purity == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize("shares", [[0.04] * 60, [0.5] * 60, [0.03] * 40 + [0.5] * 10 + [1] * 5])
def test_artefacts_and_germline_leaks_give_no_purity(placed, shares):
    sample = tumour(karyotype=FLAT).annotated()
    profile = fit(sample, placed(sample, shares))
    assert profile.summary.flags == ["purity_not_estimable"] and "no_purity" in profile.mutations.reason


def test_mutations_since_a_doubling_show_it_and_a_clone_does_not_pass_for_them(placed):
    sample = tumour(karyotype=EVENTS).annotated()
    doubled, cloned = (fit(sample, placed(sample, [0.35, 0.35 * share] * 150)).summary for share in (0.5, 0.65))
    assert doubled.purity == pytest.approx(0.7 / 1.3, abs=0.02) and doubled.ploidy > 3.5
    assert doubled.qc["purity_without_mutations"] == pytest.approx(0.7, abs=0.02)
    assert cloned.purity == pytest.approx(0.7, abs=0.02) and cloned.probability > 0.9


def test_a_doubling_shows_even_where_its_states_are_rare(placed):
    rare = Region("11", 1, 135_000_000, 3, 1), Region("12", 1, 130_000_000, 3, 0), Region("14", 1, 107_000_000, 3, 2)
    sample = tumour(karyotype=EVENTS + rare).annotated()
    assert fit(sample, placed(sample, [0.35, 0.175] * 150)).summary.ploidy > 3.5


@pytest.mark.parametrize("fraction", [0.5, 0.35])
def test_calls_too_few_to_say_anything_leave_the_doubt_about_a_doubling_as_it_was(placed, fraction):
    subclones = (Region(chrom, 1, 130_000_000, 1, 0, fraction) for chrom in ("10", "11", "12"))
    sample = tumour(karyotype=(*EVENTS, *subclones, Region("14", 1, 60_000_000, 7, 1))).annotated()
    alone = fit(sample).summary
    both = fit(sample, placed(sample, [0.35])).summary
    assert both.qc["mutations"] == 1
    assert (alone.probability < 0.8) == (fraction == 0.5)
    assert both.probability == pytest.approx(alone.probability, abs=0.2)


def test_a_strangers_reads_are_allowed_for(drawn):
    study = {"karyotype": EVENTS, "contamination": 0.2}
    options, truth = drawn(400, **study)
    profile = fit(tumour(seed=1, **study).annotated(), options)
    assert profile.summary.flags == ["contaminated"] and profile.summary.purity == pytest.approx(0.7, abs=0.02)
    assert np.nanmean(profile.mutations.clonal_probability[truth.cell_fraction == 1]) > 0.95


@pytest.mark.parametrize(("study", "purity"), [({"doubled": True}, 0.4), ({"karyotype": EVENTS}, 0.57)])
def test_a_hypermutator_at_another_purity_does_not_outvote_copy_number(drawn, study, purity):
    sample = tumour(seed=1, **study).annotated()
    options, _ = drawn(20_000, purity=purity, **study)
    alone, both = fit(sample), fit(sample, options)
    assert [row[:6] for row in both.segments] == [row[:6] for row in alone.segments]
    assert both.summary.purity == alone.summary.purity
    assert both.summary.flags == ["mutations_disagree"] and both.summary.verdict == "doubtful"


def test_another_patients_calls_are_noticed_and_kept_out(drawn):
    sample = tumour(seed=1, doubled=True).annotated()
    options, _ = drawn(300, seed=2)
    alone, both = fit(sample), fit(sample, options)
    assert both.segments == alone.segments and both.summary.flags == ["mutations_mismatched"]
    assert np.isnan(both.mutations.multiplicity).all() and "other_tumour" in both.mutations.reason


def test_depths_tell_another_tumour_unless_they_show_nothing(write):
    rng = np.random.default_rng(0)
    segment, (own, other) = np.arange(600) // 20, rng.choice([-0.6, 0, 0.5], (2, 30))
    calls = read_mutations(write(MAF, *(f"1 {row + 1} C T 50 10" for row in range(600))), "T")
    odds = [
        other_depths(replace(calls, ref_reads=rng.poisson(100 * 2 ** logr[segment])), segment, own)
        for logr in (own, other, 0 * own)
    ]
    assert odds[0] < -10 and odds[1] > 10 and abs(odds[2]) < 2


def test_calls_on_another_build_miss_the_targets_where_a_genomes_calls_ignore_them(write):
    rng = np.random.default_rng(0)
    loci = np.sort(rng.choice(np.arange(1, 12) * 20_000_000, 2000) + rng.integers(0, 6_000_000, 2000))

    def other(positions, **fields):
        calls = read_mutations(write(MAF, *(f"1 {pos} C T 50 10" for pos in positions)), "T")
        return on_other_build(replace(calls, **fields), {"1": loci}, None)

    assert other(loci[::20] + 300_000)
    assert not other(loci[::20] + 30) and not other(rng.integers(1, 240_000_000, 500))


def test_calls_that_name_another_build_are_kept_out(write):
    sample = tumour(karyotype=EVENTS).annotated()
    maf = write(f"{MAF} NCBI_Build", "2 50000000 C T 60 40 GRCh38")
    profile = fit(sample, Options(mutations=maf, genome="hg19"))
    assert profile.summary.flags == ["mutations_other_build"] and profile.mutations.reason.tolist() == ["other_build"]


def test_multiplicities_and_cell_fractions_match_the_truth(drawn):
    study = {"doubled": True, "subclones": 3, "clones": (0.35,), "sex": "XY", "depth": 200}
    options, truth = drawn(1000, **study)
    table = fit(tumour(seed=1, **study).annotated(), options).mutations
    true = (table.reason == "") & (truth.multiplicity > 0)
    right = (table.multiplicity == truth.multiplicity) & (np.abs(table.cell_fraction - truth.cell_fraction) < 0.2)
    covered = (table.cell_fraction_low - 0.005 <= truth.cell_fraction) & (
        truth.cell_fraction <= table.cell_fraction_high + 0.005
    )
    assert true.mean() > 0.85 and right[true].mean() > 0.9 and covered[true & (truth.cell_fraction < 1)].mean() > 0.9
    assert (table.clonal_probability - (truth.cell_fraction == 1))[true].mean() == pytest.approx(0, abs=0.03)
    lost = (truth.multiplicity == table.major + table.minor) & (truth.cell_fraction == 1)
    assert lost.sum() > 20 and (table.wild_type_lost == lost)[true].mean() > 0.97


def test_mutated_reads_argue_against_a_deletion_and_keep_their_rows(placed):
    sample = tumour(karyotype=(*EVENTS, Region("10", 50_000_000, 53_000_000, 0, 0)), purity=0.6).annotated()
    inside = sample.sites.pos[on(sample, "10", 50_000_000, 52_000_000)][1:-1]

    def with_calls(count, alt):
        return fit(
            sample, placed(sample, [0.3] * 50, *(f"10 {inside[2] + k} C T {60 - alt} {alt}" for k in range(count)))
        )

    faint = with_calls(3, 3)
    assert segment_at(faint, "10", inside[2]).total == 0 and faint.mutations.reason[-1] == "in_homozygous_deletion"
    for plain in with_calls(4, 15), with_calls(12, 15):
        assert segment_at(plain, "10", inside[2]).total > 0 and plain.mutations.multiplicity[-1] >= 1
        assert not plain.summary.flags and plain.summary.qc["mutations"] == 50


def test_a_mans_x_has_one_copy_in_normal_cells(placed):
    sample = tumour(karyotype=EVENTS, sex="XY", purity=0.4).annotated()
    table = fit(sample, placed(sample, [0.2] * 50, "X 50000000 C T 600 400", "X 60000000 C T 750 250")).mutations
    assert table.cell_fraction[-2:] == pytest.approx([1, 0.625], abs=0.1)


def test_every_call_has_its_row_and_none_at_all_changes_nothing(write):
    sample = tumour(karyotype=EVENTS).annotated()
    rows = ["5 50000000 C T 30 70", "5 50000000 C T 30 70", "5 60000000 C T . .", "99 5 C T 9 9", "5 7000000 C T 90 0"]
    table = fit(sample, Options(mutations=write(MAF, *rows))).mutations
    assert table.reason.tolist() == ["", "repeated", "no_read_counts", "outside_segments", "no_alt_reads"]
    assert (table.major[0], table.minor[0], table.multiplicity[0], table.wild_type_lost[0]) == (2, 0, 2, 1)
    empty = fit(sample, Options(mutations=write(MAF)))
    assert empty.segments == fit(sample).segments and len(empty.mutations) == 0


def test_annotate_gives_the_fits_own_table_and_judges_new_calls_anew(drawn, tmp_path):
    options, _ = drawn(200, doubled=True)
    path = write_result(fit(tumour(seed=1, doubled=True).annotated(), options), tmp_path / "out", options)
    fitted = read_result(path).mutations
    again = annotate(path, mutations=options.mutations).mutations
    assert np.nanmean(again.multiplicity == fitted.multiplicity) > 0.9
    np.testing.assert_allclose(again.cell_fraction, fitted.cell_fraction, atol=0.011)
    assert annotate(path, mutations=drawn(300, seed=2)[0].mutations).summary.flags == ["mutations_mismatched"]
    assert annotate(path, mutations=drawn(200, doubled=True)[0].mutations).summary.flags == []


def test_a_joint_fit_gives_each_sample_its_own_calls(drawn):
    options, _ = drawn(200, doubled=True)
    pure, thin = (to_logr(tumour(seed=1, doubled=True, **study).annotated()) for study in ({}, {"purity": 0.4}))
    named = [replace(options, sample=name) for name in ("TUMOR", "second")]
    alone, (_, (only,)) = fit(pure, options), fit_patient("P", [(pure, named[0])])
    assert only.segments == alone.segments
    np.testing.assert_equal(vars(only.mutations), vars(alone.mutations))
    _, (first, second) = fit_patient("P", list(zip((pure, thin), named, strict=True)))
    assert first.summary.qc["mutations"] > 150 and (first.mutations.reason == "").sum() > 150
    assert second.mutations is None and second.summary.purity == pytest.approx(0.4, abs=0.03)


def test_a_cohorts_maf_serves_the_sheet_annotate_and_refit(hsegcli, write, tmp_path):
    counts = Path(__file__).parent.parent / "examples" / "tumour.csv.gz"
    maf = write(f"{MAF} Tumor_Sample_Barcode", "2 50000000 C T 70 30 A", "3 50000000 C T 70 30 Z", name="all.maf")
    sheet = write("sample input mutations", f"A {counts} {maf}", f"B {counts} NA", name="sheet.tsv")
    hsegcli("cohort", sheet, "-o", tmp_path / "out", "--no-plot", "--no-tracks", "--jobs", 1)
    first, second = (tmp_path / "out" / f"{name}.summary.json" for name in "AB")
    assert read_result(first).mutations.chrom.tolist() == ["2"] and read_result(second).mutations is None
    assert "no calls of B" in hsegcli("annotate", tmp_path / "out", "--mutations", maf).stderr
    hsegcli("annotate", second, "--mutations", maf, "--mutations-sample", "Z")
    refit(second, fit=1, by="reviewer")
    assert read_result(second).mutations.chrom.tolist() == ["3"]
    call(counts, tmp_path / "out", Options(sample="B", plot=False))
    assert read_result(second).mutations is None
