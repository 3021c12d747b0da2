"""Specs whose parameters contain moves, and the labels of Player objects."""

import pytest

import aspirant
from aspirant import InputError
from aspirant.strategies.library import C, D, axelrod
from aspirant.strategies.specs import parse_strategies, parse_strategy
from aspirant.tournaments import match, payoffs, tournament

LOOKUP = "LookerUp:pattern=CCCC,parameters=(0,2,0)"


@pytest.mark.parametrize(
    ("spec", "expected_moves"),
    [
        (f"{LOOKUP},initial_actions=DD", "DDCC"),
        (f"{LOOKUP},initial_actions=d", "DCCC"),
        (f"{LOOKUP},initial_actions=[D]", "DCCC"),
        (f"{LOOKUP},initial_actions=('C','D')", "CDCC"),
        (f"Evolvable{LOOKUP},initial_actions=DD,seed=1", "DDCC"),
        ("LookerUp:pattern=dc,parameters=(0,1,0)", "CDDD"),
        ("LookerUp:pattern=(D,C),parameters=(0,1,0)", "CDDD"),
        ("LookerUp:pattern=D,parameters=(0,0,0)", "DDDD"),
        ("Gambler:pattern=(1,D),parameters=(0,1,0),initial_actions=D", "DCCC"),
        ("Gambler:pattern=dc,parameters=(0,1,0)", "CDDD"),
        ("Adaptive:initial_plays=DCD", "DCD"),
        ("Detective:initial_actions=DDC", "DDC"),
        ("Handshake:initial_plays=CC", "CCCC"),
        ("Handshake:initial_plays=(C,C)", "CCCC"),
        ("Handshake:initial_plays=D", "DDDD"),
        ("MockPlayer:actions=DDC", "DDCD"),
        ("MemoryTwoPlayer:initial=DC", "DC"),
        ("MemoryDecay:memory=DD,start_strategy_duration=0,p_memory_alter=0,p_memory_delete=0", "D"),
        ("Cycler:cycle=dc", "DCDC"),
        ("Cycler:cycle=(D,D,C)", "DDCD"),
        ("WinShiftLoseStay:initial='c'", "CD"),
        ("Grumpy:starting_state=grumpy", "DD"),
        ("FSMPlayer:transitions=((1,C,2,D),(1,D,1,D),(2,C,1,C),(2,D,1,C)),initial_action=D", "DDCD"),
        ("HMMPlayer:transitions_C=[[1]],transitions_D=[[1]],emission_probabilities=[0]", "CDDD"),
    ],
)
def test_moves_in_a_spec_are_played_and_the_label_parses_back(spec, expected_moves):
    strategy = parse_strategy(f"axl:{spec}")
    turn_count = len(expected_moves)
    rounds = axelrod.Match((strategy.player(), axelrod.Cooperator()), turns=turn_count, seed=1).play()
    assert "".join(str(move) for move, _ in rounds) == expected_moves
    table = match(strategy.spec, "allc", turns=turn_count, noise=0, seed=1).table
    assert "".join(table["player_executed"]) == expected_moves
    assert parse_strategy(strategy.spec) == strategy


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (f"{LOOKUP},initial_actions=DX", "initial_actions of axl:LookerUp must be moves"),
        (f"{LOOKUP},initial_actions=(1,0)", "must be moves"),
        (f"{LOOKUP},initial_actions=DDD", "length 3, but the table's depth is only 2"),
        (f"Evolvable{LOOKUP},seed=1", "pattern requires initial_actions"),
        ("LookerUp:pattern=DD", "pattern requires parameters"),
        ("LookerUp:parameters=(1,1,0)", "parameters requires pattern"),
        ("LookerUp:pattern=(1,0),parameters=(0,1,0)", "must be moves"),
        ("LookerUp:lookup_dict={((),(),()):C}", "cannot be written in a spec"),
        ("Gambler:pattern=(2,0),parameters=(0,1,0)", "moves or probabilities"),
        ("MemoryOnePlayer:four_vector=CDDC", "1 for C and 0 for D"),
        ("MemoryOnePlayer:initial=none", "Choose from C, D"),
        ("MemoryTwoPlayer:initial=D", "must be two moves"),
        ("Cycler:cycle=()", "at least one move"),
        ("FSMPlayer:transitions=(1,C,1,D)", "must be rows of"),
        ("FSMPlayer:transitions=" + "(" * 2000 + ")" * 2000, "nested at most"),
    ],
    ids=lambda value: value[:60],
)
def test_invalid_moves_are_rejected_with_the_cause(spec, message):
    with pytest.raises(InputError, match=message):
        parse_strategy(f"axl:{spec}")


@pytest.mark.parametrize(
    ("spec", "vary", "expected_payoffs"),
    [
        (LOOKUP, "initial_actions=CC,DD", [3, 5]),
        ("MemoryOnePlayer:four_vector=(1,0,0,1)", "initial=C,D", [3, 5]),
    ],
)
def test_moves_can_vary_and_be_saved(spec, vary, expected_payoffs):
    payoffs(f"axl:{spec}", "allc", vary=vary, turns=2, noise=0, out="saved")
    table = aspirant.load("saved").table
    rows = table[(table["opponent"] == "allc") & (table["player"] != "allc")]
    assert rows["payoff"].tolist() == pytest.approx(expected_payoffs)


def test_a_player_object_may_have_arguments_that_a_spec_rejects():
    strategy = parse_strategy(axelrod.LookerUp(initial_actions=(D, C)))
    assert strategy.player().initial_actions == (D,)


def test_players_with_long_reprs_get_short_distinct_labels():
    players = [axelrod.EvolvableLookerUp(parameters=(2, 2, 2), seed=seed) for seed in (1, 2, 3)]
    players[2].name = "Champion"
    result = tournament(*players, turns=5, noise=0, seed=1, out="saved")
    expected_labels = {"EvolvableLookerUp", "EvolvableLookerUp #2", "Champion"}
    assert set(result.table["player"]) == set(aspirant.run("saved").table["player"]) == expected_labels
    assert max(map(len, repr(result).splitlines())) < 300


def test_only_a_typed_spec_keeps_a_long_label():
    pattern = "CD" * 128
    player = axelrod.LookerUp(pattern=pattern, parameters=(4, 4, 0))
    spec = f"axl:LookerUp:pattern={pattern},parameters=(4,4,0)"
    strategies = parse_strategies([player, spec])
    assert [strategy.spec for strategy in strategies] == ["LookerUp", spec]
    assert strategies[0] == strategies[1]
