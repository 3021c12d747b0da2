"""axelrod is imported without torch and without side effects, and `EvolvedAttention` plays as in plain axelrod."""

import importlib.metadata
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

from aspirant.strategies.specs import parse_strategy

requires_attention = pytest.mark.skipif(
    importlib.metadata.version("axelrod") == "4.13.1", reason="axelrod 4.13.1 has no EvolvedAttention"
)

PLAY_ATTENTION = """
import axelrod
def play_match(player):
    match = axelrod.Match((player, axelrod.Cycler("CCDCDD")), turns=12)
    return "".join(str(own) for own, _ in match.play())
"""


def run_script(source):
    """The standard output of `source` in a new interpreter."""
    Path("script.py").write_text(source)
    return subprocess.check_output([sys.executable, "script.py"], text=True).strip()


def test_inspect_is_restored():
    parse_strategy("axl:Alexei").player()
    assert inspect.getsourcelines.__module__ == "inspect"
    assert inspect.Signature.from_callable.__func__.__module__ == "inspect"


@pytest.mark.parametrize("start_method", [None, "fork"])
def test_import_after_aspirant_has_no_side_effects(start_method):
    run_script(f"""
import gc, importlib.machinery, importlib.util, multiprocessing, sys
multiprocessing.set_start_method({start_method!r}, force=True)
import aspirant
assert importlib.util.find_spec("axelrod") and "axelrod" not in sys.modules
import axelrod
assert multiprocessing.get_start_method(allow_none=True) == {start_method!r}
assert not {{"torch", "dask", "matplotlib"}} & sys.modules.keys()
assert not [finder for finder in sys.meta_path if finder.__module__.startswith("aspirant")]
assert (gc.isenabled(), sys.get_lazy_imports(), sys.get_lazy_imports_filter()) == (True, "normal", None)
for name, module in list(sys.modules.items()):
    if name.startswith("axelrod"):
        assert type(module.__spec__.loader) is importlib.machinery.SourceFileLoader
        assert "__lazy_modules__" not in vars(module)
""")


def test_axelrod_tournaments_and_plots_resolve_their_lazy_imports():
    run_script("""
import sys
from aspirant.strategies.library import axelrod
assert "dask.dataframe" not in sys.modules
players = [axelrod.Defector(), axelrod.Cooperator()]
results = axelrod.Tournament(players, turns=3, repetitions=1).play(progress_bar=False)
assert results.scores == [[15], [0]]
assert axelrod.Plot(results).payoff().axes
""")


@requires_attention
def test_torch_is_not_imported_before_attention_moves():
    run_script("""
import copy, pickle, sys
import cloudpickle
from aspirant.cli.app import run_command
from aspirant.core.objects import fingerprint
from aspirant.strategies.isolation import is_strategy_code
from aspirant.strategies.specs import parse_strategies
import axelrod
assert len(parse_strategies("axl:all")) == len(axelrod.all_strategies) >= 244
for strategy in parse_strategies(["axl:EvolvedAttention", "axl:MetaMajority", axelrod.EvolvedAttention()]):
    player = strategy.player()
    fingerprint(player, is_strategy_code)
    assert player.clone().name == player.name
    cloudpickle.loads(cloudpickle.dumps(strategy))
player = axelrod.EvolvedAttention()
assert pickle.loads(pickle.dumps(player)) == copy.deepcopy(player)
assert run_command(["strategies", "axl:EvolvedAttention", "axl:MetaMajority"]) == 0
assert "torch" not in sys.modules
""")


@requires_attention
def test_attention_plays_as_in_plain_axelrod():
    """The plain interpreter imports axelrod first, and then checks that our commands work with it."""
    play = f"""{PLAY_ATTENTION}
from aspirant.tournaments import payoffs
player = axelrod.EvolvedAttention()
moves = play_match(player)
result = payoffs("axl:EvolvedAttention", "axl:Cycler:cycle=CCDCDD", turns=12, noise=0, repetitions=2)
print(moves, result.table["payoff"].tolist())
"""
    expected = run_script(f"{play}import pickle\npickle.dump(player, open('player.pickle', 'wb'))")
    assert set(expected.split()[0]) == {"C", "D"}
    actual = run_script(f"""import aspirant
{play}
import multiprocessing, pickle
assert multiprocessing.get_start_method(allow_none=True) is None
assert type(pickle.loads(pickle.dumps(player)).model) is type(player.model)
""")
    assert actual == expected
    # The pickle holds the network, so loading it is the worker's first use of torch.
    in_worker = run_script(f"""import aspirant
{PLAY_ATTENTION}
import loky
def play_pickled_player():
    import multiprocessing, pickle, sys
    assert "torch" not in sys.modules
    moves = play_match(pickle.load(open("player.pickle", "rb")))
    assert multiprocessing.get_start_method() != "spawn"
    return moves
from aspirant.core.workers import Workers
with Workers(1, None) as workers:
    print(workers._processes.submit(play_pickled_player).result())
""")
    assert in_worker == expected.split()[0]
