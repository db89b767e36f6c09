"""Copy-number states, their names, and what they look like in a tumour mixed with normal cells."""

from typing import Any, NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.errors import HsegError

MAX_STATES = 200  # the kernel's back-pointers are bytes, and the default models add some states of their own
MAX_COPIES = 1000
MOSTLY_DELETED = 0.5  # the mean copies under which most tumour cells have none
_NO_COPY = ("NONE", "O", "0", "-", "HOMD")


class State(NamedTuple):
    major: int
    minor: int

    @property
    def total(self) -> int:
        return self.major + self.minor

    @property
    def name(self) -> str:
        return "A" * self.major + "B" * self.minor or "none"


def parse_state(text: str) -> State:
    """`AAB`, MixHMM's `FFM` and `2+1` are one state; `none` and `O` have no copy."""
    word = text.strip().upper()
    first, plus, second = word.partition("+")
    if word in _NO_COPY:
        return State(0, 0)
    if plus and first.isdecimal() and second.isdecimal() and len(word) < 20:
        copies = [int(first), int(second)]
    elif word and (set(word) <= set("AB") or set(word) <= set("FM")):
        copies = [word.count(word[0]), len(word) - word.count(word[0])]
    else:
        raise HsegError(f"{text[:40]!r} is not a state; write states as none, A, AB, AAB or as 2+1")
    if sum(copies) > MAX_COPIES:
        raise HsegError(f"the state {text[:40]!r} has more than {MAX_COPIES} copies")
    return State(max(copies), min(copies))


def parse_states(names: list[str] | tuple[str, ...]) -> list[State]:
    if not 1 <= len(names) <= MAX_STATES:
        raise HsegError(f"a model needs 1 to {MAX_STATES} states, not {len(names)}")
    states = [parse_state(name) for name in names]
    for index, state in enumerate(states):
        if state in states[:index]:
            raise HsegError(f"the state {names[index]} is listed twice")
    return states


def is_doubled(major: Ints | Floats, lengths: Ints | Floats) -> bool:
    """Whether the major copies are 2 or more over more than half of the length. Give the autosomes only."""
    return bool(2 * lengths[major >= 2].sum() > lengths.sum())


def comes_first(states: Ints, others: Ints, base: Ints) -> Mask:
    """Whether each of `states` names its mixture with one of `others`: it is at least as far from the genome's base."""
    return np.abs(states - base).sum(axis=1) >= np.abs(others - base).sum(axis=1)


def mixed_copies(copies: Any, purity: Any, germline: Any = 2) -> Any:
    """Mean copies a cell, (1 - α) C_N + α C_T. For one allele, `germline` is 1."""
    return purity * copies + (1 - purity) * germline
