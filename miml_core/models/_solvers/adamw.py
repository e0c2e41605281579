"""The AdamW optimizer (Loshchilov and Hutter, 2019)."""

from collections.abc import Sequence

import numpy as np

from miml_core.datasets.bags import Floats

_MEAN_MEMORY, _SQUARE_MEMORY, _EPSILON = 0.9, 0.999, 1e-8


class AdamW:
    """An optimizer that updates the arrays in `weights` in place, and decays them toward 0."""

    def __init__(self, weights: Sequence[Floats], decay: float) -> None:
        self.weights, self.decay, self.steps = weights, decay, 0
        self.means = [np.zeros_like(array) for array in weights]
        self.squares = [np.zeros_like(array) for array in weights]

    def step(self, gradients: Sequence[Floats], rate: float) -> None:
        self.steps += 1
        # The running averages start at zero, and so are too small at first.
        correction = (1 - _SQUARE_MEMORY**self.steps) ** 0.5 / (1 - _MEAN_MEMORY**self.steps)
        for weights, gradient, mean, square in zip(
            self.weights, gradients, self.means, self.squares, strict=True
        ):
            mean += (1 - _MEAN_MEMORY) * (gradient - mean)
            square += (1 - _SQUARE_MEMORY) * (gradient * gradient - square)
            weights *= 1 - rate * self.decay
            weights -= rate * correction * mean / (np.sqrt(square) + _EPSILON)
