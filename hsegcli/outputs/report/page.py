"""Puts a page's figures, its scripts and Plotly into one file."""

import base64
import gzip
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import msgspec

from hsegcli import __version__
from hsegcli.outputs.events import EVENTS
from hsegcli.text import write_bytes

KINDS = [{"name": name, "label": event.label, "colour": event.color} for name, event in EVENTS.items()]


def write_page(kind: str, title: str, facts: dict[str, Any], bulk: dict[str, Any], out: Path) -> None:
    """`facts` stay readable JSON; `bulk` is packed, so that a genome or a large cohort keeps the page small."""
    page = Template(_asset("page.html")).substitute(
        title=escape(title),
        version=__version__,
        style=_asset("page.css"),
        body=_asset(f"{kind}.html"),
        facts=msgspec.json.encode(facts).decode().replace("<", "\\u003c"),  # so that no text can end the element
        bulk=base64.b64encode(gzip.compress(msgspec.json.encode(bulk), 6, mtime=0)).decode(),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
        script=_asset("page.js") + _asset(f"{kind}.js"),
    )
    write_bytes(out, [page.encode()])


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
