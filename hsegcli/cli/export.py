"""hsegcli export."""

from pathlib import Path

import click

from hsegcli.cli import options as shared
from hsegcli.cli.notes import tell
from hsegcli.cli.options import PATH
from hsegcli.outputs.exports import FORMATS
lazy from hsegcli.cohort.driver import export


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True, metavar="RESULT...")
@click.option("--format", "form", type=click.Choice(FORMATS, case_sensitive=False), required=True)
@shared.out_file
@click.option("--adjusted", is_flag=True, help="seg: allow for purity and ploidy, in place of the observed logR.")
@click.option("--mutations", "--vcf", type=PATH, metavar="FILE", help="pyclone: somatic mutations, as VCF or MAF.")
@click.option("--mutations-sample", "--vcf-sample", metavar="NAME", help="pyclone: the tumour's name in that file.")
def command(
    results: tuple[Path, ...],
    form: str,
    out: Path,
    adjusted: bool,
    mutations: Path | None,
    mutations_sample: str | None,
) -> None:
    """Convert results for other tools. RESULT is a NAME.summary.json, or a folder of results.

    \b
    seg         IGV                           ascat    SigProfiler
    gistic      GISTIC2                       scarhrd  scarHRD (for several, -o is a folder)
    cbioportal  a study (-o is a folder)      pyclone  PyClone-VI
    genes       gene calls with the verdict   multiqc  MultiQC (name the file *_mqc.json)
    vcf         VCF 4.4

    \b
    Examples:
      hsegcli export results --format seg -o cohort.seg
      hsegcli export results/T1.summary.json --format pyclone --mutations T1.vcf.gz -o T1.tsv
    """
    if adjusted and form != "seg":
        raise click.UsageError("--adjusted is for --format seg.")
    if (form == "pyclone") != bool(mutations) or (mutations_sample and not mutations):
        raise click.UsageError("--format pyclone needs --mutations, and no other takes it or --mutations-sample.")
    tell(export(results, form, out, adjusted=adjusted, mutations=mutations, mutations_sample=mutations_sample))
