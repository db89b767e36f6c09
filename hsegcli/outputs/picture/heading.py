"""The top of every picture: its title, and the verdict with its reason. Lengths are in inches."""

import textwrap

from matplotlib.figure import Figure

from hsegcli.outputs.verdict import Statement
from hsegcli.text import one_line

_LEFT, _LINE = 0.68, 0.17
_LETTER = 0.076  # the mean width of one in a reason
_MAX_TITLE, _MAX_LINES = 70, 7


def draw_heading(figure: Figure, title: str, statement: Statement, facts: str = "") -> float:
    """Returns the height, as a share of the figure, below which the figure is free."""
    width, height = figure.get_size_inches()
    inches = figure.dpi_scale_trans
    y = height - 0.3
    figure.text(_LEFT, y, printable(title, _MAX_TITLE), size=15, weight="bold", transform=inches)
    if facts:
        y -= 0.25
        figure.text(_LEFT, y, facts, size=11, transform=inches)
    y -= 0.29
    box = {"boxstyle": "round", "facecolor": statement.color, "linewidth": 0}
    badge = figure.text(_LEFT + 0.05, y, statement.label, size=11, weight="bold", color="white", bbox=box)
    badge.set_transform(inches)
    x = badge.get_window_extent().x1 / figure.dpi + 0.16
    reasons = printable(" ".join(statement.reasons))
    lines = textwrap.wrap(reasons, int((width - x - 0.2) / _LETTER), break_on_hyphens=False, max_lines=_MAX_LINES)
    figure.text(x, y + 0.11, "\n".join(lines), size=10, va="top", transform=inches)
    return float((y - 0.1 - _LINE * max(len(lines), 1)) / height)


def printable(text: str, most: int = 2000) -> str:
    """One line of at most so many letters."""
    text = text if len(text) <= most else f"{text[: most - 1]}…"
    return one_line(text)
