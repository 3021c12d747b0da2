"""Compares generated programs, compiled and in Python. As a script it is the long mode:

    python tests/differential_testing.py agent 5000 [--first-seed 0]

It stops once that many compiled programs in a row have agreed, and prints each program that does not.
"""

import argparse
import gc
import itertools
import linecache
import random
import sys
import types
import warnings
from collections import Counter
from dataclasses import replace
from unittest import mock

import numba
import numpy as np
from llvmlite import binding
from program_generators import ProgramGenerator

from aspirant.core import work
from aspirant.core.code_cache import CodeCache
from aspirant.strategies import parse_game, parse_strategy
from aspirant.strategies.conditions import Conditions
from aspirant.tournaments.engine import compilation, tolerance, verification
from aspirant.tournaments.engine.field import Entrant
from aspirant.tournaments.engine.players import guest
from aspirant.tournaments.engine.players.program import PlayerProgram
from aspirant.tournaments.engine.players.runtime.operations import OPERATIONS
from aspirant.tournaments.engine.simulator.blocks import simulate
from aspirant.tournaments.engine.simulator.guests import TURN_SHIFT, address_of

CONDITIONS = Conditions(parse_game("R=3,S=-0.1,T=5.2,P=1"), noise=0.1, turns=70, misperception=0.05)
MATCHES = range(6, 9)  # they share a vector of lanes, and cross into the next one
AGREES = "agrees"


def load_class(source):
    name = f"generated_{hash(source) % 2**64}"
    linecache.cache[f"{name}.py"] = len(source), None, source.splitlines(keepends=True), f"{name}.py"
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, f"{name}.py", "exec"), vars(module))
    return module.Generated


def link_by_address(code, _module, _context):
    for operation in OPERATIONS.values():
        if f'"{operation.symbol}"' in code:
            binding.add_symbol(
                operation.symbol, address_of(operation.function, (numba.int64,) * operation.arity)
            )


def create_guest(program, inlines_runtime):
    """Inlining the runtime's operations takes most of the time of compiling a Player, so they can be called instead."""
    with mock.patch.object(CodeCache, "save_overload"):
        if inlines_runtime or not isinstance(program, PlayerProgram):
            return program.create_guest()
        with mock.patch.object(guest, "_link_operations", link_by_address):
            return replace(program, key=f"{program.key}_outlined").create_guest()


def compare_program(source, inlines_runtime=True):
    """Return AGREES, or why nothing could be compared. Raises if the compiled program differs from Python.

    Each match is audited up to the round in which compiled code gives up, if it does. So Python may raise only there.
    """
    is_exact = "self.approximation = " not in source.partition("def blend")[2]
    tolerances = {"RELATIVE_TOLERANCE": 0, "ABSOLUTE_TOLERANCE": 0} if is_exact else {}
    with (
        warnings.catch_warnings(action="ignore"),
        work.session(progress=False),
        mock.patch.dict(vars(tolerance), tolerances),
    ):
        strategy = parse_strategy(load_class(source))
        entrant = compilation.translate_entrant(
            Entrant(strategy, strategy.rule_under(CONDITIONS)), CONDITIONS
        )
        if not entrant.program:
            assert "compiler fail" not in entrant.compilation.diagnostic.reason, (
                entrant.compilation.diagnostic
            )
            return entrant.compilation.diagnostic.reason
        seated = [compilation.create_random_opponent(), entrant]
        rules = [seated[0].rule, create_guest(entrant.program, inlines_runtime)]
        reports = {}
        rounds = np.arange(CONDITIONS.turns)
        batch = simulate(rules, np.array([[0, 1]]), CONDITIONS, 1, MATCHES, watched=rounds, reports=reports)
        verifier = verification.PairVerifier(seated, rules, CONDITIONS, 1)
        round_counts = [
            failure >> TURN_SHIFT if failure else CONDITIONS.turns for failure in reports[0][1, 0].tolist()
        ]
        for column, (match, round_count) in enumerate(zip(MATCHES, round_counts, strict=True)):
            alone, report, _ = verification.simulate_match(rules, CONDITIONS, 1, match, round_count)
            assert not report[:, 0].any()
            assert np.array_equal(alone, batch.outcomes[0, :round_count, column])
            verifier.audit(match, round_count)
        if max(round_counts) < 3:
            return "gives up at once: " + verification.decode_failure(seated, reports[0][:, 0, 0])[1].reason
        return AGREES


def run_long_mode(is_player, required_count, first_seed):
    gc.set_threshold(100_000)  # full collections of the growing heap would take most of the time
    results = Counter()
    streak = 0
    for seed in itertools.count(first_seed):
        source = ProgramGenerator(random.Random(seed), is_player).generate()
        try:
            result = compare_program(source, inlines_runtime=seed % 20 == 0)
        except Exception as error:
            print(f"Seed {seed} differs: {error!r}\n{source[source.index('class Generated') :]}", flush=True)
            result = "differs"
        results[result] += 1
        streak = 0 if result == "differs" else streak + (result == AGREES)
        if result == AGREES and streak % 250 == 0:
            print(f"{streak} in a row at seed {seed}", flush=True)
        if streak == required_count:
            break
    for result, count in results.most_common():
        print(f"{count:6} {result}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", choices=["agent", "player"])
    parser.add_argument("count", type=int)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    run_long_mode(arguments.compiler == "player", arguments.count, arguments.first_seed)
