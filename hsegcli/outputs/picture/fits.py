"""The side panel: the purity-ploidy landscape, with the chosen fit and its alternatives."""

import numpy as np
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from hsegcli.data import Floats
from hsegcli.results.profile import Alternative, Landscape, Summary

_LEFT, _WIDTH = 0.822, 0.165
_CHOSEN = "#d7301f"
_SHADES = LinearSegmentedColormap.from_list("fit", [(0, "#08306b"), (0.7, "#4292c6"), (0.95, "#c6dbef"), (1, "white")])


def draw_fits(figure: Figure, summary: Summary, top: float) -> None:
    assert summary.landscape is not None
    axes = figure.add_axes((_LEFT, 0.43, _WIDTH, top - 0.525), xlabel="Ploidy", ylabel="Purity")
    axes.spines[:].set_visible(True)
    axes.locator_params(nbins=5)
    axes.tick_params(labelsize=9)
    depth, deepest = _depth(summary.landscape)
    grid = summary.landscape.ploidy, summary.landscape.purity
    mesh = axes.pcolormesh(*grid, depth, shading="nearest", cmap=_SHADES, vmin=0, vmax=deepest)
    _draw_scale(figure, mesh, deepest, top)
    if summary.purity is None or summary.ploidy is None:
        return
    chosen = Alternative(summary.purity, summary.ploidy, np.nan if summary.probability is None else summary.probability)
    fits = [chosen, *summary.alternatives[:2], *(fit for fit in summary.alternatives[2:4] if fit.probability >= 0.01)]
    for number, fit in reversed(list(enumerate(fits, 1))):
        face, ink = (_CHOSEN, "white") if number == 1 else ("white", "black")
        ring = {"boxstyle": "circle,pad=0.18", "facecolor": face, "edgecolor": ink, "linewidth": 0.7}
        axes.update_datalim([(fit.ploidy - 0.15, fit.purity), (fit.ploidy + 0.15, fit.purity)])
        axes.text(fit.ploidy, fit.purity, str(number), size=8, color=ink, ha="center", va="center", bbox=ring)
    axes.autoscale_view()
    _draw_table(figure, fits)


def _depth(landscape: Landscape) -> tuple[Floats, float]:
    """log10(1 - score), since scores differ by anything from 1 to thousands; and the depth from which all is white."""
    score = np.nan_to_num(np.array(landscape.score), nan=-1e9).clip(-1e9, 0)
    depth = np.log10(1 - score)
    return depth, float(np.clip(np.median(depth), 1.1, 6))


def _draw_scale(figure: Figure, mesh: QuadMesh, deepest: float, top: float) -> None:
    figure.text(_LEFT, top - 0.015, "Log-posterior, less the best", size=9)
    bar = figure.colorbar(mesh, cax=figure.add_axes((_LEFT, top - 0.04, _WIDTH, 0.014)), orientation="horizontal")
    drops = [0, *(10**power for power in range(1, int(deepest) + 1))][:5]
    bar.set_ticks(np.log10(np.add(drops, 1)).tolist(), labels=[f"−{drop}" if drop else "0" for drop in drops], size=8)


def _draw_table(figure: Figure, fits: list[Alternative]) -> None:
    columns = {
        0.0: ["Fit", *(str(number) for number in range(1, len(fits) + 1))],
        0.048: ["Purity", *(f"{fit.purity:.2f}" for fit in fits)],
        0.096: ["Ploidy", *(f"{fit.ploidy:.2f}" for fit in fits)],
        _WIDTH: ["Probability", *(_probability(fit.probability) for fit in fits)],
    }
    for offset, cells in columns.items():
        figure.text(_LEFT + offset, 0.34, "\n".join(cells), size=9, ha="right", va="top", linespacing=1.8)


def _probability(value: float) -> str:
    if np.isnan(value):
        return ""
    return "< 0.01" if value < 0.01 else "> 0.99" if value > 0.99 else f"{value:.2f}"
