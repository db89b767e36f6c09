"""Writes the cohort's tables, and its two pictures: the distributions, and the stacked histogram of events."""

import math
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from hsegcli.cohort.frequency import GAINS, LOSSES, Frequencies
from hsegcli.cohort.members import Cohort, write_cohort
from hsegcli.cohort.overview import Overview, survey
from hsegcli.data import Floats, Ints
from hsegcli.errors import HsegError
from hsegcli.outputs.commit import Writer
from hsegcli.outputs.events import EVENTS
from hsegcli.outputs.picture.canvas import drawing
from hsegcli.outputs.picture.heading import draw_heading
from hsegcli.outputs.verdict import Statement, state_verdicts
from hsegcli.results.store import summary_path
from hsegcli.text import write_table

_OPTIONAL = ("cytobands.tsv", "cytobands.png", "arms.tsv", "genes.tsv", "regression.tsv")


def summarise(cohort: Cohort, out: Path) -> Overview:
    """A file that this cohort has no figures for is removed, so that none is left from another."""
    if (namesake := summary_path(out, "cohort")).exists():
        raise HsegError(f"{namesake}: this sample's tables have the names of the cohort's; choose another -o")
    overview = survey(cohort)
    writers = _writers(overview)
    for suffix in {*_OPTIONAL} - writers.keys():
        (out / f"cohort.{suffix}").unlink(missing_ok=True)
    for suffix, write in writers.items():
        write(out / f"cohort.{suffix}")
    write_cohort(cohort, out)
    return overview


def _writers(overview: Overview) -> dict[str, Writer]:
    histograms = _histograms(overview)
    verdict = state_verdicts(row.get("verdict", "failed") for row in overview.rows)
    bins = [(name, *row) for name, (n, edges) in histograms.items() for row in zip(edges, edges[1:], n, strict=False)]
    writers: dict[str, Writer] = {
        "distributions.tsv": partial(write_table, header=("measure", "from", "to", "samples"), rows=bins),
        "distributions.png": partial(_draw_distributions, histograms, verdict),
    }
    for name, (header, rows) in overview.cells().items():
        writers[f"{name}.tsv"] = partial(write_table, header=header, rows=rows)
    if overview.bands:
        writers["cytobands.png"] = partial(_draw_frequencies, overview.bands, verdict)
    return writers


def _histograms(overview: Overview) -> dict[str, tuple[Ints, Floats]]:
    purity, ploidy = overview.values("purity"), overview.values("ploidy")
    fifths = np.arange(5 * math.floor(min([1, *ploidy])), 5 * math.ceil(max([5, *ploidy])) + 1)
    return {"purity": np.histogram(purity, np.arange(21) / 20), "ploidy": np.histogram(ploidy, fifths / 5)}


def _draw_distributions(histograms: dict[str, tuple[Ints, Floats]], verdict: Statement, path: Path) -> None:
    with drawing(path, (10, 4.4)) as figure:
        _draw_top(figure, "Purity and ploidy", verdict)
        for axes, (name, (counts, edges)) in zip(figure.subplots(1, 2), histograms.items(), strict=True):
            axes.bar(edges[:-1], counts, np.diff(edges), align="edge", color="#4292c6", edgecolor="white")
            axes.set(xlabel=name.capitalize(), ylabel="Samples", title=f"{counts.sum():,} samples")
            axes.yaxis.set_major_locator(MaxNLocator(integer=True))


def _draw_frequencies(bands: Frequencies, verdict: Statement, path: Path) -> None:
    """Gains stack upwards and losses downwards; each band is as wide as it is long."""
    with drawing(path, (14, 5.6)) as figure:
        _draw_top(figure, f"Events by cytoband in {len(bands.calls):,} samples", verdict)
        axes = _genome_axes(figure, bands)
        shares = bands.shares()
        for sign, stack in ((1, GAINS), (-1, LOSSES)):
            kinds = [kind for kind in stack if kind in bands.names]
            layers = [np.repeat(sign * shares[kind], 2) for kind in kinds]
            labels, colors = zip(*(EVENTS[kind] for kind in kinds), strict=True)
            axes.stackplot(bands.edges.ravel(), layers, labels=labels, colors=colors, linewidth=0)
        axes.axhline(0, color="#444444", linewidth=0.6)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):.0%}"))
        axes.set_ylabel("Share of samples")
        axes.set_title(counting_rule(bands), loc="left", size=10)
        figure.legend(loc="outside lower center", ncols=len(GAINS + LOSSES), frameon=False)


def counting_rule(frequencies: Frequencies) -> str:
    counted = "Events against the germline" if frequencies.absolute else "Calls against each genome's base"
    return f"{counted}, at a posterior above {frequencies.threshold:g}"


def _draw_top(figure: Figure, title: str, verdict: Statement) -> None:
    figure.set_layout_engine("constrained", rect=(0, 0, 1, draw_heading(figure, title, verdict)))


def _genome_axes(figure: Figure, bands: Frequencies) -> Axes:
    axes = figure.subplots()
    spans = bands.chromosomes()
    whole = max((end for _, end in spans.values()), default=1)
    spans = {chrom: (start, end) for chrom, (start, end) in spans.items() if end - start > whole / 400}
    for start, end in list(spans.values())[1::2]:
        axes.axvspan(start, end, color="#f2f2f2", linewidth=0, zorder=0)
    axes.set_xticks([sum(span) / 2 for span in spans.values()], list(spans), size=8)
    axes.tick_params("x", length=0)
    axes.set_xlim(0, whole)
    return axes
