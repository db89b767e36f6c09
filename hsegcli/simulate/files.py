"""A simulated sample in the formats that the commands read."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.data import Counts, Floats, Loci, Probes, Sites
from hsegcli.options import Sex
from hsegcli.outputs.columns import CHUNK, Labels, chromosome_labels, format_rows
from hsegcli.outputs.logr import write_logr
from hsegcli.results.tables import write_germline, write_segments
from hsegcli.simulate.study import Simulated
from hsegcli.text import write_bytes

_REPORT_HEADER = """[Header]
BSGT Version\tsimulated by hsegcli
Num SNPs\t{}
Num Samples\t1
[Data]
SNP Name\tSample ID\tChr\tPosition\tLog R Ratio\tB Allele Freq
"""


def write_truth(simulated: Simulated[Any], sex: Sex, out: Path, name: str) -> None:
    write_segments(simulated.truth, sex, out / f"{name}.truth.tsv")
    if simulated.germline:
        write_germline(simulated.germline, out / f"{name}.truth.germline.tsv")
    else:
        (out / f"{name}.truth.germline.tsv").unlink(missing_ok=True)
    figures: dict[str, Any] = {"purity": simulated.purity, "ploidy": simulated.ploidy, **simulated.parameters}
    figures |= {key: value for key in ("clones", "paralogues") if (value := getattr(simulated, key))}
    write_bytes(out / f"{name}.truth.json", [msgspec.json.format(msgspec.json.encode(figures)), b"\n"])


def write_inputs(simulated: Simulated[Any], out: Path, name: str) -> dict[str, Path]:
    """The files by the option of `call` that takes them; `input` is its argument."""
    sample = simulated.sample
    files: dict[str, Path] = {}
    if isinstance(sample, Loci):
        write_logr(sample, files.setdefault("input", out / f"{name}.logr.tsv"))
    elif isinstance(sample, Counts):
        write_counts([sample], files.setdefault("input", out / f"{name}.csv.gz"))
    elif isinstance(sample, Probes):
        _write_report(sample.sites, name, sample.lrr, sample.baf, files.setdefault("input", out / f"{name}.txt"))
        if sample.normal_lrr is not None and sample.normal_baf is not None:
            path = files.setdefault("normal", out / f"{name}.normal.txt")
            _write_report(sample.sites, f"{name}-normal", sample.normal_lrr, sample.normal_baf, path)
    if simulated.frequency is not None:
        frequency = np.nan_to_num(simulated.frequency, nan=2)
        _write_markers(sample.sites, "PFB", frequency, files.setdefault("pfb", out / f"{name}.pfb.gz"))
    if simulated.gc is not None:
        percent = (100 * simulated.gc).round(1)
        _write_markers(sample.sites, "GC", percent, files.setdefault("gc", out / f"{name}.gcmodel.gz"))
    return files


def _rows(sites: Sites, columns: Sequence[str | NDArray[Any]]) -> Iterator[bytes]:
    """A column is an array, a constant, or `{chrom}` or `{name}` for each site's own."""
    for first in range(0, len(sites), CHUNK):
        rows = slice(first, min(first + CHUNK, len(sites)))
        yield format_rows([_text(sites, rows, item) if isinstance(item, str) else item[rows] for item in columns])


def _text(sites: Sites, rows: slice, column: str) -> Labels:
    size = rows.stop - rows.start
    if column == "{name}":
        return Labels([f"snp{index + 1}" for index in range(rows.start, rows.stop)], np.arange(size))
    return chromosome_labels(sites, rows) if column == "{chrom}" else Labels([column], np.zeros(size, np.int32))


def write_counts(tumours: Sequence[Counts], path: Path) -> None:
    """snp-pileup's table: the first one's normal, and then each tumour."""
    sites, first = tumours[0].sites, tumours[0].reads
    assert first.normal_ref is not None and first.normal_alt is not None
    files = [(first.normal_ref, first.normal_alt), *((one.reads.tumor_ref, one.reads.tumor_alt) for one in tumours)]
    names = [f"File{number + 1}{kind}" for number in range(len(files)) for kind in "RAED"]
    header = ",".join(["Chromosome,Position,Ref,Alt", *names]) + "\n"
    columns: list[str | NDArray[Any]] = ["{chrom}", sites.pos, "A", "G"]
    for ref, alt in files:
        columns += [ref, alt, "0", "0"]
    write_bytes(path, chain([header.encode()], (chunk.replace(b"\t", b",") for chunk in _rows(sites, columns))))


def _write_report(sites: Sites, name: str, lrr: Floats, baf: Floats, path: Path) -> None:
    rows = (
        chunk.replace(b"\tNA\n", b"\tNaN\n") for chunk in _rows(sites, ["{name}", name, "{chrom}", sites.pos, lrr, baf])
    )
    write_bytes(path, chain([_REPORT_HEADER.format(len(sites)).encode()], rows))


def _write_markers(sites: Sites, title: str, values: Floats, path: Path) -> None:
    header = f"Name\tChr\tPosition\t{title}\n".encode()
    write_bytes(path, chain([header], _rows(sites, ["{name}", "{chrom}", sites.pos, values])))
