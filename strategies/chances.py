"""What errors make of a player's intentions, as tables of chances."""

import functools

import numpy as np

from .rules import Machine


def executions(noise: float) -> np.ndarray:
    """[intended, executed]"""
    return np.array([[1 - noise, noise], [noise, 1 - noise]])


def move_chances(noise: float, misperception: float) -> np.ndarray:
    """[intended, outcome, event]: the chance of executing the outcome's own move and living this event."""
    chances = np.zeros((2, 4, 8))
    for intended, own, other, seen in np.ndindex(2, 2, 2, 2):
        executed = noise if own != intended else 1 - noise
        perceived = misperception if seen != other else 1 - misperception
        chances[intended, 2 * own + other, 4 * intended + 2 * own + seen] = executed * perceived
    return chances


@functools.lru_cache(maxsize=64)
def machine_steps(machine: Machine, noise: float, misperception: float) -> np.ndarray:
    """[outcome, state, next]: the chance of making one's own move of that outcome, and then moving so."""
    size = len(machine.cooperation)
    by_event = np.zeros((8, size, size))
    for state, row in enumerate(machine.transitions):
        for event, branches in enumerate(row):
            intends = machine.cooperation[state] if event < 4 else 1 - machine.cooperation[state]
            for following, chance in branches:
                by_event[event, state, following] += intends * chance
    return np.tensordot(move_chances(noise, misperception).sum(axis=0), by_event, 1)
