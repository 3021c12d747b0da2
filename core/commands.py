"""What makes a function a command: checked options, a folder, workers, and a saved result."""

import contextlib
import functools
import io
import itertools
import os
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from . import files, folders, limits, work
from .axes import Axes
from .inputs import InputError, choice
from .kinds import Flag, Free, Number, Whole
from .options import REQUIRED, Declaration, Option, Options
from .results import REPLAYED_MATCHES, Result

CONFIDENCE = Number(0.5, 1, open_ends=True)


@dataclass(frozen=True, kw_only=True)
class Running(Options):
    """Where the work is done and kept. Every command has these, and they never change its result."""

    title = "Running and saving"
    workers: Annotated[int | None, Option(Whole(1, limits.WORKERS), "Cores to use.", usual="all")] = None
    scheduler: Annotated[
        Any, Option(Free(Any, "ADDRESS"), "The address of a Dask scheduler to run on, or in Python a Client.")
    ] = None
    progress: Annotated[bool, Option(Flag(), "Show the progress of long work on standard error.")] = True
    out: Annotated[
        Any,
        Option(
            Free(str | os.PathLike, "FOLDER"),
            "The folder for tables, figures, settings and checkpoints.",
            usual="on the command line, a new one under results/ if the command draws; otherwise none",
        ),
    ] = None

    @property
    def settings(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, kw_only=True)
class Seeded(Options):
    title = "Precision"
    seed: Annotated[
        int,
        Option(Whole(0, limits.SEED), "Names all random numbers.", usual="a fresh one, which is recorded"),
    ] = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.seed is None:
            object.__setattr__(self, "seed", secrets.randbits(32))


@dataclass
class _Call:
    command: str
    out: Any
    sources: files.Sources
    settings: dict[str, Any]
    held: contextlib.ExitStack
    axes: Axes = field(default_factory=Axes)
    folder: Path | None = None
    started: folders.Study | None = None  # if this call began the folder's study


_call: ContextVar[_Call] = ContextVar("call")


def command[R: Result](
    *, saves: bool = True, **defaults: Any
) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """Make a command of a function whose parameters are declared options, and which calls `begin`.

    `defaults` replace those of shared options. One that `saves` does so on the command line even without --out.
    An option given as None takes its default. A command that another calls shares its workers and its folder.
    """

    def decorate(function: Callable[..., R]) -> Callable[..., R]:
        declaration = Declaration(function, defaults, running=Running)

        def run(running: Running, **arguments: Any) -> R:
            settings = declaration.settings(arguments | {"running": running})
            with (
                files.reading_from() as sources,
                work.session(running.workers, running.scheduler, running.progress),
                contextlib.ExitStack() as held,
            ):
                call = _Call(function.__name__, running.out, sources, settings, held)
                return _carry_out(call, lambda: function(**arguments))

        return _public(declaration, run, saves)

    return decorate


def declared(*, saves: bool) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The same for one that computes no result of its own, and so only needs its options checked."""
    return lambda function: _public(Declaration(function, {}), function, saves)


def _public(declaration: Declaration, run: Callable[..., Any], saves: bool) -> Callable[..., Any]:
    """The function that users call."""

    @functools.wraps(declaration.function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return run(**declaration.arguments(_by_name(declaration, arguments, keywords)))

    call.__doc__ = declaration.docstring
    call.__annotations__ = {name: each.annotation for name, each in declaration.signature.parameters.items()}
    vars(call).update(__signature__=declaration.signature, options=declaration.options, saves=saves)
    return call


def _by_name(
    declaration: Declaration, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    name = declaration.function.__name__
    options = declaration.options
    given = {choice(key, f"option of {name}", options): value for key, value in keywords.items()}
    positional = [each for each in options.values() if each.is_positional]
    if positional and positional[0].is_variadic:
        variadic = positional[0].name
        values = list(arguments)
        if given.get(variadic) is not None:
            values.append(given[variadic])
        given[variadic] = values or None
    elif len(arguments) > len(positional):
        raise TypeError(f"{name} takes {len(positional)} arguments by position. Give the others by name.")
    else:
        given |= {each.name: value for each, value in zip(positional, arguments, strict=False)}
    given = {key: _make_reusable(value) for key, value in given.items() if value is not None}
    for each in positional:
        if each.default is REQUIRED and each.name not in given:
            needed = f"at least one of the {each.name}" if each.is_variadic else f"its {each.name.upper()}"
            raise InputError(f"{name.replace('_', '-')} needs {needed}. {each.option.help}")
    return given


def _make_reusable(value: Any) -> Any:
    """A command may start over, and then reads its arguments again."""
    if type(value) is list or (isinstance(value, Iterator) and not isinstance(value, io.IOBase)):
        items = itertools.islice(value, limits.LIST_ITEMS + 1) if isinstance(value, Iterator) else value
        return list(map(_make_reusable, items))
    return value


def _carry_out[R: Result](call: _Call, compute: Callable[[], R]) -> R:
    is_nested = _call.get(None) is not None
    token = _call.set(call)
    try:
        replay_counts = work.get_run_context().replay_counts
        earlier_counts = replay_counts.copy()
        result = compute() if is_nested else _compute_with_restarts(compute)
        if own_counts := replay_counts - earlier_counts:
            result.facts = result.facts | {REPLAYED_MATCHES: dict(sorted(own_counts.items()))}
        result.command = call.command
        result.settings = call.settings
        result.axes = result.axes or call.axes
        result.inputs = dict(call.sources.read)
        if call.folder:
            result.save_in_claimed(call.folder)
    except BaseException as error:
        _leave(call, error)
        raise
    finally:
        _call.reset(token)
    return result


def _compute_with_restarts[R](compute: Callable[[], R]) -> R:
    while True:
        try:
            return compute()
        except work.Restart as restart:
            work.apply_restart(restart)


def begin(axes: Axes | None = None, **resolved: Any) -> dict[str, Any]:
    """End a command's checks and start its work: claim the folder, and return the settings that repeat it.

    Those are its options, with the `resolved` ones in place of defaults that it has worked out, as TOML can hold
    them. An option that is resolved as None is left out, and so is one that varies along the `axes`.
    """
    call = _call.get()
    call.axes = axes or Axes()
    settings = call.settings | call.axes.settings | resolved
    call.settings = {name: value for name, value in settings.items() if value is not None}
    if call.out is not None and call.folder is None:  # a command that restarts has its folder already
        study = folders.Study(call.command, call.settings, dict(call.sources.read))
        call.folder, is_new = call.held.enter_context(folders.claim(call.out, study))
        call.started = study if is_new else None
        if folders.is_interrupted(call.folder):
            work.keep_checkpoints_in(call.folder / folders.CHECKPOINTS, study.fingerprint)
    return call.settings


def _leave(call: _Call, error: BaseException) -> None:
    """Say how to go on after a failure, or tidy up after input that could never have worked."""
    if call.folder is None or not folders.is_interrupted(call.folder):
        return
    if not isinstance(error, InputError):
        error.add_note(f"Continue with: {folders.run_line(call.folder)}")
    elif call.started:
        folders.abandon(call.folder, call.started)
