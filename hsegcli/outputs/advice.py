"""A fit in words and figures. The terminal, the picture, the report and a cohort's table all say these."""

from collections import Counter
from typing import Any

import numpy as np

from hsegcli.model.constants import CONSTANTS
from hsegcli.model.states import mixed_copies
from hsegcli.results.patient import OUTSIDERS, Patient
from hsegcli.results.profile import DISAGREE, DOUBTING_FLAGS, MISMATCHED, OTHER_BUILD, REFUSING_FLAGS, Result, Summary

FIT_FIGURES = ("purity", "purity_low", "purity_high", "ploidy", "ploidy_low", "ploidy_high", "psi", "probability")
QC_FIGURES = ("depth", "logr_noise", "hets", "misfit")
MOST_NAMED = 20  # genes
NEARLY_PURE = 0.93  # above this, the bands of a lost allele are lost among the homozygous sites
_WITHOUT_A_NORMAL = (
    "Without a normal, LOH in so pure a sample looks like inherited homozygosity: short copy-neutral LOH is not "
    "called, and a woman who has lost an X looks like a man who has lost Y. --sex settles that."
)
_FLAGS = {
    "contaminated": "Contaminated: {contamination:.1%} of the DNA is another person's.",
    "swapped": "Tumour and normal look swapped, so no profile was written. Exchange them "
    "(--normal-column 2 --tumor-column 1, or --normal and --tumor) and run again.",
    "mismatched_normal": "The normal is another person's, or several people's, so no profile was written. "
    "Find the matching normal, or run with --tumor-only.",
    "poor_fit": "Poor fit: the best fit leaves much of the data unexplained, or is one that no cell could have. "
    "Trust a call only where its line runs through the points.",
    "noisy": "Noisy: the signal looks like that of a failed library or array. Repeat the sample if you can.",
    "unrelated_tumour": "This tumour shares too little with the patient's others to descend from them. "
    "It was fitted alone.",
    "other_person": "This sample's genotypes are not those of the patient's others. It was fitted alone.",
    DISAGREE: "The mutations' allele fractions do not lie where this fit puts them, so they were kept out of it. "
    "Either the fit is wrong, or the calls are from another piece of the tumour or from another patient.",
    MISMATCHED: "The mutations look like another tumour's, so they were kept out of the fit and have no multiplicity.",
    OTHER_BUILD: "The mutations lie on another genome build than the sample, so they were not used. Lift them over.",
    "abnormal_normal": "The normal has long events of its own, which are not called in the tumour.",
}


def advice(summary: Summary) -> list[str]:
    """What a user should know about a fit beyond its numbers. The reason for its verdict comes first."""
    manual = "manual_fit" in summary.flags
    notes = [_manual(summary)] if manual else []
    notes += _flag_notes(summary, REFUSING_FLAGS + DOUBTING_FLAGS)
    if summary.toss_up and not manual:
        notes.append(f"Toss-up: this fit has probability {probability_text(summary.probability)}.{_rival(summary)}")
    if "purity_not_estimable" in summary.flags:
        notes.append(_why_no_purity(summary))
    notes += _flag_notes(summary, ("contaminated", "abnormal_normal", *OUTSIDERS, MISMATCHED, OTHER_BUILD))
    notes += _faint(summary)
    notes += _without_mutations(summary.qc)
    if not summary.alleles_known:
        notes.append("The totals come from depth alone, and the alleles are unknown: LOH and HRD cannot be called.")
    if leak := summary.qc.get("tumor_in_normal"):
        notes.append(f"The normal holds {leak:.0%} tumour DNA, which the fit allows for.")
    if summary.parameters.get("genotyped") is False and (summary.purity or 0) > NEARLY_PURE:
        notes.append(_WITHOUT_A_NORMAL)
    given = summary.provenance.get("options", {}).get("ploidy")
    if isinstance(given, float | int) and summary.ploidy and abs(summary.ploidy / given - 1) > 0.05:
        notes.append(f"The segments average {summary.ploidy:.2f} copies: the given ploidy of {given:g} fits poorly.")
    if summary.converged is False:
        notes.append("The fit stopped at its cap on rounds (--max-iter) before it converged.")
    return notes


def _flag_notes(summary: Summary, flags: tuple[str, ...]) -> list[str]:
    return [_FLAGS[flag].format(**summary.qc) for flag in flags if flag in summary.flags]


def mutation_notes(summary: Summary) -> list[str]:
    return _flag_notes(summary, (DISAGREE, MISMATCHED, OTHER_BUILD))


def _without_mutations(qc: dict[str, float]) -> list[str]:
    purity, ploidy = qc.get("purity_without_mutations"), qc.get("ploidy_without_mutations")
    if purity is None:
        return []
    if ploidy is None:
        return ["Copy number alone shows no tumour: the purity comes from the mutations."]
    return [f"The mutations decided this fit: copy number alone favours purity {purity:.2f} and ploidy {ploidy:.2f}."]


def _why_no_purity(summary: Summary) -> str:
    """Without alleles, a flat depth says nothing of how much tumour there is."""
    if summary.purity_interval:
        bound = summary.purity_interval[1]
        return f"The patient's tumour is not seen here. With 95% probability it is under {bound:.1%} of the cells."
    if summary.alleles_known:
        cause = "No event carries purity: the sample holds little tumour, or its genome is flat."
    else:
        cause = "Depth alone does not settle the purity."
    return f"{cause} The copies of any focal gain are a lower bound."


def _faint(summary: Summary) -> list[str]:
    if not summary.purity or summary.purity >= CONSTANTS.least_purity or "manual_fit" in summary.flags:
        return []
    if "patient" in summary.provenance:
        return ["With so little tumour, the segments are mostly those of the patient's other samples."]
    return ["With so little tumour, only long imbalances show, and a loss may be taken for a gain."]


def history(patient: Patient) -> str:
    """What a joint fit found, in a line."""
    counts = Counter(segment.event for segment in patient.segments if segment.event != "none")
    found = ", ".join(f"{count} {event.replace('_', ' ')}" for event, count in sorted(counts.items(), reverse=True))
    seen = f"the tumour is seen in {len(patient.tumours)} of {len(patient.samples)} samples"
    return f"{seen}; altered segments: {found}" if found else seen


def _manual(summary: Summary) -> str:
    if summary.reviews:
        review = summary.reviews[-1]
        reason = f' ("{review.note}")' if review.note else ""
        note = f"Manual fit: chosen by {review.by} on {review.date[:10]}{reason}."
    else:
        note = "Manual fit: the purity or ploidy was given, and the data did not choose it."
    if summary.probability is not None:
        note += f" The free search gives it probability {probability_text(summary.probability)}."
    return note + (_rival(summary) if summary.toss_up else "")


def _rival(summary: Summary) -> str:
    if not summary.alternatives:
        return ""
    rival = summary.alternatives[0]
    figures = f"purity {rival.purity:.2f}, ploidy {rival.ploidy:.2f}, probability {probability_text(rival.probability)}"
    return f" Its rival ({figures}) is chosen with hsegcli refit --fit 2."


def probability_text(probability: float | None) -> str:
    """Two decimals, or as many as a small one needs to show a digit."""
    if probability is None:
        return "unknown"
    if probability >= 0.01:
        return f"{probability:.2f}"
    return np.format_float_positional(probability, 1, fractional=False) if probability >= 1e-6 else "under 0.000001"


def estimates(summary: Summary) -> list[str]:
    """Purity and ploidy in words."""
    figures = {"purity": (summary.purity, summary.purity_interval), "ploidy": (summary.ploidy, summary.ploidy_interval)}
    return [f"{name} {estimate_text(value, span)}" for name, (value, span) in figures.items()]


def estimate_text(value: float | None, span: tuple[float, float] | None) -> str:
    if value is None:
        return f"under {span[1]:.3f}" if span else "not estimable"
    digits = 3 if value < CONSTANTS.least_purity else 2
    interval = f" (95% CI {span[0]:.{digits}f}-{span[1]:.{digits}f})" if span and span[0] < span[1] else ""
    return f"{value:.{digits}f}{interval}"


def named_genes(summary: Summary) -> list[str]:
    """The amplified and the deleted genes, in words."""
    lines = []
    for kind, label in (("amplification", "Amplified"), ("homozygous_deletion", "Deleted")):
        if names := summary.genes.get(kind):
            more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
            lines.append(f"{label}: {', '.join(names[:MOST_NAMED])}{more}")
    return lines


def failure_of(result: Result | str) -> str:
    """Why a sample has no profile, given its result or the reason why it has none; empty if it has one."""
    if isinstance(result, str):
        return result
    return "" if result.segments else f"{', '.join(result.summary.flags)}: {' '.join(advice(result.summary))}"


def describe_fit(summary: Summary) -> dict[str, Any]:
    """A result's row in a table of samples."""
    purity, ploidy = summary.purity, summary.ploidy
    psi = summary.parameters.get("psi", mixed_copies(ploidy, purity) if purity and ploidy else None)
    ends = [interval or (None, None) for interval in (summary.purity_interval, summary.ploidy_interval)]
    figures = dict(zip(FIT_FIGURES, (purity, *ends[0], ploidy, *ends[1], psi, summary.probability), strict=True))
    facts = {"verdict": summary.verdict, "sex": summary.sex, "genome": summary.genome, "flags": ",".join(summary.flags)}
    if summary.reviews:
        review = summary.reviews[-1]
        facts |= {"reviewed_by": review.by, "review_date": review.date, "review_note": review.note}
    quality = {name: summary.qc.get(name) for name in QC_FIGURES} | {"hets": summary.loci.get("heterozygous")}
    scores = summary.scores if summary.tumour_seen else {}  # format 1 gave such a sample scores of 0
    return figures | facts | quality | {"loci": summary.loci.get("used")} | scores
