"""Training steps on one JAX device, without waiting for it.

Keras's `train_on_batch` waits for each loss and stores each variable, which leaves a GPU idle.
"""

from collections import deque
from typing import Any

import jax
import numpy as np

from alphago.core.arrays import Array
from alphago.training.objective import Batch

_STEPS_AHEAD = 2


class JaxSteps:
    """Holds the variables of a model and its optimiser from the first `take` until `finish`."""

    def __init__(self, model: Any, optimiser: Any) -> None:
        self._groups = model.trainable_variables, model.non_trainable_variables, optimiser.variables
        self._state: Any = None
        self._losses: deque[Any] = deque()
        rate_place = [id(v) for v in optimiser.variables].index(id(optimiser.learning_rate))

        def mean_loss(trainable: Any, others: Any, batch: Any, weights: Any) -> Any:
            losses, others, penalties = model.stateless_call(
                trainable, others, batch, training=True, return_losses=True
            )
            return (weights * losses).mean() + sum(penalties), others

        def step(state: Any, rate: Any, *batch: Any) -> Any:
            trainable, others, memory = state
            (value, others), gradients = jax.value_and_grad(mean_loss, has_aux=True)(
                trainable, others, *batch
            )
            memory = [*memory[:rate_place], rate, *memory[rate_place + 1 :]]
            trainable, memory = optimiser.stateless_apply(memory, gradients, trainable)
            return (trainable, others, memory), value

        self._step = jax.jit(step)

    def take(self, rate: float, batch: Batch, weights: Array) -> float:
        """Start a step. Returns an earlier step's loss, or zero."""
        state = self._state or tuple([v.value for v in group] for group in self._groups)
        self._state, loss = self._step(state, np.float32(rate), batch, weights)
        self._losses.append(loss)
        return float(self._losses.popleft()) if len(self._losses) > _STEPS_AHEAD else 0.0

    def finish(self) -> float:
        """Bring the variables up to date. Returns the sum of the losses not yet returned."""
        for group, arrays in zip(self._groups, self._state or (), strict=False):
            for variable, array in zip(group, arrays, strict=True):
                variable.assign(array)
        self._state = None
        return sum(float(self._losses.popleft()) for _ in range(len(self._losses)))
