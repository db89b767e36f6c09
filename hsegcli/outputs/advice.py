"""What a user should know about a fit beyond its numbers. The terminal, the picture and the report all say this."""

from hsegcli.results.profile import Summary

_FLAGS = {
    "purity_not_estimable": "No event carries purity: the sample holds little tumour, or its genome is flat.",
    "contaminated": "Contaminated: {contamination:.1%} of the DNA is another person's.",
    "swapped": "Tumour and normal look swapped, so no profile was written. Exchange them "
    "(--normal-column 2 --tumor-column 1, or --normal and --tumor) and run again.",
    "mismatched_normal": "The normal is another person's, so no profile was written. Find the matching normal, "
    "or run with --tumor-only.",
}


def advice(summary: Summary) -> list[str]:
    notes = [_FLAGS[flag].format(**summary.qc) for flag in summary.flags if flag in _FLAGS]
    if leak := summary.qc.get("tumor_in_normal"):
        notes.append(f"The normal holds {leak:.0%} tumour DNA, which the fit allows for.")
    given = summary.provenance.get("options", {}).get("ploidy")
    if given and summary.ploidy and abs(summary.ploidy / given - 1) > 0.05:
        notes.append(f"The segments average {summary.ploidy:.2f} copies: the given ploidy of {given:g} fits poorly.")
    if summary.converged is False:
        notes.append("The fit stopped at its cap on rounds (--max-iter) before it converged.")
    if summary.alternatives and summary.toss_up:
        rival = summary.alternatives[0]
        notes.append(
            f"Toss-up: this fit has probability {summary.probability:.2f}. Its rival (probability "
            f"{rival.probability:.2f}) is refitted with --purity {rival.purity:.2f} --ploidy {rival.ploidy:.2f}"
        )
    return notes


def estimates(summary: Summary) -> list[str]:
    """Purity and ploidy in words."""
    figures = {"purity": (summary.purity, summary.purity_interval), "ploidy": (summary.ploidy, summary.ploidy_interval)}
    return [
        f"{name} not estimable"
        if value is None
        else f"{name} {value:.2f}" + (" (95% CI {:.2f}-{:.2f})".format(*span) if span and span[0] < span[1] else "")
        for name, (value, span) in figures.items()
    ]
