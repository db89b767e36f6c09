"""Runs samples in processes of this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from hsegcli.blockwise import reuse_freed_memory
from hsegcli.cohort.tasks import KILLED, Outcome, Task, run_task


def run_locally(tasks: list[Task], jobs: int, cpus: int) -> Generator[Outcome]:
    """Outcomes as they come. A sample whose process dies is tried once more.

    Each worker is a pool of its own, since one death breaks a whole pool and hides which sample caused it.
    """
    context = multiprocessing.get_context("spawn")
    watched, lifeline = context.Pipe(duplex=False)
    jobs = min(jobs, len(tasks))
    retried = set()
    waiting = deque(task._replace(options=replace(task.options, threads=max(cpus // jobs, 1))) for task in tasks)
    running: dict[Future[Outcome], tuple[Task, ProcessPoolExecutor]] = {}

    def start(pool: ProcessPoolExecutor | None) -> None:
        pool = pool or pools.enter_context(ProcessPoolExecutor(1, context, _follow_driver, (watched,)))
        try:
            future = pool.submit(_run_until_stopped, waiting[0])
        except BrokenProcessPool:  # it died between two samples
            start(None)
        else:
            running[future] = waiting.popleft(), pool

    with ExitStack() as pools, lifeline:
        for _ in range(jobs):
            start(None)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task, pool = running.pop(future)
                if not isinstance(future.exception(), BrokenProcessPool):
                    yield future.result()
                elif task.sample in retried:
                    yield Outcome(task.sample, KILLED)
                else:
                    retried.add(task.sample)
                    waiting.append(task)
                if waiting:
                    start(pool)
        pools.close()  # before the lifeline, so that idle workers end in order


def _follow_driver(watched: Connection) -> None:
    """End this worker when the driver lets go of the pipe, as it does even when it is killed."""

    def watch() -> None:
        watched.poll(None)
        os.kill(os.getpid(), signal.SIGTERM)

    reuse_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.stderr.isatty():  # a sample's own progress bar would garble the cohort's
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    threading.Thread(target=watch, daemon=True).start()


def _run_until_stopped(task: Task) -> Outcome:
    """SIGTERM unwinds the sample, which removes its unfinished files, and then ends the worker."""
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        return run_task(task)
    except KeyboardInterrupt:
        os._exit(130)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
