"""Compiling the largest kernels on a second core, while this process compiles the others."""

import atexit
import contextlib
import importlib
import os
import pickle
import subprocess
import sys
from typing import Any

import numba

from alphago.core.compiler import announce
from alphago.core.settings import core_count


def compile_ahead(*calls: tuple[Any, ...]) -> None:
    """Each call is a kernel and then arguments of the types that it will be given.

    If none has been compiled on this machine, another process starts on them. Calling one of them
    then waits until it is ready. Should that process fail, the kernel is compiled here as usual.
    """
    if core_count() == 1 or any(kernel.overloads or kernel.helper for kernel, *_ in calls):
        return
    signatures = {kernel: tuple(map(numba.typeof, arguments)) for kernel, *arguments in calls}
    if any(kernel.is_on_disk(signature) for kernel, signature in signatures.items()):
        return
    announce()
    wanted = [(k.py_func.__module__, k.__name__, signature) for k, signature in signatures.items()]
    helper = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    atexit.register(helper.kill)
    assert helper.stdin
    with contextlib.suppress(BrokenPipeError), helper.stdin as pipe:
        pickle.dump(wanted, pipe)
    for kernel in signatures:
        kernel.helper = helper


if __name__ == "__main__":
    for module, name, signature in pickle.load(sys.stdin.buffer):
        getattr(importlib.import_module(module), name).compile(signature)
