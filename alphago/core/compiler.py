"""How a kernel becomes machine code. Nothing here changes what a kernel computes.

Numba optimises each function anew inside every caller, all the way up. Here a kernel that another
calls is only translated. One that Python calls is linked with all that it needs, and optimised
once, which takes a third of the time.
"""

import contextlib
import functools
import gc
import importlib
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from llvmlite import ir as llvm
from numba.core import cgutils, compiler, ir, pythonapi, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typed_passes import NopythonRewrites, NopythonTypeInference
from numba.core.typing.templates import AbstractTemplate
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import NativeValue, lower_cast

from alphago.core.source_digest import source_digest

_OPTIONS = {"nopython": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
#: They serve closures and array expressions, which kernels cannot have.
_NEEDLESS_PASSES = (InlineClosureLikes, NopythonRewrites)


class Kernel(CPUDispatcher):
    """A function that is compiled for each combination of types that it is first called with."""

    def __init__(self, function: Callable[..., Any], nogil: bool, inline: bool) -> None:
        options = {**_OPTIONS, "nogil": nogil}
        super().__init__(function, targetoptions=options, pipeline_class=_WholeCompiler)
        self._inline = inline
        is_ours = function.__module__.startswith("alphago.")
        self._folder = _cache_folder(function.__module__) if is_ours else None
        #: A process that is compiling it into that folder.
        self.helper: subprocess.Popen[bytes] | None = None
        self._translations: dict[tuple[Any, ...], Any] = {}

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What other kernels see."""

        def generic(template: Any, args: Any, keywords: Any) -> Any:
            return self._translated(tuple(map(_general, args)))

        return types.Function(type("Call", (AbstractTemplate,), {"key": self, "generic": generic}))

    def _translated(self, args: tuple[Any, ...]) -> Any:
        """The signature for these types, which other kernels can call from now on."""
        if args not in self._translations:
            flags, context = _translation_flags(self._inline), self.targetctx
            library = _Translation(context.codegen(), self.__name__)
            pipeline = _Compiler(self.typingctx, context, library, args, None, flags, {})
            result = pipeline.compile_extra(self.py_func)
            context.insert_user_function(self, result.fndesc, [library])
            self._translations[args] = result.signature
        return self._translations[args]

    def is_on_disk(self, signature: Any) -> bool:
        """Has some process compiled it for these types?"""
        with global_compiler_lock:
            self._open_cache()
            return self._cache.load_overload(signature, self.targetctx) is not None

    def compile(self, signature: Any) -> Any:
        """Numba calls this when it has no machine code for a call."""
        while self.helper and self.helper.poll() is None and not self.is_on_disk(signature):
            time.sleep(0.05)
        with global_compiler_lock:
            self._open_cache()
            return super().compile(signature)

    def _open_cache(self) -> None:
        folder, self._folder = self._folder, None
        if folder:
            users_choice, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            with contextlib.suppress(RuntimeError):  # Nowhere to write: each process compiles.
                self.enable_caching()
            numba.config.CACHE_DIR = users_choice


class _FixedFlags(compiler.Flags):
    """Numba hashes all its flags for every operator that it meets, so these are hashed once."""

    @functools.cached_property
    def _hash(self) -> int:
        return int(super().__hash__())

    def __hash__(self) -> int:
        return self._hash


@functools.cache
def _translation_flags(inline: bool) -> _FixedFlags:
    flags, options = _FixedFlags(), {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": inline}
    cpu_target.options.parse_as_flags(flags, options)
    flags.no_compile = True
    return flags


def _general(kind: Any) -> Any:
    """One translation serves all signed integers, and a record's arrays of all lengths."""
    if isinstance(kind, types.NestedArray):
        return types.Array(kind.dtype, kind.ndim, "C")
    kind = types.unliteral(kind)
    return types.int64 if kind in types.signed_domain else kind


@lower_cast(types.NestedArray, types.Array)
def _as_plain_array(context: Any, builder: Any, given: Any, wanted: Any, array: Any) -> Any:
    return array


class _Translation(JITCodeLibrary):
    """A kernel as LLVM's instructions, without its callees."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Whole(JITCodeLibrary):
    """A kernel that Python calls, with all that it calls."""

    _linking_libraries: list[Any]
    _optimize_functions = _Translation._optimize_functions

    def finalize(self) -> None:
        own = {function.name for function in self.get_defined_functions()}
        needed = list(dict.fromkeys(self._linking_libraries))
        for library in needed:  # The list grows as callees are found.
            if isinstance(library, _Translation):
                self._final_module.link_in(library._final_module, preserve=True)
                needed += [x for x in dict.fromkeys(library._linking_libraries) if x not in needed]
        for function in self.get_defined_functions():
            if function.name not in own:  # LLVM is then free to reshape it, or to drop it.
                function.linkage = binding.Linkage.internal
        self._linking_libraries = [x for x in needed if not isinstance(x, _Translation)]
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Numba's own makes a second pass, for reference counts that kernels do not have."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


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
        passes.passes = [entry for entry in passes.passes if entry[0] not in _NEEDLESS_PASSES]
        passes.add_pass_after(_UnsignedIndices, NopythonTypeInference)
        passes.finalize()
        return [passes]


class _WholeCompiler(_Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        announce()
        self.state.library = _Whole(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        collects = gc.isenabled()
        gc.disable()  # Compiling makes millions of objects, and collecting them is slow.
        try:
            return super().compile_extra(function)
        finally:
            if collects:
                gc.enable()


@functools.cache
def announce() -> None:
    """Says once why the program is pausing."""
    print("Compiling kernels for this machine (first use only)...", file=sys.stderr)


@functools.cache
def _cache_folder(module: str) -> Path:
    """Numba misses a change in a callee's file, so the folder is named after all it imports."""
    name = source_digest(module) + ("-checked" if numba.config.BOUNDSCHECK else "")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "alphago", name)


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
