"""A fit in words and figures. The terminal, the picture, the report and a cohort's table all say these."""

from typing import Any

from hsegcli.model.states import mixed_copies
from hsegcli.results.profile import Result, Summary

FIT_FIGURES = ("purity", "purity_low", "purity_high", "ploidy", "ploidy_low", "ploidy_high", "psi", "probability")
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
    "abnormal_normal": "The normal has long events of its own, which are not called in the tumour.",
    "manual_fit": "Manual fit: the purity or ploidy was given, and the data did not choose it.",
}


def advice(summary: Summary) -> list[str]:
    """What a user should know about a fit beyond its numbers."""
    notes = [_FLAGS[flag].format(**summary.qc) for flag in summary.flags if flag in _FLAGS]
    if not summary.alleles_known:
        notes.append("The totals come from depth alone, and the alleles are unknown: LOH and HRD cannot be called.")
    if "purity_not_estimable" in summary.flags:
        notes.append(_why_no_purity(summary))
    if leak := summary.qc.get("tumor_in_normal"):
        notes.append(f"The normal holds {leak:.0%} tumour DNA, which the fit allows for.")
    if summary.parameters.get("genotyped") is False and (summary.purity or 0) > NEARLY_PURE:
        notes.append(_WITHOUT_A_NORMAL)
    given = summary.provenance.get("options", {}).get("ploidy")
    if given and summary.ploidy and abs(summary.ploidy / given - 1) > 0.05:
        notes.append(f"The segments average {summary.ploidy:.2f} copies: the given ploidy of {given:g} fits poorly.")
    if summary.converged is False:
        notes.append("The fit stopped at its cap on rounds (--max-iter) before it converged.")
    if summary.toss_up:
        notes.append(_doubt(summary))
    return notes


def _why_no_purity(summary: Summary) -> str:
    """Without alleles, a flat depth says nothing of how much tumour there is."""
    if summary.alleles_known:
        cause = "No event carries purity: the sample holds little tumour, or its genome is flat."
    else:
        cause = "Depth alone does not settle the purity."
    return f"{cause} The copies of any focal gain are a lower bound."


def _doubt(summary: Summary) -> str:
    opening = "The data give this fit" if "manual_fit" in summary.flags else "Toss-up: this fit has"
    own = f"{opening} probability {summary.probability:.2f}."
    if not summary.alternatives:
        return own
    rival = summary.alternatives[0]
    options = f"--purity {rival.purity:.2f} --ploidy {rival.ploidy:.2f}"
    return f"{own} Its rival (probability {rival.probability:.2f}) is refitted with {options}"


def estimates(summary: Summary) -> list[str]:
    """Purity and ploidy in words."""
    figures = {"purity": (summary.purity, summary.purity_interval), "ploidy": (summary.ploidy, summary.ploidy_interval)}
    return [
        f"{name} not estimable"
        if value is None
        else f"{name} {value:.2f}" + (" (95% CI {:.2f}-{:.2f})".format(*span) if span and span[0] < span[1] else "")
        for name, (value, span) in figures.items()
    ]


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
    return figures | facts | {"loci": summary.loci.get("used")} | summary.scores
