import fcntl
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from made_results import read_rows

from hsegcli.cohort.cluster import Batch, open_queue, scheduler_host
from hsegcli.cohort.members import find_members
from hsegcli.cohort.sheet import read_sheet
from hsegcli.cohort.tasks import standing
from hsegcli.errors import HsegError
from hsegcli.options import Options

QUICK = "--no-plot", "--no-tracks"
NAMES = "<script>", "=1+1", "../x", "plain"


@pytest.fixture(scope="module")
def sheet(hsegcli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    hsegcli("simulate", "exome", "-o", folder, "--seed", 3, "--replicates", len(NAMES), "--loci", 6000)
    inputs = sorted(path.name for path in folder.glob("*.csv.gz"))
    rows = [f"{name}\t{file}\t{age}\n" for name, file, age in zip(NAMES, inputs, (50, 71, 44, 63), strict=True)]
    (folder / "samples.tsv").write_text("sample\tinput\tage\n" + "".join(rows))
    return folder / "samples.tsv"


@pytest.fixture(scope="module")
def pooled(hsegcli, sheet, tmp_path_factory):
    out = tmp_path_factory.mktemp("pooled") / "out"
    hsegcli("cohort", sheet, "-o", out, "--jobs", 2, *QUICK)
    return out


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("*.summary.json")}


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@contextmanager
def stuck_on_last_sample(sheet, out, *options, env=None):
    """A run whose other samples are done, and whose last cannot finish until the block ends."""
    out.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "hsegcli", "cohort", *map(str, [sheet, "-o", out, *QUICK, *options])]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as driver,
        (out / ".plain.lock").open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            until(lambda: len(stamps(out)) == len(NAMES) - 1 or driver.poll() is not None)
            yield driver
        except BaseException:
            driver.terminate()
            raise
        (out / ".plain.lock").unlink(missing_ok=True)
        lock.close()
        driver.complaints = driver.communicate(timeout=120)[1]


def waiting_worker(parent):
    """The process below `parent` that has the last sample's lock open."""
    psutil = pytest.importorskip("psutil")

    def find():
        for child in psutil.Process(parent).children(recursive=True):
            with suppress(psutil.Error):
                if any(file.path.endswith(".plain.lock") for file in child.open_files()):
                    return child
        return None

    return until(find)


def test_odd_names_stay_text_and_inside_the_folder(pooled):
    assert [path.name for path in pooled.parent.iterdir()] == ["out"]
    assert all(path.is_file() for path in pooled.iterdir())
    rows = read_rows(pooled / "cohort.samples.tsv")
    assert [row["sample"] for row in rows] == ["<script>", "'=1+1", "../x", "plain"]
    assert [float(row["purity"]) for row in rows] == pytest.approx([0.7] * 4, abs=0.06)
    assert [row["age"] for row in rows] == ["50", "71", "44", "63"]


def test_a_row_gives_the_bytes_of_call(hsegcli, sheet, pooled, tmp_path):
    hsegcli("call", sheet.parent / read_rows(sheet)[-1]["input"], "--sample", "plain", "-o", tmp_path, *QUICK)
    assert len(contents(tmp_path)) >= 3
    assert contents(tmp_path).items() <= contents(pooled).items()


def test_a_bad_sample_fails_alone_and_a_rerun_redoes_only_what_changed(hsegcli, sheet, tmp_path):
    first, second = (sheet.parent / row["input"] for row in read_rows(sheet)[:2])
    own, out = tmp_path / "samples.csv", tmp_path / "out"
    own.write_text(f"sample,input,fix_purity\nkept,{first},\nrefit,{first},\nbad,bad.csv.gz,\n")
    (tmp_path / "bad.csv.gz").write_bytes(second.read_bytes()[:5000])
    assert "bad: " in hsegcli("cohort", own, "-o", out, *QUICK, "--jobs", 1, status=1).stderr
    rows, before = read_rows(out / "cohort.samples.tsv"), stamps(out)
    assert [row["status"] for row in rows] == ["done", "done", "failed"]
    assert "bad.csv.gz" in rows[2]["reason"]

    shutil.copy(second, tmp_path / "bad.csv.gz")
    own.write_text(f"sample,input,fix_purity\nkept,{first},\nrefit,{first},0.66\nbad,bad.csv.gz,\n")
    assert "skipped 1 " in hsegcli("cohort", own, "-o", out, *QUICK, "--threads", 1).stdout
    assert stamps(out)["kept.summary.json"] == before["kept.summary.json"]
    assert read_rows(out / "cohort.samples.tsv")[1]["purity"] == "0.66"
    assert not list(out.glob("*.failed.json"))

    (tmp_path / "bad.csv.gz").write_text("nothing")
    assert "skipped 0 " in hsegcli("cohort", own, "-o", out, *QUICK, "--shard", "3/3", status=1).stdout
    assert "bad.csv.gz" in find_members(out)[0].failure  # and not its older result


def test_shards_share_out_the_rows(hsegcli, sheet, pooled, tmp_path):
    for shard, done in (("2/2", ["=1+1", "plain"]), ("9/9", ["=1+1", "plain"])):
        hsegcli("cohort", sheet, "-o", tmp_path, "--shard", shard, "--jobs", 1, *QUICK)
        assert sorted(stamps(tmp_path)) == [f"{name}.summary.json" for name in done]
    assert not list(tmp_path.glob("cohort.*"))
    assert "skipped 2 " in hsegcli("cohort", sheet, "-o", tmp_path, *QUICK, "--jobs", 1).stdout
    assert contents(tmp_path) == contents(pooled)


def test_a_killed_worker_is_replaced_once(sheet, tmp_path):
    with stuck_on_last_sample(sheet, tmp_path / "out", "--jobs", 1) as driver:
        for _ in range(2):
            worker = waiting_worker(driver.pid)
            worker.kill()
            until(lambda worker=worker: not worker.is_running())
    rows = read_rows(tmp_path / "out/cohort.samples.tsv")
    assert (driver.returncode, [row["status"] for row in rows]) == (1, ["done", "done", "done", "failed"])
    assert "killed" in rows[-1]["reason"]


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 130)])
def test_a_killed_driver_loses_no_sample_and_leaves_no_worker(sheet, pooled, tmp_path, sent, status):
    out = tmp_path / "out"
    with stuck_on_last_sample(sheet, out, "--jobs", 1) as driver:
        worker = waiting_worker(driver.pid)
        driver.send_signal(sent)
        until(lambda: not worker.is_running() or worker.status() == "zombie")
    assert driver.returncode == status
    assert "Traceback" not in driver.complaints
    tasks = read_sheet(sheet).tasks(out, Options(plot=False, tracks=False))
    assert list(map(standing, tasks)) == ["complete"] * 3 + ["due"]
    assert contents(out).items() <= contents(pooled).items()


def test_dask_survives_a_killed_worker_and_gives_the_pools_results(sheet, pooled, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    local |= {"scheduler_kwargs": {"dashboard": False}, "local_directory": str(tmp_path / "dask")}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        stuck_on_last_sample(sheet, tmp_path / "out", "--scheduler", cluster.scheduler_address) as driver,
    ):
        waiting_worker(os.getpid()).kill()
    assert driver.returncode == 0, driver.complaints
    assert contents(tmp_path / "out") == contents(pooled)


# Loaded by every Python process of a run. It notes each address, and ends before any call off the loopback.
WATCH_SOCKETS = """
import os, sys

def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
        with open(os.path.join(os.path.dirname(__file__), "sockets.log"), "a") as log:
            print(os.getpid(), event, repr(host), file=log)
        if host not in ("127.0.0.1", "::1"):
            os._exit(70)

sys.addaudithook(watch)
"""


@pytest.fixture
def slurm(tmp_path):
    """The environment of a machine whose sbatch runs a job here, and keeps its script."""
    pytest.importorskip("dask_jobqueue")
    sbatch = f"""grep -q -- '-p closed' "$1" && echo 'invalid partition' >&2 && exit 1
        cp "$1" {tmp_path}/job.sh; sed 's|^/|exec /|' "$1" > {tmp_path}/run.sh
        sh {tmp_path}/run.sh >/dev/null 2>&1 & echo Submitted batch job $! | tee -a {tmp_path}/job"""
    scancel = f'grep -qw "$1" {tmp_path}/job && kill "$1"'
    for name, script in (("sbatch", sbatch), ("scancel", scancel)):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    quick = {"DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT": "100ms"}
    (tmp_path / "sitecustomize.py").write_text(WATCH_SOCKETS)
    paths = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(tmp_path)}
    return os.environ | quick | paths


def listening(process):
    return [one.laddr.ip for one in process.net_connections() if one.status == "LISTEN"]


@pytest.mark.parametrize("told_by", ["--host", "jobqueue.yaml"])
def test_every_process_of_a_queue_listens_where_told_and_probes_nothing(sheet, slurm, tmp_path, told_by):
    options = ["--cluster", "slurm", "--jobs", 1]
    if told_by == "--host":
        options += ["--host", "127.0.0.1"]
    else:
        (tmp_path / "jobqueue.yaml").write_text("jobqueue: {slurm: {interface: lo}}\n")
        slurm["DASK_CONFIG"] = str(tmp_path / "jobqueue.yaml")
    with stuck_on_last_sample(sheet, tmp_path / "out", *options, env=slurm) as driver:
        worker = waiting_worker(int((tmp_path / "job").read_text().split()[-1]))
        scheduler, nanny = type(worker)(driver.pid), worker.parent()
        assert listening(scheduler) == ["127.0.0.1"] * 2  # Dask's port, and HTTP
        assert listening(worker) == ["127.0.0.1"] * 2
        assert listening(nanny) == ["127.0.0.1"]
    assert driver.returncode == 0, driver.complaints
    calls = [line.split() for line in (tmp_path / "sockets.log").read_text().splitlines()]
    assert {int(pid) for pid, event, _ in calls if event == "socket.bind"} >= {scheduler.pid, nanny.pid, worker.pid}
    assert {host for _, event, host in calls if event != "socket.bind"} == {"'127.0.0.1'"}


@pytest.mark.parametrize("host", ["0.0.0.0", "0", "[::]", ":8786", "tls://0.0.0.0:8786"])
def test_a_host_that_means_every_interface_is_refused(host):
    pytest.importorskip("dask_jobqueue")
    with pytest.raises(HsegError, match="every interface"):
        scheduler_host(Batch(system="slurm", host=host))


def test_the_schedulers_host_comes_from_the_option_then_dasks_settings_then_the_name(monkeypatch):
    dask = pytest.importorskip("dask")
    monkeypatch.setattr("socket.gethostname", lambda: "127.0.0.4")
    assert scheduler_host(Batch(system="pbs")) == "127.0.0.4"
    with dask.config.set({"jobqueue.pbs.interface": "lo"}):
        assert scheduler_host(Batch(system="pbs")) == "127.0.0.1"
        with dask.config.set({"jobqueue.pbs.scheduler-options": {"host": "127.0.0.2"}}):
            assert scheduler_host(Batch(system="pbs")) == "127.0.0.2"
            assert scheduler_host(Batch(system="pbs", host="127.0.0.3:8786")) == "127.0.0.3:8786"
    with dask.config.set({"jobqueue.pbs.interface": "absent0"}), pytest.raises(HsegError, match="absent0"):
        scheduler_host(Batch(system="pbs"))


def test_a_dead_peer_breaks_no_other_connection():
    keys = pytest.importorskip("hsegcli.cohort.tls").Keys.temporary()

    def connected():
        ours, theirs = socket.socketpair()
        with ThreadPoolExecutor(1) as pool:
            peer = pool.submit(keys.get_connection_args("worker")["ssl_context"].wrap_socket, theirs)
            return keys.get_listen_args("scheduler")["ssl_context"].wrap_socket(ours, server_side=True), peer.result()

    (broken, dead), (sound, alive) = connected(), connected()
    dead.close()
    sound.setblocking(False)
    with broken, sound, alive:
        with pytest.raises(OSError):
            broken.send(b"a task")
        with pytest.raises(ssl.SSLWantReadError):
            sound.recv(1)


def test_a_job_queue_replaces_a_job_that_ends(hsegcli, sheet, pooled, slurm, tmp_path):
    out, queue = tmp_path / "out", ("--cluster", "slurm", "--host", "127.0.0.1", "--jobs", 1, "--queue")
    refused = hsegcli("cohort", sheet, "-o", out, *queue, "closed", env=slurm, status=1, timeout=120).stderr
    assert "invalid partition" in refused and len(refused.splitlines()) == 1
    with stuck_on_last_sample(sheet, out, *queue, "short", "--directive=--account=lab", env=slurm) as driver:
        job = int((tmp_path / "job").read_text().split()[-1])
        worker = waiting_worker(job)
        os.kill(job, signal.SIGKILL)
        worker.kill()
    assert driver.returncode == 0, driver.complaints
    script = (tmp_path / "job.sh").read_text()
    assert all(part in script for part in ("#SBATCH -p short", "#SBATCH --account=lab", "tls://127.0.0.1:"))
    assert contents(out) == contents(pooled)


@pytest.mark.parametrize(
    ("system", "line"), [("sge", "#$ -q short"), ("lsf", "#BSUB -q short"), ("pbs", "#PBS -q short")]
)
def test_job_scripts_of_the_other_queues(tmp_path, monkeypatch, system, line):
    pytest.importorskip("dask_jobqueue")
    for name in ("qsub", "bsub", "lsid"):
        (tmp_path / name).write_text("#!/bin/sh\necho IBM Spectrum LSF 10.1.0.0\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with open_queue(Batch(system=system, queue="short", host="127.0.0.1"), 2, tmp_path / "logs") as cluster:
        script = cluster.job_script()
    assert line in script
    assert "--nthreads 1 " in script.rpartition("--memory-limit")[2]  # one sample at a time, on both cores


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,a.csv\nb,a.csv\na,a.csv", "line 4: 'a' is a duplicate of the name on line 2"),
        ("a,a.csv\nb,gone.csv", "line 3: there is no file 'gone.csv'"),
    ],
)
def test_a_bad_sheet_is_refused_before_any_work(hsegcli, tmp_path, rows, message):
    (tmp_path / "a.csv").touch()
    (tmp_path / "sheet.csv").write_text(f"sample,input\n{rows}\n")
    assert message in hsegcli("cohort", tmp_path / "sheet.csv", "-o", tmp_path / "out", status=1).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample,input\na,a.bam\nA,a.bam", "'A' would share its files with 'a'"),
        ("sample,input\n,a.bam", "must be a name"),
        ("sample,input\n", "has no sample"),
        ("sample,age\na,3", "needs a column 'input'"),
        ("name,input\na,a.bam", "'sample' is missing"),
        ("sample,normal,tumor\na,a.bam,", "either 'input' or 'tumor'"),
        ("sample,input,fix_purity\na,sheet.csv,70", "fix_purity is '70' but must be a number above 0 and at most 1"),
        ("sample,input,fix_sex\na,sheet.csv,1", "XX, XY, female or male"),
    ],
)
def test_mistakes_in_a_sheet(tmp_path, text, message):
    (tmp_path / "a.bam").touch()
    (tmp_path / "sheet.csv").write_text(text + "\n")
    with pytest.raises(HsegError, match=message):
        read_sheet(tmp_path / "sheet.csv").tasks(tmp_path, Options())


def test_alignments_take_the_vcf_and_a_path_is_never_guessed(tmp_path, monkeypatch):
    for name in ("n.bam", "t.bam", "a.csv", "elsewhere/a.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sheet.csv").write_text("sample,input,normal,tumour\nreads,NA,n.bam,t.bam\ncounts,a.csv,,\n")
    sheet, options = read_sheet(tmp_path / "sheet.csv"), Options(vcf=tmp_path / "snps.vcf")
    assert [(task.source, task.options.normal, task.options.vcf) for task in sheet.tasks(tmp_path, options)] == [
        (tmp_path / "t.bam", tmp_path / "n.bam", options.vcf),
        (tmp_path / "a.csv", None, None),
    ]
    monkeypatch.chdir(tmp_path / "elsewhere")
    with pytest.raises(HsegError, match="write the whole path"):
        sheet.tasks(tmp_path, options)


def test_only_fix_columns_set_options(tmp_path):
    (tmp_path / "sheet.csv").write_text("Sample ID;Input;purity;sex;fix_sex;fix_ploidy\n007;sheet.csv;0,5;F;male;3,5\n")
    sheet = read_sheet(tmp_path / "sheet.csv")
    (task,) = sheet.tasks(tmp_path, Options())
    assert task.options == Options(sample="007", sex="XY", ploidy=3.5)
    assert sheet.covariates() == {"007": {"purity": "0,5", "sex": "F"}}


@pytest.mark.parametrize("options", [("--shard", "0/2"), ("--queue", "short"), ("--purity", "0.5")])
def test_options_that_cannot_apply_are_usage_errors(hsegcli, tmp_path, options):
    assert options[0] in hsegcli("cohort", tmp_path, "-o", tmp_path, *options, status=2).stderr
