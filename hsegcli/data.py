"""What the readers give and the fits take: columns of values on sorted sites."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.chromosomes import canonical, is_autosome

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.signedinteger[Any]]
type Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sites:
    """Distinct positions in genome order. Chromosome `names[i]` has rows `bounds[i]` to `bounds[i + 1]`: never none."""

    names: tuple[str, ...]  # as the input spells them, in natural order
    bounds: Ints
    pos: Ints  # int32, 1-based

    def __len__(self) -> int:
        return len(self.pos)

    def chromosomes(self) -> Iterator[tuple[str, slice]]:
        for index, name in enumerate(self.names):
            yield name, slice(int(self.bounds[index]), int(self.bounds[index + 1]))

    def by_name(self) -> dict[str, slice]:
        """Each chromosome's rows, under its canonical name."""
        return {canonical(name): rows for name, rows in self.chromosomes()}

    def ends(self) -> dict[str, int]:
        """Each chromosome's last position."""
        return {name: int(self.pos[rows.stop - 1]) for name, rows in self.chromosomes()}

    def chromosome_of(self, rows: Any) -> Ints:
        """For each row, its chromosome's place in `names`."""
        return np.searchsorted(self.bounds, rows, "right") - 1

    def names_at(self, rows: Any) -> list[str]:
        return [self.names[number] for number in self.chromosome_of(rows).tolist()]

    def around(self, row: int) -> slice:
        """The rows of the chromosome that has this one."""
        number = self.chromosome_of(row)
        return slice(int(self.bounds[number]), int(self.bounds[number + 1]))

    def gaps(self, least: int) -> Ints:
        """From the site before. A chromosome's first site has `least`, as a rule."""
        gaps = np.zeros(len(self.pos), np.int32)
        np.subtract(self.pos[1:], self.pos[:-1], out=gaps[1:])
        return gaps.clip(min=least, out=gaps)

    def autosomal(self) -> Mask:
        return self.spread([is_autosome(name) for name in self.names])

    def spread(self, values: Any) -> NDArray[Any]:
        """One value a chromosome to one value a site."""
        return np.repeat(values, np.diff(self.bounds))

    def take(self, keep: Mask | slice) -> Sites:
        if isinstance(keep, slice):
            sizes = np.diff(self.bounds.clip(keep.start, keep.stop))
        else:
            sizes = np.array([np.count_nonzero(keep[rows]) for _, rows in self.chromosomes()], np.int64)
        names = tuple(name for name, size in zip(self.names, sizes, strict=True) if size)
        return Sites(names, np.concatenate([[0], np.cumsum(sizes[sizes > 0])]), self.pos[keep])


class Tally(NamedTuple):
    """How many rows a file had, and how many were dropped for each reason."""

    read: int
    dropped: dict[str, int]

    def plus(self, reason: str, count: int) -> Tally:
        return Tally(self.read, {**self.dropped, reason: self.dropped.get(reason, 0) + count}) if count else self


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Parallel arrays with one row a site."""

    def take(self, keep: Any, last_use: bool = False) -> Self:
        """`keep` is a mask or a slice, or row numbers where there are no sites.

        On its `last_use`, the table lets go of each column once it is copied, so that a genome is not held twice.
        """
        kept: dict[str, Any] = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if last_use:
                del vars(self)[field.name]
            if isinstance(value, np.ndarray):
                value = value[keep]
            elif isinstance(value, Sites):
                value = value.take(keep)
            elif isinstance(value, Columns):
                value = value.take(keep, last_use)
            kept[field.name] = value
        return type(self)(**kept)


@dataclass(frozen=True, kw_only=True)
class Directions(Columns):
    """The ways in which the libraries of an assay differ. They stay in the panel's own small form, as they are many."""

    STEP = 1 / 8  # of a direction's standard deviation

    target: Ints  # of each row
    table: tuple[Ints]  # targets by directions, in steps; wrapped, as it has no row for each site

    def at(self, rows: Ints) -> Floats:
        """Directions by these rows."""
        return self.table[0][self.target[rows]].T * np.float32(self.STEP)

    def combined(self, slopes: Floats) -> Floats:
        """At every row."""
        (table,), slopes = self.table, (slopes * self.STEP).astype(np.float32)
        return np.concatenate([part @ slopes for part in np.array_split(table, len(table) // 8192 + 1)])[self.target]


@dataclass(frozen=True, kw_only=True)
class Assay(Columns):
    """What a panel of normals knows of the noise in depth."""

    directions: Directions
    variance: Floats  # as a multiple of the usual one at that depth
    fragility: float  # the share that it leaves of inherited CNVs, and of drifted genes' and failed targets' variance
    drift: dict[str, float]  # the variance of a whole chromosome's level, where that is more than usual
    male_shift: float  # how much higher than half of two copies a man's X lies
    knows_sex: bool  # whether it has normals of the patient's sex, so that X's level is sure


@dataclass(frozen=True, kw_only=True)
class Sample(Columns):
    """Columns are int32 or float32, with NaN where a value is missing."""

    sites: Sites
    tally: Tally
    gc: Floats | None = None  # a fraction
    frequency: Floats | None = None  # of the alt or B allele in the population
    phase: Ints | None = None  # the number of a SNP's phase set, negative if alt is on its second haplotype; or 0
    folded: bool = False  # whether the input gave only the larger allele's share, so that ref and alt are made up
    assay: Assay | None = None  # once a panel has supplied the depth of two copies
    settings: Any = ()  # the names and values of the options that have acted on it; see stages.py

    def drop(self, unwanted: Mask, reason: str, last_use: bool = False) -> Self:
        return self.drop_each({reason: unwanted}, last_use)

    def drop_each(self, unwanted: dict[str, Mask], last_use: bool = False) -> Self:
        """By reasons, of which no row has two."""
        tally, kept = self.tally, np.ones(len(self.sites), bool)
        for reason, rows in unwanted.items():
            tally = tally.plus(reason, int(np.count_nonzero(rows)))
            kept &= ~rows
        return self if kept.all() else replace(self.take(kept, last_use), tally=tally)


@dataclass(frozen=True, kw_only=True)
class Reads(Columns):
    """Read counts. With neither the normal's counts nor `het`, the sample is tumour-only."""

    tumor_ref: Ints
    tumor_alt: Ints
    normal_ref: Ints | None = None
    normal_alt: Ints | None = None
    tumor_depth: Ints | None = None  # where it is not ref + alt
    reference_depth: Ints | None = None  # what the tumour's depth is compared with, where that is not the normal's
    het: Mask | None = None  # the normal's genotype, from formats that lack its counts


def tumor_depth(reads: Reads) -> Ints:
    return reads.tumor_ref + reads.tumor_alt if reads.tumor_depth is None else reads.tumor_depth


def has_reference(reads: Reads) -> bool:
    """Whether there is a depth to compare the tumour's with."""
    return reads.reference_depth is not None or reads.normal_ref is not None


def reference_depth(reads: Reads) -> Ints | None:
    if reads.reference_depth is None and reads.normal_ref is not None and reads.normal_alt is not None:
        return reads.normal_ref + reads.normal_alt
    return reads.reference_depth


def has_own_normal(reads: Reads) -> bool:
    no_rows = reads.take(slice(0))
    return normal_depth(no_rows) is not None


def normal_depth(reads: Reads) -> Ints | None:
    """Of the patient's own normal."""
    if reads.normal_ref is not None and reads.normal_alt is not None:
        return reads.normal_ref + reads.normal_alt
    return None if reads.het is None else reads.reference_depth


@dataclass(frozen=True, kw_only=True)
class Counts(Sample):
    reads: Reads


@dataclass(frozen=True, kw_only=True)
class Loci(Sample):
    """A logR table."""

    logr: Floats  # finite
    logor: Floats  # NaN where homozygous
    logr_var: Floats | None = None
    logor_var: Floats | None = None
    reads: Reads | None = None


@dataclass(frozen=True, kw_only=True)
class Probes(Sample):
    """One sample of a SNP array."""

    name: str | None  # as the export gives it
    lrr: Floats  # finite
    baf: Floats  # NaN where missing, and on intensity-only probes
    normal_lrr: Floats | None = None
    normal_baf: Floats | None = None


type AnySample = Counts | Loci | Probes
