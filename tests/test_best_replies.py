"""Best replies. Each comparison with play allows five standard errors, a false alarm about once in a million."""

import functools
import itertools
import math
import re
from concurrent.futures import CancelledError
from fractions import Fraction
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aspirant
from aspirant import InputError
from aspirant.analysis import best_invader, ess, invasion
from aspirant.strategies import Learner, Machine, parse_strategy, reply, strategy
from aspirant.strategies.conditions import Conditions
from aspirant.strategies.games import Game
from aspirant.strategies.replies import best, induction, rare_events
from aspirant.strategies.replies.best import best_reply
from aspirant.tournaments import match, payoffs
from aspirant.tournaments.engine.sums import Precision

REFERENCE = pd.read_csv(Path(__file__).parent / "data" / "best_replies.csv")


def by_recursion(rule, conditions):
    """The most that can be earned with the resident's state in sight, with no window and no shortcut."""
    noise, game = conditions.noise, conditions.game

    @functools.cache
    def value(state, left):
        if not left:
            return 0
        chance = rule.chance(state)
        worth = [0, 0]
        for mine, meant, own_slip, slip in itertools.product((0, 1), repeat=4):
            odds = (1 - chance if meant else chance) * math.prod(
                noise if x else 1 - noise for x in (own_slip, slip)
            )
            if odds:
                played, answered = mine ^ own_slip, meant ^ slip
                following = rule.after(state, 4 * meant + 2 * answered + played, 0)
                payoff = game.payoff("CD"[played] + "CD"[answered])
                worth[mine] += odds * (payoff + conditions.discount * value(following, left - 1))
        return max(worth)

    rounds = conditions.rounds(1e-12)
    return value(rule.start, rounds) / sum(conditions.discount**turn for turn in range(rounds))


def row_of_all(result, place=0):
    return list(result.table[result.table["mutant"] == "all"].itertuples())[place]


@pytest.mark.parametrize(
    "row", list(REFERENCE.itertuples()), ids=lambda row: f"{row.resident}-{row.noise}-{row.turns}"
)
def test_the_reference_values(row):
    found = best_reply(parse_strategy(row.resident).rule(), Conditions(noise=row.noise, turns=row.turns))
    assert found.low == found.high == pytest.approx(row.best_payoff, abs=2e-9)


@pytest.mark.parametrize(("resident", "payoff"), [("wsls", 2.985000), ("tft", 2.960402), ("gtft", 2.981733)])
def test_the_long_run(resident, payoff):
    row = row_of_all(ess(resident, against="all", noise=0.01, turns="inf"))
    assert (row.best_payoff, row.verdict, row.method) == (pytest.approx(payoff, abs=5e-7), "invades", "exact")
    played = payoffs(row.best_mutant, resident, noise=0.01, turns="inf").matrix().iloc[0, 1]
    assert played == pytest.approx(row.best_payoff, abs=1e-9)


@pytest.mark.parametrize("resident", ["grim", "alld"])
def test_nothing_beats_grim_or_alld_in_the_long_run(resident):
    assert set(ess(resident, against="all", turns="inf").table["verdict"]) == {"unbeaten"}


GAMES = st.builds(Game, *[st.integers(-3, 6)] * 4)
LENGTHS = st.sampled_from([{"turns": 1}, {"turns": 7}, {"turns": 125}, {"turns": math.inf, "prob_end": 0.3}])
NOISES = st.sampled_from([0, 0.01, 0.2])


@given(st.lists(st.integers(-4, 4), min_size=8, max_size=8), st.integers(-9, 9), GAMES, NOISES, LENGTHS)
def test_the_bounds_hold_for_any_counter(steps, start, game, noise, length):
    counter = Learner(start, (1,) * 8, tuple(steps))
    conditions = Conditions(game, noise, **length)
    found, true = best_reply(counter, conditions), by_recursion(counter, conditions)
    assert found.low - 1e-8 <= true <= found.high + 1e-8
    assert found.high - found.low < 1e-8


@pytest.mark.parametrize("resident", ["al:s=2.5", "al:s=0.5", "dl:s=2", "al:s=3.5"])
def test_a_window_that_is_too_narrow_still_gives_true_bounds(resident, monkeypatch):
    from aspirant.strategies.replies import to_counters

    monkeypatch.setattr(to_counters, "_FIRST_WIDTH", 1)
    monkeypatch.setattr(to_counters, "NEGLIGIBLE", 1)
    rule, conditions = parse_strategy(resident).rule(), Conditions(noise=0.1, turns=100)
    found = best_reply(rule, conditions)
    assert found.low < by_recursion(rule, conditions) < found.high


@st.composite
def machines(draw):
    size = draw(st.integers(1, 4))
    chances = draw(st.lists(st.sampled_from([0, 1, 0.3]), min_size=size, max_size=size))
    table = draw(st.lists(st.integers(0, size - 1), min_size=4 * size, max_size=4 * size))
    outcomes = ["CC", "CD", "DC", "DD"]
    return Machine.define(
        start=0,
        cooperate=chances.__getitem__,
        after=lambda state, r: table[4 * state + outcomes.index(r.outcome)],
    )


@given(machines(), GAMES, NOISES, LENGTHS)
def test_any_machine(machine, game, noise, length):
    conditions = Conditions(game, noise, **length)
    assert best_reply(machine, conditions).low == pytest.approx(by_recursion(machine, conditions), abs=1e-8)


@given(machines(), GAMES, NOISES)
def test_in_the_long_run_no_way_of_choosing_by_state_does_better(machine, game, noise):
    def follower(moves):
        def after(state, r):
            return machine.after(state, 2 * (r.other == "D") + (r.own == "D"), 0)

        return strategy(lambda game: Machine.define(start=0, cooperate=moves.__getitem__, after=after))

    followers = [follower(moves) for moves in itertools.product((0, 1), repeat=len(machine.cooperation))]
    table = ess(
        strategy(lambda game: machine), against=followers, game=game._asdict(), noise=noise, turns="inf"
    ).table
    found = best_reply(machine, Conditions(game, noise, math.inf))
    assert found.low == pytest.approx((table["advantage"] + table["resident_payoff"]).max(), abs=1e-8)


def by_fractions(machine, game, noise, prob_end):
    """The best of all ways of choosing by state, with no rounding."""
    size = len(machine.cooperation)

    def mean_payoff(moves):
        rows = np.eye(size, size + 1, dtype=object) * Fraction(1)
        for state, meant, own_slip, slip in itertools.product(range(size), (0, 1), (0, 1), (0, 1)):
            odds = abs(meant - Fraction(machine.chance(state)))
            odds *= math.prod(noise if each else 1 - noise for each in (own_slip, slip))
            played, answered = moves[state] ^ own_slip, meant ^ slip
            rows[state, machine.after(state, 4 * meant + 2 * answered + played, 0)] -= (1 - prob_end) * odds
            rows[state, -1] += odds * Fraction(game.payoff("CD"[played] + "CD"[answered]))
        for state in range(size - 1, 0, -1):
            rows[:state] -= np.outer(rows[:state, state] / rows[state, state], rows[state])
        return prob_end * rows[0, -1] / rows[0, 0]

    return float(max(map(mean_payoff, itertools.product((0, 1), repeat=size))))


@given(machines(), GAMES, st.sampled_from([0, 1e-12, 1e-9, 1e-4]), st.sampled_from([0, 3e-7]))
def test_rare_errors_and_rare_endings_are_not_lost_in_rounding(machine, game, noise, prob_end):
    found = best_reply(machine, Conditions(game, noise, math.inf, prob_end))
    true = by_fractions(machine, game, Fraction(noise), Fraction(prob_end) or Fraction(1, 10**130))
    assert found.low == found.high == pytest.approx(true, abs=1e-10)


@given(machines(), GAMES, st.sampled_from([0, 1e-12, 0.01]), st.sampled_from([0, 3e-7, 0.3]))
def test_the_solver_for_large_machines_gives_true_bounds_or_none(machine, game, noise, prob_end):
    conditions = Conditions(game, noise, math.inf, prob_end)
    true = best_reply(machine, conditions).low
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rare_events, "_MOST_WORK", 0)
        patch.setattr(best, "_OPERATIONS", 1e7)
        found = best_reply(machine, conditions)
    assert true <= found.high + 2e-9
    assert found.low - 2e-9 <= true or (found.obstacle, noise) == (best.TOO_LARGE, 1e-12)


def test_nothing_beats_grim_however_rare_errors_are():
    row = row_of_all(ess("grim", against="all", noise=1e-9, turns="inf"))
    assert (row.verdict, row.advantage, row.high) == ("unbeaten", 0, 0)


@pytest.mark.parametrize(
    ("resident", "length"),
    [
        ("al:s=2.7", {"turns": 300}),
        ("al:s=1.5", {"turns": 3000}),
        ("al:s=0.5", {"turns": 1000}),
        ("al:s=2.5,errors=noticed", {"prob_end": 0.02}),
        ("pavlov-kraines", {"turns": 10}),
        ("ctft", {"turns": 500}),
    ],
)
def test_playing_the_reply_earns_its_value(resident, length):
    row = row_of_all(ess(resident, against="all", noise=0.05, seed=1, tolerance=0.1, **length))
    table = payoffs(row.best_mutant, resident, noise=0.05, repetitions=4096, seed=2, **length).table
    assert abs(table["payoff"][1] - row.best_payoff) < 5 * table["stderr"][1]


@pytest.mark.parametrize("resident", ["al:s=2.7", "dl:s=2", "wsls", "grudger"])
def test_without_errors_one_match_earns_it_here_and_in_axelrod(resident):
    from aspirant.strategies.library import axelrod

    value = best_reply(parse_strategy(resident).rule(), Conditions(turns=400)).low
    assert match(f"reply:{resident}", resident, turns=400).table["player_payoff"].mean() == pytest.approx(
        value
    )
    assert payoffs(reply(resident), resident, turns=400, noise=0).matrix().iloc[0, 1] == pytest.approx(value)
    theirs = axelrod.Match([reply(resident).player(), parse_strategy(resident).player()], turns=400)
    theirs.play()
    assert theirs.final_score_per_turn()[0] == pytest.approx(value)


def test_a_reply_is_solved_for_each_cell():
    table = payoffs("reply:tft", "tft", noise=0, vary={"turns": [10, 100]}).table
    assert table.query("player == 'reply:tft' and opponent == 'tft'")["payoff"].tolist() == pytest.approx(
        [3.2, 3.02]
    )


def test_a_gain_in_the_last_round_is_not_called_lasting():
    result = ess("tft", against="all", noise=0, turns=100)
    row = row_of_all(result)
    assert (row.verdict, row.advantage) == ("invades", pytest.approx(0.02))
    assert row.lasting_advantage == pytest.approx(0, abs=1e-9)
    assert "does not last" in result.summary()
    assert "departs from that in the last round" in result.summary()


def test_the_gain_against_the_analog_learner_lasts():
    result = ess("al", against="all", noise=0.01, seed=1)
    row = row_of_all(result)
    assert row.low <= 3.1814854009 - 2.989108625 <= row.high
    assert row.lasting_low > 0.19
    assert "The gain lasts" in result.summary()
    assert "defects while h is below 0 or above" in result.summary()


def test_a_lasting_gain_is_claimed_only_for_the_matches_that_were_solved():
    # This one's patience runs out in round 3,001, and the gain with it.
    patient = strategy(lambda game: Learner.define(start=3000, add=lambda r: -(r.other == "D")))
    summary = ess(patient, against="all", noise=0, turns=200).summary()
    assert "from 1,000 rounds to 2,000: each further round adds +2." in summary
    summary = ess("tft", against="all", noise=1e-9, turns=200).summary()
    assert "In the long run there is a lasting gain, of +0.75." in summary


def test_a_longer_match_beyond_the_solver_leaves_the_lasting_gain_unknown(monkeypatch):
    monkeypatch.setattr(best, "_OPERATIONS", 1e5)
    result = ess("al", against="all", noise=0, turns=10)
    assert math.isnan(row_of_all(result).lasting_advantage)
    assert "Whether the gain lasts is not known" in result.summary()


def test_a_sampled_resident_never_earns_more_than_its_best_reply():
    row = row_of_all(ess("alld", against="all", noise=0.05, turns=20, method="simulate", seed=1))
    assert row.low == 0 < row.stderr


def test_refined_values_are_in_the_summary():
    result = ess("wsls", against="all", vary="T=4:5:0.5", noise=0.01, turns="inf", refine=True)
    assert "Some strategy invades: T = 4.95 to 5" in result.summary()
    assert "itself: T = 4 to 4.9\n" in result.summary()


def test_a_tiny_game_keeps_its_digits():
    result = ess("tft", against="all", noise=0, turns=10, game="R=3e-8,S=0,T=5e-8,P=1e-8")
    assert "can earn is 3.200000e-08" in result.summary()


def test_a_reply_names_the_states_as_its_resident_does():
    table = match("reply:tft", "tft", prob_end=0.01, seed=1).table
    assert set(table["player_state"]) == {"first", "CC"}


@strategy
def moody(game):
    """A defection angers it half of the time, which the other cannot see until it acts."""

    def after(state, round):
        return {"calm": 0.5, "angry": 0.5} if round.other == "D" else "calm"

    return Machine.define(start="calm", cooperate={"calm": 0.9, "angry": 0.1}.get, after=after)


def test_printed_bounds_are_rounded_outwards():
    result = ess(moody, against="all", noise=0, turns="inf")
    row = row_of_all(result)
    least, most = map(float, re.search(r"at least (\S+)\).*more than (\S+)\.", result.summary()).groups())
    assert row.low - 0.01 < least <= row.low
    assert row.high <= most < row.high + 0.01


@pytest.mark.parametrize("length", [{"turns": 10**6}, {"turns": math.inf, "prob_end": 1e-5}])
def test_a_hunt_plays_short_matches(length, monkeypatch):
    monkeypatch.setattr(best_invader, "_HUNTING_ROUNDS", 100)
    measure = mock.Mock(wraps=best_invader.Measurement)
    monkeypatch.setattr(best_invader, "Measurement", measure)
    best_invader.best_found(
        parse_strategy("satisficer"),
        Conditions(noise=0.05, **length),
        Precision("auto", None, tolerance=0.01, miss=0.05, seed=1),
        False,
    )
    [conditions] = measure.call_args.args[0].conditions
    assert 90 < conditions.rounds() <= 100


@pytest.mark.parametrize(
    ("resident", "options"),
    [(moody, {}), ("al", {"misperception": 0.05}), ("satisficer", {}), ("al:s=2.71828", {})],
)
def test_beyond_the_solver_there_is_a_found_mutant_and_a_bound(resident, options):
    options |= {"noise": 0.05, "turns": 60, "seed": 1}
    result = ess(resident, against="all", tolerance=0.1, **options)
    row = row_of_all(result)
    assert row.best_is == "found"
    assert row.method != "exact"
    assert "It is proven only that none has more than" in result.summary()
    named = ess(resident, against=[row.best_mutant, "classic", "gtft"], **options).table
    assert named["low"].max() <= row.high
    assert named["high"][0] >= row.low
    with pytest.raises(InputError, match="no best reply is known"):
        payoffs(reply(resident), resident, **options)


@given(
    st.sampled_from(["ewan", "ewan:h=1,alpha=0.5,beta=2", "bush-mosteller"]), GAMES, NOISES, st.integers(1, 4)
)
def test_the_bound_for_a_continuous_learner_is_true_and_close(resident, game, noise, turns):
    rule, conditions = parse_strategy(resident).rule(), Conditions(game, noise, turns)
    true = by_recursion(rule, conditions)
    assert true - 1e-9 <= best_reply(rule, conditions).high < true + 0.02 * (game.spread or 1)


def test_the_reply_to_ewan_comes_near_to_the_bound():
    row = row_of_all(
        ess("ewan", against="all", noise=0.05, vary={"turns": [50, 60, 70, 80, 200]}, seed=1), -1
    )
    assert (row.best_mutant, row.best_is) == ("reply:ewan", "found")
    assert row.high - row.low < 0.05


def test_work_beyond_the_budget_is_not_done(monkeypatch):
    monkeypatch.setattr(best, "_OPERATIONS", 1e4)
    for resident in ("al", "tft"):
        found = best_reply(parse_strategy(resident).rule(), Conditions())
        assert (math.isnan(found.low), found.high, found.obstacle) == (True, 5, best.TOO_LARGE)


def test_by_default_all_is_there_where_it_is_cheap():
    assert "all" in set(ess("wsls", turns="inf").table["mutant"])
    assert "all" not in set(ess("wsls", turns="inf", misperception=0.1).table["mutant"])
    assert "all" not in set(ess("wsls", turns="inf", size=10).table["mutant"])


def test_a_map_has_all_beside_the_named_mutants_and_is_saved_whole():
    result = invasion(
        "al", vary="s=2:3:0.5", against=["ALL", "tft", "gtft"], turns=100, noise=0.1, seed=1, out="map"
    )
    advantages = result.as_resident.pivot(index="s", columns="mutant", values="advantage")
    assert (advantages["all"] > advantages[["tft", "gtft"]].max(axis=1)).all()
    assert "Against only tft; gtft:\n    Resists" in result.summary()
    assert list(result.figures()) == ["exploits", "invasion"]
    loaded = aspirant.load("map")
    assert loaded.summary() == result.summary()
    again = aspirant.run("map/study.toml", out="again")
    np.testing.assert_array_equal(again.table["advantage"], result.table["advantage"])


def test_a_reply_to_a_strategy_in_a_file_is_saved_with_its_study(cli):
    Path("mine.py").write_text(
        "from aspirant.strategies import Learner, strategy\n"
        "@strategy\n"
        "def tally(game, credit=2):\n"
        "    return Learner.define(start=credit, add=lambda r: 1 if r.other == 'C' else -2)\n"
    )
    assert (
        cli("tournament", "reply:mine.py:tally:credit=4", "tft", "--turns", 30, "--out", "first").status == 0
    )
    Path("mine.py").unlink()
    again = aspirant.run("first/study.toml", out="second")
    pd.testing.assert_series_equal(again.table["score"], aspirant.load("first").table["score"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["ess", "tft", "--against", "all", "--size", 10], "--against reply:tft"),
        (["payoffs", "reply:", "tft"], "Name the resident"),
        (["payoffs", "reply:al", "tft", "--turns", "inf"], "--turns"),
        (["ess", "al", "--against", "all", "--turns", "inf"], "--turns"),
    ],
)
def test_bad_requests_are_refused(cli, words, message):
    ran = cli(*words)
    assert (ran.status, message in ran.err) == (2, True)


def test_a_cancelled_reply_is_not_cached_as_too_large(monkeypatch):
    strategy = reply("wsls")
    conditions = Conditions(noise=0.0123, turns=77)
    with monkeypatch.context() as patch:
        patch.setattr(induction, "stop_flag", lambda: [1])
        with pytest.raises(CancelledError):
            strategy.family.rule_under(strategy.parameters, conditions)
    assert strategy.rule_under(conditions) is not None
