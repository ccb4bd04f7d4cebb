"""How the station follows its evidence in the weeks around, where that differs from the usual.

Sensors age, plants grow, and each season has its own kind of weather. So what the networks leave
is regressed on their inputs again for every few days, with weights that fade in time: a model of
varying coefficients (Hastie and Tibshirani 1993). It also keeps an earlier fit up to date.
"""

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.series import root_mean_square, thinning, zeroed
from aws_recon.core.timeline import Timeline
from aws_recon.methods.fusion.windows import day_numbers, exponential_sum

# Chosen on Pernambuco, where half or twice these values do about as well.
_BLOCK_DAYS, _FADING_DAYS = 3, 30
_COMPONENTS = 32  # of the inputs
_PENALTY = 1000  # in steps of unit variance
_WILD = 3  # standard deviations, at which a residual is cut off


def recent_patterns(
    table: np.ndarray, residual: np.ndarray, timeline: Timeline, learned: Learned
) -> np.ndarray:
    """(channel, time): the `residual` that the inputs in `table` explain, from other days only."""
    block = _BLOCK_DAYS * timeline.steps_per_day
    days = day_numbers(timeline)
    before = (days[0] % _BLOCK_DAYS + 1) * timeline.steps_per_day - np.count_nonzero(
        days == days[0]
    )

    def in_blocks(by_step: np.ndarray) -> np.ndarray:
        padded = np.pad(by_step, ((before, -(before + len(days)) % block), (0, 0)))
        return padded.reshape(-1, block, by_step.shape[1])

    def around(by_block: np.ndarray) -> np.ndarray:
        return exponential_sum(by_block[None], _FADING_DAYS / _BLOCK_DAYS)[0] - by_block

    size = learned("size", root_mean_square, residual)
    inputs = in_blocks(table @ learned("components", _components, table))
    seen = inputs * in_blocks(np.isfinite(residual).any(0)[:, None])
    targets = in_blocks(zeroed(residual / size).clip(-_WILD, _WILD).T)
    gram, moment = (around(seen.swapaxes(1, 2) @ one) for one in (seen, targets))
    gram += _PENALTY * np.eye(inputs.shape[2], dtype=np.float32)
    explained = (inputs @ np.linalg.solve(gram, moment)).reshape(-1, len(residual))
    return explained[before : before + len(days)].T * size


def _components(table: np.ndarray) -> np.ndarray:
    """The leading principal axes."""
    sample = table[thinning(len(table))]
    return np.linalg.eigh(sample.T @ sample)[1][:, -_COMPONENTS:].copy()
