"""A MAF or a VCF gives every call of the right tumour, each with its reads or the reason why it cannot be used."""

import gzip

import pytest
from tables import VCF

from hsegcli.errors import HsegError
from hsegcli.inputs.mutations import read_cohort_mutations, read_mutations

MAF = "Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2 t_ref_count t_alt_count"
PRIMARY, METASTASIS = "TCGA-A1-A0SD-01A-11D-A10Y-09", "TCGA-A1-A0SD-06A-11D-A10Y-09"
OTHER, SECOND_PLATE = "TCGA-B6-A0RE-01A-11W-A071-09", "TCGA-B6-A0RE-01A-11W-A099-09"


def rows(calls):
    columns = calls.chrom_names(), calls.pos, calls.ref, calls.alt, calls.ref_reads, calls.alt_reads, calls.problem
    return [" ".join(map(str, row)).strip() for row in zip(*columns, strict=True)]


@pytest.fixture
def cohort(write):
    barcodes = PRIMARY, METASTASIS, OTHER, SECOND_PLATE, "TCGA-C8-A12K-01A", "S1", "S10", PRIMARY
    lines = (f"1 {pos} C T 20 10 {barcode}" for pos, barcode in enumerate(barcodes, 1))
    return write("#version~gdc-1.0.0", f"{MAF} Tumor_Sample_Barcode", *lines)


def test_every_call_of_a_maf_keeps_its_row(write):
    path = write(
        "Hugo_Symbol NCBI_Build Chromosome Start_position Reference_Allele Tumor_Seq_Allele1 Tumor_Seq_Allele2 "
        "Mutation_Status Validation_Status FILTER t_depth t_ref_count t_alt_count n_ref_count n_alt_count",
        "TP53 GRCh37 17 900 C C T Somatic Untested PASS 31 20 10 9 9",
        "A 37 2 800 - - GG  Valid  30  12  ",
        "B 37 23 700 AT - AT None . . 9 5|6 4|4 __UNKNOWN__ __UNKNOWN__",
        "C 37 2 600 C C T Somatic . oxog 30 20 10 . .",
        "D 37 2 500 C C T None Invalid PASS 30 20 10 . .",
        "E 37 2 400 C C T Germline . PASS 30 20 10 . .",
        "F 37 2 300 C C T Unknown . PASS 30 20 10 9 9",
        "G 37 2 200 C C T Somatic . PASS NA -1 -1 . .",
        "H 37 2 100 C C T Somatic . PASS 0 0 0 . .",
        "MT-CO1 37 MT 50 C C T Somatic . PASS 30 20 10 . .",
        "WRAP53 37 chr17 900 C C T Somatic . PASS 31 20 10 . .",
        "TP53 37 17 900 C C A Somatic . PASS 31 20 1 . .",
    )
    calls = read_mutations(path, "any")
    assert rows(calls) == [
        "17 900 C T 20 10",
        "2 800 - GG 18 12",
        "X 700 AT - 5 4",
        "2 600 C T 20 10 failed_filter",
        "2 500 C T 20 10 failed_filter",
        "2 400 C T 20 10 not_somatic",
        "2 300 C T 20 10 not_somatic",
        "2 200 C T -1 -1 no_read_counts",
        "2 100 C T 0 0 no_read_counts",
        "MT 50 C T 20 10 other_contig",
        "chr17 900 C T 20 10 repeated",
        "17 900 C A 20 1",
    ]
    assert calls.build == "hg19" and calls.line.tolist() == list(range(2, 14))


def test_every_allele_of_a_vcf_keeps_its_row(write):
    records = ["chr2 9 . A C,*,G . PASS . AD 9,0,0,8 30,10,1,4", "chr1 5 . A . . weak . AD 9 3"]
    calls = read_mutations(write("##contig=<ID=chr1,length=248956422>", f"{VCF} NORMAL TUMOR", *records), "any")
    assert rows(calls) == [
        "chr2 9 A C 30 10",
        "chr2 9 A * -1 -1 no_read_counts",
        "chr2 9 A G 30 4 not_somatic",
        "chr1 5 A . -1 -1 failed_filter",
    ]
    assert calls.build == "hg38" and calls.line.tolist() == [3, 3, 3, 4]


@pytest.mark.parametrize(
    ("name", "positions"),
    [
        (PRIMARY, [1, 8]),
        ("TCGA-A1-A0SD-01", [1, 8]),
        ("TCGA-A1-A0SD-01A-11D-A111-01", [1, 8]),  # the array's aliquot
        ("tcga.a1.a0sd.06a", [2]),
        ("TCGA-A1-A0SD-10A_vs_TCGA-A1-A0SD-06A.pileup", [2]),
        ("TCGA-B6-A0RE-01A-11W-A099-01", [4]),
        ("TCGA-C8-A12K", [5]),
        ("S1", [6]),
    ],
)
def test_a_cohorts_sample_is_found_by_name_or_barcode(cohort, name, positions):
    assert read_mutations(cohort, name).pos.tolist() == positions


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("TCGA-A1-A0SD", "could be"),
        ("TCGA-B6-A0RE-01", "could be"),
        ("TCGA-C8-A12K-02A", "no sample is named"),
        ("TCGA-C8-A12K-10A", "no sample is named"),
        ("S", "no sample is named"),
    ],
)
def test_a_sample_is_never_guessed(cohort, name, message):
    with pytest.raises(HsegError, match=f"{message}.*--mutations-sample"):
        read_mutations(cohort, name)
    assert read_mutations(cohort, name, chosen="S10").pos.tolist() == [7]


def test_a_lone_tumour_is_taken_unless_it_is_plainly_another(write):
    path = write(f"{MAF} Tumor_Sample_Barcode", f"1 5 C T 20 10 {PRIMARY}")
    assert read_mutations(path, "counts").sample == PRIMARY
    for name, chosen in (OTHER, None), ("counts", "T2"):
        with pytest.raises(HsegError, match="no sample is named"):
            read_mutations(path, name, chosen)


def test_several_samples_are_read_at_once(cohort):
    first, absent, last = read_cohort_mutations(cohort, ["S10", "S2", "TCGA-A1-A0SD-01"])
    assert (first.pos.tolist(), absent, last.pos.tolist()) == ([7], None, [1, 8])


@pytest.mark.parametrize("header", [MAF, f"{MAF} Tumor_Sample_Barcode", f"{VCF} NORMAL TUMOR"])
def test_a_tumour_may_have_no_calls(write, header):
    assert len(read_mutations(write(header), PRIMARY)) == 0


def test_a_maf_as_a_spreadsheet_saves_it(write, tmp_path):
    text = f'\ufeff{MAF.replace(" ", ";")};Note\r\n"1";"1.000.500";C;T;1,000;10,0;"a;b"\r\n;;;;;;\r\n'
    (tmp_path / "m.gz").write_bytes(gzip.compress(text.encode()))
    assert rows(read_mutations(tmp_path / "m.gz", "any")) == ["1 1000500 C T 1000 10"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([MAF.removesuffix(" t_alt_count"), "1 5 C T 9"], "'t_alt_count' is missing"),
        ([MAF, "1 5 C T 9 4", "1 6 C T 9 0.4"], "line 3: t_alt_count is 0.4"),
        ([MAF, "1 5 C T many 4"], "line 2: t_ref_count is 'many'"),
        ([f"{MAF} NCBI_Build", "1 5 C T 9 4 37", "1 6 C T 9 4 GRCh38"], "on hg19 and hg38"),
        (["gene count", "TP53 3"], "neither a VCF nor a MAF"),
        ([VCF.removesuffix(" FORMAT"), "1 5 . C T . . ."], "has no samples"),
    ],
)
def test_a_bad_file_is_named(write, lines, message):
    with pytest.raises(HsegError, match=message):
        read_mutations(write(*lines), "any")
