"""Imports point one way: down the layers of docs/architecture.md, and never in a circle."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "hsegcli"
# From the bottom. A part may import from its own layer and from those before it.
LAYERS = [
    "__init__ _digits _hmm _runs _vectors blockwise checks chromosomes data errors files odds options parallel runs"
    " text",
    "inputs",
    "genome",
    "pileup",
    "signal model",
    "results",
    "infer normals published",
    "joint",
    "model_files fitting patients provenance stages",
    "outputs",
    "annotating calling calling_jointly review",
    "cohort simulate",
    "api",
    "cli __main__",
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}
# Read as text, so that Cython counts too, and so do lazy imports.
IMPORT = re.compile(
    r"^ *(?:lazy )?(?:from (hsegcli[\w.]*) c?import (\([^)]*\)|.*)|c?import (hsegcli[\w.]*))", re.MULTILINE
)


def sources():
    """The text of each module, by its name within the package."""
    texts = defaultdict(str)
    for path in PACKAGE.rglob("*"):
        if path.suffix in (".py", ".pyi", ".pyx", ".pxd"):
            texts[".".join(path.relative_to(PACKAGE).with_suffix("").parts)] += path.read_text("utf-8")
    return dict(texts)


def imported(text, modules):
    """In `from a import b`, b may be a module, or a name in a."""
    found = set()
    for parent, names, whole in IMPORT.findall(text):
        for name in re.findall(r"\w+", re.sub(r"#.*| as \w+", "", names)) if parent else [""]:
            words = [*(parent or whole).split(".")[1:], name]
            candidates = (words, [*words, "__init__"], words[:-1], [*words[:-1], "__init__"])
            found.update([module for module in map(".".join, candidates) if module in modules][:1])  # configs has none
    return found


def part_of(module):
    return module.partition(".")[0]


@pytest.fixture(scope="module")
def imports():
    texts = sources()
    return {module: imported(text, texts) - {module} for module, text in texts.items()}


def test_each_way_to_import_is_seen():
    text = """
from hsegcli import __version__
lazy from hsegcli import api
from hsegcli.pileup._records cimport (
    ALT,  # api
)
def late():
    import hsegcli.cli.main
    from hsegcli.inputs import gc as content, sites
"""
    assert imported(text, sources()) == {"__init__", "api", "pileup._records", "cli.main", "inputs.gc", "inputs.sites"}


def test_every_part_has_a_layer_and_no_import_is_relative(imports):
    assert set(map(part_of, imports)) == LEVEL.keys()
    assert not [
        module for module, text in sources().items() if re.search(r"^ *(lazy )?from \.\S* c?import", text, re.MULTILINE)
    ]


def test_no_import_points_up(imports):
    pairs = [(module, other) for module, others in imports.items() for other in others]
    assert not [(module, other) for module, other in pairs if LEVEL[part_of(other)] > LEVEL[part_of(module)]]


@pytest.mark.parametrize("unit", [str, part_of], ids=["modules", "parts"])
def test_imports_make_no_circle(imports, unit):
    graph = defaultdict(set)
    for module, others in imports.items():
        graph[unit(module)] |= set(map(unit, others)) - {unit(module)}
    assert set(TopologicalSorter(graph).static_order()) == set(graph)  # or CycleError, which names the circle
