"""Adds tables to a stored result, with no refit."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from hsegcli.calling import read_result
from hsegcli.data import Ints
from hsegcli.errors import HsegError
from hsegcli.genome.genes import read_genes
from hsegcli.outputs.commit import Writer, commit
from hsegcli.outputs.mutations import write_mutations
from hsegcli.outputs.views import StoredView
from hsegcli.provenance import stamp
from hsegcli.results.annotate import build_of, gene_calls
from hsegcli.results.genes import GENES, focal_genes, write_genes
from hsegcli.results.loci import LOCI, by_chromosome, load_loci
from hsegcli.results.mutations import MutationTable
from hsegcli.results.profile import DISAGREE, FORMAT_VERSION, MISMATCHED, OTHER_BUILD, Result, Summary
from hsegcli.results.store import MUTATIONS, SUMMARY, beside, write_summary
lazy from hsegcli.infer.foreign import on_other_build
lazy from hsegcli.infer.multiplicity import check_calls, mutation_table
lazy from hsegcli.inputs.mutations import Mutations, read_mutations


def annotate(
    result: Path | str,
    *,
    genes: Path | str | None = None,
    mutations: Path | str | Mutations | None = None,
    mutations_sample: str | None = None,
) -> StoredView:
    """As `hsegcli annotate`, for one NAME.summary.json. The files are recorded, so that `refit` inherits them."""
    path = Path(result)
    stored = read_result(result)
    summary = stored.summary
    if summary.refused:
        raise HsegError(f"{path}: sample QC refused this sample, so it has no profile to annotate")
    writers: dict[str, Writer] = {}
    if genes:
        calls = gene_calls(stored, read_genes(Path(genes)))
        writers[GENES] = partial(write_genes, calls)
        summary = msgspec.structs.replace(_noting(summary, "genes", Path(genes)), genes=focal_genes(calls))
    if mutations is not None:
        summary, table = _with_mutations(replace(stored, summary=summary), mutations, mutations_sample)
        writers[MUTATIONS] = partial(write_mutations, table)
    text = path.read_bytes()  # a summary of format 1 stays as it is
    current = summary.format_version == FORMAT_VERSION
    writers[SUMMARY] = partial(write_summary, summary) if current else lambda aside: aside.write_bytes(text)
    commit(path.parent, path.name.removesuffix(f".{SUMMARY}"), writers, stale=())
    return replace(read_result(path), summary=summary)  # with the flags that format 1 cannot keep


def _with_mutations(result: Result, given: Path | str | Mutations, sample: str | None) -> tuple[Summary, MutationTable]:
    """The flags of earlier calls go, unless the fit judged these same ones, with more to go on."""
    summary, provenance = result.summary, result.summary.provenance
    calls = given if isinstance(given, Mutations) else read_mutations(Path(given), summary.sample, sample)
    fitted = provenance.get("inputs", {}).get("mutations"), provenance.get("options", {}).get("mutations_sample")
    if fitted != (stamp(calls.path), sample) or "mutations" in provenance.get("annotated", {}):
        other_build = on_other_build(calls, _positions(result), build_of(summary))
        flags = [OTHER_BUILD] if other_build else check_calls(result, calls)
        summary = _noting(summary, "mutations", calls.path, sample=calls.sample)
        summary.flags = [flag for flag in summary.flags if flag not in (DISAGREE, MISMATCHED, OTHER_BUILD)] + flags
    return summary, mutation_table(replace(result, summary=summary), calls)


def _positions(result: Result) -> dict[str, Ints]:
    """Of the loci, by canonical chromosome; none for a result of format 1."""
    assert result.path
    path = beside(result.path, LOCI)
    loci = by_chromosome(load_loci(path, result.segments), result.segments) if path.exists() else {}
    return {chrom: rows["pos"] for chrom, rows in loci.items()}


def _noting(summary: Summary, option: str, file: Path, **facts: str) -> Summary:
    annotated = summary.provenance.get("annotated", {}) | {option: stamp(file) | facts}
    return msgspec.structs.replace(summary, provenance=summary.provenance | {"annotated": annotated})
