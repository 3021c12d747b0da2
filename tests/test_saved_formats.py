"""Results saved by each released format open whole, draw, and run again. The fixtures are never remade."""

import csv
import pickle
import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from study_cases import CASES, PLAYERS

import aspirant
from aspirant import InputError
from aspirant.strategies import pickles
from aspirant.strategies.pickle_versions import validate_bytecode_version
from aspirant.tournaments import payoffs

SAVED = sorted((Path(__file__).parent / "data" / "saved").glob("format-*/*"))
PYTHON_311_STUDY = Path(__file__).parent / "data" / "saved" / "format-1" / "payoffs-pickles"
each_saved = pytest.mark.parametrize(
    "folder", SAVED, ids=lambda folder: f"{folder.parent.name}/{folder.name}"
)


def cells_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        heading, *rows = csv.reader(file)
    return {name: [row[place] for row in rows] for place, name in enumerate(heading)}


@each_saved
def test_every_cell_is_loaded(folder):
    tables = aspirant.load(folder).tables
    for path in folder.glob("*.csv"):
        for name, texts in cells_of(path).items():
            column = tables[path.stem][name]
            if column.dtype.kind in "if":
                np.testing.assert_array_equal(column, [float(text or "nan") for text in texts])
            elif name != "kind":  # of a claim's figure: the name of a class has become a key
                assert ["" if pd.isna(cell) else str(cell) for cell in column] == texts


@each_saved
def test_it_is_summed_up_drawn_and_saved_anew(folder):
    loaded = aspirant.load(folder)
    copy = loaded.save("copy")
    assert {path.stem for path in copy.glob("*.png")} == set(loaded.figures())
    assert repr(aspirant.load(copy)) == repr(loaded) != ""


@each_saved
def test_it_runs_again(folder):
    saved_version = tomllib.loads((folder / "study.toml").read_text())["versions"]["python"]
    if list(folder.glob("inputs/*.pickle")) and not saved_version.startswith(
        "{}.{}.".format(*sys.version_info)
    ):
        pytest.skip("A pickle of code needs the Python that wrote it.")
    if folder.name == "claims-sensitivity":
        pytest.skip("It takes a minute, and test_claims.py runs a shorter one.")
    before, again = aspirant.load(folder), aspirant.run(folder)
    assert type(again) is type(before)
    assert set(before.table) <= set(again.table)
    assert set(before.details) <= set(again.details)
    if {"low", "high"} <= set(before.table) and before.command != "tournament":
        # A later release may draw other samples, but the intervals must overlap.
        shared = min(len(before.table), len(again.table))
        old, new = before.table[:shared], again.table[:shared]
        assert (old["low"] <= new["high"] + 1e-9).all()
        assert (new["low"] <= old["high"] + 1e-9).all()


def test_every_command_has_a_fixture_of_format_2():
    saved_commands = {aspirant.load(path).command for path in SAVED if path.parent.name == "format-2"}
    assert saved_commands == set(CASES)


@pytest.fixture
def forbid_unpickling(monkeypatch):
    monkeypatch.setattr(pickles, "_Unpickler", lambda _: pytest.fail("Foreign bytecode was unpickled."))


def set_recorded_python_version(directory, version):
    path = Path(directory, "study.toml")
    recorded_version = tomllib.loads(path.read_text())["versions"]["python"]
    path.write_text(path.read_text().replace(f'python = "{recorded_version}"', f'python = "{version}"'))


@pytest.mark.parametrize("is_copied", [False, True])
def test_foreign_bytecode_is_rejected_before_unpickling(is_copied, cli, forbid_unpickling):
    directory = aspirant.load(PYTHON_311_STUDY).save("copy") if is_copied else PYTHON_311_STUDY
    expected = "strategy.pickle contains bytecode from Python 3.11, which Python {}.{} cannot".format(
        *sys.version_info
    )
    with pytest.raises(InputError, match=expected):
        aspirant.load(directory).players()
    with pytest.raises(InputError, match=expected):
        aspirant.run(directory)
    result = cli("run", directory)
    assert result.status == 2
    assert expected in result.err


def test_foreign_bytecode_is_detected_without_a_correct_record(forbid_unpickling):
    shutil.copytree(PYTHON_311_STUDY, "copy")
    set_recorded_python_version("copy", "{}.{}.0".format(*sys.version_info))
    with pytest.raises(InputError, match="bytecode from another Python version"):
        aspirant.run("copy")
    for path in Path("copy/inputs").iterdir():
        with pytest.raises(InputError, match="bytecode from another Python version"):
            payoffs(str(path))
        with pytest.raises(InputError, match="bytecode from another Python version"):
            validate_bytecode_version(pickle.dumps(path.read_bytes()), "nested.pickle")


def test_a_new_pickle_records_its_python_version(forbid_unpickling):
    exec(PLAYERS, namespace := {"__name__": "notebook"})
    content = payoffs(namespace["Moody"](), turns=2, repetitions=2).inputs["strategy.pickle"]
    Path("strategy.pickle").write_bytes(content.rpartition(b"python=")[0] + b"python=3.99")
    with pytest.raises(InputError, match="bytecode from Python 3.99"):
        payoffs("strategy.pickle")


def test_a_pickle_without_bytecode_runs_under_another_python():
    [directory] = (path for path in SAVED if path.name == "pickled-players")
    shutil.copy(directory / "inputs" / "3-3-strategy.pickle", "strategy.pickle")
    Path("study.toml").write_text(
        'command = "payoffs"\nstrategies = ["strategy.pickle"]\nturns = 2\nrepetitions = 2\n'
        '[versions]\npython = "3.11.7"'
    )
    assert len(aspirant.run("study.toml").table) > 0
