import csv
import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from hsegcli.cli.simulate import OWN_OPTIONS, command
from hsegcli.data import Counts, Loci
from hsegcli.errors import HsegError
from hsegcli.inputs.samples import read_samples
from hsegcli.model.states import State
from hsegcli.options import Options
from hsegcli.results.tables import read_segments
from hsegcli.simulate.array import simulate_array
from hsegcli.simulate.designs import DESIGNS
from hsegcli.simulate.evaluate import compare, copies_at_sites, evaluate, identification, recovery
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.hseghmm import event_rows, simulate_counts, simulate_mixture
from hsegcli.simulate.inputs import read_karyotype
from hsegcli.simulate.run import Simulation
from hsegcli.simulate.study import Region, Study

LOSS = [Region("chr1", 1, 249_000_000, 1, 0)]
HEADER = "chrom\tstart\tend\tmajor\tminor\n"


def read_table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def rows_of(simulated, name):
    return dict(simulated.sample.sites.chromosomes())[name]


def minor_fraction(ref, alt):
    return np.minimum(ref, alt) / np.maximum(ref + alt, 1)


def test_the_command_knows_every_design():
    assert list(OWN_OPTIONS) == list(DESIGNS)


@pytest.mark.parametrize("design", DESIGNS)
def test_files_hold_the_sample_and_depend_on_the_seed_alone(design, tmp_path):
    study = replace(DESIGNS[design].study, loci=2000, normal_array=True)

    def run(seed, threads):
        out = tmp_path / f"{seed}-{threads}"
        report = Simulation(design=design, study=study, seed=seed, out=out, replicates=2, threads=threads).run()
        return report.files, {path.name: path.read_bytes() for path in out.iterdir()}

    (files, first), (_, again), (_, other) = run(1, 1), run(1, 2), run(2, 1)
    name = files["input"].name
    assert first == again and other[name] != first[name] != first[name.replace("-1.", "-2.")]
    simulated = DESIGNS[design].draw(study, 1, 0)
    drawn, (read,) = simulated.annotated(), read_samples(files.pop("input"), Options(**files))
    assert read.sites.names == drawn.sites.names and np.array_equal(read.sites.pos, drawn.sites.pos)
    columns = ("logr", "logor") if isinstance(read, Loci) else ("lrr", "baf", "normal_baf", "gc", "frequency")
    if isinstance(read, Counts):
        read, drawn, columns = read.reads, drawn.reads, ("normal_ref", "normal_alt", "tumor_ref", "tumor_alt")
    for column in columns:
        assert getattr(read, column) == pytest.approx(getattr(drawn, column), nan_ok=True)
    assert sum(row.loci for row in read_segments(tmp_path / "1-1" / f"{design}-1.truth.tsv")) == 2000


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from(["XX", "XY"]), st.integers(0, 3))
def test_random_karyotypes_are_sound(seed, doubled, sex, subclones):
    simulated = simulate_array(Study(loci=4000, doubled=doubled, sex=sex, subclones=subclones), seed)
    truth, sites = simulated.truth, simulated.sample.sites
    assert (2.6 < simulated.ploidy < 4.4) if doubled else (1.5 < simulated.ploidy < 2.6)
    assert sum(row.cell_fraction < 1 for row in truth) == subclones
    assert all(row.major >= row.minor >= 0 for row in truth) and ("Y" in sites.names) == (sex == "XY")
    assert np.array_equal(copies_at_sites(truth, sites), np.repeat([r[3:5] for r in truth], [r.loci for r in truth], 0))


@pytest.mark.parametrize(("fraction", "lost"), [(1, 0.6), (0.5, 0.3)])
def test_reads_follow_the_karyotype(fraction, lost):
    study = Study(purity=0.6, loci=30_000, depth=400, karyotype=[LOSS[0]._replace(cell_fraction=fraction)])
    simulated = simulate_exome(study, 1)
    reads, first = simulated.sample.reads, rows_of(simulated, "1")
    tumor, normal = reads.tumor_ref + reads.tumor_alt, reads.normal_ref + reads.normal_alt
    het = minor_fraction(reads.normal_ref, reads.normal_alt) > 0.3
    ratios = [tumor[rows].sum() / normal[rows].sum() for rows in (first, slice(first.stop, None))]
    assert ratios[0] / ratios[1] == pytest.approx(1 - lost / 2, abs=0.02)
    bands = minor_fraction(reads.tumor_ref, reads.tumor_alt)[first][het[first]]
    assert np.median(bands) == pytest.approx((1 - lost) / (2 - lost), abs=0.01)
    assert normal.mean() == pytest.approx(400, rel=0.03) and 0.1 < het.mean() < 0.2
    close = np.flatnonzero(np.diff(simulated.sample.sites.pos) < 50)
    logr = np.log((tumor + 1) / (normal + 1))
    assert np.corrcoef(logr[close], logr[close + 1])[0, 1] > 0.5


def test_a_given_karyotype_stops_at_the_chromosomes_ends():
    simulated = simulate_array(Study(loci=4000, karyotype=[Region("22", 1, 250_000_000, 1, 0)]), 1)
    assert simulated.ploidy == pytest.approx(2 - 51.3 / 2881, abs=0.001)


def test_faults_of_a_sample_show_in_its_reads():
    def draw(**faults):
        simulated = simulate_exome(Study(loci=20_000, depth=400, karyotype=LOSS, **faults), 1)
        reads = simulated.sample.reads
        fractions = minor_fraction(reads.normal_ref, reads.normal_alt), minor_fraction(reads.tumor_ref, reads.tumor_alt)
        return simulated, *fractions

    def foreign(normal, tumor, above):
        return np.mean(tumor[normal < 0.02] > above)

    assert foreign(*draw()[1:], 0.03) < 0.002
    assert foreign(*draw(contamination=0.15)[1:], 0.03) > 0.05 > 0.002 > foreign(*draw(contamination=0.1)[1:], 0.3)
    assert foreign(*draw(unmatched_normal=True)[1:], 0.3) > 0.05
    simulated, normal, _ = draw(tumor_in_normal=0.5, sex="XY", homozygous_runs=[("chr2", 1, 243_000_000)])
    first, x = normal[rows_of(simulated, "1")], rows_of(simulated, "X")
    assert np.median(first[first > 0.1]) == pytest.approx(1 / 3, abs=0.02)
    assert normal[rows_of(simulated, "2")].max() < 0.1
    hets = simulated.sample.sites.pos[x][normal[x] > 0.2]
    assert len(hets) and not np.any((hets > 2_699_520) & (hets < 154_931_044))


def test_the_papers_noise():
    simulated = simulate_mixture(Study(purity=0.9, loci=50_000), 1)
    means = np.repeat([row.logr for row in simulated.truth], [row.loci for row in simulated.truth])
    assert np.var(simulated.sample.logr - means) == pytest.approx(1.7, rel=0.03)
    assert np.isnan(simulated.sample.logor).mean() == pytest.approx(0.9, abs=0.01)
    assert {round(row.logr, 2) for row in simulated.truth if row.minor} == {1.25, 1.55}
    reads = simulate_counts(Study(purity=1, loci=20_000, depth=160, coverage="skewed"), 1).sample.reads
    depth = (reads.normal_ref + reads.normal_alt)[6000:]
    assert depth.min() == 25 and np.median(depth) < 38 and depth.mean() == pytest.approx(40, abs=0.5)


def test_the_short_event_is_found_under_skewed_coverage():
    design = DESIGNS["hseg-counts"]
    study = replace(design.study, coverage="skewed", event="short")
    outcomes = [evaluate(design.draw(study, 1, replicate), design, study) for replicate in range(10)]
    assert identification(outcomes, study.loci)[event_rows(study)].mean() > 0.9


def test_recovery_tells_genotype_copy_number_and_imbalance_apart():
    karyotype = [Region("1", 1, 249_250_621, 2, 0), Region("2", 1, 243_199_373, 1, 0)]
    simulated = simulate_array(Study(loci=2000, karyotype=karyotype), 1)
    swap = {"1": State(1, 1), "2": State(2, 0)}
    called = [Region(*row[:3], *swap.get(row.chrom, row[3:5])) for row in simulated.truth if row.chrom != "X"]
    rows = {row.state: row for row in recovery([compare(simulated, called)])}
    assert rows["A"][2:5] == (0, 0, 1) and rows["AA"][2:] == (0, 1, 0, 1)
    assert rows["AB"].genotype == pytest.approx(1 - simulated.truth[-1].loci / rows["AB"].loci)


@pytest.mark.parametrize(
    ("design", "options"),
    [
        ("hseg-t", []),
        ("mixhmm", ["--normal-fraction", 0.4, "--loci", 44_000]),
        ("exome", ["--loci", 30_000]),
        ("exome", ["--unmatched-normal"]),
    ],
)
def test_evaluate(hsegcli, tmp_path, design, options):
    done = hsegcli("simulate", design, "-o", tmp_path, "--replicates", 2, "--evaluate", *options)
    states, parameters = (read_table(tmp_path / f"{design}.{name}.tsv") for name in ("recovery", "parameters"))
    right, loci = ([float(row[column]) for row in states] for column in ("genotype", "loci"))
    assert np.average(right, weights=loci) > 0.95
    assert all(abs(float(row["bias"])) < 0.1 * max(float(row["true"]), 0.3) for row in parameters) and parameters
    assert "false_discovery" in done.stdout
    assert (tmp_path / f"{design}.evaluation.png").read_bytes().startswith(b"\x89PNG")


def test_a_sample_too_poor_to_fit_counts_as_wrong(hsegcli, tmp_path):
    done = hsegcli("simulate", "hseg-counts", "-o", tmp_path, "--depth", 1, "--evaluate")
    assert "1 of 1 replicates gave no fit" in done.stderr
    assert {row["genotype"] for row in read_table(tmp_path / "hseg-counts.recovery.tsv")} == {"0"}


def test_call_recovers_the_truth_from_simulated_reads(hsegcli, tmp_path):
    out = tmp_path / "with space"
    suggested = hsegcli("simulate", "exome", "--bam", "-o", out, "--seed", 1).stderr.removeprefix("Try: hsegcli")
    hsegcli(*shlex.split(suggested), "--sample", "reads", "--no-plot", "--no-tracks")
    true, found = (json.loads((out / name).read_text()) for name in ("exome.truth.json", "results/reads.summary.json"))
    assert found["purity"] == pytest.approx(true["purity"], abs=0.04) and not found["flags"]
    sites = next(read_samples(next((out / "results").glob("*.csv.gz")), Options())).sites
    tables = out / "exome.truth.tsv", out / "results/reads.segments.tsv"
    assert np.equal(*(copies_at_sites(read_segments(path), sites) for path in tables)).all(axis=1).mean() > 0.9


@pytest.mark.parametrize("design", DESIGNS)
def test_the_users_karyotype_is_the_truth(design, tmp_path):
    (tmp_path / "own.csv").write_text("chr;startpos;endpos;nMajor;nMinor\nchr3;1;90000000;1;3\n")
    arguments = [design, "-o", tmp_path, "--segments", tmp_path / "own.csv", "--loci", 3000, "--sample", "own"]
    assert CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
    truth = read_segments(tmp_path / "own.truth.tsv")
    assert [row[:5] for row in truth if row[3:5] != (1, 1)] == [("3", 1, 90_000_000, 3, 1)]


@pytest.mark.parametrize("design", ["mixhmm", "array"])
def test_the_users_pfb_gives_the_positions(design, tmp_path):
    rows = [f"rs{n}\tchr2\t{1000 * n}\t{2 if n == 7 else 0.25}\n" for n in range(900, 0, -1)]
    (tmp_path / "own.pfb").write_text("".join(["Name\tChr\tPosition\tPFB\n", *rows, "m\tMT\t5\t0.5\n"]))
    CliRunner().invoke(
        command, [design, "-o", str(tmp_path), "--pfb", str(tmp_path / "own.pfb")], catch_exceptions=False
    )
    (probes,) = read_samples(tmp_path / f"{design}.txt", Options(pfb=tmp_path / "own.pfb"))
    assert probes.sites.pos.tolist() == list(range(1000, 900_001, 1000))
    assert np.flatnonzero(np.isnan(probes.baf)).tolist() == [6]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no segment"),
        ("1\t1\t500\t2\t1\n1\t500\t900\t1\t1\n", "line 3: this segment overlaps"),
        ("1\t900\t500\t2\t1\n", "line 2: a segment needs start <= end"),
        ("1\t1\t500\t1.5\t1\n", "line 2: major is '1.5'"),
        ("Y\t1\t500\t1\t0\n", "line 2: a simulated XX genome has no chromosome 'Y'"),
    ],
)
def test_a_faulty_karyotype_is_named(tmp_path, rows, message):
    (tmp_path / "own.tsv").write_text(HEADER + rows)
    with pytest.raises(HsegError, match=message):
        read_karyotype(tmp_path / "own.tsv", "XX")


@pytest.mark.parametrize(
    "arguments",
    [
        "genome",
        "exome --purity 1.2",
        "exome --depth nan",
        "exome --replicates 0",
        "exome --purity 0.5 --normal-fraction 0.5",
        "exome --bam --loci 1000000",
        "exome --doubled --segments own.tsv",
        "array --bam",
        "array --blood-clone 0.3",
        "exome --clones 0.3",
        "exome --baf-compression 0.8",
        "hseg-t --depth 30",
        "hseg-t --subclones 0",
        "hseg-t --model FM20_0.hmm",
        "mixhmm --model mixhmm",
    ],
)
def test_impossible_options_are_usage_errors(arguments, tmp_path):
    assert CliRunner().invoke(command, [*arguments.split(), "-o", str(tmp_path / "out")]).exit_code == 2
    assert not (tmp_path / "out").exists()
