"""Clones, and what is not tumour, as they show in simulated reads and probes."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from hsegcli.cli.simulate import command
from hsegcli.results.tables import read_germline, read_segments
from hsegcli.simulate.array import simulate_array
from hsegcli.simulate.artefacts import within
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.study import Region, Study

FLAT = [Region("1", 1, 2, 1, 1)]
FIRST, SECOND = ("1", 1, 249_000_000), ("2", 1, 243_000_000)


class Measured:
    """A deep, pure exome's depths and allele fractions by place."""

    def __init__(self, **study):
        defaults = {"purity": 1, "loci": 30_000, "depth": 2000, "noise": 0.01, "karyotype": FLAT}
        self.simulated = simulate_exome(Study(**defaults | study), 1)
        self.sites, self.reads = self.simulated.sample.sites, self.simulated.sample.reads

    def counts(self, role, span):
        rows = within(self.sites, span)
        return getattr(self.reads, f"{role}_ref")[rows], getattr(self.reads, f"{role}_alt")[rows]

    def depth(self, role, span):
        return sum(self.counts(role, span)).mean() / sum(self.counts(role, SECOND)).mean()

    def ratio(self, span):
        return self.depth("tumor", span) / self.depth("normal", span)

    def bands(self, role, span):
        """The minor fractions of the sites that show two alleles."""
        ref, alt = self.counts(role, span)
        fractions = np.minimum(ref, alt) / np.maximum(ref + alt, 1)
        return fractions[fractions > 0.05]


def test_a_subclone_mixes_its_two_states():
    measured = Measured(karyotype=[Region(*FIRST, 1, 0, 0.65, other=(2, 0))])
    assert measured.ratio(FIRST) == pytest.approx(1.35 / 2, abs=0.01)
    assert len(measured.bands("tumor", FIRST)) == 0
    truth = measured.simulated.truth[0]
    assert (truth.major, truth.other_major, truth.other_minor, truth.cell_fraction, truth.clone) == (2, 1, 0, 0.35, 1)


def test_the_truth_names_a_subclone_after_its_more_altered_state():
    truth = Measured(karyotype=[Region(*FIRST, 2, 1, 0.3, other=(3, 1))]).simulated.truth[0]
    assert (truth.major, truth.other_major, truth.cell_fraction, truth.copies) == pytest.approx((3, 2, 0.7, 3.7))


def test_a_mans_other_cells_have_one_x():
    x = ("X", 3_000_000, 150_000_000)
    assert Measured(sex="XY", karyotype=[Region(*x, 2, 0, 0.5)]).ratio(x) == pytest.approx(1.5, abs=0.02)


@pytest.mark.parametrize(("seed", "doubled"), [(1, False), (2, False), (3, True)])
def test_drawn_subclones_share_the_clones(seed, doubled):
    study = Study(loci=5000, doubled=doubled, subclones=3, altered_subclones=3, clones=(0.15, 0.4))
    simulated, base = simulate_array(study, seed), (2, 2) if doubled else (1, 1)
    events = [row for row in simulated.truth if row.clone]
    assert simulated.clones == [0.4, 0.15]
    assert sorted(row.clone for row in events) == [1, 1, 1, 2, 2, 2]
    for row in events:
        assert min(row.cell_fraction, 1 - row.cell_fraction) == pytest.approx(simulated.clones[row.clone - 1])
        assert abs(row.major - row.other_major) + abs(row.minor - row.other_minor) == 1
    assert any((row.other_major, row.other_minor) != base for row in events)


def test_depth_bias_moves_whole_chromosomes_and_no_allele():
    measured = Measured(depth_bias=0.1)
    spans = [(name, 1, 250_000_000) for name in measured.sites.names]
    assert np.std([np.log2(measured.ratio(span)) for span in spans]) == pytest.approx(0.1, rel=0.3)
    assert measured.ratio(("1", 1, 120_000_000)) == pytest.approx(measured.ratio(FIRST), abs=0.005)
    assert min(np.median(measured.bands("tumor", span)) for span in spans) > 0.47


def test_paralogues_look_alike_in_both_samples_whatever_the_state():
    cluster = ("1", 1, 30_000_000)
    measured = Measured(paralogues=[cluster], karyotype=[Region("1", 1, 40_000_000, 1, 0)])
    assert measured.ratio(cluster) == pytest.approx(1, abs=0.02)
    for role in ("normal", "tumor"):
        assert np.quantile(measured.bands(role, cluster), [0.05, 0.95]) == pytest.approx([0.17, 0.17], abs=0.05)
        assert len(measured.bands(role, cluster)) > within(measured.sites, cluster).sum() / 2


def test_an_inherited_cnv_is_in_both_samples_and_a_blood_clone_in_the_normal_alone():
    third = ("3", 1, 190_000_000)
    measured = Measured(inherited_cnvs=[Region(*FIRST, 2, 1)], blood_clone=[Region(*third, 1, 0, 0.5)])
    assert measured.depth("normal", FIRST) == pytest.approx(1.5, abs=0.1)
    assert [measured.ratio(span) for span in (FIRST, third)] == pytest.approx([1, 4 / 3], abs=0.01)
    bands = [np.median(measured.bands(role, span)) for span in (FIRST, third) for role in ("normal", "tumor")]
    assert bands == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0.5], abs=0.02)
    assert [event[3:5] for event in measured.simulated.germline] == [(3, "duplication"), (1, "mosaic")]
    assert {row.total for row in measured.simulated.truth} == {2}


def test_an_array_is_compressed_as_asked():
    study = Study(purity=1, loci=20_000, karyotype=[Region(*FIRST, 2, 2)], baf_compression=0.76, lrr_compression=0.3)
    probes = simulate_array(study, 1).sample
    ends = np.median(probes.baf[probes.baf < 0.25]), np.median(probes.baf[probes.baf > 0.75])
    assert ends == pytest.approx((0.12, 0.88), abs=0.005)
    levels = [probes.lrr[within(probes.sites, span)].mean() for span in (FIRST, SECOND)]
    assert levels[0] - levels[1] == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("design", ["exome", "array --normal-array", "exome --bam --depth 2"])
def test_the_command_writes_the_truth_of_each(design, tmp_path):
    def run(arguments):
        words = [*f"{design} --loci 3000 --sample s {arguments}".split(), "-o", str(tmp_path)]
        assert CliRunner().invoke(command, words, catch_exceptions=False).exit_code == 0

    run("--subclones 2 --clones 0.2 --clones 0.6 --inherited-cnvs 4 --blood-clone 0.3 --paralogues 3 --depth-bias 0.1")
    figures = json.loads((tmp_path / "s.truth.json").read_text())
    kinds = [event.kind for event in read_germline(tmp_path / "s.truth.germline.tsv")]
    assert (figures["clones"], len(figures["paralogues"]), len(kinds), kinds.count("mosaic")) == ([0.6, 0.2], 3, 5, 1)
    run("")
    assert not (tmp_path / "s.truth.germline.tsv").exists()


def test_a_segments_table_gives_both_states(tmp_path):
    header = "chrom start end major minor cell_fraction other_major other_minor\n"
    (tmp_path / "own.tsv").write_text(header + "1 1 90000000 1 0 0.65 2 0\n")
    words = ["array", "--loci", "3000", "--segments", str(tmp_path / "own.tsv"), "-o", str(tmp_path)]
    CliRunner().invoke(command, words, catch_exceptions=False)
    truth = read_segments(tmp_path / "array.truth.tsv")[0]
    assert (truth.major, truth.minor, truth.other_major, truth.copies) == (2, 0, 1, 1.35)
