"""MultiQC's custom content: columns of its General Statistics table."""

from typing import Any

import msgspec

from hsegcli.outputs.advice import describe_fit
from hsegcli.outputs.exports.request import Request
from hsegcli.text import write_bytes

_SHARE = {"min": 0, "max": 1, "format": "{:.2f}"}
HEADERS: dict[str, dict[str, Any]] = {
    "verdict": {"title": "Verdict", "description": "Whether the copy-number fit can be trusted"},
    "purity": {"title": "Purity", "description": "Share of tumour cells", "scale": "RdYlGn", **_SHARE},
    "ploidy": {"title": "Ploidy", "description": "Mean copies on the tumour's autosomes", "format": "{:.2f}"},
    "probability": {"title": "Fit prob.", "description": "Probability of this purity and ploidy", **_SHARE},
    "genome_doubled": {"title": "Doubled", "description": "Major copies of 2 or more on over half of the genome"},
    "fraction_altered": {"title": "Altered", "description": "Share not at 1+1, or 2+2 after a doubling", **_SHARE},
    "fraction_loh": {"title": "LOH", "description": "Share of the genome with one allele lost", **_SHARE},
    "hrd_sum": {"title": "HRD", "description": "Sum of the three HRD scars", "format": "{:.0f}"},
    "sex": {"title": "Sex", "description": "Sex chromosomes of the germline"},
    "flags": {"title": "Flags", "description": "Findings of sample QC"},
}


def export(request: Request) -> None:
    data = {}
    for summary, _ in request.results(refused_too=True):
        figures = describe_fit(summary)
        values = {name: figures[name] for name in HEADERS if figures.get(name) not in (None, "")}
        # MultiQC puts a sample's name into its page as it is.
        data[summary.sample.replace("<", "&lt;")] = {name: _shown(value) for name, value in values.items()}
    content = {"id": "hsegcli", "plot_type": "generalstats", "headers": HEADERS, "data": data}
    write_bytes(request.out, [msgspec.json.format(msgspec.json.encode(content)), b"\n"])
    if not request.out.name.endswith("_mqc.json"):
        request.notes.append("MultiQC finds this file only if its name ends in _mqc.json")


def _shown(value: Any) -> Any:
    return ("yes" if value else "no") if isinstance(value, bool) else value
