"""The `aspirant` command: finds the subcommand, and turns failures into short messages."""

import contextlib
import gc
import sys
from collections.abc import Sequence

from .. import __version__
from ..analysis.register import Command, commands
from ..core.inputs import InputError, choice, printable
from . import interrupts

_QUESTION = "Does a learning strategy survive evolution in the noisy iterated prisoner's dilemma?"
EXPORTS = {"plot": Command("cli.plot", "plot"), "table": Command("cli.table", "table")}


def all_commands() -> dict[str, Command]:
    return commands() | {"run": Command("analysis.studies", "run")} | EXPORTS


def run_command(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        _dispatch(list(arguments))
    except SystemExit as stop:  # after --help
        return int(stop.code or 0)
    except (Exception, KeyboardInterrupt) as error:
        if isinstance(error, KeyboardInterrupt) or interrupts.pressed.is_set():
            return _fail("Stopped.", error, 130)
        if isinstance(error, InputError):
            return _fail(f"Error: {error}", error, 2)
        if isinstance(error, OSError | MemoryError):
            return _fail(f"Error: {str(error) or 'out of memory'}.", error, 1)
        raise
    return 0


def _dispatch(words: list[str]) -> None:
    known = all_commands()
    if words[:1] == ["--version"]:
        print(__version__)
    elif words[:1] in ([], ["-h"], ["--help"], ["help"]):
        lines = [f"  {name:<15}{each.description}" for name, each in known.items()]
        print(
            "usage: aspirant COMMAND [OPTIONS]",
            "",
            _QUESTION,
            "",
            *lines,
            "",
            "aspirant COMMAND --help says more.",
            sep="\n",
        )
    elif words[0].startswith("-"):
        raise InputError("Name the command first, as in: aspirant payoffs --noise 0.1 tft alld")
    else:
        name = choice(words[0], "command", known)
        call = _export if name in EXPORTS else _call
        call(name, known[name], words[1:])


def _export(name: str, command: Command, words: list[str]) -> None:
    from .output import while_read
    from .parsing import keywords_in

    function = command.imported()
    text = function(**keywords_in(words, name, function, vars(function)["options"]))
    with while_read():
        print(text, end="")


def _call(name: str, command: Command, words: list[str]) -> None:
    from ..core.folders import NewFolder
    from .output import FORMAT, show
    from .parsing import keywords_in

    function = command.imported()
    keywords = keywords_in(words, name, function, vars(function)["options"] | {FORMAT.name: FORMAT})
    format = FORMAT.read(keywords.pop(FORMAT.name, FORMAT.default))
    if vars(function)["saves"]:
        keywords.setdefault("out", NewFolder())
    with contextlib.redirect_stdout(sys.stderr):  # what a user's code prints is no part of the table
        result = function(**keywords)
    show(result, format)


def _fail(message: str, error: BaseException, status: int) -> int:
    lines = [*message.splitlines(), *getattr(error, "__notes__", [])]
    print(*map(printable, lines), sep="\n", file=sys.stderr)
    return status


def main() -> None:
    interrupts.watch()
    gc.set_threshold(1_000_000)  # the libraries make many objects as they load, and none of those is garbage
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = run_command(sys.argv[1:])
    if status == 130:
        interrupts.exit_at_once(status)
    gc.freeze()  # or Python would go through them all once more on its way out
    sys.exit(status)
