"""One sample from loci to profile: sample QC, sex, and whichever fit its model asks for."""

from dataclasses import replace

import msgspec
import numpy as np

from hsegcli.data import Counts, Loci, Probes
from hsegcli.errors import HsegError
from hsegcli.infer.default import fit_default
from hsegcli.model.settings import SearchModel
from hsegcli.model_files.load import Model, load_model
from hsegcli.options import Options
from hsegcli.published.hseghmm import HsegHMM
from hsegcli.published.mixhmm import MixHMM
from hsegcli.results.assembly import raw_signal
from hsegcli.results.profile import Profile, Summary
from hsegcli.signal.observations import observe
from hsegcli.signal.qc import Verdict, check_pair
from hsegcli.signal.sex import infer_sex, require_heterozygous, rows_of, shows_two_alleles, stretches

MIN_LOCI = 20


def choose_model(sample: Counts | Loci | Probes, options: Options) -> Model:
    array = isinstance(sample, Probes)
    name = options.model or ("mixhmm" if array else "hseg-t" if options.select else "hseg")
    model = load_model(name, options)
    if array != (model.data == "array" if isinstance(model, SearchModel) else isinstance(model, MixHMM)):
        kind, suited = ("a SNP array", "mixhmm or FM20_0.hmm") if array else ("sequencing", "hseg, hseg-t or hseg-n")
        raise HsegError(f"{name}: not a model for {kind}, which the input is; use {suited}")
    if options.select and not isinstance(model, HsegHMM):
        raise HsegError(f"{name}: --select chooses among the published sequencing models; use --model hseg-t")
    return model


def fit_sample(sample: Loci | Probes, model: Model, options: Options) -> Profile:
    het = require_heterozygous(sample)
    verdict, sex = check_pair(sample), options.sex or infer_sex(sample, het)
    if Summary(flags=verdict.flags).refused:
        profile = Profile(Summary(), raw_signal(sample), [], np.empty((0, 2)), lambda: iter(()))
    else:
        profile = _fit(sample, model, replace(options, sex=sex), verdict)
    summary, used = profile.summary, len(profile.signal.sites)
    summary.sex, summary.flags, summary.qc = sex, verdict.flags + summary.flags, verdict.figures | summary.qc
    tally = sample.tally.plus("sex_chromosome_not_fitted", len(sample.sites) - used)
    hets = sum(segment.hets for segment in profile.segments) or int(het.sum())
    summary.loci = {"read": tally.read, "used": used, "heterozygous": hets, "dropped": tally.dropped}
    summary.provenance = {"model": msgspec.to_builtins(model)}
    return profile


def _fit(sample: Loci | Probes, model: Model, options: Options, verdict: Verdict) -> Profile:
    if isinstance(model, SearchModel):
        if options.sex == "XX":  # what a woman's Y shows is mismapped
            on_y = np.zeros(len(sample.sites), bool)
            on_y[rows_of(sample.sites, "Y")] = True
            sample = sample.take(~on_y) if on_y.any() else sample
        if len(sample.sites) < MIN_LOCI:
            raise HsegError(f"only {len(sample.sites)} usable loci; the noise cannot be measured on under {MIN_LOCI}")
        inherited = stretches(sample.sites, shows_two_alleles(sample), options.sex)
        return fit_default(sample, observe(sample, inherited, verdict.contamination), model, options)
    if isinstance(model, HsegHMM):
        from hsegcli.published.hseghmm_fit import fit_hseghmm

        assert isinstance(sample, Loci)
        return fit_hseghmm(sample, model, options)
    assert isinstance(sample, Probes)
    return _fit_mixhmm(sample, model, options, verdict)


def _fit_mixhmm(probes: Probes, model: MixHMM, options: Options, verdict: Verdict) -> Profile:
    """The paper has the user read the purity and the baseline off a plot; the default model's search finds them."""
    from hsegcli.published.mixhmm_fit import fit_mixhmm

    estimated = frozenset(name for name in ("purity", "lrr_baseline") if getattr(options, name) is None)
    if not estimated:
        return fit_mixhmm(probes, model, options)
    searching = replace(options, states=None, max_iter=None)
    found = _fit(probes, load_model("mixhmm", searching), searching, verdict).summary
    baseline = found.parameters["lrr_baseline"] if options.lrr_baseline is None else options.lrr_baseline
    options = replace(options, purity=found.purity or 1.0, lrr_baseline=baseline)
    if found.purity is not None:
        return fit_mixhmm(probes, model, options, estimated)
    profile = fit_mixhmm(probes, model, options, estimated - {"purity"})
    profile.summary.purity, profile.summary.purity_interval, profile.summary.flags = None, None, found.flags
    return profile
