"""What the pages of a cohort and of a patient share: the table of samples, and the room for each one's profile."""

from collections.abc import Sequence
from typing import Any

from hsegcli.outputs.advice import advice, probability_text
from hsegcli.outputs.report.page import Figures
from hsegcli.outputs.report.sample import Room
from hsegcli.results.profile import Result

_SHOWN = (
    *("sample", "verdict", "reason", "purity", "ploidy", "probability", "sex", "genome_doubled", "fraction_altered"),
    *("fraction_loh", "hrd_sum", "depth", "logr_noise", "amplified", "deleted", "flags"),
)
_POINTS, _GENES = 600_000, 100_000  # of all the profiles together
_MAX_TEXT = 400  # letters in a cell


def room_for(samples: int) -> Room:
    whole = Room()
    points = min(max(_POINTS // samples, 500), whole.points)
    return Room(points, max(whole.segments // samples, 2000), max(_GENES // samples, 200))


def shown_columns(rows: list[Figures], covariates: Sequence[str] = ()) -> list[str]:
    """But for those that are empty."""
    return [name for name in (*_SHOWN, *covariates) if any(row.get(name) not in (None, "") for row in rows)]


def member_row(row: dict[str, Any], result: Result | str) -> Figures:
    """`row` is the sample's in a table of samples, and `result` may be the reason why it has none."""
    if isinstance(result, str):
        added = {"verdict": "failed", "reason": result}
    else:
        summary = result.summary
        added = {"reason": " ".join(advice(summary)[:1])}
        if summary.probability is not None:
            added["probability_text"] = probability_text(summary.probability)
    cells = {name: value[:_MAX_TEXT] if isinstance(value, str) else value for name, value in (row | added).items()}
    return cells | {"sample": row["sample"]}
