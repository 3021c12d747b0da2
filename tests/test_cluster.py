"""A real Dask cluster on loopback: a scheduler and workers, each a process that the tests start."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster
from study_cases import CASES, PATIENCE, PLAYERS, Tasks, assert_same, compute, wait_until

import aspirant
from aspirant import InputError
from aspirant.core import cluster, work
from aspirant.core.versions import get_versions, normalize_versions
from aspirant.core.workers import stop_flag
from aspirant.tournaments import payoffs
from aspirant.tournaments.engine import waves

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
MANY_TASKS = {"strategies": ["ewan", "dl"], "turns": 10, "noise": 0.1, "repetitions": 2_000_000, "seed": 1}
IN_PYTHON = {"turns": 50, "noise": 0.1, "repetitions": 4, "seed": 1}
BLOCKING_COMMAND = """
import pathlib, signal, sys, time
from aspirant.cli.app import main
from aspirant.core.workers import stop_flag
from aspirant.tournaments.engine import waves

marker, address = sys.argv[1:]

def block_until_cancelled(*task):
    pathlib.Path(marker).touch()
    while not stop_flag()[0]:
        time.sleep(0.01)

waves._sample = block_until_cancelled
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores SIGINT
sys.argv[1:] = ["payoffs", "ewan", "--turns", "10", "--scheduler", address]
main()
"""
AGENT = """
from aspirant.strategies import Agent

class Hopeful(Agent):
    def start(self, game):
        self.hope, self.content = 2.0, True

    def cooperate(self):
        return self.content

    def learn(self, round):
        self.content = round.payoff >= self.hope
        self.hope += 0.1 * (round.payoff - self.hope)
"""


@contextlib.contextmanager
def dask_process(folder, *words, **environment):
    """Started in a folder of its own, from which it cannot see a test's files."""
    command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
    with subprocess.Popen(command, cwd=folder, env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(folder, address, **environment):
    return dask_process(
        folder, "worker", address, "--no-nanny", "--nthreads=2", "--local-directory=.", **environment
    )


@contextlib.contextmanager
def scheduler(folder):
    card = folder / "scheduler.json"
    with dask_process(folder, "scheduler", "--port=0", f"--scheduler-file={card}") as process:
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        yield process, json.loads(card.read_text())["address"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with (
        scheduler(folder) as (_, address),
        worker(folder, address),
        Client(address, timeout=PATIENCE, set_as_default=False) as connected,
    ):
        connected.wait_for_workers(1, timeout=PATIENCE)
        yield connected


@pytest.fixture
def empty_cluster():
    """A scheduler in this process, for the tests that would spoil the shared one."""
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(
            n_workers=0,
            threads_per_worker=1,
            processes=False,
            worker_dashboard_address="127.0.0.1:0",
            **local,
        ) as started,
    ):
        yield started


@pytest.fixture
def fatal_tasks(monkeypatch):
    """A worker started with DOOMED set is killed when it has computed a task, before it can answer."""

    def sample_and_die(*task):

        outcome = waves._sample(*task)
        if "DOOMED" in os.environ:
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome

    monkeypatch.setattr(waves, "_sample", sample_and_die)


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("command", [name for name in CASES if name not in ("catalogue", "match")])
def test_every_command_gives_the_same_numbers_as_here(command, client):
    before = tasks_run(client)
    assert_same(compute(command, scheduler=client), compute(command, workers=1))
    assert tasks_run(client) > before
    assert client.status == "running"


def test_the_command_line_takes_an_address(client, cli):
    words = "payoffs", "al", "ewan", "--turns", 20, "--seed", 1, "--format", "csv"
    before = tasks_run(client)
    assert cli(*words, "--scheduler", client.scheduler.address)[:2] == (0, cli(*words).out)
    assert tasks_run(client) > before


def test_a_study_stopped_on_a_cluster_continues_without_it(client, monkeypatch):
    monkeypatch.setattr("aspirant.core.figures.pages.save_figure", lambda *_: None)
    tasks = Tasks(monkeypatch)
    unbroken = payoffs(**MANY_TASKS)
    total, tasks.stop_at = tasks.count, tasks.count + 20
    with pytest.raises(KeyboardInterrupt):
        payoffs(**MANY_TASKS, scheduler=client, out="saved")
    assert_same(aspirant.run("saved"), unbroken)
    assert tasks.count == 2 * total


def test_a_files_agent_and_compiled_player_stop_on_a_cluster_and_continue_without_the_file(
    client, monkeypatch
):
    monkeypatch.setattr("aspirant.core.figures.pages.save_figure", lambda *_: None)
    Path("mine.py").write_text(PLAYERS + AGENT)
    study = MANY_TASKS | {
        "strategies": ["mine.py:Hopeful", "mine.py:Moody"],
        "turns": 200,
        "repetitions": 20_000,
    }
    tasks = Tasks(monkeypatch)
    unbroken = payoffs(**study, workers=1)
    assert set(unbroken.table["method"]) == {"simulate"}
    before, total = tasks_run(client), tasks.count
    tasks.stop_at = total + total // 2
    with pytest.raises(KeyboardInterrupt):
        payoffs(**study, scheduler=client, out="saved")
    assert tasks_run(client) > before
    Path("mine.py").unlink()
    assert_same(aspirant.run("saved", scheduler=client), unbroken)
    assert tasks.count < 2.5 * total


def test_a_player_from_a_file_needs_no_copy_on_the_workers(client):
    Path("mine.py").write_text(PLAYERS)
    entered = "mine.py:Moody", "al"
    assert_same(payoffs(entered, **IN_PYTHON, scheduler=client), payoffs(entered, **IN_PYTHON))


def test_a_player_defined_in_main(client, monkeypatch):
    exec(PLAYERS, script := {"__name__": "__main__"})
    monkeypatch.setattr(sys.modules["__main__"], "Moody", script["Moody"], raising=False)
    entered = script["Moody"](), "al"
    assert type(entered[0]).__module__ == "__main__"
    assert_same(payoffs(entered, **IN_PYTHON, scheduler=client), payoffs(entered, **IN_PYTHON))


def test_a_player_that_fails_on_a_worker_is_named(client):
    Path("mine.py").write_text(PLAYERS.replace("0.7", "([0.7] * 70)[len(self.history)]"))
    with pytest.raises(InputError, match="mine.py:Moody failed in round 71"):
        payoffs("mine.py:Moody", **IN_PYTHON | {"turns": 80}, scheduler=client)


def test_a_files_helpers_travel_with_it(client):
    Path("mine.py").write_text("import my_helper" + PLAYERS.replace("0.7", "my_helper.CHANCE"))
    Path("my_helper.py").write_text("CHANCE = 0.7")
    assert_same(
        payoffs("mine.py:Moody", **IN_PYTHON, scheduler=client), payoffs("mine.py:Moody", **IN_PYTHON)
    )


def override_client_version(monkeypatch, name, version):
    initialize = cluster.Cluster.__init__

    def initialize_with_version(self, address):
        initialize(self, address)
        self._versions[name] = version

    monkeypatch.setattr(cluster.Cluster, "__init__", initialize_with_version)


@pytest.mark.parametrize("name", list(get_versions()))
def test_a_worker_with_another_version_is_rejected(name, client, cli, monkeypatch):
    override_client_version(monkeypatch, name, "99.0")
    worker_version = normalize_versions(get_versions())[name]
    result = cli("payoffs", "tft", "--scheduler", client.scheduler.address)
    assert result.status == 2
    assert f"has {name} {worker_version}, but the client has {name} 99.0" in result.err


def test_a_worker_with_another_python_patch_version_is_accepted(client, monkeypatch):
    python_version = "{}.{}.99".format(*sys.version_info)
    override_client_version(monkeypatch, "python", python_version)
    assert_same(compute("payoffs", scheduler=client), compute("payoffs"))


@contextlib.contextmanager
def start_worker_when_awaited(local_cluster, site_directory, monkeypatch):
    """When a run logs that it has no workers, start one that imports from `site_directory` first."""
    python_path = os.pathsep.join([str(site_directory), os.environ.get("PYTHONPATH", "")])
    with contextlib.ExitStack() as stack:

        def start_worker(_message):
            stack.enter_context(
                worker(site_directory.parent, local_cluster.scheduler_address, PYTHONPATH=python_path)
            )

        monkeypatch.setattr(cluster.logging.getLogger(cluster.__name__), "warning", start_worker)
        yield


@pytest.mark.parametrize("is_checked_by_client", [True, False], ids=["client check", "task check"])
def test_a_late_worker_with_another_version_is_rejected(
    is_checked_by_client, empty_cluster, tmp_path, monkeypatch
):
    metadata_directory = tmp_path / "site" / "axelrod-1.0.dist-info"
    metadata_directory.mkdir(parents=True)
    (metadata_directory / "METADATA").write_text("Name: axelrod\nVersion: 1.0\n")
    if not is_checked_by_client:
        monkeypatch.setattr(cluster.Cluster, "_validate_workers", lambda *_: None)
    expected = f"has axelrod 1.0, but the client has axelrod {get_versions()['axelrod']}"
    with (
        start_worker_when_awaited(empty_cluster, metadata_directory.parent, monkeypatch),
        pytest.raises(InputError, match=expected),
    ):
        payoffs("tft", scheduler=empty_cluster)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('__version__ = "0.0.1"', "has aspirant 0.0.1, but the client has"),
        ("import absent", "No module named 'absent'"),
    ],
    ids=["other release", "broken installation"],
)
def test_a_late_worker_that_cannot_load_its_task_is_rejected(
    source, expected, empty_cluster, tmp_path, monkeypatch
):
    package_directory = tmp_path / "site" / "aspirant"
    package_directory.mkdir(parents=True)
    (package_directory / "__init__.py").write_text(source)
    # The client polls only once, so the worker takes a task before it is checked.
    monkeypatch.setattr(cluster, "_SECONDS_BETWEEN_COUNTS", PATIENCE)
    with (
        start_worker_when_awaited(empty_cluster, package_directory.parent, monkeypatch),
        pytest.raises(InputError, match=expected),
    ):
        payoffs("tft", scheduler=empty_cluster)


def count_running_tasks(client):
    return sum(client.run(lambda dask_worker: len(dask_worker.active_keys)).values())


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_running_tasks_stop_with_the_command(signal_number, client, tmp_path):
    marker = tmp_path / "started"
    command = [sys.executable, "-c", BLOCKING_COMMAND, str(marker), client.scheduler.address]
    with subprocess.Popen(command) as process:
        try:
            wait_until(marker.exists)
            process.send_signal(signal_number)
            process.wait(PATIENCE)
        finally:
            process.kill()
    wait_until(lambda: count_running_tasks(client) == 0)
    assert_same(compute("payoffs", scheduler=client), compute("payoffs"))


def test_running_tasks_stop_although_the_client_and_the_futures_stay_alive(client, tmp_path):
    marker = tmp_path / "started"

    def run_task(is_blocking):
        while is_blocking and not stop_flag()[0]:
            marker.touch()
            time.sleep(0.01)

    unrelated_future = client.submit(abs, -1)
    with work.session(scheduler=client) as session:
        outcomes = session.workers.outcomes(run_task, iter([(False,), (True,)]), 2, None)
        next(outcomes)
        wait_until(marker.exists)
    wait_until(lambda: count_running_tasks(client) == 0)
    assert unrelated_future.result() == 1


def test_a_worker_killed_midway_changes_nothing(client, fatal_tasks, tmp_path, monkeypatch):
    with worker(tmp_path, client.scheduler.address, DOOMED="1") as doomed:
        client.wait_for_workers(2, timeout=PATIENCE)
        survived = payoffs(**MANY_TASKS, scheduler=client)
        assert doomed.wait(PATIENCE) == -signal.SIGKILL
    monkeypatch.undo()
    assert_same(survived, payoffs(**MANY_TASKS))


def test_a_task_that_kills_its_workers_ends_the_run(empty_cluster, fatal_tasks, tmp_path):
    with (
        worker(tmp_path, empty_cluster.scheduler_address, DOOMED="1"),
        pytest.raises(ChildProcessError, match="(?s)died.*Continue with"),
    ):
        payoffs(**MANY_TASKS, scheduler=empty_cluster, out="saved")


def test_a_run_says_that_it_waits_for_workers_and_uses_those_that_join(empty_cluster, monkeypatch):
    said = []
    log = cluster.logging.getLogger(cluster.__name__)
    monkeypatch.setattr(log, "warning", lambda message: (said.append(message), empty_cluster.scale(1)))
    assert_same(compute("payoffs", scheduler=empty_cluster), compute("payoffs"))
    assert said == ["The Dask scheduler has no workers. Waiting for one."]


def test_a_scheduler_that_is_lost_ends_the_run(tmp_path, monkeypatch):
    with scheduler(tmp_path) as (process, address), Client(address, set_as_default=False) as own:
        monkeypatch.setattr(own, "_timeout", 0.1)  # how long it tries to reconnect
        monkeypatch.setattr(cluster.logging.getLogger(cluster.__name__), "warning", lambda _: process.kill())
        with pytest.raises(ConnectionError, match="(?s)scheduler stopped answering.*Continue with"):
            payoffs("tft", scheduler=own, out="saved")


def test_a_scheduler_that_dies_is_one_message_on_the_command_line(tmp_path):
    with scheduler(tmp_path) as (process, address):
        command = [
            sys.executable,
            "-m",
            "aspirant",
            "payoffs",
            "tft",
            "--scheduler",
            address,
            "--out",
            "saved",
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
            assert "no workers" in run.stderr.readline()
            process.kill()
            assert run.stderr.read().splitlines() == [
                "Error: The Dask scheduler stopped answering, or cancelled the work.",
                "Continue with: aspirant run saved/study.toml",
            ]
    assert run.returncode == 1


def test_an_address_where_nothing_answers_is_refused(cli, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        ran = cli("tournament", "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert ran.status == 2
    assert "No Dask scheduler answers" in ran.err
    assert not os.listdir()


def test_without_the_extra_the_mend_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[cluster]" in cli("tournament", "--scheduler", "unused").err
