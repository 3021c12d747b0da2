"""Specs, games and tables, none of which need axelrod."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspirant import InputError
from aspirant.strategies import Game, Learner, Machine, catalogue, parse_game, parse_strategy, strategy
from aspirant.strategies.rules import ROUNDS, Round
from aspirant.tournaments import match, payoffs

SPECS = catalogue().table["spec"].tolist()


def table_of(spec, game="standard"):
    return parse_strategy(spec).rule(parse_game(game)).simplest()


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        (" TFT ", "tft"),
        ("AL : S = 2.70", "al:s=2.7"),
        ("al", "al:s=2.7"),
        ("al:s=2.7000000000000002", "al:s=2.7"),
        ("dl:errors=Noticed,s=2", "dl:s=2,errors=noticed"),
        ("Pavlov Kraines:n=4", "pavlov-kraines:n=4"),
        ("pavlov-nowak", "wsls"),
        ("All-D", "alld"),
        ("ewan:h=0.5,alpha=0.21", "ewan:h=0.5"),
        ("m1:cc=1,cd=0,dc=0,dd=1,first=1", "m1:cc=1,cd=0,dc=0,dd=1,first=1"),
        *((spec, spec) for spec in SPECS),
    ],
)
def test_canonical_specs_parse_back(typed, canonical):
    assert parse_strategy(typed).spec == canonical
    assert table_of(canonical) == table_of(typed)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("pavlov", "wsls.*pavlov-kraines"),
        ("grimm", "Did you mean grim?"),
        ("al:t=2", "Unknown parameter of al"),
        ("al:s=2,7", "decimal points"),
        ("al:s=nan", "finite"),
        ("al:s=1,S=2", "twice"),
        ("al:a=0", "above 0"),
        ("al:errors=seen", "unnoticed, noticed, ignored"),
        ("pavlov-kraines:n=2.5", "whole"),
        ("pavlov-kraines:n=3,k=4", "k must be from 0 to 3"),
        ("m1:cc=2", "cc must be from 0 to 1"),
        ("ewan:p0=1", "between 0 and 1"),
        ("tft:p=1", "Unknown parameter"),
        ("missing.py:Mine", "Cannot read missing.py"),
    ],
)
def test_bad_specs_name_the_cause(spec, message):
    with pytest.raises(InputError, match=message):
        table_of(spec)


def test_games_go_by_name_or_letter():
    assert parse_game("p=1, t=5, r=3, s=0") == parse_game("Standard") == Game(R=3, S=0, T=5, P=1)
    assert parse_game("donation:b=4,c=1.5") == Game(R=2.5, S=-1.5, T=4, P=0)
    assert parse_game("kraines") == Game(R=1, S=-2, T=2, P=-1)
    for by_position in ("3,0,5,1", (3, 0, 5, 1)):
        with pytest.raises(InputError, match="position"):
            parse_game(by_position)
    with pytest.raises(InputError, match="lacks T and P"):
        parse_game("R=3,S=0")


@pytest.mark.parametrize(("errors", "h"), [("unnoticed", -0.8), ("noticed", -0.2), ("ignored", -2.8)])
def test_a_slip_under_each_reading(errors, h):
    rule = parse_strategy(f"al:s=2.7,errors={errors}").rule()
    assert rule.shown(rule.start) == -0.5
    assert rule.shown(rule.after(rule.start, ROUNDS.index(Round("D", "C", "C")), None)) == h


def test_the_rate_cancels():
    fast, slow = (match(f"al:s=2.7,a={a}", "tft", noise=0.1, turns=3000, seed=3).table for a in (1, 0.1))
    assert (fast["player_state"] == 0).any(), "h must land on 0 for rounding to matter"
    assert fast["player_intended"].equals(slow["player_intended"])
    assert np.allclose(fast["player_state"], 10 * slow["player_state"])


def test_any_aspiration_works_to_nine_decimals():
    for s in np.arange(0.5, 3.5, 0.05):
        assert table_of(f"al:s={float(s)!r}") == table_of(f"al:s={s:.2f}")
    assert table_of(f"al:s={math.pi}") == table_of("al:s=3.141592654") != table_of("al:s=3.141592655")


def test_digital_learner_has_a_rule_for_each_range_and_boundary():
    assert len({parse_strategy(f"dl:s={s / 4}").rule() for s in range(-2, 23)}) == 5 + 4


def test_equal_behaviour_gives_equal_tables():
    assert table_of("pavlov-kraines:n=1") == table_of("wsls") == table_of("m1") != table_of("tft")
    assert table_of("al:s=-1") == table_of("alld")
    assert table_of("grim") != table_of("grudger")


def test_generosity_comes_from_the_game():
    assert table_of("gtft").cooperation == pytest.approx((1, 1 / 3))
    assert table_of("gtft", "donation:b=4,c=1").cooperation == pytest.approx((1, 0.75))


def test_bush_mosteller_follows_its_formula():
    rows = match("bush-mosteller", "gtft", noise=0.1, turns=60, seed=1).table
    chance = 0.5
    for row in rows.itertuples():
        assert row.player_state == pytest.approx(chance, abs=1e-11)
        x, q = (row.player_payoff - 2) / 3, chance if row.player_intended == "C" else 1 - chance
        q += 0.5 * x * (1 - q if x >= 0 else q)
        chance = q if row.player_intended == "C" else 1 - q


def test_contrite_tft_repairs_slips_but_not_misreadings():
    def own(spec, **errors):
        return payoffs(spec, turns="inf", **errors).table["payoff"].item()

    assert own("tft", noise=0.01) == pytest.approx(2.25)
    assert own("ctft", noise=0.01) > 2.97
    assert own("ctft", noise=0, misperception=0.01) < 2.7


@given(st.data())
def test_minimising_a_machine_keeps_its_behaviour(data):
    size = data.draw(st.integers(1, 6))
    chances = data.draw(st.lists(st.sampled_from([0, 0.5, 1]), min_size=size, max_size=size))
    targets = data.draw(st.lists(st.integers(0, size - 1), min_size=8 * size, max_size=8 * size))
    machine = Machine.define(
        start=0,
        cooperate=chances.__getitem__,
        after=lambda state, round_: targets[8 * state + ROUNDS.index(round_)],
    )
    smallest, state, small_state = machine.simplest(), 0, 0
    assert smallest.simplest() == smallest
    for outcome, draw in data.draw(
        st.lists(st.tuples(st.integers(0, 3), st.floats(0, 0.99)), min_size=30, max_size=30)
    ):
        assert machine.chance(state) == smallest.chance(small_state)
        event = 4 * (draw >= machine.chance(state)) + outcome
        state, small_state = machine.after(state, event, None), smallest.after(small_state, event, None)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda game: Machine.define(start=0, cooperate=lambda n: 1, after=lambda n, _: n + 1),
            "1,024 states",
        ),
        (lambda game: Machine.define(start=0, cooperate=lambda n: 2, after=lambda n, _: 0), "from 0 to 1"),
        (
            lambda game: Machine.define(start=0, cooperate=lambda n: 1, after=lambda n, _: {0: 0.4}),
            "add up to 1",
        ),
        (lambda game: Learner.define(start=0, add=lambda _: 1, keep=2), "keep must be"),
        (lambda game: 1 / 0, "ZeroDivisionError"),
        (lambda game: None, "must return"),
    ],
)
def test_faulty_definitions_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        payoffs(strategy(build))
