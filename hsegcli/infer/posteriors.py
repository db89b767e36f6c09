"""Every observation against the chosen fit's states: the log-likelihood, and each locus's posteriors.

No segment's own level or label enters, so both see where the fit misses the data.
"""

from collections.abc import Iterator

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.chosen import Chosen
from hsegcli.infer.loci import LocusModel, Signals
from hsegcli.infer.naming import Named
from hsegcli.model.chain import Chain
from hsegcli.model.states import State
from hsegcli.parallel import thread_map
from hsegcli.runs import to_rows

AMPLIFIED_TOTALS = np.geomspace(1.2, 25, 9)  # multiples of the top state's total
AMPLIFIED_SPREAD = 0.2  # of logR: half the gap between two of those
MOST_SUBCLONES = 24
RARE = 0.005  # the prior of each subclonal and each amplified state


class LocusChains:
    """The states are the model file's, the subclonal ones that the genome has anywhere, and amplified ones."""

    def __init__(self, named: Named, baselines: Floats, chosen: Chosen) -> None:
        lattice, mixture, track = chosen.lattice, chosen.mixture, chosen.track
        self.observations = track.observations
        listed = lattice.copies[: lattice.listed]
        self.names = (*(State(*copies).name for copies in listed.tolist()), "amplified")

        subclones = _distinct_subclones(named)
        totals = AMPLIFIED_TOTALS[: len(AMPLIFIED_TOTALS) * lattice.amplifications] * listed.sum(axis=1).max()
        amplified = np.c_[totals, np.zeros_like(totals)]
        copies: Floats = np.concatenate([listed, named.mean_copies[subclones], amplified])
        called_as = np.concatenate([listed, named.calls.state[subclones], amplified])
        is_listed = (called_as[:, None] == listed).all(axis=2)
        self.columns = np.c_[is_listed, ~is_listed.any(axis=1)].astype(float)

        high = np.arange(len(copies)) >= len(copies) - len(amplified)
        spread = np.where(high, AMPLIFIED_SPREAD, chosen.hypothesis.depth_error)
        minor = np.where(high, np.nan, mixture.minor_fraction(copies))
        logr = track.logr - to_rows(baselines.astype(np.float32), self.observations.bounds)

        def states(germline: int) -> Signals:
            prior = np.full(len(copies), RARE)
            prior[: len(listed)] = chosen.clonal_prior(germline)[: len(listed)]
            return Signals(mixture.logr(copies.sum(axis=1), germline), spread, minor, prior)

        first, *others = set(named.germlines.tolist())
        model = LocusModel(track, logr, states(first), chosen.score.model.segment_length)
        self.models = {first: model} | {germline: model.with_states(states(germline)) for germline in others}

    def _chain(self, stretch: int) -> Chain:
        return self.models[self.observations.stretches[stretch].germline].chain(stretch)

    def loglik(self, threads: int) -> float:
        stretches = range(len(self.observations.stretches))
        return sum(thread_map(lambda stretch: self._chain(stretch).loglik(), stretches, threads))

    def posteriors(self) -> Iterator[Floats]:
        """For each stretch, loci by `names`."""
        for index, stretch in enumerate(self.observations.stretches):
            found = (self._chain(index).posteriors().states @ self.columns).astype(np.float32)
            yield to_rows(found, self.observations.loci[stretch.rows.start : stretch.rows.stop + 1])


def _distinct_subclones(named: Named) -> Ints:
    """One segment for each pair of states in each clone, the largest first."""
    calls, found = named.calls, {}
    for row in np.argsort(-named.summaries.rows, kind="stable").tolist():
        if calls.clone[row]:
            found[(*calls.state[row], *calls.other_state[row], calls.cell_fraction[row])] = row
    return np.array(list(found.values())[:MOST_SUBCLONES], int)
