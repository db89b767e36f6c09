"""The row below the genome: the mutations' allele fractions in each state, against the fit's peaks."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from hsegcli.outputs.fractions import BAR, CLONAL, MAX_STATES, SUBCLONAL, Histogram
from hsegcli.outputs.picture.along import draw_key

_STEP, _GAP = 0.95 / MAX_STATES, 0.035  # of the figure's width


def draw_fractions(figure: FigureBase, histograms: list[Histogram], left: float) -> None:
    panels = [figure.add_axes((left + _STEP * place, 0.33, _STEP - _GAP, 0.53)) for place in range(len(histograms))]
    for axes, histogram in zip(panels, histograms, strict=True):
        _draw_histogram(axes, histogram)
    panels[0].set_ylabel("Mutations")
    looks = [CLONAL if peak.label else SUBCLONAL for histogram in histograms for peak in histogram.peaks]
    draw_key(panels[0], list(dict.fromkeys(looks)), 0.06, 0.016)


def _draw_histogram(axes: Axes, histogram: Histogram) -> None:
    axes.stairs(histogram.counts, np.linspace(0, 1, len(histogram.counts) + 1), fill=True, color=BAR)
    axes.set(xlim=(0, 1.02), xticks=[0, 0.5, 1])
    axes.set_xlabel(histogram.title, size=9)
    axes.locator_params("y", nbins=3, integer=True)
    axes.tick_params(labelsize=9)
    for peak in histogram.peaks:
        color, style = (CLONAL.color, "-") if peak.label else (SUBCLONAL.color, ":")
        axes.axvline(peak.fraction, color=color, linestyle=style, linewidth=1.3)
        axes.text(peak.fraction, 1.03, peak.label, size=8, color=color, ha="center", transform=axes.transAxes)
