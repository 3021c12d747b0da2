"""What the results of the network commands share: their conditions in words."""

from collections.abc import Collection

from ...core.inputs import written
from ...core.wording import joined, percent, sentence
from ...strategies.games import DONATION, Game
from ...strategies.learners import ewan
from ..graphs.graph import notes_in
from ..results import Outcome


class OnNetworks(Outcome):
    """`details["networks"]` describes each topology."""

    @property
    def topologies(self) -> list[str]:
        return self.details["networks"]["topology"].tolist()

    @property
    def unsettled(self) -> Collection[str]:
        """The quantities that have no one value."""
        return [axis.quantity for axis in self.axes if axis.typed]

    @property
    def varied_payoffs(self) -> list[str]:
        return [name for name in self.unsettled if name in (*Game._fields, *DONATION)]

    @property
    def caption(self) -> str:
        runs = self.settings["runs"]
        if runs == 1:
            return joined(
                self.conditions,
                "One run, which cannot show how runs differ: intervals span all that is possible.",
            )
        return joined(self.conditions, f"Means of {runs:,} runs, with {self.level} intervals.")

    @property
    def conditions(self) -> str:
        settings = self.settings
        networks = self.details["networks"]
        sizes = " or ".join(f"{size:,}" for size in networks["agents"].unique())
        fixed = [
            f"{name}={written(settings[name])}"
            for name in ewan.parameters
            if name not in (*self.unsettled, "neighbours")
        ]
        scale = "neighbours" if "neighbours" in self.unsettled else written(settings["neighbours"])
        observed = "the number" if settings["observed"] == "count" else f"{scale} × the share"
        parts = [
            f"{sizes} EWAN agents ({', '.join(fixed)})" if fixed else f"{sizes} EWAN agents",
            self.game_in_words,
            f"O is {observed} of cooperating neighbours",
            f"{percent(settings['misperception'])} misperception" if settings.get("misperception") else "",
        ]
        return joined(sentence(parts), *notes_in(networks), self.approximation)
