"""The user's own karyotype and array positions."""

import math
from itertools import pairwise
from pathlib import Path

from hsegcli.chromosomes import canonical
from hsegcli.data import Sample, Tally
from hsegcli.errors import HsegError
from hsegcli.inputs.markers import read_pfb
from hsegcli.inputs.sites import CHROM, arrange
from hsegcli.inputs.table import Row, Table, open_table
from hsegcli.model.states import MAX_COPIES
from hsegcli.options import Sex
from hsegcli.simulate.karyotype import AUTOSOMES, germline
from hsegcli.simulate.study import Region, make_sites

MAX_REGIONS = 20_000
_NUMBERS = (
    ("start", "startpos", "loc.start"),
    ("end", "endpos", "loc.end"),
    ("major", "nMajor", "major_cn"),
    ("minor", "nMinor", "minor_cn"),
)


def read_karyotype(path: Path, sex: Sex) -> list[Region]:
    """A segments table of ours, or any table with its columns chrom, start, end, major and minor."""
    table = open_table(path, (*CHROM, *(name for names in _NUMBERS for name in names)))
    chrom = table.require(*CHROM)
    numbers = [table.require(*names) for names in _NUMBERS]
    known = {region.chrom for region in germline(sex)}
    found: list[tuple[Region, int]] = []
    for row in table.rows():
        name = canonical(row.fields[chrom])
        (start, end, *copies) = (table.whole(row, column) for column in numbers)
        region = Region(name, max(start, 1), end, max(copies), min(copies), *_subclone(table, row))
        if name not in known:
            raise table.error(row.line, f"a simulated {sex} genome has no chromosome {name[:40]!r}; remove the row")
        most = max(sum(copies), sum(region.other or ()))
        if region.start > end or most > MAX_COPIES or not 0 < region.cell_fraction <= 1:
            limits = f"start <= end, at most {MAX_COPIES} copies and a cell_fraction above 0 and up to 1"
            raise table.error(row.line, f"a segment needs {limits}")
        if len(found) == MAX_REGIONS:
            raise table.error(row.line, f"more than {MAX_REGIONS:,} segments; give one tumour's")
        found.append((region, row.line))
    if not found:
        raise HsegError(f"{path}: the table has no segment")
    for (before, _), (after, line) in pairwise(sorted(found, key=lambda pair: pair[0][:3])):
        if before.chrom == after.chrom and after.start <= before.end:
            raise table.error(line, "this segment overlaps another; give one tumour's, 1-based and inclusive")
    return [region for region, _ in found]


def _subclone(table: Table, row: Row) -> tuple[float, tuple[int, int] | None]:
    """The row's cell fraction and the state of its other cells, as far as the table gives them."""
    column = table.find("cell_fraction")
    fraction = math.nan if column is None else table.number(row, column)
    if math.isnan(fraction) or fraction == 1:
        return 1.0, None
    if table.find("other_major", "other_minor") is None:
        return fraction, None
    copies = [table.whole(row, table.require(name)) for name in ("other_major", "other_minor")]
    return fraction, (max(copies), min(copies))


def read_snps(path: Path, sex: Sex, threads: int) -> Sample:
    """The SNPs of a PFB that lie on the simulated person's chromosomes."""
    markers = read_pfb(path, threads)
    if not {"frequency", "pos"} <= set(markers.columns):
        raise HsegError(f"{path}: simulation needs a PFB with the columns Chr, Position and PFB")
    columns = {name: markers.columns[name] for name in ("chrom", "pos", "frequency")}
    sites, _ = arrange(path, markers.labels, columns, Tally(0, {}))
    named = make_sites({canonical(name): sites.pos[rows] for name, rows in sites.chromosomes()})
    if not set(named.names) & set(AUTOSOMES):
        raise HsegError(f"{path}: no SNP lies on chromosomes 1 to 22; the simulated genome is human")
    ends = {region.chrom: region.end for region in germline(sex)}
    inside = named.pos <= named.spread([ends.get(name, 0) for name in named.names])
    return Sample(sites=named, tally=Tally(len(named), {}), frequency=columns["frequency"]).take(inside)
