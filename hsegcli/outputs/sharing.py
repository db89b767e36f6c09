"""How a patient's page and picture show what the samples share: the colours, the words, and the tree's layout."""

from typing import NamedTuple

from hsegcli.outputs.advice import advice, estimate_text
from hsegcli.outputs.events import Event
from hsegcli.outputs.verdict import VERDICTS, Statement, state_verdicts
from hsegcli.results.patient import Branch, Patient, PatientSample
from hsegcli.results.profile import Summary

SHARING = {
    "mirrored": Event("mirrored", "#c51b7d"),
    "private": Event("private", "#e6ab02"),
    "partly_shared": Event("partly shared", "#66c2a5"),
    "shared": Event("shared", "#3a4556"),
    "none": Event("no event", "#f1f2f4"),
}
_NOT_ALIGNED = {
    "no_tumour_seen": "no tumour is seen in it",
    "unrelated_tumour": "it is an unrelated tumour",
    "other_person": "it is another person's",
    "refused": "sample QC refused it",
}


class Limb(NamedTuple):
    """A branch as it is drawn: level from `start` to `end` events at `row`, and joined to its parent's row."""

    start: int
    end: int
    row: float
    parent_row: float
    label: str
    sample: str | None  # of a leaf


def state_patient(patient: Patient, summaries: list[Summary]) -> Statement:
    """`summaries` are the samples' as they are now, which a refit may have changed since they were aligned."""
    statement = state_verdicts(summary.verdict for summary in summaries)
    for sample, summary in zip(patient.samples, summaries, strict=True):
        if (sample.verdict, sample.purity, sample.ploidy) != (summary.verdict, summary.purity, summary.ploidy):
            statement.reasons.append(f"{sample.name} has been fitted again; the tracks and tree show its earlier fit.")
        if sample.role in _NOT_ALIGNED:
            statement.reasons.append(_why_not_aligned(sample))
        if summary.verdict in ("doubtful", "manual"):
            statement.reasons.append(f"{sample.name}: {advice(summary)[0]}")
    return statement


def _why_not_aligned(sample: PatientSample) -> str:
    bounded = sample.purity is None and sample.purity_interval
    bound = f" (purity {estimate_text(None, sample.purity_interval)})" if bounded else ""
    return f"{sample.name} is not aligned: {_NOT_ALIGNED[sample.role]}{bound}."


def caption(sample: PatientSample) -> str:
    """Of a tumour's track."""
    figures = f"purity {estimate_text(sample.purity, None)}, ploidy {estimate_text(sample.ploidy, None)}"
    return f"{sample.name} · {VERDICTS[sample.verdict].label} · {figures}"


def lay_out_tree(tree: list[Branch]) -> list[Limb]:
    """Leaves take the rows 0, 1, ..., and a fork stands midway between its children. A doubling is one event."""
    rows: dict[int, float] = {}
    leaves: list[int] = []

    def place(number: int) -> float:
        children = [place(child) for child, branch in enumerate(tree) if branch.parent == number]
        rows[number] = (min(children) + max(children)) / 2 if children else len(leaves)
        if not children:
            leaves.append(number)
        return rows[number]

    if tree:
        place(0)
    limbs: list[Limb] = []
    for number, branch in enumerate(tree):
        parent = limbs[branch.parent] if branch.parent is not None else None
        start, parent_row = (parent.end, parent.row) if parent else (0, rows[number])
        label = f"{branch.events}" + " + doubling" * branch.doubling
        sample = branch.samples[0] if number in leaves else None
        limbs.append(Limb(start, start + branch.events + branch.doubling, rows[number], parent_row, label, sample))
    return limbs
