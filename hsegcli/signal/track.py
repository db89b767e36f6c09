"""Observations with their biases taken out and their noise measured: what the default model is fitted to."""

from dataclasses import dataclass

import numpy as np

from hsegcli.blockwise import lazy
from hsegcli.data import Floats, Ints
from hsegcli.runs import run_means, sampled_quantile
from hsegcli.signal.alleles import Alleles
from hsegcli.signal.bias import Trend, fit_bias
from hsegcli.signal.noise import Waves, measure_waves, total_variance, without_outliers
from hsegcli.signal.observations import Observations


@dataclass(frozen=True, kw_only=True)
class Track:
    observations: Observations
    alleles: Alleles
    logr: Floats
    robust: Floats  # the same without outliers
    weights: Floats
    waves: Waves

    @property
    def logr_noise(self) -> float:
        """The standard deviation of a typical observation."""
        return float(np.sqrt(self.waves.white / sampled_quantile(self.weights)))

    def noise_factor(self, logr: Floats) -> Floats:
        """How much noisier than at the tumour's mean an observation is at this level."""
        return 1 + self.observations.tumor_noise_share * (np.exp2(-logr.clip(-5, 2)) - 1)

    @property
    def drift(self) -> Floats:
        """For each stretch: the further variance of its level that a panel of normals shows."""
        assay, stretches = self.observations.assay, self.observations.stretches
        return np.array([assay.drift.get(stretch.name, 0.0) if assay else 0.0 for stretch in stretches])

    def fragility(self, edges: Ints) -> Floats:
        """For each run: 1 without a panel of normals, and less where its normals are steady."""
        if (assay := self.observations.assay) is None:
            return np.ones(len(edges) - 1, np.float32)
        return (assay.fragility * run_means(assay.variance, edges)).clip(assay.fragility, 1).astype(np.float32)

    def white_in_mean(self, mean: Floats, weight: Floats) -> Floats:
        """The variance that white noise leaves in a weighted mean."""
        return self.waves.white * self.noise_factor(mean) / weight


def depth_bias(observations: Observations, trends: list[Trend], edges: Ints) -> Floats:
    def weights_at(rows: slice | Ints) -> Floats:
        return 1 / observations.counting[rows].clip(min=0.01)

    directions = observations.assay.directions if observations.assay else None
    return fit_bias(trends, lazy(observations.logr), weights_at, edges, directions)


def measure(observations: Observations, alleles: Alleles, bias: Floats, edges: Ints) -> Track:
    """`edges` are of runs that each have one level."""
    logr = observations.logr - bias
    del bias
    variance = total_variance(logr, observations.counting)
    assay = observations.assay
    if assay is not None:
        variance *= assay.variance
    robust = without_outliers(logr, variance, keep_pairs=assay is not None and assay.fragility < 1)
    weights = np.reciprocal(variance, out=variance)
    waves = measure_waves(robust, weights, edges)
    return Track(observations=observations, alleles=alleles, logr=logr, robust=robust, weights=weights, waves=waves)
