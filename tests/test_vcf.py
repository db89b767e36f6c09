"""Each caller's VCF gives the reads that are in it, as germline SNPs and as somatic mutations."""

import pytest
from tables import VCF, listed, one

from hsegcli.errors import HsegError
from hsegcli.inputs.mutations import FILTERED, NOT_SOMATIC, read_mutations

VARDICT = ["##INFO=<ID=STATUS,Number=1>", "##FORMAT=<ID=VD,Number=1>"]
# At a C>T site the normal has 21 ref and 19 alt reads, and the tumour 30 and 12.
CALLERS = {
    "Mutect2": (["##tumor_sample=a"], "a b", "GT:AD:AF:DP 0/1:30,12:0.29:42 0/0:21,19:0.48:40"),
    "DRAGEN": ([], "a b", "GT:SQ:AD:AF:F1R2 0/0:0:21,19:0.48:10,9 0/1:9.5:30,12:0.29:15,6"),
    "DeepVariant": ([], "a b", "GT:GQ:DP:AD:VAF 0/1:50:40:21,19:0.48 0/1:50:42:30,12:0.29"),
    "VarScan": ([], "NORMAL TUMOR", "GT:GQ:DP:RD:AD:FREQ 0/1:.:40:21:19:47.5% 0/1:.:42:30:12:28.6%"),
    "VarDict": (VARDICT, "a a-match", "GT:VD:ALD:RD:AD 0/1:12:5,7:14,16:30,12 0/1:19:9,10:10,11:21,19"),
    "VarDict, reordered": (VARDICT, "a-N b", "GT:RD:AD 0/1:10,11:21,19 0/1:14,16:30,12"),
    "FreeBayes": ([], "a b", "GT:DP:RO:QR:AO 0/1:40:21:700:19 0/1:42:30:900:12"),
    "Strelka": ([], "NORMAL TUMOR", "DP:AU:CU:GU:TU 40:0,1:21,22:0,0:19,23 42:1,1:30,33:0,0:12,14"),
}


def reads(path, tumor):
    calls = read_mutations(path, tumor)
    pairs = zip(calls.ref_reads.tolist(), calls.alt_reads.tolist(), strict=True)
    return [None if pair == (-1, -1) else pair for pair in pairs]


@pytest.mark.parametrize("caller", CALLERS)
def test_each_callers_counts(write, caller):
    meta, names, calls = CALLERS[caller]
    path = write(*meta, f"{VCF} {names}", f"1 5 . C T . PASS . {calls}")
    assert listed(one(path).reads) == {"tumor_ref": [30], "tumor_alt": [12], "normal_ref": [21], "normal_alt": [19]}
    assert sorted(reads(path, name)[0] for name in names.split()) == [(21, 19), (30, 12)]


def test_conventions_may_be_mixed_and_each_allele_has_its_count(write):
    rows = [
        "1 1 . A C,G . . . AD 1,2,3",
        "1 2 . A C,G . . . RO:AO 4:5,6",
        "1 3 . A C,G . . . RD:AD 7:8",
        "1 4 . a c,g . . . AU:CU:GU:TU 9,0:10,0:11,0:0,0",
        "1 5 . AT A . . . TAR:TIR 12,0:13,0",
        "1 6 . A C . . . RD:AD 7,7:14",
        "1 7 . A <DEL> . . . AD 1,2",
        "1 8 . A C . . . GT:AD ./.",
    ]
    found = reads(write(f"{VCF} t", *rows), "t")
    assert found == [(1, 2), (1, 3), (4, 5), (4, 6), (7, 8), None, (9, 10), (9, 11), (12, 13), None, None, None]


@pytest.mark.parametrize(
    ("record", "normal", "problem"),
    [
        ("PASS DP=9;SOMATIC;SS=2;SSC=11", "9,4", ""),
        ("PASS DP=9;SS=1;SSC=2", "9,0", NOT_SOMATIC),
        ("PASS SS=3", "9,0", NOT_SOMATIC),
        ("PASS STATUS=StrongSomatic;SSF=0.1", "9,0", ""),
        ("PASS STATUS=LikelySomatic", "9,0", ""),
        ("PASS STATUS=Germline", "9,0", NOT_SOMATIC),
        ("PASS STATUS=LikelyLOH", "9,0", NOT_SOMATIC),
        ("PASS STATUS=AFDiff", "9,0", NOT_SOMATIC),
        ("PASS DP=9;GermlineStatus=Germline_DB", ".", NOT_SOMATIC),
        ("PASS DP=9;GermlineStatus=Somatic", ".", ""),
        (". QSS=1", "40,4", ""),
        (". .", "20,20", NOT_SOMATIC),
        ("RefCall .", "9,0", FILTERED),
        ("germline;weak_evidence .", "9,0", FILTERED),
    ],
)
def test_only_somatic_records_pass(write, record, normal, problem):
    path = write(f"{VCF} NORMAL TUMOR", f"1 5 . C T . {record} AD {normal} 30,12")
    assert read_mutations(path, "any").problem.tolist() == [problem]


@pytest.mark.parametrize(("other", "somatic"), [(["0,30", "15,15", "30,0"], 20), (["12,18", "15,15", "30,0"], 60)])
def test_an_unnamed_germline_is_told_from_a_second_tumour(write, other, somatic):
    rows = [f"1 {pos + 1} . C T . . . AD {other[pos % 3]} 15,15" for pos in range(60)]
    assert read_mutations(write(f"{VCF} a b", *rows), "b").usable().sum() == somatic


def test_a_bad_count_is_named(write):
    with pytest.raises(HsegError, match=r"line 2: t is 2\.5 but must be a whole number"):
        reads(write(f"{VCF} t", "1 5 . C T . . . AD 9,2.5"), "t")


def test_varscans_real_output(shared):
    path = shared / "real/traps/varscan_calls.vcf"
    somatic = [line.split("\t")[1] for line in path.read_text().splitlines() if ";SS=2;" in line and "\tPASS\t" in line]
    calls = read_mutations(path, "any")
    assert calls.pos[calls.usable()].astype(str).tolist() == somatic
