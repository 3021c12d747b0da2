"""Strategies that have no spec, saved with a study as pickles."""

import io
import pickle
import sys
import types
from dataclasses import replace
from typing import Any

import cloudpickle

from ..core.files import attach, read_input
from ..core.inputs import InputError
from ..core.objects import is_users, reachable
from .blame import blaming
from .families import Strategy, TableFamily
from .pickle_versions import append_python_version, validate_bytecode_version

FILE_NAME = "strategy.pickle"


def attached(strategy: Strategy) -> str:
    """The name of its pickle, which holds the user's code too, so that the study needs no other file."""
    if strategy.pickled:
        return attach(FILE_NAME, strategy.pickled)
    content = strategy.family, strategy.parameters
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in _users_modules(content) - registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        try:
            return attach(FILE_NAME, append_python_version(cloudpickle.dumps(content)))
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
    except TypeError, pickle.PicklingError:  # its module holds what has no copy, such as an open file
        with blaming(f"Cannot save {strategy.spec} with the study"):
            return attach(FILE_NAME, append_python_version(cloudpickle.dumps(content)))


def load_strategy(file_name: str) -> Strategy:
    content = read_input(file_name)
    validate_bytecode_version(content, file_name)
    try:
        loaded = _Unpickler(io.BytesIO(content)).load()
    except Exception as error:
        raise InputError(
            f"Cannot restore a saved Player ({type(error).__name__}: {error}). "
            "It needs the modules that it was saved with."
        ) from error
    if isinstance(loaded, _FormatOne):
        return replace(loaded.migrated(), pickled=content)
    family, values = loaded
    return replace(family.with_values(values), pickled=content)


def _users_modules(content: Any) -> set[str]:
    names = set()
    for value in reachable(content, is_users):
        if isinstance(value, types.ModuleType):
            names.add(value.__name__)
        elif isinstance(value, type | types.FunctionType):
            names.add(value.__module__)
    return {name for name in names if name in sys.modules and name != "__main__" and is_users(name)}


class _FormatOne(types.SimpleNamespace):
    """A strategy as format 1 held it: a family with parameters, or a Player."""

    def migrated(self) -> Strategy:
        if self.family:
            return self.family(**self.parameters)
        from .foreign import from_player

        return from_player(self.foreign)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module == "aspirant.strategies.families" and name in ("Strategy", "Family"):
            return _FormatOne if name == "Strategy" else TableFamily
        return super().find_class(module, "RulePlayer" if name == "TablePlayer" else name)
