"""The same work as the commands, from Python. Settings are the fields of `Options`; errors are `HsegError`.

from hsegcli.api import Options, call, fit, read_samples

(summary,) = call("counts.csv.gz", "results", Options(plot=False))
profile = fit(next(read_samples("counts.csv.gz")), Options(ploidy=4))
"""

from hsegcli.annotating import annotate
from hsegcli.calling import build_panel, call, call_each, fit, read_result, read_samples, to_logr, write_result
from hsegcli.cohort.driver import export, run_cohort
from hsegcli.errors import HsegError
from hsegcli.options import Options
from hsegcli.review import refit

__all__ = [
    "HsegError",
    "Options",
    "annotate",
    "build_panel",
    "call",
    "call_each",
    "export",
    "fit",
    "read_result",
    "read_samples",
    "refit",
    "run_cohort",
    "to_logr",
    "write_result",
]
