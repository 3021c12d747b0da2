"""Simulated populations, against their whole Markov chains, closed forms and axelrod."""

import itertools
import math
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, chisquare

from aspirant.analysis import abundance, evolve, fixation
from aspirant.core.inputs import InputError
from aspirant.strategies import parse_strategy
from aspirant.strategies.conditions import Conditions
from aspirant.tournaments import moran, payoffs
from aspirant.tournaments.engine.field import Field
from aspirant.tournaments.populations import running, stock

ALARM = 1e-6  # the false-alarm rate of each statistical check
MATRIX = pd.DataFrame([[3, 0, 2.5], [5, 1, 0.5], [1, 4, 2]], [*"ABC"], [*"ABC"])
KITE = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])
WAYS = [
    ("moran", None, None),
    ("exponential", None, None),
    ("fermi", None, None),
    ("moran", KITE, "birth-death"),
    ("exponential", KITE, "death-birth"),
    ("fermi", KITE, None),
]


def one_step(state, matrix, rule, graph, update, mutation):
    """Every next state of four players, with its chance, straight from the rules at selection 0.8."""
    around = graph or nx.complete_graph(4)
    earned = [np.mean([matrix[state[node], state[other]] for other in around[node]]) for node in range(4)]
    fitness = [0.2 + 0.8 * each if rule == "moran" else math.exp(0.8 * each) for each in earned]
    for parent, dying in itertools.product(range(4), repeat=2):
        linked = around.has_edge(parent, dying)
        if rule == "fermi":
            copies = 1 / (1 + math.exp(0.8 * (earned[dying] - earned[parent])))
            chance = linked / 4 / len(around[dying])
            options = [
                (state[parent], (1 - mutation) * copies),
                (state[dying], (1 - mutation) * (1 - copies)),
            ]
            source = state[dying]
        else:
            if update == "death-birth":
                chance = linked / 4 * fitness[parent] / sum(fitness[each] for each in around[dying])
            else:
                chance = fitness[parent] / sum(fitness) * (linked / len(around[parent]) if graph else 1 / 4)
            options, source = [(state[parent], 1 - mutation)], state[parent]
        for kind, part in options + [(kind, mutation / 2) for kind in range(3) if kind != source]:
            yield (*state[:dying], kind, *state[dying + 1 :]), chance * part


def assert_follows_the_chain(result, matrix, *way):
    settings, starts = result.settings, set(itertools.permutations([0, 0, 1, 2]))
    chances = dict.fromkeys(starts, 1 / len(starts))
    for _ in range(settings["steps"]):
        chances, before = defaultdict(float), chances
        for state, chance in before.items():
            for following, part in one_step(state, matrix, *way, settings["mutation"]):
                chances[following] += chance * part
    expected = Counter()
    for state, chance in chances.items():
        expected[tuple(state.count(kind) for kind in range(3))] += chance * settings["runs"]
    ends = result.table[result.table["step"] == settings["steps"]]["count"].to_numpy().reshape(-1, 3)
    seen = Counter(map(tuple, ends.tolist()))
    assert chisquare([seen[counts] for counts in expected], list(expected.values())).pvalue > ALARM


def assert_fixes_with(result, chance, kind=-1):
    low, high = binom.interval(1 - ALARM, result.settings["runs"], chance)
    assert low <= result.details["outcomes"]["fixed"].iloc[kind] <= high


@pytest.mark.parametrize("way", WAYS)
def test_runs_follow_the_chain_step_for_step(way):
    options = dict(zip(["rule", "graph", "update"], way, strict=True), selection=0.8, mutation=0.15)
    result = moran(MATRIX, counts=[2, 1, 1], steps=6, runs=100_000, seed=1, **options)
    assert_follows_the_chain(result, MATRIX.to_numpy(), *way)


@pytest.mark.parametrize("way", WAYS[1:])
def test_fresh_matches_without_luck_follow_the_same_chain(way):
    options = dict(zip(["rule", "graph", "update"], way, strict=True), selection=0.8, mutation=0.3)
    names, match = ["allc", "alld", "tft"], {"noise": 0, "turns": 3}
    result = moran(
        names, counts=[2, 1, 1], steps=3, runs=1200, seed=2, fresh=True, workers=1, **options, **match
    )
    assert_follows_the_chain(result, payoffs(names, **match).matrix().to_numpy(), *way)


def test_fresh_matches_stay_with_their_pairs_as_the_stock_is_refilled(monkeypatch):
    monkeypatch.setattr(stock, "_MOST_AHEAD", 500)
    options = {"noise": 0, "turns": 3, "rule": "exponential", "selection": 0.5}
    chance = fixation("alld", "tft", size=12, **options).table.query("mutant == 'alld'")["probability"].item()
    result = moran("tft", "alld", counts=[11, 1], runs=600, seed=4, fresh=True, **options)
    assert_fixes_with(result, chance)


def test_a_stock_never_offers_a_match_twice():
    field = Field.of([parse_strategy("gtft")], [Conditions(noise=0.1, turns=math.inf, prob_end=0.1)])
    matches = stock.Stock(field.entrants, field.conditions[0], np.random.default_rng(1), "auto")
    offered = []
    for _ in range(10):
        matches.shelves.wanted[0, 0] = 300
        matches.refill(steps=1)
        shelves = matches.shelves
        offered += shelves.payoffs[shelves.next[0, 0] : shelves.end[0, 0], 0].tolist()
        shelves.next[0, 0] = shelves.end[0, 0]
    assert len(set(offered)) == len(offered) >= 3000


def test_luck_in_fresh_matches_changes_who_fixes():
    # Under strong selection the better mean always wins. In one round with slips of 0.3, All-D earns more
    # with chance 0.7 x 0.7, and the same with 2 x 0.3 x 0.7.
    options = {"counts": [1, 1], "noise": 0.3, "turns": 1, "rule": "fermi", "selection": 100, "runs": 1000}
    assert_fixes_with(moran("allc", "alld", **options, seed=3), 1)
    assert_fixes_with(moran("allc", "alld", **options, seed=3, fresh=True), 0.49 + 0.42 / 2)


@pytest.mark.parametrize("rule", ["moran", "exponential", "fermi"])
def test_chance_and_time_of_fixation_are_the_exact_ones(rule):
    options = {"noise": 0.1, "rule": rule, "selection": 0.5}
    exact = fixation("tft", "alld", size=15, **options).table.iloc[0]
    result = moran("alld", "tft", counts=[14, 1], runs=50_000, seed=4, **options)
    assert_fixes_with(result, exact.probability)
    steps = result.details["runs"].query("winner == 'tft'")["steps"]
    assert steps.mean() == pytest.approx(exact.mean_steps, abs=5 * steps.sem())


@pytest.mark.parametrize("update", ["birth-death", "death-birth"])
def test_constant_fitness_on_a_cycle(update):
    r, size = 1.5, 12
    # Birth-death is isothermal. For death-birth: Kaveh, Komarova and Kohandel (2015).
    known = {
        "birth-death": (1 - 1 / r) / (1 - r**-size),
        "death-birth": 2 * (r - 1) / (3 * r - 1 + (r - 3) * r ** (2 - size)),
    }
    matrix = pd.DataFrame([[1, 1], [r, r]])
    result = moran(matrix, counts=[size - 1, 1], graph="cycle", update=update, runs=50_000, seed=5)
    assert_fixes_with(result, known[update])


@pytest.mark.parametrize(
    ("update", "benefit"), [("death-birth", 6), ("death-birth", 1.5), ("birth-death", 6)]
)
def test_a_cycle_favours_cooperators_only_under_death_birth_and_above_two(update, benefit):
    # Ohtsuki and Nowak (2006). The gaps from 1/N are over ten standard errors.
    options = {"game": f"donation:b={benefit},c=1", "noise": 0, "rule": "exponential", "selection": 0.2}
    result = moran(
        "alld", "allc", counts=[19, 1], graph="cycle", update=update, runs=20_000, seed=6, **options
    )
    found = result.details["outcomes"].iloc[1]
    assert found.low > 1 / 20 if (update, benefit) == ("death-birth", 6) else found.high < 1 / 20


def test_axelrods_birth_death_process_agrees():
    import axelrod

    runs, won = 400, 0
    for seed in range(runs):
        players = [axelrod.Defector(), axelrod.TitForTat(), axelrod.TitForTat(), axelrod.TitForTat()]
        process = axelrod.MoranProcess(
            players, turns=4, deterministic_cache=axelrod.DeterministicCache(), seed=seed
        )
        process.play()
        won += process.winning_strategy_name == "Defector"
    exact = fixation("alld", "tft", size=4, noise=0, turns=4).table["probability"][0]
    low, high = binom.interval(1 - 1e-4, runs, exact)  # false alarms: 1e-4
    assert low <= won <= high
    assert_fixes_with(moran("tft", "alld", counts=[3, 1], noise=0, turns=4, runs=50_000, seed=7), exact)


@pytest.mark.parametrize("graph", [None, "cycle"])
@pytest.mark.parametrize("counts", [[1, 7], [7, 1]])
def test_zero_fitness_favours_no_place_in_the_list(counts, graph):
    result = moran("alld", "alld", counts=counts, graph=graph, game="zaragoza", noise=0, runs=20_000, seed=8)
    assert_fixes_with(result, 1 / 8, counts.index(1))


@pytest.mark.parametrize("where", [{}, {"graph": "star"}, {"fresh": True, "turns": 2}])
@pytest.mark.parametrize("mutation", [0.05, 1])
def test_a_run_keeps_all_its_steps_and_players(mutation, where):
    table = moran("tft", "alld", size=7, mutation=mutation, steps=1000, runs=1, noise=0.01, **where).table
    assert table.groupby("step")["count"].sum().to_dict() == dict.fromkeys(range(1001), 7)
    assert table["count"][::2].diff().abs().max() == 1


def test_capped_runs_are_unfinished():
    result = moran(MATRIX, size=60, steps=10, runs=50)
    assert not result.details["runs"]["finished"].any()
    assert result.details["outcomes"][["unfinished", "low", "high"]].to_numpy().tolist() == [[50, 0, 1]] * 3


def test_a_run_can_stop_at_the_first_extinction():
    table = moran(MATRIX, size=12, until="extinction", runs=30, records=10_000, seed=9).table
    lost = table.groupby(["run", "step"])["count"].min().eq(0).groupby("run")
    assert (lost.sum() == 1).all()
    assert lost.last().all()


def test_fewer_records_and_runs_are_part_of_the_same_history():
    full, thin = (
        moran(MATRIX, size=30, seed=10, **options).table
        for options in ({"records": 10**5, "runs": 5}, {"records": 7, "runs": 3})
    )
    assert len(thin.merge(full)) == len(thin)
    assert thin.groupby("run")["step"].nunique().between(5, 8).all()
    assert thin.groupby("run")["step"].max().tolist() == full.groupby("run")["step"].max().tolist()[:3]


def test_legs_lose_nothing_on_a_graph(monkeypatch):
    options = {"graph": "lattice:4x4", "mutation": 0.1, "steps": 3000, "runs": 3, "seed": 11}
    whole = moran(MATRIX, **options).table
    monkeypatch.setattr(running, "_FIRST_LEG", 1)
    pd.testing.assert_frame_equal(moran(MATRIX, **options).table, whole)


def test_a_mutant_starts_on_the_node_that_is_named():
    star = nx.Graph([(leaf, "z") for leaf in "abcd"])
    matrix, options = pd.DataFrame(np.ones((2, 2))), {"graph": star, "runs": 20_000, "seed": 12}
    on_hub = moran(matrix, place="z", **options)
    assert on_hub.details["nodes"].query("start == '1'")["node"].tolist() == ["z"]
    # Without selection a node's line takes over in proportion to 1 / degree, or under death-birth to degree.
    assert_fixes_with(on_hub, (1 / 4) / (4 + 1 / 4))
    assert_fixes_with(moran(matrix, place="z", update="death-birth", **options), 4 / 8)


def test_no_strategy_crosses_between_parts_of_a_graph():
    graph = nx.Graph([((0, 0), (0, 1)), ((1, 0), (1, 1))])
    result = moran("A", "B", matrix=MATRIX, graph=graph, place=[(0, 0), (0, 1)], steps=10**12)
    assert set(result.table["count"]) == {2}
    assert not result.details["runs"]["finished"].any()


def test_selection_too_strong_for_a_graph_is_refused():
    with pytest.raises(InputError, match="weaker selection"):
        moran(MATRIX, graph="cycle:9", rule="exponential", selection=1000)


def test_uncertain_payoffs_widen_the_interval_to_hold_the_truth():
    pairs = pd.DataFrame({"player": [*"AABB"], "opponent": [*"ABAB"], "payoff": [1, 1, 1.02, 1.02]})
    options = {"counts": [10, 10], "runs": 20_000, "seed": 13}
    sure, unsure = (
        moran(each, **options).details["outcomes"].iloc[1] for each in (pairs, pairs.assign(stderr=0.03))
    )
    assert sure.fixed == unsure.fixed
    assert unsure.low < 0.5 < sure.low  # equal payoffs fit that standard error, and give one half


class TestEvolve:
    GENEROSITY = {"vary": "p=0:0.6:0.15", "noise": 0.05, "turns": 20, "size": 8, "seed": 14}  # noqa: RUF012

    def test_without_selection_all_values_and_kinds_are_equally_common(self):
        options = {"among": ["alld", "wsls"], "selection": 0, "mutation": 0.2, "confidence": 1 - ALARM}
        table = evolve("gtft", **self.GENEROSITY, **options, runs=40).table
        expected = [1 / 15] * 5 + [1 / 3] * 2
        assert table["share"].tolist() == pytest.approx(expected)
        assert ((table["simulated_low"] < expected) & (table["simulated_high"] > expected)).all()
        assert table["simulated"].tolist() == pytest.approx(expected, abs=0.032)  # Student's margin

    def test_the_long_run_balances_the_flow_between_neighbours(self):
        shares = evolve("gtft", **self.GENEROSITY, steps=1).table.set_index("strategy")["share"]
        for pair in itertools.pairwise(shares.index):
            up, down = (
                fixation(*order, noise=0.05, turns=20, size=8).table["probability"][0]
                for order in (pair[::-1], pair)
            )
            assert shares[pair[0]] * up == pytest.approx(shares[pair[1]] * down)

    def test_with_full_reach_the_long_run_is_abundance(self):
        table = evolve("gtft", **self.GENEROSITY, reach=99, steps=1).table
        plain = abundance(table["strategy"].tolist(), noise=0.05, turns=20, size=8).table
        assert table["share"].tolist() == pytest.approx(plain["share"].tolist())

    def test_runs_with_rare_mutation_reach_the_solved_long_run(self):
        options = {
            "among": "alld",
            "rule": "fermi",
            "mutation": 1e-6,
            "steps": 10**10,
            "confidence": 1 - ALARM,
        }
        result = evolve("gtft", **self.GENEROSITY, **options, runs=64)
        table, grids = result.table, result.details["grids"].query("stride == 1").set_index("method")
        assert table["share"].between(table["simulated_low"], table["simulated_high"]).all()
        runs, limit = grids.loc["runs"], grids.loc["rare, long run"]
        assert runs.low < limit["mean"] < runs.high
        assert runs.cooperation_low < limit.cooperation < runs.cooperation_high
        # The intervals allow for unseen outcomes. These are Student's margins, at the same false-alarm rate.
        assert table["simulated"].tolist() == pytest.approx(table["share"].tolist(), abs=0.033)
        assert runs["mean"] == pytest.approx(limit["mean"], abs=0.009)
        assert runs.cooperation == pytest.approx(limit.cooperation, abs=0.024)
        assert grids.loc["rare, from start", "mean"] == pytest.approx(limit["mean"])

    def test_a_few_rare_mutants_leave_it_near_the_start(self):
        options = {"start": 0, "selection": 0, "mutation": 0.5, "steps": 2}
        grids = (
            evolve("gtft", **self.GENEROSITY, **options)
            .details["grids"]
            .set_index(["method", "stride", "offset"])
        )
        # One mutant: half step upwards, and one in eight fixes.
        assert grids["mean"]["rare, from start", 1, 0] == pytest.approx(0.15 / 16)
        assert grids["mean"]["rare, from start", 2, 0] == pytest.approx(0.3 / 16)

    def test_a_coarser_grid_gives_what_it_would_alone(self):
        options = {"noise": 0.1, "turns": 200, "method": "simulate", "repetitions": 2048, "seed": 15}
        result = evolve("al", vary="s=0.5:3.5:0.5", steps=1000, **options)
        found = result.details["grids"].query("method == 'rare, long run'")
        for coarse in found.iloc[1:].itertuples():
            values = result.table["s"].tolist()[coarse.offset :: coarse.stride]
            alone = evolve("al", vary={"s": values}, steps=1, **options)
            assert coarse.mean == pytest.approx(alone.details["grids"]["mean"][1])
            gap = abs(coarse.mean - found["mean"].iloc[0]) / (0.5 * coarse.stride)
            assert coarse.grid in ("undecided", "agrees" if gap <= 1 else "differs")

    def test_the_course_starts_with_everyone_alike(self):
        result = evolve("al", vary="s=2.5,2.7,2.9", noise=0, turns=200, steps=100)
        own = payoffs("al", noise=0, turns=200).table["cooperation"][0]
        assert result.details["course"][["mean", "cooperation"]].iloc[0].tolist() == pytest.approx([2.7, own])
        assert result.details["history"].groupby("step")["share"].sum().tolist() == pytest.approx([1] * 101)
