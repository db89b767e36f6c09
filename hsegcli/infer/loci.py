"""The hidden Markov model over all observations. It proposes and places breaks, and gives each locus's posteriors."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.junctions import Junctions
from hsegcli.model.chain import Chain, Emission, Redraw, student_t
from hsegcli.parallel import thread_map
from hsegcli.runs import run_edges, sampled_quantile, thinned
from hsegcli.signal.alleles import ANGLES, minor_of, share_rows
from hsegcli.signal.observations import MOST_LOG2_GAP
from hsegcli.signal.track import Track

FREEDOM = 7  # of the t that an observation's logR follows
T_CONSTANT = -0.9545  # log of that density at 0
T_SCALE = 0.85  # its squared scale, over the variance that the median of its squares suggests
LOGR_LIMITS = -4.0, 8.0  # beyond these, all logR means the same
DISTANCES = np.exp2(np.arange(MOST_LOG2_GAP + 1) + 0.5)  # one for each whole log2 of a gap
LONGEST_WAVE = 30  # observations; a longer wave hardly moves a break
BREAK_REACH = 2000  # observations


class Signals(NamedTuple):
    """What each state of the chain looks like, and how common it is."""

    logr: Floats
    spread: Floats  # of that level, beyond an observation's own noise
    minor: Floats  # the minor-allele fraction; NaN for any
    prior: Floats


class LocusModel:
    def __init__(
        self, track: Track, logr: Floats, states: Signals, segment_length: float, junctions: Junctions | None = None
    ) -> None:
        self.bounds = track.observations.bounds
        self.white_share = _white_share(track)
        self.track = track
        self.depth_rows, self.depth_means = _depth_rows(track, logr)  # rows are narrow until a chain needs them
        self.allelic_rows = np.zeros(len(logr), np.min_scalar_type(len(track.alleles.het_prior)))
        self.allelic_rows[track.alleles.at] = track.alleles.rows + 1  # of several SNPs, the last stands for all
        self._set_states(states)
        self.redraw_rows, mean_gap = track.observations.spacing
        self.redraw = _redraw(mean_gap, segment_length)
        if junctions:
            self.redraw_rows = self.redraw_rows.copy()
            self.redraw_rows[junctions.edge] += len(self.redraw)  # once, however many ends a gap holds
            self.redraw = np.append(self.redraw, self.redraw + (1 - self.redraw) * junctions.chance)

    def with_states(self, states: Signals) -> Self:
        """The two models share what they hold for each observation."""
        other = copy(self)
        other._set_states(states)
        return other

    def _set_states(self, states: Signals) -> None:
        self.initial = states.prior / states.prior.sum()
        self.depth = Emission.from_log(_depth_loglik(self.track, self.depth_means, states), self.depth_rows)
        self.allelic = Emission.from_log(_allelic_loglik(self.track, states.minor), self.allelic_rows)

    def chain(self, stretch: int) -> Chain:
        rows = slice(self.bounds[stretch], self.bounds[stretch + 1])
        redraw = np.repeat(self.redraw[:, None], len(self.initial), axis=1)
        depth = self.depth._replace(rows=self.depth.rows[rows].astype(np.int32))
        allelic = self.allelic._replace(rows=self.allelic.rows[rows].astype(np.int32))
        return Chain(depth, allelic, self.initial, Redraw(redraw, self.redraw_rows[rows].astype(np.int32)))

    def edges(self, threads: int) -> Ints:
        """Of the runs in the most probable path."""
        paths = thread_map(lambda stretch: self.chain(stretch).best_path(), range(len(self.bounds) - 1), threads)
        return run_edges(np.concatenate(paths), self.bounds)

    def centred(self, edges: Ints, states: Ints) -> Ints:
        """Each break at the median of its posterior, given the states of the runs on either side.

        Where only scattered SNPs show a break, many places are about as likely, and the likeliest is often at one end.
        """
        moved = edges.copy()
        fixed = set(self.bounds.tolist())
        for right, here in enumerate(edges.tolist()):
            if here in fixed or states[right - 1] == states[right]:
                continue
            start = max((edges[right - 1] + here) // 2 + 1, here - BREAK_REACH)
            rows = slice(start, min((here + edges[right + 1] + 1) // 2, here + BREAK_REACH))
            if start <= here < rows.stop:
                gain = self._log_emission(rows, states[right - 1]) - self._log_emission(rows, states[right])
                score = np.cumsum(gain) - gain + np.log(self.redraw[self.redraw_rows[rows]])
                mass = np.cumsum(np.exp(score - score.max()))
                moved[right] = start + np.searchsorted(mass, mass[-1] / 2)
        return moved

    def _log_emission(self, rows: slice, state: int) -> Floats:
        depth = np.log(self.depth.table[self.depth.rows[rows], state])
        return self.white_share * depth + np.log(self.allelic.table[self.allelic.rows[rows], state])


def _white_share(track: Track) -> float:
    """Of the variance of a sum of observations. Waves make depth a poorer guide to a break than its noise says."""
    white = track.logr_noise**2
    return white / (white + 2 * track.waves.variance * min(track.waves.reach, LONGEST_WAVE))


def _depth_rows(track: Track, logr: Floats) -> tuple[Ints, Floats]:
    """Observations of like value and variance share a row. Also gives the rows' means of those two."""
    low, high = LOGR_LIMITS
    least = sampled_quantile(1 / thinned(track.weights), 0.02)
    step = np.exp2(np.arange(8) / 3) * max(np.sqrt(least) / 2.5, 0.01)
    cells_a_unit = (1 / step).astype(np.float32)

    def describe(block: slice) -> tuple[Ints, list[Floats]]:
        value = logr[block].clip(low, high)
        variance = 1 / track.weights[block]
        noise_class = (np.log2(variance / np.float32(least)) * np.float32(1.5)).clip(0, 7).astype(np.int32)
        cell = ((value - np.float32(low)) * cells_a_unit.take(noise_class)).astype(np.int32)
        return cell * 8 + noise_class, [value, variance]

    rows, means = share_rows(describe, len(logr))
    return rows.astype(np.min_scalar_type(means.shape[1])), means


def _depth_loglik(track: Track, means: Floats, states: Signals) -> Floats:
    logr, variance = means.astype(np.float32)[:, :, None]
    level = states.logr.clip(*LOGR_LIMITS).astype(np.float32)
    noise = T_SCALE * track.waves.white * track.noise_factor(level)
    scale = variance * noise.astype(np.float32) + states.spread.astype(np.float32) ** 2
    return student_t((logr - level) ** 2, scale, FREEDOM, T_CONSTANT)


def _allelic_loglik(track: Track, minor: Floats) -> Floats:
    """Row 0 is for observations without a SNP."""
    alleles, known = track.alleles, np.isfinite(minor)
    table = np.ones((len(alleles.het_prior) + 1, len(minor)))
    table[1:, known] = alleles.likelihood(minor[known])
    table[1:, ~known] = alleles.likelihood(minor_of(ANGLES[::5])).mean(axis=1, keepdims=True)
    return np.log(table)


def _redraw(mean_gap: float, segment_length: float) -> Floats:
    """By distance, and by count as well: a break is likelier among a panel's crowded targets than their span says."""
    return -np.expm1(-(DISTANCES + mean_gap) / (2 * segment_length))
