"""The figures of a cohort's page."""

from pathlib import Path
from typing import Any

import numpy as np

from hsegcli.cohort.frequency import GAINS, LOSSES, Frequencies
from hsegcli.cohort.members import Cohort
from hsegcli.cohort.overview import COLUMNS, Overview, survey
from hsegcli.cohort.regression import Term
from hsegcli.outputs.report.page import KINDS, write_page

MAX_BY_BAND = 2000  # samples; the heat map of more is by arm
MAX_COVARIATE_CELLS = 200_000  # keeps the page under 10 MB
_SHOWN = (
    "sample status verdict purity ploidy probability sex genome_doubled fraction_altered fraction_loh hrd_sum flags"
)


def write_cohort_report(cohort: Cohort, notes: list[str], out: Path) -> list[str]:
    """Returns the notes that the page shows."""
    overview = survey(cohort)
    notes = notes + overview.notes
    covariates = overview.columns[len(COLUMNS) :]
    if len(covariates) > (room := MAX_COVARIATE_CELLS // len(overview.rows)):
        notes.append(f"the page has room for {room} of the {len(covariates)} covariates")
    columns = [*_SHOWN.split(), *covariates[:room], "reason"]
    columns = [name for name in columns if any(row.get(name) not in (None, "") for row in overview.rows)]
    facts = {
        "notices": [f"{note[0].upper()}{note[1:]}." for note in notes],
        "kinds": KINDS,
        "stacks": [GAINS, LOSSES],
        "genome": overview.build.name if overview.build else None,
        "threshold": cohort.threshold,
        "regression": {"columns": Term._fields, "rows": overview.terms},
    }
    rows = [[_short(row.get(name)) for name in columns] for row in overview.rows]
    title = f"Cohort of {len(rows):,} sample{'s' * (len(rows) != 1)}"
    write_page("cohort", title, facts, {"columns": columns, "samples": rows, "events": _events(overview)}, out)
    return notes


def _short(value: Any) -> Any:
    return round(value, 3) if isinstance(value, float) else value[:400] if isinstance(value, str) else value


def _events(overview: Overview) -> dict[str, Any] | None:
    bands, arms = overview.bands, overview.arms
    if bands is None or arms is None:
        return None
    mapped = bands if len(bands.calls) <= MAX_BY_BAND else arms
    spans = bands.chromosomes().items()
    return {
        "chromosomes": [{"name": name, "start": start, "end": end} for name, (start, end) in spans],
        "bands": _regions(bands) | {"shares": {kind: np.round(v, 4).tolist() for kind, v in bands.shares().items()}},
        "map": _regions(mapped)
        | {"calls": {name: (c + ord("0")).tobytes().decode() for name, c in mapped.calls.items()}},
    }


def _regions(frequencies: Frequencies) -> dict[str, Any]:
    return {"names": [region.name for region in frequencies.regions], "edges": frequencies.edges.tolist()}
