"""Model files: finding, reading and checking them. docs/models.md describes the keys."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias, get_args

import msgspec

import hsegcli.configs as configs
from hsegcli.errors import HsegError, naming
from hsegcli.model.settings import SearchModel
from hsegcli.model.states import parse_states
from hsegcli.model_files.yaml_tree import Place, Tree
from hsegcli.options import Options
from hsegcli.published.hseghmm import HsegHMM
from hsegcli.published.mixhmm import MixHMM, Row

Model: TypeAlias = HsegHMM | MixHMM | SearchModel

MAX_BYTES = 250_000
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
    if _TABLE_HEADER.search(text):
        model = _convert(*_read_table(path), name_or_path)
    else:
        tree = Tree(text, name_or_path)
        model = _convert(tree.value, tree.lines, name_or_path)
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


def _read_table(path: Path) -> tuple[dict[str, Any], dict[Place, int]]:
    """MixHMM's own form: one row a state."""
    from hsegcli.inputs.table import open_table

    table = open_table(path, ("states", "state", *Row.__struct_fields__))
    name, columns = table.require("states", "state"), {key: table.require(key) for key in Row.__struct_fields__}
    rows: dict[str, Any] = {}
    lines: dict[Place, int] = {}
    for row in table.rows():
        if (state := row.fields[name]) in rows:
            raise table.error(row.line, f"the state {state[:40]} is listed twice")
        if re.fullmatch(r"\d{1,3}\.\d{3}", length := row.fields[columns["mean_length"]]):
            raise table.error(row.line, f"mean_length {length} is ambiguous; write it in bases, with no point")
        rows[state] = {key: repr(table.number(row, column, key == "mean_length")) for key, column in columns.items()}
        lines["table", state] = row.line
    return {"method": "mixhmm", "table": rows}, lines


def _convert(tree: Any, lines: dict[Place, int], label: str) -> Model:
    if not isinstance(tree, dict):
        problem = "the model file is empty" if tree is None else "not a model file"
        raise HsegError(f"{label}: {problem}; it needs lines of `key: value`, such as `method: hseghmm`")
    if tree.get("format_version", "1") != "1":
        raise HsegError(f"{label}: this hsegcli reads model files of format_version 1 only; upgrade it")
    tree = tree | {key: str(tree[key]).lower() for key in ("method", "emission") if key in tree}
    if tree.get("method") not in _METHODS:
        from difflib import get_close_matches

        close = get_close_matches("method", tree, 1)
        key = f" (not {close[0]!r})" if close and close != ["method"] else ""
        raise HsegError(f"{label}: the key 'method'{key} must be one of {', '.join(map(str, _METHODS))}")
    kind = _METHODS[tree["method"]]
    for place, problem in _problems(tree, kind, ()):
        line = next((lines[place[:size]] for size in range(len(place), 0, -1) if place[:size] in lines), None)
        where = f"{label}, line {line}" if line else label
        raise HsegError(f"{where}: {'.'.join(place)[:80] or 'the model'}: {problem}")
    model: Model = msgspec.convert(tree, kind, strict=False)
    return model


def _problems(value: Any, kind: Any, place: Place) -> Iterator[tuple[Place, str]]:
    """What keeps `value` from being a `kind`, innermost first."""
    try:
        if not _finite(msgspec.to_builtins(msgspec.convert(value, kind, strict=False))):
            raise msgspec.ValidationError("Expected a finite number")
    except msgspec.ValidationError as error:
        if isinstance(value, dict):
            yield from _problems_inside(value, kind, place)
        shown = f"{value[:40]!r} is not allowed: " if isinstance(value, str) else ""
        yield place, shown + _plain(str(error), kind)


def _problems_inside(mapping: dict[str, Any], kind: Any, place: Place) -> Iterator[tuple[Place, str]]:
    from difflib import get_close_matches

    if hasattr(kind, "__struct_fields__"):
        kinds = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
    elif len(get_args(kind)) == 2:
        kinds = dict.fromkeys(mapping, get_args(kind)[1])
    else:
        return
    for key, value in mapping.items():
        if key in kinds:
            yield from _problems(value, kinds[key], (*place, key))
        elif (*place, key) != ("method",):
            close = get_close_matches(key[:80].lower(), kinds, 1)
            remedy = f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(kinds)}"
            yield (*place, key), f"unknown key; {remedy}"


def _plain(message: str, kind: Any) -> str:
    """msgspec's message, in the words of a YAML file."""
    if message.startswith("Invalid enum value"):
        return f"expected one of {', '.join(map(str, get_args(kind)))}"
    words = {
        r", got `str`|\$": "",
        "Object missing required field": "missing the key",
        "Expected": "expected",
        "`float`": "a number",
        "`int`": "a whole number",
        "`array`": "a [list]",
        "`object`": "indented keys",
        "`null`": "nothing",
    }
    for pattern, word in words.items():
        message = re.sub(pattern, word, message)
    return message[:200]


def _finite(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def _check_states(model: Model, label: str) -> None:
    with naming(label):
        parse_states(model.states)
        if not isinstance(model, SearchModel):
            model.check()
