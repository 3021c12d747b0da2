"""Times every case beside its peers, and prints the table of docs/performance.md.

    python benchmarks/run.py [--release PROGRAM] [--egttools PYTHON] [--write] [--quick] [WORD ...]

Words choose cases by name. Nothing else should be running.
"""

import argparse
import multiprocessing
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, NamedTuple

from cases import EGTTOOLS_PYTHON, Case, Options, PeerUnavailableError, call_egttools, timed

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "performance.md"
MARKED = re.compile(r"(?<=<!-- run.py writes from here -->\n).*(?=<!-- to here -->)", re.DOTALL)
COLUMNS = [
    "Case",
    "Python, 1 core",
    "10x the work",
    "2 cores",
    "Command",
    "Cold",
    "Peak MB",
    "Beside 0.2.0",
    "Beside peers, per core",
    "Same answer",
]
LIBRARIES = ["numba", "numpy", "pandas", "axelrod", "nashpy"]
OURS = [sys.executable, "-m", "aspirant"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

_SECONDS_WORTH_REPEATING = 0.5
_MOST_RUNS = 3


class Finished(NamedTuple):
    seconds: float
    megabytes: float


def all_cases() -> list[Case]:
    return [case for path in sorted(HERE.glob("cases_*.py")) for case in import_module(path.stem).CASES]


def python_cells(case: Case) -> dict[str, str]:
    import numpy as np

    peers, notes = [], []
    for run_peer in case.peers:
        try:
            peers.append(run_peer(case.options))
        except PeerUnavailableError as error:
            notes.append(str(error))
    call(case, case.options, workers=2)  # imports and compiles
    seconds, result = best_call(case, case.options, workers=1)
    cells = {"Python, 1 core": in_seconds(seconds)}
    largest = case.options | case.larger
    on_one_core = seconds
    if case.larger:
        on_one_core, _ = best_call(case, largest, workers=1)
        cells["10x the work"] = in_seconds(on_one_core)
    on_two_cores, _ = best_call(case, largest, workers=2)
    cells["2 cores"] = f"{on_one_core / on_two_cores:.1f}x"
    cells["Beside peers, per core"] = "; ".join(
        [f"{peer.name}: {as_ratio(peer.seconds / seconds)}" for peer in peers] + notes
    )
    agreements = [
        np.all(np.abs(case.answer(result) - np.asarray(peer.answer)) <= peer.allowed)
        for peer in peers
        if peer.answer is not None and case.answer
    ]
    if agreements:
        cells["Same answer"] = "yes" if all(agreements) else "NO"
    return cells


def call(case: Case, options: Options, workers: int) -> Any:
    from aspirant import analysis, tournaments

    function = getattr(tournaments if case.command in tournaments.__all__ else analysis, case.command)
    keywords = {"seed": 1, "progress": False, "workers": workers} | options
    return function(*keywords.pop("*", []), **keywords)


def best_call(case: Case, options: Options, workers: int) -> tuple[float, Any]:
    """Its seconds and its result. A short call is repeated."""
    times: list[float] = []
    while len(times) < _MOST_RUNS and sum(times) < _SECONDS_WORTH_REPEATING:
        seconds, result = timed(lambda: call(case, options, workers))
        times.append(seconds)
    return min(times), result


def command_cells(case: Case, launcher: Executor, release: str | None) -> dict[str, str]:
    words = command_line(case)
    compares_release = case.beside_release and release
    for program in [OURS, [release]] if compares_release else []:
        launcher.submit(run_program, program + words).result()  # fills each side's cache of compiled code
    warm = launcher.submit(run_program, OURS + words).result()
    cells = {"Command": in_seconds(warm.seconds), "Peak MB": f"{warm.megabytes:.0f}"}
    if case.cold:
        cells["Cold"] = in_seconds(launcher.submit(run_program, OURS + words, is_cold=True).result().seconds)
    if compares_release:
        released = launcher.submit(run_program, [release, *words]).result()
        cells["Beside 0.2.0"] = f"{as_ratio(released.seconds / warm.seconds)} ({released.megabytes:.0f} MB)"
    return cells


def command_line(case: Case) -> list[str]:
    options = {"seed": 1} | case.options
    words = [case.command.replace("_", "-"), *options.pop("*", [])]
    for name, value in options.items():
        words.append(f"--{name.replace('_', '-')}")
        if value is not True:
            words += map(str, value if isinstance(value, list) else [value])
    return words


def run_program(words: list[str], is_cold: bool = False) -> Finished:
    """In a folder of its own, with figures drawn and files saved."""
    environment = dict(os.environ)
    if words[: len(OURS)] != OURS:
        environment.pop("PYTHONPATH", None)  # or the release might import this checkout
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        if is_cold:
            environment["NUMBA_CACHE_DIR"] = folder
        start = time.perf_counter()
        process = subprocess.Popen(
            words, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            raise ChildProcessError(f"{' '.join(words)[:200]} failed: {errors.read().decode()}")
    return Finished(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def in_seconds(seconds: float) -> str:
    return f"{rounded(seconds)} s"


def as_ratio(ratio: float) -> str:
    return f"{rounded(ratio)}x"


def rounded(number: float) -> str:
    """To two digits."""
    return f"{float(f'{number:.2g}'):,.10g}"


def heading(launcher: Executor) -> list[str]:
    from llvmlite import binding

    processor = binding.get_host_cpu_name()
    vectors = "with" if binding.get_host_cpu_features().get("avx512f") else "without"
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES)
    if os.environ.get(EGTTOOLS_PYTHON):
        versions += f", {call_egttools('get_version')}"
    importing = min(
        launcher.submit(run_program, [sys.executable, "-c", "import pandas"]).result() for _ in range(3)
    )
    return [
        f"Measured on {os.cpu_count()} cores of type {processor}, {vectors} AVX-512, under {platform.system()}, "
        f"with Python {platform.python_version()}, {versions}. "
        f'There, `python -c "import pandas"` takes {in_seconds(importing.seconds)}.',
        "",
        row(COLUMNS),
        row(["---"] * len(COLUMNS)),
    ]


def row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def parsed_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*")
    parser.add_argument("--release", type=os.path.abspath, help="the aspirant program of release 0.2.0")
    parser.add_argument("--egttools", type=os.path.abspath, help="a Python interpreter that has EGTtools")
    parser.add_argument("--write", action="store_true", help="put the table into docs/performance.md")
    parser.add_argument("--quick", action="store_true", help="leave out the command line")
    return parser.parse_args()


def main() -> None:
    asked = parsed_arguments()
    if asked.egttools:
        os.environ[EGTTOOLS_PYTHON] = asked.egttools
    # Commands start from a small process, since a child's peak memory counts its parent's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as launcher:
        lines = heading(launcher)
        os.environ.update(ONE_THREAD)  # for the libraries of this process, which are not yet imported
        print(*lines, sep="\n")
        all_agree = True
        for case in all_cases():
            if asked.words and not any(word.lower() in case.name.lower() for word in asked.words):
                continue
            cells = {"Case": case.name}
            if case.in_python:
                cells |= python_cells(case)
            if not asked.quick:
                cells |= command_cells(case, launcher, asked.release)
            lines.append(row([cells.get(column, "") for column in COLUMNS]))
            print(lines[-1], flush=True)
            all_agree &= cells.get("Same answer") != "NO"
    if asked.write:
        PAGE.write_text(
            MARKED.sub(lambda _: "\n".join(["", *lines, "", ""]), PAGE.read_text("utf-8")), "utf-8"
        )
    if not all_agree:
        sys.exit("A peer's answer differs from ours.")


if __name__ == "__main__":
    main()
