"""Results of earlier formats, brought up to today's as they are opened. No saved cell is changed or dropped."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import tomli_w

from ..core.axes import GAME, OPTION, PARAMETER, Axes, Axis
from ..core.inputs import listed
from ..core.intervals import Interval

Manifest = dict[str, Any]
Tables = dict[str, pd.DataFrame]

# Format 1 named a result by its class. Otherwise its key is that name in small letters.
_KINDS = {
    "Stability": "ess",
    "Pavlovs": "pavlov",
    "NetworkSweep": "network-sweep",
    "NetworkFit": "network-fit",
}


def migrated(manifest: Manifest, tables: Tables) -> tuple[Manifest, Tables]:
    if "format" in manifest:
        return manifest, tables
    return _from_format_1(manifest["kind"], manifest["study"], tables)


def _from_format_1(name: str, study: str, tables: Tables) -> tuple[Manifest, Tables]:
    """It had no axes and no facts, which are read off its settings and its columns."""
    kind = _KINDS.get(name, name.lower())
    settings = tomllib.loads(study)
    table = tables["table"]
    axes = _axes(kind, settings, table)
    facts = _facts(kind, settings, table, axes)
    if kind == "claims":
        facts["experiments"], tables = _experiments(tables)
    elif kind == "pavlov":
        settings |= {"resisting": 2.7, "invading": [s / 10 for s in range(17, 27)], "errors": "unnoticed"}
    elif kind == "abundance":
        unknown = Interval.exact([math.nan] * len(table))
        tables = tables | {"table": table.assign(**unknown.columns("cooperation", "cooperation_"))}
    elif kind == "tournament":
        tables = tables | {"table": pd.concat([_with_possible_ranks(rows) for _, rows in axes.panels(table)])}
    return {"kind": kind, "study": tomli_w.dumps(settings), "axes": axes.saved, "facts": facts}, tables


def _axes(kind: str, settings: Mapping[str, Any], table: pd.DataFrame) -> Axes:
    def axis(name: str, **more: Any) -> Axis:
        return Axis(name, table[name].drop_duplicates().tolist(), **more)

    varied = []
    if kind == "network-sweep":
        owners = {name: GAME if name in "RSTP" else OPTION for name in settings["vary"]}
        varied = [axis(name, owner=owner, varied=True, typed=name) for name, owner in owners.items()]
    elif kind in ("invasion", "invasibility"):
        varied = [axis(table.columns[0], owner=PARAMETER, varied=True, typed=settings.get("vary", ""))]
    elif kind == "abundance" and "vary" in settings:
        varied = [axis(table.columns[table.columns.get_loc("selection") - 1], owner=PARAMETER, varied=True)]
    names = [name for name in ("noise", "turns", "prob_end") if name in table and table[name].notna().any()]
    fixed = [axis(name) for name in names if name not in [each.name for each in varied]]
    if kind == "abundance":
        selection = axis("selection")
        fixed.append(replace(selection, varied=len(selection.values) > 1))
    return Axes(varied + fixed)


def _facts(kind: str, settings: Mapping[str, Any], table: pd.DataFrame, axes: Axes) -> dict[str, Any]:
    keys = "strategy", "player", "mutant", "resident", "strategies", "opponent", "against", "among"
    specs = [spec for key in keys for spec in listed(settings.get(key, []))]
    if kind == "pavlov":
        specs = specs or ["al"]
    learners = [spec for spec in specs if re.match(r"(al|dl|bush-mosteller)(:|$)", spec)]
    readings = set(map(_reading_in, learners))
    facts: dict[str, Any] = {"readings": sorted(readings), "subject": specs[0] if specs else ""}
    swept = [axis.name for axis in axes if axis.owner == PARAMETER]
    if kind == "evolution":
        swept = [table.columns[table.columns.get_loc("strategy") + 1]]
        facts |= {"column": swept[0], "parameter": settings["vary"].partition("=")[0]}
    for name in swept:
        facts["subject"] = re.sub(rf"(?<=[:,]){re.escape(name)}=[^,]*,?", "", facts["subject"]).rstrip(":,")
    return facts


def _reading_in(spec: str) -> str:
    given = re.search(r"errors=(\w+)", spec)
    return given[1] if given else "unnoticed"


def _experiments(tables: Tables) -> tuple[dict[str, Manifest], Tables]:
    """The results that a report's figures draw."""
    manifests = {}
    tables = dict(tables)
    for row in tables["figures"].drop_duplicates("result").itertuples():
        prefix = f"{row.result}-"
        own = {name.removeprefix(prefix): table for name, table in tables.items() if name.startswith(prefix)}
        manifests[row.result], own = _from_format_1(row.kind, row.study, own)
        tables |= {prefix + name: table for name, table in own.items()}
    return manifests, tables


def _with_possible_ranks(rows: pd.DataFrame) -> pd.DataFrame:
    """As far as the saved intervals show them."""
    low = rows["low"].to_numpy()
    high = rows["high"].to_numpy()
    surely_above = low[None, :] > high[:, None] + 1e-9
    perhaps_above = high[None, :] > low[:, None] + 1e-9
    return rows.assign(
        best_rank=1 + surely_above.sum(axis=1),
        worst_rank=1 + perhaps_above.sum(axis=1) - perhaps_above.diagonal(),
    )
