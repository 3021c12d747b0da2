"""Spaces of strategies: how they are written, and what is refused."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as some

from aspirant import InputError
from aspirant.strategies import AnalogLearner, parse_game, parse_strategy, space
from aspirant.strategies.spaces import parse_spaces

STANDARD = parse_game("standard")
COUNTING = """
import axelrod as axl

class Counting(axl.Player):
    def __init__(self, n=2):
        super().__init__()
        self.n = n

    def strategy(self, opponent):
        return axl.Action.D if opponent.defections > self.n else axl.Action.C
"""


def ranges(spec):
    [found] = parse_spaces(spec)
    return {each.parameter: (each.low, each.high) for each in found.ranges}


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("memory-one", dict.fromkeys(["cc", "cd", "dc", "dd", "first"], (0, 1))),
        ("Reactive", dict.fromkeys(["p", "q", "first"], (0, 1))),
        ("reactive:first=1,q=0..0.5", {"p": (0, 1), "q": (0, 0.5)}),
        ("m1:dd=50%..1", {"dd": (0.5, 1)}),
        ("AL: S = -1 .. 3.5, errors=noticed", {"s": (-1, 3.5)}),
        ("al:s=2..2", {}),
        ("wsls", {}),
    ],
)
def test_a_spec_names_its_ranges(spec, expected):
    assert ranges(spec) == expected
    [found] = parse_spaces(spec)
    [again] = parse_spaces(found.saved)
    assert (again.label, again.ranges, again.at(again.middle)) == (
        found.label,
        found.ranges,
        found.at(found.middle),
    )


@given(some.integers(-5000, 5000), some.integers(1, 5000), some.sampled_from(["unnoticed", "ignored"]))
def test_python_and_specs_give_the_same_space(low, length, errors):
    ends = low / 1000, (low + length) / 1000
    made = space(AnalogLearner, s=ends, errors=errors)
    assert parse_spaces(f"al:errors={errors},s={ends[0]}..{ends[1]}") == parse_spaces(made.saved) == [made]
    assert made.at(ends[1:]) == parse_strategy(f"al:s={ends[1]},errors={errors}")


def test_a_space_knows_its_members_under_any_name():
    reactive, learners = parse_spaces(["reactive", "al:s=1..3"])
    assert reactive.point_of(parse_strategy("gtft:p=0.25"), STANDARD) == (1, 0.25, 1)
    assert learners.point_of(parse_strategy("al"), STANDARD) == (2.7,)
    for own, stranger in (reactive, "wsls"), (reactive, "al"), (learners, "dl"), (learners, "al:s=3.1"):
        assert own.point_of(parse_strategy(stranger), STANDARD) is None


def test_a_players_bare_whole_number_stays_whole_unless_it_is_written_with_points(caplog):
    Path("mine.py").write_text(COUNTING)
    for ends, is_whole in ("1..4", True), ("1.0..4.0", False):
        [found] = parse_spaces(f"mine.py:Counting:n={ends}")
        assert found.ranges[0].is_whole == parse_spaces(found.saved)[0].ranges[0].is_whole == is_whole
    assert "whole numbers only" in caplog.text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--space al:s=3..1", "backwards. Write s=1..3"),
        ("--space memory-one:cc=1..0", "backwards"),
        ("--space gtft:p=0..1.5", "p must be from 0 to 1"),
        ("--space reactive:q=-0.1..1", "q must be from 0 to 1"),
        ("--space pavlov-kraines:n=0..4", "n must be from 1"),
        ("--space pavlov-kraines:n=1..4,k=0..4", "k must be from 0 to 1"),
        ("--space pavlov-kraines:n=1..4.5", "whole numbers"),
        ("--space al:x=1..3", "Unknown parameter of al 'x'"),
        ("--space tft:p=0..1", "Unknown parameter of tft"),
        ("--space al:errors=noticed..ignored", "not a number"),
        ("--space al:s=1..", "both ends"),
        ("--space al:s=1...3", "two dots"),
        ("--space al:s=1..inf", "finite"),
        ("--space al:s=1..2,s=2..3", "twice"),
        ("--space al:s=0.5:3.5", "s=0.5..3.5"),
        ("--space al:s=0.5-3.5", "s=0.5..3.5"),
        ("--space reactiv", "Did you mean reactive"),
        ("al:s=1..3", "after --space"),
        ("al --space reactive", "not both"),
        ("--mutants 10", "needs spaces"),
        ("--space reactive --among tft", "belongs to a grid"),
        ("--space reactive --mutation 0.1", "no part in the process rare"),
        ("--space reactive --process replicator --size 10", "infinite"),
        ("--space reactive --process replicator --game donation", "Add a constant"),
        ("--space reactive --process replicator --mutation 0", "above 0"),
        ("--space reactive --game donation", "negative fitness"),
        ("--space al:s=1..3 --start 9", "start must be from 1 to 3"),
        ("--space reactive --start 0.5", "start is a strategy"),
        ("--space reactive --start classic --runs 2", "as many runs"),
        ("--space tft alld --step 0.1", "none has one"),
        ("--space reactive --step 0", "step must be"),
        ("--space al:s=1..3 --vary s=1,2", "both has a range and is varied"),
        ("--space al:s=1..3 --turns inf", "Give a number of rounds"),
        ("--space al:s=1..3 --method exact", "Use --method auto"),
        ("--space reactive --mutants 1e13", "mutants must be"),
        ("--space reactive --runs 1000000", "limit"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_saved(cli, words, message):
    ran = cli("evolve", *words.split())
    assert ran.status == 2
    assert message in " ".join(ran.err.split())
    assert not Path("results").exists()


def test_a_range_in_python_has_two_ends():
    with pytest.raises(InputError, match="two ends"):
        space("al", s=(1, 2, 3))
