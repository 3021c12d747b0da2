"""Sweeps of any one or two quantities. A cell of a sweep must be what the same command gives for it alone."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aspirant
from aspirant import InputError
from aspirant.analysis import abundance, ess, fixation, invasion, network_sweep, replicator
from aspirant.core.ranges import numbers_in
from aspirant.strategies import Machine, strategy
from aspirant.tournaments import payoffs, tournament
from aspirant.tournaments.engine import waves

VALUES = {
    "p": [0.1, 0.4],
    "noise": [0.02, 0.2],
    "misperception": [0, 0.1],
    "turns": [5, 40],
    "T": [4, 6],
    "game.S": [0, 0.5],
    "size": [5, 20],
    "selection": [0.1, 1],
}
COMMANDS = {
    "payoffs": (lambda first, **options: payoffs(first, "wsls", **options), "payoff"),
    "tournament": (lambda first, **options: tournament(first, "wsls", "alld", **options), "score"),
    "invasion": (lambda first, **options: invasion(first, against=["wsls", "alld"], **options), "advantage"),
    "ess": (lambda first, **options: ess(first, against=["wsls", "alld"], **options), "advantage"),
    "fixation": (lambda first, **options: fixation(first, "alld", **options), "probability"),
    "abundance": (lambda first, **options: abundance(first, "wsls", "alld", **options), "share"),
}


@given(
    st.sampled_from(list(COMMANDS)),
    st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=2, unique=True),
)
def test_each_cell_is_what_the_command_gives_for_it_alone(command, names):
    run, column = COMMANDS[command]
    fixed = {"noise": 0.05, "turns": 12}
    if {"size", "selection"} & set(names):
        if command in ("payoffs", "tournament"):
            return
        fixed["size"] = 8
    options = {name: value for name, value in fixed.items() if name not in names}
    table = run("gtft:p=0.2", vary={name: VALUES[name] for name in names}, **options).table
    columns = [name.removeprefix("game.") for name in names]
    assert list(table.columns[: len(names)]) == columns
    for values in itertools.product(*(VALUES[name] for name in names)):
        cell = dict(zip(columns, values, strict=True))
        rows = table[(table[columns] == list(values)).all(axis=1)]
        game = {"R": 3, "S": cell.pop("S", 0), "T": cell.pop("T", 5), "P": 1}
        p = cell.pop("p", 0.2)
        only = {"vary": {"p": [p]}} if command == "invasion" else {}
        alone = run(f"gtft:p={p}", game=game, **fixed | cell | only)
        assert rows[column].tolist() == pytest.approx(alone.table[column].tolist(), rel=1e-9, abs=1e-12)


def test_rows_name_their_game_when_it_varies():
    table = payoffs("alld", "allc", vary="b=2,4", game="donation:c=1", noise=0, turns=1).table
    tempted = table.query("player == 'alld' and opponent == 'allc'")
    assert tempted[["game", "payoff"]].to_numpy().tolist() == [
        ["R=1,S=-1,T=2,P=0", 2],
        ["R=3,S=-1,T=4,P=0", 4],
    ]


def test_a_strategys_own_parameter_wins_a_clash():
    @strategy
    def coin(game, T=0.5, noise=0.0):
        return Machine.define(start=0, cooperate=lambda _: T * (1 - noise), after=lambda *_: 0)

    table = payoffs(coin, vary=["T=0,1", "game.T=5,6"], noise=0, turns=1).table
    assert table[["T", "game.T", "payoff"]].to_numpy().tolist() == [
        [0, 5, 1],
        [0, 6, 1],
        [1, 5, 3],
        [1, 6, 3],
    ]
    assert payoffs(coin(T=1), vary="noise=0,1", noise=0, turns=1).table["cooperation"].tolist() == [1, 0]


def test_pairs_that_cells_share_are_played_once(monkeypatch):
    played, sample = [], waves._sample
    monkeypatch.setattr(
        waves, "_sample", lambda *task: played.append(len(task[0].seated) * len(task[1])) or sample(*task)
    )
    options = {"noise": 0.1, "turns": 20, "repetitions": 512, "seed": 1, "method": "simulate"}
    abundance("wsls", "tft", "grim", vary=["T=4,5,6", "size=10,20"], **options)
    assert sum(played) == 6 * 512


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("invasion al --vary q=1,2", "Unknown parameter or quantity"),
        ("invasion al --vary s=1,2 S=3,4 T=4,5", "one or two"),
        ("invasion al --vary s=1,2 s=3,4", "varied twice"),
        ("invasion al --vary noise=0,0.1 --noise 0.1", "both set and varied"),
        ("invasion al --vary turns=10,20 --prob-end 0.1", "not both"),
        ("invasion al --vary b=1,2", "Only a donation game"),
        ("invasion al --vary b=2,3 T=4,5 --game donation", "no single payoff"),
        ("payoffs gtft tft --vary R=-1,3", "R > S"),
        ("tournament --vary size=2,3", "Unknown parameter or quantity"),
        ("invasion al --vary noise=0,1", "from 0 to 0.5"),
        ("network-sweep --vary h=0,1 --h 0.3", "both set and varied"),
    ],
)
def test_a_sweep_that_cannot_be_is_refused_before_any_work(line, message, cli, monkeypatch):
    monkeypatch.setattr("aspirant.core.work.fold", None)
    ran = cli(*line.split())
    assert (ran.status, message in ran.err) == (2, True), ran.err


def test_ranges_by_a_factor():
    assert numbers_in("10:1000:x10", "turns") == [10, 100, 1000]
    assert payoffs("tft", turns="10:100:x3.1622", noise=0).table["turns"].tolist() == [10, 32, 100]


class TestWindows:
    """Among generous TFT in the long run, All-D gains once p is above 1/3 less a little for the noise."""

    OPTIONS = {"against": ["alld", "allc"], "turns": "inf", "noise": 0.01}  # noqa: RUF012

    def advantage(self, mutant, p):
        matrix = payoffs(f"gtft:p={p}", mutant, turns="inf", noise=0.01).matrix().to_numpy()
        return matrix[1, 0] - matrix[0, 0]

    def test_a_gap_that_may_hide_a_window_is_named_and_not_called_empty(self):
        summary = invasion("gtft", vary="p=0.1,0.5", **self.OPTIONS).summary()
        assert "at none of the values tried" in summary
        assert "between p = 0.1 and 0.5" in summary
        assert "nowhere" not in summary

    def test_refining_finds_the_window_of_the_analog_learner_that_a_grid_misses(self):
        # The margins at these edges are many standard errors.
        options = {"vary": "s=2.5:2.8:0.1", "noise": 0.12, "turns": 2000, "seed": 1}
        assert invasion(**options).details["windows"].empty
        [window] = invasion(**options, refine=True).details["windows"].itertuples()
        assert 2.62 < window.first <= 2.64
        assert 2.68 <= window.last < 2.7
        assert window.first - window.invaded_below < 0.021

    def test_refined_edges_enclose_the_true_one(self):
        [window] = (
            ess("gtft", vary="p=0:1:0.25", refine=True, **self.OPTIONS | {"against": "alld"})
            .details["windows"]
            .itertuples()
        )
        assert self.advantage("alld", window.last) < 0 < self.advantage("alld", window.invaded_above)
        assert window.invaded_above - window.last <= 0.025 + 1e-9

    def test_the_end_of_a_grid_is_no_destination(self):
        options = {"against": "self", "turns": 1000, "noise": 0.1, "seed": 1, "tolerance": 0.02}
        summary = invasion(vary="s=2:2.4:0.1", **options).summary()
        assert "may leave it" in summary
        assert "lead to s = 2" not in summary


def test_a_phase_diagram_is_one_figure_and_a_short_summary():
    result = invasion("wsls", vary=["T=1:5.9:0.1", "S=-2:2.9:0.1"], noise=0.01, turns="inf", out="saved")
    assert len(result.summary().splitlines()) < 15
    assert len(result.details["stability"]) == 2500
    texts = {text.get_text() for text in aspirant.load("saved").plot().axes[0].texts}
    assert texts == {"harmony", "snowdrift", "stag hunt", "prisoner's dilemma"}
    assert invasion(vary=["s=2,3", "turns=10,100,1000"], noise=0.1).plot().axes[0].get_yscale() == "log"


def test_a_parameter_that_grows_by_a_factor_is_drawn_on_a_log_scale():
    result = invasion("gtft", vary=["p=0.001:0.9:x3", "T=4:5:0.5"], noise=0.1, turns="inf")
    plot = result.plot().axes[0]
    assert (plot.get_xscale(), plot.get_yscale()) == ("log", "linear")


def test_a_range_of_noise_as_an_option_gives_a_diagram_too():
    assert len(invasion("gtft", vary="p=0:1:0.1", noise="0:0.2:0.01", turns=50).plot().axes) == 3


def test_a_sweep_on_networks_takes_the_same_quantities():
    options = {"agents": 16, "runs": 8, "seed": 1}
    both = network_sweep(vary=["turns=3,9", "b=2,5"], game="donation", **options).table
    alone = network_sweep(vary="b=5", turns=9, game="donation", **options).table
    pd.testing.assert_series_equal(both.iloc[-1][alone.columns], alone.iloc[0], check_names=False)


def test_the_populations_cooperation_is_that_of_its_residents_by_their_shares():
    table = abundance("allc", "alld", "wsls", noise=0.1, turns="inf", size=10).table
    assert table["cooperation"].tolist() == pytest.approx([np.dot(table["share"], [0.9, 0.1, 0.756])] * 3)


def test_ess_in_a_finite_population_agrees_with_fixation():
    [row] = ess("alld", against="tft", size=20, noise=0.01, turns=20).table.itertuples()
    assert row.n_fixation == pytest.approx(
        20 * fixation("tft", "alld", size=20, noise=0.01, turns=20).table["probability"][0]
    )
    assert (row.advantage < 0, row.verdict) == (True, "invades")


def test_mutation_alone_evens_out_the_shares_of_the_replicator():
    table = replicator(matrix=np.ones((2, 2)), start=[1, 0], mutation=0.3, time=4, records=4).table
    first = table[table["strategy"] == "0"]
    assert first["share"].tolist() == pytest.approx(0.5 + 0.5 * np.exp(-0.6 * first["time"]), rel=1e-7)


def test_a_part_of_a_result_is_chosen_by_its_axes():
    result = payoffs("gtft", "alld", vary="p=0,0.5", noise=[0, 0.1], turns="inf")
    assert result.matrix(noise=0, p=0.5).loc["alld", "gtft:p=0.5"] == pytest.approx(3)
    with pytest.raises(InputError, match="has no p of 0.3"):
        result.select(p=0.3)


@pytest.mark.parametrize("command", [ess, invasion])
@pytest.mark.parametrize("order", [1, -1])
def test_each_word_has_a_panel_and_only_numbers_are_refined(command, order):
    options = {"against": ["alld", "tft"], "noise": 0.1, "turns": 100, "refine": True, "repetitions": 200}
    result = command("al", vary=["errors=noticed,ignored", "s=2:3:0.5"][::order], seed=0, **options)
    assert [axis.name for axis in result.axes.varied] == ["s"]
    assert result.table["s"].nunique() > 3
    assert set(result.details["stability"]["errors"]) == {"noticed", "ignored"}
    assert "errors = noticed, 10% error" in result.summary()
    assert result.plot().axes


@pytest.mark.parametrize("command", COMMANDS)
def test_a_sweep_of_words_gives_what_each_gives_alone(command):
    @strategy
    def echo(game, opening="nice"):
        first = "C" if opening == "nice" else "D"
        return Machine.define(start=first, cooperate=lambda seen: seen == "C", after=lambda _, r: r.other)

    run, column = COMMANDS[command]
    swept = run(echo, vary="opening=nice,nasty", noise=0.1, turns=10)
    for word in ("nice", "nasty"):
        alone = run(echo(opening=word), noise=0.1, turns=10).table
        own = swept.table[swept.table["opening"] == word]
        assert own[column].tolist() == pytest.approx(alone[column].tolist())
    assert "nasty to nice" not in swept.summary()
    assert swept.plot().axes


def test_a_lone_value_does_not_stop_refining():
    both = invasion("wsls", vary=["noise=0.1", "T=3:6:1"], turns=20, refine=True)
    alone = invasion("wsls", vary="T=3:6:1", noise=0.1, turns=20, refine=True)
    assert both.details["windows"]["last"].tolist() == alone.details["windows"]["last"].tolist() != [4]


def test_a_count_whose_default_is_infinite_is_swept_in_whole_numbers():
    table = payoffs("axl:GoByMajority", vary="memory_depth=1:2:1", noise=0, turns=5, repetitions=2).table
    assert table["player"].tolist() == [f"axl:GoByMajority:memory_depth={depth}" for depth in (1, 2)]


def test_a_network_sweep_names_only_the_payoffs_that_stay():
    result = network_sweep(vary="b=2,3", game="donation", agents=9, runs=2, turns=2)
    assert "donation game with c=1;" in result.caption
