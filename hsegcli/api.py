"""The same work as the commands, from Python. Settings are the fields of `Options`; errors are `HsegError`.

from hsegcli.api import Options, call, fit, read_samples

(summary,) = call("counts.csv.gz", "results", Options(plot=False))
profile = fit(next(read_samples("counts.csv.gz")), Options(ploidy=4))
"""

from hsegcli.annotating import annotate
from hsegcli.calling import build_panel, call, call_each, fit, read_result, read_samples, to_logr, write_result
from hsegcli.calling_jointly import joint
from hsegcli.cohort.driver import export, run_cohort
from hsegcli.errors import HsegError
from hsegcli.options import Options
from hsegcli.results.patient import read_patient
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
    "joint",
    "read_patient",
    "read_result",
    "read_samples",
    "refit",
    "run_cohort",
    "to_logr",
    "write_result",
]
