"""Fits simulated samples, and measures what the fits recover.

Each replicate is fitted with its GC, population frequencies and any variants; one with an unmatched normal as
tumour-only. A locus that a fit dropped takes the state of the segment before it. The loci of a chromosome that the
model leaves out count as wrong.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.calling import fit, to_logr
from hsegcli.data import Counts, Floats, Ints, Sites
from hsegcli.errors import HsegError
from hsegcli.model.states import MAX_COPIES, State
from hsegcli.model_files.load import load_model
from hsegcli.options import Options
from hsegcli.published.hseghmm import HsegHMM
from hsegcli.published.hseghmm_fit import fit_hseghmm
from hsegcli.results.profile import Profile, Segment
from hsegcli.simulate.designs import Design
from hsegcli.simulate.study import Region, Simulated, Study

UNCALLED = State(-1, -1)


class Estimate(NamedTuple):
    true: float
    value: float  # NaN where the fit gives none
    error: float  # likewise


class Outcome(NamedTuple):
    """One replicate."""

    confusion: Counter[tuple[State, State]]  # loci by true and called state
    estimates: dict[str, Estimate]
    correct: NDArray[np.uint8]  # packed bits, one for each locus
    failure: str | None = None  # why there is no fit


class Recovery(NamedTuple):
    """Shares of the loci that truly have a state; `false_discovery` is of the loci called so."""

    state: str
    loci: int
    genotype: float
    copy_number: float
    imbalance: float
    false_discovery: float


class Accuracy(NamedTuple):
    parameter: str
    replicates: int  # that gave an estimate
    true: float
    mean: float
    bias: float
    spread: float  # the SD of the estimate less its true value
    standard_error: float  # the mean of those that the fits report


def fit_simulated(simulated: Simulated[Any], design: Design, study: Study, **files: Any) -> Profile:
    purity = simulated.purity if design.true_purity else None
    options = Options(model=study.model, purity=purity, threads=1, **files)
    if design.true_states and isinstance(load_model(str(study.model), options), HsegHMM):
        states = sorted({State(segment.major, segment.minor) for segment in simulated.truth})
        options = replace(options, states=tuple(state.name for state in states))
    sample = simulated.annotated()
    model = load_model(str(study.model), options)
    if isinstance(sample, Counts):
        sample = to_logr(_depth_only(sample) if study.unmatched_normal else sample, options)
    if design.true_states and isinstance(model, HsegHMM):
        return fit_hseghmm(sample, model, options)  # as the paper: no sample QC, which its made-up noise would fail
    return fit(sample, options)


def _depth_only(counts: Counts) -> Counts:
    """The normal as --tumor-only reads it."""
    reads = counts.reads
    assert reads.normal_ref is not None and reads.normal_alt is not None
    depth = reads.normal_ref + reads.normal_alt
    return replace(counts, reads=replace(reads, normal_ref=None, normal_alt=None, reference_depth=depth))


def copies_at_sites(segments: Sequence[Segment | Region], sites: Sites) -> Ints:
    """Sites by (major, minor). A site between segments belongs to the one before it."""
    copies = np.full((len(sites), 2), UNCALLED)
    for name, rows in sites.chromosomes():
        if here := [(row.start, row.major, row.minor) for row in segments if row.chrom == name]:
            table = np.array(here)
            copies[rows] = table[(np.searchsorted(table[:, 0], sites.pos[rows], "right") - 1).clip(0), 1:]
    return copies


def compare(simulated: Simulated[Any], segments: Sequence[Segment | Region]) -> Outcome:
    true, called = (copies_at_sites(rows, simulated.sample.sites) for rows in (simulated.truth, segments))
    shape = (2 * MAX_COPIES,) * 4
    codes, counts = np.unique(np.ravel_multi_index((*true.T + 1, *called.T + 1), shape, "clip"), return_counts=True)
    pairs = (np.column_stack(np.unravel_index(codes, shape)) - 1).tolist()
    confusion = Counter({(State(*row[:2]), State(*row[2:])): int(n) for row, n in zip(pairs, counts, strict=True)})
    return Outcome(confusion, {}, np.packbits((true == called).all(axis=1)))


def evaluate(simulated: Simulated[Any], design: Design, study: Study, **files: Any) -> Outcome:
    """`files` are options of the fit. A sample too poor to fit is a result of a study, so it does not stop one."""
    try:
        profile = fit_simulated(simulated, design, study, **files)
    except HsegError as error:
        return compare(simulated, [])._replace(failure=str(error))
    if not profile.segments:
        return compare(simulated, [])._replace(failure=f"refused as {', '.join(profile.summary.flags)}")
    summary, true = profile.summary, {"purity": simulated.purity, "ploidy": simulated.ploidy, **simulated.parameters}
    found = {**summary.parameters, "purity": summary.purity, "ploidy": summary.ploidy}
    errors = dict(summary.standard_errors)
    if ("df" in true) != ("df" in found):
        true.pop("logr_var", None)  # the t's κ² is not the variance of logR
    if design.true_purity:
        del true["purity"]
    estimates = {
        name: Estimate(value, *(math.nan if figure is None else figure for figure in (found[name], errors.get(name))))
        for name, value in true.items()
        if name in found
    }
    return compare(simulated, profile.segments)._replace(estimates=estimates)


def recovery(outcomes: Sequence[Outcome]) -> Iterator[Recovery]:
    confusion = sum((outcome.confusion for outcome in outcomes), Counter())
    for state in sorted({true for true, _ in confusion}, key=lambda state: (state.total, state.minor)):
        calls = {called: count for (true, called), count in confusion.items() if true == state}
        loci = sum(calls.values())
        claimed = sum(count for (_, called), count in confusion.items() if called == state)
        total = sum(count for called, count in calls.items() if called.total == state.total)
        imbalance = sum(count for called, count in calls.items() if _minor_share(called) == _minor_share(state))
        right = calls.get(state, 0)
        false_discovery = 1 - right / claimed if claimed else math.nan
        yield Recovery(state.name, loci, right / loci, total / loci, imbalance / loci, false_discovery)


def _minor_share(state: State) -> float:
    return math.nan if state == UNCALLED else state.minor / max(state.total, 1)


def accuracy(outcomes: Sequence[Outcome]) -> Iterator[Accuracy]:
    for name in dict.fromkeys(name for outcome in outcomes for name in outcome.estimates):
        true, value, error = np.array([outcome.estimates[name] for outcome in outcomes if name in outcome.estimates]).T
        misses = (value - true)[~np.isnan(value)]
        spread = float(misses.std(ddof=1)) if len(misses) > 1 else math.nan
        yield Accuracy(name, len(misses), _mean(true), _mean(value), _mean(misses), spread, _mean(error))


def identification(outcomes: Sequence[Outcome], loci: int) -> Floats:
    """The share of replicates that give each locus its true state."""
    right = sum((np.unpackbits(outcome.correct, count=loci) for outcome in outcomes), np.zeros(loci))
    return right / len(outcomes)


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan
