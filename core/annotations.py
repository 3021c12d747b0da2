"""Reading a user's annotations, which may name what is imported lazily or only for type checking."""

import annotationlib
import inspect
import types
import typing
from typing import Any

from .bytecode import names_in
from .objects import is_users, module_of, reachable, resolve_lazy_import

# Evaluating the first would import a library. The second is pickled by name, which a worker cannot look up.
_KEPT_AS_STRINGS = (types.LazyImportType, typing.TypeAliasType)


def get_annotations(owner: Any) -> dict[str, Any]:
    """Those of a function or a class, as values if all evaluate. Otherwise the failing ones are strings."""
    return _get_fallback_annotations(owner) or annotationlib.get_annotations(owner)


def get_signature(function: Any) -> inspect.Signature:
    _store_annotations(inspect.unwrap(function))
    return inspect.signature(function)


def materialize_annotations(root: Any) -> None:
    """Store `get_annotations` on each of the user's functions and classes that `root` reaches.

    cloudpickle and `axelrod.Player` evaluate a function's annotations, and raise if one is undefined. cloudpickle
    drops those of a class unless they are stored, and they declare an Agent's parameters.
    """
    found = list(reachable(root, is_users, whole_modules=True))
    # Classes come first, since the annotations of a generated `__init__` are read from its class.
    for each in found:
        if isinstance(each, type) and is_users(each.__module__):
            _store_annotations(each)
            for field in vars(each).get("__dataclass_fields__", {}).values():
                field.type = each.__annotations__.get(
                    field.name, field.type
                )  # or a ForwardRef holds its module
    for each in found:
        if isinstance(each, types.FunctionType) and (
            is_users(module_of(each)) or is_users(each.__module__ or "")
        ):
            _store_annotations(each)


def _store_annotations(owner: Any) -> None:
    if annotations := _get_fallback_annotations(owner):
        owner.__annotations__ = annotations
    else:
        getattr(owner, "__annotations__", None)  # Python caches the result on the owner


def _get_fallback_annotations(owner: Any) -> dict[str, Any] | None:
    """None if all the annotations evaluate, and name nothing in `_KEPT_AS_STRINGS`."""
    annotate = getattr(owner, "__annotate__", None)
    if not isinstance(annotate, types.FunctionType):
        return None
    namespace = {
        name: resolve_lazy_import(annotate.__globals__[name], is_users)
        for name in names_in(annotate.__code__).globals
        if name in annotate.__globals__
    }
    evaluable = {name: value for name, value in namespace.items() if not isinstance(value, _KEPT_AS_STRINGS)}
    if len(evaluable) == len(namespace):
        try:
            annotate(annotationlib.Format.VALUE)
        except Exception:
            pass
        else:
            return None
    strings = annotationlib.call_annotate_function(annotate, annotationlib.Format.STRING)
    class_namespace = dict(vars(owner)) if isinstance(owner, type) else {}
    return {name: _evaluate_or_keep(string, evaluable, class_namespace) for name, string in strings.items()}


def _evaluate_or_keep(annotation: str, global_names: dict[str, Any], local_names: dict[str, Any]) -> Any:
    try:
        return eval(annotation, global_names, local_names)
    except Exception:
        return annotation
