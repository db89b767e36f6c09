"""Simulated mutations and structural variants agree with their truth, and are read as they were written."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from hsegcli.inputs.breakpoints import read_breakpoints
from hsegcli.inputs.mutations import read_mutations
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.run import Simulation
from hsegcli.simulate.study import Region, Study
from hsegcli.simulate.variants import draw_mutations, true_variants, write_breakpoints

MB = 1_000_000
KARYOTYPE = [Region("1", 1, 249 * MB, 3, 0), Region("2", 1, 240 * MB, 2, 1, 0.4), Region("3", 1, 198 * MB, 0, 0)]
STUDY = Study(purity=0.5, loci=6000, karyotype=KARYOTYPE, mutations=20_000)


@pytest.fixture(scope="module")
def mutations():
    return draw_mutations(simulate_exome(STUDY, 1), STUDY, np.random.default_rng(1))


@pytest.mark.parametrize(
    ("chrom", "kind", "multiplicity", "fraction", "share"),
    [
        ("1", "early", 3, 1, 3 / 5),
        ("1", "late", 1, 1, 1 / 5),
        ("2", "early", 1, 1, 1 / 4.4),
        ("4", "early", 1, 1, 1 / 4),
        ("4", "subclonal", 1, 0.4, 0.4 / 4),
    ],
)
def test_reads_follow_from_the_copies(mutations, chrom, kind, multiplicity, fraction, share):
    rows = (mutations.chrom == chrom) & (mutations.kind == kind)
    assert set(mutations.multiplicity[rows]) == {multiplicity} and set(mutations.cell_fraction[rows]) == {fraction}
    alt, ref = mutations.alt_reads[rows].sum(), mutations.ref_reads[rows].sum()
    assert alt / (alt + ref) == pytest.approx(share, abs=0.007)


def test_no_mutation_lies_in_a_homozygous_deletion_or_in_the_normal(mutations):
    assert "3" not in mutations.chrom and not mutations.normal_alt_reads.any()


def test_the_files_hold_the_truth_and_leave_the_sample_as_it_was(tmp_path):
    plain = Study(loci=2000)
    study = replace(plain, mutations=200, breakpoints=True, false_breakpoints=7)
    files = Simulation(design="exome", study=study, seed=1, out=tmp_path).run().files
    header, *truth = (line.split("\t") for line in (tmp_path / "exome.truth.mutations.tsv").read_text().splitlines())
    calls = read_mutations(files["mutations"], "exome")
    columns = calls.chrom_names(), calls.pos, calls.ref_reads, calls.alt_reads
    assert header[:4] == ["chrom", "pos", "ref_reads", "alt_reads"] and len(truth) > 190
    assert [row[:4] for row in truth] == [list(map(str, row)) for row in zip(*columns, strict=True)]
    assert np.array_equal(calls.usable(), calls.alt_reads >= 3)
    assert files["breakpoints"].read_text().count("\tfalse") == 14
    counts = files["input"].read_bytes()
    assert Simulation(design="exome", study=plain, seed=1, out=tmp_path).run().files["input"].read_bytes() == counts


def test_variants_lie_at_the_changes_of_the_total(tmp_path):
    study = Study(loci=20_000, subclones=3, sex="XY")
    simulated = simulate_exome(study, 2)
    variants = true_variants(simulated, study, np.random.default_rng(1))
    write_breakpoints(variants, [], tmp_path / "sv.vcf")
    assert read_breakpoints(tmp_path / "sv.vcf") == (sorted(tuple(sorted(ends)) for ends in variants), "hg19")
    steps = {(a.chrom, a.end, np.sign(b.mean_total - a.mean_total)) for a, b in pairwise(simulated.truth)}
    ends = [end for variant in variants for end in variant]
    assert len(ends) == len(set(ends)) > 15 and set(ends) <= {step for step in steps if step[0] != "X"}


def test_an_evaluation_fits_with_the_variants(tmp_path):
    flat = Study(purity=0.5, loci=10_000, karyotype=[Region("1", 1, 2, 1, 1)], mutations=300, model="hseg")
    report = Simulation(design="exome", study=flat, seed=1, out=tmp_path, evaluate=True).run()
    purity = next(row for row in report.accuracy if row.parameter == "purity")
    assert purity.mean == pytest.approx(0.5, abs=0.06)  # only the mutations tell it
