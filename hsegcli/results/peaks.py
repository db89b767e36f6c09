"""Where a fit puts the allele fractions of clonal mutations, which is how people check it."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hsegcli.chromosomes import is_autosome
from hsegcli.data import Floats
from hsegcli.model.states import State, mixed_copies
from hsegcli.results.mutations import MutationTable
from hsegcli.results.profile import Summary
from hsegcli.signal.alleles import tilt


class StatePeaks(NamedTuple):
    """The autosomal calls in one state of most tumour cells."""

    state: State
    fractions: Floats  # each call's share of alt reads
    depths: Floats
    clonal: dict[int, float]  # the expected share for one copy, and for all copies of either parent, by multiplicity
    subclonal: list[float]  # and for one copy in each of `Summary.clones`


def predicted_peaks(summary: Summary, mutations: MutationTable) -> list[StatePeaks]:
    """The state with the most calls first. Calls that failed a filter, or are not the tumour's, have no state."""
    rows_by_state = defaultdict(list)
    placed = np.flatnonzero(np.isfinite(mutations.major + mutations.alt_reads)).tolist()
    for row in placed:
        if is_autosome(mutations.chrom[row]):
            rows_by_state[State(int(mutations.major[row]), int(mutations.minor[row]))].append(row)
    ordered = sorted(rows_by_state.items(), key=lambda item: (-len(item[1]), item[0]))
    return [_of_state(state, mutations.take(rows), summary) for state, rows in ordered]


def read_bias(summary: Summary) -> float:
    """The log odds by which the sample's reads favour an alt allele; 0 where no reads of SNPs have shown it."""
    of_array = summary.provenance.get("model", {}).get("data") == "array"
    return 0.0 if of_array else float(summary.parameters.get("allelic_bias", 0))


def _of_state(state: State, mutations: MutationTable, summary: Summary) -> StatePeaks:
    depths = mutations.ref_reads + mutations.alt_reads
    purity = summary.purity
    if purity is None or not state.total:
        return StatePeaks(state, mutations.alt_reads / depths, depths, {}, [])

    def shown(copies: float) -> float:
        true = (1 - summary.qc.get("contamination", 0)) * purity * copies / mixed_copies(state.total, purity)
        return float(tilt(true, read_bias(summary)))

    clonal = {copies: shown(copies) for copies in sorted({1, *state} - {0})}
    subclonal = [shown(clone.cell_fraction) for clone in summary.clones]
    return StatePeaks(state, mutations.alt_reads / depths, depths, clonal, subclonal)
