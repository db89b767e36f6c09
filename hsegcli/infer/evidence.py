"""What each segment says about its state, in a form where one purity and ploidy cost microseconds."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hsegcli.data import Columns, Floats, Ints
from hsegcli.model.alleles import ANGLES, angle_of, minor_of, tempering
from hsegcli.model.lattice import FRACTIONS, Lattice
from hsegcli.model.mixture import Mixture
from hsegcli.runs import run_of, run_sums
from hsegcli.signal.noise import Waves
from hsegcli.signal.observations import Observations

FINE = 8  # points between two of ANGLES
NO_DNA = 0.7  # copies a cell below which allele fractions are mostly noise
WIDENING = 0.15
SHORT = 3e6  # bases, below which segments are mostly focal events and artefacts
IMPOSSIBLE = 1e-3
BLUR = 0.33  # of the step between two FRACTIONS: the least that leaves no gap between them
GENE = 20  # observations in a large gene
USUAL_TOLERANCE = 0.006
HOMOZYGOUS_RUN_COST = 6.0  # minus the log of the chance that a given short segment is an inherited run
USUAL_HOMOZYGOUS_RUN = 2e6  # bases; inherited runs longer than this grow rare quickly


def _widened(tolerance: Any, angle: Floats) -> Floats:
    """Errors in an allele fraction count for more as it nears 0."""
    widened: Floats = tolerance * np.sqrt(1 + (angle / WIDENING) ** 2)
    return widened


@dataclass(frozen=True, kw_only=True)
class Calibrated:
    """Observations with GC taken out and their noise measured."""

    observations: Observations
    logr: Floats
    robust: Floats  # without outliers
    weights: Floats
    waves: Waves
    balanced_angle: float = 0.0  # what balance looks like

    def noise_factor(self, logr: Floats) -> Floats:
        """How much noisier than at the tumour's mean an observation is at this level."""
        factor: Floats = 1 + self.observations.tumor_noise_share * (np.exp2(-logr.clip(-5, 2)) - 1)
        return factor

    def variance_of_mean(self, mean: Floats, weight: Floats, rows: Floats) -> Floats:
        return self.waves.of_mean(weight / self.noise_factor(mean), rows)


@dataclass(frozen=True, kw_only=True)
class Evidence(Columns):
    """One row a segment. Likelihoods have the segments as their last axis, and the states before it."""

    stretch: Ints
    rows: Ints
    length: Floats  # bases
    room: Floats  # bases that the event is likely to span, given the gaps on either side
    logr: Floats
    variance: Floats
    curves: Floats  # log-likelihood of each fine angle, less the best
    minor_fraction: Floats  # at the best
    information: Floats
    local_variance: Floats  # of the angle: SNPs of one gene can share a paralogue
    any_angle: Floats  # log-likelihood of an unknown imbalance
    homozygous_run: Floats  # log-likelihood of an inherited run of homozygosity, with its prior
    run_rarity: Floats  # the part of that prior that is due to its length

    def doubting_homozygosity(self) -> Self:
        """Where normal cells would show a lost allele's bands, a run without them is inherited however long it is."""
        return replace(self, homozygous_run=self.homozygous_run + self.run_rarity)

    def depth(self, mixture: Mixture, total: Any, germline: int = 2, blur: Any = 0.0) -> Floats:
        level, spread = mixture.logr(total, germline), mixture.logr_variance(total, germline) + blur**2
        variance = spread.astype(np.float32) + self.variance
        logr = np.maximum(self.logr, np.float32(mixture.floor()))
        loglik: Floats = -0.5 * ((level.astype(np.float32) - logr) ** 2 / variance + np.log(2 * np.pi * variance))
        return loglik

    def allelic(self, mixture: Mixture, major: Floats | Ints, minor: Floats | Ints, blur: Any = 0.0) -> Floats:
        angle = angle_of(mixture.minor_fraction(major, minor))
        place = (angle[..., 0] * (FINE / ANGLES[1])).clip(0, self.curves.shape[1] - 1.001)
        index, by_angle = place.astype(int), self.curves.T
        curve = by_angle[index]
        curve += (place - index).astype(np.float32)[..., None] * (by_angle[index + 1] - curve)
        tolerance = np.hypot(_widened(mixture.allelic_tolerance, angle), blur).astype(np.float32)
        power = tempering(self.information, np.sqrt(tolerance**2 + self.local_variance))
        loglik = np.maximum(power * curve + 0.5 * np.log(power), self.homozygous_run)
        empty = mixture.purity * (major + minor - 2) + 2 < NO_DNA
        return np.where(empty, np.maximum(loglik, self.any_angle), loglik) if empty.any() else loglik

    @property
    def shortness(self) -> Floats:
        return 1 / (1 + self.length / SHORT)

    def stray(self, mixture: Mixture, power: float = 1.0) -> Floats:
        """The likelihood of no state. A long segment cannot hold less of an allele than the normal cells do."""
        copies = np.exp2(self.logr / mixture.compression.astype(np.float32)) * mixture.psi.astype(np.float32)
        possible = copies * self.minor_fraction > (0.85 - mixture.purity).astype(np.float32)
        floor = np.maximum(self.shortness**2, IMPOSSIBLE).astype(np.float32)
        stray: Floats = (np.maximum(possible, floor) * (0.5 * np.exp(self.any_angle)) ** power)[..., 0, :]
        return stray

    def clonal(self, mixture: Mixture, lattice: Lattice, germline: int = 2) -> Floats:
        major, minor = lattice.copies.T[:, :, None]
        return self.depth(mixture, major + minor, germline) + self.allelic(mixture, major, minor)

    def subclonal(self, mixture: Mixture, lattice: Lattice, germline: int = 2) -> Floats:
        """Links by FRACTIONS by segments, each point blurred to meet the next."""
        major, minor = lattice.mixed().reshape(-1, 2).T[:, :, None]
        step = np.repeat(np.diff(lattice.copies[lattice.links], axis=1)[:, 0], len(FRACTIONS), axis=0)
        major_step, minor_step = step.T[:, :, None] * (FRACTIONS[1] - FRACTIONS[0]) * BLUR
        total, fractions = major + minor, mixture.minor_fraction(major + major_step, minor + minor_step)
        depth_blur = mixture.logr(total + major_step + minor_step, germline) - mixture.logr(total, germline)
        allelic_blur = angle_of(fractions) - angle_of(mixture.minor_fraction(major, minor))
        loglik = self.depth(mixture, total, germline, depth_blur) + self.allelic(mixture, major, minor, allelic_blur)
        return loglik.reshape(*loglik.shape[:-2], len(lattice.links), len(FRACTIONS), len(self.logr))


def summarise(sample: Calibrated, edges: Ints) -> Evidence:
    observations = sample.observations
    alleles, pos = observations.alleles, observations.sites.pos
    weight = run_sums(sample.weights, edges)
    mean = run_sums(sample.weights * sample.robust, edges) / weight
    stretch = run_of(edges[:-1], observations.bounds)
    variance = sample.variance_of_mean(mean, weight, np.diff(edges)) + observations.baseline_sd[stretch] ** 2
    curves = _refined(alleles.curves(edges))
    curves -= curves.max(axis=1, keepdims=True)
    balanced = round(sample.balanced_angle * FINE / ANGLES[1])
    curves[:, :balanced] = np.maximum.accumulate(curves[:, balanced::-1], axis=1)[:, :0:-1]
    length = pos[edges[1:] - 1] - pos[edges[:-1]] + 1.0
    information = alleles.precision(edges)
    best_angle = curves.argmax(axis=1) * ANGLES[1] / FINE
    power = tempering(information, _widened(USUAL_TOLERANCE, best_angle))
    any_angle = np.log(np.exp((power[:, None] * curves[:, ::2]).clip(min=-30)).mean(axis=1) * np.sqrt(power))
    covered = np.minimum(length, np.diff(edges) * length.sum() / edges[-1])  # a centromere's gap is no evidence
    run_rarity = np.log1p((covered / USUAL_HOMOZYGOUS_RUN) ** 4)
    inherited = power * curves[:, -1] + 0.5 * np.log(power) - HOMOZYGOUS_RUN_COST - run_rarity
    return Evidence(
        stretch=stretch,
        rows=np.diff(edges),
        length=length,
        room=_room(pos, edges, stretch, length) * np.maximum(np.diff(edges) / GENE, 1) ** 2,
        logr=mean.astype(np.float32),
        variance=variance.astype(np.float32),
        curves=curves.astype(np.float32, order="F"),
        minor_fraction=minor_of(best_angle).astype(np.float32),
        information=information.astype(np.float32),
        local_variance=(alleles.local_angle**2 / (1 + length / 1e6) ** 2).astype(np.float32),
        any_angle=any_angle.astype(np.float32),
        run_rarity=run_rarity.astype(np.float32),
        homozygous_run=np.where((alleles.het_prior < 1).any(), inherited, -np.inf).astype(np.float32),
    )


def _room(pos: Ints, edges: Ints, stretch: Ints, length: Floats) -> Floats:
    gaps = np.pad(np.where(np.diff(stretch) == 0, pos[edges[1:-1]] - pos[edges[1:-1] - 1], 0), 1)
    return np.where(gaps[:-1] + gaps[1:] > 0, np.sqrt(length * (length + gaps[:-1] + gaps[1:])), np.inf)


def _refined(curves: Floats) -> Floats:
    """Cubic interpolation. A curve is even about balance, and is continued as a parabola at the other end."""
    beyond = 3 * (curves[:, -1] - curves[:, -2]) + curves[:, -3]
    padded = np.column_stack([curves[:, 1], curves, beyond])
    t = np.arange(FINE) / FINE
    taps = (
        np.array([-t * (t - 1) * (t - 2), 3 * (t * t - 1) * (t - 2), -3 * (t + 1) * t * (t - 2), (t * t - 1) * t]) / 6
    )
    fine = np.einsum("sak,kt->sat", np.lib.stride_tricks.sliding_window_view(padded, 4, axis=1), taps)
    return np.column_stack([fine.reshape(len(curves), -1), curves[:, -1]])
