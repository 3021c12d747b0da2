import axelrod
import numpy as np
import pytest

from aspirant import InputError
from aspirant.analysis import pavlov
from aspirant.tournaments import match, payoffs, tournament


def test_scores_leave_out_self_play_unless_asked():
    options = {"noise": 0, "turns": 10}
    apart, counted = (
        tournament("allc", "alld", "tft", self_play=each, **options).table.set_index("player")
        for each in (False, True)
    )
    assert apart["score"].to_dict() == pytest.approx(
        {"alld": (5 + 1.4) / 2, "tft": (3 + 0.9) / 2, "allc": 3 / 2}
    )
    assert counted["score"].to_dict() == pytest.approx({"alld": 7.4 / 3, "tft": 6.9 / 3, "allc": 2})
    assert apart["cooperation"].to_dict() == pytest.approx({"alld": 0, "tft": 0.55, "allc": 1})
    assert apart["rank"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "twins", [("wsls", "pavlov-kraines:n=1"), ("al:s=2.7", "al:s=2.7,a=0.1"), ("tft", "tft")]
)
def test_identical_strategies_share_a_rank(twins):
    table = tournament(twins[0], "alld", "ewan", twins[1], turns=200, seed=1).table
    for _, rows in table[table["player"].isin(twins)].groupby("noise"):
        assert len(rows) == 2
        assert rows["rank"].nunique() == 1
        assert rows["score"].iloc[0] == pytest.approx(rows["score"].iloc[1], abs=1e-12)


def test_players_that_cannot_be_told_apart_are_too_close_to_call_until_more_matches_part_them():
    players, options = ("ewan:h=0.3", "ewan:h=0.32", "allc"), {"noise": 0.1, "turns": 200, "seed": 2}
    few = tournament(*players, repetitions=30, **options)
    assert few.table[["rank", "best_rank"]].to_numpy()[:2].tolist() == [[1, 1], [2, 1]]
    assert "too close to call" in few.summary()
    assert tournament(*players, **options).table["rank"].tolist() == [1, 2, 3]


def test_the_default_tournament_has_ten_players_at_two_error_rates_and_three_figures():
    result = tournament(turns=200, seed=3)
    assert result.table.groupby("noise").size().to_dict() == {0.01: 10, 0.1: 10}
    assert (result.table["high"] - result.table["low"]).max() <= 0.01
    assert [len(result.plot(name).axes) for name in ("ranking", "payoffs", "trend")] == [2, 3, 1]
    matrix = result.matrix(noise="10%")
    scores = (matrix.sum(axis=1) - np.diag(matrix)) / 9
    assert result.table.query("noise == 0.1").set_index("player")["score"].to_dict() == pytest.approx(
        scores.to_dict(), abs=0.005
    )
    with pytest.raises(InputError, match="Choose one matrix"):
        result.matrix()


def test_five_hundred_memory_one_strategies_are_solved():
    vectors = np.random.default_rng(4).random((500, 4)).round(3)
    specs = [f"m1:cc={a},cd={b},dc={c},dd={d}" for a, b, c, d in vectors]
    result = tournament(specs, noise=0.05, turns="inf")
    assert set(result.table["method"]) == {"exact"}
    mine, theirs = 0.05 + 0.9 * vectors[17], (0.05 + 0.9 * vectors[402])[[0, 2, 1, 3]]
    chain = np.column_stack(
        [mine * theirs, mine * (1 - theirs), (1 - mine) * theirs, (1 - mine) * (1 - theirs)]
    )
    assert result.matrix().iloc[17, 402] == pytest.approx(
        np.linalg.matrix_power(chain, 2**12)[0] @ [3, 0, 5, 1]
    )


def test_a_result_hands_its_players_to_axelrod():
    result = payoffs("al:s=2.7", "axl:Grudger", noise=0, turns=50)
    played = axelrod.Match(result.players(), turns=50)
    played.play()
    assert played.final_score_per_turn() == pytest.approx(
        (result.matrix().iloc[0, 1], result.matrix().iloc[1, 0])
    )


def test_a_match_shows_moves_and_states_round_by_round():
    table = match("al:s=2.7", "alld", turns=7).table
    assert "".join(table["player_intended"]) == "DCDCDDC"
    assert table["player_state"].tolist()[:3] == [-0.5, 1.2, -1.5]
    noisy = match("tft", "tft", noise=0.2, turns=2000, seed=5).table
    assert noisy["player_intended"][1:].tolist() == noisy["opponent_executed"][:-1].tolist()
    # Five standard errors.
    assert (noisy["player_intended"] != noisy["player_executed"]).mean() == pytest.approx(0.2, abs=0.045)


@pytest.fixture(scope="module")
def pavlovs():
    return pavlov(noise=0.01, turns=2000, seed=6)


def test_the_pavlovs_have_their_known_values(pavlovs):
    rows = pavlovs.table.set_index("strategy")
    assert len(rows) == 13
    learning = rows.loc["pavlov-kraines:n=4", ["rounds_to_learn_clone", "rounds_to_learn_tft"]]
    assert learning.tolist() == pytest.approx([14.44, 71.71], abs=0.005)
    # After one slip two WSLS players both defect once, and are then content.
    assert rows.loc["wsls", "rounds_to_recover"] == 1
    assert rows.loc["wsls", ["self_payoff", "alld_earns"]].tolist() == pytest.approx(
        [2.951092, 2.985], abs=2e-3
    )
    assert "alld" in rows.loc["wsls", "invaded_by"]
    assert "alld" not in rows.loc["pavlov-like", "invaded_by"]


def test_kraines_pavlov_with_one_step_is_wsls(pavlovs):
    rows = pavlovs.table.set_index("strategy").loc[:, "rounds_to_recover":]
    assert rows.loc["pavlov-kraines:n=1"].tolist() == rows.loc["wsls"].tolist()
    assert rows.loc["wsls", "al_verdicts_change"] == "no"
