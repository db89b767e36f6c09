"""Calls the samples of a sheet that are not complete yet."""

import os
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from hsegcli.cohort.members import Member
from hsegcli.cohort.tasks import Outcome, Task, record, run_task, standing
from hsegcli.errors import HsegError
from hsegcli.genome.bed import read_regions
from hsegcli.genome.builds import named_build
from hsegcli.genome.genes import read_genes
from hsegcli.model_files.load import load_model
from hsegcli.normals.panel import read_panel
from hsegcli.options import Options
from hsegcli.provenance import option_files
from hsegcli.results.store import summary_path

Runner = Callable[[list[Task]], Generator[Outcome, None, None]]
TO_REDO = "to fit it anew, remove its summary"


def checked(options: Options) -> Options:
    """Refuses a setting that would fail every sample, and makes paths absolute, as workers may start elsewhere."""
    files: dict[str, Any] = option_files(options)
    for name, path in files.items():
        if not path.is_file():
            raise HsegError(f"{path}: there is no such file; check --{name}")
    named_build(options)
    if options.genes:
        read_genes(options.genes)
    if options.pon:
        read_panel(options.pon)
    if options.exclude:
        list(read_regions(options.exclude))
    if options.model:
        load_model(options.model, options)
        files["model"] = str(files.get("model", options.model))
    return replace(options, **files)


def run_here(tasks: list[Task]) -> Generator[Outcome, None, None]:
    """In this process, one after another."""
    yield from map(run_task, tasks)


def run_tasks(tasks: list[Task], runner: Runner, tell: Callable[[str], object]) -> list[Member]:
    """The tasks' members, in order. A fit that a reviewer has chosen is never replaced."""
    waiting = []
    failures: dict[str, str | None] = {}
    for task in tasks:
        state = standing(task)
        if state == "due":
            waiting.append(task)
            continue
        if state == "reviewed":
            tell(f"Kept the reviewed fit of {task.sample}, which has other settings; {TO_REDO}")
        if state == "outdated":
            failures[task.sample] = f"its input has changed since its fit was reviewed; {TO_REDO}"
        record(Outcome(task.sample, failures.get(task.sample)), task.out)
    failures |= _run(waiting, runner, len(tasks)) if waiting else {}
    tell(f"Ran {len(waiting)} samples; skipped {len(tasks) - len(waiting)} that were complete")
    return [
        Member(task.sample, failure=failures[task.sample])
        if failures.get(task.sample)
        else Member(task.sample, str(summary_path(task.out, task.sample)))
        for task in tasks
    ]


def _run(tasks: list[Task], runner: Runner, total: int) -> dict[str, str | None]:
    out, failures = tasks[0].out, {}
    out.mkdir(parents=True, exist_ok=True)
    if not os.access(out, os.W_OK):
        raise HsegError(f"{out}: cannot write here; choose another folder with -o")
    with closing(runner(tasks)) as outcomes:
        for outcome in tqdm(outcomes, total=total, initial=total - len(tasks), unit="sample", disable=None):
            record(outcome, out)
            failures[outcome.sample] = outcome.failure
    return failures
