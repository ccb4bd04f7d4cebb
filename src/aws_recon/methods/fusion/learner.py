"""Step 3: what is not linear, such as a lake breeze, learned from all of the evidence at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aws_recon.core.series import moving_mean, root_mean_square, shifted, zeroed
from aws_recon.core.station import Station
from aws_recon.features.ridge import standardised
from aws_recon.methods.fusion.background import FOLDS, Background, Regressors
from aws_recon.methods.fusion.channels import main_rows, variable_behind
from aws_recon.methods.fusion.neighbours import Consensus, scaled_anomalies
from aws_recon.methods.fusion.perceptron import BATCH, train
from aws_recon.methods.fusion.tune import K

LEAST_STEPS = 300  # fewer observed steps teach a network nothing that lasts


@dataclass(frozen=True, eq=False)
class Correction:
    """Both are (channel, time), in the channels' units."""

    best: np.ndarray  # the mean of all networks
    unseen: np.ndarray  # from the one network that did not train on that step


def evidence_of(
    regressors: Regressors, target: Background, consensus: Consensus, others: Sequence[Background]
) -> np.ndarray:
    """(time, input). The factors say how much each kind of input is trusted at the start."""
    main = main_rows(target.names)
    linear = target.expected[main] + consensus.anomaly[main]
    days = np.isfinite(target.observed).any(0).sum() / (24 if len(regressors.day) > 1 else 1)
    rows = [
        regressors.day * K.get("dayw", 1.0),
        regressors.season[:4:2],
        regressors.predictors,
        regressors.context * K.get("conw", 0.7),
        regressors.memory * K.get("memw", 0.6) * min(days / 700, 1) ** 2,
        regressors.eras * 2,
        standardised(linear),
    ]
    if len(consensus.ranking):
        agreed = consensus.anomaly[main]
        around = [shifted(agreed, 1) - agreed, shifted(agreed, -1) - agreed]
        around += [moving_mean(agreed, 25), consensus.unexplained[main]]
        best = others[consensus.ranking[0]]
        raw = np.where(np.isnan(best.observed), best.expected, best.observed)
        rows += [standardised(agreed), *(standardised(series) * 0.5 for series in around)]
        rows.append(standardised(raw[main_rows(best.names)]) * 0.7)
        rows += [
            zeroed(scaled_anomalies(others[one])) * 0.7
            for one in consensus.ranking[: K.get("top", 3)]
        ]
    inputs = np.ascontiguousarray(np.vstack(rows, dtype=np.float32).T)
    return np.clip(inputs, -5, 5, out=inputs)


def correction_of(
    station: Station, names: list[str], residual: np.ndarray, inputs: np.ndarray, folds: np.ndarray
) -> Correction:
    known = np.isfinite(residual)
    observed = known.any(0)
    if observed.sum() < LEAST_STEPS:
        return Correction(np.zeros_like(residual), np.zeros_like(residual))
    size = root_mean_square(residual)
    # A drifting sensor is the edges' business: a network would blame the weather of those weeks.
    drift = moving_mean(residual, K.get("slow", 14) * station.timeline.steps_per_day + 17)
    targets = np.ascontiguousarray(zeroed((residual - drift) / size).T)
    reach = np.ascontiguousarray(_reach(station, names).T)
    weights = np.ascontiguousarray(known.T * reach * _importance(names))

    def huber(outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.clip(outputs * reach[rows] - targets[rows], -1.5, 1.5) * weights[rows]

    steps = int(min(K.get("epochs", 12) * 0.75 * observed.sum() / BATCH, K.get("cap", 1000)))
    widths = [*K.get("hid", (160, 80)), len(names)]
    best, unseen = np.zeros_like(targets), np.zeros_like(targets)
    for fold in range(FOLDS):
        rows = np.flatnonzero(observed & (folds != fold))
        outputs = (
            train(inputs, rows, huber, widths, steps, fold, K.get("lr", 6e-3), K.get("wd", 1.0))(
                inputs
            )
            * reach
        )
        best += outputs / FOLDS
        unseen[folds == fold] = outputs[folds == fold]
    trust = size * np.minimum(known.sum(1, keepdims=True) / (3 * LEAST_STEPS), 1).astype(np.float32)
    return Correction(best.T * trust, unseen.T * trust)


def _reach(station: Station, names: list[str]) -> np.ndarray:
    """Errors of radiation grow with the sun, and so may its correction."""
    sun = station.sun.top_of_atmosphere.astype(np.float32)
    sun /= root_mean_square(np.where(sun > 0, sun, np.nan))
    return np.array([sun if variable_behind(n).follows_sun else np.ones_like(sun) for n in names])


def _importance(names: list[str]) -> np.ndarray:
    """A variable with many channels must not take over the network."""
    variables = [variable_behind(name) for name in names]
    return np.array([variables.count(variable) ** -0.5 for variable in variables], np.float32)
