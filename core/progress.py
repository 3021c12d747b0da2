"""Progress and time left on standard error, once the work has lasted long enough to need them."""

import sys
import time
from datetime import timedelta
from typing import Any, Self

from .inputs import flag

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_LINES = 10.0


class Progress:
    """A bar on a terminal; elsewhere, such as in a log or a notebook, a line now and then.

    It speaks of the stage in hand, as the number of stages is not known until the intervals are.
    """

    def __init__(self, wanted: bool | None) -> None:
        self.wanted = wanted is None or flag(wanted, "progress")
        self.on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self.due = time.monotonic() + (_SECONDS_BEFORE_BAR if self.on_terminal else _SECONDS_BETWEEN_LINES)
        self.bar: Any = None

    def start(self, label: str, done: int, total: float) -> None:
        self.label = label
        self.done = done
        self.total = total
        self.done_at_start = done
        self.started = time.monotonic()
        self._show()

    def advance(self) -> None:
        self.done += 1
        self._show()

    def _show(self) -> None:
        now = time.monotonic()
        if not self.wanted or now < self.due:
            return
        finished = self.done - self.done_at_start
        left = round((now - self.started) / finished * (self.total - self.done)) if finished else 0
        text = self.label
        if left:
            text += f": {100 * self.done // self.total:.0f}%, {timedelta(seconds=left)} left in this stage"
        if self.on_terminal:
            self._draw(text)
        elif finished:
            print(text, file=sys.stderr, flush=True)
            self.due = now + _SECONDS_BETWEEN_LINES

    def _draw(self, text: str) -> None:
        if self.bar is None:
            from rich import console, progress

            columns = progress.BarColumn(20), progress.TextColumn("{task.description}", markup=False)
            screen = console.Console(stderr=True)
            self.bar = progress.Progress(*columns, console=screen, transient=True, redirect_stdout=False)
            self.bar.add_task(text)
            self.bar.start()
        self.bar.update(self.bar.task_ids[0], description=text, completed=self.done / self.total, total=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.stop()
