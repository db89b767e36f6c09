"""The panels along the genome: logR, logOR or BAF, copies, and the kinds of event."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from hsegcli.data import Floats, Ints
from hsegcli.outputs.events import EVENTS, state_text
from hsegcli.outputs.picture.along import LETTER, MAJOR, MINOR, NARROWEST, PALE, Genome, draw_key, top_of_scale
from hsegcli.outputs.picture.raster import density
from hsegcli.outputs.signal import bin_edges, fitted_allelic
from hsegcli.results.genes import FOCAL
from hsegcli.results.profile import Profile, Segment
from hsegcli.results.segments import event_kind
from hsegcli.runs import run_means

_POINTS = (45, 62, 80)
_FIT = "#e6550d"
_TOTAL, _INHERITED = "#555555", "#8c510a"
_FOOT, _GAP = 0.115, 0.02  # of the figure: below the panels, and between them
_LOGR_POINTS, _ALLELIC_POINTS = 50_000, 1_000_000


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
    genome = Genome(profile.signal.sites.ends(), profile.segments)
    panels = []
    height = (top - _FOOT - 2 * _GAP) / 3
    for row in (2, 1, 0):
        bottom = _FOOT + row * (height + _GAP)
        axes = figure.add_axes((left, bottom, right - left, height), xlim=(0, 1))
        axes.xaxis.set_visible(False)
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(labelsize=9)
        axes.yaxis.set_label_coords(-0.034 / (right - left), 0.5)
        genome.shade(axes)
        panels.append(axes)
    _draw_logr(panels[0], genome, profile)
    _draw_allelic(panels[1], genome, profile)
    _draw_copies(panels[2], genome, profile)
    _draw_inherited(panels[0], genome, profile)
    _draw_genes(panels[0], genome, profile)
    _draw_events(panels[2], genome, profile)
    genome.draw_names(panels[2])


def _draw_logr(axes: Axes, genome: Genome, profile: Profile) -> None:
    """Dense loci are averaged, or their noise would hide the steps."""
    size = max(round(len(profile.signal.sites) / _LOGR_POINTS), 1)
    edges = bin_edges(profile, size)
    logr, levels = run_means(profile.signal.logr, edges), profile.fitted[:, 0]
    bulk = np.sort(logr)[[len(logr) // 300, -1 - len(logr) // 300]].tolist()
    low = min(bulk[0], max(float(np.nanmin(levels)), bulk[0] - 0.6) - 0.2, -0.8) - 0.15
    high = max(bulk[1], min(float(np.nanmax(levels)), bulk[1] + 1.0) + 0.2, 0.8) + 0.15
    label = "logR" if profile.signal.kind == "logor" else "LRR"
    axes.set(ylim=(low, high), ylabel=label if size == 1 else f"{label} (means of {size})")
    axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    axes.add_artist(Cloud(genome.place(profile.signal.sites, (edges[:-1] + edges[1:]) // 2), logr))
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
            axes.text(x, y, text, size=8, color=_FIT, ha="center", va=side, transform=axes.transAxes)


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
    axes.add_artist(Cloud(genome.place(profile.signal.sites, rows), profile.signal.allelic[rows]))
    for band in (levels, mirror):
        genome.draw_levels(axes, band, _FIT, 1.8)


def _draw_copies(axes: Axes, genome: Genome, profile: Profile) -> None:
    """A subclone's line is the mean over the tumour cells, in a pale box that reaches from one state to the other."""
    segments = profile.segments
    first = np.array([_levels(segment) for segment in segments])
    other = np.array([_levels(segment.in_other_cells()) for segment in segments])
    mean = other + np.array([[segment.cell_fraction] for segment in segments]) * (first - other)
    highest = np.nanmax(np.hstack([first, other]), axis=1)
    top = top_of_scale(highest, genome.widths)
    label = "Copies of each allele" if profile.summary.alleles_known else "Total copies"
    axes.set(ylim=(-0.13 * top - 0.25, 1.3 * top), yticks=range(0, top + 1, 1 + top // 7), ylabel=label)
    axes.spines["left"].set_bounds(0, top)
    axes.grid(axis="y", color="#dddddd", linewidth=0.5)
    axes.set_axisbelow(True)
    gap = 0.017 * (top + 0.2)
    for column, (shift, color) in enumerate(((-gap, MINOR), (gap, MAJOR), (0, _TOTAL))):
        genome.draw_ranges(axes, first[:, column].clip(max=top), other[:, column].clip(max=top), color)
        genome.draw_levels(axes, np.where(mean[:, column] <= top, mean[:, column] + shift, np.nan), color, 3)
    _mark_copies(axes, genome, segments, highest, top)


def _levels(segment: Segment) -> tuple[float, float, float]:
    """Minor, major and total, of which either the first two or the last are drawn."""
    return (segment.minor, segment.major, np.nan) if segment.alleles_known else (np.nan, np.nan, segment.total)


def _mark_copies(axes: Axes, genome: Genome, segments: list[Segment], highest: Floats, top: int) -> None:
    """The copies of what is off the scale, and the altered state and share of wide subclones, where there is room."""
    middles = genome.spans.mean(axis=1)
    beyond = [index for index in np.argsort(-highest, kind="stable") if highest[index] > top]
    axes.plot(middles[beyond], [1.1 * top] * len(beyond), "^", color=MAJOR, markersize=4)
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
            axes.text(x, y, text, size=8, color="#333333", ha="center", va="bottom")


def _draw_inherited(axes: Axes, genome: Genome, profile: Profile) -> None:
    """Marks along the top, since the points there need not follow the tumour's fit."""
    spans = [genome.span(event) for event in profile.germline or [] if event.chrom in genome.starts]
    bars = [(start, max(end - start, NARROWEST)) for start, end in spans]
    axes.broken_barh(bars, (0.97, 0.03), transform=axes.transAxes, facecolor=_INHERITED, linewidth=0, zorder=4)


def _draw_genes(axes: Axes, genome: Genome, profile: Profile) -> None:
    """The names of amplified and deleted genes above the panel. Dots stand for neighbours without room."""
    letter, free = LETTER / axes.get_position().width, -math.inf
    for gene in (gene for gene in profile.genes if gene.call in FOCAL):
        name, color = gene.gene[:20], EVENTS[gene.call].color
        middle = genome.span(gene).mean()
        half = 0.6 * letter * (len(name) + 1)
        if middle - half >= free:
            label = axes.text(middle, 1.015, name, size=8, color=color, ha="center", transform=axes.transAxes)
            free = middle + half + letter
        else:
            label.set_text(label.get_text().removesuffix("…") + "…")


def _draw_events(axes: Axes, genome: Genome, profile: Profile) -> None:
    """A strip along the foot of the panel, and the key to the whole picture."""
    kinds = [event_kind(segment, profile.summary.sex) for segment in profile.segments]
    low, high = axes.get_ylim()
    genome.draw_levels(axes, np.full(len(kinds), low + 0.03 * (high - low)), [EVENTS[k].color for k in kinds], 8)
    segments = profile.segments
    entries = {
        ("fit", _FIT): True,
        ("major allele", MAJOR): profile.summary.alleles_known,
        ("minor allele", MINOR): profile.summary.alleles_known,
        ("total, alleles unknown", _TOTAL): not all(segment.alleles_known for segment in segments),
        ("a subclone's two states (% of tumour cells)", (_TOTAL, PALE)): any(segment.clone for segment in segments),
        ("inherited", _INHERITED): bool(profile.germline),
    }
    draw_key(axes, [entry for entry, shown in entries.items() if shown], 0.048, 0.005)
    draw_key(axes, [event for kind, event in EVENTS.items() if kind in kinds], 0.02, 0.015)
