"""Ordinary least squares of one figure a sample on the sheet's covariates."""

import math
import re
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from hsegcli.data import Floats
from hsegcli.inputs.table import MISSING, parse_number

MAX_LEVELS = 40
MAX_TERMS = 200
_UNKNOWN = re.compile(r"\?|'?--|unknown|not reported|\[[a-z ]+\]", re.IGNORECASE)  # as TCGA's tables write it
_AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # a decimal comma, or thousands


class Term(NamedTuple):
    response: str
    term: str
    estimate: float
    standard_error: float
    low: float  # of the 95% interval
    high: float
    t: float
    p: float
    samples: int


class Unusable(Exception):
    """Why there is no regression, or why a covariate has no place in it."""


def is_missing(cell: str) -> bool:
    """`None` is a category here, as in `treatment: none`."""
    return (cell.upper() in MISSING and cell.upper() != "NONE") or bool(_UNKNOWN.fullmatch(cell))


def as_number(cell: str) -> float | None:
    try:
        number = parse_number(cell)
    except ValueError:
        return None
    return number if abs(number) < 1e100 and not _AMBIGUOUS.fullmatch(cell) else None


def check_covariate(name: str, cells: list[str]) -> None:
    """A covariate must vary, and be either numbers or a few categories."""
    known = [cell for cell in cells if not is_missing(cell)]
    levels = {cell.casefold() for cell in known}
    words = sorted(level for level in levels if as_number(level) is None)
    if len(levels) < 2:
        raise Unusable(f"{name!r} does not vary")
    if words and len(levels) - len(words) > max(len(words), 4):
        raise Unusable(f"{name!r} holds numbers, but also {words[0]!r}")
    if words and len(levels) > min(MAX_LEVELS, max(2, len(known) // 2)):
        raise Unusable(f"{name!r} has {len(levels)} different values that are not all numbers, such as {words[0]!r}")


def regress(response: str, values: list[float], covariates: dict[str, list[str]]) -> list[Term]:
    """Uses the samples that lack nothing. A term that earlier ones determine has NaN for its figures, as in R."""
    used = [
        row
        for row, value in enumerate(values)
        if math.isfinite(value) and not any(is_missing(cells[row]) for cells in covariates.values())
    ]
    columns: dict[str, Floats] = {"intercept": np.ones(len(used))}
    for name, cells in covariates.items():
        columns |= _encode(name, [cells[row] for row in used])
    if len(columns) > MAX_TERMS:
        raise Unusable(f"the covariates make {len(columns)} terms, and the limit is {MAX_TERMS}")
    kept = _independent(columns)
    if len(used) <= len(kept):
        raise Unusable(f"{len(used)} samples have every covariate, too few for {len(columns)} terms")
    figures = _solve(np.column_stack([columns[name] for name in kept]), np.array(values)[used])
    solved = dict(zip(kept, figures.tolist(), strict=True))
    return [Term._make([response, name, *solved.get(name, [math.nan] * 6), len(used)]) for name in columns]


def _encode(name: str, cells: list[str]) -> dict[str, Floats]:
    """Categories are compared with the first in alphabetical order, and their case is ignored."""
    if None not in (numbers := [as_number(cell) for cell in cells]):
        return {name: np.array(numbers, float)}
    folded = np.array([cell.casefold() for cell in cells])
    (_, first), *others = sorted({cell.casefold(): cell for cell in reversed(cells)}.items())
    return {f"{name}: {level} against {first}": (folded == key).astype(float) for key, level in others}


def _independent(columns: dict[str, Floats]) -> list[str]:
    """Gram-Schmidt: the columns that add a direction to those before them."""
    basis: dict[str, Floats] = {}
    for name, column in columns.items():
        rest = column.copy()
        for direction in basis.values():
            rest -= direction * (direction @ rest)
        if (size := np.linalg.norm(rest)) > 1e-7 * np.linalg.norm(column):
            basis[name] = rest / size
    return list(basis)


def _solve(design: Floats, values: Floats) -> Floats:
    q, r = np.linalg.qr(design)
    inverse = np.linalg.inv(r)
    estimate = inverse @ (q.T @ values)
    freedom = len(values) - len(estimate)
    error = np.sqrt(np.sum((values - design @ estimate) ** 2) / freedom * np.sum(inverse**2, axis=1))
    t = np.divide(estimate, error, out=np.full(len(error), np.nan), where=np.ptp(values) * error > 0)
    margin = stdtrit(freedom, 0.975) * error
    return np.column_stack([estimate, error, estimate - margin, estimate + margin, t, 2 * stdtr(freedom, -np.abs(t))])
