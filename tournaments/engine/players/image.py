"""A Player's attributes, and the constants of its code, as the runtime's records.

Each lane gets a copy of the `own` words. What Python shares between Players, such as a module's or a class's list,
lies once in the `shared` words, and is frozen: a Player that changes it runs in Python.
"""

import collections
import enum
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....strategies.library import axelrod
from ..diagnostics import CompilationError, get_qualified_name
from .guest import IS_SHARED
from .immediates import has_numpy_type, immediate, with_tag
from .objects import is_plain_object
from .prelude.chance import GlobalGenerator
from .prelude.players import Opponent
from .runtime import dicts, generators, values
from .runtime.sequences import NO_LIMIT

_MOST_WORDS = 2**21
_SEQUENCES: dict[type, int] = {list: values.LIST, tuple: values.TUPLE, collections.deque: values.DEQUE}
_KINDS: dict[type, int] = {
    dict: values.PLAIN,
    collections.OrderedDict: values.PLAIN,
    collections.defaultdict: values.FILLING,
    collections.Counter: values.COUNTING,
}


class Image(NamedTuple):
    own: np.ndarray
    shared: np.ndarray
    players: np.ndarray  # the Player and its opponent
    constants: np.ndarray
    tables: np.ndarray  # all dicts and sets, whose codes are yet to be worked out


class _Plan(NamedTuple):
    """Of a record."""

    tag: int
    size: int
    fields: Callable[[], list[int]]  # gives the words after the first


def classes_in(player: Any) -> list[type]:
    """Of all objects among its attributes, however deep."""
    return list(dict.fromkeys(map(type, _objects_in([player, Opponent()]))))


def _objects_in(waiting: list[Any]) -> Iterator[Any]:
    seen = set()
    for value in waiting:  # it grows
        if id(value) in seen or isinstance(value, axelrod.History | axelrod.Action):
            continue
        seen.add(id(value))
        if is_plain_object(value):
            yield value
            waiting += (each for name, each in vars(value).items() if name != "init_kwargs")
        elif isinstance(value, dict | list | tuple):
            waiting += value.values() if isinstance(value, dict) else value


class Imager:
    """`is_shared` tells what other Players can reach too. `seed` is the one that the Player was given."""

    def __init__(
        self, classes: Sequence[type], slots: Sequence[str], is_shared: Callable[[Any], bool], seed: int
    ) -> None:
        self._classes = classes
        self._slots = slots
        self._is_shared = is_shared
        self._fresh_state = np.random.RandomState(seed).get_state(legacy=False)["state"]
        self._own = [0]
        self._shared = [0]
        self._tables: list[int] = []
        self._done: dict[int, int] = {}  # by id
        self._alive: list[Any] = []  # or a new object could take the id of one that is done
        self._arrays: list[np.ndarray] = []
        self._causes: dict[int, str] = {}  # by id, what makes each unsupported value so
        self._last_cause = ""
        self.has_numpy_values = False
        self.unsupported_slots: dict[str, str] = {}
        self.unsupported_constants: dict[int, str] = {}  # by id

    def image(self, player: Any, constants: Sequence[Any]) -> Image:
        words = [self._value(each, frozen=True) for each in constants]
        self.unsupported_constants = {
            id(constant): self._causes[id(constant)]
            for constant, word in zip(constants, words, strict=True)
            if word == values.OPAQUE
        }
        opponent = Opponent()
        players = [self._value(each, frozen=False) for each in (player, opponent)]
        for record in players[1], self._value(opponent._history, frozen=False):
            self._own[(record & values.PAYLOAD) // 8 + values.ACCESS] = values.BORROWED
        parts = self._own, self._shared, players, words, self._tables
        return Image(*(np.array(words, np.int64) for words in parts))

    def _value(self, value: Any, frozen: bool, is_row: bool = False) -> int:
        self.has_numpy_values |= has_numpy_type(value)
        if (word := immediate(value)) is not None:
            return word
        if id(value) in self._done:
            self._last_cause = self._causes.get(id(value), self._last_cause)
            return self._done[id(value)]
        if len(self._own) + len(self._shared) > _MOST_WORDS:
            return self._reject(value, f"more than {_MOST_WORDS:,} words of data")
        frozen = frozen or isinstance(value, str | enum.Enum | frozenset) or self._is_shared(value)
        if isinstance(value, np.ndarray) and not is_row:
            if any(np.shares_memory(value, other) for other in self._arrays):
                raise CompilationError("holds two arrays that share memory")
            self._arrays.append(value)
            frozen = frozen or not value.flags.writeable
        plan = self._plan(value, frozen)
        if plan is None:
            return self._reject(value, _describe(value))
        record = self._new(plan.tag, plan.size, frozen)
        self._alive.append(value)
        self._done[id(value)] = record  # before it is filled, as it may hold itself
        fields = plan.fields()
        if plan.tag != values.OBJECT and values.OPAQUE in fields:
            return self._reject(value, self._last_cause)
        self._write(record, fields)
        if plan.tag in (values.DICT, values.SET):
            self._tables.append(record)
        return record

    def _reject(self, value: Any, cause: str) -> int:
        self._alive.append(value)
        self._done[id(value)] = values.OPAQUE
        self._last_cause = self._causes[id(value)] = cause
        return values.OPAQUE

    def _plan(self, value: Any, frozen: bool) -> _Plan | None:
        kind = type(value)
        if kind is GlobalGenerator:
            return _Plan(values.GENERATOR, generators.GENERATOR_WORDS, lambda: [value.owner, 0])
        if kind is np.random.RandomState and not frozen and self._is_fresh(value):
            return _Plan(values.GENERATOR, generators.GENERATOR_WORDS, lambda: [generators.OF_PLAYER, 0])
        if kind is axelrod.History:
            return _Plan(values.HISTORY, values.HISTORY_WORDS, lambda: self._history(value, frozen))
        if kind is str:
            return _Plan(values.TEXT, values.SEQUENCE_WORDS, lambda: self._sequence(map(ord, value), frozen))
        if kind in _SEQUENCES:
            limit = getattr(value, "maxlen", None)
            size = values.DEQUE_WORDS if kind is collections.deque else values.SEQUENCE_WORDS
            return _Plan(_SEQUENCES[kind], size, lambda: self._sequence(value, frozen, limit))
        if (
            kind is np.ndarray
            and value.ndim
            and value.size
            and value.dtype in (np.int64, np.float64, np.bool_)
        ):
            return _Plan(values.ARRAY, values.SEQUENCE_WORDS, lambda: self._sequence(value, frozen))
        if kind in (set, frozenset):
            members = dict.fromkeys(sorted(value, key=repr))
            return _Plan(values.SET, values.DICT_WORDS, lambda: self._table(members, frozen))
        if kind in _KINDS and _has_constant_factory(value):
            return _Plan(values.DICT, values.DICT_WORDS, lambda: self._table(value, frozen))
        if is_plain_object(value):
            return _Plan(values.OBJECT, values.SLOTS + len(self._slots), lambda: self._object(value, frozen))
        return None

    def _is_fresh(self, generator: np.random.RandomState) -> bool:
        state = generator.get_state(legacy=False)["state"]
        return all(np.array_equal(state.get(name), self._fresh_state[name]) for name in self._fresh_state)

    def _sequence(self, items: Any, frozen: bool, limit: int | None = None) -> list[int]:
        words = [self._value(each, frozen, is_row=isinstance(items, np.ndarray)) for each in items]
        block = self._block(words, frozen)
        return [len(words), block, _access(frozen), values.FIRST, NO_LIMIT if limit is None else limit]

    def _history(self, history: Any, frozen: bool) -> list[int]:
        for part in vars(history).values():  # the runtime keeps these within the history's own record
            if id(part) in self._done:
                raise CompilationError("holds a part of its history in an attribute")
            self._reject(part, "a part of its history")
        coplays = self._block([self._value(each, frozen) for each in history.coplays], frozen)
        counts = [
            history.state_distribution[own, other] for own in axelrod.Action for other in axelrod.Action
        ]
        return [*self._sequence(history[:], frozen, len(history)), coplays, *counts]

    def _table(self, table: Any, frozen: bool) -> list[int]:
        room = max(dicts.LEAST_ROOM, 1 << (len(table) - 1).bit_length())
        entries = [
            word
            for key, value in table.items()
            for word in (0, self._key(key, frozen), self._value(value, frozen))
        ]
        block = self._block(entries + [0] * (values.ENTRY_WORDS * room - len(entries)), frozen)
        index = self._block([0] * 2 * room, frozen) if room > dicts.FEW_ENTRIES else 0
        factory = getattr(table, "default_factory", None)
        kind = _KINDS[type(table)] if factory or type(table) is not collections.defaultdict else values.PLAIN
        default = self._value(factory() if factory else None, frozen)
        return [len(table), block, _access(frozen), index, default, kind]

    def _key(self, key: Any, frozen: bool) -> int:
        parts = key if type(key) is tuple else [key]
        is_plain = all(
            immediate(each) is not None or isinstance(each, str | tuple | enum.Enum) for each in parts
        )
        return (
            self._value(key, frozen)
            if is_plain
            else self._reject(object(), f"a key that is {_describe(key)}")
        )

    def _object(self, value: Any, frozen: bool) -> list[int]:
        kind = type(value)
        is_shadowed = any(
            callable(getattr(kind, name, None)) for name in vars(value) if not name.startswith("__")
        )
        number = (
            self._classes.index(kind) if kind in self._classes and not is_shadowed else len(self._classes)
        )
        has_equality = kind.__eq__ is not object.__eq__ or kind is Opponent
        return [
            number,
            int(has_equality),
            _access(frozen),
            *(self._slot(value, name, frozen) for name in self._slots),
        ]

    def _slot(self, owner: Any, name: str, frozen: bool) -> int:
        if isinstance(owner, enum.Enum) and name in ("name", "value"):
            return self._value(getattr(owner, name), frozen)
        found = inspect.getattr_static(owner, name, self)
        if name not in vars(owner) and (isinstance(owner, Opponent) or hasattr(type(owner), "__getattr__")):
            return values.OPAQUE
        if found is self:
            return values.UNSET
        word = self._value(found, frozen or found is not vars(owner).get(name, self))
        if word == values.OPAQUE and not inspect.isfunction(found) and not isinstance(found, property):
            self.unsupported_slots.setdefault(name, self._last_cause)
        return word

    def _block(self, words: list[int], frozen: bool) -> int:
        if values.OPAQUE in words:
            return values.OPAQUE
        block = self._new(values.TUPLE, values.FIRST + len(words), frozen)
        self._write(block, words)
        return block

    def _new(self, tag: int, size: int, frozen: bool) -> int:
        words = self._shared if frozen else self._own
        offset = 8 * len(words)
        words += [size] + [0] * (size - 1)
        return with_tag(tag, IS_SHARED | offset if frozen else offset)

    def _write(self, record: int, fields: list[int]) -> None:
        words = self._shared if record & IS_SHARED else self._own
        offset = record % IS_SHARED
        first = offset // 8 + values.FIRST
        words[first : first + len(fields)] = fields


def _has_constant_factory(table: Any) -> bool:
    """Whether a copy of one default value can stand for each call of a defaultdict's factory."""
    factory = getattr(table, "default_factory", None)
    if factory in (None, int, float, bool, str, tuple, list, dict, set, collections.Counter):
        return True
    if (
        not inspect.isfunction(factory)
        or factory.__closure__
        or factory.__defaults__
        or factory.__kwdefaults__
    ):
        return False
    if not all(
        isinstance(factory.__globals__.get(name), axelrod.Action) for name in factory.__code__.co_names
    ):
        return False
    default = factory()
    items = (
        [*default, *default.values()]
        if type(default) is dict
        else default
        if type(default) is list
        else [default]
    )
    return all(immediate(item) is not None or type(item) is str for item in items)


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of dtype {value.dtype} and shape {value.shape}"
    if isinstance(value, collections.defaultdict):
        return f"a defaultdict whose factory is {get_qualified_name(value.default_factory)}"
    if type(value) is int:
        return "an integer of over 47 bits"
    return f"{'a named tuple' if hasattr(value, '_fields') else 'a value'} of type {get_qualified_name(type(value))}"


def _access(frozen: bool) -> int:
    return values.FROZEN if frozen else values.OWN
