"""A setting means the same from Python as on the command line, and none is silently ignored."""

from dataclasses import fields
from pathlib import Path

import click
import numpy as np
import pytest

from hsegcli.api import HsegError, Options, call, fit, read_samples, to_logr, write_result
from hsegcli.cli.main import cli
from hsegcli.cohort.sheet import read_sheet
from hsegcli.outputs.logr import write_logr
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
        ("genome", "rn6"),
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


@pytest.fixture(scope="module")
def made(hsegcli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    for design in "exome", "array":
        hsegcli("simulate", design, "-o", folder, "--loci", 5000)
    return folder


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return str(path)


@pytest.mark.parametrize(("source", "gc"), [("exome*.csv.gz", "exome.gc*"), ("array.txt", "array.gc*")])
def test_fit_takes_the_gc_that_reading_did_not(made, source, gc):
    source, options = only(made, source), Options(gc=only(made, gc))
    plain, annotated = next(read_samples(source)), next(read_samples(source, options))
    late, early, none = (fit(*given).signal.logr for given in ((plain, options), (annotated, options), (plain,)))
    assert np.array_equal(late, early)
    assert not np.array_equal(late, none)


def test_to_logr_takes_late_annotations_and_keeps_the_earlier(made):
    source, gc, pfb = (only(made, pattern) for pattern in ("exome*.csv.gz", "exome.gc*", "exome.pfb*"))
    early = to_logr(next(read_samples(source, Options(gc=gc, pfb=pfb))))
    late = to_logr(next(read_samples(source, Options(gc=gc))), Options(pfb=pfb))
    for column in "logr", "gc", "frequency":
        assert np.array_equal(getattr(late, column), getattr(early, column), equal_nan=True)


@pytest.mark.parametrize("given", [{"tumor_only": True}, {"normal_column": 2, "tumor_column": 1}, {"thin": 2}], ids=str)
def test_an_option_that_can_no_longer_act_is_refused(made, given):
    source, options = only(made, "exome*.csv.gz"), Options(**given)
    with pytest.raises(HsegError, match=f"{', '.join(given)}: too late"):
        fit(to_logr(next(read_samples(source))), options)
    assert fit(to_logr(next(read_samples(source, options)), options), options).summary.loci["used"]


def test_an_arrays_pfb_is_refused_once_the_names_are_gone(made):
    with pytest.raises(HsegError, match="pfb: too late"):
        fit(next(read_samples(made / "array.txt")), Options(pfb=made / "array.pfb.gz"))


def test_the_stages_write_the_files_of_call(made, tmp_path):
    (tmp_path / "genes.bed").write_text("1\t100000\t9000000\tGENE\n")
    source, options = only(made, "exome*.csv.gz"), Options(sample="s", genes=tmp_path / "genes.bed", plot=False)
    call(source, tmp_path / "call", options)
    write_result(fit(next(read_samples(source)), options), tmp_path / "stages", options)
    whole, staged = (
        {path.name: path.read_bytes() for path in (tmp_path / out).iterdir()} for out in ("call", "stages")
    )
    assert whole.keys() == staged.keys() >= {"s.genes.tsv"}
    assert [name for name in whole if whole[name] != staged[name]] == ["s.summary.json"]  # in its provenance


@pytest.mark.parametrize(
    "given", [{"thin": 3}, {"min_depth": 90}, {"max_depth": 90}, {"facets_filters": True}], ids=str
)
def test_filters_act_on_a_logr_table_as_on_its_counts(made, tmp_path, given):
    source, options = only(made, "exome*.csv.gz"), Options(plot=False, tracks=False, **given)
    write_logr(to_logr(next(read_samples(source))), tmp_path / "table.tsv")
    wanted = len(to_logr(next(read_samples(source)), options).sites)
    (summary,) = call(tmp_path / "table.tsv", tmp_path, options)
    assert summary.loci["used"] == pytest.approx(wanted, rel=0.01) and wanted < 0.8 * summary.loci["read"]


def test_an_array_is_thinned_and_refuses_depth_limits(made, tmp_path):
    probes = next(read_samples(made / "array.txt"))
    assert fit(probes, Options(thin=2)).summary.loci["used"] == len(probes.sites) // 2
    with pytest.raises(HsegError, match=r"array.txt: .*no normal depth for --min-depth"):
        call(made / "array.txt", tmp_path, Options(min_depth=20))


def test_a_sheets_filters_are_for_its_counts_if_it_has_any(made, write):
    rows = f"a {made / 'array.txt'}", f"b {only(made, 'exome*.csv.gz')}"
    for count, steps in (1, [2]), (2, [1, 2]):
        tasks = read_sheet(write("sample input", *rows[:count])).tasks(made, Options(thin=2))
        assert [task.options.thin for task in tasks] == steps
