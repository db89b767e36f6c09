"""hsegcli cohort."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from hsegcli.cli import fitting
from hsegcli.cli import options as shared
from hsegcli.cli.notes import tell
from hsegcli.cli.options import PATH, POSITIVE, Number
from hsegcli.errors import HsegError
from hsegcli.options import Options
from hsegcli.parallel import available_cpus
lazy from hsegcli.cohort.cluster import Batch, run_on_queue, run_on_scheduler
lazy from hsegcli.cohort.driver import call_sheet, run_cohort
lazy from hsegcli.cohort.pool import run_locally
lazy from hsegcli.cohort.run import Runner
lazy from hsegcli.cohort.sheet import read_sheet
lazy from hsegcli.outputs.advice import failure_of

_BATCH = ("queue", "memory", "walltime", "directives", "host")
_SUMMARIES = ("source", "out", "covariates", "threshold", "absolute", "regress", "genome", "cytobands", "threads")
_LISTED = 10


def _shard(ctx: click.Context, param: click.Parameter, text: str | None) -> slice | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write I/N, with I from 1 to N, such as 3/20.")
    return slice(int(found[1]) - 1, None, int(found[2]))


running = shared.together(
    click.option("--threads", type=POSITIVE, metavar="N", help="CPUs to use.  [all allowed; on Dask, 1 a sample]"),
    click.option("-j", "--jobs", type=POSITIVE, metavar="N", help="Samples at once.  [one a CPU; --cluster: 10]"),
    click.option("--shard", callback=_shard, metavar="I/N", help="Call only rows I, I+N, ...; write no summaries."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler."),
    click.option("--cluster", type=click.Choice(["slurm", "sge", "lsf", "pbs"], False), help="Submit Dask workers."),
    click.option("--queue", metavar="NAME", help="The queue or partition of --cluster."),
    click.option("--memory", metavar="SIZE", help="Of each job of --cluster.  [4GB]"),
    click.option("--walltime", metavar="TIME", help="Of each job of --cluster, as the batch system writes it."),
    click.option("--directive", "directives", multiple=True, metavar="TEXT", help="Another line of each job's header."),
    click.option("--host", metavar="NAME", help="This machine, as the compute nodes reach it.  [its host name]"),
)
summarising = shared.together(
    click.option("--covariates", type=PATH, metavar="SHEET", help="The sheet of the samples in FOLDER."),
    click.option("--regress", metavar="A,B,...", help="Regress ploidy on these covariates, or on `all`."),
    click.option("--absolute", is_flag=True, help="Count events against the germline, not calls against the base."),
    click.option(
        "--threshold",
        type=Number(0, 1, max_open=True),
        default=0.8,
        metavar="P",
        help="Count the calls with a posterior above this.  [0.8]",
    ),
)


@click.command()
@click.argument("source", type=PATH, metavar="SAMPLES.tsv|FOLDER")
@shared.out_dir
@running
@summarising
@shared.genome
@click.option("--vcf", type=PATH, metavar="FILE", help="The SNPs to count, for the rows with alignments.")
@shared.annotations
@shared.counts
@shared.fitting
@fitting.select
@fitting.mixhmm
@shared.writing
@fitting.refusal
def command(source: Path, out: Path, allow_refusal: bool, **given: Any) -> None:
    """Call every sample of a sheet and summarise them, or summarise the results in a folder.

    The sheet has the columns `sample`; `input`, or `normal` and `tumor`; then any covariates. A rerun skips the
    samples that are complete and unchanged. A bad sample fails alone, and the exit status is then 1.

    \b
    Examples:
      hsegcli cohort samples.tsv -o results
      hsegcli cohort samples.tsv -o results --cluster slurm --jobs 50
      hsegcli cohort results -o results --covariates samples.tsv
    """
    _check_usage(source, given)
    if given["shard"]:
        return _report(_run_shard(source, out, given, allow_refusal), "")
    settings = {name: given[name] for name in ("covariates", "regress", "threshold", "absolute")}
    overview = run_cohort(source, out, _options(given), jobs=_runner(given), tell=click.echo, **settings)
    tell(overview.notes)
    count = len(overview.rows)
    click.echo(f"Summarised {count - len(overview.failures())} of {count} samples in {out}/cohort.*")
    return _report(overview.failures(not allow_refusal), f"; the reasons are in {out / 'cohort.samples.tsv'}")


def _check_usage(source: Path, given: dict[str, Any]) -> None:
    context = click.get_current_context()
    typed = {
        str(param.name): param.opts[-1]
        for param in context.command.params
        if context.get_parameter_source(str(param.name)) is ParameterSource.COMMANDLINE
    }
    for_calling = typed.keys() - {*_SUMMARIES, "allow_refusal", "debug"}
    rules = [
        (source.is_dir(), for_calling, "needs a sheet: a folder's results are only summarised"),
        (not source.is_dir(), {"covariates"}, "is for a folder of results: a sheet holds its own"),
        (not given["cluster"], _BATCH, "needs --cluster"),
        (given["scheduler"], {"cluster", "jobs"}, "does not go with --scheduler"),
    ]
    for applies, names, complaint in rules:
        if applies and (wrong := sorted(typed.keys() & names)):
            raise click.UsageError(f"{typed[wrong[0]]} {complaint}.")


def _options(given: dict[str, Any]) -> Options:
    settings = {name: value for name, value in given.items() if name in Options.__dataclass_fields__}
    settings["purity"] = fitting.given_purity(given["purity"], given["normal_fraction"], given["band"])
    settings["threads"] = given["threads"] or 1
    return Options(**settings)


def _run_shard(source: Path, out: Path, given: dict[str, Any], allow_refusal: bool) -> dict[str, str]:
    """Returns the failures."""
    members = call_sheet(read_sheet(source), out, _options(given), _runner(given), click.echo, given["shard"])
    results = ((member.sample, member.read()) for member in members)
    counted = ((sample, result) for sample, result in results if isinstance(result, str) or not allow_refusal)
    return {sample: problem for sample, result in counted if (problem := failure_of(result))}


def _runner(given: dict[str, Any]) -> Runner:
    if given["scheduler"]:
        return partial(run_on_scheduler, scheduler=given["scheduler"])
    if given["cluster"]:
        batch = Batch(system=given["cluster"], **{name: given[name] for name in _BATCH if given[name]})
        return partial(run_on_queue, batch=batch, jobs=given["jobs"] or 10, tell=tell)
    cpus = given["threads"] or available_cpus()
    return partial(run_locally, jobs=given["jobs"] or cpus, cpus=cpus)


def _report(failures: dict[str, str], where: str) -> None:
    tell([f"{sample}: {reason}" for sample, reason in failures.items()][: _LISTED if where else None])
    if failures:
        raise HsegError(f"{len(failures)} sample(s) failed{where}")
