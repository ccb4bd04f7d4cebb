"""Step 3: what is not linear, such as a lake breeze, learned from all of the evidence at once.

Each network has a part that never sees the neighbours, with outputs of its own. That part learns
from every observation how to fill without them, even if they were never down in training.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.ridge import standardised
from aws_recon.core.series import moving_mean, root_mean_square, shifted, thinning, zeroed
from aws_recon.core.station import Station
from aws_recon.core.timeline import Timeline
from aws_recon.methods.fusion.background import Background, Regressors
from aws_recon.methods.fusion.channels import Channel, evidence_rows
from aws_recon.methods.fusion.neighbours import Consensus
from aws_recon.methods.fusion.perceptron import BATCH, STRETCH, Perceptron, train, transposed
from aws_recon.methods.fusion.validation import FOLDS
from aws_recon.methods.fusion.windows import centred, steps_in

LEAST_STEPS = 300  # fewer observed steps teach a network nothing that lasts
_HALF_TRUSTED_STEPS = 700  # a channel with so many observations takes half of its correction
_EPOCHS = 9
# So that a long record costs no more. Without predictors there is less to learn.
_MOST_UPDATES, _MOST_UPDATES_WITHOUT_PREDICTORS = 360, 270
# By hidden layer: the units that never see the neighbours, and those that are added for them.
_OWN_UNITS, _ADDED_UNITS = np.array([56, 32]), np.array([40, 32])
# A short record is easier to overfit, so its weights decay faster: by the number of observed steps.
_WEIGHT_DECAY = {7_000: 1.2, 12_000: 0.6, 20_000: 0.3}
_HUBER = 0.8  # standard deviations, beyond which an error weighs no more
_DRIFT_DAYS = 14
_WHITENING, _LEAST_VARIANCE = 0.3, 0.2  # a power of 0.5 would remove all correlation
WILD = 5  # standard deviations, at which an input is cut off


@dataclass(frozen=True, eq=False)
class Inputs:
    table: np.ndarray  # (time, input)
    basic: np.ndarray  # (input, time): just the calendar and the predictors, standardised
    own: int  # so many of the first inputs do not come from neighbours


@dataclass(frozen=True, eq=False)
class Correction:
    """Both are (channel, time), in the channels' units."""

    ensemble: np.ndarray  # the mean of all networks
    out_of_fold: np.ndarray  # from the networks that did not train on that step


def inputs_of(
    regressors: Regressors,
    target: Background,
    consensus: Consensus | None,
    timeline: Timeline,
    learned: Learned,
) -> Inputs:
    """The factors say how much each kind of input is trusted at the start."""
    main = evidence_rows(target.channels)

    def standard(name: str, rows: np.ndarray) -> np.ndarray:
        return standardised(rows, learned=learned / name)

    parts = [
        (regressors.day, 1.0),
        (regressors.season[:4:2], 1.0),
        (regressors.predictors, 1.0),
        (regressors.context, 0.7),
        (regressors.memory, 0.6),
        (regressors.eras, 2.0),
        (standard("background", target.expected[main]), 1.0),
    ]
    basic, groups = np.vstack([rows for rows, _ in parts[:3]]).clip(-WILD, WILD), [parts]
    if consensus:
        agreed, best, hour = consensus.anomaly[main], consensus.best, steps_in(1, timeline)
        nearest = np.where(np.isnan(best.observed), best.expected, best.observed)
        theirs = [
            (standard("doubt", np.sqrt(consensus.variance[main])).mean(0, keepdims=True), 1.0),
            (standard("anomaly", agreed), 1.0),
            (standard("value", target.expected[main] + agreed), 1.0),
            (standard("before", shifted(agreed, hour) - agreed), 0.5),
            (standard("after", shifted(agreed, -hour) - agreed), 0.5),
            (standard("day", moving_mean(agreed, centred(24, timeline))), 0.5),
            (standard("best", nearest), 0.7),
            (consensus.closest, 0.7),
        ]
        groups.append(theirs)
    ends = np.cumsum([sum(len(rows) for rows, _ in group) for group in groups])
    table = np.empty((len(timeline), ends[-1]), np.float32)
    for number, columns in enumerate(np.split(table, ends[:-1], axis=1)):
        _decorrelate(groups[number], columns, learned / number)
    return Inputs(table, basic, int(ends[0]))


def _decorrelate(
    parts: Sequence[tuple[np.ndarray, float]], table: np.ndarray, learned: Learned
) -> None:
    """Write the rows times their factors into the `table`, with part of their correlation removed.

    Smaller networks then learn as much (LeCun et al. 1998). The transform is symmetric, as that
    changes least when the record grows.
    """
    factors = np.concatenate([np.full((len(rows), 1), factor, "f4") for rows, factor in parts])

    def stacked(steps: slice) -> np.ndarray:
        rows = np.concatenate([rows[:, steps] for rows, _ in parts], dtype=np.float32)
        rows *= factors
        return rows.clip(-WILD, WILD, out=rows)

    def transform() -> np.ndarray:
        sample = stacked(thinning(len(table)))
        variances, axes = np.linalg.eigh(sample @ sample.T / sample.shape[1])
        gains = (np.abs(variances) + _LEAST_VARIANCE) ** -_WHITENING
        gains *= np.sqrt(variances.sum() / (variances @ gains**2 + 1e-9))
        return axes * gains @ axes.T

    matrix = learned("decorrelation", transform)
    for start in range(0, len(table), STRETCH):
        steps = slice(start, start + STRETCH)
        np.matmul(stacked(steps).T, matrix, out=table[steps])


def corrections_of(
    station: Station,
    channels: Sequence[Channel],
    residuals: Sequence[np.ndarray],
    inputs: Inputs,
    folds: np.ndarray,
    learned: Learned,
) -> list[Correction]:
    """For the residuals without neighbours and, if there is a second, for those with them."""
    # Without predictors the first could only learn the calendar, which the background has done.
    idle = [] if station.predictors else [_nothing(residuals[0])]
    taught = residuals[len(idle) :]
    if not taught or learned.keep("steps", np.isfinite(taught[0]).any(0).sum()) < LEAST_STEPS:
        return [_nothing(residual) for residual in residuals]
    residual = np.vstack(taught)
    known, size = np.isfinite(residual), learned("size", root_mean_square, residual)
    # A drifting sensor is the edges' business: a network would blame the weather of those weeks.
    drift = moving_mean(residual, _DRIFT_DAYS * station.timeline.steps_per_day + 17)
    targets = zeroed((residual - drift) / size)
    del residual, drift  # a long record's memory peaks while the networks train
    reach = np.tile(_reach(station, channels, learned), (len(taught), 1))
    weights = known * reach * np.tile(_importance(channels), len(taught))[:, None]
    most = _MOST_UPDATES if station.predictors else _MOST_UPDATES_WITHOUT_PREDICTORS
    own_outputs = len(channels) if len(taught) > 1 else 0
    sizes = [inputs.table.shape[1], *(_OWN_UNITS + _ADDED_UNITS * bool(own_outputs)), len(targets)]
    walled_off = [inputs.own, *_OWN_UNITS, own_outputs] if own_outputs else []
    lesson = inputs.table, [reach, targets, weights], folds, most, sizes[1:], walled_off
    networks = [Perceptron(one, sizes) for one in learned("networks", _trained, *lesson)]
    ensemble, out_of_fold = _cross_predicted(networks, inputs.table, folds)
    # The robust loss ignores storms, which would shift the mean of a skewed channel.
    shift = np.vecdot(targets - out_of_fold * reach, weights)
    shift = learned.keep("shift", shift / np.maximum(np.vecdot(reach, weights), 1e-6))[:, None]
    count = learned.keep("count", known.sum(1, keepdims=True, dtype=np.float32))
    unit = reach * (size * count / (count + _HALF_TRUSTED_STEPS))
    parts = (np.split(unit * (one + shift), len(taught)) for one in (ensemble, out_of_fold))
    return idle + [Correction(*pair) for pair in zip(*parts, strict=True)]


def _trained(
    table: np.ndarray,
    lesson: Sequence[np.ndarray],
    folds: np.ndarray,
    most_updates: int,
    widths: Sequence[int],
    walled_off: Sequence[int],
) -> list[np.ndarray]:
    """The parameters of one network without each fold.

    `lesson` has, as (output, time): a factor on the output, its target, and its weight.
    """
    by_step = transposed(lesson).reshape(len(folds), 3, -1)

    def huber_gradient(outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        reach, target, weight = by_step.take(rows, 0).swapaxes(0, 1)
        return (outputs * reach - target).clip(-_HUBER, _HUBER) * weight

    observed = lesson[2].any(0)
    updates = min(_EPOCHS * int(observed.sum()) // BATCH, most_updates)
    decay = float(np.interp(observed.sum(), list(_WEIGHT_DECAY), list(_WEIGHT_DECAY.values())))
    samples = [np.flatnonzero(observed & (folds != fold)) for fold in range(FOLDS)]
    return [
        train(table, rows, huber_gradient, widths, updates, fold, decay, walled_off).parameters
        for fold, rows in enumerate(samples)
    ]


def _cross_predicted(
    networks: Sequence[Perceptron], table: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """(2, output, time): the mean of the networks, and each one in the fold that it never saw."""
    predicted = np.empty((2, networks[0].sizes[-1], len(table)), np.float32)
    for start in range(0, len(table), STRETCH):
        steps = slice(start, start + STRETCH)
        outputs = np.array([network(table[steps]) for network in networks])
        predicted[0, :, steps] = outputs.mean(0).T
        predicted[1, :, steps] = outputs[folds[steps], np.arange(outputs.shape[1])].T
    return predicted


def _nothing(residual: np.ndarray) -> Correction:
    return Correction(np.zeros_like(residual), np.zeros_like(residual))


def _reach(station: Station, channels: Sequence[Channel], learned: Learned) -> np.ndarray:
    """Errors of radiation grow with the sun, and so may its correction."""
    sun = station.sun.top_of_atmosphere.astype(np.float32)
    sun /= learned("sun", root_mean_square, np.where(sun > 0, sun, np.nan))
    return np.array([sun if one.variable.follows_sun else np.ones_like(sun) for one in channels])


def _importance(channels: Sequence[Channel]) -> np.ndarray:
    """A variable with many channels must not take over the network."""
    names = [channel.variable.name for channel in channels]
    return np.array([names.count(name) ** -0.5 for name in names], np.float32)
