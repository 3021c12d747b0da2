"""Running tasks on a Dask cluster."""

import contextlib
import itertools
import logging
import pickle
import pkgutil
import platform
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np

from .inputs import InputError
from .versions import find_version_mismatches, get_versions

SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_COUNTS = 2
_BATCHES_AHEAD = 3
_SMALLEST_BATCH = 16  # parcels; a batch has one for each of the cluster's threads
_LARGEST_PARCEL = 8  # tasks
_CANCELLATION_POLL_SECONDS = 0.1


class Cluster(contextlib.ExitStack):
    """A user's Client, which stays open, or one of our own for an address."""

    def __init__(self, scheduler: Any) -> None:
        super().__init__()
        try:
            from distributed import Client
            from distributed.utils import silence_logging_cmgr
        except ImportError:
            raise InputError(
                'A scheduler needs dask.distributed. Install it with: pip install ".[cluster]"'
            ) from None
        try:
            if not isinstance(scheduler, Client):
                # A Client that loses its scheduler logs tracebacks until it is closed. We say it in a line.
                self.enter_context(silence_logging_cmgr(logging.CRITICAL))
                scheduler = self.enter_context(
                    Client(scheduler, timeout=SECONDS_TO_CONNECT, set_as_default=False)
                )
        except OSError, ValueError, TypeError:
            self.close()
            raise InputError(
                f"No Dask scheduler answers at {scheduler}. Give the address that `dask scheduler` prints."
            ) from None
        if scheduler.status != "running":
            raise InputError("That Dask Client is closed. Give one that is connected to a scheduler.")
        self.client = scheduler
        self._threads = -1
        self._next_count = 0.0
        self._versions = get_versions()
        self._validated_workers: set[str] = set()
        self._key_prefix = f"aspirant-{secrets.token_hex(8)}"
        self.callback(self._cancel_tasks)

    def outcomes(
        self, function: Callable[..., Any], tasks: Iterator[Any], count: int
    ) -> Iterator[tuple[Any, Any]]:
        """Each task with `function(stop, *task)`, in order. The byte `stop` is set if the task is cancelled.

        Dask takes milliseconds for each call, so tasks go in parcels.
        """
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        waiting: deque[tuple[list[Any], Any]] = deque()
        try:
            while True:
                size = max(self._count_threads(), _SMALLEST_BATCH)
                while len(waiting) < _BATCHES_AHEAD * size:
                    # Parcels shrink towards the end, so that all threads finish together.
                    in_a_parcel = min(max(count // (2 * size), 1), _LARGEST_PARCEL)
                    if not (batch := list(itertools.islice(tasks, in_a_parcel * size))):
                        break
                    parcels = [batch[at : at + in_a_parcel] for at in range(0, len(batch), in_a_parcel)]
                    waiting.extend(zip(parcels, self._submit(function, parcels), strict=True))
                    count -= len(batch)
                if not waiting:
                    return
                for outcomes in self._first_finished([future for _, future in waiting], size):
                    parcel, _ = waiting.popleft()
                    yield from zip(parcel, outcomes, strict=True)
        except InputError:
            raise
        except KilledWorker as error:
            raise ChildProcessError(
                "Every worker that took one of the tasks died. Give them more memory, or read their logs"
            ) from error
        except Exception as error:  # a Client without a scheduler fails in many ways
            if isinstance(error, CancelledError | CommClosedError) or self.client.status != "running":
                raise ConnectionError(
                    "The Dask scheduler stopped answering, or cancelled the work"
                ) from error
            # A new worker with another Python or Aspirant can fail before it reaches the check in its task.
            self._validate_workers(self.client.nthreads())
            raise
        finally:
            for _, future in waiting:
                future.release()

    def _submit(self, function: Callable[..., Any], parcels: list[list[Any]]) -> list[Any]:
        # Dask would pickle a Player from a user's file by its name, and open every task on the scheduler.
        packed = [cloudpickle.dumps((function, parcel)) for parcel in parcels]
        # Keys are never reused, so no later submission can resume a cancelled task.
        batch_id = secrets.token_hex(8)
        keys = [f"{self._key_prefix}-{batch_id}-{index}" for index in range(len(packed))]
        calls = [pickle.dumps(_BatchCall(payload, self._versions)) for payload in packed]
        return self.client.map(pickle.loads, calls, key=keys, fifo_timeout="0 ms")

    def _cancel_tasks(self) -> None:
        """Cancel by key: a traceback can keep futures alive, and the user's Client stays open."""
        from distributed import Future

        keys = [key for key in list(self.client.futures) if str(key).startswith(self._key_prefix)]
        if keys and self.client.status == "running":
            self.client.cancel([Future(key, self.client) for key in keys])

    def _first_finished(self, futures: list[Any], most: int) -> list[Any]:
        """The results of the leading futures that are done after a short wait; there may be none."""
        try:
            futures[0].exception(timeout=_SECONDS_BETWEEN_COUNTS)
        except TimeoutError:  # a later task may have killed the workers that this one waits for
            self.client.gather([future for future in futures if future.status == "error"])
        return self.client.gather(list(itertools.takewhile(lambda future: future.done(), futures[:most])))

    def _count_threads(self) -> int:
        """Counted again and again, because workers come and go, as jobs of a batch system do."""
        if time.monotonic() >= self._next_count:
            before = self._threads
            thread_counts = self.client.nthreads()
            self._validate_workers(thread_counts)
            self._threads = sum(thread_counts.values())
            self._next_count = time.monotonic() + _SECONDS_BETWEEN_COUNTS
            if before and not self._threads:
                logging.getLogger(__name__).warning("The Dask scheduler has no workers. Waiting for one.")
        return self._threads

    def _validate_workers(self, addresses: Iterable[str]) -> None:
        """Check the versions of workers that are new. One that does not answer is checked in its tasks."""
        pending = [address for address in addresses if address not in self._validated_workers]
        # The first two queries use only the standard library, so any environment can answer them.
        queries: dict[str, tuple[Any, ...]] = {
            "python": (platform.python_version,),
            "aspirant": (pkgutil.resolve_name, "aspirant:__version__"),
            "libraries": (get_versions,),
        }
        for name, query in queries.items():
            responses = self.client.run(*query, workers=pending, on_error="return") if pending else {}
            for address, response in responses.items():
                if isinstance(response, OSError):
                    pending.remove(address)
                elif isinstance(response, Exception):
                    raise InputError(
                        f"The Dask worker {address} cannot load Aspirant: {response}. "
                        f"Install the client's Aspirant {self._versions['aspirant']} there, and restart the worker."
                    )
                else:
                    versions = response if name == "libraries" else {name: response}
                    _validate_versions(address, versions, self._versions)
        self._validated_workers.update(pending)


def _validate_versions(
    address: str, worker_versions: Mapping[str, str], client_versions: Mapping[str, str]
) -> None:
    if mismatches := find_version_mismatches(worker_versions, client_versions):
        actual = ", ".join(f"{mismatch.name} {mismatch.actual}" for mismatch in mismatches)
        expected = ", ".join(f"{mismatch.name} {mismatch.expected}" for mismatch in mismatches)
        raise InputError(
            f"The Dask worker {address} has {actual}, but the client has {expected}. "
            "Results depend on these versions: install the client's on every worker, and restart the workers."
        )


@dataclass(frozen=True)
class _BatchCall:
    """Unpickling this calls `_run_batch`, so that Dask itself deserializes only `pickle.loads` and bytes.

    A worker with another Aspirant, or none, then fails in the task. If Dask failed, it would drop the worker.
    """

    payload: bytes
    client_versions: Mapping[str, str]

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_batch, (self.payload, self.client_versions)


def _run_batch(payload: bytes, client_versions: Mapping[str, str]) -> list[Any]:
    from distributed import get_worker

    worker = get_worker()
    # A worker can take a task before the client has seen it, and the payload may contain bytecode.
    _validate_versions(worker.address, get_versions(), client_versions)
    with _watch_cancellation(worker) as stop:
        try:
            function, tasks = pickle.loads(payload)
        except ImportError as error:
            raise InputError(
                f"A Dask worker cannot import {error.name}. Install it there, or put it on the workers' PYTHONPATH."
            ) from None
        return [function(stop, *task) for task in tasks if not stop[0]]


@contextlib.contextmanager
def _watch_cancellation(worker: Any) -> Iterator[np.ndarray]:
    """Yield a byte that is set when the current task is cancelled, or its worker closes.

    Dask only marks a running task as cancelled. It does so too when the client disconnects or is killed.
    """
    from distributed import Reschedule
    from distributed.core import Status

    task_state = worker.state.tasks[worker.get_current_task()]
    stop = np.zeros(1, np.uint8)
    finished = threading.Event()

    def poll_task_state() -> None:
        while not finished.wait(_CANCELLATION_POLL_SECONDS):
            if task_state.state != "executing" or worker.status in (Status.closing, Status.closed):
                stop.fill(1)
                return

    threading.Thread(target=poll_task_state, daemon=True).start()
    try:
        yield stop
    finally:
        finished.set()
        if stop[0]:
            # The scheduler can resume a cancelled task, and must get neither its partial result nor its error.
            raise Reschedule
