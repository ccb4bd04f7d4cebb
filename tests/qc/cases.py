"""Small simulated networks with known faults, and ways to read the result."""

from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

from aws_recon.core.flags import Verdict
from aws_recon.demo.simulate import simulate

T, RH, P = "air_temperature", "relative_humidity", "air_pressure"
SUN, RAIN = "solar_radiation", "precipitation"
SPEED, DIRECTION = "wind_speed", "wind_direction"


@cache
def _network():
    return simulate(stations=4, days=365, seed=3, missing=(0, 0), faults=False, extremes=True)


def network(*columns, stations=4):
    """A sound simulated year that is the caller's to break, and its predictors."""
    observations, predictors = _network()
    return observations[list(columns)].isel(station=slice(stations)).copy(deep=True), predictors


def lone(step="h", latitude=46.0, elevation=np.nan, start="2021-06-01", **columns):
    length = len(next(iter(columns.values())))
    return xr.Dataset(
        {name: (("station", "time"), np.array([v], float)) for name, v in columns.items()},
        coords={
            "station": ["A"],
            "time": pd.date_range(start, periods=length, freq=step),
            "latitude": ("station", [latitude]),
            "longitude": ("station", [0.0]),
            "elevation": ("station", [elevation]),
        },
    )


def days(count, mean=20.0, swing=5.0, noise=0.3):
    """Hourly values with a daily cycle."""
    hours = np.arange(24 * count)
    jitter = np.random.default_rng(0).normal(0, noise, len(hours))
    return np.round(mean + swing * np.sin(2 * np.pi * (hours - 9) / 24) + jitter, 1)


def rejected(checked, column, station=0):
    return checked[f"{column}_verdict"].values[station] == Verdict.REJECTED


def failed(checked, column, check, station=0):
    return checked[f"{column}_qc"].values[station] & check > 0
