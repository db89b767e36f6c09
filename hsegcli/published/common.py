"""What the two published fits share."""

import math
from collections.abc import Callable

from hsegcli.chromosomes import canonical
from hsegcli.data import Floats, Ints, Mask, Sample
from hsegcli.errors import HsegError
from hsegcli.options import Sex
from hsegcli.results.assembly import Calls, make_segments
from hsegcli.results.profile import Z95, Profile, Segment, Signal
from hsegcli.runs import run_edges, run_means


def diploid_only[Kind: Sample](sample: Kind, sex: Sex | None) -> Kind:
    """Both papers give normal cells two copies of every locus, which is false of Y and of a man's X."""
    left_out = ("X", "Y") if sex == "XY" else ("Y",)
    unwanted = sample.sites.spread([canonical(name) in left_out for name in sample.sites.names])
    if unwanted.all():
        raise HsegError(
            "the published models leave out Y and a man's X, and nothing else is here; use the default model"
        )
    return sample.take(~unwanted) if unwanted.any() else sample


def path_segments(
    signal: Signal, het: Mask, copies: Ints, path: Ints, posterior: Floats, total_at: Callable[[Floats], Floats]
) -> tuple[list[Segment], Ints]:
    """Runs of one state, and the state of each. `copies` has a row a state; `total_at` turns logR into copies."""
    edges = run_edges(path, signal.sites.bounds)
    states = path[edges[:-1]]
    measured = total_at(run_means(signal.logr, edges))
    calls = Calls.clonal(copies[states], run_means(posterior, edges), measured)
    return make_segments(signal, het, edges, calls), states


def purity_interval(purity: float, error: float) -> tuple[float, float]:
    """Symmetric in logit purity, so that it stays between 0 and 1."""
    if not error:
        return purity, purity
    factor = math.exp(min(Z95 * error / (purity * (1 - purity)), 30))
    return purity / (purity + (1 - purity) * factor), purity / (purity + (1 - purity) / factor)


def flag_if_unaltered(profile: Profile) -> Profile:
    if any((segment.major, segment.minor) != (1, 1) for segment in profile.segments):
        return profile
    return profile.with_summary(purity=None, purity_interval=None, flags=["purity_not_estimable"])
