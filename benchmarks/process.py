"""Times a whole process, and runs the accuracy benchmark's scorer."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

# A process inherits its parent's peak memory, so a small one stands between the benchmark and what it measures.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)
"""


def measure(command: list[object], cpus: int) -> np.ndarray:
    """Seconds, and the MB of the largest process, on that many CPUs."""
    return run(command, cpus)[:2]


def cpu_and_memory(command: list[object]) -> np.ndarray:
    """Seconds of CPU, which other jobs on the machine hardly change, and the MB of the largest process."""
    return run(command, None)[[2, 1]]


def run(command: list[object], cpus: int | None) -> np.ndarray:
    """Seconds, MB and seconds of CPU."""
    # An installed package has its bytecode, which an editable one gets from its first run.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    allowed = sorted(os.sched_getaffinity(0))[:cpus]
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *map(str, command)],
        capture_output=True,
        text=True,
        env=environment,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        check=False,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return np.array(done.stdout.split(), float)


def score(bench: Path, cases: Path, results: Path, *options: str) -> dict:
    figures = results / "figures.json"
    subprocess.run([sys.executable, bench / "score.py", cases, results, "--json", figures, *options], check=True)
    return json.loads(figures.read_text())
