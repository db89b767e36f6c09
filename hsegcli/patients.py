"""One patient from loci to profiles: each sample alone, who is who, the joint fit, and the history that follows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsegcli.data import Loci, Probes
from hsegcli.errors import HsegError
from hsegcli.fitting import Checked, MaybeCalls, check, choose_model, described, fit_alone, observed, refusal
from hsegcli.genome.builds import infer_build
from hsegcli.joint.fit import Together, fit_together
from hsegcli.joint.haplotypes import align
from hsegcli.joint.history import History, newick
from hsegcli.joint.identity import same_person
from hsegcli.joint.members import Alone
from hsegcli.model.settings import SearchModel
from hsegcli.model_files.load import load_model
from hsegcli.options import Options
from hsegcli.parallel import thread_map
from hsegcli.results.annotate import annotate
from hsegcli.results.patient import OUTSIDERS, Patient, PatientSample, Role
from hsegcli.results.profile import Profile
from hsegcli.results.segments import is_doubled
from hsegcli.results.store import SUMMARY, safe_name
lazy from hsegcli.inputs.mutations import Mutations, read_cohort_mutations


class _Sample(NamedTuple):
    checked: Checked
    model: SearchModel
    options: Options
    calls: MaybeCalls
    alone: Alone | None  # None if sample QC refuses it

    @property
    def name(self) -> str:
        return str(self.options.sample)


def fits_jointly(options: Options) -> bool:
    """The published models fit one sample at a time."""
    return not options.select and isinstance(load_model(options.model or "hseg", options), SearchModel)


def fit_patient(name: str, samples: Sequence[tuple[Loci | Probes, Options]]) -> tuple[Patient, list[Profile]]:
    """Each sample is named by its options. The profiles are in the samples' order."""
    _require_comparable([sample for sample, _ in samples])
    threads = samples[0][1].threads
    calls = calls_by_sample([options for _, options in samples])
    each = max(threads // len(samples), 1)
    lone = thread_map(lambda pair: _fit_alone(*pair, calls.get(str(pair[1].sample)), each), samples, threads)
    fitted = {sample.name: sample.alone for sample in lone if sample.alone}
    numbers = same_person([sample.checked.sample for sample in lone if sample.alone])
    own = {name: alone for number, (name, alone) in enumerate(fitted.items()) if number in numbers}
    together = fit_together(list(own.values()), threads)
    joint = dict(zip(_names(together), together.profiles, strict=True)) if together else {}

    roles = [_role(sample, joint, sample.name in own) for sample in lone]
    profiles = [_finished(sample, joint.get(sample.name), role) for sample, role in zip(lone, roles, strict=True)]
    patient = Patient(patient=name, samples=[_entry(*pair) for pair in zip(profiles, roles, strict=True)])
    return _with_history(patient, together) if together else patient, profiles


def _require_comparable(samples: Sequence[Loci | Probes]) -> None:
    if len({isinstance(sample, Probes) for sample in samples}) > 1:
        raise HsegError("arrays and sequencing name their alleles differently; fit the samples of each kind apart")
    builds = {build.name for sample in samples if (build := infer_build(sample.sites.ends()))}
    if len(builds) > 1:
        raise HsegError(f"the samples are on different builds ({' and '.join(sorted(builds))}); lift some over")


def calls_by_sample(settings: Sequence[Options]) -> dict[str, Mutations | None]:
    """Samples that share a file are found in it by their names, so that one tumour's calls are not given to all."""
    sharing: dict[tuple[Path, str | None], list[str]] = {}
    for options in settings:
        if options.mutations:
            sharing.setdefault((options.mutations, options.mutations_sample), []).append(str(options.sample))
    found: dict[str, Mutations | None] = {}
    for (path, chosen), names in sharing.items():
        found |= dict(zip(names, read_cohort_mutations(path, names, chosen, alone=len(names) == 1), strict=True))
    return found


def _fit_alone(sample: Loci | Probes, options: Options, calls: MaybeCalls, threads: int) -> _Sample:
    options = replace(options, threads=threads)
    model = choose_model(sample, options)
    if not isinstance(model, SearchModel):
        raise HsegError("the published models fit one sample at a time; use hsegcli call, or leave out --model")
    try:
        checked = check(sample, options)
        if checked.refused:
            return _Sample(checked, model, options, calls, None)
        alone = Alone(*fit_alone(observed(checked, options), model, options, calls))
        return _Sample(checked, model, options, calls, alone)
    except HsegError as error:
        raise HsegError(f"sample {options.sample}: {error}") from None


def _names(together: Together) -> list[str]:
    return [str(member.alone.sample.options.sample) for member in together.shared.members]


def _role(sample: _Sample, joint: dict[str, Profile], is_the_patient: bool) -> Role:
    if sample.alone is None:
        return "refused"
    if not is_the_patient:
        return "other_person"
    if joint and sample.name not in joint:
        return "unrelated_tumour"
    return "tumour" if joint and joint[sample.name].summary.purity else "no_tumour_seen"


def _finished(sample: _Sample, joint: Profile | None, role: Role) -> Profile:
    profile = joint or (sample.alone.profile if sample.alone else refusal(sample.checked))
    profile = described(profile, sample.checked, sample.model, sample.options, sample.calls)
    flags = profile.summary.flags + [role] * (role in OUTSIDERS)
    profile = profile.with_summary(sample=sample.name, flags=flags)
    return annotate(profile, sample.options) if profile.segments else profile


def _entry(profile: Profile, role: Role) -> PatientSample:
    summary = profile.summary
    return PatientSample(
        name=summary.sample,
        role=role,
        summary=f"{safe_name(summary.sample)}.{SUMMARY}",
        verdict=summary.verdict,
        purity=summary.purity,
        purity_interval=summary.purity_interval,
        ploidy=summary.ploidy,
        base=1 + is_doubled(profile.segments),
    )


def _with_history(patient: Patient, together: Together) -> Patient:
    """Bases follow from the samples' relations, since a near-triploid sample may or may not count as doubled."""
    tumours, shared = patient.tumours, together.shared
    rows = [_names(together).index(sample.name) for sample in tumours]
    scales = np.array(together.scales)[rows]
    bases = (tumours[int(scales.argmin())].base * scales / scales.min()).astype(int)
    for sample, base in zip(tumours, bases.tolist(), strict=True):
        sample.base = base
    members, profiles = [shared.members[row] for row in rows], [together.profiles[row] for row in rows]
    aligned = align(shared.axis, shared.starts, members, profiles)
    history = History(aligned, [sample.name for sample in tumours], bases)
    patient.tree = history.tree()
    patient.segments = history.segments(shared.axis)
    patient.newick = newick(patient.tree)
    return patient
