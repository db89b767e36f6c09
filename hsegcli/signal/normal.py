"""Long allelic imbalances in the matched normal: the patient's own events, or the sign of a swap.

If the tumour leans the same way, the event is inherited, and its SNPs are left out. If not, it is a clone in the
normal, and the level of logR in that stretch is estimated.
"""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask, Sites
from hsegcli.runs import even_edges, run_means, sampled_quantile
from hsegcli.signal.genotypes import Fractions

WINDOW = 25  # heterozygous sites
SHARED_READS = 300  # bases within which two sites repeat one another
FAINTEST = 0.03  # the angle of an imbalance that is worth a flag
PLAIN = 0.15  # and of one that a single window shows
ALLOWANCE = 0.6  # standard errors that a window must stand out by, to add to a run
CLEAR_RUN = 9.0  # and what a run must add up to
SHORTEST_EVENT = 1e7  # bases
LEAK = (
    2.5  # where the tumour's squared imbalance is so many times the normal's, the normal's is a trace of the tumour's
)
SWAPPED_SHARE = 0.04  # of the windows, imbalanced in the normal alone
MOST_OVERDISPERSION = 0.01


class NormalEvent(NamedTuple):
    rows: slice  # of the sample
    inherited: bool  # so that the tumour has it too; otherwise a clone of the normal's own cells has it


class _Imbalance(NamedTuple):
    """Of one file."""

    deviation: Floats  # of each site's angle from balance
    excess: Floats  # of each window: the mean squared deviation, beyond that of a quiet window
    error: float  # of that
    counting_error: float  # the same from counting alone


def compare_imbalance(sites: Sites, rows: Ints, tumor: Fractions, normal: Fractions) -> tuple[bool, list[NormalEvent]]:
    """Whether imbalance is mostly in the normal, so that the two are swapped; and the normal's own events."""
    in_both = np.abs(np.array([normal.fraction, tumor.fraction]) - 0.5)
    het = (in_both[0] < 0.25) | ((in_both[0] < 0.4) & (in_both[1] < 0.1))
    het[het] = np.abs(np.diff(sites.pos[rows[het]], prepend=-SHARED_READS)) >= SHARED_READS
    rows = rows[het]
    if len(rows) < 10 * WINDOW:
        return False, []
    bounds = np.array(sorted(set(np.searchsorted(rows, sites.bounds).tolist())))
    edges = even_edges(bounds, WINDOW)
    in_tumor = _imbalance(tumor.take(het), edges)
    in_normal = _imbalance(normal.take(het), edges)
    chromosomes = np.searchsorted(edges, bounds)

    events, normal_alone = [], 0
    for run in _runs(in_normal, chromosomes):
        own = slice(edges[run.start], edges[run.stop])
        first, last = rows[own][[0, -1]].tolist()
        covered = np.diff(sites.pos[rows[own]]).clip(max=SHORTEST_EVENT / 10).sum()
        ratio = in_tumor.excess[run].mean() / in_normal.excess[run].mean()
        agreement = np.mean(in_tumor.deviation[own] * in_normal.deviation[own]) / in_normal.excess[run].mean()
        if covered > SHORTEST_EVENT and not (ratio > LEAK and agreement > 1):
            events.append(NormalEvent(_widened(first, last, own, bounds, sites), bool(agreement > 0.6)))
            normal_alone += (run.stop - run.start) * (ratio < 1 / LEAK)
    tumor_alone = sum(
        run.stop - run.start
        for run in _runs(in_tumor, chromosomes)
        if in_tumor.excess[run].mean() > LEAK * in_normal.excess[run].mean()
    )
    normal_alone = max(normal_alone, _plain_windows(in_normal, in_tumor))
    tumor_alone = max(tumor_alone, _plain_windows(in_tumor, in_normal))
    return bool(normal_alone > max(SWAPPED_SHARE * len(in_normal.excess), 4 * tumor_alone, 2)), events


def _plain_windows(file: _Imbalance, other: _Imbalance) -> int:
    """Those that show by themselves an imbalance which the other file lacks. A small panel has too few for a run."""
    plain = file.excess > max(PLAIN**2, 6 * file.counting_error)
    return int(np.count_nonzero(plain & (file.excess > 2 * LEAK * other.excess)))


def _imbalance(file: Fractions, edges: Ints) -> _Imbalance:
    angle = np.arcsin(np.sqrt(file.fraction))
    deviation = angle - angle[np.abs(file.fraction - 0.5) < 0.4].mean() if len(angle) else angle
    counting = 0.25 / file.depth
    squares = np.minimum(deviation**2, 9 * counting + 0.03)  # a paralogue's few sites must not carry a window
    excess = run_means(squares - counting, edges)
    counting_error = sampled_quantile(counting) * float(np.sqrt(2 / WINDOW))
    error = max(sampled_quantile(np.abs(np.diff(excess))), counting_error)
    quiet = min(sampled_quantile(excess, 0.2) + error, MOST_OVERDISPERSION)
    return _Imbalance(deviation, excess - quiet, error, counting_error)


def _runs(imbalance: _Imbalance, chromosomes: Ints) -> list[slice]:
    """On each chromosome, the run of windows whose excess adds up to most, if that is clear."""
    gains = ((imbalance.excess - FAINTEST**2 / 2) / imbalance.error - ALLOWANCE).clip(-3, 3)
    found = []
    for start, stop in zip(chromosomes[:-1].tolist(), chromosomes[1:].tolist(), strict=True):
        total = np.concatenate([[0], np.cumsum(gains[start:stop])])
        last = int(np.argmax(total - np.minimum.accumulate(total)))
        first = int(np.argmin(total[: last + 1]))
        if total[last] - total[first] > min(CLEAR_RUN, 2.5 * max(stop - start, 3)):
            found.append(slice(start + first, start + last))
    return found


def _widened(first: int, last: int, own: slice, bounds: Ints, sites: Sites) -> slice:
    """An event that reaches its chromosome's last window runs to the chromosome's end."""
    chromosome = sites.around(first)
    near_end: Mask = np.abs(bounds[:, None] - np.array([own.start, own.stop])).min(axis=0) < 2 * WINDOW
    start = chromosome.start if near_end[0] else first
    return slice(start, chromosome.stop if near_end[1] else last + 1)
