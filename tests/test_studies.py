"""Saved results, study files and the folders that hold them."""

import csv
import json
import os
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from study_cases import CASES, PLAYERS, Tasks, assert_same, compute

import aspirant
from aspirant import InputError
from aspirant.analysis.register import commands
from aspirant.core import folders, progress, versions
from aspirant.core.results import Result
from aspirant.tournaments import payoffs, tournament

SAVED = Path(__file__).parent / "data" / "saved" / "format-1" / "tournament"
QUICK = ("payoffs", "tft", "alld", "--turns", 10, "--noise", 0, "--seed", 1)
SAMPLED = {"turns": 20, "noise": 0.1, "repetitions": 200_000, "seed": 1}
TABLE_FILE = """
from aspirant.strategies import Machine, strategy

@strategy
def coin(game):
    return Machine.define(start=0, cooperate=lambda state: 0.5, after=lambda state, round: 0)
"""
HAND_WRITTEN = """# All-D against TFT
command = "payoffs"
strategies = ["alld", "tft"]
noise = 0
prob_end = 0.1
"""


@pytest.fixture
def tasks(monkeypatch):
    return Tasks(monkeypatch)


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are most of the time that saving takes."""
    for result in payoffs("tft"), tournament("tft", "alld"):
        monkeypatch.setattr(type(result), "drawings", lambda _: {})


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def interrupted(tasks, *strategies, **options):
    tasks.stop_at = tasks.count + 2
    with pytest.raises(KeyboardInterrupt):
        tournament(*strategies, **SAMPLED | options, out="saved")


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_every_command_has_a_case():
    assert set(CASES) >= {"catalogue", *aspirant.tournaments.__all__, *aspirant.analysis.__all__}


@pytest.mark.parametrize("command", CASES)
def test_every_command_continues_repeats_and_loads(command, tasks):
    unbroken = compute(command)
    total = tasks.count
    if total:
        tasks.stop_at = total + (total + 1) // 2
        with pytest.raises(KeyboardInterrupt, match="Continue with: aspirant run saved.study.toml"):
            compute(command, out="saved")
        assert_same(aspirant.run("saved"), unbroken)
        assert tasks.count == 2 * total
    else:
        unbroken.save("saved")
    saved = contents("saved")
    assert_same(aspirant.run("saved/study.toml", workers=1), unbroken)
    tasks.count = 0
    loaded = aspirant.load("saved")
    assert_same(loaded, unbroken)
    assert loaded._repr_html_() == unbroken._repr_html_()
    assert list(loaded.figures()) == list(unbroken.figures())
    for name in loaded.figures():
        assert loaded.plot(name).axes
        assert saved[Path(f"saved/{name}.png")].startswith(b"\x89PNG")
    assert tasks.count == 0
    assert contents("saved") == saved
    assert not Path("saved/checkpoints").exists()


def test_a_study_records_its_fresh_seed_and_the_versions(cli):
    first = cli("payoffs", "ewan", "--turns", 9, "--repetitions", 9, "--out", "saved", "--format", "csv")
    study = tomllib.loads(Path("saved/study.toml").read_text())
    assert (study["format"], study["versions"]["aspirant"]) == (2, aspirant.__version__)
    assert study["versions"]["pandas"] == pd.__version__
    again = cli("run", "saved/study.toml", "--format", "csv")
    assert again.out == first.out == Path("saved/table.csv").read_text()
    assert again.err.startswith("Saved in results")
    assert cli("payoffs", "ewan", "--turns", 9, "--repetitions", 9, "--format", "csv").out != first.out


def test_a_result_of_format_1_opens_and_repeats():
    loaded = aspirant.load(SAVED)
    with (SAVED / "table.csv").open() as file:
        assert loaded.table["score"].tolist() == [float(row["score"]) for row in csv.DictReader(file)]
    assert loaded.matrix().loc["alld", "mine.py:coin"] == pytest.approx(0.9 * 3 + 0.1 * 1.5)
    assert "alld wins" in repr(loaded)
    assert all(loaded.plot(name).axes for name in loaded.figures())
    # A later release may draw other samples.
    again = aspirant.run(SAVED).table
    assert again["player"].tolist() == loaded.table["player"].tolist()
    assert (abs(again["score"] - loaded.table["score"]) < 7 * loaded.table["stderr"]).all()


@given(
    st.lists(
        st.tuples(
            st.floats(),
            st.integers(-(2**63), 2**63 - 1),
            st.booleans(),
            st.text(st.characters(codec="utf-8", exclude_characters="\0"))
            | st.sampled_from(["NA", "", "=1", "'a", "a\rb", "1e5", " ", "nan"]),
        ),
        min_size=1,
    )
)
def test_tables_load_exactly(tmp_path_factory, rows):
    table = pd.DataFrame(rows, columns=["float", "-whole", "flag", "=label"])
    gaps = pd.DataFrame({"label": ["a", None], "flag": [True, None], "whole": [None, 1]})
    details = {"gaps": gaps.astype({"flag": "boolean", "whole": "Int64"}), "lone": table[["=label"]]}
    result = type(compute("catalogue"))(table, details, command="catalogue")
    assert_same(aspirant.load(result.save(tmp_path_factory.mktemp("table"))), result)


def test_loading_runs_none_of_the_saved_files(undrawn):
    Path("mine.py").write_text(TABLE_FILE)
    payoffs("mine.py:coin", out="saved")
    Path("saved/inputs/1-mine.py").write_text("raise SystemExit")
    assert aspirant.load("saved").table["cooperation"].tolist() == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("damage", ["table.csv", "result.json"])
def test_a_damaged_result_is_named_and_never_hides_a_new_one(damage, cli, undrawn):
    cli(*QUICK, "--out", "saved")
    Path("saved", damage).write_text("noise;turns\n")
    with pytest.raises(InputError, match="not as they were saved.*aspirant run"):
        aspirant.load("saved")
    assert aspirant.load(aspirant.run("saved", out="saved").folder).matrix().loc[
        "alld", "tft"
    ] == pytest.approx(1.4)


@pytest.mark.parametrize(
    "text",
    [
        HAND_WRITTEN,
        "\ufeff" + HAND_WRITTEN.replace("\n", " \r\n\r\n"),
        HAND_WRITTEN.upper(),
        HAND_WRITTEN.replace("prob_end = 0.1", '\tProb-End\t=\t["10%"]'),
        HAND_WRITTEN + "workers = 1\nprogress = false\n[game]\nR = 3\nS = 0\nT = 5\nP = 1\n",
    ],
)
def test_a_study_written_by_hand(text):
    Path("mine.toml").write_bytes(text.encode())
    assert aspirant.run("mine.toml").matrix().loc["alld", "tft"] == pytest.approx(1.4)
    assert os.listdir() == ["mine.toml"]


def test_paths_in_a_study_start_at_its_own_folder(cli, undrawn):
    Path("project").mkdir()
    Path("project/mine.py").write_text(TABLE_FILE)
    Path("project/study.toml").write_text('command = "payoffs"\nstrategies = "mine.py:coin"\nout = "saved"')
    assert cli("run", "project").status == 0
    shutil.move("project/saved", "moved")
    shutil.rmtree("project")
    assert aspirant.run("moved").table["payoff"].tolist() == pytest.approx([2.25, 2.25])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HAND_WRITTEN + "nosie = 1", "'nosie'. Did you mean noise?"),
        (HAND_WRITTEN + "NOISE = 0.1", "sets NOISE twice"),
        (HAND_WRITTEN + "misperception = 0,01", "line 6"),
        (HAND_WRITTEN + 'format = "csv"', "--format"),
        (HAND_WRITTEN + "format = 3", "later release"),
        (HAND_WRITTEN + 'files = ["a.py"]', "not an option"),
        (HAND_WRITTEN + '[versions]\naspirant = "0.1.0"\nseed = 4', "Put options above [versions]"),
        (HAND_WRITTEN + '[files]\ngame = "zaragoza"', "Put options above [versions]"),
        (HAND_WRITTEN + "seed = 2024-01-01", "seed must be a number"),
        (HAND_WRITTEN + "seed =\N{NO-BREAK SPACE}1", r"in 'seed =\xa01'"),
        ("My study\n" + HAND_WRITTEN, "# before a title"),
        (HAND_WRITTEN.replace('"', "“"), "straight quotes"),
        ('command = "tornament"', "Did you mean tournament?"),
        ('command = "match"\nplayer = "tft"', "lacks the key opponent"),
        ('command = "payoffs"\nstrategies = ["gone.py:Mine"]', "Cannot read gone.py"),
        ("", "names no command"),
    ],
)
def test_a_fault_in_a_study_is_named(text, message, cli):
    Path("study.toml").write_bytes(text.encode())
    ran = cli("run", "study.toml")
    assert ran.status == 2
    assert message in ran.err
    assert os.listdir() == ["study.toml"]


def test_other_versions_are_pointed_out(caplog):
    Path("study.toml").write_text(HAND_WRITTEN + '[versions]\nnumpy = "1.0"')
    aspirant.run("study.toml")
    assert "was run with numpy 1.0" in caplog.text


def test_strategies_given_by_name_are_played():
    assert tournament(strategies=["tft", "alld"]).settings["strategies"] == ["tft", "alld"]


@pytest.mark.parametrize("finished", [True, False])
def test_another_study_is_refused(finished, tasks, undrawn):
    Path("mine.py").write_text(TABLE_FILE)
    interrupted(tasks, "mine.py:coin", "ewan")
    if finished:
        aspirant.run("saved")
    before, tasks.count = contents("saved"), 0
    with pytest.raises(InputError, match="another study .it differs in seed"):
        tournament("mine.py:coin", "ewan", **SAMPLED | {"seed": 2}, out="saved")
    Path("mine.py").write_text(TABLE_FILE.replace("0.5", "0.6"))
    with pytest.raises(InputError, match="another study .it differs in mine.py"):
        tournament("mine.py:coin", "ewan", **SAMPLED, out="saved")
    assert (contents("saved"), tasks.count) == (before, 0)


@pytest.mark.parametrize("theirs", ["table.csv", "checkpoints/model.npz", "inputs/data.csv", "study.toml"])
def test_a_folder_of_other_files_is_refused(theirs, cli):
    (path := Path("theirs", theirs)).parent.mkdir(parents=True)
    path.write_text(HAND_WRITTEN)
    before = contents("theirs")
    ran = cli(*QUICK, "--out", "theirs")
    assert (ran.status, contents("theirs")) == (2, before)
    assert "already holds other files" in ran.err


def test_a_folder_named_checkpoints_does_not_make_a_study_interrupted(cli, undrawn):
    Path("checkpoints").mkdir()
    Path("study.toml").write_text(HAND_WRITTEN)
    assert "Saved in results" in cli("run", "study.toml").out
    assert Path("checkpoints").exists()


@pytest.mark.parametrize("seed", [1, 2], ids=["the same", "another"])
def test_of_two_studies_that_start_at_once_one_is_refused(seed, monkeypatch, undrawn):
    start = folders._start

    def be_overtaken_then_start(folder, study):
        with ThreadPoolExecutor() as pool, pytest.raises(InputError, match="Another run is using saved"):
            pool.submit(payoffs, "tft", seed=seed, out="saved").result()
        start(folder, study)

    monkeypatch.setattr(folders, "_start", be_overtaken_then_start)
    assert_same(payoffs("tft", seed=1, out="saved"), aspirant.load("saved"))
    assert not list(Path("saved").glob(".*"))


def test_a_study_that_is_edited_while_it_runs_keeps_its_result(monkeypatch, undrawn):
    def advance(_):
        Path("saved/study.toml").write_text(HAND_WRITTEN)

    monkeypatch.setattr(progress.Progress, "advance", advance)
    assert_same(payoffs("ewan", **SAMPLED, out="saved"), aspirant.load("saved"))


def test_default_folders_never_collide(undrawn):
    result = payoffs("tft")
    assert len({result.save() for _ in range(3)}) == 3


def test_the_same_study_leaves_its_finished_folder_as_it_is(cli, undrawn):
    cli(*QUICK, "--out", "saved")
    before = contents(".")
    assert "Saved in saved" in cli(*QUICK, "--out", "saved").out
    assert contents(".") == before


def test_editing_a_finished_study_changes_no_saved_result(cli, undrawn):
    cli(*QUICK, "--out", "saved")
    edit("saved/study.toml", "standard", "zaragoza")
    again = aspirant.run("saved", out="saved")
    assert aspirant.load(again.folder).matrix().loc["tft", "tft"] == pytest.approx(7)
    first = aspirant.load("saved")
    assert (first.settings["game"], first.matrix().loc["tft", "tft"]) == ("standard", pytest.approx(3))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("study.toml", "seed = 1", "seed = 2"),
        ("study.toml", "misperception = 0.0", 'misperception = "1%"'),  # not as saving would write it
        ("study.toml", "confidence = 0.95", ""),
        ("inputs/1-mine.py", "0.5", "0.6"),
    ],
)
def test_an_edited_study_starts_over_beside_its_folder(file, old, new, tasks, undrawn, caplog):
    Path("mine.py").write_text(TABLE_FILE)
    interrupted(tasks, "mine.py:coin", "ewan")
    edit(f"saved/{file}", old, new)
    before = contents("saved")
    result = aspirant.run("saved")
    assert result.folder.parent.samefile(".")
    [said] = caplog.messages
    assert f"starts over in {result.folder}" in said
    assert_same(aspirant.load(result.folder), aspirant.run("saved", out="elsewhere"))
    assert contents("saved") == before


def test_an_edited_study_and_its_original_both_continue(tasks, undrawn):
    tasks.count = 0
    original = tournament("tft", "ewan", **SAMPLED)
    edited = tournament("tft", "ewan", **SAMPLED | {"seed": 2})
    both = tasks.count
    interrupted(tasks, "tft", "ewan")
    edit("saved/study.toml", "seed = 1", "seed = 2")
    tasks.stop_at = tasks.count + 2
    with pytest.raises(KeyboardInterrupt, match="Continue with: .*saved-"):
        aspirant.run("saved")
    assert_same(aspirant.run("saved"), edited)
    edit("saved/study.toml", "seed = 2", "seed = 1")
    assert_same(aspirant.run("saved"), original)
    assert tasks.count == 2 * both
    assert len(list(Path().glob("*/result.json"))) == len(os.listdir()) == 2


def test_the_checkpoints_of_another_release_are_kept(tasks, undrawn, monkeypatch):
    interrupted(tasks, "tft", "ewan")
    before = contents("saved")
    monkeypatch.setattr(versions, "__version__", "99.0")
    assert tournament("tft", "ewan", **SAMPLED, out="saved").folder.name.startswith("saved-")
    assert contents("saved") == before


@pytest.mark.parametrize("library", ["axelrod", "llvmlite", "networkx", "numba", "numpy", "scipy"])
@pytest.mark.parametrize("has_checkpoints", [True, False])
def test_a_study_starts_over_after_a_library_upgrade(
    library, has_checkpoints, tasks, undrawn, monkeypatch, caplog
):
    interrupted(tasks, "tft", "ewan")
    if not has_checkpoints:
        for path in list(Path("saved/checkpoints").iterdir()):
            path.unlink()
    original_files = contents("saved")
    previous_version = versions.get_versions()[library]
    get_version = versions._get_library_version
    monkeypatch.setattr(
        versions, "_get_library_version", lambda name: "99.0" if name == library else get_version(name)
    )
    result = aspirant.run("saved")
    assert f"begun with {library} {previous_version} (now 99.0)" in caplog.text
    assert f"starts over in {result.folder}" in caplog.text
    assert aspirant.load(result.folder).versions[library] == "99.0"
    assert contents("saved") == original_files


def test_a_study_continues_after_a_python_patch_upgrade(tasks, undrawn, monkeypatch):
    interrupted(tasks, "tft", "ewan")
    monkeypatch.setattr(sys, "version", "{}.{}.99 (main)".format(*sys.version_info))
    assert aspirant.run("saved").folder.samefile("saved")


def test_a_copy_records_the_versions_that_computed_the_result(undrawn):
    assert aspirant.load(aspirant.load(SAVED).save("copy")).versions["aspirant"] == "0.1.0"


@pytest.mark.parametrize("kept", [0, 3, 200])
def test_a_checkpoint_that_was_cut_short_is_computed_again(kept, tasks, undrawn):
    interrupted(tasks, "tft", "ewan")
    for path in list(Path("saved/checkpoints").iterdir()) or pytest.fail("no checkpoint"):
        path.write_bytes(path.read_bytes()[:kept])
    assert_same(aspirant.run("saved"), tournament("tft", "ewan", **SAMPLED))


def test_a_study_of_players_that_have_no_spec_continues(tasks, undrawn):
    exec(PLAYERS, notebook := {"__name__": "notebook"})
    twice, other = notebook["Moody"](), notebook["Moody"]()
    entered, options = [twice, twice, other, "tft"], {"repetitions": 3}
    interrupted(tasks, *entered, **options)
    assert_same(aspirant.run("saved"), tournament(*entered, **SAMPLED | options))


def test_input_refused_after_the_start_leaves_no_folder(cli):
    Path("mine.py").write_text(TABLE_FILE)
    assert cli("payoffs", "ewan", "mine.py:coin", "--method", "exact", "--out", "saved").status == 2
    assert not Path("saved").exists()


def test_a_refusal_on_continuing_deletes_nothing(cli, tasks):
    interrupted(tasks, "tft", "ewan")
    for path in Path("saved/checkpoints").iterdir():
        path.unlink()
    edit("saved/study.toml", '"auto"', '"exact"')
    before = contents("saved")
    assert "Cannot solve" in cli("run", "saved").err
    assert contents("saved") == before


@pytest.mark.parametrize("out", ["file", "file/below", "nul\0", "x" * 300], ids=lambda out: ascii(out[:10]))
def test_an_impossible_folder_is_refused_before_the_work(out, cli, tasks):
    Path("file").touch()
    ran = cli(*QUICK, "--out", out)
    assert (ran.status, tasks.count) == (2, 0)
    assert "Cannot write to" in ran.err


@pytest.mark.parametrize("words", [("match", "tft", "tft"), (*QUICK, "--out", "."), ("run", "saved")])
def test_a_read_only_folder_is_refused_before_the_work(words, cli, tasks):
    interrupted(tasks, "tft", "ewan")
    assert cli("match", "tft", "tft", "--turns", 0).status == 2  # imports, while it may read them all
    if words[0] != "run":
        shutil.rmtree("saved")
    for path in [Path(), *Path().rglob("*")]:
        path.chmod(0o555)
    user, tasks.count = os.geteuid(), 0
    os.seteuid(user or 65534)  # root may write anywhere
    try:
        ran = cli(*words)
    finally:
        os.seteuid(user)
    assert (ran.status, tasks.count) == (2, 0)
    assert "Cannot write to" in ran.err
    assert "Permission denied" in ran.err


def test_a_read_only_install_works():
    """Files stand where the caches would go, as these stop root too."""
    package, source = Path("site/aspirant").resolve(), Path(aspirant.__file__).parent
    for part in ("analysis", "cli", "core", "strategies", "tournaments"):
        shutil.copytree(source / part, package / part, ignore=shutil.ignore_patterns("__pycache__"))
    for path in source.glob("__*.py*"):
        shutil.copy(path, package)
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    before, home = contents(package), str(package / "__pycache__")
    environment = os.environ | {"PYTHONPATH": str(package.parent), "HOME": home, "XDG_CACHE_HOME": home}
    environment.pop("NUMBA_CACHE_DIR", None)
    script = "from aspirant.cli import app; print(app.__file__); app.main()"
    words = ["ess", "alld", "--against", "al", "--turns", "20", "--noise", "0.1", "--format", "json"]
    ran = subprocess.run(
        [sys.executable, "-c", script, *words], env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    imported, table = ran.stdout.splitlines()
    assert imported.startswith(str(package))
    expected = aspirant.analysis.ess("alld", against="al", turns=20, noise=0.1).table["advantage"].item()
    assert json.loads(table)[0]["advantage"] == pytest.approx(expected)
    assert contents(package) == before


@pytest.mark.parametrize(
    ("seconds", "total", "line"),
    [(30, 4, "Simulating: 25%, 0:01:30 left in this stage"), (30, 1, "Simulating"), (11, 1.01, "Simulating")],
)
def test_progress_in_a_log_promises_no_end(seconds, total, line, monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    with progress.Progress(None) as shown:
        shown.start("Simulating", 0, total)
        now[0] = seconds
        shown.advance()
    assert capsys.readouterr() == ("", line + "\n")


def test_no_two_kinds_of_result_share_a_key():
    """A saved result is opened by that key."""
    for command in commands().values():
        command.imported()

    def kinds(base):
        return [kind for child in base.__subclasses__() for kind in (child, *kinds(child))]

    assert all(Result.kinds[kind.kind] is kind for kind in kinds(Result) if "kind" in vars(kind))
