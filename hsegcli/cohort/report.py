"""The figures of a cohort's page."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

from hsegcli.cohort.frequency import GAINS, KINDS, LOSSES, UNCERTAIN, Frequencies
from hsegcli.cohort.members import Cohort, Member
from hsegcli.cohort.overview import COLUMNS, Overview, survey
from hsegcli.cohort.regression import Term
from hsegcli.cohort.summaries import counting_rule
from hsegcli.errors import HsegError, describe
from hsegcli.genome.builds import Build
from hsegcli.genome.genes import Gene
from hsegcli.outputs.events import CALL_LOOKS, EVENTS, Event
from hsegcli.outputs.report.members import member_row, room_for, shown_columns
from hsegcli.outputs.report.page import Figures, heading, pack, show, table, write_page
from hsegcli.outputs.report.points import describe_chromosomes
from hsegcli.outputs.report.sample import Room, describe_sample, genes_of
from hsegcli.outputs.verdict import VERDICTS, Statement, state_verdict, state_verdicts
from hsegcli.results.annotate import build_of
from hsegcli.results.gene_matrix import GeneMatrix
from hsegcli.results.profile import Result
from hsegcli.results.regions import AMPLIFICATION, DELETION, UNKNOWN

MAX_PROFILES = 2000  # samples; the heat map of more is by arm, too
MAX_GENES = 1000
MAX_COVARIATE_CELLS = 200_000
_GENE_COLUMNS = ["gene", "chrom", "start", "end", "amplified", "deleted", "samples", "calls"]
_ARM_COLUMNS = ["arm", "chrom", "start", "end", "gained", "lost", "neutral_loh", "samples"]


class _Profiles:
    """Packs each member's profile, and keeps what the cohort's own view needs of it."""

    def __init__(self, build: Build | None, room: Room) -> None:
        self.build, self.room = build, room
        self.packed: list[str] = []
        self.builds = {build.name: build} if build else {}
        self.genes: dict[str, Gene] = {}

    def add(self, member: Member, result: Result | str) -> None:
        try:
            view = _failure(member, result) if isinstance(result, str) else self._describe(result)
        except (HsegError, OSError) as error:  # one damaged file should not cost the page
            assert isinstance(result, Result)
            view = _heading_only(result, f"Its profile cannot be shown: {describe(error)}")
        self.packed.append(pack(view))

    def _describe(self, result: Result) -> Figures:
        if len(self.packed) >= MAX_PROFILES:
            command = shlex.join(["hsegcli", "report", str(result.path), "-o", "sample.html"])
            return _heading_only(result, f"The page holds {MAX_PROFILES:,} profiles. For this one, run: {command}")
        if build := self.build or build_of(result.summary):
            self.builds[build.name] = build
        view = describe_sample(result, build, self.room)
        self.genes = genes_of(view) | self.genes
        return view


def write_cohort_report(cohort: Cohort, notes: list[str], out: Path) -> list[str]:
    """Returns the notes that the page shows."""
    overview = survey(cohort)
    notes = notes + overview.notes
    covariates = overview.columns[len(COLUMNS) :]
    if len(covariates) > (room := MAX_COVARIATE_CELLS // len(overview.rows)):
        notes.append(f"the page has room for {room} of the {len(covariates)} covariates")
    profiles = _Profiles(overview.build, room_for(min(len(overview.rows), MAX_PROFILES)))
    rows = []
    genes = _gene_cells(overview.genes)
    fields = {name: f"sheet:{name}" for name in covariates[:room]}  # so that none is taken for one of the page's own
    for member, row in _doubtful_first(cohort, overview):
        result = member.read()
        profiles.add(member, result)
        sheet = {field: row.get(name) for name, field in fields.items()}
        rows.append(member_row(row | sheet | genes.get(member.sample, {}), result))
    verdict = state_verdicts(str(row["verdict"]) for row in rows)
    verdict.reasons.extend(f"{note[0].upper()}{note[1:]}." for note in notes)
    shown = shown_columns(rows, list(fields.values()))
    view = heading(f"Cohort of {len(rows):,} sample{'s' * (len(rows) != 1)}", verdict, _cards(overview)) | {
        "shown": shown,
        "samples": table([*shown, "probability_text", "column"], rows),
        "events": _events(overview, profiles.genes),
        "regression": {"columns": Term._fields, "rows": overview.terms},
    }
    write_page("cohort", view, profiles.builds.values(), out, profiles.packed)
    return notes


def _doubtful_first(cohort: Cohort, overview: Overview) -> list[tuple[Member, dict[str, Any]]]:
    pairs = zip(cohort.members, overview.rows, strict=True)
    return sorted(pairs, key=lambda pair: list(VERDICTS).index(pair[1].get("verdict", "failed")))


def _gene_cells(matrix: GeneMatrix) -> dict[str, Figures]:
    """Each sample's amplified and deleted genes, and its column of the matrix."""
    names = np.array(matrix.genes, object)
    cells = {}
    for column, (sample, codes) in enumerate(zip(matrix.samples, matrix.codes().T, strict=True)):
        amplified, deleted = (", ".join(names[codes == call]) for call in (AMPLIFICATION, DELETION))
        cells[sample] = {"amplified": amplified, "deleted": deleted, "column": column}
    return cells


def _failure(member: Member, reason: str) -> Figures:
    look = VERDICTS["failed"]
    return heading(member.sample, Statement(look.label, look.color, [reason]))


def _heading_only(result: Result, why: str) -> Figures:
    verdict = state_verdict(result.summary)
    return heading(result.summary.sample, verdict._replace(reasons=[*verdict.reasons, why]))


def _cards(overview: Overview) -> Iterator[tuple[str, str, str]]:
    """Of the samples in which a tumour is seen."""

    def average(column: str, form: str, how: Any = median) -> str:
        values = [row[column] for row in overview.rows if row.get("purity") and row.get(column) is not None]
        return show(how(values) if values else None, form)

    yield "Samples with a tumour", f"{len(overview.values('purity')):,}", f"of {len(overview.rows):,}"
    yield "Purity", average("purity", ".2f"), "median"
    yield "Ploidy", average("ploidy", ".2f"), "median"
    yield "Doubled", average("genome_doubled", ".0%", fmean), "of samples"
    yield "Altered", average("fraction_altered", ".0%"), "median"
    yield "HRD scars", average("hrd_sum", "g"), "median"
    yield "Build", overview.build.name if overview.build else "not known", ""


def _events(overview: Overview, places: dict[str, Gene]) -> Figures | None:
    """Kinds go by their place in `looks`, and `calls` have one digit a region."""
    bands, arms = overview.bands, overview.arms
    if bands is None or arms is None or overview.build is None:
        return None
    by, mapped = ("band", bands) if len(bands.calls) <= MAX_PROFILES else ("arm", arms)
    spans = bands.chromosomes()
    on_axis, on_map = ([region.chrom in spans for region in each.regions] for each in (bands, mapped))
    return {
        "build": overview.build.name,
        "chromosomes": describe_chromosomes(spans),
        "rule": f"{counting_rule(bands)}. A cell opens its sample.",
        "looks": [look._asdict() for look in _looks(bands)],
        "stacks": [[KINDS.index(kind) for kind in stack] for stack in (GAINS, LOSSES)],
        "shares": [shares[on_axis].round(4).tolist() for shares in bands.shares().values()],
        "map": {"by": by, "calls": [(sample, _digits(calls[on_map])) for sample, calls in mapped.calls.items()]},
        "arms": table(_ARM_COLUMNS, _rank_arms(arms)),
        "genes": table(_GENE_COLUMNS, _rank_genes(overview, places)),
    }


def _looks(bands: Frequencies) -> list[Event]:
    """Of KINDS, and then of a region that is not covered. A kind that cannot occur has no label."""
    looks = EVENTS | {
        "normal": CALL_LOOKS["neutral"]._replace(label=bands.names["normal"]),
        "uncertain": CALL_LOOKS["unknown"]._replace(label="uncertain or mixed"),
    }
    named = [looks[kind] if kind in bands.names else looks[kind]._replace(label="") for kind in KINDS]
    return [*named, Event("not covered", "#ffffff")]


def _digits(codes: np.ndarray) -> str:
    return bytes(codes + ord("0")).decode()


def _rank_arms(arms: Frequencies) -> list[Figures]:
    """By the count of altered samples. The shares are those of cohort.arms.tsv."""
    groups = {"gained": GAINS, "lost": ("homozygous_deletion", "loss"), "neutral_loh": ("neutral_loh",)}
    rows = []
    for arm, counts in zip(arms.regions, arms.counts().tolist(), strict=True):
        if (samples := sum(counts)) > counts[UNCERTAIN]:
            shares = {
                name: sum(counts[KINDS.index(kind)] for kind in kinds) / samples for name, kinds in groups.items()
            }
            rows.append(arm._asdict() | {"arm": arm.name, "samples": samples} | shares)
    return sorted(rows, key=lambda row: -row["samples"] * sum(row[name] for name in groups))


def _rank_genes(overview: Overview, places: dict[str, Gene]) -> list[Figures]:
    """By the count of altered samples. Shares are of the samples in which a tumour is seen and the gene has a call."""
    assert overview.bands is not None
    codes = overview.genes.codes()
    counted = codes[:, [sample in overview.bands.calls for sample in overview.genes.samples]]
    amplified, deleted, unknown = ((counted == call).sum(axis=1) for call in (AMPLIFICATION, DELETION, UNKNOWN))
    names, rows = overview.genes.genes, []
    for row in np.argsort(-(amplified + deleted), kind="stable")[:MAX_GENES].tolist():
        gene = places.get(names[row])
        samples = counted.shape[1] - int(unknown[row])
        if gene and samples and names.index(gene.name) == row:  # of two genes with one name, the first
            shares = {"amplified": int(amplified[row]) / samples, "deleted": int(deleted[row]) / samples}
            rows.append(gene._asdict() | shares | {"gene": gene.name, "samples": samples, "calls": _digits(codes[row])})
    return rows
