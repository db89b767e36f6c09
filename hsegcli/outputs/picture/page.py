"""The picture's layout and words."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from hsegcli.outputs.advice import advice
from hsegcli.outputs.picture.fits import draw_fits
from hsegcli.outputs.picture.genome import draw_genome
from hsegcli.outputs.picture.raster import encode_png
from hsegcli.outputs.text import write_bytes
from hsegcli.profile import Profile, Summary

SIZE, DPI = (13, 7), 180
_LEFT = 0.052
_STYLE = {
    "font.size": 10,
    "axes.linewidth": 0.6,
    "axes.edgecolor": "#444444",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "ytick.major.width": 0.6,
    "xtick.major.width": 0.6,
    "text.parse_math": False,  # a sample may be called $x$
}


def write_picture(profile: Profile, path: Path) -> None:
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name's letter that the font lacks is drawn as a box
        defaults: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
        matplotlib.rcParams.update(defaults | _STYLE)  # a user's matplotlibrc changes no byte
        figure = Figure(SIZE, DPI)
        canvas = FigureCanvasAgg(figure)
        has_side = profile.summary.landscape is not None
        _draw_heading(figure, profile.summary)
        draw_genome(figure, profile, _LEFT, 0.765 if has_side else 0.985)
        if has_side:
            draw_fits(figure, profile.summary)
        canvas.draw()
    write_bytes(path, [encode_png(np.asarray(canvas.buffer_rgba()), DPI)])


def _draw_heading(figure: Figure, summary: Summary) -> None:
    name = "".join(letter if letter.isprintable() else " " for letter in summary.sample)
    figure.text(_LEFT, 0.96, name if len(name) <= 80 else f"{name[:79]}…", size=15, weight="bold")
    facts = [
        _estimate("Purity", summary.purity, summary.purity_interval),
        _estimate("Ploidy", summary.ploidy, summary.ploidy_interval),
        *([f"Sex {summary.sex}"] if summary.sex else []),
        f"{summary.loci['used']:,} loci" if "used" in summary.loci else "",
    ]
    figure.text(_LEFT, 0.925, "     ".join(facts), size=11)
    if notes := textwrap.wrap("  ".join(advice(summary)), 175, break_on_hyphens=False):
        figure.text(_LEFT, 0.907, "\n".join(notes), size=9.5, color="#b2182b", va="top")


def _estimate(name: str, value: float | None, interval: tuple[float, float] | None) -> str:
    if value is None:
        return f"{name} not estimable"
    if interval is None or interval[0] == interval[1]:
        return f"{name} {value:.2f}"
    return f"{name} {value:.2f} (95% CI {interval[0]:.2f}–{interval[1]:.2f})"
