"""The side panel: the purity-ploidy landscape, with the chosen fit and its alternatives."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from hsegcli.results.profile import Alternative, Summary

_LEFT, _WIDTH = 0.822, 0.165
_CHOSEN = "#d7301f"
_SHADES = LinearSegmentedColormap.from_list("fit", ["#08306b", "#4292c6", "#c6dbef", "#ffffff"])


def draw_fits(figure: Figure, summary: Summary) -> None:
    assert summary.landscape is not None
    purity, ploidy = summary.landscape.purity, summary.landscape.ploidy
    score = np.nan_to_num(np.array(summary.landscape.score), nan=-np.inf)
    # Shaded by rank: log-likelihoods differ by thousands, and on their own scale only the best point would show.
    better = 1 - np.searchsorted(np.sort(score, axis=None), score, "right") / score.size
    axes = figure.add_axes((_LEFT, 0.46, _WIDTH, 0.37), xlabel="Ploidy", ylabel="Purity")
    axes.pcolormesh(ploidy, purity, np.cbrt(better), shading="nearest", cmap=_SHADES, vmin=0, vmax=0.93)
    axes.spines[:].set_visible(True)
    axes.locator_params(nbins=5)
    axes.tick_params(labelsize=9)
    figure.text(_LEFT, 0.84, "Likelihood (darker is higher)", size=9)
    if summary.purity is None or summary.ploidy is None:
        return
    chosen = Alternative(summary.purity, summary.ploidy, summary.probability or np.nan)
    fits = [chosen, *summary.alternatives[:2], *(fit for fit in summary.alternatives[2:4] if fit.probability >= 0.01)]
    for number, fit in reversed(list(enumerate(fits, 1))):
        face, ink = (_CHOSEN, "white") if number == 1 else ("white", "black")
        ring = {"boxstyle": "circle,pad=0.18", "facecolor": face, "edgecolor": ink, "linewidth": 0.7}
        axes.update_datalim([(fit.ploidy - 0.15, fit.purity), (fit.ploidy + 0.15, fit.purity)])
        axes.text(fit.ploidy, fit.purity, str(number), size=8, color=ink, ha="center", va="center", bbox=ring)
    axes.autoscale_view()
    _draw_table(figure, fits)


def _draw_table(figure: Figure, fits: list[Alternative]) -> None:
    columns = {
        0.0: ["Fit", *(str(number) for number in range(1, len(fits) + 1))],
        0.048: ["Purity", *(f"{fit.purity:.2f}" for fit in fits)],
        0.096: ["Ploidy", *(f"{fit.ploidy:.2f}" for fit in fits)],
        _WIDTH: ["Probability", *(_probability(fit.probability) for fit in fits)],
    }
    for offset, cells in columns.items():
        figure.text(_LEFT + offset, 0.36, "\n".join(cells), size=9, ha="right", va="top", linespacing=1.8)


def _probability(value: float) -> str:
    if np.isnan(value):
        return ""
    return "< 0.01" if value < 0.01 else "> 0.99" if value > 0.99 else f"{value:.2f}"
