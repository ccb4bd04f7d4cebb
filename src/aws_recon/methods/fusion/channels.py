"""A station's columns as smooth series ("channels") that regressions can share, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from aws_recon.core.entry import Variable
from aws_recon.core.learned import Learned
from aws_recon.core.physics import bearing, dew_point
from aws_recon.core.station import Arrays, Station
from aws_recon.core.variables import HUMIDITY, TEMPERATURE, WET, WIND_DIRECTION, WIND_SPEED

_LIGHT_AIR = 0.3  # m/s; the lower end of Beaufort 1


@dataclass(frozen=True)
class Channel:
    """A column itself, or a `form` of it such as the sine of a direction."""

    column: str
    form: str
    variable: Variable = field(compare=False)

    @property
    def of_the_mean(self) -> "Channel":
        """For a minimum or maximum, the same form of the variable's mean."""
        return Channel(self.variable.name, self.form, self.variable)

    def __str__(self) -> str:
        return f"{self.column} {self.form}".strip()


def skewed(variable: Variable) -> bool:
    """Whether it has a floor but no ceiling, like a concentration. Its errors then grow with its
    value, and those of its square root far less."""
    low, high = variable.limits
    plain = not (variable.accumulates or variable.follows_sun)
    return plain and bool(np.isfinite(low) and np.isinf(high))


def encode(station: Station, learned: Learned) -> dict[Channel, np.ndarray]:
    """The channels that have values, as float32. A column's first channel is its main one."""
    values = {column: series.astype(np.float32) for column, series in station.values.items()}
    for series in values.values():
        series[np.isinf(series)] = np.nan
    forms = {
        Channel(column, form, station.variables[column]): series
        for column in values
        if station.variables[column].weather
        for form, series in _forms(station, column, values).items()
    }
    measured = [
        [one.column, one.form]
        for one, series in forms.items()
        if np.isfinite(series + values[one.column]).any()
    ]
    names = learned.keep("channels", measured).tolist()
    channels = [Channel(column, form, station.variables[column]) for column, form in names]
    return {channel: forms[channel] for channel in channels}


def decode(channels: Sequence[Channel], rows: np.ndarray) -> Arrays:
    """The columns that rows of channels stand for."""
    series = {(one.column, one.form): row for one, row in zip(channels, rows, strict=True)}
    columns = {}
    for column, variable in {one.column: one.variable for one in channels}.items():
        if skewed(variable):
            columns[column] = np.maximum(series[column, "root"], 0) ** 2 + variable.limits[0]
            continue
        if not variable.circular:
            columns[column] = np.clip(series[column, ""], *variable.limits)
            continue
        sine, cosine = series[column, "sine"], series[column, "cosine"]
        if (column, "east") in series:  # a second estimate, in which strong winds weigh more
            speed = np.maximum(series[WIND_SPEED.name, ""], _LIGHT_AIR)
            sine = sine + series[column, "east"] / speed
            cosine = cosine + series[column, "north"] / speed
        columns[column] = bearing(sine, cosine)
    return columns


def row_of(channels: Sequence[Channel], column: str) -> int:
    """The first of a column's channels."""
    return [channel.column for channel in channels].index(column)


def evidence_rows(channels: Sequence[Channel]) -> list[int]:
    """The channels that serve as evidence: minima and maxima add little to their mean."""
    return [
        row
        for row, channel in enumerate(channels)
        if channel == channel.of_the_mean or channel.of_the_mean not in channels
    ]


def daylight(station: Station, channels: Sequence[Channel]) -> np.ndarray:
    """(channel, time): False where a channel follows the sun and the sun is down."""
    return np.array([~(station.sun.dark & one.variable.follows_sun) for one in channels])


def _forms(station: Station, column: str, values: Arrays) -> Arrays:
    variable, series = station.variables[column], values[column]
    if variable.circular:
        sine, cosine = np.sin(np.deg2rad(series)), np.cos(np.deg2rad(series))
        forms = {"sine": sine, "cosine": cosine}
        speed = values.get(WIND_SPEED.name)
        if speed is not None and column == WIND_DIRECTION.name:
            forms["east"] = np.where(speed == 0, 0, speed * sine)
            forms["north"] = np.where(speed == 0, 0, speed * cosine)
        return forms
    if variable.follows_sun:
        return {"": np.where(station.sun.dark, np.nan, series)}
    if variable.intermittent:
        amount = np.maximum(series, 0)
        wet = np.where(np.isnan(series), series, series >= WET)
        return {"": amount, "root": np.sqrt(amount), "wet": wet}
    if skewed(variable):
        return {"root": np.sqrt(np.maximum(series - variable.limits[0], 0))}
    if column == HUMIDITY.name and TEMPERATURE.name in values:
        temperature = np.clip(values[TEMPERATURE.name], *TEMPERATURE.limits)
        return {"": series, "dew point": dew_point(temperature, series)}
    return {"": series}
