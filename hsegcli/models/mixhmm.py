"""MixHMM as published (Liu, Li, Schulz, Chen and Tuck 2010): its settings, mixing, emissions and transitions."""

from typing import Annotated

import msgspec
from msgspec import Meta

from hsegcli.errors import HsegError
from hsegcli.models.states import State, parse_states

NORMAL = State(1, 1)


class Row(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """One state in a pure tumour, under the names of the authors' table."""

    lrr_mean: Annotated[float, Meta(ge=-10, le=10)]
    lrr_sd: Annotated[float, Meta(ge=0.001, le=3)]
    baf_mean: Annotated[float, Meta(ge=0, le=0.5)]
    baf_sd: Annotated[float, Meta(ge=0.001, le=1)]
    mean_length: Annotated[float, Meta(ge=1, le=1e12)]
    mean_number: Annotated[float, Meta(ge=1e-9, le=1e9)]


class MixHMM(msgspec.Struct, tag_field="method", tag="mixhmm", forbid_unknown_fields=True, kw_only=True):
    format_version: int = 1
    table: dict[str, Row]
    states: list[str] = []  # all of the table's, unless given
    outliers: Annotated[float, Meta(ge=1e-9, lt=1)] = 0.01
    max_iter: Annotated[int, Meta(ge=0, le=1_000_000)] = 10  # rounds of polishing an estimated purity or baseline

    def __post_init__(self) -> None:
        self.states = self.states or list(self.table)

    def rows(self) -> dict[State, Row]:
        return dict(zip(parse_states(list(self.table)), self.table.values(), strict=True))

    def check(self) -> None:
        rows = self.rows()
        for name, state in zip([*self.states, "FM"], [*parse_states(self.states), NORMAL], strict=True):
            if state not in rows:
                raise HsegError(f"the model's table has no row for the state {name}; add one to a copy of the model")
