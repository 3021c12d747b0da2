import itertools
import math
import random
import tracemalloc
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import expit

import aspirant
from aspirant import InputError
from aspirant.tournaments import match, network, payoffs

PAPER = {"alpha": 0.21, "beta": 0.31, "h": 0.31, "w_c": 1, "w_o": 0.33, "w_i": 3.2, "p0": 0.6}
OTHER = {"alpha": 0.3, "beta": 0.6, "h": 0.4, "w_c": 0.7, "w_o": 0.2, "w_i": 1.1, "p0": 0.7}
UNEVEN = nx.lollipop_graph(5, 3)


@pytest.fixture(scope="module")
def paper():
    return network(seed=1)


def measures(result, topology=None):
    table = result.details["measures"]
    return table[table["topology"] == (topology or table["topology"][0])].set_index("measure")


def assert_same(first, second):
    assert first.details.keys() == second.details.keys()
    for name, table in {"table": first.table, **first.details}.items():
        other = second.details.get(name, second.table)
        pd.testing.assert_frame_equal(table, other, check_exact=True, check_dtype=False)


def reference(
    graph, runs, turns, game, parameters, noise=0, misperception=0, observed="scaled", reshuffled=False
):
    """The paper's equations, run by run and with none of the package's code. Returns [run] arrays by measure."""
    alpha, beta, h, w_c, w_o, w_i, p0 = parameters.values()
    (R, S, T, P), rng = game, np.random.default_rng(0)
    joined = np.broadcast_to(nx.to_numpy_array(graph, dtype=bool), (runs, len(graph), len(graph)))
    drive = np.full((runs, len(graph)), math.log(p0 / (1 - p0)) / beta)
    individual, normative, cooperation = 0, 0, []
    for _ in range(turns):
        c = (rng.random(drive.shape) < expit(beta * drive)) ^ (rng.random(drive.shape) < noise)
        if reshuffled:
            seat = rng.random(drive.shape).argsort()
            joined = joined[np.arange(runs)[:, None, None], seat[:, :, None], seat[:, None, :]]
        count = (joined & (c[:, None] ^ (rng.random(joined.shape) < misperception))).sum(axis=2)
        degree = joined.sum(axis=2)
        gain = (count * (R - T) + (degree - count) * (S - P)) / degree
        seen = count if observed == "count" else 4 * count / degree
        norm = h * (w_c * (2 * c - 1) + w_o * seen + w_i * c * seen)
        drive = (1 - alpha) * drive + gain + norm
        individual, normative = (1 - alpha) * individual + gain, (1 - alpha) * normative + norm
        cooperation.append(c)
    return {
        "cooperation_last": cooperation[-1].mean(axis=1),
        "cooperation_mean": np.mean(cooperation, axis=(0, 2)),
        "chance_mean": expit(beta * drive).mean(axis=1),
        "individual_mean": individual.mean(axis=1),
        "normative_mean": normative.mean(axis=1),
        "norm_led": (abs(normative) > abs(individual)).mean(axis=1),
        "individual_variance": ((individual - individual.mean()) ** 2).mean(axis=1),
        "normative_variance": ((normative - normative.mean()) ** 2).mean(axis=1),
    }


@pytest.mark.parametrize(
    ("topology", "cooperation", "drives"),
    [
        ("static", [0.599, 0.501, 0.421, 0.356, 0.328], [-4.69, 1.91, 1.98, 2.34]),
        ("dynamic", [0.600, 0.502, 0.422, 0.355, 0.334], [-4.78, 1.15, 2.28, 2.50]),
        ("random", [0.599, 0.501, 0.421, 0.357, 0.328], [-4.69, 1.84, 2.00, 2.35]),
    ],
)
def test_the_papers_experiment_gives_the_values_of_a_separate_program(paper, topology, cooperation, drives):
    # Four standard errors of a difference, and rounding: a false alarm in 500 over all these values.
    rounds = paper.table[paper.table["topology"] == topology].set_index("round")
    assert rounds.loc[[1, 5, 10, 20, 52], "cooperation"].tolist() == pytest.approx(cooperation, abs=0.007)
    names = ["individual_mean", "individual_sd", "normative_mean", "normative_sd"]
    assert measures(paper, topology).loc[names, "value"].tolist() == pytest.approx(drives, abs=0.06)


def test_cooperation_on_the_lattice_is_moody(paper):
    rates = paper.details["conditional"].query("topology == 'static'")
    assert rates["after"].tolist() == [*"CCCCCDDDDD"]
    expected = [0.50, 0.52, 0.55, 0.59, 0.64, 0.36, 0.29, 0.24, 0.20, 0.17]
    assert rates["cooperation"].tolist() == pytest.approx(expected, abs=0.01)
    assert rates["cases"].sum() == 400 * 625 * 51
    for move, rows in rates.groupby("after"):
        slope, _ = np.polyfit(rows["neighbours"], rows["cooperation"], 1, w=rows["cases"] ** 0.5)
        assert measures(paper).loc[f"slope_after_{move.lower()}", "value"] == pytest.approx(slope)


def test_o_as_a_fraction_ends_lower():
    last = network(topology="static", neighbours=1, runs=50, seed=1).table["cooperation"].iloc[-1]
    assert last == pytest.approx(0.24, abs=0.015)


@pytest.mark.parametrize(
    ("topology", "graph", "options"),
    [
        ("static:3x4", nx.grid_2d_graph(3, 4, periodic=True), {}),
        ("static:4x3", nx.grid_2d_graph(4, 3, periodic=True), {"misperception": 0.2}),
        ("dynamic:3x4", nx.grid_2d_graph(3, 4, periodic=True), {"noise": 0.1}),
        ("cycle:9,degree=4", nx.circulant_graph(9, [1, 2]), {}),
        (UNEVEN, UNEVEN, {"noise": 0.05, "misperception": 0.1}),
        (UNEVEN, UNEVEN, {"observed": "count"}),
    ],
)
def test_runs_agree_with_a_plain_implementation(topology, graph, options):
    # 48 comparisons at 4.5 standard errors: a false alarm in 3,000.
    runs, reshuffled = 6000, "dynamic" in str(topology)
    result = network(topology=topology, game="standard", turns=12, runs=runs, seed=1, **OTHER, **options)
    found = measures(result)["value"].to_dict()
    found |= {f"{name}_variance": found[f"{name}_sd"] ** 2 for name in ("individual", "normative")}
    for name, each in reference(
        graph, runs, 12, (3, 0, 5, 1), OTHER, reshuffled=reshuffled, **options
    ).items():
        stderr = max(each.std() * (2 / runs) ** 0.5, 1 / runs)  # an event may be too rare to be seen
        assert found[name] == pytest.approx(each.mean(), abs=4.5 * stderr), name


@pytest.mark.parametrize("p0", [0.001, 0.02, 0.3, 0.5, 0.85, 0.999])
def test_the_chance_of_a_move_is_the_logistic_one(p0):
    # Five standard errors of four million moves: a false alarm in 300,000.
    result = network(topology="static", agents=40_000, runs=100, turns=1, p0=p0, seed=1)
    assert result.table["cooperation"][0] == pytest.approx(p0, abs=5 * (p0 * (1 - p0) / 4e6) ** 0.5)


@pytest.mark.parametrize("neighbours", [1, 4])
def test_two_nodes_play_as_the_pair_player_does(neighbours):
    # A match's cooperation has a standard deviation below 0.5. Four standard errors: one alarm in 8,000.
    shared = {"game": "zaragoza", "noise": 0.05, "misperception": 0.1, "turns": 30, "seed": 1}
    pair = payoffs(f"ewan:neighbours={neighbours}", repetitions=100_000, **shared).table["cooperation"][0]
    nodes = measures(network(topology=nx.path_graph(2), neighbours=neighbours, runs=100_000, **shared))
    assert nodes.loc["cooperation_mean", "value"] == pytest.approx(pair, abs=4 * 0.5 * (2 / 100_000) ** 0.5)


def test_two_nodes_make_the_very_moves_of_a_match_where_nothing_is_left_to_chance():
    sure = {"beta": 1000, "p0": 1e-9, "alpha": 0.5, "h": 0.1}
    shared = {"game": "R=0,S=2,T=5,P=0", "turns": 30, "seed": 1}
    spec = "ewan:" + ",".join(f"{name}={value}" for name, value in sure.items())
    moves = match(spec, spec, **shared).table.filter(like="executed").eq("C").mean(axis=1)
    assert 0 < moves.mean() < 1
    assert (
        network(topology="complete:2", runs=1, **sure, **shared).table["cooperation"].tolist()
        == moves.tolist()
    )


@pytest.mark.parametrize(("h", "edges"), [(0.31, [0, 1]), (0.35, [0, 0.5, 0.8, 1])])
def test_the_mean_field_follows_its_map(h, edges):
    def added(x):
        return -3 * x + h * (2 * x - 1 + 0.33 * 4 * x + 3.2 * 4 * x * x)

    drive, course = math.log(1.5) / 0.31, []
    for _ in range(52):
        course.append(expit(0.31 * drive))
        drive = 0.79 * drive + added(course[-1])
    result = network(topology="static", h=h, runs=1)
    assert result.table["mean_field"].tolist() == pytest.approx(course)
    roots = [brentq(lambda x: expit(0.31 * added(x) / 0.21) - x, *ends) for ends in itertools.pairwise(edges)]
    points = result.details["fixed_points"]
    assert points["cooperation"].tolist() == pytest.approx(roots)
    assert points["stable"].tolist() == [True, False, True][: len(roots)]


def test_the_mean_field_is_exact_for_agents_who_all_meet_and_ignore_their_own_moves():
    # Sampling moves a round's mean by less than 0.001; this allows five times that.
    options = {"w_c": 0, "w_i": 0, "noise": 0.1, "misperception": 0.1, "turns": 8, "h": 1}
    table = network(topology="complete:200", runs=1500, seed=1, **options).table
    assert table["cooperation"].tolist() == pytest.approx(table["mean_field"].tolist(), abs=0.005)


def test_intervals_without_their_room_for_rare_runs_cover_as_often_as_they_state():
    # Each count is binomial(120, 0.8) if the intervals are right; all four pass but for one time in 1,000.
    options = {"topology": "static:3x3", "turns": 8, "confidence": 0.8, "intervals": "approximate"}

    def rows(result):
        chosen = (
            measures(result).loc[["individual_sd", "slope_after_d"]].rename(columns={"value": "cooperation"})
        )
        parts = result.table[-1:], result.details["conditional"][2:3], chosen
        return np.vstack([part[["cooperation", "low", "high"]] for part in parts]).T

    truth = rows(network(runs=300_000, seed=0, **options))[0]
    samples = (rows(network(runs=60, seed=seed, **options)) for seed in range(1, 121))
    covered = sum((low <= truth) & (truth <= high) for _, low, high in samples)
    assert covered.min() >= 79
    assert covered.max() <= 111


def test_comparisons_find_what_reshuffling_changes(paper):
    table = paper.details["comparisons"].set_index(["topology", "versus", "measure"]).sort_index()
    assert set(table.xs("cooperation_last", level="measure")["verdict"]) == {"negligible"}
    spread = table.loc["static", "dynamic", "individual_sd"]
    assert spread["verdict"] == "appreciable"
    assert spread["difference"] == pytest.approx(1.91 - 1.15, abs=0.03)
    assert spread["effect"] == pytest.approx((1.91 - 1.15) / math.sqrt((1.91**2 + 1.15**2) / 2), abs=0.02)


def test_no_difference_is_detected_between_two_labellings_of_one_graph():
    # The intervals hold together, so the false-alarm rate is 0.001.
    graphs = ["static:5x5", nx.grid_2d_graph(5, 5, periodic=True)]
    table = network(topology=graphs, runs=2000, confidence=0.999, seed=1).details["comparisons"]
    assert table["difference"].ne(0).all()
    assert not table["detected"].any()


def test_one_run_claims_no_certainty():
    result = network(runs=1, seed=1)
    assert (result.table["low"] == 0).all()
    assert (result.table["high"] == 1).all()
    assert set(result.details["comparisons"]["verdict"]) == {"undecided"}


def test_distributions_and_snapshots_match_the_other_tables():
    result = network(topology="static:6x8", runs=1, seed=1)
    for quantity, bins in result.details["distributions"].groupby("quantity"):
        assert bins["share"].sum() == pytest.approx(1)
        mean = measures(result).loc[f"{quantity}_mean", "value"]
        assert bins["share"] @ bins["left"] <= mean <= bins["share"] @ bins["right"]
    shown = result.details["snapshots"].groupby("round")["move"].agg(lambda moves: (moves == "C").mean())
    assert shown.tolist() == pytest.approx(
        result.table.set_index("round")["cooperation"][shown.index].tolist()
    )


def test_numbers_depend_on_the_seed_alone():
    options = {"runs": 700, "turns": 20, "seed": 3}
    first = network(workers=1, **options)
    random.random()
    state = random.getstate()
    assert_same(first, network(workers=3, **options))
    assert random.getstate() == state
    company = network(topology=["star", "random"], **options).table
    assert company["cooperation"][20:].tolist() == first.table["cooperation"][40:].tolist()
    assert not first.table.equals(network(**options | {"seed": 4}).table)


def test_memory_does_not_grow_with_the_runs():
    def peak(runs):
        tracemalloc.start()
        network(topology="random", turns=2, runs=runs, workers=1)
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    peak(2)
    assert peak(10_000)[0] < 1.5 * peak(1000)[0]


def test_a_saved_result_loads_and_repeats_with_its_graphs():
    Path("$ring$.csv").write_text("source,target\na,b\nb,c\nc,a\n")
    graphs = ["dynamic:9", "$ring$.csv", UNEVEN]
    result = network(topology=graphs, turns=5, runs=5, out="saved")
    Path("$ring$.csv").unlink()
    loaded = aspirant.load("saved")
    assert_same(result, loaded)
    assert_same(result, aspirant.run("saved/study.toml"))
    assert loaded.summary() == result.summary()
    assert r"\$ring\$.csv" in [text.get_text() for text in loaded.plot().legends[0].get_texts()]
    assert {path.stem for path in Path("saved").glob("*.png")} == set(loaded.figures())
    assert len(loaded.figures()) == 6


def test_the_command_line_prints_the_table_of_the_function(cli):
    ran = cli(
        "network",
        "--topology",
        "star:5",
        "--turns",
        1,
        "--w-i",
        2,
        "--noise",
        "10%",
        "--seed",
        1,
        "--format",
        "csv",
    )
    expected = network(topology="star:5", turns=1, w_i=2, noise=0.1, seed=1).table
    assert ran.out == expected.to_csv(index=False, lineterminator="\n")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"topology": nx.empty_graph(3)}, "no neighbour"),
        ({"topology": "random", "degree": 3}, "two ends"),
        ({"topology": "dinamic"}, "Did you mean dynamic"),
        ({"topology": []}, "at least one"),
        ({"agents": 1e12}, "agents must be from"),
        ({"turns": 1e9}, "turns must be from"),
        ({"runs": 0}, "runs must be from"),
        ({"alpha": 1.5}, "alpha must be from 0 to 1"),
        ({"p0": 1}, "p0 must lie between"),
        ({"noise": "0,01"}, "decimal point"),
        ({"observed": "fraction"}, "scaled, count"),
        ({"gamma": 1}, "Unknown option"),
    ],
)
def test_bad_input_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        network(**options)


NUMBERS = st.sampled_from([0, 1e-300, 1e-12, 0.5, 1, -1, 1e6, -1e6]) | st.floats(0, 1) | st.floats()


@given(
    st.dictionaries(
        st.sampled_from([*PAPER, "neighbours", "noise", "misperception", "confidence", "margin"]),
        NUMBERS,
        max_size=3,
    ),
    st.integers(1, 4),
    st.integers(1, 3),
)
def test_any_numbers_give_sound_tables_or_a_message(options, turns, runs):
    try:
        result = network(topology=["dynamic:9", "star:4"], turns=turns, runs=runs, seed=1, **options)
    except InputError:
        return
    for table in [result.table, *result.details.values()]:
        numbers = table.select_dtypes("number")
        assert numbers.notna().all(axis=None)
        # An effect is unbounded where the spread among agents may be 0.
        assert np.isfinite(numbers.drop(columns=["effect_low", "effect_high"], errors="ignore")).all(
            axis=None
        )
        assert "low" not in table or (table["low"] <= table["high"]).all()
    assert result.table["cooperation"].between(0, 1).all()
