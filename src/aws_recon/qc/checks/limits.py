"""Values that cannot be, and values just off a limit."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from aws_recon.core.flags import Check
from aws_recon.core.physics import standard_pressure
from aws_recon.core.station import Place
from aws_recon.core.variables import (
    COLUMNS,
    HUMIDITY,
    PRESSURE,
    RADIATION,
    RAIN,
    TEMPERATURE,
    WIND_SPEED,
    Variable,
    aggregation_of,
)
from aws_recon.qc.base import Case, Finding, Samples, Stage, Test

# How far below and above its limits a healthy sensor reads.
MARGINS = {HUMIDITY: (0.0, 5.0), RADIATION: (20.0, 0.0)}
MOST_RAIN_IN_AN_HOUR = 401.0  # mm, the world record
FASTEST_MEAN_WIND = 75.0  # m/s
SEA_LEVEL_PRESSURES = (900.0, 1070.0)  # hPa, from the eye of a hurricane to a Siberian high


def possible(variable: Variable, values: np.ndarray) -> np.ndarray:
    """Within the limits that hold anywhere on Earth."""
    return (values >= variable.limits[0]) & (values <= variable.limits[1])


def overshoots(variable: Variable, values: np.ndarray) -> np.ndarray:
    (low, high), (below, above) = variable.limits, MARGINS.get(variable, (0, 0))
    return (values >= low - below) & (values <= high + above) & ~possible(variable, values)


class Range(Test):
    check = Check.RANGE
    stage = Stage.READING
    reason = "outside the possible range"

    min: float | None = None  # each replaces the limit for the station's elevation and the sun
    max: float | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`. Swap them.")
        return self

    def find(self, case: Case) -> Iterator[Finding]:
        station = case.station
        low, high = _limits(case.column, station.place, hourly=not station.timeline.daily)
        if case.variable.follows_sun:
            ceiling = station.sun.ceiling(peak=aggregation_of(case.column) == "max")
            yield Finding(self._outside(case.column, case.values, low, ceiling))
        else:
            yield Finding(self._outside(case.column, case.values, low, high))

    def find_in_samples(self, samples: Samples) -> np.ndarray:
        logger, column, values = samples.logger, samples.column, samples.values
        low, high = _limits(column, logger.place, logger.hourly)
        if COLUMNS[column].follows_sun and logger.hourly:
            return self._outside(column, values, low, logger.peak_radiation)
        return self._outside(column, values, low, high)

    def _outside(
        self, column: str, values: np.ndarray, low: float, high: float | np.ndarray
    ) -> np.ndarray:
        variable = COLUMNS[column]
        floor, ceiling = variable.limits
        below, above = MARGINS.get(variable, (0, 0))  # these are left to `overshoot`
        low = low - below if self.min is None else np.maximum(self.min, floor - below)
        high = high + above if self.max is None else np.minimum(self.max, ceiling + above)
        return (values < low) | (values > high)


def _limits(column: str, place: Place, hourly: bool) -> tuple[float, float]:
    variable = COLUMNS[column]
    low, high = variable.limits
    if variable is PRESSURE and np.isfinite(place.elevation):
        thinning = standard_pressure(place.elevation) / standard_pressure(0)
        low, high = (limit * thinning for limit in SEA_LEVEL_PRESSURES)
    elif variable is TEMPERATURE:
        # The hottest places lie low, and no tropical lowland freezes hard.
        high -= 0.005 * max(np.nan_to_num(place.elevation), 0)
        if abs(place.latitude) < 23.5:
            low = -10 - 0.007 * np.nan_to_num(place.elevation, nan=6000)
    elif variable is RAIN and hourly:
        high = MOST_RAIN_IN_AN_HOUR
    elif variable is WIND_SPEED and aggregation_of(column) != "max":
        high = FASTEST_MEAN_WIND
    return max(low, variable.limits[0]), min(high, variable.limits[1])


class Overshoot(Test):
    """Humidity of 101% is saturation, and radiation of -3 W/m² is darkness."""

    check = Check.OVERSHOOT
    stage = Stage.READING
    reason = "just past a physical limit, as healthy sensors read"
    variables = tuple(MARGINS)
    blames_sensor = False

    def find(self, case: Case) -> Iterator[Finding]:
        yield Finding(overshoots(case.variable, case.values))


class Trace(Test):
    """What the WASCAL study sets to zero: rain too small to detect, and light at night."""

    check = Check.TRACE
    stage = Stage.READING
    reason = "too small to be told from zero"
    variables = (RAIN, RADIATION)
    blames_sensor = False

    detection_limit: float = Field(0.2, gt=0)  # mm

    def find(self, case: Case) -> Iterator[Finding]:
        if case.variable.follows_sun:
            yield Finding(case.station.sun.dark & (case.values > 0))
        else:
            yield Finding((case.values > 0) & (case.values < self.detection_limit - 1e-6))
