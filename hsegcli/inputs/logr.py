"""logR tables: chrom, pos and logr; logor, unless depth is all there is; and any of those that `outputs.logr` adds."""

from dataclasses import fields

import numpy as np

from hsegcli.data import Loci, Reads, Tally
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.counts import MAX_READS
from hsegcli.inputs.coverage import NO_READS_IN_REGION, without_depth
from hsegcli.inputs.sites import arrange, drop_rows, site_columns
from hsegcli.inputs.table import Table
from hsegcli.options import Options

LOGR = ("logr", "cnlr")  # the second names are FACETS'
LOGOR = ("logor", "valor")
MAX_SIGNAL = 100  # of a logarithm: anything beyond has lost its decimal mark
EXTRAS = {"logr_var": 1e6, "logor_var": 1e6, "gc": 100, "frequency": 1}  # and the greatest value of each
READS = tuple(field.name for field in fields(Reads))


def read_logr(table: Table, options: Options) -> Loci:
    reader = Reader(table, _columns(table), options.threads)
    arrays = reader.read()
    tally = drop_unmeasured(arrays, Tally(len(arrays["pos"]), {}), "logr")
    arrays.setdefault("logor", np.full_like(arrays["logr"], np.nan))
    tally = drop_rows(arrays, tally, np.isinf(arrays["logor"]), "infinite_logor")
    sites, tally = arrange(table.path, reader.labels["chrom"], arrays, tally, lambda rows: [np.isnan(rows["logor"])])
    if "het" in arrays:
        arrays["het"] = arrays["het"] > 0
    if "gc" in arrays and (arrays["gc"] > 1).any():
        arrays["gc"] /= 100
    counts = {name: arrays.pop(name) for name in READS if name in arrays}
    loci = Loci(sites=sites, tally=tally, reads=Reads(**counts) if counts else None, folded=False, assay=None, **arrays)
    return loci.drop(without_depth(sites, loci.logr), NO_READS_IN_REGION)


def drop_unmeasured(arrays: Arrays, tally: Tally, signal: str) -> Tally:
    tally = drop_rows(arrays, tally, np.isnan(arrays[signal]), f"missing_{signal}")
    return drop_rows(arrays, tally, np.isinf(arrays[signal]), f"infinite_{signal}")


def _columns(table: Table) -> dict[str, Column]:
    columns = site_columns(table)
    columns["logr"] = Column(table.require(*LOGR), "real", -MAX_SIGNAL, MAX_SIGNAL)
    if table.find(*LOGOR, "logor_var") is not None:
        columns["logor"] = Column(table.require(*LOGOR), "real", -MAX_SIGNAL, MAX_SIGNAL)
    for name, high in EXTRAS.items():
        if (at := table.find(name)) is not None:
            columns[name] = Column(at, "real", 0, high)
    if table.find("tumor_ref", "tumor_alt") is not None:
        for name in READS:
            if table.find(name, name.replace("_ref", "_alt"), name.replace("_alt", "_ref")) is not None:
                columns[name] = Column(table.require(name), "whole", high=MAX_READS)
    return columns
