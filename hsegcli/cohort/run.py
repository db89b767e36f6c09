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

type Runner = Callable[[list[Task]], Generator[Outcome]]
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


def run_here(tasks: list[Task]) -> Generator[Outcome]:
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
        _record(task, failures.get(task.sample))
    failures |= _run(waiting, runner, len(tasks)) if waiting else {}
    ran, total = (sum(len(task.samples()) for task in group) for group in (waiting, tasks))
    tell(f"Ran {ran} samples; skipped {total - ran} that were complete")
    return [_member(own, failures.get(task.sample)) for task in tasks for own in task.samples()]


def _member(task: Task, failure: str | None) -> Member:
    return Member(task.sample, None if failure else str(summary_path(task.out, task.sample)), failure)


def _record(task: Task, failure: str | None) -> None:
    """A patient's samples fail together."""
    for own in task.samples():
        record(Outcome(own.sample, failure), task.out)


def _run(tasks: list[Task], runner: Runner, total: int) -> dict[str, str | None]:
    out, failures = tasks[0].out, {}
    by_sample = {task.sample: task for task in tasks}
    out.mkdir(parents=True, exist_ok=True)
    if not os.access(out, os.W_OK):
        raise HsegError(f"{out}: cannot write here; choose another folder with -o")
    with closing(runner(tasks)) as outcomes:
        for outcome in tqdm(outcomes, total=total, initial=total - len(tasks), unit="sample", disable=None):
            _record(by_sample[outcome.sample], outcome.failure)
            failures[outcome.sample] = outcome.failure
    return failures
