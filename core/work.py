"""The one way of splitting work: tasks run on threads, processes or a cluster, and are absorbed in order.

Tasks are pure and never depend on the number of workers. So the result is the same wherever they
run, and the state after any number of them is a checkpoint.
"""

import contextlib
import functools
import itertools
import json
import secrets
import threading
import time
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from . import files
from .progress import Progress
from .workers import Task, Workers

State = dict[str, np.ndarray]

SECONDS_BETWEEN_CHECKPOINTS = 2.0
_SECONDS_WORTH_KEEPING = 0.02  # of a finished fold
_SHARE_FOR_CHECKPOINTS = 0.05  # of the time, at most: a large state is written less often


class Restart(Exception):
    """Asks the command to start over, with `overrides[key] = value` in its RunContext."""

    def __init__(self, key: str, value: Any) -> None:
        super().__init__(key, value)
        self.key = key
        self.value = value


@dataclass
class RunContext:
    """What a command shares with its tasks, wherever they run."""

    run_id: str = field(default_factory=secrets.token_hex)
    overrides: dict[str, Any] = field(default_factory=dict)
    replay_counts: Counter[str] = field(default_factory=Counter)  # matches that compiled code left to Python


_thread = threading.local()


def get_run_context() -> RunContext:
    """That of the task in progress, or else of the session. Outside both, it is a new one."""
    if context := getattr(_thread, "context", None):
        return context
    current = _session.get()
    return current.context if current else RunContext()


def _run_task(function: Callable[..., Any], run_id: str, overrides: dict[str, Any], *task: Any) -> Any:
    """Return the task's outcome, and the replays that it has counted."""
    outer = getattr(_thread, "context", None)
    _thread.context = context = RunContext(run_id, overrides)
    try:
        return function(*task), context.replay_counts
    finally:
        _thread.context = outer


@dataclass
class _Session:
    workers: Workers
    progress: Progress
    context: RunContext = field(default_factory=get_run_context)
    checkpoints: Path | None = None
    study: str = ""
    folds: int = 0
    started: float = field(default_factory=time.monotonic)
    seconds_writing: float = 0
    memos: dict[str, dict[Any, Any]] = field(default_factory=dict)


_session: ContextVar[_Session | None] = ContextVar("session", default=None)


@contextlib.contextmanager
def session(workers: Any = None, scheduler: Any = None, progress: bool | None = None) -> Iterator[_Session]:
    """The session in force, or a new one that ends, with its workers, when the block does."""
    if current := _session.get():
        yield current
        return
    with Workers(workers, scheduler) as pool, Progress(progress) as display:
        token = _session.set(current := _Session(pool, display))
        try:
            yield current
        finally:
            _session.reset(token)


def keep_checkpoints_in(folder: Path, study: str) -> None:
    """Only a run of the same `study`, a fingerprint, will continue from them."""
    with session() as current:
        current.checkpoints, current.study = folder, study


def apply_restart(restart: Restart) -> None:
    """Forget all that has been computed. Checkpoints are named for the overrides under which they were made."""
    with session() as current:
        for path in (
            current.checkpoints.glob(f"{_get_checkpoint_prefix(current)}-*") if current.checkpoints else ()
        ):
            path.unlink()
        current.context.overrides[restart.key] = restart.value
        current.context.replay_counts.clear()
        current.memos.clear()
        current.folds = 0


def _get_checkpoint_prefix(current: _Session) -> str:
    return f"{current.study}-{zlib.crc32(' '.join(sorted(current.context.overrides)).encode()):08x}"


def remembered(topic: str) -> dict[Any, Any]:
    """A dict that lasts as long as the session. Between two, a user may change anything."""
    with session() as current:
        return current.memos.setdefault(topic, {})


def cores() -> int:
    with session() as current:
        return min(current.workers.count, current.workers.cores)


def here[Outcome](
    function: Callable[..., Outcome], tasks: Sequence[Task], *, label: str
) -> Iterator[Outcome]:
    """The outcome of each task, from this thread, with progress."""
    with session() as current:
        current.progress.start(label, 0, len(tasks) or 1)
        for task in tasks:
            yield function(*task)
            current.progress.advance()


def anywhere[Outcome](
    function: Callable[..., Outcome], tasks: Sequence[Task], *, label: str, python_seconds: float
) -> Iterator[Outcome]:
    """The same from where `fold` would run them, for work that keeps its own results."""
    with session() as current:
        current.progress.start(label, 0, len(tasks))
        for _, outcome in current.workers.outcomes(function, iter(tasks), len(tasks), python_seconds):
            yield outcome
            current.progress.advance()


def fold[Outcome](
    function: Callable[..., Outcome],
    tasks: Iterable[tuple[Any, ...]],
    absorb: Callable[[tuple[Any, ...], Outcome], None],
    state: State,
    *,
    count: int,
    label: str,
    python_seconds: float | None = None,
    later: float = 0,
) -> None:
    """Call `absorb(task, function(*task))` for each of `count` tasks, in order.

    `absorb` must keep all that it learns in the arrays of `state`, and look them up there by name each
    time: a resumed run replaces them. A task should take 10 ms to 1 s and release the GIL. If it cannot,
    give `python_seconds`, a rough cost of the whole job, and processes are used where they pay.
    `later` is how many more such tasks may follow this fold, for the estimate of the time left.
    """
    with session() as current:
        current.folds += 1
        name = f"{_get_checkpoint_prefix(current)}-{current.folds}-{zlib.crc32(f'{label} {count}'.encode()):08x}.npz"
        checkpoint = _Checkpoint(current, name, state)
        done = checkpoint.restore()
        context = current.context
        context.replay_counts.update(checkpoint.replay_counts)
        if done == count:
            return
        current.progress.start(label, done, count + later)
        remaining = itertools.islice(tasks, done, None)
        run = functools.partial(_run_task, function, context.run_id, dict(context.overrides))
        with contextlib.closing(
            current.workers.outcomes(run, remaining, count - done, python_seconds)
        ) as outcomes:
            for task, (outcome, replay_counts) in outcomes:
                context.replay_counts.update(replay_counts)
                checkpoint.replay_counts.update(replay_counts)
                absorb(task, outcome)
                done += 1
                checkpoint.keep(
                    done, _SECONDS_WORTH_KEEPING if done == count else SECONDS_BETWEEN_CHECKPOINTS
                )
                current.progress.advance()


class _Checkpoint:
    def __init__(self, session: _Session, name: str, state: State) -> None:
        self.session, self.state = session, state
        self.path = session.checkpoints and session.checkpoints / name
        self.since = time.monotonic()
        self.replay_counts: Counter[str] = Counter()

    def restore(self) -> int:
        """Load the state, and return how many tasks it holds."""
        if not self.path:
            return 0
        try:
            with self.path.open("rb") as file:
                saved = dict(np.load(file))
        except FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile:
            return 0  # one that was cut short, as by a broken copy, only costs its tasks again
        self.state.clear()
        self.state.update(saved)
        self.replay_counts.update(json.loads(str(self.state.pop("_replay_counts"))))
        return int(self.state.pop("_done"))

    def keep(self, done: int, after_seconds: float) -> None:
        start, session = time.monotonic(), self.session
        affordable = session.seconds_writing <= _SHARE_FOR_CHECKPOINTS * (start - session.started)
        if self.path and affordable and start - self.since >= after_seconds:
            arrays: dict[str, Any] = {
                "_done": done,
                "_replay_counts": json.dumps(self.replay_counts),
                **self.state,
            }
            with files.replacing(self.path) as partial, partial.open("wb") as file:
                np.savez(file, **arrays)
            self.since = time.monotonic()
            session.seconds_writing += self.since - start
