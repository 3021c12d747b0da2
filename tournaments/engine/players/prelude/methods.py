"""The methods of lists, deques, tuples, texts, dicts and sets. One function serves all that have its name."""

from typing import Any

from ..runtime import containers, dicts, histories, sequences, texts
from ..runtime.containers import kind_of
from ..runtime.values import ARRAY, DEQUE, DICT, HISTORY, LARGEST, LIST, SET, TEXT, TUPLE, WHOLE
from .basics import shallow_copy
from .registers import MISSING, method


@method
def append(items: Any, item: Any, coplay: Any = MISSING) -> Any:
    if coplay is MISSING:
        sequences.append(items, item)
    else:
        histories.check_own(items)
        histories.add_round(items, item, coplay)


@method
def appendleft(items: Any, item: Any) -> Any:
    assert kind_of(items) == DEQUE
    sequences.insert(items, 0, item)


@method
def extend(items: Any, more: Any) -> Any:
    assert kind_of(items) in (LIST, DEQUE)
    if kind_of(more) == containers.ITERATOR:  # it may read what has been appended so far
        for item in more:
            sequences.append(items, item)
    else:
        for item in list(more):
            sequences.append(items, item)


@method
def insert(items: Any, place: Any, item: Any) -> Any:
    assert kind_of(items) == LIST
    assert kind_of(place) == WHOLE
    sequences.insert(items, place, item)


@method
def pop(container: Any, key: Any = MISSING, default: Any = MISSING) -> Any:
    if key is MISSING:
        return (
            dicts.remove(container, _only(container))
            if kind_of(container) == SET
            else sequences.pop(container, -1)
        )
    elif default is MISSING:
        assert kind_of(container) != DEQUE
        return delete_item(container, key)
    else:
        assert kind_of(container) == DICT
        return dicts.remove(container, key) if key in container else default


def delete_item(container: Any, key: Any) -> Any:
    containers.check_index(container, key)
    return dicts.remove(container, key) if kind_of(container) == DICT else sequences.pop(container, key)


def _only(members: Any) -> Any:
    assert len(members) == 1
    [member] = list(members)
    return member


@method
def popleft(items: Any) -> Any:
    assert kind_of(items) == DEQUE
    return sequences.pop(items, 0)


@method
def remove(container: Any, item: Any) -> Any:
    if kind_of(container) == SET:
        dicts.remove(container, item)
    else:
        assert kind_of(container) != TUPLE
        sequences.pop(container, container.index(item))


@method
def clear(container: Any) -> Any:
    if kind_of(container) == DICT:
        for key in list(container):
            dicts.remove(container, key)
    else:
        assert kind_of(container) in (LIST, DEQUE)
        while container:
            sequences.pop(container, -1)


@method
def count(items: Any, item: Any) -> Any:
    assert kind_of(items) in (LIST, TUPLE, TEXT, DEQUE)  # a History has none
    return containers.occurrences(items, item, LARGEST)


@method
def index(items: Any, item: Any) -> Any:
    assert kind_of(items) in (LIST, TUPLE, DEQUE)
    for place, each in enumerate(items):
        if each == item:
            return place
    raise ValueError


@method
def reverse(items: Any) -> Any:
    assert kind_of(items) == LIST
    containers.in_place(items, items[::-1])


@method
def sort(items: Any, *, key: Any = None, reverse: Any = False) -> Any:
    assert kind_of(items) == LIST
    containers.in_place(items, sorted(items, key=key, reverse=reverse))


@method
def copy(container: Any) -> Any:
    assert kind_of(container) in (LIST, DEQUE, DICT, SET, ARRAY, HISTORY)
    return (
        histories.copied_history(container, 0) if kind_of(container) == HISTORY else shallow_copy(container)
    )


@method
def add(members: Any, item: Any) -> Any:
    assert kind_of(members) == SET
    dicts.enter(members, item, None)


@method
def get(table: Any, key: Any, default: Any = None) -> Any:
    assert kind_of(table) == DICT
    return table[key] if key in table else default


@method
def setdefault(table: Any, key: Any, default: Any = None) -> Any:
    assert kind_of(table) == DICT
    if key not in table:
        table[key] = default
    return table[key]


@method
def update(table: Any, other: Any) -> Any:
    assert dicts.is_plain_dict(table)
    assert kind_of(other) == DICT
    for key, value in other.items():
        table[key] = value


@method
def keys(table: Any) -> Any:
    return (key for key in _dict(table))


@method
def values(table: Any) -> Any:
    return (table[key] for key in _dict(table))


@method
def items(table: Any) -> Any:
    return ((key, table[key]) for key in _dict(table))


def _dict(table: Any) -> Any:
    assert kind_of(table) == DICT
    return table


@method
def most_common(counts: Any, n: Any = None) -> Any:
    assert dicts.is_counter_dict(counts)
    assert n is None or n >= 0
    return sorted(counts.items(), key=lambda entry: entry[1], reverse=True)[:n]


@method
def join(separator: Any, parts: Any) -> Any:
    return texts.joined_texts(separator, list(parts))


@method
def startswith(text: Any, start: Any) -> Any:
    assert kind_of(text) == kind_of(start) == TEXT
    return text[: len(start)] == start


@method
def endswith(text: Any, end: Any) -> Any:
    assert kind_of(text) == kind_of(end) == TEXT
    return len(end) <= len(text) and text[len(text) - len(end) :] == end
