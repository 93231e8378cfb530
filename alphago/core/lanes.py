"""`Lanes`: sixteen float32 numbers that a kernel adds and multiplies as one.

Numba vectorises a simple loop by itself, but it cannot keep several sums in vector registers, as a
product of matrices needs. LLVM fits the lanes to whatever registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba.core import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from alphago.core.arrays import Array

LANES = 16
Lanes = Any  #: They have +, - and *, also with a number, which stands for itself in every lane.

_VECTOR = llvm.VectorType(llvm.FloatType(), LANES)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(llvm.Undefined), number, llvm.IntType(32)(0))
    return builder.shuffle_vector(first, first, llvm.VectorType(llvm.IntType(32), LANES)(None))


def _define(instruction: str, *operations: Callable[..., Any]) -> None:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        left, right = (_as_lanes(context, builder, *pair) for pair in pairs)
        # "contract" lets a product and the sum that takes it become one instruction.
        return getattr(builder, instruction)(left, right, flags=["contract"])

    for operation in operations:
        type_callable(operation)(lambda _: lambda a, b: _LANES if _LANES in (a, b) else None)
        for kinds in ((_LanesType,) * 2, (types.Number, _LanesType), (_LanesType, types.Number)):
            lower_builtin(operation, *kinds)(generate)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _load(typing: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _LANES(array, types.intp), generate


def _store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, _LANES), generate


def _relu(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = _VECTOR(None)
        return builder.select(builder.fcmp_ordered("<", args[0], zero), zero, args[0])

    return _LANES(_LANES), generate


def _where_positive(typing: Any, test: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = _VECTOR(None)
        return builder.select(builder.fcmp_ordered(">", args[0], zero), args[1], zero)

    return _LANES(_LANES, _LANES), generate


# These can be called from kernels only. `start` counts through a whole contiguous float32 array,
# whatever its shape.
#: load(array, start)
load: Callable[[Array, int], Lanes] = intrinsic(_load)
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
