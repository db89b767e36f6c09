"""What a result was made from, in a form that a rerun can compare and a user can run again."""

import shlex
from dataclasses import fields
from pathlib import Path
from typing import Any

from hsegcli import __version__
from hsegcli.model_files.load import find_model
from hsegcli.options import Options
from hsegcli.results.profile import Alternative, Summary


def describe_run(source: Path, options: Options) -> dict[str, Any]:
    """Call it before reading, so that a file changed in mid-run counts as changed. Threads alter no result."""
    source, files = _absolute(source), option_files(options)
    settings = {name: value for name, value in vars(options).items() if name != "threads"}
    settings |= {name: str(path) for name, path in files.items()}
    settings["states"] = options.states and list(options.states)
    return {
        "version": __version__,
        "command": _command(str(source), settings),
        "options": settings,
        "inputs": {name: _stamp(path) for name, path in {"input": source, **files}.items()},
    }


def option_files(options: Options) -> dict[str, Path]:
    """The absolute path of each file that an option names."""
    files = {name: value for name, value in vars(options).items() if isinstance(value, Path)}
    if options.model and find_model(options.model) == Path(options.model):
        files["model"] = Path(options.model)
    return {name: _absolute(path) for name, path in files.items()}


def refit_command(summary: Summary, fit: Alternative, out: Path, counts: Path | None = None) -> str:
    """The command that fits the same sample at another purity and ploidy; from `counts`, if its reads left them."""
    provenance = summary.provenance
    source = provenance["inputs"]["input"]["path"]
    settings = provenance["options"] | {"purity": round(fit.purity, 3), "ploidy": round(fit.ploidy, 2)}
    settings["sample"] = summary.sample  # so that only this sample of an array export is refitted
    if counts:
        source, settings = str(_absolute(counts)), settings | {"normal": None, "vcf": None}
    return f"{_command(source, settings)} -o {shlex.quote(str(out))}"


def _absolute(path: Path) -> Path:
    """A link keeps its own name, which may name the sample."""
    return path.parent.resolve() / path.name


def _stamp(path: Path) -> dict[str, Any]:
    status = path.stat()
    return {"path": str(path), "size": status.st_size, "mtime_ns": status.st_mtime_ns}


def _command(source: str, settings: dict[str, Any]) -> str:
    """The `call` that gives this result, whether it came from a stage, a cohort or Python."""
    words = ["hsegcli", "call", source]
    for field in fields(Options):
        value, flag = settings.get(field.name, field.default), field.name.replace("_", "-")
        if value == field.default:
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [f"--{flag}", ",".join(value) if isinstance(value, list) else str(value)]
    return shlex.join(words)
