"""Adds tables to a stored result, with no refit."""

from functools import partial
from pathlib import Path

import msgspec

from hsegcli.calling import read_result
from hsegcli.errors import HsegError
from hsegcli.genome.genes import read_genes
from hsegcli.outputs.commit import Writer, commit
from hsegcli.outputs.views import StoredView
from hsegcli.provenance import stamp
from hsegcli.results.annotate import gene_calls
from hsegcli.results.genes import GENES, focal_genes, write_genes
from hsegcli.results.profile import FORMAT_VERSION, Summary
from hsegcli.results.store import SUMMARY, write_summary


def annotate(result: Path | str, *, genes: Path | str | None = None) -> StoredView:
    """As `hsegcli annotate`, for one NAME.summary.json. The files are recorded, so that `refit` inherits them."""
    path, stored = Path(result), read_result(result)
    summary = stored.summary
    if summary.refused:
        raise HsegError(f"{path}: sample QC refused this sample, so it has no profile to annotate")
    writers: dict[str, Writer] = {}
    if genes:
        calls = gene_calls(stored, read_genes(Path(genes)))
        writers[GENES] = partial(write_genes, calls)
        summary = msgspec.structs.replace(_noting(summary, "genes", Path(genes)), genes=focal_genes(calls))
    text = path.read_bytes()  # a summary of format 1 stays as it is
    current = summary.format_version == FORMAT_VERSION
    writers[SUMMARY] = partial(write_summary, summary) if current else lambda aside: aside.write_bytes(text)
    commit(path.parent, path.name.removesuffix(f".{SUMMARY}"), writers, stale=())
    return read_result(path)


def _noting(summary: Summary, option: str, file: Path) -> Summary:
    annotated = summary.provenance.get("annotated", {}) | {option: stamp(file)}
    return msgspec.structs.replace(summary, provenance=summary.provenance | {"annotated": annotated})
