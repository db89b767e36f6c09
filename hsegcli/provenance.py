"""What a result was made from, in a form that a rerun can compare and a user can run again."""

import shlex
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from hsegcli import __version__
from hsegcli.inputs.tumours import Tumour
from hsegcli.model_files.load import find_model
from hsegcli.options import Options


def describe_run(source: Path, options: Options) -> dict[str, Any]:
    """Call it before reading, so that a file changed in mid-run counts as changed. Threads alter no result."""
    source = _absolute(source)
    settings = _settings(options)
    return {
        "version": __version__,
        "command": _command(str(source), settings),
        "options": settings,
        "inputs": {name: stamp(path) for name, path in {"input": source, **option_files(options)}.items()},
    }


def of_refit(first: dict[str, Any], again: dict[str, Any], options: Options) -> dict[str, Any]:
    """Of a run that was made `again` with `options`. It names the `first` inputs, and not their kept counts."""
    settings = _settings(options)
    inputs = first["inputs"] | first.get("annotated", {})
    command = again["command"] if "patient" in again else _command(inputs["input"]["path"], settings)
    counts = {"counts": first["counts"]} if "counts" in first else {}
    return again | counts | {"command": command, "options": settings, "inputs": inputs}


def _settings(options: Options) -> dict[str, Any]:
    """As JSON gives them back."""
    settings = {name: value for name, value in vars(options).items() if name != "threads"}
    settings |= {name: list(value) for name, value in settings.items() if isinstance(value, tuple)}
    return settings | {name: str(path) for name, path in option_files(options).items()}


def option_files(options: Options) -> dict[str, Path]:
    """The absolute path of each file that an option names."""
    files = {name: value for name, value in vars(options).items() if isinstance(value, Path)}
    if options.model and find_model(options.model) == Path(options.model):
        files["model"] = Path(options.model)
    return {name: _absolute(path) for name, path in files.items()}


def _absolute(path: Path) -> Path:
    """A link keeps its own name, which may name the sample."""
    return path.parent.resolve() / path.name


def stamp(path: Path) -> dict[str, Any]:
    status = path.stat()
    return {"path": str(_absolute(path)), "size": status.st_size, "mtime_ns": status.st_mtime_ns}


def _command(source: str, settings: dict[str, Any]) -> str:
    """The `call` that gives this result, whether it came from a stage, a cohort or Python."""
    return shlex.join(["hsegcli", "call", source, *_flags(settings), "-o", "rerun"])


def joint_command(tumours: Sequence[Tumour], patient: str) -> str | None:
    """None if the samples have options of their own, which only a sheet or `refit` can give."""
    first, *others = (_settings(replace(options, sample=None, tumor_column=None)) for _, options in tumours)
    if any(settings != first for settings in others):
        return None
    if not others:
        first["tumor_column"] = tumours[0].options.tumor_column
    sources = dict.fromkeys(str(_absolute(source)) for source, _ in tumours)
    names = [word for _, options in tumours if options.sample for word in ("--sample", options.sample)]
    return shlex.join(["hsegcli", "joint", *sources, *names, "--patient", patient, *_flags(first), "-o", "rerun"])


def _flags(settings: dict[str, Any]) -> list[str]:
    words = []
    for field in fields(Options):
        value = settings.get(field.name, field.default)
        flag = field.name.replace("_", "-")
        if value == field.default:
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [f"--{flag}", _word(value)]
    return words


def _word(value: Any) -> str:
    """A list is of names, or is a range."""
    if not isinstance(value, list):
        return str(value)
    return ("," if isinstance(value[0], str) else "-").join(map(str, value))
