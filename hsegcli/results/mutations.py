"""A result's somatic mutations, as NAME.mutations.tsv holds them."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
lazy import pyarrow as pa
lazy from numpy.typing import NDArray
lazy from pyarrow import csv

from hsegcli.data import Columns, Floats
from hsegcli.errors import HsegError

TEXT_COLUMNS = ("chrom", "ref", "alt", "reason")


@dataclass(frozen=True, kw_only=True)
class MutationTable(Columns):
    """One row a call, in the order of the user's file. Every number is a float, and NaN where there is none."""

    chrom: NDArray[np.object_]
    pos: Floats
    ref: NDArray[np.object_]
    alt: NDArray[np.object_]
    ref_reads: Floats
    alt_reads: Floats
    major: Floats  # in most tumour cells
    minor: Floats
    multiplicity: Floats  # the copies that carry it, in a cell that has it
    cell_fraction: Floats  # of the tumour cells
    cell_fraction_low: Floats
    cell_fraction_high: Floats
    clonal_probability: Floats
    wild_type_lost: Floats  # 1 if every copy carries it, else 0
    reason: NDArray[np.object_]  # why it has no multiplicity; "" if it has one

    def __len__(self) -> int:
        return len(self.pos)


MUTATION_COLUMNS = tuple(field.name for field in fields(MutationTable))


def read_mutation_table(path: Path) -> MutationTable:
    types = {name: pa.string() if name in TEXT_COLUMNS else pa.float64() for name in MUTATION_COLUMNS}
    types["wild_type_lost"] = pa.bool_()
    try:
        wanted = csv.ConvertOptions(column_types=types, include_columns=MUTATION_COLUMNS)
        table = csv.read_csv(path, parse_options=csv.ParseOptions(delimiter="\t"), convert_options=wanted)
    except pa.ArrowInvalid, pa.ArrowKeyError:
        raise HsegError(f"{path}: not a whole mutations table as hsegcli wrote it; run hsegcli annotate") from None
    columns = {name: np.array(table[name].to_pylist(), object if name in TEXT_COLUMNS else float) for name in types}
    columns["reason"][columns["reason"] == "NA"] = ""
    return MutationTable(**columns)
