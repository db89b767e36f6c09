"""hsegcli report."""

from pathlib import Path

import click

from hsegcli.cli import options as shared
from hsegcli.cli.notes import tell
from hsegcli.cli.options import PATH
from hsegcli.files import protect


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True, metavar="RESULT_OR_COHORT...")
@shared.out_file
@shared.build
def command(results: tuple[Path, ...], out: Path, genome: str | None, cytobands: Path | None) -> None:
    """Write one HTML page that works offline: of a NAME.summary.json, or of a folder of results.

    \b
    Examples:
      hsegcli report results/T1.summary.json -o T1.html
      hsegcli report results -o cohort.html
    """
    protect(out, *results, cytobands)
    if len(results) == 1 and not results[0].is_dir():
        if genome or cytobands:
            raise click.UsageError("--genome and --cytobands are for a cohort; a sample's page shows its own fit.")
        from hsegcli.outputs.report.sample import write_sample_report

        return write_sample_report(results[0], out)
    from hsegcli.cohort.members import open_cohort
    from hsegcli.cohort.report import write_cohort_report

    cohort, notes = open_cohort(results)
    if genome or cytobands:
        cohort.genome, cohort.cytobands = genome, str(cytobands) if cytobands else None
    return tell(write_cohort_report(cohort, notes, out))
