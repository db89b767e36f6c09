"""NAME.mutations.tsv: a row for every somatic call."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.data import Floats
from hsegcli.outputs.columns import Labels, format_rows, rounded
from hsegcli.results.mutations import MUTATION_COLUMNS, TEXT_COLUMNS, MutationTable
from hsegcli.text import cell, write_bytes


def write_mutations(table: MutationTable, path: Path) -> None:
    header = "\t".join(MUTATION_COLUMNS) + "\n"
    write_bytes(path, [header.encode(), format_mutations(table, MUTATION_COLUMNS)])


def format_mutations(table: MutationTable, names: Sequence[str]) -> bytes:
    return format_rows([_column(table, name) for name in names])


def _column(table: MutationTable, name: str) -> Floats | Labels:
    values = getattr(table, name)
    if name in TEXT_COLUMNS:
        return _labels(values)
    if name == "wild_type_lost":
        return Labels(["false", "true", "NA"], np.nan_to_num(values, nan=2).astype(int))
    if name == "pos":
        return np.asarray(values, int)
    return rounded(values, 3)


def _labels(texts: NDArray[np.object_]) -> Labels:
    """A MAF's "-", for the missing side of an indel, is no formula."""
    codes: dict[str, int] = {}
    coded = np.array([codes.setdefault(text, len(codes)) for text in texts.tolist()], int)
    return Labels([text if text == "-" else cell(text or None) for text in codes], coded)
