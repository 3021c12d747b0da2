"""Several lanes as one value, which stays in the processor's registers from round to round.

The operations are LLVM's own on vectors, so they compile on any processor. A plain number that is combined
with a vector stands for itself in every lane. Shifting right brings in zeros.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils, registry
from numba.extending import intrinsic, models, overload, register_model


def _has_512_bit_registers() -> bool:
    """Whether numba's target does. LLVM is asked, since NUMBA_CPU_NAME implies features that no list names."""
    probe = binding.parse_assembly(
        "define void @f(<16 x i32> %x, ptr %p) { store <16 x i32> %x, ptr %p ret void }"
    )
    return "zmm" in registry.cpu_target.target_context.codegen()._tm.emit_assembly(probe)


# Four registers' worth of lanes, so that one's work hides another's waiting. It changes no result.
WIDTH = 64 if _has_512_bit_registers() else 32
_ENTRIES = 8  # in a table

Vector = Any


class _Numbers(numba.types.Type):
    """numba's type for so many 32-bit numbers in registers.

    The operators belong to the class, so that a change to them reaches the fingerprint of a kernel's cache.
    """

    INSTRUCTIONS = (
        (operator.add, "add"),
        (operator.and_, "and_"),
        (operator.or_, "or_"),
        (operator.xor, "xor"),
        (operator.lshift, "shl"),
        (operator.rshift, "lshr"),
    )

    def __init__(self, count: int = WIDTH) -> None:
        super().__init__(f"{count} numbers")
        self.in_llvm = ir.VectorType(ir.IntType(32), count)

    @staticmethod
    def allow(operation: Callable[..., Any], instruction: str) -> None:
        @intrinsic
        def apply(_typing: Any, first: Any, second: Any) -> Any:
            def emit(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
                other = operands[1] if second == first else _in_every_lane(builder, operands[1])
                return getattr(builder, instruction)(operands[0], other)

            return first(first, first if second == first else numba.int32), emit

        @overload(operation, jit_options={"forceinline": True})
        def on_vectors(first: Any, second: Any) -> Any:
            def applied(first: Any, second: Any) -> Any:
                return apply(first, second)

            return applied if first == _Numbers() else None


@register_model(_Numbers)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Numbers) -> None:
        super().__init__(manager, kind, kind.in_llvm)


for _each in _Numbers.INSTRUCTIONS:
    _Numbers.allow(*_each)


def _in_every_lane(builder: Any, number: Any) -> Any:
    lanes = _Numbers().in_llvm
    in_first = builder.insert_element(lanes(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(in_first, in_first, lanes(None))


def _pointer(context: Any, builder: Any, signature: Any, operands: Any, count: int) -> Any:
    """To so many numbers, at the place of an array that the first two operands give."""
    array = context.make_array(signature.args[0])(context, builder, operands[0])
    return builder.bitcast(builder.gep(array.data, [operands[1]]), _Numbers(count).in_llvm.as_pointer())


def _loader(count: int) -> Any:
    def typed(_typing: Any, array: Any, _at: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            return builder.load(_pointer(context, builder, signature, operands, count), align=4)

        return _Numbers(count)(array, numba.int64), emit

    return intrinsic(typed)


load = _loader(WIDTH)  # load(array, at)
load_table = _loader(_ENTRIES)  # the same for entries to look up


@intrinsic
def store(_typing: Any, array: Any, _at: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _pointer(context, builder, signature, operands, WIDTH), align=4)

    return numba.void(array, numba.int64, lanes), emit


@intrinsic
def look_up(_typing: Any, table: Any, places: Any) -> Any:
    """Each lane's entry of a table. LLVM makes one permutation of this, where the processor has one."""

    def emit(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        found = places.in_llvm(ir.Undefined)
        for lane in map(ir.IntType(32), range(WIDTH)):
            place = builder.extract_element(operands[1], lane)
            found = builder.insert_element(found, builder.extract_element(operands[0], place), lane)
        return found

    return places(table, places), emit


@intrinsic
def reversed_bits(_typing: Any, lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        kind = ir.FunctionType(lanes.in_llvm, [lanes.in_llvm])
        reverse = cgutils.get_or_insert_function(builder.module, kind, f"llvm.bitreverse.v{WIDTH}i32")
        return builder.call(reverse, operands)

    return lanes(lanes), emit
