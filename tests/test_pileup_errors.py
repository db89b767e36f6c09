"""Bad input gives one line and no output, and no bytes crash the parsers."""

import gzip
import os
import random
import struct
from contextlib import suppress

import numpy as np
import pysam
import pytest
from reads import EOF_BLOCK, as_bcf, bgzf, random_reads, read, write_bam, write_vcf

from hsegcli.errors import HsegError
from hsegcli.pileup._count import Counter
from hsegcli.pileup._find import Finder
from hsegcli.pileup._records import Damaged, Parser, Sink, Unsorted
from hsegcli.pileup._sites import BadLine, parse_bcf, parse_vcf
from hsegcli.pileup.run import pileup
from hsegcli.pileup.settings import Settings

CONTIGS = {"chr1": 1000, "chr2": 2000}
READS = [read(contig, start) for contig in CONTIGS for start in range(20)]
SITES = [("chr1", 5, "A", "C"), ("chr2", 5, "A", "C")]
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "3000"))


@pytest.fixture
def files(tmp_path):
    return write_vcf(tmp_path / "s.vcf", SITES), write_bam(tmp_path / "a.bam", CONTIGS, READS)


@pytest.fixture
def refused(tmp_path):
    def check(message, vcf, *bams, **settings):
        before = set(tmp_path.iterdir())
        with pytest.raises(HsegError, match=message):
            pileup(vcf, tmp_path / "out.csv", bams, Settings(**settings))
        assert set(tmp_path.iterdir()) == before

    return check


def test_the_command_says_one_line_and_keeps_the_old_output(files, hsegcli, tmp_path):
    (vcf, bam), out = files, tmp_path / "out.csv"
    out.write_text("old")
    bam.write_bytes(bam.read_bytes()[:-40])
    (line,) = hsegcli("pileup", vcf, out, bam, status=1).stderr.splitlines()
    assert f"{bam}: its end-of-file marker is missing; the file is cut short" in line
    assert out.read_text() == "old"


def test_a_forgotten_output_does_not_replace_the_normal(files, hsegcli):
    (vcf, bam), data = files, files[1].read_bytes()
    for arguments in (vcf, bam, bam), ("-g", vcf, bam, bam), (vcf, vcf, bam):
        assert "would replace an input" in hsegcli("pileup", *arguments, status=1).stderr
    assert bam.read_bytes() == data


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: -len(EOF_BLOCK)], "end-of-file marker is missing"),
        (lambda data: data[:-60] + EOF_BLOCK, "does not inflate"),
        (lambda data: data[:-36] + b"\0\0\0\0" + data[-32:], "does not inflate"),
        (lambda data: bgzf(gzip.decompress(data)[:-5]), "ends inside a read"),
        (lambda data: bgzf(gzip.decompress(data)[:30]), "ends too soon"),
        (lambda data: bgzf(gzip.decompress(data) + bytes(50)), "size is impossible"),
        (lambda data: bgzf(b"BAM\1\xff\xff\xff\x7f"), "above the limit"),
        (lambda data: bgzf(b"##fileformat=VCFv4.2"), "no BAM or CRAM"),
        (lambda data: b"@HD\tVN:1.6\n", "no BAM or CRAM"),
        (lambda data: b"", "is empty"),
    ],
)
def test_a_damaged_bam(files, refused, damage, message):
    files[1].write_bytes(damage(files[1].read_bytes()))
    refused(message, *files)


@pytest.mark.parametrize(
    ("reads", "order", "message"),
    [
        (READS[::-1], "coordinate", "not sorted.*chr2:19.*samtools sort"),
        ([*READS, read("chr2", 900), read("chr1", 0)], "unknown", "not sorted.*chr1:1 "),
        ([*READS, read(None, -1, flag=4), *READS], "coordinate", "not sorted"),
        (READS, "queryname", "sorted by read name"),
    ],
)
def test_an_unsorted_bam(files, refused, reads, order, message):
    refused(message, files[0], write_bam(files[1], CONTIGS, reads, index=False, sort=False, order=order))


def test_an_unsorted_bam_that_needs_indexing(files, refused, tmp_path):
    other = write_bam(tmp_path / "b.bam", dict(reversed(CONTIGS.items())), READS[::-1], index=False, sort=False)
    refused("b.bam: it is not sorted", *files, other)


def test_a_read_out_of_order_after_a_seek_is_not_counted_outside_the_window():
    def record(start):
        fixed = struct.pack("<iiBBHHHiiii", 0, start, 2, 60, 0, 1, 0, 10, -1, -1, 0)
        body = fixed + b"a\0" + struct.pack("<I", 10 << 4) + b"\x11" * 5 + b"\x28" * 10
        return struct.pack("<I", len(body)) + body

    parser, found = Parser(1), []
    finder = Finder(Settings(), 0, 10**8, None, 1 << 20, lambda _, sites, *__: found.extend(sites))
    for start in (9 * 10**7, 10):
        parser.clear()
        parser.feed(record(start), finder, 0)
    finder.finish()
    assert not found


def test_files_of_different_genomes(files, refused, tmp_path):
    vcf, bam = files
    longer = write_bam(tmp_path / "b.bam", {"1": 1000, "2": 2001}, [read("1", 0)])
    refused(r"2 has 2,000 bases in .*a.bam but 2,001 in .*b.bam", vcf, bam, longer)
    refused("share no contig.*has chr1, chr2.*has I", vcf, bam, write_bam(tmp_path / "c.bam", {"I": 9}, []))
    refused("share no contig.*has I.*has chr1", write_vcf(vcf, [("I", 5, "A", "C")]), bam)
    refused("genome build", write_vcf(vcf, SITES, "##contig=<ID=chr1,length=999>\n"), bam)
    assert pileup(write_vcf(vcf, SITES), tmp_path / "o.csv", [bam, longer], Settings(regions="1")).snps == 1


@pytest.mark.parametrize(
    ("reads", "settings", "message"),
    [
        ([read("chr1", 0, flag=1)], {}, "--count-orphans"),
        ([read("chr1", 0, mapq=9)], {"min_map_quality": 10}, "--min-map-quality"),
        ([read("chr1", 500)], {}, "no read covers one"),
        ([], {}, "no read covers one"),
        (READS, {"min_read_counts": (0, 99)}, "--min-read-counts"),
        (READS, {"min_base_quality": 99}, "--min-base-quality"),
    ],
)
def test_no_site_counted(files, refused, tmp_path, reads, settings, message):
    refused(f"no site was counted.*{message}", *files, write_bam(tmp_path / "b.bam", CONTIGS, reads), **settings)


def test_a_bad_site_list(files, refused):
    vcf, bam = files
    text = write_vcf(vcf, SITES, "##contig=<ID=chr1>\n##contig=<ID=chr2>\n").read_bytes()
    bcf = as_bcf(vcf)
    for saved, message in [
        (text + b"chr1\t1e3\t.\tA\tC\n", "line 7: a VCF needs"),
        (text + b"chr1 9 . A C\n", "line 7: a VCF needs"),
        (bgzf(text)[: -len(EOF_BLOCK)], "cut short"),
        (bgzf(bcf)[: -len(EOF_BLOCK)], "cut short"),
        (bcf[:-3], "cut short"),
        (b"", "none of its 0 records"),
        (bam.read_bytes(), "this is an alignment file"),
    ]:
        vcf.write_bytes(saved)
        refused(message, vcf, bam)


@pytest.mark.parametrize(("regions", "message"), [("chr9", "neither"), ("1:9-3", "ends before"), ("", "no contig")])
def test_bad_regions(files, refused, regions, message):
    refused(message, *files, regions=regions)


def mutations(data, rounds):
    generator = random.Random(len(data))
    words = [bytes(4), b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"\xf7\x13", b"CGBI", b"\t", b"\n"]
    for _ in range(rounds):
        changed = bytearray(data)
        for _ in range(generator.choice([1, 1, 2, 6])):
            piece = generator.choice([generator.choice(words), generator.randbytes(1), bytes([generator.randrange(9)])])
            at = generator.randrange(len(data))
            changed[at : at + len(piece)] = piece
        yield bytes(changed[: generator.choice([None, generator.randrange(len(data))])])


def test_fuzzed_records(tmp_path):
    """For a long run under AddressSanitizer, in a copy of the checkout:

    CFLAGS=-fsanitize=address LDFLAGS=-fsanitize=address pip install -e '.[test]'
    LD_PRELOAD=$(gcc -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \\
        FUZZ_ROUNDS=200000 pytest tests/test_pileup_errors.py -k 'fuzzed_records or fuzzed_site'
    """
    tags = [("MD", "3A2^CG4"), ("XB", [1, 2, 3]), ("CG", [10 << 4, 2**32 - 1 - 14])]
    tagged = [read("1", 1, "6M2D4M", tags=tags[:2]), read("1", 40_000, "10S20N", tags=tags)]
    reads = random_reads(0, ["1"], 5) + tagged
    header, whole = (write_bam(tmp_path / "a", {"1": 99_999}, own, False).read_bytes() for own in ([], reads))
    records = gzip.decompress(whole).removeprefix(gzip.decompress(header))
    positions = np.concatenate([np.arange(start, start + 120, dtype=np.int32) for start in (0, 16_350, 32_740, 40_000)])
    alleles, settings, refusals = np.full(len(positions), 0x12, np.uint8), Settings(), 0

    def read_on(backlog, _positions, _alleles, end):
        backlog.feed(b"", Sink(settings, 0, end), 0)
        backlog.rewind()

    for number, data in enumerate(mutations(records, ROUNDS)):
        parser = Parser(1)
        finder = Finder(settings, 2, 16_400, bytes(16_398) if number % 4 else None, 200, read_on)
        sinks = [Counter(settings, positions[:130], alleles[:130], -1, True) if number % 2 else finder]
        try:
            for sink in [*sinks, Counter(settings, positions[130:], alleles[130:], -1, True)]:
                parser.feed(data[: number % 97], sink, 0)
                parser.feed(data[number % 97 :], sink, 0)
                parser.rewind()
                data = b""
            assert sink.counts.min() >= 0
            finder.finish()
        except Damaged, Unsorted:
            refusals += 1
    assert ROUNDS / 20 < refusals < ROUNDS * 19 / 20


def test_fuzzed_site_lists(tmp_path):
    vcf = write_vcf(
        tmp_path / "s.vcf", [*SITES, ("chr1", 9, "A" * 20, "C")], "##contig=<ID=chr1>\n##contig=<ID=chr2>\n"
    )
    bcf = as_bcf(vcf)
    for data in mutations(bcf[9 + int.from_bytes(bcf[5:9], "little") :], ROUNDS):
        with suppress(Damaged):
            assert parse_bcf(data)[-1] <= len(data)
    for data in mutations(vcf.read_bytes(), ROUNDS):
        with suppress(BadLine):
            assert parse_vcf(data, {})[-1] <= data.count(b"\n") + 1


@pytest.mark.parametrize("part", ["records", "blocks", "bai", "csi"])
def test_fuzzed_files_are_counted_or_refused(files, tmp_path, part):
    (vcf, bam), outcomes = files, set()
    if part == "csi":
        (tmp_path / "a.bam.bai").unlink()
        pysam.index("-c", str(bam))
    path = tmp_path / f"a.bam.{part}" if part in ("bai", "csi") else bam
    unpack, pack = (gzip.decompress, bgzf) if part in ("records", "csi") else (bytes, bytes)
    for data in mutations(unpack(path.read_bytes()), ROUNDS // 30):
        path.write_bytes(pack(data))
        try:
            outcomes.add(pileup(vcf, tmp_path / "o.csv", [bam], Settings(threads=1)).snps)
        except HsegError:
            outcomes.add("refused")
    assert outcomes & {2, "refused"}
