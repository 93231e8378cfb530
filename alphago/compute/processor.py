"""What this machine's processor does quickly."""

import functools
import os

from llvmlite import binding


def _has(*features: str) -> bool:
    return any(map(binding.get_host_cpu_features().get, features))


def multiplies_bytes() -> bool:
    """Does it sum products of bytes in one instruction? If not, int8 is slower than our floats."""
    return _has("avx512vnni", "avxvnni", "dotprod")


@functools.cache
def has_wide_registers() -> bool:
    """AVX-512's hold four times as many numbers in all as AVX2's or Neon's."""
    return _has("avx512f")


def trains_faster_in_bfloat16() -> bool:
    """AMD's do from Zen 4 on, and Intel's only with AMX. Others take up to 15 times as long."""
    if "ONEDNN_MAX_CPU_ISA" in os.environ:  # TensorFlow has been told to leave instructions unused.
        return False
    return _has("amx-bf16") or (_has("avx512bf16") and _has("sse4a"))  # Only AMD's have SSE4a.
