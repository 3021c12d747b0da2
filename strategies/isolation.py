"""Keeping matches apart: a strategy may hold state outside itself, and draw from generators of its own."""

import array
import contextlib
import copy
import functools
import io
import itertools
import operator
import random
import time
import types
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..core.bytecode import contains_import, names_in
from ..core.inputs import InputError
from ..core.objects import GENERATORS, fingerprint, is_users, module_of, reachable
from .random_state import get_generator_state, seed_each, set_generator_state, watch_generators

_BUFFERS = bytearray | array.array
_MUTABLE = list | dict | set | deque | np.ndarray | _BUFFERS
_IMMUTABLE = tuple | frozenset | frozendict | types.MappingProxyType | types.SimpleNamespace
_CODE = (type, types.FunctionType, types.MethodType, types.CellType, staticmethod, classmethod, property)
_DATA_MODULES = (
    "axelrod.",
    "argparse",
    "collections",
    "functools",
    "networkx",
    "pandas",
    "queue",
    "scipy.sparse",
)
# Code that uses only these packages has no source of randomness but the generators that it holds.
_DETERMINISTIC_PACKAGES = frozenset(
    "abc aspirant axelrod builtins collections copy dataclasses enum fractions functools itertools math numpy "
    "operator _operator reprlib statistics types typing".split()
)
_ENTROPY_SOURCES = frozenset({"SystemRandom", "secrets", "torch", "urandom", "uuid4", "the clock"})
_ABSENT = object()
_IMMUTABLE_TYPE_FLAG = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE, which only extension types have


def is_strategy_code(module: str) -> bool:
    """Whether a module holds the code of strategies: a user's, or axelrod's own."""
    return is_users(module) or module.startswith(("axelrod.strategies", "axelrod.strategy_transformers"))


def _is_users_instance(value: Any) -> bool:
    # Cython's classes name a module without a file, as those of a user's notebook do.
    return not type(value).__flags__ & _IMMUTABLE_TYPE_FLAG and is_users(str(type(value).__module__))


def _opened(value: Any) -> bool:
    """Other libraries' objects, such as loggers and open files, are left alone."""
    module = str(type(value).__module__)  # a descriptor, for Cython's classes
    if isinstance(value, types.BuiltinMethodType):  # such as the `append` of a list
        return isinstance(value.__self__, _MUTABLE)
    is_standard = isinstance(value, (_MUTABLE, _IMMUTABLE, *_CODE))
    return is_standard or is_strategy_code(module) or module.startswith(_DATA_MODULES)


class SharedState:
    """All that some strategies' code can change besides themselves: class attributes, globals, closures, defaults."""

    def __init__(self, root: Any) -> None:
        found = list(reachable(root, is_strategy_code, _opened))
        owners = [each.__self__ for each in found if isinstance(each, types.BuiltinMethodType)]
        generators = {id(each): each for each in found + owners if isinstance(each, GENERATORS)}
        generators.pop(id(vars(random)["_inst"]), None)  # the global one is seeded for each seat
        self.generators = list(generators.values())
        self.containers = [each for each in found if isinstance(each, _MUTABLE)]
        self.classes = [
            each for each in found if isinstance(each, type) and is_strategy_code(str(each.__module__))
        ]
        self.variables = _find_variables(found)
        self.caches = [
            each
            for each in found
            if isinstance(each, functools._lru_cache_wrapper) and is_users(str(each.__module__))
        ]
        self.iterators = [
            each for each in found if isinstance(each, Iterator) and not isinstance(each, io.IOBase)
        ]
        self._identities = {id(get_memory_owner(each)) for each in self.containers}
        self._identities |= {id(each) for each in found if _is_users_instance(each)}
        self._found = found

    def holds(self, value: Any) -> bool:
        parts = get_memory_owner(value), getattr(value, "__dict__", None)
        return any(id(part) in self._identities for part in parts)

    @functools.cached_property
    def has_other_randomness(self) -> bool:
        """Whether its code may use the global generators, the clock, or a library with generators of its own."""
        return any(map(_may_be_random, self._found))

    @functools.cached_property
    def entropy_source(self) -> str | None:
        """The name of a source of values that no seed controls, if its code names one."""
        functions = (each for each in self._found if isinstance(each, types.FunctionType))
        names = {name for each in functions if is_users(module_of(each)) for name in each.__code__.co_names}
        names |= {"the clock" for each in self._found if each is time or each is time.time}
        return min(names & _ENTROPY_SOURCES, default=None)

    def check_iterators(self, earlier_digest: str | None = None) -> str:
        """Iterators cannot be rewound. Returns a digest of their positions, which must equal an earlier one."""
        digest = fingerprint(self.iterators, is_strategy_code) if self.iterators else ""
        has_hidden_position = any(
            type(each).__module__ == "itertools" and not isinstance(each, itertools.count)
            for each in self.iterators
        )
        if has_hidden_position or earlier_digest not in (None, digest):
            raise InputError(
                "it uses an iterator of a class or a module, whose position would carry over to the next match. "
                "Create the iterator on self."
            )
        return digest

    @contextlib.contextmanager
    def kept(self, seed: int) -> Iterator[Snapshot]:
        """Within the block all generators are seeded, and after it all is as it was."""
        states = [get_generator_state(each) for each in self.generators]
        seed_each(self.generators, seed)
        snapshot = Snapshot(self)
        try:
            yield snapshot
        finally:
            snapshot.restore()
            for generator, state in zip(self.generators, states, strict=True):
                set_generator_state(generator, state)


def _may_be_random(value: Any) -> bool:
    if isinstance(value, types.FunctionType) and is_users(module_of(value)):
        # `np.random`, or an import within the function, as opposed to the method in `self._random.random()`.
        names = names_in(value.__code__)
        uses_numpy = any(value.__globals__.get(name) is np for name in names.globals)
        return ("random" in names.attributes and uses_numpy) or contains_import(value.__code__)
    if isinstance(value, types.ModuleType):
        module = value.__name__
    elif callable(value):
        module = str(getattr(value, "__module__", None) or type(getattr(value, "__self__", value)).__module__)
    else:
        return isinstance(value, types.LazyImportType)
    if module.startswith("numpy.random"):
        return not isinstance(value, type)
    return module.partition(".")[0] not in _DETERMINISTIC_PACKAGES and not is_users(module)


class Snapshot:
    """The contents of a SharedState at one moment."""

    def __init__(self, shared: SharedState) -> None:
        self._shared = shared
        self._contents = [copy.copy(each) for each in shared.containers]
        self._attributes = [dict(vars(each)) for each in shared.classes]
        self._values = [get_value() for get_value, _ in shared.variables]
        self.have_generators_advanced = watch_generators(shared.generators)

    def has_changed(self) -> bool:
        shared = self._shared
        return (
            not all(map(_have_same_items, shared.containers, self._contents, strict=True))
            or not all(
                map(
                    _have_same_items,
                    (dict(vars(each)) for each in shared.classes),
                    self._attributes,
                    strict=True,
                )
            )
            or any(
                get_value() is not value
                for (get_value, _), value in zip(shared.variables, self._values, strict=True)
            )
        )

    def restore(self) -> None:
        shared = self._shared
        for container, content in zip(shared.containers, self._contents, strict=True):
            _refill(container, content)
        for cls, saved in zip(shared.classes, self._attributes, strict=True):
            _restore_class(cls, saved)
        for (get_value, set_value), value in zip(shared.variables, self._values, strict=True):
            if get_value() is not value:
                set_value(value)
        for cache in shared.caches:
            cache.cache_clear()


def generators_of(player: Any) -> list[Any]:
    """Those among its attributes, however deep."""
    found = reachable(
        vars(player), is_strategy_code, lambda value: _opened(value) and not isinstance(value, _CODE)
    )
    return [each for each in found if isinstance(each, GENERATORS)]


def get_memory_owner(value: Any) -> Any:
    """The array of which an array is a view, and any other value itself."""
    return value.base if isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray) else value


def copy_array(source: np.ndarray, memo: dict[int, Any]) -> np.ndarray:
    """Copy an array. Arrays that share memory and are copied with one `memo` share the copy's."""
    owner = get_memory_owner(source)
    if source is owner or not owner.flags.forc or source.dtype.hasobject:
        return copy.deepcopy(source, memo)
    offset = source.ctypes.data - owner.ctypes.data
    return np.ndarray(
        source.shape, source.dtype, copy.deepcopy(owner, memo).ravel("K"), offset, source.strides
    )


def copy_deeply(value: Any, memo: dict[int, Any] | None = None) -> Any:
    """As `copy.deepcopy`, except that a view of an array stays a view of that array's copy."""
    memo = {} if memo is None else memo
    parts = reachable(value, is_strategy_code, lambda part: _opened(part) and not isinstance(part, _CODE))
    for part in list(parts):
        if type(part) is np.ndarray and id(part) not in memo:
            memo[id(part)] = copy_array(part, memo)
    return copy.deepcopy(value, memo)


type _Variable = tuple[Callable[[], Any], Callable[[Any], None]]  # reads and writes; `_ABSENT` means unbound


def _find_variables(found: list[Any]) -> list[_Variable]:
    """Closure cells, slots, and each global that the code names, in its own module or in one of the user's."""
    modules = [vars(each) for each in found if isinstance(each, types.ModuleType) and is_users(each.__name__)]
    variables: dict[Any, _Variable] = {}
    for value in found:
        if isinstance(value, types.CellType):
            variables[id(value)] = _access_attribute(value, "cell_contents")
        elif isinstance(value, types.FunctionType) and is_strategy_code(module_of(value)):
            names = names_in(value.__code__)
            scopes = [(value.__globals__, names.globals), *((scope, names.attributes) for scope in modules)]
            variables |= {
                (id(scope), name): _access_global(scope, name) for scope, used in scopes for name in used
            }
        elif _is_users_instance(value) and not isinstance(value, type):
            members = (item for base in type(value).__mro__ for item in vars(base).items())
            slots = (name for name, member in members if isinstance(member, types.MemberDescriptorType))
            variables |= {(id(value), name): _access_attribute(value, name) for name in slots}
    return list(variables.values())


def _access_attribute(owner: Any, name: str) -> _Variable:
    def get_value() -> Any:
        try:
            return getattr(owner, name)
        except AttributeError, ValueError:  # an empty cell raises the latter
            return _ABSENT

    return get_value, lambda value: delattr(owner, name) if value is _ABSENT else setattr(owner, name, value)


def _access_global(scope: dict[str, Any], name: str) -> _Variable:
    def set_value(value: Any) -> None:
        if value is _ABSENT:
            del scope[name]
        else:
            scope[name] = value

    return lambda: scope.get(name, _ABSENT), set_value


def _refill(container: Any, content: Any) -> None:
    if _have_same_items(container, content):
        return
    if isinstance(container, np.ndarray):
        if container.flags.writeable:
            container[...] = content
    elif isinstance(container, list | _BUFFERS):
        container[:] = content
    else:
        container.clear()
        if isinstance(container, deque):
            container.extend(content)
        else:
            container.update(content)


def _have_same_items(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray | _BUFFERS):
        return np.asarray(first).tobytes() == np.asarray(second).tobytes()
    if isinstance(first, set):
        return first == second
    same = len(first) == len(second) and all(map(operator.is_, first, second, strict=True))
    return same and (
        not isinstance(first, dict) or all(map(operator.is_, first.values(), second.values(), strict=True))
    )


def _restore_class(kind: type, saved: dict[str, Any]) -> None:
    for name in vars(kind).keys() - saved.keys():
        delattr(kind, name)
    for name, value in saved.items():
        if vars(kind).get(name, _ABSENT) is not value:
            setattr(kind, name, value)
