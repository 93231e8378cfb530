"""A few SL, RL and value steps on one logical CPU and on two, in a process of their own.

python -m tests.train_on_devices FOLDER, with KERAS_BACKEND set. Each run leaves a model there.
"""

import os
import sys
from pathlib import Path

from alphago import api

SETTINGS = {
    "reuse": {"model": "9x9", "stages": ["rollout"]},
    "sl": {"filters": 8, "layers": 3, "steps": 6, "batch": 16, "curve_points": 1},
    "rl": {"steps": 1, "games": 2, "updates": 1, "pieces": 2, "curve_games": 2, "optimizer": "sgd"},
    "value_data": {"games": 30, "policy": "sl"},
    "value": {"steps": 3, "batch": 8, "curve_points": 1, "optimizer": "sgd"},
    **{"sl.curve_positions": 10, "rl.learning_rate": 0.01, "value.learning_rate": 0.1},
}
# Our kernels round differently, and serve only one device.
RUNS = {
    "one": {"kernels": False},
    "two": {"devices": 2},
    "mixed": {"devices": 2, "mixed_precision": True},
}

if __name__ == "__main__":
    os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
    if os.environ["KERAS_BACKEND"] == "tensorflow":
        import tensorflow as tf

        (cpu,) = tf.config.list_physical_devices("CPU")
        tf.config.set_logical_device_configuration(
            cpu, [tf.config.LogicalDeviceConfiguration()] * 2
        )
    for name, hardware in RUNS.items():
        settings, out = {**SETTINGS, "hardware": hardware}, Path(sys.argv[1], name)
        api.run("quick", out=out, until="sl" if name == "mixed" else "value", settings=settings)
