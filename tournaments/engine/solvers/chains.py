"""Exact outcome shares of two finite machines, from their joint Markov chain.

Given the executed outcome of a round, the two machines move on independently. So the joint chain is
a sum over the four outcomes of Kronecker products. Small chains are solved many at a time.

A large chain is censored: sparse LU removes all but a few kept states, and GTH elimination solves the rest.
LU subtracts, so its relative error grows with the expected number of steps to a kept state. Keeping a state in
every nearly closed class bounds that number at any error rate. GTH elimination never subtracts.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import sparse

from ....core.workers import stop_flag
from ....strategies.chances import machine_steps
from ....strategies.conditions import SOLVED_TAIL, Conditions
from ....strategies.rules import Machine
from ..pairs import OTHER_SIDE

BATCHED_STATES = 36
_DENSE_STATES = 3_000
_MOST_OPERATIONS = 3e11
_MIN_CENSORING_OPERATIONS = 3e8  # cheaper chains are not worth its overhead
_MAX_LU_STATES = 250_000
_LU_OPERATION_COST = 2  # in multiplications of a dense matrix product
# Diagonal pivots keep the signs of an M-matrix, so that the triangular solves only add.
_LU_OPTIONS: dict[str, Any] = {
    "permc_spec": "MMD_AT_PLUS_A",
    "diag_pivot_thresh": 0,
    "options": {"SymmetricMode": True},
}
_MAX_KEPT_STATES = 1_024
_MAX_VISIT_ENTRIES = 2**25  # bounds the memory of a [kept, state] array
_MAX_HITTING_STEPS = 1e5  # times the machine epsilon, the relative error of the LU solve
_DIAGONAL_SHIFT = 1e-12  # keeps the pivots positive while a nearly closed class has no kept state
_UNDERFLOW_BOUND = 1e-290  # smaller probabilities may have been flushed to 0
_SHARE_TOLERANCE = 2e-11
_BLOCK_ROUNDS = 840  # a multiple of all periods up to 8


class _Arithmetic(NamedTuple):
    """Operations on probabilities, or on their logarithms."""

    add: np.ufunc
    multiply: np.ufunc
    divide: np.ufunc
    zero: float


_LINEAR = _Arithmetic(np.add, np.multiply, np.divide, 0.0)
_LOGARITHMIC = _Arithmetic(np.logaddexp, np.add, np.subtract, -np.inf)


def solve(machines: Sequence[Machine], pairs: np.ndarray, conditions: Conditions) -> np.ndarray:
    """[pair, outcome] shares for pairs of indices whose machines all have the same two sizes.

    A row is NaN if its chain is too large to solve.
    """
    sides = []
    for indices in pairs.T:
        used, places = np.unique(indices, return_inverse=True)
        tables = [
            machine_steps(machines[index], conditions.noise, conditions.misperception) for index in used
        ]
        sides.append(np.array(tables)[places])
    first, second = sides[0], sides[1][:, OTHER_SIDE]
    size = first.shape[-1] * second.shape[-1]
    outcomes = np.einsum("poi,poj->pijo", first.sum(axis=-1), second.sum(axis=-1)).reshape(-1, size, 4)
    if size > BATCHED_STATES:
        return np.array(
            [_solve_sparse(*pair, conditions) for pair in zip(first, second, outcomes, strict=True)]
        )
    chains = np.einsum("poik,pojl->pijkl", first, second).reshape(-1, size, size)
    return _solve_dense(chains, outcomes, conditions)


def _solve_dense(chains: np.ndarray, outcomes: np.ndarray, conditions: Conditions) -> np.ndarray:
    if conditions.long_run:
        return _by_elimination(chains, outcomes)
    return _by_squaring(chains, outcomes, conditions.rounds(SOLVED_TAIL), conditions.discount)


def _solve_sparse(
    first: np.ndarray, second: np.ndarray, outcomes: np.ndarray, conditions: Conditions
) -> np.ndarray:
    """One pair, on the joint states that it can reach, by the cheapest way."""
    chain: Any = sum(
        sparse.kron(sparse.coo_array(a), sparse.coo_array(b), "csr")
        for a, b in zip(first, second, strict=True)
    )
    reached = sparse.csgraph.breadth_first_order(chain, 0, return_predecessors=False)
    chain = chain[reached][:, reached]
    outcomes = outcomes[reached]
    size = len(reached)
    rounds = np.inf if conditions.long_run else conditions.rounds(SOLVED_TAIL)
    # Costs in multiplications of a dense matrix product, which are about 20 times as quick as sparse ones.
    round_cost = 20 * (chain.nnz + 5_000)
    stepping = rounds * round_cost
    products = 10 if conditions.long_run else np.log2(2 * rounds)
    dense = products * size**3 if size <= _DENSE_STATES else np.inf
    cost = min(stepping, dense)
    if cost > _MIN_CENSORING_OPERATIONS and _is_lu_affordable(chain, min(cost, _MOST_OPERATIONS)):
        limit = _compute_limit_distribution(chain, conditions.prob_end)
        if limit is not None and conditions.turns == np.inf:
            return limit @ outcomes
        if limit is not None:
            max_rounds = int(min(cost, _MOST_OPERATIONS) / round_cost)
            if (visits := _count_visits(chain.T.tocsr(), int(rounds), limit, max_rounds)) is not None:
                return _normalised(visits @ outcomes)
    if cost > _MOST_OPERATIONS:
        return np.full(4, np.nan)
    if dense < stepping:
        return _solve_dense(chain.toarray()[None], outcomes[None], conditions)[0]
    return _by_stepping(chain.T.tocsr(), outcomes, int(rounds), conditions.discount)


def _is_lu_affordable(chain: Any, max_operations: float) -> bool:
    """Counts the multiplications by symbolic elimination, before any memory is taken for the fill-in."""
    size = chain.shape[0]
    if size > _MAX_LU_STATES:
        return False
    pattern = (chain + chain.T).tocsc()
    # scipy exposes SuperLU's ordering only through a factorization, so take one that drops all fill-in.
    dominant = (pattern + 4.0 * size * sparse.eye_array(size)).tocsc()
    order = np.argsort(sparse.linalg.spilu(dominant, drop_tol=1, fill_factor=1, **_LU_OPTIONS).perm_c)
    children: dict[int, list[set[int]]] = {}
    operations = 0
    for state, neighbours in enumerate(sparse.triu(pattern[order][:, order], 1).tolil().rows):
        *smaller, front = sorted([set(neighbours), *children.pop(state, [])], key=len)
        front.update(*smaller)
        front.discard(state)
        operations += _LU_OPERATION_COST * len(front) ** 2
        if operations > max_operations:
            return False
        if front:
            children.setdefault(min(front), []).append(front)
    return True


def _compute_limit_distribution(chain: Any, prob_end: float) -> np.ndarray | None:
    """The long-run share of each state from state 0, or None if it cannot be computed accurately.

    Discounted shares are the long-run shares of a chain that restarts with probability `prob_end`.
    """
    size = chain.shape[0]
    if prob_end:
        restart = sparse.csr_array(
            (np.full(size, prob_end), (np.arange(size), np.zeros(size, int))), chain.shape
        )
        chain = (1 - prob_end) * chain + restart
    _, components = sparse.csgraph.connected_components(chain, connection="strong")
    sources, targets = (components[indices] for indices in chain.nonzero())
    is_recurrent = ~np.isin(components, sources[sources != targets])
    # With one closed class, the transient states have no effect.
    has_one_class = len(np.unique(components[is_recurrent])) == 1
    states = np.flatnonzero(is_recurrent | (not has_one_class))
    classes = np.where(is_recurrent, components, -1)[states]
    censored = _censor_chain(chain[states][:, states], np.unique(classes, return_index=True)[1])
    if censored is None:
        return None
    kept, transitions, visits = censored
    durations = visits.sum(axis=1)

    def compute_shares(transitions: np.ndarray) -> np.ndarray:
        return _by_elimination(transitions[None], np.diag(durations)[None])[0]

    shares = compute_shares(transitions)
    # The result must not depend on transitions that may have underflowed.
    is_possible = (classes[kept, None] == classes[kept]) | (classes[kept, None] < 0)
    perturbed = np.maximum(transitions, _UNDERFLOW_BOUND * is_possible)
    if (perturbed != transitions).any() and abs(compute_shares(perturbed) - shares).sum() > _SHARE_TOLERANCE:
        return None
    distribution = np.zeros(size)
    distribution[states] = (shares / durations) @ visits
    return distribution


def _censor_chain(chain: Any, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The chain observed only at state 0, at `kept`, and at as many more states as accuracy requires.

    Returns those states, their [kept, kept] transition probabilities, and the [kept, state] expected visits
    from each until the next. `kept` must have a state of each closed class.
    """
    size = chain.shape[0]
    jumps = chain - sparse.diags_array(chain.diagonal())
    exit_rates = jumps.sum(axis=1)  # 1 - diagonal would cancel
    kept = np.union1d(kept, [0])
    while len(kept) <= min(_MAX_KEPT_STATES, _MAX_VISIT_ENTRIES // size) and not stop_flag()[0]:
        others = np.setdiff1d(np.arange(size), kept)
        visits = np.zeros((len(kept), size))
        visits[np.arange(len(kept)), kept] = 1
        if not len(others):
            return kept, chain.toarray(), visits
        block = sparse.diags_array(1 / exit_rates[others]) @ jumps[others][:, others]
        shifted = (1 + _DIAGONAL_SHIFT) * sparse.eye_array(len(others)) - block
        factors = sparse.linalg.splu(shifted.tocsc(), **_LU_OPTIONS)
        is_slow = factors.solve(np.ones(len(others))) > _MAX_HITTING_STEPS
        if not is_slow.any():
            entries = factors.solve(chain[kept][:, others].toarray().T, "T")
            entries += _DIAGONAL_SHIFT * factors.solve(entries, "T")  # undoes the shift, to second order
            visits[:, others] = entries.T / exit_rates[others]
            return kept, visits @ chain[:, kept], visits
        # Each nearly closed class has a local maximum of the visits from the slow states.
        occupancy = factors.solve(is_slow.astype(float), "T") * is_slow
        successor_maximum = (block > 0).multiply(occupancy).max(axis=1).toarray()
        peaks = np.flatnonzero(is_slow & (occupancy >= successor_maximum))
        kept = np.union1d(kept, others[peaks[np.argsort(-occupancy[peaks], kind="stable")[: 16 * len(kept)]]])
    return None


def _count_visits(forward: Any, rounds: int, limit: np.ndarray, max_rounds: int) -> np.ndarray | None:
    """Expected visits to each state in `rounds`, or None if that takes more than `max_rounds` steps.

    A step never increases the L1 distance from `limit`, so once a block's mean is near it, all later ones are.
    """
    position = np.eye(1, len(limit))[0]
    visits = np.zeros(len(limit))
    remaining = rounds
    while remaining:
        count = remaining % _BLOCK_ROUNDS or _BLOCK_ROUNDS
        if rounds - remaining + count > max_rounds or stop_flag()[0]:
            return None
        block_visits = np.zeros(len(limit))
        for _ in range(count):
            block_visits += position
            position = forward @ position
        visits += block_visits
        remaining -= count
        if count == _BLOCK_ROUNDS and abs(_normalised(block_visits) - limit).sum() < _SHARE_TOLERANCE:
            return visits + remaining * limit
    return visits


def _by_squaring(chains: np.ndarray, outcomes: np.ndarray, rounds: int, discount: float) -> np.ndarray:
    """Doubles the stretch that `chains` and `outcomes` cover, and takes those that add up to `rounds`."""
    position = np.eye(1, chains.shape[-1])[None]
    total = np.zeros((len(chains), 1, 4))
    weight = 1.0
    while True:
        if rounds & 1:
            total += weight * (position @ outcomes)
            position = position @ chains
            weight = weight * discount
        rounds >>= 1
        if not rounds:
            return _normalised(total[:, 0])
        outcomes = outcomes + discount * (chains @ outcomes)
        chains = chains @ chains
        discount = discount * discount
        if rounds.bit_length() % 8 == 0:  # or each squaring would double the rounding error
            chains = _normalised(chains)


def _by_stepping(forward: Any, outcomes: np.ndarray, rounds: int, discount: float) -> np.ndarray:
    position = np.eye(1, len(outcomes))[0]
    visits = np.zeros(len(outcomes))
    for _ in range(rounds):
        visits += position
        position = discount * (forward @ position)
    return _normalised(visits @ outcomes)


def _by_elimination(chains: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Long-run shares from the start, also of a reducible or periodic chain, without a subtraction.

    Each state that can be left is cut out, and those that led to it inherit its exits and the outcomes
    seen on the way. One state of each closed class is left, holding the outcomes of a cycle through it.
    """
    count, size, _ = chains.shape
    rows = np.zeros((count, size + 1, size + outcomes.shape[-1]))  # the last row is the start
    rows[:, :size] = np.concatenate([chains, outcomes], axis=-1)
    rows[:, size, 0] = 1
    try:
        with np.errstate(under="raise", over="raise"):
            absorption, shares = _eliminate_states(rows.copy(), _LINEAR)
    except FloatingPointError:  # the only exit from a class may be a long run of errors
        with np.errstate(divide="ignore"):
            absorption, shares = map(np.exp, _eliminate_states(np.log(rows), _LOGARITHMIC))
    return (absorption @ shares)[:, 0]


def _eliminate_states(rows: np.ndarray, arithmetic: _Arithmetic) -> tuple[np.ndarray, np.ndarray]:
    """The probability of ending in each remaining state, and its [state, outcome] shares. Overwrites `rows`."""
    add, multiply, divide, zero = arithmetic
    size = rows.shape[1] - 1

    def divide_rows(values: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return divide(values, totals, out=np.full_like(values, zero), where=totals > zero)

    for state in reversed(range(size)):
        rows[:, state, state] = zero
        exit_rates = add.reduce(rows[:, state, :size], axis=-1, keepdims=True)
        has_exit = exit_rates > zero
        inherited = divide_rows(rows[:, state], exit_rates)
        np.copyto(rows[:, state], zero, where=has_exit)
        entering = np.where(has_exit, rows[:, :, state], zero)
        np.copyto(rows[:, :, state], zero, where=has_exit)
        sources = np.flatnonzero((entering > zero).any(axis=0))
        rows[:, sources] = add(rows[:, sources], multiply(entering[:, sources, None], inherited[:, None]))
    cycles = rows[:, :size, size:]
    return rows[:, size:, :size], divide_rows(cycles, add.reduce(cycles, axis=-1, keepdims=True))


def _normalised(rows: np.ndarray) -> np.ndarray:
    totals = rows.sum(axis=-1, keepdims=True)
    return rows / np.where(totals > 0, totals, 1)
