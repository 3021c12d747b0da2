"""Why a strategy, or one of its matches, runs in Python."""

import contextlib
import sys
import types
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.lazy_imports import get_import_name
from ...core.objects import is_users, resolve_lazy_import


class SourceLocation(NamedTuple):
    file: str
    line: int


class Diagnostic(NamedTuple):
    """`reason` is a predicate whose subject is the strategy, such as "calls print"."""

    reason: str
    location: SourceLocation | None = None

    def __str__(self) -> str:
        if not self.location:
            return f"it {self.reason}"
        return f"it {self.reason} ({Path(self.location.file).name}, line {self.location.line})"


class CompilationError(Exception):
    """The strategy uses something that is not on a compiler's allow-list. The message is a `Diagnostic.reason`."""

    def __init__(self, reason: str, location: SourceLocation | None = None) -> None:
        super().__init__(reason)
        self.location = location

    @property
    def diagnostic(self) -> Diagnostic:
        return Diagnostic(str(self), self.location)


def get_qualified_name(value: object) -> str:
    """The name of a function or class as users write it, such as `np.random.beta`."""
    name = getattr(value, "__name__", None) or type(value).__name__
    owner = getattr(value, "__self__", None)
    module = str(getattr(value, "__module__", None) or type(value if owner is None else owner).__module__)
    if module.startswith("numpy"):
        submodule = next((each for each in ("random", "linalg") if module.startswith(f"numpy.{each}")), None)
        if isinstance(value, np.ufunc) and not hasattr(np, name):  # scipy's have no module of their own
            return name
        return f"np.{submodule}.{name}" if submodule else f"np.{name}"
    if module == "builtins" or module == "__main__" or module.startswith("aspirant"):
        return name
    public_parts = [part for part in module.split(".") if not part.startswith("_")]
    return ".".join([*(public_parts or [module.lstrip("_")]), name])


def resolve_global(value: object) -> object:
    """Follow a `lazy import`, unless that would import a library which no compiler knows, such as torch."""
    if not isinstance(value, types.LazyImportType):
        return value
    name = get_import_name(value)
    if name.partition(".")[0] in {*sys.stdlib_module_names, "axelrod", "numpy", "scipy"}:
        with contextlib.suppress(ImportError):
            return value.resolve()
    elif (resolved := resolve_lazy_import(value, is_users)) is not value:
        return resolved
    raise CompilationError(f"uses {name}")
