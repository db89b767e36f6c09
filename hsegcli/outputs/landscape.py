"""The purity-ploidy landscape and the fits on it, as both the picture and the report show them."""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats
from hsegcli.outputs.advice import probability_text
from hsegcli.outputs.verdict import VERDICTS
from hsegcli.results.profile import Summary

COLORS = [(0.0, "#08306b"), (0.7, "#4292c6"), (0.95, "#c6dbef"), (1.0, "#ffffff")]


class Shading(NamedTuple):
    """Shades run from 0 at the best score to 1, and COLORS gives their colours."""

    title: str
    shades: Floats  # purity by ploidy
    ticks: dict[str, float]  # the shade of each label on the scale


class NumberedFit(NamedTuple):
    """Fit 1 is the result's own, and the rest are its rivals."""

    number: int
    label: str
    purity: float
    ploidy: float
    probability: float | None
    probability_text: str
    fill: str
    ink: str


def shade_landscape(summary: Summary) -> Shading:
    """By log10(1 - score), since scores differ by anything from 1 to thousands. The worse half is white."""
    assert summary.landscape is not None
    score = np.nan_to_num(np.array(summary.landscape.score), nan=-1e9).clip(-1e9, 0)
    depth = np.log10(1 - score)
    deepest = float(np.clip(np.median(depth), 1.1, 6))
    drops = [10**power for power in range(1, min(int(deepest), 4) + 1)]
    ticks = {"0": 0.0} | {f"−{drop}": min(float(np.log10(1 + drop)) / deepest, 1) for drop in drops}
    name = "Log-likelihood" if summary.format_version == 1 else "Log-posterior"
    return Shading(f"{name}, less the best", np.minimum(depth / deepest, 1), ticks)


def number_fits(summary: Summary) -> list[NumberedFit]:
    if summary.purity is None or summary.ploidy is None:
        return []
    forced = summary.verdict == "manual"
    figures = summary.purity, summary.ploidy, summary.probability, probability_text(summary.probability)
    fill = VERDICTS["manual"].color if forced else "#d7301f"
    fits = [NumberedFit(1, "1, forced" if forced else "1", *figures, fill, "white")]
    for number, rival in enumerate(summary.alternatives, 2):
        figures = rival.purity, rival.ploidy, rival.probability, probability_text(rival.probability)
        fits.append(NumberedFit(number, str(number), *figures, "white", "black"))
    return fits
