"""Runs samples on Dask: a scheduler that is already up, or workers submitted to a batch queue."""

import asyncio
import ipaddress
import logging
import shlex
import shutil
import socket
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

lazy import dask
lazy import dask_jobqueue
lazy from distributed import Client, KilledWorker, as_completed
lazy from distributed.client import FutureCancelledError
lazy from distributed.comm import parse_host_port
lazy from distributed.deploy.spec import ProcessInterface
lazy from distributed.utils import get_ip_interface

from hsegcli.cohort.tasks import KILLED, Outcome, Task, run_task
from hsegcli.errors import HsegError, describe
lazy from hsegcli.cohort.tls import Keys

LOOPBACK = "127.0.0.1:0"
WORKER = "hsegcli.cohort.worker.Worker"


@dataclass(frozen=True, kw_only=True)
class Batch:
    """What to ask of a batch system, for each worker. None leaves a setting to Dask's jobqueue.yaml."""

    system: str  # slurm, sge, lsf or pbs
    queue: str | None = None
    memory: str = "4GB"
    walltime: str | None = None
    directives: tuple[str, ...] = ()
    host: str | None = None  # this machine, as the compute nodes reach it


def _require(package: str) -> None:
    if not find_spec(package):
        raise HsegError("this needs Dask; install hsegcli with its `cluster` extra")


def run_on_scheduler(tasks: list[Task], scheduler: Any) -> Generator[Outcome]:
    """Outcomes as they come. Dask itself gives a dead worker's sample to another."""
    _require("distributed")
    logging.getLogger(Client.__module__).setLevel(logging.CRITICAL)  # its tracebacks repeat the errors below
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HsegError(f"no Dask scheduler answers at {scheduler} ({error}); check --scheduler") from error
    with client:
        samples = {client.submit(run_task, task, pure=False): task.sample for task in tasks}
        for future in as_completed(samples, loop=client.loop):
            yield _outcome(samples.pop(future), future)
            future.release()


def _outcome(sample: str, future: Any) -> Outcome:
    try:
        return future.result()
    except FutureCancelledError as error:
        remedy = "finished samples are kept, so run the command again"
        raise HsegError(f"the Dask scheduler went away ({error.reason}); {remedy}") from None
    except KilledWorker:
        return Outcome(sample, KILLED)
    except Exception as error:
        return Outcome(sample, describe(error))


def run_on_queue(tasks: list[Task], batch: Batch, jobs: int, tell: Callable[[list[str]], None]) -> Generator[Outcome]:
    jobs = min(jobs, len(tasks))
    logs = tasks[0].out / "logs"
    with open_queue(batch, tasks[0].options.threads, logs) as cluster:
        try:
            cluster.sync(_submit, cluster, jobs)
        except (RuntimeError, ValueError) as error:
            raise HsegError(f"{batch.system} refused a worker's job: {' '.join(str(error).split())}") from error
        cluster.loop.add_callback(_replace_lost, cluster, jobs)
        tell([f"submitted {jobs} job(s); if no sample starts once they run, read their logs in {logs}"])
        yield from run_on_scheduler(tasks, cluster)


@contextmanager
def open_queue(batch: Batch, threads: int, logs: Path) -> Iterator[Any]:
    """A scheduler with no worker yet. Its connections need this run's own TLS keys, as it is open to the network."""
    _require("dask_jobqueue")
    kind = getattr(dask_jobqueue, f"{batch.system.upper()}Cluster")
    if not shutil.which(kind.job_cls.submit_command):
        raise HsegError(f"{kind.job_cls.submit_command} is not on the PATH; run this where {batch.system} takes jobs")
    if shlex.quote(str(logs)) != str(logs):  # dask-jobqueue writes it into the job script unquoted
        raise HsegError(f"{logs.parent}: with --cluster, choose a folder whose path has no space or special character")
    logs.mkdir(parents=True, exist_ok=True)
    try:
        cluster = kind(job_cls=_closable(kind.job_cls), **_settings(batch, threads, logs))
    except (RuntimeError, ValueError) as error:
        raise HsegError(f"cannot start Dask's scheduler ({error}); check --host, --memory and --walltime") from error
    with cluster:
        yield cluster


def _closable(job: Any) -> Any:
    """dask-jobqueue never marks a job as closed, which fails an assertion in Dask when a refusal still refers to it."""

    class Job(job):
        async def close(self) -> None:
            await super().close()
            await ProcessInterface.close(self)

    return Job


def scheduler_host(batch: Batch) -> str:
    """Where the scheduler listens: `--host`, else what jobqueue.yaml gives, else this machine's name.

    It is never a wildcard, with which Dask would learn its own address from the route to a public one.
    """
    host = batch.host or _configured_host(batch.system) or socket.gethostname()
    try:
        name, _ = parse_host_port(host, default_port=0)
        addresses = [found[4][0] for found in socket.getaddrinfo(name or None, 0, flags=socket.AI_PASSIVE)]
    except (OSError, ValueError) as error:
        raise HsegError(f"cannot listen on {host!r} ({error}); give this machine's address with --host") from error
    if any(ipaddress.ip_address(address).is_unspecified for address in addresses):
        raise HsegError(f"{host!r} means every interface; give --host the one address that the compute nodes reach")
    return host


def _configured_host(system: str) -> str | None:
    own = dask.config.get(f"jobqueue.{system}.scheduler-options", None) or {}
    interface = own.get("interface") or dask.config.get(f"jobqueue.{system}.interface", None)
    try:
        return own.get("host") or (interface and get_ip_interface(interface))
    except ValueError as error:
        raise HsegError(f"jobqueue.yaml: {error}; give this machine's address with --host") from error


def _settings(batch: Batch, threads: int, logs: Path) -> dict[str, Any]:
    # A scheduler or worker serves HTTP even with no dashboard, and by default on every interface.
    scheduler = {"host": scheduler_host(batch), "dashboard": False, "dashboard_address": LOOPBACK}
    worker = ["--nthreads", "1", "--worker-class", WORKER, "--no-dashboard", "--dashboard-address", LOOPBACK]
    return {
        "job_name": "hsegcli",
        "cores": threads,
        "processes": 1,
        "memory": batch.memory,
        "queue": batch.queue,
        "walltime": batch.walltime,
        "job_extra_directives": list(batch.directives) or None,
        "worker_extra_args": worker,
        "log_directory": str(logs),
        "shared_temp_directory": str(logs),
        "security": Keys.temporary(),
        "protocol": "tls",  # dask-jobqueue's own "tls://" is not a name that a worker knows
        "scheduler_options": scheduler,
        "silence_logs": logging.CRITICAL,
    }


async def _submit(cluster: Any, jobs: int) -> None:
    """Waits for the queue's answers, so that a refusal is an error and not an endless wait."""
    cluster.scale(jobs)
    await cluster


async def _replace_lost(cluster: Any, jobs: int) -> None:
    """Scaling submits again the jobs that ended, as at their time limit. Dask's `adapt` still counts them as up."""
    while cluster.status.name == "running":
        cluster.scale(jobs)
        await asyncio.sleep(1)
