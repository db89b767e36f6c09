"""Scripts that follow the docs of 0.1.0 still run, and find the options, names, files and columns that it had."""

import gzip
import json
import runpy
import shlex
from contextlib import chdir
from pathlib import Path

import pytest

from hsegcli.cli.main import cli

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")  # the tests' own process has threads
ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = ROOT / "tests" / "version_1" / "scripts"
INPUTS = {
    "genes.bed": "3 1 20000000 VHL\n8 110000000 140000000 MYC\n",
    "somatic.vcf": "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT T\n3 9000000 . A C . PASS . AD 30,10\n",
    "samples.tsv": "sample input age fix_ploidy\nT1 examples/tumour.csv.gz 61 \nT2 examples/tumour.csv.gz 48 4\n",
}


def promised(name):
    """Each line is a subject, and the names that it had in 0.1.0."""
    lines = (SCRIPTS / name).read_text().splitlines()
    return {subject: names for subject, *names in map(str.split, lines)}


def run_scripts(folder):
    """Gives the Python script's variables."""
    (folder / "examples").symlink_to(ROOT / "examples")
    for name, text in INPUTS.items():
        (folder / name).write_text(text.replace(" ", "\t"))
    with chdir(folder):
        for line in (SCRIPTS / "commands.txt").read_text().splitlines():
            assert not cli.main(shlex.split(line), "hsegcli", standalone_mode=False), line
        return runpy.run_path(str(SCRIPTS / "examples.py"))


def keys(value, prefix=""):
    for key, inner in value.items():
        yield prefix + key
        if isinstance(inner, dict):
            yield from keys(inner, f"{prefix}{key}.")


def columns(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return file.readline().replace(",", " ").split()


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    return folder, run_scripts(folder)


@pytest.mark.parametrize(("command", "flags"), promised("options.txt").items())
def test_options(command, flags):
    assert set(flags) <= {flag for option in cli.get_command(None, command).params for flag in option.opts}


def test_python_names(ran):
    _, variables = ran
    for variable, names in promised("attributes.txt").items():
        assert set(names) <= set(dir(variables[variable])), variable


def test_files_keep_their_keys_and_their_columns_in_order(ran):
    folder, _ = ran
    for name, expected in promised("outputs.txt").items():
        path = folder / name
        assert path.stat().st_size
        if path.suffix == ".json":
            assert set(expected) <= set(keys(json.loads(path.read_text()))), name
        elif expected:
            assert columns(path)[: len(expected)] == expected, name
