"""Step 4: what the station's other sensors say while one of them is out."""

from dataclasses import dataclass

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.regressors import days_of
from aws_recon.core.series import moving_mean, nearest_known, shifted, zeroed
from aws_recon.core.timeline import Timeline
from aws_recon.methods.fusion.patterns import patterns_of
from aws_recon.methods.fusion.perceptron import transposed
from aws_recon.methods.fusion.windows import centred, steps_in

_PARTS_OF_DAY = 6
_NEXT_PART = 0.25  # the weight of the part of the day before, and of that after
_WILD = 8  # standard deviations, at which a residual is cut off
_PRIOR_STEPS = 20  # without covariance, which are added to those that a pair has in common
_PENALTY_STEPS, _LEAST_PENALTY = 100, 0.002  # the ridge penalty: in steps, and as a variance
_LEAST_UNEXPLAINED = 0.02


@dataclass(frozen=True, eq=False)
class Hint:
    """Both are (channel, time)."""

    residual: np.ndarray
    unexplained: np.ndarray  # share of the variance that is left


def hint_of(
    residual: np.ndarray, gaps: np.ndarray, main: list[int], timeline: Timeline, learned: Learned
) -> Hint:
    """Regress scaled residuals on each other, by time of day, on whichever are present.

    The `main` rows also enter with their changes and their means over the hours around.

    An observed step gets the hint of the sensors that ran in the gap nearest to it. The same
    evidence then stands on both sides of an edge, and the edges add only what it has not told.
    """
    known = np.isfinite(residual)
    hint, unexplained = np.zeros_like(residual), np.ones_like(residual)
    limited = np.clip(residual, -_WILD, _WILD)
    hours, day = (moving_mean(limited[main], centred(span, timeline)) for span in (6, 24))
    hour = steps_in(1, timeline)
    context = [shifted(limited[main], hour), shifted(limited[main], -hour), hours]
    forms = [limited, *(series - limited[main] for series in context), day * known[main]]
    evidence = transposed([zeroed(form) for form in forms])
    owner = np.concatenate([np.arange(len(residual)), *[main] * (len(forms) - 1)])
    parts = 1 if timeline.daily else _PARTS_OF_DAY
    part = (days_of(timeline) % 1 * parts).astype(int)
    moments, counts = learned.several(
        "moments, counts", _moments, evidence, known, owner, part, parts
    )
    masks, running = patterns_of(known)
    alike: dict[bytes, list[int]] = {}  # such as a mean, its minimum and its maximum
    for row in np.flatnonzero((gaps & known.any(0)).any(1)).tolist():
        alike.setdefault(gaps[row].tobytes() + counts[:, row].tobytes(), []).append(row)
    for rows in map(np.array, alike.values()):
        pairs, pair = np.unique(
            _at_nearest_gap(running, gaps[rows[0]]) * len(masks) + running, return_inverse=True
        )
        usable, kind = patterns_of((masks[pairs // len(masks)] & masks[pairs % len(masks)]).T)
        kind = kind[pair]
        for steps in _groups(kind * parts + part, usable.sum(1)[kind] > 0):
            given = np.flatnonzero(usable[kind[steps[0]], owner])
            moment, count = moments[part[steps[0]]], counts[part[steps[0]], rows[0]]
            weights = np.zeros((len(rows), len(owner)))
            weights[:, given] = _weights(moment[given][:, given], moment[rows][:, given], count)
            hint[rows[:, None], steps] = weights.astype(np.float32) @ evidence.take(steps, 0).T
            explained = np.vecdot(weights, moment[rows]) / (moment[rows, rows] + 1e-9)
            left = (1 - explained + len(given) / count).clip(_LEAST_UNEXPLAINED, 1)
            unexplained[rows[:, None], steps] = left[:, None]
    return Hint(hint, unexplained)


def _weights(square: np.ndarray, shared: np.ndarray, count: float) -> np.ndarray:
    """Ridge towards the one best piece of evidence: a maximum follows its mean in any record.

    `shared` and the result are (target, evidence).
    """
    slopes = shared / (square.diagonal() + 0.01)
    best = np.arange(len(shared)), np.argmax(slopes * shared, axis=1)
    weights = np.zeros_like(shared)
    weights[best] = slopes[best] * np.minimum(slopes[best] * shared[best], 1)
    penalty = np.eye(len(square)) * (_PENALTY_STEPS / count + _LEAST_PENALTY)
    return weights + np.linalg.solve(square + penalty, (shared - weights @ square).T).T


def _moments(
    evidence: np.ndarray, known: np.ndarray, owner: np.ndarray, part: np.ndarray, parts: int
) -> tuple[np.ndarray, np.ndarray]:
    """Covariances in each part of the day, drawn towards those of the parts beside it."""
    blocks = [(evidence[part == one], known[:, part == one].astype("f4")) for one in range(parts)]
    products = np.array([block.T @ block for block, _ in blocks], np.float64)
    pairs = np.array([present @ present.T for _, present in blocks], np.float64)
    products, pairs = (
        sums + _NEXT_PART * (np.roll(sums, 1, 0) + np.roll(sums, -1, 0)) * (parts > 1)
        for sums in (products, pairs)
    )
    counts = np.diagonal(pairs, axis1=1, axis2=2) + 1
    spectrum, axes = np.linalg.eigh(products / (pairs[:, owner][:, :, owner] + _PRIOR_STEPS))
    # Pairs that have different steps in common can disagree; the worst sign of it is added back.
    floor = np.maximum(-spectrum[:, :1], 0) * 0.3
    return axes * np.maximum(spectrum, floor)[:, None] @ axes.swapaxes(1, 2), counts


def _at_nearest_gap(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    before, after = nearest_known(gaps)
    steps = np.arange(len(gaps))
    earlier = (after == len(gaps)) | (before >= 0) & (steps - before <= after - steps)
    return values[np.where(earlier, before, after)]


def _groups(labels: np.ndarray, where: np.ndarray) -> list[np.ndarray]:
    steps = np.flatnonzero(where)
    steps = steps[np.argsort(labels[steps], kind="stable")]
    return np.split(steps, np.flatnonzero(np.diff(labels[steps])) + 1) if len(steps) else []
