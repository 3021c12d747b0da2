"""Printing a result."""

import contextlib
import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator

import pandas as pd

from ..core.commands import Running
from ..core.display import as_json, readable_table
from ..core.inputs import printable
from ..core.kinds import Choice
from ..core.options import Declared, Option
from ..core.results import Result
from ..core.storage import as_csv

_MOST_ROWS = 300
_WRITERS: dict[str, Callable[[Result], str]] = {
    "csv": lambda result: as_csv(result.table),
    "json": lambda result: as_json(result.table) + "\n",
    "latex": Result.to_latex,
    "markdown": Result.to_markdown,
}
FORMAT = Declared(
    "format",
    Option(Choice(["table", *_WRITERS]), "With any but table, standard output holds the table alone."),
    "table",
    Running.title,
)


def show(result: Result, format: str) -> None:
    with while_read():
        if format in _WRITERS:
            print(_WRITERS[format](result), end="", flush=True)
        else:
            _print_for_reader(result)
        if result.folder:
            print(f"Saved in {result.folder}", file=sys.stderr if format in _WRITERS else sys.stdout)


@contextlib.contextmanager
def while_read() -> Iterator[None]:
    """Print for as long as somebody reads standard output."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_for_reader(result: Result) -> None:
    width = shutil.get_terminal_size((120, 0)).columns
    if (table := result.shown()) is not None:
        _print_table(table, result.names, width)
        print()
    for line in result.summary().splitlines():
        print(_wrapped(printable(line), width))


def _wrapped(line: str, width: int) -> str:
    """An indented line goes on two places further in. A spec is never broken."""
    depth = len(line) - len(line.lstrip())
    indent = " " * (depth + 2) if depth else ""
    return textwrap.fill(
        line, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def _print_table(table: pd.DataFrame, names: dict[str, str], width: int) -> None:
    """Numbers and names are never cut or folded; only prose is wrapped to fit."""
    cells = readable_table(table.iloc[:_MOST_ROWS], names)
    prose = [
        name for name in cells if cells[name].str.len().max() > 30 and cells[name].str.contains(" ").any()
    ]
    if prose:
        _print_wrapped(cells, prose, width)
    else:
        _print_aligned(cells, numeric=[kind.kind in "iuf" for kind in table.dtypes])
    if len(table) > _MOST_ROWS:
        print(f"... and {len(table) - _MOST_ROWS:,} more rows. --format csv prints them all.")


def _print_aligned(cells: pd.DataFrame, numeric: list[bool]) -> None:
    columns = []
    for name, to_the_right in zip(cells, numeric, strict=True):
        texts = [name, *cells[name]]
        width = max(map(len, texts))
        columns.append([text.rjust(width) if to_the_right else text.ljust(width) for text in texts])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def _print_wrapped(cells: pd.DataFrame, prose: list[str], width: int) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(
        *(Column(name, overflow="fold", no_wrap=name not in prose) for name in cells),
        box=None,
        pad_edge=False,
    )
    for row in cells.to_numpy():
        table.add_row(*row)
    Console(width=max(width, 100), markup=False, emoji=False, highlight=False).print(table)
