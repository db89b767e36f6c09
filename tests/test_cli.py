"""Help, start-up and shell completion."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete

from hsegcli import __version__
from hsegcli.cli.main import COMMANDS, cli
from hsegcli.cli.options import MODELS
from hsegcli.errors import HsegError
from hsegcli.model_files.load import find_model

HEAVY = {"numpy", "scipy", "matplotlib", "pyarrow", "pysam", "tqdm", "yaml", "msgspec"}
EXAMPLE = Path(__file__).parent.parent / "examples" / "tumour.csv.gz"
PROFILED = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}


def imported(done):
    return set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))


def completions(line):
    *words, typed = line.split(" ")
    return [(item.type, item.value) for item in ShellComplete(cli, {}, "hsegcli", "").get_completions(words, typed)]


def in_shell(shell, script, folder):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (folder / "counts.csv").touch()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "HOME": str(folder)}
    done = subprocess.run([shell, "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert not done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)], ids=" ".join)
def test_help_has_examples_that_parse_and_loads_no_heavy_library(hsegcli, words):
    done = hsegcli(*words, "--help", env=PROFILED)
    examples = re.findall(r"^    hsegcli (.+)", done.stdout.partition("Example")[2], re.MULTILINE)
    assert examples
    for name, *arguments in map(shlex.split, examples):
        assert words in ([], [name])
        cli.get_command(None, name).make_context(name, arguments)
    assert "click" in imported(done)
    assert not imported(done) & HEAVY


def test_call_without_a_picture_loads_no_slow_library(hsegcli, tmp_path):
    done = hsegcli("call", EXAMPLE, "-o", tmp_path, "--no-plot", env=PROFILED)
    assert not imported(done) & {"scipy", "matplotlib", "pyarrow", "pysam", "tqdm"}


def test_version(hsegcli):
    assert hsegcli("--version").stdout.split()[-1] == __version__


@pytest.mark.parametrize(
    "line",
    [
        "",
        "cal",
        "call x.csv",
        "call -o out",
        "call x.csv --tumor x.bam -o out",
        "call x.csv -o out --purity nan",
        "call x.csv -o out --purity 0.5 --normal-fraction 0.5",
        "call x.csv -o out --threads 0",
    ],
)
def test_wrong_usage_is_status_2_and_writes_nothing(hsegcli, tmp_path, line):
    assert "Usage:" in hsegcli(*line.split(), status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", COMMANDS)
def test_no_option_drops_a_value_for_a_later_one(name):
    for param in cli.get_command(None, name).params:
        if isinstance(param, click.Option) and not (param.is_flag or param.multiple):
            with pytest.raises(click.UsageError, match="takes one value, but is given '1' and '2'"):
                cli.main([name, param.opts[0], "1", "x", param.opts[-1], "2"], standalone_mode=False)


@pytest.mark.parametrize(
    ("line", "refused"),
    [
        ("call --tumor a.bam --no-plot --tumor=b.bam -o out", True),
        ("pileup -gq15 s.vcf out a.bam -Aq 20", True),
        ("call x.csv --threads 2 --threads 2 --no-plot --no-plot -o out", False),
        ("call --sample --sample -o out -- --sample", False),
        ("cohort x.csv -o out --cluster slurm --directive=-o --directive -o=b", False),
    ],
)
def test_a_second_value_in_each_spelling(hsegcli, tmp_path, line, refused):
    said = hsegcli(*line.split(), status=2 if refused else 1, cwd=tmp_path).stderr
    assert ("takes one value" in said) == refused


def test_an_error_is_one_line_unless_debugging(hsegcli, tmp_path):
    arguments = ("call", tmp_path / "absent.csv", "-o", tmp_path)
    (line,) = hsegcli(*arguments, status=1).stderr.splitlines()
    assert "absent.csv" in line
    assert "Traceback" in hsegcli(*arguments, "--debug", status=1).stderr


@pytest.mark.parametrize("name", ["plot", "tracks"])
def test_outputs_are_written_unless_skipped(name):
    parse = cli.get_command(None, "call").make_context
    assert parse("call", ["x", "-o", "y"]).params[name] is True
    assert parse("call", ["x", "-o", "y", f"--no-{name}"]).params[name] is False


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fit", ["fit-hseg", "fit-mixhmm"]),
        ("call --no-", ["--no-plot", "--no-tracks"]),
        ("call --genome ", ["hg19", "hg38", "mm10"]),
        ("call --model hseg-", ["hseg-t", "hseg-n"]),
        ("export results --format s", ["seg", "scarhrd"]),
        ("simulate ex", ["exome"]),
    ],
)
def test_words_complete(line, expected):
    assert completions(line) == [("plain", word) for word in expected]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_path_completes_as_a_file(name):
    for param in cli.get_command(None, name).params:
        if isinstance(param, click.Argument) and not isinstance(param.type, click.Choice):
            assert completions(f"{name} ./a") == [("file", "./a")]
        elif re.search("FILE|DIR|BAM|VCF|BED|FASTA|SHEET", param.metavar or ""):
            assert completions(f"{name} {param.opts[0]} ./a") == [("file", "./a")], param.name


def test_the_models_offered_are_those_shipped():
    with pytest.raises(HsegError) as error:
        find_model("absent")
    assert sorted(str(error.value).partition("models are ")[2].split(", ")) == sorted(MODELS)


def test_bash_completion(tmp_path):
    script = """
        eval "$(_HSEGCLI_COMPLETE=bash_source hsegcli)"
        compopt() { echo "$2"; }  # the real one works only at a prompt; `-o default` asks for file names
        tab() { COMP_WORDS=(hsegcli "$@") COMP_CWORD=$#; _hsegcli_completion hsegcli; echo "${COMPREPLY[@]}"; }
        tab pil; tab call --gc cou
    """
    assert in_shell("bash", script, tmp_path) == ["pileup", "default"]


def test_zsh_completion(tmp_path):
    script = """
        compdef() { }; _describe() { echo ${${(P)3}[1]%%:*} }; _path_files() { echo files }  # these need a prompt
        eval "$(_HSEGCLI_COMPLETE=zsh_source hsegcli)"
        tab() { words=(hsegcli $@); CURRENT=$#words; _hsegcli_completion }
        tab pil; tab call --gc cou
    """
    assert in_shell("zsh", script, tmp_path) == ["pileup", "files"]


def test_fish_completion(tmp_path):
    script = """
        _HSEGCLI_COMPLETE=fish_source hsegcli | source
        for line in 'hsegcli pil' 'hsegcli call --gc cou'; complete -C $line | cut -f1; end
    """
    assert in_shell("fish", script, tmp_path) == ["pileup", "counts.csv"]
