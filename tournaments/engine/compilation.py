"""Compiles Agents and Players, or finds why they must run in Python."""

import functools
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ...core import work
from ...core.inputs import InputError
from ...core.wording import counted
from ...strategies.agents import AgentRule
from ...strategies.conditions import Conditions
from ...strategies.specs import parse_strategy
from .diagnostics import CompilationError, Diagnostic, SourceLocation
from .field import Compilation, Entrant, Field
from .python_matches import check_length
from .simulator.guests import Guest
from .verification import decode_failure, simulate_match

_SECONDS_TO_COMPILE = 0.25
_MAX_PROBED_ROUNDS_OF_AGENTS = 10**4


class Program(Protocol):
    """Compiled code together with the data of one strategy. It can be sent to another process."""

    @property
    def key(self) -> str:
        """A digest of the code alone."""

    @property
    def branch_locations(self) -> list[SourceLocation | None]:
        """The source line of each coverage bit."""

    def create_guest(self) -> Guest: ...

    def describe_failure(self, code: int) -> Diagnostic: ...

    def get_peak_memory(self, memory: np.ndarray) -> int:
        """The most words of heap that the only live lane has used. If that is not 0, it has `fit_memory` too."""

    def find_difference(self, memory: np.ndarray, lane: int, agent: Any) -> str | None:
        """Compare the only live lane's state with a Python Agent or Player, and name a part that differs."""


def create_random_opponent() -> Entrant:
    entrant = _create_opponent("m1:cc=0.5,cd=0.5,dc=0.5,dd=0.5,first=0.5")
    return entrant._replace(strategy=replace(entrant.strategy, spec="A random opponent"))


@functools.cache
def _create_opponent(spec: str) -> Entrant:
    strategy = parse_strategy(spec)
    return Entrant(strategy, strategy.rule())


def compile_entrant(entrant: Entrant, conditions: Conditions) -> Entrant:
    """Return the entrant with its `compilation`, if it is an Agent or a Player."""
    if not entrant.needs_compiler:
        return entrant
    if entrant.rule is None:
        check_length([conditions])
    translated = translate_entrant(entrant, conditions)
    return _apply_probe(translated, _probe(translated, conditions))


def compile_field(
    field: Field, cells: np.ndarray, entrants: np.ndarray, includes_players: bool = True
) -> None:
    """Compile the Agents and Players among each cell's row of `entrants`."""
    indices, positions = np.unique(entrants, return_index=True)
    for index, cell in zip(indices.tolist(), cells[positions // entrants.shape[1]].tolist(), strict=True):
        if field.is_agent[index] and not field.entrants[index].compilation:  # its code serves all conditions
            field.entrants[index] = compile_entrant(field.entrants[index], field.conditions[cell])
    if not includes_players:
        return
    rows, columns = np.nonzero(field.is_player[entrants])
    cases = sorted(set(zip(entrants[rows, columns].tolist(), cells[rows].tolist(), strict=True)))
    keys = list(dict.fromkeys((index, field.conditions[cell]) for index, cell in cases))
    compilations = _compile_players([(field.entrants[index], conditions) for index, conditions in keys])
    field.compilations.update(zip(keys, compilations, strict=True))


def _compile_players(requests: Sequence[tuple[Entrant, Conditions]]) -> list[Compilation]:
    known = work.remembered("compiled Players")
    missing = [request for request in requests if (request[0].strategy, request[1]) not in known]
    if missing:
        from .players.guest import load_runtime

        check_length([conditions for _, conditions in missing])
        label = counted(len(missing), "Player")
        translated = list(work.here(translate_entrant, missing, label=f"Translating {label}"))
        if any(entrant.program for entrant in translated):
            load_runtime()  # once, before other processes need it
        tasks = [(entrant, conditions) for entrant, (_, conditions) in zip(translated, missing, strict=True)]
        seconds = _SECONDS_TO_COMPILE * len(
            {entrant.program.key for entrant in translated if entrant.program}
        )
        probes = work.anywhere(_probe, tasks, label=f"Compiling {label}", python_seconds=seconds)
        for (entrant, conditions), probe in zip(tasks, probes, strict=True):
            known[entrant.strategy, conditions] = _apply_probe(entrant, probe).compilation
    return [known[entrant.strategy, conditions] for entrant, conditions in requests]


def _probe(entrant: Entrant, conditions: Conditions) -> Diagnostic | int:
    """Run compiled code against two opponents. Returns its peak memory in words, or why it fails against both.

    This decides only how fast the matches run. Their correctness is the verifier's concern.
    """
    if not entrant.program:
        return 0
    round_count = min(conditions.rounds(), _MAX_PROBED_ROUNDS_OF_AGENTS if entrant.rule else sys.maxsize)
    guest = entrant.program.create_guest()
    peak = 0
    diagnostics = []
    for opponent in create_random_opponent(), _create_opponent("tft"):
        _, report, memories = simulate_match([opponent.rule, guest], conditions, 0, 0, round_count)
        peak = max(peak, entrant.program.get_peak_memory(memories[1]))
        if report[:, 0].any():
            diagnostics.append(decode_failure([opponent, entrant], report[:, 0])[1])
        elif entrant.rule:  # an Agent's memory is fixed
            break
    return diagnostics[0] if len(diagnostics) == 2 else peak


def _apply_probe(entrant: Entrant, probe: Diagnostic | int) -> Entrant:
    if isinstance(probe, Diagnostic):
        return entrant._replace(compilation=Compilation(diagnostic=probe))
    return entrant._replace(compilation=Compilation(entrant.program.fit_memory(probe))) if probe else entrant


def translate_entrant(entrant: Entrant, conditions: Conditions) -> Entrant:
    program: Program
    try:
        if not set(np.geterr().values()) <= {"ignore", "warn"}:
            raise CompilationError("plays under an np.seterr that compiled code cannot follow")
        if isinstance(entrant.rule, AgentRule):
            from .agents.program import compile_agent

            program = compile_agent(entrant.rule)
        else:
            from .players.program import compile_player

            program = compile_player(entrant.strategy, conditions)
    except CompilationError as error:
        return entrant._replace(compilation=Compilation(diagnostic=error.diagnostic))
    except InputError, MemoryError:
        raise
    except Exception as error:  # falling back to Python is always right
        diagnostic = Diagnostic(f"makes the compiler fail with {type(error).__name__}")
        return entrant._replace(compilation=Compilation(diagnostic=diagnostic))
    mismatch = work.get_run_context().overrides.get(program.key)
    return entrant._replace(compilation=Compilation(None if mismatch else program, mismatch))
