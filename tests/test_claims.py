"""Claims. Each verdict tested here rests on solved payoffs or on margins of many standard errors."""

import re
import shlex
from html.parser import HTMLParser

import pandas as pd
import pytest

import aspirant
from aspirant.analysis import claims
from aspirant.analysis.literature import checks, open_ended, questions, sensitivity
from aspirant.core.intervals import Interval

HOLDS, FAILS, OPEN = checks.HOLDS, checks.FAILS, checks.OPEN
_LENGTHS_OF_RUNS = [
    (open_ended, "MUTANTS_IN_A_RACE"),
    (open_ended, "REACTIVE_MUTANTS"),
    (questions, "SMALL_STEPS"),
    (questions, "MUTANTS_WITH_LEARNERS"),
]


def verdicts(result):
    return dict(zip(result.table["id"], result.table["verdict"], strict=True))


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        ([HOLDS], "reproduced"),
        ([HOLDS, OPEN], "undecided"),
        ([HOLDS, FAILS], "partly"),
        ([FAILS, OPEN], "not reproduced"),
        ([], "undecided"),
    ],
)
def test_one_rule_turns_outcomes_into_verdicts(outcomes, verdict):
    found = [checks.Check("", "", 0, 0, 0, 0, 0, outcome) for outcome in outcomes]
    for claim in checks.CLAIMS.values():
        is_at_best = verdict == "reproduced" or claim.at_best == "answered"
        assert claim.verdict(found) == (claim.at_best if is_at_best else verdict)


def test_a_claim_of_a_new_letter_takes_its_place(monkeypatch):
    for name in ("Z10", "Z2", "extra"):
        monkeypatch.setitem(checks.CLAIMS, name, checks.CLAIMS["W9"])
    assert checks.claim_ids()[-3:] == ["Z2", "Z10", "extra"]


def test_a_check_is_open_while_its_interval_crosses_a_bound():
    found = [
        checks.between("", "", Interval(low, low, high), 0, 1).outcome
        for low, high in [(0.1, 0.9), (0.9, 1.1), (1.1, 1.2), (0, 0)]
    ]
    assert found == [HOLDS, OPEN, FAILS, FAILS]


def test_the_evidence_names_the_check_that_fails():
    result = claims("w4", seed=1)
    assert verdicts(result) == {"W4": "partly"}
    assert "tft among al:s=2.6" in result.table["evidence"][0]


def test_verdicts_follow_the_assumptions():
    short = claims("W3", turns=200, seed=1)
    assert verdicts(short) == {"W3": "partly"}
    assert all("tested with turns 200" in text for text in (short.summary(), short.report()))
    assert verdicts(claims("W11", noise=0.01)) == {"W11": "reproduced"}
    # Here All-D earns (T + P) / 2 < R against WSLS, so WSLS is a third ESS.
    assert verdicts(claims("W10", game="R=3,S=0,T=4,P=1")) == {"W10": "partly"}
    assert verdicts(claims("E1", game="R=7,S=0,T=20,P=0", seed=1)) == {"E1": "partly"}


def test_a_recorded_command_gives_the_same_numbers(cli):
    result = claims("W6", turns=300, game="R=3,S=0,T=4.5,P=1", seed=2)
    [line] = result.details["commands"]["command"]
    assert cli(*shlex.split(line)[1:], "--out", "again").status == 0
    assert set(result.details["checks"]["value"]) <= set(aspirant.load("again").table["advantage"])


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.links, self.articles = [], {}
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "article":
            self.articles[attributes["id"]] = 0
        if tag == "img" and self.articles:
            self.articles[next(reversed(self.articles))] += 1


def test_the_whole_report_is_self_contained_and_has_a_figure_for_each_claim(monkeypatch):
    monkeypatch.setattr(sensitivity, "LENGTHS", (200, 201))
    for module, name in _LENGTHS_OF_RUNS:
        monkeypatch.setattr(module, name, 20)
    result = claims(turns=20, noise=0.1, seed=3, out="all")
    assert len(result.table) == 24
    assert {name for name, verdict in verdicts(result).items() if verdict == "answered"} == {"Q1", "Q2", "Q3"}
    text = (result.folder / "report.html").read_text(encoding="utf-8")
    page = Page(text)
    assert list(page.articles) == list(result.table["id"])
    assert min(page.articles.values()) >= 1
    assert all(link.startswith(("#", "data:image/png")) for link in page.links)
    assert not re.search(r"\bnan\b", re.sub(r'src="[^"]*"', "", text))
    standing = result.details["sensitivity"].query("s == 2.7 and turns == 200").set_index("errors")
    assert standing["by"].str.contains("alld").to_dict() == {
        "unnoticed": True,
        "noticed": False,
        "ignored": True,
    }


def test_a_saved_result_writes_its_report_again_without_computing():
    result = claims("W3", "W11", turns=50, seed=4, out="two")
    loaded = aspirant.load("two")
    assert loaded.report() == result.report()
    pd.testing.assert_series_equal(loaded.table["evidence"], result.table["evidence"], check_dtype=False)


@pytest.mark.parametrize(
    ("words", "message"), [(["W14"], "Unknown claim"), (["--turns", "inf"], "number of turns")]
)
def test_bad_requests_are_refused(cli, words, message):
    ran = cli("claims", *words)
    assert (ran.status, message in ran.err) == (2, True)


@pytest.mark.parametrize("name", ["W7", "W8"])
def test_the_commands_of_one_claim_share_its_chance_to_miss(name):
    lines = claims(name, turns=5, noise=0.1, seed=1).details["commands"]["command"]
    assert len(lines) > 1
    assert sum(1 - float(re.search(r"--confidence (\S+)", line)[1]) for line in lines) <= 0.05 + 1e-9
