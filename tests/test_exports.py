import json
import os
import shutil
import subprocess

import pysam
import pytest
from made_results import MB, make_result, read_rows, segment, whole_genome

from hsegcli.cohort.members import open_cohort
from hsegcli.errors import HsegError
from hsegcli.outputs.exports import ascat, multiqc, pyclone, scarhrd, seg, vcf
from hsegcli.outputs.exports.request import Request

EVENTS = [
    segment("1", 1, 10 * MB, 2, 1),
    segment("1", 10 * MB + 1, 20 * MB, 2, 1, cell_fraction=0.5),
    segment("1", 21 * MB, 22 * MB, 0, 0),
    segment("1", 23 * MB, 249 * MB, 1, 1),
    segment("X", 3 * MB, 150 * MB, 1, 0),
]
ODD = '<script>"a",b'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    make_result(out, "=1+1", whole_genome(*EVENTS), sex="XY")
    make_result(out, ODD, whole_genome(prefix="chr"))
    make_result(out, "swap", whole_genome(), flags=["swapped"], purity=None, ploidy=None)
    return out


def run(module, source, out, **settings):
    request = Request(open_cohort([source])[0].members, out, **settings)
    module.export(request)
    return " ".join(request.notes)


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)


def test_seg_says_which_value_it_holds(hsegcli, folder, tmp_path):
    done = hsegcli("export", folder / "=1+1.summary.json", "--format", "seg", "--adjusted", "-o", tmp_path / "a.seg")
    assert "adjusted for purity" in done.stderr
    rows = read_rows(tmp_path / "a.seg")
    assert list(rows[0]) == ["ID", "chrom", "loc.start", "loc.end", "num.mark", "seg.mean"]
    assert list(rows[0].values()) == ["'=1+1", "1", "1", "10000000", "20", "0.585"]
    assert [row["seg.mean"] for row in rows[1:4]] == ["0.3219", "-5", "0"]  # 2.5, 0 and 2 copies
    notes = run(seg, folder, tmp_path / "a.seg")
    assert "not adjusted" in notes and "left out swap" in notes
    rows = read_rows(tmp_path / "a.seg")
    assert float(rows[22]["seg.mean"]) == pytest.approx(EVENTS[0].logr, abs=1e-4)
    assert (rows[0]["ID"], rows[0]["chrom"], rows[22]["chrom"]) == (ODD, "1", "1")


def test_ascat_and_scarhrd_merge_equal_neighbours(folder, tmp_path):
    run(ascat, folder / "=1+1.summary.json", tmp_path / "a")
    assert (tmp_path / "a").read_text().splitlines()[:2] == [
        "sample\tchr\tstartpos\tendpos\tnMajor\tnMinor",
        "'=1+1\t1\t1\t20000000\t2\t1",
    ]
    run(scarhrd, folder / "=1+1.summary.json", tmp_path / "s")
    *first, ploidy = read_rows(tmp_path / "s")[0].values()
    assert (first, float(ploidy)) == (["_1_1", "chr1", "1", "20000000", "3", "2", "1"], pytest.approx(2, abs=0.02))


def test_scarhrd_gets_a_file_for_each_sample_and_names_that_r_can_read(folder, tmp_path):
    assert "one sample a file" in run(scarhrd, folder, tmp_path / "s")
    names = [{row["SampleID"] for row in read_rows(path)} for path in (tmp_path / "s").glob("*.scarhrd.tsv")]
    assert [len(own) for own in names] == [1, 1]
    assert not set("".join(set.union(*names))) & set("'\"#/")
    (tmp_path / "file").touch()
    with pytest.raises(HsegError, match="name a folder"):
        run(scarhrd, folder, tmp_path / "file")


def test_nothing_to_export_writes_no_file(folder, tmp_path):
    with pytest.raises(HsegError, match="nothing to export: swap: swapped"):
        run(ascat, folder / "swap.summary.json", tmp_path / "a")
    assert not list(tmp_path.iterdir())


def test_a_pipe_is_not_replaced(folder, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(HsegError, match="pipe or device"):
        run(ascat, folder, tmp_path / "pipe")


def test_vcf_records(folder, tmp_path):
    run(vcf, folder / "=1+1.summary.json", tmp_path / "a.vcf")
    records = [line.split("\t") for line in (tmp_path / "a.vcf").read_text().splitlines() if line[0] != "#"]
    assert [(row[1], row[4], row[7], row[9].rsplit(":", 4)[0]) for row in (records[1], records[3], records[-1])] == [
        ("10000000", "<CNV>,<CNV>", "END=20000000;SVLEN=10000000,10000000;CN=2,1", "1/2:3:0.5"),
        ("22999999", ".", "END=249000000", "0/0:2:1"),
        ("2999999", ".", "END=150000000", "0:1:1"),
    ]
    with pysam.VariantFile(tmp_path / "a.vcf") as file:
        assert (file.header.contigs["1"].length, len(list(file))) == (249_250_621, len(records))


def test_bcftools_indexes_and_queries_a_cohorts_vcf(folder, tmp_path):
    path = tmp_path / "a.vcf.gz"
    run(vcf, folder, path)
    assert not tool("bcftools", "view", "-Ob", "-o", tmp_path / "a.bcf", path).stderr
    tool("bcftools", "index", path)
    assert tool("bcftools", "query", "-l", path).stdout.split() == [ODD, "=1+1"]
    found = tool("bcftools", "query", "-r", "chr1:21500000", "-f", r"%END[ %CN]\n", path).stdout
    assert found.splitlines() == ["249250621 2 .", "22000000 . 0"]


def test_bedtools_reads_the_bed(folder, tmp_path):
    (tmp_path / "gene.bed").write_text("1\t20999999\t21000000\n")
    found = tool("bedtools", "intersect", "-u", "-a", folder / "=1+1.segments.bed", "-b", tmp_path / "gene.bed")
    assert found.stdout.split("\t")[:4] == ["1", "20999999", "22000000", "homozygous_deletion:0+0"]


def test_multiqc(folder, tmp_path):
    run(multiqc, folder, tmp_path / "a_mqc.json")
    content = json.loads((tmp_path / "a_mqc.json").read_text())
    assert (content["plot_type"], content["data"]["=1+1"]["purity"]) == ("generalstats", 0.7)
    assert content["data"]["swap"]["flags"] == "swapped"
    assert not any("<" in sample for sample in content["data"])


def test_multiqc_itself_reads_the_file(folder, tmp_path):
    run(multiqc, folder, tmp_path / "a_mqc.json")
    tool("multiqc", "--no-version-check", "--no-ai", "--strict", "-o", tmp_path / "out", tmp_path / "a_mqc.json")
    rows = read_rows(tmp_path / "out/multiqc_data/multiqc_general_stats.txt")
    assert len(rows) == 3
    assert [value for row in rows for name, value in row.items() if name.endswith("purity")].count("0.7") == 2


def write_mutations(path, samples, *records):
    lines = [f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {samples}", *records]
    path.write_text("##fileformat=VCFv4.2\n" + "".join(line.replace(" ", "\t") + "\n" for line in lines))
    return path


def test_pyclone_reads_each_callers_counts(folder, tmp_path):
    mutations = write_mutations(
        tmp_path / "m.vcf",
        "TUMOR NORMAL",
        "chr1 5 . A C,G . PASS . GT:AD 0/1:30,10,4 0/0:9,0,0",
        "chr1 6 . A T . . . GT:RD:AD 0/1:21:11 0/0:9:0",
        "chr1 7 . C T . PASS . AU:CU:TU 0,0:22,25:12,13 0,0:9,9:0,0",
        "chrX 4000000 . CA C . PASS . TAR:TIR 23,24:13,14 9,9:0,0",
        "chr1 8 . A T . weak . GT:AD 0/1:3,1 0/0:9,0",
        "chr1 9 . A T . PASS . GT:AD ./.:. 0/0:9,0",
        "chr1 20500000 . A T . PASS . GT:AD 0/1:3,1 0/0:9,0",
        "chr1 21500000 . A T . PASS . GT:AD 0/1:3,1 0/0:9,0",
    )
    notes = run(pyclone, folder / "=1+1.summary.json", tmp_path / "p", mutations=mutations)
    assert [" ".join(row.values()) for row in read_rows(tmp_path / "p")] == [
        "chr1:5:A:C '=1+1 30 10 2 1 2 0.7",
        "chr1:5:A:G '=1+1 30 4 2 1 2 0.7",
        "chr1:6:A:T '=1+1 21 11 2 1 2 0.7",
        "chr1:7:C:T '=1+1 22 12 2 1 2 0.7",
        "chrX:4000000:CA:C '=1+1 23 13 1 0 1 0.7",
    ]
    assert "1 that failed a filter, 1 without read counts, 1 outside every segment, 1 where no copy is left" in notes


def test_pyclone_never_guesses_the_tumours_column(hsegcli, folder, tmp_path):
    mutations = write_mutations(tmp_path / "m.vcf", "A B", "1 5 . A C . PASS . AD 9,0 30,10")
    arguments = "export", folder / "=1+1.summary.json", "--format", "pyclone", "-o", tmp_path / "p"
    hsegcli(*arguments, status=2)
    assert "would replace" in hsegcli(*arguments[:-2], "--mutations", mutations, "-o", mutations, status=1).stderr
    assert "--mutations-sample" in hsegcli(*arguments, "--mutations", mutations, status=1).stderr
    hsegcli(*arguments, "--mutations", mutations, "--vcf-sample", "B")
    assert read_rows(tmp_path / "p")[0]["alt_counts"] == "10"
    write_mutations(mutations, f"=1+1 {ODD}", "1 5 . A C . PASS . AD 9,0 30,10")
    run(pyclone, folder, tmp_path / "p", mutations=mutations)
    assert [(row["sample_id"], row["ref_counts"]) for row in read_rows(tmp_path / "p")] == [(ODD, "30"), ("'=1+1", "9")]
