"""A fit's files, against their formats and against the profile that they were written from."""

import csv
import gzip
import io
import json
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise

import matplotlib
import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_results import segment
from matplotlib.image import imread
from numpy.testing import assert_allclose

from hsegcli.data import Sites
from hsegcli.errors import HsegError
from hsegcli.options import Options
from hsegcli.outputs.columns import format_rows
from hsegcli.outputs.picture import canvas, page
from hsegcli.outputs.result import write_result
from hsegcli.outputs.signal import read_signal
from hsegcli.outputs.tracks import write_wig
from hsegcli.results.assembly import Calls, make_segments
from hsegcli.results.profile import Alternative, Inherited, Landscape, LocusCalls, Profile, Signal, Summary
from hsegcli.results.segments import event_kind
from hsegcli.results.store import read_result, safe_name
from hsegcli.text import write_table

COPIES = np.array([[1, 1], [0, 0], [2, 1], [30, 1], [1, 0]])
QUICK = Options(plot=False, tracks=False)
BASIC = {"segments.tsv", "segments.bed", "loci.npy", "signal.tsv.gz", "summary.json"}
TRACKS = {"cn.wig", "ai.wig", "logr.sgr", "logor.sgr", "logr.bedgraph", "logor.bedgraph"}


def make_profile(kind="logor", size=100, **facts):
    """Five segments of `size` loci, three on chr2 and two on chrX."""
    random, count = np.random.default_rng(0), 5 * size
    sites = Sites(("chr2", "chrX"), np.array([0, 3 * size, count]), np.arange(1, count + 1, dtype=np.int32) * 1000)
    allelic = np.where(np.arange(count) % 2, np.nan, random.random(count)).astype(np.float32)
    signal = Signal(sites, random.normal(size=count).astype(np.float32), allelic, kind)
    subclonal = np.arange(5) == 2
    called = Calls.clonal(COPIES, np.full(5, 0.987654), COPIES.sum(axis=1) + 0.125)._replace(
        other_state=np.where(subclonal[:, None], [2, 2], COPIES),
        cell_fraction=np.where(subclonal, 0.4, 1),
        clone=subclonal.astype(int),
    )
    segments = make_segments(signal, ~np.isnan(allelic), np.arange(6) * size, called)
    fitted = np.array([[0, 0.5], [-2, 0.5], [0.3, 0.4], [3.5, 0], [-0.8, np.nan]])
    b_copies = np.repeat([1, -1, 2, -1, 0], size)

    def calls():
        for _, rows in sites.chromosomes():
            yield LocusCalls(rows, ("A", "AB"), np.tile([0.25, 0.75], (rows.stop - rows.start, 1)), b_copies[rows])

    summary = Summary(**{"sample": "s", "purity": np.float64(0.8), "ploidy": 2.1, "sex": "XY"} | facts)
    return Profile(summary, signal, segments, fitted, calls)


def rows_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


def suffixes(folder):
    return {path.name.removeprefix("s.") for path in folder.iterdir()}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    write_result(make_profile(), out, Options(loci=True, threads=1))
    return out


def test_every_file_is_written_with_the_same_bytes_whatever_the_settings(written, tmp_path):
    assert suffixes(written) == BASIC | TRACKS | {"loci.tsv.gz", "png"}
    with matplotlib.rc_context({"font.size": 30, "figure.facecolor": "black"}):
        write_result(make_profile(), tmp_path, Options(loci=True, threads=3))
    assert [path.name for path in written.iterdir() if path.read_bytes() != (tmp_path / path.name).read_bytes()] == []


def test_a_result_reads_back(written):
    summary, segments = read_result(written / "s.summary.json")
    profile = make_profile()
    assert summary == profile.summary
    assert segments == [s._replace(posterior=0.9877, logr=round(s.logr, 4)) for s in profile.segments]
    assert [row[3:5] for row in rows_of(written / "s.segments.tsv")[:4]] == [
        ["genotype", "total"],
        ["AB", "2"],
        ["none", "0"],
        ["AAB", "3"],
    ]


def test_bed_is_zero_based_bed9(written):
    rows = rows_of(written / "s.segments.bed")
    assert rows[2] == ["chr2", "200999", "300000", "gain:2+1:40%:2+2", "988", ".", "200999", "300000", "238,127,59"]
    assert [row[3] for row in rows[3:]] == ["amplification:30+1", "normal:1+0"]
    if shutil.which("bedtools"):
        merged = subprocess.run(
            ["bedtools", "merge", "-i", written / "s.segments.bed"], capture_output=True, check=True
        )
        assert len(merged.stdout.splitlines()) == 5


def wig_windows(path):
    """Chromosome, first base, last base and value of each block, and the spans and steps in use."""
    track, *blocks = path.read_text().split("fixedStep ")
    assert track.startswith("track type=wiggle_0 ")
    found, spans = [], set()
    for block in blocks:
        declaration, *values = block.splitlines()
        given = dict(pair.split("=") for pair in declaration.split())
        start, (value,) = int(given["start"]), set(values)
        spans |= {given["span"], given["step"]}
        found.append((given["chrom"], start, start + len(values) * int(given["span"]) - 1, float(value)))
    return found, spans


def test_wig_holds_copies_and_imbalance(written):
    assert [block[3] for block in wig_windows(written / "s.cn.wig")[0]] == [2, 0, 3.6, 31, 1]
    assert [block[3] for block in wig_windows(written / "s.ai.wig")[0]] == [0, 0.5, 0.0556, 0.468, 0.5]


@given(st.lists(st.integers(1, 10**4) | st.integers(1, 10**8), min_size=1, max_size=12))
def test_wig_has_one_span_and_no_overlap(tmp_path_factory, lengths):
    path, ends = tmp_path_factory.mktemp("wig") / "w", np.cumsum([0, *lengths]).tolist()
    segments = [segment("1", a + 1, b, n, 0) for n, (a, b) in enumerate(pairwise(ends))]
    write_wig(segments, lambda segment: segment.total, "title", path)
    blocks, (span,) = wig_windows(path)
    assert all(left[2] < right[1] for left, right in pairwise(blocks))
    for _, start, end, value in blocks:
        own = segments[int(value)]
        assert own.start <= start <= min(own.end, own.start + int(span))
        assert abs(end - own.end) < int(span)
    assert {n for n, length in enumerate(lengths) if length >= int(span)} <= {block[3] for block in blocks}


def test_sgr_and_bedgraph_have_each_known_value(written):
    signal = make_profile().signal
    for name, values, step in (("logr", signal.logr, 1), ("logor", signal.allelic, 2)):
        chrom, pos, found = zip(*rows_of(written / f"s.{name}.sgr"), strict=True)
        assert (chrom[0], chrom[-1], list(map(int, pos))) == ("chr2", "chrX", signal.sites.pos[::step].tolist())
        assert_allclose(list(map(float, found)), values[::step], atol=0.00051)
        (header,), *rows = rows_of(written / f"s.{name}.bedgraph")
        assert header.startswith("track type=bedGraph ")
        assert rows == [[c, str(int(p) - 1), p, value] for c, p, value in zip(chrom, pos, found, strict=True)]


def test_loci_have_states_genotypes_and_posteriors(written):
    header, *rows = rows_of(written / "s.loci.tsv.gz")
    assert header == ["chrom", "pos", "logr", "logor", "state", "genotype", "p_A", "p_AB"]
    assert [row[5] for row in rows[::100]] == ["AB", "none", "ABB", "NA", "A"]
    assert (len(rows), rows[499][:2], rows[499][3:]) == (500, ["chrX", "500000"], ["NA", "A", "A", "0.25", "0.75"])


def test_the_binned_signal_is_small_and_keeps_the_segments(tmp_path):
    profile = make_profile("baf", size=50_001)
    binned = read_signal(write_result(profile, tmp_path, QUICK))
    assert (binned.kind, binned.sites.names[0], binned.sites.names[-1]) == ("baf", "chr2", "chrX")
    assert 10_000 < len(binned.sites) < 20_000
    assert_allclose(binned.logr[0], profile.signal.logr[:14].mean(), atol=0.001)
    segment = (binned.sites.pos // 1000 - 1) // 50_001
    assert_allclose(np.column_stack([binned.fitted_logr, binned.fitted_allelic]), profile.fitted[segment], rtol=1e-6)


def test_a_rerun_removes_stale_files_but_not_the_counts(tmp_path):
    (tmp_path / "s.counts.csv.gz").touch()
    extra = {"genes.tsv": lambda path: path.write_text("gene\n")}
    write_result(make_profile(), tmp_path, Options(plot=False, loci=True), extra)
    assert (tmp_path / "s.genes.tsv").read_text() == "gene\n"
    write_result(make_profile(), tmp_path, QUICK)
    assert suffixes(tmp_path) == BASIC | {"counts.csv.gz"}
    path = write_result(replace(make_profile(flags=["swapped"]), segments=[]), tmp_path, Options(), extra)
    assert suffixes(tmp_path) == {"summary.json", "counts.csv.gz"}
    assert read_result(path).segments == []


def test_values_that_json_lacks_do_not_spoil_a_summary(tmp_path):
    landscape = Landscape([0.5], [2.0, 4.0], [[0.0, -np.inf]])
    path = write_result(make_profile(qc={"a": np.nan, "b": 1.0}, aic=np.inf, landscape=landscape), tmp_path, QUICK)
    assert json.loads(path.read_text(), parse_constant=pytest.fail)["aic"] is None
    assert read_result(path).summary.qc == {"b": 1}


@pytest.mark.parametrize(
    ("suffix", "damage", "message"),
    [
        ("summary.json", lambda text: text.replace('version": 2', 'version": 3'), "has format 3"),
        ("summary.json", lambda text: text[:100], "not a summary"),
        ("summary.json", lambda text: "{}", "not a summary"),
        ("segments.tsv", lambda text: text[:-3], "not a whole segments table"),
    ],
)
def test_a_damaged_result_is_refused(tmp_path, suffix, damage, message):
    path, damaged = write_result(make_profile(), tmp_path, QUICK), tmp_path / f"s.{suffix}"
    damaged.write_text(damage(damaged.read_text()))
    with pytest.raises(HsegError, match=message):
        read_result(path)


@given(
    st.text(max_size=300) | st.sampled_from(["../x", "..", "/x", "<script>", "=1+1", "-rf", "a/b", 'a"b', "é" * 200])
)
def test_any_sample_name_stays_text_inside_the_folder(tmp_path_factory, name):
    top = tmp_path_factory.mktemp("names")
    path = write_result(make_profile(size=2, sample=name), top / "out", QUICK)
    assert {file.parent for file in top.rglob("*") if file.is_file()} == {top / "out"}
    assert read_result(path).summary.sample == name
    assert path.name[0] not in ".-"
    assert safe_name(name) != safe_name(name.replace("/", "_")) or "/" not in name


def test_tables_keep_text_as_text(tmp_path):
    write_table(tmp_path / "t", ["=a"], [["=1+1", " @x", "-2+3", 'a\t"b"\nc', "-1.5", -0.0, None, np.nan, np.True_]])
    assert rows_of(tmp_path / "t") == [["'=a"], ["'=1+1", "' @x", "'-2+3", 'a "b" c', "-1.5", "0", "NA", "NA", "true"]]


@pytest.mark.parametrize(
    ("chrom", "sex", "kinds"),
    [
        ("1", "XY", "homozygous_deletion loss neutral_loh normal gain_loh balanced_gain amplification"),
        ("X", "XY", "homozygous_deletion normal gain normal gain balanced_gain amplification"),
    ],
)
def test_events_are_judged_against_the_germline(chrom, sex, kinds):
    copies = (0, 0), (1, 0), (2, 0), (1, 1), (3, 0), (2, 2), (6, 1)
    assert [event_kind(segment(chrom, 1, 2, *pair), sex) for pair in copies] == kinds.split()


@pytest.mark.parametrize("kind", ["logor", "baf"])
def test_the_picture_says_when_a_fit_is_a_toss_up(tmp_path, monkeypatch, kind):
    figures, real = [], canvas.Figure
    monkeypatch.setattr(canvas, "Figure", lambda *given, **named: figures.append(real(*given, **named)) or figures[-1])
    landscape = Landscape([0.4, 0.8], [2.0, 4.0], [[-9.0, -0.5], [0.0, -np.inf]])
    rivals = [Alternative(0.4, 4.2, 0.4)]
    profile = make_profile(kind, sample=r"$\nope$ 腫", probability=0.6, alternatives=rivals, landscape=landscape)
    sure = replace(profile, summary=msgspec.structs.replace(profile.summary, probability=0.95))
    for each in (profile, sure):
        page.write_picture(each, tmp_path / "p.png")
    words = [" ".join(text.get_text() for text in figure.findobj(matplotlib.text.Text)) for figure in figures]
    assert ["purity 0.40, ploidy 4.20" in text for text in words] == [True, False]
    assert [("doubtful" in text, "sound" in text) for text in words] == [(True, False), (False, True)]
    assert "30+1" in words[0]
    assert "40%" in words[0]
    drawn = np.asarray(figures[1].canvas.buffer_rgba())[:, :, :3]
    assert np.array_equal(np.rint(255 * imread(io.BytesIO((tmp_path / "p.png").read_bytes()))), drawn)


def test_the_picture_of_depth_alone_shows_totals_and_inherited_events(tmp_path, monkeypatch):
    figures, real = [], canvas.Figure
    monkeypatch.setattr(canvas, "Figure", lambda *given, **named: figures.append(real(*given, **named)) or figures[-1])
    profile = make_profile(alleles_known=False, landscape=Landscape([0.1, 0.2, 1], [2.0], [[-3.0], [0.0], [-1e9]]))
    profile = replace(
        profile,
        signal=profile.signal._replace(allelic=np.full(500, np.nan, np.float32)),
        segments=[one._replace(alleles_known=False, hets=0) for one in profile.segments],
        germline=[Inherited("chr2", 1000, 9000, 1, "deletion", 9)],
    )
    page.write_picture(profile, tmp_path / "p.png")
    words = {text.get_text() for text in figures[0].findobj(matplotlib.text.Text)}
    assert {"No usable SNP", "Total copies", "31", "inherited"} <= words
    assert not {"30+1", "major allele", "copy-neutral LOH"} & words


def test_any_number_is_written_so_that_it_reads_back():
    bits = np.random.default_rng(0).integers(-(2**31), 2**31, 50_000).astype(np.int32)
    bits[:2] = -(2**31), 2**31 - 1
    reals = np.where(np.isnan(bits.view(np.float32)), np.float32(np.inf), bits.view(np.float32))
    whole, real = zip(*map(bytes.split, format_rows([bits, reals]).splitlines()), strict=True)
    assert list(map(int, whole)) == bits.tolist()
    assert np.array_equal(np.array(list(map(float, real)), np.float32), reals)
    assert format_rows([np.array([0.1, -0.0, -12.005, np.nan, 1e-6])]) == b"0.1\n0\n-12.005\nNA\n0.000001\n"
