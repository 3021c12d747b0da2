import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from aspirant.cli.app import run_command

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process."""

    def run(*words):
        capsys.readouterr()
        status = run_command([str(word) for word in words])
        return Ran(status, *capsys.readouterr())

    return run
