"""Figures as a paper needs them: legible at a column's width, in the user's style, axes and names."""

import functools
import re
from dataclasses import replace
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import nbclient
import nbformat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from legibility import faults, inked_texts
from matplotlib.colors import same_color

import aspirant
from aspirant import InputError
from aspirant.analysis import ess, evolve, invasion, replicator
from aspirant.core.axes import Axes
from aspirant.core.figures.fonts import lean_font
from aspirant.core.figures.labels import ShortLabels
from aspirant.core.figures.look import Look
from aspirant.core.figures.planes import hatch_cells
from aspirant.tournaments import curves, tournament

SAVED = Path(__file__).parent / "data" / "saved" / "format-1"
BARE = {"size": (3.4, 2.6), "title": False, "caption": False}
LONG_NAMES = {"al": "Analog Learner, aspiration 2.7", "alld": "Unconditional defector", "tft": "Tit for tat"}
# Between them, these have every drawing that a result of the first format can have.
KINDS = (
    "abundance abundance-selection claims-sensitivity ess evolve fixation invasibility invasion match moran "
    "network network-fit network-sweep network-sweep-two pavlov replicator tournament-endings"
).split()


@functools.cache
def saved(name):
    return aspirant.load(SAVED / name)


def words_in(figure):
    return [text for text, *_ in inked_texts(figure)]


def random_specs(count):
    vectors = np.random.default_rng(0).random((count, 4))
    return ["m1:cc={:.3f},cd={:.3f},dc={:.3f},dd={:.3f}".format(*vector) for vector in vectors]


def faults_as_saved(result, **look):
    """Unlike a figure from `plot`, a saved one is not laid out again when it is drawn."""
    with lean_font():
        return faults(result.drawn(None, Look(**look)))


@pytest.fixture(scope="module")
def field():
    return tournament(random_specs(210), "tft", noise=0.01, turns=20)


@pytest.fixture(scope="module")
def evolved():
    spaces = ["reactive", "m1:cc=0..1,cd=0..1,dc=0,dd=1"]
    return evolve(space=spaces, noise=[0.1, 0.01, 0.05, 0.2, 0.02], mutants=50, runs=2, seed=1)


def test_the_check_sees_each_fault():
    figure, plot = plt.subplots(figsize=(3.4, 2.6))
    assert faults(figure) == []
    plot.text(0.5, 0.5, "one")
    plot.text(0.5, 0.5, "two", rotation=90)
    plot.text(1.05, 0.2, "over the edge")
    plot.text(0.1, 0.1, "tiny", size=3)
    assert faults(figure) == ["cut off: over the edge", "too small: tiny", "overlap: one | two"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_figure_is_legible_in_a_column(kind):
    for name in saved(kind).figures():
        figure = saved(kind).plot(name, panel=1, labels=LONG_NAMES, **BARE)
        assert (name, faults(figure)) == (name, [])
        assert tuple(figure.get_size_inches()) == (3.4, 2.6)


@pytest.mark.parametrize("kind", ["abundance", "pavlov", "replicator"])
def test_a_whole_figure_in_large_type_is_legible_in_a_column(kind):
    with mpl.rc_context({"font.size": 14}):
        figure = saved(kind).plot(size=3.4)
    assert faults(figure) == []
    assert 14 in [size for _, size, _ in inked_texts(figure)]
    assert figure.get_figwidth() == 3.4


@pytest.mark.parametrize("kind", KINDS)
def test_the_main_figure_of_a_folder_is_legible(kind):
    assert faults_as_saved(saved(kind)) == []


def test_a_saved_simplex_keeps_its_headings_under_the_title():
    assert faults_as_saved(replicator("tft", "alld", "allc", time=1)) == []


def test_a_saved_figure_has_room_for_the_ticks_that_it_ends_with():
    result = replicator(random_specs(12), noise=0.01, turns=20, time=1)
    for height in np.arange(2.2, 2.6, 0.04):  # at one of these, the last step of the layout changes the ticks
        assert faults_as_saved(result, **BARE | {"size": (3.4, height)}) == []


def test_a_caption_that_fits_the_screen_fits_the_pdf():
    figure = saved("fixation").drawn(
        None, Look(size=7, font_size=10, caption="a mean payoff per round " * 30)
    )
    with mpl.rc_context({"text.hinting": "none"}):  # as a PDF sets its text
        assert faults(figure) == []


def test_the_lean_font_sets_any_text_as_the_usual_one_does():
    def ink(text):
        figure = plt.figure()
        figure.text(0.1, 0.5, text)
        [(*_, box)] = inked_texts(figure)
        return box.get_extents().size

    for text in ("Tit for Tat, AV ≈ −0.25 × 10%", "Pávlov α ж"):
        with mpl.rc_context({"text.hinting": "none"}):
            usual = ink(text)
        with lean_font():
            assert ink(text) == pytest.approx(usual, abs=0.5)


@pytest.mark.parametrize(
    ("style", "font"),
    [({}, b"Sans"), ({"font.family": "serif"}, b"Serif"), ({"font.weight": "bold"}, b"Sans-Bold")],
)
def test_a_folders_figures_are_in_the_users_font(style, font):
    with mpl.rc_context(style):
        before = dict(mpl.rcParams)
        pdf = (saved("fixation").save("copy") / "fixation.pdf").read_bytes()
        assert dict(mpl.rcParams) == before
    assert font in re.findall(rb"/BaseFont\s+/\w+\+DejaVu(\S+)", pdf)


def test_just_the_marked_cells_are_hatched():
    marked = np.random.default_rng(0).random((5, 7)) < 0.5
    _, plot = plt.subplots()
    hatch_cells(plot, marked, np.arange(8), np.arange(6))
    [cells] = (patch.get_path() for patch in plot.patches)
    middles = [(across + 0.5, up + 0.5) for up, across in np.ndindex(marked.shape)]
    assert cells.contains_points(middles).tolist() == marked.ravel().tolist()


def test_each_frame_of_a_lattice_has_its_round_its_chances_and_a_dot_on_each_cooperator():
    cells = saved("network").details["snapshots"].query("topology == 'static'")
    plot = saved("network").plot("snapshots").axes[0]
    frames = zip(cells.groupby("round"), plot.images, plot.lines, plot.get_xticklabels(), strict=True)
    for (round_, own), image, dots, label in frames:
        left, right, *_ = image.get_extent()
        assert (label.get_text(), left < label.get_position()[0] < right) == (f"round {round_}", True)
        assert image.get_array()[own["row"], own["column"]].tolist() == own["chance"].tolist()
        dotted = np.floor(dots.get_xydata() - (left, 0))
        assert dotted.tolist() == own.loc[own["move"] == "C", ["column", "row"]].to_numpy().tolist()


def test_a_line_runs_from_left_to_right_whatever_the_order_of_the_values(evolved):
    cells = evolved.details["population"].sort_values("noise")
    drawn = evolved.plot("cooperation").axes[0].lines[0].get_xydata()
    assert drawn.tolist() == cells[["noise", "cooperation"]].to_numpy().tolist()


def test_any_panel_of_a_history_has_its_colour_bar_and_the_users_whole_names(evolved):
    name = "Strategies that react to the last move"
    words = words_in(evolved.plot("history", panel=1, labels={"reactive": name}))
    assert {"low", "high", f"{name}: p"} <= set(words)


def test_the_best_mutants_of_many_hold_those_that_invade_without_an_advantage():
    result = ess("tft", against=["memory-one"], noise=0, turns=10)
    table = result.table.assign(advantage=0.0, verdict="neutral")
    table.loc[table.index[len(table) // 2], ["mutant", "verdict"]] = "late", "invades"
    words = words_in(replace(result, table=table).plot(**BARE))
    assert any(text.startswith("advantage: the best") for text in words)
    assert "late" in words


def test_chosen_values_of_an_invasibility_plot_are_set_against_each_other():
    result = invasion("al", against="self", vary="s=1:3:0.5", noise=0.01, turns=5, seed=1)
    whole, part = (
        each.plot().axes[0].collections[0].get_array() for each in (result, result.select(s=[3, 1]))
    )
    assert np.sign(part).tolist() == np.sign(whole[::4, ::4]).tolist()
    with pytest.raises(InputError, match="at least two"):
        result.plot(s=2)


def test_a_size_that_cannot_be_read_is_refused():
    with pytest.raises(InputError, match="too small"):
        saved("invasion").plot(size=(3.4, 1.5))
    assert plt.get_fignums() == []


@pytest.mark.parametrize("name", ["ranking", "payoffs"])
def test_a_large_field_is_named_whole_and_in_order(field, name):
    names = {spec: f"player {rank}" for rank, spec in enumerate(field.table["player"], 1)}
    inked = [each for each in inked_texts(field.plot(name, labels=names)) if each[0].startswith("player ")]
    corners = [box.vertices[1] for *_, box in inked]
    in_reading_order = sorted(range(len(inked)), key=lambda at: (round(corners[at][0] / 50), -corners[at][1]))
    assert [inked[at][0] for at in in_reading_order] == [f"player {rank}  {rank}" for rank in range(1, 212)]
    assert min(size for _, size, _ in inked) >= 4.5


def test_a_large_field_in_a_column_says_that_it_holds_all_and_marks_the_named(field):
    figure = field.plot(labels={"tft": "TFT"}, **BARE)
    [rank] = field.table.loc[field.table["player"] == "tft", "rank"]
    assert {"rank, of all 211 players", f"TFT: rank {rank}"} <= set(words_in(figure))
    assert figure.axes[0].lines[0].get_ydata().tolist() == sorted(field.table["score"], reverse=True)
    heatmap = field.plot("payoffs", **BARE)
    order = field.table["player"]
    np.testing.assert_array_equal(heatmap.axes[0].images[0].get_array(), field.matrix().loc[order, order])
    assert faults(figure) == faults(heatmap) == []


def test_a_panel_goes_into_the_users_axes():
    figure, (left, right) = plt.subplots(1, 2, layout="constrained")
    result = saved("tournament-endings")
    assert result.plot(ax=left, noise=0.05, prob_end=0.1, labels={"al": "AL"}) is figure
    assert (len(plt.get_fignums()), len(left.lines), len(right.lines)) == (1, 1, 0)
    assert any(text.startswith("AL ") for text in words_in(figure))
    with pytest.raises(InputError, match="4 panels.*noise="):
        result.plot(ax=right)


def test_names_keep_apart_when_the_users_axes_shrink_afterwards():
    figure, plot = plt.subplots(figsize=(4, 4), layout="constrained")
    saved("pavlov").plot("payoffs", ax=plot)
    figure.set_figheight(2.3)
    assert faults(figure) == []


def test_each_of_several_plots_can_be_had_alone_with_its_own_legend():
    result = curves("tft", "wsls", turns=10, noise=0.1, repetitions=20, seed=1)
    outcomes, payoffs, whole = (set(words_in(result.plot(panel=panel, **BARE))) for panel in (1, 2, 3))
    assert ("CC" in outcomes, "wsls" in outcomes) == (True, False)
    assert ("CC" in payoffs, "wsls" in payoffs) == (False, True)
    assert "payoff of wsls" in whole
    with pytest.raises(InputError, match="from 1 to 3"):
        result.plot(panel=4)


def test_the_users_style_is_obeyed_and_left_as_it_was():
    style = {"font.family": "serif", "axes.prop_cycle": "cycler(color=['red'])", "text.usetex": True}
    with plt.style.context(["dark_background", style]):
        before = dict(mpl.rcParams)
        plot = saved("fixation").plot().axes[0]
        cooperation = saved("evolve").plot(panel=3).axes[0]
        assert dict(mpl.rcParams) == before
    assert plot.xaxis.label.get_fontfamily() == ["serif"]
    assert not plot.xaxis.label.get_usetex()
    assert same_color(plot.lines[0].get_color(), "red")
    assert same_color(cooperation.lines[0].get_color(), "white")


def test_a_well_known_vector_is_shown_under_its_name():
    result = tournament("m1:cc=1,cd=0,dc=0,dd=1", "alld", noise=0.1, turns=10)
    for text in (" ".join(words_in(result.plot())), result.to_markdown(), result.to_latex(), repr(result)):
        assert "WSLS" in text
        assert "m1" not in text


@given(st.sets(st.text("ab", min_size=8, max_size=14)))
def test_shortened_labels_stay_distinct(labels):
    short = ShortLabels()
    assert len({short.of(label, 5) for label in labels}) == len(labels)


@pytest.mark.parametrize(
    ("most", "shown"),
    [(34, "m1(0.9871,0.125,0.0669,0,1)"), (24, "m1≈(.99 .12 .067 0 1)"), (12, "m1≈(.9… 0 1)")],
)
def test_a_long_spec_loses_its_keys_then_its_digits_then_its_middle(most, shown):
    assert ShortLabels().of("m1:cc=0.9871,cd=0.125,dc=0.0669,dd=0,first=1", most) == shown


def test_saving_leaves_nothing_for_pyplot_to_show():
    saved("ess").save("copy")
    assert plt.get_fignums() == []
    assert [saved("ess").plot().number] == plt.get_fignums()


def test_a_notebook_shows_each_figure_once():
    start = f"import aspirant, matplotlib.pyplot as plt; result = aspirant.load({str(SAVED / 'ess')!r})"
    cells = [
        start,
        "result.plot()",
        "figure = result.plot()",
        "result.plot(); plt.show()",
        "result.save('copy')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook)
    images = [sum("image/png" in each.get("data", {}) for each in cell.outputs) for cell in notebook.cells]
    assert images == [0, 1, 1, 1, 0]


def test_pavlovs_figure_and_summary_give_the_same_answer():
    result = aspirant.analysis.pavlov(noise=0.01, turns=200, invading=[2], seed=1)
    answer = result.summary().splitlines()[-1]
    assert answer.startswith("It matters which Pavlov is meant")
    assert 2 <= len(re.findall(r"\.( [A-Z]|$)", answer)) <= 3
    figure = result.plot()
    assert figure.get_suptitle() == "It matters which Pavlov is meant"
    across, rows = figure.axes[0].lines[0].get_data()
    marked = set(rows[across > 0.27].tolist())  # the first column is All-D's
    assert marked == set(np.flatnonzero(result.table["al_verdicts_change"] == "yes").tolist())


def test_choosing_a_noise_level_leaves_pavlovs_curves_whole():
    result = saved("pavlov")
    noise, turns = result.axes
    at_two_levels = replace(result, axes=Axes([replace(noise, values=(0.1, 0.2)), turns]))
    chosen = at_two_levels.select(noise=0.1)
    assert chosen.details["self_play"].equals(result.details["self_play"])


def test_the_command_line_writes_a_column_wide_pdf_with_true_type_fonts(cli):
    words = "plot", SAVED / "tournament-endings", "--at", "noise=5%", "prob_end=0.1", "--size", 3.4, 2.6
    assert cli(*words, "--no-caption").out == "Saved as ranking.pdf\n"
    pdf = Path("ranking.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 244.8 187.2 ]" in pdf
    assert (b"/FontFile2" in pdf, b"/Type3" in pdf) == (True, False)
    assert "exists" in cli(*words).err

    Path("text.mplstyle").write_text("svg.fonttype: none\n")
    names = "--labels", "al:s=2.7=AL (s=2.7)"
    cli(*words, *names, "--no-title", "--no-caption", "--style", "text.mplstyle", "--to", "paper/one.svg")
    texts = re.findall(r">([^<]+)</text>", Path("paper/one.svg").read_text(encoding="utf-8"))
    assert any(text.startswith("AL (s=2.7) ") for text in texts)
    assert not any("Tournament" in text or "game" in text for text in texts)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rankng", "Did you mean ranking?"),
        ("--at noise=0.3", "no noise of 0.3"),
        ("--at 0.1", "as in noise=0.1"),
        ("--labels aldd=D", "Did you mean alld?"),
        ("--labels tft", "as in tft=TFT"),
        ("--to table.csv", "kind of figure file"),
        ("--size 85mm", "must be a number"),
        ("--size 1 2 3", "its width and its height"),
        ("--style nothing", "Unknown style"),
    ],
)
def test_a_slip_is_named_and_nothing_is_written(words, message, cli):
    ran = cli("plot", SAVED / "tournament", *words.split())
    assert (ran.status, message in ran.err) == (2, True), ran.err
    assert list(Path().iterdir()) == []


def test_the_pdf_that_a_command_saves_has_true_type_fonts_too(cli):
    assert cli("match", "tft", "wsls", "--turns", 5, "--out", "saved").status == 0
    [pdf] = (path.read_bytes() for path in Path("saved").glob("*.pdf"))
    assert (b"/FontFile2" in pdf, b"/Type3" in pdf) == (True, False)
