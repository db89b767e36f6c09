"""The mutations' allele fractions and the peaks that the fit predicts, as the picture and the report show them."""

from dataclasses import dataclass

import numpy as np

from hsegcli.outputs.events import Event
from hsegcli.results.mutations import MutationTable
from hsegcli.results.peaks import StatePeaks, predicted_peaks
from hsegcli.results.profile import Summary

BAR = "#9aa7b8"
CLONAL = Event("predicted for a clonal mutation on that many copies", "#e6550d")
SUBCLONAL = Event("predicted for one copy in a subclone", "#1b9e77")
MAX_STATES = 5
_MANY = 200  # mutations, which fill finer bins


@dataclass
class Peak:
    fraction: float
    label: str  # the multiplicity; empty for a subclone


@dataclass
class Histogram:
    title: str
    counts: list[int]  # in equal bins from 0 to 1
    peaks: list[Peak]


def count_fractions(summary: Summary, mutations: MutationTable | None) -> list[Histogram]:
    """Of the states with most mutations."""
    states = predicted_peaks(summary, mutations) if mutations is not None else []
    return [_histogram(state) for state in states[:MAX_STATES]]


def _histogram(peaks: StatePeaks) -> Histogram:
    fractions = peaks.fractions[np.isfinite(peaks.fractions)]
    counts, _ = np.histogram(fractions, 50 if len(fractions) >= _MANY else 25, (0, 1))
    clonal = [Peak(fraction, str(copies)) for copies, fraction in peaks.clonal.items()]
    subclonal = [Peak(fraction, "") for fraction in peaks.subclonal]
    title = f"Allele fractions in {peaks.state.major}+{peaks.state.minor} (n = {len(fractions):,})"
    return Histogram(title, counts.tolist(), clonal + subclonal)
