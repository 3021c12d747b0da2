"""Tables as LaTeX and Markdown, read back by a Markdown parser and, where there is one, by TeX."""

import html
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import aspirant
from aspirant.core.display import renamed
from aspirant.core.results import Result
from aspirant.tournaments import payoffs

CHECKOUT = Path(__file__).parent.parent
SAVED = CHECKOUT / "tests" / "data" / "saved" / "format-1"
AWKWARD = [r"\input{x} 100% & #1", "[a]_b^c ~ $d$", "*e* | <b>f</b> `g` --h", "&amp; [i](j)"]


def rows_of(markdown):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    rows = re.findall(r"<tr>(.*?)</tr>", page, re.DOTALL)
    cells = [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in rows]
    assert not any("<" in cell for row in cells for cell in row)
    return [list(map(html.unescape, row)) for row in cells]


def result_of(**columns):
    return Result(pd.DataFrame(columns))


def test_a_known_table_in_latex():
    # With 10% error, All-C earns 0.81 * 3 + 0.09 * 5 + 0.01 from itself.
    result = payoffs("allc", noise=[0, 0.1], turns=10)
    assert result.to_latex(
        noise=0.1, labels={"allc": "All_C"}, columns=["player", "payoff"]
    ).splitlines() == [
        r"% \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        r"\caption{Standard game (R=3, S=0, T=5, P=1); 10 rounds. 10\% error.}",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"player & payoff \\",
        r"\midrule",
        r"All\_C & $2.890$ \\",
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]


def test_digits_follow_the_intervals_and_hide_no_sign():
    result = result_of(gain=[2.34567, -3e-7, 1.0], low=[2.33012, -3e-7, 1.0], high=[2.36049, -3e-7, 1.0])
    assert rows_of(result.to_markdown()) == [
        ["gain", "interval"],
        ["2.346", "[2.330, 2.361]"],
        ["-3.0e-7", ""],
        ["1.000", ""],
    ]
    assert r"$-3.0 \times 10^{-7}$" in result.to_latex()
    assert rows_of(result.to_markdown(decimals=1))[1] == ["2.3", "[2.3, 2.4]"]


@given(st.lists(st.floats(-1e12, 1e12), min_size=3, max_size=3).map(sorted), st.none() | st.integers(0, 12))
def test_a_printed_interval_holds_the_real_one(numbers, decimals):
    low, value, high = (float(f"{each:.9g}") for each in numbers)
    [_, [_, *interval]] = rows_of(result_of(x=[value], low=[low], high=[high]).to_markdown(decimals=decimals))
    if not interval:
        assert high - low <= 1e-9 * abs(value)
        return
    first, last = map(float, interval[0].strip("[]").split(","))
    assert first <= low
    assert high <= last


@given(st.sampled_from(AWKWARD) | st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=1))
def test_a_label_stays_text_in_markdown(label):
    table = result_of(player=[label, "é"]).to_markdown(labels={"é": label})
    assert rows_of(table) == [["player"], [label], [label]]


def test_only_whole_labels_are_renamed():
    names = {"al": "AL", "al:s=2": "tft", "tft": "T"}
    assert renamed("al; alld; al:s=2; al:s=2.5; al:s=2,a=3; gtft; tft.", names) == (
        "AL; alld; tft; al:s=2.5; al:s=2,a=3; gtft; T."
    )


@pytest.mark.parametrize("folder", sorted(SAVED.iterdir()), ids=lambda folder: folder.name)
def test_every_interval_stands_beside_its_own_value(folder):
    heading, *rows = rows_of(aspirant.load(folder).to_markdown())
    assert not [name for name in heading if name.endswith(("low", "high"))]
    for row in rows:
        for place in (place for place, name in enumerate(heading) if name == "interval" and row[place]):
            low, high = map(float, row[place].strip("[]").split(","))
            assert low <= float(row[place - 1]) <= high


@pytest.mark.parametrize("kind", ["tournament", "payoffs-players", "network", "moran", "ess"])
def test_sampled_values_come_with_intervals(kind):
    assert "interval" in rows_of(aspirant.load(SAVED / kind).to_markdown())[0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="It needs TeX.")
def test_tex_compiles_every_kind_of_table():
    tables = [aspirant.load(folder).to_latex() for folder in sorted(SAVED.iterdir())]
    tables.append(result_of(player=AWKWARD).to_latex(caption=AWKWARD[0]))
    start = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    Path("paper.tex").write_text("\\clearpage\n".join([start, *tables, r"\end{document}"]), encoding="utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]


def test_the_command_line_gives_the_same_from_a_run_and_from_its_folder(cli):
    words = "tournament", "tft", "alld", "--turns", 10, "--out", "study"
    assert cli(*words, "--format", "latex").out == cli("table", "study", "--format", "latex").out != ""
    chosen = "--at", "noise=0.1", "--columns", "player,opponent", "--labels", "TFT=Tit for tat", "player=who"
    assert rows_of(cli("table", "study", "pairs", *chosen).out)[:3] == [
        ["who", "opponent"],
        ["Tit for tat", "Tit for tat"],
        ["Tit for tat", "alld"],
    ]


def test_the_citation_names_this_version():
    assert f"\nversion: {aspirant.__version__}\n" in (CHECKOUT / "CITATION.cff").read_text(encoding="utf-8")
