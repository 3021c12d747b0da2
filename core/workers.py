"""Where tasks run: here, on threads, on processes, or on a Dask cluster."""

import contextlib
import functools
import itertools
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from multiprocessing import resource_tracker
from typing import Any

import loky
import numpy as np

from . import limits
from .cluster import Cluster
from .inputs import whole

Task = tuple[Any, ...]

# A new process must import axelrod, so shorter jobs finish sooner without one.
_SECONDS_WORTH_PROCESSES = 15
_TASKS_AHEAD = 4
_NO_LEAK = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}  # or importing axelrod and numba would pass for one

_thread = threading.local()


def stop_flag() -> np.ndarray:
    """One byte that is set when this task's run is abandoned. A long kernel polls it, and returns."""
    return getattr(_thread, "stop", np.zeros(1, np.uint8))


def _call_with_stop_flag(function: Callable[..., Any], stop: np.ndarray, *arguments: Any) -> Any:
    """A Dask worker's threads outlive a run, so the flag is set for one call."""
    _thread.stop = stop
    try:
        return function(*arguments)
    finally:
        del _thread.stop


class Workers(contextlib.ExitStack):
    """Starts each kind of worker when it is first needed, and ends them all on leaving the block."""

    def __init__(self, count: Any, scheduler: Any) -> None:
        super().__init__()
        self.cores = loky.cpu_count()  # those that a container or a batch system allows
        self.count = self.cores if count is None else whole(count, "workers", 1, limits.WORKERS)
        self.cluster = None if scheduler is None else self.enter_context(Cluster(scheduler))

    def outcomes(
        self, function: Callable[..., Any], tasks: Iterator[Task], count: int, python_seconds: float | None
    ) -> Generator[tuple[Task, Any]]:
        """Each of `count` tasks with `function(*task)`, in order. Only a few are under way at a time."""
        if self.cluster is not None:
            yield from self.cluster.outcomes(functools.partial(_call_with_stop_flag, function), tasks, count)
        elif python_seconds is None:
            # Even a single worker is a thread, which leaves this one free to see Ctrl-C.
            yield from self._in_order(self._threads, function, tasks)
        elif self.count > 1 and count > 1 and python_seconds >= _SECONDS_WORTH_PROCESSES:
            try:
                yield from self._in_order(self._processes, function, tasks)
            except BrokenExecutor as error:
                raise ChildProcessError("A worker process died. To see why, run with --workers 1") from error
        else:
            yield from ((task, function(*task)) for task in tasks)

    def _in_order(
        self, pool: Executor, function: Callable[..., Any], tasks: Iterator[Task]
    ) -> Iterator[tuple[Task, Any]]:
        submitted = ((task, pool.submit(function, *task)) for task in tasks)
        waiting: deque[tuple[Task, Future[Any]]] = deque(
            itertools.islice(submitted, _TASKS_AHEAD * self.count)
        )
        while waiting:
            task, future = waiting.popleft()
            yield task, future.result()
            waiting.extend(itertools.islice(submitted, 1))

    @functools.cached_property
    def _threads(self) -> ThreadPoolExecutor:
        stop = np.zeros(1, np.uint8)
        pool = ThreadPoolExecutor(self.count, initializer=setattr, initargs=(_thread, "stop", stop))
        # No waiting: a thread that is compiling cannot be interrupted.
        self.callback(pool.shutdown, wait=False, cancel_futures=True)
        self.callback(stop.fill, 1)
        return pool

    @functools.cached_property
    def _processes(self) -> Executor:
        # Ctrl-C is raised only in the main thread, so on another it cannot leave a process half started.
        with ThreadPoolExecutor(1) as starter:
            starter.submit(_shield_children).result()
            return starter.submit(self._start_processes).result()

    def _start_processes(self) -> Executor:
        # Each holds its own axelrod, so many more than there are cores would only fill the memory.
        count = min(self.count, 2 * self.cores)
        pool = loky.ProcessPoolExecutor(
            count, initializer=_serve_parent, initargs=(os.getpid(),), env=_NO_LEAK
        )
        self.callback(pool.shutdown, kill_workers=True)
        pool.submit(os.getpid)  # any first task starts them all
        return pool


def _shield_children() -> None:
    """Block Ctrl-C in this thread. Its processes inherit that, as they take a while to reach `_serve_parent`."""
    if os.name == "posix":
        resource_tracker.ensure_running()  # or the first worker would start it, which lifts the block
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _serve_parent(parent: int) -> None:
    """In a worker process: leave Ctrl-C to the parent, and end when it does, even if it was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
