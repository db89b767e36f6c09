"""`call` and its stages through the command, on the example and on real samples."""

import gzip
import json

import pytest
from conftest import ROOT

from hsegcli.api import Options, call, read_result

EXAMPLE = ROOT / "examples/tumour.csv.gz"
HEADER = "Chromosome,Position,Ref,Alt,File1R,File1A,File1E,File1D,File2R,File2A,File2E,File2D\n"


def called(source, out, **options):
    call(source, out, Options(sample="s", plot=False, tracks=False, **options))
    return read_result(out / "s.summary.json")


def share_of(segments, chrom, start, end, test):
    """Of the called bases in a region given in Mb."""
    overlaps = [(min(s.end, end * 1e6) - max(s.start, start * 1e6), s) for s in segments if s.chrom == chrom]
    return sum(size for size, s in overlaps if size > 0 and test(s)) / sum(size for size, _ in overlaps if size > 0)


def contents(folder):
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    summary = json.loads(files.pop("s.summary.json"))
    return files, {name: value for name, value in summary.items() if name != "provenance"}


def test_the_same_bytes_at_every_thread_count(hsegcli, tmp_path):
    for threads in (1, 3):
        hsegcli("call", EXAMPLE, "-o", tmp_path / str(threads), "--sample", "s", "--loci", "--threads", threads)
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


def test_the_stages_give_what_call_gives(hsegcli, tmp_path):
    quick = "--sample", "s", "--no-plot"
    hsegcli("snp-pileup-to-logr", EXAMPLE, "-o", tmp_path / "logr.tsv.gz")
    hsegcli("fit-hseg", tmp_path / "logr.tsv.gz", "-o", tmp_path / "staged", *quick)
    hsegcli("call", EXAMPLE, "-o", tmp_path / "whole", *quick)
    (staged, staged_summary), (whole, summary) = contents(tmp_path / "staged"), contents(tmp_path / "whole")
    assert staged == whole
    assert staged_summary | {"loci": None} == summary | {"loci": None}


def test_a_swapped_pair_exits_3_with_only_a_summary(hsegcli, tmp_path):
    done = hsegcli("call", EXAMPLE, "-o", tmp_path, "--normal-column", 2, "--tumor-column", 1, status=3)
    assert "swapped" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["tumour.summary.json"]


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("call", "", "empty"),
        ("call", "a,b\n1,2\n", "not a known kind"),
        ("snp-pileup-to-logr", HEADER + "1,1000,A,C,50,0,0,0,40,0,0,0\n", "no heterozygous"),
        ("call", HEADER + "".join(f"1,{1000 * i},A,C,25,25,0,0,0,0,0,0\n" for i in range(1, 99)), "no reads"),
        ("call", HEADER + "1,1000,A,C,25,25,0,0,20,20,0,0\n", "usable loci"),
        ("fit-mixhmm", HEADER + "1,1000,A,C,25,25,0,0,20,20,0,0\n", "hsegcli call"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(hsegcli, tmp_path, command, text, cause):
    (tmp_path / "in.csv").write_text(text)
    done = hsegcli(command, tmp_path / "in.csv", "-o", tmp_path / "out", status=1)
    assert cause in done.stderr and "in.csv" in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_depth_limits_follow_the_data_and_facets_filters_do_not(hsegcli, tmp_path):
    rows = [f"1,{100 * i},A,C,{7 + i % 3},7,0,0,{20 * (i % 2)},0,0,0\n" for i in range(1, 101)]
    (tmp_path / "in.csv").write_text(
        HEADER + "".join(rows) + "1,20000,A,C,20,20,0,0,9,9,0,0\n1,20010,A,C,50,0,0,0,9,0,0,0\n"
    )
    for flags, kept in (((), 102), (("--facets-filters",), 1), (("--thin", 10), 11)):
        hsegcli("snp-pileup-to-logr", tmp_path / "in.csv", "-o", tmp_path / "out.tsv.gz", *flags)
        assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).count(b"\n") == kept + 1


def test_the_stomach_exome(shared, tmp_path):
    summary, segments = called(shared / "data/sequencing/stomach.csv.gz", tmp_path)
    assert 0.86 <= summary.purity <= 0.93 and 1.95 <= summary.ploidy <= 2.2 and summary.probability > 0.9
    assert len(segments) <= 60 and (summary.sex, summary.flags) == ("XX", [])
    events = {
        (2, 1, 1): [("1", 0, 30), ("1", 145, 250), ("8", 0, 84), ("8", 120, 150)],
        (2, 0, 1): [("3", 0, 200), ("6", 0, 52)],
        (1, 0, 1): [("4", 2.1, 2.5), ("7", 35, 39), ("X", 0, 160)],
    }
    for state, regions in events.items():
        for region in regions:
            assert share_of(segments, *region, lambda s, state=state: s[3:6] == state) > 0.95, region
    assert share_of(segments, "9", 80, 140, lambda s: s.cell_fraction < 0.6 or s.total == 2) == 1
    assert share_of(segments, "9", 80, 140, lambda s: s.copies > 2.1) == 1  # its depth is raised; its SNPs are balanced


def test_the_panel_against_its_pool(shared, tmp_path):
    summary, segments = called(shared / "data/sequencing/panel.snp_pileup.gz", tmp_path, depth_column=3)
    assert 1.9 < summary.ploidy < 2.3
    expected = [
        (lambda s: s.total == 1, [("6", 90, 170), ("7", 141, 160), ("8", 0, 30)]),
        (lambda s: s.total > 2, [("3", 0, 39), ("6", 10, 45), ("8", 70, 145), ("19", 32, 60)]),
        (lambda s: s.cell_fraction < 0.9, [("11", 80, 130), ("16", 3, 11)]),
        (lambda s: (s.major, s.minor) == (1, 1), [("13", 0, 120), ("19", 0, 20), ("2", 0, 250)]),
    ]
    for test, regions in expected:
        for region in regions:
            assert share_of(segments, *region, test) > 0.85, region


def test_sequenzas_example(shared, tmp_path):
    summary, _ = called(shared / "data/sequencing/example.seqz.txt.gz", tmp_path)
    assert 0.85 <= summary.purity <= 0.93 and 1.7 <= summary.ploidy <= 2.1


def test_penncnvs_deletions(shared, tmp_path):
    _, segments = called(shared / "data/arrays/penncnv_offspring.txt.gz", tmp_path, purity=1.0)
    assert len(segments) <= 40
    deletions = [("3", 3.97467, 4.071644, 1), ("11", 81.18164, 81.194909, 1), ("20", 10.440279, 10.511908, 1)]
    for *region, total in [*deletions, ("11", 55.127597, 55.193702, 0)]:
        assert share_of(segments, *region, lambda s, total=total: s.total == total) == 1


def test_a_final_report_with_its_map(shared, tmp_path):
    arrays = shared / "data/arrays"
    _, segments = called(arrays / "FinalReport1664.txt", tmp_path, pfb=arrays / "SNP_info.csv")
    (stored,) = tmp_path.glob("*.summary.json")
    deleted = [event for event in read_result(stored).germline if event.total == 0]
    assert any(event.chrom == "11" and event.start < 55.15e6 and event.end > 55.19e6 for event in deleted)
    assert share_of(segments, "22", 0, 50, lambda s: s.total == 2) > 0.95
