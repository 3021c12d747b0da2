"""The built-in families by their specs. Importing `aspirant.strategies` fills it."""

from typing import Any

BUILT_IN: dict[str, Any] = {}
ALIASES: dict[str, str] = {}  # the spec for each further name, such as that of its Player


def built_in_family(name: str) -> Any:
    return BUILT_IN[ALIASES[name]]


def is_built_in(family: Any) -> bool:
    return BUILT_IN.get(family.name) is family
