import ast
import csv
import inspect
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import networkx
import pytest

from aspirant import analysis, tournaments
from aspirant.analysis.register import commands
from aspirant.tournaments.populations.updating import RULES

CHECKOUT = Path(__file__).resolve().parent.parent
LAYERS = ["core", "strategies", "tournaments", "analysis", "cli"]


def modules_after(*words):
    code = f"import sys; from aspirant.cli.app import run_command; run_command({words}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize(
    ("words", "spared"),
    [
        (["--help"], {"numpy", "pandas", "numba"}),
        (["invasion", "--help"], {"numba", "matplotlib", "scipy", "axelrod"}),
        (["payoffs", "tft", "wsls"], {"numba", "matplotlib", "scipy", "axelrod"}),
        (["invasion", "--vary", "s=2.7", "--turns", "20"], {"axelrod"}),
    ],
)
def test_a_command_imports_only_what_it_needs(words, spared):
    imported = modules_after(*words)
    assert "aspirant.cli.app" in imported
    assert not imported & spared


def test_every_public_function_is_a_command():
    assert {name.replace("_", "-") for name in (*analysis.__all__, *tournaments.__all__)} <= set(commands())


def test_the_help_names_every_update_rule(cli):
    assert set(RULES) <= set(re.findall(r"\w+", cli("moran", "--help").out))


def test_csv_and_json_hold_the_table_alone_at_full_precision(cli):
    expected = tournaments.tournament("tft", "wsls", "alld", noise=0.1, turns=200).table
    words = "tournament", "TFT", "wsls", "alld", "--noise", "10%", "--turns", 200, "--format"
    as_csv = csv.DictReader(cli(*words, "csv").out.splitlines())
    assert [float(row["score"]) for row in as_csv] == expected["score"].tolist()
    assert json.loads(cli(*words, "json").out) == expected.to_dict("records")


def test_a_command_that_draws_saves_in_a_new_folder_each_time(cli):
    for _ in range(2):
        ran = cli("invasion", "--vary", "s=2.7", "--turns", 200, "--noise", 0.1, "--seed", 1)
    assert ran.status == 0
    assert "by alld" in ran.out
    assert len(ran.out.splitlines()) < 25
    folders = list(Path("results").iterdir())
    assert len(folders) == 2
    assert {"table.csv", "study.toml", "invasion.png", "invasion.pdf"} <= {
        each.name for each in folders[0].iterdir()
    }


def test_noise_reaches_the_engine_from_the_command_line(cli):
    rows = json.loads(cli("payoffs", "allc", "--noise", 0, 0.1, "--format", "json").out)
    assert [row["payoff"] for row in rows] == pytest.approx([3, 2.89])
    assert not Path("results").exists()


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [
        path.parent.relative_to(CHECKOUT)
        for top in ("analysis", "cli", "core", "strategies", "tournaments")
        for path in (CHECKOUT / top).rglob("__init__.py")
    ]
    assert sorted(listed) == sorted(["aspirant", *(".".join(["aspirant", *path.parts]) for path in found)])


def test_imports_run_one_way():
    for height, layer in enumerate(LAYERS):
        for path in (CHECKOUT / layer).rglob("*.py"):
            if path.name == "catalogue.py":  # a command, which asks the engine how it would play a strategy
                continue
            to_top = r"\." * len(path.relative_to(CHECKOUT).parts)
            lines = re.findall(
                rf"^\s*from {to_top}(?!\.)(.*)", path.read_text(encoding="utf-8"), re.MULTILINE
            )
            assert not set(re.findall(r"\w+", " ".join(lines))) & set(LAYERS[height + 1 :]), path


def test_no_imports_run_in_a_circle():
    imports = {}
    for path in (path for layer in LAYERS for path in (CHECKOUT / layer).rglob("*.py")):
        parts = path.relative_to(CHECKOUT).with_suffix("").parts
        imports[parts] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                module = (*parts[: -node.level], *filter(None, (node.module or "").split(".")))
                imports[parts] |= {module, *((*module, each.name) for each in node.names)}
    graph = networkx.DiGraph(
        [(module, other) for module in imports for other in imports[module] if other in imports]
    )
    assert len(graph.edges) > 500
    assert list(networkx.simple_cycles(graph)) == []


@pytest.mark.parametrize(
    "line",
    [
        "payoffs --noise 0.01 0.1 --turns 5 tft alld --format csv",
        "payoffs tft --noise 0.01,0.1 alld --turns=5 --format CSV",
        "Payoffs --FORMAT csv --turns 5 --noise 1%:10%:9% tft alld",
        "payoffs tft alld --noise 0.01 --noise 0.1 --turns 5 --format csv",
    ],
)
def test_options_may_stand_anywhere_and_be_typed_in_any_usual_way(line, cli):
    assert (
        cli(*line.split()).out
        == cli(*["payoffs", "tft", "alld", "--noise", "0.01", "0.1", "--turns", "5", "--format", "csv"]).out
        != ""
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fixation tft alld --size 10 20", "--vary size=10,20"),
        ("ess --against tft wsls", "Put the resident before it"),
        ("payoffs tft --nosie 0.1", "Did you mean --noise?"),
        ("payoffs tft --noise", "expected one argument"),
        ("--noise 0.1 payoffs tft", "Name the command first"),
    ],
)
def test_a_slip_in_a_command_line_is_named(line, message, cli):
    ran = cli(*line.split())
    assert (ran.status, message in ran.err) == (2, True), ran.err


@pytest.mark.parametrize("name", commands())
def test_help_explains_every_option_with_its_real_default(name, cli):
    function, printed = commands()[name].imported(), cli(name, "--help").out
    for parameter in inspect.signature(function).parameters.values():
        assert f"    {parameter.name}: " in function.__doc__
        assert parameter.name.replace("_", "-") in printed.lower()
    assert inspect.signature(analysis.ess).parameters["noise"].default == (0.01, 0.1)
