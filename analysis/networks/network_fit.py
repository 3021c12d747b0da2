"""Fit EWAN's parameters to observed cooperation, and say which of them the data determine."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import pandas as pd

from ...core import limits
from ...core.commands import begin, command
from ...core.inputs import InputError, choice, listed, number, quoted, tidy, whole, within_limit
from ...core.kinds import Free, Several, Whole
from ...core.options import Option
from ...core.results import Drawing
from ...core.wording import joined, length_in_words, percent
from ...tournaments.networks.model import VARIABLES, Model
from ...tournaments.networks.options import Networks
from ...tournaments.networks.results import OnNetworks
from ...tournaments.networks.tallies import MOST_NEIGHBOURS
from . import observations
from .fit_tables import DETERMINED, OPEN, fit_tables
from .misfit import Misfit

RANGES = {
    "alpha": (0, 1),
    "beta": (0, 3),
    "h": (0, 3),
    "w_c": (0, 10),
    "w_o": (0, 3),
    "w_i": (0, 20),
    "p0": (0.01, 0.99),
    "neighbours": (0.1, 20),
    "noise": (0, 0.5),
    "misperception": (0, 0.5),
}
_OWN_STREAMS = 0x5DEECE66D  # so that a fit never meets the very runs that simulated its data


class NetworkFit(OnNetworks, kind="network-fit"):
    """A row for each fitted parameter.

    `details` holds `rounds` and `conditional` (the data beside the fit), `goodness`, `profiles`,
    `alternatives` (the settings at the ends of each interval) and `networks`.
    """

    @property
    def unsettled(self) -> Collection[str]:
        return list(self.table["parameter"])

    @property
    def caption(self) -> str:
        settings = self.settings
        noise = "" if "noise" in self.unsettled else f"{percent(settings['noise'][0])} error, "
        sessions = (
            f"the mean of {settings['sessions']:,} sessions" if settings["sessions"] > 1 else "one session"
        )
        return joined(
            self.conditions,
            f"Network: {self.topologies[0]}, {noise}{length_in_words(settings['turns'][0])}.",
            f"The data count as {sessions}. Each interval has {self.level} confidence.",
        )

    def lines(self) -> list[str]:
        good = self.details["goodness"].iloc[0]
        test = f"misfit {good.misfit:.1f} on {good.freedom:.0f} degrees of freedom, p = {good.p_value:.2g}"
        if good.p_value < 1 - self.settings["confidence"]:
            lines = [
                f"The data are further from the best fit than the model's own runs would be ({test}). "
                "The intervals are widened for that, but hold only if the excess is noise."
            ]
        else:
            lines = [f"The best fit is as close to the data as the model's own runs would be ({test})."]
        unsure = self.table[self.table["verdict"] != DETERMINED]
        for row in unsure.itertuples():
            edge = ", and the search went no further" if row.verdict == OPEN else ""
            apart = f" The data cannot tell it apart from {row.offset_by}." if row.offset_by else ""
            lines.append(
                f"{row.parameter} may be anywhere from {row.low:.3g} to {row.high:.3g}{edge}.{apart}"
            )
        if unsure.empty:
            lines.append("The data determine every fitted parameter.")
        elif unsure["offset_by"].any():
            more = "" if "conditional" in self.settings else ", or add the conditional cooperation rates"
            lines.append(f"To narrow them, fit fewer parameters{more}.")
        return [*lines, "", self.caption]

    def drawings(self) -> dict[str, Drawing]:
        from ..figures import network_fit as figures

        allowed = self.details["goodness"]["allowed_rise"].iloc[0]
        return {
            "fit": partial(figures.beside_the_data, self.details["rounds"], self.details.get("conditional")),
            "profiles": partial(figures.profiles, self.table, self.details["profiles"], allowed),
        }


@dataclass(frozen=True, kw_only=True)
class _Observed(Networks):
    turns: Annotated[
        Any,
        Option(
            Several(Whole(1, limits.FIT_ROUNDS)), "Rounds in a run.", usual="as in the data", alias="rounds"
        ),
    ] = None
    intervals: str = "guaranteed"  # a fit has intervals of its own kind


@command(runs=100)
def network_fit(
    data: Annotated[
        Any,
        Option(
            Free(Any, "FILE"), "A file, or in Python a DataFrame, with the columns round and cooperation."
        ),
    ],
    *,
    fit: Annotated[
        Any,
        Option(
            Free(str | Sequence[str] | Mapping[str, Any], "PARAMETER", is_several=True),
            "The parameters to fit, as alpha, or as h=0:1 with a range to search.",
        ),
    ] = ("alpha", "beta", "h", "w_i"),
    conditional: Annotated[
        Any,
        Option(
            Free(Any, "FILE"), "Further data, with the columns after (C or D), neighbours and cooperation."
        ),
    ] = None,
    sessions: Annotated[
        int, Option(Whole(1, limits.RUNS), "How many independent groups the data are the mean of.")
    ] = 1,
    options: _Observed,
) -> NetworkFit:
    """The parameters at which runs on a network come closest to the data, and all others that come as close."""
    data = observations.file_of(data, "data.tsv")
    rounds = observations.read_rounds(data)
    last_round = int(rounds["round"].max())
    options = replace(options, turns=options.turns or (last_round,))
    design = options.design()
    cells = options.axes().cells()
    if len(cells) * len(design.topologies) > 1:
        raise InputError("A fit takes one topology, one noise level and one length: those of the data.")
    model = options.model(cells[0])
    [topology] = design.topologies
    whole(model.turns, "turns, which must cover the data,", last_round, limits.FIT_ROUNDS)
    rates = pd.DataFrame({"after": [], "neighbours": [], "cooperation": []})
    if conditional is not None:
        conditional = observations.file_of(conditional, "conditional.tsv")
        rates = observations.read_conditional(conditional, min(topology.largest_degree, MOST_NEIGHBOURS))
        within_limit(len(rates), limits.FIT_RATES, "conditional rates", "Keep those with the most cases")
    ranges = _ranges(fit, model, options.given)
    misfit = Misfit(model, topology, ranges, rounds, rates, sessions, design.runs, design.seed ^ _OWN_STREAMS)
    if misfit.moments <= len(ranges):
        raise InputError(
            f"A fit needs more observations than parameters, and has {misfit.moments} for {len(ranges)}. "
            "Add rounds, or fit fewer."
        )
    begin(
        data=data,
        conditional=conditional,
        fit={name: list(span) for name, span in ranges.items()},
        turns=[model.turns],
        **(design.settings | dict.fromkeys(ranges)),
    )
    tables = fit_tables(misfit, options.confidence)
    return NetworkFit(tables.pop("parameters"), tables | {"networks": design.networks})


def _named_spans(fit: Any) -> list[tuple[str, Any]]:
    """From a dict, or from words such as alpha and h=0:1."""
    if isinstance(fit, Mapping):
        return list(fit.items())
    words = (str(each).partition("=") for each in listed(fit))
    return [(name, span) for name, _, span in words]


def _ranges(fit: Any, model: Model, given: Collection[str]) -> dict[str, tuple[float, float]]:
    ranges: dict[str, tuple[float, float]] = {}
    for typed, span in _named_spans(fit):
        name = choice(typed, "parameter", VARIABLES)
        if name in ranges:
            raise InputError(f"{name} is named twice in fit. Keep one.")
        if name in given:
            raise InputError(f"{name} is both set and fitted. Leave out one of the two.")
        if span is None or (isinstance(span, str) and not span.strip()):
            span = RANGES.get(name, "")
        span = span.split(":") if isinstance(span, str) else listed(span)
        if len(span) != 2:
            raise InputError(f"Give the range to search for {name} as its two ends, as in {name}=0:1.")
        low, high = (tidy(number(end, f"The range of {name}")) for end in span)
        if high - low < 1e-6:
            raise InputError(f"The range {quoted(span)} of {name} is empty. Put the smaller end first.")
        for end in (low, high):
            model.check(name, end)
        ranges[name] = low, high
    if not ranges:
        raise InputError("Name at least one parameter to fit, such as h.")
    return ranges
