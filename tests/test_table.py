"""The table opener: files as people save them give the clean result, or a line that names the cause."""

import gzip
import os

import numpy as np
import pysam
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsegcli.errors import HsegError
from hsegcli.inputs import _counts, arrow, blocks
from hsegcli.inputs.columns import Column, Reader
from hsegcli.inputs.markers import name_keys
from hsegcli.inputs.table import open_table

KNOWN = ("chrom", "pos", "logr")
POSITIONS = [1_000_000 * row for row in range(1, 121)]
VALUES = [(row * 37 % 200 - 100) / 64 for row in range(120)]
LINES = ["chrom\tpos\tlogr", *(f"1\t{pos}\t{value:.6f}" for pos, value in zip(POSITIONS, VALUES, strict=True))]
CLEAN = "\n".join(LINES) + "\n"


def each_line(change):
    return "".join(change(line) + "\n" for line in LINES)


def with_positions(spell):
    return LINES[0] + "\n" + "".join(f"1\t{spell(p)}\t{v}\n" for p, v in zip(POSITIONS, VALUES, strict=True))


VARIANTS = {
    "clean": CLEAN,
    "commas": CLEAN.replace("\t", ","),
    "commas and spaces": CLEAN.replace("\t", ", "),
    "decimal commas": CLEAN.replace(".", ","),
    "semicolons": CLEAN.replace("\t", ";").replace(".", ","),
    "aligned": each_line(lambda line: "".join(field.rjust(12) for field in line.split())),
    "quoted": each_line(lambda line: ",".join(f'"{field}"' for field in line.split())),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "capitals": CLEAN.upper(),
    "titles": "Table of chrom and pos\n\n# made today\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\t\t\n\n", 40) + "\n\n",
    "comment": CLEAN + "#1\t5\t0.5\n# the end\n",
    "concatenated": "\n".join([*LINES[:60], LINES[0], *LINES[60:]]) + "\n",
    "trailing separator": each_line(lambda line: line + "\t"),
    "trailing separator on rows": CLEAN.replace("\n", "\t\n").replace("logr\t", "logr"),
    "R's row numbers": LINES[0] + "\n" + "".join(f'"{n}"\t{line}\n' for n, line in enumerate(LINES[1:], 1)),
    "exponents": with_positions("{:.2e}".format),
    "thousands": with_positions("{:,}".format),
    "typeset minus": CLEAN.replace("-", "−"),
    "no last line break": CLEAN.rstrip(),
}


def read(path, threads=1):
    table = open_table(path, KNOWN)
    kinds = zip(KNOWN, ("label", "position", "real"), strict=True)
    reader = Reader(table, {name: Column(table.require(name), kind) for name, kind in kinds}, threads)
    return reader.read(), reader.labels["chrom"]


@pytest.mark.parametrize(("block", "threads"), [(1 << 20, 1), (61, 2)])
@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_result(tmp_path, monkeypatch, variant, block, threads):
    monkeypatch.setattr(blocks, "BLOCK", block)
    path = tmp_path / "table"
    path.write_bytes(VARIANTS[variant].encode())
    columns, labels = read(path, threads)
    assert (list(labels), columns["pos"].tolist(), columns["logr"].tolist()) == (["1"], POSITIONS, VALUES)
    table = open_table(path, KNOWN)
    assert [table.whole(row, table.require("pos")) for row in table.rows()] == POSITIONS


@pytest.mark.parametrize("word", ["", "NA", "nan", "NaN", "n/a", "#N/A", ".", "null", " NA "])
def test_missing_values_are_nan(tmp_path, word):
    (tmp_path / "t").write_text(f"{CLEAN}1\t7\t{word}\n")
    assert np.isnan(read(tmp_path / "t")[0]["logr"]).tolist() == [False] * 120 + [True]


@pytest.mark.parametrize("block", [1 << 20, 100])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1\t5\tlow", "logr is 'low' but must be a number"),
        ("1\t5.5\t0", "pos is 5.5 but must be a whole number"),
        ("1\t-5\t0", "pos is -5 but"),
        ("1\t3000000000\t0", "pos is 3000000000 but"),
        ("1\tNA\t0", "pos is missing"),
        ("1\t5", "2 fields where the table has 3"),
        ("1\t5\t0\t0", "4 fields where the table has 3"),
        ('"1\t5\t0', "a quoted field is not closed"),
        ("\udce9\t5\t0", "this is not UTF-8"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, monkeypatch, row, message, block):
    monkeypatch.setattr(blocks, "BLOCK", block)
    lines = ["title", *LINES[:30], "", *LINES[30:70], row, *LINES[70:], ""]
    (tmp_path / "t").write_bytes("\n".join(lines).encode(errors="surrogateescape"))
    with pytest.raises(HsegError, match=f"t, line 73: {message}"):
        read(tmp_path / "t")


@given(st.integers(3, len(LINES[-1]) - 1))
def test_a_plain_file_cut_in_a_row_is_refused(tmp_path_factory, lost):
    path = tmp_path_factory.mktemp("cut") / "t"
    path.write_text(CLEAN[: 1 - lost])
    with pytest.raises(HsegError, match=r"line 121: .*cut short"):
        read(path)


@pytest.mark.parametrize("rows", ["", "1\t1.000.000\t0\n"])
def test_a_point_that_may_group_thousands_is_not_guessed_at(tmp_path, rows):
    (tmp_path / "t").write_text(f"{LINES[0]}\n1\t100.000\t0\n{rows}")
    with pytest.raises(HsegError, match=r"line 2: pos is 100\.000 but"):
        read(tmp_path / "t")


def test_gzip_and_bgzf_are_read_whole_or_refused(tmp_path):
    (tmp_path / "plain").write_text(CLEAN)
    pysam.tabix_compress(str(tmp_path / "plain"), str(tmp_path / "bgzf"))
    packed, path = gzip.compress(CLEAN.encode()), tmp_path / "t"
    for whole in (packed, (tmp_path / "bgzf").read_bytes()):
        path.write_bytes(whole)
        assert read(path)[0]["logr"].tolist() == VALUES
        for damaged in (whole[:-28], whole[:-1], whole[:5], whole[:200] + b"\xff" + whole[201:]):
            path.write_bytes(damaged)
            with pytest.raises(HsegError, match="cut short or damaged"):
                read(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"chrom\tpos\tlogr\n", "no row"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"chrom\tpos\tlogr\tlogR\n1\t1\t1\t2\n", "two columns are named"),
        (b"chrom\tpos\n1\t1\n", "'logr' is missing"),
        (b"x" * (blocks.MAX_LINE + 1), "longer than the limit"),
        (CLEAN.encode() * 30 + b"x" * (blocks.MAX_LINE + 1) + b"\n", "longer than the limit"),
        ((b"#" * 9999 + b"\n") * 900 + CLEAN.encode(), "comments pass the limit"),
    ],
    ids=range(9),
)
def test_what_is_no_table_is_refused(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(HsegError, match=message):
        read(tmp_path / "t")


def test_a_pipe_and_a_folder_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, message in ((tmp_path / "pipe", "a pipe"), (tmp_path, "a folder")):
        with pytest.raises(HsegError, match=message):
            open_table(path, KNOWN)


@pytest.mark.parametrize("top", ["", "track name=genes\n", "Genes of panel 2\n\n", "#chrom\tstart\tend\tname\n"])
def test_a_table_may_have_no_header(tmp_path, top):
    (tmp_path / "t").write_text(top + "chr1\t10\t20\tEND\nchr2\t30\t40\n")
    table = open_table(tmp_path / "t", ("chrom", "start", "end"), headerless=("chrom", "start", "end"))
    assert [row.fields for row in table.rows()] == [["chr1", "10", "20", "END"], ["chr2", "30", "40", ""]]
    assert table.require("start") == 1


def test_an_unknown_header_is_not_taken_for_a_title(tmp_path):
    (tmp_path / "t").write_text("Symbol\tScaffold\tFrom\tTo\nTP53\t17\t10\t20\n")
    with pytest.raises(HsegError, match="no known header; it needs these: chrom, start, end"):
        open_table(tmp_path / "t", ("chrom", "start", "end"), headerless=("chrom", "start", "end"))


def test_a_first_row_with_a_line_break_is_not_taken_for_a_title(tmp_path):
    (tmp_path / "t").write_text('1\t10\t"a\nb"\n2\t30\tc\n')
    table = open_table(tmp_path / "t", (), headerless=("chrom", "pos", "name"))
    assert [row.fields[2] for row in table.rows()] == ["a\nb", "c"]


def test_text_keeps_its_separators_and_line_breaks(tmp_path):
    (tmp_path / "t").write_text('Sample sheet\nsample,input\n"a, ""b""\nc", my file.csv\nd,e\n')
    rows = list(open_table(tmp_path / "t", ("sample", "input")).rows())
    assert rows == [(3, ['a, "b"\nc', "my file.csv"]), (5, ["d", "e"])]


FIELDS = st.sampled_from(
    ["0", "7", "012", "1.5e+02", "3.", "2147483647", "2147483648", "1.5", "1e", "-1", "", '"4"', "#"]
)


LABELS = st.sampled_from(["1", "1", "chr1", "X", " X", "", "#1", '"2"', "é", "chrom"])
COUNTS = st.integers(0, 2**31 - 1).map(str)
PLAIN_ROWS = st.tuples(st.sampled_from(["1", "11", "chrX"]), COUNTS, st.sampled_from(["A", ".", "a b"]), COUNTS)
ODD_ROWS = st.tuples(LABELS, COUNTS | FIELDS, FIELDS, COUNTS | FIELDS) | st.lists(FIELDS, min_size=2, max_size=5)


@settings(max_examples=300)
@given(st.lists(PLAIN_ROWS, min_size=1, max_size=4), st.lists(ODD_ROWS, max_size=2), st.data())
def test_the_shortcut_for_counts_gives_what_pyarrow_gives(tmp_path_factory, plain, odd, data):
    path = tmp_path_factory.getbasetemp() / "counts"
    separator, ending = data.draw(st.sampled_from(",\t;")), data.draw(st.sampled_from(["\n", "\r\n"]))
    rows = [("chrom", "pos", "ref", "reads"), *data.draw(st.permutations(plain + odd))]
    path.write_bytes("".join(separator.join(row) + ending for row in rows).encode())

    def outcome(module, name, stand_in):
        columns = {"chrom": Column(0, "label"), "pos": Column(1, "position"), "reads": Column(3, "whole")}
        reader = Reader(open_table(path, KNOWN), columns)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(module, name, stand_in)
            try:
                return {name: values.tolist() for name, values in reader.read().items()}, reader.labels
            except HsegError as error:
                return str(error)

    # Plain rows must not reach pyarrow at all.
    assert outcome(arrow, "parse", arrow.parse if odd else None) == outcome(_counts, "scan", lambda *arguments: None)


REALS = st.floats(width=32).map(lambda value: str(np.float32(value))) | st.floats(-9, 9).map("{:.4f}".format)
REALS |= (
    st.floats(-9, 9).map(repr) | FIELDS | st.sampled_from(["NA", "NaN", "N", "Na", "-", ".", "-.5", "1.2.3", "0x1"])
)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(["rs1", "a long name", "", "#a", "é"]), REALS), min_size=1, max_size=3))
def test_the_shortcut_gives_the_decimals_and_names_that_pyarrow_gives(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "reals"
    path.write_text("".join(f"{name}\t{value}\n" for name, value in [("pos", "logr"), *rows]))

    def outcome():
        reader = Reader(open_table(path, KNOWN), {"name": Column(0, "name"), "logr": Column(1, "real")})
        try:
            columns = reader.read(lambda batch: batch | {"name": name_keys(batch["name"])[0]})
        except HsegError as error:
            return str(error)
        return columns["name"].tolist(), list(map(repr, columns["logr"].tolist()))

    quick = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_counts, "scan", lambda *arguments: None)
        assert quick == outcome()


def test_varied_last_fields_need_no_last_line_break(tmp_path):
    notes = [*["10,10"] * 100, "100,10", "10,1"]
    (tmp_path / "t").write_text("chrom\tpos\tlogr\tAD\n" + "\n".join(f"1\t5\t0\t{note}" for note in notes))
    assert len(read(tmp_path / "t")[0]["pos"]) == len(notes)
