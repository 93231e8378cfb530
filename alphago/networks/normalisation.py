"""Batch normalisation, for training only: it is folded into the convolutions on export."""

from typing import Any

from alphago.networks.backend import keras, layers


class _Fused(layers.BatchNormalization):
    """The same layer by one TensorFlow kernel, which is far faster on a CPU."""

    def call(self, inputs: Any, training: bool | None = None) -> Any:
        import tensorflow as tf

        if not training:
            return super().call(inputs, training=False)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        for average, latest in ((self.moving_mean, mean), (self.moving_variance, variance)):
            average.assign(self.momentum * average + (1 - self.momentum) * latest)
        return outputs


def batch_normalisation(after: str) -> layers.Layer:
    """Under a TensorFlow strategy, its statistics are those of all the devices' shares."""
    options = {"momentum": 0.9, "name": f"norm_{after}"}
    if keras.backend.backend() != "tensorflow":
        return layers.BatchNormalization(**options)
    import tensorflow as tf

    if tf.distribute.has_strategy():
        return layers.BatchNormalization(synchronized=True, **options)
    return _Fused(**options)
