"""hsegHMM as published: EM from one start, the choice of a model, and the profile.

A given purity fixes α, and a given ploidy ties ψ to 2 (1 - α) + α ploidy. AIC and BIC count J (J - 1) transitions and
J - 1 initial probabilities for J states, and each global parameter that is not fixed.

Standard errors are null for a parameter that is fixed or at a bound, and for all where the log-likelihood is not
concave. The purity's interval is symmetric in logit α; the ploidy's has the delta method's width for 2 + (ψ - 2) / α.
SNP genotypes need read counts, except in balanced states.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from hsegcli.data import Floats, Ints, Loci
from hsegcli.model.states import parse_states
from hsegcli.options import Options, one_value
from hsegcli.parallel import thread_map
from hsegcli.published.common import diploid_only, flag_if_unaltered, path_segments, purity_interval
from hsegcli.published.em import EM, NAMES
from hsegcli.published.hseghmm import HsegHMM, expected_logor, expected_logr, measured_total
from hsegcli.results.assembly import information_criteria, raw_signal
from hsegcli.results.profile import Z95, LocusCalls, Profile, Summary
from hsegcli.results.segments import mean_ploidy

_PATIENCE = 2  # smaller state spaces to try past the best one


def fit_hseghmm(loci: Loci, model: HsegHMM, options: Options) -> Profile:
    loci = diploid_only(loci, options.sex)
    fit, selection = _select(loci, model, options) if options.select else (EM(loci, model, options), [])
    theta, copies, posteriors = fit.parameters, fit.likelihood.copies, fit.posteriors.states
    signal = raw_signal(loci)
    path = posteriors.argmax(axis=1)
    total_at = partial(measured_total, purity=theta.purity, psi=theta.psi)
    segments, states = path_segments(signal, ~np.isnan(loci.logor), copies, path, posteriors.max(axis=1), total_at)
    summary = _summarise(fit, mean_ploidy(segments), options, selection)
    logr = expected_logr(copies.sum(axis=1), theta.purity, theta.psi)
    logor = expected_logor(copies, theta.purity)

    def calls() -> Iterator[LocusCalls]:
        b_copies = _b_copies(loci, *copies[path].T)
        for _, rows in loci.sites.chromosomes():
            yield LocusCalls(rows, _state_names(fit), posteriors[rows], b_copies[rows])

    fitted = np.column_stack([logr, 1 / (1 + np.exp(logor))])
    profile = Profile(summary, signal, segments, fitted[states], calls)
    return flag_if_unaltered(profile) if options.purity is None and model.max_iter else profile


def _state_names(fit: EM) -> tuple[str, ...]:
    return tuple(state.name for state in parse_states(fit.model.states))


def _criteria(fit: EM) -> dict[str, Any]:
    return information_criteria(fit.history[-1], fit.parameter_count, len(fit.likelihood.logr))


def _select(loci: Loci, model: HsegHMM, options: Options) -> tuple[EM, list[dict[str, Any]]]:
    """The best model by the chosen criterion, and every candidate, best first."""
    searches = thread_map(partial(_shrink, loci, model, options), ("t", "normal"), options.threads)
    criterion = str(options.select)
    best = min((fit for fit, _ in searches), key=lambda fit: _criteria(fit)[criterion])
    return best, sorted((row for _, rows in searches for row in rows), key=lambda row: row[criterion])


def _shrink(
    loci: Loci, model: HsegHMM, options: Options, emission: Literal["t", "normal"]
) -> tuple[EM, list[dict[str, Any]]]:
    """Drops the least used state again and again, and refits from the last estimates."""
    model = replace(model, emission=emission)
    rows = []
    best = None
    failures = 0
    while model.states and failures < _PATIENCE:
        fit = EM(loci, model, options)
        rows.append({"emission": emission, "states": _state_names(fit), **_criteria(fit), "converged": fit.converged})
        if best is None or rows[-1][str(options.select)] < _criteria(best)[str(options.select)]:
            best, failures = fit, 0
        else:
            failures += 1
        rarest = fit.posteriors.states.sum(axis=0).argmin()
        model = replace(model, states=model.states[:rarest] + model.states[rarest + 1 :], start=fit.parameters)
    assert best is not None
    return best, rows


def _summarise(fit: EM, ploidy: float, options: Options, selection: list[dict[str, Any]]) -> Summary:
    values = {name: getattr(fit.parameters, name) for name in NAMES if name != "df" or fit.model.emission == "t"}
    purity = one_value(options.purity) or values["purity"]
    chain = {"states": _state_names(fit), "initial": fit.initial.tolist(), "transitions": fit.transitions.tolist()}
    summary = Summary(
        purity=purity,
        ploidy=ploidy,
        converged=fit.converged,
        rounds=len(fit.history) - 1,
        parameters={**values, "purity": purity, "emission": fit.model.emission, **chain},
        standard_errors=dict.fromkeys(values),
        selection=selection,
        **_criteria(fit),
    )
    covariance = fit.covariance() if summary.rounds else None
    if covariance is None:
        return summary
    errors = np.sqrt(np.diag(covariance)).tolist()
    reach = Z95 * _ploidy_error(values["purity"], values["psi"], covariance[:2, :2])
    return replace(
        summary,
        standard_errors={name: error or None for name, error in zip(values, errors, strict=False)},
        purity_interval=purity_interval(purity, errors[0]) if errors[0] or options.purity else None,
        ploidy_interval=(max(ploidy - reach, 0.0), ploidy + reach),
    )


def _ploidy_error(purity: float, psi: float, covariance: Floats) -> float:
    """The delta method on the tumour's ploidy, 2 + (ψ - 2) / α."""
    slopes = np.array([(2 - psi) / purity**2, 1 / purity])
    return math.sqrt(max(slopes @ covariance @ slopes, 0))


def _b_copies(loci: Loci, major: Ints, minor: Ints) -> Ints:
    """A logOR has no agreed sign, so without read counts only balanced heterozygous loci have a known genotype."""
    het, reads = ~np.isnan(loci.logor), loci.reads
    known = np.where((major == minor) & (het | (major == 0)), major, -1)
    if reads is None:
        return known
    ref, alt = reads.tumor_ref + 0.5, reads.tumor_alt + 0.5
    if reads.normal_ref is not None and reads.normal_alt is not None:
        normal_odds = (reads.normal_alt + 0.5) / (reads.normal_ref + 0.5)
        clear = np.abs(np.log(normal_odds)) > math.log(9)
        known = np.where(~het & clear, (major + minor) * (normal_odds > 1), known)
        ref = ref * normal_odds
    return np.where(het, np.where(alt > ref, major, minor), known)
