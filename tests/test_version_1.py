"""Results and model files of the first release open whole, and work in every command."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
import yaml
from made_results import MB, make_result, read_rows, segment, whole_genome

from hsegcli.api import Options, fit, read_result
from hsegcli.cli.export import FORMATS
from hsegcli.model_files.load import load_model
from hsegcli.results.tables import SEGMENT_COLUMNS, segment_cells
from hsegcli.simulate.array import simulate_array
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.study import Study
from hsegcli.text import cell

STORED = Path(__file__).parent / "version_1"
RESULTS, MODELS = STORED / "results", STORED / "models"
VERDICTS = {
    "results/subclonal": "sound",
    "results/array": "manual",
    "results/refused": "refused",
    "published/T1": "sound",
}


@pytest.mark.parametrize(("name", "verdict"), VERDICTS.items())
def test_every_stored_value_is_read(name, verdict):
    path = STORED / f"{name}.summary.json"
    stored, (summary, segments) = json.loads(path.read_text()), read_result(path)
    stored["flags"] += ["manual_fit"] * (verdict == "manual")
    read = json.loads(msgspec.json.encode(summary))
    assert {field: read[field] for field in stored} == stored
    assert summary.verdict == verdict
    rows = [] if summary.refused else read_rows(STORED / f"{name}.segments.tsv")
    for row, one in zip(rows, segments, strict=True):
        cells = segment_cells(one, summary.sex)
        assert {column: cell(cells[column]) for column in row} == row


def test_subclones_get_their_other_state_and_a_clone():
    summary, segments = read_result(RESULTS / "subclonal.summary.json")
    found = [(s.chrom, s.other_major, s.other_minor, summary.clones[s.clone - 1]) for s in segments if s.clone]
    assert [(*row[:3], row[3].cell_fraction) for row in found] == [("2", 1, 1, 0.3516), ("3", 1, 1, 0.678)]


@pytest.mark.parametrize(
    ("base", "chrom", "subclone", "others"),
    [
        ((1, 1), "1", (2, 1), (1, 1)),
        ((1, 1), "1", (2, 0), (1, 1)),
        ((1, 1), "1", (0, 0), (1, 0)),
        ((1, 1), "1", (2, 2), (2, 1)),
        ((1, 1), "1", (3, 0), (2, 0)),
        ((2, 2), "1", (2, 1), (2, 2)),
        ((2, 2), "1", (2, 0), (2, 1)),
        ((2, 2), "1", (3, 1), (2, 1)),
        ((1, 1), "X", (2, 0), (1, 0)),
        ((1, 1), "Y", (0, 0), (1, 0)),
        ((2, 2), "X", (1, 0), (2, 0)),
    ],
)
def test_the_other_cells_are_guessed_one_event_nearer_to_the_base(tmp_path, base, chrom, subclone, others):
    genome = whole_genome(segment(chrom, 1, 50 * MB, *subclone, cell_fraction=0.3), base=base)
    path, table = make_result(tmp_path, "a", genome, sex="XY", format_version=1), tmp_path / "a.segments.tsv"
    kept = SEGMENT_COLUMNS.index("logr") + 1
    table.write_text("".join("\t".join(line.split("\t")[:kept]) + "\n" for line in table.read_text().splitlines()))
    assert [(s.other_major, s.other_minor) for s in read_result(path).segments if s.clone] == [others]


@pytest.mark.parametrize("form", FORMATS)
def test_exports(hsegcli, tmp_path, form):
    header = "##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT T\n"
    (tmp_path / "m.vcf").write_text(f"{header}3 9000000 . A C . PASS . AD 30,10\n".replace(" ", "\t"))
    more = ["--mutations", tmp_path / "m.vcf"] * (form == "pyclone")
    hsegcli("export", RESULTS / "subclonal.summary.json", "--format", form, "-o", tmp_path / "out", *more)
    expected = {
        "seg": "subclonal 2 3428176 237658237 249 0.2166",
        "gistic": "subclonal 2 3428176 237658237 249 0.2336",
        "cbioportal": "VHL -1",
        "genes": "subclonal VHL 3 10182692 10193904 1 A 1 1 0",
        "vcf": "1/2:3:0.3516:1:249:0.2166:1,1",
        "ascat": "subclonal 2 3428176 237658237 1 1",
        "scarhrd": "subclonal chr3 1319215 195673344 1 1 0",
        "pyclone": "subclonal 30 10 1 0 2",
        "multiqc": '"verdict": "sound"',
    }
    written = tmp_path / "out" / ("data_cna.txt" if form == "cbioportal" else "")
    assert expected[form] in written.read_text().replace("\t", " ")


def test_a_cohort_of_both_formats_and_its_reports(hsegcli, tmp_path):
    folder = shutil.copytree(RESULTS, tmp_path / "results")
    hsegcli("report", folder, "-o", tmp_path / "cohort.html")
    hsegcli("report", folder / "subclonal.summary.json", "-o", tmp_path / "sample.html")
    assert "Cohort of 3 samples" in (tmp_path / "cohort.html").read_text()
    assert "<p>sound: " in (tmp_path / "sample.html").read_text()
    make_result(folder, "new", whole_genome(), flags=["poor_fit"])
    old = folder / "subclonal.summary.json"
    old.write_text(old.read_text().replace('"hrd_sum": ', '"hrd_sum": 9'))  # as if by a definition of its day
    hsegcli("cohort", folder, "-o", folder, status=1)
    rows = read_rows(folder / "cohort.samples.tsv")
    assert [row["verdict"] for row in rows] == ["manual", "doubtful", "refused", "sound"]
    assert rows[3]["hrd_sum"] == "1"  # the LOH on chromosome 4


def test_a_published_fit_gets_its_page_and_its_genes(hsegcli, tmp_path):
    path = shutil.copytree(STORED / "published", tmp_path / "results") / "T1.summary.json"
    hsegcli("report", path, "-o", tmp_path / "T1.html")
    (tmp_path / "genes.bed").write_text("3\t10000000\t20000000\tVHL\n")
    hsegcli("annotate", path, "--genes", tmp_path / "genes.bed")
    assert "<p>sound: " in (tmp_path / "T1.html").read_text()
    assert [row["gene"] for row in read_rows(path.with_name("T1.genes.tsv"))] == ["VHL"]


@pytest.mark.parametrize("name", ["hseg", "mixhmm"])
def test_model_files_keep_their_settings_and_fit(name):
    path = MODELS / f"{name}.yaml"
    stored, model = yaml.safe_load(path.read_text()), load_model(str(path), Options())
    assert {key: value for key, value in msgspec.to_builtins(model).items() if key in stored} == {
        key: float(value) if isinstance(value, str) and value[0].isdigit() else value for key, value in stored.items()
    }  # YAML 1.1 takes 1e7 for text
    simulate = simulate_array if name == "mixhmm" else simulate_exome
    sample = simulate(Study(purity=0.8, loci=15_000), 1).annotated()
    assert fit(sample, Options(model=str(path), threads=1)).summary.purity == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("name", ["hseg-t.yaml", "FM09_0.hmm"])
def test_a_published_model_file_is_the_same_model(name):
    assert load_model(str(MODELS / name), Options()) == load_model(name, Options())
