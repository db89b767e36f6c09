"""From reads to segments, with a list of SNPs and with the normal's own."""

import gzip
import json

import numpy as np
import pysam
import pytest
from reads import mates, random_reads, read, rows, write_bam, write_cram, write_fasta, write_vcf

from hsegcli.api import call, call_each, read_samples
from hsegcli.errors import HsegError
from hsegcli.options import Options
from hsegcli.pileup import discover, plan
from hsegcli.pileup.run import count_for_call

TARGETS, TARGET, STRIDE, READ, PURITY = 30, 2000, 200_000, 150, 0.7
COPIES = {"1": (1, 1), "2": (1, 0), "3": (2, 1), "4": (1, 1)}
CONTIGS = dict.fromkeys(COPIES, TARGETS * STRIDE)


def letters(codes):
    """A contig from its targets."""
    return "".join(np.frombuffer(b"ACGT", np.uint8)[row].tobytes().decode().ljust(STRIDE, "N") for row in codes)


class Patient:
    """An exome with one SNP in 50 bases; each haplotype carries half of them."""

    def __init__(self, folder):
        self.folder, self.generator = folder, np.random.default_rng(5)
        self.genome = {name: self.generator.integers(0, 4, (TARGETS, TARGET)) for name in CONTIGS}
        self.offsets = np.arange(157, TARGET - 150, 50)
        self.positions = (STRIDE * np.arange(TARGETS)[:, None] + self.offsets).ravel().tolist()
        self.haplotypes = self.draw_person()
        self.fasta = write_fasta(folder / "ref.fa", {name: letters(codes) for name, codes in self.genome.items()})
        alleles = {name: (letters(codes), letters((codes + 1) % 4)) for name, codes in self.genome.items()}
        sites = [(name, at + 1, ref[at], alt[at]) for name, (ref, alt) in alleles.items() for at in self.positions]
        self.vcf = write_vcf(folder / "snps.vcf", sites)
        self.normal = self.sequence("normal", self.haplotypes, 0, 30)
        self.tumor = self.sequence("tumor", self.haplotypes, PURITY, 50)

    def draw_person(self):
        haplotypes = {name: np.array([codes, codes]) for name, codes in self.genome.items()}
        for pair in haplotypes.values():
            pair[..., self.offsets] += self.generator.integers(0, 2, (2, TARGETS, len(self.offsets)))
        return {name: pair % 4 for name, pair in haplotypes.items()}

    def sequence(self, sample, haplotypes, purity, depth):
        reads = []
        for name, pair in haplotypes.items():
            for codes, copies in zip(pair, COPIES[name], strict=True):
                bases, number = letters(codes), int(depth / 2 * (1 - purity + purity * copies) * codes.size / READ)
                starts = self.generator.integers(0, [TARGETS, TARGET - READ], (number, 2)) @ [STRIDE, 1]
                reads += [read(name, start, f"{READ}M", bases[start : start + READ]) for start in starts.tolist()]
        return write_bam(self.folder / f"{sample}.bam", CONTIGS, reads)

    def sites(self, alt_copies):
        carried = {name: (pair != self.genome[name]).sum(axis=0) for name, pair in self.haplotypes.items()}
        places = {name: np.argwhere(copies == alt_copies) @ [STRIDE, 1] for name, copies in carried.items()}
        return {(name, at + 1) for name in places for at in places[name].tolist()}


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    return Patient(tmp_path_factory.mktemp("patient"))


def snps(path):
    """Their alleles and counts, without the GC."""
    return {(row[0], int(row[1])): row[2:-1] for row in (line.split(",") for line in rows(path)) if row[2] != "."}


@pytest.mark.parametrize("given", ["--vcf", "--reference", None])
def test_call_finds_the_profile_and_keeps_the_counts(patient, hsegcli, tmp_path, given):
    extra = [given, patient.vcf if given == "--vcf" else patient.fasta] if given else []
    hsegcli("call", "--normal", patient.normal, "--tumor", patient.tumor, *extra, "-o", tmp_path, "--no-plot")
    summary = json.loads((tmp_path / "tumor.summary.json").read_text())
    segments = [line.split("\t") for line in (tmp_path / "tumor.segments.tsv").read_text().splitlines()[1:]]
    assert summary["purity"] == pytest.approx(PURITY, abs=0.05)
    assert [(row[0], (int(row[5]), int(row[6]))) for row in segments] == list(COPIES.items())
    assert len(snps(tmp_path / "tumor.counts.csv.gz")) > 1900


def test_gc_comes_from_the_reads_and_stays_for_a_refit(hsegcli, tmp_path):
    hsegcli("simulate", "exome", "--bam", "-o", tmp_path, "--loci", 3000)
    files = {"normal": tmp_path / "exome.normal.bam", "vcf": tmp_path / "exome.snps.vcf"}
    quick, counts = {"sample": "s", "plot": False, "tracks": False}, tmp_path / "reads" / "s.counts.csv.gz"
    call(tmp_path / "exome.tumor.bam", tmp_path / "reads", Options(**files, **quick))
    (own,), (true,) = read_samples(counts), read_samples(counts, Options(reference=tmp_path / "exome.reference.fa"))
    known = np.isfinite(true.gc)
    assert np.corrcoef(own.gc[known], true.gc[known])[0, 1] > 0.85  # reads span half of the known bases
    assert np.mean(own.gc[known] - true.gc[known]) == pytest.approx(0, abs=0.01)

    without, lines = tmp_path / "without.csv", gzip.decompress(counts.read_bytes()).decode().splitlines()
    without.write_text("".join(f"{line.rpartition(',')[0]}\n" for line in lines))
    call(counts, tmp_path / "refit", Options(**quick))
    call(without, tmp_path / "without", Options(**quick))
    first, again, other = ((tmp_path / name / "s.signal.tsv.gz").read_bytes() for name in ("reads", "refit", "without"))
    assert first == again != other


def test_a_job_fits_and_keeps_its_own_counts_whatever_another_puts_there(patient, tmp_path):
    options, kept = Options(normal=patient.normal, vcf=patient.vcf, plot=False), tmp_path / "tumor.counts.csv.gz"
    counted = []

    def another_job(account):
        counted.append(kept.read_bytes())
        count_for_call(patient.tumor, patient.normal, kept, options)

    (summary,) = call_each(patient.tumor, tmp_path, options, another_job)
    assert summary.purity == pytest.approx(PURITY, abs=0.05)
    assert [kept.read_bytes()] == counted
    assert not list(tmp_path.glob(".*"))


def test_a_failed_fit_keeps_the_counts(patient, tmp_path):
    with pytest.raises(HsegError, match=r"/tumor.counts.csv.gz: no locus has a normal depth"):
        call(patient.tumor, tmp_path, Options(normal=patient.normal, vcf=patient.vcf, min_depth=9999))
    assert [path.name for path in tmp_path.iterdir()] == ["tumor.counts.csv.gz"]


def test_the_normals_own_snps_are_the_true_ones(patient, tmp_path):
    listed, found, blind = (tmp_path / f"{name}.gz" for name in ("listed", "found", "blind"))
    count_for_call(patient.normal, patient.tumor, listed, Options(vcf=patient.vcf))
    count_for_call(patient.normal, patient.tumor, found, Options(reference=patient.fasta))
    account = count_for_call(patient.normal, patient.tumor, blind, Options())
    assert snps(found).items() <= snps(listed).items()
    assert patient.sites(2) <= snps(found).keys() <= patient.sites(1) | patient.sites(2)
    assert snps(blind).keys() == snps(found).keys() & patient.sites(1)
    assert len(snps(blind)) > 0.99 * len(patient.sites(1))
    assert np.mean([int(row[2]) - int(row[3]) for row in snps(blind).values()]) == pytest.approx(0, abs=0.5)
    assert "cannot see another person's DNA" in list(account.lines())[-1]


def test_found_snps_depend_on_no_cut_index_or_format(patient, tmp_path, monkeypatch):
    """MD tags stand in for the reference, and so does the FASTA that a CRAM names."""
    expected, out, tagged = tmp_path / "expected.gz", tmp_path / "out.gz", tmp_path / "tagged.bam"
    count_for_call(patient.normal, patient.tumor, expected, Options(reference=patient.fasta, threads=1))
    tagged.write_bytes(pysam.calmd("-b", str(patient.normal), str(patient.fasta)))
    monkeypatch.setattr(plan, "BATCH_SITES", 10_003)  # cuts through targets
    for normal in tagged, write_cram(tagged, patient.fasta):
        count_for_call(normal, patient.tumor, out, Options(threads=2))
        assert out.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("seed", range(4))
def test_counting_while_finding_is_counting_at_what_was_found(tmp_path, monkeypatch, seed):
    """Odd CIGARs and overlapping mates, across the cuts of windows and of the backlog; a contig without reads."""
    contigs = {"1": 50_000, "2": 300, "3": 50_000}
    pair = [write_bam(tmp_path / f"{n}.bam", contigs, random_reads(2 * seed + n, ["1", "3"], 600)) for n in range(2)]
    monkeypatch.setattr(discover, "BACKLOG", 500)
    monkeypatch.setattr(plan, "BATCH_BYTES", (1000, 1000))
    found = count_for_call(*pair, tmp_path / "found.gz", Options(threads=2))
    sites = [(*place, *row[:2]) for place, row in snps(tmp_path / "found.gz").items()]
    listed = count_for_call(*pair, tmp_path / "listed.gz", Options(vcf=write_vcf(tmp_path / "a.vcf", sites)))
    assert len(sites) > 5
    assert rows(tmp_path / "found.gz") == rows(tmp_path / "listed.gz")
    assert found.reads.tolist() == listed.reads.tolist()


def with_equals(bam, fasta, path, tagged):
    """As `samtools calmd -e` writes it."""
    path.write_bytes(pysam.calmd("-b", "-e", str(bam), str(fasta)))
    if not tagged:
        path.write_bytes(pysam.view("-b", "-x", "MD", str(path)))
    return path


def test_equals_signs_are_the_references_bases(patient, tmp_path):
    expected, out, fasta = tmp_path / "expected.gz", tmp_path / "out.gz", patient.fasta
    count_for_call(patient.normal, patient.tumor, expected, Options(reference=fasta))
    tagged = with_equals(patient.normal, fasta, tmp_path / "tagged.bam", True)
    bare = with_equals(patient.normal, fasta, tmp_path / "bare.bam", False)
    tumor = with_equals(patient.tumor, fasta, tmp_path / "tumor.bam", True)
    for normal, reference in (tagged, None), (bare, fasta):
        count_for_call(normal, tumor, out, Options(reference=reference))
        assert snps(out) == snps(expected)
    for pair, at_fault in ((bare, patient.tumor), "bare"), ((patient.normal, tumor), "tumor"):
        with pytest.raises(HsegError, match=f"{at_fault}.bam: its reads have = .* give --reference"):
            count_for_call(*pair, out, Options())


def test_what_is_no_snp_of_the_normal(tmp_path):
    def pairs(start, base, number, shift=0):
        both = (
            read("1", start, bases="AAAAA" + base + "AAAA"),
            read("1", start + shift, bases="A" * (5 - shift) + base + "A" * (4 + shift)),
        )
        return [mate for n in range(number) for mate in mates(*both, f"{start}{base}{n}")]

    deleted = [read("1", 400, "2M2D6M", "AAACAAAA", tags=[("MD", "2^GG1T4")])] * 9
    reads = pairs(0, "A", 9) + pairs(0, "C", 3) + deleted
    reads += pairs(100, "A", 6) + pairs(100, "C", 1) + pairs(100, "C", 1, 2)  # two molecules, four reads
    reads += pairs(200, "A", 5) + pairs(200, "C", 5) + pairs(200, "G", 5) + pairs(300, "A", 40) + pairs(300, "C", 4)
    contigs = {"1": 9999, "MT": 999, "1_KI270706v1_random": 999, "GL000192.1": 999}
    reads = [own | {"contig": contig} for contig in contigs for own in reads]
    normal, tumor = (write_bam(tmp_path / name, contigs, reads) for name in ("n.bam", "t.bam"))
    count_for_call(normal, tumor, tmp_path / "o.gz", Options())
    assert rows(tmp_path / "o.gz") == ["1,6,A,C,9,3,0,0,9,3,0,0,3", "1,406,T,C,0,9,0,0,0,9,0,0,13"]


def test_a_strangers_normal_is_refused_without_a_vcf(patient, hsegcli, tmp_path):
    stranger = patient.sequence("stranger", patient.draw_person(), 0, 25)
    command = "call", "--normal", stranger, "--tumor", patient.tumor, "--reference", patient.fasta, "-o", tmp_path
    hsegcli(*command, status=3)
    assert json.loads((tmp_path / "tumor.summary.json").read_text())["flags"] == ["mismatched_normal"]


def test_tumour_only_needs_a_vcf(patient, tmp_path):
    out = tmp_path / "o.gz"
    for normal, options in (None, Options()), (patient.normal, Options(tumor_only=True)):
        with pytest.raises(HsegError, match="give common SNPs as --vcf"):
            count_for_call(normal, patient.tumor, out, options)
    count_for_call(None, patient.tumor, out, Options(vcf=patient.vcf))
    assert {len(row) for row in snps(out).values()} == {6}


def test_the_wrong_genome_is_refused(patient, tmp_path):
    shifted = {name: letters(np.roll(codes, 1)) for name, codes in patient.genome.items()}
    sites = [(name, at + 2, *("AC" if at % 100 < 50 else "GT")) for name in CONTIGS for at in patient.positions]
    for options, message in [
        (Options(reference=write_fasta(tmp_path / "a.fa", shifted)), "most bases of 1 differ"),
        (Options(reference=write_fasta(tmp_path / "b.fa", {"I": "ACGT"})), "1 is missing"),
        (Options(vcf=write_vcf(tmp_path / "a.vcf", sites)), "neither allele; give the VCF of the reads' genome build"),
    ]:
        with pytest.raises(HsegError, match=message):
            count_for_call(patient.normal, patient.tumor, tmp_path / "o.gz", options)
    assert not (tmp_path / "o.gz").exists()
