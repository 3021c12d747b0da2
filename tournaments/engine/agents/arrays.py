"""Elementwise operations, indexing, reductions and products of numpy arrays.

Every allocation is C-contiguous, as its counterpart in numpy is, so views and summation orders agree with numpy's.
"""

import contextlib
import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numba.core import cgutils

from ..diagnostics import CompilationError, get_qualified_name
from . import kernels
from .emitter import INDEX, Emitter
from .kernels import KERNELS, Kernel, Types
from .values import (
    BOOLEAN_TYPES,
    FLOAT_TYPES,
    INTEGER_TYPES,
    MAX_SEQUENCE_LENGTH,
    NUMBER_TYPES,
    Array,
    Constant,
    Container,
    Number,
    Value,
    describe_value,
    get_types,
    is_atom,
    is_number,
)

_PAIRWISE_BLOCK = 128  # numpy adds up to this many elements with eight accumulators


def get_samples(value: Any) -> list[Any]:
    """One Python object for each class that a value may have."""
    if isinstance(value, Array):
        return [np.ones(value.layout.shape, value.dtype)]
    if isinstance(value, Number):
        return [cls(1) for cls in sorted(value.types, key=str)]
    if is_atom(value):
        return [value.value]
    raise CompilationError(f"uses {describe_value(value)} with an operator or a function of numbers")


def infer_results(emitter: Emitter, function: Callable[..., Any], operands: Sequence[Value]) -> list[Any]:
    """Apply a function to samples of the operands, so that Python and numpy decide the result's class and shape."""
    results = []
    errors = []
    for samples in itertools.product(*map(get_samples, operands)):
        try:
            with np.errstate(all="ignore"):
                results.append(function(*samples))
        except (TypeError, ValueError, ArithmeticError, DeprecationWarning) as error:
            errors.append(type(error).__name__)
    if errors and not results:
        emitter.raise_in_python(errors[0])
    if errors:
        raise CompilationError(f"applies {function.__name__} to a value whose type may not support it")
    return results


def apply_elementwise(
    emitter: Emitter, function: Callable[..., Any], *operands: Value, kernel: Kernel | None = None
) -> Value:
    """Apply one of `KERNELS` to numbers and arrays, with broadcasting."""
    name = get_qualified_name(function)
    results = infer_results(emitter, function, operands)
    arrays = [operand for operand in operands if isinstance(operand, Array)]
    is_array = bool(arrays) and isinstance(results[0], np.ndarray)
    result_types = frozenset(result.dtype.type if is_array else type(result) for result in results)
    if not all(isinstance(operand, Array) or is_number(operand) for operand in operands):
        raise CompilationError(f"applies {name} to {' and '.join(map(describe_value, operands))}")
    if not result_types <= NUMBER_TYPES or bool(arrays) != is_array or (is_array and len(result_types) > 1):
        raise CompilationError(f"gets a result of an unsupported or varying type from {name}")
    if function is operator.pow and int in result_types and isinstance(operands[1], Number):
        result_types |= {float}  # for a negative exponent
    types = Types(tuple(map(get_types, operands)), result_types)
    apply = functools.partial(kernel or KERNELS[function], emitter, types)
    if not is_array:
        return Number(apply(*map(emitter.get_vector, operands)), result_types)
    for array in arrays:
        check_row_major(array)
    output = emitter.allocate_array(results[0].shape, *result_types)
    _fill(emitter, output, apply, operands)
    return output


def check_row_major(array: Array) -> None:
    """numpy would give the result of an operation on a transposed array another memory order."""
    layout = array.layout
    strides = [abs(stride) for stride, length in zip(layout.strides, layout.shape, strict=True) if length > 1]
    if strides != sorted(strides, reverse=True):
        raise CompilationError("uses a transposed array other than in a matrix product or a copy")


def _loop_over(
    emitter: Emitter, shape: tuple[int, ...], layouts: Sequence[np.ndarray], body: Callable[..., None]
) -> None:
    """Call `body` with the index of each layout's element, in loops over `shape`."""
    builder = emitter.builder
    views = [np.broadcast_to(layout, shape) for layout in layouts]
    indices = [INDEX(int(view.flat[0])) for view in views]
    with contextlib.ExitStack() as loops:
        for axis, length in enumerate(shape):
            counter = loops.enter_context(cgutils.for_range(builder, INDEX(length))).index
            steps = (builder.mul(counter, INDEX(view.strides[axis] // view.itemsize)) for view in views)
            indices = list(map(builder.add, indices, steps, strict=True))
        body(*indices)


def _fill(emitter: Emitter, target: Array, compute: Callable[..., Any], operands: Sequence[Value]) -> None:
    def store(target_index: Any, *indices: Any) -> None:
        vectors = (
            emitter.load_element(operand, index)
            if isinstance(operand, Array)
            else emitter.get_vector(operand)
            for operand, index in zip(operands, indices, strict=True)
        )
        emitter.store_element(target, target_index, compute(*vectors))

    layouts = [getattr(operand, "layout", np.zeros((), int)) for operand in (target, *operands)]
    with emitter.skip_if_inactive() if target.layout.ndim else contextlib.nullcontext():
        _loop_over(emitter, target.layout.shape, layouts, store)


def convert_array(emitter: Emitter, source: Any, dtype: type | None = None) -> Array:
    """A C-contiguous copy of an array, or of nested tuples and lists."""
    template = emitter.evaluate(np.array, _get_nested_sample(source, dtype), dtype)
    if template.dtype.type not in NUMBER_TYPES:
        raise CompilationError(f"makes an array of dtype {template.dtype}")
    output = emitter.allocate_array(template.shape, template.dtype.type)
    assign(emitter, output, source)
    return output


def _get_nested_sample(value: Any, dtype: type | None) -> Any:
    if isinstance(value, Container) and value.keys is None:
        if dtype is None and any(is_number(item) and get_types(item) <= FLOAT_TYPES for item in value.items):
            dtype = float  # whatever the types of the other items
        return [_get_nested_sample(item, dtype) for item in value.items]
    samples = get_samples(value)
    if dtype is None and len({np.asarray(sample).dtype for sample in samples}) > 1:
        raise CompilationError(
            "makes an array whose dtype varies, from a number that may or may not be a float"
        )
    return samples[0]


def assign(emitter: Emitter, target: Array, source: Any) -> None:
    """`target[...] = source`. The target may have no dimensions."""
    if target.allocation.lifetime == "constant":
        raise CompilationError("changes an array of a module or a class")
    if isinstance(source, Container) and source.keys is None:
        if (len(source.items),) != target.layout.shape[:1]:
            raise CompilationError(f"assigns {describe_value(source)} to an array of another length")
        if target.allocation.lifetime == "state" or any(isinstance(item, Array) for item in source.items):
            source = _stack_items(emitter, source, target)  # an item may be a view of the target
        else:
            _assign_items(emitter, target, source)
            return
    if not (isinstance(source, Array) or is_number(source)):
        raise CompilationError(f"stores {describe_value(source)} in an array")
    if isinstance(source, Array):
        if source.layout.ndim > target.layout.ndim:
            raise CompilationError("assigns an array to a target with fewer dimensions")
        emitter.evaluate(np.broadcast_to, source.layout, target.layout.shape)
        if source.allocation == target.allocation:
            source = convert_array(emitter, source)
    types = Types((get_types(source),), frozenset({target.dtype}))
    _fill(emitter, target, functools.partial(KERNELS[target.dtype], emitter, types), [source])


def _stack_items(emitter: Emitter, source: Container, like: Array) -> Array:
    output = emitter.allocate_array(like.layout.shape, like.dtype)
    _assign_items(emitter, output, source)
    return output


def _assign_items(emitter: Emitter, target: Array, source: Container) -> None:
    if np.shape(emitter.evaluate(np.array, _get_nested_sample(source, float))) != target.layout.shape:
        raise CompilationError(f"assigns {describe_value(source)} to an array of another shape")
    for index, item in enumerate(source.items):
        assign(emitter, replace(target, layout=target.layout[index, ...]), item)


def get_view(emitter: Emitter, array: Array, key: Value) -> Array:
    """Basic indexing. The result has no dimensions if the key selects one element."""
    parts = key.items if isinstance(key, Container) and key.cls is tuple else (key,)
    static_key: list[Any] = []
    for part in parts:
        if is_number(part) and get_types(part) <= INTEGER_TYPES:
            static_key.append(part.value if isinstance(part, Constant) else 0)
        elif isinstance(part, Constant) and (part.value is None or isinstance(part.value, slice)):
            static_key.append(part.value)
        else:
            found = "a number that may be a bool or a float" if is_number(part) else describe_value(part)
            raise CompilationError(f"indexes an array with {found}")
    layout = emitter.evaluate(operator.getitem, array.layout, (*static_key, ...))
    if not layout.size:
        raise CompilationError("takes an empty slice of an array")
    offset = array.offset
    axis_parts = (part for part in parts if not (isinstance(part, Constant) and part.value is None))
    for part, length, stride in zip(axis_parts, array.layout.shape, array.layout.strides, strict=False):
        if isinstance(part, Number):
            index = emitter.to_integers(normalize_index(emitter, part.vector, length))
            step = emitter.builder.mul(index, emitter.splat_index(stride // layout.itemsize))
            offset = step if offset is None else emitter.builder.add(offset, step)
    return replace(array, layout=layout, offset=offset)


def normalize_index(emitter: Emitter, index: Any, length: int) -> Any:
    """An index from 0 to `length` - 1 in every lane, so that failed and inactive lanes stay within their memory."""
    wrapped = emitter.builder.fadd(index, emitter.splat(length))
    index = emitter.select(emitter.compare("<", index, 0), wrapped, index)
    is_valid = emitter.intersect(emitter.compare(">=", index, 0), emitter.compare("<", index, length))
    emitter.require(is_valid, "raises IndexError")
    return emitter.select(emitter.intersect(emitter.mask, is_valid), index, emitter.splat(0))


def get_array_item(emitter: Emitter, array: Array, key: Value) -> Value:
    view = get_view(emitter, array, key)
    return view if view.layout.ndim else load_elements(emitter, view)[0]


def load_elements(emitter: Emitter, array: Array) -> list[Number]:
    """All elements, in row-major order."""
    if array.layout.size > MAX_SEQUENCE_LENGTH:
        raise CompilationError(f"reduces an array of over {MAX_SEQUENCE_LENGTH:,} elements")
    return [
        Number(emitter.load_element(array, INDEX(int(index))), get_types(array))
        for index in array.layout.flat
    ]


def reduce_array(emitter: Emitter, function: Callable[..., Any], array: Array, axis: int | None) -> Value:
    """Apply one of `REDUCTIONS` to all elements, or along an axis."""
    template = emitter.evaluate(function, *get_samples(array), axis=axis)
    types = Types((get_types(array),), frozenset({template.dtype.type}))
    layout = array.layout
    if (
        function in (np.sum, np.mean, np.prod, np.var, np.std)
        and layout.ndim > 1
        and not layout.flags.c_contiguous
    ):
        raise CompilationError("sums an array of several dimensions that is not contiguous")

    def reduce(view: Array, is_innermost: bool) -> Number:
        vectors = [element.vector for element in load_elements(emitter, view)]
        return Number(REDUCTIONS[function](emitter, types, vectors, is_innermost), types.result)

    if axis is None or layout.ndim == 1:
        return reduce(array, is_innermost=True)
    if layout.size > MAX_SEQUENCE_LENGTH:
        raise CompilationError(f"reduces an array of over {MAX_SEQUENCE_LENGTH:,} elements")
    output = emitter.allocate_array(template.shape, template.dtype.type)
    lines = np.moveaxis(layout, axis, -1)
    is_innermost = all(length == 1 for length in layout.shape[axis % layout.ndim + 1 :])
    for index in np.ndindex(template.shape):
        result = reduce(replace(array, layout=lines[index]), is_innermost)
        emitter.store_element(output, INDEX(int(output.layout[index])), result.vector)
    return output


def _add_pairwise(emitter: Emitter, vectors: list[Any]) -> Any:
    """Add in the order of numpy's `pairwise_sum`."""
    add = emitter.builder.fadd
    count = len(vectors)
    if count < 8:
        return functools.reduce(add, vectors)
    if count > _PAIRWISE_BLOCK:
        half = count // 2 - count // 2 % 8
        return add(_add_pairwise(emitter, vectors[:half]), _add_pairwise(emitter, vectors[half:]))
    end = count - count % 8
    sums = [functools.reduce(add, vectors[start:end:8]) for start in range(8)]
    while len(sums) > 1:
        sums = list(map(add, sums[::2], sums[1::2], strict=True))
    return functools.reduce(add, vectors[end:], sums[0])


def _compute_sum(emitter: Emitter, types: Types, vectors: list[Any], is_innermost: bool) -> Any:
    if types.result <= INTEGER_TYPES:
        return functools.reduce(functools.partial(kernels.add, emitter, types), vectors)
    total = (
        _add_pairwise(emitter, vectors) if is_innermost else functools.reduce(emitter.builder.fadd, vectors)
    )
    return emitter.builder.fadd(total, emitter.splat(0))


def _compute_product(emitter: Emitter, types: Types, vectors: list[Any], _: bool) -> Any:
    multiply = functools.partial(KERNELS[operator.mul], emitter, types._replace(operands=(types.result,) * 2))
    return functools.reduce(multiply, vectors)


def _compute_variance(emitter: Emitter, types: Types, vectors: list[Any], is_innermost: bool) -> Any:
    mean = _compute_mean(emitter, types, vectors, is_innermost)
    deviations = [emitter.builder.fsub(vector, mean) for vector in vectors]
    return _compute_mean(
        emitter, types, [emitter.builder.fmul(each, each) for each in deviations], is_innermost
    )


def _compute_mean(emitter: Emitter, types: Types, vectors: list[Any], is_innermost: bool) -> Any:
    return emitter.builder.fdiv(
        _compute_sum(emitter, types, vectors, is_innermost), emitter.splat(len(vectors))
    )


def _find_extreme(
    symbol: str, returns_index: bool, emitter: Emitter, _types: Types, vectors: Any, _: bool
) -> Any:
    kernels.require_ordered(emitter, *vectors)
    best = vectors[0]
    best_index = emitter.splat(0)
    for index, vector in enumerate(vectors[1:], 1):
        is_better = emitter.compare(symbol, vector, best)
        best = emitter.select(is_better, vector, best)
        best_index = emitter.select(is_better, emitter.splat(index), best_index)
    return best_index if returns_index else best


def _combine_truths(instruction: str, emitter: Emitter, _types: Types, vectors: Any, _: bool) -> Any:
    truths = (emitter.compare("!=", vector, 0) for vector in vectors)
    return emitter.from_mask(functools.reduce(getattr(emitter.builder, instruction), truths))


REDUCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: _compute_sum,
    np.mean: _compute_mean,
    np.prod: _compute_product,
    np.var: _compute_variance,
    np.std: lambda emitter, *arguments: emitter.call_intrinsic(
        "sqrt", _compute_variance(emitter, *arguments)
    ),
    np.max: functools.partial(_find_extreme, ">", False),
    np.min: functools.partial(_find_extreme, "<", False),
    np.argmax: functools.partial(_find_extreme, ">", True),
    np.argmin: functools.partial(_find_extreme, "<", True),
    np.any: functools.partial(_combine_truths, "or_"),
    np.all: functools.partial(_combine_truths, "and_"),
}


def multiply_matrices(emitter: Emitter, first: Array, second: Array) -> Value:
    """`first @ second`, for vectors and matrices. BLAS adds in another order, so the last digit may differ."""
    [template] = infer_results(emitter, operator.matmul, (first, second))
    dtype = template.dtype.type
    if max(first.layout.ndim, second.layout.ndim) > 2 or dtype in BOOLEAN_TYPES:
        raise CompilationError("multiplies boolean arrays, or arrays of over two dimensions")
    left = first.layout.reshape(-1, first.layout.shape[-1]) if first.layout.ndim == 1 else first.layout
    right = second.layout[:, None] if second.layout.ndim == 1 else second.layout
    output = emitter.allocate_array((len(left), right.shape[1]), dtype)
    types = Types((get_types(first), get_types(second)), frozenset({dtype}))

    def accumulate(output_index: Any, left_index: Any, right_index: Any) -> None:
        factors = emitter.load_element(first, left_index), emitter.load_element(second, right_index)
        product = KERNELS[operator.mul](emitter, types, *factors)
        total = kernels.add(emitter, types, emitter.load_element(output, output_index), product)
        emitter.store_element(output, output_index, total)

    assign(emitter, output, Constant(0))
    layouts = [output.layout[:, :, None], left[:, None], right.T]
    with emitter.skip_if_inactive():
        _loop_over(emitter, (*output.layout.shape, len(right)), layouts, accumulate)
    result = replace(output, layout=output.layout.reshape(template.shape))
    return result if template.ndim else load_elements(emitter, result)[0]
