"""A small neural network. One fit serves all of a station's channels, so it costs far less
than boosted trees, which need one for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

BATCH = 256
_RATE = 6e-3
Slope = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (outputs, rows) -> gradient of the loss


@dataclass(frozen=True, eq=False)
class Perceptron:
    layers: list[tuple[np.ndarray, np.ndarray]]  # weights and biases

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        parts = range(0, len(inputs), 4096)  # small enough to stay in the processor's cache
        return np.vstack([self.activations(inputs[start : start + 4096])[-1] for start in parts])

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        values = [inputs]
        for depth, (weights, biases) in enumerate(self.layers, 1):
            value = values[-1] @ weights
            value += biases
            if depth < len(self.layers):
                np.maximum(value, 0, out=value)
            values.append(value)
        return values


def train(
    inputs: np.ndarray,
    rows: np.ndarray,
    slope: Slope,
    widths: Sequence[int],
    steps: int,
    seed: int,
    decay: float = 1.0,
) -> Perceptron:
    """AdamW on `rows` of float32 `inputs`. The last width is that of the output, which starts
    at 0, so that a network with nothing to learn from changes nothing."""
    random = np.random.default_rng(seed)
    shapes = list(pairwise([inputs.shape[1], *widths]))
    size = sum((fan_in + 1) * fan_out for fan_in, fan_out in shapes)
    parameters, gradient, mean, square = np.zeros((4, size), np.float32)
    network, slopes = Perceptron(_layers(parameters, shapes)), _layers(gradient, shapes)
    for weights, _ in network.layers[:-1]:
        weights[:] = random.standard_normal(weights.shape) * np.sqrt(0.3 / len(weights))
    passes = [random.permutation(rows) for _ in range(steps * BATCH // len(rows) + 1)]
    batches = np.concatenate(passes)[: steps * BATCH].reshape(steps, BATCH)
    for step, batch in enumerate(batches, 1):
        *values, outputs = network.activations(inputs[batch])
        error = slope(outputs, batch)
        for depth in reversed(range(len(shapes))):
            np.matmul(values[depth].T, error, out=slopes[depth][0])
            error.sum(0, out=slopes[depth][1])
            if depth:
                error = error @ network.layers[depth][0].T
                error *= values[depth] > 0
        pace = _RATE * min(step / (0.1 * steps), (steps + 1 - step) / (0.9 * steps))
        gradient += 1e-15  # keeps the running sums of idle units out of slow denormal numbers
        mean *= 0.9
        mean += gradient
        square *= 0.99
        square += np.square(gradient, out=gradient)
        np.sqrt(square, out=gradient)
        gradient += 1e-3
        np.divide(mean, gradient, out=gradient)
        gradient *= pace * (1 - 0.99**step) ** 0.5
        parameters *= 1 - pace * decay
        parameters -= gradient
    return network


def _layers(flat: np.ndarray, shapes: list[tuple[int, int]]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Views of one array, so that a step of the optimiser is a few calls in all."""
    ends = np.cumsum([(fan_in + 1) * fan_out for fan_in, fan_out in shapes])
    parts = np.split(flat, ends[:-1])
    blocks = [part.reshape(-1, out) for part, (_, out) in zip(parts, shapes, strict=True)]
    return [(block[:-1], block[-1]) for block in blocks]
