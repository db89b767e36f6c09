"""Model files: finding, reading and checking them. docs/models.md describes the keys."""

import math
import re
from pathlib import Path
from typing import Any, get_args

import msgspec
import yaml

import hsegcli.configs as configs
from hsegcli.errors import HsegError, naming
from hsegcli.model.settings import SearchModel
from hsegcli.model.states import parse_states
from hsegcli.options import Options
from hsegcli.published.hseghmm import HsegHMM
from hsegcli.published.mixhmm import MixHMM, Row
lazy from hsegcli.inputs.table import open_table

Model = HsegHMM | MixHMM | SearchModel
type Place = tuple[str, ...]  # the keys that lead to a value
type Lines = dict[Place, int]

MAX_BYTES = 250_000
MAX_DEPTH = 10
MAX_VALUES = 20_000  # with aliases written out
_METHODS = {kind.__struct_config__.tag: kind for kind in get_args(Model)}
_TABLE_HEADER = re.compile(r"^[^:#\n]*(lrr|baf).mean[^:\n]*$", re.IGNORECASE | re.MULTILINE)


def load_model(name_or_path: str, options: Options) -> Model:
    """A shipped model or the user's file, with `options.states` and `options.max_iter` put in."""
    path = find_model(name_or_path)
    with path.open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise HsegError(f"{name_or_path}: over {MAX_BYTES // 1000} kB, so not a model file")
    text = raw.decode("utf-8-sig", errors="replace")
    tree, lines = _read_table(path) if _TABLE_HEADER.search(text) else _read_yaml(text, name_or_path)
    model = _to_model(tree, lines, name_or_path)
    _check_states(model, name_or_path)
    if options.states is not None:
        model = msgspec.structs.replace(model, states=[name.strip() for name in options.states])
        _check_states(model, "--states")
    return model if options.max_iter is None else msgspec.structs.replace(model, max_iter=options.max_iter)


def find_model(name: str) -> Path:
    """A shipped name wins over a file of that name, so that a stray file cannot change a result; use ./NAME."""
    folder = Path(next(iter(configs.__path__)))
    files = sorted(path for path in folder.iterdir() if path.suffix in (".yaml", ".hmm"))
    shipped = {path.name.removesuffix(".yaml"): path for path in files}
    if name in shipped:
        return shipped[name]
    if Path(name).exists():
        return Path(name)
    for path in files:
        if name.lower() in (path.name.lower(), path.stem.lower()):
            return path
    raise HsegError(f"{name}: no such model file; the shipped models are {', '.join(shipped)}")


def _read_table(path: Path) -> tuple[Any, Lines]:
    """MixHMM's own form: one row a state."""
    table = open_table(path, ("states", "state", *Row.__struct_fields__))
    name = table.require("states", "state")
    columns = {key: table.require(key) for key in Row.__struct_fields__}
    rows: dict[str, Any] = {}
    lines: Lines = {(): table.skipped}
    for row in table.rows():
        if (state := row.fields[name]) in rows:
            raise table.error(row.line, f"the state {state[:40]} is listed twice")
        if re.fullmatch(r"\d{1,3}\.\d{3}", length := row.fields[columns["mean_length"]]):
            raise table.error(row.line, f"mean_length {length} is ambiguous; write it in bases, with no point")
        rows[state] = {key: table.number(row, column, key == "mean_length") for key, column in columns.items()}
        lines["table", state] = row.line
    return {"method": "mixhmm", "table": rows}, lines


class _Composer(yaml.composer.Composer, yaml.resolver.BaseResolver):
    """PyYAML's, over libyaml's events. libyaml allows tabs after a key, but its composer has no limit on depth."""

    def __init__(self, text: str) -> None:
        yaml.composer.Composer.__init__(self)
        yaml.resolver.BaseResolver.__init__(self)
        parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)(text)
        self.check_event, self.get_event, self.peek_event = parser.check_event, parser.get_event, parser.peek_event


def _read_yaml(text: str, label: str) -> tuple[Any, Lines]:
    lines: Lines = {}
    try:
        composer = _Composer(text)
        document = composer.get_single_node()
        return document and _plain(document, (), lines), lines
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = ", ".join(filter(None, (error.context, error.problem)))
        raise HsegError(f"{label}, line {line}: not a YAML model ({problem[:200]})") from error
    except RecursionError:
        line = composer.peek_event().start_mark.line + 1
        raise HsegError(f"{label}, line {line}: nested more than {MAX_DEPTH} deep") from None
    except yaml.YAMLError as error:
        raise HsegError(f"{label}: not a text file; a model is YAML, saved as UTF-8") from error


def _plain(node: yaml.Node, place: Place, lines: Lines) -> Any:
    """Lists, dictionaries and text, and no tag is run. `lines` gains the line of each value."""
    lines.setdefault(place, node.start_mark.line + 1)
    if len(lines) > MAX_VALUES:
        raise _fault(node, f"more than {MAX_VALUES:,} values, counting aliases")
    if len(place) > MAX_DEPTH:
        raise _fault(node, f"nested more than {MAX_DEPTH} deep")
    if isinstance(node, yaml.ScalarNode):
        return _scalar(node)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*place, str(index)), lines) for index, item in enumerate(node.value)]
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _fault(key, "a key must be a plain name")
        if key.value in mapping:
            raise _fault(key, f"the key {key.value[:40]!r} is given twice; keep one")
        lines[*place, key.value] = key.start_mark.line + 1
        mapping[key.value] = _plain(value, (*place, key.value), lines)
    return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping


def _scalar(node: yaml.Node) -> str:
    """Text for msgspec to convert, as YAML 1.1 takes `010` for 8 and `1e-6` for a word. Numbers get JSON's spelling."""
    try:
        number = float(node.value)
    except ValueError:
        return str(node.value)
    if not math.isfinite(number):
        raise _fault(node, f"{node.value[:40]} is not a finite number")
    return repr(number).removesuffix(".0")


def _fault(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _to_model(tree: Any, lines: Lines, label: str) -> Model:
    if not isinstance(tree, dict):
        problem = "not a model file" if tree else "the model file is empty"
        raise HsegError(f"{label}: {problem}; it needs lines of `key: value`, such as `method: hseghmm`")
    if tree.get("format_version", "1") != "1":
        raise HsegError(f"{label}: this hsegcli reads model files of format_version 1 only; upgrade it")
    tree = tree | {key: str(tree[key]).lower() for key in ("method", "emission") if key in tree}
    if tree.get("method") not in _METHODS:
        raise HsegError(f"{label}: the key 'method' must be one of {', '.join(map(str, _METHODS))}")
    if isinstance(tree.get("table"), dict):  # msgspec would not say which row is at fault
        for state, row in tree["table"].items():
            _convert(row, Row, ("table", state), lines, label)
    model: Model = _convert(tree, _METHODS[tree["method"]], (), lines, label)
    return model


def _convert(value: Any, kind: Any, place: Place, lines: Lines, label: str) -> Any:
    """An error is msgspec's own, with the line of the value or the unknown key that it names."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at ")
        place += (*re.findall(r"\w+", path), *re.findall(r"unknown field `(.*)`", problem))
        line = next(lines[place[:size]] for size in range(len(place), -1, -1) if place[:size] in lines)
        raise HsegError(f"{label}, line {line}: {'.'.join(place)[:80] or 'the model'}: {problem[:200]}") from None


def _check_states(model: Model, label: str) -> None:
    with naming(label):
        parse_states(model.states)
        if not isinstance(model, SearchModel):
            model.check()
