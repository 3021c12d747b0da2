"""An import hook that makes `import axelrod` fast and free of side effects. `import aspirant` installs it.

Plain axelrod imports torch, Dask and matplotlib, and forces the `spawn` start method on the process. With the hook:

- those imports are lazy, as are the definitions that need torch, which only `EvolvedAttention` uses when it moves;
- the start method is restored;
- `inspect` is memoized during the import, which instantiates thousands of Players to classify them.

The hook removes itself once axelrod is imported. It is not installed if axelrod was imported first.
"""

import ast
import contextlib
import functools
import gc
import inspect
import sys
import threading
import types
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from typing import Any
lazy import multiprocessing

_LAZY_MODULES = frozenset(
    {
        "dask",
        "dask.dataframe",
        "matplotlib",
        "matplotlib.pyplot",
        "matplotlib.transforms",
        "mpl_toolkits.axes_grid1",
        "pandas",
        "torch",
        "tqdm",
    }
)
_ATTENTION_MODULE = "axelrod.strategies.attention"
_TORCH_GLOBALS = {"torch", "nn"}

_patch_lock = threading.RLock()
# Each statement of `_ATTENTION_MODULE` that has not been executed, by the global name that it defines.
_deferred_statements: dict[str, ast.stmt] = {}


def install_import_hook() -> None:
    if "axelrod" not in sys.modules and _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def execute_deferred_statements() -> dict[str, Any]:
    """Complete `_ATTENTION_MODULE`, which imports torch, and return the new definitions by name."""
    if not _deferred_statements:
        return {}
    module = sys.modules[_ATTENTION_MODULE]
    _execute_statements(list(_deferred_statements.values()), module)
    return {name: vars(module)[name] for name in _deferred_statements}


def memoize_source_lines() -> contextlib.AbstractContextManager[None]:
    """Memoize `inspect.getsourcelines`, which a transformed Player calls each time it is instantiated."""
    return _memoize_attribute(inspect, "getsourcelines")


class _Finder:
    """Wraps the loader that the other finders give for each module of axelrod."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "axelrod":
            return None
        for finder in sys.meta_path:
            if finder is not _Finder and (spec := finder.find_spec(name, path, target)):
                spec.loader = spec.loader and _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, original_loader: Any) -> None:
        self._original_loader = original_loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original_loader, name)

    def exec_module(self, module: Any) -> None:
        loader = module.__loader__ = module.__spec__.loader = self._original_loader
        if module.__name__ == "axelrod":
            _execute_package(loader, module)
            return
        module.__lazy_modules__ = _LAZY_MODULES
        if module.__name__ == _ATTENTION_MODULE and (source := loader.get_source(module.__name__)):
            _execute_without_torch(source, module)
        else:
            loader.exec_module(module)
        del module.__lazy_modules__


def _execute_package(loader: Any, module: types.ModuleType) -> None:
    # Not `getsource` and `signature` themselves: other libraries would import those by name, and keep them.
    with (
        memoize_source_lines(),
        _memoize_attribute(inspect.Signature, "from_callable"),
        _preserve_start_method(),
        _disable_garbage_collection(),
    ):
        loader.exec_module(module)
    with contextlib.suppress(ValueError):  # the caller may have replaced `sys.meta_path`
        sys.meta_path.remove(_Finder)


def _execute_without_torch(source: str, module: types.ModuleType) -> None:
    """Execute axelrod's own source, with a lazy import in place of each definition that would import torch."""
    statements = ast.parse(source).body
    for index, statement in enumerate(statements):
        match statement:
            case ast.ClassDef(name=name, bases=[expression]) | ast.Assign([ast.Name(name)], expression):
                if _TORCH_GLOBALS & {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}:
                    _deferred_statements[name] = statement
                    lazy_import = ast.parse(f"lazy from {__package__}.axelrod_torch import {name}").body[0]
                    statements[index] = ast.copy_location(lazy_import, statement)
    _execute_statements(statements, module)


def _execute_statements(statements: list[ast.stmt], module: types.ModuleType) -> None:
    tree = ast.fix_missing_locations(ast.Module(statements, []))
    exec(compile(tree, str(module.__file__), "exec"), vars(module))


@contextlib.contextmanager
def _preserve_start_method() -> Iterator[None]:
    start_method = multiprocessing.get_start_method(allow_none=True)
    try:
        yield
    finally:
        multiprocessing.set_start_method(start_method, force=True)


@contextlib.contextmanager
def _disable_garbage_collection() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@functools.lru_cache(maxsize=4096)
def _call_cached(function: Callable[..., Any], subject: Any, **options: Any) -> Any:
    return function(subject, **options)


@contextlib.contextmanager
def _memoize_attribute(owner: Any, name: str) -> Iterator[None]:
    """Within the block, `owner.name` is memoized for functions and classes."""

    def call_memoized(subject: Any, **options: Any) -> Any:
        if name == "getsourcelines":
            subject = getattr(subject, "__func__", subject)
        is_definition = inspect.isfunction(subject) or inspect.isclass(subject)
        if is_definition and not any(isinstance(value, dict) for value in options.values()):
            return _call_cached(function, subject, **options)
        return function(subject, **options)

    with _patch_lock:
        original = vars(owner)[name]
        function = getattr(owner, name)
        setattr(owner, name, call_memoized)
        try:
            yield
        finally:
            setattr(owner, name, original)
