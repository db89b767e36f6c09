"""The verdict in words, with its reason, as it tops every page and picture."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from hsegcli.outputs.advice import advice, probability_text
from hsegcli.results.profile import Summary


class Look(NamedTuple):
    label: str
    color: str
    mark: str  # stands beside a sample's name, so that colour is never the only sign


class Statement(NamedTuple):
    label: str
    color: str
    reasons: list[str]


# Those that most need a reader come first. A sample that `failed` has no result, and so no verdict of its own.
VERDICTS = {
    "doubtful": Look("doubtful", "#b2182b", "?"),
    "manual": Look("forced fit", "#6a3d9a", "!"),
    "refused": Look("refused", "#1c2430", "×"),
    "failed": Look("failed", "#1c2430", "×"),
    "no_tumour_seen": Look("no tumour seen", "#5f6b7c", "○"),
    "sound": Look("sound", "#1b7837", ""),
}


def state_verdict(summary: Summary) -> Statement:
    look, reasons = VERDICTS[summary.verdict], advice(summary)
    if summary.verdict == "sound":
        reasons = [_why_sound(summary.probability), *reasons]
    return Statement(look.label, look.color, reasons)


def _why_sound(probability: float | None) -> str:
    if probability is None:
        return "No check of the sample casts doubt on it. This model weighs no rival fits."
    return f"The data choose this fit (probability {probability_text(probability)}), and no check casts doubt on it."


def state_verdicts(verdicts: Iterable[str]) -> Statement:
    """Of several samples, each given by its key in VERDICTS."""
    counts = Counter(verdicts)
    total = counts.total()
    present = [verdict for verdict in VERDICTS if counts[verdict]]
    look = VERDICTS[present[0]]
    parts = ", ".join(f"{counts[verdict]:,} {VERDICTS[verdict].label}" for verdict in present)
    label = f"{counts[present[0]]:,} of {total:,} {look.label}"
    return Statement(label, look.color, [f"The samples' verdicts: {parts}."])
