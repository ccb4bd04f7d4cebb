"""Series that explain a station's weather without any observation. Each row is one series."""

import numpy as np

from aws_recon.core.predictors import predictor_entry
from aws_recon.core.series import moving_mean, nearest_known, shifted, zeroed
from aws_recon.core.solar import SOLAR_CONSTANT
from aws_recon.core.station import Arrays, Station
from aws_recon.core.timeline import DAY, Timeline
from aws_recon.core.variables import (
    EASTWARD_WIND,
    NORTHWARD_WIND,
    WIND_DIRECTION,
    WIND_SPEED,
)
from aws_recon.core.weather import modelled_weather

YEAR_DAYS = 365.2422
_LIGHT_AIR = 0.3  # m/s (the top of Beaufort 0), under which a direction means little


def days_of(timeline: Timeline) -> np.ndarray:
    """Days since 1970, at the middle of each step."""
    return (timeline.middles - np.datetime64(0, "ns")) / DAY


def harmonics(turns: np.ndarray, count: int) -> np.ndarray:
    angles = np.arange(1, count + 1, dtype=np.float32)[:, None] * (turns % 1).astype(np.float32)
    angles *= np.float32(2 * np.pi)
    return np.concatenate([np.sin(angles), np.cos(angles)])


def daily_cycle(station: Station) -> np.ndarray:
    """Harmonics of the hour, and the sunshine of this hour and of those just before."""
    sun = (station.sun.top_of_atmosphere / SOLAR_CONSTANT).astype(np.float32)
    if station.timeline.daily:
        return sun[None]
    earlier = [_held(sun, hours) for hours in (1, 2, 4)]
    return np.vstack([harmonics(days_of(station.timeline), 4), sun, sun**2, np.sqrt(sun), *earlier])


def seasons(timeline: Timeline) -> np.ndarray:
    """Harmonics of the year and, in an hourly record, their products with those of the hour."""
    days = days_of(timeline)
    year = harmonics(days / YEAR_DAYS, 2)
    if timeline.daily:
        return year
    products = year[:, None] * harmonics(days, 3)[None]
    return np.vstack([year, products.reshape(-1, len(days))])


def predictor_series(station: Station) -> Arrays:
    """The predictors and what follows from them, in forms that suit a linear fit."""
    fields, series = modelled_weather(station, np.float32), {}
    for name, values in fields.items():
        if name == WIND_DIRECTION.name:
            speed = fields[WIND_SPEED.name] + _LIGHT_AIR
            series["wind_sine"] = -fields[EASTWARD_WIND.name] / speed
            series["wind_cosine"] = -fields[NORTHWARD_WIND.name] / speed
        elif predictor_entry(name).accumulates:
            series[name] = np.sign(values) * np.sqrt(np.abs(values))
        else:
            series[name] = values
    return series


def changes_around(rows: np.ndarray, timeline: Timeline) -> list[np.ndarray]:
    """The rows' changes to the next steps, from the day's mean, and to the hours around."""
    around = [shifted(rows, 1), shifted(rows, -1)]
    if not timeline.daily:
        smooth = moving_mean(rows, 3)
        around += [moving_mean(rows, 25), _held(smooth, 3), _held(smooth, -3)]
    return [zeroed(other - rows) for other in around]


def bridged(series: np.ndarray, longest: int) -> np.ndarray:
    """The series with straight lines across its holes of up to `longest` steps."""
    known = np.isfinite(series)
    if known.all() or not known.any():
        return series
    before, after = nearest_known(known)
    steps = np.arange(len(series))
    line = np.interp(steps, steps[known], series[known]).astype(series.dtype)
    return np.where(after - before - 1 <= longest, line, series)


def _held(rows: np.ndarray, steps: int) -> np.ndarray:
    """Shifted, and unchanged where that leaves no value."""
    moved = shifted(rows, steps)
    return np.where(np.isnan(moved), rows, moved)
