"""Other tools' tables give the values that are in them, alone and joined to a normal or a depth."""

import bz2
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from tables import VCF, listed, one, places

from hsegcli.api import call
from hsegcli.data import Counts, Reads, Sites, Tally
from hsegcli.errors import HsegError
from hsegcli.genome.genes import read_genes
from hsegcli.inputs.depth import REACH, Depth, join_depth
from hsegcli.inputs.samples import kind_of, read_samples
from hsegcli.options import Options

NAN = np.nan
SAM = ["@HD VN:1.6", *(f"@SQ SN:contig{number} LN:5000" for number in range(3000)), "@RG ID:GATKCopyNumber SM:T"]
GATK = [*SAM, "CONTIG POSITION REF_COUNT ALT_COUNT REF_NUCLEOTIDE ALT_NUCLEOTIDE"]
BASES = "#CHR POS Count_A Count_C Count_G Count_T Good_depth"
AMBER = "chromosome position tumorBAF tumorModifiedBAF tumorDepth normalBAF normalModifiedBAF normalDepth"
CNR = "chromosome start end gene log2 depth weight"
PILEUP = "Chromosome Position File1R File1A"
PAIRS = {  # the tumour's file, and the normal's
    "GATK": ([*GATK, "1 5 30 10 C T", "1 7 9 9 C T"], [*GATK, "chr1 2 1 1 A C", "chr1 5 11 9 C T"]),
    "alleleCounter": ([BASES, "1 5 1 30 0 10 41", "1 7 9 9 0 0 18"], [BASES, "1 5 0 11 2 9 22"]),
    "snp-pileup": ([PILEUP, "1 5 30 10", "1 7 9 9"], [PILEUP, "1 5 11 9"]),
    "VCF": (
        [f"{VCF} t", "1 5 . C T . . . AD 30,10", "1 7 . C T . . . AD 9,9"],
        [f"{VCF} n", "1 5 . C T . . . AD 11,9"],
    ),
}
BINS = {
    "CNVkit": [CNR, "1 0 1000 A,B 0.5 9 1", "1 1000 2000 - -1 9 1", "1 2000 3000 - -20 0 1"],
    "GATK": [*SAM, "CONTIG START END LOG2_COPY_RATIO", "1 1 999 0.5", "1 1001 1999 -1", "1 2001 2999 -29.9"],
    "COBALT": ["chromosome position referenceGCRatio tumorGCRatio", "1 1 1 1.41421", "1 1001 1 0.5", "1 2001 -1 -1"],
}
MATRICES = {
    "baf": ["~ chrs pos T1 T2", "a 1 10 0.5 0.25", "b 1 20 NA 1", "c 2 5 0 0.75"],
    "T_LogR": ["Chr Position T2 T1", "c 2 5 6 3", "a 1 10 4 1", "b 1 20 5 2"],  # as R writes it by default
    "normal": ["~ chrs pos N1 N2", "a 1 10 0.375 0.625", "b 1 20 NA 1", "c 2 5 0 0.5"],
}


@pytest.mark.parametrize("tool", PAIRS)
def test_a_normal_in_its_own_file(write, tool):
    tumor, normal = write(*PAIRS[tool][0]), write(*PAIRS[tool][1], name="normal")
    counts = one(tumor, normal=normal)
    assert listed(counts.reads) == {"tumor_ref": [30], "tumor_alt": [10], "normal_ref": [11], "normal_alt": [9]}
    assert (kind_of(tumor), places(counts), counts.tally) == ("counts", [("1", 5)], (2, {"not_in_normal": 1}))
    assert listed(one(tumor).reads) == {"tumor_ref": [30, 9], "tumor_alt": [10, 9]}
    unmatched = one(tumor, normal=normal, tumor_only=True).reads
    assert (unmatched.normal_ref, unmatched.reference_depth[0]) == (None, 22 if tool == "alleleCounter" else 20)


@given(counts=st.lists(st.integers(0, 9), min_size=8, max_size=8))
def test_the_two_commonest_bases_of_the_pair_are_its_alleles(tmp_path_factory, counts):
    folder, (tumor, normal) = tmp_path_factory.mktemp("bases"), np.reshape(counts, (2, 4))
    for name, row in (("t", tumor), ("n", normal)):
        (folder / name).write_text(f"{BASES}\n1 5 {' '.join(map(str, row))} 0\n")
    reads = one(folder / "t", normal=folder / "n").reads
    bases = sorted(np.argsort(tumor + normal, kind="stable")[2:])
    assert [count for (count,) in listed(reads).values()] == [*tumor[bases], *normal[bases]]


def test_amber_gives_counts(write):
    counts = one(write(AMBER, "1 5 0.2500 0.7500 40 0.4500 0.5500 20", "1 6 NaN NaN 4 0.5 0.5 20"))
    assert listed(counts.reads) == {"tumor_ref": [30], "tumor_alt": [10], "normal_ref": [11], "normal_alt": [9]}
    assert counts.tally.dropped == {"missing_counts": 1}
    for absent in ("0 0 0", "-1 -1 -1"):
        assert listed(one(write(AMBER, f"1 5 0.25 0.75 40 {absent}")).reads) == {"tumor_ref": [30], "tumor_alt": [10]}


@pytest.mark.parametrize("tool", BINS)
def test_bins_alone_and_as_depth(write, tool):
    bins = write(*BINS[tool], name="bins")
    loci = one(bins)
    assert (kind_of(bins), places(loci)) == ("logr", [("1", 500), ("1", 1500)])
    assert_allclose([loci.logr, loci.logor], [[0.5, -1], [NAN, NAN]], atol=1e-4)
    loci = one(write(*GATK, "chr1 10 30 10 C T", "chr1 900 20 0 C N", "chr1 90000 5 5 C T"), depth=bins)
    assert places(loci) == [("chr1", 10), ("chr1", 900), ("chr1", 1500)]
    assert listed(loci.reads) == {"tumor_ref": [30, 20, 0], "tumor_alt": [10, 0, 0]}
    assert_allclose([loci.logr, loci.logor], [[0.5, 0.5, -1], [np.log(10.5 / 30.5), NAN, NAN]], atol=1e-4)
    assert loci.logr[0] == loci.logr[1]
    assert loci.tally.read - sum(loci.tally.dropped.values()) == 3


@given(
    bins=st.dictionaries(st.tuples(st.sampled_from("123"), st.integers(1, 40)), st.integers(0, 6), min_size=1),
    snps=st.sets(st.tuples(st.sampled_from("123"), st.integers(1, 40)), max_size=5),
)
def test_joined_rows_are_sorted_and_each_snp_has_a_near_bin(bins, snps):
    def sites(rows):
        names, sizes = np.unique([chrom for chrom, _ in rows], return_counts=True)
        return Sites(tuple(names), np.cumsum([0, *sizes]), np.array([pos * step for _, pos in rows], np.int32))

    step, middles = REACH // 5, sorted(bins)
    snps, radius = sorted(snps | {middles[0], middles[-1]}), np.array([bins[place] * step for place in middles])
    depth = Depth(sites=sites(middles), tally=Tally(len(bins), {}), logr=np.arange(len(bins)) * 1.0, radius=radius)
    numbers = np.arange(1, len(snps) + 1)
    reads = Reads(tumor_ref=numbers, tumor_alt=numbers)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hsegcli.inputs.depth.require_matches", lambda *arguments, least: None)
        loci = join_depth("depth", Counts(sites=sites(snps), tally=Tally(len(snps), {}), reads=reads), depth)
    assert places(loci) == sorted(set(places(loci)))
    assert loci.logr.tolist() == sorted(loci.logr)
    assert set(loci.logr) == set(depth.logr)
    assert loci.tally.read - sum(loci.tally.dropped.values()) == len(loci.sites)
    for (chrom, pos), logr, number in zip(places(loci), loci.logr, loci.reads.tumor_ref, strict=True):
        own = middles[int(logr)]
        assert (chrom, pos // step) == (snps[number - 1] if number else own)
        assert chrom == own[0]
        assert abs(pos - own[1] * step) <= radius[int(logr)] + REACH


def test_a_tumour_has_one_answer_as_counts_and_as_gatks_three_files(write, hsegcli, tmp_path):
    source = Path(__file__).parents[1] / "examples/tumour.csv.gz"
    counts, (expected,) = one(source), call(source, tmp_path / "counts", Options(plot=False, tracks=False))
    rows, reads = places(counts), counts.reads
    files = {}
    for name, ref, alt in (("T", reads.tumor_ref, reads.tumor_alt), ("N", reads.normal_ref, reads.normal_alt)):
        lines = (f"{chrom} {pos} {r} {a} N N" for (chrom, pos), r, a in zip(rows, ref, alt, strict=True))
        files[name] = write(*GATK, *lines, name=f"{name}.allelicCounts.tsv")
    logr = np.log2((reads.tumor_ref + reads.tumor_alt + 0.5) / (reads.normal_ref + reads.normal_alt + 0.5))
    lines = (f"{chrom} {pos} {pos + 1} {value}" for (chrom, pos), value in zip(rows, logr, strict=True))
    depth = write("CONTIG START END LOG2_COPY_RATIO", *lines, name="T.denoisedCR.tsv")
    hsegcli("call", files["T"], "--normal", files["N"], "--depth", depth, "-o", tmp_path, "--no-plot", "--no-tracks")
    found = json.loads((tmp_path / "T.summary.json").read_text())
    assert found["purity"] == pytest.approx(expected.purity, abs=0.03)
    assert found["ploidy"] == pytest.approx(expected.ploidy, abs=0.1)
    assert found["provenance"]["inputs"]["depth"]["path"] == str(depth)


def test_cobalts_one_copy_of_y_has_a_logr_of_zero(write):
    rows = ["1 1 0.5", "Y 1 0.5", "Y 1001 0", "Y 2001 0"]
    assert one(write("chromosome position tumorGCRatio", *rows)).logr.round().tolist() == [-1, 0, -8, -8]


def test_bins_without_reads_stay_only_together(write):
    values = [0, -20, 0.1, -18, -21, -19, 0.2]
    loci = one(write(CNR, *(f"1 {at}000 {at + 1}000 - {value} 1 1" for at, value in enumerate(values))))
    assert loci.logr.round().tolist() == [0, 0, -8, -8, -8, 0]
    assert np.diff(loci.logr).all()


def test_ascats_matrices(write):
    baf, logr, normal = (write(*lines, name=name) for name, lines in MATRICES.items())
    first, second = read_samples(baf, Options(depth=logr, normal=normal))
    assert (first.name, second.name, places(first)) == ("T1", "T2", [("1", 10), ("1", 20), ("2", 5)])
    assert_array_equal([first.lrr, first.baf, first.normal_baf], [[1, 2, 3], [0.5, NAN, 0], [0.375, NAN, 0]])
    assert_array_equal([second.lrr, second.baf, second.normal_baf], [[4, 5, 6], [0.25, 1, 0.75], [0.625, 1, 0.5]])
    assert (first.normal_lrr, first.tally) == (None, (3, {}))
    assert one(baf, depth=logr, normal=normal, sample="T2").normal_baf[0] == 0.625
    by_name = write("~ chrs pos T2 T1", "a 1 10 0.375 0.625", "c 2 5 0 0.5", name="by name")
    assert one(baf, depth=logr, normal=by_name, sample="T2").normal_baf[0] == 0.375
    alone = one(logr, sample="T1")
    assert_array_equal([alone.lrr, alone.baf], [[1, 2, 3], [NAN] * 3])
    with pytest.raises(HsegError, match="LogR file as --depth"):
        one(baf)


EXPORTS = {
    "OncoScan": ["ProbeSetName Chromosome Position Log2Ratio WeightedLog2Ratio BAF", "a 1 10 -0.5 9 0.25"],
    "ChAS": [
        *(f"#%affymetrix-algorithm-param-{number}=Name,Chr" for number in range(600)),
        "ProbeSetName Chromosome Position Log2Ratio~(s.OSCHP) Weighted~Log2~Ratio~(s.OSCHP) BAF~(s.OSCHP)",
        "a 1 10 -0.5 9 0.25",
    ],
    "GEO": [
        *(
            "^SAMPLE~=~GSM1",
            "!Sample_title~=~SNP,~name",
            "#ID_REF~=~SNP~name",
            "#VALUE~=~a~call",
            "!sample_table_begin",
        ),
        *("ID_REF VALUE B~Allele~Freq Log~R~Ratio", "a AB 0.25 -0.5", "!sample_table_end"),
    ],
    "comments": [*["#~a~note"] * 5000, "#chrom pos logR BAF", "1 10 -0.5 0.25"],
}


@pytest.mark.parametrize("layout", EXPORTS)
def test_other_exports(write, layout):
    probes = one(write(*EXPORTS[layout]), pfb=write("Name Chr Position PFB", "a 1 10 0.5", name="pfb"))
    assert (places(probes), probes.lrr.tolist(), probes.baf.tolist()) == ([("1", 10)], [-0.5], [0.25])


def test_depth_alone_has_no_alleles(write):
    loci, probes = one(write("chrom pos logr", "1 5 0.5")), one(write("Name Chr Position LRR", "a 1 5 0.5"))
    assert_array_equal([loci.logr, loci.logor, probes.lrr, probes.baf], [[0.5], [NAN], [0.5], [NAN]])


def test_affymetrix_codes_of_x_and_y(write):
    rows = ["22 5 0", "24 150000000 0", "25 5 0"]
    assert one(write("chrom pos logr", *rows)).sites.names == ("22", "X", "Y")
    assert one(write("chrom pos logr", "23 5 0", *rows)).sites.names == ("22", "23", "24", "25")


@pytest.mark.parametrize("step", [1, -1])
def test_a_site_beats_the_bin_at_its_position(write, step):
    header = "chromosome position base.ref Af Bf depth.tumor depth.normal zygosity.normal good.reads"
    rows = [f"1 {2 * at} {row}" for at in range(1, 50) for row in ("N 1 0 9 9 hom 1", "C .7 .3 12 20 het 10")]
    assert one(write(header, *rows[::step])).reads.tumor_alt.tolist() == [3] * 49


def test_bzip2_is_read_whole_or_refused(tmp_path):
    packed = bz2.compress(b"chrom pos logr\n1 5 0.5\n")
    (tmp_path / "t").write_bytes(packed)
    assert one(tmp_path / "t").logr.tolist() == [0.5]
    for damaged in (packed[:-9], packed[:20] + b"\0\0\0" + packed[23:]):
        (tmp_path / "t").write_bytes(damaged)
        with pytest.raises(HsegError, match="cut short or damaged"):
            one(tmp_path / "t")


@pytest.mark.parametrize(
    ("lines", "option", "other", "message"),
    [
        (["CONTIG POSITION REF_COUNT", "1 5 9"], None, [], "'ALT_COUNT' is missing"),
        (["chromosome position referenceGCRatio", "1 1 1"], None, [], "'tumorGCRatio' is missing"),
        ([f"{CNR} probes", "1 0 9 - 0 1 1 5"], None, [], "these are segments"),
        (["chromosome start end gene depth log2", "1 0 9 - 99 6.6"], None, [], "raw coverage"),
        ([CNR, "1 9 5 - 0 1 1"], None, [], "line 2: the bin ends before"),
        (["Name Chr Position BAF", "a 1 5 0.5"], None, [], "'Log R Ratio' is missing"),
        ([*["a~title"] * 300, "chrom pos logr", "1 5 0"], None, [], "in the first 200 lines"),
        (BINS["CNVkit"], "depth", PAIRS["VCF"][0], "give the alleles as the input"),
        (PAIRS["VCF"][0], "depth", PAIRS["VCF"][1], "holds allele counts"),
        (PAIRS["VCF"][0], "depth", [CNR, "2 0 9 - 0 1 1"], "matches only 0 of"),
        (PAIRS["VCF"][0], "normal", BINS["CNVkit"], "has no allele counts"),
        (PAIRS["VCF"][0], "normal", PAIRS["alleleCounter"][1], "two files of one tool"),
        (PAIRS["VCF"][0], "normal", [PILEUP, "2 5 9 9"], "matches only 0 of"),
        ([AMBER, "1 5 .5 .5 9 .5 .5 9"], "normal", PAIRS["VCF"][1], "holds a normal already"),
        (BINS["CNVkit"], "normal", BINS["CNVkit"], "leave out --normal"),
    ],
)
def test_a_refusal_names_its_cause(write, lines, option, other, message):
    with pytest.raises(HsegError, match=message):
        one(write(*lines), **({option: write(*other, name="other")} if option else {}))


ANNOTATIONS = {
    "GTF": [
        "#!genome-build~GRCh38",
        '7 x gene 100 900 . + . gene_id~"E1";~gene_name~"A;1";~level~2;',
        '7 x exon 100 200 . + . gene_id~"E1";~gene_name~"other";',
        '7 x gene 950 990 . - . gene_id~"E2";',
    ],
    "GTF of exons": [
        '7 x exon 100 200 . + . gene_id~"A;1";~transcript_id~"t";',
        '7 x exon 800 900 . + . gene_id~"A;1";~transcript_id~"t";',
        "7 x CDS 950 990 . - 0 gene_id~E2",
    ],
    "GFF3": [
        *("##gff-version~3", "7 x region 1 9999 . . . ID=7;Name=7", "7 x gene 100 900 . + . ID=gene:E1;Name=A%3B1"),
        *("7 x mRNA 100 999 . + . ID=t;Name=A-201", "###", "7 x ncRNA_gene 950 990 . - . ID=g;gene_id=E2"),
        *("##FASTA", ">7", "ACGT"),
    ],
}


@pytest.mark.parametrize("kind", ANNOTATIONS)
def test_annotations_give_their_genes(write, kind):
    assert read_genes(write(*ANNOTATIONS[kind])) == [("A;1", "7", 100, 900), ("E2", "7", 950, 990)]


def test_builds_have_their_other_names():
    assert [Options(genome=name).genome for name in ("GRCh37", "grch38", "hg38")] == ["hg19", "hg38", "hg38"]
