"""Genes and arms against the genome's base, in one result, in a cohort and in the exports."""

import json
import shutil
from pathlib import Path
from statistics import median

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_results import MB, make_profile, make_result, read_rows, segment, whole_genome

from hsegcli.api import HsegError, Options, annotate, export, read_result, run_cohort
from hsegcli.cli.fitting import report
from hsegcli.genome.builds import SHIPPED, Build, load_build
from hsegcli.genome.genes import Gene, shipped_genes
from hsegcli.outputs.advice import named_genes
from hsegcli.results import annotate as scoring
from hsegcli.results.calls import Baseline
from hsegcli.results.genes import with_genes
from hsegcli.results.profile import Result, Summary
from hsegcli.results.regions import CALLS, Region, Regions

NO_TUMOUR = {"flags": ["purity_not_estimable"], "purity": None}
ERBB2 = [
    segment("17", 1, 37 * MB, 1, 1),
    segment("17", 37_800_000, 37_900_000, 11, 1),
    segment("17", 38 * MB, 81 * MB, 1, 1),
]


def call_of(segments, start, end, chrom="1", base=(1, 1), **summary):
    profile = make_profile("a", whole_genome(*segments, base=base), **summary)
    return with_genes(profile, [Gene("G", chrom, start, end)]).genes[0]


def scarred(base=1):
    """3p is lost, and 8q gained."""
    lost = [segment("3", 1, 90 * MB, base, 0), segment("3", 91 * MB, 198 * MB, base, base)]
    gained = [segment("8", 1, 44 * MB, base, base), segment("8", 47 * MB, 146 * MB, base + 1, base)]
    return whole_genome(*lost, *gained, base=(base, base))


def on_arm(overview, arm):
    table = overview.table("arms")
    rows = zip(table["region"], table["event"], table["frequency"], strict=True)
    return {event: share for region, event, share in rows if region == arm and share}


@pytest.mark.parametrize(
    ("state", "diploid", "doubled"),
    [
        ((0, 0), "homozygous_deletion", "homozygous_deletion"),
        ((1, 0), "loss", "loss"),
        ((2, 0), "neutral", "loss"),
        ((2, 1), "gain", "loss"),
        ((2, 2), "gain", "neutral"),
        ((4, 1), "amplification", "gain"),
        ((4, 4), "amplification", "gain"),
        ((9, 0), "amplification", "amplification"),
    ],
)
def test_a_gene_is_called_against_the_base(state, diploid, doubled):
    calls = [call_of([segment("1", 1, MB, *state)], 1, MB, base=base) for base in ((1, 1), (2, 2))]
    assert [(gene.call, gene.loh) for gene in calls] == [(diploid, state[1] == 0), (doubled, state[1] == 0)]
    assert calls[0].event == calls[1].event


def test_a_mans_x_has_half_of_the_base_and_no_loh():
    def call(copies, base):
        gene = call_of([segment("X", 1, MB, copies, 0)], 1, MB, "X", base, sex="XY")
        return gene.call, gene.loh

    assert [call(1, (1, 1)), call(2, (2, 2))] == [("neutral", False)] * 2
    assert [call(3, (1, 1)), call(1, (2, 2))] == [("gain", False), ("loss", False)]


def test_a_gene_with_some_exons_deleted_is_a_deletion():
    parts = [segment("1", 1, 9000, 1, 1, loci=10), segment("1", 9500, 9900, 0, 0, loci=5)]
    gene = call_of(parts, 1, 9700)
    assert (gene.call, gene.total, gene.min_total, gene.segment_length) == ("homozygous_deletion", 2, 0, 401)
    assert (gene.loci, gene.hets) == (13, 13)
    assert gene.logr == pytest.approx(3 / 13 * parts[1].logr, abs=0.15)
    in_few_cells = parts[1]._replace(cell_fraction=0.3, other_major=1, other_minor=0)
    assert call_of([parts[0], in_few_cells], 1, 9700).call == "neutral"


def test_no_evidence_is_unknown():
    def verdicts(gene):
        return gene.call, gene.loh, gene.event

    flat = segment("1", 1, 10 * MB, 1, 1, loci=2)
    assert verdicts(call_of([flat], 1, 100)) == ("neutral", False, "normal")
    assert verdicts(call_of([flat], 200, 300)) == ("unknown", None, "unknown")
    assert verdicts(call_of([flat._replace(alleles_known=False)], 1, 100)) == ("neutral", None, "unknown")
    assert verdicts(call_of([flat], 1, 100, **NO_TUMOUR)) == ("unknown", None, "unknown")
    assert call_of([flat._replace(major=6)], 1, 100, **NO_TUMOUR).call == "amplification"


@pytest.mark.parametrize(("end", "call"), [(150_000, "amplification"), (MB, "unknown")])
def test_only_a_focal_event_with_loci_nearby_covers_a_gene_without_any(end, call):
    assert call_of([segment("1", 1, end, 9, 1, loci=2)], 70_000, 80_000).call == call
    assert call_of([segment("1", 1, end, 2, 1, loci=2)], 70_000, 80_000).call == "unknown"


@pytest.mark.parametrize(("build", "tp53"), [("hg19", 7_577_120), ("hg38", 7_673_802)])
def test_the_shipped_genes_are_where_their_mutations_and_bands_are(build, tp53):
    genes, bands = {gene.name: gene for gene in shipped_genes(build)}, load_build(build).bands
    assert genes["TP53"].start < tp53 < genes["TP53"].end  # R273H
    for name, band in {"ERBB2": "17q12", "MYC": "8q24.21", "CDKN2A": "9p21.3", "AR": "Xq12"}.items():
        _, chrom, start, _ = genes[name]
        assert [chrom + one.name for one in bands[chrom] if one.start < start <= one.end] == [band]
    assert [{gene.name for gene in shipped_genes(other)} for other in SHIPPED] == [genes.keys()] * 2


def test_a_default_run_names_its_genes_and_annotate_needs_no_refit(hsegcli, tmp_path):
    path = make_result(tmp_path, "a", whole_genome(*ERBB2))
    first = read_result(path).genes
    assert named_genes(read_result(path).summary) == ["Amplified: ERBB2"]
    assert first == scoring.annotate(make_profile("a", whole_genome(*ERBB2)), Options()).genes
    (tmp_path / "own.bed").write_text('chr17\t37800000\t37900000\t=HER"2\nchr17\t100\t200\tBARE\n')
    make_result(tmp_path, "swap", whole_genome(), flags=["swapped"])
    done = hsegcli("annotate", tmp_path, "--genes", tmp_path / "own.bed")
    assert 'Amplified: =HER"2' in done.stdout and "left out swap" in done.stderr
    assert [(gene.gene, gene.call) for gene in read_result(path).genes] == [
        ("BARE", "unknown"),
        ('=HER"2', "amplification"),
    ]
    assert [row["loh"] for row in read_rows(tmp_path / "a.genes.tsv")] == ["unknown", "false"]
    (tmp_path / "a.loci.npy").write_bytes(b"")
    with pytest.raises(HsegError, match="not the loci of this result"):
        annotate(path, genes=tmp_path / "own.bed")


def test_the_terminal_says_when_no_gene_could_be_called(tmp_path, capsys):
    for segments, words in (ERBB2, "give --genome"), (whole_genome(*ERBB2), "Amplified: ERBB2"):
        report(read_result(make_result(tmp_path, "a", segments)).summary)
        assert words in capsys.readouterr().out.splitlines()[-1]


def test_a_result_of_format_1_gets_genes_from_its_segments(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "version_1" / "results", tmp_path / "old")
    path, bed = folder / "subclonal.summary.json", tmp_path / "own.bed"
    bed.write_text("3\t10000000\t10000100\tG\n")
    before = path.read_bytes()
    assert [(gene.gene, gene.call, gene.loci) for gene in annotate(path, genes=bed).genes] == [("G", "loss", None)]
    assert path.read_bytes() == before


@pytest.mark.parametrize("base", [1, 2])
def test_arms_and_the_aneuploidy_score(tmp_path, base):
    summary = read_result(make_result(tmp_path, "a", scarred(base))).summary
    arms = {row["arm"]: (row["call"], row["loh"]) for row in read_rows(tmp_path / "a.arms.tsv")}
    altered = {arm: call for arm, call in arms.items() if call[0] not in ("neutral", "unknown")}
    assert altered == {"3p": ("loss", "true"), "8q": ("gain", "false")}
    assert (summary.scores["aneuploidy"], len(arms), arms["Xq"]) == (2, 39 + 4, ("unknown", "unknown"))


def test_a_mouse_has_its_arms(tmp_path):
    profile = make_profile("a", whole_genome(segment("2", 3 * MB, 180 * MB, 1, 0), build="mm10"))
    assert scoring.annotate(profile, Options(genome="GRCm38")).summary.scores["aneuploidy"] == 1
    assert load_build("mm10").lengths["1"] == 195_471_971


PARTS = st.tuples(st.integers(0, 9), st.integers(1, 15), st.integers(0, 5), st.booleans())


@given(st.lists(PARTS, min_size=1, max_size=10))
def test_a_regions_call_is_the_median_of_its_bases(parts):
    segments, bases = [segment("1", 1, 10_000, 1, 1)], []
    for gap, length, total, sure in parts:
        one = segment("2", len(bases) + gap + 1, len(bases) + gap + length, total, 0, 0.9 if sure else 0.5)
        segments.append(one)
        bases += [None] * gap + [Baseline(2, "XX", True).call(one) if sure else "unknown"] * length
    regions = [Region("2", start + 1, start + 20, "") for start in range(0, 100, 20)]
    found = Regions(Build("toy", {}, {"1": 10_000, "2": 100}, {}), regions).call(Result(Summary(), segments), 0.8)
    for region, call in zip(regions, found.call, strict=True):
        covered = [CALLS.index(base) for base in bases[region.start - 1 : region.end] if base]
        lowest, highest = (sorted(fill if rank == 5 else rank for rank in covered) for fill in (0, 4))
        if len(covered) < 4:
            assert CALLS[call] == "unknown"
            continue
        at_least, at_most = lowest[(len(covered) - 1) // 2], highest[len(covered) // 2]
        could_be = highest[(len(covered) - 1) // 2], lowest[len(covered) // 2]
        undecided = 2 if could_be[0] <= 2 <= could_be[1] else 5
        assert call == (at_least if at_least > 2 else at_most if at_most < 2 else undecided)


def test_a_half_doubled_cohort_shows_no_gains_everywhere(tmp_path):
    for number, base in enumerate((1, 1, 2, 2)):
        make_result(tmp_path, f"T{number}", scarred(base))
    cohort = run_cohort(tmp_path, tmp_path)
    assert [on_arm(cohort, arm) for arm in ("1p", "3p", "8q")] == [{"neutral": 1}, {"loss": 1}, {"gain": 1}]
    assert on_arm(run_cohort(tmp_path, tmp_path, absolute=True), "1p") == {"normal": 0.5, "balanced_gain": 0.5}


def test_samples_without_tumour_stay_out_of_a_cohorts_figures(tmp_path):
    make_result(tmp_path, "T", whole_genome(*ERBB2, *scarred()[2:4]))
    for name in "AB":
        make_result(tmp_path, name, whole_genome(), **NO_TUMOUR)
    (tmp_path / "ages.tsv").write_text("sample\tage\nT\t50\nA\t60\nB\t70\n")
    cohort = run_cohort(tmp_path, tmp_path, covariates=tmp_path / "ages.tsv")
    scores = cohort.table()["hrd_sum"]
    assert scores[1:] == [None, None] and median(filter(None, scores)) == scores[0] > 0
    assert set(read_result(tmp_path / "A.summary.json").summary.scores.values()) == {None}
    assert on_arm(cohort, "3p") == {"loss": 1}
    assert {"gene": "ERBB2", "T": "amplification", "A": "unknown", "B": "unknown"} in read_rows(
        tmp_path / "cohort.genes.tsv"
    )
    assert not cohort.notes and not (tmp_path / "cohort.regression.tsv").exists()
    assert repr(cohort) == "<Cohort of 3: 1 sound, 2 no_tumour_seen>"


def test_a_sample_named_cohort_does_not_lose_its_tables(tmp_path):
    make_result(tmp_path, "cohort", scarred())
    with pytest.raises(HsegError, match="choose another -o"):
        run_cohort(tmp_path, tmp_path)


@pytest.mark.parametrize("base", [1, 2])
def test_adjusted_segments_are_centred_and_so_is_a_mans_x(tmp_path, base):
    path = make_result(tmp_path, "a", [*scarred(base), segment("X", 3 * MB, 150 * MB, base, 0)], sex="XY")
    export(path, "seg", tmp_path / "a.seg", adjusted=True)
    values = {(row["chrom"], row["loc.start"]): float(row["seg.mean"]) for row in read_rows(tmp_path / "a.seg")}
    assert [values[place] for place in (("1", "1"), ("3", "1"), ("X", "3000000"))] == [0, -1, 0]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    past_the_end = segment("22", 1, load_build("hg19").lengths["22"] + 5000, 1, 1)
    make_result(folder, "T 1", whole_genome(*ERBB2, past_the_end, prefix="chr"), probability=0.95)
    make_result(folder, "T_1", [*scarred(2), segment("scaffold", 1, MB, 1, 1)])
    make_result(folder, "flat", whole_genome(), **NO_TUMOUR)
    return folder


def test_gistic_gets_no_gap_overlap_or_unknown_chromosome(results, tmp_path):
    assert export(results, "gistic", tmp_path / "g") == ["left out flat, in which no tumour is seen"]
    rows = [list(row.values()) for row in read_rows(tmp_path / "g")]
    assert {row[1] for row in rows} == set(map(str, range(1, 23)))
    assert [row[2:] for row in rows if row[:2] == ["T 1", "17"]] == [
        ["1", "37400000", "20", "0"],
        ["37400001", "37950000", "20", "2.585"],
        ["37950001", "81000000", "20", "0"],
    ]


def test_a_cbioportal_study(results, tmp_path):
    study = tmp_path / "My study"
    export(results, "cbioportal", study)
    *_, header, first, second = (study / "data_clinical_sample.txt").read_text().splitlines()
    names = [line.split("\t")[1] for line in (first, second)]
    assert header.startswith("PATIENT_ID\tSAMPLE_ID\tVERDICT") and names[0].startswith("T_1-") and names[1] == "T_1"
    calls = {row["Hugo_Symbol"]: [row[name] for name in names] for row in read_rows(study / "data_cna.txt")}
    assert (calls["ERBB2"], calls["AR"]) == (["2", "NA"], ["NA", "NA"])
    lengths = load_build("hg19").lengths
    assert all(int(row["loc.end"]) <= lengths[row["chrom"]] for row in read_rows(study / "data_cna.seg"))
    for path in [*study.glob("meta_*"), study / "case_lists" / "cases_cna.txt"]:
        fields = dict(line.split(": ", 1) for line in path.read_text().splitlines())
        assert fields["cancer_study_identifier"] == "my_study"
        assert (study / fields.get("data_filename", "")).exists()


def test_an_export_of_nothing_or_of_an_unknown_build_is_refused(results, tmp_path):
    with pytest.raises(HsegError, match="no tumour is seen in any"):
        export(results / "flat.summary.json", "scarhrd", tmp_path / "out")
    panel = make_result(tmp_path, "panel", ERBB2)
    assert json.loads(panel.read_text())["genome"] is None
    for form, cause in ("cbioportal", "hg19 or hg38"), ("genes", "annotate --genes"), ("bed", "no format 'bed'"):
        with pytest.raises(HsegError, match=cause):
            export(panel, form, tmp_path / form)


def test_a_stored_result_has_tables_a_picture_and_a_short_repr(results, tmp_path):
    result = read_result(results / "T 1.summary.json")
    assert repr(result) == "<Result of 'T 1': sound, purity 0.7, ploidy 2, probability 0.95, 24 segments>"
    for name in "segments", "genes", "arms":
        table, rows = result.table(name), read_rows(results / f"T 1.{name}.tsv")
        assert (list(table), table["start"]) == (list(rows[0]), [int(row["start"]) for row in rows])
    assert result.table("mutations")["pos"] == result.table("germline")["start"] == []
    figure = result.plot(tmp_path / "a.png")
    assert figure._repr_png_() == (tmp_path / "a.png").read_bytes()
    assert np.asarray(figure.canvas.buffer_rgba()).std() > 10
