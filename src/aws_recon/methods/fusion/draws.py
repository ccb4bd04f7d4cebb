"""Realizations: the estimate plus errors that the station really made, tied to each gap's edges.

Errors are borrowed from other days at the same hour. All columns and all stations borrow from the
same days, so the draws keep the errors' persistence, their tails, and their ties to each other, as
in the Schaake shuffle (Clark et al. 2004). Taking away what the borrowed errors at the edges would
have told makes this a conditional simulation (Journel and Huijbregts 1978).
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from aws_recon.core.series import moving_mean, zeroed
from aws_recon.core.timeline import Timeline
from aws_recon.methods.fusion.channels import row_of
from aws_recon.methods.fusion.edges import Edges
from aws_recon.methods.fusion.fit import Fit
from aws_recon.methods.fusion.intervals import Spread
from aws_recon.methods.fusion.model import Model
from aws_recon.methods.fusion.validation import optimism
from aws_recon.methods.fusion.windows import centred, depth_in_gap

_SHIFTS = 12  # other days to try, if the first has no observation
_MENDINGS = 2  # the second mends the seams within the patches of the first
_QUICK_HOURS, _LEAST_PAIRS = 12, 100
_DAMPINGS = (0.5, 0.25, 0)  # those that are tried
_SLOW_DAYS = 30
# The cycle's error far from any edge, over that of a mean month, and the depth at which half of it
# shows. Set on outages of a season at Geneva and Pernambuco, and of up to a month at Bauchi.
_DEEPEST, _HALF_DAYS = 1.6, 7


def departures(
    model: Model, spreads: Sequence[Spread | None], column: str, draws: range
) -> np.ndarray:
    """(draw, time): what each draw adds to the estimate. `spreads` has one for each fit."""
    row = row_of(model.background.channels, column)
    parts = [
        _conditioned(fit, row, spread, draws)
        for fit, spread in zip(model.fits, spreads, strict=True)
        if spread and np.isfinite(spread.errors).any()
    ]
    drawn = parts[-1]
    if model.together and len(parts) > 1:
        # Alone, the errors are larger by all that the neighbours tell. An outage takes a share.
        told = model.alone.least_variance[row] - model.together.least_variance[row]
        lost = np.minimum(model.together.outage_variance[row] / np.maximum(told, 1e-12), 1)
        drawn += (parts[0] - drawn) * np.sqrt(np.where(model.together.applies[row], lost, 1))
    return drawn


def _conditioned(fit: Fit, row: int, spread: Spread, draws: range) -> np.ndarray:
    timeline, size, edges = fit.station.timeline, spread.deep.mean(0), fit.edges(row)
    known, unit = np.isfinite(fit.background.observed[row]), size * np.sqrt(fit.inflation[row])
    errors = _without_gaps(spread.errors / unit, edges, timeline) * (1 - spread.averaging)
    errors = _as_rough_as_weather(errors, unit, fit, row, spread)
    seed = crc32(fit.background.channels[row].variable.name.encode())  # stations share it
    slow = np.array([_slow_noise(timeline, [seed, draw]) for draw in draws])
    borrowed = np.array([np.roll(errors, _shifts(timeline, draw, 1)) for draw in draws])
    borrowed -= edges.across(np.where(known, borrowed, np.nan), ~known)
    borrowed += slow * _error_of_the_cycle(spread.errors / size, known, timeline)
    return borrowed * size * np.sqrt(fit.hint.unexplained[row]) + slow * spread.lasting


def _shifts(timeline: Timeline, seed: int, count: int) -> np.ndarray:
    """Whole days, in steps. They are the same for all columns and stations."""
    day = timeline.steps_per_day
    return np.random.default_rng(seed).integers(0, max(len(timeline) // day, 1), count) * day


def _without_gaps(errors: np.ndarray, edges: Edges, timeline: Timeline) -> np.ndarray:
    """Gaps take the errors of other days, tied to their edges: a jump at each seam would make the
    draws rougher than weather."""
    gaps, whole = np.isnan(errors), errors.copy()
    holes, shifts = np.flatnonzero(gaps), _shifts(timeline, 0, _SHIFTS)
    for shift in shifts[_MENDINGS:]:
        whole[holes] = errors[holes - shift]
        holes = holes[np.isnan(whole[holes])]
    # A short record in a long axis: its values are repeated end to end.
    whole[holes] = errors[~gaps][holes % (~gaps).sum()]
    for shift in shifts[:_MENDINGS]:
        patch = np.roll(whole, shift)
        whole = patch + edges.across(errors - patch, gaps)
    return whole


def _as_rough_as_weather(
    errors: np.ndarray, unit: np.ndarray, fit: Fit, row: int, spread: Spread
) -> np.ndarray:
    """Some of an estimate's quick changes are noise. Its true error takes them back, but a
    borrowed one does not, which would widen the daily range. So the quick part of the errors is
    damped until a draw changes from step to step as much as the record does."""
    channel, timeline = fit.background.channels[row], fit.station.timeline
    observed = fit.station.values[channel.column]
    estimate = observed - spread.errors
    pairs = np.isfinite(np.diff(estimate))
    if channel.variable.circular or timeline.daily or pairs.sum() < _LEAST_PAIRS:
        return errors

    def roughness(series: np.ndarray) -> float:
        return float(np.square(np.diff(series.clip(*channel.variable.limits))[pairs]).mean())

    quick = errors - moving_mean(errors, centred(_QUICK_HOURS, timeline))
    shift = _shifts(timeline, 0, 1)
    simulated = [
        roughness(estimate + unit * np.roll(errors - damping * quick, shift))
        for damping in _DAMPINGS
    ]
    return errors - float(np.interp(roughness(observed), simulated, _DAMPINGS)) * quick


def _error_of_the_cycle(errors: np.ndarray, known: np.ndarray, timeline: Timeline) -> np.ndarray:
    """The fitted annual cycle absorbs part of each month's error, which borrowed errors lack. It
    shows only deep in a long gap, as the fit has seen the weeks around a short one."""
    starts = np.arange(0, len(errors), _SLOW_DAYS * timeline.steps_per_day)
    totals, counts = (
        np.add.reduceat(one, starts, dtype=float) for one in (zeroed(errors), np.isfinite(errors))
    )
    months = counts.sum() / counts.max()
    variance = (totals**2 / np.maximum(counts, 1)).sum() / counts.sum()
    days = depth_in_gap(known) / timeline.steps_per_day
    return float(_DEEPEST * np.sqrt(variance * (optimism(months) - 1))) * days / (days + _HALF_DAYS)


def _slow_noise(timeline: Timeline, seed: Sequence[int]) -> np.ndarray:
    """Unit variance, changing over a month or so."""
    from scipy.signal import lfilter

    days = np.arange(len(timeline)) / timeline.steps_per_day
    shocks, persistence = (
        np.random.default_rng(seed).standard_normal(int(days[-1]) + 2),
        np.exp(-1 / _SLOW_DAYS),
    )
    shocks[1:] *= np.sqrt(1 - persistence**2)
    return np.interp(days, np.arange(len(shocks)), lfilter([1], [1, -persistence], shocks)).astype(
        np.float32
    )
