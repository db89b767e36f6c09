"""Tables of regions in BED's layout, with or without a header."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hsegcli.errors import HsegError
from hsegcli.inputs.sites import CHROM, TOTALS
from hsegcli.inputs.table import open_table

_PLACE = (CHROM, ("start", "chromStart", "txStart"), ("end", "chromEnd", "txEnd", "stop"))


def read_regions(path: Path, *labels: Sequence[str]) -> Iterator[tuple[str, int, int, list[str]]]:
    """Chromosome, 0-based start, end, and the text columns that follow, each known by any of its `labels`.

    A row that holds no base is left out.
    """
    columns = (*_PLACE, *labels)
    table = open_table(path, [name for names in columns for name in names], [names[0] for names in _PLACE])
    chrom, start, end = (table.require(*names) for names in _PLACE)
    found = [table.find(*names) for names in labels]
    if labels and found[0] is None:
        found = [column if column < len(table.names) else None for column in range(end + 1, end + 1 + len(labels))]
    count = 0
    for row in table.rows():
        if row.fields[0].partition(" ")[0] in ("track", "browser") or row.fields[chrom].upper() in TOTALS:
            continue
        first, last = table.whole(row, start), table.whole(row, end)
        if not row.fields[chrom] or last < first:
            raise table.error(row.line, "a region needs a chromosome, and an end at or above its start; mend the row")
        if last > first:
            count += 1
            yield row.fields[chrom], first, last, ["" if at is None else row.fields[at] for at in found]
    if not count:
        raise HsegError(f"{path}: the file has no region; check the step that made it")
