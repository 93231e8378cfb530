"""`Lanes`: sixteen float32 numbers that a kernel adds and multiplies as one.

Numba vectorises a simple loop by itself, but it cannot keep several sums in vector registers, as a
product of matrices needs. LLVM fits the lanes to whatever registers the processor has. Where those
are many, `zero_lanes` and `load_like` give a multiple of sixteen.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from alphago.core.arrays import Array

LANES = 16
Lanes = Any  #: They have +, - and *, also with a number, which stands for itself in every lane.

_VECTOR = llvm.VectorType(llvm.FloatType(), LANES)
_ZEROS = _VECTOR(None)


class _LanesType(types.Type):
    """An array of vectors. LLVM would take one vector of 48 numbers apart into single ones."""

    def __init__(self, count: int) -> None:
        super().__init__(f"lanes{count}")
        self.parts = llvm.ArrayType(_VECTOR, count // LANES)


_LANES = _LanesType(LANES)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.parts)


def _vectors(context: Any, builder: Any, value: Any, kind: Any, count: int) -> list[Any]:
    if isinstance(kind, _LanesType):
        return [builder.extract_value(value, part) for part in range(count)]
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(llvm.Undefined), number, llvm.IntType(32)(0))
    from_the_first = llvm.VectorType(llvm.IntType(32), LANES)(None)
    return [builder.shuffle_vector(first, first, from_the_first)] * count


def _part_by_part(operation: Callable[..., Any]) -> Callable[..., Any]:
    """What generates the code of `operation(builder, *vectors)` for whole lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count, pairs = signature.return_type.parts.count, zip(args, signature.args, strict=True)
        operands = zip(*(_vectors(context, builder, *pair, count) for pair in pairs), strict=True)
        return cgutils.pack_array(builder, [operation(builder, *each) for each in operands])

    return generate


def _lanes_among(left: Any, right: Any) -> _LanesType | None:
    return next((kind for kind in (left, right) if isinstance(kind, _LanesType)), None)


def _define(instruction: str, *operations: Callable[..., Any]) -> None:
    def compute(builder: Any, left: Any, right: Any) -> Any:
        # "contract" lets a product and the sum that takes it become one instruction.
        return getattr(builder, instruction)(left, right, flags=["contract"])

    for operation in operations:
        type_callable(operation)(lambda _: _lanes_among)
        for kinds in ((_LanesType,) * 2, (types.Number, _LanesType), (_LanesType, types.Number)):
            lower_builtin(operation, *kinds)(_part_by_part(compute))


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: _LanesType) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), kind.parts.as_pointer())


def _generate_load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args, signature.return_type), align=4)


def _load(typing: Any, array: Any, start: Any) -> Any:
    return _LANES(array, types.intp), _generate_load


def _load_like(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    return lanes(array, types.intp, lanes), _generate_load


def _zero_lanes(typing: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    kind = _LanesType(count.literal_value)
    return kind(count), lambda *_: kind.parts(None)


def _store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, lanes), align=4)

    return types.void(array, types.intp, lanes), generate


def _relu(typing: Any, lanes: Any) -> Any:
    def compute(builder: Any, vector: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", vector, _ZEROS), _ZEROS, vector)

    return _LANES(_LANES), _part_by_part(compute)


def _where_positive(typing: Any, test: Any, lanes: Any) -> Any:
    def compute(builder: Any, tested: Any, vector: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", tested, _ZEROS), vector, _ZEROS)

    return _LANES(_LANES, _LANES), _part_by_part(compute)


# These can be called from kernels only. `start` counts through a whole contiguous float32 array,
# whatever its shape.
#: load(array, start)
load: Callable[[Array, int], Lanes] = intrinsic(_load)
#: zero_lanes(count) is so many zeros. The count must be a constant.
zero_lanes: Callable[[int], Lanes] = intrinsic(prefer_literal=True)(_zero_lanes)
#: load_like(array, start, lanes) loads as many numbers as `lanes` has.
load_like: Callable[[Array, int, Lanes], Lanes] = intrinsic(_load_like)
#: store(array, start, lanes)
store: Callable[[Array, int, Lanes], None] = intrinsic(_store)
#: relu(lanes) is max(0, x) in each lane.
relu: Callable[[Lanes], Lanes] = intrinsic(_relu)
#: where_positive(test, lanes) keeps the lanes in which `test` is above zero, and zeroes the rest.
where_positive: Callable[[Lanes, Lanes], Lanes] = intrinsic(_where_positive)


def whole_lanes(count: int) -> int:
    """The least multiple of LANES that holds so many numbers."""
    return math.ceil(count / LANES) * LANES


def aligned_zeros(*shape: int) -> Array:
    """float32, placed so that no `Lanes` straddle two lines of the cache."""
    spare = np.zeros(math.prod(shape) + LANES, np.float32)
    skipped = -spare.ctypes.data // spare.itemsize % LANES
    return spare[skipped : skipped + math.prod(shape)].reshape(shape)
