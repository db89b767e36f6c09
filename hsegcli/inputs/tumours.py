"""A patient's tumours: which files and columns hold them, and reading each file once."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from hsegcli.data import AnySample, Probes
from hsegcli.errors import HsegError
from hsegcli.inputs.counts import pileup_files
from hsegcli.inputs.layouts import layout_of, open_input
from hsegcli.inputs.samples import default_name, kind_of, read_columns, read_samples
from hsegcli.options import Options
lazy from hsegcli.inputs.vcf_fields import sample_in_role, sample_names

MOST_TUMOURS = 200


class Tumour(NamedTuple):
    """What `call` would be given for it. `options.sample` is its name; None stands for every array of the export."""

    source: Path
    options: Options


def patient_name(sources: Sequence[Path]) -> str:
    """The words that the files' names begin with, or else the first one's name."""
    words = [re.split(r"(?=[-_. ])", default_name(source)) for source in sources]
    shared = takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))
    return "".join(column[0] for column in shared) or default_name(sources[0])


def list_tumours(sources: Sequence[Path], names: Sequence[str], options: Options) -> list[Tumour]:
    """Several files hold one tumour each. A lone table holds one in each column but the normal's."""
    if len(sources) > 1 or kind_of(sources[0]) == "alignments":
        if options.depth and len(sources) > 1:
            raise HsegError("--depth is one sample's; give each its own in a cohort's sheet, with a patient column")
        found = [_only_tumour(source, options) for source in sources]
    elif kind_of(sources[0]) == "array":
        chosen = [Tumour(sources[0], replace(options, sample=name)) for name in names]
        return chosen or [Tumour(sources[0], options)]
    else:
        found = _in_columns(sources[0], options)
    if names and len(names) != len(found):
        raise HsegError(f"{len(names)} --sample for {len(found)} tumour(s); give one for each in their order, or none")
    named = (Tumour(source, replace(own, sample=name)) for (source, own), name in zip(found, names, strict=False))
    return list(named) or found


def _only_tumour(source: Path, options: Options) -> Tumour:
    if kind_of(source) != "counts":
        return Tumour(source, replace(options, sample=default_name(source)))
    tumour, *more = _in_columns(source, options)
    if more:
        raise HsegError(f"{source}: holds {len(more) + 1} tumours; give it alone, or choose one with --tumor-column")
    return tumour


def _in_columns(source: Path, options: Options) -> list[Tumour]:
    table = open_input(source)
    stem = default_name(source)
    names = []
    if layout_of(table) == "pileup":
        names = [f"{stem}-{file + 1}" for file in range(pileup_files(table))]
    elif layout_of(table) == "vcf":
        names = sample_names(table)
        if len(names) > 2 and options.normal_column == 1:
            options = replace(options, normal_column=sample_in_role(table, "normal") or 1)
    if len(names) <= 2 or options.tumor_column:
        return [Tumour(source, replace(options, sample=stem))]
    return [
        Tumour(source, replace(options, sample=name, tumor_column=column))
        for column, name in enumerate(names, 1)
        if column not in (options.normal_column, options.depth_column)
    ]


def require_distinct(tumours: Sequence[Tumour]) -> None:
    if len(tumours) > MOST_TUMOURS:
        raise HsegError(f"{len(tumours)} samples, and a patient may have {MOST_TUMOURS}; use hsegcli cohort")
    name, count = Counter(str(tumour.options.sample).casefold() for tumour in tumours).most_common(1)[0]
    if count > 1:
        raise HsegError(f"{count} samples would be called {name!r}; give each its own name with --sample")


def read_tumours(tumours: Sequence[Tumour]) -> Iterator[tuple[Tumour, AnySample]]:
    """File by file. Each comes with its name filled in."""
    for source in dict.fromkeys(tumour.source for tumour in tumours):
        own = [tumour for tumour in tumours if tumour.source == source]
        if kind_of(source) == "array":
            yield from _read_arrays(own)
            continue
        columns = [tumour.options.tumor_column for tumour in own]
        if len(set(columns)) < len(columns):
            raise HsegError(f"{source}: one tumour is given twice, and would count as two witnesses; give it once")
        yield from zip(own, read_columns(source, [tumour.options for tumour in own]), strict=True)


def _read_arrays(tumours: list[Tumour]) -> Iterator[tuple[Tumour, AnySample]]:
    """Those of one export."""
    source, options = tumours[0]
    if len(tumours) == 1:
        for sample in read_samples(source, options):
            assert isinstance(sample, Probes)
            yield Tumour(source, replace(options, sample=options.sample or sample.name or default_name(source))), sample
        return
    wanted = {tumour.options.sample: tumour for tumour in tumours}
    for sample in read_samples(source, replace(options, sample=None)):
        assert isinstance(sample, Probes)
        if sample.name in wanted:
            yield wanted.pop(sample.name), sample
        if not wanted:
            return
    raise HsegError(f"{source}: has no sample {next(iter(wanted))!r}; --sample names the export's own samples")
