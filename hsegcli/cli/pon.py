from pathlib import Path
from typing import Any

import click

from hsegcli.cli import options
from hsegcli.cli.notes import tell
lazy from hsegcli.api import Options, build_panel


@click.command()
@click.argument("normals", metavar="NORMAL...", type=options.PATH, nargs=-1, required=True)
@options.out_file
@click.option("--vcf", type=options.PATH, metavar="VCF", help="The SNPs to count in BAM and CRAM files.")
@click.option("--reference", type=options.PATH, metavar="FASTA", help="The reference genome, for CRAM.")
@click.option("--pfb", type=options.PATH, metavar="FILE", help="The positions of an export that has none.")
@options.normal_column
@options.no_plot
@options.threads
def command(normals: tuple[Path, ...], out: Path, **settings: Any) -> None:
    """Learn a panel from normals of one assay, for --pon. A picture of their noise goes to FILE.png.

    Each NORMAL is a counts file, a BAM or CRAM file, or an array export with any number of samples.

    \b
    Example:
      hsegcli pon normals/*.csv.gz -o assay.pon
    """
    panel = build_panel(normals, out, Options(**settings))
    tell(f"left out {normal.name}, {normal.left_out}" for normal in panel.normals if normal.left_out)
    click.echo("\n".join(panel.account()))
