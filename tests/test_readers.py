"""Each kind of input gives the values that are in it."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from tables import VCF, listed, one, places

from hsegcli.data import Loci, Reads, Sites, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs import arrays, blocks
from hsegcli.inputs.samples import default_name, kind_of, read_samples
from hsegcli.options import Options
from hsegcli.outputs import columns
from hsegcli.outputs.logr import write_logr

NAN = np.nan
PILEUP = "Chromosome Position Ref Alt " + " ".join(f"File{file}{base}" for file in (1, 2, 3) for base in "RAED")
SIGNAL = ["Name Chr Position s.1.LRR s.1.BAF", "c 2 5 0.25 1", "a 1 10 -0.5 0.5", "b 1 20 0.125 0"]


def pileup_row(chrom, pos, alt=2):
    return f"{chrom} {pos} N N 1 {alt} 9 9 3 4 9 9 5 6 9 9"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"tumor_ref": 3, "tumor_alt": 4, "normal_ref": 1, "normal_alt": 2}),
        (
            {"depth_column": 3},
            {"tumor_ref": 3, "tumor_alt": 4, "normal_ref": 1, "normal_alt": 2, "reference_depth": 11},
        ),
        ({"normal_column": 3, "tumor_column": 1}, {"tumor_ref": 1, "tumor_alt": 2, "normal_ref": 5, "normal_alt": 6}),
        ({"tumor_only": True}, {"tumor_ref": 3, "tumor_alt": 4, "reference_depth": 3}),
    ],
)
def test_the_options_choose_a_pileups_columns(write, options, expected):
    reads = one(write(PILEUP, pileup_row(1, 5)), **options).reads
    assert listed(reads) == {name: [value] for name, value in expected.items()}


@pytest.mark.parametrize(
    ("cells", "expected"), [((41, 100), [1, 0.41]), (("NA", 55), [0.55, NAN]), (("NA", "NA"), None)]
)
def test_a_pileups_gc_is_a_fraction_in_the_sites_order(write, monkeypatch, cells, expected):
    if "NA" not in cells:
        monkeypatch.setattr("hsegcli.inputs.arrow.parse", None)  # the quick scanner reads these rows alone
    gc = one(write(f"{PILEUP} ReadGC", f"{pileup_row(1, 9)} {cells[0]}", f"{pileup_row(1, 5)} {cells[1]}")).gc
    if expected is None:
        assert gc is None
    else:
        assert_array_equal(gc, np.float32(expected), strict=True)


def test_a_pileup_of_one_sample_is_tumor_only(write):
    path = write("Chromosome Position Ref Alt File1R File1A File1E File1D", "1 5 A C 7 8 0 0")
    assert listed(one(path).reads) == {"tumor_ref": [7], "tumor_alt": [8]}
    with pytest.raises(HsegError, match="--tumor-column is 2, but the file has 1"):
        one(path, tumor_column=2)
    with pytest.raises(HsegError, match="cannot be both"):
        one(write(PILEUP, pileup_row(1, 5)), normal_column=2)


ROWS = st.tuples(st.sampled_from(["1", "2", "10", "X", "M", "scaf_9", "scaf_10"]), st.integers(1, 6), st.integers(0, 9))


@given(rows=st.lists(ROWS, max_size=20), prefix=st.sampled_from(["", "chr"]), data=st.data())
def test_any_order_and_spelling_gives_sorted_distinct_sites(tmp_path_factory, rows, prefix, data):
    rows, path = [*rows, ("2", 3, 0)], tmp_path_factory.mktemp("order") / "counts"
    lines = [pileup_row(prefix + chrom, pos, alt) for chrom, pos, alt in data.draw(st.permutations(rows))]
    path.write_text("\n".join([PILEUP, *lines, ""]))
    counts, order = one(path), ["1", "2", "10", "X", "scaf_9", "scaf_10"]
    best = {(order.index(chrom), pos): alt for chrom, pos, alt in sorted(rows) if chrom != "M"}
    assert places(counts) == [(prefix + order[rank], pos) for rank, pos in sorted(best)]
    assert counts.reads.normal_alt.tolist() == [best[key] for key in sorted(best)]
    assert counts.tally.read - sum(counts.tally.dropped.values()) == len(best)
    assert counts.tally.dropped.get("mitochondrial", 0) == sum(chrom == "M" for chrom, _, _ in rows)


@pytest.mark.parametrize("step", [1, -1])
def test_a_real_snp_beats_a_pseudo_snp(write, step):
    rows = ["1 100 . . 52 0 0 0 61 0 0 0 0 0 0 0", "1 100 A C 50 0 2 0 60 0 1 0 0 0 0 0"]
    assert one(write(PILEUP, *rows[::step])).reads.normal_ref.tolist() == [50]


def test_two_samples_under_one_name_are_refused(write):
    with pytest.raises(HsegError, match="most positions occur more than once"):
        one(write(PILEUP, *(pileup_row(1, pos, alt) for pos in range(1, 50) for alt in (1, 2))))


@pytest.mark.parametrize(
    ("end", "names"), [(150_000_000, ("22", "X", "Y")), (60_000_000, ("22", "23", "24", "25", "26"))]
)
def test_numeric_codes_are_sex_chromosomes_only_in_humans(write, end, names):
    rows = [pileup_row(chrom, end if chrom == 23 else 5) for chrom in range(22, 27)]
    assert one(write(PILEUP, *rows)).sites.names == names


def test_unplaced_contigs_are_dropped_unless_they_are_most_of_the_file(write):
    contigs = [pileup_row(name, 5) for name in ("chrUn_JH584304", "chr1_GL456210_random", "hs37d5")]
    sample = one(write(PILEUP, *contigs, *(pileup_row("chr1", pos) for pos in range(1, 5))))
    assert (sample.sites.names, sample.tally.dropped) == (("chr1",), {"unplaced_contig": 3})
    assert len(one(write(PILEUP, *contigs, pileup_row("chr1", 5))).sites.names) == 4


def test_a_failed_array_costs_no_other_sample(write):
    rows = (f"rs1 {name} 1 5 {lrr} 0.5" for name, lrr in (("A", 0.1), ("B", "NaN"), ("C", 0.2)))
    samples = read_samples(write("SNP~Name Sample~ID Chr Position LRR BAF", *rows), Options())
    assert [next(samples).name, next(samples).name] == ["A", "C"]
    with pytest.raises(HsegError, match=r"left out 'B': .*no usable row"):
        next(samples)


def test_chromosome_names_may_be_floats_but_not_formulas(write):
    assert one(write(PILEUP, pileup_row("11.0", 5), pileup_row("1.1e+01", 6))).sites.names == ("11",)
    assert one(write(PILEUP, pileup_row("2E+00", 5), pileup_row("1E+01", 6))).sites.names == ("2", "10")
    with pytest.raises(HsegError, match="'=1' is not a chromosome name"):
        one(write(PILEUP, pileup_row("=1", 5)))


def test_seqz_is_unfolded_by_parity(write):
    header = "chromosome position Af Bf depth.tumor depth.normal zygosity.normal GC.percent good.reads"
    counts = one(write(header, "1 2 .7 .3 12 20 het 40 10", "1 3 .7 .3 12 21 het 50 10", "1 5 .9 0 13 22 hom 75 10"))
    assert listed(counts.reads) == {
        "tumor_ref": [7, 3, 9],
        "tumor_alt": [3, 7, 0],
        "tumor_depth": [12, 12, 13],
        "reference_depth": [20, 21, 22],
        "het": [True, True, False],
    }
    assert_allclose(counts.gc, [0.4, 0.5, 0.75])


@pytest.mark.parametrize(
    ("meta", "names", "options", "tumor_ref"),
    [
        ("##x=y", "a b", {}, 3),
        ("##x=y", "TUMOR NORMAL", {}, 1),
        ("##x=y", "p1-T p1-N", {}, 1),
        ("##tumor_sample=a", "a b", {}, 1),
        ("##normal_sample=b", "a b", {}, 1),
        ("##PEDIGREE=<Derived=a,Original=b>", "a b", {}, 1),
        ("##tumor_sample=a", "a b", {"tumor_column": 2}, 3),
        ("##x=y", "a b", {"tumor_column": 1}, 1),
        ("##x=y", "a b", {"normal_column": 2}, 1),
    ],
)
def test_a_vcfs_tumor_is_found(write, meta, names, options, tumor_ref):
    reads = one(write(meta, f"{VCF} {names}", "1 5 . A C . . . GT:AD 0/1:1,2 0/1:3,4"), **options).reads
    assert (reads.tumor_ref[0], reads.normal_ref[0]) == (tumor_ref, 4 - tumor_ref)


def test_a_vcf_gives_its_biallelic_snvs(write):
    rows = [
        "1 1 . A C . . AF=0.5;POPAF=2 GT:AD 0/1:1,2 0/1:3,4",
        "1 2 . g t,<*> . . AF=0.5 AD:GT 5,6,0:0/1 7,8,0",
        "1 3 . A CT . . . GT:AD 0/1:1,2 0/1:3,4",
        "1 4 . A C,G . . . GT:AD 0/1:1,2,3 0/1:3,4,5",
        "1 5 . A C . . . GT:AD ./. 0/1:3,4",
        "1 6 . A C . . . GT:AD 0/1:1,2 ./.:.",
    ]
    counts = one(write("##INFO=<ID=AF,Number=A>", "##INFO=<ID=POPAF,Number=A>", f"{VCF} n t", *rows))
    assert listed(counts.reads) == {
        "tumor_ref": [3, 7],
        "tumor_alt": [4, 8],
        "normal_ref": [1, 5],
        "normal_alt": [2, 6],
    }
    assert counts.tally == (6, {"not_biallelic_snv": 2, "missing_counts": 2})
    assert_allclose(counts.frequency, [0.01, NAN], rtol=1e-6)
    assert one(write("##INFO=<ID=AF,Number=A>", f"{VCF} n t", *rows)).frequency is None
    assert one(write(f"{VCF} n t", "1 1 . A C . . . RD:AD 1:2 3:4")).reads.tumor_alt.tolist() == [4]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([f"{VCF} a b c", "1 1 . A C . . . AD 1,2 3,4 5,6"], "choose --normal-column and --tumor-column"),
        ([f"{VCF} a b", "1 1 . A C . . . GT 0/1 0/1"], "lacks the FORMAT field AD"),
        ([f"{VCF} a b", "1 1 . A C . . . AD 1,x 3,4"], "line 2: a is 'x'"),
        ([VCF.removesuffix(" FORMAT"), "1 1 . A C . . ."], "has no sample"),
        (["Name Chr Position Log~R~Ratio mBAF", "a 1 1 0 1"], "'B Allele Freq' is missing"),
        (["SNP~Name Log~R~Ratio B~Allele~Freq", "a 1 0"], "give a PFB or SNP map"),
        (
            ["Name Chr Position LRR BAF", "a 1 1 0 45"],
            "1 of 1 values of 'B Allele Freq' are not between -1 and 2, such as 45",
        ),
        (["chrom pos logr logor", "1 1 NA 0"], r"no usable row \(1 missing logr\)"),
        (["gene value", "TP53 1"], "not a known kind of input"),
    ],
)
def test_bad_input_is_named(write, lines, message):
    with pytest.raises(HsegError, match=message):
        one(write(*lines))


@given(
    seed=st.integers(0, 10**6), optional=st.sets(st.sampled_from(["gc", "frequency", "logr_var", "logor_var", "reads"]))
)
def test_a_logr_table_round_trips_bit_for_bit(tmp_path_factory, seed, optional):
    random = np.random.default_rng(seed)

    def fractions():
        return np.where(random.random(50) < 0.3, NAN, random.random(50) ** 20).astype(np.float32)

    counts = {name: random.integers(0, 10**6, 50, np.int32) for name in ("tumor_ref", "tumor_alt", "reference_depth")}
    extras = {name: fractions() for name in sorted(optional - {"reads"})}
    reads = Reads(**counts, het=random.random(50) < 0.5) if "reads" in optional else None
    sites = Sites(("chr2", "chr10", "nan1"), np.array([0, 20, 49, 50]), np.cumsum(random.integers(1, 10**7, 50)))
    logr = random.normal(size=50).astype(np.float32)
    loci = Loci(sites=sites, tally=Tally(50, {}), logr=logr, logor=-fractions(), reads=reads, **extras)
    path = tmp_path_factory.mktemp("logr") / "a.tsv.gz"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "CHUNK", 3)
        write_logr(loci, path, threads=2)
    back = one(path)
    assert places(back) == places(loci)
    assert (back.reads and listed(back.reads)) == (reads and listed(reads))
    for name in ("logr", "logor", "gc", "frequency", "logr_var", "logor_var"):
        assert_array_equal(getattr(back, name), getattr(loci, name), strict=True)


LAYOUTS = {
    "signal file": SIGNAL,
    "R": ["Name Chr Position s.1.B.Allele.Freq s.1.Log.R.Ratio", "c 2 5 1 .25", "a 1 10 .5 -.5", "b 1 20 0 .125"],
    "tQN": [f"{SIGNAL[0].replace('s.1.', 's.1.tQN~')} s.1.LRR s.1.BAF", *(f"{row} 0 0" for row in SIGNAL[1:])],
    "Final Report": [
        *("[Header]", "Num~SNPs 3", "[Data]", "Sample~ID SNP~Name Chr Position Log~R~Ratio B~Allele~Frequency"),
        *(f"s.1 {row}" for row in SIGNAL[1:]),
    ],
    "VCF": [
        f"{VCF} s.1",
        "2 5 c A C . . . BAF:LRR 1:.25",
        "1 10 a A C . . . LRR:BAF -.5:.5",
        "1 20 b A . . . . GT:BAF:LRR .:0:.125",
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_array_layout_gives_the_same_probes(write, layout):
    path = write(*LAYOUTS[layout])
    probes = one(path, sample="only a prefix")
    assert (kind_of(path), probes.name, places(probes)) == ("array", "s.1", [("1", 10), ("1", 20), ("2", 5)])
    assert (probes.lrr.tolist(), probes.baf.tolist()) == ([-0.5, 0.125, 0.25], [0.5, 0, 1])


def test_unusable_probes_are_counted_by_reason(write):
    odd = ["d 0 0 0 0", "e XY 1 0 0", "f MT 1 0 0", "g 1 1 NaN 0", "h 1 2 -Infinity 0", "i 1 0 0 0", "CN_1 1 10 3 0"]
    probes = one(write(*SIGNAL, *odd, "cnvi1 3 1 1 0.5", "j 3 2 1 2", "k 3 3 1 NaN"))
    reasons = "missing_lrr", "infinite_lrr", "mitochondrial", "pseudoautosomal", "duplicate_position"
    assert probes.tally == (13, {"unplaced": 2} | dict.fromkeys(reasons, 1))
    assert_array_equal(probes.baf, [0.5, 0, 1, NAN, NAN, NAN])


@pytest.mark.parametrize("layout", ["columns", "by sample", "by probe"])
def test_many_samples_come_in_turn_or_by_name(write, monkeypatch, layout):
    monkeypatch.setattr(blocks, "BLOCK", 64)
    monkeypatch.setattr(arrays, "_IN_MEMORY", 100)
    samples, pairs = range(3), [(sample, probe) for sample in range(3) for probe in range(1, 41)]
    if layout == "columns":
        lines = ["Name Chr Position " + " ".join(f"s{s}.LRR s{s}.BAF" for s in samples)]
        lines += [f"p{p} 1 {p} " + " ".join(f"{s + p} 0.5" for s in samples) for p in range(1, 41)]
    else:
        pairs.sort(key=lambda pair: pair[layout == "by probe"])
        lines = ["Name Chr Position Sample~ID LRR BAF", *(f"p{p} 1 {p} s{s} {s + p} 0.5" for s, p in pairs)]
    path = write(*lines)
    found = [(probes.name, probes.lrr.tolist()) for probes in read_samples(path, Options())]
    assert found == [(f"s{s}", list(range(s + 1, s + 41))) for s in samples]
    assert one(path, sample="s1").lrr.tolist() == found[1][1]
    with pytest.raises(HsegError, match="no sample 's9'; give --sample one of: s0, s1, s2"):
        one(path, sample="s9")


def test_a_pfb_joins_by_name_and_gives_only_missing_positions(write):
    pfb = write("Name Chr Position PFB", "b 7 1 2", "z 7 9 0.1", "a 7 2 0.25", name="pfb")
    probes = one(write(*SIGNAL), pfb=pfb)
    assert places(probes) == [("1", 10), ("1", 20), ("2", 5)]
    assert_array_equal([probes.frequency, probes.baf], [[0.25, NAN, NAN], [0.5, NAN, 1]])
    probes = one(write("SNP~Name LRR BAF", "a 1 0.5", "b 2 0.5", "c 3 0.5"), pfb=pfb)
    assert (places(probes), probes.lrr.tolist(), probes.tally) == ([("7", 1), ("7", 2)], [2, 1], (3, {"not_in_pfb": 1}))
    with pytest.raises(HsegError, match="pfb: matches only 1 of the sample's 3 loci"):
        one(write(*SIGNAL), pfb=write("Name Chr Position PFB", "a 7 2 0.25", name="pfb"))


def test_long_probe_names_are_told_apart(write):
    names = [f"{'exm-rs1234567' * 3}{number}"[number % 20 :] for number in range(300)]
    pfb = write("Name PFB Chr Position", *(f"{name} {n / 512} 9 9" for n, name in enumerate(names)), name="pfb")
    export = write("Name Chr Position LRR BAF", *(f"~{name} 1 {n + 1} 0 0" for n, name in list(enumerate(names))[::-1]))
    assert one(export, pfb=pfb).frequency.tolist() == [n / 512 for n in range(300)]


def test_a_pfb_joins_counts_by_position(write):
    pfb = write("Name Chr Position PFB", "a chr1 7 0.25", "b chr1 6 0.5", "c chr2 5 1", name="pfb")
    assert_array_equal(
        one(write(PILEUP, *(pileup_row(1, pos) for pos in (5, 6, 7))), pfb=pfb).frequency, [NAN, 0.5, 0.25]
    )


@pytest.mark.parametrize("names", ["ab", "yz"])
def test_a_normal_array_joins_by_name_or_else_by_position(write, names):
    normal = write(
        "Name Chr Position LRR BAF", f"{names[1]} 1 20 2 1", f"{names[0]} 1 10 -Infinity 0.25", name="normal"
    )
    probes = one(write(*SIGNAL), normal=normal)
    assert_array_equal([probes.normal_lrr, probes.normal_baf], [[NAN, 2, NAN], [0.25, 1, NAN]])


GC_FILES = {
    "WIG": [
        *('track~type=wiggle_0~name="fixedStep"', "fixedStep~chrom=chr1~start=1~step=10~span=10", "0.25", "", "0.5"),
        *("fixedStep~chrom=chr2~start=1~step=4", "0.1", "-1", "0.1"),
    ],
    "bedGraph": ["track~type=bedGraph", "chr1 10 20 50", "chr1 0 10 25", "chr2 0 4 10", "chr2 5 9 10"],
    "gcmodel": ["Name Chr Position GC", "b 9 1 50", "a 9 2 25"],
}


@pytest.mark.parametrize("block", [1 << 20, 16])
@pytest.mark.parametrize("kind", GC_FILES)
def test_gc_files_give_the_value_at_each_locus(write, monkeypatch, kind, block):
    monkeypatch.setattr(blocks, "BLOCK", block)
    gc = write(*GC_FILES[kind], name="gc")
    assert_array_equal(one(write(*SIGNAL), gc=gc).gc, [0.25, 0.5, NAN])
    with pytest.raises(HsegError, match="gc: matches only 0 of"):
        one(write(PILEUP, pileup_row(3, 5)), gc=gc)


def test_gc_from_a_reference_is_that_of_the_kilobase_around(write):
    bases = "".join(np.random.default_rng(1).choice(list("ACGTacgt"), 20_000)) + "N" * 3000
    reference, positions = write(">chr1", bases, name="ref.fa"), [1, 1000, 1250, 9000, 19_750, 22_000]
    windows = [bases[max(pos - 500, 0) :][:1000].upper() for pos in positions[:-1]]
    expected = [(text.count("G") + text.count("C")) / (1000 - text.count("N")) for text in windows]
    counts = one(write(PILEUP, *(pileup_row(1, pos) for pos in positions)), reference=reference)
    assert_allclose(counts.gc, [*expected, NAN], rtol=1e-6)
    with pytest.raises(HsegError, match="beyond the end of chr1"):
        one(write(PILEUP, pileup_row(1, 30_000)), reference=reference)


def test_default_names():
    names = [
        "a.1.csv.gz",
        "a.1.snp_pileup.gz",
        "a.1.seqz.txt.gz",
        "a.1.counts.csv.gz",
        "a.1.logr.tsv",
        "a.1.BAM",
        "a.1",
    ]
    assert {default_name(Path("folder", name)) for name in names} == {"a.1"}


def test_real_files(shared):
    data = shared / "data"
    with gzip.open(data / "sequencing/panel.snp_pileup.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    reads = one(data / "sequencing/panel.snp_pileup.gz", depth_column=3).reads
    assert reads.tumor_alt.tolist() == [int(row["File2A"]) for row in rows]
    assert reads.reference_depth.tolist() == [int(row["File3R"]) + int(row["File3A"]) for row in rows]
    assert one(data / "sequencing/stomach.csv.gz").tally.read == 299_847
    report = one(data / "arrays/FinalReport1664.txt", pfb=data / "arrays/SNP_info.csv")
    first = places(report).index(("11", 45380778))
    assert (report.tally.read, report.lrr[first], np.isnan(report.baf[first])) == (11_780, np.float32(-0.7214), True)
