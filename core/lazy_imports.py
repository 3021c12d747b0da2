"""The objects that `lazy import` binds. A namespace holds one until code first reads that global."""

import copyreg
import gc
import keyword
import sys
import types
from typing import Any

lazy import cloudpickle


def get_import_name(lazy_import: Any) -> str:
    """The dotted name of the module or of its attribute, which only the repr exposes."""
    return repr(lazy_import).split("'")[1]


def _reduce_lazy_import(lazy_import: Any) -> tuple[Any, ...]:
    """cloudpickle copies the globals of a user's function. An import stays lazy unless its target is copied too."""
    name = get_import_name(lazy_import)
    package = name.partition(".")[0]
    parent, _, attribute = name.rpartition(".")
    is_imported = name in sys.modules or attribute in getattr(sys.modules.get(parent), "__dict__", ())
    copied_packages = {each.partition(".")[0] for each in cloudpickle.list_registry_pickle_by_value()}
    if is_imported and package in copied_packages:
        return _return_argument, (lazy_import.resolve(),)
    # `from a import b` and `import a.b as b` refer to a lazy import of `a`, whereas `import a.b` binds `a`.
    if any(isinstance(each, types.LazyImportType) for each in gc.get_referents(lazy_import)):
        return _execute_import, (f"lazy from {parent} import {attribute}", attribute)
    # An earlier `lazy import a.c` has bound the same name, and left no other trace.
    submodules = sorted(
        each
        for each in {*sys.lazy_modules, *sys.modules}
        if each.startswith(f"{package}.") and all(map(_is_name, each.split(".")))
    )
    return _execute_import, (f"lazy import {', '.join([*submodules, name])}", package)


def _is_name(string: str) -> bool:
    return string.isidentifier() and not keyword.iskeyword(string)


# Saved pickles name these two functions.
def _return_argument(value: Any) -> Any:
    return value


def _execute_import(statement: str, bound_name: str) -> Any:
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(statement, namespace)
    return namespace[bound_name]


copyreg.pickle(types.LazyImportType, _reduce_lazy_import)
