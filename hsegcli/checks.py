"""Rules for the values of settings. A rule gives a value in its one stored form, or raises `Unfit`."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from types import UnionType
from typing import Any, get_args

from hsegcli.errors import HsegError

type Rule = Callable[[Any], Any]


class Unfit(Exception):
    """Its message is what the value must be."""


@dataclass(frozen=True)
class Range:
    low: float
    high: float = math.inf
    whole: bool = False
    open_below: bool = False

    def __call__(self, value: Any) -> float:
        is_number = isinstance(value, Integral if self.whole else Real) and not isinstance(value, bool)
        if not (is_number and self.low <= value <= self.high) or (self.open_below and value == self.low):
            raise Unfit(self)
        return int(value) if self.whole else float(value)

    def __str__(self) -> str:
        kind = "a whole number" if self.whole else "a number"
        if self.open_below:
            return f"{kind} above {self.low} and at most {self.high}"
        return f"{kind} of {self.low} or more" if self.high == math.inf else f"{kind} from {self.low} to {self.high}"


@dataclass(frozen=True)
class ValueOrSpan:
    """One number, or the two ends of a range."""

    each: Range

    def __call__(self, value: Any) -> float | tuple[float, float]:
        ends = value if isinstance(value, tuple | list) and len(value) == 2 else (value, value)
        try:
            low, high = map(self.each, ends)
        except Unfit:
            raise Unfit(self) from None
        if low > high:
            raise Unfit(self)
        return low if low == high else (low, high)

    def parse(self, words: str, number: Callable[[str], float] = float) -> float | tuple[float, float]:
        """From `3` or `3-5`; the dash may be a word processor's."""
        try:
            ends = [number(end) for end in re.split(r"(?<=[\d.])\s*[-–]\s*", words)]
        except ValueError:
            raise Unfit(self) from None
        return self(ends if ends[1:] else ends[0])

    def __str__(self) -> str:
        return f"{self.each}, or a range of two with the lower first"


@dataclass(frozen=True)
class Choice:
    """Case is ignored."""

    words: tuple[str, ...]
    synonyms: tuple[str, ...] = ()  # one for each word

    def __call__(self, value: Any) -> str:
        for spelling, word in zip(self.words + self.synonyms, self.words * 2, strict=False):
            if isinstance(value, str) and value.casefold() == spelling.casefold():
                return word
        raise Unfit(f"{', '.join(self.words[:-1])} or {self.words[-1]}")


@dataclass(frozen=True)
class Several:
    """Any sequence, as a tuple. Text is split at its commas."""

    each: Rule

    def __call__(self, values: Any) -> tuple[Any, ...]:
        if not isinstance(values, Iterable):
            raise Unfit("a sequence")
        try:
            return tuple(map(self.each, values.split(",") if isinstance(values, str) else values))
        except Unfit as wanted:
            raise Unfit(f"a sequence in which each item is {wanted}") from None


def text(value: Any) -> str:
    """A path counts as text, as a model or a list of regions may be a file."""
    if not isinstance(value, str | os.PathLike):
        raise Unfit("text")
    return os.fspath(value)


def path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise Unfit("a path")
    return Path(value)


def switch(value: Any) -> bool:
    if value not in (True, False):
        raise Unfit("True or False")
    return bool(value)


POSITIVE = Range(1, whole=True)
_BY_TYPE: dict[Any, Rule] = {str: text, Path: path, bool: switch, int: POSITIVE}


def check_fields(settings: Any, rules: Mapping[str, Rule]) -> None:
    """Checks and stores anew each field of a frozen dataclass: by its rule, or else by that of its type."""
    for field in fields(settings):
        value = getattr(settings, field.name)
        if value is None and field.default is None:
            continue
        kind = get_args(field.type)[0] if isinstance(field.type, UnionType) else field.type
        rule = rules.get(field.name) or _BY_TYPE[kind]
        try:
            object.__setattr__(settings, field.name, rule(value))
        except Unfit as wanted:
            raise HsegError(f"{field.name} is {value!r:.60} but must be {wanted}") from None
