"""The designs by name."""

from collections.abc import Callable
from typing import Any, NamedTuple

from hsegcli.model.settings import SearchModel
from hsegcli.model_files.load import Model
from hsegcli.published.mixhmm import MixHMM
from hsegcli.simulate.array import simulate_array
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.hseghmm import simulate_counts, simulate_mixture, simulate_t
from hsegcli.simulate.mixhmm import simulate_mixhmm
from hsegcli.simulate.study import Simulated, Study


class Design(NamedTuple):
    draw: Callable[[Study, int, int], Simulated[Any]]  # from a study, a seed and the replicate's number
    study: Study  # its defaults
    true_states: bool = False  # a published hsegHMM is fitted on the true state space
    true_purity: bool = False  # the fit is told the purity


def accepts(design: str, model: Model) -> bool:
    """The mixhmm design draws from its model, so it needs a published one."""
    for_arrays = model.data == "array" if isinstance(model, SearchModel) else isinstance(model, MixHMM)
    return isinstance(model, MixHMM) if design == "mixhmm" else for_arrays == (design == "array")


DESIGNS = {
    "hseg-t": Design(simulate_t, Study(purity=0.9, loci=10_000, model="hseg-t"), true_states=True),
    "hseg-mixture": Design(simulate_mixture, Study(purity=0.9, loci=10_000, model="hseg-t"), true_states=True),
    "hseg-counts": Design(simulate_counts, Study(purity=1, loci=4942, depth=160, model="hseg-t"), true_states=True),
    "mixhmm": Design(simulate_mixhmm, Study(purity=1, loci=132_000, model="FM20_0.hmm"), true_purity=True),
    "exome": Design(simulate_exome, Study(model="hseg")),
    "array": Design(simulate_array, Study(model="mixhmm")),
}
