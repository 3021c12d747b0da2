"""The tables of one model's runs on several networks."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ...core.work import State
from . import mean_field, measures
from .comparisons import COMPARED, compare
from .estimates import shares
from .model import Model
from .options import Design
from .tallies import BINS, FRAME_SIDE, QUANTITIES, C, D, Plan, final_ranges, frame_rounds, tally
from .topologies import Topology

_SHOWN_BINS = 50


def tables_of(model: Model, design: Design, margin: float, panels: int) -> dict[str, pd.DataFrame]:
    """The comparisons of so many `panels` hold together."""
    plan = Plan(design.runs, design.seed, max(each.largest_degree for each in design.topologies))
    sums = tally([(model, each) for each in design.topologies], plan, "Playing on networks")
    frames = sums.pop("frames")
    ends = final_ranges(model, plan.largest_degree)
    possible = measures.possible(ends)
    cuts = _cuts(sums["histograms"].sum(axis=(0, 1)))
    coverage = design.coverage
    estimates = {}
    unimodal = [each for each in design.topologies if _is_unimodal(model, each)]
    parts = defaultdict(list)
    for place, topology in enumerate(design.topologies):
        groups = {name: rows[place] for name, rows in sums.items()}
        course = list(mean_field.rounds(model.terms, topology.mean_degree, model.turns))
        estimates[topology] = measures.measure(groups)
        # The runs of a unimodal network have similar case counts, so none outweighs the others.
        max_cases = _count_max_cases(model, topology) * (topology not in unimodal)
        unseen = measures.compute_unseen_shares(
            groups, coverage.unseen_share(design.runs), design.runs, max_cases[0]
        )
        measured = measures.intervals(estimates[topology], possible, coverage.confidence, unseen)
        cooperation = shares(groups["cooperators"], groups["agents"][:, None], coverage, design.runs)
        own: dict[str, dict[str, Any]] = {
            "rounds": {
                "round": np.arange(model.turns) + 1,
                **cooperation.columns("cooperation"),
                "mean_field": [each.cooperation for each in course],
            },
            "measures": {
                "measure": list(measures.MEASURES),
                **measured.columns("value"),
                "mean_field": measures.in_mean_field(course),
            },
            "conditional": _conditional(groups, design, max_cases),
            "distributions": _distributions(groups, ends, cuts, design),
            "fixed_points": _fixed_points(model, topology),
        }
        if topology.graph.shape:
            own["snapshots"] = _snapshots(frames[place], model, topology)
        for name, columns in own.items():
            parts[name].append(pd.DataFrame({**model.columns, "topology": topology.label, **columns}))
    tables = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    if pairs := math.comb(len(estimates), 2):
        each = coverage.among(pairs * len(COMPARED) * panels)
        differences = compare(estimates, unimodal, possible, each, design.runs, margin)
        tables["comparisons"] = pd.DataFrame({**model.columns, **dict(differences.items())})
    return tables


def _is_unimodal(model: Model, topology: Topology) -> bool:
    """Whether all runs should end alike: the graph averages over many agents, and the mean field has one attractor."""
    if not topology.averages_out:
        return False
    return [point.stable for point in mean_field.fixed_points(model.terms, topology.mean_degree)] == [True]


def _count_max_cases(model: Model, topology: Topology) -> np.ndarray:
    """For each number of cooperating neighbours, the most responses to it that one run can have."""
    agents_with_at_least = np.bincount(topology.graph.degrees)[::-1].cumsum()[::-1]
    return agents_with_at_least * (model.turns - 1)


def _conditional(groups: State, design: Design, max_cases: np.ndarray) -> dict[str, np.ndarray]:
    """The share of C after each own move and number of cooperating neighbours that ever occurred."""
    responses = groups["responses"].swapaxes(1, 2)[:, [C, D]]
    own, seen = np.nonzero(responses.sum(axis=(0, 3)))
    hits = responses[:, own, seen, C]
    cases = responses[:, own, seen].sum(axis=2)
    cooperation = shares(hits, cases, design.coverage, design.runs, max_cases[seen])
    return {
        "after": np.array(["C", "D"])[own],
        "neighbours": seen,
        **cooperation.columns("cooperation"),
        "cases": cases.sum(axis=0).astype(np.int64),
    }


def _fixed_points(model: Model, topology: Topology) -> dict[str, np.ndarray]:
    points = mean_field.fixed_points(model.terms, topology.mean_degree)
    return {
        "cooperation": np.array([each.cooperation for each in points]),
        "drive": np.array([each.drive for each in points]),
        "stable": np.array([each.stable for each in points], bool),
    }


def _cuts(histograms: np.ndarray) -> list[np.ndarray]:
    """Which edges of the fine bins to show: P(C) from 0 to 1, and each drive where any agent was."""
    cuts = [np.arange(0, BINS + 1, BINS // _SHOWN_BINS)]
    for histogram in histograms[1:]:
        first, last = np.flatnonzero(histogram)[[0, -1]]
        step = (last - first) // _SHOWN_BINS + 1
        cuts.append(np.arange(first, last + step + 1, step))
    return cuts


def _distributions(
    groups: State, ends: np.ndarray, cuts: list[np.ndarray], design: Design
) -> dict[str, np.ndarray]:
    hits = []
    edges = []
    for histograms, (low, high), cut in zip(groups["histograms"].swapaxes(0, 1), ends, cuts, strict=True):
        hits.append(np.add.reduceat(histograms, cut[:-1], axis=1))
        edges.append(low + cut * (high - low) / BINS)
    return {
        "quantity": np.repeat(QUANTITIES, [len(cut) - 1 for cut in cuts]),
        "left": np.concatenate([each[:-1] for each in edges]),
        "right": np.concatenate([each[1:] for each in edges]),
        **shares(np.hstack(hits), groups["agents"][:, None], design.coverage, design.runs).columns("share"),
    }


def _snapshots(frames: np.ndarray, model: Model, topology: Topology) -> dict[str, np.ndarray]:
    height, width = (min(side, FRAME_SIDE) for side in topology.graph.shape or ())
    moves, drives = frames[:, :, : height * width].reshape(2, -1)
    frame, row, column = np.indices((frames.shape[1], height, width)).reshape(3, -1)
    return {
        "round": frame_rounds(model.turns)[frame],
        "row": row,
        "column": column,
        "move": np.where(moves, "C", "D"),
        "chance": expit(model.terms.gain * drives),
    }
