"""A table for a paper, as LaTeX or Markdown: few digits, each value beside its interval, and all text as text."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd

from .display import is_short, renamed
from .inputs import choice, printable, written

_EXACT_DIGITS = 4  # significant ones, of a column's largest value
_FEWEST_DIGITS = 3
_MOST_DIGITS = 6
_ROUNDING_ERROR = 1e-9  # of a value: a narrower interval is none
_EFFORT = ["stderr", "method", "repetitions"]
_ROWS_ON_A_PAGE = 40
_LONGEST_UNWRAPPED = 45  # characters

_LATEX_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # at the start of a row, they would belong to the last one's \\
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_numeric: bool = False

    @property
    def longest(self) -> int:
        return max(map(len, [self.heading, *self.cells]))

    @property
    def is_prose(self) -> bool:
        return any(len(cell) > _LONGEST_UNWRAPPED and " " in cell for cell in self.cells)


@dataclass(frozen=True)
class PaperTable:
    columns: list[Column]
    caption: str

    def latex(self) -> str:
        """A float, or a longtable if it would not fit a page. Without a caption, the bare tabular."""
        headings = " & ".join(_latex_text(column.heading) for column in self.columns)
        cells = [map(_latex_number if each.is_numeric else _latex_text, each.cells) for each in self.columns]
        rows = [" & ".join(row) + r" \\" for row in zip(*cells, strict=True)]
        head = [r"\toprule", headings + r" \\", r"\midrule"]
        layout = "".join(map(self._latex_alignment, self.columns))
        caption = rf"\caption{{{_latex_text(self.caption)}}}"
        if len(rows) > _ROWS_ON_A_PAGE or any(column.is_prose for column in self.columns):
            first_head = [caption + r" \\", *head, r"\endfirsthead"] if self.caption else []
            body = [*first_head, *head, r"\endhead", *rows, r"\bottomrule"]
            lines = [r"% \usepackage{booktabs,longtable}", *_environment("longtable", body, layout)]
        else:
            tabular = _environment("tabular", [*head, *rows, r"\bottomrule"], layout)
            table = _environment("table", [r"\centering", caption, *tabular]) if self.caption else tabular
            lines = [r"% \usepackage{booktabs}", *table]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """As GitHub and pandoc read it, with the caption as a paragraph below."""
        columns = []
        for column in self.columns:
            heading = _markdown_text(column.heading)
            cells = column.cells if column.is_numeric else list(map(_markdown_text, column.cells))
            width = 3 if column.is_prose else max(3, *map(len, [heading, *cells]))
            dashes = "-" * (width - 1)
            if column.is_numeric:
                columns.append([text.rjust(width) for text in (heading, f"{dashes}:", *cells)])
            else:
                columns.append([text.ljust(width) for text in (heading, f":{dashes}", *cells)])
        lines = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
        if self.caption:
            lines += ["", _markdown_text(self.caption)]
        return "\n".join(lines) + "\n"

    def _latex_alignment(self, column: Column) -> str:
        if not column.is_prose:
            return "r" if column.is_numeric else "l"
        share = 0.6 / sum(each.is_prose for each in self.columns)
        return rf"p{{{share:.2f}\linewidth}}"


def paper_columns(
    table: pd.DataFrame, names: Mapping[str, str], wanted: Sequence[str], decimals: int | None
) -> list[Column]:
    """The `wanted` columns, or all that tell a reader something. An uncertain one is followed by its intervals."""
    ends = _ends_by_value(table)
    if wanted:
        chosen = [choice(name, "column", table) for name in wanted]
    else:
        idle = {*_EFFORT, *(end for both in ends.values() for end in both)}
        chosen = [name for name in table if name not in idle and (table.empty or table[name].notna().any())]
    columns = []
    for name in chosen:
        heading = names.get(name, name.replace("_", " "))
        if table[name].dtype.kind == "f":
            low, high = ends.get(name, (name, name))
            columns += _numbers(heading, table[name], table[low], table[high], decimals)
        else:
            texts = {cell: renamed(str(cell), names) for cell in table[name].dropna().unique()}
            cells = [texts.get(cell, "") for cell in table[name]]
            columns.append(Column(heading, cells, is_numeric=table[name].dtype.kind in "iu"))
    return columns


def _ends_by_value(table: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """The columns that hold each value's interval: `cooperation_low` is cooperation's, `low` the main value's."""
    ends = {}
    values: list[str] = []  # those to the left, the nearest first
    for name in table.select_dtypes(float):
        prefix = name.removesuffix("low")
        if prefix == name or f"{prefix}high" not in table:
            values.insert(0, name)
            continue
        if prefix:
            owners = [each for each in reversed(values) if f"{each}_".startswith(prefix)]
        else:
            owners = [each for each in values if each != "stderr" and not each.startswith("log10_")]
        if owners:
            ends[owners[0]] = name, f"{prefix}high"
    return ends


def _numbers(
    heading: str, values: pd.Series, low: pd.Series, high: pd.Series, decimals: int | None
) -> list[Column]:
    is_uncertain = high - low > _ROUNDING_ERROR * values.abs()
    if decimals is None and not is_uncertain.any() and is_short(values):
        return [Column(heading, ["" if math.isnan(each) else written(each) for each in values], True)]
    if decimals is None:
        decimals = _sensible_decimals(values, (high - low)[is_uncertain])
    column = Column(heading, [_rounded(value, decimals) for value in values], True)
    if not is_uncertain.any():
        return [column]
    # Rounded outwards, so that they hold whatever the unrounded ones do.
    intervals = [
        f"[{_rounded(first, decimals, ROUND_FLOOR)}, {_rounded(last, decimals, ROUND_CEILING)}]"
        if is_wide
        else ""
        for first, last, is_wide in zip(low, high, is_uncertain, strict=True)
    ]
    return [column, Column("interval", intervals, True)]


def _sensible_decimals(values: pd.Series, widths: pd.Series) -> int:
    """Enough for the first digit of a typical interval's width, and one more."""
    largest = np.abs(values[np.isfinite(values)].to_numpy()).max(initial=0) or 1
    magnitude = math.floor(math.log10(largest))
    widths = widths[np.isfinite(widths)]
    digits = _EXACT_DIGITS
    if len(widths):
        digits = magnitude - math.floor(math.log10(widths.median())) + 2
        digits = min(max(digits, _FEWEST_DIGITS), _MOST_DIGITS)
    return min(max(digits - 1 - magnitude, 0), _MOST_DIGITS)


def _rounded(value: float, decimals: int, rounding: str = ROUND_HALF_EVEN) -> str:
    """A value that these decimals would show as 0, or a huge one, has a power of ten."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    exact = Decimal(f"{value + 0.0:.12g}")
    if 0 < abs(value) < 10**-decimals or abs(value) >= 1e9:
        return f"{Context(prec=2, rounding=rounding).plus(exact):.1e}".replace("e+", "e")
    return f"{exact.quantize(Decimal(1).scaleb(-decimals), rounding):f}"


def _environment(name: str, body: list[str], layout: str = "") -> list[str]:
    argument = f"{{{layout}}}" if layout else ""
    return [rf"\begin{{{name}}}{argument}", *body, rf"\end{{{name}}}"]


def _latex_text(text: str) -> str:
    escaped = printable(text).translate(_LATEX_ESCAPES)
    return re.sub("-(?=-)", "-{}", escaped)  # two would make a dash


def _latex_number(text: str) -> str:
    with_powers = re.sub(r"e(-?)\+?0*(\d+)", r" \\times 10^{\1\2}", text)
    return "$" + with_powers.replace("inf", r"\infty") + "$" if text else ""


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#$~&^@]", r"\\\g<0>", printable(text))
