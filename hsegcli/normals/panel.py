"""What a panel of normals holds, and its file: numpy's zip of plain arrays, with a header in JSON."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile, is_zipfile

import msgspec
import numpy as np
from numpy.lib.npyio import NpzFile
lazy from numpy.typing import NDArray

from hsegcli import __version__
from hsegcli.data import Floats, Ints, Mask, Sites
from hsegcli.errors import HsegError
from hsegcli.files import replacing
from hsegcli.options import Sex

FORMAT_VERSION = 1
Kind = Literal["sequencing", "array"]


class Normal(msgspec.Struct, kw_only=True):
    """The record of one normal. Noise is the standard deviation of a target's logR."""

    name: str
    file: str
    sex: Sex | None = None
    depth: float | None = None  # reads at its typical locus
    noise_before: float | None = None  # of an array as it is, or of reads against a pool of the others
    noise_after: float | None = None  # against the other normals' mean and directions
    left_out: str | None = None  # the reason


class _Version(msgspec.Struct):
    format_version: int


class _Header(_Version):
    version: str  # of hsegcli
    kind: Kind
    chromosomes: tuple[str, ...]
    normals: list[Normal]
    x_gap: float | None
    drift: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Panel:
    """A target is a run of loci that share reads, or one probe.

    In the file, `header` is JSON with `format_version`, `version`, `chromosomes` and the first four fields. `sites` is
    stored as `pos`, and as `bounds`: each chromosome's first locus, and last their number. The rest are arrays.
    """

    kind: Kind
    normals: list[Normal]
    x_gap: float | None = None  # the log2 depth of a woman's X over a man's, where there are both
    drift: dict[str, float] = field(default_factory=dict)  # the variance of each autosome's level, beyond the usual
    sites: Sites
    # For each locus
    target: Ints
    level: Floats  # the log2 depth or LRR of two copies, against the typical locus
    frequency: Floats  # of the alt or B allele; NaN where unknown
    bias: Floats  # log odds in favour of that allele, beyond those of the usual SNP
    paralogous: Mask
    # For each target
    variance: Floats  # as a multiple of the usual target's of that depth
    common_cnv: Mask
    directions: Ints  # targets by directions, in steps of `Directions.STEP`
    # To know a normal again
    marked: Ints  # some loci
    marks: Floats  # used normals by those loci: their log2 depth or LRR

    @property
    def used(self) -> list[Normal]:
        return [normal for normal in self.normals if not normal.left_out]

    def account(self) -> list[str]:
        used = self.used
        sexes = Counter(normal.sex or "of unknown sex" for normal in used)
        before, after = np.median(np.array([(normal.noise_before, normal.noise_after) for normal in used]), axis=0)
        cnvs = np.count_nonzero(np.diff(self.common_cnv, prepend=False) & self.common_cnv)
        return [
            f"{len(used)} of {len(self.normals)} normals used: "
            + ", ".join(f"{count} {sex}" for sex, count in sorted(sexes.items())),
            f"{len(self.sites):,} loci in {len(self.variance):,} targets; {np.count_nonzero(self.bias):,} SNPs with a "
            f"measured bias, {np.count_nonzero(self.paralogous):,} in paralogues; {cnvs:,} common CNVs",
            f"Typical noise: {before:.3f} before, and {after:.3f} after {self.directions.shape[1]} directions",
        ]


_TYPES: dict[str, Any] = {
    "target": np.int32,
    "level": np.float32,
    "frequency": np.float32,
    "bias": np.float32,
    "paralogous": np.bool_,
    "variance": np.float32,
    "common_cnv": np.bool_,
    "directions": np.int8,
    "marked": np.int32,
    "marks": np.float16,
}


def require_replaceable(path: Path) -> None:
    """In `-o normals/*`, the first normal would be the output."""
    if path.exists() and not (path.is_file() and (is_zipfile(path) or not path.stat().st_size)):
        raise HsegError(f"{path}: this exists and is not a panel of normals; change -o, or remove it")


def write_panel(panel: Panel, path: Path) -> None:
    header = _Header(
        FORMAT_VERSION, __version__, panel.kind, panel.sites.names, panel.normals, panel.x_gap, panel.drift
    )
    arrays: dict[str, Any] = {name: np.asarray(getattr(panel, name), kind) for name, kind in _TYPES.items()}
    text = np.frombuffer(msgspec.json.encode(header), np.uint8)
    with replacing(path) as aside, aside.open("wb") as file:
        np.savez(file, header=text, bounds=panel.sites.bounds, pos=panel.sites.pos, **arrays)


def read_panel(path: Path | str) -> Panel:
    try:
        with Path(path).open("rb") as file, NpzFile(file, allow_pickle=False) as stored:
            return _unpacked(stored, path)
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, msgspec.DecodeError) as error:
        raise HsegError(f"{path}: not a panel of normals, or a damaged one; make it with hsegcli pon") from error


def _unpacked(stored: NpzFile, path: Path | str) -> Panel:
    text = stored["header"].tobytes()
    if (version := msgspec.json.decode(text, type=_Version).format_version) != FORMAT_VERSION:
        raise HsegError(f"{path}: this panel has format {version}, and this hsegcli reads {FORMAT_VERSION}; upgrade")
    header = msgspec.json.decode(text, type=_Header)
    sites = Sites(header.chromosomes, stored["bounds"], stored["pos"])
    arrays: dict[str, NDArray[Any]] = {
        name: stored[name].astype(kind, casting="equiv", copy=False) for name, kind in _TYPES.items()
    }
    panel = Panel(
        kind=header.kind, normals=header.normals, x_gap=header.x_gap, drift=header.drift, sites=sites, **arrays
    )
    if not _is_consistent(panel):
        raise ValueError("the arrays do not fit one another")
    return panel


def _is_consistent(panel: Panel) -> bool:
    loci, targets = len(panel.sites), len(panel.variance)
    by_locus = (panel.target, panel.level, panel.frequency, panel.bias, panel.paralogous)
    return (
        all(column.shape == (loci,) for column in by_locus)
        and panel.sites.bounds[len(panel.sites.names) :].tolist() == [loci]
        and panel.common_cnv.shape == panel.directions.shape[:-1] == (panel.target.max() + 1,) == (targets,)
        and panel.marks.shape == (len(panel.used), len(panel.marked))
        and bool(np.isfinite(panel.level).all() and (panel.variance > 0).all())
    )
