"""The built-in strategies that are finite machines."""

from ..core import limits
from ..core.inputs import InputError, number, whole
from .families import built_in
from .games import Game
from .rules import Machine, Round

_NOWAK = "Nowak and Sigmund (1993)"
_VECTOR = ("cc", "cd", "dc", "dd")

_LAST_OUTCOME = Machine.define(start="first", cooperate=lambda _: 0, after=lambda _, round_: round_.outcome)


def memory_one_machine(cc: float, cd: float, dc: float, dd: float, first: float = 1) -> Machine:
    chances = {"first": first, "cc": cc, "cd": cd, "dc": dc, "dd": dd}
    cooperation = tuple(number(chance, name, 0, 1) for name, chance in chances.items())
    return Machine(cooperation, _LAST_OUTCOME.transitions, _LAST_OUTCOME.names)


@built_in("allc", "AllC", "classic")
def always_cooperate(game: Game) -> Machine:
    """All-C: always cooperates."""
    return memory_one_machine(1, 1, 1, 1)


@built_in("alld", "AllD", "classic")
def always_defect(game: Game) -> Machine:
    """All-D: always defects."""
    return memory_one_machine(0, 0, 0, 0, first=0)


@built_in("tft", "TitForTat", "Rapoport, in Axelrod (1980)")
def tit_for_tat(game: Game) -> Machine:
    """Tit for tat: copies the other's last move."""
    return memory_one_machine(1, 0, 1, 0)


@built_in("gtft", "GenerousTitForTat", "Nowak and Sigmund (1992)", sweep="p=0:1:0.02")
def generous_tit_for_tat(game: Game, p: float | None = None) -> Machine:
    """Generous tit for tat: forgives a D with chance p, by default the most that the game makes safe."""
    if p is None:
        R, S, T, P = game
        if R <= S or T <= P:
            raise InputError(
                "its generosity is defined only where R > S and T > P. Give it, as in gtft:p=0.3."
            )
        p = min(max(min(1 - (T - R) / (R - S), (R - P) / (T - P)), 0), 1)
    return memory_one_machine(1, number(p, "p", 0, 1), 1, p)


@built_in("ctft", "ContriteTitForTat", "Sugden (1986); Boerlijst, Nowak and Sigmund (1997)", state="standing")
def contrite_tit_for_tat(game: Game) -> Machine:
    """Contrite tit for tat: defects only while it is in good standing and the other is not.

    C earns good standing, and so does a D by a good player against a bad one. Any other D loses it.
    """

    def standing(move: str, mine: str, theirs: str) -> str:
        return "good" if move == "C" or (mine, theirs) == ("good", "bad") else "bad"

    def after(state: str, round_: Round) -> str:
        mine, theirs = state.split("/")
        return f"{standing(round_.own, mine, theirs)}/{standing(round_.other, theirs, mine)}"

    return Machine.define(start="good/good", cooperate=lambda state: state != "good/bad", after=after)


@built_in("grim", "Grim", _NOWAK)
def grim(game: Game) -> Machine:
    """GRIM: cooperates only after mutual cooperation, so its own slip ends it too."""
    return memory_one_machine(1, 0, 0, 0)


@built_in("grudger", "Grudger", "Friedman (1971)")
def grudger(game: Game) -> Machine:
    """Grudger: defects for ever after the other's first D, and ignores its own slips."""
    return Machine.define(
        start="content",
        cooperate=lambda state: state == "content",
        after=lambda state, round_: "wronged" if round_.other == "D" else state,
    )


@built_in("wsls", "WinStayLoseShift", _NOWAK, aliases=("pavlov-nowak", "NowakPavlov"))
def win_stay_lose_shift(game: Game) -> Machine:
    """Win-stay, lose-shift, Nowak and Sigmund's Pavlov: cooperates after CC and DD."""
    return memory_one_machine(1, 0, 0, 1)


@built_in("pavlov-like", "PavlovLike", f"{_NOWAK}; vector second-hand")
def pavlov_like(game: Game) -> Machine:
    """Pavlov-like: the stochastic relative of win-stay, lose-shift, (0.999, 0.001, 0.007, 0.946)."""
    return memory_one_machine(0.999, 0.001, 0.007, 0.946)


@built_in("pavlov-generous", "GenerousPavlov", "Wu and Axelrod (1995); vector second-hand")
def generous_pavlov(game: Game) -> Machine:
    """Generous Pavlov: win-stay, lose-shift that cooperates one time in ten when it would defect."""
    return memory_one_machine(1, 0.1, 0.1, 1)


@built_in(
    "pavlov-kraines",
    "KrainesPavlov",
    "Kraines and Kraines (1989); rule inferred",
    shown=("n",),
    sweep="n=1:12:1",
    state="j",
)
def kraines_pavlov(game: Game, n: int = 4, k: int | None = None, shift: int = 2) -> Machine:
    """Kraines' Pavlov: P(C) = j/n, with j up by 1 after CC or DD and down by shift otherwise.

    j starts at k (default n) and stays in 0..n.
    """
    whole(n, "n", 1, limits.MACHINE_STATES - 1)
    whole(shift, "shift", 0, limits.MACHINE_STATES)
    return Machine.define(
        start=n if k is None else whole(k, "k", 0, n),
        cooperate=lambda j: j / n,
        after=lambda j, round_: min(j + 1, n) if round_.own == round_.other else max(j - shift, 0),
    )


@built_in("m1", "MemoryOne", _NOWAK, aliases=("memory-one",), shown=(*_VECTOR, "first"))
def memory_one(
    game: Game, cc: float = 1, cd: float = 0, dc: float = 0, dd: float = 1, first: float = 1
) -> Machine:
    """Any memory-one strategy: P(C) after CC, CD, DC and DD (own move first), and in the first round."""
    return memory_one_machine(cc, cd, dc, dd, first)


_VECTOR_NAMES = {
    (1, 1, 1, 1, 1): "All-C",
    (0, 0, 0, 0, 0): "All-D",
    (1, 0, 1, 0, 1): "TFT",
    (1, 0, 1, 0, 0): "suspicious TFT",
    (1, 0, 0, 1, 1): "WSLS",
    (1, 0, 0, 1, 0): "suspicious WSLS",
    (1, 0, 0, 0, 1): "GRIM",
    (0, 0, 1, 1, 1): "alternator",
    (0, 1, 0, 1, 1): "anti-TFT",
    (0, 1, 0, 1, 0): "bully",
    (1, 0, 1, 1, 1): "firm but fair",
}
# What a reader is shown in place of these specs.
WELL_KNOWN = {
    memory_one.label(dict(zip(memory_one.parameters, vector, strict=True))): name
    for vector, name in _VECTOR_NAMES.items()
}
