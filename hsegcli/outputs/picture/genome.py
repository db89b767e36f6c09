"""The panels along the genome: logR, logOR or BAF, copies, and the kinds of event."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import FigureBase
from matplotlib.patches import Rectangle

from hsegcli.data import Floats, Ints
from hsegcli.outputs.events import EVENTS, state_text
from hsegcli.outputs.picture.raster import density
from hsegcli.outputs.signal import bin_edges, fitted_allelic
from hsegcli.results.genes import FOCAL
from hsegcli.results.profile import GeneCall, Inherited, Profile, Segment
from hsegcli.results.segments import event_kind
from hsegcli.runs import run_means

_POINTS = (45, 62, 80)
_FIT, _MAJOR, _MINOR = "#e6550d", "#b2182b", "#2166ac"
_TOTAL, _INHERITED = "#555555", "#8c510a"
_PALE = 0.22  # the opacity of the range between a subclone's two states
_FOOT, _GAP = 0.115, 0.02  # of the figure: below the panels, and between them
_NARROWEST = 0.0016  # of the genome, so that a focal event shows
_LETTER = 0.0054  # of the figure's width, in a label
_LOGR_POINTS, _ALLELIC_POINTS = 50_000, 1_000_000


class Genome:
    """Positions as fractions of the chromosomes laid end to end."""

    def __init__(self, profile: Profile) -> None:
        self.sites = sites = profile.signal.sites
        lengths = sites.pos[sites.bounds[1:] - 1] + 1.0
        self.length = lengths.sum()
        self.edges = np.concatenate([[0], np.cumsum(lengths)]) / self.length
        self.starts = dict(zip(sites.names, self.edges, strict=False))
        self.spans = np.array([self.span(segment) for segment in profile.segments])
        self.widths = self.spans[:, 1] - self.spans[:, 0]
        self.spans += np.maximum(_NARROWEST - self.widths, 0)[:, None] * [-0.5, 0.5]

    def span(self, stretch: Segment | Inherited | GeneCall) -> Floats:
        return self.starts[stretch.chrom] + np.array([stretch.start, stretch.end]) / self.length

    def place(self, rows: Ints) -> Floats:
        return self.edges[np.searchsorted(self.sites.bounds, rows, "right") - 1] + self.sites.pos[rows] / self.length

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
        axes.add_collection(PolyCollection(list(corners), facecolors=color, alpha=_PALE, zorder=2), autolim=False)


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


def draw_genome(figure: FigureBase, profile: Profile, left: float, right: float, top: float) -> None:
    genome = Genome(profile)
    panels = []
    height = (top - _FOOT - 2 * _GAP) / 3
    for row in (2, 1, 0):
        bottom = _FOOT + row * (height + _GAP)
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
    _draw_inherited(panels[0], genome, profile)
    _draw_genes(panels[0], genome, profile)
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
    genome.draw_levels(axes, np.where((levels > low) & (levels < high), levels, np.nan), _FIT, 1.8)
    _mark_logr(axes, genome, profile.segments, np.flatnonzero(levels <= low), "▼", 0.02, "bottom")
    _mark_logr(axes, genome, profile.segments, np.flatnonzero(levels >= high), "▲", 0.96, "top")


def _mark_logr(
    axes: Axes, genome: Genome, segments: list[Segment], beyond: Ints, arrow: str, y: float, side: str
) -> None:
    """Segments off the scale get their logR in figures, the furthest first, where there is room."""
    placed: list[float] = []
    for index in sorted(beyond, key=lambda index: -abs(segments[index].logr)):
        x = genome.spans[index].mean()
        if all(abs(x - other) > 0.03 for other in placed):
            placed.append(x)
            lines = [f"{segments[index].logr:.1f}".replace("-", "−"), arrow]
            text = "\n".join(lines if side == "bottom" else lines[::-1])
            axes.text(x, y, text, size=7.5, color=_FIT, ha="center", va=side, transform=axes.transAxes)


def _draw_allelic(axes: Axes, genome: Genome, profile: Profile) -> None:
    levels = np.where(
        [segment.hets > 0 and segment.alleles_known for segment in profile.segments], fitted_allelic(profile), np.nan
    )
    if profile.signal.kind == "baf":
        axes.set(ylim=(-0.04, 1.04), yticks=[0, 0.5, 1], ylabel="BAF")
        mirror = 1 - levels
    else:
        reach = min(max(np.nan_to_num(levels).max() + 1.6, 2.5), 7)
        axes.set(ylim=(-reach, reach), ylabel="logOR")
        axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
        mirror = -levels
    rows = np.flatnonzero(~np.isnan(profile.signal.allelic))
    if not len(rows):
        axes.text(0.5, 0.5, "No usable SNP", color=_TOTAL, ha="center", va="center", transform=axes.transAxes)
        return
    rows = rows[:: len(rows) // _ALLELIC_POINTS + 1]
    axes.add_artist(Cloud(genome.place(rows), profile.signal.allelic[rows]))
    for band in (levels, mirror):
        genome.draw_levels(axes, band, _FIT, 1.8)


def _draw_copies(axes: Axes, genome: Genome, profile: Profile) -> None:
    """A subclone's line is the mean over the tumour cells, in a pale box that reaches from one state to the other."""
    segments = profile.segments
    first = np.array([_levels(segment) for segment in segments])
    other = np.array([_levels(segment.in_other_cells()) for segment in segments])
    mean = other + np.array([[segment.cell_fraction] for segment in segments]) * (first - other)
    highest = np.nanmax(np.hstack([first, other]), axis=1)
    top = _top_of_scale(highest, genome.widths)
    label = "Copies of each allele" if profile.summary.alleles_known else "Total copies"
    axes.set(ylim=(-0.13 * top - 0.25, 1.3 * top), yticks=range(0, top + 1, 1 + top // 7), ylabel=label)
    axes.spines["left"].set_bounds(0, top)
    axes.grid(axis="y", color="#dddddd", linewidth=0.5)
    axes.set_axisbelow(True)
    gap = 0.017 * (top + 0.2)
    for column, (shift, color) in enumerate(((-gap, _MINOR), (gap, _MAJOR), (0, _TOTAL))):
        genome.draw_ranges(axes, first[:, column].clip(max=top), other[:, column].clip(max=top), color)
        genome.draw_levels(axes, np.where(mean[:, column] <= top, mean[:, column] + shift, np.nan), color, 3)
    _mark_copies(axes, genome, segments, highest, top)


def _levels(segment: Segment) -> tuple[float, float, float]:
    """Minor, major and total, of which either the first two or the last are drawn."""
    return (segment.minor, segment.major, np.nan) if segment.alleles_known else (np.nan, np.nan, segment.total)


def _top_of_scale(highest: Floats, widths: Floats) -> int:
    """The scale holds 98% of the genome; anything above stands at the top, with its number."""
    order = np.argsort(highest, kind="stable")
    common = highest[order][np.searchsorted(np.cumsum(widths[order]), 0.98 * widths.sum())]
    return int(np.clip(min(common + 2, highest.max()), 3, 10))


def _mark_copies(axes: Axes, genome: Genome, segments: list[Segment], highest: Floats, top: int) -> None:
    """The copies of what is off the scale, and the altered state and share of wide subclones, where there is room."""
    middles = genome.spans.mean(axis=1)
    beyond = [index for index in np.argsort(-highest, kind="stable") if highest[index] > top]
    axes.plot(middles[beyond], [1.1 * top] * len(beyond), "^", color=_MAJOR, markersize=4)
    notes = [(middles[index], 1.16 * top, state_text(segments[index])) for index in beyond]
    for index in np.argsort(-genome.widths, kind="stable"):
        segment = segments[index]
        if segment.cell_fraction < 1 and highest[index] <= top and genome.widths[index] > 0.008:
            text = f"{state_text(segment)}\n{segment.cell_fraction:.0%}"
            notes.append((middles[index], highest[index] + 0.05 * top, text))
    placed: list[tuple[float, float]] = []
    for x, y, text in notes:
        if all(abs(x - other_x) > 0.032 or abs(y - other_y) > 0.22 * top for other_x, other_y in placed):
            placed.append((x, y))
            axes.text(x, y, text, size=7.5, color="#333333", ha="center", va="bottom")


def _draw_inherited(axes: Axes, genome: Genome, profile: Profile) -> None:
    """Marks along the top, since the points there need not follow the tumour's fit."""
    spans = [genome.span(event) for event in profile.germline or [] if event.chrom in genome.starts]
    bars = [(start, max(end - start, _NARROWEST)) for start, end in spans]
    axes.broken_barh(bars, (0.97, 0.03), transform=axes.transAxes, facecolor=_INHERITED, linewidth=0, zorder=4)


def _draw_genes(axes: Axes, genome: Genome, profile: Profile) -> None:
    """The names of amplified and deleted genes above the panel, as many as fit."""
    letter, free = _LETTER / axes.get_position().width, -math.inf
    for gene in profile.genes:
        if gene.call in FOCAL:
            name = gene.gene[:20]
            middle, half = genome.span(gene).mean(), 0.6 * letter * len(name)
            if middle - half >= free:
                axes.text(
                    middle, 1.015, name, size=8, color=EVENTS[gene.call].color, ha="center", transform=axes.transAxes
                )
                free = middle + half + letter


def _draw_events(axes: Axes, genome: Genome, profile: Profile) -> None:
    """A strip along the foot of the panel, and the key to the whole picture."""
    kinds = [event_kind(segment, profile.summary.sex) for segment in profile.segments]
    low, high = axes.get_ylim()
    genome.draw_levels(axes, np.full(len(kinds), low + 0.03 * (high - low)), [EVENTS[k].color for k in kinds], 8)
    segments = profile.segments
    entries = {
        ("fit", _FIT): True,
        ("major allele", _MAJOR): profile.summary.alleles_known,
        ("minor allele", _MINOR): profile.summary.alleles_known,
        ("total, alleles unknown", _TOTAL): not all(segment.alleles_known for segment in segments),
        ("a subclone's two states (% of tumour cells)", (_TOTAL, _PALE)): any(segment.clone for segment in segments),
        ("inherited", _INHERITED): bool(profile.germline),
    }
    draw_key(axes, [entry for entry, shown in entries.items() if shown], 0.048, 0.005)
    draw_key(axes, [event for kind, event in EVENTS.items() if kind in kinds], 0.02, 0.015)


def draw_key(axes: Axes, entries: list[Any], y: float, thickness: float) -> None:
    """A line of labels with their colours, from the left edge of `axes`."""
    figure: Any = axes.figure
    x = axes.get_position().x0
    for label, color in entries:
        figure.add_artist(Rectangle((x, y - thickness / 2), 0.012, thickness, facecolor=color, linewidth=0))
        text = figure.text(x + 0.016, y, label, size=8.5, va="center_baseline")
        x += 0.03 + text.get_window_extent().width / figure.bbox.width


def _draw_names(axes: Axes, genome: Genome) -> None:
    """As many as fit, on a second line where the first is full."""
    letter, free = _LETTER / axes.get_position().width, [-math.inf, -math.inf]
    for name, start, end in zip(genome.sites.names, genome.edges, genome.edges[1:], strict=False):
        name = (name[3:] if name.lower().startswith("chr") else name)[:20]
        middle, half = (start + end) / 2, letter * len(name) / 2
        line = int(middle - half < free[0])
        if middle - half >= free[line] and end - start > min(half, 0.05):
            axes.text(middle, -0.025 - 0.075 * line, name, size=8, ha="center", va="top", transform=axes.transAxes)
            free[line] = middle + half + 0.6 * letter
