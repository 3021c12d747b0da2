"""Tables in text files and workbooks. pandas reads them as text, so that no name is taken for a number."""

import contextlib
import functools
import io
import re
import statistics
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from .formats import extension, opened, read_text
from .inputs import InputError, folded, number, quoted

TITLE_ROWS = 50  # the most above a heading
# As a cell may hold one: with a sign, points or commas, and an exponent, a denominator or a percent sign.
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+|/\d+)?\s*%?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_REMARK = re.compile(r"\s*(#(?!N/A|DIV/0!|[A-Z]+[!?])|%)")  # a spreadsheet's errors are faulty data


@dataclass(frozen=True)
class Sheet:
    """Trimmed text, indexed by line number, without blank rows and columns or a one-cell title."""

    name: str
    cells: pd.DataFrame
    separator: str = ""
    remarks: dict[int, str] = field(default_factory=dict)  # by line number
    headings: dict[str, str] = field(default_factory=dict)  # as written, by column

    def fault(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {problem}")

    def require(self, sound: pd.Series, problem: str) -> None:
        """Refuse the first row that is not sound."""
        if not sound.all():
            raise self.fault(sound.idxmin(), problem)

    def headed(self, needed: Sequence[str], name_of: Callable[[str], str] = folded) -> Self | None:
        """The rows beneath the first that has all `needed` headings, if any has, in named columns."""
        top = self.cells.head(TITLE_ROWS).map(name_of)
        line = next((line for line, row in top.iterrows() if set(needed) <= set(row)), None)
        if line is None:
            return None
        heading = self.cells.loc[line]
        names = top.loc[line]
        for name in needed:
            if (count := (names == name).sum()) > 1:
                raise self.fault(line, f"{count} columns could be {name}. Keep one.")
        rows = self.cells.loc[line + 1 :]
        rows = rows[(rows != heading).any(axis=1)]  # files that were joined repeat their heading
        unheaded = rows.loc[:, heading[heading != ""].index[-1] + 1 :]
        self.require(
            (unheaded == "").all(axis=1),
            "there are more cells than headings. Head every column, row names too, and use decimal points.",
        )
        names = names[(names != "") & ~names.duplicated()]
        cells = rows[names.index].rename(columns=names)
        return replace(self, cells=cells, headings=dict(zip(names, heading[names.index], strict=True)))

    def numbers(self, cells: pd.DataFrame) -> np.ndarray:
        """Some of its cells as finite numbers, with decimal points or commas."""
        texts = cells.to_numpy()
        if not self._may_group_thousands:
            with contextlib.suppress(
                ValueError
            ):  # plain decimals are read all at once, since there may be millions
                values = texts.astype(float) + 0.0
                if np.isfinite(values).all():
                    return values
        values = np.empty(texts.shape)
        for (row, column), text in np.ndenumerate(texts):
            if _THOUSANDS.fullmatch(text) and self._may_group_thousands:
                raise self.fault(
                    cells.index[row], f"{text} may have a thousands separator. Use only decimal points."
                )
            try:
                values[row, column] = number(text.replace(",", "."), "")
            except InputError:
                problem = f"holds {quoted(text)}, which is not a finite number" if text else "is empty"
                raise self.fault(cells.index[row], f"column {cells.columns[column]!r} {problem}.") from None
        return values

    def numbers_under(self, name: str) -> pd.Series:
        return pd.Series(self.numbers(self.cells[[name]])[:, 0], self.cells.index)

    @functools.cached_property
    def _may_group_thousands(self) -> bool:
        """1,234 and 1.234 mean different numbers in different countries, so other cells must say which."""
        texts = self.cells.to_numpy().ravel()
        commas = [text for text in texts if "," in text and is_number(text)]
        if not commas:
            return False
        mixed = any("." in text and is_number(text) for text in texts)
        return mixed or (self.separator != ";" and all(map(_THOUSANDS.fullmatch, commas)))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def read_sheet(path: str) -> Sheet:
    """The table in a text file, or in the first visible sheet of a workbook that has one."""
    if extension(path) != ".xlsx":
        return parse_sheet(path, read_text(path))
    with opened(path, "an Excel workbook") as file, pd.ExcelFile(file, engine="openpyxl") as workbook:
        worksheets = workbook.book.worksheets
        visible = [sheet.title for sheet in worksheets if sheet.sheet_state == "visible"]
        active = getattr(workbook.book.active, "title", None)
        frames = pd.read_excel(workbook, visible, header=None, dtype=str, na_filter=False) if visible else {}
    tables = [title for title, frame in frames.items() if ((frame.fillna("") != "").sum(axis=1) > 1).any()]
    if not tables:
        raise InputError(
            f"{path} holds no table: no visible sheet has two columns. Hidden sheets are not read."
        )
    if active in tables[1:]:
        raise InputError(
            f"{path} is ambiguous: its first table is in the sheet {quoted(tables[0])}, but its active sheet is "
            f"{quoted(active)}. Move the sheet to be read to the front and select it, or hide the others."
        )
    name = f"{path}, sheet {quoted(tables[0])}" if len(worksheets) > 1 else path
    cells = frames[tables[0]].fillna("").map(functools.partial(unicodedata.normalize, "NFC"))
    return Sheet(name, _trimmed(name, cells.set_axis(cells.index + 1)))


def parse_sheet(name: str, text: str) -> Sheet:
    lines = dict(enumerate(text.split("\n"), 1))
    remarks = {place: line.strip() for place, line in lines.items() if _REMARK.match(line)}
    lines = {place: line for place, line in lines.items() if line.strip() and place not in remarks}
    rows = list(lines.values())
    separator = statistics.mode(map(_separator_of, rows[::-1][:TITLE_ROWS] or [""]))
    width = max((len(row.split(separator.strip(" ") or None)) for row in rows), default=1)
    if width * len(rows) > 10**6 + 10 * len(text):
        raise InputError(f"{name} holds no table: a few of its lines have far more cells than the others.")
    try:
        cells = pd.read_csv(
            io.StringIO("\n".join(rows)),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        ).set_axis(list(lines))
    except ValueError:  # rows ran together
        line = next((place for place, line in lines.items() if line.count('"') % 2), 1)
        raise InputError(f"{name}, line {line}: a quotation mark is not closed on its line.") from None
    cells = _trimmed(name, cells)
    if all(lines[line].startswith('"') for line in cells.index[:2]) and lacks_corner(cells):
        cells.iloc[0] = cells.iloc[0].shift(fill_value="")  # as R's write.table quotes it
    return Sheet(name, cells, separator, remarks)


def lacks_corner(cells: pd.DataFrame) -> bool:
    """Whether the first row is a cell short of all others, and these start with names of their own."""
    first = cells.iloc[1:, 0]
    last = cells.iloc[1:, -1]
    return cells.iloc[0, 0] != "" and cells.iloc[0, -1] == "" and (last != "").all() and first.is_unique


def _separator_of(line: str) -> str:
    bare = re.sub(r'"[^"]*"', "0", line)
    words = bare.split()
    if " " in bare.strip() and all(is_number(word) and word == word.strip(",") for word in words):
        return " "  # and any commas are decimal
    return next((each for each in "\t;,|" if each in bare), " ")


def _trimmed(name: str, cells: pd.DataFrame) -> pd.DataFrame:
    texts = np.frompyfunc(str.strip, 1, 1)(cells.to_numpy(object))
    filled = pd.DataFrame(texts != "", cells.index, cells.columns)
    cells = pd.DataFrame(texts, cells.index, cells.columns, object)
    starts_table = filled.sum(axis=1) > 1
    if not starts_table.any():
        raise InputError(f"{name} holds no table. It needs two columns, in lines that do not start with #.")
    starts_table |= cells.head(TITLE_ROWS).map(is_number).any(axis=1)  # a lone number is no title
    filled = filled[starts_table.cummax() & filled.any(axis=1)]
    cells = cells.loc[filled.index, filled.any()]
    return cells.set_axis(range(cells.shape[1]), axis=1)
