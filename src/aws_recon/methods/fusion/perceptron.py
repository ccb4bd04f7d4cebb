"""A small neural network. One fit serves all of a station's channels, so it costs far less
than boosted trees, which need one for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

BATCH = 256
STRETCH = 500  # steps that stay in the processor's cache, where a power of two would collide
_LEARNING_RATE = 7e-3
_WARM_UP = 0.1  # share of the updates over which the learning rate rises; it then falls to 0
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99
_FIRST_VARIANCE = 0.3  # of a unit's input sum; small, so that the network starts nearly linear
_MOST_ROWS = 2**22  # 80 years of 10-minute steps; a longer record would train on its start
Gradient = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of the loss, from outputs and rows


@dataclass(frozen=True, eq=False)
class Perceptron:
    parameters: np.ndarray  # all in one, so that an update is a few calls in all
    sizes: Sequence[int]  # of the input and of each layer

    @classmethod
    def blank(cls, sizes: Sequence[int]) -> "Perceptron":
        return cls(np.zeros(sum(_counts(sizes)), np.float32), sizes)

    @cached_property
    def layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Weights and biases, as views of the parameters."""
        parts = np.split(self.parameters, np.cumsum(_counts(self.sizes))[:-1])
        blocks = [part.reshape(-1, out) for part, out in zip(parts, self.sizes[1:], strict=True)]
        return [(block[:-1], block[-1]) for block in blocks]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        parts = range(0, len(inputs), STRETCH)
        return np.vstack([self.activations(inputs[start : start + STRETCH])[-1] for start in parts])

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        values = [inputs]
        for depth, (weights, biases) in enumerate(self.layers, 1):
            value = values[-1] @ weights
            value += biases
            if depth < len(self.layers):
                np.maximum(value, np.zeros_like(biases), out=value)
            values.append(value)
        return values


def transposed(parts: Sequence[np.ndarray]) -> np.ndarray:
    """(time, row) of stacked rows."""
    table = np.empty((parts[0].shape[1], sum(map(len, parts))), np.float32)
    for start in range(0, len(table), STRETCH):
        steps = slice(start, start + STRETCH)
        table[steps] = np.concatenate([part[:, steps] for part in parts]).T
    return table


def train(
    inputs: np.ndarray,
    rows: np.ndarray,
    loss_gradient: Gradient,
    widths: Sequence[int],
    updates: int,
    seed: int,
    weight_decay: float = 1.0,
    walled_off: Sequence[int] = (),
) -> Perceptron:
    """Fit by AdamW (Loshchilov and Hutter 2019).

    Parameters
    ----------
    inputs
        (time, input), float32.
    rows
        The steps to train on, in order.
    widths
        Of each layer. The last is that of the output, which starts at 0, so that a network with
        nothing to learn from changes nothing.
    walled_off
        For the input and each layer, how many of its first units form a network of their own.
        The other units can use these, but these never see the others.
    """
    network = Perceptron.blank([inputs.shape[1], *widths])
    if not len(rows):
        return network
    parameters = network.parameters
    gradient, mean, square = np.zeros((3, len(parameters)), np.float32)
    gradients = Perceptron(gradient, network.sizes).layers
    for depth, (weights, _) in enumerate(network.layers[:-1]):
        first = np.random.default_rng([seed, depth]).standard_normal(weights.shape)
        weights[:] = first * np.sqrt(_FIRST_VARIANCE / len(weights))
    walls = [np.s_[before:, :after] for before, after in pairwise(walled_off)]
    for wall, (weights, _) in zip(walls, network.layers, strict=False):
        weights[wall] = 0
    batches = rows[_steady_sample(len(rows), updates * BATCH, seed)].reshape(updates, BATCH)
    ones = np.ones(BATCH, np.float32)
    for update, batch in enumerate(batches, 1):
        *values, outputs = network.activations(inputs.take(batch, 0))
        error = loss_gradient(outputs, batch)
        for depth in reversed(range(len(widths))):
            np.matmul(values[depth].T, error, out=gradients[depth][0])
            np.matmul(ones, error, out=gradients[depth][1])
            if depth:
                error = error @ network.layers[depth][0].T
                error *= values[depth] > 0
        for wall, (weights, _) in zip(walls, gradients, strict=False):
            weights[wall] = 0
        rising, falling = update / _WARM_UP, (updates + 1 - update) / (1 - _WARM_UP)
        rate = _LEARNING_RATE * min(rising, falling) / updates
        mean *= _MOMENTUM
        mean += gradient
        square *= _SQUARES_MOMENTUM
        square += np.square(gradient, out=gradient)
        if update % 100 == 0:  # keeps the running sums of idle units out of slow denormal numbers
            mean[np.abs(mean) < 1e-20] = 0
            square += 1e-20
        np.sqrt(square, out=gradient)
        gradient += 1e-3
        np.divide(mean, gradient, out=gradient)
        gradient *= rate * (1 - _SQUARES_MOMENTUM**update) ** 0.5
        parameters *= 1 - rate * weight_decay
        parameters -= gradient
    return network


def _steady_sample(count: int, size: int, seed: int) -> np.ndarray:
    """Uniform draws below `count`, most of which stay the same when `count` grows a little.

    A longer record then trains nearly the same network, and earlier fills hardly move. Each draw
    falls through a fixed random sequence until it is in range, as in Lamping and Veach's (2014)
    consistent hash.
    """
    drawn = np.full(size, _MOST_ROWS, np.float32)
    level = 0
    while (beyond := drawn >= count).any():
        shares = np.random.default_rng([seed, level]).random(size, np.float32)
        np.copyto(drawn, np.floor(drawn * shares), where=beyond)
        level += 1
    return drawn.astype(np.intp)


def _counts(sizes: Sequence[int]) -> list[int]:
    """Of each layer's parameters."""
    return [(fan_in + 1) * fan_out for fan_in, fan_out in pairwise(sizes)]
