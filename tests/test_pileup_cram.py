"""CRAM gives what BAM gives, and only ever with the right reference, from this machine."""

import random
import re
import shutil
import socket

import pysam
import pytest
from reads import bgzf, random_bases, random_reads, read, rows, write_bam, write_cram, write_fasta, write_vcf

from hsegcli.errors import HsegError
from hsegcli.pileup import plan
from hsegcli.pileup.run import pileup
from hsegcli.pileup.settings import Settings

CONTIGS = {"chr1": 120_000, "chr2": 121_000, "chr3": 500}
GENOME = {name: random_bases(random.Random(name), size) for name, size in CONTIGS.items()}


class Case:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out.csv"
        self.fasta = write_fasta(folder / "made.fa", GENOME)
        self.bam = write_bam(folder / "a.bam", CONTIGS, random_reads(3, ["chr1", "chr2"], 300, "MMMIDN"))
        self.vcf = write_vcf(folder / "s.vcf", [(name, n, "A", "C") for name in "12" for n in range(16_300, 16_500, 3)])

    def cram(self, *options):
        """The FASTA that its header names is gone."""
        cram = write_cram(self.bam, self.fasta, *options)
        self.fasta = self.fasta.rename(self.folder / "moved.fa")
        return cram

    def count(self, *files, **settings):
        pileup(self.vcf, self.out, files, Settings(**{"pseudo_snps": 50, "threads": 1} | settings))
        return rows(self.out)


@pytest.fixture
def case(tmp_path):
    return Case(tmp_path)


@pytest.mark.parametrize(
    ("options", "index"),
    [(["version=3.0", "seqs_per_slice=40"], True), (["version=3.1", "multi_seq_per_slice=1"], False)],
)
def test_cram_gives_what_bam_gives(case, monkeypatch, options, index):
    cram = case.cram(*options)
    if index:
        pysam.index(str(cram))
    expected, before = case.count(case.bam, case.bam), set(case.folder.iterdir())
    monkeypatch.setattr(plan, "BATCH_SITES", 330)
    assert case.count(cram, case.bam, reference=case.fasta, threads=2) == expected
    assert set(case.folder.iterdir()) == before


def test_the_oracle_as_cram(shared, hsegcli, tmp_path):
    folder = shared / "oracles" / "pileup"
    crams = [
        write_cram(shutil.copy(folder / name, tmp_path / name), folder / "ref.fa")
        for name in ("normal.bam", "tumor.bam")
    ]
    hsegcli("pileup", "--reference", folder / "ref.fa", folder / "snps.vcf.gz", tmp_path / "o.csv", *crams)
    assert rows(tmp_path / "o.csv") == rows(folder / "expected.defaults.csv")


def test_a_reference_from_the_header_or_within_the_file(case):
    expected = case.count(case.bam)
    assert case.count(write_cram(case.bam, case.fasta)) == expected
    assert case.count(case.cram("embed_ref=1")) == expected


def test_a_bgzipped_reference_in_another_spelling(case):
    cram, fasta = case.cram(), write_fasta(case.folder / "b.fa.gz", {name[3:]: GENOME[name].lower() for name in GENOME})
    fasta.write_bytes(bgzf(fasta.read_bytes()))
    assert case.count(cram, reference=fasta) == case.count(case.bam)


@pytest.mark.parametrize(
    ("option", "genome", "message"),
    [
        ("version=3.0", None, "needs its reference"),
        ("version=3.0", {"chr1": GENOME["chr1"]}, "chr2 is missing"),
        ("version=3.0", GENOME | {"chr2": "ACGT"}, "chr2 has 4 bases, not 121,000"),
        ("multi_seq_per_slice=0", GENOME | {"chr2": GENOME["chr2"][::-1]}, "checksums differ"),
        ("multi_seq_per_slice=1", GENOME | {"chr2": GENOME["chr2"][::-1]}, "the bases of chr2 differ"),
    ],
)
def test_a_missing_or_wrong_reference(case, option, genome, message):
    with pytest.raises(HsegError, match=f"{message}.*--reference"):
        case.count(case.cram(option), reference=genome and write_fasta(case.folder / "wrong.fa", genome))
    assert not case.out.exists()


def test_a_cut_or_damaged_cram(case):
    cram = case.cram()
    data = cram.read_bytes()
    for damaged in data[:-100], data[:3000] + b"damage" + data[3006:], data[:40] + data[-38:]:
        cram.write_bytes(damaged)
        with pytest.raises(HsegError, match="cut short or damaged"):
            case.count(cram, reference=case.fasta)


def test_an_index_of_an_earlier_cram_is_not_used(case):
    earlier = write_cram(write_bam(case.folder / "b.bam", CONTIGS, random_reads(3, ["chr1"], 9, "M")), case.fasta)
    pysam.index(str(earlier), str(case.folder / "a.cram.crai"))
    assert case.count(case.cram(), reference=case.fasta) == case.count(case.bam)


def test_no_address_is_ever_contacted(case, hsegcli, monkeypatch):
    """Not the header's, not the environment's, and not a file name that looks like one."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        address, cram = f"http://127.0.0.1:{server.getsockname()[1]}", case.cram()
        header = case.folder / "header.sam"
        header.write_text(re.sub(r"UR:\S+", f"UR:file:{address}/a.fa", pysam.view("-H", "--no-PG", str(cram))))
        (case.folder / address).mkdir(parents=True)
        pysam.reheader("-P", "-i", str(header), str(cram))
        assert address in pysam.view("-H", str(cram))
        cram.rename(case.folder / address / "a.cram")
        monkeypatch.setenv("REF_PATH", f"{address}/%s")
        monkeypatch.chdir(case.folder)
        command = "pileup", case.vcf, case.out, f"{address}/a.cram"
        assert "needs its reference" in hsegcli(*command, status=1, timeout=60).stderr
        assert "No such file" in hsegcli(*command, "--reference", f"{address}/a.fa", status=1, timeout=60).stderr
        hsegcli(*command, "--reference", case.fasta, timeout=60)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_contigs_whose_names_look_like_regions(tmp_path):
    genome = {"a": "A" * 50, "a:6": "C" * 50, "a:1-9": "G" * 50}
    reads = [read(name, 0, bases=bases[:10]) for name, bases in genome.items()]
    bam, fasta = write_bam(tmp_path / "a.bam", dict.fromkeys(genome, 50), reads), write_fasta(tmp_path / "a.fa", genome)
    vcf = write_vcf(tmp_path / "s.vcf", [(name, 3, "A", "C") for name in genome])
    pileup(vcf, tmp_path / "o.csv", [write_cram(bam, fasta, "multi_seq_per_slice=1")], Settings(reference=fasta))
    assert rows(tmp_path / "o.csv") == ["a,3,A,C,1,0,0,0", "a:6,3,A,C,0,1,0,0", "a:1-9,3,A,C,0,0,1,0"]
