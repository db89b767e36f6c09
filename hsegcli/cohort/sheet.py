"""The sample sheet: who is in the cohort, where their files are, and what is known about them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

from hsegcli.checks import Unfit, ValueOrSpan
from hsegcli.cohort.tasks import Task
from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import is_alignments
from hsegcli.inputs.samples import kind_of
from hsegcli.inputs.table import MISSING, Row, Table, open_table, parse_number
from hsegcli.options import RULES, Options
from hsegcli.patients import fits_jointly
from hsegcli.results.store import safe_name
from hsegcli.stages import FILTERING

MAX_SAMPLES = 200_000
MAX_COVARIATES = 2000
_COLUMNS = {
    "sample": ("sample", "sample_id", "sample_name"),
    "input": ("input",),
    "tumor": ("tumor", "tumour"),
    "normal": ("normal",),
    "depth": ("depth_file",),  # `depth` may be a covariate
    "mutations": ("mutations",),
    "breakpoints": ("breakpoints",),
    "phase": ("phase_file",),
    "sex": ("fix_sex",),
    "purity": ("fix_purity",),
    "ploidy": ("fix_ploidy",),
}
_VARIANT_COLUMNS = ("mutations", "breakpoints")  # files of the options of these names; or counts, which are covariates
_RESERVED = ("cohort", "cohort.cytobands", "cohort.distributions")
_SEXES = {"XX": "XX", "F": "XX", "FEMALE": "XX", "XY": "XY", "M": "XY", "MALE": "XY"}


class Sheet(NamedTuple):
    table: Table
    columns: dict[str, int]  # of _COLUMNS, those that the sheet has
    rows: dict[str, Row]  # by sample

    def covariates(self) -> dict[str, dict[str, str]]:
        """Each sample's cells in every other column that has a name."""
        others = {name: at for at, name in enumerate(self.table.names) if name and at not in self.columns.values()}
        return {sample: {name: row.fields[at] for name, at in others.items()} for sample, row in self.rows.items()}

    def tasks(self, out: Path, options: Options) -> list[Task]:
        """Checks every row, so that a bad one stops the run before any work."""
        if not {"input", "tumor"} & self.columns.keys():
            raise HsegError(f"{self.table.path}: the sheet needs a column 'input', or columns 'normal' and 'tumor'")
        tasks = _filtering_counts_only([self._task(sample, row, out, options) for sample, row in self.rows.items()])
        return self._by_patient(tasks)

    def _by_patient(self, tasks: list[Task]) -> list[Task]:
        """One task for all samples of a patient, if the model can fit them together. The column stays a covariate."""
        column, options = self.table.find("patient"), tasks[0].options
        if column is None or not fits_jointly(options):
            return tasks
        groups: dict[str | int, list[Task]] = {}
        for task, row in zip(tasks, self.rows.values(), strict=True):
            name = row.fields[column]
            groups.setdefault(row.line if name.upper() in MISSING else name.casefold(), []).append(task)
        return [
            first._replace(patient=self.rows[first.sample].fields[column], others=tuple(others)) if others else first
            for first, *others in groups.values()
        ]

    def _task(self, sample: str, row: Row, out: Path, options: Options) -> Task:
        given, tumor, normal = (self._file(row, column) for column in ("input", "tumor", "normal"))
        source = given or tumor
        if source is None or (given and tumor):
            raise self.table.error(row.line, f"{sample!r} needs a file under either 'input' or 'tumor', and only one")
        vcf = options.vcf if is_alignments(source) else None
        fixed = {name: self._fixed(row, name) for name in ("sex", "purity", "ploidy") if self._cell(row, name)}
        fixed |= {name: path for name in (*_VARIANT_COLUMNS, "phase") if (path := self._file(row, name))}
        options = replace(options, sample=sample, normal=normal, depth=self._file(row, "depth"), vcf=vcf, **fixed)
        return Task(sample, source, out, options)

    def _cell(self, row: Row, column: str) -> str:
        cell = row.fields[self.columns[column]] if column in self.columns else ""
        return "" if cell.upper() in MISSING else cell

    def _file(self, row: Row, column: str) -> Path | None:
        """A relative path starts at the sheet's folder or at the working directory, whichever has the file."""
        if not (cell := self._cell(row, column)):
            return None
        try:
            places = [(folder / Path(cell).expanduser()).absolute() for folder in (self.table.path.parent, Path())]
            found = [place for place in places if place.is_file()]
        except (OSError, RuntimeError) as error:
            raise self.table.error(row.line, f"cannot look for {cell[:200]!r}: {str(error)[:200]}") from None
        if not found:
            raise self.table.error(row.line, f"there is no file {cell[:200]!r}; mend the path or remove the row")
        if not found[0].samefile(found[-1]):
            raise self.table.error(row.line, f"{cell!r} could be {found[0]} or {found[1]}; write the whole path")
        return found[0]

    def _fixed(self, row: Row, name: str) -> Any:
        cell, column = self._cell(row, name), self.columns[name]
        if name == "sex":
            if cell.upper() not in _SEXES:
                raise self.table.value_error(row.line, column, repr(cell[:40]), "XX, XY, female or male")
            return _SEXES[cell.upper()]
        try:
            return cast(ValueOrSpan, RULES[name]).parse(cell, parse_number)
        except Unfit as wanted:
            raise self.table.value_error(row.line, column, repr(cell[:40]), str(wanted)) from None


def read_sheet(path: Path) -> Sheet:
    table = open_table(path, [name for names in _COLUMNS.values() for name in names])
    if len(table.names) > MAX_COVARIATES:
        raise HsegError(f"{path}: more than the limit of {MAX_COVARIATES:,} columns; keep only the covariates")
    if twice := next((name for name in table.names if name and table.names.count(name) > 1), None):
        raise table.error(table.skipped, f"two columns are named {twice[:60]!r}; remove or rename one")
    columns = {column: at for column, names in _COLUMNS.items() if (at := table.find(*names)) is not None}
    rows = _rows_by_sample(table, table.require(*_COLUMNS["sample"]))
    for name in _VARIANT_COLUMNS:
        if name in columns and not any(_names_a_file(row.fields[columns[name]]) for row in rows.values()):
            del columns[name]
    return Sheet(table, columns, rows)


def _names_a_file(cell: str) -> bool:
    """By a folder or a suffix, which a count or a grade such as `high` lacks."""
    return bool(re.search(r"/|\.[a-z]", cell, re.IGNORECASE)) and cell.upper() not in MISSING


def _filtering_counts_only(tasks: list[Task]) -> list[Task]:
    """In a sheet that has counts or alignments, the filters are for those, and not for its arrays and logR tables."""
    unset = {name: getattr(Options(), name) for name in FILTERING}
    if tasks[0].options == replace(tasks[0].options, **unset):
        return tasks
    counted = [_is_counted(task) for task in tasks]
    return [
        task if own or not any(counted) else task._replace(options=replace(task.options, **unset))
        for task, own in zip(tasks, counted, strict=True)
    ]


def _is_counted(task: Task) -> bool:
    try:
        return kind_of(task.source) in ("counts", "alignments") and not task.options.depth
    except HsegError, OSError:
        return False  # its own run reports that


def _rows_by_sample(table: Table, column: int) -> dict[str, Row]:
    prefixes: dict[str, Row] = {}
    for row in table.rows():
        sample = row.fields[column]
        if not sample or not sample.isprintable():
            raise table.value_error(row.line, column, repr(sample[:40]), "a name, on one line and without tabs")
        if sample.casefold() in _RESERVED:
            raise table.error(row.line, f"{sample!r} is the name of files of the cohort; choose another")
        # Some file systems ignore case.
        if (first := prefixes.setdefault(safe_name(sample).casefold(), row)) is not row:
            other = first.fields[column]
            clash = "is a duplicate of the name" if other == sample else f"would share its files with {other!r}"
            raise table.error(row.line, f"{sample!r} {clash} on line {first.line}; give each sample its own name")
        if len(prefixes) > MAX_SAMPLES:
            raise table.error(row.line, f"more than the limit of {MAX_SAMPLES:,} samples; split the sheet")
    if not prefixes:
        raise HsegError(f"{table.path}: the sheet has no sample; add a row for each")
    return {row.fields[column]: row for row in prefixes.values()}
