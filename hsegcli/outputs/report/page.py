"""Puts a page's figures, its scripts and Plotly into one file."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import msgspec
from isal import igzip

from hsegcli import __version__
from hsegcli.genome.builds import Build
from hsegcli.outputs.events import CALL_LOOKS, EVENTS
from hsegcli.outputs.verdict import VERDICTS, Statement
from hsegcli.results.regions import arm_regions, band_regions
from hsegcli.text import write_bytes

type Figures = dict[str, Any]  # what a script takes, as JSON
_HERE = Path(__file__).parent
_LOOKS: dict[str, Mapping[str, Any]] = {"kinds": EVENTS, "calls": CALL_LOOKS, "verdicts": VERDICTS}


def write_page(
    kind: str, view: Figures, builds: Iterable[Build | None], out: Path, profiles: Sequence[str] = ()
) -> None:
    """`view` starts from `heading`, and goes to the script named `kind`.

    `profiles` are the packed views of its samples, in their order. Each is unpacked only when it is opened.
    """
    data = {group: {key: look._asdict() for key, look in looks.items()} for group, looks in _LOOKS.items()}
    packed = {
        "view": pack(view),
        "builds": pack({build.name: _regions(build) for build in builds if build}),
        "profiles": profiles,
        "plotly": _pack_bytes((files("plotly") / "package_data" / "plotly.min.js").read_bytes()),
    }
    page = Template((_HERE / "page.html").read_text("utf-8")).substitute(
        title=escape(view["title"]),
        verdict=escape(f"{view['verdict']['label']}: {' '.join(view['verdict']['reasons'])}"),
        version=__version__,
        style=(_HERE / "page.css").read_text("utf-8"),
        data=msgspec.json.encode({"kind": kind, **data, **packed}).decode(),  # users' text is all packed
        modules=msgspec.json.encode({"imports": _modules()}).decode(),
    )
    write_bytes(out, [page.encode()])


def heading(title: str, verdict: Statement, cards: Iterable[tuple[str, str, str]] = ()) -> Figures:
    """A card has a label, a value and a detail."""
    return {"title": title, "verdict": verdict._asdict(), "cards": list(cards)}


def table(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Figures:
    return {"columns": columns, "rows": [[row.get(name) for name in columns] for row in rows]}


def show(value: Any, form: str = "") -> str:
    """A card's value."""
    return "–" if value is None else format(value, form)


def pack(figures: Figures) -> str:
    return _pack_bytes(msgspec.json.encode(figures))


def _pack_bytes(text: bytes) -> str:
    return base64.b64encode(igzip.compress(text, mtime=0)).decode()


def _regions(build: Build) -> Figures:
    stains = (band.stain for bands in build.bands.values() for band in bands)
    bands = [(*band, stain) for band, stain in zip(band_regions(build), stains, strict=True)]
    columns = ["chrom", "start", "end", "name"]
    arms = {"columns": columns, "rows": arm_regions(build)}
    return {"bands": {"columns": [*columns, "stain"], "rows": bands}, "arms": arms}


def _modules() -> dict[str, str]:
    """Each script as an address, so that they import one another by name from within the one file."""
    scripts = sorted((_HERE / "scripts").glob("*.js"))
    sources = {path.stem: path.read_bytes() + f"//# sourceURL={path.name}".encode() for path in scripts}
    return {name: f"data:text/javascript;base64,{base64.b64encode(text).decode()}" for name, text in sources.items()}
