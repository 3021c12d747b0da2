"""A matplotlib Figure that a notebook shows once, and that is saved with fonts that journals take."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from .. import files
from .style import unless_set

# Some journals refuse matplotlib's usual Type 3 fonts.
_TRUE_TYPE = {"pdf.fonttype": 42, "ps.fonttype": 42}
_FOR_PRINT = _TRUE_TYPE | {"savefig.dpi": 300}
_QUICK_PNG: dict[str, Any] = {"pil_kwargs": {"compress_level": 2}}


class _Figure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(unless_set(_TRUE_TYPE)):
            super().savefig(*arguments, **options)

    def get_tightbbox(self, *arguments: Any, **options: Any) -> Bbox:
        """The title is placed by hand, and a notebook would crop it."""
        return Bbox.union([super().get_tightbbox(*arguments, **options), self.bbox_inches])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """As a cell's value it is being shown now, so the notebook is not to show it again at the cell's end."""
        if "inline" in mpl.get_backend():
            import matplotlib.pyplot as plt

            plt.close(self)
        return {}


def new_figure(size: tuple[float, float], in_pyplot: bool) -> Figure:
    if in_pyplot:
        import matplotlib.pyplot as plt

        return plt.figure(figsize=size, FigureClass=_Figure)
    figure = _Figure(figsize=size)
    FigureCanvasAgg(figure)
    return figure


def keep_layout(figure: Figure) -> None:
    """For one that nobody will change. With any layout engine, even "none", matplotlib draws twice to save once."""
    with mpl.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)


def save_figure(figure: Figure, stem: Path) -> None:
    """In both formats of a study's folder."""
    for kind in ("png", "pdf"):
        write_figure(figure, stem.with_name(f"{stem.name}.{kind}"), for_print=False)


def write_figure(figure: Figure, path: Path, for_print: bool) -> None:
    """At just its size, in the format of the path's ending."""
    kind = path.suffix.removeprefix(".").lower()
    settings: Any = unless_set(_FOR_PRINT if for_print else _TRUE_TYPE) | {"savefig.bbox": None}
    with mpl.rc_context(settings), files.replacing(path) as partial:
        Figure.savefig(figure, partial, format=kind, **(_QUICK_PNG if kind == "png" else {}))
