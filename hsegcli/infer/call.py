"""Gives each segment a state under the chosen hypothesis, by a Markov chain with the score's own terms.

The prior is the urn's final counts. Among short events, deletions and amplicons are `focal_tilt` times commoner, and
subclones rarer. EM finds how often only the bias changes at a clear break, and how common drifted genes, failed targets
and paralogues are among this sample's short segments.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.infer.chosen import NEVER, Chosen
from hsegcli.model.chain import Chain, Emission, Redraw
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.lattice import FRACTIONS, Lattice
from hsegcli.model.score import viability
from hsegcli.model.segments import Summaries
from hsegcli.model.states import MOSTLY_DELETED
from hsegcli.model.terms import LOGR_RANGE, AllelicTerm, DepthTerm, flattened, shortness

CHAIN_STATES = 250  # that the kernel takes
EM_ROUNDS = 4
BASELINES = np.linspace(-1.2, 1.2, 49)  # that are tried for a stretch whose reference has unknown copies
BASELINE_PRIOR = 0.7 / 0.1 * np.exp(-0.5 * (BASELINES / 0.1) ** 2) + 0.3 / 0.6 * np.exp(-0.5 * (BASELINES / 0.6) ** 2)


class Labels(NamedTuple):
    """One row a segment."""

    ends: Ints  # the numbers of the two clonal states that its cells have; -1 if amplified beyond them
    fraction: Floats  # of the cells in the second
    posterior: Floats
    homozygous: Floats  # the chance that it is an inherited run of homozygosity
    contradicted: Mask  # whether a signal rules out the state, which is still the best there is


def with_baselines(segments: Summaries, chosen: Chosen) -> tuple[Summaries, Floats]:
    """Moves each stretch whose reference has an unknown number of copies to where its segments fit best."""
    observations = chosen.track.observations
    baselines = np.zeros(len(observations.stretches))
    for stretch in np.flatnonzero(~observations.sure_shifts).tolist():
        own = segments.take(segments.stretch == stretch)
        own = own.take(np.argsort(-own.rows, kind="stable")[:5])
        tried = own.take(np.tile(np.arange(len(own.rows)), len(BASELINES)))
        tried = replace(tried, logr=tried.logr - np.repeat(BASELINES, len(own.rows)))
        table = _Table(tried, chosen, observations.stretches[stretch].germline)
        loglik = np.log(table.likelihood(table.steady, table.allelic + table.run) @ table.prior)
        scores = np.average(loglik.reshape(len(BASELINES), -1), axis=1, weights=own.rows)
        baselines[stretch] = BASELINES[np.argmax(scores + np.log(BASELINE_PRIOR))]
    return replace(segments, logr=segments.logr - baselines[segments.stretch]), baselines


class Support(NamedTuple):
    """What each segment's own loci say, without its neighbours."""

    states: Floats  # the likelihood of each clonal state, and last of being amplified beyond them
    subclonal: Floats  # the chance that it is a mixture


def label(segments: Summaries, chosen: Chosen) -> Labels:
    return Labels._make(_by_germline(_label_group, segments, chosen))


def support(segments: Summaries, chosen: Chosen) -> Support:
    return Support._make(_by_germline(_support, segments, chosen))


def _by_germline(function: Callable[[_Table], Labels | Support], segments: Summaries, chosen: Chosen) -> list[Any]:
    """The function's columns for the segments of each inherited copy number, joined in the segments' order."""
    germlines = chosen.germlines(segments)
    groups = {germline: np.flatnonzero(germlines == germline) for germline in sorted(set(germlines.tolist()))}
    parts = [function(_Table(segments.take(rows), chosen, germline)) for germline, rows in groups.items()]
    order = np.argsort(np.concatenate(list(groups.values())))
    return [np.concatenate(column)[order] for column in zip(*parts, strict=True)]


class _Terms(NamedTuple):
    """Segments by states."""

    depth: Floats
    allelic: Floats
    artefact_parts: Floats  # for each of the three artefacts, its share of its own term


class _Table:
    """The likelihoods of segments with one inherited copy number, by the states that any of them may have."""

    def __init__(self, segments: Summaries, chosen: Chosen, germline: int) -> None:
        lattice, hypothesis, mixture = chosen.lattice, chosen.hypothesis, chosen.mixture
        self.segments, self.chosen, self.germline = segments, chosen, germline
        self.depth = DepthTerm(segments)
        self.alleles = AllelicTerm(segments, chosen.track.alleles)
        self.by_minor = self.alleles.steady(hypothesis.allelic_error)
        self.run = self.alleles.homozygous(hypothesis.long_runs)[:, None]
        self.focal = 1 + CONSTANTS.focal_tilt * shortness(segments.length, CONSTANTS.focal_length)

        totals, level_of = lattice.levels
        levels = mixture.logr(totals, germline)
        steady = self.depth.steady(levels, hypothesis.depth_error)[:, level_of]
        allelic = self.alleles.at(self.by_minor, mixture.minor_fraction(lattice.mean_copies))
        prior = chosen.prior(germline)
        self.states = _likely_states(steady * (allelic + self.run), prior[:-1], len(lattice.copies))
        self.prior = np.append(prior[self.states], prior[-1])
        self.levels = levels[level_of[self.states]]
        self.steady = steady[:, self.states] * self._tilt()
        self.allelic = allelic[:, self.states]

    def _tilt(self) -> Floats:
        """Deletions and amplicons are short by nature, and so are a person's own CNVs."""
        lattice = self.chosen.lattice
        beyond = np.arange(len(lattice.copies)) >= lattice.listed
        favoured = (lattice.totals == 0) | (beyond & (lattice.copies[:, 1] <= 2))
        if self.chosen.hypothesis.purity == 1 and not self.chosen.track.alleles.genotyped:
            favoured |= lattice.totals == self.germline - 1
        tilt = np.ones((len(self.focal), len(self.states)))
        tilt[:, np.flatnonzero(favoured)] = self.focal[:, None]
        return tilt

    @cached_property
    def _plausible(self) -> Floats:
        """Cells do not survive a long deletion, nor mutate in one; and a short segment can seldom show a subclone."""
        lattice, length = self.chosen.lattice, self.segments.length[:, None]
        plausible = np.ones_like(self.steady)
        if self.germline == 2:
            plausible[:, np.flatnonzero(lattice.totals == 0)] = viability(length)
        resolved = 1 - shortness(length, CONSTANTS.focal_length)
        plausible[:, len(lattice.copies) :] = np.maximum(resolved, CONSTANTS.short_subclones)
        if self.segments.deletion_odds is not None:
            in_most_cells = lattice.mean_copies[self.states].sum(axis=1) < MOSTLY_DELETED
            plausible[:, in_most_cells] *= self.segments.deletion_odds[:, None]
        return plausible

    @cached_property
    def _amplified(self) -> Floats:
        above = self.chosen.mixture.total(self.segments.logr, self.germline) > self.chosen.lattice.amplified_from
        return above * self.focal * self.alleles.any_angle / LOGR_RANGE

    @cached_property
    def exposure(self) -> Floats:
        """Artefacts by segments: how far each is short enough for a drifted gene, a failed target, and paralogues."""
        short = shortness(self.segments.length, self.chosen.score.model.short_event)
        return np.array([short, shortness(self.segments.length, CONSTANTS.target_length), short])

    @cached_property
    def _artefacts(self) -> Floats:
        paralogous = np.broadcast_to(self.alleles.any_angle[:, None], self.steady.shape)
        densities = np.array([self.depth.drifted(self.levels), self.depth.dropped(self.levels), paralogous])
        return self.exposure[:, :, None] * densities

    def terms(self, odds: Floats) -> _Terms:
        """Given the odds of each artefact among the shortest segments."""
        parts = odds[:, None, None] * self._artefacts
        depth = self.steady + parts[0] + parts[1] + NEVER
        allelic = self.allelic + parts[2] + self.run + NEVER
        return _Terms(depth, allelic, parts / np.array([depth, depth, allelic]))

    def likelihood(self, depth: Floats, allelic: Floats) -> Floats:
        return np.c_[depth * allelic * self._plausible, self._amplified] * self._kin_odds + NEVER**2

    @cached_property
    def _kin_odds(self) -> Floats | float:
        """The prior that the patient's other samples give, over the sample's own. A run of theirs counts once."""
        kin, lattice = self.segments.kin, self.chosen.lattice
        if kin is None:
            return 1.0
        own = np.append(self.chosen.clonal_prior(self.germline), CONSTANTS.amplified)
        odds = CONSTANTS.own_states + (1 - CONSTANTS.own_states) * np.where(own > NEVER, kin.prior / own, 0)
        first, second = lattice.ends(self.states).T
        of_states = (own[first] * odds[:, first] + own[second] * odds[:, second]) / (own[first] + own[second])
        return np.c_[of_states, odds[:, -1]] ** kin.share[:, None]

    @cached_property
    def spurious(self) -> Floats:
        """For each break, how likely its two sides are with one bias, against with one each; NaN between stretches."""
        ratio = self.depth.unchanged(self.chosen.hypothesis.depth_error) * self.alleles.unchanged(self.by_minor)
        return np.where(np.diff(self.segments.stretch) == 0, np.minimum(ratio, 1), np.nan)

    def posteriors(self, terms: _Terms, bias_breaks: float) -> Floats:
        """The state is drawn anew at a break with the chance p / (p + spurious + bias_breaks p).

        A state is kept either because the break is spurious, or because only the bias changes there. So a break
        that the noise cannot explain costs little, and one that it can costs the model's `break_probability`, p.
        A structural variant's chance is added to the first two p, as it explains a change of state and not one of bias.
        Where the patient's other samples keep their state, only a private event can change it; where they change, it
        is drawn anew at least as often as they do.
        """
        change = self.chosen.score.model.break_probability
        likely = change if self.segments.junction is None else change + self.segments.junction[1:]
        kin = self.segments.kin
        if kin:
            likely = likely * (1 - (1 - CONSTANTS.private_breaks) * kin.kept[1:])
        chance = likely / (likely + self.spurious + bias_breaks * change)
        chance = np.append(1, np.nan_to_num(chance, nan=1))
        if kin:
            chance = np.maximum(chance, kin.changed)
        steps = np.arange(len(chance), dtype=np.int32)
        redraw = Redraw(np.repeat(chance[:, None], len(self.prior), axis=1), steps)
        emission = Emission.from_log(np.log(self.likelihood(terms.depth, terms.allelic)))
        nothing = Emission.from_log(np.zeros((1, len(self.prior))), np.zeros_like(steps))
        return Chain(emission, nothing, self.prior / self.prior.sum(), redraw).posteriors().states


def _likely_states(likelihood: Floats, prior: Floats, clonal: int) -> Ints:
    """Every clonal state, and the mixtures that some segment might be."""
    joint = likelihood * prior + NEVER**2
    best = (joint / joint.sum(axis=1, keepdims=True))[:, clonal:].max(axis=0)
    mixtures = np.argsort(-best, kind="stable")[: max(CHAIN_STATES - clonal, 0)]
    return np.concatenate([np.arange(clonal), clonal + np.sort(mixtures[best[mixtures] > 1e-5])])


def _first_odds(table: _Table) -> Floats:
    """Of each artefact among the shortest segments, before any is seen."""
    artefacts = CONSTANTS.prior_artefacts
    track = table.chosen.track
    if len(table.chosen.lattice.links) and not track.alleles.genotyped:
        # No normal cancels the patient's own CNVs, but a panel has dealt with the common ones.
        assay = track.observations.assay
        artefacts += CONSTANTS.own_cnvs * (assay.fragility if assay else 1)
    return np.full(len(table.exposure), artefacts / CONSTANTS.artefact_draws)


def _fitted_posteriors(table: _Table) -> tuple[Floats, _Terms]:
    """EM for how common artefacts are in this sample, and breaks at which only the bias changes."""
    odds = _first_odds(table)
    prior_artefacts = odds * CONSTANTS.artefact_draws
    bias_breaks = CONSTANTS.bias_breaks
    clear = table.spurious < table.chosen.score.model.break_probability
    for _ in range(EM_ROUNDS):
        terms = table.terms(odds)
        posteriors = table.posteriors(terms, bias_breaks)
        artefact = (posteriors[:, :-1] * terms.artefact_parts).sum(axis=2)
        sound = (table.exposure * (1 - artefact)).sum(axis=1)
        odds = (artefact.sum(axis=1) + prior_artefacts) / (sound + CONSTANTS.artefact_draws)
        kept = np.minimum(posteriors[1:], posteriors[:-1])[clear].sum()
        changed = clear.sum() - kept
        bias_breaks = (kept + CONSTANTS.bias_breaks * CONSTANTS.break_draws) / (changed + CONSTANTS.break_draws)
    return posteriors, terms


def _label_group(table: _Table) -> Labels:
    lattice = table.chosen.lattice
    posteriors, terms = _fitted_posteriors(table)
    ends_of_calls = np.concatenate([np.arange(len(lattice.copies)).repeat(2).reshape(-1, 2), lattice.links, [(-1, -1)]])
    call_of, fractions = _calls_of_states(table.states, lattice)
    by_call = posteriors @ (call_of[:, None] == np.arange(len(ends_of_calls)))
    best = _likeliest(by_call, lattice)
    within = posteriors * (call_of == best[:, None])
    fraction = within @ fractions / within.sum(axis=1)
    ends = ends_of_calls[best]
    homozygous = (posteriors[:, :-1] * table.run / terms.allelic).sum(axis=1)
    contradicted = _contradicted(table, within[:, :-1].argmax(axis=1), terms.allelic) & (ends[:, 0] >= 0)
    return Labels(ends, fraction, within.sum(axis=1), homozygous, contradicted)


def _support(table: _Table) -> Support:
    """A mixture counts for each of its two states by their shares of the cells."""
    lattice = table.chosen.lattice
    terms = table.terms(_first_odds(table))
    joint = table.likelihood(terms.depth, terms.allelic) * table.prior
    posteriors = joint / joint.sum(axis=1, keepdims=True)
    calls, fractions = _calls_of_states(table.states, lattice)
    first, second = np.vstack([lattice.ends(table.states), (-1, -1)]).T
    clonal = np.eye(len(lattice.copies) + 1)
    cells = clonal[first] * (1 - fractions[:, None]) + clonal[second] * fractions[:, None]
    mixed = (calls >= len(lattice.copies)) & (first >= 0)
    return Support(posteriors @ cells / (table.prior @ cells), posteriors @ mixed)


def _calls_of_states(states: Ints, lattice: Lattice) -> tuple[Ints, Floats]:
    """Each state's call, and its fraction. Calls are numbered as the clonal states, the links, and amplified.

    A mixture with too small a clone is called as the end that it lies next to.
    """
    clonal = len(lattice.copies)
    link, place = np.divmod(states - clonal, len(FRACTIONS))
    fractions = FRACTIONS[place]
    calls = np.where(link < 0, states, clonal + link)
    faint = (link >= 0) & (np.minimum(fractions, 1 - fractions) < CONSTANTS.least_clone)
    calls[faint] = lattice.links[link[faint], fractions[faint].round().astype(int)]
    return np.append(calls, clonal + len(lattice.links)), np.append(fractions, 1)


def _likeliest(by_call: Floats, lattice: Lattice) -> Ints:
    """The states above the model file's lie so close together that they vote as one."""
    high = np.r_[lattice.listed : len(lattice.copies), by_call.shape[1] - 1]
    votes = by_call.copy()
    votes[np.arange(len(votes)), high[by_call[:, high].argmax(axis=1)]] = by_call[:, high].sum(axis=1)
    return votes.argmax(axis=1)


def _contradicted(table: _Table, called: Ints, allelic: Floats) -> Mask:
    """Depth beyond three times the noise and a poor library's bias; or alleles a thousand times likelier elsewhere."""
    depth = table.depth
    residual = depth.logr - flattened(table.levels[called])
    off_depth = residual**2 > 9 * (depth.noise + depth.bias(CONSTANTS.poor_depth))
    off_alleles = allelic[np.arange(len(called)), called] < 1e-3 * table.by_minor.max(axis=1)
    return off_depth | off_alleles
