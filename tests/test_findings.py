"""The manual's verdicts are those of the run that it names."""

import re
from pathlib import Path

import pytest

from aspirant.analysis import claims
from aspirant.analysis.literature.checks import ANSWERED, CLAIMS

PAGE = (Path(__file__).resolve().parent.parent / "docs" / "findings.md").read_text(encoding="utf-8")
# Each row's cells between the claim and the reason.
STATED = {
    name: cells.split(" | ")[1:-1]
    for name, cells in re.findall(r"^\| ([A-Z]\d+) \| (.*) \|$", PAGE, re.MULTILINE)
}
QUESTIONS = set(re.findall(r"^\*\*([A-Z]\d+)\. ", PAGE, re.MULTILINE))


def test_every_claim_and_question_is_there():
    assert {name for name, claim in CLAIMS.items() if claim.at_best == ANSWERED} == QUESTIONS
    assert STATED.keys() == CLAIMS.keys() - QUESTIONS


@pytest.mark.parametrize("name", STATED)
def test_a_stated_verdict_is_that_of_a_run(name):
    result = claims(name, seed=1)
    readings = result.details["readings"]
    assert STATED[name] == (readings if len(readings) else result.table)["verdict"].tolist()
