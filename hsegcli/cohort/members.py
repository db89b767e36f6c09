"""Which results make up a cohort: those of a sheet, those found in a folder, or those that cohort.json lists."""

import os
from collections.abc import Iterable, Iterator
from glob import iglob
from pathlib import Path

import msgspec

from hsegcli.chromosomes import natural_key
from hsegcli.cohort.tasks import FAILED, Outcome
from hsegcli.errors import HsegError, describe
from hsegcli.genome.builds import Build, named_build
from hsegcli.options import Options
from hsegcli.results.patient import is_patient, summary_paths
from hsegcli.results.profile import Result
from hsegcli.results.store import ORIGINAL, SUMMARY, read_result
from hsegcli.text import write_bytes

MANIFEST = "cohort.json"


class Member(msgspec.Struct, omit_defaults=True):
    """Has the path of its summary, or the reason why it has none."""

    sample: str
    result: str | None = None
    failure: str | None = None
    covariates: dict[str, str] = {}

    def read(self) -> Result | str:
        """The result, or why there is none."""
        try:
            return read_result(Path(self.result)) if self.result else self.failure or "it has no result"
        except (HsegError, OSError) as error:
            return describe(error)


class Cohort(msgspec.Struct, kw_only=True):
    """The members, and how to summarise them."""

    members: list[Member]
    genome: str | None = None
    cytobands: str | None = None
    threshold: float = 0.8
    absolute: bool = False  # count events against the germline, and not calls against each genome's base
    regress: list[str] | None = None

    def build(self) -> Build | None:
        """The one that the user named, if any."""
        return named_build(Options(genome=self.genome, cytobands=Path(self.cytobands) if self.cytobands else None))


def find_members(folder: Path) -> list[Member]:
    """Every result at any depth, by whatever means it was made, and every failure since its sample's last result."""
    members = {member.sample: member for member in _distinct(map(_member, _find(folder, SUMMARY)))}
    for path in _find(folder, FAILED):
        outcome = _read_outcome(path)
        result = members[outcome.sample].result if outcome.sample in members else None
        if result is None or Path(result).stat().st_mtime_ns <= path.stat().st_mtime_ns:
            members[outcome.sample] = Member(outcome.sample, failure=outcome.failure)
    if not members:
        raise HsegError(f"{folder}: there is no NAME.{SUMMARY} in this folder or below it; run hsegcli call first")
    return sorted(members.values(), key=lambda member: (natural_key(member.sample), member.sample))


def with_covariates(members: list[Member], covariates: dict[str, dict[str, str]]) -> list[Member]:
    """In the sheet's order. Samples that only the sheet or only the folder has are kept, so that a slip shows."""
    found = {member.sample: member for member in members}
    listed = [found.pop(sample, Member(sample, failure="no result has this name")) for sample in covariates]
    return [*(msgspec.structs.replace(one, covariates=covariates[one.sample]) for one in listed), *found.values()]


def write_cohort(cohort: Cohort, out: Path) -> None:
    """Results are named relative to `out`, so that the folder can move."""
    base = out.resolve()
    members = [
        msgspec.structs.replace(one, result=one.result and os.path.relpath(os.path.realpath(one.result), base))
        for one in cohort.members
    ]
    text = msgspec.json.format(msgspec.json.encode(msgspec.structs.replace(cohort, members=members)))
    write_bytes(out / MANIFEST, [text, b"\n"])


def open_cohort(paths: Iterable[Path]) -> tuple[Cohort, list[str]]:
    """Summaries, patients and folders as one cohort, with notes. The last cohort.json gives the settings."""
    cohort = Cohort(members=[])
    members = []
    notes = []
    for path in paths:
        if (path / MANIFEST).is_file():
            cohort = _read_manifest(path)
            members += cohort.members
            notes += _unlisted(path, cohort)
        elif is_patient(path):
            members += [Member(read_result(own).summary.sample, str(own)) for own in summary_paths(path)]
        elif path.is_dir():
            members += find_members(path)
        else:
            members.append(Member(read_result(path).summary.sample, str(path)))
    return msgspec.structs.replace(cohort, members=list(_distinct(members))), notes


def _find(folder: Path, suffix: str) -> list[Path]:
    """Follows links, as workflow managers publish results by them, and gives each file once.

    Leaves out the fits that `refit` has set aside.
    """
    found = iglob(f"**/*.{suffix}", root_dir=folder, recursive=True)  # noqa: PTH207
    names = sorted(name for name in found if not _is_original(Path(name), suffix))
    return list({os.path.realpath(folder / name): folder / name for name in reversed(names)}.values())[::-1]


def _is_original(path: Path, suffix: str) -> bool:
    return path.parent.name == path.name.removesuffix(suffix) + ORIGINAL


def _member(path: Path) -> Member:
    """A damaged summary goes by its file's name, and fails when it is read."""
    return Member(_read_outcome(path).sample, str(path))


def _read_outcome(path: Path) -> Outcome:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Outcome)
    except ValueError, OSError, RecursionError:
        return Outcome(path.name.rsplit(".", 2)[0], f"{path} cannot be read")


def _distinct(members: Iterable[Member]) -> Iterator[Member]:
    seen: dict[str, Member] = {}
    for member in members:
        if (first := seen.setdefault(member.sample, member)) is not member:
            places = " and ".join(one.result or "a failed run" for one in (first, member))
            raise HsegError(f"two results are named {member.sample!r}: {places}; remove one, or refit with --sample")
        yield member


def _read_manifest(folder: Path) -> Cohort:
    try:
        cohort = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Cohort)
    except (ValueError, RecursionError) as error:
        raise HsegError(f"{folder / MANIFEST}: damaged ({error}); run hsegcli cohort again") from None
    for member in cohort.members:
        member.result = member.result and str(folder / member.result)
    return cohort


def _unlisted(folder: Path, cohort: Cohort) -> list[str]:
    listed = {os.path.realpath(member.result) for member in cohort.members if member.result}
    others = [path for path in _find(folder, SUMMARY) if os.path.realpath(path) not in listed]
    note = f"left out {len(others)} result(s) that {MANIFEST} does not list; hsegcli cohort brings it up to date"
    return [f"{note}. The first is {others[0]}"] if others else []
