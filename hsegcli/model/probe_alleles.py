"""Allelic imbalance from an array's B allele frequencies."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model.alleles import ANGLES, OUTLIERS, Alleles, peak, share_rows, tilt
from hsegcli.runs import thinned, to_rows

CELLS = 101  # of BAF, centred on 0, 0.01, ... 1; the end cells also hold what the scanner's software clipped
CUTS = (np.arange(1, CELLS) - 0.5) / (CELLS - 1)
EDGE = 20  # cells at each end that homozygous probes can reach
BIASES = np.linspace(-0.3, 0.45, 6)
LOCAL_BIAS_SD = 0.06  # the dye bias changes with intensity, so each segment has its own


@dataclass(frozen=True, kw_only=True)
class ProbeAlleles(Alleles):
    """A heterozygous probe is logistic around either parent's band; homozygous ones follow their own histogram."""

    baf: Floats  # of each SNP
    snp_prior: Floats
    cell: Ints  # of each row
    homozygous: Floats  # the chance of each cell, summing to 1 on each side

    @classmethod
    def of(cls, at: Ints, baf: Floats, het_prior: Floats) -> Self:
        coded = _coded(baf, het_prior)
        return cls(at=at, baf=baf, snp_prior=het_prior, spread=0.04, homozygous=_edge_histogram(baf), **coded)

    def likelihood(self, minor: Floats) -> Floats:
        prior, homozygous = self.het_prior[:, None], self.homozygous[self.cell, None]
        het = (self._band(minor) + self._band(1 - minor))[self.cell] / 2
        likelihood: Floats = (prior * het + (1 - prior) * homozygous) * (1 - OUTLIERS) + OUTLIERS / CELLS
        return likelihood

    def _band(self, fraction: Floats) -> Floats:
        """Cells by bands. A band that nears an end becomes the homozygous one."""
        distance = np.minimum(fraction, 1 - fraction)
        scale = self.spread * np.sqrt(3) / np.pi
        below = 0.5 + 0.5 * np.tanh((CUTS[:, None] - tilt(fraction, self.bias)) / (2 * scale))
        logistic = np.diff(below, axis=0, prepend=0, append=1)
        homozygous = self.homozygous[:, None] * ((np.arange(CELLS) < CELLS // 2)[:, None] == (fraction < 0.5))
        merged = np.exp(-((distance / 0.015) ** 2))
        band: Floats = merged * homozygous + (1 - merged) * logistic
        return band

    def information(self) -> Floats:
        return np.where(self.het_prior < 1, self.het_prior / 2, 1) / self.spread**2

    def calibrated(self, edges: Ints) -> Self:
        inner = thinned(np.flatnonzero(np.abs(self.baf - 0.5) < 0.4), 150_000)  # homozygous probes add only time
        raw, snp_edges = self.only(inner), np.searchsorted(self.at, edges)
        scores = np.array([replace(raw, bias=float(bias)).evidence(edges) for bias in BIASES])
        overall = float(peak(BIASES, scores.sum(axis=1)))
        local = peak(BIASES, scores - 0.5 * ((BIASES[:, None] - overall) / LOCAL_BIAS_SD) ** 2)
        baf = tilt(self.baf, to_rows(-local.astype(np.float32), snp_edges))
        far_from_ends = to_rows(ANGLES[self.curves(edges).argmax(axis=1)] < 0.2, snp_edges)
        homozygous = _edge_histogram(baf[far_from_ends] if far_from_ends.sum() > 1000 else baf)
        centred = replace(self, removed_bias=overall, homozygous=homozygous, **_coded(baf, self.snp_prior))
        return replace(centred, spread=centred.only(inner).best_spread(edges, 0.02, 0.1))


def _cells(baf: Floats) -> Ints:
    return (baf * (CELLS - 1) + 0.5).astype(np.int32)


def _coded(baf: Floats, het_prior: Floats) -> dict[str, Any]:
    cells = _cells(baf)
    rows, (cell, het_prior) = share_rows(cells * 6 + (het_prior * 5.99).astype(np.int32), cells, het_prior)
    return {"rows": rows, "cell": cell.round().astype(np.int32), "het_prior": het_prior}


def _edge_histogram(baf: Floats) -> Floats:
    counts = np.bincount(_cells(baf), minlength=CELLS) + 0.1
    low, high = counts[:EDGE], counts[-EDGE:]
    return np.concatenate([low / low.sum(), np.zeros(CELLS - 2 * EDGE), high / high.sum()])
