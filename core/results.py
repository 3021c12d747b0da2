"""What every command returns: a table, its settings, figures, and a short answer in words."""

import html
import json
import logging
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd
import tomli_w

from . import files, folders
from .axes import Axes, Panel
from .display import abridged, renamed
from .inputs import InputError, choice, listed, printable, whole
from .paper_tables import PaperTable, paper_columns
from .storage import csv_parts, stored_types
from .versions import get_versions
from .wording import counted, joined, sentence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .figures.canvas import Canvas
    from .figures.look import Look

Drawing = Callable[["Canvas"], None]

MOST_DECIMALS = 12
REPLAYED_MATCHES = "replayed_matches"  # in `facts`: their count for each strategy and reason


@dataclass(eq=False, repr=False)
class Result:
    """A result holds data only in its fields, so a loaded one is as good as new.

    A subclass names its `kind`, as in `class Tournament(Result, kind="tournament")`. That key is saved with it,
    and so must never change.
    """

    table: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)  # what its words need that no table or setting holds
    axes: Axes = field(default_factory=Axes)
    settings: dict[str, Any] = field(default_factory=dict)
    command: str = ""
    inputs: dict[str, bytes] = field(default_factory=dict)
    folder: Path | None = None
    versions: dict[str, str] = field(default_factory=dict)  # that computed it, if it was loaded

    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type[Result]]] = {}

    def __init_subclass__(cls, kind: str = "") -> None:
        if kind:
            cls.kind = kind
            Result.kinds[kind] = cls

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"table": self.table, **self.details}

    @property
    def study(self) -> str:
        """The command and its settings, as TOML."""
        return tomli_w.dumps({"command": self.command, **self.settings})

    @property
    def caption(self) -> str:
        """The conditions that all its numbers rest on."""
        return ""

    def caption_of(self, figure: str) -> str:
        """The same, without what is not true of this figure."""
        return self.caption

    @property
    def names(self) -> dict[str, str]:
        """What a reader is shown in place of some labels."""
        return {}

    def lines(self) -> list[str]:
        """The lines of its summary."""
        return []

    def shown(self) -> pd.DataFrame | None:
        """The table for a reader, if the words need one."""
        return self.table

    def reported(self) -> pd.DataFrame:
        """The table for a paper, with the ends of its intervals."""
        shown = self.shown()
        return self.table if shown is None else shown

    def drawings(self) -> dict[str, Drawing]:
        """How to draw each figure, by name; the main one first."""
        return {}

    def documents(self) -> dict[str, str]:
        """Further text files to save, by name."""
        return {"summary.txt": summary + "\n"} if (summary := self.summary()) else {}

    def panels(self, name: str = "table") -> list[Panel]:
        """The rows of one of its tables, for each noise level, length and so on."""
        return self.axes.panels(self.tables[name])

    def summary(self) -> str:
        """The answer in words."""
        replays = [
            f"Python replayed {counted(count, 'match', 'matches')} of {cause}."
            for cause, count in self.facts.get(REPLAYED_MATCHES, {}).items()
        ]
        return renamed("\n".join([*self.lines(), *replays]), self.names)

    def select(self, **chosen: Any) -> Self:
        """The part of this result at some values of its axes, as in `result.select(noise=0.1)`."""
        axes = self.axes.narrowed(chosen)
        changed = [new.name for new, old in zip(axes, self.axes, strict=True) if new != old]
        tables = {name: axes.rows_in(table, changed) for name, table in self.tables.items()}
        return replace(self, table=tables.pop("table"), details=tables, axes=axes, folder=None)

    def figures(self) -> list[str]:
        """The names of its figures, the main one first. `plot(name)` draws one."""
        return list(self.drawings())

    def plot(
        self,
        name: str | None = None,
        *,
        ax: Any = None,
        size: float | tuple[float, float] | None = None,
        title: bool | str = True,
        caption: bool | str = True,
        labels: Mapping[str, str] | None = None,
        panel: int | None = None,
        font_size: float | None = None,
        **chosen: Any,
    ) -> Figure:
        """Draw a figure, in your own matplotlib style, and return it.

        Args:
            name: One of `figures()`. Default: the main one.
            ax: Your own matplotlib Axes, to draw one panel into. Title and caption are then left to you.
            size: The width in inches, or the width and the height.
            title: False for none, or your own.
            caption: False for none, or your own.
            labels: Your names for strategies, as in {"al:s=2.7": "AL"}.
            panel: The only one to draw, counted from 1 in reading order.
            font_size: In points. Default: your style's, or else 9, and 7.5 at a column's width.
            chosen: The values to draw, as in noise=0.1. For a population's size, use `select` first.
        """
        from .figures.look import Look

        look = Look(
            ax=ax,
            size=size,
            title=title,
            caption=caption,
            labels=labels or {},
            panel=panel,
            font_size=font_size,
            in_pyplot=True,
        )
        return self.select(**chosen).drawn(name, look)

    def drawn(self, name: str | None, look: Look) -> Figure:
        from .figures.canvas import draw

        name = self.figure_named(name)
        drawing = self.drawings()[name]
        names = self.labelled(look.labels)
        return draw(drawing, replace(look, labels=names), renamed(self.caption_of(name), names), self.axes)

    def figure_named(self, name: str | None) -> str:
        """The name of the figure that is meant, by default the main one."""
        names = list(self.drawings())
        if not names:
            raise InputError(f"This result of {self.command} has no figure. Read its table instead.")
        return choice(name, "figure", names) if name else names[0]

    def to_latex(
        self,
        name: str | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        columns: Sequence[str] = (),
        decimals: int | None = None,
        caption: bool | str = True,
        **chosen: Any,
    ) -> str:
        """A table for a paper, in the style of booktabs. Intervals are rounded outwards.

        Args:
            name: One of `tables`. Default: the main one, without the columns that a reader does not need.
            labels: Your names for strategies and columns, as in {"al:s=2.7": "AL"}.
            columns: Those to show, in this order. Each brings its intervals.
            decimals: Default: as many as the intervals warrant.
            caption: False for none, or your own. Default: the conditions.
            chosen: The rows to show, as in noise=0.1.
        """
        return self.select(**chosen)._for_paper(name, labels, columns, decimals, caption).latex()

    def to_markdown(
        self,
        name: str | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        columns: Sequence[str] = (),
        decimals: int | None = None,
        caption: bool | str = True,
        **chosen: Any,
    ) -> str:
        """The table of `to_latex`, which explains the arguments, as Markdown."""
        return self.select(**chosen)._for_paper(name, labels, columns, decimals, caption).markdown()

    def _for_paper(
        self,
        name: str | None,
        labels: Mapping[str, str] | None,
        columns: Sequence[str],
        decimals: int | None,
        caption: bool | str,
    ) -> PaperTable:
        table = self.tables[choice(name, "table", self.tables)] if name else self.reported()
        if not name and any(column not in table for column in listed(columns)):
            table = self.table
        # What is the same in all rows moves to the caption.
        steady = [axis for axis in self.axes if axis.column(table) in table and axis.of(table).nunique() == 1]
        in_words = [axis.words(axis.of(table).iloc[0]) for axis in steady]
        if not columns:
            table = table.drop(columns=[axis.column(table) for axis in steady])
        names = self.labelled(labels or {})
        if caption is True:
            unsaid = [words for words in in_words if words not in self.caption]
            caption = renamed(joined(self.caption, sentence(unsaid)), names)
        if decimals is not None:
            decimals = whole(decimals, "decimals", 0, MOST_DECIMALS)
        return PaperTable(paper_columns(table, names, listed(columns), decimals), caption or "")

    def labelled(self, labels: Mapping[str, str]) -> dict[str, str]:
        """What to show for each label, given the user's own names for some."""
        return self.names | dict(labels)

    def save(self, out: str | os.PathLike[str] | folders.NewFolder | None = None) -> Path:
        """Write tables, figures and `study.toml` to a folder, and return it.

        Args:
            out: A new or empty folder. Default: a new one under `results/`.
        """
        study = folders.Study(self.command, self.settings, self.inputs, self.versions or get_versions())
        with folders.claim(out or folders.NewFolder(), study) as claim:
            return self.save_in_claimed(claim.folder)

    def save_in_claimed(self, folder: Path) -> Path:
        """The same, for a command that holds the folder's claim already."""
        data = self._data_files()
        if not folders.is_finished(folder):
            self._write(folder, data)
        elif not all(files.holds(folder / name, parts) for name, parts in data.items()):
            # Another release or an edited file gave other numbers. Neither result may be lost.
            logging.getLogger(__name__).warning(f"{folder} holds other tables, so these go beside it.")
            return self.save(folders.NewFolder(folder.resolve().parent))
        self.folder = folder
        return folder

    @property
    def manifest(self) -> dict[str, Any]:
        """All of it but its tables and inputs, as JSON can hold it."""
        return {
            "format": folders.FORMAT,
            "kind": self.kind,
            "study": self.study,  # again, because study.toml is there to be edited
            "axes": self.axes.saved,
            "facts": self.facts,
        }

    @staticmethod
    def restored(manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Result:
        """A result from its `manifest` and its `tables`. Its command must have been imported."""
        settings = tomllib.loads(manifest["study"])
        details = dict(tables)
        return Result.kinds[manifest["kind"]](
            table=details.pop("table"),
            details=details,
            facts=manifest["facts"],
            axes=Axes.restored(manifest["axes"]),
            command=settings.pop("command"),
            settings=settings,
        )

    def _data_files(self) -> dict[str, Iterable[bytes]]:
        """All that `load` reads back, by file name. Each can be gone through once."""
        manifest = self.manifest | {
            "tables": {name: stored_types(table) for name, table in self.tables.items()}
        }
        texts = {f"{name}.csv": csv_parts(table) for name, table in self.tables.items()}
        return {**texts, folders.MANIFEST: [json.dumps(manifest, indent=1).encode()]}

    def _write(self, folder: Path, data: dict[str, Iterable[bytes]]) -> None:
        manifest = data.pop(folders.MANIFEST)
        for name, content in data.items():
            files.write_parts(folder / name, content)
        for name, text in self.documents().items():
            files.write(folder / name, text.encode())
        if self.drawings():
            self._write_figures(folder)
        files.write_parts(folder / folders.MANIFEST, manifest)
        folders.clear_checkpoints(folder)

    def _write_figures(self, folder: Path) -> None:
        from .figures.fonts import lean_font
        from .figures.look import Look
        from .figures.pages import save_figure

        with lean_font():
            for name in self.drawings():
                save_figure(self.drawn(name, Look()), folder / name)

    def __repr__(self) -> str:
        shown = self.shown()
        table = "" if shown is None else abridged(shown, self.names).to_string(index=False)
        summary = "\n".join(map(printable, self.summary().splitlines()))
        return "\n\n".join(filter(None, [summary, table]))

    def _repr_html_(self) -> str:
        shown = self.shown()
        table = "" if shown is None else abridged(shown, self.names).to_html(index=False)
        summary = f'<pre style="white-space: pre-wrap">{html.escape(self.summary())}</pre>'
        # Jupyter would typeset what stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{summary}{table}</div>'
