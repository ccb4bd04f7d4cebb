"""What the methods that learn from a table of features share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from aws_recon.core.station import Station
from aws_recon.features.targets import FEWEST_ROWS
from aws_recon.methods.finish import self_evident
from aws_recon.methods.local import Problem

SEED = 42
Predictor = Callable[[np.ndarray], np.ndarray]  # (row, feature) -> (row, output)


def training_steps(
    station: Station, column: str, features: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """The indices at which (feature, time) and (output, time) are complete, nights aside."""
    complete = np.isfinite(features).all(axis=0) & np.isfinite(targets).all(axis=0)
    return np.flatnonzero(complete & ~self_evident(station, column))


def sample(steps: np.ndarray, most: int) -> np.ndarray:
    """In order. At random, as evenly spaced steps could all fall on the same hours of the day."""
    if len(steps) <= most:
        return steps
    return np.sort(np.random.default_rng(SEED).choice(steps, most, replace=False))


def learnt(
    problem: Problem,
    features: Any,
    fit: Callable[[np.ndarray, np.ndarray], Predictor],
    most_rows: int | None = None,
) -> np.ndarray:
    """Fit on a sequence of series, and predict the problem's steps that have them all."""
    result = np.full((len(problem.targets), len(problem.steps)), np.nan)
    if not len(features):
        return result
    table = np.asarray(features)
    rows = training_steps(problem.station, problem.columns[0], table, problem.targets)
    possible = np.isfinite(table[:, problem.steps]).all(axis=0)
    if len(rows) < FEWEST_ROWS or not possible.any():
        return result
    rows = sample(rows, most_rows or len(rows))
    x, y = table[:, rows].T, problem.targets[:, rows].T
    if np.ptp(y, axis=0).any() and np.ptp(x, axis=0).any():
        result[:, possible] = fit(x, y)(table[:, problem.steps[possible]].T).T
    else:
        result[:, possible] = y.mean(axis=0)[:, None]
    return result
