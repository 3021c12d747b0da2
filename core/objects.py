"""What an object is made of: its data and its code, followed through globals, closures and classes."""

import contextlib
import enum
import functools
import gc
import hashlib
import importlib.util
import itertools
import random
import sys
import sysconfig
import types
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from .bytecode import names_in
from .lazy_imports import get_import_name

# Says, of a module's name, whether its code is followed. Other code is known by its name alone.
Followed = Callable[[str], bool]

GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, np.generic, np.dtype, enum.Enum)
_BOOKKEEPING = {
    "__annotate_func__",
    "__annotations_cache__",  # appears when annotations are first read
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}
_HEAP_TYPE = 1 << 9  # the flag of a class that is written in Python
_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})


class Parts(NamedTuple):
    summary: Any  # what it is, apart from its members
    members: list[Any]


def module_of(function: types.FunctionType) -> str:
    """The one whose code it is. A wrapper takes the `__module__` of what it wraps."""
    return str(function.__globals__.get("__name__"))


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == "aspirant"


def is_users(module: str) -> bool:
    """Whether a module is a script, a notebook or a file of the user's, as opposed to an installed library."""
    if is_ours(module) or module.partition(".")[0] in sys.stdlib_module_names:
        return False
    return not _is_installed(getattr(sys.modules.get(module), "__file__", None) or "")


def _is_installed(path: str) -> bool:
    return path.startswith(_INSTALLED) or "site-packages" in path


def resolve_lazy_import(value: Any, followed: Followed) -> Any:
    """The object that a lazy import of `followed` code binds. Any other `value` is returned unchanged.

    An import of a library stays lazy, and so does one that fails: the code that names it may never run.
    """
    if not isinstance(value, types.LazyImportType) or not _is_import_followed(
        get_import_name(value), followed
    ):
        return value
    try:
        return value.resolve()
    except Exception:
        return value


def _is_import_followed(name: str, followed: Followed) -> bool:
    """`is_users` needs the module's file, so a package that is not yet imported is located without importing it."""
    package = name.partition(".")[0]
    if package in sys.modules:
        return followed(package)
    spec = importlib.util.find_spec(package) if followed(package) else None
    return spec is not None and not any(
        map(_is_installed, spec.submodule_search_locations or [spec.origin or ""])
    )


def fingerprint(root: Any, followed: Followed, known: Mapping[int, str] | None = None) -> str:
    """A digest that changes with any data or followed code that `root` can reach.

    `known` gives names, by id, to objects that are not to be looked into. The state of a generator of
    random numbers is left out.
    """
    digest = hashlib.sha256()
    places: dict[int, Any] = dict(known or {})
    alive: list[Any] = []  # or a new object could take the id of one that was seen
    waiting = [root]
    while waiting:
        value = waiting.pop()
        if id(value) in places:
            digest.update(f"@{places[id(value)]};".encode())
            continue
        summary, members = parts(value, followed)
        digest.update(f"{summary!r}{len(members)};".encode())
        if not isinstance(value, (*_PLAIN, tuple, frozenset, frozendict)):
            places[id(value)] = len(alive)
            alive.append(value)
        waiting += members
    return digest.hexdigest()[:20]


def reachable(
    root: Any,
    followed: Followed,
    opened: Callable[[Any], bool] = lambda _: True,
    *,
    whole_modules: bool = False,
) -> Iterator[Any]:
    """Each object that `root` can reach, once. Only those that are `opened` are looked into.

    With `whole_modules`, a followed module leads to all its globals, as in a pickle, and not only to those in use.
    """
    seen: dict[int, Any] = {}
    waiting = [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, _PLAIN) or id(value) in seen:
            continue
        seen[id(value)] = value
        yield value
        if opened(value):
            waiting += parts(value, followed).members
            if whole_modules and isinstance(value, types.ModuleType) and followed(value.__name__):
                waiting += [each for name, each in vars(value).items() if not name.startswith("__")]


def parts(value: Any, followed: Followed) -> Parts:
    if isinstance(value, _PLAIN):
        return Parts(value, [])
    if isinstance(value, types.LazyImportType):
        return Parts(get_import_name(value), [])
    if isinstance(value, types.ModuleType):
        return Parts("module" if followed(value.__name__) else value.__name__, [])
    if isinstance(value, type):
        return _class_parts(value, followed)
    if isinstance(value, types.FunctionType):
        return _function_parts(value, followed)
    if isinstance(value, types.CodeType):
        summary = value.co_code, value.co_names, value.co_varnames, value.co_argcount
        return Parts(summary, list(value.co_consts))
    if isinstance(value, np.ndarray) and value.dtype != object:
        return Parts((value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()), [])
    if isinstance(value, itertools.count):  # nothing else shows how far it is
        return Parts(repr(value), [])
    if isinstance(value, GENERATORS):
        return Parts(type(value).__name__, [])
    if hasattr(type(value), "targetoptions") or type(value).__module__.startswith("numba."):
        return _numba_parts(value)
    return Parts(type(value).__name__, [type(value), *_contents(value)])


def _class_parts(kind: type, followed: Followed) -> Parts:
    # A class that is made at run time, as by a transformer, may carry the name of a library's module.
    home = sys.modules.get(kind.__module__)
    is_named = getattr(home, kind.__name__, None) is kind or not kind.__flags__ & _HEAP_TYPE
    if is_named and not followed(kind.__module__):
        return Parts((kind.__module__, kind.__qualname__), [])
    attributes = {name: value for name, value in vars(kind).items() if name not in _BOOKKEEPING}
    return Parts(list(attributes), [*kind.__bases__, *attributes.values()])


def _function_parts(function: types.FunctionType, followed: Followed) -> Parts:
    own = [*(function.__closure__ or ()), function.__defaults__, function.__kwdefaults__, vars(function)]
    if not followed(module_of(function)):
        named = function.__module__, function.__qualname__
        return Parts(named, own if "<locals>" in function.__qualname__ else [])
    names = names_in(function.__code__)
    used = _get_globals(function.__globals__, names.globals, followed)
    for value in used:  # it grows, so that a.b.c is followed too
        if isinstance(value, types.ModuleType) and followed(value.__name__):
            _import_lazy_submodules(value, names.attributes)
            found = _get_globals(vars(value), names.attributes, followed)
            used += [each for each in found if not any(each is other for other in used)]
    return Parts("function", [function.__code__, *own, *used])


def _get_globals(namespace: dict[str, Any], names: tuple[str, ...], followed: Followed) -> list[Any]:
    return [resolve_lazy_import(namespace[name], followed) for name in names if name in namespace]


def _import_lazy_submodules(package: types.ModuleType, names: tuple[str, ...]) -> None:
    """After `lazy import a.b`, the namespace of `a` lacks `b` until that attribute is read."""
    for name in names:
        if f"{package.__name__}.{name}" in sys.lazy_modules:
            with contextlib.suppress(Exception):
                getattr(package, name)


def _numba_parts(value: Any) -> Parts:
    """A compiled function counts as its source, and a type of numba's as its name."""
    source = getattr(value, "py_func", None) or getattr(value, "_defn", None)
    if source is None:
        return Parts(str(value), [])
    return Parts("compiled", [source, getattr(value, "targetoptions", None)])


def _contents(value: Any) -> list[Any]:
    if isinstance(value, dict | frozendict):
        factory = getattr(value, "default_factory", None)
        return [*value, *value.values(), factory, getattr(value, "__dict__", None)]
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, list | tuple | deque):
        return [*value, getattr(value, "maxlen", None)]
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, types.GeneratorType) and value.gi_frame:
        return [value.gi_code, value.gi_frame.f_lasti, dict(value.gi_frame.f_locals)]
    if isinstance(value, types.BuiltinFunctionType):
        return [value.__qualname__, value.__self__]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, functools._lru_cache_wrapper):
        return [value.__wrapped__]
    if hasattr(value, "__dict__") and not isinstance(value, functools.partial):
        return [vars(value)]
    try:
        with warnings.catch_warnings(action="ignore"):
            recipe = value.__reduce_ex__(4)
            return list(recipe[1:3]) if isinstance(recipe, tuple) else []  # its arguments and its state
    except Exception:  # cells, properties and some iterators cannot be pickled
        return gc.get_referents(value)
