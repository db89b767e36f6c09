"""The panels along the genome: logR, logOR or BAF, copies, and the kinds of event."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from hsegcli.data import Floats, Ints
from hsegcli.outputs.events import EVENTS
from hsegcli.outputs.picture.raster import density
from hsegcli.outputs.signal import bin_edges, fitted_allelic
from hsegcli.results.profile import Profile, Segment
from hsegcli.results.segments import event_kind
from hsegcli.runs import run_means

_POINTS = (45, 62, 80)
_FIT, _MAJOR, _MINOR = "#e6550d", "#b2182b", "#2166ac"
_PALE = {_MAJOR: "#eba7a3", _MINOR: "#9ecae1"}
_NARROWEST = 0.0016  # of the genome, so that a focal event shows
_LOGR_POINTS, _ALLELIC_POINTS = 50_000, 1_000_000


class Genome:
    """Positions as fractions of the chromosomes laid end to end."""

    def __init__(self, profile: Profile) -> None:
        self.sites = sites = profile.signal.sites
        lengths = sites.pos[sites.bounds[1:] - 1] + 1.0
        self.length = lengths.sum()
        self.edges = np.concatenate([[0], np.cumsum(lengths)]) / self.length
        starts = dict(zip(sites.names, self.edges, strict=False))
        self.spans = np.array([starts[s.chrom] + np.array([s.start, s.end]) / self.length for s in profile.segments])
        self.widths = self.spans[:, 1] - self.spans[:, 0]
        self.spans += np.maximum(_NARROWEST - self.widths, 0)[:, None] * [-0.5, 0.5]

    def place(self, rows: Ints) -> Floats:
        return self.edges[np.searchsorted(self.sites.bounds, rows, "right") - 1] + self.sites.pos[rows] / self.length

    def draw_levels(self, axes: Axes, levels: Any, colors: Any, width: float) -> None:
        """A line for each segment with a level; narrow ones on top."""
        order = np.argsort(-self.widths, kind="stable")
        order = order[~np.isnan(levels[order])]
        lines = np.stack([self.spans, np.column_stack([levels, levels])], axis=2)[order]
        colors = colors if isinstance(colors, str) else [colors[index] for index in order]
        axes.add_collection(LineCollection(list(lines), colors=colors, linewidths=width, zorder=3), autolim=False)


class Cloud(Artist):
    """Points, as pixels of the axes that they are added to."""

    zorder = 2

    def __init__(self, x: Floats, y: Floats) -> None:
        super().__init__()
        self.x, self.y = x, y

    def draw(self, renderer: Any) -> None:
        assert self.axes is not None
        left, bottom, width, height = (round(side) for side in self.axes.bbox.bounds)
        low, high = self.axes.get_ylim()
        image = np.empty((height, width, 4), np.uint8)
        image.view("<u4")[:] = int.from_bytes(bytes(_POINTS), "little")
        image[:, :, 3] = density(self.x, (self.y - low) / (high - low), width, height)
        renderer.draw_image(renderer.new_gc(), left, bottom, image)


def draw_genome(figure: Figure, profile: Profile, left: float, right: float) -> None:
    genome = Genome(profile)
    panels = []
    for bottom, height in ((0.635, 0.225), (0.39, 0.225), (0.115, 0.255)):
        axes = figure.add_axes((left, bottom, right - left, height), xlim=(0, 1))
        axes.xaxis.set_visible(False)
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(labelsize=9)
        axes.yaxis.set_label_coords(-0.034 / (right - left), 0.5)
        if len(genome.edges) < 200:
            starts, widths = genome.edges[1:-1:2], np.diff(genome.edges)[1::2]
            spans = list(zip(starts, widths, strict=True))
            axes.broken_barh(spans, (0, 1), transform=axes.transAxes, facecolor="#f2f2f2", linewidth=0, zorder=0)
        panels.append(axes)
    _draw_logr(panels[0], genome, profile)
    _draw_allelic(panels[1], genome, profile)
    _draw_copies(panels[2], genome, profile)
    _draw_events(panels[2], genome, profile)
    _draw_names(panels[2], genome)


def _draw_logr(axes: Axes, genome: Genome, profile: Profile) -> None:
    """Dense loci are averaged, or their noise would hide the steps."""
    size = max(round(len(genome.sites) / _LOGR_POINTS), 1)
    edges = bin_edges(profile, size)
    logr, levels = run_means(profile.signal.logr, edges), profile.fitted[:, 0]
    bulk = np.sort(logr)[[len(logr) // 300, -1 - len(logr) // 300]].tolist()
    low = min(bulk[0], max(float(np.nanmin(levels)), bulk[0] - 0.6) - 0.2, -0.8) - 0.15
    high = max(bulk[1], min(float(np.nanmax(levels)), bulk[1] + 1.0) + 0.2, 0.8) + 0.15
    label = "logR" if profile.signal.kind == "logor" else "LRR"
    axes.set(ylim=(low, high), ylabel=label if size == 1 else f"{label} (means of {size})")
    axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    axes.add_artist(Cloud(genome.place((edges[:-1] + edges[1:]) // 2), logr))
    genome.draw_levels(axes, np.clip(levels, low + 0.04, high - 0.04), _FIT, 1.8)


def _draw_allelic(axes: Axes, genome: Genome, profile: Profile) -> None:
    levels = np.where([segment.hets > 0 for segment in profile.segments], fitted_allelic(profile), np.nan)
    if profile.signal.kind == "baf":
        axes.set(ylim=(-0.04, 1.04), yticks=[0, 0.5, 1], ylabel="BAF")
        mirror = 1 - levels
    else:
        reach = min(max(np.nan_to_num(levels).max() + 1.6, 2.5), 7)
        axes.set(ylim=(-reach, reach), ylabel="logOR")
        axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
        mirror = -levels
    rows = np.flatnonzero(~np.isnan(profile.signal.allelic))
    rows = rows[:: len(rows) // _ALLELIC_POINTS + 1]
    axes.add_artist(Cloud(genome.place(rows), profile.signal.allelic[rows]))
    for band in (levels, mirror):
        genome.draw_levels(axes, band, _FIT, 1.8)


def _draw_copies(axes: Axes, genome: Genome, profile: Profile) -> None:
    """The scale holds 98% of the genome; anything above stands at the top, with its number."""
    segments = profile.segments
    major, minor = np.array([(s.major, s.minor) for s in segments], float).T
    order = np.argsort(major, kind="stable")
    common = major[order][np.searchsorted(np.cumsum(genome.widths[order]), 0.98 * genome.widths.sum())]
    top = int(min(max(min(common + 2, major.max()), 3), 10))
    axes.set(
        ylim=(-0.13 * top - 0.25, 1.3 * top), yticks=range(0, top + 1, 1 + top // 7), ylabel="Copies of each allele"
    )
    axes.spines["left"].set_bounds(0, top)
    axes.grid(axis="y", color="#dddddd", linewidth=0.5)
    axes.set_axisbelow(True)
    gap = 0.017 * (top + 0.2)
    for copies, shift, color in ((minor, -gap, _MINOR), (major, gap, _MAJOR)):
        colors = [color if segment.cell_fraction >= 1 else _PALE[color] for segment in segments]
        genome.draw_levels(axes, np.where(copies <= top, copies + shift, np.nan), colors, 3)
    _mark_copies(axes, genome, segments, top)


def _mark_copies(axes: Axes, genome: Genome, segments: list[Segment], top: int) -> None:
    """The copies of what is off the scale, and the cell fraction of wide subclones, where there is room."""
    middles = genome.spans.mean(axis=1).tolist()
    beyond = sorted(
        ((s, x) for s, x in zip(segments, middles, strict=True) if s.major > top), key=lambda p: -p[0].major
    )
    axes.plot([x for _, x in beyond], [1.1 * top] * len(beyond), "^", color=_MAJOR, markersize=4)
    notes = [(x, 1.16 * top, f"{s.major}+{s.minor}") for s, x in beyond]
    for index in np.argsort(-genome.widths, kind="stable"):
        segment = segments[index]
        if segment.cell_fraction < 1 and segment.major <= top and genome.widths[index] > 0.008:
            notes.append((middles[index], segment.major + 0.05 * top, f"{segment.cell_fraction:.0%}"))
    placed: list[tuple[float, float]] = []
    for x, y, text in notes:
        if all(abs(x - other_x) > 0.032 or abs(y - other_y) > 0.1 * top for other_x, other_y in placed):
            placed.append((x, y))
            axes.text(x, y, text, size=7.5, color="#333333", ha="center", va="bottom")


def _draw_events(axes: Axes, genome: Genome, profile: Profile) -> None:
    """A strip along the foot of the panel, and the key to the whole picture."""
    kinds = [event_kind(segment, profile.summary.sex) for segment in profile.segments]
    low, high = axes.get_ylim()
    genome.draw_levels(axes, np.full(len(kinds), low + 0.03 * (high - low)), [EVENTS[k].color for k in kinds], 8)
    alleles = [("major allele", _MAJOR), ("minor allele", _MINOR)]
    if any(segment.cell_fraction < 1 for segment in profile.segments):
        alleles.append(("subclonal (% of tumour cells)", _PALE[_MAJOR]))
    _draw_key(axes, [("fit", _FIT), *alleles], 0.048, 0.005)
    _draw_key(axes, [event for kind, event in EVENTS.items() if kind in kinds], 0.02, 0.015)


def _draw_key(axes: Axes, entries: list[Any], y: float, thickness: float) -> None:
    figure: Any = axes.figure
    x = axes.get_position().x0
    for label, color in entries:
        figure.add_artist(Rectangle((x, y - thickness / 2), 0.012, thickness, facecolor=color, linewidth=0))
        text = figure.text(x + 0.016, y, label, size=8.5, va="center_baseline")
        x += 0.03 + text.get_window_extent().width / figure.bbox.width


def _draw_names(axes: Axes, genome: Genome) -> None:
    """As many as fit, on a second line where the first is full."""
    letter, free = 0.0054 / axes.get_position().width, [-math.inf, -math.inf]
    for name, start, end in zip(genome.sites.names, genome.edges, genome.edges[1:], strict=False):
        name = (name[3:] if name.lower().startswith("chr") else name)[:20]
        middle, half = (start + end) / 2, letter * len(name) / 2
        line = int(middle - half < free[0])
        if middle - half >= free[line] and end - start > min(half, 0.05):
            axes.text(middle, -0.025 - 0.075 * line, name, size=8, ha="center", va="top", transform=axes.transAxes)
            free[line] = middle + half + 0.6 * letter
