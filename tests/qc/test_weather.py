"""Severe weather is kept, though the predictors lack it. The events are simulated."""

import numpy as np
import pytest
from qc.cases import RAIN, RH, SPEED, SUN, P, T, days, lone, network

from aws_recon import quality_control
from aws_recon.catalog.qc import QcSettings
from aws_recon.core.station import Place
from aws_recon.core.variables import BUILT_IN
from aws_recon.qc.samples import screen


def ramp(hours, rise):
    return np.minimum(np.minimum(np.arange(hours) + 1, np.arange(hours, 0, -1)) / rise, 1)


def wetter(humidity, share):
    return humidity + share * (99 - humidity)


EYE = 1 / (1 + ((np.arange(72) - 36) / 2) ** 2)
FADING = np.linspace(1, 0, 120)
NIGHTS = np.clip(np.cos((np.arange(288) - 1) * np.pi / 12) + 0.3, 0, 1)
SHOWERS = np.random.default_rng(0).gamma(1, 10, 240).round(1)
# Hours, and for each variable its values from those that it had.
EVENTS = {
    "deluge": (48, {RAIN: lambda x: SHOWERS[:48], RH: lambda x: wetter(x, 0.9 * ramp(48, 2))}),
    "ten days of monsoon": (240, {RAIN: lambda x: SHOWERS / 2, RH: lambda x: wetter(x, 0.9)}),
    "heat wave": (168, {T: lambda x: x + 7 * ramp(168, 24)}),
    "cold pool": (240, {T: lambda x: x - 9 * ramp(240, 8), SPEED: lambda x: 0.3 * x}),
    "föhn": (72, {T: lambda x: x + 9, RH: lambda x: x * 0.4, SPEED: lambda x: x + 8}),
    "cold surge": (
        120,
        {T: lambda x: x - 12 * FADING, P: lambda x: x + 6 * FADING * ramp(120, 3)},
    ),
    "heat burst": (1, {T: lambda x: x + 9, RH: lambda x: x * 0.4}),
    "smoke": (
        336,
        {SUN: lambda x: x * (1 - 0.6 * ramp(336, 24)), T: lambda x: x - 3 * ramp(336, 24)},
    ),
    "frost hollow": (288, {T: lambda x: x - 12 * NIGHTS, SPEED: lambda x: x * (1 - NIGHTS) * 0.8}),
    "wake low": (1, {P: lambda x: x - 6, SPEED: lambda x: x + 6.5}),
    "a dull, cool month": (
        960,
        {T: lambda x: x - 4.5, RH: lambda x: wetter(x, 0.65), SUN: lambda x: 0.6 * x},
    ),
    "a month of its own rain": (
        960,
        {
            SUN: lambda x: 0.6 * x,
            RAIN: lambda x: x + np.tile(SHOWERS, 4) * (np.arange(960) % 23 == 0),
        },
    ),
    "bora": (
        96,
        {
            T: lambda x: 14 + SHOWERS[:96] / 15,
            RH: lambda x: 30 + SHOWERS[:96] % 2,
            SPEED: lambda x: x + 18,
        },
    ),
    "harmattan": (240, {RH: lambda x: x * (1 - 0.8 * ramp(240, 12))}),
    "the eye of a cyclone": (
        72,
        {
            P: lambda x: x - 70 * EYE,
            SPEED: lambda x: x + 50 * np.sqrt(EYE) * (EYE < 0.9),
            RAIN: lambda x: (40 * EYE).round(1),
        },
    ),
}


@pytest.mark.parametrize("stations", [1, 3])
@pytest.mark.parametrize("name", EVENTS)
def test_an_event_at_one_station_is_kept(name, stations):
    hours, changes = EVENTS[name]
    observations, predictors = network(*changes, stations=stations)
    observations, spell = observations.isel(time=slice(3000, 7000)), slice(1994, 1994 + hours)
    for column, change in changes.items():
        observations[column][0, spell] = change(observations[column].values[0, spell])
    checked = quality_control(observations, predictors)
    for column in changes:
        assert checked[column][0, spell].notnull().all()


def test_neighbours_that_agree_outvote_the_predictors():
    observations, predictors = network(T, stations=2)
    observations[T][:, 4000:4200] += 6
    assert quality_control(observations, predictors)[T].notnull().all()


def test_steady_rain_at_the_melting_point():
    air, rain = days(20, mean=1, swing=2), np.zeros(480)
    air[200:214], rain[200:214], rain[50:53] = 0, 1.2, (0.2, 0.6, 0.2)
    checked = quality_control(lone(air_temperature=air, precipitation=rain))
    assert checked[[T, RAIN]].to_dataarray().notnull().all()


def test_a_gust_front_in_one_row_of_the_logger():
    air, wind = np.repeat(days(5, mean=28), 6), np.repeat(days(5, mean=3, swing=1), 6)
    air[[100, 400]] -= 7
    wind[400] += 18
    times = np.datetime64("2021-06-01", "ns") + np.arange(720) * np.timedelta64(10, "m")
    bits = screen(times, {T: air, SPEED: wind}, Place("A", 6, 1, 20), QcSettings(), BUILT_IN)
    assert np.flatnonzero(bits[T] | bits[SPEED]).tolist() == [100]
