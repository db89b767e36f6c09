"""Learning a panel of normals: what it finds, whom it leaves out, and its file."""

import json
from dataclasses import replace

import numpy as np
import pytest
from assays import CHROM, COMMON_CNV, LOCI, PARALOGUE, POS, Assay, at, write_counts, write_export
from test_pileup_call import PURITY, Patient

from hsegcli.api import HsegError, Options, build_panel, call
from hsegcli.normals import blocks
from hsegcli.normals.panel import read_panel, write_panel

ASSAY = Assay()
QUIET = Options(plot=False, threads=1)
AUTOSOMES = slice(0, at("X").start)


def normal(number, **library):
    return ASSAY.reads(ASSAY.person(number, male=number % 2), number, **library)


@pytest.fixture(scope="module")
def normals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("normals")
    return [write_counts(folder / f"n{number}.csv", normal(number)) for number in range(16)]


@pytest.fixture(scope="module")
def path(normals):
    build_panel(normals, normals[0].with_name("assay.pon"), QUIET)
    return normals[0].with_name("assay.pon")


def left_out(panel):
    return {normal.name: normal.left_out for normal in panel.normals if normal.left_out}


def test_depth_and_its_directions_are_learnt_with_x_and_y_at_two_copies(path):
    panel = read_panel(path)
    assert [normal.sex for normal in panel.used] == ["XX", "XY"] * 8
    basis = np.array([np.ones(LOCI), *ASSAY.directions]).T
    error = panel.level - ASSAY.level
    error -= basis @ np.linalg.lstsq(basis, error)[0]
    assert error.std() < 0.06
    assert all(abs(np.median(error[rows])) < 0.08 for rows in (at("X"), at("Y"), COMMON_CNV))
    true = ASSAY.directions[:, AUTOSOMES].T
    learnt = np.c_[np.ones(len(true)), panel.directions[AUTOSOMES]]
    assert ((true - learnt @ np.linalg.lstsq(learnt, true)[0]).std(axis=0) < 0.4 * true.std(axis=0)).all()
    assert all(0.08 < normal.noise_after < min(0.16, normal.noise_before + 0.01) for normal in panel.used)


def test_fragile_targets_common_cnvs_and_snps_are_learnt(path):
    panel = read_panel(path)
    assert np.median(panel.variance[ASSAY.fragile]) > 2 * np.median(panel.variance[~ASSAY.fragile])
    assert panel.common_cnv[COMMON_CNV].all()
    assert panel.common_cnv.sum() <= 8
    assert panel.paralogous[PARALOGUE].all()
    assert panel.paralogous.sum() < 55
    fair = ~panel.paralogous & (CHROM != "Y")
    assert np.corrcoef(panel.bias[fair], ASSAY.bias[fair])[0, 1] > 0.8
    assert np.corrcoef(panel.frequency[fair], ASSAY.frequency[fair])[0, 1] > 0.8


def test_a_direction_does_not_take_up_a_common_cnv_whose_carriers_happen_to_lie_along_it(tmp_path):
    files = []
    for number in range(12):
        person, slope = ASSAY.person(4 * number), np.random.default_rng([2, number]).normal(size=3)[1]
        person.copies[:, COMMON_CNV] = 1 + 0.5 * (slope > 0.3) - 0.5 * (slope < -0.3)
        files.append(write_counts(tmp_path / f"n{number}.csv", ASSAY.reads(person, number)))
    panel = build_panel(files, tmp_path / "p.pon", QUIET)
    sizes = np.linalg.norm(panel.directions[AUTOSOMES], axis=1)
    assert panel.common_cnv[COMMON_CNV].all()
    assert sizes[COMMON_CNV].mean() < np.median(sizes)


def test_unsound_normals_are_named_and_leave_no_trace(normals, path, tmp_path):
    arms = [(at("1"), (1, 0)), (at("8"), (2, 1)), (at("13"), (1, 0))]
    outbred = ASSAY.person(21)
    outbred.alt[1, at("9")] = ~outbred.alt[0, at("9")]
    unsound = {
        "copy": (normal(2), "same library as n2"),
        "again": (ASSAY.reads(ASSAY.person(4), 99, depth=40), "same person as n4"),
        "tumour": (normal(20, events=arms, purity=0.3), "holds tumour"),
        "neutral_loh": (ASSAY.reads(outbred, 21, [(at("9"), (2, 0))], 0.3), "alleles are out of balance on 9"),
        "without_snps": ((sum(normal(22, events=arms, purity=0.4)), 0 * POS), "holds tumour: its depth"),
        "noisy": (normal(23, noise=0.7), "failed"),
        "empty": ((0 * POS, 0 * POS), "failed"),
        "two_people": (np.add(normal(24), normal(26, depth=60)), "another person's"),
        "other_kit": (Assay(5).reads(ASSAY.person(25), 25), "another assay"),
    }
    files = [write_counts(tmp_path / f"{name}.csv", reads) for name, (reads, _) in unsound.items()]
    files.append(write_counts(tmp_path / "other_build.csv", normal(27), pos=POS + 5000))
    panel = build_panel(normals + files, tmp_path / "p.pon", QUIET)
    reasons = left_out(panel)
    assert "another assay or build" in reasons.pop("other_build")
    assert reasons.keys() == unsound.keys()
    assert not [name for name, (_, reason) in unsound.items() if reason not in reasons[name]]
    clean = read_panel(path)
    assert np.std(panel.level - clean.level) < 0.01


def test_a_normal_with_a_trisomy_or_a_rare_deletion_does_not_pass_it_on(normals, tmp_path):
    person = ASSAY.person(30)
    person.copies[0, at("21")], person.copies[0, at("10", 50, 60)] = 2, 0
    odd = write_counts(tmp_path / "odd.csv", (sum(ASSAY.reads(person, 30)), 0 * POS))
    with_it = build_panel([*normals[:6], odd], tmp_path / "a.pon", QUIET)
    error = with_it.level - build_panel(normals[:6], tmp_path / "b.pon", QUIET).level
    assert not left_out(with_it)
    for rows in (at("21"), at("10", 50, 60)):
        assert abs(error[rows].mean() - np.median(error)) < 0.04
        assert not with_it.common_cnv[rows].any()


def test_normals_need_not_share_every_locus(path, tmp_path):
    rng = np.random.default_rng(1)
    files = [write_counts(tmp_path / f"{n}.csv", normal(n), keep=rng.random(LOCI) < 0.85) for n in range(16)]
    patchy, whole = build_panel(files, tmp_path / "p.pon", QUIET), read_panel(path)
    assert not left_out(patchy)
    assert np.std(patchy.level[AUTOSOMES] - whole.level[AUTOSOMES]) < 0.05


def test_files_that_list_only_carriers_make_no_paralogues(tmp_path):
    reads = [normal(number) for number in range(24)]
    listed = [(alt > 10) | (np.arange(LOCI) % 2 == 0) for _, alt in reads]
    files = [write_counts(tmp_path / f"{n}.csv", reads[n], keep=listed[n]) for n in range(24)]
    assert build_panel(files, tmp_path / "p.pon", QUIET).paralogous.sum() < 55


def test_an_empty_array_does_not_cost_its_plate(tmp_path):
    plate = {f"a{n}": ASSAY.probes(ASSAY.person(n), n) for n in range(4)} | {"empty": np.full((2, LOCI), np.nan)}
    panel = build_panel([write_export(tmp_path / "plate.csv", plate)], tmp_path / "p.pon", QUIET)
    assert len(panel.used) == 4
    assert "'empty'" in left_out(panel)["part of plate.csv"]


def test_the_file_is_the_same_at_any_thread_count_and_nearly_so_in_small_blocks(normals, path, tmp_path, monkeypatch):
    assert build_panel(normals, tmp_path / "a.pon", replace(QUIET, threads=2))
    assert (tmp_path / "a.pon").read_bytes() == path.read_bytes()
    monkeypatch.setattr(blocks, "CELLS", 1)
    monkeypatch.setattr(blocks, "FEWEST_LOCI", 70)
    cut, whole = build_panel(normals, tmp_path / "b.pon", QUIET), read_panel(path)
    np.testing.assert_allclose(cut.level, whole.level, atol=0.05)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.pon", "b.pon"]


def test_the_file_does_not_show_who_carries_a_rare_allele(tmp_path):
    def built(carrier):
        files = []
        for number in range(6):
            ref, alt = normal(number)
            ref[7], alt[7] = (150, 150) if number == carrier else (300, 0)
            files.append(write_counts(tmp_path / f"{number}.csv", (ref, alt)))
        build_panel(files, tmp_path / "p.pon", QUIET)
        return (tmp_path / "p.pon").read_bytes()

    assert built(1) == built(4) == built(None)


def test_too_few_normals_mixed_kinds_and_tables_of_logr_are_refused(normals, tmp_path, write):
    export = write_export(tmp_path / "array.csv", {"a": ASSAY.probes(ASSAY.person(0), 0)})
    table = write("chrom pos logr logor", "1 100 0.1 0.2")
    for files, message in [
        (normals[:2], "needs 3 sound normals or more, and there are 2"),
        (normals[:2] + normals[:1], "there are 2, without n0 .a duplicate"),
        ([*normals[:3], export], "array.csv: arrays and sequencing cannot share"),
        ([table, *normals], "compared with a normal already"),
    ]:
        with pytest.raises(HsegError, match=message):
            build_panel(files, tmp_path / "p.pon", QUIET)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["array.csv", "input"]


def test_damaged_newer_and_pickled_files_are_refused(path, normals, tmp_path):
    def saved(**changes):
        with (tmp_path / "changed").open("wb") as file:
            np.savez(file, **dict(np.load(path)) | changes)
        return (tmp_path / "changed").read_bytes()

    whole, short = path.read_bytes(), tmp_path / "short"
    write_panel(replace(read_panel(path), level=np.zeros(5)), short)
    flipped = whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]
    for content in (
        b"",
        whole[:-200],
        flipped,
        normals[0].read_bytes(),
        short.read_bytes(),
        saved(level=np.array([{}])),
    ):
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(HsegError, match="bad: not a panel of normals, or a damaged one"):
            read_panel(tmp_path / "bad")
    saved(header=np.frombuffer(json.dumps({"format_version": 2}).encode(), np.uint8))
    with pytest.raises(HsegError, match="has format 2"):
        read_panel(tmp_path / "changed")


def test_the_command_gives_an_account_and_a_picture_and_spares_an_input(hsegcli, normals, tmp_path):
    pair = write_counts(tmp_path / "pair.csv", normal(40), normal(40, events=[(at("1"), (1, 0))], purity=0.9))
    done = hsegcli("pon", *normals[:4], pair, normals[0], "-o", tmp_path / "new/assay.pon")
    assert done.stdout.startswith("5 of 6 normals used: 3 XX, 2 XY\n3,840 loci")
    assert done.stderr == "hsegcli: left out n0, a duplicate: the same library as n0\n"
    assert (tmp_path / "new/assay.pon.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(HsegError, match="not a panel of normals; change -o"):
        build_panel(normals[1:], pair)


def test_alignments_are_counted_at_listed_snps(tmp_path):
    patient = Patient(tmp_path)
    bams = [patient.normal, *(patient.sequence(name, patient.draw_person(), 0, 30) for name in "ab")]
    with pytest.raises(HsegError, match="give the tumours' catalogue as --vcf"):
        build_panel(bams, tmp_path / "p.pon", QUIET)
    options = replace(QUIET, vcf=patient.vcf, tracks=False)
    assert len(build_panel(bams, tmp_path / "p.pon", options).used) == 3
    (summary,) = call(patient.tumor, tmp_path, replace(options, pon=tmp_path / "p.pon"))
    assert summary.purity == pytest.approx(PURITY, abs=0.05)
