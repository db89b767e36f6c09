"""YAML to plain lists and dictionaries, within limits, with the line of every value."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from hsegcli.errors import HsegError

MAX_DEPTH = 10
MAX_VALUES = 20_000  # with aliases written out
_NUMBER = re.compile(r"[-+]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][-+]?\d{1,4})?")
_SPECIAL = {"": None, "~": None, ".inf": "inf", "-.inf": "-inf", ".nan": "nan"}

Place = tuple[str, ...]


class Tree:
    """Built from the parser's events, so that a limit stops the work and no tag is ever run.

    Scalars stay text, for the model's own types to convert: YAML 1.1 would read `1e-6` as text and `010` as 8.
    """

    def __init__(self, text: str, label: str) -> None:
        self.label = label
        self.lines: dict[Place, int] = {}
        self.value: Any = None
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        try:
            for event in self._events:
                if isinstance(event, yaml.NodeEvent):
                    if self._values:
                        raise self._error(event, "a second YAML document; keep one model a file")
                    self.value = self._read(event, ())
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            remedy = "look there for tabs, stray characters and unclosed brackets"
            raise HsegError(f"{label}, line {line}: not valid YAML ({error.problem}); {remedy}") from error
        except yaml.YAMLError as error:
            raise HsegError(f"{label}: not a text file; a model is YAML, saved as UTF-8") from error

    def _error(self, event: Any, problem: str) -> HsegError:
        return HsegError(f"{self.label}, line {_line(event)}: {problem}")

    def _read(self, event: Any, place: Place) -> Any:
        self.lines.setdefault(place, _line(event))
        before = self._values
        alias = isinstance(event, yaml.AliasEvent)
        if alias and event.anchor not in self._anchors:
            raise self._error(event, f"the alias *{event.anchor[:40]} has no complete anchor above it")
        self._values += self._anchors[event.anchor][1] if alias else 1
        if self._values > MAX_VALUES:
            raise self._error(event, f"more than {MAX_VALUES:,} values, counting aliases; no model needs so many")
        if len(place) > MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} deep; no model needs that")
        if alias:
            return self._anchors[event.anchor][0]
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._read(item, (*place, str(index))) for index, item in enumerate(self._items())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _items(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._items():
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, "a key must be a plain name")
            if key.value in mapping:
                raise self._error(key, f"the key {key.value[:40]!r} is given twice; keep one")
            self.lines[*place, key.value] = _line(key)
            mapping[key.value] = self._read(next(self._events), (*place, key.value))
        return {**mapping.pop("<<"), **mapping} if isinstance(mapping.get("<<"), dict) else mapping


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(text: str) -> str | None:
    """Respells numbers such as `.5` and `+1.` in the JSON form that msgspec converts."""
    if _NUMBER.fullmatch(text):
        return repr(float(text)).removesuffix(".0")
    return _SPECIAL.get(text.lower(), text)
