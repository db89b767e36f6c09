from pathlib import Path
from typing import Any

import click

from hsegcli.cli import fitting, options
from hsegcli.cli.notes import tell
from hsegcli.options import Options
lazy from hsegcli.calling_jointly import joint
lazy from hsegcli.outputs.advice import history


@click.command()
@click.argument("sources", metavar="[INPUT]...", type=options.PATH, nargs=-1)
@options.out_dir
@click.option("--sample", "samples", multiple=True, metavar="NAME", help="Once for each tumour, in their order.")
@click.option("--patient", metavar="NAME", help="Prefix of the patient's own files.  [from the inputs' names]")
@click.option("--tumor", "tumors", type=options.PATH, multiple=True, metavar="BAM", help="Once for each tumour.")
@options.companions
@options.annotations
@options.counts
@options.fitting
@fitting.mixhmm
@options.genome
@options.writing
@fitting.refusal
@options.threads
def command(
    sources: tuple[Path, ...], tumors: tuple[Path, ...], samples: tuple[str, ...], out: Path, **settings: Any
) -> None:
    """Fit several samples of one patient together.

    INPUT is one table with the normal and every tumour, or a file for each tumour, of any kind that `call` reads.
    Each other option applies to every sample.

    \b
    Examples:
      hsegcli joint counts.csv.gz --sample primary --sample plasma -o results
      hsegcli joint --normal N.bam --tumor A.bam --tumor B.bam --patient P1 -o results
      hsegcli joint A.csv.gz B.csv.gz -o results
    """
    if bool(sources) == bool(tumors):
        raise click.UsageError("Give either INPUT or --tumor.")
    name, allowed = settings.pop("patient"), settings.pop("allow_refusal")
    settings["purity"] = fitting.given_purity(settings["purity"], settings.pop("normal_fraction"), settings.pop("band"))
    patient, summaries = joint(sources or tumors, out, Options(**settings), samples=samples, patient=name, tell=tell)
    for summary in summaries:
        fitting.report(summary)
    click.echo(f"{patient.patient}: {history(patient)}")
    if any(summary.refused for summary in summaries) and not allowed:
        raise SystemExit(3)
