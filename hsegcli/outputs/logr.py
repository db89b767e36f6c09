"""Our logR table. `inputs.logr` gives back every value of it exactly."""

from itertools import chain
from pathlib import Path

from hsegcli.data import Loci
from hsegcli.inputs.logr import EXTRAS, READS
from hsegcli.outputs.columns import site_rows
from hsegcli.text import write_bytes


def write_logr(loci: Loci, path: Path, threads: int = 1) -> None:
    columns = {name: getattr(loci, name) for name in ("logr", "logor", *EXTRAS)}
    columns |= {name: getattr(loci.reads, name, None) for name in READS}
    present = {name: values for name, values in columns.items() if values is not None}
    header = "\t".join(["chrom", "pos", *present]) + "\n"
    write_bytes(path, chain([header.encode()], site_rows(loci.sites, list(present.values()), threads)))
