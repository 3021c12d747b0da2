"""The claims as one HTML page that needs no other file."""

import base64
import functools
import io
import math
from collections.abc import Callable
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from ... import __version__
from ...core.axes import Axes
from ...core.figures.canvas import draw
from ...core.figures.look import Look
from ...core.wording import percent, spans
from ..figures.claims import check_intervals
from ..standings import OPEN, RESISTS
from .bench import command_line
from .checks import RULE, estimate_in_words
from .sensitivity import SENSITIVITY


def render(result: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"estimate": estimate_in_words, "needed": _needed}
    image_of = functools.cache(lambda name, figure: _image(result.experiment(name).drawn(figure, Look())))
    readings = result.details.get("readings", pd.DataFrame(columns=["id"]))
    return environment.get_template("report.html.jinja").render(
        claims=[_section(result, row, image_of) for row in result.table.to_dict("records")],
        readings={name: list(rows.itertuples()) for name, rows in readings.groupby("id", sort=False)},
        sensitivity=_sensitivity(result) if SENSITIVITY in result.details else None,
        departure=result.departure,
        certainty=result.caption,
        rule=RULE,
        seed=result.settings["seed"],
        version=__version__,
    )


def _section(result: Any, claim: dict[str, Any], image_of: Callable[[str, str], str]) -> dict[str, Any]:
    tables = (result.details[name] for name in ("checks", "commands", "figures"))
    checks, commands, figures = (table[table["id"] == claim["id"]] for table in tables)
    images = list(map(image_of, figures["result"], figures["figure"], strict=True))
    if not images and len(checks):
        images.append(
            _image(draw(functools.partial(check_intervals, checks, claim["claim"]), Look(), "", Axes()))
        )
    return claim | {
        "checks": list(checks.itertuples()),
        "images": images,
        "repeat": _command(result, claim["id"]),
        "commands": commands["command"].tolist(),
    }


def _sensitivity(result: Any) -> dict[str, Any]:
    table = result.details[SENSITIVITY]
    rows = []
    for (reading, turns), own in table.groupby(["errors", "turns"], sort=False):
        rows.append([reading, f"{turns:,}", *(_stable_range(along_s) for _, along_s in own.groupby("noise"))])
    return {
        "image": _image(result.drawn(SENSITIVITY, Look())),
        "rates": [f"{percent(rate)} error" for rate in sorted(table["noise"].unique())],
        "rows": rows,
        "repeat": _command(result, SENSITIVITY),
    }


def _stable_range(along_s: pd.DataFrame) -> str:
    stable, left_open = (spans(along_s["s"], along_s["status"] == status) for status in (RESISTS, OPEN))
    stable = stable or "none of those tried"
    return f"{stable} (undecided: {left_open})" if left_open else stable


def _command(result: Any, name: str) -> str:
    return command_line(
        "claims", [name], {key: value for key, value in result.settings.items() if key != "ids"}
    )


def _needed(check: Any) -> str:
    if math.isfinite(check.least):
        return (
            f"{check.least:.3g} to {check.most:.3g}"
            if math.isfinite(check.most)
            else f"above {check.least:.3g}"
        )
    return f"below {check.most:.3g}" if math.isfinite(check.most) else ""


def _image(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=125)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
