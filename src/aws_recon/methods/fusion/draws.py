"""Realizations: the estimate plus errors that the station really made, tied to each gap's edges."""

import numpy as np

from aws_recon.core.station import Arrays
from aws_recon.methods.fusion.bridge import Bridge, lasting
from aws_recon.methods.fusion.intervals import SIGMAS, Spread
from aws_recon.methods.fusion.model import Model

_SHIFTS = 12


def departures(model: Model, spreads: dict[str, Spread], random: np.random.Generator) -> Arrays:
    """What one draw adds to each column's estimate.

    Errors are borrowed from other days at the same hour, the same days for all columns, so they
    keep their persistence, their tails and their ties to each other.
    """
    steps, day = len(model.station.timeline), model.station.timeline.steps_per_day
    shifts = random.integers(0, max(steps // day, 1), _SHIFTS) * day
    sway = _slow_noise(steps, day, random)
    drawn = {}
    for column, spread in spreads.items():
        known = np.isfinite(spread.errors)
        size = spread.deep.mean(0)
        borrowed = _borrowed(spread.errors / size, shifts, random)
        at_edges = np.where(known, borrowed, np.nan)
        level = lasting(at_edges[None], day)[0]
        told = level + Bridge.fit(at_edges - level, day).across(at_edges - level)
        unexplained = np.sqrt(model.hint.unexplained[model.row_of(column)])
        drawn[column] = (borrowed - told) * size * unexplained + sway * spread.added / SIGMAS
    return drawn


def _borrowed(errors: np.ndarray, shifts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    borrowed = np.full_like(errors, np.nan)
    for shift in shifts:
        borrowed = np.where(np.isnan(borrowed), np.roll(errors, shift), borrowed)
    # A short record in a long axis: its errors are repeated end to end.
    pool = errors[np.isfinite(errors)]
    rest = np.flatnonzero(np.isnan(borrowed))
    borrowed[rest] = pool[(rest + random.integers(len(pool))) % len(pool)]
    return borrowed


def _slow_noise(steps: int, steps_per_day: int, random: np.random.Generator) -> np.ndarray:
    """Unit variance, changing over a month or so."""
    return persistent_noise(steps, np.exp(-1 / (30 * steps_per_day)), random)


def persistent_noise(steps: int, persistence: float, random: np.random.Generator) -> np.ndarray:
    from scipy.signal import lfilter

    shocks = random.standard_normal(steps)
    shocks[1:] *= np.sqrt(1 - persistence**2)
    return lfilter([1], [1, -persistence], shocks)
