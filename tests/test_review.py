"""Forced fits, ranges and `refit`: what they inherit, keep and say."""

import shlex
import shutil
from pathlib import Path

import pytest
from made_results import read_rows
from tumours import FLAT

from hsegcli.api import HsegError, Options, annotate, call, export, fit, read_result, refit, run_cohort, to_logr
from hsegcli.cli.main import cli
from hsegcli.outputs.advice import advice, probability_text
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.study import Study

QUICK = {"plot": False, "tracks": False, "threads": 1}


@pytest.fixture(scope="module")
def made(hsegcli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    hsegcli("simulate", "exome", "--loci", 12_000, "--seed", 1, "-o", folder)
    (folder / "genes.bed").write_text("1\t0\t50000000\tOWN\n")
    (folder / "gc.bedgraph").write_text("".join(f"{c}\t0\t250000000\t{40 + c % 5}\n" for c in range(1, 23)))
    (folder / "skipped.bed").write_text("2\t0\t50000000\n")
    return folder


@pytest.fixture
def counts(made, tmp_path):
    return Path(shutil.copy(next(made.glob("exome*.csv.gz")), tmp_path / "T.csv.gz"))


@pytest.fixture(scope="module")
def loci():
    return to_logr(simulate_exome(Study(loci=12_000), 1).sample)


def test_a_refit_inherits_every_option_and_keeps_the_first_fit(made, counts, tmp_path):
    files = {"gc": made / "gc.bedgraph", "genes": made / "genes.bed", "exclude": made / "skipped.bed"}
    options, path = Options(tumor_only=True, **files, **QUICK), tmp_path / "out" / "T.summary.json"
    (first,) = call(counts, path.parent, options)
    before = {file.name: file.read_bytes() for file in path.parent.iterdir()}
    second = refit(path, ploidy=4, note="FISH", by="R")
    (direct,) = call(counts, tmp_path / "direct", Options(**vars(options) | {"ploidy": 4, "sample": "T"}))
    assert second.provenance == direct.provenance
    for name in "T.segments.tsv", "T.genes.tsv":
        assert (path.parent / name).read_bytes() == (tmp_path / "direct" / name).read_bytes() != before[name]
    assert second.parameters["genotyped"] is False and read_result(path).genes[0].gene == "OWN"

    third = refit(path, fit=1, by="S")
    assert [(one.by, one.note, one.ploidy_before) for one in third.reviews] == [
        ("R", "FISH", first.ploidy),
        ("S", "", second.ploidy),
    ]
    assert {file.name: file.read_bytes() for file in (path.parent / "T.original").iterdir()} == before


def test_a_refit_has_the_genes_that_annotate_added_and_refuses_a_changed_input(made, counts, tmp_path):
    call(counts, tmp_path, Options(**QUICK))
    path = tmp_path / "T.summary.json"
    segments = annotate(path, genes=made / "genes.bed").segments
    refit(path, fit=1, out=tmp_path / "other")
    signed = read_result(tmp_path / "other" / "T.summary.json")
    assert (signed.segments, signed.summary.verdict, [gene.gene for gene in signed.genes]) == (
        segments,
        "manual",
        ["OWN"],
    )
    assert not read_result(path).summary.reviews
    for choice, cause in ({"fit": 99}, "no fit 99"), ({}, "give either"), ({"fit": 1, "purity": 0.5}, "give either"):
        with pytest.raises(HsegError, match=cause):
            refit(path, **choice)
    counts.write_bytes(counts.read_bytes() * 2)
    with pytest.raises(HsegError, match=r"T\.csv\.gz: has changed"):
        refit(path, fit=1)


def test_only_the_calls_that_were_seen_can_be_confirmed(counts, tmp_path):
    call(counts, tmp_path, Options(**QUICK))
    table = tmp_path / "T.segments.tsv"
    table.write_text(table.read_text().replace("\tAB\t2\t1\t1\t", "\tAAB\t3\t2\t1\t", 1))  # as if by another version
    with pytest.raises(HsegError, match="gives other copy numbers"):
        refit(tmp_path / "T.summary.json", fit=1)


def test_a_cohort_never_reverts_a_refit(counts, tmp_path):
    sheet, out, said = tmp_path / "sheet.tsv", tmp_path / "out", []
    sheet.write_text(f"sample\tinput\nT\t{counts}\n")

    def row(**options):
        said.clear()
        return run_cohort(sheet, out, Options(**QUICK, **options), tell=said.append).rows[0]

    free = row()
    assert all(free[name] is not None for name in ("verdict", "depth", "logr_noise", "hets", "misfit"))
    chosen = refit(out / "T.summary.json", fit=2, by="R", note="=why")
    assert (row()["ploidy"], len(said)) == (chosen.ploidy, 1) and abs(chosen.ploidy - free["ploidy"]) > 1
    assert row(thin=2)["ploidy"] == chosen.ploidy and "Kept the reviewed fit of T" in said[0]
    assert run_cohort(out, out).table()["verdict"] == ["manual"]
    export(out, "genes", tmp_path / "genes.tsv")
    for table in out / "cohort.samples.tsv", tmp_path / "genes.tsv":
        assert [read_rows(table)[0][name] for name in ("verdict", "reviewed_by", "review_note")] == [
            "manual",
            "R",
            "'=why",
        ]
    counts.write_bytes(counts.read_bytes() * 2)
    assert "input has changed" in row()["reason"]
    assert read_result(out / "T.summary.json").summary.reviews == chosen.reviews


def test_a_forced_fit_has_the_probability_that_the_free_search_gives_it(loci):
    free = fit(loci).summary
    rival = free.alternatives[0]
    twin = fit(loci, Options(ploidy=rival.ploidy)).summary
    assert (twin.verdict, twin.probability) == ("manual", pytest.approx(rival.probability, abs=0.01))
    wrong = fit(loci, Options(purity=0.3)).summary
    assert wrong.probability < 0.001 and "The free search gives it probability" in advice(wrong)[0]
    assert list(map(probability_text, (0.954, 0.0000212, 1e-9))) == ["0.95", "0.00002", "under 0.000001"]


def test_a_purity_forced_on_a_sample_without_tumour_is_improbable():
    flat = simulate_exome(Study(loci=12_000, karyotype=FLAT), 1).sample
    assert fit(flat, Options(purity=0.05)).summary.probability < 0.2


def test_a_range_confines_the_search(loci):
    free = fit(loci)
    assert repr(free).startswith("<Profile of 'sample': ") and len(free.table()["total"]) == len(free.segments)
    around = fit(loci, Options(purity=(0.5, 0.9), ploidy=(1.5, 3))).summary
    assert (around.purity, around.verdict) == (pytest.approx(free.summary.purity, abs=0.01), "manual")
    assert around.purity_interval[0] < around.purity < around.purity_interval[1]
    assert fit(loci, Options(ploidy=(3, 5))).summary.ploidy == pytest.approx(2 * free.summary.ploidy, abs=0.1)
    assert 0.2 <= fit(loci, Options(purity=(0.2, 0.4))).summary.purity <= 0.4
    with pytest.raises(HsegError, match="no range"):
        fit(loci, Options(model="hseg-t", purity=(0.2, 0.4)))


@pytest.mark.parametrize(("text", "value"), [("3-5", (3, 5)), ("3.5 – 4", (3.5, 4)), ("4-4", 4), ("25e-1", 2.5)])
def test_how_a_range_is_written(text, value):
    assert cli.get_command(None, "refit").make_context("refit", ["x", "--ploidy", text]).params["ploidy"] == value


@pytest.mark.parametrize("value", [(5, 3), (3, 99), (1, 2, 3), "3-5"])
def test_a_bad_range_is_refused(value):
    with pytest.raises(HsegError, match="or a range of two"):
        Options(ploidy=value)


def test_the_recorded_command_runs_as_it_stands(hsegcli, counts, tmp_path):
    (summary,) = call(counts, tmp_path / "first", Options(sample="-a b", ploidy=(3, 5), sex="XX", **QUICK))
    hsegcli(*shlex.split(summary.provenance["command"])[1:], cwd=tmp_path)
    first, again = (next((tmp_path / folder).glob("*.summary.json")) for folder in ("first", "rerun"))
    assert first.read_bytes() == again.read_bytes()


def test_a_refusal_can_exit_with_0(hsegcli, counts, tmp_path):
    swapped = "--normal-column", 2, "--tumor-column", 1, "-o", tmp_path / "out"
    assert "refused" in hsegcli("call", counts, *swapped, "--allow-refusal").stderr
    (tmp_path / "sheet.tsv").write_text(f"sample\tinput\nT\t{counts}\n")
    hsegcli("cohort", tmp_path / "sheet.tsv", *swapped, "--shard", "1/1", "--allow-refusal")
    hsegcli("cohort", tmp_path / "out", *swapped[-2:], "--allow-refusal")
    with pytest.raises(HsegError, match="has no fit"):
        refit(tmp_path / "out" / "T.summary.json", fit=1)
