"""From normals to a panel: shelve them, screen them, and learn each block of targets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from hsegcli.data import Directions, Floats, Ints, Mask, Probes, Sites
from hsegcli.errors import HsegError
from hsegcli.inputs.samples import default_name, is_alignments
from hsegcli.normals.blocks import Block, blocks, targets_of
from hsegcli.normals.libraries import OUTLIER, Libraries
from hsegcli.normals.likeness import MARKS
from hsegcli.normals.panel import Normal, Panel
from hsegcli.normals.screen import FEWEST_NORMALS, depths_of, require_enough, screen
from hsegcli.normals.sexes import settle_sexes
from hsegcli.normals.shelf import Shelf, Shelved, samples_in
from hsegcli.normals.snps import SnpSums
from hsegcli.options import Options
from hsegcli.runs import sampled_quantile, thinned, to_rows

LEAST_SHARE = 0.25  # of the normals, that must have a locus
PRIOR_NORMALS = 8  # that the usual variance counts for, against a target's own
PROBE_EFFECT = 0.05  # about its standard deviation, in LRR
COMMON = 0.02  # of the normals, and two at least, that carry a common CNV
CNV_VARIANCE = 0.3  # of logR between people at a common CNV. It counts as noise, as their copies may be miscalled.


def learn_panel(sources: Sequence[Path], options: Options, scratch: Path) -> Panel:
    """The normals are kept in a hidden folder within `scratch` meanwhile."""
    for path in sources:  # before hours of counting
        if is_alignments(path) and options.vcf is None:
            raise HsegError(f"{path}: normals are counted at listed SNPs; give the tumours' catalogue as --vcf")
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".normals-", dir=scratch) as folder:
        shelf = Shelf(Path(folder))
        for path in sources:
            _shelve(path, shelf, options)
        require_enough(shelf.records)
        assert shelf.kind
        shared = shelf.sites(least=(len(shelf.normals) + 1) // 2)
        survey, libraries = screen(shelf.normals, shared, shelf.kind, shelf.records)
        x_gap = settle_sexes(survey.normals, shared) if shelf.kind == "sequencing" else None
        panel = _learn(survey.normals, shelf.sites(least=2), libraries)
    return replace(panel, normals=shelf.records, x_gap=x_gap, drift=survey.drift(libraries))


def _shelve(path: Path, shelf: Shelf, options: Options) -> None:
    """An export names its empty arrays after it has given the others."""
    samples = samples_in(path, options, shelf.folder)
    count = len(shelf.records)
    while True:
        try:
            sample = next(samples)
        except StopIteration:
            return
        except HsegError as error:
            if len(shelf.records) == count:
                raise
            shelf.records.append(Normal(name=f"part of {path.name}", file=str(path), left_out=f"failed: {error}"))
            return
        name = sample.name if isinstance(sample, Probes) else None
        shelf.add(sample, Normal(name=name or default_name(path), file=str(path)))


class _Learnt(NamedTuple):
    """Of one block. The last axis is its loci, or its targets."""

    measured: Mask
    level: Floats
    variance: Floats
    common_cnv: Mask
    directions: Ints


def _learn(normals: list[Shelved], sites: Sites, libraries: Libraries) -> Panel:
    edges = targets_of(sites, libraries.kind)
    parts = [_learn_block(block, normals, libraries) for block in blocks(normals, sites, libraries.kind)]
    learnt = _Learnt._make(np.concatenate(column, axis=-1) for column in zip(*(part[0] for part in parts), strict=True))
    snps = SnpSums._make(np.concatenate(column) for column in zip(*(part[1] for part in parts), strict=True))
    bias, paralogous = snps.mapping(len(normals))
    keep = learnt.measured
    sites = sites.take(keep)
    marked, marks = _marks(normals, sites, libraries)
    numbers, target = np.unique(to_rows(np.arange(len(edges) - 1), edges)[keep], return_inverse=True)
    return Panel(
        kind=libraries.kind,
        normals=[normal.record for normal in normals],
        sites=sites,
        target=target,
        level=learnt.level[keep],
        frequency=snps.frequency()[keep],
        bias=bias[keep],
        paralogous=paralogous[keep],
        variance=learnt.variance[numbers] / sampled_quantile(learnt.variance[numbers]),
        common_cnv=learnt.common_cnv[numbers],
        directions=np.ascontiguousarray(learnt.directions.T[numbers]),
        marked=marked,
        marks=marks,
    )


def _learn_block(block: Block, normals: list[Shelved], libraries: Libraries) -> tuple[_Learnt, SnpSums]:
    on_y = block.sites.names == ("Y",)
    found = libraries.explain(block.logr, block.target_level)
    diploid = found.known & (found.copies == 2)
    squares = np.minimum(found.residual**2 / found.variance, np.float32(OUTLIER**2)) * diploid
    variance = (squares.sum(axis=0) + PRIOR_NORMALS) / (diploid.sum(axis=0) + PRIOR_NORMALS)
    carriers = np.count_nonzero(found.known & ~diploid, axis=0)
    common_cnv = (carriers >= max(2, COMMON * len(normals))) & (not on_y)  # blood loses all of Y with age

    eligible = sum(normal.record.sex == "XY" for normal in normals) if on_y else len(normals)
    least = max(min(FEWEST_NORMALS, eligible), LEAST_SHARE * eligible, 1)
    measured = np.count_nonzero(np.isfinite(block.signal), axis=0) >= least
    to_mean, to_directions = libraries.maps
    directions = _shrunk(to_directions, found.clean, found.variance * variance + CNV_VARIANCE * common_cnv)
    level = block.level + to_rows(to_mean @ found.clean, block.edges)
    if libraries.kind == "array":  # a batch may share only part of each probe's effect
        directions = np.vstack([directions, level / PROBE_EFFECT])
    steps = np.rint(directions / Directions.STEP).clip(-127, 127).astype(np.int8)
    fraction = np.where(np.repeat(diploid, np.diff(block.edges), axis=1), block.fraction, np.float32(np.nan))
    snps = SnpSums.of(fraction, depths_of(normals, block), libraries.kind)
    return _Learnt(measured, level, variance, common_cnv, steps), snps


def _shrunk(weights: Floats, logr: Floats, noise: Floats) -> Floats:
    """Each target's part d in each direction, as d / (1 + e): its prior variance is 1, and e is its error's.

    d = Σᵢ wᵢ xᵢ over the normals, so e = Σᵢ wᵢ² noiseᵢ. The carriers of a common CNV may happen to lie along a weak
    direction, which would then put a copy or two there in a library that has much of it.
    """
    return weights @ logr / (1 + weights**2 @ noise)


def _marks(normals: list[Shelved], sites: Sites, libraries: Libraries) -> tuple[Ints, Floats]:
    marked = thinned(np.flatnonzero(sites.autosomal()), MARKS)
    chosen = np.zeros(len(sites), bool)
    chosen[marked] = True
    return marked, np.concatenate([block.signal for block in blocks(normals, sites.take(chosen), libraries.kind)], 1)
