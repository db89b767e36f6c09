"""The figures of one sample's page."""

from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.inputs.blocks import is_alignments
from hsegcli.outputs.advice import advice
from hsegcli.outputs.report.page import KINDS, write_page
from hsegcli.outputs.signal import read_signal
from hsegcli.provenance import refit_command
from hsegcli.results.profile import Alternative, Inherited, Result, Summary
from hsegcli.results.store import read_result, safe_name
from hsegcli.results.tables import segment_cells

SHOWN = "chrom start end event total major minor cell_fraction other_state copies posterior loci hets logr"
COLUMNS = (*SHOWN.replace("other_state", "other_major other_minor").split(), "alleles_known")
MAX_SEGMENTS = 100_000  # keeps the page under 10 MB


def write_sample_report(path: Path, out: Path) -> None:
    result = read_result(path)
    summary, segments = result
    lengths = {segment.chrom: segment.end for segment in segments}
    starts = dict(zip(lengths, accumulate(lengths.values(), initial=0), strict=False))
    facts = {
        "summary": msgspec.structs.replace(summary, provenance={}, parameters={}, selection=[]),
        "verdict": summary.verdict,
        "notices": _notices(result),
        "kinds": KINDS,
        "chromosomes": [{"name": c, "start": start, "end": start + lengths[c]} for c, start in starts.items()],
        "fits": _fits(summary, path.parent),
        "quality": _quality(summary),
        "command": summary.provenance.get("command"),
    }
    bulk = {
        "columns": COLUMNS,
        "shown": SHOWN.split(),
        "germline": {"columns": Inherited._fields, "rows": result.germline or []},
        "segments": _segment_rows(result),
        **(_tracks(path, starts) if segments else {}),
    }
    write_page("sample", summary.sample, facts, bulk, out)


def _notices(result: Result) -> list[str]:
    notices = advice(result.summary)
    if len(result.segments) > MAX_SEGMENTS:
        notices.append(f"Of {len(result.segments):,} segments, only the {MAX_SEGMENTS:,} with most loci are shown.")
    return notices


def _segment_rows(result: Result) -> list[tuple[Any, ...]]:
    segments = result.segments
    shown = sorted(sorted(range(len(segments)), key=lambda index: -segments[index].loci)[:MAX_SEGMENTS])
    rows = (segment_cells(segments[index], result.summary.sex) for index in shown)
    return [tuple(row[name] for name in COLUMNS) for row in rows]


def _fits(summary: Summary, folder: Path) -> list[dict[str, Any]]:
    """The chosen fit, then its alternatives with their commands."""
    if summary.purity is None or summary.ploidy is None:
        return []
    fits: list[dict[str, Any]] = [
        {"purity": summary.purity, "ploidy": summary.ploidy, "probability": summary.probability}
    ]
    for number, fit in enumerate(summary.alternatives, 2):
        fits.append(msgspec.structs.asdict(fit) | {"command": _refit(summary, fit, number, folder)})
    return fits


def _refit(summary: Summary, fit: Alternative, number: int, folder: Path) -> str | None:
    if "inputs" not in summary.provenance:  # a fit of arrays in memory
        return None
    name, source = safe_name(summary.sample), Path(summary.provenance["inputs"]["input"]["path"])
    counts = folder / f"{name}.counts.csv.gz"
    kept = counts if counts.is_file() and is_alignments(source) else None
    return refit_command(summary, fit, Path(f"{name}.fit{number}"), kept)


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
    low, high = np.quantile(signal.logr, [0.005, 0.995]).tolist()
    logr = _points(x, signal.logr, signal.fitted_logr, min(low - 0.4, -1), max(high + 0.4, 1)) | {"label": "logR"}
    if signal.kind == "baf":
        allelic = _points(x, signal.allelic, signal.fitted_allelic, 0, 1) | {"label": "B allele frequency"}
    else:
        reach = max(float(np.quantile(np.nan_to_num(signal.fitted_allelic), 0.99)) + 1.2, 2.5)
        allelic = _points(x, signal.allelic, signal.fitted_allelic, -reach, reach) | {"label": "logOR"}
    return {"logr": logr, "allelic": allelic}


def _points(x: Ints, values: Floats, fitted: Floats, low: float, high: float) -> dict[str, Any]:
    """Values beyond the range stand at its edge."""
    known, margin = np.isfinite(values), (high - low) / 40
    y, fit = (np.clip(column[known].astype(float), low, high).round(3).tolist() for column in (values, fitted))
    return {"x": x[known].tolist(), "y": y, "fit": fit, "range": [low - margin, high + margin]}
