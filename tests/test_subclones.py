import pytest
from made_results import MB, make_result, read_rows, segment, whole_genome

from hsegcli.genome.builds import load_build
from hsegcli.genome.scores import compute_scores
from hsegcli.results.segments import mean_ploidy


def test_ploidy_is_the_mean_over_all_tumour_cells():
    halves = [segment("1", 1, MB, 2, 1, cell_fraction=0.2), segment("2", 1, MB, 1, 1)]
    assert mean_ploidy(halves) == pytest.approx(2.1)


def test_scores_frequencies_and_exports_follow_most_cells(hsegcli, tmp_path):
    def genome(fraction):
        return whole_genome(
            segment("3", 1, 90 * MB, 1, 0, cell_fraction=fraction), segment("3", 90 * MB + 1, 198 * MB, 1, 1)
        )

    minor, major, clonal = (compute_scores(genome(fraction), load_build("hg19")) for fraction in (0.2, 0.7, 1))
    assert (minor["hrd_sum"], minor["fraction_altered"], major["hrd_sum"]) == (0, 0, 2) and major == clonal
    make_result(tmp_path, "minor", genome(0.2))
    make_result(tmp_path, "major", genome(0.7))
    hsegcli("cohort", tmp_path, "-o", tmp_path)
    arm = {row["event"]: row["count"] for row in read_rows(tmp_path / "cohort.arms.tsv") if row["region"] == "3p"}
    assert (arm["loss"], arm["normal"]) == ("1", "1")
    hsegcli("export", tmp_path, "--format", "ascat", "-o", tmp_path / "ascat")
    calls = [(row["sample"], row["nMinor"]) for row in read_rows(tmp_path / "ascat") if row["chr"] == "3"]
    assert calls == [("major", "0"), ("major", "1"), ("minor", "1")]
