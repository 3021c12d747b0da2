"""The exact solvers against reference values, closed forms and brute force."""

import itertools
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspirant import InputError
from aspirant.core.axes import Axes
from aspirant.core.commands import declared
from aspirant.strategies import Machine, parse_game, parse_strategy, strategy
from aspirant.strategies.conditions import Conditions
from aspirant.strategies.machines import memory_one_machine
from aspirant.tournaments import payoffs
from aspirant.tournaments.engine.field import Field
from aspirant.tournaments.engine.measuring import Measurement
from aspirant.tournaments.engine.solvers import chains, memory_one, memory_one_compiled, walks
from aspirant.tournaments.engine.sums import Sums
from aspirant.tournaments.options import Play

REFERENCE = pd.read_csv(Path(__file__).parent / "data" / "reference_payoffs.csv")
SOLVED = REFERENCE[REFERENCE["turns"] >= 200]


@declared(saves=False)
def checked_play(*, play: Play):
    return play


def solved(player, opponent, **options):
    """Both sides' payoffs. A learner's self-play cannot be solved, so this asks for the one pair."""
    play = checked_play(**options)
    conditions = [play.conditions(cell) for cell in Axes(play.axes()).cells()][:1]
    question = Sums()
    question.payoff(0, [0, 1], [1, 0])
    field = Field.of([parse_strategy(player), parse_strategy(opponent)], conditions)
    return Measurement(field, question, replace(play.precision, method="exact")).sums.value


@pytest.mark.parametrize(
    "row", list(SOLVED.itertuples(index=False)), ids=lambda row: " ".join(map(str, row[:4]))
)
def test_reference_values(row):
    both = solved(row.player, row.opponent, noise=row.noise, turns=row.turns)
    assert both == pytest.approx([row.payoff, row.opponent_payoff], abs=1e-9, rel=0)


@pytest.mark.parametrize("e", [1e-9, 0.01, 0.1, 0.5])
def test_closed_forms_of_the_long_run(e):
    matrix = payoffs("wsls", "alld", "tft", noise=e, turns="inf").matrix()
    assert matrix.loc["wsls", "wsls"] == pytest.approx(3 - 5 * e + 11 * e**2 - 8 * e**3, abs=1e-12)
    assert matrix.loc["alld", "wsls"] == pytest.approx(3 - 1.5 * e, abs=1e-12)
    assert matrix.loc["tft", "tft"] == pytest.approx(2.25, abs=1e-12)


def test_long_run_of_reducible_and_periodic_chains():
    assert solved("tft", "m1:cc=1,cd=0,dc=1,dd=0,first=0", noise=0, turns="inf") == pytest.approx([2.5, 2.5])
    # The first round decides for ever between mutual cooperation and mutual defection.
    assert solved("grim", "m1:cc=1,cd=0,dc=0,dd=0,first=0.25", noise=0, turns="inf") == pytest.approx(
        [1.5, 1.5]
    )
    assert solved("grudger", "grudger", noise=0.01, turns="inf") == pytest.approx([1.0299, 1.0299])


def test_the_longest_match_is_close_to_the_long_run():
    assert solved("gtft", "wsls", turns=10**8) == pytest.approx(solved("gtft", "wsls", turns="inf"), abs=1e-6)


def test_random_endings_weigh_rounds_not_matches():
    assert solved("alld", "tft", noise=0, prob_end=0.1)[0] == pytest.approx(1.4, abs=1e-10)
    assert solved("alld", "tft", noise=0, prob_end=1)[0] == 5


def brute_force(specs, game, noise, misperception, weights):
    """Follows every pair of states, one round at a time."""
    rules = [parse_strategy(spec).rule(game) for spec in specs]
    states, totals = Counter({(rules[0].start, rules[1].start): 1.0}), np.zeros(2)
    for weight in weights:
        following = Counter()
        for (pair, mass), bits in itertools.product(states.items(), itertools.product((0, 1), repeat=6)):
            intends, slips, misreads = bits[:2], bits[2:4], bits[4:]
            chances = [
                1 - rules[0].chance(pair[0]),
                1 - rules[1].chance(pair[1]),
                noise,
                noise,
                misperception,
                misperception,
            ]
            if chance := mass * np.prod([p if bit else 1 - p for p, bit in zip(chances, bits, strict=True)]):
                does = intends[0] ^ slips[0], intends[1] ^ slips[1]
                totals += (
                    weight * chance * np.array([game[2 * does[0] + does[1]], game[2 * does[1] + does[0]]])
                )
                events = [
                    4 * intends[seat] + 2 * does[seat] + (does[1 - seat] ^ misreads[seat]) for seat in (0, 1)
                ]
                following[tuple(rules[seat].after(pair[seat], events[seat], None) for seat in (0, 1))] += (
                    chance
                )
        states = following
    return totals / sum(weights)


@given(
    st.sampled_from(
        ["al:s=1.5", "al:s=2.75,errors=noticed", "al:s=0,errors=ignored", "dl:s=1", "ctft", "pavlov-kraines"]
    ),
    st.sampled_from(["tft", "ctft", "grudger", "gtft", "pavlov-kraines:n=9"]),
    st.sampled_from(["standard", "kraines", "zaragoza"]),
    st.sampled_from([0, 0.03, 0.5]),
    st.sampled_from([0, 0.1]),
    st.integers(1, 6),
)
def test_solvers_agree_with_brute_force(player, opponent, game, noise, misperception, turns):
    expected = brute_force((player, opponent), parse_game(game), noise, misperception, np.ones(turns))
    both = solved(player, opponent, game=game, noise=noise, misperception=misperception, turns=turns)
    assert both == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    "length", [{"turns": 1000}, {"turns": 1234}, {"prob_end": 0.02}, {"prob_end": 0.001}]
)
def test_a_bounded_counter_equals_its_machine(length):
    """DL with s above every payoff flips its intention each round, which is a machine of two states."""
    flipper = strategy(
        lambda game: Machine.define(start=0, cooperate=float, after=lambda state, _: 1 - state)
    )
    assert solved("dl:s=6", "gtft", noise=0.03, **length) == pytest.approx(
        solved(flipper, "gtft", noise=0.03, **length), abs=1e-9
    )


def test_stepping_and_squaring_agree(monkeypatch):
    pair = "pavlov-kraines:n=12", "pavlov-kraines:n=9,k=0,shift=1"
    squared = solved(*pair, turns=300), solved(*pair, prob_end=0.1)
    monkeypatch.setattr(chains, "_DENSE_STATES", 0)
    assert np.array([solved(*pair, turns=300), solved(*pair, prob_end=0.1)]) == pytest.approx(
        np.array(squared), abs=1e-11
    )


@pytest.mark.parametrize(
    ("pair", "options", "message"),
    [
        (("al", "ewan"), {}, "al:s=2.7 against ewan|ewan against al"),
        (("ewan", "tft"), {}, "method auto"),
        (("al:s=3.14159265", "tft"), {}, "few decimals"),
        (("al", "tft"), {"turns": "inf", "method": "auto"}, "long run"),
    ],
)
def test_exact_refuses_what_it_cannot_solve(pair, options, message):
    with pytest.raises(InputError, match=message):
        solved(*pair, **options)


@given(
    st.lists(st.tuples(*[st.sampled_from([0, 0.3, 0.9, 1])] * 5), min_size=2, max_size=2),
    st.sampled_from([0, 1e-9, 0.07]),
    st.sampled_from([0, 0.2]),
    st.sampled_from([(7, 0), (math.inf, 0), (math.inf, 0.1)]),
)
def test_the_short_cut_for_memory_one_agrees_with_the_joint_chain(vectors, noise, misperception, length):
    machines = [memory_one_machine(*vector).simplest() for vector in vectors]
    task = machines, np.array([[0, 1]]), Conditions(parse_game("standard"), noise, *length, misperception)
    assert all(machine.is_memory_one for machine in machines)
    vectors = np.array([machine.vector for machine in machines])
    found = memory_one.solve(vectors, task[1], memory_one.packed(task[2:]), np.zeros(1, int))
    assert found == pytest.approx(chains.solve(*task), abs=1e-12)


@pytest.mark.parametrize("noise", [0.01, 0.1])
@pytest.mark.parametrize("specs", [("al:s=0.8", "grim"), ("al:s=2.7", "wsls"), ("al:s=2.5", "tft")])
def test_a_rough_walk_is_within_its_bound_of_the_exact_one(specs, noise):
    rules = [parse_strategy(each).rule().simplest() for each in specs]
    conditions = Conditions(noise=noise, turns=3000)
    exact = walks.solve(*rules, conditions, 1e10)
    assert walks.solve(*rules, conditions, 1e10, error=1e-6) == pytest.approx(exact, abs=1e-6, rel=0)


@given(
    st.lists(
        st.lists(st.sampled_from([0, 1]) | st.floats(0, 1), min_size=5, max_size=5), min_size=1, max_size=4
    ),
    st.sampled_from([0, 1e-9, 0.1]),
    st.sampled_from([0, 0.05]),
)
def test_memory_one_pairs_have_the_same_digits_in_python_numpy_and_numba(vectors, noise, misperception):
    endless = Conditions(noise=noise, misperception=misperception, turns=math.inf)
    conditions = memory_one.packed([endless, endless._replace(prob_end=0.01)])
    cell, *seats = np.indices((2, len(vectors), len(vectors))).reshape(3, -1)
    arguments = np.array(vectors, float), np.column_stack(seats), conditions, cell
    expected = memory_one.solve(*arguments)
    assert np.array_equal(memory_one.solve_endless(*arguments), expected)
    assert np.array_equal(memory_one_compiled.solve(*arguments), expected)
