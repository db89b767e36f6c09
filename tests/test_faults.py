"""Whatever happens to a run, no file is partial, and a summary stands only beside the files of its own run."""

import errno
import fcntl
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hsegcli.outputs.commit import commit

# Runs the real command once for each thing that it does to its folder, and signals it just before that step.
INTERRUPTER = """
import itertools, os, shutil, sys
import hsegcli.api, hsegcli.inputs.samples, hsegcli.outputs.loci, hsegcli.outputs.signal
from hsegcli.cli.main import main

number, old, top, *command = sys.argv[1:]
report, sys.stdout = sys.stdout, sys.stderr
for step in itertools.count():
    out = shutil.copytree(old, f"{top}/{step}")
    if not os.fork():
        seen = itertools.count()
        def interrupt(event, arguments):
            if event in ("open", "os.rename", "os.remove") and out in str(arguments[0]) and next(seen) == step:
                os.kill(os.getpid(), int(number))
        sys.addaudithook(interrupt)
        sys.argv = ["hsegcli", *command, "-o", out]
        try:
            main()
        except SystemExit as done:
            os._exit(done.code or 0)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    print(status, file=report, flush=True)
    if status in (0, 1, 2):
        break
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


@pytest.fixture(scope="module")
def runs(tmp_path_factory, hsegcli):
    """Two commands for one sample whose files all differ, and the folder that each leaves."""
    top, found = tmp_path_factory.mktemp("faults"), []
    for seed, option in enumerate(["--loci", "--no-tracks"]):
        random, path = np.random.default_rng(seed), top / f"{seed}.tsv"
        rows = (f"1\t{n + seed}000\t{random.normal():.3f}\t{random.normal():.3f}\n" for n in range(1, 600))
        path.write_text("chrom\tpos\tlogr\tlogor\n" + "".join(rows))
        command = ["call", str(path), "--sample", "s", "--model", "hseg-t", "--max-iter", "0", "--no-plot", option]
        hsegcli(*command, "-o", top / f"run{seed}")
        found.append((command, top / f"run{seed}"))
    return found


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 130)])
def test_a_signal_at_any_step(runs, tmp_path, hsegcli, number, status):
    (_, old), (command, new) = runs
    driver = [sys.executable, "-c", INTERRUPTER, str(int(number)), old, tmp_path, *command]
    *stopped, last = subprocess.run(driver, capture_output=True, text=True, check=True).stdout.split()
    assert (set(stopped), last) == ({str(status)}, "0")
    before, after = contents(old), contents(new)
    left = [contents(tmp_path / str(step)) for step in range(len(stopped))]
    for files in left:
        assert all(content in (before.get(name), after.get(name)) for name, content in files.items())
        assert "s.summary.json" not in files or files in (before, after)
    assert left[0] == before
    unfinished = tmp_path / str(next(step for step, files in enumerate(left) if "s.summary.json" not in files))
    assert bool(list(unfinished.glob(".*"))) == (number == signal.SIGKILL)
    hsegcli(*command, "-o", unfinished)
    assert (contents(unfinished), list(unfinished.glob(".*"))) == (after, [])


def test_a_full_disk_leaves_the_earlier_result(runs, tmp_path, hsegcli):
    (command, _), (_, old) = runs
    out = shutil.copytree(old, tmp_path / "out")
    done = hsegcli(
        *command, "-o", out, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
    )
    assert f"{out}: cannot write the results" in done.stderr
    assert (contents(out), list(out.glob(".*"))) == (contents(old), [])


def test_a_folder_that_cannot_be_made_gets_one_line(runs, tmp_path, hsegcli):
    (tmp_path / "file").touch()
    (line,) = hsegcli(*runs[0][0], "-o", tmp_path / "file" / "out", status=1).stderr.splitlines()
    assert str(tmp_path / "file") in line


def test_two_jobs_on_one_folder_leave_one_whole_result(runs, tmp_path, hsegcli):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda run: hsegcli(*run[0], "-o", tmp_path), runs))
    assert contents(tmp_path) in [contents(folder) for _, folder in runs]
    assert not list(tmp_path.glob(".*"))


def test_the_lock_admits_one_writer_at_a_time(tmp_path):
    log = []

    def job(number):
        def write(path):
            log.append(number)
            path.write_text(str(number))

        commit(tmp_path, "s", {"summary.json": write, "a": write, "b": write}, ())

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(job, range(200)))
    assert log[::3] == log[1::3] == log[2::3]
    assert [path.read_text() for path in tmp_path.iterdir()] == [str(log[-1])] * 3


def test_a_file_system_without_locks_still_works(tmp_path, monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    commit(tmp_path, "s", {"summary.json": lambda path: path.write_text("{}")}, ())
    assert [path.name for path in tmp_path.iterdir()] == ["s.summary.json"]
