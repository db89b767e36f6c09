"""One sample's run, as any worker does it, and the record that it leaves."""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from hsegcli.errors import HsegError, describe
from hsegcli.options import Options
from hsegcli.provenance import describe_run
from hsegcli.results.store import read_result, safe_name, summary_path
from hsegcli.text import write_bytes

FAILED = "failed.json"
KILLED = "its worker was killed each time it ran; if it ran out of memory, give it more or lower --jobs"


class Task(NamedTuple):
    sample: str
    source: Path
    out: Path
    options: Options


class Outcome(msgspec.Struct):
    sample: str
    failure: str | None = None


def run_task(task: Task) -> Outcome:
    from hsegcli.calling import call

    try:
        call(task.source, task.out, task.options)
    except Exception as error:
        return Outcome(task.sample, " ".join(describe(error).splitlines()))
    return Outcome(task.sample)


def standing(task: Task) -> Literal["due", "complete", "reviewed", "outdated"]:
    """`complete` if the folder has this sample's result, from these inputs and settings and this version.

    A reviewer's fit is never `due`: it is `reviewed` if its settings differ, and `outdated` if its input does.
    """
    try:
        summary = read_result(summary_path(task.out, task.sample)).summary
        stored, wanted = summary.provenance, describe_run(task.source, task.options)
    except (HsegError, OSError):
        return "due"
    if summary.reviews and not (task.options.purity or task.options.ploidy):
        wanted["options"] |= {name: stored["options"][name] for name in ("purity", "ploidy")}
    if all(stored.get(key) == wanted[key] for key in ("version", "options", "inputs")):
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
