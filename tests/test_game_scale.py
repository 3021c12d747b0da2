"""Results are invariant under a positive affine map of the payoffs, or the game is rejected."""

import pytest

from aspirant import InputError
from aspirant.analysis import ess
from aspirant.strategies import Learner, parse_game, parse_strategy
from aspirant.strategies.games import GAMES
from aspirant.strategies.rules import ROUNDS
from aspirant.tournaments import network, payoffs

STANDARD = GAMES["standard"]
TRANSFORMS = [(1e-9, 0), (1e-10, 1e-6), (1e-5, 1), (1 / 3, 0), (1, 999_990), (1e5, -7)]
OPTIONS = {"turns": 200, "noise": 0.1, "seed": 1, "workers": 1}


def transform_game(scale, offset):
    return {letter: scale * payoff + offset for letter, payoff in STANDARD._asdict().items()}


def compute_cooperation(spec, scale=1, offset=0):
    spec = spec.format(s=2.7 * scale + offset, tie=3 * scale + offset, scale=scale)
    table = payoffs(spec, "tft", game=transform_game(scale, offset), repetitions=256, **OPTIONS).table
    return table.loc[(table["player"] != "tft") & (table["opponent"] == "tft"), "cooperation"].item()


@pytest.mark.parametrize(("scale", "offset"), TRANSFORMS)
@pytest.mark.parametrize(
    "spec", ["dl:s={s}", "dl:s={tie}", "satisficer:s={s},habit=0", "gtft", "bush-mosteller:s={s}"]
)
def test_cooperation_is_invariant(spec, scale, offset):
    assert compute_cooperation(spec, scale, offset) == pytest.approx(compute_cooperation(spec), abs=1e-9)


@pytest.mark.parametrize(("scale", "offset"), [*TRANSFORMS, (1e-200, 0), (7e100, 0)])
@pytest.mark.parametrize("start", [0, -0.6, -0.5, -1e-11])
def test_a_threshold_learner_is_invariant(start, scale, offset):
    def define_learner(scale, offset):
        def compute_step(round_):
            return (scale * STANDARD.payoff(round_.outcome) + offset) - (scale * 2.7 + offset)

        return Learner.define(start=start * scale, add=compute_step)

    learner = define_learner(scale, offset)
    assert learner == define_learner(1, 0)
    assert learner.shown(learner.start) == pytest.approx(start * scale, abs=1e-9 * scale)
    assert (learner.start < 0) == (start < 0)


def test_a_step_is_never_rounded_to_zero():
    with pytest.raises(InputError, match="step -1e-11 would be rounded to 0"):
        Learner.define(start=0, add=lambda round_: 1 if round_ == ROUNDS[0] else -1e-11)
    assert parse_strategy("dl:s=3.00000000001").rule() == parse_strategy("dl:s=4").rule()


def test_the_analog_learner_is_invariant_under_an_offset():
    assert compute_cooperation("al:s={s}", 1, 999_990) == pytest.approx(0.574, abs=5e-4)


@pytest.mark.parametrize(
    ("spec", "scale", "offset", "message"),
    [
        ("al:s={s}", 1e-9, 0, "h starts at -1/2 in any game"),
        ("dl:s={s}", 1e-14, 0, "payoffs span 5e-14"),
        ("dl:s={s}", 1e-8, 1000, "payoffs span 5e-08"),
        ("wsls", 1e-16, 0, "would be rounded to 0"),
        ("wsls", 1e-9, 1e5, "would be rounded to 100000"),
    ],
)
def test_a_game_that_cannot_be_resolved_is_rejected(spec, scale, offset, message):
    with pytest.raises(InputError, match=message):
        compute_cooperation(spec, scale, offset)


@pytest.mark.parametrize(("scale", "offset"), TRANSFORMS)
def test_verdicts_are_invariant(scale, offset):
    def compute_verdicts(game):
        return (
            ess("wsls", against=["allc", "alld", "tft", "grim"], game=game, **OPTIONS)
            .table["verdict"]
            .tolist()
        )

    assert compute_verdicts(transform_game(scale, offset)) == compute_verdicts(STANDARD)


def test_a_step_in_the_aspiration_has_no_cancellation_error():
    assert parse_game(transform_game(1, 999_990)).scale_step(0.05) == 0.05


def test_a_tiny_drive_is_resolved_in_the_histogram():
    table = network(topology="cycle:10", game=transform_game(1e-11, 0), runs=4, seed=1).details[
        "distributions"
    ]
    assert table.loc[table["quantity"] == "individual", "left"].abs().max() < 1e-9
