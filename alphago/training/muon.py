"""Muon (Jordan et al., 2024) for the trunk's convolutions, with Adam for everything else.

Keras's own Muon passes convolutions over.
"""

from typing import Any

from alphago.networks.backend import keras, ops

_MOMENTUM, _BETA_1, _BETA_2 = 0.95, 0.9, 0.99
_QUINTIC = (3.4445, -4.7750, 2.0315)


def _orthogonalised(matrix: Any) -> Any:
    """Five Newton-Schulz steps bring the singular values of a tall matrix near to one."""
    a, b, c = _QUINTIC
    matrix = matrix / (ops.sqrt(ops.sum(ops.square(matrix))) + 1e-7)
    for _ in range(5):
        gram = ops.transpose(matrix) @ matrix
        matrix = a * matrix + matrix @ (b * gram + c * gram @ gram)
    return matrix


class Muon(keras.optimizers.Optimizer):
    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self.means = [self.add_variable_from_reference(v, "mean") for v in variables]
        self.squares = [self.add_variable_from_reference(v, "square") for v in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        number = self._get_variable_index(variable)
        mean, square = self.means[number], self.squares[number]
        if len(variable.shape) == 4 and variable.shape[0] > 1:
            self.assign(mean, _MOMENTUM * mean + gradient)
            matrix = ops.reshape(gradient + _MOMENTUM * mean, (-1, variable.shape[-1]))
            # Scaled to the size of Adam's steps, so that one learning rate serves both.
            scale = 0.2 * max(matrix.shape) ** 0.5
            direction = scale * ops.reshape(_orthogonalised(matrix), variable.shape)
        else:
            self.assign(mean, _BETA_1 * mean + (1 - _BETA_1) * gradient)
            self.assign(square, _BETA_2 * square + (1 - _BETA_2) * ops.square(gradient))
            step = ops.cast(self.iterations + 1, variable.dtype)
            spread = ops.sqrt(square / (1 - ops.power(_BETA_2, step))) + 1e-7
            direction = mean / (1 - ops.power(_BETA_1, step)) / spread
        self.assign_sub(variable, ops.cast(learning_rate, variable.dtype) * direction)
