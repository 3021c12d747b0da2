"""Measures what one task costs the process that runs the command, on threads and on a Dask cluster.

    python benchmarks/cluster.py [ADDRESS]

Without an address it starts a scheduler and a worker here. The tasks are real ones of a tournament,
with their real outcomes, but the matches are one round long, so nearly all of the time is overhead.
"""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import Any
from unittest import mock

from distributed import Client, LocalCluster

from aspirant.core import work
from aspirant.tournaments import tournament
from aspirant.tournaments.engine import paths

ROUNDS = 10_000  # of a usual match, which sets how many make a task


@contextlib.contextmanager
def connected(address: str | None) -> Iterator[Client]:
    with contextlib.ExitStack() as stack:
        local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        yield stack.enter_context(Client(address or stack.enter_context(LocalCluster(1, 1, **local))))


def per_task(turns: int, repetitions: int, **options: Any) -> tuple[int, float, float]:
    """The number of tasks, and the least milliseconds of wall clock and of this process's CPU for each."""
    path = paths.COMPILED._replace(rounds_per_task=paths.COMPILED.rounds_per_task * turns // ROUNDS)
    timings = []
    for _ in range(4):
        with (
            mock.patch.object(paths, "COMPILED", path),
            work.session(progress=False, **options) as session,
        ):
            wall, cpu = time.perf_counter(), time.process_time()
            tournament(turns=turns, repetitions=repetitions, noise=0.01, method="simulate", seed=1)
            timings.append((time.perf_counter() - wall, time.process_time() - cpu))
    tasks = session.progress.done
    return tasks, *(1000 * min(each) / tasks for each in zip(*timings, strict=True))


def main() -> None:
    print("Tasks | Count | Wall clock per task | CPU of this process per task\n---|---|---|---")
    with connected(sys.argv[1] if sys.argv[1:] else None) as client:
        for name, turns, repetitions, options in [
            ("full, one thread", ROUNDS, 1024, {"workers": 1}),
            ("emptied, one thread", 1, 400_000, {"workers": 1}),
            ("emptied, Dask", 1, 400_000, {"scheduler": client}),
        ]:
            print("{} | {:,} | {:.2f} ms | {:.2f} ms".format(name, *per_task(turns, repetitions, **options)))


if __name__ == "__main__":
    main()
