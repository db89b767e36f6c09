import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from made_results import MB, make_profile, make_result, segment, whole_genome

from hsegcli.options import Options
from hsegcli.outputs.report.sample import write_sample_report
from hsegcli.outputs.result import write_result
from hsegcli.provenance import describe_run
from hsegcli.results.annotate import annotate
from hsegcli.results.profile import Alternative, Inherited, Landscape

NAME = "</script><img src=x onerror=alert(1)>$title"
QUIET = "gpu", "quic", "background-networking", "component-update", "sync"
EVENTS = [
    segment("8", 1, 100 * MB, 1, 1, loci=20_000),
    segment("8", 128 * MB, 129 * MB, 25, 1),
    segment("8", 130 * MB, 146 * MB, 2, 0, cell_fraction=0.5, other=(1, 0)),
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=[f"--disable-{name}" for name in QUIET])


@pytest.fixture
def visit(browser):
    """Opens a page offline; any error, dialog or request for another file fails the test."""
    page, problems = browser.new_page(viewport={"width": 1400, "height": 1000}, offline=True), []
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or problems.append(request))

    def open_page(path):
        assert path.stat().st_size < 10_000_000
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    page.close()
    assert not problems


def point_at(page, plot, across, down):
    page.locator(plot).scroll_into_view_if_needed()
    box = page.locator(plot).bounding_box()
    page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
    return page.inner_text("#tip")


def test_a_samples_page(hsegcli, visit, tmp_path):
    (source := tmp_path / "it's.csv").touch()
    fit = {
        "probability": 0.6,
        "alternatives": [Alternative(0.54, 4.02, 0.4)],
        "landscape": Landscape([0.5, 0.7], [2.0, 4.0], [[-90, -1], [0, -50]]),
        "qc": {"logr_noise": 0.15},
        "provenance": describe_run(source, Options(sample=NAME, depth_column=3, plot=False)),
    }
    hsegcli("report", make_result(tmp_path, NAME, whole_genome(*EVENTS), **fit), "-o", tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    assert page.inner_text("h1") == NAME
    assert page.inner_text("#cards b >> nth=0") == "doubtful"
    assert "probability 0.60" in page.inner_text("#notices")
    assert "logr noise\n0.15" in page.inner_text("#qc")
    assert page.locator("#landscape .hm").count() == 1
    command = shlex.split(page.inner_text("#fits code"))
    options = ["--sample", NAME, "--depth-column", "3", "--purity", "0.54", "--ploidy", "4.02", "--no-plot", "-o"]
    assert command[:-1] == ["hsegcli", "call", str(source), *options]

    for query, found in (
        ("chr8", 3),
        ("8:128,500,000", 1),
        ("2+0", 1),
        ("1+0", 1),
        ("subclonal", 1),
        ("chr1 loss", 0),
        ("ampl", 1),
    ):
        page.fill("#segments input", query)
        assert page.locator("#segments tbody tr").count() == found, query
    page.fill("#locus", "8:127,000,000-130,000,000")
    page.press("#locus", "Enter")
    page.wait_for_selector("#tracks >> text=Mb of chromosome 8")
    assert "25+1, amplification" in point_at(page, "#tracks", 0.52, 0.5)
    assert page.locator("#tracks .point").count() == 2 * 10  # both signals follow the zoom, two loci a point
    page.mouse.dblclick(700, page.locator("#tracks").bounding_box()["y"] + 100, delay=50)
    page.wait_for_selector("#tracks >> text='chromosome'")


def test_the_page_of_depth_alone_shows_no_allele(visit, tmp_path):
    segments = [one._replace(alleles_known=False) for one in whole_genome(*EVENTS)]
    profile = replace(make_profile("a", segments), germline=[Inherited("2", 5, 900, 1, "deletion", 12)])
    options = Options(plot=False, tracks=False)
    write_sample_report(write_result(annotate(profile, options), tmp_path, options), tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    assert "depth alone" in page.inner_text("#notices")
    assert "LOH" not in page.inner_text("#segments") and "+" not in page.inner_text("#segments table")
    assert "deletion" in page.inner_text("#germline")


def test_a_page_of_format_1(visit, tmp_path):
    write_sample_report(Path(__file__).parent / "version_1/results/subclonal.summary.json", tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    assert page.locator("#segments tbody tr").count() == 25
    assert "log-likelihood" in page.inner_text("#score")


def test_a_refit_of_alignments_starts_from_their_counts(tmp_path):
    for name in ("t.bam", "n.bam", "a.counts.csv.gz"):
        (tmp_path / name).touch()
    provenance = describe_run(tmp_path / "t.bam", Options(normal=tmp_path / "n.bam"))
    path = make_result(tmp_path, "a", whole_genome(), alternatives=[Alternative(0.5, 4, 0.1)], provenance=provenance)
    write_sample_report(path, tmp_path / "a.html")
    command = f"hsegcli call {tmp_path}/a.counts.csv.gz --sample a --purity 0.5 --ploidy 4.0 -o a.fit2"
    assert (tmp_path / "a.html").read_text().count(command) == 1


def test_a_refused_samples_page_says_why(visit, tmp_path):
    path = make_result(tmp_path, "a", whole_genome(), flags=["swapped"], purity=None, ploidy=None)
    write_sample_report(path, tmp_path / "a.html")
    assert "look swapped" in visit(tmp_path / "a.html").inner_text("#notices")


def test_a_cohorts_page(hsegcli, visit, tmp_path):
    make_result(tmp_path, NAME, whole_genome(base=(2, 1)), purity=0.4)
    make_result(tmp_path, "=1+1", whole_genome(*EVENTS))
    make_result(tmp_path, "swap", whole_genome(), flags=["swapped"], purity=None, ploidy=None)
    hsegcli("report", tmp_path, "-o", tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    assert page.locator("#samples td:first-child").all_inner_texts() == [NAME, "=1+1", "swap"]
    assert "50% gain" in point_at(page, "#events", 0.15, 0.3)
    assert point_at(page, "#events", 0.15, 0.76).startswith(f"{NAME}, ploidy 3.00\n1")
    assert NAME[:24] in page.locator("#events .y2tick").all_text_contents()
    page.fill("#samples input", "refused")
    assert page.locator("#samples td:first-child").all_inner_texts() == ["swap"]
