import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_results import MB, make_result, read_rows, segment, whole_genome
from scipy import stats

from hsegcli.cohort.frequency import KINDS, UNCOVERED, Frequencies
from hsegcli.cohort.members import Cohort, find_members, open_cohort
from hsegcli.cohort.overview import survey
from hsegcli.cohort.regression import Unusable, check_covariate, regress
from hsegcli.cohort.summaries import summarise
from hsegcli.errors import HsegError
from hsegcli.genome.builds import Build
from hsegcli.results.profile import Result, Summary
from hsegcli.results.regions import Region
from hsegcli.results.segments import event_kind


def loss_of_3p(posterior):
    return [segment("3", 1, 90 * MB, 1, 0, posterior), segment("3", 91 * MB, 198 * MB, 1, 1)]


def test_summaries_of_a_users_own_loop(hsegcli, tmp_path):
    loop, out = tmp_path / "loop", tmp_path / "out"
    genomes = [whole_genome(*loss_of_3p(0.99)), whole_genome(*loss_of_3p(0.9), prefix="chr")]
    genomes += [whole_genome(*loss_of_3p(0.8)), whole_genome(base=(2, 1))]
    for number, segments in enumerate(genomes):
        make_result(loop / f"job{number}", f"T{number}", segments, purity=0.32 + number / 10)
    make_result(loop, "odd", whole_genome(), flags=["swapped"], purity=None, ploidy=None)
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("sample,age,sex\nT3,70,F\nT2,50,F\nT1,44,F\nT0,61,F\nlost,1,M\n")
    done = hsegcli("cohort", loop, "-o", out, "--covariates", sheet, "--regress", "all", "--absolute", status=1)
    assert "'sex' does not vary" in done.stderr
    samples = read_rows(out / "cohort.samples.tsv")
    assert [row["status"] for row in samples] == [*["done"] * 4, "failed", "refused"]
    assert (samples[0]["sample"], samples[0]["genome_doubled"], samples[0]["sheet_sex"]) == ("T3", "true", "F")
    assert "swapped" in samples[5]["reason"]
    for table, region in (("arms", "3p"), ("cytobands", "3p21.31")):
        rows = [row for row in read_rows(out / f"cohort.{table}.tsv") if row["region"] == region]
        assert {row["event"]: row["frequency"] for row in rows if row["count"] != "0"} == {
            "loss": "0.5",
            "gain": "0.25",
            "uncertain": "0.25",
        }
    bins = [row for row in read_rows(out / "cohort.distributions.tsv") if row["samples"] != "0"]
    assert [row["from"] for row in bins] == ["0.3", "0.4", "0.5", "0.6", "1.8", "3"]
    line = stats.linregress([70, 50, 44, 61], [math.log(float(row["ploidy"])) for row in samples[:4]])
    terms = {(row["response"], row["term"]): row for row in read_rows(out / "cohort.regression.tsv")}
    found = [float(terms["log_ploidy", "age"][name]) for name in ("estimate", "standard_error", "p")]
    assert found == pytest.approx([line.slope, line.stderr, line.pvalue], rel=1e-3)
    assert ("log_psi", "age") in terms
    assert all((out / f"cohort.{name}.png").read_bytes()[:4] == b"\x89PNG" for name in ("cytobands", "distributions"))
    assert [member.sample for member in open_cohort([out])[0].members] == [row["sample"] for row in samples]


def test_an_unsettled_build_is_asked_for_and_leaves_no_old_frequencies(tmp_path):
    settled = make_result(tmp_path, "exome", whole_genome())
    make_result(tmp_path, "panel", [segment("3", 1, 60 * MB, 1, 0), segment("3", 61 * MB, 80 * MB, 1, 1)])
    members = find_members(tmp_path)
    assert summarise(Cohort(members=members, genome="hg19"), tmp_path).rows[1]["hrd_sum"] == 3
    assert (tmp_path / "cohort.arms.tsv").exists() and settled.exists()
    assert "'panel' do not settle the build; give --genome" in summarise(Cohort(members=members), tmp_path).notes[0]
    assert not (tmp_path / "cohort.arms.tsv").exists()
    with pytest.raises(HsegError, match="is on hg19, not hg38"):
        survey(Cohort(members=members, genome="hg38"))
    make_result(tmp_path, "panel", whole_genome(build="hg38"))
    assert "summarise each apart" in survey(Cohort(members=members)).notes[0]
    make_result(tmp_path, "late", whole_genome())
    assert "left out 1 result" in open_cohort([tmp_path])[1][0]


def test_a_damaged_result_fails_alone_and_a_repeated_name_is_refused(tmp_path):
    for name in "abc":
        make_result(tmp_path, name, whole_genome())
    (tmp_path / "b.summary.json").write_text('{"format_version": 1, "sam')
    (tmp_path / "c.segments.tsv").unlink()
    assert list(survey(Cohort(members=find_members(tmp_path))).failures()) == ["b", "c"]
    make_result(tmp_path / "again", "a", whole_genome())
    with pytest.raises(HsegError, match="two results are named 'a'"):
        find_members(tmp_path)


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(1, 15), st.integers(0, 3), st.booleans()), min_size=1, max_size=8)
)
def test_region_calls_match_a_count_of_bases(parts):
    segments, bases = [], []
    for gap, length, major, sure in parts:
        one = segment("chr2", len(bases) + gap + 1, len(bases) + gap + length, major, major // 2, 0.9 if sure else 0.5)
        segments.append(one)
        bases += [None] * gap + [event_kind(one, "XX") if sure else "uncertain"] * length
    regions = [Region("1", 1, 30, ""), *(Region("2", start + 1, start + 10, "") for start in range(0, 100, 10))]
    frequencies = Frequencies(Build("toy", {}, {"1": 30, "2": 100}, {}), regions, 0.8, absolute=True)
    frequencies.add("a", Result(Summary(sex="XX"), segments))
    expected = [UNCOVERED]
    for region in regions[1:]:
        covered = list(filter(None, bases[region.start - 1 : region.end]))
        winner = next((kind for kind in covered if 2 * covered.count(kind) > len(covered)), "uncertain")
        expected.append(KINDS.index(winner) if covered else UNCOVERED)
    assert frequencies.calls["a"].tolist() == expected


def test_regression_with_categories_missing_values_and_an_aliased_term():
    rng = np.random.default_rng(2)
    age, stage = rng.integers(30, 80, 60), rng.choice(["I", "II", "III"], 60)
    values = 0.01 * age + 0.3 * (stage == "III") + rng.normal(0, 0.05, 60)
    cells = {
        "age": ["[Not Available]", *map(str, age[1:])],
        "months": list(map(str, 12 * age)),
        "stage": stage.tolist(),
    }
    terms = regress("y", values.tolist(), cells)
    design = np.column_stack([np.ones(60), age, stage == "II", stage == "III"])[1:]
    estimates, squares = np.linalg.lstsq(design, values[1:])[:2]
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / 55)
    assert math.isnan(terms.pop(2).estimate)
    assert (terms[-1].term, terms[-1].samples) == ("stage: III against I", 59)
    assert np.array([term[2:4] for term in terms]) == pytest.approx(np.column_stack([estimates, errors]))
    assert terms[-1].low < 0.3 < terms[-1].high
    with pytest.raises(Unusable, match="too few"):
        regress("y", [1.0, 2.0], {"age": ["3", "4"]})


@pytest.mark.parametrize(
    ("cells", "cause"),
    [("1 2 3 4 5 6 >89", "also '>89'"), ("1 2 3 4 5 6 1,234", "also '1,234'"), ("a b c d", "4 different values")],
)
def test_covariates_that_would_be_misread_are_left_out(cells, cause):
    with pytest.raises(Unusable, match=cause):
        check_covariate("x", cells.split())
