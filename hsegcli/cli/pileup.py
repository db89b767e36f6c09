from pathlib import Path
from typing import Any

import click

from hsegcli.cli import options
from hsegcli.pileup import settings
lazy from hsegcli.pileup.output import check_output
lazy from hsegcli.pileup.run import pileup

COUNT = options.Checked(settings.COUNT)


def _counts(ctx: click.Context, param: click.Parameter, text: str) -> tuple[int, ...]:
    return tuple(COUNT(part, param, ctx) for part in text.split(",") if part.strip())


@click.command()
@click.argument("vcf", type=options.PATH)
@click.argument("out", type=options.PATH)
@click.argument("alignments", type=options.PATH, nargs=-1, required=True, metavar="BAM_OR_CRAM...")
@click.option("-q", "--min-map-quality", type=COUNT, default=0, metavar="N", help="Least mapping quality.  [0]")
@click.option("-Q", "--min-base-quality", type=COUNT, default=0, metavar="N", help="Least base quality.  [0]")
@click.option(
    "-r", "--min-read-counts", callback=_counts, default="0", metavar="N,N", help="Least depth in each file.  [0]"
)
@click.option("-d", "--max-depth", type=COUNT, default=0, metavar="N", help="Thin deeper sites to N.  [never]")
@click.option("-P", "--pseudo-snps", type=COUNT, default=0, metavar="N", help="Also give the depth every N bases.")
@click.option("-A", "--count-orphans", is_flag=True, help="Count paired reads that are not in a proper pair.")
@click.option("-x", "--ignore-overlaps", is_flag=True, help="Count both mates where they overlap.")
@click.option("-g", "--gzip", is_flag=True, help="Compress the output with BGZF, and end its name in .gz.")
@click.option("-p", "--progress", is_flag=True, expose_value=False, help="Accepted; a terminal always shows progress.")
@click.option("-v", "--verbose", is_flag=True, help="Also print the settings.")
@click.option("--read-gc", is_flag=True, help="Add a last column: the percent GC of the first file's reads there.")
@click.option(
    "--regions",
    type=click.Path(readable=False),
    metavar="BED_OR_LIST",
    help="Count only here: a BED file, or chr1,chr2:1000-2000.",
)
@options.reference
@options.threads
def command(vcf: Path, out: Path, alignments: tuple[Path, ...], gzip: bool, verbose: bool, **fields: Any) -> None:
    """Count the alleles at the SNPs of a VCF or BCF in sorted BAM or CRAM files, the normal first.

    The arguments, flags and output are those of FACETS' snp-pileup, but every read counts unless -d is given.

    \b
    Example:
      hsegcli pileup -g -q15 -Q20 -P100 -r25,0 snps.vcf.gz counts.csv normal.bam tumor.bam
    """
    chosen = settings.Settings(**fields)
    if verbose:
        click.echo(chosen, err=True)
    if gzip and out.suffix != ".gz":
        check_output(out, [vcf, *alignments])
        out = Path(f"{out}.gz")
    for line in pileup(vcf, out, alignments, chosen).lines():
        click.echo(line, err=True)
