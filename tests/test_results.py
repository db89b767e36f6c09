"""Both states of a subclone, unknown alleles, inherited events and the verdict, in everything made from a result."""

import json
from dataclasses import replace

import numpy as np
import pysam
import pytest
from made_results import MB, make_profile, make_result, read_rows, segment, whole_genome

from hsegcli.api import Options, fit, read_result, write_result
from hsegcli.errors import HsegError
from hsegcli.genome.builds import load_build
from hsegcli.genome.genes import Gene
from hsegcli.model.states import is_doubled
from hsegcli.outputs.advice import advice
from hsegcli.results.annotate import annotate
from hsegcli.results.genes import with_genes, write_genes
from hsegcli.results.profile import Clone, Inherited, Summary
from hsegcli.results.scores import compute_scores
from hsegcli.results.segments import event_kind, mean_ploidy
from hsegcli.simulate.designs import DESIGNS
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.study import Region, Study

HG19 = load_build("hg19")
QUICK = Options(plot=False, tracks=False)
# 3p has lost an allele in every cell, and doubled the other in 35% of them.
MIXED = [segment("3", 1, 80 * MB, 2, 0, cell_fraction=0.35, other=(1, 0)), segment("3", 80 * MB + 1, 198 * MB, 1, 1)]
DEPTH_ONLY = [one._replace(alleles_known=False) for one in whole_genome(*MIXED, segment("5", 1, 180 * MB, 2, 0))]


def export(hsegcli, result, form, *more, status=0):
    mutations = result.with_name("m.vcf")
    lines = ["##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT T"]
    lines += [f"{chrom} 9000 . A C . PASS . AD 30,10" for chrom in "34"]
    mutations.write_text("\n".join(lines).replace(" ", "\t") + "\n")
    more += ("--mutations", mutations) * (form == "pyclone")
    hsegcli("export", result, "--format", form, "-o", result.with_name(form), *more, status=status)
    return result.with_name(form)


def pyclone_copies(hsegcli, result):
    return [f"{row['major_cn']}+{row['minor_cn']}" for row in read_rows(export(hsegcli, result, "pyclone"))]


def first_on_3(path, *columns):
    row = next(row for row in read_rows(path) if {"3", "chr3"} & set(list(row.values())[:2]))
    return " ".join(row[name] for name in columns)


def wig_values(path, chrom):
    blocks = path.read_text().split("fixedStep ")[1:]
    return [float(block.split()[-1]) for block in blocks if block.startswith(f"chrom={chrom} ")]


def test_doubling_is_two_major_copies_over_more_than_half():
    lengths = np.array([3, 2, 1])
    assert [is_doubled(np.array(major), lengths) for major in ([2, 1, 1], [2, 1, 5], [1, 1, 1])] == [False, True, False]


def test_ploidy_is_the_mean_over_all_tumour_cells():
    halves = [segment("1", 1, MB, 4, 1, cell_fraction=0.2, other=(2, 1)), segment("2", 1, MB, 1, 1)]
    assert mean_ploidy(halves) == pytest.approx(2.7)


def test_scores_and_frequencies_follow_most_cells(hsegcli, tmp_path):
    def genome(fraction, other=(1, 1)):
        return whole_genome(segment("3", 1, 80 * MB, 1, 0, cell_fraction=fraction, other=other), MIXED[1])

    minor, major, clonal = (compute_scores(genome(fraction), HG19) for fraction in (0.2, 0.7, 1))
    assert (minor["hrd_sum"], minor["fraction_altered"], major["hrd_sum"]) == (0, 0, 2)
    assert major == clonal == compute_scores(whole_genome(*MIXED), HG19)
    make_result(tmp_path, "minor", genome(0.2))
    make_result(tmp_path, "mixed", whole_genome(*MIXED))
    hsegcli("cohort", tmp_path, "-o", tmp_path)
    arm = {row["event"]: row["count"] for row in read_rows(tmp_path / "cohort.arms.tsv") if row["region"] == "3p"}
    assert (arm["loss"], arm["neutral"]) == ("1", "1")


def test_files_and_exports_use_the_stored_other_state(hsegcli, tmp_path):
    profile = make_profile("a", whole_genome(*MIXED), clones=[Clone(0.35, (0.3, 0.4))])
    path = write_result(profile, tmp_path, Options(plot=False))
    assert read_result(path).summary.clones == profile.summary.clones
    columns = "other_major", "other_minor", "clone", "copies", "event", "alleles_known"
    assert first_on_3(tmp_path / "a.segments.tsv", *columns) == "1 0 1 1.35 neutral_loh true"
    assert "\tneutral_loh:2+0:35%:1+0\t" in (tmp_path / "a.segments.bed").read_text()
    assert [wig_values(tmp_path / f"a.{name}.wig", "3") for name in ("cn", "ai")] == [[1.35, 2], [0.5, 0]]
    write_genes(with_genes(profile, [Gene("G", "3", 1, 9)]).genes, tmp_path / "genes")
    assert first_on_3(tmp_path / "genes", "major", "other_major", "other_minor") == "2 1 0"
    assert first_on_3(export(hsegcli, path, "ascat"), "nMajor", "nMinor") == "1 0"
    assert first_on_3(export(hsegcli, path, "scarhrd"), "total_cn", "A_cn", "B_cn") == "1 1 0"
    assert first_on_3(export(hsegcli, path, "seg", "--adjusted"), "seg.mean") == "-0.567"
    assert pyclone_copies(hsegcli, path) == ["1+0", "1+1"]
    with pysam.VariantFile(export(hsegcli, path, "vcf")) as file:
        assert next(record for record in file if record.chrom == "3").samples[0]["OCN"] == (1, 0)


def test_unknown_alleles_give_no_loh_and_no_scar(hsegcli, tmp_path):
    profile = annotate(make_profile("a", DEPTH_ONLY), Options())
    path = write_result(profile, tmp_path, Options(plot=False))
    summary, segments = read_result(path)
    assert {event_kind(one, "XX") for one in segments} == {"normal"}
    assert [name for name, value in summary.scores.items() if value is not None] == [
        "genome_doubled",
        "fraction_altered",
        "aneuploidy",
    ]
    assert summary.scores["fraction_altered"] == pytest.approx(80 / 2881, abs=0.001)
    assert "depth alone" in " ".join(advice(summary))
    assert "fixedStep" not in (tmp_path / "a.ai.wig").read_text()
    assert "+" not in (tmp_path / "a.segments.bed").read_text()
    assert not any(export(hsegcli, path, form, status=1).exists() for form in ("ascat", "scarhrd"))
    assert pyclone_copies(hsegcli, path) == ["1+0", "2+0"]
    with pysam.VariantFile(export(hsegcli, path, "vcf")) as file:
        record = next(file)
        assert ("CN" in record.info, record.samples[0]["GT"], record.samples[0]["CN"]) == (False, (None, None), 2)


@pytest.mark.parametrize(
    ("parts", "scars"),
    [
        ([(40, 2, 0, False), (249, 1, 1, True)], (0, 0, 0)),
        ([(40, 1, 1, False), (50, 2, 1, True), (249, 1, 1, True)], (0, 1, 0)),  # the end is not known to be imbalanced
        ([(40, 1, 1, True), (45, 2, 0, True), (80, 2, 0, False), (85, 2, 0, True), (249, 1, 1, True)], (0, 0, 0)),
        ([(20, 1, 1, True), (50, 2, 0, True), (52, 1, 1, False), (85, 2, 0, True), (249, 1, 1, True)], (1, 2, 0)),
    ],
)
def test_a_stretch_of_unknown_alleles_adds_no_scar(parts, scars):
    starts = [0, *(part[0] for part in parts)]
    segments = [
        segment("1", start * MB + 1, end * MB, major, minor, known=known)
        for start, (end, major, minor, known) in zip(starts, parts, strict=False)
    ]
    scores = compute_scores(segments, HG19)
    assert (scores["hrd_loh"], scores["lst"], scores["telomeric_imbalance"]) == scars


def test_inherited_events_are_stored_only_by_models_that_look(tmp_path):
    events = [Inherited("2", 5, 900, 1, "deletion", 12), Inherited("7", 1, 9 * MB, 2, "homozygous_run", 300)]
    for germline in (events, [], None):
        path = write_result(replace(make_profile("a", whole_genome()), germline=germline), tmp_path, QUICK)
        assert read_result(path).germline == germline
    (tmp_path / "a.germline.tsv").write_text("chrom\tstart\tend\ttotal\tkind\tloci\n2\t5\t900\t1\tdele\t12\n")
    with pytest.raises(HsegError, match="not a whole germline table"):
        read_result(path)


@pytest.mark.parametrize(
    ("flags", "probability", "verdict"),
    [
        (["noisy", "manual_fit", "swapped"], None, "refused"),
        (["poor_fit", "manual_fit"], 0.1, "manual"),
        (["purity_not_estimable", "noisy"], None, "doubtful"),
        (["poor_fit"], 1, "doubtful"),
        ([], 0.79, "doubtful"),
        (["purity_not_estimable"], None, "no_tumour_seen"),
        (["contaminated", "abnormal_normal"], 0.8, "sound"),
    ],
)
def test_the_verdict_is_the_first_that_applies_and_each_cause_is_told(tmp_path, flags, probability, verdict):
    path = make_result(tmp_path, "a", whole_genome(), flags=flags, probability=probability, qc={"contamination": 0.1})
    assert json.loads(path.read_text())["verdict"] == verdict
    assert len(advice(read_result(path).summary)) == len(flags) + (probability == 0.79)


@pytest.mark.parametrize("known", [True, False])
def test_only_alleles_can_show_that_there_is_little_tumour(known):
    words = " ".join(advice(Summary(flags=["purity_not_estimable"], alleles_known=known)))
    assert ("little tumour" in words, "lower bound" in words) == (known, True)


@pytest.mark.parametrize("name", ["hseg-t", "mixhmm"])
def test_the_published_models_measure_copies(name):
    design = DESIGNS[name]
    simulated = design.draw(replace(design.study, loci=20_000), 1, 0)
    options = Options(model=design.study.model, purity=simulated.purity, threads=1)
    long = [one for one in fit(simulated.annotated(), options).segments if one.loci > 250]
    errors = np.abs([one.copies - one.total for one in long])
    assert 0 < np.median(errors) < 0.15


def test_a_fit_keeps_both_states_of_a_subclone_on_an_altered_chromosome():
    clonal = [Region("1", 1, 249 * MB, 1, 0), Region("2", 1, 243 * MB, 2, 1), Region("5", 1, 180 * MB, 2, 0)]
    karyotype = [*clonal, Region("3", 1, 198 * MB, 1, 0, 0.65, other=(2, 0))]
    profile = fit(simulate_exome(Study(loci=30_000, karyotype=karyotype), 1).annotated(), Options(threads=1))
    found = max((one for one in profile.segments if one.chrom == "3"), key=lambda one: one.length)
    assert (found.major, found.minor, found.other_major, found.other_minor) == (2, 0, 1, 0)
    assert (found.cell_fraction, found.copies) == pytest.approx((0.35, 1.35), abs=0.08)
    assert 1 <= found.clone <= len(profile.summary.clones)
