"""hsegcli annotate."""

from pathlib import Path
from typing import Any

import click

from hsegcli.cli.notes import tell
from hsegcli.cli.options import PATH


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True, metavar="RESULT...")
@click.option("--genes", type=PATH, metavar="FILE", help="Write NAME.genes.tsv for these genes (BED, GTF, GFF3).")
def command(results: tuple[Path, ...], **files: Any) -> None:
    """Add tables to results, with no refit. RESULT is a NAME.summary.json, or a folder of results.

    \b
    Example:
      hsegcli annotate results --genes panel.bed
    """
    if not any(files.values()):
        raise click.UsageError("Give --genes.")
    from hsegcli.annotating import annotate
    from hsegcli.cohort.members import open_cohort
    from hsegcli.outputs.advice import failure_of, named_genes

    cohort, notes = open_cohort(results)
    for member in cohort.members:
        if len(cohort.members) > 1 and (problem := failure_of(member.read())):
            notes.append(f"left out {member.sample}: {problem}")
        elif member.result:
            summary = annotate(member.result, **files).summary
            click.echo("\n  ".join([f"{summary.sample}: annotated", *named_genes(summary)]))
    tell(notes)
