"""From a patient's inputs to the files of each sample, and of the patient."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hsegcli.calling import COUNTS, check_files, counted
from hsegcli.data import Loci, Probes
from hsegcli.errors import HsegError
from hsegcli.inputs.samples import is_alignments
from hsegcli.inputs.tumours import Tumour, list_tumours, patient_name, read_tumours, require_distinct
from hsegcli.options import Options
from hsegcli.outputs.commit import Writer, commit
from hsegcli.outputs.result import write_result
from hsegcli.patients import calls_by_sample, fit_patient
from hsegcli.provenance import describe_run, joint_command
from hsegcli.results.patient import JOINT, Patient, write_patient, write_shared_segments
from hsegcli.results.profile import Profile, Summary
from hsegcli.results.store import safe_name
from hsegcli.signal.logr import filtered
lazy from hsegcli.outputs.picture.patient import write_patient_picture

type Tell = Callable[[list[str]], None]


class Joint(NamedTuple):
    patient: Patient
    summaries: list[Summary]  # of its samples, in their order


def joint(
    sources: Path | str | Sequence[Path | str],
    out: Path | str,
    options: Options | None = None,
    *,
    samples: Sequence[str] = (),
    patient: str | None = None,
    tell: Tell | None = None,
) -> Joint:
    """As `hsegcli joint`: one table with all of a patient's tumours, or a file for each. `samples` names them."""
    paths = [Path(source) for source in ([sources] if isinstance(sources, Path | str) else sources)]
    if not paths:
        raise HsegError("there is no input; give a table of the patient's samples, or a file for each")
    tumours = list_tumours(paths, samples, options or Options())
    return call_jointly(tumours, Path(out), patient or patient_name(paths), tell)


def call_jointly(
    tumours: Sequence[Tumour],
    out: Path,
    name: str,
    tell: Tell | None = None,
    *,
    tables: Sequence[Tumour] | None = None,
    amend: Callable[[Profile], Profile] = lambda profile: profile,
) -> Joint:
    """Each tumour has its own options. `tables` are read in their place, as counts kept from an earlier run are."""
    require_distinct(tumours)
    tables = tables or tumours
    for source, options in tables:
        check_files(source, replace(options, mutations=None, mutations_sample=None))
    calls_by_sample([options for source, options in tables if is_alignments(source)])  # a slip should not wait either
    runs = {table.options.sample: describe_run(*table) for table in tables}
    with ExitStack() as stack:
        kept = _count(stack, tables, out, name, tell)
        samples = list(_read([kept[row].table if row in kept else table for row, table in enumerate(tables)]))
    patient, profiles = fit_patient(name, samples)

    names = [profile.summary.sample for profile in profiles]
    shared = {"command": joint_command(tumours, name), "patient": {"name": name, "samples": names}}
    counts = {tumours[row].options.sample: {"counts": own.record} for row, own in kept.items()}
    amended = []
    for profile, (_, options) in zip(profiles, samples, strict=True):
        run = _with_name(runs.get(options.sample) or runs[None], options.sample) | counts.get(options.sample, {})
        amended.append((amend(profile.with_summary(provenance=profile.summary.provenance | run | shared)), options))
    for profile, options in amended:  # only now, as `amend` may refuse any of them
        write_result(profile, out, options)
    summaries = [profile.summary for profile, _ in amended]
    for entry, summary in zip(patient.samples, summaries, strict=True):
        entry.verdict = summary.verdict
    commit(out, f"{safe_name(name)}.{JOINT}", _writers(patient, summaries, tumours[0].options.plot), ["png"])
    return Joint(patient, summaries)


def _with_name(run: dict[str, Any], sample: str | None) -> dict[str, Any]:
    return run | {"options": run["options"] | {"sample": sample}}


def _read(tables: Sequence[Tumour]) -> Iterator[tuple[Loci | Probes, Options]]:
    """In the order given. Each is filtered at once, so that its other rows are freed."""
    places = {table.options.sample: place for place, table in enumerate(tables)}
    read = []
    for tumour, sample in read_tumours(tables):
        try:
            read.append((tumour, filtered(sample, tumour.options)))
        except HsegError as error:
            raise HsegError(f"{tumour.source}: sample {tumour.options.sample}: {error}") from None
    require_distinct([tumour for tumour, _ in read])
    for tumour, ready in sorted(read, key=lambda pair: places.get(pair[0].options.sample, 0)):
        yield ready, tumour.options


class _Kept(NamedTuple):
    table: Tumour  # this run's own copy of the counts
    record: dict[str, Any]  # where a refit finds them


def _count(stack: ExitStack, tumours: Sequence[Tumour], out: Path, name: str, tell: Tell | None) -> dict[int, _Kept]:
    """By the tumours' numbers. Those with one normal are counted together, so that it is read only once."""
    groups: dict[Path | int, list[int]] = {}
    for row, (source, options) in enumerate(tumours):
        if is_alignments(source):
            groups.setdefault(options.normal or row, []).append(row)
    kept = {}
    for rows in groups.values():
        (first, options), further = tumours[rows[0]], [tumours[row].source for row in rows[1:]]
        prefix = f"{safe_name(name)}.{JOINT}" if len(groups) == 1 else safe_name(str(options.sample))
        path = out / f"{prefix}.{COUNTS}"
        table = stack.enter_context(counted(first, path, options, tell, further))
        for column, row in enumerate(rows, 2 if options.normal else 1):
            own = replace(tumours[row].options, tumor_column=column)
            kept[row] = _Kept(Tumour(table, own), {"file": path.name, "column": column})
    return kept


def _writers(patient: Patient, summaries: list[Summary], plot: bool) -> dict[str, Writer]:
    writers: dict[str, Writer] = {"tsv": partial(write_shared_segments, patient)}
    if plot:
        writers["png"] = partial(write_patient_picture, patient, summaries)
    return writers | {"json": partial(write_patient, patient)}
