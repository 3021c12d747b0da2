"""A lean copy of matplotlib's usual font, for the figures that every command saves.

For each PDF, matplotlib goes through the tables of all of DejaVu Sans's 6,000 glyphs, and for each text through
its rules for every script. That takes a quarter or more of a command's time for figures.
"""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from fontTools import subset
from matplotlib.font_manager import FontEntry, findfont, fontManager

from ... import __version__
from .. import files
from .style import is_unset, unless_set

_USUAL = "DejaVu Sans"
_LEAN = "DejaVu Sans Lean"
_CHARACTERS = [*range(0x20, 0x100), *map(ord, "–−…≈≤")]  # any other comes from the usual font
_NEEDLESS_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]


def lean_font() -> AbstractContextManager[None]:
    """Unless the user's style chooses a font, or a weight or slant of it."""
    choices = [key for key in mpl.rcParams if key.startswith("font.") or key.endswith("weight")]
    if not all(is_unset(key) for key in choices if key != "font.size"):
        return mpl.rc_context()
    path = Path(mpl.get_cachedir(), f"aspirant-{__version__}-lean.ttf")
    if not path.exists():
        _write_lean_font(path)
    entry = FontEntry(str(path), name=_LEAN, size="scalable")
    if entry not in fontManager.ttflist:
        fontManager.ttflist.append(entry)
    settings: Any = {"font.family": [_LEAN, _USUAL]}
    return mpl.rc_context(settings | unless_set({"text.hinting": "none"}))


def _write_lean_font(path: Path) -> None:
    options = subset.Options(hinting=False, legacy_kern=True)
    options.drop_tables += _NEEDLESS_TABLES
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=_CHARACTERS)
    with subset.load_font(findfont(_USUAL), options) as font, files.replacing(path) as partial:
        subsetter.subset(font)
        font.save(partial)
