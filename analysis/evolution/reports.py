"""From the tallies of one cell's runs to its tables."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...core.confidence import Coverage
from ...core.intervals import Interval
from ...core.tables import side_by_side, tidy_table
from ...strategies.rules import Machine
from ...strategies.spaces import Range, vector_of
from ...tournaments.populations.run_intervals import share_interval, value_interval
from . import mixing
from .classics import apparent_vector, nearest_classics
from .meetings import Meetings
from .model import Member, Model
from .tally import BINS, LONGEST, Run

_DECIMALS_OF_A_CHANCE = 4
_MIDDLE = 0.1, 0.9  # the quantiles that say where a parameter mostly is
_PARAMETER_COLUMNS = ["space", "parameter", "mean", "low", "high", "mostly_from", "mostly_to"]
_BIN_COLUMNS = ["space", "parameter", "from", "to", "share", "low", "high"]


def tables_of(
    model: Model, runs: Run, columns: dict[str, Any], edges: np.ndarray, coverage: Coverage
) -> dict[str, pd.DataFrame]:
    report = _Report(model, runs, edges, coverage)
    history = report.history()
    tables = {
        "table": report.spaces(),
        "population": report.population(),
        "runs": report.each_run(),
        "course": report.course(),
        "shares": report.shares(),
        "history": history,
        "parameters": pd.DataFrame(report.parameters(), columns=_PARAMETER_COLUMNS),
        "distribution": pd.DataFrame(report.distribution(), columns=_BIN_COLUMNS),
        "classics": report.classics(history),
        "residents": report.residents(),
    }
    return {name: side_by_side(pd.DataFrame(columns, table.index), table) for name, table in tables.items()}


class _Report:
    """The long run is the second half of each run. Arrays whose names begin with `late` are its means, by run."""

    def __init__(self, model: Model, runs: Run, edges: np.ndarray, coverage: Coverage) -> None:
        self.model = model
        self.windows = runs.windows
        self.stays = runs.stays
        self.edges = edges
        self.coverage = coverage
        self.game = model.conditions.game
        self.labels = np.array([space.label for space in model.spaces], object)
        self.count = len(self.windows.time)
        self.lengths = np.diff(edges)
        self.is_late = edges[:-1] >= edges[-1] // 2
        self.late_time = self._late(self.windows.time)
        self.late_cooperation = self._late(self.windows.cooperation)
        self.late_payoff = self._late(self.windows.payoff)
        self.cooperation = (self.windows.cooperation.sum(axis=2) / self.lengths).clip(0, 1)  # [run, window]
        self.payoff = self.windows.payoff.sum(axis=2) / self.lengths

    def spaces(self) -> pd.DataFrame:
        """A start outside the spaces has a row only if it lasts into the long run."""
        rows = []
        for place, label in enumerate(self.labels):
            time = self.late_time[:, place]
            if place < self.model.sources or time.any():
                share = self._share_of_spaces(time)
                rates = self._rates([place])
                rows.append({"space": label, **share.numbers("share"), **rates})
        return pd.DataFrame(rows)

    def population(self) -> pd.DataFrame:
        disagreement = mixing.disagreement([series[:, self.is_late] for series in self._to_compare()])
        starts = min(len(self.model.starts), self.count)
        row = {
            **self._rates(list(range(len(self.labels)))),
            "mutants": self.count * int(self.edges[-1]),
            "takeovers": int(self.stays.takeovers.sum()),
            "starts": starts,
            "disagreement": disagreement,
            "mixing": mixing.verdict(disagreement, starts),
        }
        return pd.DataFrame([row])

    def each_run(self) -> pd.DataFrame:
        starts = [self._spec(*start) for start in self.model.starts[: self.count]]
        space = self.windows.space[:, -1]
        point = self.windows.point[:, -1]
        return pd.DataFrame(
            {
                "run": np.arange(1, self.count + 1),
                "start": np.resize(np.array(starts, object), self.count),
                "cooperation": self.late_cooperation.sum(axis=1),
                "payoff": self.late_payoff.sum(axis=1),
                "takeovers": self.stays.takeovers[:, 0],
                "space": self.labels[space],
                "last": list(map(self._spec, space, point, strict=True)),
                **nearest_classics(self._vectors(space, point), self.game),
            }
        )

    def course(self) -> pd.DataFrame:
        lowest = min(self.game)
        spread = self.game.spread or 1
        payoff = share_interval(((self.payoff - lowest) / spread).clip(0, 1)[None], self.coverage)
        return pd.DataFrame(
            {
                "mutant": self.edges[1:],
                **share_interval(self.cooperation[None], self.coverage).columns(
                    "cooperation", "cooperation_"
                ),
                **payoff.mapped(lambda part: lowest + part * spread).columns("payoff", "payoff_"),
            }
        )

    def shares(self) -> pd.DataFrame:
        shares = self._share_of_spaces(self.windows.time / self.lengths[:, None])
        return tidy_table({}, {"mutant": self.edges[1:], "space": self.labels}, **shares.columns("share"))

    def history(self) -> pd.DataFrame:
        space = self.windows.space.ravel()
        point = self.windows.point.reshape(len(space), self.model.width)
        table = tidy_table(
            {},
            {"run": np.arange(1, self.count + 1), "mutant": self.edges[1:]},
            cooperation=self.cooperation,
            payoff=self.payoff,
            space=self.labels[self.windows.space],
        ).assign(**nearest_classics(self._vectors(space, point), self.game))
        values: dict[str, np.ndarray] = {}
        for own, place, range_ in self._ranges():
            column = values.setdefault(f"{range_.parameter}_now", np.full(len(space), np.nan))
            column[space == own] = _round_to_range(point[space == own, place], range_)
        return table.assign(**values)

    def parameters(self) -> Iterator[dict[str, Any]]:
        totals = self._late(self.windows.values)
        for space, place, range_ in self._ranges():
            mean = self._mean(totals[:, space, place], self.late_time[:, space], range_.low, range_.high)
            firsts, lasts = _bins(range_)
            below = self.windows.bins[:, space, place, : len(firsts)].sum(axis=0).cumsum()
            first, last = np.searchsorted(below, below[-1] * np.array(_MIDDLE))
            yield {
                "space": self.labels[space],
                "parameter": range_.parameter,
                **mean.numbers("mean"),
                "mostly_from": firsts[first] if below[-1] else np.nan,
                "mostly_to": lasts[last] if below[-1] else np.nan,
            }

    def distribution(self) -> Iterator[tuple[Any, ...]]:
        for space, place, range_ in self._ranges():
            firsts, lasts = _bins(range_)
            shares = self.windows.bins[:, space, place, : len(firsts)] / self.lengths[self.is_late].sum()
            found = share_interval(shares.clip(0, 1)[None], self.coverage)
            for row in zip(firsts, lasts, found.value, found.low, found.high, strict=True):
                yield self.labels[space], range_.parameter, *row

    def classics(self, history: pd.DataFrame) -> pd.DataFrame:
        """At what share of the late records the commonest type is memory-one, and nearest to each classic."""
        nearest = history["nearest"].to_numpy().reshape(self.count, -1)[:, self.is_late]
        names = sorted(set(nearest.ravel()) - {""})
        shares = (nearest[:, :, None] == np.array(names, object)).mean(axis=1)
        table = pd.DataFrame(
            {"nearest": names, **share_interval(shares[None], self.coverage).columns("share")}
        )
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def residents(self) -> pd.DataFrame:
        stays = self.stays
        rows: dict[tuple[Any, ...], dict[str, Any]] = {}
        vectors = []
        longest_first = np.argsort(-stays.length[:, :LONGEST], axis=None, kind="stable")
        for stay in (divmod(code, LONGEST) for code in longest_first.tolist()):
            length = stays.length[stay]
            space = stays.space[stay]
            point = stays.point[stay]
            if not length or len(rows) == LONGEST:
                break
            if (space, *point) in rows:
                continue
            vectors.append(apparent_vector(self.model.spaces[space].at(point), self.model.conditions))
            rows[space, *point] = {
                "strategy": self._spec(space, point),
                "space": self.labels[space],
                "lifetime": length,
                "run": stay[0] + 1,
                "arrived": stays.first[stay],
                "outlasted_run": stays.first[stay] + length == self.edges[-1],
                "cooperation": stays.cooperation[stay] / length,
                "payoff": stays.payoff[stay] / length,
            }
        return pd.DataFrame(rows.values()).assign(**nearest_classics(np.array(vectors), self.game))

    def _share_of_spaces(self, by_run: np.ndarray) -> Interval:
        if len(self.labels) == 1:
            return Interval.exact(np.ones(by_run.shape[1:]))
        return share_interval(by_run.clip(0, 1)[None], self.coverage)

    def _late(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, self.is_late].sum(axis=1) / self.lengths[self.is_late].sum()

    def _ranges(self) -> Iterator[tuple[int, int, Range]]:
        """Each with the place of its space, and its own place in that."""
        for space, own in enumerate(self.model.spaces):
            yield from ((space, place, each) for place, each in enumerate(own.ranges))

    def _rates(self, spaces: list[int]) -> dict[str, float]:
        """Of the players from these spaces."""
        model = self.model
        time = self.late_time[:, spaces].sum(axis=1)
        R, S, T, P = self.game
        meet_each_other = model.population or len(spaces) == len(self.labels)
        possible = (R, (S + T) / 2, P) if meet_each_other else self.game
        rate = self._mean(self.late_cooperation[:, spaces].sum(axis=1), time, 0, 1)
        earned = self._mean(self.late_payoff[:, spaces].sum(axis=1), time, min(possible), max(possible))
        if meet_each_other and len(spaces) == 1 and self._is_one_solved_strategy(spaces[0]):
            rate = Interval.exact(rate.value)
            earned = Interval.exact(earned.value)
        return rate.numbers("cooperation", "cooperation_") | earned.numbers("payoff", "payoff_")

    def _is_one_solved_strategy(self, place: int) -> bool:
        member = Member(place, ())
        return (
            not self.model.spaces[place].ranges and Meetings(self.model, 0).solved(member, member) is not None
        )

    def _mean(self, totals: np.ndarray, time: np.ndarray, lowest: float, highest: float) -> Interval:
        """Of a quantity during that `time` of each run: as if it had spent the time at the two ends of its range."""
        if not time.any():
            return Interval(np.nan, np.nan, np.nan)
        at_highest = (totals - lowest * time) / (highest - lowest or 1)
        shares = np.column_stack([time - at_highest, at_highest])
        if self.count > 1 and np.count_nonzero(time) == 1:  # one run bounds nothing
            return Interval(totals.sum() / time.sum(), lowest, highest)
        return value_interval(shares[None], np.array([lowest, highest]), self.coverage)

    def _to_compare(self) -> Iterator[np.ndarray]:
        """[run, window] quantities from 0 to 1."""
        windows = self.windows
        yield self.cooperation
        yield from np.moveaxis(windows.time, 2, 0) / self.lengths
        for space, place, range_ in self._ranges():
            above_low = windows.values[:, :, space, place] - range_.low * windows.time[:, :, space]
            yield above_low / (range_.high - range_.low) / self.lengths

    def _spec(self, place: int, point: Any) -> str:
        space = self.model.spaces[place]
        if not space.ranges:
            return space.label
        return space.at(np.round(point, _DECIMALS_OF_A_CHANCE) if space.vector_names else point).spec

    def _vectors(self, space: np.ndarray, point: np.ndarray) -> np.ndarray:
        """[type, chance] of those that are memory-one, and NaN for the others."""
        vectors = np.full((len(space), 5), np.nan)
        for place, own in enumerate(self.model.spaces):
            chosen = space == place
            if not chosen.any() or not isinstance(self.model.typical_rules[place], Machine):
                continue
            if own.vector_names:
                values = dict(own.base.parameters)
                values |= {each.parameter: point[chosen, column] for column, each in enumerate(own.ranges)}
                vectors[chosen] = np.column_stack(
                    np.broadcast_arrays(*(values[name] for name in own.vector_names))
                )
            else:
                points, alike = np.unique(point[chosen], axis=0, return_inverse=True)
                found = [vector_of(own.at(each), self.game) or [np.nan] * 5 for each in points]
                vectors[chosen] = np.array(found)[alike]
        return vectors


def _round_to_range(values: np.ndarray, range_: Range) -> np.ndarray:
    """Removes floating-point error: rounds to 12 decimals, or to more in a range narrower than 1."""
    width = min(range_.high - range_.low, 1) or 1
    return values.round(12 - math.floor(math.log10(width)))


def _bins(range_: Range) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last value of each."""
    if range_.is_whole:
        size = math.ceil((range_.high - range_.low + 1) / BINS)
        firsts = np.arange(range_.low, range_.high + 1, size)
        return firsts, np.minimum(firsts + size - 1, range_.high)
    edges = _round_to_range(np.linspace(range_.low, range_.high, BINS + 1), range_)
    return edges[:-1], edges[1:]
