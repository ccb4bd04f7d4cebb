"""Series that explain a station's weather without any observation. Each row is one series."""

import numpy as np

from aws_recon.core.physics import dew_point, relative_humidity
from aws_recon.core.series import moving_mean, nearest_known, shifted
from aws_recon.core.solar import SOLAR_CONSTANT
from aws_recon.core.station import Arrays, Station
from aws_recon.core.timeline import DAY, Timeline
from aws_recon.core.variables import HUMIDITY, PREDICTORS, TEMPERATURE, WIND_SPEED

YEAR_DAYS = 365.2422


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
    given = {name: series.astype(np.float32) for name, series in station.predictors.items()}
    series = {
        name: np.sign(values) * np.sqrt(np.abs(values)) if PREDICTORS[name].accumulates else values
        for name, values in given.items()
    }
    if {"eastward_wind", "northward_wind"} <= given.keys():
        speed = np.hypot(given["eastward_wind"], given["northward_wind"])
        series[WIND_SPEED.name] = speed
        series["wind_sine"] = -given["eastward_wind"] / (speed + 0.3)
        series["wind_cosine"] = -given["northward_wind"] / (speed + 0.3)
    if (temperature := given.get(TEMPERATURE.name)) is not None:
        if "dew_point_temperature" in given:
            humidity = relative_humidity(temperature, given["dew_point_temperature"])
            series.setdefault(HUMIDITY.name, humidity)
        elif HUMIDITY.name in given:
            series["dew_point_temperature"] = dew_point(temperature, given[HUMIDITY.name])
    return series


def with_context(rows: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Each row, its changes to the steps around it, and its departure from the day's mean."""
    around = [_held(rows, 1), _held(rows, -1)]
    if not timeline.daily:
        around += [_held(moving_mean(rows, 3), 3), _held(moving_mean(rows, 3), -3)]
        around.append(moving_mean(rows, 25))
    changes = [np.nan_to_num(other - rows) for other in around]
    return np.vstack([rows, *changes])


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
