"""Real processes, really stopped. Tasks are slowed or held back, so that no test races against the work."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from study_cases import PATIENCE, Tasks, wait_until

import aspirant

STUDY = ["payoffs", "ewan", "dl", "--turns", "10", "--noise", "0.1", "--seed", "1", "--workers", "2"]
MATCHES = ["--repetitions", "1500000"]
CONTINUE = "Continue with: aspirant run 'my study/study.toml'"
IN_USE = "Error: Another run is using my study. Wait for it to end, or choose another folder with --out.\n"

LAUNCH = """
import ctypes, os, pathlib, resource, signal, threading, time
from aspirant.cli.app import main
from aspirant.core.workers import Workers
from aspirant.tournaments.engine import waves

signal.signal(signal.SIGINT, signal.default_int_handler)  # also if the tests run as a background job
sample = waves._sample

def slowly(chunk, matches, *rest):
    time.sleep(0.2)
    return sample(chunk, matches, *rest)

{setup}
main()
"""
NEVER_FINISHING = """
def held_back(chunk, matches, *rest):
    if matches.stop == 1500000:
        threading.Event().wait()
    return slowly(chunk, matches, *rest)
waves._sample = held_back
"""
DISK_FILLS_MIDWAY = """
def filling(*task):
    if any(pathlib.Path("my study/checkpoints").glob("*.npz")):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    return slowly(*task)
waves._sample = filling
"""
DISK_FILLS_AT_THE_FIGURE = """
resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))
"""
STOPPED_WHILE_COMPILING = """
from numba.core import event

class Endless(event.Listener):
    def on_start(self, _):
        os.kill(os.getpid(), signal.SIGINT)
        threading.Event().wait()
    on_end = on_start

event.register("numba:compile", Endless())
"""
STOPPED_IN_A_CALLBACK = """
from aspirant.core.progress import Progress

def advance(_):
    Progress.advance = lambda _: None
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
Progress.advance, waves._sample = advance, slowly
"""
STUCK_PROCESSES = """
def stuck(*task):
    pathlib.Path(f"{os.getpid()}.worker").touch()
    time.sleep(10**6)

outcomes, waves._sample = Workers.outcomes, stuck
Workers.outcomes = lambda self, function, tasks, count, _: outcomes(self, function, tasks, count, 10**6)
"""
STOPPED_AS_PROCESSES_START = """
from loky.backend import fork_exec

def spawn_and_stop(*arguments, spawn=fork_exec.fork_exec, **options):
    pid = spawn(*arguments, **options)
    if "LokyProcess-2" in arguments[0]:
        while not any(pathlib.Path().glob("*.starting")):
            time.sleep(0.01)
        os.killpg(0, signal.SIGINT)
        time.sleep(0.3)  # for the other worker to complain, if it will
    return pid

pathlib.Path("site").mkdir()
pathlib.Path("site/sitecustomize.py").write_text('''
import os, pathlib, sys, time
if "--process-name" in sys.orig_argv:
    pathlib.Path(f"{os.getpid()}.starting").touch()
    time.sleep(60)
''')
os.environ["PYTHONPATH"] = os.pathsep.join(["site", os.environ.get("PYTHONPATH", "")])
fork_exec.fork_exec = spawn_and_stop
"""


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The table and the number of tasks. It also fills the caches, which a full disk would cut short."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        tasks, folder = Tasks(monkeypatch), tmp_path_factory.mktemp("unbroken")
        assert aspirant.cli.app.run_command([*STUDY, *MATCHES, "--out", str(folder)]) == 0
    return (folder / "table.csv").read_text(), tasks.count


@pytest.fixture
def start():
    started = []

    def launch(setup, matches=MATCHES, **environment):
        process = subprocess.Popen(
            [sys.executable, "-B", "-c", LAUNCH.format(setup=setup), *STUDY, *matches, "--out", "my study"],
            env=os.environ | environment,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        return process

    yield launch
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def ending(process):
    """The exit status, and standard error without the lines of progress."""
    lines = process.communicate(timeout=PATIENCE)[1].splitlines()
    return process.returncode, [line for line in lines if not line.startswith(("Simulating", "Solving"))]


def assert_continues(cli, monkeypatch, unbroken):
    with pytest.raises(aspirant.InputError, match="no finished result"):
        aspirant.load("my study")
    table, total = unbroken
    tasks = Tasks(monkeypatch)
    ran = cli("run", "my study/study.toml", "--workers", 1, "--format", "csv")
    assert ran.out == table == Path("my study/table.csv").read_text()
    assert tasks.count < total
    left = "payoffs.pdf payoffs.png result.json study.toml summary.txt table.csv"
    assert sorted(os.listdir("my study")) == left.split()


@pytest.mark.parametrize(
    ("stop", "ends"), [(signal.SIGINT, (130, ["Stopped.", CONTINUE])), (signal.SIGKILL, (-9, []))]
)
def test_a_study_keeps_others_out_until_it_is_stopped_and_then_continues(
    stop, ends, unbroken, start, cli, monkeypatch
):
    process = start(NEVER_FINISHING)
    wait_until(lambda: any(Path("my study/checkpoints").glob("*.npz")))
    for second in ([*STUDY, *MATCHES, "--out", "my study"], ["run", "my study"]):
        ran = cli(*second)
        assert (ran.status, ran.err) == (2, IN_USE)
    os.killpg(process.pid, stop)
    assert ending(process) == ends
    assert_continues(cli, monkeypatch, unbroken)


@pytest.mark.parametrize("setup", [DISK_FILLS_MIDWAY, DISK_FILLS_AT_THE_FIGURE], ids=["midway", "figure"])
def test_a_study_continues_after_a_full_disk(setup, unbroken, start, cli, monkeypatch):
    status, (error, advice) = ending(start(setup))
    assert (status, advice) == (1, CONTINUE)
    assert "File too large" in error
    assert not [*Path("my study").rglob("*.partial"), *Path("my study").glob("*.png")]
    assert_continues(cli, monkeypatch, unbroken)


def test_a_disk_that_is_full_at_the_start_refuses_the_study(unbroken, start):
    status, [error] = ending(start("resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"))
    assert status == 2
    assert "Cannot write to my study: File too large" in error
    assert not Path("my study").exists()


def test_ctrl_c_does_not_wait_for_the_compiler(start):
    assert ending(start(STOPPED_WHILE_COMPILING, NUMBA_CACHE_DIR="empty")) == (130, ["Stopped.", CONTINUE])


def test_ctrl_c_in_a_callback_from_c_is_not_lost(unbroken, start):
    assert ending(start(STOPPED_IN_A_CALLBACK, ["--repetitions", "1e9"])) == (130, ["Stopped.", CONTINUE])


def test_ctrl_c_while_worker_processes_start_is_one_message(start):
    assert ending(start(STUCK_PROCESSES + STOPPED_AS_PROCESSES_START)) == (130, ["Stopped.", CONTINUE])


@pytest.mark.parametrize("stop", ["ctrl-c", "kill", "kill a worker"])
def test_worker_processes_end_with_the_command(stop, start):
    process = start(STUCK_PROCESSES)
    wait_until(lambda: len(list(Path().glob("*.worker"))) == 2)
    children = psutil.Process(process.pid).children(recursive=True)
    workers = [int(path.stem) for path in Path().glob("*.worker")]
    assert set(workers) <= {child.pid for child in children}
    if stop == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
        assert ending(process) == (130, ["Stopped.", CONTINUE])
    elif stop == "kill":
        process.kill()
    else:
        os.kill(workers[0], signal.SIGKILL)
        assert ending(process) == (
            1,
            ["Error: A worker process died. To see why, run with --workers 1.", CONTINUE],
        )
    wait_until(lambda: all(map(has_ended, children)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
