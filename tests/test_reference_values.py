"""The values that other tests rely on, against the plain solver. Its own command checks every row."""

import pytest
import reference_solver as plain

ROWS = {plain.title_of(row): row for file in plain.FILES for row in plain.rows_of(file)}
SAMPLE = [
    "tft wsls 0.01 200",
    "grudger pavlov-like 0.1 200",
    "pavlov-kraines:n=3,k=0,shift=1 grim 0.01 200",
    "al:s=2.7 tft 0.1 200",
    "dl:s=2 allc 0.1 10000",
    "al:s=2.5 dl:s=2 0.1 30",
    "ewan wsls 0.1 6",
    "ewa tft 0.1 7",
    "satisficer:s=2.5,habit=0.3,inertia=0.25 wsls 0.1 7",
    "gtft 0.1 200",
    "pavlov-kraines:n=4 0.01 200",
    "al:s=2.7 0.1 200",
    "wsls 0.01 10000",
    "al:s=0.5 al:s=0.5 0.01 10000",
]


@pytest.mark.parametrize("title", SAMPLE)
def test_a_reference_value(title):
    error, verdict = plain.check(ROWS[title])
    assert verdict == "right", error


@pytest.mark.parametrize("column", ["payoff", "opponent_payoff"])
def test_a_wrong_value_fails_the_command(column, monkeypatch, capsys):
    right = ROWS["tft wsls 0.01 200"]
    wrong = right | {column: float(right[column]) + 1e-8}
    monkeypatch.setattr(plain, "rows_of", lambda file: [right, wrong])
    assert plain.main(["any"]) == 1
    assert "1 right, 1 wrong, 0 open" in capsys.readouterr().out


def test_the_plain_solver_gives_closed_forms():
    all_d, wsls = (plain.strategy_of(spec, window=None) for spec in ("alld", "wsls"))
    # Without errors WSLS alternates against All-D, and the best reply defects only in the last round.
    assert plain.mean_payoffs(all_d, wsls, 0, 10) == pytest.approx([3, 0.5])
    assert plain.best_payoff(wsls, 0, 10) == pytest.approx([(9 * 3 + 5) / 10])
