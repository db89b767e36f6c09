"""hsegcli export."""

from pathlib import Path

import click

from hsegcli.cli import options as shared
from hsegcli.cli.notes import protect, tell
from hsegcli.cli.options import PATH

FORMATS = ("seg", "vcf", "ascat", "scarhrd", "pyclone", "multiqc")


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True, metavar="RESULT...")
@click.option("--format", "form", type=click.Choice(FORMATS, case_sensitive=False), required=True)
@shared.out_file
@click.option("--adjusted", is_flag=True, help="seg: log2(copies) - 1, adjusted for purity, and not the observed logR.")
@click.option("--mutations", "--vcf", type=PATH, metavar="FILE", help="pyclone: somatic mutations, as VCF or MAF.")
@click.option(
    "--mutations-sample", "--vcf-sample", "vcf_sample", metavar="NAME", help="pyclone: the tumour's name in that file."
)
def command(
    results: tuple[Path, ...], form: str, out: Path, adjusted: bool, mutations: Path | None, vcf_sample: str | None
) -> None:
    """Convert results for other tools. RESULT is a NAME.summary.json, or a folder of results.

    \b
    seg      IGV, cBioPortal, GISTIC2    scarhrd  scarHRD (for several, -o is a folder)
    vcf      VCF 4.4                     pyclone  PyClone-VI
    ascat    SigProfiler                 multiqc  MultiQC (name the file *_mqc.json)

    \b
    Examples:
      hsegcli export results --format seg -o cohort.seg
      hsegcli export results/T1.summary.json --format pyclone --mutations T1.vcf.gz -o T1.tsv
    """
    if adjusted and form != "seg":
        raise click.UsageError("--adjusted is for --format seg.")
    if (form == "pyclone") != bool(mutations) or (vcf_sample and not mutations):
        raise click.UsageError("--format pyclone needs --mutations, and no other takes it or --mutations-sample.")
    protect(out, *results, mutations)
    from importlib import import_module

    from hsegcli.cohort.members import open_cohort
    from hsegcli.outputs.exports.request import Request

    cohort, notes = open_cohort(results)
    request = Request(cohort.members, out, adjusted, mutations, vcf_sample, notes)
    import_module(f"hsegcli.outputs.exports.{form}").export(request)
    tell(request.notes)
