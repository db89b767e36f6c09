"""Whatever happens to a run, no file is partial, and a summary stands only beside the files of its own run."""

import errno
import fcntl
import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hsegcli.errors import HsegError
from hsegcli.outputs.commit import commit
from hsegcli.text import write_bytes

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


class Nodes:
    """Two runs of one sample, each of which gets the lock at once. They take their steps on the disk in a set order."""

    def __init__(self, out, order):
        self.out, self.order, self.mixed = out, order, []
        self.turn, self.running, self.changed = None, {"A", "B"}, threading.Condition()

    def expected(self, node):
        return {f"s.{suffix}": node.encode() for suffix in ("both", f"only{node}", "summary.json")}

    def in_turn(self, function):
        def step(*arguments, **keywords):
            node = threading.current_thread().name
            with self.changed:
                self.changed.wait_for(lambda: self.turn == node or self.running == {node})
                try:
                    return function(*arguments, **keywords)
                finally:
                    files = contents(self.out)
                    if "s.summary.json" in files and files not in map(self.expected, "AB"):
                        self.mixed.append(files)
                    self.turn = next(self.order)
                    self.changed.notify_all()

        return step

    def job(self, node):
        threading.current_thread().name = node
        writers = {name[2:]: lambda path: write_bytes(path, [node.encode()]) for name in self.expected(node)}
        try:
            commit(self.out, "s", writers, ("both", "onlyA", "onlyB"))
        finally:
            with self.changed:
                self.running.remove(node)
                self.changed.notify_all()

    def run(self):
        self.turn = next(self.order)
        with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(2) as pool:
            patch.setattr(fcntl, "flock", lambda *arguments: None)
            for name in "mkdir", "rmdir", "replace", "unlink":
                patch.setattr(os, name, self.in_turn(getattr(os, name)))
            list(pool.map(self.job, "AB"))


def orders():
    """A pause of any length at each step of one run, and then random turns."""
    for head, pause in itertools.product(range(20), (1, 4, 8, 12, 14, 16, 18, 40)):
        yield itertools.chain("A" * head, "B" * pause, itertools.repeat("A"))
    for seed in range(100):
        random = np.random.default_rng(seed)
        yield (node for _ in itertools.count() for node in "AB"[random.integers(2)] * int(random.integers(1, 5)))


def test_nodes_that_share_no_lock_never_mix_their_files(tmp_path):
    winners = set()
    for number, order in enumerate(orders()):
        nodes = Nodes(tmp_path / str(number), order)
        nodes.out.mkdir()
        nodes.run()
        assert not nodes.mixed
        winners.add(winner := (nodes.out / "s.summary.json").read_text())
        assert (contents(nodes.out), list(nodes.out.glob(".*"))) == (nodes.expected(winner), [])
    assert winners == {"A", "B"}


def test_a_folder_with_the_name_of_an_old_file_is_kept(tmp_path):
    (tmp_path / "s.png").mkdir()
    with pytest.raises(HsegError, match="cannot write"):
        commit(tmp_path, "s", {"summary.json": lambda path: path.write_text("{}")}, ["png"])
    assert (tmp_path / "s.png").is_dir()
