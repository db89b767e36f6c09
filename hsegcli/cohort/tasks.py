"""One sample's or patient's run, as any worker does it, and the record that it leaves."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from hsegcli.errors import HsegError, describe
from hsegcli.inputs.tumours import Tumour
from hsegcli.options import Options
from hsegcli.provenance import describe_run
from hsegcli.results.patient import patient_path
from hsegcli.results.store import read_result, safe_name, summary_path
from hsegcli.text import write_bytes
lazy from hsegcli.calling import call
lazy from hsegcli.calling_jointly import call_jointly

FAILED = "failed.json"
Standing = Literal["outdated", "reviewed", "due", "complete"]  # the first of a patient's samples' is theirs
KILLED = "its worker was killed each time it ran; if it ran out of memory, give it more or lower --jobs"


class Task(NamedTuple):
    sample: str
    source: Path
    out: Path
    options: Options
    patient: str | None = None  # where the sample is fitted with others
    others: tuple[Task, ...] = ()  # those, if this task runs them all

    def samples(self) -> list[Task]:
        return [self, *self.others]


class Outcome(msgspec.Struct):
    sample: str
    failure: str | None = None


def run_task(task: Task) -> Outcome:
    try:
        if task.patient:
            tumours = [Tumour(own.source, replace(own.options, threads=task.options.threads)) for own in task.samples()]
            call_jointly(tumours, task.out, task.patient)
        else:
            call(task.source, task.out, task.options)
    except Exception as error:
        return Outcome(task.sample, " ".join(describe(error).splitlines()))
    return Outcome(task.sample)


def standing(task: Task) -> Standing:
    """Of all its samples. One reviewed fit keeps the whole patient from being fitted again."""
    patient = {"name": task.patient, "samples": [own.sample for own in task.samples()]} if task.patient else None
    found = {_standing(own, patient) for own in task.samples()}
    if "due" in found and any(_is_reviewed(own) for own in task.samples()):
        found.add("reviewed")
    if task.patient and not patient_path(task.out, task.patient).exists():
        found.add("due")
    return min(found, key=get_args(Standing).index)


def _is_reviewed(task: Task) -> bool:
    try:
        return bool(read_result(summary_path(task.out, task.sample)).summary.reviews)
    except HsegError, OSError:
        return False


def _standing(task: Task, patient: dict[str, Any] | None) -> Standing:
    """`complete` if the folder has this sample's result, from these inputs and settings and this version.

    A reviewer's fit is never `due`: it is `reviewed` if its settings differ, and `outdated` if its input does.
    """
    try:
        summary = read_result(summary_path(task.out, task.sample)).summary
        stored = summary.provenance
        wanted = describe_run(task.source, task.options)
    except HsegError, OSError:
        return "due"
    if summary.reviews and not (task.options.purity or task.options.ploidy):
        wanted["options"] |= {name: stored["options"][name] for name in ("purity", "ploidy")}
    wanted["patient"] = patient
    if all(stored.get(key) == wanted[key] for key in ("version", "options", "inputs", "patient")):
        return "complete"
    if not summary.reviews:
        return "due"
    return "reviewed" if stored["inputs"]["input"]["size"] == wanted["inputs"]["input"]["size"] else "outdated"


def record(outcome: Outcome, out: Path) -> None:
    """A failure is kept in a file, so that whoever summarises the shards has its reason."""
    path = out / f"{safe_name(outcome.sample)}.{FAILED}"
    if outcome.failure:
        write_bytes(path, [msgspec.json.encode(outcome), b"\n"])
    else:
        path.unlink(missing_ok=True)
