"""Writes the cohort's tables and pictures."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from hsegcli.cohort.members import Cohort, write_cohort
from hsegcli.cohort.overview import Overview, survey
from hsegcli.cohort.pictures import draw_distributions, draw_frequencies
from hsegcli.data import Floats, Ints
from hsegcli.errors import HsegError
from hsegcli.outputs.commit import Writer
from hsegcli.outputs.verdict import state_verdicts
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
        "distributions.png": partial(draw_distributions, histograms, verdict),
    }
    for name, (header, rows) in overview.cells().items():
        writers[f"{name}.tsv"] = partial(write_table, header=header, rows=rows)
    if overview.bands:
        writers["cytobands.png"] = partial(draw_frequencies, overview.bands, verdict)
    return writers


def _histograms(overview: Overview) -> dict[str, tuple[Ints, Floats]]:
    purity, ploidy = overview.values("purity"), overview.values("ploidy")
    fifths = np.arange(5 * math.floor(min([1, *ploidy])), 5 * math.ceil(max([5, *ploidy])) + 1)
    return {"purity": np.histogram(purity, np.arange(21) / 20), "ploidy": np.histogram(ploidy, fifths / 5)}
