"""The figures of one sample's page."""

from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hsegcli.cohort.members import failure_of
from hsegcli.data import Floats, Ints
from hsegcli.outputs.report.page import KINDS, write_page
from hsegcli.outputs.result import Result, read_result, read_signal, safe_name
from hsegcli.outputs.segments import event_kind
from hsegcli.profile import Summary
from hsegcli.provenance import refit_command

COLUMNS = "chrom start end event total major minor cell_fraction posterior loci hets logr"
MAX_SEGMENTS = 100_000  # keeps the page under 10 MB
TOSS_UP = 0.8
_FLAGS = {
    "purity_not_estimable": "No event in this sample carries purity: it may hold no tumour, or a flat genome.",
    "contaminated": "Another person's DNA is present. Its share is under Quality control.",
}


def write_sample_report(path: Path, out: Path) -> None:
    summary, segments = result = read_result(path)
    lengths = {segment.chrom: segment.end for segment in segments}
    starts = dict(zip(lengths, accumulate(lengths.values(), initial=0), strict=False))
    facts = {
        "summary": msgspec.structs.replace(summary, provenance={}, parameters={}, selection=[]),
        "notices": _notices(result),
        "kinds": KINDS,
        "chromosomes": [{"name": c, "start": start, "end": start + lengths[c]} for c, start in starts.items()],
        "fits": _fits(summary),
        "quality": _quality(summary),
        "command": summary.provenance.get("command"),
    }
    bulk = {
        "columns": COLUMNS.split(),
        "segments": _segment_rows(result),
        **(_tracks(path, starts) if segments else {}),
    }
    write_page("sample", summary.sample, facts, bulk, out)


def _notices(result: Result) -> list[str]:
    summary = result.summary
    notices = [text for flag, text in _FLAGS.items() if flag in summary.flags]
    if failure := failure_of(result):
        notices.append(f"No profile: {failure}.")
    if summary.converged is False:
        notices.append("The fit stopped at its cap on rounds, before it had converged.")
    if summary.alternatives and summary.probability is not None and summary.probability < TOSS_UP:
        notices.append(
            f"Purity and ploidy are in doubt: this fit has probability {summary.probability:.2f}. Its rivals are below."
        )
    if len(result.segments) > MAX_SEGMENTS:
        notices.append(f"Of {len(result.segments):,} segments, only the {MAX_SEGMENTS:,} with most loci are shown.")
    return notices


def _segment_rows(result: Result) -> list[tuple[Any, ...]]:
    segments = result.segments
    shown = sorted(sorted(range(len(segments)), key=lambda index: -segments[index].loci)[:MAX_SEGMENTS])
    return [(*s[:3], event_kind(s, result.summary.sex), s.total, *s[3:]) for s in (segments[i] for i in shown)]


def _fits(summary: Summary) -> list[dict[str, Any]]:
    """The chosen fit, then its alternatives with their commands."""
    if summary.purity is None or summary.ploidy is None:
        return []
    fits: list[dict[str, Any]] = [
        {"purity": summary.purity, "ploidy": summary.ploidy, "probability": summary.probability}
    ]
    for number, fit in enumerate(summary.alternatives, 2):
        out = Path(f"{safe_name(summary.sample)}.fit{number}")
        command = (
            refit_command(summary.provenance, fit.purity, fit.ploidy, out) if "inputs" in summary.provenance else None
        )
        fits.append(msgspec.structs.asdict(fit) | {"command": command})
    return fits


def _quality(summary: Summary) -> dict[str, dict[str, Any]]:
    loci = {name: count for name, count in summary.loci.items() if name != "dropped"}
    loci |= {f"dropped: {reason}": count for reason, count in summary.loci.get("dropped", {}).items()}
    fit = {"converged": summary.converged, "log-likelihood": summary.loglik, "AIC": summary.aic, "BIC": summary.bic}
    fit |= {name: value for name, value in summary.parameters.items() if isinstance(value, int | float)}
    groups = {"Sample": {"flags": ", ".join(summary.flags) or "none", **summary.qc}, "Loci": loci, "Fit": fit}
    return {title: {name: v for name, v in group.items() if v is not None} for title, group in groups.items()}


def _tracks(path: Path, starts: dict[str, int]) -> dict[str, Any]:
    signal = read_signal(path)
    x = np.array([starts[chrom] for chrom in signal.chrom], np.int64) + signal.pos
    low, high = np.quantile(signal.logr, [0.001, 0.999])
    levels = np.nan_to_num(signal.fitted_logr)
    logr = [min(low, max(levels.min(), -4), -0.8) - 0.2, max(high, min(levels.max(), 4), 0.8) + 0.2]
    if signal.kind == "baf":
        allelic = {"label": "B allele frequency", "range": [-0.04, 1.04], "centre": 0.5}
    else:
        reach = max(float(np.nan_to_num(signal.fitted_allelic).max()) + 1.2, 2.5)
        allelic = {"label": "logOR", "range": [-reach, reach], "centre": 0}
    return {
        "logr": _points(x, signal.logr, signal.fitted_logr) | {"label": "logR", "range": list(map(float, logr))},
        "allelic": _points(x, signal.allelic, signal.fitted_allelic) | allelic,
    }


def _points(x: Ints, values: Floats, fitted: Floats) -> dict[str, Any]:
    known = np.isfinite(values)
    y, fit = (np.round(column[known].astype(float), 3).tolist() for column in (values, fitted))
    return {"x": x[known].tolist(), "y": y, "fit": fit}
