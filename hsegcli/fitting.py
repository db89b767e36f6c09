"""One sample from loci to profile: sample QC, sex, and whichever fit its model asks for."""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from hsegcli.blockwise import blocks
from hsegcli.chromosomes import natural_key
from hsegcli.data import AnySample, Loci, Probes, Sites, tumor_depth
from hsegcli.errors import HsegError
from hsegcli.genome.builds import SHIPPED, Build, infer_build, load_build, named_build
from hsegcli.infer.choose import Choice
from hsegcli.infer.fit import Segmented, fit_default, segment_sample
from hsegcli.model.settings import SearchModel
from hsegcli.model_files.load import Model, load_model
from hsegcli.odds import require_heterozygous, shows_two_alleles
from hsegcli.options import Options, one_value
from hsegcli.published.hseghmm import HsegHMM
from hsegcli.published.mixhmm import MixHMM
from hsegcli.results.assembly import raw_signal
from hsegcli.results.profile import OTHER_BUILD, Inherited, Profile, Result, Summary
from hsegcli.signal.bias import Trend
from hsegcli.signal.observations import Observations, observe
from hsegcli.signal.probe_alleles import uncompressed
from hsegcli.signal.qc import Findings, check_sample
from hsegcli.signal.sex import SexChromosomes, infer_sex, rows_of, stretches
from hsegcli.signal.trends import depth_trends
lazy from hsegcli.infer.foreign import on_other_build
lazy from hsegcli.infer.multiplicity import check_calls, mutation_table
lazy from hsegcli.infer.with_mutations import fit_with_mutations
lazy from hsegcli.inputs.mutations import Mutations
lazy from hsegcli.normals.compare import compare
lazy from hsegcli.published.hseghmm_fit import fit_hseghmm
lazy from hsegcli.published.mixhmm_fit import fit_mixhmm
lazy from hsegcli.signal.excluded import excluded

type MaybeCalls = Mutations | None  # a field's own annotation would import it at once

MIN_LOCI = 20


def choose_model(sample: AnySample, options: Options) -> Model:
    array = isinstance(sample, Probes)
    name = options.model or ("mixhmm" if array else "hseg-t" if options.select else "hseg")
    model = load_model(name, options)
    if array != (model.data == "array" if isinstance(model, SearchModel) else isinstance(model, MixHMM)):
        kind, suited = ("a SNP array", "mixhmm or FM20_0.hmm") if array else ("sequencing", "hseg, hseg-t or hseg-n")
        raise HsegError(f"{name}: not a model for {kind}, which the input is; use {suited}")
    if options.select and not isinstance(model, HsegHMM):
        raise HsegError(f"{name}: --select chooses among the published sequencing models; use --model hseg-t")
    if options.breakpoints and not isinstance(model, SearchModel):
        raise HsegError(f"{name}: a published model cannot use --breakpoints; leave out the one or the other")
    return model


class Checked(NamedTuple):
    """What is known of a sample before any model is fitted."""

    raw: Loci | Probes
    sample: Loci | Probes  # with an array's BAF on the scale from 0 to 1
    findings: Findings
    sex: SexChromosomes
    depth: dict[str, float]  # the tumour's mean, as a figure of sample QC; none without counts
    inherited: tuple[Inherited, ...] = ()  # the CNVs that a panel of normals shows to be the patient's own

    @property
    def refused(self) -> bool:
        return Summary(flags=self.findings.flags).refused


class Observed(NamedTuple):
    """What a default model is fitted to."""

    source: Loci | Probes
    observations: Observations
    trends: list[list[Trend]]


class Prepared(NamedTuple):
    checked: Checked
    model: Model
    observed: Observed | None  # for a default model, unless the sample is refused
    calls: MaybeCalls


def prepare(sample: Loci | Probes, model: Model, options: Options, calls: MaybeCalls) -> Prepared:
    """The steps that read every locus's counts. What they give holds the counts only if the fit needs them again."""
    if not isinstance(model, SearchModel):
        require_heterozygous(sample)
    checked = check(sample, options)
    if checked.refused or not isinstance(model, SearchModel):
        return Prepared(checked, model, None, calls)
    found = observed(checked, options)
    if isinstance(sample, Loci) and sample.phase is None and calls is None:
        checked = checked._replace(raw=_without_counts(checked.raw), sample=_without_counts(checked.sample))
        found = found._replace(source=_without_counts(found.source))
    return Prepared(checked, model, found, calls)


def _without_counts(sample: Loci | Probes) -> Loci:
    assert isinstance(sample, Loci)
    return Loci(sites=sample.sites, tally=sample.tally, logr=sample.logr, logor=sample.logor)


def fit_prepared(prepared: Prepared, options: Options) -> Profile:
    checked, model, found, calls = prepared
    if checked.refused:
        profile = refusal(checked)
    elif isinstance(model, SearchModel):
        assert found
        _, profile, _ = fit_alone(found, model, options, calls)
    else:
        profile = _fit_published(checked, model, options)
    return described(profile, checked, model, options, calls)


def fit_alone(
    found: Observed, model: SearchModel, options: Options, calls: MaybeCalls
) -> tuple[Segmented, Profile, Choice]:
    """A default model's fit, with what a patient's joint fit starts from."""
    sample = segment_sample(*found, model, options)
    if calls is None:
        return sample, *fit_default(sample)
    return fit_with_mutations(sample, calls, _on_other_build(calls, found.source.sites, options))


def _on_other_build(calls: Mutations, sites: Sites, options: Options) -> bool:
    loci = {chrom: sites.pos[rows] for chrom, rows in sites.by_name().items()}
    return on_other_build(calls, loci, named_build(options) or infer_build(sites.ends()))


def _with_table(profile: Profile, model: Model, options: Options, calls: Mutations) -> Profile:
    """A published model fits without the calls, so they are judged only now."""
    if not isinstance(model, SearchModel):
        other_build = _on_other_build(calls, profile.signal.sites, options)
        flags = [OTHER_BUILD] if other_build else check_calls(Result(profile.summary, profile.segments), calls)
        profile = profile.with_summary(flags=profile.summary.flags + flags)
    return replace(profile, mutations=mutation_table(Result(profile.summary, profile.segments), calls))


def check(sample: Loci | Probes, options: Options) -> Checked:
    if options.exclude:
        sample = sample.drop(excluded(sample.sites, options.exclude), "excluded")
    scaled = _on_one_scale(sample)
    sex = SexChromosomes.of(options.sex) if options.sex else infer_sex(scaled)
    if options.pon:
        compared, sex, inherited = compare(scaled, sex, options.pon, options)
        return Checked(compared, compared, check_sample(compared), sex, _depth_figure(compared), tuple(inherited))
    return Checked(sample, scaled, check_sample(scaled), sex, _depth_figure(sample))


def refusal(checked: Checked) -> Profile:
    return Profile(Summary(), raw_signal(checked.raw), [], np.empty((0, 2)), lambda: iter(()))


def described(profile: Profile, checked: Checked, model: Model, options: Options, calls: MaybeCalls) -> Profile:
    """With what sample QC found, what the fit was made from, and the table of any somatic calls."""
    sample, findings = checked.raw, checked.findings
    used = len(profile.signal.sites)
    tally = sample.tally.plus("sex_chromosome_not_fitted", len(sample.sites) - used)
    hets = sum(segment.hets for segment in profile.segments) or int(shows_two_alleles(checked.sample).sum())
    manual = ["manual_fit"] if profile.segments and (options.purity or options.ploidy) else []
    if checked.inherited and profile.germline is not None:
        events = sorted([*profile.germline, *checked.inherited], key=lambda one: (natural_key(one.chrom), one.start))
        profile = replace(profile, germline=events)
    profile = profile.with_summary(
        sex=checked.sex.sex,
        flags=list(dict.fromkeys(findings.flags + profile.summary.flags + manual)),
        qc=findings.figures | profile.summary.qc | checked.depth | {"hets": hets},
        loci={"read": tally.read, "used": used, "heterozygous": hets, "dropped": tally.dropped},
        provenance={"model": msgspec.to_builtins(model)},
    )
    return _with_table(profile, model, options, calls) if calls is not None and profile.segments else profile


def _on_one_scale(sample: Loci | Probes) -> Loci | Probes:
    if isinstance(sample, Loci):
        return sample
    normal_baf = None if sample.normal_baf is None else uncompressed(sample.normal_baf, np.zeros_like(sample.lrr))
    return replace(sample, baf=uncompressed(sample.baf, sample.lrr), normal_baf=normal_baf)


def _depth_figure(sample: Loci | Probes) -> dict[str, float]:
    if isinstance(sample, Probes) or sample.reads is None:
        return {}
    total = covered = 0
    for rows in blocks(len(sample.sites)):
        depth = tumor_depth(sample.reads.take(rows))
        total += int(depth.sum())
        covered += int(np.count_nonzero(depth))
    return {"depth": total / max(covered, 1)}


def _fit_published(checked: Checked, model: HsegHMM | MixHMM, options: Options) -> Profile:
    options = replace(options, sex=checked.sex.sex)
    if isinstance(model, HsegHMM):
        assert isinstance(checked.raw, Loci)
        return fit_hseghmm(checked.raw, model, options)
    assert isinstance(checked.raw, Probes)
    return _fit_mixhmm(checked.raw, checked, model, options)


def observed(checked: Checked, options: Options) -> Observed:
    sample, findings = checked.sample, checked.findings
    if checked.sex.sex == "XX":  # what a woman's Y shows is mismapped
        sample = _without(sample, rows_of(sample.sites, "Y"))
    if len(sample.sites) < MIN_LOCI:
        raise HsegError(f"only {len(sample.sites)} usable loci; the noise cannot be measured on under {MIN_LOCI}")
    germline = stretches(sample.sites, shows_two_alleles(sample), checked.sex.x_copies, findings.normal_events)
    observations = observe(sample, germline, findings.contamination)
    trends = depth_trends(observations, _possible_builds(sample.sites, options))
    observations = replace(observations, gc=None, reference=None)  # the trends hold what is still needed of them
    return Observed(sample, observations, trends)


def _without(sample: Loci | Probes, rows: slice) -> Loci | Probes:
    if rows.start == rows.stop:
        return sample
    if rows.stop == len(sample.sites):  # which needs no copy of the columns
        return sample.take(slice(0, rows.start))
    kept = np.ones(len(sample.sites), bool)
    kept[rows] = False
    return sample.take(kept)


def _possible_builds(sites: Sites, options: Options) -> list[Build]:
    """The shipped builds whose GC may apply."""
    if named := named_build(options):
        return [named] if named.name in SHIPPED else []
    ends = sites.ends()
    return [build for build in map(load_build, SHIPPED) if not build.overrun(ends)]


def _fit_mixhmm(probes: Probes, checked: Checked, model: MixHMM, options: Options) -> Profile:
    """The paper has the user read the purity and the baseline off a plot; the default model's search finds them."""
    given = {"purity": one_value(options.purity), "lrr_baseline": options.lrr_baseline}
    estimated = frozenset(name for name, value in given.items() if value is None)
    if not estimated:
        return fit_mixhmm(probes, model, options)
    searching = replace(options, states=None, max_iter=None)
    default = load_model("mixhmm", searching)
    assert isinstance(default, SearchModel)
    found = fit_alone(observed(checked, searching), default, searching, None)[1].summary
    baseline = found.parameters["lrr_baseline"] if options.lrr_baseline is None else options.lrr_baseline
    options = replace(options, purity=found.purity or 1.0, lrr_baseline=baseline)
    if found.purity is not None:
        return fit_mixhmm(probes, model, options, estimated)
    profile = fit_mixhmm(probes, model, options, estimated - {"purity"})
    return profile.with_summary(purity=None, purity_interval=None, flags=["purity_not_estimable"])
