"""Making Ctrl-C stop the command, wherever it lands.

Python drops an exception raised in a callback of the compiler, and imports turn it into others.
"""

import _thread
import atexit
import os
import signal
import sys
import threading
from typing import Any, NoReturn

pressed = threading.Event()


def watch() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, _interrupt)
        sys.unraisablehook = _repeat_if_dropped


def exit_at_once(status: int) -> NoReturn:
    """A normal exit would wait for a thread that is compiling."""
    atexit._run_exitfuncs()  # they free the workers' semaphores, of which a tracker would else warn
    os._exit(status)


def _interrupt(*_: object) -> None:
    pressed.set()
    raise KeyboardInterrupt


def _repeat_if_dropped(dropped: Any) -> None:
    if dropped.exc_type is KeyboardInterrupt:
        threading.Timer(0.2, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(dropped)
