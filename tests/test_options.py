"""A setting means the same from Python as on the command line, and none is silently ignored."""

from dataclasses import fields
from pathlib import Path

import click
import numpy as np
import pytest

from hsegcli.api import HsegError, Options
from hsegcli.cli.main import cli
from hsegcli.pileup.settings import Settings


def parsed(*words):
    return cli.get_command(None, "call").make_context("call", ["x", "-o", "y", *words]).params


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("purity", value) for value in (70, 0, float("nan"))),
        *(("ploidy", value) for value in (-1, 17)),
        *(("sex", value) for value in ("male", 1)),
        *(("thin", value) for value in (0, 2.5)),
        ("threads", 0),
        ("tumor_column", -1),
        ("max_iter", -1),
        ("lrr_baseline", float("inf")),
        ("select", "best"),
        ("genome", "mm10"),
    ],
)
def test_python_refuses_what_the_command_line_refuses(name, value):
    with pytest.raises(HsegError, match=f"^{name} is .* but must be "):
        Options(**{name: value})
    with pytest.raises(click.BadParameter):
        parsed(f"--{name.replace('_', '-')}", str(value))


@pytest.mark.parametrize(
    "wrong", [{"plot": "no"}, {"purity": "0.7"}, {"purity": True}, {"gc": 3}, {"thin": None}, {"states": [1]}], ids=str
)
def test_a_value_of_another_type_is_refused(wrong):
    with pytest.raises(HsegError, match="must be"):
        Options(**wrong)


def test_python_and_the_command_line_store_the_same_values():
    given = {"gc": "gc.wig", "model": Path("own.yaml"), "sex": "xy", "states": "A,AB", "select": "AIC"}
    given |= {"purity": np.float32(0.5), "ploidy": 4, "thin": np.int64(3)}
    params = parsed(*(f"--{name}={value}" for name, value in given.items()))
    assert repr(Options(**given)) == repr(Options(**{field.name: params[field.name] for field in fields(Options)}))
    assert (Options(**given).gc, Options(**given).sex) == (Path("gc.wig"), "XY")
    assert Options(states=["A", "AB"]).states == Options(**given).states == ("A", "AB")


def test_the_settings_of_pileup_are_checked_too():
    assert Settings(reference="a.fa", min_read_counts=[2, 0]) == Settings(
        reference=Path("a.fa"), min_read_counts=(2, 0)
    )
    for wrong in {"pseudo_snps": -100}, {"min_read_counts": 25}, {"min_read_counts": (-1,)}, {"threads": 0}:
        with pytest.raises(HsegError, match="must be"):
            Settings(**wrong)
