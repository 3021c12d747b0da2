"""Print a saved result's table as LaTeX or Markdown."""

from typing import Annotated

from ..core.commands import declared
from ..core.kinds import Choice, Free, Several, Whole
from ..core.options import Option
from ..core.results import MOST_DECIMALS
from .excerpts import Excerpt, Folder


@declared(saves=False)
def table(
    folder: Folder,
    name: Annotated[
        str | None, Option(Free(str), "That of a CSV file in the folder.", usual="the main table")
    ] = None,
    *,
    format: Annotated[str, Option(Choice(["markdown", "latex"]), "The language.")] = "markdown",
    columns: Annotated[
        tuple[str, ...] | None,
        Option(Several(Free(str, "COLUMN")), "Those to show, in this order. Each brings its intervals."),
    ] = None,
    decimals: Annotated[
        int | None, Option(Whole(0, MOST_DECIMALS), "Of each number.", usual="as the intervals warrant")
    ] = None,
    excerpt: Excerpt,
) -> str:
    """One table of a saved result, for a paper. Nothing is computed again."""
    result, labels = excerpt.of(folder)
    write = result.to_latex if format == "latex" else result.to_markdown
    return write(
        name and name.removesuffix(".csv"),
        labels=labels,
        columns=[each for text in columns or () for each in text.split(",")],
        decimals=decimals,
        caption=excerpt.caption,
    )
