"""A reviewer's choice of fit: the same run again at another purity or ploidy, with the first fit kept."""

import getpass
import shutil
from dataclasses import fields, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hsegcli.calling import COUNTS, call_each
from hsegcli.calling_jointly import call_jointly
from hsegcli.errors import HsegError
from hsegcli.inputs.blocks import is_alignments
from hsegcli.inputs.tumours import Tumour
from hsegcli.options import Given, Options
from hsegcli.outputs.commit import commit
from hsegcli.outputs.result import SUFFIXES
from hsegcli.parallel import available_cpus
from hsegcli.provenance import of_refit
from hsegcli.results.profile import Alternative, Profile, Review, Summary
from hsegcli.results.store import ORIGINAL, SUMMARY, beside, read_result, summary_path

NEAR_PURITY, NEAR_PLOIDY = 0.02, 0.1  # a listed fit is climbed again within these, so that it gets intervals
_OF_READS = ("input", "normal", "vcf")  # the inputs that the kept counts stand in for


def refit(
    result: Path | str,
    *,
    fit: int | None = None,
    purity: Given = None,
    ploidy: Given = None,
    note: str = "",
    by: str | None = None,
    out: Path | str | None = None,
    threads: int | None = None,
) -> Summary:
    """As `hsegcli refit`. `result` is a NAME.summary.json, whose fit is replaced unless `out` is another folder."""
    path = Path(result)
    out = Path(out or path.parent)
    before = read_result(path).summary
    if before.refused:
        raise HsegError(f"{path}: sample QC refused this sample, so it has no fit; mend its input and run call")
    settings = _inherited(path, before) | _choice(path, before, fit, purity, ploidy)
    chosen = Options(**settings, threads=threads or available_cpus())
    review = Review(by or _user(), f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", note, before.purity, before.ploidy)
    runs = [_Run(own, summary, chosen) for own, summary in _fitted_together(path, before)]
    runs = [run if run.path == path else run.inherited() for run in runs]
    tables = [run.table() for run in runs]

    def reviewed(profile: Profile) -> Profile:
        run = next(run for run in runs if run.summary.sample == profile.summary.sample)
        if fit == 1:
            _require_same_calls(run.path, profile)
        if out.resolve() == path.parent.resolve() and not any(run.summary.reviews for run in runs):
            _keep_original(run.path)
        reviews = run.summary.reviews + [review] * (run.path == path)
        flags = list(dict.fromkeys(profile.summary.flags + ["manual_fit"] * bool(reviews)))
        provenance = of_refit(run.summary.provenance, profile.summary.provenance, run.options)
        return profile.with_summary(flags=flags, reviews=reviews, provenance=provenance)

    if patient := before.provenance.get("patient"):
        tumours = [Tumour(run.source, run.options) for run in runs]
        _, summaries = call_jointly(tumours, out, patient["name"], tables=tables, amend=reviewed)
        return next(summary for summary in summaries if summary.sample == before.sample)
    counts = runs[0].kept_counts()
    extra = {COUNTS: partial(shutil.copyfile, counts)} if counts else {}
    (summary,) = call_each(tables[0].source, out, tables[0].options, amend=reviewed, extra=extra)
    return summary


def _fitted_together(path: Path, summary: Summary) -> list[tuple[Path, Summary]]:
    """The results of the patient's samples, which a choice for one of them bears on; or this result alone."""
    patient = summary.provenance.get("patient")
    if not patient:
        return [(path, summary)]
    paths = [path if name == summary.sample else summary_path(path.parent, name) for name in patient["samples"]]
    results = [(own, read_result(own).summary) for own in paths]
    if strays := [own for own, other in results if other.provenance.get("patient") != patient]:
        raise HsegError(f"{strays[0]}: has been fitted apart from {summary.sample} since; run hsegcli joint again")
    return results


class _Run(NamedTuple):
    """One stored result, and the options to fit it again with."""

    path: Path
    summary: Summary
    options: Options

    @property
    def source(self) -> Path:
        return Path(self.summary.provenance["inputs"]["input"]["path"])

    def inherited(self) -> _Run:
        return self._replace(options=Options(**_inherited(self.path, self.summary), threads=self.options.threads))

    def kept_counts(self) -> Path | None:
        """Those of a run from alignments, which may be archived by now."""
        source, shared = self.source, self.summary.provenance.get("counts")
        counts = self.path.with_name(shared["file"]) if shared else beside(self.path, COUNTS)
        from_reads = is_alignments(source) if source.exists() else source.suffix.lower() in (".bam", ".cram")
        return counts if from_reads and counts.exists() else None

    def table(self) -> Tumour:
        """What to read, and how."""
        counts, options = self.kept_counts(), self.options
        _check_inputs(self.path, self.summary, skipped=_OF_READS if counts else ())
        if not counts:
            return Tumour(self.source, options)
        column = self.summary.provenance.get("counts", {}).get("column", options.tumor_column)
        phase = options.phase or (options.vcf if "switch_rate" in self.summary.qc else None)
        return Tumour(counts, replace(options, normal=None, vcf=None, tumor_column=column, phase=phase))


def _inherited(path: Path, summary: Summary) -> dict[str, Any]:
    """Every option of the run, whatever it is, and the files that `annotate` has added since."""
    provenance = summary.provenance
    if "patient" not in provenance and not provenance.get("command", "").startswith("hsegcli call "):
        raise HsegError(f"{path}: this is not the result of a call on one file; run its fit again with the purity")
    options = provenance["options"] | {name: stamp["path"] for name, stamp in provenance.get("annotated", {}).items()}
    if calls := provenance.get("annotated", {}).get("mutations"):
        options["mutations_sample"] = calls["sample"] or None
    if unknown := options.keys() - {field.name for field in fields(Options)}:
        raise HsegError(f"{path}: was fitted with {min(unknown)}, which this hsegcli lacks; upgrade it")
    return options | {"sample": summary.sample}  # so that only this sample of an array export is refitted


def _choice(path: Path, summary: Summary, fit: int | None, purity: Given, ploidy: Given) -> dict[str, Any]:
    """Fit 1 is the present one, which the same options give again unless mutations have been added."""
    if (fit is None) == (purity is None and ploidy is None):
        raise HsegError("give either the number of a fit, or a purity or ploidy")
    if fit is None:
        return {"purity": purity, "ploidy": ploidy}
    if fit not in range(1, len(summary.alternatives) + 2):
        raise HsegError(f"{path}: has no fit {fit}; the last is {len(summary.alternatives) + 1}")
    if fit == 1 and not (summary.purity and "mutations" in summary.provenance.get("annotated", {})):
        return {}
    rival = [Alternative(summary.purity or 0, summary.ploidy or 0, 0), *summary.alternatives][fit - 1]
    return {
        "purity": (round(rival.purity - NEAR_PURITY, 3), round(min(rival.purity + NEAR_PURITY, 1), 3)),
        "ploidy": (round(rival.ploidy - NEAR_PLOIDY, 2), round(rival.ploidy + NEAR_PLOIDY, 2)),
    }


def _check_inputs(path: Path, summary: Summary, skipped: tuple[str, ...]) -> None:
    """By size, as copying a file changes its time."""
    for name, stamp in (summary.provenance["inputs"] | summary.provenance.get("annotated", {})).items():
        file = Path(stamp["path"])
        if name not in skipped and not (file.exists() and file.stat().st_size == stamp["size"]):
            problem = "has changed" if file.exists() else "is gone"
            raise HsegError(f"{file}: {problem} since {path.name} was made from it; restore it, or run hsegcli call")


def _require_same_calls(path: Path, profile: Profile) -> None:
    """A reviewer confirms the calls that they saw, which a new version or added mutations may not give."""
    seen, found = ([segment[:5] for segment in fit.segments] for fit in (read_result(path), profile))
    if seen != found:
        raise HsegError(f"{path}: fitting it again gives other copy numbers; run hsegcli call, and review those")


def _user() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:
        raise HsegError("this user has no name to record; give one with --by") from None


def _keep_original(path: Path) -> None:
    files = {suffix: beside(path, suffix) for suffix in (*SUFFIXES, SUMMARY)}
    copiers = {suffix: partial(shutil.copy2, file) for suffix, file in files.items() if file.exists()}
    commit(beside(path, ORIGINAL), path.name.removesuffix(f".{SUMMARY}"), copiers, SUFFIXES)
