"""A cohort from end to end, and its exports: the work of `hsegcli cohort` and `hsegcli export`."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from hsegcli.cohort.members import Cohort, Member, find_members, open_cohort, with_covariates
from hsegcli.cohort.sheet import Sheet, read_sheet
from hsegcli.errors import HsegError
from hsegcli.files import protect
from hsegcli.options import Options
from hsegcli.outputs.exports import FORMATS
from hsegcli.outputs.exports.request import Request
lazy from hsegcli.cohort.overview import Overview
lazy from hsegcli.cohort.pool import run_locally
lazy from hsegcli.cohort.run import Runner, checked, run_here, run_tasks
lazy from hsegcli.cohort.summaries import summarise

type Tell = Callable[[str], object]


def run_cohort(
    source: Path | str,
    out: Path | str,
    options: Options | None = None,
    *,
    covariates: Path | str | None = None,
    regress: Sequence[str] | str | None = None,
    threshold: float = 0.8,
    absolute: bool = False,
    jobs: int | Runner = 1,
    tell: Tell = lambda line: None,
) -> Overview:
    """Calls the samples of a sheet, or finds the results in a folder, and writes their summaries to `out`.

    `jobs` is the samples at once, or a function that runs them. A sample that fails is a row with its `reason`.
    """
    source = Path(source)
    out = Path(out)
    options = options or Options()
    if covariates and not source.is_dir():
        raise HsegError("covariates are for a folder of results: a sheet holds its own")
    if not 0 <= threshold < 1:
        raise HsegError(f"threshold is {threshold} but must be from 0 to under 1")
    protect(out / "cohort.samples.tsv", source, Path(covariates) if covariates else None)
    sheet = read_sheet(Path(covariates or source)) if covariates or not source.is_dir() else None
    cells = sheet.covariates() if sheet else {}
    chosen = _chosen_covariates(regress, next(iter(cells.values()), {}))
    members = call_sheet(sheet, out, options, jobs, tell) if sheet and not covariates else find_members(source)
    cohort = Cohort(
        members=with_covariates(members, cells),
        genome=options.genome,
        cytobands=str(options.cytobands.absolute()) if options.cytobands else None,
        threshold=threshold,
        absolute=absolute,
        regress=chosen,
    )
    return summarise(cohort, out)


def call_sheet(
    sheet: Sheet, out: Path, options: Options, jobs: int | Runner, tell: Tell, shard: slice = slice(None)
) -> list[Member]:
    if isinstance(jobs, int):
        jobs = partial(run_locally, jobs=jobs, cpus=options.threads) if jobs > 1 else run_here
    return run_tasks(sheet.tasks(out.absolute(), checked(options))[shard], jobs, tell)


def _chosen_covariates(regress: Sequence[str] | str | None, known: dict[str, str]) -> list[str] | None:
    if not regress:
        return None
    if regress == "all" and regress not in known:
        return list(known)
    chosen = [name.strip() for name in (regress.split(",") if isinstance(regress, str) else regress)]
    if unknown := [name for name in chosen if name not in known]:
        raise HsegError(f"--regress: no covariate is named {unknown[0]!r}; the sheet has: {', '.join(known)[:200]}")
    return chosen


def export(
    results: Path | str | Iterable[Path | str],
    format: str,
    out: Path | str,
    *,
    adjusted: bool = False,
    mutations: Path | str | None = None,
    mutations_sample: str | None = None,
) -> list[str]:
    """Converts summaries, or folders of results, for another tool. Returns notes, such as on what was left out."""
    paths = [Path(path) for path in ([results] if isinstance(results, Path | str) else results)]
    out = Path(out)
    mutations = Path(mutations) if mutations else None
    if format not in FORMATS:
        raise HsegError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
    if (adjusted and format != "seg") or (format == "pyclone") != bool(mutations):
        raise HsegError("only seg takes `adjusted`; and only pyclone takes `mutations`, which it needs")
    protect(out, *paths, mutations)
    cohort, notes = open_cohort(paths)
    request = Request(cohort.members, out, adjusted, mutations, mutations_sample, notes, cohort.build())
    import_module(f"hsegcli.outputs.exports.{format}").export(request)
    return request.notes
