"""Keras, imported with the environment that suits this work. Import it from here."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from alphago.core.errors import InputError
from alphago.core.progress import muted

os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # Off by default on AMD, yet up to 1.8x faster.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
# Several workers may share a GPU.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


# TensorFlow announces itself on stderr before it looks at its log level.
with muted() if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3" else nullcontext():
    try:
        import keras
        from keras import layers, ops
    except ModuleNotFoundError as missing:
        raise InputError(
            f"training needs Keras with TensorFlow or JAX, but {missing.name} is not installed. "
            "On an Intel Mac: pip install jax, and set KERAS_BACKEND=jax"
        ) from None

__all__ = ["accelerators", "compiled", "keras", "layers", "ops", "precision"]


def accelerators() -> list[str]:
    """The names of the GPUs that the backend can use."""
    if keras.backend.backend() == "jax":
        return [name for name in keras.distribution.list_devices() if not name.startswith("cpu")]
    import tensorflow as tf

    return [device.name for device in tf.config.list_logical_devices("GPU")]


@contextmanager
def precision(mixed: bool) -> Iterator[None]:
    """Layers that are made in here compute in bfloat16 if `mixed`, and otherwise in float32."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_bfloat16" if mixed else "float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as one graph, by the backend's own compiler."""
    if keras.backend.backend() == "jax":
        import jax

        return jax.jit(function)
    import tensorflow as tf

    return tf.function(function, autograph=False)
