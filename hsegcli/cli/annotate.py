"""hsegcli annotate."""

from pathlib import Path

import click

from hsegcli.cli import options
from hsegcli.cli.notes import tell
from hsegcli.cli.options import PATH
lazy from hsegcli.annotating import annotate
lazy from hsegcli.cohort.members import open_cohort
lazy from hsegcli.inputs.mutations import read_cohort_mutations
lazy from hsegcli.outputs.advice import failure_of, mutation_notes, named_genes
lazy from hsegcli.outputs.annotated_calls import check_output, write_annotated


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True, metavar="RESULT...")
@click.option("--genes", type=PATH, metavar="FILE", help="Write NAME.genes.tsv for these genes (BED, GTF, GFF3).")
@options.mutations
@click.option("-o", "--out", type=PATH, metavar="FILE", help="Also write the VCF or MAF, with the answers added.")
def command(
    results: tuple[Path, ...],
    genes: Path | None,
    mutations: Path | None,
    mutations_sample: str | None,
    out: Path | None,
) -> None:
    """Add tables to results, with no refit. RESULT is a NAME.summary.json, or a folder of results.

    \b
    Examples:
      hsegcli annotate results --genes panel.bed
      hsegcli annotate results --mutations cohort.maf -o cohort.annotated.maf
    """
    if not (genes or mutations) or ((mutations_sample or out) and not mutations):
        raise click.UsageError("Give --genes or --mutations; --mutations-sample and -o need the latter.")
    if out and mutations:
        check_output(mutations, out)
    cohort, notes = open_cohort(results)
    names = [member.sample for member in cohort.members]
    alone = len(cohort.members) == 1
    found = read_cohort_mutations(mutations, names, mutations_sample, alone) if mutations else [None] * len(names)
    annotated = []
    for member, calls in zip(cohort.members, found, strict=True):
        if not alone and (problem := failure_of(member.read())):
            notes.append(f"left out {member.sample}: {problem}")
            continue
        if mutations and calls is None:
            notes.append(f"{mutations} has no calls of {member.sample}")
        if member.result and (genes or calls is not None):
            result = annotate(member.result, genes=genes, mutations=calls, mutations_sample=mutations_sample)
            summary = result.summary
            click.echo("\n  ".join([f"{summary.sample}: annotated", *mutation_notes(summary), *named_genes(summary)]))
            if out and calls is not None and result.mutations is not None:
                annotated.append((calls, result.mutations))
    tell(notes)
    if out:
        write_annotated(annotated, out)
