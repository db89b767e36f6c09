"""`annotate -o` gives back the user's VCF or MAF with the table's answers, and with nothing lost."""

import csv
import io
import shutil
import subprocess

import pysam
import pytest
from click.testing import CliRunner
from made_results import MB, make_result, read_rows, segment, whole_genome
from tables import VCF

from hsegcli.cli.annotate import command
from hsegcli.errors import HsegError
from hsegcli.outputs.annotated_calls import FIELDS

MAF = "Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2 t_ref_count t_alt_count Tumor_Sample_Barcode Note"
META = [
    "##fileformat=VCFv4.2",
    "##contig=<ID=1>",
    "##contig=<ID=2>",
    '##FILTER=<ID=weak,Description="Weak">',
    '##INFO=<ID=X,Number=1,Type=String,Description="Any">',
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
    '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads">',
    '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">',
]
RECORDS = [
    "1 5000000 rs1 C T,G 50 PASS X=é GT:AD:DP 0/0:90,0,0:90 0/1:30,70,12:112 0/1:65,35,0:100",
    "1 6000000 . C T . weak . GT:AD:DP 0/0:90,0 0/1:30,2 .",
    "2 7000000 . C . . PASS . GT:AD 0/0:90 0/0:50 0/0:50",
    "2 8000000 . CA C . PASS . GT:AD:DP 0/0:90,0:90 0/1:65,35 0/1:88,12:100",
]


@pytest.fixture
def results(tmp_path):
    make_result(tmp_path / "results", "A", whole_genome(segment("1", 1, 249 * MB, 2, 0)))
    make_result(tmp_path / "results", "B", whole_genome())
    return tmp_path / "results"


def annotate(results, source, out):
    arguments = results, "--mutations", source, "-o", out
    assert CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
    return out


def answers(results, sample):
    return [[row[name] for name in FIELDS] for row in read_rows(results / f"{sample}.mutations.tsv")]


@pytest.fixture
def calls(write):
    return write(*META, f"{VCF} NORMAL A B", *RECORDS, name="calls.vcf")


def test_a_vcf_gains_each_tumours_answers_for_each_allele(results, calls, tmp_path):
    out = annotate(results, calls, tmp_path / "out.vcf.gz")
    pysam.tabix_index(str(out), preset="vcf")
    with pysam.VariantFile(str(out)) as file:
        records = [record for record in file if record.alts]
    assert records[0].samples["A"]["HSEG_MULTIPLICITY"] == (2, 1) and records[0].samples["A"]["AD"] == (30, 70, 12)
    spelled = {"NA": ".", "true": "1", "false": "0"}
    for sample in "AB":
        columns = ([record.samples[sample][f"HSEG_{name.upper()}"] for name in FIELDS] for record in records)
        found = [row for values in columns for row in zip(*values, strict=True)]
        texts = [
            [value if isinstance(value, str) else "." if value is None else f"{value:g}" for value in row]
            for row in found
        ]
        wanted = [[spelled.get(cell, cell) for cell in row] for row in answers(results, sample)]
        assert texts == wanted[:3] + wanted[4:]


def test_annotating_again_changes_nothing_and_one_at_a_time_is_the_same(results, calls, tmp_path):
    both = annotate(results, calls, tmp_path / "both.vcf")
    first = annotate(results / "A.summary.json", calls, tmp_path / "first.vcf")
    second = annotate(results / "B.summary.json", first, tmp_path / "second.vcf")
    assert first.read_bytes() != both.read_bytes() == second.read_bytes()
    assert annotate(results, both, tmp_path / "again.vcf").read_bytes() == both.read_bytes()


@pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
def test_bcftools_gets_the_original_back(results, calls, tmp_path):
    def run(*words):
        done = subprocess.run(["bcftools", *words, "--no-version"], capture_output=True, check=True)
        assert b"[W::" not in done.stderr
        return done.stdout

    out = annotate(results, calls, tmp_path / "out.vcf")
    keys = ",".join(f"FORMAT/HSEG_{name.upper()}" for name in FIELDS)
    assert run("annotate", "-x", keys, out) == run("view", calls)
    assert run("norm", "-m-", out).count(b"HSEG_MAJOR:") == 4


@pytest.mark.parametrize(("separator", "ending"), [("\t", "\n"), (",", "\r\n")])
def test_a_cohorts_maf_keeps_every_byte(results, tmp_path, separator, ending):
    rows = [
        '1 5000000 C T 30 70 A 5"UTR',
        '2 6000000 - A 65 35 B "two\nlines"',
        "2 7000000 C T 9 9 C ",
        "#note",
        "",
        MAF,
    ]
    lines = [line.replace(" ", separator) for line in ["#version", MAF, *rows, "1 9000000 C T . . A é"]]
    source = tmp_path / "cohort.maf"
    source.write_bytes("".join(line + ending for line in lines).encode())
    out = annotate(results, source, tmp_path / "out.maf")
    (first, last), (other,), titles = answers(results, "A"), answers(results, "B"), [f"hseg_{name}" for name in FIELDS]
    added = [], titles, first, other, ["NA"] * 8 + ["no_result"], [], [], titles, last
    wanted = "".join(separator.join([line, *cells]) + ending for line, cells in zip(lines, added, strict=True))
    assert out.read_bytes().decode() == wanted and first[2] == "2"
    assert annotate(results / "B.summary.json", out, tmp_path / "again.maf").read_bytes() == out.read_bytes()


@pytest.mark.parametrize(("header", "row"), [(" ", ""), ("", " "), (" ", " ")])
def test_a_last_separator_does_not_shift_the_new_columns(results, write, tmp_path, header, row):
    source = write(MAF + header, f"1 5000000 C T 30 70 A x{row}")
    text = annotate(results / "A.summary.json", source, tmp_path / "out.maf").read_text()
    (found,) = csv.DictReader(io.StringIO(text), delimiter="\t")
    assert (found["Note"], found["hseg_major"], found["hseg_reason"]) == ("x", "2", "NA")


def test_a_file_without_calls_is_given_back(results, write, tmp_path):
    out = annotate(results / "A.summary.json", write(*META, f"{VCF} NORMAL A"), tmp_path / "out.vcf")
    assert out.read_text().count("\n") == len(META) + len(FIELDS) + 1


@pytest.mark.parametrize(("name", "message"), [("calls.vcf", "would replace"), ("out.maf.gz", "given back as one")])
def test_a_wrong_output_is_refused_before_any_work(results, calls, tmp_path, name, message):
    with pytest.raises(HsegError, match=message):
        annotate(results, calls, tmp_path / name)
    assert not list(results.glob("*.mutations.tsv"))


def test_values_without_a_key_are_refused_and_not_dropped(results, write, tmp_path):
    with pytest.raises(HsegError, match=r"line 2: .*surplus values"):
        annotate(results, write(f"{VCF} A", "1 5000000 . C T . . . AD 30,70:100"), tmp_path / "out.vcf")
    assert not (tmp_path / "out.vcf").exists()
