"""The `kernel` decorator, and the few machine instructions that Numba lacks.

Kernels run without the GIL and allocate nothing: callers pass in every array and record.
A negative index does not count from the end in a kernel.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir as llvm
from numba.core import cgutils, types
from numba.extending import intrinsic

from alphago.core.compiler import Kernel

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk."""
    return cast(Function, Kernel(function, nogil=True, inline=False))


def inline(function: Function) -> Function:
    """A `kernel` so small or so hot that each caller gets a copy of it."""
    return cast(Function, Kernel(function, nogil=True, inline=True))


def brief(function: Function) -> Function:
    """A `kernel` that keeps the GIL, since handing that over would take longer than its work."""
    return cast(Function, Kernel(function, nogil=False, inline=False))


def new_record(dtype: np.dtype[Any]) -> Any:
    """A zeroed record. Its fields are `record.field` in kernels and `record["field"]` in Python."""
    return np.zeros(1, dtype)[0]


def _copy_record(typing: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, args[0], args[1], cgutils.intp_t(target.size), 1)

    return (types.void(target, source), generate) if target == source else None


def _field_address(context: Any, builder: Any, record_type: Any, record: Any, name: str) -> Any:
    field_type = context.get_data_type(record_type.typeof(name))
    return cgutils.get_record_member(builder, record, record_type.offset(name), field_type)


def _atomic_add(typing: Any, record: Any, field: Any, amount: Any) -> Any:
    if not isinstance(field, types.StringLiteral):
        return None
    kind = record.typeof(field.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _field_address(context, builder, record, args[0], field.literal_value)
        operation = "fadd" if isinstance(kind, types.Float) else "add"
        return builder.atomic_rmw(operation, address, args[2], "seq_cst")

    return kind(record, field, kind), generate


def _compare_and_swap(typing: Any, record: Any, field: Any, old: Any, new: Any) -> Any:
    if not isinstance(field, types.StringLiteral):
        return None
    kind = record.typeof(field.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _field_address(context, builder, record, args[0], field.literal_value)
        return builder.extract_value(builder.cmpxchg(address, args[2], args[3], "seq_cst"), 1)

    return types.boolean(record, field, kind, kind), generate


def _atomic_load(typing: Any, record: Any, field: Any) -> Any:
    if not isinstance(field, types.StringLiteral):
        return None
    kind = record.typeof(field.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _field_address(context, builder, record, args[0], field.literal_value)
        return builder.load_atomic(address, "acquire", kind.bitwidth // 8)

    return kind(record, field), generate


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        kind = llvm.FunctionType(llvm.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # Read, keep, data.

    return types.void(array, types.intp), generate


# These can be called from kernels only.
#: copy_record(target, source)
copy_record: Callable[[Any, Any], None] = intrinsic(_copy_record)
#: prefetch(array, index) starts to bring an element into the cache. It counts as `array.flat` does.
prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
#: atomic_add(record, "field", amount) returns the value before the addition.
atomic_add: Callable[[Any, str, float], Any] = intrinsic(prefer_literal=True)(_atomic_add)
#: compare_and_swap(record, "field", old, new) says whether the field held `old`.
compare_and_swap: Callable[[Any, str, int, int], bool] = intrinsic(prefer_literal=True)(
    _compare_and_swap
)
#: atomic_load(record, "field") sees all that the field's writer did before writing it.
atomic_load: Callable[[Any, str], int] = intrinsic(prefer_literal=True)(_atomic_load)


@inline
def uniform(owner: Any) -> float:
    """A number in [0, 1) from the record's `seed` field (uint64), which it advances: SplitMix64."""
    owner.seed += np.uint64(0x9E3779B97F4A7C15)
    bits = owner.seed
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53
