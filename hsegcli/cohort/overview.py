"""A cohort's figures, from one pass over its results: what the tables, the pictures and the report all show."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hsegcli.cohort.frequency import HEADER, Frequencies
from hsegcli.cohort.members import Cohort, Member
from hsegcli.cohort.regression import Term, Unusable, check_covariate, regress
from hsegcli.errors import HsegError
from hsegcli.genome.builds import Build
from hsegcli.outputs.advice import FIT_FIGURES, QC_FIGURES, describe_fit, failure_of
from hsegcli.outputs.views import Columns, as_columns
from hsegcli.results.annotate import build_of, named_calls
from hsegcli.results.gene_matrix import GeneMatrix
from hsegcli.results.profile import FORMAT_VERSION, Result
from hsegcli.results.regions import arm_regions, band_regions
from hsegcli.results.scores import SCARS, score_result

COLUMNS = (
    *("sample", "status", *FIT_FIGURES, "sex", "genome", "flags", "segments", "loci"),
    *("genome_doubled", "fraction_altered", "fraction_loh", *SCARS, "reason", "verdict", "aneuploidy", *QC_FIGURES),
    *("reviewed_by", "review_date", "review_note"),
)


@dataclass(repr=False)
class Overview:
    columns: list[str]
    rows: list[dict[str, Any]] = field(default_factory=list)  # one a member; absent keys are missing values
    build: Build | None = None
    bands: Frequencies | None = None  # these two need one known build
    arms: Frequencies | None = None
    genes: GeneMatrix = field(default_factory=GeneMatrix)
    terms: list[Term] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def values(self, column: str) -> list[float]:
        return [row[column] for row in self.rows if _is_estimated(row)]

    def failures(self, refused_too: bool = True) -> dict[str, str]:
        counted = ("failed", "refused") if refused_too else ("failed",)
        return {row["sample"]: row["reason"] for row in self.rows if row["status"] in counted}

    def cells(self) -> dict[str, tuple[Sequence[str], Iterable[Sequence[Any]]]]:
        """The header and the rows of each table that this cohort has figures for."""
        tables: dict[str, tuple[Sequence[str], Iterable[Sequence[Any]]]] = {
            "samples": (self.columns, ([row.get(column) for column in self.columns] for row in self.rows))
        }
        if self.bands and self.arms:
            tables |= {"cytobands": (HEADER.split(), self.bands.rows()), "arms": (HEADER.split(), self.arms.rows())}
        if self.genes.genes:
            tables["genes"] = ("gene", *self.genes.samples), self.genes.rows()
        if self.terms:
            tables["regression"] = Term._fields, self.terms
        return tables

    def table(self, name: str = "samples") -> Columns:
        """cohort.NAME.tsv, as `pandas.DataFrame` takes it."""
        if name not in (tables := self.cells()):
            raise HsegError(f"this cohort has no table {name!r}, only {', '.join(tables)}")
        return as_columns(*tables[name])

    def __repr__(self) -> str:
        verdicts = Counter(row.get("verdict", "failed") for row in self.rows)
        return f"<Cohort of {len(self.rows)}: {', '.join(f'{count} {word}' for word, count in verdicts.items())}>"


def survey(cohort: Cohort) -> Overview:
    given = cohort.build()
    covariates = list(dict.fromkeys(name for member in cohort.members for name in member.covariates))
    headings = {name: f"sheet_{name}" if name in COLUMNS else name for name in covariates}
    overview = Overview([*COLUMNS, *headings.values()])
    builds: dict[str | None, str] = {}  # a sample of each
    for member in cohort.members:
        result = member.read()
        row = {headings[name]: cell for name, cell in member.covariates.items()} | _row(member, result)
        if isinstance(result, Result) and result.segments:
            build = _build(member, result, given)
            row |= _scores(result, build)
            _add_genes(overview, member.sample, result, build)
            if result.summary.tumour_seen:
                builds.setdefault(build.name if build else None, member.sample)
            if result.summary.tumour_seen and build:
                _count_events(overview, member.sample, result, build, cohort)
        overview.rows.append(row)
    if None in builds or len(builds) > 1:
        overview.build = overview.bands = overview.arms = None
        overview.notes.append(_ask_for_build(builds))
    _add_regression(overview, cohort)
    return overview


def _is_estimated(row: dict[str, Any]) -> bool:
    """A sample whose purity is not estimable has a ploidy by convention only."""
    return row.get("purity") is not None and row["status"] == "done"


def _row(member: Member, result: Result | str) -> dict[str, Any]:
    if isinstance(result, str):
        return {"sample": member.sample, "status": "failed", "reason": result}
    status = "done" if result.segments else "refused"
    row = {"sample": member.sample, "status": status, "segments": len(result.segments), "reason": failure_of(result)}
    return row | describe_fit(result.summary)


def _build(member: Member, result: Result, given: Build | None) -> Build | None:
    own = build_of(result.summary)
    if given is None:
        return own
    if own and own.lengths.get("1") != given.lengths.get("1"):
        raise HsegError(f"{member.result} is on {own.name}, not {given.name}; check --genome or --cytobands")
    given.check({segment.chrom: segment.end for segment in result.segments}, str(member.result))
    return given


def _scores(result: Result, build: Build | None) -> dict[str, Any]:
    """Those that the summary does not have: it is of an older format, or its build was given only now."""
    if build is None or (result.summary.genome and result.summary.format_version == FORMAT_VERSION):
        return {}
    return {"genome": build.name, **score_result(result, build)}


def _add_genes(overview: Overview, sample: str, result: Result, build: Build | None) -> None:
    try:
        overview.genes.add(sample, named_calls(result, build))
    except HsegError as error:
        overview.notes.append(f"left {sample} out of the table of genes: {error}")


def _count_events(overview: Overview, sample: str, result: Result, build: Build, cohort: Cohort) -> None:
    if overview.bands is None or overview.arms is None:
        overview.build = build
        overview.bands = Frequencies(build, band_regions(build), cohort.threshold, cohort.absolute)
        overview.arms = Frequencies(build, arm_regions(build), cohort.threshold, cohort.absolute)
    overview.bands.add(sample, result)
    overview.arms.add(sample, result)


def _ask_for_build(builds: dict[str | None, str]) -> str:
    if None in builds:
        cause = f"the positions of {builds[None]!r} do not settle the build; give --genome or --cytobands"
    else:
        cause = ", ".join(f"{sample!r} is on {name}" for name, sample in builds.items()) + "; summarise each apart"
    return f"no event frequencies: {cause}"


def _add_regression(overview: Overview, cohort: Cohort) -> None:
    pairs = [(member, row) for member, row in zip(cohort.members, overview.rows, strict=True) if _is_estimated(row)]
    covariates = {}
    for name in cohort.regress or ():
        cells = [member.covariates.get(name, "") for member, _ in pairs]
        try:
            check_covariate(name, cells)
            covariates[name] = cells
        except Unusable as cause:
            overview.notes.append(f"left out of the regression: {cause}")
    try:
        for response in ("ploidy", "psi") if covariates else ():
            values = [math.log(row[response]) if row[response] else math.nan for _, row in pairs]
            overview.terms += regress(f"log_{response}", values, covariates)
    except Unusable as cause:
        overview.notes.append(f"no regression: {cause}; choose fewer with --regress")
