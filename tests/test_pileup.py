"""The counts: against snp-pileup's output, against a plain count, and in each case that its users complain of."""

import gzip
import os
import pty
import random
import subprocess
import sys
from dataclasses import replace

import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reads import (
    as_bcf,
    bgzf,
    mates,
    plain_count,
    plain_gc,
    random_bases,
    random_reads,
    read,
    rows,
    write_bam,
    write_vcf,
)

from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import is_alignments
from hsegcli.pileup import plan
from hsegcli.pileup.run import pileup
from hsegcli.pileup.settings import Settings

CONTIGS = {"chr1": 1000, "chr2": 2000, "chrM": 300}
SITES = [("chr1", 5, "A", "C"), ("chr2", 5, "C", "A"), ("chrM", 5, "G", "T")]
READS = [read(contig, 0) for contig in CONTIGS]
ROWS = ["chr1,5,A,C,1,0,0,0", "chr2,5,C,A,0,1,0,0", "chrM,5,G,T,0,0,1,0"]


@pytest.fixture
def count(tmp_path):
    """The rows for one file of reads."""

    def run(reads, sites=SITES, contigs=CONTIGS, header="", **settings):
        bam, vcf = write_bam(tmp_path / "a.bam", contigs, reads), write_vcf(tmp_path / "s.vcf", sites, header)
        pileup(vcf, tmp_path / "out.csv", [bam], Settings(**settings))
        return rows(tmp_path / "out.csv")

    return run


@pytest.mark.parametrize(
    ("name", "flags", "extra"),
    [
        ("defaults", [], []),
        ("x-A", ["--ignore-overlaps", "--count-orphans", "-pv"], []),
        (
            "q15-Q20-P100-r10",
            ["-q15", "-Q", "20", "--pseudo-snps=100", "-r10,0"],
            ["chr10,29300,.,.", "chr2,29300,.,."],
        ),
    ],
)
def test_every_row_of_snp_pileup(shared, hsegcli, tmp_path, name, flags, extra):
    """The extra rows are pseudo-SNPs after a chromosome's last SNP."""
    folder = shared / "oracles" / "pileup"
    hsegcli("pileup", "-g", *flags, folder / "snps.vcf.gz", tmp_path / "o", folder / "normal.bam", folder / "tumor.bam")
    ours = gzip.decompress((tmp_path / "o.gz").read_bytes()).decode().splitlines()
    theirs = (folder / f"expected.{name}.csv").read_text().splitlines()
    assert [row for row in ours if not row.startswith(tuple(extra))] == theirs
    assert len(ours) == len(theirs) + len(extra)


@given(
    seed=st.integers(0, 10**6),
    block_sizes=st.lists(st.integers(30, 900), min_size=1, max_size=3),
    index=st.sampled_from([None, "-b", "-c"]),
    batch_sites=st.sampled_from([25, 1 << 17]),
    settings=st.builds(
        Settings,
        min_map_quality=st.sampled_from([0, 15]),
        min_base_quality=st.sampled_from([0, 20]),
        min_read_counts=st.sampled_from([(), (2,), (1, 3)]),
        pseudo_snps=st.sampled_from([0, 37, 1000]),
        count_orphans=st.booleans(),
        ignore_overlaps=st.booleans(),
        threads=st.integers(1, 3),
    ),
)
def test_a_plain_count_agrees(tmp_path_factory, seed, block_sizes, index, batch_sites, settings):
    folder, contigs, generator = tmp_path_factory.mktemp("plain"), {"1": 60_000, "2": 60_000}, random.Random(seed)
    places = [start + generator.randrange(1, 100) for start in (0, 16_350, 32_740) for _ in range(20)]
    sites = [(generator.choice("12"), place, *generator.sample("ACGT", 2)) for place in places]
    paths = [write_bam(folder / f"{n}.bam", contigs, random_reads(seed + n, contigs, 60), False) for n in range(2)]
    expected = plain_count(paths, contigs, sites, settings)
    for path in paths:
        path.write_bytes(bgzf(gzip.decompress(path.read_bytes()), [*block_sizes, 0]))
        if index:
            pysam.index(index, str(path))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "BATCH_SITES", batch_sites)
        account = pileup(write_vcf(folder / "s.vcf", sites), folder / "out.csv", paths, settings)
    assert rows(folder / "out.csv") == expected
    assert len(account.notes) == (0 if index else 2)
    assert account.snps + account.dropped.total() == len(sites)


@given(seed=st.integers(0, 10**6), batch_sites=st.sampled_from([3, 1 << 17]), least=st.sampled_from([0, 15]))
def test_the_gc_is_that_of_the_first_files_reads(tmp_path_factory, seed, batch_sites, least):
    """Reads of every length, odd and even, with every code of a base."""
    folder, contigs, generator = tmp_path_factory.mktemp("gc"), {"1": 60_000}, random.Random(seed)
    reads = random_reads(seed, contigs, 15)
    for length in generator.sample(range(1, 70), 12):
        letters = generator.choice(["ACGT", "GC", "ACGT" * 4 + "MRSVWYHKDBN", "ACGT" * 8 + "="])
        reads.append(read("1", generator.randrange(80), f"{length}M", random_bases(generator, length, letters)))
    paths = [write_bam(folder / "n.bam", contigs, reads), write_bam(folder / "t.bam", contigs, [read("1", 0, "200M")])]
    vcf = write_vcf(folder / "s.vcf", [("1", place, "A", "C") for place in (*range(1, 200, 9), 16_390, 32_780)])
    settings = Settings(min_map_quality=least, min_base_quality=20, threads=2)
    pileup(vcf, folder / "plain.csv", paths, settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "BATCH_SITES", batch_sites)
        pileup(vcf, folder / "gc.csv", paths, replace(settings, read_gc=True))
    assert rows(folder / "gc.csv") == plain_gc(paths[0], settings, rows(folder / "plain.csv"))


def test_same_bytes_and_account_however_the_work_is_cut(tmp_path, monkeypatch):
    contigs = {"1": 60_000, "2": 60_000}
    bam = write_bam(tmp_path / "a.bam", contigs, random_reads(1, contigs, 1500))
    vcf, out, results = write_vcf(tmp_path / "s.vcf", [(name, 9, "A", "C") for name in "12"]), tmp_path / "o.gz", set()
    for threads, batch_sites, indexed in (1, 1 << 17, True), (4, 500, True), (1, 77, False), (3, 3000, False):
        monkeypatch.setattr(plan, "BATCH_SITES", batch_sites)
        monkeypatch.setattr(plan, "BATCH_BYTES", (1000, 20_000))
        if not indexed:
            (tmp_path / "a.bam.bai").unlink(missing_ok=True)
        account = pileup(vcf, out, [bam, bam], Settings(pseudo_snps=3, threads=threads))
        results.add((out.read_bytes(), account.reads.tobytes()))
    assert len(results) == 1
    with pysam.BGZFile(str(out), "rb") as blocks:
        assert len(blocks.read()) > 3 * 0xFF00


@pytest.mark.parametrize(
    ("first", "second", "least", "expected"),
    [
        (("A", 12), ("A", 12), 24, "1,0"),
        (("A", 12), ("A", 12), 25, "0,0"),
        (("A", 20), ("C", 30), 24, "0,1"),
        (("A", 30), ("C", 20), 24, "1,0"),
        (("A", 30), ("C", 20), 25, "0,0"),
    ],
)
def test_overlapping_mates_count_once(count, first, second, least, expected):
    pair = mates(*(read("chr1", 0, "10M", base * 10, quality) for base, quality in (first, second)), "pair")
    other = read("chr1", 0, bases="G" * 10, quality=40)
    assert count([*pair, other], min_base_quality=least) == [f"chr1,5,A,C,{expected},1,0"]


def test_thousands_of_mates_wait_for_each_other(count):
    pairs = [mate for n in range(3000) for mate in mates(read("chr1", 0), read("chr1", 2), f"pair{n}")]
    assert count(pairs, pseudo_snps=9) == ["chr1,5,A,C,3000,0,0,0", "chr1,9,.,.,3000,0,0,0"]


def test_the_depth_cap_keeps_the_allele_fraction_and_the_next_amplicon(count):
    reads = [read("chr1", 0)] * 600 + [read("chr1", 1, bases="C" * 10)] * 300 + [read("chr1", 2, "2M1D40M")] * 90
    sites = [("chr1", 5, "A", "C"), ("chr1", 30, "A", "C")]
    assert count(reads, sites, max_depth=110) == ["chr1,5,A,C,67,33,0,10", "chr1,30,A,C,90,0,0,0"]
    assert count(reads, sites, max_depth=0)[0] == "chr1,5,A,C,600,300,0,90"


def test_every_read_counts_unless_a_cap_is_given(hsegcli, count, tmp_path):
    assert count([read("chr1", 0)] * 4500) == ["chr1,5,A,C,4500,0,0,0"]
    for flags, depth in ([], 4500), (["-d", 4000], 4000):
        said = hsegcli("pileup", *flags, tmp_path / "s.vcf", tmp_path / "o.csv", tmp_path / "a.bam").stderr
        assert rows(tmp_path / "o.csv") == [f"chr1,5,A,C,{depth},0,0,0"]
        assert ("thinned" in said) == bool(flags)


def test_reads_without_bases_or_qualities_and_with_equals_signs(count):
    reads = [read("chr1", 0, bases=""), read("chr1", 0, bases="C" * 10, quality=[]), read("chr1", 0, bases="=" * 10)]
    unmapped = [read("chr1", 0, flag=4), read(None, -1, flag=4)]
    assert count(reads + unmapped, min_read_counts=(3,), min_base_quality=20) == ["chr1,5,A,C,1,1,0,0"]


def test_a_cigar_too_long_for_its_field(count):
    tags = [("XZ", "text"), ("XI", 70_000), ("XB", [1, 2, 3])]
    long_read = read("chr1", 0, "1M1D" * 40_000 + "1M", "A" * 40_000 + "C", tags=tags)
    sites = [("chr1", 79_999, "A", "C"), ("chr1", 80_001, "A", "C")]
    assert count([long_read], sites, {"chr1": 90_000}) == ["chr1,79999,A,C,1,0,0,0", "chr1,80001,A,C,0,1,0,0"]


@pytest.mark.parametrize(
    "names", [("1", "2", "MT"), ("NC_000001.10", "NC_000002.11", "NC_012920.1"), ("Chr1", "chr02", "M")]
)
def test_a_vcf_in_another_order_and_spelling(count, names):
    assert count(READS, [(name, *site[1:]) for name, site in zip(names, SITES, strict=True)][::-1]) == ROWS


def test_accessions_of_other_species_match_by_length(count):
    header = "##contig=<ID=NC_000067.7,length=1000>\n##contig=<ID=other,length=2000>\n"
    assert count(READS, [("NC_000067.7", 5, "A", "C"), ("other", 5, "A", "C")], header=header) == ROWS[:1]


@pytest.mark.parametrize("index", [True, False])
def test_alignment_files_in_different_orders_and_spellings(tmp_path, index):
    first = write_bam(tmp_path / "a.bam", CONTIGS | {"decoy": 99}, [*READS, read("decoy", 0)], index)
    second = write_bam(tmp_path / "b.bam", {"MT": 300, "2": 2000, "1": 1000}, [read("1", 0), read("MT", 0)] * 2, index)
    vcf = write_vcf(tmp_path / "s.vcf", [*SITES, ("decoy", 5, "A", "C")])
    pileup(vcf, tmp_path / "o.csv", [first, second, first])
    assert rows(tmp_path / "o.csv") == [
        "chr1,5,A,C,1,0,0,0,2,0,0,0,1,0,0,0",
        "chr2,5,C,A,0,1,0,0,0,0,0,0,0,1,0,0",
        "chrM,5,G,T,0,0,1,0,0,0,2,0,0,0,1,0",
    ]


def test_no_snp_is_lost_after_an_uncovered_or_repeated_one(count):
    sites = [("chr1", position, "A", alt) for position, alt in [(50, "C"), (101, "C"), (101, "G"), (102, "T")]]
    assert count([read("chr1", 100)], sites) == ["chr1,101,A,C,1,0,0,0", "chr1,102,A,T,1,0,0,0"]


def test_pseudo_snps_go_on_after_the_last_snp_but_stay_on_the_contigs_of_the_vcf(count):
    reads = [read("chr1", 0), read("chr1", 95, "2M5D2M"), read("chr1", 995, "2M2D1M"), read("chr2", 95)]
    assert count(reads, SITES[:1], pseudo_snps=100) == [ROWS[0], "chr1,100,.,.,1,0,0,0", "chr1,1000,.,.,1,0,0,0"]


def test_a_contig_name_stays_one_field_of_text(count):
    assert count([read("+a,b", 0)], [("+a,b", 5, "A", "C")], {"+a,b": 99}) == ['"\'+a,b",5,A,C,1,0,0,0']


def test_lower_case_alleles(count):
    assert count(READS, [(contig, position, ref.lower(), alt.lower()) for contig, position, ref, alt in SITES]) == ROWS


def test_a_site_list_however_it_is_saved(tmp_path):
    others = [("chr1", 6, "A", alt) for alt in (".", "C,G", "AC", "*", "<DEL>", "A" * 300)]
    header = "".join(f"##contig=<ID={name},length={size}>\n" for name, size in reversed(CONTIGS.items()))
    vcf, bam = write_vcf(tmp_path / "s.vcf", others + SITES, header), write_bam(tmp_path / "a.bam", CONTIGS, READS)
    text = vcf.read_bytes().replace(b"\t5\t.", b"\t5\trs1234567890;rs1234567891")
    vcf.write_bytes(text)
    bcf = as_bcf(vcf)
    five_columns = b"\n".join(line.removesuffix(b"\t.\t.\t.") for line in text.splitlines() if line[:1] != b"#")
    windows = b"\xef\xbb\xbf" + five_columns.replace(b"\n", b"\r\n") + b"\r\n\r\n"
    for saved in text, gzip.compress(text), bgzf(text, [50]), bcf, bgzf(bcf, [50]), five_columns, windows:
        vcf.write_bytes(saved)
        account = pileup(vcf, tmp_path / "o.csv", [bam])
        assert rows(tmp_path / "o.csv") == ROWS
        assert account.dropped.total() == len(others)


@pytest.mark.parametrize(
    ("regions", "expected"),
    [
        ("2", ["chr2,5"]),
        ("chr1:1,000-1,000,MT", ["chr1,1000", "chrM,5"]),
        ("chr1:5-5, chr1:6-999,chr2:6", ["chr1,5"]),
        ("{bed}", ["chr1,1000", "chr2,5"]),
    ],
)
def test_regions(count, tmp_path, regions, expected):
    bed = tmp_path / "r.bed"
    bed.write_text("track name=x\n2\t4\t5\n1\t5\t1000\n1\t7\t9\nother\t0\t9\n")
    found = count([*READS, read("chr1", 990)], pseudo_snps=100, regions=regions.format(bed=bed))
    assert [row.rsplit(",", 6)[0] for row in found] == expected


@pytest.mark.parametrize(
    ("regions", "expected"),
    [
        ("HLA-A*01:01:01:02,a:7", ["HLA-A*01:01:01:02,5", "HLA-A*01:01:01:02,8", "a,8"]),
        ("HLA-A*01:01:01:02:6-9", ["HLA-A*01:01:01:02,8"]),
        ("b:9-3", ["b:9-3,5", "b:9-3,8"]),
        ("{a:6}", ["a:6,5", "a:6,8"]),
        ("{a}:6,{a:6}:1-5", ["a,8", "a:6,5"]),
        ("a:6:6", ["a:6,8"]),
        ("a:6", None),
    ],
)
def test_regions_on_contigs_with_colons(count, regions, expected):
    contigs = dict.fromkeys(["HLA-A*01:01:01:02", "a", "a:6", "b:9-3"], 99)
    given = [read(name, 0) for name in contigs], [(name, at, "A", "C") for name in contigs for at in (5, 8)], contigs
    if expected:
        assert [row.rsplit(",", 6)[0] for row in count(*given, regions=regions)] == expected
    else:
        with pytest.raises(HsegError, match=r"write \{a:6\} or \{a\}:6"):
            count(*given, regions=regions)


def test_the_index_skips_what_no_site_needs(tmp_path):
    """Damage between the two sites goes unseen."""
    generator = random.Random(0)
    reads = [
        read("1", start, "100M", quality=generator.choices(range(2, 40), k=100)) for start in range(0, 200_000, 40)
    ]
    bam, vcf = write_bam(tmp_path / "a.bam", {"1": 300_000}, reads), tmp_path / "s.vcf"
    data = bytearray(bam.read_bytes())
    data[len(data) // 2] ^= 1
    bam.write_bytes(data)
    pileup(write_vcf(vcf, [("1", 10, "A", "C"), ("1", 199_930, "A", "C")]), tmp_path / "o.csv", [bam])
    assert rows(tmp_path / "o.csv") == ["1,10,A,C,1,0,0,0", "1,199930,A,C,3,0,0,0"]


def test_an_index_finds_contigs_that_are_stored_out_of_order(tmp_path):
    """As `samtools cat` leaves them."""
    reads = [read(contig, start) for contig in ("b", "a") for start in (0, 500)]
    bam = write_bam(tmp_path / "a.bam", {"a": 1000, "b": 1000}, reads, sort=False)
    account = pileup(write_vcf(tmp_path / "a.vcf", [("a", 5, "A", "C"), ("b", 5, "A", "C")]), tmp_path / "o", [bam])
    assert account.snps == 2


def test_an_index_of_an_earlier_file_is_not_used(tmp_path):
    bam = write_bam(tmp_path / "a.bam", CONTIGS, READS[:1])
    write_bam(bam, CONTIGS, READS, index=False)
    account = pileup(write_vcf(tmp_path / "s.vcf", SITES), tmp_path / "o.csv", [bam])
    assert rows(tmp_path / "o.csv") == ROWS
    assert "no index that fits" in account.notes[0]


def test_the_command_replaces_its_output_reads_a_pipe_and_gives_an_account(hsegcli, tmp_path):
    dropped = [read("chr1", 0, flag=flag) for flag in (0x400, 0x400, 0x1)] + [read("chr1", 0, mapq=0)]
    bam, out = write_bam(tmp_path / "a.bam", CONTIGS, [*READS, *dropped, read("chr1", 500)]), tmp_path / "o.csv"
    vcf = write_vcf(tmp_path / "s.vcf", [*SITES, ("chr1", 99, "A", "C"), ("chr9", 1, "A", "C")])
    out.write_text("left by a killed run")
    with subprocess.Popen(["cat", bam], stdout=subprocess.PIPE) as pipe:
        said = hsegcli("pileup", vcf, out, "/dev/stdin", stdin=pipe.stdout).stderr.splitlines()
    assert rows(out) == ROWS
    assert said[:2] == [
        "/dev/stdin: 3 reads used at sites; dropped: 2 duplicate, 1 low mapping quality, 1 not in a proper pair",
        f"{vcf}: 3 SNPs written; dropped: 1 on a contig that is not counted, 1 without a good base",
    ]


def test_progress_shows_on_a_terminal(tmp_path):
    bam, vcf = write_bam(tmp_path / "a.bam", CONTIGS, READS), write_vcf(tmp_path / "s.vcf", SITES)
    ours, terminal = pty.openpty()
    command = [sys.executable, "-m", "hsegcli", "pileup", vcf, tmp_path / "o.csv", bam]
    subprocess.run(command, stderr=terminal, check=True, env=os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"})
    assert b"Counting" in os.read(ours, 4096)


def test_is_alignment_goes_by_content(tmp_path):
    bam, vcf = write_bam(tmp_path / "reads", CONTIGS, READS), write_vcf(tmp_path / "s.vcf", SITES)
    (tmp_path / "s.gz").write_bytes(bgzf(vcf.read_bytes()))
    assert is_alignments(bam)
    assert not any(map(is_alignments, [vcf, tmp_path / "s.gz", tmp_path, tmp_path / "missing"]))
