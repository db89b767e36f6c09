"""`hsegcli joint` and a sheet's patients: their inputs, files and errors."""

import json
import shlex

import numpy as np
import pytest
from patients import patient
from test_pileup_call import Patient as Sequenced

from hsegcli.api import HsegError, Options, call, joint, read_patient, read_result, read_samples, refit, run_cohort
from hsegcli.simulate.files import write_counts

QUICK = Options(plot=False, tracks=False, threads=1)
NAMES = ("--sample", "tissue", "--sample", "plasma")


@pytest.fixture(scope="module")
def samples():
    return patient(0.6, 0.06, loci=25_000, switch_rate=0.01)


@pytest.fixture(scope="module")
def inputs(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    tables = {"P1": samples, "P1_tissue": samples[:1], "P1_plasma": samples[1:]}
    for name, own in tables.items():
        write_counts([one.sample for one in own], folder / f"{name}.csv")
    return {name: folder / f"{name}.csv" for name in tables}


@pytest.fixture(scope="module")
def results(inputs, hsegcli, tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    return out, hsegcli("joint", inputs["P1"], *NAMES, "-o", out, "--no-plot", "--no-tracks").stdout


def segments_of(folder, name):
    return (folder / f"{name}.segments.tsv").read_text()


def test_it_writes_each_samples_files_and_the_patients(results):
    out, printed = results
    assert "plasma: purity 0.0" in printed and "P1: the tumour is seen in 2 of 2 samples" in printed
    header, *rows = (line.split("\t") for line in (out / "P1.joint.tsv").read_text().splitlines())
    assert header[:4] == ["chrom", "start", "end", "event"]
    row = dict(zip(header, next(row for row in rows if row[0] == "3"), strict=True))
    assert [row[name] for name in ("event", "tissue.A", "tissue.B", "plasma.A", "plasma.B")] == ["shared", *"2121"]
    stored = read_patient(out / "P1.joint.json")
    assert len(stored.segments) == len(rows)
    assert [read_result(out / sample.summary).summary.purity for sample in stored.samples] == pytest.approx(
        [0.6, 0.06], abs=0.015
    )


def test_a_file_for_each_tumour_and_more_threads_give_the_same(inputs, results, tmp_path):
    sources = [inputs["P1_tissue"], inputs["P1_plasma"]]
    found, _ = joint(sources, tmp_path, Options(plot=False, tracks=False, threads=3), samples=NAMES[1::2])
    assert found.patient == "P1"
    assert (tmp_path / "P1.joint.tsv").read_text() == (results[0] / "P1.joint.tsv").read_text()


def test_one_sample_gives_what_call_gives(inputs, tmp_path):
    (alone,) = call(inputs["P1_tissue"], tmp_path / "call", QUICK)
    _, (summary,) = joint(inputs["P1_tissue"], tmp_path / "joint", QUICK)
    for file in (tmp_path / "call").iterdir():
        if not file.name.endswith("summary.json"):
            assert (tmp_path / "joint" / file.name).read_bytes() == file.read_bytes()
    alone.provenance = summary.provenance = {}
    assert summary == alone


def test_the_recorded_command_runs_and_export_takes_the_patient(results, hsegcli, tmp_path):
    out, _ = results
    command = json.loads((out / "plasma.summary.json").read_text())["provenance"]["command"]
    hsegcli(*shlex.split(command)[1:], cwd=tmp_path)
    assert segments_of(tmp_path / "rerun", "plasma") == segments_of(out, "plasma")
    hsegcli("export", out / "P1.joint.json", "--format", "seg", "-o", tmp_path / "p.seg")
    assert {line.split("\t")[0] for line in (tmp_path / "p.seg").read_text().splitlines()[1:]} == {"tissue", "plasma"}


def test_a_refit_of_one_sample_carries_the_others_with_it(inputs, tmp_path):
    joint(inputs["P1"], tmp_path, QUICK, samples=NAMES[1::2])
    before = read_result(tmp_path / "plasma.summary.json").summary
    tissue = refit(tmp_path / "tissue.summary.json", ploidy=2 * before.ploidy, by="reviewer")
    plasma = read_result(tmp_path / "plasma.summary.json").summary
    assert (tissue.verdict, len(tissue.reviews), plasma.reviews) == ("manual", 1, [])
    assert plasma.purity == pytest.approx(before.purity / 2, rel=0.2)
    assert read_patient(tmp_path / "P1.joint.json").samples[0].verdict == "manual"
    assert read_result(tmp_path / "plasma.original" / "plasma.summary.json").summary.purity == before.purity


def test_a_sheets_patients_are_fitted_together_once(inputs, results, tmp_path):
    rows = [("tissue", "P1_tissue", "P1"), ("lone", "P1_plasma", "NA"), ("plasma", "P1_plasma", "P1")]
    sheet, out, told = tmp_path / "sheet.tsv", tmp_path / "out", []

    def run(rows):
        sheet.write_text("sample\tinput\tPatient\n" + "".join(f"{a}\t{inputs[b]}\t{c}\n" for a, b, c in rows))
        run_cohort(sheet, out, QUICK, tell=told.append)
        return next(line for line in reversed(told) if line.startswith("Ran"))

    assert run(rows).startswith("Ran 3 samples")
    assert segments_of(out, "plasma") == segments_of(results[0], "plasma")
    assert read_result(out / "lone.summary.json").summary.purity is None
    assert run(rows).startswith("Ran 0 samples")
    assert run([*rows[:2], ("plasma", "P1_plasma", "P2")]).startswith("Ran 2 samples")
    assert read_result(out / "plasma.summary.json").summary.purity is None


def test_alignments_are_counted_together_and_refitted_from_their_counts(hsegcli, tmp_path):
    person = Sequenced(tmp_path)
    second = person.sequence("second", person.haplotypes, 0.4, 50)
    tumours, out = ("--tumor", person.tumor, "--tumor", second), tmp_path / "out"
    hsegcli("joint", "--normal", person.normal, *tumours, "--patient", "P", "-o", out, "--no-plot", "--no-tracks")
    assert [path.name for path in out.glob("*.counts.csv.gz")] == ["P.joint.counts.csv.gz"]
    assert [sample.purity for sample in read_patient(out / "P.joint.json").samples] == pytest.approx(
        [0.7, 0.4], abs=0.05
    )
    for file in (person.normal, person.tumor, second):
        file.unlink()
    assert refit(out / "second.summary.json", purity=0.41, by="reviewer").purity == pytest.approx(0.41)
    assert read_result(out / "tumor.summary.json").summary.purity == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize(
    ("sources", "settings", "words"),
    [
        (["P1"], {"samples": ["only"]}, "1 --sample for 2 tumour"),
        (["P1"], {"samples": ["a", "A"]}, "its own name"),
        (["P1_tissue", "P1_tissue"], {"samples": ["a", "b"]}, "given twice"),
        (["P1", "P1_tissue"], {}, "holds 2 tumours"),
        (["P1"], {"options": Options(model="hseg-t")}, "one sample at a time"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(inputs, tmp_path, sources, settings, words):
    with pytest.raises(HsegError, match=words):
        joint([inputs[name] for name in sources], tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def write_vcf(path, samples, phased=True):
    """The tumours, and then the normal. Each chromosome has two phase sets."""
    first = samples[0].sample
    genotypes = np.array(["0/0", "1|0" if phased else "0/1", "0|1" if phased else "0/1"])[first.phase]
    names = "\t".join(f"T{number}" for number in range(len(samples)))
    lines = ["##fileformat=VCFv4.2", f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\tNORMAL"]
    for row, (chrom, pos) in enumerate(zip(first.sites.spread(first.sites.names), first.sites.pos, strict=True)):
        tumours = [f"./.:{one.sample.reads.tumor_ref[row]},{one.sample.reads.tumor_alt[row]}" for one in samples]
        normal = f"{genotypes[row]}:{first.reads.normal_ref[row]},{first.reads.normal_alt[row]}:{7 + (pos > 5e7)}"
        lines.append("\t".join([chrom, str(pos), ".", "A", "G", ".", ".", ".", "GT:AD:PS", *tumours, normal]))
    path.write_text("\n".join(lines) + "\n")
    return path


def test_a_vcf_gives_its_tumours_and_its_phase(samples, inputs, tmp_path):
    vcf, truth = write_vcf(tmp_path / "P.vcf", samples), samples[0].sample
    found, _ = joint(vcf, tmp_path, QUICK)
    assert [(sample.name, sample.role) for sample in found.samples] == [("T0", "tumour"), ("T1", "tumour")]

    own = next(read_samples(vcf, Options(tumor_column=1, normal_column=3)))
    given = next(read_samples(inputs["P1_tissue"], Options(phase=vcf)))
    assert np.array_equal(own.phase, given.phase)
    assert np.array_equal(np.sign(own.phase), truth.phase)
    assert len(set(np.abs(own.phase[own.phase != 0]).tolist())) == 2

    unphased = write_vcf(tmp_path / "unphased.vcf", samples[:1], phased=False)
    assert next(read_samples(unphased)).phase is None
    with pytest.raises(HsegError, match="phased as"):
        next(read_samples(inputs["P1_tissue"], Options(phase=unphased)))
