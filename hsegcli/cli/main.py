"""The entry point: finds the command, and is the one place where errors become a line and an exit status."""

import atexit
import gc
import os
import signal
import sys
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

import click

from hsegcli import __version__
from hsegcli.errors import describe
lazy from hsegcli.blockwise import reuse_freed_memory

COMMANDS = {
    "call": "Copy number, purity and ploidy of one sample, from any input.",
    "joint": "The same for several samples of one patient, fitted together.",
    "pileup": "Count alleles in BAM or CRAM files, as snp-pileup does.",
    "pon": "Learn a panel of normals, for --pon.",
    "snp-pileup-to-logr": "Turn counts into a table of logR and logOR.",
    "fit-hseg": "Fit a logR table.",
    "fit-mixhmm": "Fit a SNP-array export.",
    "simulate": "Write simulated inputs with their truth, and measure recovery.",
    "annotate": "Add tables to results, with no refit.",
    "refit": "Choose another fit of a result, and record who chose it and why.",
    "cohort": "Call every sample of a sheet, and summarise them.",
    "export": "Convert results for other tools.",
    "report": "Write an interactive HTML page for a sample or a cohort.",
}


class Commands(click.Group):
    """Imports a command's module only when it is chosen."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        command: click.Command = import_module(f"hsegcli.cli.{name.replace('-', '_')}").command
        command.name, command.short_help = name, COMMANDS[name]
        if DEBUG not in command.params:
            command.params.append(DEBUG)
            command.callback = partial(run_command, command.callback)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            refuse_second_values(click.Context(command, ctx, name), words)
        return name, command, words

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


def run_command(callback: Any, **settings: Any) -> None:
    reuse_freed_memory()
    callback(**settings)


def refuse_second_values(ctx: click.Context, words: list[str]) -> None:
    """Click keeps only the last value of an option. A copy of the command that keeps all finds them."""
    options = [param for param in ctx.command.params if isinstance(param, click.Option) and not param.is_flag]
    flags = [param for param in ctx.command.params if isinstance(param, click.Option) and param.is_flag]
    copies: list[click.Parameter] = [
        click.Option([*option.opts, str(option.name)], multiple=True, nargs=option.nargs) for option in options
    ]
    collector = click.Command(None, params=[*copies, *flags], add_help_option=False)
    given = collector.make_context(None, list(words), resilient_parsing=True, ignore_unknown_options=True).params
    for option in options:
        values = list(dict.fromkeys(given.get(str(option.name)) or ()))
        if len(values) > 1 and not option.multiple:
            flag = max(option.opts, key=len)
            raise click.UsageError(f"{flag} takes one value, but is given {values[0]!r} and {values[1]!r}.", ctx)


DEBUG = click.Option(["--debug"], is_flag=True, expose_value=False, help="Show a traceback on errors.")


@click.group(cls=Commands, params=[DEBUG], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="hsegcli")
def cli() -> None:
    """Allele-specific copy number, purity and ploidy of tumours, from sequencing or SNP arrays.

    \b
    Example:
      hsegcli call counts.csv.gz -o results
    """


def fail(message: str, status: int) -> NoReturn:
    click.echo(f"hsegcli: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)


def tune_process() -> None:
    """For a process that is ours alone, before it imports numpy."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its threads would ignore --threads, and slow numpy's import
    gc.set_threshold(200_000)  # collecting while numpy is imported, and again at exit, is a tenth of an exome's time
    atexit.register(gc.freeze)


def main() -> None:
    tune_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cancelled job also cleans up
    try:
        sys.exit(cli.main(prog_name="hsegcli", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort, KeyboardInterrupt:
        fail("interrupted", 130)
    except Exception as error:
        if "--debug" in sys.argv:
            raise
        fail(describe(error), 1)
