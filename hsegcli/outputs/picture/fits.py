"""The side panel: the purity-ploidy landscape, with the chosen fit and its alternatives."""

import numpy as np
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import FigureBase

from hsegcli.outputs.landscape import COLORS, NumberedFit, Shading, number_fits, shade_landscape
from hsegcli.results.profile import Summary

_LEFT, _WIDTH = 0.822, 0.165
_COLORS = LinearSegmentedColormap.from_list("fit", COLORS)
_SCALE_STEPS = 64


def draw_fits(figure: FigureBase, summary: Summary, top: float) -> None:
    assert summary.landscape is not None
    height = top - 0.525
    axes = figure.add_axes((_LEFT, 0.43, _WIDTH, height), xlabel="Ploidy", ylabel="Purity")
    axes.spines[:].set_visible(True)
    axes.xaxis.set_label_coords(0.5, -0.035 / height)
    axes.yaxis.set_label_coords(-0.19, 0.5)
    axes.locator_params(nbins=5)
    axes.tick_params(labelsize=9)
    shading = shade_landscape(summary)
    grid = summary.landscape.ploidy, summary.landscape.purity
    axes.pcolormesh(*grid, shading.shades, shading="nearest", cmap=_COLORS, vmin=0, vmax=1)
    _draw_scale(figure, shading, top)
    fits = [fit for fit in number_fits(summary)[:5] if fit.number <= 3 or (fit.probability or 0) >= 0.01]
    for fit in reversed(fits):
        ring = {"boxstyle": "circle,pad=0.18", "facecolor": fit.fill, "edgecolor": fit.ink, "linewidth": 0.7}
        axes.update_datalim([(fit.ploidy - 0.15, fit.purity), (fit.ploidy + 0.15, fit.purity)])
        axes.text(fit.ploidy, fit.purity, str(fit.number), size=8, color=fit.ink, ha="center", va="center", bbox=ring)
    axes.autoscale_view()
    if fits:
        _draw_table(figure, fits)


def _draw_scale(figure: FigureBase, shading: Shading, top: float) -> None:
    """Straight onto the figure, since a colour bar's own axes take a tenth of the picture's time."""
    figure.text(_LEFT, top - 0.015, shading.title, size=9)
    corners = np.dstack(np.meshgrid(np.linspace(_LEFT, _LEFT + _WIDTH, _SCALE_STEPS + 1), [top - 0.04, top - 0.026]))
    colors = _COLORS(np.linspace(0, 1, _SCALE_STEPS))
    figure.add_artist(QuadMesh(corners, facecolors=colors, antialiased=False))
    for label, shade in shading.ticks.items():
        figure.text(_LEFT + _WIDTH * min(shade, 0.96), top - 0.047, label, size=8, ha="center", va="top")


def _draw_table(figure: FigureBase, fits: list[NumberedFit]) -> None:
    columns = {
        0.008: ["Fit", *(fit.label for fit in fits)],
        0.052: ["Purity", *(f"{fit.purity:.2f}" for fit in fits)],
        0.098: ["Ploidy", *(f"{fit.ploidy:.2f}" for fit in fits)],
        _WIDTH: ["Probability", *(fit.probability_text.replace("under", "<") for fit in fits)],
    }
    for offset, cells in columns.items():
        figure.text(_LEFT + offset, 0.34, "\n".join(cells), size=9, ha="right", va="top", linespacing=1.8)
