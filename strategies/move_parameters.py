"""Parsing the parameters of axelrod Players that contain moves: sequences, lookup patterns and transitions."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

from ..core.inputs import InputError, quoted
from .library import axelrod
from .parameters import Parameter

# Takes a value as it was typed, and the parameter's description for errors.
Parser = Callable[[str, str], Any]

_MOVE_SEQUENCE_ANNOTATION = re.compile(r"(list|tuple|sequence)\[[\w.]*\bAction\b", re.IGNORECASE)
_MOVE_STRING = re.compile(r"[CD]+", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class MoveParameter(Parameter):
    """A parameter whose strings are converted by `parser`."""

    parser: Parser

    @property
    def kind(self) -> str:
        return "str"

    def checked(self, value: Any, owner: str) -> str:
        """An axis of `vary` holds the string, which can be saved as JSON."""
        self.read(str(value), owner)
        return str(value)

    def read(self, value: Any, owner: str) -> Any:
        if not isinstance(value, str):
            return value
        if self.default is None and value.lower() == "none":
            return None
        return self.parser(value, f"{self.name} of {owner}")


def specialize_parameter(player_class: type, parameter: Parameter) -> Parameter:
    """Return `parameter` with a parser for moves if it contains any, and otherwise unchanged."""
    if issubclass(player_class, axelrod.Grumpy) and parameter.name == "starting_state":
        return replace(parameter, annotation=Literal["Nice", "Grumpy"])
    if parser := _find_parser(player_class, parameter):
        return MoveParameter(parameter.name, parameter.default, parameter.annotation, parser=parser)
    return parameter


def find_lookup_error(player: Any, values: Mapping[str, Any]) -> str | None:
    """Describe the constructor argument in `values` that a LookerUp silently ignored or truncated, if any."""
    if not type(player).__module__.startswith("axelrod.") or not isinstance(player, axelrod.LookerUp):
        return None
    has_pattern = values.get("pattern") is not None
    has_depths = values.get("parameters") is not None
    initial_actions = values.get("initial_actions") or ()
    if not values.get("lookup_dict"):
        is_evolvable = isinstance(player, axelrod.EvolvablePlayer)
        if has_pattern and not has_depths:
            return "pattern requires parameters, the table's three depths, as in parameters=(1,1,0)"
        if has_depths and not has_pattern and not is_evolvable:
            return "parameters requires pattern, with one entry for each row of the table"
        if has_pattern and is_evolvable and not initial_actions:
            return "pattern requires initial_actions; without them axelrod draws a random pattern"
    if len(initial_actions) > (depth := player._lookup.table_depth):
        return f"initial_actions has length {len(initial_actions)}, but the table's depth is only {depth}"
    return None


def _find_parser(player_class: type, parameter: Parameter) -> Parser | None:
    for base_class, name, parser in _PARSERS:
        if name == parameter.name and issubclass(player_class, base_class):
            return parser
    default = parameter.default
    if isinstance(default, list | tuple) and default and all(map(_is_move, default)):
        return _parse_move_list if isinstance(default, list) else _parse_move_tuple
    if match := _MOVE_SEQUENCE_ANNOTATION.search(str(parameter.annotation)):
        # Handshake compares its list with a slice of a history, which no tuple equals.
        return _parse_move_list if match[1].lower() == "list" else _parse_move_tuple
    return None


def _is_move(value: Any) -> bool:
    return isinstance(value, axelrod.Action)


def _is_probability(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= 1


def _parse_literal(text: str) -> Any:
    """As for an untyped parameter, but moves may be quoted."""
    return Parameter("", None).read(re.sub(r"""['"]""", "", text), "")


def _parse_move_tuple(text: str, description: str) -> tuple[Any, ...]:
    value = _parse_literal(text)
    items = value if isinstance(value, list | tuple) else [value]
    if not all(_MOVE_STRING.fullmatch(str(item)) for item in items):
        raise InputError(f"{description} must be moves, as in CDD or (C,D,D), not {quoted(text)}.")
    return tuple(axelrod.Action.from_char(character) for item in items for character in str(item).upper())


def _parse_move_list(text: str, description: str) -> list[Any]:
    return list(_parse_move_tuple(text, description))


def _parse_move_string(text: str, description: str) -> str:
    if not (moves := _parse_move_tuple(text, description)):
        raise InputError(f"{description} must contain at least one move.")
    return "".join(map(str, moves))


def _parse_move_pair(text: str, description: str) -> tuple[Any, ...]:
    if len(moves := _parse_move_tuple(text, description)) != 2:
        raise InputError(f"{description} must be two moves, as in CD, not {quoted(text)}.")
    return moves


def _parse_move_pattern(text: str, description: str) -> Any:
    """A LookerUp takes a string or a sequence. The form is preserved, so that the label of either parses back."""
    value = _parse_literal(text)
    if isinstance(value, list | tuple):
        return type(value)(_parse_move_tuple(text, description))
    return _parse_move_string(text, description)


def _parse_probability_pattern(text: str, description: str) -> Any:
    """A Gambler's entries are moves or probabilities of C."""
    value = _parse_literal(text)
    if isinstance(value, list | tuple) and all(_is_move(item) or _is_probability(item) for item in value):
        return value
    try:
        return _parse_move_pattern(text, description)
    except InputError:
        raise InputError(
            f"{description} must be moves or probabilities of C, as in CDDC or (1,0.2,D,C), not {quoted(text)}."
        ) from None


def _parse_probabilities(text: str, description: str) -> Any:
    value = _parse_literal(text)
    if not (isinstance(value, list | tuple) and all(map(_is_probability, value))):
        raise InputError(
            f"{description} must be probabilities of C in brackets, with 1 for C and 0 for D, not {quoted(text)}."
        )
    return value


def _parse_transitions(text: str, description: str) -> Any:
    rows = _parse_literal(text)
    if not (isinstance(rows, list | tuple) and rows and all(map(_is_transition, rows))):
        raise InputError(
            f"{description} must be rows of (state, opponent's move, next state, own move), "
            f"as in ((1,C,1,C),(1,D,1,D)), not {quoted(text)}."
        )
    return rows


def _is_transition(row: Any) -> bool:
    return isinstance(row, list | tuple) and list(map(_is_move, row)) == [False, True, False, True]


def _reject_lookup_dict(_text: str, description: str) -> None:
    raise InputError(
        f"{description} cannot be written in a spec. Use pattern and parameters, as in "
        "pattern=CDDC,parameters=(1,1,0), or pass the Player in Python."
    )


# Parameters whose annotations do not identify their content. The first match applies.
_PARSERS: list[tuple[type, str, Parser]] = [
    (axelrod.Cycler, "cycle", _parse_move_string),
    (axelrod.FSMPlayer, "transitions", _parse_transitions),
    (axelrod.Gambler, "pattern", _parse_probability_pattern),
    (axelrod.HMMPlayer, "emission_probabilities", _parse_probabilities),
    (axelrod.LookerUp, "initial_actions", _parse_move_tuple),
    (axelrod.LookerUp, "lookup_dict", _reject_lookup_dict),
    (axelrod.LookerUp, "pattern", _parse_move_pattern),
    (axelrod.MemoryDecay, "memory", _parse_move_list),
    (axelrod.MemoryOnePlayer, "four_vector", _parse_probabilities),
    (axelrod.MemoryTwoPlayer, "initial", _parse_move_pair),
    (axelrod.MemoryTwoPlayer, "sixteen_vector", _parse_probabilities),
    (axelrod.ReactivePlayer, "probabilities", _parse_probabilities),
]
