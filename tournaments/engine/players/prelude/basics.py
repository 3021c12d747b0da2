"""Built-in functions, and those of the standard library that Players use."""

import collections
import copy
import itertools
import math
import statistics
from typing import Any

from ..immediates import Raw
from ..runtime import arithmetic, dicts, sequences, texts, values
from ..runtime.containers import REAL, kind_of
from ..runtime.operations import check_python_numbers
from .registers import MISSING, STAND_INS, stands_for
from .syntax import dict_of_pairs

_DICT, _SET, _PLAIN, _FILLING, _COUNTING = map(
    Raw, (values.DICT, values.SET, values.PLAIN, values.FILLING, values.COUNTING)
)
_SHALLOW = _NO_TALLY = Raw(0)

STAND_INS.update(
    {getattr(math, name): function for name, function in arithmetic.OF_REALS.items() if name != "log"}
)
STAND_INS.update({abs: arithmetic.absolute})


@stands_for(all)
def _all(items: Any) -> Any:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


@stands_for(any)
def _any(items: Any) -> Any:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@stands_for(sum)
def _sum(items: Any, start: Any = MISSING) -> Any:
    """Leading whole numbers go into a tally. Python adds back what rounding has `lost`, and numpy does not."""
    tally = _NO_TALLY
    total = None if start is MISSING else start
    assert start is MISSING or kind_of(start) not in (values.TEXT, values.FLAG, values.SPECIAL)
    lost = 0.0
    for item in items:
        if total is None and (kind_of(item) == values.FLAG or kind_of(item) == values.WHOLE):
            tally = arithmetic.tallied(tally, item)
            continue
        total = arithmetic.of_tally(tally) if total is None else total
        following = total + item
        if kind_of(total) == REAL and kind_of(following) == REAL:
            lost += (total - following) + item if abs(total) >= abs(item + 0) else (item - following) + total
        elif kind_of(following) == values.ARRAY:
            assert not lost
        total = following
    if total is None:
        return arithmetic.of_tally(tally)
    if not lost or kind_of(items) == values.ARRAY:
        return total
    assert abs(lost) < math.inf
    check_python_numbers(total + lost == total)
    return total + lost


@stands_for(max)
def _max(*items: Any, key: Any = None, default: Any = MISSING) -> Any:
    assert default is MISSING or len(items) == 1
    return _best(items[0] if len(items) == 1 else items, key, default, lambda new, old: new > old)


@stands_for(min)
def _min(*items: Any, key: Any = None, default: Any = MISSING) -> Any:
    assert default is MISSING or len(items) == 1
    return _best(items[0] if len(items) == 1 else items, key, default, lambda new, old: new < old)


def _best(items: Any, key: Any, default: Any, is_better: Any) -> Any:
    has_any = False
    best = None
    best_worth = None
    for item in items:
        worth = item if key is None else key(item)
        if not has_any or is_better(worth, best_worth):
            has_any = True
            best = item
            best_worth = worth
    if has_any:
        return best
    if default is MISSING:
        raise ValueError
    else:
        return default


@stands_for(sorted)
def _sorted(items: Any, *, key: Any = None, reverse: Any = False) -> Any:
    """Each item is inserted after all that it does not precede, which keeps ties in order."""
    result: Any = []
    worths: Any = []
    for item in list(items):
        worth = item if key is None else key(item)
        assert worth == worth  # the order of NaNs depends on the algorithm
        low = 0
        high = len(result)
        while low < high:
            middle = (low + high) // 2
            if worths[middle] < worth if reverse else worth < worths[middle]:
                high = middle
            else:
                low = middle + 1
        sequences.insert(result, low, item)
        sequences.insert(worths, low, worth)
    return result


@stands_for(map)
def _map(function: Any, items: Any) -> Any:
    return (function(item) for item in items)


@stands_for(filter)
def _filter(function: Any, items: Any) -> Any:
    return (item for item in items if (item if function is None else function(item)))


@stands_for(itertools.pairwise)
def _pairwise(items: Any) -> Any:
    return _zip_neighbours(list(items))


def _zip_neighbours(items: Any) -> Any:
    return zip(items, items[1:])  # noqa: B905, RUF007


@stands_for(statistics.mean)
def _exact_mean(items: Any) -> Any:
    """Of whole numbers. That of floats is worked out in fractions."""
    whole = list(items)
    total = sum(whole)
    assert whole
    assert kind_of(total) == values.WHOLE
    check_python_numbers(total % len(whole) == 0)  # it would be converted to a numpy integer
    return total / len(whole) if total % len(whole) else total // len(whole)


@stands_for(set)
def _set(items: Any = ()) -> Any:
    result = dicts.new_table(_SET, _PLAIN, None)
    for item in items:
        dicts.enter(result, item, None)
    return result


@stands_for(dict, collections.OrderedDict)
def _dict(given: Any = MISSING) -> Any:
    if given is MISSING:
        return dicts.new_table(_DICT, _PLAIN, None)
    elif kind_of(given) == values.DICT:
        return dict_of_pairs(given.items())
    else:
        return dict_of_pairs(given)


@stands_for(collections.defaultdict)
def _defaultdict(factory: Any) -> Any:
    assert factory is int or factory is float or factory is list
    return dicts.new_table(_DICT, _FILLING, factory())


@stands_for(collections.Counter)
def _counter(items: Any = ()) -> Any:
    assert kind_of(items) != values.DICT
    counts = dicts.new_table(_DICT, _COUNTING, None)
    for item in items:
        counts[item] += 1
    return counts


@stands_for(collections.deque)
def _deque(items: Any = (), maxlen: Any = None) -> Any:
    result = sequences.as_deque([], maxlen)
    result.extend(items)
    return result


@stands_for(copy.copy)
def shallow_copy(value: Any) -> Any:
    assert kind_of(value) != values.OBJECT
    assert kind_of(value) != values.HISTORY
    assert kind_of(value) != values.GENERATOR
    return dicts.copied(value, _SHALLOW)


@stands_for(bool)
def _bool(value: Any = False) -> Any:
    return not not value  # noqa: SIM208


@stands_for(int)
def _int(value: Any = 0) -> Any:
    return arithmetic.as_whole(value)


@stands_for(float)
def _float(value: Any = 0.0) -> Any:
    if kind_of(value) == values.TEXT:
        assert value in ("inf", "-inf")
        return math.inf if value == "inf" else -math.inf
    return arithmetic.as_real(value)


@stands_for(str)
def _str(value: Any = "") -> Any:
    if kind_of(value) == values.MOVE:
        return ("C", "D")[value.value]
    if kind_of(value) == values.FLAG:
        return "True" if value else "False"
    if kind_of(value) == values.HISTORY:
        return "".join([("C", "D")[move.value] for move in value])
    return texts.plain_text(value)


@stands_for(round)
def _round(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return arithmetic.scaled_and_rounded(number, 0)
    scaled = arithmetic.scaled_and_rounded(number, ndigits)
    if kind_of(number) != REAL:
        return number + 0
    check_python_numbers(scaled == arithmetic.scaled_and_rounded(number * 10**ndigits, 0))
    return scaled / 10**ndigits if scaled else number * 0.0


@stands_for(divmod)
def _divmod(first: Any, second: Any) -> Any:
    arithmetic.check_operands(first, second)
    return first // second, first % second


@stands_for(pow)
def _pow(base: Any, exponent: Any) -> Any:
    arithmetic.check_operands(base, exponent)
    return base**exponent


@stands_for(math.pow)
def _real_power(base: Any, exponent: Any) -> Any:
    return arithmetic.as_real(base) ** arithmetic.as_real(exponent)


@stands_for(math.log)
def _log(number: Any, base: Any = None) -> Any:
    assert base is None or base != 1
    return _natural_log(number) if base is None else _natural_log(number) / _natural_log(base)


_natural_log = arithmetic.OF_REALS["log"]


@stands_for(math.floor)
def _floor(number: Any) -> Any:
    return int(arithmetic.floor(number))


@stands_for(math.ceil)
def _ceil(number: Any) -> Any:
    return int(arithmetic.ceiling(number))


@stands_for(math.fabs)
def _fabs(number: Any) -> Any:
    return abs(arithmetic.as_real(number))


@stands_for(math.isinf)
def _isinf(number: Any) -> Any:
    return abs(arithmetic.as_real(number)) == math.inf
