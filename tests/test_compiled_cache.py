"""Compiled code is kept on disk, and never outlives the source that it came from."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite import binding

import aspirant
from aspirant.core import code_cache, jit

ASK = """
from aspirant.tournaments.populations.model import shuffle
import numpy as np
nodes = np.arange(12)[None].copy()
shuffle(nodes, np.arange(12), 1)
print(nodes.tolist(), len(shuffle.stats.cache_hits))
"""


def test_an_edit_in_another_file_recompiles_what_depends_on_it():
    source = Path(aspirant.__file__).parent
    copy = Path("aspirant")
    for folder in "core", "strategies", "tournaments":
        shutil.copytree(source / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "__init__.py", "__init__.pyi":
        shutil.copy(source / name, copy)

    def ask():
        environment = os.environ | {"PYTHONPATH": ".", "PYTHONDONTWRITEBYTECODE": "1", "NUMBA_CACHE_DIR": ""}
        order, hits = subprocess.check_output([sys.executable, "-c", ASK], env=environment, text=True).rsplit(
            None, 1
        )
        return order, int(hits)

    order, hits = ask()
    assert (hits, ask()) == (0, (order, 1))
    jit = copy / "core" / "jit.py"
    jit.write_text(jit.read_text().replace("0x9E3779B97F4A7C15", "0x9E3779B97F4A7C17"))
    edited, hits = ask()
    assert (edited != order, hits) == (True, 0)
    assert len(list(copy.rglob("*.shuffle-*.nbc"))) == 1


def test_a_kernels_key_does_not_depend_on_what_was_compiled_or_imported_before():
    code = """
import collections.abc, numba
from aspirant.core.objects import fingerprint, is_ours
from aspirant.tournaments.engine.simulator.blocks import _play
from aspirant.tournaments.populations.well_mixed import advance
keys = lambda: [fingerprint(each._cache._source, is_ours) for each in (_play, advance)]
before = keys()
assert numba.njit(lambda number: numba.int32(number) + 1.5)(1) == 2.5
New = type("New", (), {})
assert not issubclass(New, collections.abc.Callable)
assert keys() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


requires_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="The simulated CPUs are x86-64.")


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(code_cache, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def count_cache_hits(key="a", argument=20):
    """Calls a new dispatcher, as a new process would."""

    def increment(number):
        return number + 1

    compiled = jit.kernel_for(key, increment)
    assert compiled(argument) == argument + 1
    return len(compiled.stats.cache_hits)


def flip_object_code_byte(content):
    index = max(content.find(b"\x7fELF"), 0) + 100
    return content[:index] + bytes([content[index] ^ 0xFF]) + content[index + 1 :]


@pytest.mark.parametrize(
    "corrupt",
    [
        pytest.param(lambda _: b"", id="empty"),
        pytest.param(lambda content: content[: len(content) // 2], id="truncated"),
        pytest.param(lambda content: b"garbage" * len(content), id="garbage"),
        flip_object_code_byte,
    ],
)
def test_corrupt_entry_is_compiled_again_and_replaced(cache_directory, corrupt):
    assert count_cache_hits() == 0
    (entry,) = cache_directory.iterdir()
    entry.write_bytes(corrupt(entry.read_bytes()))
    entry.with_suffix(".nbi").touch()
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


def test_entry_under_another_name_is_rejected(cache_directory):
    count_cache_hits("a")
    count_cache_hits("b")
    first, second = cache_directory.iterdir()
    second.write_bytes(first.read_bytes())
    assert count_cache_hits("a") + count_cache_hits("b") == 1


def test_signatures_have_separate_entries(cache_directory):
    assert [count_cache_hits(argument=argument) for argument in (1, 0.5, 1, 0.5)] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "version", ["sys.version", "numba.__version__", "llvmlite.__version__", "numpy.__version__"]
)
def test_library_versions_have_separate_entries(cache_directory, monkeypatch, version):
    def count_hits_in_other_environment():
        with monkeypatch.context() as patch:
            patch.setattr(version, "99.0.0")
            patch.setattr(jit, "source_key", lambda: "bytecode and constants differ too")
            return count_cache_hits()

    hits = [count() for count in (count_cache_hits, count_hits_in_other_environment) * 2]
    assert hits == [0, 0, 1, 1]


def test_least_recently_used_variants_are_removed(cache_directory, monkeypatch):
    monkeypatch.setattr(code_cache, "MAX_VARIANTS", 2)
    count_cache_hits("a")
    count_cache_hits("b")
    for entry in cache_directory.iterdir():
        os.utime(entry, (0, 0))
    assert [count_cache_hits(key) for key in "aca"] == [1, 0, 1]
    assert len(list(cache_directory.iterdir())) == 2


def test_edit_of_the_package_removes_runtime_kernels(cache_directory, monkeypatch):
    count_cache_hits("a")
    count_cache_hits("b")
    monkeypatch.setattr(jit, "source_key", lambda: "edited")
    assert count_cache_hits("a") == 0
    assert len(list(cache_directory.iterdir())) == 1


def test_idle_entries_and_temporary_files_expire(cache_directory):
    cache_directory.mkdir()
    for name in "other.nbc", ".other.nbc.0.partial", "module.pyc":
        (cache_directory / name).touch()
        os.utime(cache_directory / name, (0, 0))
    count_cache_hits()
    assert sorted(path.suffix for path in cache_directory.iterdir()) == [".nbc", ".pyc"]


def test_unwritable_cache_directory_is_a_miss(cache_directory):
    cache_directory.touch()
    assert [count_cache_hits(), count_cache_hits()] == [0, 0]


def start_interpreter(source, cpu_name, cpu_features=""):
    environment = {"NUMBA_CACHE_DIR": "cache", "NUMBA_CPU_NAME": cpu_name, "NUMBA_CPU_FEATURES": cpu_features}
    return subprocess.Popen(
        [sys.executable, "-c", source], env=os.environ | environment, stdout=subprocess.PIPE, text=True
    )


@requires_x86
def test_concurrent_cpu_types_have_separate_entries():
    def run_concurrently(targets):
        processes = [start_interpreter(ASK, *target) for target in targets]
        return [process.communicate()[0].rsplit(None, 1) for process in processes]

    targets = [("x86-64", ""), ("x86-64", "+sse4.2"), (binding.get_host_cpu_name(), "-avx")]
    (expected,) = {order for order, _ in run_concurrently([targets[0], *targets])}
    assert len(list(Path("cache").rglob("*.shuffle-*"))) == len(targets)
    assert run_concurrently(targets) == [[expected, "1"]] * len(targets)


@requires_x86
@pytest.mark.parametrize(
    ("cpu_name", "cpu_features", "expected"),
    [("haswell", "", 32), ("skylake-avx512", "", 64), ("x86-64", "+avx512f", 64), ("znver4", "-avx512f", 32)],
)
def test_vector_width_follows_numbas_target(cpu_name, cpu_features, expected):
    source = "from aspirant.tournaments.engine.simulator.vectors import WIDTH; print(WIDTH)"
    assert int(start_interpreter(source, cpu_name, cpu_features).communicate()[0]) == expected
