"""An input that is not what it claims is put right or refused; one that only looks odd is left alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tables import one

from hsegcli.errors import HsegError

COUNT = 3000
CHROM = np.repeat(["1", "2", "3", "X", "Y"], COUNT // 5)
POS = np.tile(np.arange(1, COUNT // 5 + 1) * 200_000, 5)
RANDOM = np.random.default_rng(1)
FREQUENCY = RANDOM.uniform(0.05, 0.95, COUNT).round(3)
DOSE = RANDOM.binomial(2, FREQUENCY) / 2
BAF = (DOSE + RANDOM.normal(0, 0.03, COUNT)).clip(0, 1).round(3)
LRR = RANDOM.normal(0, 0.2, COUNT).round(3)


@pytest.fixture
def table(write):
    def save(name="input", **columns):
        columns = {"Chr": CHROM, "Position": POS} | columns
        rows = zip(*(np.broadcast_to(values, COUNT).astype(str) for values in columns.values()), strict=True)
        return write(" ".join(columns), *map(" ".join, rows), name=name)

    return save


def reads(file, fraction, depth=80):
    alt = np.random.default_rng(file).binomial(depth, np.broadcast_to(fraction, COUNT))
    return {f"File{file}R": depth - alt, f"File{file}A": alt}


@pytest.mark.parametrize("fraction", [0.04, 0.2, 0.4])
def test_somatic_calls_are_refused(table, fraction):
    for columns in (reads(1, fraction, 200), reads(1, 0.002) | reads(2, fraction, 200)):
        with pytest.raises(HsegError, match="look like somatic calls"):
            one(table(**columns))


GERMLINES = {
    "heterozygous sites with a mapping bias": np.full(COUNT, 0.46),
    "LOH throughout": np.tile([0.88, 0.1], COUNT // 2),
    "variants among a caller's noise": np.where(np.arange(COUNT) % 8, 0.04, DOSE.clip(0.5)),
    "variants among much noise": np.where(np.arange(COUNT) % 3, 0.12, DOSE.clip(0.5)),
    "an inbred mouse": np.where(np.arange(COUNT) % 50, 0, 0.2),
}


@pytest.mark.parametrize("kind", GERMLINES)
def test_germline_sites_are_not_taken_for_somatic(table, kind):
    assert len(one(table(**reads(1, GERMLINES[kind], 1000))).sites) == COUNT


@pytest.mark.parametrize("side", [1, -1])
def test_a_folded_baf_is_unfolded_as_its_normal_is(table, side):
    folded = (0.5 + side * np.abs(BAF - 0.5)).round(3)
    probes = one(table(LRR=LRR, BAF=folded), normal=table("normal", LRR=LRR, BAF=BAF))
    assert_allclose(np.abs(probes.baf - 0.5), np.abs(BAF - 0.5), atol=1e-6)
    assert_allclose(probes.baf, probes.normal_baf, atol=1e-6)
    above = probes.baf > 0.5
    assert_allclose([above.mean(), np.mean(above[1:] == above[:-1])], 0.5, atol=0.04)
    assert_allclose(one(table(LRR=LRR, BAF=BAF)).baf, BAF, atol=1e-6)


def test_a_logor_without_signs_gets_them(table):
    logor = one(table(logr=LRR, logor=np.abs(LRR))).logor
    assert_allclose(np.abs(logor), np.abs(LRR), atol=1e-6)
    assert np.mean(logor > 0) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("noise", [0.1, 1, 5])
def test_exchanged_signals_are_refused(table, noise):
    with pytest.raises(HsegError, match="seem to be exchanged"):
        one(table(LRR=BAF, BAF=LRR * noise))


def test_exchanged_files_are_refused(write):
    def matrix(name, values):
        return write("~ Chr Position T", *(f"p{at} 1 {at + 1} {value}" for at, value in enumerate(values)), name=name)

    for depth in (BAF, LRR):
        with pytest.raises(HsegError, match="seem to be exchanged"):
            one(matrix("input", LRR), depth=matrix("depth", depth))
    with pytest.raises(HsegError, match="depth: the LRR or logR lies between 0 and 1"):
        one(matrix("input", BAF), depth=matrix("depth", BAF))


@pytest.mark.parametrize("columns", [{"LRR": LRR, "BAF": BAF}, reads(1, DOSE), reads(1, DOSE) | reads(2, DOSE)])
def test_frequencies_are_turned_to_the_samples_allele(table, columns):
    def read(frequency):
        return one(table(**columns), pfb=table("pfb", PFB=frequency.round(3))).frequency

    assert_allclose([read(FREQUENCY), read(1 - FREQUENCY)], [FREQUENCY] * 2, atol=1e-6)
    assert read(np.where(np.arange(COUNT) % 2, FREQUENCY, 1 - FREQUENCY)) is None


def test_a_few_wild_values_are_dropped_and_counted(table):
    rows = np.arange(COUNT)
    probes = one(table(LRR=np.where(rows == 5, -3e5, LRR), BAF=np.where(rows % 100 == 0, -40, BAF)))
    assert probes.tally.dropped == {"wild_lrr": 1, "wild_baf": 30}
    with pytest.raises(HsegError, match="'B Allele Freq' are not between -1 and 2"):
        one(table(LRR=LRR, BAF=BAF * 100))


def region(chrom, start=0, end=1e9):
    return (chrom == CHROM) & (start < POS) & (end >= POS)


CUT_SHORT = region("3", 110e6) | region("X") | region("Y")
EMPTY = {  # the loci without reads, and whether they are dropped
    "a chromosome": (region("2"), True),
    "an arm": (region("2", 60e6), True),
    "a file cut short": (CUT_SHORT, True),
    "a lost Y": (region("Y"), False),
    "a homozygous deletion": (region("2", 20e6, 35e6), False),
}


@pytest.mark.parametrize("layout", ["pair", "tumour", "logr", "bins"])
@pytest.mark.parametrize("kind", EMPTY)
def test_a_region_without_reads_has_no_row(write, table, kind, layout):
    empty, dropped = EMPTY[kind]
    depth, logr = np.where(empty, np.arange(COUNT) % 20 == 0, 80), np.where(empty, -20, LRR)
    if layout == "bins":
        path = write("chrom start end log2", *map("{0} {1} {1} {2}".format, CHROM, POS, logr, strict=True))
    else:
        columns = {"pair": reads(1, DOSE) | reads(2, DOSE, depth), "tumour": reads(1, DOSE, depth)}
        path = table(**columns.get(layout, {"logr": logr}))
    assert_array_equal(one(path).sites.pos, POS[~(empty & dropped)])


def test_a_panels_one_gene_on_a_chromosome_may_be_deleted(table):
    positions, depth = np.where(region("2"), POS // 1000, POS), np.where(region("2"), 0, 80)
    assert len(one(table(Position=positions, **reads(1, DOSE), **reads(2, DOSE, depth))).sites) == COUNT


def test_a_chromosome_of_few_shallow_loci_may_have_no_read_by_chance(table):
    chrom = np.where(np.isin(np.arange(COUNT), (0, 300)), "4", CHROM)
    assert "4" in one(table(Chr=chrom, **reads(1, DOSE, np.where(chrom == "4", 0, 1)))).sites.names


def test_a_tumour_is_not_its_own_normal(table):
    with pytest.raises(HsegError, match="very counts of the tumour's file"):
        one(table(**reads(1, DOSE)), normal=table("normal", **reads(1, DOSE)))
