"""The docs' commands run or at least parse, every option is described, and every link leads somewhere."""

import gzip
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from made_results import read_rows
from patients import patient

from hsegcli import __version__, api
from hsegcli.cli.main import COMMANDS, cli
from hsegcli.simulate.files import write_counts

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "examples" / "README.md", *sorted(DOCS.glob("*.md"))]
RUN = [ROOT / "README.md", DOCS / "guide.md", DOCS / "python.md"]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
INTERPRETERS = {"sh": ["bash", "-euo", "pipefail"], "bash": ["bash", "-euo", "pipefail"], "python": [sys.executable]}
SIMULATED = {
    "normal.bam": "exome.normal.bam",
    "pool.bam": "exome.normal.bam",
    "tumor.bam": "exome.tumor.bam",
    "somatic.vcf": "calls/exome.somatic.vcf",
    "genome.fa": "exome.reference.fa",
    "FinalReport.txt": "array.txt",
    "normal.txt": "array.normal.txt",
    "chip.pfb": "array.pfb.gz",
    "chip.gcmodel": "array.gcmodel.gz",
}
KARYOTYPE = "chrom start end major minor\n3 1 9e7 1 0\n8 46e6 146e6 2 1\n17 1 22e6 2 0\n17 36e6 50e6 11 1\n"
# Simulated reads are on a genome a hundredth of the size, with few targets, so these are wide.
GENES = "3 1 200000 VHL\n8 1100000 1400000 MYC\n17 1 150000 TP53\n17 400000 490000 ERBB2\nY 1 100 SRY\n"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read(page):
    return page.read_text("utf-8")


def blocks():
    """The shell and Python blocks, less those that install the package: `.ci/run` covers them."""
    for page in RUN:
        for number, (language, code) in enumerate(FENCE.findall(read(page)), 1):
            if language in INTERPRETERS and "pip install" not in code:
                yield pytest.param(language, code, id=f"{page.stem}-{number}")


def command_lines(page):
    """The words of each command, in a block or in running text, up to the shell's next operator."""
    text = read(page).replace("\\\n", " ")
    for line in re.findall(r"(?:^ *|[`'/]|do |&& )hsegcli ([a-z][^`';|&>#\n]*)", text, re.MULTILINE):
        words = shlex.split(re.sub(r"\$\w+", "1", line))
        if words[0] in COMMANDS or "-o" in words:  # else a sentence that starts with the name
            yield words


def anchors(page):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def inputs(hsegcli, tmp_path_factory):
    """Small files under the names that the docs use."""
    made, folder = tmp_path_factory.mktemp("simulated"), tmp_path_factory.mktemp("inputs")
    (made / "karyotype.tsv").write_text(KARYOTYPE.replace(" ", "\t"))
    hsegcli(
        "simulate", "exome", "--bam", "-o", made, "--loci", 3000, "--depth", 100, "--segments", made / "karyotype.tsv"
    )
    hsegcli("simulate", "exome", "-o", made / "calls", "--loci", 3000, "--mutations", 50)
    hsegcli("simulate", "array", "--normal-array", "-o", made, "--loci", 10_000)
    for name, source in SIMULATED.items():
        (folder / name).symlink_to(made / source)
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "counts.csv.gz").symlink_to(ROOT / "examples" / "tumour.csv.gz")
    (folder / "snps.vcf.gz").write_bytes(gzip.compress((made / "exome.snps.vcf").read_bytes()))
    (folder / "genes.bed").write_text(GENES.replace(" ", "\t"))
    write_normals(folder / "normals")
    write_counts([one.sample for one in patient(0.6, 0.06, loci=15_000)], folder / "patient.csv.gz")
    return folder


def write_normals(folder):
    """Other libraries of the example's assay."""
    folder.mkdir()
    counts = next(api.read_samples(ROOT / "examples" / "tumour.csv.gz"))
    sites, depth = counts.sites, counts.reads.normal_ref + counts.reads.normal_alt
    for seed in range(3):
        rows = zip(sites.spread(sites.names), sites.pos, np.random.default_rng(seed).poisson(depth), strict=True)
        text = "".join(f"{chrom},{pos},{reads},0\n" for chrom, pos, reads in rows)
        (folder / f"{seed}.csv.gz").write_bytes(gzip.compress(f"Chromosome,Position,File1R,File1A\n{text}".encode(), 1))


@pytest.mark.parametrize(("language", "code"), list(blocks()))
def test_block_runs(inputs, tmp_path, language, code):
    for path in inputs.iterdir():
        (tmp_path / path.name).symlink_to(path)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    command = [*INTERPRETERS[language], "-c", code]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    if "hsegcli call" in code:
        assert list(tmp_path.glob("*/*.segments.tsv"))
    if "T1.signed.tsv" in code:
        columns = "gene", "call", "loh", "total", "verdict", "reviewed_by"
        rows = [f"| {' | '.join(row[name] for name in columns)} |" for row in read_rows(tmp_path / "T1.signed.tsv")]
        assert "---|\n" + "\n".join(rows) + "\n\n" in read(DOCS / "guide.md")


@each_page
def test_commands_parse(page):
    for name, *arguments in command_lines(page):
        assert name in COMMANDS
        if arguments and not {"--help", "DESIGN"} & set(arguments):  # not a mention, or a synopsis
            cli.get_command(None, name).make_context(name, arguments)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_described(name):
    text = read(DOCS / "commands.md")
    assert name in anchors(DOCS / "commands.md")
    if name in ("pileup", "simulate"):
        text = f"`-o` `--out` `--debug` {read(DOCS / f'{name}.md')}"
    flags = {flag for param in cli.get_command(None, name).params for flag in param.opts if flag.startswith("-")}
    assert not flags - set(re.findall(r"`(-[\w-]+)", text))


@each_page
def test_every_option_named_exists(page):
    flags = {flag for name in COMMANDS for param in cli.get_command(None, name).params for flag in param.opts}
    of_others = {"--help", "--version", "--nthreads", "--inputs"}
    if page.stem != "benchmarks":  # which names its scripts' options
        assert not set(re.findall(r"`(--[a-z][\w-]*)", read(page))) - flags - of_others


def test_every_python_function_is_described():
    assert not [name for name in api.__all__ if f"`{name}" not in read(DOCS / "python.md")]


def test_the_changelog_has_this_version():
    assert f"## {__version__}" in read(ROOT / "CHANGELOG.md")


@each_page
def test_links_resolve(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCE.sub("", read(page))):
        name, _, anchor = target.partition("#")
        linked = page.parent / name if name else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target
