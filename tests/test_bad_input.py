"""Whatever is typed gives a right result or a clear error, and labels stay text."""

import csv
import html
import io
import math
import os
import re
import tracemalloc
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.text import Text

import aspirant
from aspirant import InputError
from aspirant.analysis import ess, invasion, pavlov
from aspirant.core import limits
from aspirant.core.axes import Axes
from aspirant.core.commands import Running, declared
from aspirant.core.inputs import number, whole
from aspirant.core.varying import Vary
from aspirant.strategies import parse_strategy, strategy
from aspirant.strategies.games import parse_game
from aspirant.strategies.register import BUILT_IN
from aspirant.tournaments import match, payoffs, tournament
from aspirant.tournaments.options import Play
from aspirant.tournaments.quantities import axes_asked

MANUAL = Path(__file__).parents[1] / "docs" / "studies.md"

ODD_TEXT = ["nan", "inf", "-inf", "1e400", "1e308", "-1e308", "1e-320", "1e-300", "-0", "0,01", "1,000"]
ODD_TEXT += ["1/0", "0/0", "1/3", "5%", "%", "200%", "1e", "0x10", "٣", "²", "−", "true"]
SPELLINGS = st.one_of(
    st.sampled_from([*ODD_TEXT, "", " ", "9" * 5000]),
    st.floats().map(repr),
    st.floats(0, 1).map(repr),
    st.integers(-2, 12).map(str),
    st.text("0123456789.,-+e%/_ ", max_size=6),
)
VALUES = st.one_of(
    SPELLINGS,
    st.floats(),
    st.floats(0, 1),
    st.integers(-2, 12),
    st.sampled_from(
        [True, 1j, 10**400, 10**5000, [], {}, [[0.1]], b"1", np.float32(0.25), np.array([1, 2])]
    ).map(lambda value: [value]),
)
GAMES = st.one_of(
    st.builds("R={},S={},T={},P={}".format, *[SPELLINGS] * 4),
    st.builds(
        "R={},S={},T={},P={}".format, *[st.sampled_from([0, 1, -1, 1e6, -1e6, 1e-9, 1e-14, 1 / 3])] * 4
    ),
    st.builds("donation:b={},c={}".format, SPELLINGS, SPELLINGS),
    st.text("RSTP=,:0135 standrd", max_size=20),
)


@st.composite
def specs(draw):
    name, family = draw(st.sampled_from(list(BUILT_IN.items())))
    keys = draw(st.lists(st.sampled_from([*family.parameters, "s"]), max_size=2, unique=True))
    return f"{name}:" + ",".join(f"{key}={draw(SPELLINGS)}" for key in keys)


def refused(cli, line):
    """The message of a command line that must be refused."""
    ran = cli(*line.split())
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("Error: ")
    assert len(ran.err.splitlines()) <= 2
    assert len(ran.err) < 300
    assert not list(Path().rglob("study.toml"))
    return ran.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tournament --noise 10", "from 0 to 0.5, not 10. For 10 percent, write 10%."),
        ("tournament --noise 200%", "not 200%.\n"),
        ("tournament --noise NaN", "finite number"),
        ("tournament --noise 0,01", "decimal point"),
        ("tournament --noise -0.1", "from 0 to 0.5"),
        ("tournament --turns 0", "from 1 to"),
        ("tournament --turns 2.5", "whole number"),
        ("tournament --turns 10,000", "thousands separator"),
        ("tournament --turns 10.000", "thousands separator"),
        ("tournament --turns 10 --prob-end 0.1", "not both"),
        ("tournament --confidence 95", "write 95%"),
        ("tournament --game 3,0,5,1", "by position"),
        ("tournament --game R=3,r=4,S=0,T=5,P=1", "twice"),
        ("tournament --workers 0", "from 1 to"),
        ("tournament --nosie 0.1", "--noise"),
        ("tournament --format xml", "csv"),
        ("tournament tft", "at least two"),
        ("invasion --vary s=3:1:0.1", "runs backwards"),
        ("invasion --vary s=1:3:0", "above 0"),
        ("invasion --vary s=2,05", "decimal commas"),
        ("invasion --vary s=1,5:3,5:0,5", "decimal point"),
        ("invasion --vary q=1,2", "Unknown parameter"),
        ("match tft", "OPPONENT"),
        ("match tft pavlov", "Several strategies are called Pavlov"),
        ("payoffs", "at least one"),
        ("ess al:s=2,7", "decimal points"),
        ("run missing.toml", "Cannot read missing.toml"),
        ("tornament", "tournament"),
    ],
)
def test_nonsense_is_refused_with_its_cause(line, message, cli):
    assert message in refused(cli, line)


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("invasion --vary s=0:5:1e-12", limits.SWEEP_VALUES),
        ("invasion --vary s=0:1e300:1e-300", limits.SWEEP_VALUES),
        ("invasion --vary s=0:5:0.004 --against self", limits.MAP_CELLS),
        ("payoffs tft --turns 1e12", limits.ROUNDS),
        ("match tft tft --turns 1e7", limits.TRACED_ROUNDS),
        ("payoffs al --repetitions 1e12", limits.REPETITIONS),
        ("payoffs al:s=1e12", limits.MAGNITUDE),
        ("payoffs tft --game R=1e12,S=0,T=5,P=1", limits.MAGNITUDE),
        ("payoffs pavlov-kraines:n=1e5", limits.MACHINE_STATES - 1),
        ("payoffs tft --workers 1e6", limits.WORKERS),
        ("payoffs tft --seed 1e19", limits.SEED),
        ("payoffs tft --turns " + " ".join(map(str, range(1, 102))), limits.PANELS),
        ("tournament " + "tft " * 2001, limits.STRATEGIES),
        ("tournament " + "tft " * 2000 + "--noise 0 0.1 0.2", limits.TABLE_ROWS),
        ("fixation tft alld --size 1e12", limits.POPULATION),
        ("moran tft alld --steps 1e13", limits.STEPS),
        ("moran tft alld --runs 1e12", limits.RUNS),
        ("network --agents 1e12", limits.AGENTS),
        ("network --topology complete --agents 1e6", limits.EDGES),
        ("network --turns 1e12", limits.NETWORK_ROUNDS),
    ],
    ids=lambda value: str(value)[:45],
)
def test_a_limit_is_met_before_memory_is_taken(line, limit, cli):
    refused(cli, line)  # once for the imports, which take memory too
    tracemalloc.start()
    try:
        assert f"{limit:,}" in refused(cli, line)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_limits_that_only_python_can_reach():
    with pytest.raises(InputError, match=f"{limits.LIST_ITEMS:,}"):
        invasion(vary={"s": range(10**30)})
    with pytest.raises(InputError, match=f"of a Player, and the limit is {limits.PYTHON_MATCH_ROUNDS:,}"):
        payoffs("axl:APavlov2011", turns=10**8, out="saved")
    assert not os.listdir()


def test_the_manual_lists_the_limits():
    rows = re.findall(r"^\|.*\| ([\d,.e-]+) \| `([A-Z_]+)` \|$", MANUAL.read_text(), re.MULTILINE)
    listed = {name: Decimal(value.replace(",", "")) for value, name in rows}
    assert listed == {name: Decimal(str(value)) for name, value in vars(limits).items() if name.isupper()}


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(0, limits.SEED))
def test_numbers_are_read_to_the_last_digit(real, integer):
    assert number(repr(real), "x") == real
    assert whole(f" {integer:_} ", "x", 0, limits.SEED) == integer


def sweep(text):
    [axis] = axes_asked(Vary().read(text, "vary"), parse_strategy("al"), None)
    return axis.name, list(axis.values)


@given(st.integers(-500, 500), st.integers(1, 300), st.integers(0, 200), st.integers(0, 4))
def test_a_range_has_both_ends_and_does_not_drift(start, step, steps, decimals):
    values = [Decimal(start + step * index).scaleb(-decimals) for index in range(steps + 1)]
    text = f"s={values[0]}:{values[-1]}:{Decimal(step).scaleb(-decimals)}"
    assert sweep(text) == ("s", list(map(float, values)))


@settings(max_examples=300)
@given(st.builds(str.join, st.sampled_from(":, "), st.lists(SPELLINGS, max_size=4)) | st.text())
def test_any_range(text):
    try:
        _, values = sweep(f"s={text}")
    except InputError:
        return
    assert 1 <= len(values) <= limits.SWEEP_VALUES
    assert values == sorted(set(filter(math.isfinite, values)))


@settings(max_examples=200)
@given(GAMES)
def test_any_game(text):
    try:
        game = parse_game(text)
    except InputError:
        return
    assert parse_game(game.spec) == game
    assert payoffs("allc", "alld", game=text, noise=0, turns=3).table["payoff"].tolist() == pytest.approx(
        game
    )


@settings(max_examples=300)
@given(specs() | st.text("altfdm1:s=,.0 py/()\0", max_size=12))
def test_any_spec(text):
    try:
        spec = parse_strategy(text).spec
        table = payoffs(text, "allc", noise=0.1, turns=40, repetitions=2, method="simulate").table
    except InputError:
        return
    assert parse_strategy(spec).spec == spec
    assert table["payoff"].between(0, 5).all()
    assert table["cooperation"].between(0, 1).all()


COMMANDS = {
    "match": lambda **options: match("al", "ewan", **options),
    "payoffs": lambda **options: payoffs("al", "ewan", "tft", **options),
    "tournament": lambda **options: tournament("dl", "ewan", "wsls", **options),
    "invasion": lambda **options: invasion(vary="s=2,3", against=["tft", "dl"], **options),
    "ess": lambda **options: ess("wsls", against=["al", "alld"], **options),
    "pavlov": pavlov,
}
NUMERIC = ["noise", "misperception", "turns", "prob_end", "seed", "workers"]
NUMERIC += ["repetitions", "tolerance", "confidence"]
ALWAYS_KNOWN = ["payoff", "player_payoff", "score", "advantage", "low", "high", "stderr", "self_payoff"]


@declared(saves=False)
def checked_play(*, play: Play, running: Running):
    return play


def assert_sound_or_refused(command, options):
    brief = {"noise": 0.1, "seed": 1} | ({} if "prob_end" in options else {"turns": 12})
    if command != "match" and "tolerance" not in options:
        brief["repetitions"] = 8
    options = brief | options
    try:
        play = checked_play(**options)
        conditions = [play.conditions(cell) for cell in Axes(play.axes()).cells()]
        # What is in order but would take long is only parsed. A pair takes a moment below these sizes.
        matches = play.repetitions or min(play.game.spread / play.tolerance, 1e9) ** 2
        if any(not each.long_run and each.rounds() * max(matches, 8) > 2e4 for each in conditions):
            return
        result = COMMANDS[command](**options)
    except InputError as error:
        assert len(str(error)) < 400  # noqa: PT017
        return
    table = result.table
    assert np.isfinite(table[[name for name in ALWAYS_KNOWN if name in table]].to_numpy(float)).all()
    for name in {"payoff", "score", "advantage"} & set(table):
        assert ((table["low"] <= table[name]) & (table[name] <= table["high"])).all()
    assert not re.search(r"\bnan\b", repr(result), re.IGNORECASE)


@pytest.mark.parametrize("option", NUMERIC)
@settings(max_examples=60)
@given(st.sampled_from(list(COMMANDS)[:-1]), VALUES)
@example("tournament", "1e308")
@example("invasion", "0.9999999999999999")
@example("ess", "inf")
def test_any_value_of_a_numeric_option(option, command, value):
    assert_sound_or_refused(command, {option: value[0] if isinstance(value, list) else value})


@settings(max_examples=100)
@given(st.sampled_from(list(COMMANDS)[:-1]), GAMES, st.sampled_from([None, 1e-300, 1e300]))
@example("payoffs", "R=1,S=1,T=1,P=1", 1e-300)
@example("invasion", "R=0,S=0,T=0,P=0", None)
def test_any_game_in_any_command(command, game, tolerance):
    assert_sound_or_refused(command, {"game": game} | ({"tolerance": tolerance} if tolerance else {}))


@pytest.mark.parametrize(
    "options",
    [{"noise": 0, "turns": 1}, {"noise": 0.5, "prob_end": 1, "repetitions": 1}, {"game": "R=0,S=0,T=0,P=0"}],
    ids=str,
)
def test_the_comparison_of_pavlovs_at_the_ends_of_its_options(options):
    assert_sound_or_refused("pavlov", options)


LABELS = [
    "<b>&amp;</b>",
    r"$\nonsense$",
    "[bold]x[/bold] :cat: and long enough to be wrapped",
    "=1+1",
    '@a,"b"',
]


def labelled(*labels):
    families = [strategy(BUILT_IN["tft"].build) for _ in labels]
    for family, label in zip(families, labels, strict=True):
        family.name = label
    return families


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    result = tournament(labelled(*LABELS), noise=[0, 0.1], turns=5)
    result.save(tmp_path_factory.mktemp("labels"))
    return result


def test_labels_stay_text_in_html(hostile):
    page = hostile._repr_html_()
    assert "<b>" not in page
    assert "mathjax_ignore" in page
    assert all(label in html.unescape(page) for label in LABELS)


def test_labels_stay_text_in_figures(hostile):
    for name in hostile.figures():
        drawn = [
            text.get_text() for text in hostile.plot(name).findobj(Text) if "nonsense" in text.get_text()
        ]
        assert drawn
        assert all(text.count("$") == text.count(r"\$") == 2 for text in drawn)


def test_labels_stay_text_in_a_spreadsheet(hostile):
    with (hostile.folder / "table.csv").open(newline="") as file:
        cells = {row["player"] for row in csv.DictReader(file)}
    assert cells == {*LABELS[:3], "'=1+1", '\'@a,"b"'}
    assert set(aspirant.load(hostile.folder).table["player"]) == set(LABELS)


@pytest.mark.parametrize("label", [*LABELS, "red\x1b[31m", "a\r=1"])
def test_labels_stay_text_in_the_terminal(label, cli, monkeypatch):
    monkeypatch.setattr("aspirant.core.figures.pages.save_figure", lambda *_: None)
    study = payoffs(labelled(label), noise=0, turns=5).save("saved")
    shown = re.sub("[\x1b\r]", " ", label)
    assert shown.split()[0] in (printed := cli("run", study).out)
    assert not re.search("[\x1b\r]", printed + repr(aspirant.load(study)) + cli("run", label).err)
    [row] = csv.DictReader(io.StringIO(cli("run", study, "--format", "csv").out, newline=""))
    assert row["player"].removeprefix("'") == label
    assert row["player"][0] not in "=@"
