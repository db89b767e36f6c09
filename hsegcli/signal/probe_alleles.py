"""Allelic imbalance from an array's B allele frequencies."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from hsegcli.data import Floats, Ints, Mask, Probes
from hsegcli.runs import even_edges, run_means, sampled_quantile, thinned, to_rows
from hsegcli.signal.alleles import ANGLES, MILD, Alleles, Blur, peak, share_rows, tilt
from hsegcli.signal.genotypes import window_shares

CELLS = 101  # of BAF, centred on 0, 0.01, ... 1; the end cells also hold what lies beyond them
CUTS = (np.arange(1, CELLS) - 0.5) / (CELLS - 1)
REACH = 40  # cells from each end that homozygous probes can lie in
BIASES = np.linspace(-0.3, 0.45, 6)
LOCAL_BIAS_SD = 0.06  # the dye bias changes with intensity, so each segment has its own
COMPRESSED = 0.06  # of the range, from which BAF is rescaled
SHAPES = (0.907, 0.0), (0.798, 0.0447)  # a and k of the distribution (1 + tanh(a (z + k z³))) / 2: logistic, and normal
LEVELS = np.array([-1.2, -0.8, -0.4, 0, 0.4])  # of the LRR around a probe
WIDTHS = np.exp2(-0.5 * LEVELS)  # of the noise, which grows as the signal falls
MOST_BALANCED = 0.15  # of the genome
OVERLAP = 0.4, 0.8  # of the spread: the angles between which two bands are more than chance, and look like one
PLACEHOLDERS = 10  # so many times more values of exactly 0 than of 1 stand for probes without a BAF


def uncompressed(baf: Floats, lrr: Floats) -> Floats:
    """BAF on a scale where homozygous probes centre on 0 and 1.

    Affymetrix's can lie near 0.12 and 0.87. Background signal puts them there, so they lie further in where LRR is low.
    """
    zeros = np.count_nonzero(baf == 0)
    if zeros > PLACEHOLDERS * np.count_nonzero(baf >= 0.99) + len(baf) // 10:
        baf = np.where(baf == 0, np.nan, baf)
    typed = thinned(np.flatnonzero(np.isfinite(baf)), 100_000)
    ends = _clusters(baf[typed])
    if ends[1] - ends[0] > 1 - COMPRESSED or not _has_homozygous(baf[typed]):
        return baf.clip(0, 1)
    level = _local_level(lrr)
    groups = np.array_split(typed[np.argsort(level[typed], kind="stable")], min(len(typed) // 2000 + 1, 12))
    levels = [level[group].mean() for group in groups]
    low, high = (
        np.interp(level, levels, end) for end in zip(*(_clusters(baf[group]) for group in groups), strict=True)
    )
    return ((baf - low) / (high - low)).clip(0, 1).astype(np.float32)


def _has_homozygous(baf: Floats) -> bool:
    """Some exports list heterozygous probes alone. Their outer bands are LOH, and never lie beside a middle one."""
    beside_middle = window_shares(np.abs(baf - 0.5) < 0.08, 200) > 0.1
    return not beside_middle.any() or bool(np.mean(np.abs(baf[beside_middle] - 0.5) > 0.25) > 0.3)


def _clusters(baf: Floats) -> tuple[float, float]:
    return _cluster(baf), 1 - _cluster(1 - baf)


def _cluster(baf: Floats) -> float:
    """Where the homozygous probes near 0 are densest: the middle of the shortest half of them."""
    near = np.sort(baf[baf < 0.33])
    half = len(near) // 2
    if len(near) < max(100, len(baf) // 6):
        return 0.0
    start = int(np.argmin(near[half : 2 * half] - near[:half]))
    return float(near[start + half // 2])


@dataclass(frozen=True, kw_only=True)
class ProbeAlleles(Alleles):
    """A heterozygous probe is logistic or normal around its band; homozygous ones follow their own histogram."""

    baf: Floats  # of each SNP
    snp_prior: Floats
    snp_level: Ints  # of the LRR around it, among LEVELS
    cell: Ints  # of each row
    level: Ints
    homozygous: Floats  # the chance of each cell, summing to 1 on each side
    shape: tuple[float, float] = SHAPES[0]

    @classmethod
    def of(cls, probes: Probes, diploid: Mask, at: Ints, het_prior: Floats, contamination: float) -> Self:
        """Of the probes `at`. The other diploid ones still show what homozygous probes look like."""
        cells = _cells(probes.baf[np.isfinite(probes.baf) & diploid])
        around = _local_level(probes.lrr)[at] - sampled_quantile(probes.lrr)
        level = np.searchsorted((LEVELS[1:] + LEVELS[:-1]) / 2, around).astype(np.int32)
        return cls(
            at=at,
            baf=probes.baf[at],
            snp_prior=het_prior,
            snp_level=level,
            spread=0.05,
            homozygous=_falling(np.bincount(cells, minlength=CELLS), REACH // 2),
            contamination=contamination,
            **_coded(probes.baf[at], het_prior, level),
        )

    def band(self, fraction: Floats) -> Floats:
        """A band that nears an end becomes the homozygous one."""
        slope, cubic = self.shape
        spreads = self.spread * WIDTHS[:, None, None]
        z = (CUTS[:, None] - tilt(fraction, self.bias)) / spreads
        below = 0.5 + 0.5 * np.tanh(slope * z * (1 + cubic * z * z))
        heterozygous = np.diff(below, axis=1, prepend=0, append=1)
        homozygous = self._widened[:, :, None] * ((np.arange(CELLS) < CELLS // 2)[:, None] == (fraction < 0.5))
        merged = np.exp(-((np.minimum(fraction, 1 - fraction) / (0.4 * spreads)) ** 2))
        by_cell: Floats = CELLS * (merged * homozygous + (1 - merged) * heterozygous)
        return by_cell[self.level, self.cell]

    @cached_property
    def _widened(self) -> Floats:
        """LEVELS by cells: the homozygous histogram."""
        reach = np.arange(CELLS // 2) + 0.5
        sides = []
        for side in (self.homozygous, self.homozygous[::-1]):
            within = np.interp(reach / WIDTHS[:, None].clip(min=1), reach, np.cumsum(side[: len(reach)]))
            sides.append(np.diff(within, prepend=0))
        return np.c_[sides[0], np.zeros(len(LEVELS)), sides[1][:, ::-1]]

    @property
    def blur(self) -> Blur:
        return Blur(self.spread, self.spread)

    def information(self) -> Floats:
        return np.where(self.het_prior < 1, self.het_prior / 2, 1) / self.spread**2

    def calibrated(self, edges: Ints) -> Self:
        if not len(self.at):
            return self
        inner = thinned(np.flatnonzero(np.abs(self.baf - 0.5) < 0.4), 150_000)  # the others add only time
        raw = self.only(inner)
        snp_edges = np.searchsorted(self.at, edges)
        scores = np.array([replace(raw, bias=float(bias)).evidence(edges) for bias in BIASES])
        overall = float(peak(BIASES, scores.sum(axis=1)))
        local = peak(BIASES, scores - 0.5 * ((BIASES[:, None] - overall) / LOCAL_BIAS_SD) ** 2)
        baf = tilt(self.baf, to_rows(-local.astype(np.float32), snp_edges))
        fitted = replace(self, removed_bias=overall, **_coded(baf, self.snp_prior, self.snp_level))
        fitted = fitted._with_own_clusters(edges)
        shaped = [replace(fitted, shape=shape) for shape in SHAPES]
        shaped = [replace(one, spread=one.only(inner).best_spread(edges, 0.02, 0.14)) for one in shaped]
        fitted = max(shaped, key=lambda one: one.only(inner).evidence(edges).sum())
        return fitted._with_balance(edges)._with_own_clusters(edges)

    def _with_balance(self, edges: Ints) -> Self:
        """Where even the genome's most balanced part shows two bands that overlap wholly, they are one wide band."""
        angles = peak(ANGLES, self.curves(edges).T).clip(0)
        precision = self.precision(edges)
        order = np.argsort(angles, kind="stable")
        least = angles[order][np.searchsorted(np.cumsum(precision[order]), MOST_BALANCED * precision.sum())]
        by_chance, overlapping = (share * self.spread for share in OVERLAP)
        if not by_chance < least < overlapping:
            return self
        return replace(self, spread=float(np.hypot(self.spread, least)))

    def _with_own_clusters(self, edges: Ints) -> Self:
        """The homozygous histogram and the share of heterozygous probes, by EM on the segments with mild imbalance."""
        if self.genotyped or self.contamination:
            return self
        likeliest = self.curves(edges).argmax(axis=1)
        snp_edges = np.searchsorted(self.at, edges)
        mild = to_rows(ANGLES[likeliest] < MILD, snp_edges)
        if np.count_nonzero(mild) < 1000:
            return self
        angle_numbers = to_rows(likeliest, snp_edges)[mild]
        counts = np.bincount(self.rows[mild] * len(ANGLES) + angle_numbers, minlength=len(self.cell) * len(ANGLES))
        counts = counts.reshape(len(self.cell), -1)
        usual = WIDTHS[self.level] <= max(1, WIDTHS[int(sampled_quantile(self.snp_level[mild]))])
        fitted = self
        for _ in range(8):
            expected = (counts * fitted._not_heterozygous[:, None] / np.exp(fitted._angle_table)).sum(axis=1)
            homozygous = _falling(np.bincount(self.cell, expected * usual, CELLS), REACH)
            het_prior = _matching_prior(fitted.het_prior, counts.sum(axis=1), 1 - expected.sum() / counts.sum())
            fitted = replace(fitted, homozygous=homozygous, het_prior=het_prior)
        return fitted


def _matching_prior(het_prior: Floats, counts: Floats | Ints, found: float) -> Floats:
    """Moves the odds so that they expect the share of heterozygous probes that was found. A side has half of those."""
    expected = np.average(het_prior / (2 - het_prior), weights=counts)
    found = np.clip(found, 0.05, 0.9)
    return tilt(het_prior, np.log(found / (1 - found) * (1 - expected) / expected)).clip(0.05, 0.95)


def _cells(baf: Floats) -> Ints:
    return (baf * (CELLS - 1) + 0.5).astype(np.int32)


def _coded(baf: Floats, het_prior: Floats, level: Ints) -> dict[str, Any]:
    def describe(probes: slice) -> tuple[Ints, list[Any]]:
        kinds = _cells(baf[probes]) * len(LEVELS) + level[probes]
        return kinds * 6 + (het_prior[probes] * 5.99).astype(np.int32), [kinds, het_prior[probes]]

    rows, (kind, mean_prior) = share_rows(describe, len(baf))
    cell, row_level = np.divmod(kind.round().astype(np.int32), len(LEVELS))
    return {"rows": rows, "cell": cell, "level": row_level, "het_prior": mean_prior}


def _local_level(lrr: Floats) -> Floats:
    windows = even_edges(np.array([0, len(lrr)]), 200)
    return to_rows(run_means(lrr, windows).astype(np.float32), windows)


def _falling(counts: Floats | Ints, reach: int) -> Floats:
    """The counts of each end as a histogram that only falls towards the middle, so that it takes in no band."""
    sides = []
    for side in (counts[:reach] + 0.1, counts[::-1][:reach] + 0.1):
        top = int(side[:5].argmax())
        side[top:] = np.minimum.accumulate(side[top:])
        sides.append(side / side.sum())
    return np.concatenate([sides[0], np.zeros(CELLS - 2 * reach), sides[1][::-1]])
