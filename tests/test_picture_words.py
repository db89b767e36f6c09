"""What the pictures say: the verdict, figures for what is off the scale, genes, and the mutations' peaks."""

from dataclasses import replace

import pytest
from made_results import MB, make_mutations, make_patient, make_profile, make_result, segment, whole_genome
from matplotlib.text import Text

from hsegcli.cohort.members import open_cohort
from hsegcli.cohort.summaries import summarise
from hsegcli.options import Options
from hsegcli.outputs.picture import canvas
from hsegcli.outputs.picture.page import write_picture
from hsegcli.outputs.picture.patient import write_patient_picture
from hsegcli.outputs.sharing import lay_out_tree
from hsegcli.outputs.verdict import state_verdict
from hsegcli.results.annotate import annotate
from hsegcli.results.patient import Branch, read_patient, summary_paths
from hsegcli.results.profile import Landscape, Summary
from hsegcli.results.store import read_result

FORCED = {"flags": ["manual_fit"], "probability": 0.00002}


@pytest.fixture
def figures(monkeypatch):
    made, real = [], canvas.Figure
    monkeypatch.setattr(canvas, "Figure", lambda *given, **named: made.append(real(*given, **named)) or made[-1])
    return made


def words(figure):
    return [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize(
    ("fields", "label", "reason"),
    [
        ({"probability": 0.95}, "sound", "probability 0.95"),
        ({}, "sound", "no rival fits"),
        ({"probability": 0.6}, "doubtful", "Toss-up"),
        ({"flags": ["noisy"]}, "doubtful", "Noisy"),
        ({"flags": ["purity_not_estimable"]}, "no tumour seen", "little tumour"),
        ({"flags": ["swapped"]}, "refused", "swapped"),
        (FORCED, "forced fit", "0.00002"),
    ],
)
def test_every_verdict_has_its_reason_first(fields, label, reason):
    statement = state_verdict(Summary(**fields))
    assert statement.label == label and reason in statement.reasons[0]


def test_a_forced_fit_with_a_deep_deletion_and_mutations(figures, tmp_path):
    deleted = segment("9", 21_960_000, 22_000_000, 0, 0)._replace(logr=-3.3)
    segments = whole_genome(segment("9", 1, 21 * MB, 1, 1, loci=20_000), deleted)
    profile = make_profile("a", segments, landscape=Landscape([0.4, 0.8], [2.0, 4.0], [[-9, -5], [0, -50]]), **FORCED)
    profile.fitted[[one.total == 0 for one in segments], 0] = -3.3
    write_picture(replace(annotate(profile, Options()), mutations=make_mutations()), tmp_path / "a.png")
    said = words(figures[0])
    assert {"forced fit", "Fit\n1, forced", "Probability\n0.00002", "−3.3\n▼", "CDKN2A"} <= {*said}
    peaks = {axes.get_xlabel(): [line.get_xdata()[0] for line in axes.lines] for axes in figures[0].subfigs[1].axes}
    assert peaks["Allele fractions in 1+1 (n = 3)"] == pytest.approx([0.35])
    assert peaks["Allele fractions in 2+0 (n = 1)"] == pytest.approx([0.35, 0.7])


def test_a_cohorts_pictures_count_the_verdicts(figures, tmp_path):
    for name, fields in {"a": {}, "b": FORCED, "c": {"probability": 0.5}}.items():
        make_result(tmp_path, name, whole_genome(), **fields)
    summarise(open_cohort([tmp_path])[0], tmp_path)
    heading = {"1 of 3 doubtful", "The samples' verdicts: 1 doubtful, 1 forced fit, 1 sound."}
    assert [heading <= {*words(figure)} for figure in figures] == [True, True]


def test_a_patients_picture(figures, tmp_path):
    path = make_patient(tmp_path, "a", r"$\b$", **FORCED)
    summaries = [read_result(summary).summary for summary in summary_paths(path)]
    write_patient_picture(read_patient(path), summaries, tmp_path / "a.png")
    said = " ".join(words(figures[0])).replace("\n", " ")
    for phrase in ("1 of 3 forced fit", "0.00002", "another person's", "a · sound · purity 0.70", "2 + doubling"):
        assert phrase in said
    *_, a_first, b_first, a_second, b_second = figures[0].axes[0].collections
    heights = [lines.get_segments()[-1][0, 1] for lines in (a_first, b_first, a_second, b_second)]  # on chromosome 3
    assert heights[0] < heights[1] < heights[3] < heights[2]  # downwards: A above B, and then mirrored


def test_a_trees_branches_do_not_cross():
    clades = [("abc", None), ("ac", 0), ("a", 1), ("b", 0), ("c", 1)]
    limbs = lay_out_tree([Branch(list(names), parent, 2, names == "ac") for names, parent in clades])
    assert [limb[:4] for limb in limbs] == [
        (0, 2, 1.25, 1.25),
        (2, 5, 0.5, 1.25),
        (5, 7, 0, 0.5),
        (2, 4, 2, 1.25),
        (5, 7, 1, 0.5),
    ]
    assert [limb.sample for limb in limbs] == [None, None, "a", "b", "c"]
