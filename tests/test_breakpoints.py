"""Structural variants: reading them, simulating them, and what they do to a fit."""

import gzip
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from tables import VCF
from tumours import ARMS, FLAT, segment_at, simulate

from hsegcli.api import Options, fit, to_logr
from hsegcli.cohort.sheet import read_sheet
from hsegcli.errors import HsegError
from hsegcli.fitting import check, choose_model, observed
from hsegcli.infer.fit import segment_sample
from hsegcli.infer.junctions import Junctions, locate
from hsegcli.infer.merge import merge_blocks
from hsegcli.inputs.breakpoints import FALL, RISE, UNKNOWN, End, read_breakpoints
from hsegcli.simulate.study import Region, Study
from hsegcli.simulate.variants import false_variants, true_variants, write_breakpoints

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


SHORT = [Region(str(chrom), 70_000_123, 70_700_456, *((2, 1) if chrom % 2 else (1, 0))) for chrom in range(6, 14)]


def fitted(simulated, variants, path, **options):
    write_breakpoints(variants, [], path / "sv.vcf")
    return fit(simulated.annotated(), Options(breakpoints=path / "sv.vcf", threads=1, **options))


def found(profile):
    return [event for event in SHORT if segment_at(profile, event.chrom, event.start + 300_000).total != 2]


@pytest.fixture(scope="module")
def tumour():
    return simulate(karyotype=[*ARMS, *SHORT], purity=0.5, loci=100_000, depth=60)


@pytest.fixture(scope="module")
def variants(tumour):
    return true_variants(tumour, Study(), np.random.default_rng(1))


def test_variants_reveal_short_events_and_give_their_very_bases(tumour, variants, tmp_path):
    profile = fitted(tumour, variants, tmp_path)
    assert len(found(profile)) >= len(found(fit(tumour.annotated()))) + 3
    true = {row[:5]: row for row in tumour.truth}
    exact = [segment_at(profile, event.chrom, event.start + 300_000) for event in found(profile)]
    assert all(row[:5] in true and row.loci == pytest.approx(true[row[:5]].loci, abs=3) for row in exact)
    neighbours = [(left, right) for left, right in pairwise(profile.segments) if left.chrom == right.chrom]
    assert all(left.end < right.start for left, right in neighbours)
    assert sum(left.end + 1 == right.start for left, right in neighbours) == profile.summary.qc["exact_breaks"]


@pytest.mark.parametrize("design", ["exome", "array"])
@pytest.mark.parametrize("count", [3, 3000])
def test_false_variants_make_no_break(design, count, tmp_path):
    false = false_variants(Study(false_breakpoints=count), np.random.default_rng(count))
    profile = fitted(simulate(design, karyotype=FLAT, loci=30_000), false, tmp_path, purity=0.4)
    assert len(profile.segments) == 23 and profile.summary.qc["breakpoints"] >= count / 3


def test_a_break_takes_only_the_ends_that_could_have_made_it(tmp_path):
    tumour = simulate("array", karyotype=[Region("2", 1, 60_000_000, 1, 0), *ARMS], purity=0.9, loci=30_000)
    pos = tumour.sample.sites.pos[tumour.sample.sites.by_name()["2"]]
    last = int(pos[pos <= 60_000_000][-1])
    against, inside = (End("2", last, FALL),), (End("2", last + 1, FALL), End("2", last + 2, RISE))
    ends = [(End("2", last + 10, RISE),), (End("2", last + 20, RISE),)]
    left, right = (row for row in fitted(tumour, [against, inside, *ends], tmp_path).segments if row.chrom == "2")
    assert (left.end, right.start, left.loci) == (last + 10, last + 21, (pos <= last).sum())


def test_another_build_and_a_published_model_are_refused(write, tumour, tmp_path):
    path = write("##contig=<ID=chr1,length=248956422>", SITES, "chr1 100 . A <DEL> . . END=200")
    options = Options(breakpoints=path)
    with pytest.raises(HsegError, match="is on hg38, but the sample is on hg19"):
        fit(tumour.sample, options)
    with pytest.raises(HsegError, match="a published model cannot use --breakpoints"):
        fit(tumour.sample, replace(options, model="hseg-t"))


def test_a_sheet_gives_files_by_column_and_keeps_a_count_as_a_covariate(write, tmp_path):
    source, variants = write("", name="in.csv"), write("", name="sv.vcf")
    sheet = read_sheet(write("sample input breakpoints", f"a {source} sv.vcf", f"b {source} NA"))
    assert [task.options.breakpoints for task in sheet.tasks(tmp_path, Options())] == [variants, None]
    sheet = read_sheet(write("sample input breakpoints", f"a {source} 12.5", f"b {source} N/A"))
    assert sheet.covariates()["a"] == {"breakpoints": "12.5"}


@pytest.mark.parametrize("made", [0, 500, 900])
def test_breaks_that_meet_an_end_by_coincidence_do_not_count(made):
    rng = np.random.default_rng(1)
    breaks = rng.choice(100_000, 1000, replace=False)
    edge = np.union1d(np.flatnonzero(rng.random(100_000) < 0.4), breaks[:made])
    ends = Junctions(locus=edge, edge=edge, coincidence=np.full(len(edge), 0.4), before=edge, step=0 * edge)
    assert ends.learnt(breaks).share == pytest.approx(made / 1000, abs=0.07)


@pytest.fixture(scope="module")
def track(tumour):
    """With the loci that it was made from."""
    loci, options = to_logr(tumour.sample), Options(threads=1)
    found = observed(check(loci, options), options)
    return segment_sample(*found, choose_model(loci, options), options).track, loci.sites


def test_a_coincidence_is_as_likely_as_random_ends_make_it(track):
    (track, sites), study = track, Study(false_breakpoints=3000)
    ends, others = (
        locate(false_variants(study, np.random.default_rng(seed)), sites, track.observations) for seed in (1, 2)
    )
    for rows in np.array_split(np.argsort(ends.coincidence), 2):
        met = np.isin(ends.edge[rows], others.edge).mean()
        assert met < ends.coincidence[rows].mean() < met + 0.2  # it also allows for the doubt about a break's place


def test_an_end_keeps_an_edge_that_would_be_merged(track):
    track, sites = track
    bounds = track.observations.bounds
    ends = locate([(End("20", 40_000_000, FALL),)], sites, track.observations)
    edges = np.union1d(bounds, ends.edge)
    assert np.array_equal(merge_blocks(track, 6, edges), bounds)
    assert np.array_equal(merge_blocks(track, 6, edges, support=ends.support(len(track.logr))), edges)


def test_an_end_parts_loci_that_share_their_reads(tumour, tmp_path):
    pos = tumour.sample.sites.pos[tumour.sample.sites.by_name()["1"]]
    last = int(pos[pos <= ARMS[0].end][-1]) - 1
    assert last - pos[pos <= last][-1] < 150
    profile = fitted(tumour, [(End("1", last, RISE),)], tmp_path)
    used = profile.signal.sites.pos[profile.signal.sites.by_name()["1"]]
    assert (profile.segments[0].end, profile.segments[0].loci) == (last, (used <= last).sum())
