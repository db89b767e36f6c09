"""Times a whole process."""

import os
import subprocess
import sys

import numpy as np

# A process inherits its parent's peak memory, so a small one stands between the benchmark and what it measures.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def measure(command: list[object], cpus: int) -> np.ndarray:
    """Seconds, and the MB of the largest process, on that many CPUs."""
    allowed = sorted(os.sched_getaffinity(0))[:cpus]
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *map(str, command)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        check=False,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return np.array(done.stdout.split(), float)
