"""The conda recipe agrees with the package, and the workflows' commands run."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from hsegcli import __version__

ROOT = Path(__file__).resolve().parent.parent
CONDA_NAMES = {"python-isal": "isal", "matplotlib-base": "matplotlib"}
WITH_HSEGCLI = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def test_the_recipe_has_the_packages_version_and_requirements():
    recipe = yaml.safe_load((ROOT / "deploy/recipe.yaml").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert recipe["package"]["version"] == __version__
    to_build = [f"python{project['project']['requires-python']}", *project["build-system"]["requires"]]
    for section, wanted in ("run", project["project"]["dependencies"]), ("host", to_build):
        limited = (line.split() for line in recipe["requirements"][section] if " " in line)
        assert {CONDA_NAMES.get(name, name) + limit for name, limit in limited} == set(map(str.lower, wanted))


@pytest.fixture(scope="module")
def refused(hsegcli, tmp_path_factory):
    """A pair whose normal is another person's."""
    folder = tmp_path_factory.mktemp("reads")
    hsegcli("simulate", "exome", "--bam", "--loci", 2000, "--unmatched-normal", "--sample", "T1", "-o", folder)
    return folder


@pytest.mark.parametrize(("snps", "status"), [("T1.snps.vcf", 0), ("absent.vcf", 1)])
def test_the_nextflow_command_passes_a_refusal_and_fails_on_an_error(refused, snps, status):
    values = {"tumor": "T1.tumor.bam", "normal": "T1.normal.bam", "snps": snps, "sample": "T1", "task.cpus": "1"}
    script = (ROOT / "deploy/hsegcli.nf").read_text().split('"""')[1]
    script = re.sub(r"\\(.)|\$\{([\w.]+)\}", lambda found: found[1] or values.get(found[2], ""), script)
    done = subprocess.run(["bash", "-ue", "-c", script], cwd=refused, env=WITH_HSEGCLI, check=False)
    assert done.returncode == status
    assert status or json.loads((refused / "results/T1.summary.json").read_text())["verdict"] == "refused"


@pytest.mark.skipif(not shutil.which("snakemake"), reason="needs snakemake")
def test_the_snakemake_rule_passes_a_refusal(refused):
    words = "-s", ROOT / "deploy/hsegcli.smk", "-c1", "hsegcli/T1.summary.json", "--config", "snps=T1.snps.vcf"
    subprocess.run(["snakemake", *words], cwd=refused, env=WITH_HSEGCLI, check=True)
    assert json.loads((refused / "hsegcli/T1.summary.json").read_text())["verdict"] == "refused"
