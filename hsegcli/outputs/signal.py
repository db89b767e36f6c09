"""NAME.signal.tsv.gz: the signals and the fit in about 20,000 rows, from which the report draws."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Sites
from hsegcli.inputs.columns import Column, Reader
from hsegcli.inputs.sites import site_columns
from hsegcli.inputs.table import open_table
from hsegcli.outputs.columns import Labels, format_rows, rounded
from hsegcli.results.profile import Profile
from hsegcli.results.store import beside
from hsegcli.runs import run_edges, run_means
from hsegcli.text import write_bytes

BINS = 18_000


class BinnedSignal(NamedTuple):
    """One row a bin of neighbouring loci, in genome order. No bin crosses the end of a segment."""

    sites: Sites  # of the middle loci
    logr: Floats  # the mean
    allelic: Floats  # of one locus, as a mean would hide the two bands; NaN if there is none
    fitted_logr: Floats
    fitted_allelic: Floats  # one band; the other is its negative (logor), or 1 less it (baf)
    kind: Literal["logor", "baf"]


def fitted_allelic(profile: Profile) -> Floats:
    """Each segment's upper band of logOR, or its lower band of BAF."""
    minor = profile.fitted[:, 1]
    if profile.signal.kind == "baf":
        return minor
    minor = np.clip(minor, 0.002, 0.5)
    return np.log((1 - minor) / minor)


def bin_edges(profile: Profile, size: int) -> Ints:
    """Rows that cut the signal every `size` loci, and at each segment's end."""
    ends = np.cumsum([segment.loci for segment in profile.segments])
    edges = np.sort(np.concatenate([np.arange(0, ends[-1], size), ends]))
    return edges[np.diff(edges, prepend=-1) > 0]


def write_signal(profile: Profile, path: Path) -> None:
    sites, logr, allelic, kind = profile.signal
    ends = np.cumsum([segment.loci for segment in profile.segments])
    edges = bin_edges(profile, -(-len(sites) // BINS))
    middle = (edges[:-1] + edges[1:]) // 2
    within = np.searchsorted(ends, middle, "right")
    values = _first_of_bin(allelic, np.isfinite(allelic), edges)
    if kind == "baf":  # most probes are homozygous, and say nothing
        informative = _first_of_bin(allelic, (allelic > 0.1) & (allelic < 0.9), edges)
        values = np.where(np.isnan(informative), values, informative)
    numbers = run_means(logr, edges), values, profile.fitted[within, 0], fitted_allelic(profile)[within]
    chrom = Labels(sites.names, sites.chromosome_of(middle))
    header = f"chrom\tpos\tlogr\t{kind}\tfitted_logr\tfitted_{kind}\n"
    write_bytes(path, [header.encode(), format_rows([chrom, sites.pos[middle], *(rounded(v, 3) for v in numbers)])])


def _first_of_bin(values: Floats, wanted: np.ndarray, edges: Ints) -> Floats:
    rows = np.append(np.flatnonzero(wanted), len(values))
    first = rows[np.searchsorted(rows, edges[:-1])]
    return np.where(first < edges[1:], values[np.minimum(first, len(values) - 1)], np.nan)


def read_signal(summary: Path) -> BinnedSignal:
    """`summary` is the NAME.summary.json of a sample that was not refused."""
    table = open_table(beside(summary, "signal.tsv.gz"), ("chrom", "pos"))
    kind: Literal["logor", "baf"] = "logor" if table.find("baf") is None else "baf"
    names = "logr", kind, "fitted_logr", f"fitted_{kind}"
    reader = Reader(table, site_columns(table) | {name: Column(table.require(name), "real") for name in names})
    arrays = reader.read()
    labels = list(reader.labels["chrom"])
    bounds = run_edges(arrays["chrom"], np.zeros(1, int))
    sites = Sites(tuple(labels[code] for code in arrays["chrom"][bounds[:-1]]), bounds, arrays["pos"])
    logr, allelic, fitted_logr, band = (arrays[name] for name in names)
    return BinnedSignal(sites, logr, allelic, fitted_logr, band, kind)
