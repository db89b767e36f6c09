import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from browsers import (
    axis_range,
    drag,
    go_back,
    go_to,
    launched,
    marked_share,
    open_sample,
    opened,
    point_at,
    search,
    spot,
)
from made_results import MB, make_mutations, make_patient, make_profile, make_result, segment, whole_genome

from hsegcli.cohort import report
from hsegcli.cohort.members import Member, open_cohort
from hsegcli.options import Options
from hsegcli.outputs.report.sample import Room, describe_sample, write_sample_report
from hsegcli.outputs.result import write_result
from hsegcli.provenance import describe_run
from hsegcli.results.annotate import annotate
from hsegcli.results.profile import Alternative, Inherited, Landscape, Review
from hsegcli.results.store import read_result

NAME = "</script><img src=x onerror=alert(1)><b>$title"
BARCODE = "TCGA-A1-A0SD-01A-11D-A10Y-09"
EVENTS = [
    segment("3", 1, 100 * MB, 2, 0, loci=200),
    segment("8", 1, 100 * MB, 1, 1, loci=600),
    segment("8", 128_700_000, 128_800_000, 25, 1, loci=100),  # MYC
    segment("8", 130 * MB, 146 * MB, 2, 1, cell_fraction=0.4),
    segment("9", 1, 21 * MB, 1, 1),
    segment("9", 21_960_000, 22_000_000, 0, 0, loci=2)._replace(logr=-3.3),  # CDKN2A
    segment("9", 23 * MB, 140 * MB, 1, 0),
]
FORCED = {"flags": ["manual_fit"], "probability": 0.00002, "reviews": [Review("<b>me", "2026-01-02", NAME, 0.5, 4)]}
ONE_BROWSER = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
QUIET = Options(plot=False, tracks=False)


@pytest.fixture(scope="module")
def driver():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(driver, request):
    with launched(driver, request.param) as browser:
        yield browser


@pytest.fixture(scope="module")
def sample_file(tmp_path_factory):
    """A forced fit with mutations, and with markup wherever a user may write."""
    folder = tmp_path_factory.mktemp("it's")
    (folder / "a.csv").touch()
    genes = "8 128748314 128753680 MYC\n9 21967750 21995300 CDKN2A\n3 1 900000 <i>G\nY 1 9 SRY\n1 5000 6000 FAR\n"
    (folder / "genes.bed").write_text(genes.replace(" ", "\t"))
    fit = {
        "alternatives": [Alternative(0.54, 4.02, 0.9)],
        "landscape": Landscape([0.5, 0.7], [2.0, 4.0], [[-90, -1], [0, -50]]),
        "qc": {"logr_noise": 0.15},
        "provenance": describe_run(folder / "a.csv", QUIET),
    }
    profile = replace(make_profile(NAME, whole_genome(*EVENTS), **fit, **FORCED), mutations=make_mutations())
    path = write_result(annotate(profile, Options(genes=folder / "genes.bed")), folder, QUIET)
    write_sample_report(path, folder / "a.html")
    return folder / "a.html"


@pytest.fixture(scope="module")
def sample(browser, sample_file):
    with opened(browser, sample_file) as page:
        yield page


def test_a_forced_fit_says_so_at_the_top(sample, sample_file):
    assert sample.inner_text("h1") == NAME
    verdict = sample.inner_text(".verdict")
    assert verdict.startswith("forced fit") and "<b>me" in verdict and NAME in verdict and "0.00002" in verdict
    assert sample.locator(".verdict").bounding_box()["y"] < 100
    assert "1, forced" in sample.inner_text(".fit >> nth=0") and "0.00002" in sample.inner_text(".fit >> nth=0")
    (result,) = sample_file.parent.glob("*.summary.json")
    assert shlex.split(sample.inner_text(".fits code")) == ["hsegcli", "refit", str(result), "--fit", "2"]
    assert sample.locator(".landscape .hm").count() == 1
    assert "logR noise\n0.15" in sample.inner_text(".quality")


def test_search_finds_what_the_page_shows(sample):
    for query, chromosomes in {
        "copy-neutral LOH": "3",
        "Copy neutral loh": "3",
        "amplifications": "8",
        "homozygous deletions": "9",
        "losses on chromosome 9": "9",
        "chr8": "888",
        "8q24": "88",
        "9p": "999",
        "myc, CDKN2A": "89",
        "8: 128.75 Mb": "8",
        "chr8:128,750,000 – 131,000,000": "88",
        "8:128-131Mb": "88",
        "2+1": "8",
        "subclonal": "8",
        "128,700,000": "8",
    }.items():
        assert search(sample, ".segments", query) == (list(chromosomes), ""), query
    assert search(sample, ".genes", "amplified")[0] == ["MYC"]
    assert search(sample, ".genes", "copy-neutral LOH")[0] == ["<i>G"]
    assert search(sample, ".arms", "loss")[0] == ["9q", "9p"]  # the furthest from the base first


def test_search_says_why_it_finds_nothing(sample):
    for query, why in {
        "5+1": "No segment has “5+1”",  # though one has 25+1
        "balanced gains": "No segment has “balanced”",
        "amplification 9": "finds 1 segment, but none at chromosome 9",
        "loss amplification": "at once",
        "SRY": "Nothing was measured on chromosome Y",
        "25": "",
        "8:999,000,000": "has 146,364,022 bases",
        "8q99": "no 8q99",
        "NOPE1(": "The page knows 5 genes",
    }.items():
        found, note = search(sample, ".segments", query)
        assert why in note and bool(found) == (not why), query
    found, note = search(sample, ".segments", "8:110,000,000")
    assert found == ["8", "8"] and "in no segment" in note
    assert "in no segment" in go_to(sample, "8:110,000,000")
    assert go_to(sample, "far").startswith("FAR: unknown · no locus")


def test_one_locus_is_in_the_singular(sample):
    assert " · 1 locus · " in go_to(sample, "<i>G")
    assert " · 6 loci · " in go_to(sample, "MYC")


def test_a_picked_event_fills_the_view_at_its_true_height(sample):
    sample.click(".places >> text=All")
    assert "▼-3.3" in sample.locator(".genome .textpoint").all_text_contents()
    search(sample, ".segments", "homozygous deletion")
    sample.click(".segments tbody tr")
    assert marked_share(sample) > 0.7
    assert "0+0, homozygous deletion" in point_at(sample, 1, 0.5)
    heights = sample.eval_on_selector(".plot", "plot => plot.data.find(t => t.yaxis === 'y2' && t.marker).y")
    assert heights == pytest.approx([-3.3, -3.3], abs=0.4)
    assert axis_range(sample, "yaxis2")[0] < min(heights)
    assert {"9p", "9p21.3", "CDKN2A"} <= {*sample.locator(".genome .textpoint").all_text_contents()}
    assert go_to(sample, "MYC").startswith("MYC: amplification · 25+1")
    assert marked_share(sample) > 0.7 and axis_range(sample, "yaxis4")[1] > 25


def test_dragging_zooms_or_pans(sample):
    sample.click(".places >> text=All")
    whole = axis_range(sample)
    start, end = drag(sample, 0.4, 0.5)
    assert (start, end) == pytest.approx((0.4 * whole[1], 0.5 * whole[1]), rel=0.01)
    sample.click("text=Drag pans")
    for moved in (0.25, 0.5):  # the second drag, too
        shift = moved * (end - start)
        assert drag(sample, 0.5, 0.25) == pytest.approx([start + shift, end + shift], rel=0.002)
    sample.click("text=Drag pans")
    sample.press(".genome .plot", "0")
    assert axis_range(sample) == whole


@ONE_BROWSER  # Firefox saves it too, but playwright reports no download
def test_a_plot_is_saved_as_a_picture(browser, sample_file):
    with opened(browser, sample_file) as page:
        with page.expect_download() as download:
            page.click(".genome .modebar-btn")
        assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_the_keyboard_does_it_all(sample):
    search(sample, ".genes", "")
    for key in ("Tab", "Enter"):
        sample.keyboard.press(key)
    assert search(sample, ".genes", "")[0] == ["<i>G", "CDKN2A", "FAR", "MYC", "SRY"]
    assert sample.locator(".genes canvas").count() == 4  # nothing was measured on Y
    sample.focus(".genes th:last-child button")
    for key in ("Tab", "ArrowDown", "Enter"):
        sample.keyboard.press(key)
    assert sample.inner_text(".status").startswith("CDKN2A: homozygous deletion")
    start, end = axis_range(sample)
    for key in ("ArrowRight", "-", "Escape"):
        sample.keyboard.press(key)
    assert axis_range(sample) == pytest.approx([start - (end - start) / 4, end + 3 * (end - start) / 4], abs=1)
    assert sample.inner_text(":focus td >> nth=0") == "CDKN2A"
    assert go_to(sample, "LOH").startswith("1 of 3")
    sample.keyboard.press("Enter")
    assert sample.inner_text(".status").startswith("2 of 3")


def test_mutations_stand_against_the_predicted_peaks(sample):
    plot = sample.eval_on_selector(".fractions .plot", "plot => [plot.data.map(t => t.y), plot.layout.shapes]")
    assert [sum(counts) for counts in plot[0]] == [3, 1]
    assert [line["x0"] for line in plot[1]] == pytest.approx([0.35, 0.35, 0.7])  # 1+1, then 2+0, at a purity of 0.7


@pytest.fixture(scope="module")
def cohort_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    make_result(folder, NAME, whole_genome(base=(2, 1)), purity=0.4, probability=0.6)
    make_result(folder, BARCODE, whole_genome(*EVENTS), **FORCED)
    make_result(folder, "swap", whole_genome(), flags=["swapped"], purity=None, ploidy=None)
    make_result(folder, "flat", whole_genome(), flags=["purity_not_estimable"], purity=None)
    segments = [one._replace(alleles_known=False) for one in whole_genome(*EVENTS[:4])]
    depth = replace(make_profile("depth", segments, purity=0.9), germline=[Inherited("2", 5, 900, 1, "deletion", 12)])
    write_result(annotate(depth, QUIET), folder, QUIET)
    cohort, _ = open_cohort([folder])
    cohort.members.append(Member("lost", failure="its disk <b>broke", covariates={"column": "<H12>"}))
    report.write_cohort_report(cohort, [], folder / "a.html")
    return folder / "a.html"


@pytest.fixture(scope="module")
def cohort(browser, cohort_file):
    with opened(browser, cohort_file) as page:
        yield page


def test_a_cohort_counts_and_marks_its_doubtful_samples(cohort):
    verdict = cohort.inner_text(".verdict")
    assert verdict.startswith("1 of 6 doubtful")
    assert "1 doubtful, 1 forced fit, 1 refused, 1 failed, 1 no tumour seen, 1 sound" in verdict
    assert search(cohort, ".samples", "")[0] == [NAME, BARCODE, "swap", "lost", "flat", "depth"]
    assert f"! {BARCODE}" in cohort.locator(".genome .y3tick").all_text_contents()
    lefts = "plot => [plot, ...plot.querySelectorAll('.y3tick')].map(one => one.getBoundingClientRect().left)"
    edge, *labels = cohort.eval_on_selector(".genome .plot", lefts)
    assert min(labels) >= edge  # none is cut off
    assert "33% loss" in point_at(cohort, 1, 0.02)
    assert search(cohort, ".samples", "<H12>")[0] == ["lost"]
    assert search(cohort, ".samples", "cdkn2a")[0] == search(cohort, ".samples", "0SD")[0] == [BARCODE]
    cohort.click("button >> text='1 doubtful'")
    assert cohort.locator(".genome .y3tick").count() == cohort.locator(".samples tbody tr").count() == 1
    search(cohort, ".samples", "")
    assert search(cohort, ".arms", "")[0][:3] == ["3p", "9p", "9q"]
    assert search(cohort, ".genes", "")[0][:2] == ["MYC", "CDKN2A"]


def test_a_cell_a_point_or_a_row_opens_its_sample(cohort):
    assert go_to(cohort, "MYC").startswith("MYC: amplification in 100%")
    assert point_at(cohort, 2, 0.5, 0.9).endswith("MYC: unknown")
    name = point_at(cohort, 2, 0.5, 0.1).split("\n")[0]
    cohort.mouse.click(*spot(cohort, 2, 0.5, 0.1))
    assert open_sample(cohort) == name
    assert cohort.inner_text("#profile .status").startswith("MYC: amplification")
    go_back(cohort)

    cohort.locator(".distributions .scatterlayer .point >> nth=0").click(force=True)
    assert open_sample(cohort) == "depth"
    assert "depth alone" in cohort.inner_text("#profile .verdict")
    assert "+" not in cohort.inner_text("#profile .segments table")
    assert "deletion" in cohort.inner_text("#profile .events")
    go_back(cohort)

    cohort.press(".samples tbody tr >> nth=2", "Enter")
    assert open_sample(cohort) == "swap" and "look swapped" in cohort.inner_text("#profile .verdict")
    cohort.click("text=Next")
    cohort.wait_for_selector("#profile .verdict >> text=its disk <b>broke")
    cohort.go_back()
    cohort.wait_for_selector("#main h1")
    assert cohort.inner_text(":focus td >> nth=0") == "swap"


@ONE_BROWSER
def test_a_patients_page(browser, hsegcli, tmp_path):
    hsegcli("report", make_patient(tmp_path, NAME, BARCODE, **FORCED), "-o", tmp_path / "a.html")
    with opened(browser, tmp_path / "a.html") as page:
        verdict = page.inner_text(".verdict")
        assert verdict.startswith("1 of 3 forced fit") and "stranger is not aligned: it is another person's" in verdict
        assert f"{BARCODE} has been fitted again" in verdict and verdict.count("fitted again") == 1
        assert search(page, ".segments", "mirrored")[0] == ["3"]
        assert go_to(page, "MYC").endswith(
            f"{NAME} – · {BARCODE} 3+1 in 40% · not phased: A is each sample's major allele"
        )
        assert go_to(page, "mirrored").endswith(f"{NAME} 2+0 · {BARCODE} 0+2")
        ends = page.eval_on_selector(".tree .plot", "plot => plot.data[2].x")
        assert ends == [2, 4] and NAME in page.locator(".tree .textpoint").all_text_contents()
        page.mouse.click(*spot(page, 3, 0.5))
        assert open_sample(page) == BARCODE and "2+0, copy-neutral LOH" in page.inner_text("#profile .status")


@ONE_BROWSER
def test_a_page_of_format_1(browser, tmp_path):
    write_sample_report(Path(__file__).parent / "version_1/results/subclonal.summary.json", tmp_path / "a.html")
    with opened(browser, tmp_path / "a.html") as page:
        assert page.locator(".segments tbody tr").count() == 25
        assert "Log-likelihood" in page.inner_text(".landscape")


def test_a_small_profile_keeps_its_focal_events(tmp_path):
    result = read_result(make_result(tmp_path, "a", whole_genome(*EVENTS)))
    logr = describe_sample(result, None, Room(points=50))["logr"]
    assert len(logr["steps"]) < 100
    assert min(logr["hundredths"]) == pytest.approx(-330, abs=25)
