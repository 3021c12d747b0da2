"""Compares the heap of a compiled Player with the attributes of the Python Player, for the verifier."""

import collections
import ctypes
import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....strategies.library import axelrod
from ..tolerance import are_close
from .immediates import immediate
from .runtime import values

_CLASSES: dict[int, Any] = {
    values.TUPLE: tuple,
    values.TEXT: str,
    values.LIST: list,
    values.ARRAY: np.ndarray,
    values.DEQUE: collections.deque,
    values.HISTORY: axelrod.History,
    values.DICT: dict,
    values.SET: set | frozenset,
}
_MUTABLE_TAGS = values.LIST, values.DEQUE, values.HISTORY, values.DICT, values.SET, values.OBJECT


def _read_words(record: int, start: int = 0, count: int | None = None) -> np.ndarray:
    address = record & values.PAYLOAD
    count = ctypes.c_int64.from_address(address).value if count is None else count
    return np.frombuffer((ctypes.c_int64 * count).from_address(address + 8 * start), np.int64)


class HeapComparer:
    def __init__(self, slots: Sequence[str]) -> None:
        self._slots = slots
        self._objects: dict[int, Any] = {}  # the Python object of each mutable record
        self._records: dict[int, int] = {}  # and the reverse, by id

    def find_differing_slot(self, record: int, owner: Any) -> str | None:
        self._objects[record], self._records[id(owner)] = owner, record
        attributes = (
            {"name": owner.name, "value": owner.value} if isinstance(owner, enum.Enum) else vars(owner)
        )
        words = _read_words(record)[values.SLOTS :].tolist()
        for name, word in zip(self._slots, words, strict=True):
            if name in attributes:
                if not self._is_equal(word, attributes[name]):
                    return name
            elif word not in (values.UNSET, values.OPAQUE) and not hasattr(type(owner), name):
                return name
        return None

    def _is_equal(self, word: int, value: Any) -> bool:
        tag = word >> values.PAYLOAD_BITS
        if word == values.OPAQUE or tag == values.GENERATOR:
            return True
        if not values.GENERATOR <= tag <= values.WHOLE:
            return isinstance(value, float) and are_close(np.int64(word).view(np.float64), value)
        if tag > values.TUPLE:
            return word == immediate(value)
        if not isinstance(value, _CLASSES.get(tag, object)):
            return False
        fields = _read_words(word).tolist()
        if tag in _MUTABLE_TAGS and fields[values.ACCESS] != values.FROZEN:
            if word in self._objects or id(value) in self._records:  # aliases must agree too
                return self._records.get(id(value)) == word
            self._objects[word], self._records[id(value)] = value, word
        if tag == values.OBJECT:
            is_known = self._objects.get(word) is value and fields[values.ACCESS] == values.FROZEN
            return is_known or (hasattr(value, "__dict__") and not self.find_differing_slot(word, value))
        if fields[values.LENGTH] != len(value):
            return False
        if tag in (values.DICT, values.SET):
            return self._are_entries_equal(fields, value)
        items = _read_words(fields[values.BLOCK], fields[values.START], len(value))
        if tag == values.HISTORY:
            coplays = _read_words(fields[values.COPLAYS], values.FIRST, len(value))
            return _are_moves_equal(items, value[:]) and _are_moves_equal(coplays, value.coplays)
        return all(
            map(self._is_equal, items.tolist(), map(ord, value) if tag == values.TEXT else value, strict=True)
        )

    def _are_entries_equal(self, fields: list[int], table: Any) -> bool:
        words = _read_words(fields[values.BLOCK], values.FIRST, values.ENTRY_WORDS * len(table))
        entries = words.reshape(-1, values.ENTRY_WORDS)[:, [values.KEY, values.VALUE]].tolist()
        expected = table.items() if isinstance(table, dict) else [(key, None) for key in table]

        def is_entry_equal(entry: list[int], pair: tuple[Any, Any]) -> bool:
            return all(map(self._is_equal, entry, pair, strict=True))

        if isinstance(table, dict) and fields[values.KIND] != values.UNORDERED:
            return all(map(is_entry_equal, entries, expected, strict=True))
        immediates = {immediate(key): (key, item) for key, item in expected}
        return all(
            any(
                is_entry_equal(entry, pair)
                for pair in ([immediates[entry[0]]] if entry[0] in immediates else expected)
            )
            for entry in entries
        )


def _are_moves_equal(words: np.ndarray, moves: list[Any]) -> bool:
    defection = axelrod.Action.D
    return np.array_equal(words, values.C + np.array([move is defection for move in moves], np.int64))
