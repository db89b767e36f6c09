"""What a user should know about a fit beyond its numbers. The terminal, the picture and the report all say this."""

from hsegcli.profile import Summary

TOSS_UP = 0.8  # the probability below which the chosen fit has a real rival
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
    if summary.converged is False:
        notes.append("The fit stopped at its cap on rounds (--max-iter) before it converged.")
    if summary.alternatives and summary.probability is not None and summary.probability < TOSS_UP:
        rival = summary.alternatives[0]
        notes.append(
            f"Toss-up: this fit has probability {summary.probability:.2f}. Its rival (probability "
            f"{rival.probability:.2f}) is refitted with --purity {rival.purity:.2f} --ploidy {rival.ploidy:.2f}"
        )
    return notes
