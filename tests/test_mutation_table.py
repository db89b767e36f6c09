"""NAME.mutations.tsv, the peaks that are drawn from it, and `hsegcli annotate`."""

import numpy as np
import pytest

from hsegcli.errors import HsegError
from hsegcli.outputs.mutations import write_mutations
from hsegcli.results.mutations import MUTATION_COLUMNS, TEXT_COLUMNS, MutationTable, read_mutation_table
from hsegcli.results.peaks import predicted_peaks
from hsegcli.results.profile import Clone, Summary

NA = np.nan
ROWS = [
    ("1", 248_000_001, "C", "T", 60, 40, 2, 1, 2, 1, 0.875, 1, 0.99, 0, ""),
    ("1", 248_000_002, "-", "TA", 80, 20, 2, 1, 1, 1, 0.875, 1, 0.99, 0, ""),
    ("chr2", 5, "A", "-", 10, 30, 1, 0, 1, 1, 1, 1, 1, 1, ""),
    ("X", 5, "A", "G", 10, 30, 1, 0, 1, 1, 1, 1, 1, 1, ""),
    ("3", 7, "G", "C", NA, NA, NA, NA, NA, NA, NA, NA, NA, NA, "no_read_counts"),
]


def table_of(rows):
    columns = {name: [row[at] for row in rows] for at, name in enumerate(MUTATION_COLUMNS)}
    return MutationTable(**{k: np.array(v, object if k in TEXT_COLUMNS else float) for k, v in columns.items()})


@pytest.mark.parametrize("rows", [ROWS, []])
def test_the_table_reads_back(rows, tmp_path):
    write_mutations(table_of(rows), tmp_path / "T.mutations.tsv")
    np.testing.assert_equal(vars(read_mutation_table(tmp_path / "T.mutations.tsv")), vars(table_of(rows)))


def test_a_damaged_table_is_refused(tmp_path):
    path = tmp_path / "T.mutations.tsv"
    write_mutations(table_of(ROWS), path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(HsegError, match="not a whole mutations table"):
        read_mutation_table(path)


def test_peaks_follow_purity_and_copies():
    gained, lost = predicted_peaks(Summary(purity=0.5, clones=[Clone(0.4)]), table_of(ROWS))
    assert (gained.state, gained.fractions.tolist(), lost.fractions.tolist()) == ((2, 1), [0.4, 0.2], [0.75])
    assert gained.clonal == pytest.approx({1: 0.2, 2: 0.4}) and gained.subclonal == pytest.approx([0.08])
    assert lost.clonal == pytest.approx({1: 1 / 3})
