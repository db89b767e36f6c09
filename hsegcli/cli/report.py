"""hsegcli report."""

from pathlib import Path

import click

from hsegcli.cli import options as shared
from hsegcli.cli.notes import tell
from hsegcli.cli.options import PATH
from hsegcli.files import protect
lazy from hsegcli.cohort.members import open_cohort
lazy from hsegcli.cohort.report import write_cohort_report
lazy from hsegcli.outputs.report.patient import write_patient_report
lazy from hsegcli.outputs.report.sample import write_sample_report
lazy from hsegcli.results.patient import is_patient


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True, metavar="RESULT_OR_COHORT...")
@shared.out_file
@shared.build
def command(results: tuple[Path, ...], out: Path, genome: str | None, cytobands: Path | None) -> None:
    """Write one HTML page that works offline: of a NAME.summary.json, a PATIENT.joint.json or a folder of results.

    \b
    Examples:
      hsegcli report results/T1.summary.json -o T1.html
      hsegcli report results/P1.joint.json -o P1.html
      hsegcli report results -o cohort.html
    """
    protect(out, *results, cytobands)
    if len(results) == 1 and not results[0].is_dir():
        if genome or cytobands:
            raise click.UsageError("--genome and --cytobands are for a cohort; other pages show their own fits.")
        write = write_patient_report if is_patient(results[0]) else write_sample_report
        return write(results[0], out)
    cohort, notes = open_cohort(results)
    if genome or cytobands:
        cohort.genome, cohort.cytobands = genome, str(cytobands) if cytobands else None
    return tell(write_cohort_report(cohort, notes, out))
