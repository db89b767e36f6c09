"""The picture of an evaluation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from hsegcli.data import Floats
from hsegcli.model.states import State
from hsegcli.outputs.picture.canvas import drawing
from hsegcli.results.profile import Segment
from hsegcli.simulate.evaluate import Outcome, identification, recovery

COLORS = ("#b2182b", "#2166ac", "#1b9e77")
_MOST_POINTS = 20_000


def draw_evaluation(outcomes: Sequence[Outcome], truth: list[Segment] | None, title: str, path: Path) -> None:
    """`truth` is given when every replicate has the same one, on the same loci."""
    names = list(dict.fromkeys(name for outcome in outcomes for name in outcome.estimates))
    layout = [[panel] * max(len(names), 1) for panel in ["along"] * bool(truth) + ["states"]] + [names] * bool(names)
    with drawing(path, (11, 2.8 * len(layout)), 110) as figure:
        axes = figure.subplot_mosaic(layout)  # type: ignore[arg-type]
        figure.suptitle(title)
        if truth:
            draw_identification(axes["along"], truth, {"": identification(outcomes, sum(row.loci for row in truth))})
        _draw_recovery(axes["states"], outcomes)
        for name in names:
            _draw_misses(axes[name], name, outcomes)


def _draw_misses(axes: Axes, name: str, outcomes: Sequence[Outcome]) -> None:
    estimates = [outcome.estimates[name] for outcome in outcomes if name in outcome.estimates]
    misses = np.array([estimate.value - estimate.true for estimate in estimates])
    axes.hist(misses[~np.isnan(misses)], bins=21, color=COLORS[1])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_xlabel(f"{name}: estimate less truth")
    axes.locator_params(nbins=3)


def draw_identification(axes: Axes, truth: list[Segment], curves: dict[str, Floats]) -> None:
    """The hsegHMM paper's probability of identification along the genome, with the true states above it."""
    edges = np.cumsum([0, *(segment.loci for segment in truth)])
    for index, segment in enumerate(truth):
        if index % 2 and len(truth) < 300:
            axes.axvspan(edges[index], edges[index + 1], color="0.93", linewidth=0)
        name = State(segment.major, segment.minor).name
        if segment.loci > edges[-1] * 0.009 * (len(name) + 1):
            axes.text(edges[index : index + 2].mean(), 1.04, name, ha="center", fontsize=7)
    step = edges[-1] // _MOST_POINTS + 1
    for order, (color, (label, curve)) in enumerate(zip(COLORS, curves.items(), strict=False)):
        axes.plot(
            np.arange(0, edges[-1], step), curve[::step], color=color, linewidth=0.8, label=label, zorder=5 - order
        )
    axes.set(xlim=(0, edges[-1]), ylim=(0, 1.13), xlabel="locus", ylabel="P(true state called)")


def _draw_recovery(axes: Axes, outcomes: Sequence[Outcome]) -> None:
    rows = list(recovery(outcomes))
    for shift, color, field in zip((-0.27, 0, 0.27), COLORS, ("genotype", "copy_number", "imbalance"), strict=True):
        heights = [getattr(row, field) for row in rows]
        axes.bar(np.arange(len(rows)) + shift, heights, 0.26, color=color, label=field.replace("_", " "))
    axes.set_xticks(range(len(rows)), [f"{row.state.count('A')}+{row.state.count('B')}" for row in rows], fontsize=8)
    axes.set(ylim=(0, 1.2), yticks=np.linspace(0, 1, 6), xlabel="true state", ylabel="share of loci recovered")
    axes.legend(ncols=3, loc="upper center", frameon=False, borderaxespad=0)
