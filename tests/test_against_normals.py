"""Calls with `--pon` and `--exclude`: real events survive, and a panel that is not for the sample is refused."""

import numpy as np
import pytest
from assays import CHROM, COMMON_CNV, LOCI, NAMES, PARALOGUE, POS, Assay, at, write_counts, write_export

from hsegcli.api import HsegError, Options, build_panel, fit, read_result, read_samples

ASSAY = Assay()
QUIET = Options(plot=False, threads=1)
FOCAL = [(at("9", 80, 90), (0, 0)), (at("17", 100, 106), (11, 1))]
EVENTS = [(at("7"), (2, 1)), (at("19"), (2, 1)), (at("10"), (1, 0)), (at("3", 0, 80), (2, 0)), *FOCAL]
MAN, WOMAN = ASSAY.person(100, male=True), ASSAY.person(102)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("panels")


@pytest.fixture(scope="module")
def normals(folder):
    reads = (ASSAY.reads(ASSAY.person(number, male=number >= 8), number) for number in range(16))
    return [write_counts(folder / f"n{number}.csv", own) for number, own in enumerate(reads)]


def built(files, path):
    assert len(build_panel(files, path, QUIET).used) >= len(files)
    return path


@pytest.fixture(scope="module")
def pon(normals, folder):
    return built(normals, folder / "assay.pon")


@pytest.fixture(scope="module")
def chip(folder):
    samples = {f"a{n}": ASSAY.probes(ASSAY.person(n, male=n % 2), n) for n in range(10)}
    return built([write_export(folder / "plate.csv", samples)], folder / "chip.pon")


@pytest.fixture
def called(tmp_path, pon):
    def run(*files, keep=slice(None), pos=POS, **settings):
        return fitted(write_counts(tmp_path / "t.csv", *files, keep=keep, pos=pos), **{"pon": pon} | settings)

    return run


def fitted(path, **settings):
    options = Options(threads=1, **settings)
    return fit(next(read_samples(path, options)), options)


def states(profile):
    """Major and minor copies at each locus of the assay; -1 outside the segments."""
    found = np.full((LOCI, 2), -1)
    for row in profile.segments:
        found[(row.chrom == CHROM) & (row.start <= POS) & (row.end >= POS)] = row.major, row.minor
    return found


def wrong_loci(profile, events):
    true = np.ones((LOCI, 2), int)
    for rows, state in events:
        true[rows] = state
    return np.count_nonzero((states(profile) != true).any(axis=1)[: at("X").start])


def logr_of(profile, rows):
    sites = profile.signal.sites
    own = sites.by_name()[CHROM[rows.start]]
    return np.median(profile.signal.logr[own][np.isin(sites.pos[own], POS[rows])])


def state_of(profile, rows):
    (state,) = {tuple(row) for row in states(profile)[rows].tolist()}
    return state


@pytest.mark.parametrize("matched", [False, True])
@pytest.mark.parametrize("seed", [50, 51, 52])
def test_events_survive_even_where_they_look_like_a_direction(called, matched, seed):
    profile = called(*[ASSAY.reads(WOMAN, 60)] * matched, ASSAY.reads(WOMAN, seed, EVENTS, 0.5))
    assert profile.summary.purity == pytest.approx(0.5, abs=0.02)
    assert wrong_loci(profile, EVENTS) <= 10
    assert state_of(profile, FOCAL[0][0]) == (0, 0)
    assert logr_of(profile, at("7")) - logr_of(profile, at("1")) == pytest.approx(np.log2(1.25), abs=0.06)
    assert profile.summary.qc["logr_noise"] < 0.13


def test_a_genome_with_hardly_a_normal_arm_keeps_its_events(called):
    choices = [(1, 0), (2, 0), (2, 1), (2, 2), (3, 1), (3, 2), (4, 1)]
    arms = [at(name, first, first + 80) for name in NAMES[:22] for first in (0, 80)]
    events = [(rows, choices[n]) for rows, n in zip(arms, np.random.default_rng(0).integers(7, size=44), strict=True)]
    profile = called(ASSAY.reads(WOMAN, 53, events, 0.8))
    assert profile.summary.purity == pytest.approx(0.8, abs=0.02)
    assert wrong_loci(profile, events) <= 20


def test_a_healthy_library_with_a_strong_bias_and_paralogues_has_no_event(called):
    profile = called(ASSAY.reads(WOMAN, 54))
    assert (profile.summary.verdict, wrong_loci(profile, [])) == ("no_tumour_seen", 0)
    assert np.isnan(profile.signal.allelic[PARALOGUE]).all()
    het = np.isfinite(profile.signal.allelic)
    assert abs(np.corrcoef(profile.signal.allelic[het], ASSAY.bias[: len(het)][het])[0, 1]) < 0.25


@pytest.mark.parametrize("members", [slice(0, 8), slice(8, 16), slice(4, 12)], ids=["women", "men", "both"])
def test_either_sex_is_called_against_any_panel(called, normals, tmp_path, members):
    pon = built(normals[members], tmp_path / "p.pon")
    for person, x_state, sex, expected in [
        (MAN, (1, 1), "XY", (1, 0)),
        (MAN, (2, 1), "XY", (2, 0)),
        (WOMAN, (1, 1), "XX", (1, 1)),
        (WOMAN, (1, 0), "XX", (1, 0)),
    ]:
        profile = called(ASSAY.reads(person, 55, [*EVENTS, (at("X"), x_state)], 0.6), pon=pon)
        assert (profile.summary.sex, state_of(profile, at("X"))) == (sex, expected)
        assert state_of(profile, at("Y")) == ((1, 0) if sex == "XY" and members.stop > 8 else (-1, -1))


def test_the_patients_own_cnvs_are_not_the_tumours(called):
    person, rare, second_hit = ASSAY.person(101), at("2", 30, 40), at("13", 60, 70)
    person.copies[0, rare], person.copies[0, second_hit] = 2, 0
    events = [*EVENTS, (at("13"), (1, 0))]
    profile = called(ASSAY.reads(person, 61), ASSAY.reads(person, 56, events, 0.6))
    assert [(row.chrom, row.total) for row in profile.germline] == [("2", 3), ("4", 1), ("13", 1)]
    assert profile.germline[2][1:3] == tuple(POS[second_hit][[0, -1]])
    assert state_of(profile, rare) == state_of(profile, COMMON_CNV) == (1, 1)
    assert state_of(profile, second_hit) == (0, 0)
    assert logr_of(profile, rare) == pytest.approx(logr_of(profile, at("1")), abs=0.15)


def test_a_gain_over_a_common_duplication_of_both_copies_is_no_amplicon(called):
    person = ASSAY.person(102)
    person.copies[:, COMMON_CNV] = 2
    gain = [*EVENTS, (COMMON_CNV, (2, 1))]
    profile = called(ASSAY.reads(person, 61), ASSAY.reads(person, 56, gain, 0.9))
    assert [(row.chrom, row.total) for row in profile.germline] == [("4", 4)]
    assert sum(state_of(profile, COMMON_CNV)) < 4


def test_a_faint_step_in_the_normal_is_a_cnv_only_where_they_are_common(called):
    person = ASSAY.person(102)
    person.copies[0, COMMON_CNV] = person.copies[0, at("2", 40, 46)] = 0.42
    profile = called(ASSAY.reads(person, 61), ASSAY.reads(person, 56, EVENTS, 0.6))
    assert [(row.chrom, row.total) for row in profile.germline] == [("4", 1)]


def test_a_mans_own_duplication_on_x_is_not_the_tumours(called):
    man = ASSAY.person(100, male=True)
    man.copies[0, at("X", 70, 80)] = 2
    profile = called(ASSAY.reads(man, 61), ASSAY.reads(man, 56, EVENTS, 0.6))
    assert [(row.chrom, row.total, row.kind) for row in profile.germline] == [("X", 2, "duplication")]
    assert state_of(profile, at("X")) == (1, 0)


def test_a_patients_samples_are_fitted_together_against_a_panel(hsegcli, pon, tmp_path):
    person = ASSAY.person(101)  # whose common CNV stands out in the faint sample alone
    events = [*EVENTS, (COMMON_CNV, (0, 2))]
    tumours = ASSAY.reads(person, 50, events, 0.9), ASSAY.reads(person, 51, events, 0.3)
    files = [write_counts(tmp_path / f"{name}.csv", reads) for name, reads in zip("ab", tumours, strict=True)]
    hsegcli("joint", *files, "--pon", pon, "-o", tmp_path, "--no-plot", "--no-tracks")
    for name, purity in (("a", 0.9), ("b", 0.3)):
        summary = read_result(tmp_path / f"{name}.summary.json").summary
        assert summary.purity == pytest.approx(purity, abs=0.03)
        assert summary.qc["logr_noise"] < 0.13


def test_without_a_normal_a_common_cnv_is_listed_but_an_amplicon_there_is_called(called):
    carrier = called(ASSAY.reads(ASSAY.person(101), 57, EVENTS, 0.5))
    assert state_of(carrier, COMMON_CNV) == (1, 1)
    assert ("4", 1) in [(row.chrom, row.total) for row in carrier.germline]
    amplified = called(ASSAY.reads(WOMAN, 57, [*EVENTS, (COMMON_CNV, (15, 1))], 0.5))
    assert sum(state_of(amplified, COMMON_CNV)) > 12


def test_an_amplicon_that_leaks_into_the_normal_is_not_inherited(called):
    events = [*EVENTS, (at("12", 20, 30), (40, 1))]
    profile = called(ASSAY.reads(WOMAN, 62, events, 0.04), ASSAY.reads(WOMAN, 58, events, 0.6))
    assert sum(state_of(profile, at("12", 20, 30))) > 35
    assert not profile.germline


def test_the_matched_normal_may_be_in_the_panel_but_the_sample_may_not(called, normals, tmp_path):
    person = ASSAY.person(102)
    person.copies[0, at("2", 30, 40)] = 0
    own = ASSAY.reads(person, 63)
    pon = built([*normals[:5], write_counts(tmp_path / "own.csv", own)], tmp_path / "p.pon")
    profile = called(own, ASSAY.reads(person, 59, EVENTS, 0.5), pon=pon)
    assert wrong_loci(profile, EVENTS) <= 10
    assert ("2", 1) in [(row.chrom, row.total) for row in profile.germline]
    for reads in (own, np.random.default_rng(0).binomial(own, 0.95)):  # as if counted with other filters
        with pytest.raises(HsegError, match="the sample is this panel's normal 'own'"):
            called(reads, pon=pon)


def test_a_snp_that_the_panel_lacks_keeps_its_alleles(called, normals, tmp_path):
    pos = POS - 249_950 * (np.arange(LOCI) % 2)  # pairs of loci 50 bases apart
    reads = [ASSAY.reads(ASSAY.person(number), number) for number in range(5)]
    files = [write_counts(tmp_path / f"{n}.csv", own, keep=slice(0, None, 2), pos=pos) for n, own in enumerate(reads)]
    profile = called(ASSAY.reads(WOMAN, 50, EVENTS, 0.5), pos=pos, pon=built(files, tmp_path / "p.pon"))
    assert np.isfinite(profile.signal.allelic[1::2]).mean() > 0.3
    assert profile.summary.purity == pytest.approx(0.5, abs=0.03)
    assert profile.summary.qc["logr_noise"] < 0.2


def test_a_panel_of_another_assay_or_build_is_refused(called, chip, tmp_path, write):
    tumour, flat = ASSAY.reads(WOMAN, 50, EVENTS, 0.5), Assay(7)
    flat.level[:], flat.directions[:] = 0, 0
    genomes = [write_counts(tmp_path / f"{n}.csv", flat.reads(ASSAY.person(n), n)) for n in range(4)]
    genome = built(genomes, tmp_path / "genome.pon")
    cut = [write_counts(tmp_path / f"{n}.csv", ASSAY.reads(ASSAY.person(n), n), keep=CHROM != "8") for n in range(3)]
    pseudo = (tumour[1] < 3) | (tumour[0] < 3)
    for reads, settings, message in [
        (tumour, {"pos": POS + 7000}, "hold only 0% of the sample's reads"),
        (tumour, {"pos": np.where(pseudo, POS, POS[np.arange(LOCI) - 1] + 9 + np.arange(LOCI) % 160)}, "only"),
        (Assay(3).reads(WOMAN, 50), {}, "not deep and shallow where"),
        (flat.reads(WOMAN, 50), {}, "not deep and shallow where"),
        (tumour, {"pon": genome}, "not deep and shallow where"),
        (tumour, {"pon": built(cut, tmp_path / "cut.pon")}, "none of the sample's loci on chromosome 8"),
        (tumour, {"pon": chip}, "this panel is of arrays"),
    ]:
        with pytest.raises(HsegError, match=f"{message}.*own assay and genome build"):
            called(reads, **settings)
    assert called(ASSAY.reads(WOMAN, 50, EVENTS, 0.5, noise=0.3)).segments  # a poor library of the right assay
    assert called(flat.reads(WOMAN, 50, EVENTS, 0.5, depth=30), pon=genome).segments
    with pytest.raises(HsegError, match="compared with a normal already"):
        fitted(write("chrom pos logr logor", "1 100 0.1 0.2"), pon=genome)


def test_an_array_gets_quieter_and_another_chip_is_refused(chip, tmp_path):
    sample = {"t": ASSAY.probes(MAN, 50, EVENTS[:4], 0.7)}
    path = write_export(tmp_path / "t.csv", sample)
    alone, profile = fitted(path), fitted(path, pon=chip)
    assert profile.summary.qc["logr_noise"] < 0.5 * alone.summary.qc["logr_noise"]
    assert wrong_loci(profile, EVENTS[:4]) <= 10
    assert (profile.summary.sex, state_of(profile, at("X"))) == ("XY", (1, 0))
    with pytest.raises(HsegError, match="shares 1,760 of its 3,520 probes"):
        fitted(write_export(path, sample, keep=slice(0, None, 2)), pon=chip)
    with pytest.raises(HsegError, match="normal 'a0'"):
        fitted(chip.with_name("plate.csv"), pon=chip)


def test_a_published_model_gets_the_panels_logr(called):
    profile = called(ASSAY.reads(WOMAN, 60), ASSAY.reads(WOMAN, 50, EVENTS[:4], 0.7), model="hseg-n", max_iter=3)
    assert profile.signal.logr[at("1")].std() < 0.17
    assert np.median(profile.signal.logr[at("10")]) - np.median(profile.signal.logr) == pytest.approx(-0.62, abs=0.06)


def test_exclude_drops_just_the_loci_of_its_regions(called, write):
    tumour = ASSAY.reads(WOMAN, 50, EVENTS, 0.5)
    first, last = POS[FOCAL[0][0]][[0, -1]]
    bed = write(f"chr9 {first - 1} {last}", f"9 {first} {first + 5}", f"2 {POS[0]} {POS[1] - 1}", "chrUn 0 9")
    profile = called(tumour, exclude=bed)
    assert profile.summary.loci["dropped"]["excluded"] == 10
    assert state_of(profile, at("9")) == (1, 1)
    with pytest.raises(HsegError, match="covers every locus"):
        called(tumour, exclude=write(*(f"{name} 0 99000000" for name in NAMES)))


def test_a_cohort_takes_both_options(hsegcli, pon, write, tmp_path):
    write_counts(tmp_path / "t.csv", ASSAY.reads(WOMAN, 50, EVENTS, 0.5))
    sheet, bed = write("sample input", "T t.csv"), write("22 0 99000000", name="x.bed")
    options = ["--exclude", bed, "-o", tmp_path / "out", "-j", 1, "--no-plot", "--no-tracks"]
    assert "not a panel" in hsegcli("cohort", sheet, "--pon", bed, *options, status=1).stderr
    assert not (tmp_path / "out").exists()
    hsegcli("cohort", sheet, "--pon", pon, *options)
    summary = read_result(tmp_path / "out/T.summary.json").summary
    assert summary.loci["dropped"]["excluded"] == 160
    assert summary.qc["logr_noise"] < 0.13
    assert f"--pon {pon}" in summary.provenance["command"]


def test_real_normals_are_quiet_and_flat_against_others(shared, tmp_path):
    pon = built(sorted(shared.glob("real/normals/*")), tmp_path / "real.pon")
    for name, sex in (("55", "XX"), ("28", "XY")):
        profile = fitted(shared / f"real/depths/tr_{name}_n.csv.gz", pon=pon, purity=0.5)
        assert (profile.summary.sex, profile.summary.qc["logr_noise"] < 0.12) == (sex, True)
        long = [row for row in profile.segments if row.length > 5e6 and row.chrom != "chrY"]
        assert [row.total for row in long] == [2] * 22 + [2 if sex == "XX" else 1]
