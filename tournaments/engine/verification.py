"""The verifier of both compilers: it runs compiled matches, and checks them against plain Python.

- A match in which compiled code fails, because it cannot do exactly what Python would, is replayed in Python.
- A match that ran a branch which no audited match has run is audited, and so is a seeded sample of the others.
  An audit plays the match in Python with the same draws, and compares the moves and the state.

If an audit finds a difference, the command starts over with that strategy in Python. So no result depends on which
matches were audited.
"""

import functools
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import work
from ...core.workers import stop_flag
from ...strategies.conditions import Conditions
from ...strategies.replies.plans import Plan
from .diagnostics import Diagnostic
from .field import Entrant
from .lengths import Lengths
from .python_matches import Pairing
from .simulator import plans
from .simulator.blocks import NOT_WATCHED, simulate
from .simulator.guests import TURN_SHIFT, Guest, allocate_memories
from .simulator.lanes import LANES
from .simulator.tallies import Tallies
from .stepping import Seat

# One match in so many is sampled. Python is about 2,000 times slower than an Agent, and 200 than a compiled Player.
_SAMPLING_INTERVAL_OF_AGENTS = 2**16
_SAMPLING_INTERVAL_OF_PLAYERS = 2**13
_MAX_SAMPLED_ROUNDS = 10**5
_MIN_AUDITED_ROUNDS = 1024
_CHECKPOINT_FACTOR = 4
_ONLY_PAIR = np.array([[0, 1]])


def play_compiled(
    entrants: Sequence[Entrant],
    pairs: np.ndarray,
    conditions: Conditions,
    seed: int,
    matches: range,
    *,
    lengths: Lengths | None = None,
    watched: np.ndarray = NOT_WATCHED,
) -> Tallies:
    """Play the matches of each pair of indices in `pairs`. Raises `work.Restart` if an audit finds a difference."""
    lengths = lengths or Lengths.whole(conditions, len(matches))
    rules = list(map(_get_rule_or_guest, entrants))
    reports: dict[int, np.ndarray] = {}
    tallies = simulate(
        rules, pairs, conditions, seed, matches, lengths=lengths, watched=watched, reports=reports
    )
    for pair, report in reports.items():
        if stop_flag()[0]:
            break
        seated = [entrants[index] for index in pairs[pair]]
        if not any(entrant.program for entrant in seated):
            continue
        verifier = PairVerifier(seated, [rules[index] for index in pairs[pair]], conditions, seed)
        has_failed = report[:, 0].any(axis=0)
        tallies.is_random[pair] = has_failed.any() or (report[:, 1] & 1).any()
        for column in np.flatnonzero(has_failed).tolist():
            verifier.count_failure(report[:, 0, column])
            outcomes = verifier.pairing.match(matches[column], int(lengths.rounds[column])).outcomes
            tallies.record(pair, column, outcomes, lengths, watched)
        report[:, :, has_failed] = 0
        verifier.audit_new_branches(report[:, 1:], matches, lengths)
        for column in verifier.sample_columns(matches):
            if not has_failed[column]:
                verifier.audit(matches[column], min(int(lengths.rounds[column]), _MAX_SAMPLED_ROUNDS))
    return tallies


def simulate_unverified(
    seated: Sequence[Entrant], conditions: Conditions, seed: int, lengths: Lengths
) -> None:
    """Run compiled matches of a pair only to time them."""
    rules = list(map(_get_rule_or_guest, seated))
    simulate(rules, _ONLY_PAIR, conditions, seed, range(len(lengths.rounds)), lengths=lengths)


def simulate_match(
    rules: Sequence[Any], conditions: Conditions, seed: int, match: int, round_count: int
) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Run the first rounds of one match. Returns their outcomes, the [seat, row] report and both seats' memory."""
    memories = allocate_memories([rule for rule in rules if isinstance(rule, Guest)])
    reports: dict[int, np.ndarray] = {}
    tallies = simulate(
        rules,
        _ONLY_PAIR,
        conditions._replace(turns=round_count, prob_end=0),
        seed,
        range(match, match + 1),
        watched=np.arange(round_count),
        reports=reports,
        memories=memories,
    )
    if stop_flag()[0]:
        raise InterruptedError
    return tallies.outcomes[0, :, 0], reports[0][:, :, 0], memories


def _get_rule_or_guest(entrant: Entrant) -> Any:
    if entrant.program:
        return entrant.program.create_guest()
    return plans.guest_of(entrant.rule) if isinstance(entrant.rule, Plan) else entrant.rule


@functools.lru_cache(maxsize=4096)
def _get_audited_branches(_run_id: str, _program_key: str, word_count: int) -> np.ndarray:
    """The bits of the branches that this process has audited during a command. Callers update them."""
    return np.zeros(word_count, np.int64)


def decode_failure(entrants: Sequence[Entrant], failures: np.ndarray) -> tuple[Entrant, Diagnostic]:
    """Given both seats' failure words, find the seat that failed first. The other has seen arbitrary moves since."""
    seat = min(np.flatnonzero(failures).tolist(), key=lambda seat: failures[seat] >> TURN_SHIFT)
    return entrants[seat], entrants[seat].program.describe_failure(int(failures[seat]) % 2**TURN_SHIFT)


class PairVerifier:
    def __init__(self, entrants: list[Entrant], rules: list[Any], conditions: Conditions, seed: int) -> None:
        self.entrants = entrants
        self.rules = rules
        self.conditions = conditions
        self.seed = seed
        self.compiled_seats = [seat for seat in (0, 1) if entrants[seat].program]
        run_id = work.get_run_context().run_id
        self.audited = {
            seat: _get_audited_branches(run_id, entrants[seat].program.key, rules[seat].coverage_word_count)
            for seat in self.compiled_seats
        }

    @functools.cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.entrants[0], self.entrants[1], self.conditions, self.seed)

    def count_failure(self, failures: np.ndarray) -> None:
        entrant, diagnostic = decode_failure(self.entrants, failures)
        work.get_run_context().replay_counts[f"{entrant.strategy.family.name}, as {diagnostic}"] += 1

    def sample_columns(self, matches: range) -> range:
        has_player = any(entrant.rule is None for entrant in self.entrants)
        interval = _SAMPLING_INTERVAL_OF_PLAYERS if has_player else _SAMPLING_INTERVAL_OF_AGENTS
        phase = zlib.crc32(
            repr((self.seed, self.conditions, [each.strategy for each in self.entrants])).encode()
        )
        return range((phase - matches.start) % interval, len(matches), interval)

    def audit_new_branches(self, coverage: np.ndarray, matches: range, lengths: Lengths) -> None:
        """`coverage` is [seat, word, match]. Bit 0 of an audited program is set, so that each is audited once."""
        for seat, audited in self.audited.items():
            bits = coverage[seat, : len(audited)]
            while True:
                new_bits = bits & ~audited[:, None]
                column = int(np.bitwise_count(new_bits.view(np.uint64)).sum(axis=0).argmax())
                if not new_bits[:, column].any() and audited[0] & 1:
                    break
                self.audit(matches[column], int(lengths.rounds[column]), (seat, new_bits[:, column]))
                audited[0] |= 1
                # A lane plays on beyond its own length, and what it ran there does not count.
                bits[:, column] = 0

    def audit(self, match: int, round_count: int, target: tuple[int, np.ndarray] | None = None) -> None:
        """Compare one match at a few rounds. With a `target`, stop once that seat has run those branches."""
        snapshots = {}
        checkpoint = 1
        while True:
            checkpoint = min(checkpoint * _CHECKPOINT_FACTOR, round_count)
            outcomes, report, memories = simulate_match(
                self.rules, self.conditions, self.seed, match, checkpoint
            )
            if report[:, 0].any():
                return  # it has been replayed
            snapshots[checkpoint] = memories
            has_run_target = target and not (target[1] & ~report[target[0], 1 : 1 + len(target[1])]).any()
            if checkpoint == round_count or (has_run_target and checkpoint >= _MIN_AUDITED_ROUNDS):
                break

        differences = []

        def compare_states(round_number: int, seats: Sequence[Seat]) -> None:
            for seat in self.compiled_seats if round_number in snapshots else ():
                program = self.entrants[seat].program
                if name := program.find_difference(
                    snapshots[round_number][seat], match % LANES, seats[seat].agent
                ):
                    differences.append((round_number, seat, name))

        expected = self.pairing.match(match, checkpoint, after_choosing=compare_states).outcomes
        if len(differing := np.flatnonzero(expected != outcomes)):
            turn = int(differing[0])
            seat = 0 if (expected[turn] ^ outcomes[turn]) & 2 else 1
            differences.append((turn + 1, seat if seat in self.audited else 1 - seat, "its move"))
        if differences:
            raise self._create_restart(*min(differences), report)
        for seat, audited in self.audited.items():
            audited |= report[seat, 1 : 1 + len(audited)]

    def _create_restart(self, round_number: int, seat: int, name: str, report: np.ndarray) -> work.Restart:
        """The diagnostic names the last branch that no earlier audit had run."""
        program = self.entrants[seat].program
        bits = report[seat, 1 : 1 + len(self.audited[seat])]
        new_bits = bits & ~self.audited[seat]
        indices = np.flatnonzero(
            np.unpackbits((new_bits if new_bits.any() else bits).view(np.uint8), bitorder="little")
        )
        location = program.branch_locations[indices[-1] if len(indices) else 0]
        reason = f"differs in {name} by round {round_number:,} when it is compiled"
        return work.Restart(program.key, Diagnostic(reason, location))
