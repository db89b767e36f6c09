"""A fit as Python's users get it: with its tables as columns, and its picture."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
lazy from tempfile import TemporaryDirectory

import numpy as np
lazy from matplotlib.figure import Figure

from hsegcli.errors import HsegError
from hsegcli.results.annotate import arm_calls, gene_calls
from hsegcli.results.genes import SegmentIndex
from hsegcli.results.mutations import MUTATION_COLUMNS
from hsegcli.results.profile import GeneCall, Inherited, Profile, Result, Signal
from hsegcli.results.regions import ArmCall
from hsegcli.results.tables import SEGMENT_COLUMNS, segment_cells
lazy from hsegcli.outputs.picture.page import write_picture
lazy from hsegcli.outputs.signal import read_signal

TABLES = ("segments", "genes", "arms", "germline", "mutations")
type Columns = dict[str, list[Any]]


class FittedView(Profile):
    """A fit in memory."""

    def table(self, name: str = "segments") -> Columns:
        """One of TABLES, as `pandas.DataFrame` takes it."""
        return _table(self, name)

    def plot(self, path: Path | str | None = None) -> Figure:
        """The picture that `call` draws; also saved as a PNG if `path` is given."""
        return _plot(self, path)


class StoredView(Result):
    """A fit that was read from its files."""

    @property
    def genes(self) -> list[GeneCall]:
        return gene_calls(self)

    def table(self, name: str = "segments") -> Columns:
        """One of TABLES, as `pandas.DataFrame` takes it."""
        return _table(self, name)

    def plot(self, path: Path | str | None = None) -> Figure:
        """The picture that `call` draws, from the stored bins; also saved as a PNG if `path` is given."""
        return _plot(self, path)


def as_columns(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Columns:
    listed = list(rows)
    return {name: [row[place] for row in listed] for place, name in enumerate(names)}


def _table(fit: FittedView | StoredView, name: str) -> Columns:
    if name == "segments":
        rows = [segment_cells(segment, fit.summary.sex) for segment in fit.segments]
        return {column: [row[column] for row in rows] for column in SEGMENT_COLUMNS}
    if name == "genes":
        return as_columns(GeneCall._fields, fit.genes)
    if name == "arms":
        return as_columns(ArmCall._fields, arm_calls(Result(fit.summary, fit.segments)))
    if name == "germline":
        return as_columns(Inherited._fields, fit.germline or [])
    if name == "mutations":
        return {column: getattr(fit.mutations, column).tolist() if fit.mutations else [] for column in MUTATION_COLUMNS}
    raise HsegError(f"there is no table {name!r}; choose from {', '.join(TABLES)}")


def _plot(fit: FittedView | StoredView, path: Path | str | None) -> Figure:
    if not fit.segments:
        raise HsegError(f"{fit.summary.sample} was refused by sample QC, so it has no profile to draw")
    with TemporaryDirectory() as folder:
        png = Path(path or f"{folder}/picture.png")
        figure = write_picture(fit if isinstance(fit, Profile) else _from_bins(fit), png)
        drawn = png.read_bytes()
    vars(figure)["_repr_png_"] = lambda: drawn  # by which a notebook shows it
    return figure


def _from_bins(result: StoredView) -> Profile:
    """A profile whose loci are the stored bins. No bin crosses a segment's end, so each segment has one at least."""
    assert result.path
    bins = read_signal(result.path)
    index = SegmentIndex(result.segments)
    sites = bins.sites
    chroms = sites.spread(sites.names).tolist()
    places = sites.pos.tolist()
    owners = Counter(under[0][:2] for under in map(index.overlapping, chroms, places, places, strict=True))
    segments = [segment._replace(loci=owners[segment[:2]]) for segment in result.segments]
    firsts = np.cumsum([0, *owners.values()])[:-1]
    band = bins.fitted_allelic[firsts]
    fitted = np.c_[bins.fitted_logr[firsts], band if bins.kind == "baf" else 1 / (1 + np.exp(band))]
    signal = Signal(sites, bins.logr, bins.allelic, bins.kind)
    fields: dict[str, Any] = {"germline": result.germline, "mutations": result.mutations, "genes": result.genes}
    return Profile(result.summary, signal, segments, fitted, lambda: iter(()), **fields)
