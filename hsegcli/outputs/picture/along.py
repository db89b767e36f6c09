"""What the pictures of a sample and of a patient share: drawing along the genome, the scale of copies, and keys."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Rectangle

from hsegcli.data import Floats, Ints, Sites
from hsegcli.results.patient import SharedSegment
from hsegcli.results.profile import GeneCall, Inherited, Segment

MAJOR, MINOR = "#b2182b", "#2166ac"
PALE = 0.22  # the opacity of the range between a subclone's two states
NARROWEST = 0.0016  # of the genome, so that a focal event shows
LETTER = 0.0054  # of the figure's width, in a label
type Stretch = Segment | SharedSegment | Inherited | GeneCall


class Genome:
    """Positions as fractions of the chromosomes laid end to end."""

    def __init__(self, ends: dict[str, int], segments: Sequence[Stretch]) -> None:
        lengths = np.array([*ends.values()]) + 1.0
        self.length = lengths.sum()
        self.edges = np.concatenate([[0], np.cumsum(lengths)]) / self.length
        self.starts = dict(zip(ends, self.edges, strict=False))
        self.spans = np.array([self.span(segment) for segment in segments])
        self.widths = self.spans[:, 1] - self.spans[:, 0]
        self.spans += np.maximum(NARROWEST - self.widths, 0)[:, None] * [-0.5, 0.5]

    def span(self, stretch: Stretch) -> Floats:
        return self.starts[stretch.chrom] + np.array([stretch.start, stretch.end]) / self.length

    def place(self, sites: Sites, rows: Ints) -> Floats:
        return self.edges[sites.chromosome_of(rows)] + sites.pos[rows] / self.length

    def draw_levels(self, axes: Axes, levels: Any, colors: Any, width: float) -> None:
        """A line for each segment with a level; narrow ones on top."""
        order = np.argsort(-self.widths, kind="stable")
        order = order[~np.isnan(levels[order])]
        lines = np.stack([self.spans, np.column_stack([levels, levels])], axis=2)[order]
        colors = colors if isinstance(colors, str) else [colors[index] for index in order]
        axes.add_collection(LineCollection(list(lines), colors=colors, linewidths=width, zorder=3), autolim=False)

    def draw_ranges(self, axes: Axes, low: Floats, high: Floats, color: str) -> None:
        """A pale box for each segment with two different levels."""
        rows = np.flatnonzero(np.abs(high - low) > 0)
        corners = np.stack([self.spans[rows][:, [0, 1, 1, 0]], np.column_stack([low, low, high, high])[rows]], axis=2)
        axes.add_collection(PolyCollection(list(corners), facecolors=color, alpha=PALE, zorder=2), autolim=False)

    def shade(self, axes: Axes) -> None:
        """Every second chromosome."""
        if len(self.edges) < 200:
            spans = list(zip(self.edges[1:-1:2], np.diff(self.edges)[1::2], strict=True))
            axes.broken_barh(spans, (0, 1), transform=axes.transAxes, facecolor="#f2f2f2", linewidth=0, zorder=0)

    def draw_names(self, axes: Axes) -> None:
        """Below the axes: as many as fit, on a second line where the first is full."""
        letter, free = LETTER / axes.get_position().width, [-math.inf, -math.inf]
        inch = axes.figure.dpi / axes.bbox.height  # as a share of the axes' height
        for (name, start), end in zip(self.starts.items(), self.edges[1:], strict=True):
            name = (name[3:] if name.lower().startswith("chr") else name)[:20]
            middle = (start + end) / 2
            half = letter * len(name) / 2
            line = int(middle - half < free[0])
            if middle - half >= free[line] and end - start > min(half, 0.05):
                y = -(0.04 + 0.125 * line) * inch
                axes.text(middle, y, name, size=8, ha="center", va="top", transform=axes.transAxes)
                free[line] = middle + half + 0.6 * letter


def top_of_scale(highest: Floats, widths: Floats) -> int:
    """The scale holds 98% of the genome; anything above stands at the top, with its number."""
    order = np.argsort(highest, kind="stable")
    common = highest[order][np.searchsorted(np.cumsum(widths[order]), 0.98 * widths.sum())]
    return int(np.clip(min(common + 2, highest.max()), 3, 10))


def draw_key(axes: Axes, entries: list[Any], y: float, thickness: float) -> None:
    """A line of labels with their colours, from the left edge of `axes`."""
    figure: Any = axes.figure
    x = axes.get_position().x0
    for label, color in entries:
        figure.add_artist(Rectangle((x, y - thickness / 2), 0.012, thickness, facecolor=color, linewidth=0))
        text = figure.text(x + 0.016, y, label, size=9, va="center_baseline")
        x += 0.03 + text.get_window_extent().width / figure.bbox.width
