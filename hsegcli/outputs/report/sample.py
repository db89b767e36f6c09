"""The figures of one sample's profile, for a page of its own or within a cohort's or a patient's."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hsegcli.chromosomes import natural_key
from hsegcli.genome.builds import Build
from hsegcli.genome.genes import Gene
from hsegcli.outputs import fractions
from hsegcli.outputs.advice import estimate_text, named_genes
from hsegcli.outputs.landscape import COLORS, number_fits, shade_landscape
from hsegcli.outputs.report.page import Figures, heading, show, table, write_page
from hsegcli.outputs.report.points import Axis, describe_chromosomes, read_tracks
from hsegcli.outputs.verdict import state_verdict
from hsegcli.results.annotate import build_of, gene_calls
from hsegcli.results.calls import Baseline
from hsegcli.results.genes import FOCAL, focal_genes
from hsegcli.results.profile import GeneCall, Inherited, Result, Summary
from hsegcli.results.regions import ArmCall, call_arms
from hsegcli.results.store import read_result
from hsegcli.results.tables import segment_cells

_STATE = "major minor other_major other_minor cell_fraction alleles_known call loh posterior loci hets logr"
_SEGMENT_COLUMNS = f"chrom start end event total copies fitted_logr fitted_allelic {_STATE}".split()
_GENE_COLUMNS = f"gene chrom start end segments min_total max_total notable {_STATE}".split()


class Room(NamedTuple):
    """How much of each a profile may take of its page. The defaults keep a page of one sample under 10 MB."""

    points: int = 300_000
    segments: int = 50_000
    genes: int = 100_000


def write_sample_report(path: Path, out: Path) -> None:
    result = read_result(path)
    build = build_of(result.summary)
    write_page("sample", describe_sample(result, build, Room()), [build], out)


def describe_sample(result: Result, build: Build | None, room: Room) -> Figures:
    summary = result.summary
    genes = gene_calls(result, build=build)
    cards = _cards(msgspec.structs.replace(summary, genes=focal_genes(genes))) if result.segments else ()
    view = heading(summary.sample, state_verdict(summary), cards)
    view |= {"quality": _quality(summary), "command": summary.provenance.get("command")}
    if not result.segments:
        return view
    genes.sort(key=_importance)
    view["verdict"]["reasons"] += _left_out(len(result.segments), len(genes), room)
    arms = _rank_arms(result, build) if build else []
    return view | {
        **_profile(result, build, genes[: room.genes], room),
        "genes": table(_GENE_COLUMNS, (one._asdict() | {"notable": one.call in FOCAL} for one in genes[: room.genes])),
        "arms": {"columns": ArmCall._fields, "rows": arms},
        "germline": {"columns": Inherited._fields, "rows": result.germline or []},
        "fits": [fit._asdict() | {"command": _refit_command(result, fit.number)} for fit in number_fits(summary)],
        "landscape": _landscape(summary),
        "fractions": _fractions(result),
    }


def genes_of(view: Figures) -> dict[str, Gene]:
    """Those that a described sample shows; of two with one name, the first in the genome."""
    genes = [Gene(*row[: len(Gene._fields)]) for row in view["genes"]["rows"]] if "genes" in view else []
    order = {chrom: natural_key(chrom) for chrom in {gene.chrom for gene in genes}}
    genes.sort(key=lambda gene: (order[gene.chrom], gene.start), reverse=True)
    return {gene.name: gene for gene in genes}


def _importance(row: GeneCall | ArmCall) -> tuple[bool, bool, bool]:
    """Sorts amplifications and deletions first; then other changes, what is neutral, and what is unknown."""
    return row.call not in FOCAL, row.call == "unknown", row.call == "neutral" and not row.loh


def _rank_arms(result: Result, build: Build) -> list[ArmCall]:
    base = Baseline.of(result).copies

    def rank(arm: ArmCall) -> tuple[Any, ...]:
        return _importance(arm), 0 if arm.call in ("neutral", "unknown") else -abs(arm.copies - base)

    return sorted(call_arms(result, build), key=rank)


def _left_out(segments: int, genes: int, room: Room) -> Iterator[str]:
    if segments > room.segments:
        yield f"Of {segments:,} segments, this page shows the {room.segments:,} with most loci."
    if genes > room.genes:
        yield f"Of {genes:,} genes, this page shows {room.genes:,}, the altered ones first."


def _profile(result: Result, build: Build | None, genes: list[GeneCall], room: Room) -> Figures:
    assert result.path is not None
    segments, baseline = result.segments, Baseline.of(result)
    axis = Axis({segment.chrom: segment.end for segment in segments}, build)
    tracks = read_tracks(result.path, segments, genes[: room.points // 8], axis, room.points)
    rows = []
    for index in sorted(sorted(range(len(segments)), key=lambda index: -segments[index].loci)[: room.segments]):
        segment, (logr, allelic) = segments[index], tracks.fitted[index]
        row = segment_cells(segment, result.summary.sex) | {
            "call": baseline.call(segment),
            "loh": baseline.loh(segment),
        }
        has_bands = segment.hets and segment.alleles_known
        rows.append(row | {"fitted_logr": logr, "fitted_allelic": allelic if has_bands else None})
    return {
        "build": build and build.name,
        "base": baseline.copies,
        "chromosomes": describe_chromosomes(axis.spans),
        "segments": table(_SEGMENT_COLUMNS, rows),
        "logr": tracks.logr | {"loci": round(sum(one.loci for one in segments) / len(tracks.logr["steps"]))},
        "allelic": tracks.allelic,
    }


def _cards(summary: Summary) -> Iterator[tuple[str, str, str]]:
    for name, value, span in (
        ("Purity", summary.purity, summary.purity_interval),
        ("Ploidy", summary.ploidy, summary.ploidy_interval),
    ):
        interval = (
            "95%: " + "–".join(estimate_text(end, None) for end in span) if value and span and span[0] < span[1] else ""
        )
        figure = estimate_text(value, None if value else span)
        yield f"{name}, of a forced fit" if summary.verdict == "manual" else name, figure, interval
    if shares := [f"{clone.cell_fraction:.0%}" for clone in summary.clones]:
        yield "Clones", str(len(shares)), ", ".join(shares[:4]) + ", …" * (len(shares) > 4)
    if summary.tumour_seen:
        yield from _score_cards(summary)
    yield "Sex", show(summary.sex), ""
    yield "Build", summary.genome or "not known", ""
    for line in named_genes(summary):
        label, names = line.split(": ", 1)
        yield label, names, ""


def _score_cards(summary: Summary) -> Iterator[tuple[str, str, str]]:
    score = summary.scores.get
    doubled = score("genome_doubled")
    yield "Doubled", show(None) if doubled is None else "yes" if doubled else "no", ""
    yield "Altered", show(score("fraction_altered"), ".0%"), f"LOH {show(score('fraction_loh'), '.0%')}"
    if score("hrd_sum") is None:
        yield "HRD scars", show(None), "needs SNPs" if not summary.alleles_known else "needs --genome"
    else:
        scars = f"LOH {score('hrd_loh')} · LST {score('lst')} · TAI {score('telomeric_imbalance')}"
        yield "HRD scars", show(score("hrd_sum")), scars


def _refit_command(result: Result, number: int) -> str | None:
    """A fit of arrays in memory has no input to go back to."""
    if number == 1 or result.path is None or "inputs" not in result.summary.provenance:
        return None
    return shlex.join(["hsegcli", "refit", str(result.path.absolute()), "--fit", str(number)])


def _landscape(summary: Summary) -> Figures | None:
    if summary.landscape is None:
        return None
    shading = shade_landscape(summary)
    grid = {"purity": summary.landscape.purity, "ploidy": summary.landscape.ploidy}
    return grid | {"title": shading.title, "shades": shading.shades.round(2).tolist(), "colors": COLORS}


def _fractions(result: Result) -> Figures | None:
    panels = fractions.count_fractions(result.summary, result.mutations)
    if not panels:
        return None
    looks = {"bar": fractions.BAR, "clonal": fractions.CLONAL._asdict(), "subclonal": fractions.SUBCLONAL._asdict()}
    return {"panels": panels, **looks}


def _quality(summary: Summary) -> dict[str, Figures]:
    loci = {name: count for name, count in summary.loci.items() if name != "dropped"}
    loci |= {f"dropped: {reason}": count for reason, count in summary.loci.get("dropped", {}).items()}
    fit = {"converged": summary.converged, "log-likelihood": summary.loglik, "AIC": summary.aic, "BIC": summary.bic}
    fit |= {name: value for name, value in summary.parameters.items() if isinstance(value, int | float)}
    groups = {"Sample": {"flags": ", ".join(summary.flags) or "none", **summary.qc}, "Loci": loci, "Fit": fit}
    return {title: {name: v for name, v in group.items() if v is not None} for title, group in groups.items()}
