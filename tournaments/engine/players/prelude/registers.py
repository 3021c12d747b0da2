"""What stands in for what."""

from collections.abc import Callable
from typing import Any

STAND_INS: dict[Any, Any] = {}
METHODS: dict[str, Any] = {}  # of all that is no object
ATTRIBUTES: dict[str, Any] = {}  # likewise

MISSING: Any = object()  # as a default


def stands_for(*originals: Any) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        STAND_INS.update(dict.fromkeys(originals, function))
        return function

    return register


def method(function: Any) -> Any:
    METHODS[function.__name__.removesuffix("_")] = function
    return function


def attribute(function: Any) -> Any:
    ATTRIBUTES[function.__name__] = function
    return function
