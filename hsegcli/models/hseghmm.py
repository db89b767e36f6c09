"""hsegHMM as published (Choo-Wosoba, Albert and Zhu 2018): its settings and its emissions."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hsegcli.errors import HsegError

MIN_DF, MAX_DF = 0.1, 100.0
MIN_VARIANCE, MAX_VARIANCE = 1e-6, 1e4
MIN_PSI, MAX_PSI = 0.01, 1000.0

Variance = Annotated[float, Meta(ge=MIN_VARIANCE, le=MAX_VARIANCE)]


class Parameters(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """The paper's θ: α, ψ, κ² (σ² for normal logR), τ² and v. The defaults are the authors' start."""

    purity: Annotated[float, Meta(gt=0, le=1)] = 0.8
    psi: Annotated[float, Meta(ge=MIN_PSI, le=MAX_PSI)] = 1.5
    logr_var: Variance = 0.5
    logor_var: Variance = 0.5
    df: Annotated[float, Meta(ge=MIN_DF, le=MAX_DF)] = 3.0


class HsegHMM(msgspec.Struct, tag_field="method", tag="hseghmm", forbid_unknown_fields=True, kw_only=True):
    format_version: int = 1
    states: list[str]
    emission: Literal["t", "normal"] = "t"
    start: Parameters = Parameters()
    switch: Annotated[float, Meta(gt=0, lt=1)] = 1 / 5000  # the start's probability of each change of state
    max_iter: Annotated[int, Meta(ge=0, le=1_000_000)] = 100
    tolerance: Annotated[float, Meta(ge=0)] = 0.01

    def check(self) -> None:
        if self.switch * (len(self.states) - 1) >= 1:
            raise HsegError(f"with {len(self.states)} states, switch must be below {1 / (len(self.states) - 1):.3g}")
