"""Draw a saved result's figure again, at your size and with your names."""

import contextlib
from pathlib import Path
from typing import Annotated

from ..core.commands import declared
from ..core.inputs import InputError, choice
from ..core.kinds import Flag, Free, Number, Several, Whole
from ..core.options import Option
from .excerpts import Excerpt, Folder

_FORMATS = ("pdf", "svg", "png", "tiff", "tif")


@declared(saves=False)
def plot(
    folder: Folder,
    figure: Annotated[
        str | None, Option(Free(str), "Its name, as that of its file in the folder.", usual="the main one")
    ] = None,
    *,
    to: Annotated[
        str | None,
        Option(Free(str, "FILE"), "The .pdf, .svg, .png or .tiff to write.", usual="FIGURE.pdf", alias="out"),
    ] = None,
    size: Annotated[
        tuple[float, ...] | None,
        Option(Several(Number(), repeats=True), "The width in inches, or the width and the height."),
    ] = None,
    panel: Annotated[
        int | None, Option(Whole(1, 1000), "The only one to draw, counted in reading order.", usual="all")
    ] = None,
    title: Annotated[bool, Option(Flag(), "Put a title above it.")] = True,
    font_size: Annotated[
        float | None, Option(Number(5, 40), "In points.", usual="your style's, or 9, or 7.5 in a column")
    ] = None,
    style: Annotated[
        str | None,
        Option(Free(str, "STYLE"), "A matplotlib style, or its file.", usual="your matplotlibrc"),
    ] = None,
    excerpt: Excerpt,
) -> str:
    """One figure of a saved result, as a file for a paper. Nothing is computed again."""
    from ..core.figures.look import Look
    from ..core.figures.pages import write_figure

    result, labels = excerpt.of(folder)
    name = result.figure_named(figure)
    path = _destination(to, name)
    with _in_style(style):
        look = Look(
            size=size, title=title, caption=excerpt.caption, labels=labels, panel=panel, font_size=font_size
        )
        write_figure(result.drawn(name, look), path, for_print=True)
    return f"Saved as {path}\n"


def _destination(to: str | None, name: str) -> Path:
    path = Path(to or f"{name}.pdf").expanduser()
    choice(path.suffix.lstrip("."), "kind of figure file", _FORMATS)
    if not to and path.exists():
        raise InputError(f"{path} exists. To replace it, add --to {path}")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _in_style(style: str | None) -> contextlib.AbstractContextManager[None]:
    import matplotlib.style

    if not style:
        return contextlib.nullcontext()
    if (file := Path(style).expanduser()).is_file():
        return matplotlib.style.context(file)
    return matplotlib.style.context(choice(style, "style", ["default", *matplotlib.style.available]))
