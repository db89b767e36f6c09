"""What the loci of each segment say, in a form that knows no states and on which a hypothesis costs microseconds."""

from dataclasses import dataclass

import numpy as np

from hsegcli._runs import weighted_sums
from hsegcli.data import Columns, Floats, Ints, Mask
from hsegcli.model.constants import CONSTANTS
from hsegcli.runs import nearest, run_of
from hsegcli.signal.alleles import ANGLES
from hsegcli.signal.track import Track

SAME_LEVEL = 0.025  # of logR: the bias that two neighbours of one total may differ by
FINE = 8  # steps between two of ANGLES
FINE_ANGLES = np.linspace(0, ANGLES[-1], FINE * (len(ANGLES) - 1) + 1)


@dataclass(frozen=True, kw_only=True)
class Kin(Columns):
    """What a patient's other samples expect of each segment.

    A scale is what their copies are multiplied by in this sample. Under each, `states` has two priors over the clonal
    states and being amplified beyond them: without an event of this sample's own, and after one.
    """

    states: Floats  # by scales by those two by states
    scales: tuple[float, ...]  # the probability of each
    private_shares: tuple[float, ...]  # under each, of the genome with such an event
    subclonal: Floats  # the chance that they have a subclone there
    share: Floats  # its part of the run over which they keep one state
    changed: Floats  # how surely such a run starts with it
    kept: Floats  # and how surely none does; both are near 0 where they say little

    @property
    def prior(self) -> Floats:
        """Segments by states."""
        shares = np.array(self.private_shares)
        weights = np.array(self.scales)[:, None] * np.c_[1 - shares, shares]
        return np.tensordot(self.states, weights, ((1, 2), (0, 1)))

    @property
    def beyond_states(self) -> Floats:
        """The chance that a segment has more copies than any state, under the scale that gives it most."""
        return self.states[:, :, 0, -1].max(axis=1)


@dataclass(frozen=True, kw_only=True)
class Summaries(Columns):
    """One row a segment."""

    stretch: Ints
    rows: Ints  # observations
    length: Floats  # the bases that they cover
    logr: Floats
    noise: Floats  # the variance of that mean from white noise
    waves: Floats  # and from waves
    curves: Floats  # by FINE_ANGLES: the SNPs' likelihood, relative to its peak
    information: Floats  # the precision with which the SNPs would measure a clear imbalance
    level_kept: Mask  # whether the nearest long segment with heterozygous sites, on either side, has the same logR
    fragility: Floats  # how much of the usual variance of a drifted gene or a failed target it has
    phased: Floats | None = None  # by MINORS: the likelihood of how the SNPs lean along haplotypes that are known
    kin: Kin | None = None
    deletion_odds: Floats | None = None  # how much less likely its somatic calls are if no tumour cell has a copy
    junction: Floats | None = None  # the chance that a structural variant changes the state where it starts

    @property
    def angle(self) -> Floats:
        """The likeliest."""
        return FINE_ANGLES[self.curves.argmax(axis=1)]


def summarise(track: Track, edges: Ints) -> Summaries:
    rows = np.diff(edges)
    weight, moment = weighted_sums(track.robust, track.weights, edges)
    logr = moment / weight
    loglik = _refined(track.alleles.with_absences(track.alleles.curves(edges), edges))
    loglik -= loglik.max(axis=1, keepdims=True)
    stretch = run_of(edges[:-1], track.observations.bounds)
    noise = track.white_in_mean(logr, weight)
    waves = track.waves.in_mean(rows)
    length = track.observations.covered(edges)
    heterozygous = (loglik[:, -len(FINE_ANGLES) // 4 :].max(axis=1) < -5) & (length > CONSTANTS.longest_cnv)
    level_kept = np.zeros(len(rows), bool)
    for side in nearest(heterozygous, stretch):
        variance = noise + waves + noise[side] + waves[side] + SAME_LEVEL**2
        level_kept |= (side >= 0) & ((logr - logr[side]) ** 2 < 9 * variance)
    return Summaries(
        level_kept=level_kept,
        fragility=track.fragility(edges),
        stretch=stretch,
        rows=rows,
        length=length,
        logr=logr,
        noise=noise,
        waves=waves + track.drift[stretch],
        curves=np.exp(loglik.clip(min=-60)),
        information=track.alleles.precision(edges),
    )


def _refined(curves: Floats) -> Floats:
    """Cubic interpolation. A curve is even about balance, and is continued as a parabola at the other end."""
    beyond = 3 * (curves[:, -1] - curves[:, -2]) + curves[:, -3]
    padded = np.column_stack([curves[:, 1], curves, beyond])
    t = np.arange(FINE) / FINE
    taps = np.array([-t * (t - 1) * (t - 2), 3 * (t * t - 1) * (t - 2), -3 * (t + 1) * t * (t - 2), (t * t - 1) * t])
    fine = np.lib.stride_tricks.sliding_window_view(padded, 4, axis=1) @ (taps / 6)
    return np.column_stack([fine.reshape(len(curves), -1), curves[:, -1]])
