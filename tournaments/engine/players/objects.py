"""Which Python objects a compiled Player can hold as objects, with a slot for each attribute."""

import enum
from typing import Any

from ....core.objects import is_ours, is_users

_BUILT_IN = (type, int, float, str, tuple, list, dict, set)
_PROTOCOLS = ("__bool__", "__len__", "__setattr__", "__delattr__", "__getattribute__", "__get__", "__index__")


def is_plain_object(value: Any) -> bool:
    kind = type(value)
    if isinstance(value, _BUILT_IN) or not hasattr(value, "__dict__"):
        return False
    is_known = is_users(kind.__module__) or kind.__module__.startswith("axelrod") or is_ours(kind.__module__)
    own = (name for base in kind.__mro__[:-1] if base is not enum.Enum for name in vars(base))
    return is_known and not set(own) & set(_PROTOCOLS)


def has_plain_attributes(kind: type) -> bool:
    return not any("__getattr__" in vars(base) for base in kind.__mro__)
