"""Structural variants: reading them, simulating them, and what they do to a fit."""

import gzip

import pytest
from tables import VCF

from hsegcli.errors import HsegError
from hsegcli.inputs.breakpoints import FALL, RISE, UNKNOWN, read_breakpoints

SITES = VCF.removesuffix(" FORMAT")
DELETION = (("1", 100, FALL), ("1", 200, RISE))  # of bases 101 to 200
DUPLICATION = (("1", 100, RISE), ("1", 200, FALL))
TRANSLOCATION = (("1", 100, FALL), ("X", 200, RISE))


@pytest.mark.parametrize(
    ("records", "variants"),
    [
        (["chr1 100 . A <DEL> . PASS END=200;SVTYPE=DEL;SVLEN=-100;CIPOS=-5,5"], [DELETION]),
        (["1 100 . A <DEL:ME> . . SVLEN=100"], [DELETION]),
        ([f"1 100 . A{'C' * 100} A . . ."], [DELETION]),
        (["1 100 . A A[1:201[ . . .", "1 201 . C ]chr1:100]C . . ."], [DELETION]),
        (["1 100 . A <DUP:TANDEM> . . END=200"], [DUPLICATION]),
        (["1 101 . A ]1:200]TTA . . ."], [DUPLICATION]),
        (["1 100 . A <DEL>,<DUP> . . END=300;SVLEN=100,200"], [DELETION, (("1", 100, RISE), ("1", 300, FALL))]),
        (["1 100 . A <INV> . . END=200;INV3"], [(("1", 100, UNKNOWN), ("1", 200, UNKNOWN))]),
        (["1 100 . A A]1:200] . . ."], [(("1", 100, FALL), ("1", 200, FALL))]),
        (["1 101 . A [HLA-A*01:01:201[A . . ."], [(("1", 100, RISE), ("HLA-A*01:01", 200, RISE))]),
        (["1 100 . A A[X:201[ . . SVTYPE=BND;END=101;CHR2=X;POS2=201"], [TRANSLOCATION]),
        (["1 100 . A <TRA> . . SVTYPE=TRA;CHR2=chrX;END=201;CT=3to5"], [TRANSLOCATION]),
        (["1 100 . A ATT. . . .", "1 201 . A .GA . . ."], [DELETION[:1], DELETION[1:]]),
        (["1 100 . A <INS> . . END=100", "1 100 . A <DEL> . LowQual END=200", "1 5 . A C . . ."], []),
        ([], []),
    ],
)
def test_each_spelling_of_a_variant_in_a_vcf(write, records, variants):
    assert read_breakpoints(write("##fileformat=VCFv4.2", SITES, *records)).variants == variants


@pytest.mark.parametrize(
    ("lines", "variants"),
    [
        (["chr1 99 100 chr1 200 201 name 55 + -"], [DELETION]),
        (["1 90 111 1 189 210 . . - + more"], [DUPLICATION]),
        (["1 99 100 1 199 200"], [(("1", 100, UNKNOWN), ("1", 200, UNKNOWN))]),
        (["1 99 100 . -1 -1 . . + ."], [DELETION[:1]]),
        (["chrom1 start1 end1 chrom2 start2 end2 strand1 strand2", "1 99 100 X 200 201 + -"], [TRANSLOCATION]),
        (["#CHROM_A START_A END_A CHROM_B START_B END_B FILTER", "1 99 100 X 200 201 LowQual"], []),
        ([], []),
    ],
)
def test_each_spelling_of_a_variant_in_a_bedpe(write, lines, variants):
    assert read_breakpoints(write(*lines)).variants == variants


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([SITES, "1 5 . A C . . ."], "no record is a structural variant"),
        ([SITES, "1 5 . A <DEL> . . END=soon"], "line 2: END is 'soon'"),
        ([SITES, "1 5 . A <DUP> . . ."], "line 2: this DUP has neither END nor SVLEN"),
        ([f"{VCF} T", "1 5 . A <DEL> . . END=12"], "line 2: .*cut short"),
        (["1 100 200"], "6 or more|needs these"),
        (["1 100 200 TP53 0 + 100 200"], "line 1: end2 is '\\+'"),
        (["1 100 50 1 200 201"], "line 1: an interval ends before"),
    ],
)
def test_a_bad_file_is_named(write, lines, message):
    with pytest.raises(HsegError, match=message):
        read_breakpoints(write(*lines))


def test_bcf_is_named(tmp_path):
    (tmp_path / "calls.bcf").write_bytes(gzip.compress(b"BCF\2\2\0\0"))
    with pytest.raises(HsegError, match="bcftools view"):
        read_breakpoints(tmp_path / "calls.bcf")
