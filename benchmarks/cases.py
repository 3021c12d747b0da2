"""What a benchmark is: a command's work at two sizes, and the same work done by a peer."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Options = dict[str, Any]

EGTTOOLS_PYTHON = "ASPIRANT_EGTTOOLS_PYTHON"  # the environment variable that run.py sets from --egttools


class PeerUnavailableError(Exception):
    """The peer is skipped, and the message is shown in its place."""


@dataclass(frozen=True)
class Peer:
    """A peer's seconds on one core, scaled up to the whole work if it did only a part, and its answer."""

    name: str
    seconds: float
    answer: Any = None
    allowed: Any = 1e-9  # how far the two answers may differ, for instance by five standard errors


@dataclass(frozen=True)
class Case:
    """`options` are the command's keywords, with its positional arguments under "*".

    `larger` holds the options that change to make ten times the work. Each of `peers` is called with
    `options`, and its answer is compared with `answer(result)`.
    """

    name: str
    command: str
    options: Options
    larger: Options = field(default_factory=dict)
    peers: tuple[Callable[[Options], Peer], ...] = ()
    answer: Callable[[Any], Any] | None = None
    in_python: bool = True  # a long case is timed only once, as a warm command
    cold: bool = False  # whether the command is also timed with nothing compiled
    beside_release: bool = False  # whether release 0.2.0 runs the same command


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def call_egttools(function_name: str, *arguments: Any) -> Any:
    """Call a function of egttools_peer.py in the interpreter that has EGTtools. It times itself there."""
    if not (interpreter := os.environ.get(EGTTOOLS_PYTHON)):
        raise PeerUnavailableError("EGTtools: skipped without --egttools")
    command = [interpreter, "-I", str(Path(__file__).with_name("egttools_peer.py")), function_name]
    return json.loads(subprocess.check_output(command, input=json.dumps(arguments), text=True))
