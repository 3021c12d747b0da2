"""What a best reply does, in a line. Each describes its moves while the end is far off."""

import numpy as np

from ...core.wording import counted, some_of, span
from ..rules import Learner, Machine
from .to_machines import Choices


def machine_in_words(
    machine: Machine, name: str, choices: Choices, opening: np.ndarray, rows: np.ndarray
) -> str:
    leads_to = choices.under(opening)[1] > 0
    is_met = np.arange(len(opening)) == machine.start
    while (is_met != (wider := is_met | leads_to[is_met].any(axis=0))).any():
        is_met = wider
    if opening[is_met].all():
        words = "always defects"
    elif not opening[is_met].any():
        words = "always cooperates"
    else:
        defects = opening[is_met].mean() <= 0.5  # the shorter list is given
        states = [machine.shown(each) for each in np.flatnonzero(is_met & (opening == defects))]
        texts = _runs(states) if all(isinstance(each, int) for each in states) else list(map(str, states))
        named = some_of(texts, 8, " or " if len(texts) < 3 else ", ")
        moves = ("defects", "cooperates") if defects else ("cooperates", "defects")
        words = f"{moves[0]} when the resident's {name} is {named}, and otherwise {moves[1]}"
    by_round = np.unpackbits(rows, axis=1, count=len(opening), bitorder="little")
    differing = np.flatnonzero((by_round != opening)[:, is_met].any(axis=1))
    if not len(differing):
        return words
    if differing[-1] >= len(rows) // 2:
        return f"at first {words}, but changes that with the rounds left"
    return f"{words}; it departs from that in the last {counted(int(differing[-1]) + 1, 'round').removeprefix('1 ')}"


def _runs(numbers: list[int]) -> list[str]:
    """As in `0` and `21 to 39`."""
    ordered = sorted(numbers)
    firsts = [each for each in ordered if each - 1 not in numbers]
    lasts = [each for each in ordered if each + 1 not in numbers]
    return [span(first, last, str) for first, last in zip(firsts, lasts, strict=True)]


def counter_in_words(counter: Learner, name: str, lowest: int, opening: np.ndarray) -> str:
    # Near its edges, a window's choices are about the edges.
    margin = len(opening) // 8
    defects = opening[margin : len(opening) - margin]
    lowest = lowest + margin
    if defects.all():
        return "at first always defects"
    if not defects.any():
        return "at first always cooperates"
    changes = np.flatnonzero(np.diff(np.pad(~defects, 1)))
    begins = changes[::2]
    ends = changes[1::2]
    longest = np.argmax(ends - begins)
    begin = begins[longest]
    end = ends[longest]
    first, last = (f"{counter.shown(lowest + each):.7g}" for each in (begin, end - 1))
    where = [f"below {first}"] if begin else []
    where += [f"above {last}"] if end < len(defects) else []
    mostly = "mostly " if len(begins) > 1 else ""
    if defects.sum() < (len(defects) - (end - begin)) / 2:
        return f"at first chooses by the exact value of {name}, and cooperates at {1 - defects.mean():.0%} of them"
    return f"at first {mostly}defects while {name} is {' or '.join(where)}, and otherwise cooperates"
