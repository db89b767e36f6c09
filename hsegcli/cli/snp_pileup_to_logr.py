from pathlib import Path
from typing import Any

import click

from hsegcli.cli import options
from hsegcli.errors import HsegError, naming
from hsegcli.files import protect
lazy from hsegcli.api import Options, read_samples, to_logr
lazy from hsegcli.data import Counts
lazy from hsegcli.odds import require_heterozygous
lazy from hsegcli.outputs.logr import write_logr


@click.command()
@click.argument("source", metavar="COUNTS", type=options.PATH)
@options.out_file
@options.annotations
@options.counts
@options.threads
def command(source: Path, out: Path, **settings: Any) -> None:
    """Turn counts into logR and logOR, with their variances.

    The table keeps the counts and GC, so that `fit-hseg` on it gives what `call` gives on COUNTS.

    \b
    Example:
      hsegcli snp-pileup-to-logr counts.csv.gz -o tumour.logr.tsv.gz
    """
    chosen = Options(**settings)
    protect(out, source, chosen.gc, chosen.pfb, chosen.reference)
    counts = next(read_samples(source, chosen))
    if not isinstance(counts, Counts):
        raise HsegError(f"{source}: holds no read counts, so it is ready to fit; use hsegcli call")
    with naming(source):
        loci = to_logr(counts, chosen)
        hets = int(require_heterozygous(loci).sum())
    write_logr(loci, out)
    dropped = "".join(f"; {count:,} dropped: {reason}" for reason, count in loci.tally.dropped.items())
    click.echo(f"{out}: {len(loci.sites):,} loci, {hets:,} heterozygous{dropped}")
