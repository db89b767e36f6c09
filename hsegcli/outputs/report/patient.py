"""The figures of a patient's page."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from hsegcli.genome.builds import Build
from hsegcli.genome.genes import Gene
from hsegcli.outputs.advice import describe_fit
from hsegcli.outputs.report.members import member_row, room_for, shown_columns
from hsegcli.outputs.report.page import Figures, heading, pack, table, write_page
from hsegcli.outputs.report.points import Axis, describe_chromosomes
from hsegcli.outputs.report.sample import describe_sample, genes_of
from hsegcli.outputs.sharing import SHARING, caption, lay_out_tree, state_patient
from hsegcli.results.annotate import build_of
from hsegcli.results.patient import Patient, read_patient, summary_paths
from hsegcli.results.store import read_result


def write_patient_report(path: Path, out: Path) -> None:
    patient = read_patient(path)
    results = [read_result(summary) for summary in summary_paths(path)]
    build = next(filter(None, (build_of(result.summary) for result in results)), None)
    profiles = [describe_sample(result, build, room_for(len(results))) for result in results]
    rows = [
        member_row({"sample": sample.name, **describe_fit(result.summary)}, result)
        for sample, result in zip(patient.samples, results, strict=True)
    ]
    shown = shown_columns(rows)
    genes = {name: gene for profile in profiles for name, gene in genes_of(profile).items()}
    verdict = state_patient(patient, [result.summary for result in results])
    view = heading(f"Patient {patient.patient}", verdict, _cards(patient)) | {
        "shown": shown,
        "samples": table([*shown, "probability_text"], rows),
        "aligned": _aligned(patient, build, list(genes.values())) if patient.segments else None,
    }
    write_page("patient", view, [build], out, [pack(profile) for profile in profiles])


def _cards(patient: Patient) -> Iterator[tuple[str, str, str]]:
    yield "Samples aligned", str(len(patient.tumours)), f"of {len(patient.samples)}"
    counts = Counter[str](segment.event for segment in patient.segments)
    for kind, look in reversed(SHARING.items()):
        if kind != "none" and patient.segments:
            yield look.label.capitalize(), f"{counts[kind]:,}", "segment" + "s" * (counts[kind] != 1)


def _aligned(patient: Patient, build: Build | None, genes: list[Gene]) -> Figures:
    axis = Axis({segment.chrom: segment.end for segment in patient.segments}, build)
    return {
        "build": build and build.name,
        "chromosomes": describe_chromosomes(axis.spans),
        "genes": {"columns": ["gene", "chrom", "start", "end"], "rows": genes},
        "tumours": [{"name": one.name, "verdict": one.verdict, "caption": caption(one)} for one in patient.tumours],
        "segments": msgspec.to_builtins(patient.segments),
        "looks": {kind: look._asdict() for kind, look in SHARING.items()},
        "tree": [limb._asdict() for limb in lay_out_tree(patient.tree)],
    }
