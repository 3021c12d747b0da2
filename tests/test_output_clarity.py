"""Suggestions, notes and axes that could mislead."""

from pathlib import Path

import numpy as np
import pytest
from legibility import faults

import aspirant
from aspirant import InputError
from aspirant.analysis import ess, evolve, invasion
from aspirant.core.axes import PARAMETER, Axis
from aspirant.core.figures.scales import Scale
from aspirant.tournaments import payoffs, tournament

END_NOTE = "(to the end of the range tried)"
GEOMETRIC_GRID = "p=0.003,0.01,0.03,0.1,0.3"


@pytest.mark.parametrize(
    ("command", "synonym", "expected"),
    [
        ("payoffs", "rounds", "turns"),
        ("payoffs", "round", "turns"),
        ("payoffs", "error_rate", "noise"),
        ("payoffs", "runs", "repetitions"),
        ("payoffs", "n_jobs", "workers"),
        ("payoffs", "output", "out"),
        ("moran", "population", "size"),
        ("moran", "generations", "steps"),
        ("invasion", "mutants", "against"),
        ("network", "graph", "topology"),
    ],
)
def test_a_synonym_suggests_its_option_in_every_interface(command, synonym, expected, cli):
    assert f"Did you mean --{expected}?" in cli(command, f"--{synonym.replace('_', '-')}", 200).err
    function = getattr(aspirant.analysis if command == "invasion" else aspirant.tournaments, command)
    with pytest.raises(InputError, match=rf"Did you mean {expected}\?"):
        function(**{synonym: 200})
    Path("study.toml").write_text(f'command = "{command}"\n{synonym} = 200')
    assert f"Did you mean {expected}?" in cli("run", "study.toml").err


def test_a_synonym_in_vary_suggests_its_quantity(cli):
    assert "Did you mean turns?" in cli("payoffs", "tft", "--vary", "rounds=10,20").err


@pytest.mark.parametrize("flag", ["--strategies", "--players"])
def test_a_positional_argument_given_as_a_flag_is_identified(flag, cli):
    assert "STRATEGIES is positional" in cli("payoffs", flag, "tft").err


def test_figures_returns_the_names():
    assert payoffs("tft").figures() == ["payoffs"]


def test_a_coin_flipper_is_near_no_classic():
    result = evolve(
        space="m1:cc=0.49..0.51,cd=0.5,dc=0.5,dd=0.5", size=4, mutants=40, runs=2, noise=0.1, seed=1
    )
    for table_name in ("residents", "runs", "history", "classics"):
        assert set(result.details[table_name]["nearest"]) == {"none"}
    assert "near no classic" in result.summary()
    assert "gtft" not in result.summary()


@pytest.mark.parametrize(
    ("selected", "expected"),
    [
        ([1, 3, 4], f"s = 1 {END_NOTE}, 3 to 4"),
        ([1, 2, 4], "s = 1 (the end of the range tried) to 2, 4"),
        ([2, 5, 6], f"s = 2, 5 to 6 {END_NOTE}"),
        ([3], "s = 3"),
        (range(1, 7), "s = 1 to 6 (to both ends of the range tried)"),
    ],
)
def test_the_range_note_follows_the_endpoint(selected, expected):
    assert Axis("s", tuple(range(1, 7))).stretches(selected, mark_endpoints=True) == expected


def test_the_range_note_follows_the_endpoint_in_a_phase_diagram():
    result = ess("al", vary=["s=2:3.2:0.1", "noise=0.02:0.14:0.04"], against="classic", turns=1000, seed=1)
    assert f"s = 2 {END_NOTE}, 2.5 to 2.9\n" in result.summary()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((0.01, 0.03, 0.1, 0.3, 1), "log"),
        ((1, 2, 5, 10, 20), "log"),
        ((0, 0.001, 0.01, 0.1), "row"),
        ((0, 0.01, 0.05, 0.1), "linear"),
        ((0.1, 2.6, 2.7, 3), "linear"),
        ((-1, 0.1, 1, 10), "linear"),
        (tuple(np.arange(1, 30) / 10), "linear"),
    ],
)
def test_the_scale_follows_the_spacing_of_the_values(values, expected):
    scale = Scale(Axis("rate", values, PARAMETER))
    assert ("row" if scale.is_row else "log" if scale.is_log else "linear") == expected


def test_geometric_lists_get_log_axes_on_a_plane():
    vary = ["rate=0.01,0.03,0.1,0.3,1", "explore=0.003,0.01,0.03,0.1,0.3"]
    plot = payoffs("q-learning", vary=vary, turns=10, repetitions=10, noise=0.1, seed=1).plot().axes[0]
    assert (plot.get_xscale(), plot.get_yscale()) == ("log", "log")


@pytest.mark.parametrize(
    ("command", "options"),
    [(tournament, {}), (invasion, {}), (invasion, {"against": "self"}), (evolve, {"steps": 200, "size": 10})],
)
def test_every_figure_of_a_geometric_list_has_a_log_axis(command, options):
    strategies = ["gtft", "alld"] if command is tournament else ["gtft"]
    result = command(*strategies, vary=GEOMETRIC_GRID, turns=10, noise=0.1, seed=1, **options)
    for name in result.figures():
        figure = result.plot(name)
        assert any("log" in (plot.get_xscale(), plot.get_yscale()) for plot in figure.axes)
        for plot in figure.axes:
            if plot.get_yscale() == "log":
                heights = plot.transData.transform([(1, 0.003), (1, 0.03), (1, 0.3)])[:, 1]
                assert heights[1] == pytest.approx(heights.mean())
        assert not faults(figure)
