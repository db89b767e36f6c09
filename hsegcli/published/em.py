"""hsegHMM's EM: forward-backward, closed forms for the chain, and a joint climb of Q for the global parameters."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Loci
from hsegcli.model.chain import Chain, Emission, Posteriors
from hsegcli.model.states import mixed_copies, parse_states
from hsegcli.options import Options, one_value
from hsegcli.published import hseghmm
from hsegcli.published.hseghmm import HsegHMM, NormalLogR, Parameters, SquaredLogOR, StudentLogR
from hsegcli.published.quasi_newton import Climber, covariance

NAMES = Parameters.__struct_fields__
_LEAST_PROBABILITY = 1e-40  # EM drives unused moves towards 0, and subnormal numbers are slow
_LIMITS = np.array(
    [
        (hseghmm.MIN_PURITY, hseghmm.MAX_PURITY),
        (hseghmm.MIN_PSI, hseghmm.MAX_PSI),
        (hseghmm.MIN_VARIANCE, hseghmm.MAX_VARIANCE),
        (hseghmm.MIN_VARIANCE, hseghmm.MAX_VARIANCE),
        (hseghmm.MIN_DF, hseghmm.MAX_DF),
    ]
)


def _to_point(values: Floats) -> Floats:
    """The climb is in logit α and the logarithms of the rest."""
    return np.log([values[0] / (1 - values[0]), *values[1:]])


class Weights(NamedTuple):
    """Posteriors summed over the states that share a mean."""

    logr: Floats  # totals by loci
    logor: Floats  # ratios by heterozygous loci


class Likelihood:
    """One sample under one state space, as a function of the point. States of equal total or ratio share their work."""

    def __init__(self, loci: Loci, model: HsegHMM, ploidy: float | None) -> None:
        self.heavy_tailed, self.ploidy = model.emission == "t", ploidy
        self.copies = np.array(parse_states(model.states))
        self.totals, self.total_of = np.unique(self.copies.sum(axis=1), return_inverse=True)
        balanced = self.copies[:, :1] == self.copies[:, 1:]
        self.ratios, self.ratio_of = np.unique(np.where(balanced, 1, self.copies), axis=0, return_inverse=True)
        self.logr = loci.logr.astype(np.float64)
        self.hets = np.flatnonzero(~np.isnan(loci.logor))
        self.sizes = np.maximum(np.abs(loci.logor[self.hets], dtype=np.float64), hseghmm.MIN_LOGOR)
        self.steps = np.arange(len(self.logr), dtype=np.int32)
        self.het_rows = np.full(len(self.logr), len(self.hets), np.int32)  # homozygous loci share a last row of ones
        self.het_rows[self.hets] = self.steps[: len(self.hets)]
        self._latest: tuple[bytes, NormalLogR | StudentLogR, SquaredLogOR] | None = None

    def parameters(self, point: Floats) -> Parameters:
        odds, psi, *rest = np.exp(point).tolist()
        purity = odds / (1 + odds)
        return Parameters(purity, psi if self.ploidy is None else mixed_copies(self.ploidy, purity), *rest)

    def densities(self, point: Floats) -> tuple[NormalLogR | StudentLogR, SquaredLogOR]:
        """The M-step's last evaluation serves the E-step, and then the next M-step's first."""
        if self._latest is None or self._latest[0] != point.tobytes():
            theta = self.parameters(point)
            means = hseghmm.expected_logr(self.totals, theta.purity, theta.psi)
            density = partial(StudentLogR, df=theta.df) if self.heavy_tailed else NormalLogR
            logor = SquaredLogOR(self.sizes, hseghmm.expected_logor(self.ratios, theta.purity), theta.logor_var)
            self._latest = point.tobytes(), density(self.logr, means, theta.logr_var), logor
        return self._latest[1:]

    def posteriors(self, point: Floats, initial: Floats, transitions: Floats) -> Posteriors:
        logr, logor = self.densities(point)
        depth = _emission(logr.log, self.total_of, self.steps)
        allelic = _emission(np.hstack([logor.log, np.zeros((len(self.ratios), 1))]), self.ratio_of, self.het_rows)
        found = Chain(depth, allelic, initial, transitions).posteriors()
        return found._replace(loglik=found.loglik + len(self.logr) * logr.constant + len(self.hets) * logor.constant)

    def weights(self, posteriors: Floats) -> Weights:
        return Weights(_pool(posteriors, self.total_of), _pool(posteriors[self.hets], self.ratio_of))

    def q(self, weights: Weights, point: Floats) -> tuple[float, Floats]:
        """Q_θ of equation 8, and its gradient."""
        logr, logor = (density.score(part) for density, part in zip(self.densities(point), weights, strict=True))
        purity = self.parameters(point).purity

        def slope(copies: Ints | float, germline: int) -> Floats:
            return (copies - germline) / mixed_copies(copies, purity, germline)

        tie = 0 if self.ploidy is None else slope(self.ploidy, 2)
        by_purity = (logr.by_mean * (slope(self.totals, 2) - tie)).sum() / math.log(2)
        by_purity += (logor.by_mean * np.subtract(*slope(self.ratios, 1).T)).sum()
        by_psi = -logr.by_mean.sum() / math.log(2)
        gradient = [by_purity * purity * (1 - purity), by_psi, logr.by_log_variance, logor.by_log_variance]
        return logr.value + logor.value, np.array([*gradient, logr.by_log_df])


def _emission(log: Floats, row_of: Ints, steps: Ints) -> Emission:
    shared = Emission.from_log(log.T, steps)
    return shared._replace(table=shared.table.take(row_of, axis=1))


def _pool(posteriors: Floats, group_of: Ints) -> Floats:
    pooled = np.zeros((group_of.max() + 1, len(posteriors)))
    for state, group in enumerate(group_of):
        pooled[group] += posteriors[:, state]
    return pooled


class EM:
    """Runs on construction, from the model's start. `history` holds the log-likelihood before and after each round."""

    def __init__(self, loci: Loci, model: HsegHMM, options: Options) -> None:
        self.model = model
        self.likelihood = Likelihood(loci, model, one_value(options.ploidy))
        self.estimated = np.array([options.purity is None, options.ploidy is None, True, True, model.emission == "t"])
        start = [one_value(options.purity) or model.start.purity, *(getattr(model.start, name) for name in NAMES[1:])]
        self.point = _to_point(np.clip(start, *_LIMITS.T))
        bounds = np.where(self.estimated[:, None], _to_point(_LIMITS), self.point[:, None])
        self._climber = Climber(bounds, len(loci.logr), tolerance=1e-4)
        count = len(model.states)
        self.initial = np.full(count, 1 / count)
        self.transitions = model.switch + (1 - count * model.switch) * np.eye(count)
        self.posteriors = self.likelihood.posteriors(self.point, self.initial, self.transitions)
        self.history, self.converged = [self.posteriors.loglik], False
        while len(self.history) <= model.max_iter and not self.converged:
            self._round()

    def _round(self) -> None:
        states, moves = self.posteriors[1:]
        assert moves is not None
        self.point = self._climber.climb(partial(self.likelihood.q, self.likelihood.weights(states)), self.point)
        self.initial = np.maximum(states[0], _LEAST_PROBABILITY)
        visits = moves.sum(axis=1, keepdims=True)
        learned = np.divide(moves, visits, out=self.transitions.copy(), where=visits > 0)
        self.transitions = np.maximum(learned, _LEAST_PROBABILITY)
        self.posteriors = self.likelihood.posteriors(self.point, self.initial, self.transitions)
        self.history.append(self.posteriors.loglik)
        self.converged = self.history[-1] - self.history[-2] < self.model.tolerance

    @property
    def parameters(self) -> Parameters:
        return self.likelihood.parameters(self.point)

    @property
    def parameter_count(self) -> int:
        """J (J - 1) transitions, J - 1 initial probabilities, and the global parameters that are not fixed."""
        return len(self.initial) ** 2 - 1 + int(self.estimated.sum())

    def covariance(self) -> Floats | None:
        """Of the five parameters on their own scales, with the chain held at its estimate.

        By Fisher's identity, Q's gradient under a point's own posteriors is the log-likelihood's gradient there.
        """

        def gradient(point: Floats) -> Floats:
            states = self.likelihood.posteriors(point, self.initial, self.transitions).states
            return self.likelihood.q(self.likelihood.weights(states), point)[1]

        inverse = covariance(gradient, self.point, self._climber.inside(self.point), 1e-4)
        if inverse is None:
            return None
        theta = self.parameters
        scales = np.diag([theta.purity * (1 - theta.purity), *(getattr(theta, name) for name in NAMES[1:])])
        if self.likelihood.ploidy is not None:
            scales[1, 0] = (self.likelihood.ploidy - 2) * scales[0, 0]
        return scales @ inverse @ scales.T
