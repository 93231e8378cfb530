"""The `kernel` decorator, and the few machine instructions that Numba lacks.

Kernels run without the GIL and allocate nothing: callers pass in every array and record.
A negative index does not count from the end in a kernel.
"""

import functools
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir as llvm
from numba.core import cgutils, event, ir, pythonapi, types
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import CPUDispatcher
from numba.core.typed_passes import NopythonTypeInference
from numba.extending import NativeValue, intrinsic

from alphago.core.source_digest import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk."""
    return _compile(function)


def inline(function: Function) -> Function:
    """A `kernel` so small or so hot that each caller gets a copy of it."""
    return _compile(function, forceinline=True)


def brief(function: Function) -> Function:
    """A `kernel` that keeps the GIL, since handing that over would take longer than its work."""
    return _compile(function, nogil=False)


def piece(function: Function) -> Function:
    """An `inline` that is made at import, such as a closure. Only kernels can call it."""
    return _compile(function, cached=False, forceinline=True, no_cpython_wrapper=True)


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):
    """Drop the test for a negative index from every array access: a fifth of a rollout's time."""

    _name = "alphago_unsigned_indices"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            indexing = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if not (indexing and isinstance(signature.args[0], types.Array)):
                continue
            array, index, *value = signature.args
            if isinstance(index, types.Integer):
                index = types.uintp
            elif isinstance(index, types.BaseTuple):
                index = types.Tuple(
                    [types.uintp if isinstance(i, types.Integer) else i for i in index]
                )
            del state.calltypes[node]
            state.calltypes[node] = signature.replace(args=(array, index, *value))
        return True


class _Compiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, NopythonTypeInference)
        passes.finalize()
        return [passes]


def _compile(function: Function, cached: bool = True, **options: bool) -> Function:
    fixed = {"nopython": True, "nogil": True, "_nrt": False, "no_cfunc_wrapper": True}
    targetoptions = {"error_model": "numpy", **fixed, **options}
    compiled = _Kernel(function, targetoptions=targetoptions, pipeline_class=_Compiler)
    if cached and function.__module__.startswith("alphago."):
        users_choice = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(_cache_folder(function.__module__))
        try:
            compiled.enable_caching()
        except RuntimeError:
            pass  # Nowhere to write: every process compiles for itself.
        finally:
            numba.config.CACHE_DIR = users_choice
    return cast(Function, compiled)


class _Kernel(CPUDispatcher):
    """Compiles once for all signed integer widths and constants, instead of once for each."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        plain = [types.unliteral(arg) for arg in args]
        wide = [types.int64 if arg in types.signed_domain else arg for arg in plain]
        template, *rest = super().get_call_template(tuple(wide), kws)
        # Given the other versions too, Numba warns whenever one record's fields begin another's.
        template.cases = [case for case in template.cases if list(case.args) == wide]
        return template, *rest


@functools.cache
def _cache_folder(module: str) -> Path:
    """Numba misses a change in a callee's file, so the folder is named after all it imports."""
    name = source_digest(module) + ("-checked" if numba.config.BOUNDSCHECK else "")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "alphago", name)


class _CompileNotice(event.Listener):
    """Says once why the program is pausing."""

    told = False

    def on_start(self, started: Any) -> None:
        if not self.told and isinstance(started.data["dispatcher"], _Kernel):
            self.told = True
            print("Compiling Go kernels for this machine (first use only)...", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def _unbox_record(kind: Any, given: Any, c: Any) -> NativeValue:
    """Numba's own has NumPy describe every field at every call, which takes up to 20 µs."""
    view, flags = c.pyapi.alloca_buffer(), cgutils.int32_t(0)
    signature = llvm.FunctionType(flags.type, [given.type, view.type, flags.type])
    get_buffer = cgutils.get_or_insert_function(c.builder.module, signature, "PyObject_GetBuffer")
    failed = cgutils.is_not_null(c.builder, c.builder.call(get_buffer, [given, view, flags]))
    data = c.builder.load(c.builder.bitcast(view, c.context.get_value_type(kind).as_pointer()))
    return NativeValue(data, is_error=failed, cleanup=lambda: c.pyapi.release_buffer(view))


importlib.import_module("numba.core.boxing")  # It registers the one that is replaced here.
pythonapi._unboxers.functions[types.Record] = _unbox_record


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


# These four can be called from kernels only.
#: copy_record(target, source)
copy_record: Callable[[Any, Any], None] = intrinsic(_copy_record)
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
