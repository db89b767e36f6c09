"""The hidden Markov model over all observations, which places breaks and finds the short events."""

from collections.abc import Iterator

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.evidence import NO_DNA, Calibrated
from hsegcli.infer.labels import Labels
from hsegcli.model.alleles import ANGLES, minor_of, share_rows
from hsegcli.model.chain import Chain, Emission, Redraw
from hsegcli.model.genome import Genome
from hsegcli.model.lattice import BANDS
from hsegcli.model.states import mixed_copies
from hsegcli.parallel import thread_map
from hsegcli.runs import quantile, run_edges, run_of, to_rows, weighted_means

DEGREES_OF_FREEDOM = 7
T_CONSTANT = -0.9545  # log of the t density at 0
T_SCALE = 0.85  # the t's squared scale, over the variance that the median of its squares suggests
DISTANCES = np.exp2(np.arange(31) + 0.5)
WAVE_SHARE = 0.3  # the wave has soaked up part of any event that the segments miss
SUBCLONE_PRIOR = 0.05  # of each of a chromosome's own states
BREAK_REACH = 2000  # observations
MAX_SUBCLONES = 12  # own states on one chromosome


class Decoder:
    """The states are the clonal ones, the amplified ones, and on each chromosome its own subclones and amplicons."""

    def __init__(self, sample: Calibrated, genome: Genome, labels: Labels) -> None:
        self.genome, self.stretches, self.loci = genome, sample.observations.stretches, sample.observations.loci
        lattice, bounds = genome.lattice, sample.observations.bounds
        self.owner = run_of(labels.edges[:-1], bounds)  # each segment's stretch
        self.subclones = np.flatnonzero((labels.cell_fraction < 1) | (labels.copies.sum(axis=1) > lattice.totals.max()))
        self.subclones = self.subclones[np.argsort(-np.diff(labels.edges)[self.subclones], kind="stable")]
        amplified = np.c_[lattice.amplified, np.zeros_like(lattice.amplified)]
        rounded = [tuple(copies) for copies in (labels.mean_copies[self.subclones] * 20).round() / 20]
        distinct = sorted(set(rounded))
        self.shared = len(lattice.copies) + len(amplified)
        self.subclone_states = self.shared + np.array([distinct.index(copies) for copies in rounded], int)
        self.copies = np.concatenate([lattice.copies, amplified, np.array(distinct).reshape(-1, 2)])
        levels = genome.logr(labels.mean_copies, labels.germline)
        self.depth_rows, values = _depth_rows(sample, labels.edges, levels, float(genome.mixture.floor()))
        self.depth = {germline: self._depth(sample, values, germline) for germline in set(labels.germline.tolist())}
        links = range(len(lattice.copies), len(lattice.copies) + BANDS * len(lattice.links))
        self.priors = {germline: np.delete(genome.prior(germline), links) for germline in self.depth}
        self.allelic = self._allelic(sample)
        self.redraw, self.redraw_rows = _redraw(sample.observations.sites.pos, genome.model.segment_length)

    def _depth(self, sample: Calibrated, values: Floats, germline: int) -> Emission:
        mixture, (logr, variance) = self.genome.mixture, values.astype(np.float32)[:, :, None]
        totals = self.copies.sum(axis=1)
        level, spread = mixture.logr(totals, germline), mixture.logr_variance(totals, germline)
        spread[len(self.genome.lattice.copies) : self.shared] += self.genome.amplification_blur() ** 2
        noise = T_SCALE * sample.waves.white * sample.noise_factor(level)
        scale = variance * noise.astype(np.float32) + spread.astype(np.float32)
        tail = np.log1p((logr - level.astype(np.float32)) ** 2 / (scale * DEGREES_OF_FREEDOM))
        return Emission.from_log(T_CONSTANT - 0.5 * np.log(scale) - (DEGREES_OF_FREEDOM + 1) / 2 * tail)

    def _allelic(self, sample: Calibrated) -> Emission:
        """Row 0 is for observations without a SNP."""
        alleles, mixture = sample.observations.alleles, self.genome.mixture
        table = alleles.likelihood(np.concatenate([mixture.minor_fraction(*self.copies.T), minor_of(ANGLES[::5])]))
        table, anything = table[:, : len(self.copies)], table[:, len(self.copies) :].mean(axis=1, keepdims=True)
        table[:, len(self.genome.lattice.copies) : self.shared] = anything
        empty = mixed_copies(self.copies.sum(axis=1), mixture.purity) < NO_DNA
        table[:, empty] = (table[:, empty] + anything) / 2
        rows = np.zeros(len(sample.logr), np.int32)
        rows[alleles.at] = alleles.rows + 1
        return Emission.from_log(np.pad(np.log(table), ((1, 0), (0, 0))), rows)

    def chain(self, index: int) -> tuple[Chain, Ints]:
        """A stretch's chain, and which of `copies` its states are."""
        rows, germline, _ = self.stretches[index]
        own = list(dict.fromkeys(self.subclone_states[self.owner[self.subclones] == index].tolist()))[:MAX_SUBCLONES]
        states = np.array([*range(self.shared), *own])
        initial = np.concatenate([self.priors[germline], np.full(len(own), SUBCLONE_PRIOR)])
        depth, allelic = self.depth[germline], self.allelic
        chain = Chain(
            Emission(depth.table.take(states, axis=1), self.depth_rows[rows], depth.log_scale),
            Emission(allelic.table.take(states, axis=1), allelic.rows[rows], allelic.log_scale),
            initial / initial.sum(),
            Redraw(np.repeat(self.redraw[:, None], len(states), axis=1), self.redraw_rows[rows]),
        )
        return chain, states

    def edges(self, threads: int) -> Ints:
        """Of the runs in the most probable path."""
        paths = thread_map(lambda index: self.chain(index)[0].best_path(), range(len(self.stretches)), threads)
        path = np.concatenate(paths)
        return run_edges(path, np.array([stretch.rows.start for stretch in self.stretches]))

    def centred_breaks(self, labels: Labels) -> Ints:
        """Each break at the median of its posterior, given the states on either side.

        Where only scattered SNPs show a break, many places are about as likely, and the likeliest is often at one end.
        """
        edges, distance = labels.edges.copy(), np.abs(labels.mean_copies[:, None] - self.copies)
        state = distance.sum(axis=2).argmin(axis=1)
        for right in np.flatnonzero(np.diff(self.owner) == 0) + 1:
            here = labels.edges[right]
            start = max((labels.edges[right - 1] + here) // 2 + 1, here - BREAK_REACH)
            rows = slice(start, min((here + labels.edges[right + 1] + 1) // 2, here + BREAK_REACH))
            if start <= here < rows.stop:
                tables = (self.depth[labels.germline[right]].table, self.depth_rows), self.allelic[:2]
                gain = sum(
                    np.log(table[index[rows], state[right - 1]] / table[index[rows], state[right]])
                    for table, index in tables
                )
                score = np.cumsum(gain) - gain + np.log(self.redraw[self.redraw_rows[rows]])
                mass = np.cumsum(np.exp(score - score.max()))
                edges[right] = start + np.searchsorted(mass, mass[-1] / 2)
        return edges

    def loglik(self, threads: int) -> float:
        return sum(thread_map(lambda index: self.chain(index)[0].loglik(), range(len(self.stretches)), threads))

    def posteriors(self, labels: Labels) -> Iterator[Floats]:
        """For each stretch, loci by clonal states and one more for the amplified ones."""
        clonal = self.genome.lattice.copies
        column = np.minimum(np.arange(len(self.copies)), len(clonal))
        named = (labels.copies[self.subclones, None] == clonal).all(axis=2)
        column[self.subclone_states] = np.where(named.any(axis=1), named.argmax(axis=1), len(clonal))
        for index, (rows, *_) in enumerate(self.stretches):
            chain, states = self.chain(index)
            found = chain.posteriors().states
            sums = [found[:, column[states] == j].sum(axis=1).astype(np.float32) for j in range(len(clonal) + 1)]
            yield to_rows(np.column_stack(sums), self.loci[rows.start : rows.stop + 1])


def _depth_rows(sample: Calibrated, edges: Ints, levels: Floats, floor: float) -> tuple[Ints, Floats]:
    """logR less its waves and each segment's offset from its state, in rows of like value and variance."""
    means = weighted_means(sample.robust, sample.weights, edges)
    wave = sample.waves.estimate(sample.robust - to_rows(means.astype(np.float32), edges), sample.weights)
    offsets = (means.clip(floor) - levels).astype(np.float32)
    logr = (sample.logr - WAVE_SHARE * wave - to_rows(offsets, edges)).clip(floor, 8)
    variance = 1 / sample.weights
    least = quantile(variance, 0.02)
    noise_class = (np.log2(variance / np.float32(least)) * np.float32(1.5)).clip(0, 7).astype(np.int32)
    step = np.exp2(np.arange(8) / 3) * max(np.sqrt(least) / 2.5, 0.01)
    level = ((logr - np.float32(floor)) * (1 / step).astype(np.float32)[noise_class]).astype(np.int32)
    return share_rows(level * 8 + noise_class, logr, variance)


def _redraw(pos: Ints, segment_length: float) -> tuple[Floats, Ints]:
    """By distance, and by count as well: a break is likelier among a panel's crowded targets than their span says."""
    gaps = np.diff(pos, prepend=pos[0]).clip(1)
    rows = (np.frexp(gaps.astype(np.float32))[1] - 1).clip(max=len(DISTANCES) - 1)
    return -np.expm1(-(DISTANCES + gaps.mean()) / (2 * segment_length)), rows
