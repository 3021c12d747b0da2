"""What `plot` and `table` share: a saved result, the part of it that is wanted, and the user's names."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from ..analysis.studies import load
from ..core.inputs import InputError, closest, listed, quoted
from ..core.kinds import Flag, Free, Several
from ..core.options import Option, Options
from ..core.ranges import numbers_in
from ..core.results import Result

Folder = Annotated[Any, Option(Free(str | os.PathLike, "FOLDER"), "Where a command saved its result.")]


class _Assignment(Free):
    def takes(self, word: str) -> bool:
        return "=" in word


@dataclass(frozen=True, kw_only=True)
class Excerpt(Options):
    title = "What to show"
    at: Annotated[
        tuple[str, ...] | None,
        Option(Several(_Assignment(str, "NAME=VALUE")), "Only these values, as in noise=0.1.", usual="all"),
    ] = None
    labels: Annotated[
        tuple[str, ...] | None,
        Option(Several(_Assignment(str, "LABEL=NAME")), 'Your names, as in al:s=2.7=AL "tft=Tit for tat".'),
    ] = None
    caption: Annotated[bool, Option(Flag(), "State the conditions.")] = True

    def of(self, folder: Any) -> tuple[Result, dict[str, str]]:
        """The wanted part of the result there, and the user's name for each label."""
        result = load(folder)
        known = _labels_in(result) if self.labels else set()
        names = dict(_label_and_name(text, result, known) for text in self.labels or ())
        return result.select(**_values_by_axis(self.at or ())), names


def _values_by_axis(assignments: Iterable[str]) -> dict[str, list[Any]]:
    chosen: dict[str, list[Any]] = {}
    for text in assignments:
        name, _, values = text.partition("=")
        if not values:
            raise InputError(f"--at takes a name and a value, as in noise=0.1, not {quoted(text)}.")
        chosen.setdefault(name.strip(), []).extend(numbers_in(values, name, False))
    return chosen


def _labels_in(result: Result) -> set[str]:
    found = listed(result.facts.values())
    for table in result.tables.values():
        found += list(table)
        found += [
            text for _, column in table.select_dtypes(exclude="number").items() for text in column.unique()
        ]
    return {each for each in found if isinstance(each, str)}


def _label_and_name(text: str, result: Result, known: set[str]) -> tuple[str, str]:
    """Both may hold equals signs. They part at the last one that has a label of the result before it."""
    pieces = text.split("=")
    if len(pieces) == 1:
        raise InputError(f"--labels takes a label and your name for it, as in tft=TFT, not {quoted(text)}.")
    for count in reversed(range(1, len(pieces))):
        label = "=".join(pieces[:count]).strip()
        name = "=".join(pieces[count:]).strip()
        meant = {each for each, shown in result.labelled({label: text}).items() if shown == text}
        if meant & known:
            return label, name
    label = "=".join(pieces[:-1])
    close = closest(label, known)
    mend = f"Did you mean {close}?" if close else "Write it as its table does."
    raise InputError(f"This result has nothing called {quoted(label)}. {mend}")
