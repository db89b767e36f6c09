"""hsegcli simulate"""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hsegcli.cli import options as shared
from hsegcli.cli.notes import tell
from hsegcli.cli.options import PATH, Number
lazy from hsegcli.model_files.load import load_model
lazy from hsegcli.options import Options
lazy from hsegcli.simulate.designs import DESIGNS, accepts
lazy from hsegcli.simulate.inputs import read_karyotype, read_snps
lazy from hsegcli.simulate.run import Simulation

_DRAWN = ("doubled", "subclones", "altered_subclones", "clones")
_NOT_TUMOUR = ("contamination", "tumor_in_normal", "inherited_cnvs", "blood_clone", "paralogues", "depth_bias")
_VARIANTS = ("mutations", "breakpoints", "false_breakpoints")
_TUMOUR = ("sex", *_DRAWN, *_NOT_TUMOUR, *_VARIANTS)
OWN_OPTIONS = {
    "hseg-t": (),
    "hseg-mixture": (),
    "hseg-counts": ("depth", "normal_depth", "coverage", "event"),
    "mixhmm": ("region_snps", "pfb"),
    "exome": (*_TUMOUR, "depth", "normal_depth", "unmatched_normal", "bam"),
    "array": (*_TUMOUR, "normal_array", "pfb", "baf_compression", "lrr_compression"),
}
_CONFLICTS = (
    ("purity", "normal_fraction"),
    ("loci", "pfb"),
    *(("bam", name) for name in ("evaluate", *_VARIANTS)),
    ("unmatched_normal", "tumor_in_normal"),
    ("unmatched_normal", "blood_clone"),
    *(("segments", name) for name in (*_DRAWN, "event", "region_snps")),
)
_BAM_DEFAULTS = {"loci": 6000, "depth": 40}
_BAM_LIMITS = {"loci": 60_000, "depth": 1000, "normal_depth": 1000}
_DEPTH = Number(1, 100_000)


@click.command()
@click.argument("design", type=click.Choice(list(OWN_OPTIONS)), metavar="DESIGN")
@shared.out_dir
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="S", help="Fixes every byte.  [0]")
@click.option("--replicates", type=click.IntRange(1, 100_000), default=1, metavar="N", help="Samples to draw.  [1]")
@click.option("--evaluate", is_flag=True, help="Fit the replicates, and report what is recovered.")
@click.option("--sample", metavar="NAME", help="Prefix of the files.  [the design]")
@click.option("--purity", type=Number(0.01, 1), metavar="P", help="Share of tumour cells.  [0.7, or the paper's]")
@click.option("--normal-fraction", type=Number(0, 0.99), metavar="P", help="The same as --purity 1-P.")
@click.option("--loci", type=click.IntRange(500, 5_000_000), metavar="N", help="SNPs.  [100000, or the paper's]")
@click.option("--noise", type=Number(0.01, 10), metavar="X", help="Multiplies the noise, other than counting.  [1]")
@click.option("--segments", type=PATH, metavar="FILE", help="Your karyotype: chrom, start, end, major, minor.")
@click.option(
    "--model",
    shell_complete=shared.complete_model,
    metavar="NAME_OR_FILE",
    help="The model that --evaluate fits, and that mixhmm draws from.",
)
@click.option("--depth", type=_DEPTH, metavar="X", help="exome, hseg-counts: the tumour's depth.  [100, 160]")
@click.option("--normal-depth", type=_DEPTH, metavar="X", help="The normal's.  [the same, a quarter of it]")
@click.option("--coverage", type=click.Choice(["even", "skewed"]), help="hseg-counts: uniform or beta(1, 6) depth.")
@click.option("--event", type=click.Choice(["none", "short", "wide"]), help="hseg-counts: a loss of 20 or 100 loci.")
@click.option("--region-snps", type=click.IntRange(10, 10_000), metavar="N", help="mixhmm: SNPs a region.  [300]")
@click.option("--pfb", type=PATH, metavar="FILE", help="mixhmm, array: use this PFB's positions and frequencies.")
@click.option("--sex", type=click.Choice(["XX", "XY"], case_sensitive=False), metavar="XX|XY", help="[XX]")
@click.option("--doubled", is_flag=True, help="exome, array: the genome has doubled.")
@click.option("--subclones", type=click.IntRange(0, 12), metavar="N", help="exome, array: subclonal events.  [0]")
@click.option("--altered-subclones", type=click.IntRange(0, 12), metavar="N", help="More of them, on altered states.")
@click.option("--clones", type=Number(0.01, 0.99), multiple=True, metavar="P", help="A clone's share; one for each.")
@click.option("--mutations", type=click.IntRange(0, 1_000_000), metavar="N", help="Also write somatic mutations.")
@click.option("--breakpoints", is_flag=True, help="Also write the structural variants behind the breaks.")
@click.option("--false-breakpoints", type=click.IntRange(0, 100_000), metavar="N", help="And N that change no copies.")
@click.option("--inherited-cnvs", type=click.IntRange(0, 200), metavar="N", help="Deletions and duplications.  [0]")
@click.option("--blood-clone", type=Number(0, 1), metavar="P", help="Share of the normal's cells with an arm event.")
@click.option("--paralogues", type=click.IntRange(0, 200), metavar="N", help="Clusters of false heterozygotes.  [0]")
@click.option("--depth-bias", type=Number(0, 1), metavar="SD", help="Of each chromosome's log2 depth.  [0]")
@click.option("--baf-compression", type=Number(0.3, 1), metavar="X", help="array: the BAF from AA to BB.  [1]")
@click.option("--lrr-compression", type=Number(0.1, 1.5), metavar="X", help="array: the LRR of a doubling.  [0.5-0.75]")
@click.option("--contamination", type=Number(0, 0.5), metavar="P", help="Another person's share of the tumour's DNA.")
@click.option("--tumor-in-normal", type=Number(0, 1), metavar="P", help="Share of tumour cells in the normal.")
@click.option("--unmatched-normal", is_flag=True, help="exome: the normal is another person's.")
@click.option("--normal-array", is_flag=True, help="array: also write the matched normal.")
@click.option("--bam", is_flag=True, help="exome: write a small BAM pair, reference and VCF instead of counts.")
@shared.threads
def command(design: str, out: Path, seed: int, replicates: int, threads: int, **others: Any) -> None:
    """Write simulated inputs with their truth, and measure how much of it a fit recovers.

    \b
    DESIGN is one of:
      exome, array          a plausible whole tumour
      hseg-t, hseg-mixture  the hsegHMM paper's chain, with t or mixed-normal logR
      hseg-counts           its read counts
      mixhmm                the MixHMM paper's shuffled states

    \b
    Example:
      hsegcli simulate exome -o study --seed 1 --purity 0.3 --depth 60 --replicates 20 --evaluate
    """
    given = {name: value for name, value in others.items() if value not in (None, ()) and value is not False}
    _check(design, given)
    how = {name: given.pop(name) for name in ("sample", "evaluate", "bam") if name in given}
    study = _study(design, (_BAM_DEFAULTS if "bam" in how else {}) | given, threads)
    report = Simulation(
        design=design, study=study, seed=seed, out=out, replicates=replicates, threads=threads, **how
    ).run()
    _print_table(report.recovery)
    _print_table(report.accuracy)
    if failures := report.failures:
        tell([f"{len(failures)} of {replicates} replicates gave no fit, and count as wrong; the first: {failures[0]}"])
    words = [word for option, path in report.files.items() for word in (f"--{option}", str(path)) if word != "--input"]
    words += ["--model", str(study.model)] * (design not in ("exome", "array") or "model" in given)
    words += ["--tumor-only"] * study.unmatched_normal
    click.echo(f"Try: {shlex.join(['hsegcli', 'call', *words, '-o', str(out / 'results')])}", err=True)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _check(design: str, given: dict[str, Any]) -> None:
    for name in given:
        owners = [other for other, own in OWN_OPTIONS.items() if name in own]
        if owners and design not in owners:
            raise click.UsageError(f"{_flag(name)} applies to {' and '.join(owners)}, not to {design}.")
        if "bam" in given and name in _BAM_LIMITS and given[name] > _BAM_LIMITS[name]:
            raise click.UsageError(f"With --bam, {_flag(name)} is at most {_BAM_LIMITS[name]}.")
    for first, second in _CONFLICTS:
        if first in given and second in given:
            raise click.UsageError(f"Give {_flag(first)} or {_flag(second)}, not both.")
    for name in ("tumor_in_normal", "blood_clone"):
        if design == "array" and name in given and "normal_array" not in given:
            raise click.UsageError(f"On an array, {_flag(name)} needs --normal-array.")
    if len(given.get("clones", ())) > given.get("subclones", 0) + given.get("altered_subclones", 0):
        raise click.UsageError("Each of --clones needs an event; give as many --subclones or --altered-subclones.")


def _study(design: str, given: dict[str, Any], threads: int) -> Any:
    segments, pfb = given.pop("segments", None), given.pop("pfb", None)
    if "normal_fraction" in given:
        given["purity"] = round(1 - given.pop("normal_fraction"), 12)
    study = replace(DESIGNS[design].study, **given)
    if not accepts(design, load_model(str(study.model), Options())):
        raise click.UsageError(
            f"--model {study.model} does not suit {design}; one that does is {DESIGNS[design].study.model}."
        )
    karyotype = read_karyotype(segments, study.sex) if segments else None
    return replace(study, karyotype=karyotype, snps=read_snps(pfb, study.sex, threads) if pfb else None)


def _print_table(rows: Sequence[Any]) -> None:
    if not rows:
        return
    cells = [rows[0]._fields, *([f"{v:.4f}" if isinstance(v, float) else str(v) for v in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo(
            "  ".join(("NA" if cell == "nan" else cell).rjust(width) for cell, width in zip(row, widths, strict=True))
        )
    click.echo()
