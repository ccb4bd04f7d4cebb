"""Simulated West African weather: the monsoon and the Harmattan, daily cycles and showers.

Each station is drawn by itself from fields that all share, so a network of any size costs the
same per station, and neighbours agree as their distance says.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from aws_recon.core import physics
from aws_recon.core.solar import sun_height
from aws_recon.core.station import Arrays, Place

_WAVES = 16
_LEAD_HOURS = 120  # room for weather that travels west
_KM_PER_DEGREE = 111.0
_DRIFT_KM_PER_HOUR = 45.0
# Name -> the size of a feature in km, and how many hours it lasts.
_FIELDS = {
    "warmth": (350, 60),
    "moisture": (300, 70),
    "pressure": (900, 60),
    "cloud": (150, 9),
    "showers": (55, 2.5),
    "eastward": (200, 14),
    "northward": (200, 14),
}


@dataclass(frozen=True)
class Sky:
    """The weather over the whole region, for `hours` from `start`."""

    seed: int
    start: np.datetime64
    hours: int

    def times(self, per_hour: int) -> np.ndarray:
        """The ends of samples."""
        step = np.timedelta64(60 // per_hour, "m")
        return self.start.astype("datetime64[ns]") + step * np.arange(1, self.hours * per_hour + 1)

    def anomalies(self, place: Place, per_hour: int) -> Arrays:
        """Each field at a place, with unit variance."""
        position = _KM_PER_DEGREE * np.array([place.longitude, place.latitude])
        hours = (np.arange(self.hours * per_hour) + 0.5) / per_hour
        hours += _LEAD_HOURS / 2 + position[0] / _DRIFT_KM_PER_HOUR
        anomalies = {}
        for name, (wavenumbers, amplitudes) in _waves(self).items():
            phase = wavenumbers @ position
            weights = np.concatenate([np.cos(phase), np.sin(phase)]) / np.sqrt(_WAVES)
            series = np.einsum("w,wt->t", weights.astype(np.float32), amplitudes)
            anomalies[name] = np.interp(hours, np.arange(len(series)), series)
        return anomalies


def red_noise(
    random: np.random.Generator, shape: int | tuple[int, int], steps: float
) -> np.ndarray:
    """Unit variance, with a memory of `steps` along the last axis."""
    keep = np.exp(-1 / steps)
    white = random.standard_normal(shape, np.float32)
    white[..., 1:] *= np.sqrt(1 - keep**2)
    return lfilter([1], [1, -keep], white)


def weather(place: Place, times: np.ndarray, anomalies: Arrays, per_hour: int) -> Arrays:
    """The predictors' variables at samples that end at `times`."""
    middles = times - np.timedelta64(30 // per_hour, "m")
    days = (middles - np.datetime64("2000-01-01")) / np.timedelta64(1, "D")
    hour = (days * 24 + place.longitude / 15) % 24
    north = place.latitude - 11

    def season(peak_day: float, per_year: int = 1) -> np.ndarray:
        return np.cos(2 * np.pi * per_year * (days - peak_day) / 365.25)

    def daily(peak_hour: float, per_day: int = 1) -> np.ndarray:
        return np.cos(2 * np.pi * per_day * (hour - peak_hour) / 24)

    # The monsoon comes later and leaves earlier in the north.
    monsoon = expit(4.5 * (season(212) - 0.07 * north + 0.15) + 0.7 * anomalies["moisture"])
    storm = 0.85 * anomalies["showers"] + 0.5 * anomalies["cloud"] + 0.25 * daily(18)
    excess = np.maximum(storm - 4.0 + 2.55 * monsoon, 0)
    rain_rate = 11 * excess**1.5
    cold_pool = np.tanh(_lingering(rain_rate, 2.5 * per_hour) / 1.5)
    cloud = expit(1.2 * anomalies["cloud"] + 0.6 * anomalies["showers"] + 2.6 * monsoon - 2.9)
    cloud = np.maximum(cloud, np.tanh(4 * excess))

    sun = np.maximum(sun_height(middles, place.latitude, place.longitude), 0)
    radiation = (1010 + 60 * monsoon) * sun**1.2 * (1 - 0.8 * cloud)
    swing = (7.5 - 3.2 * monsoon) * (1 - 0.45 * _lingering(cloud, 3 * per_hour))
    cycle = daily(15) + 0.22 * daily(13, 2)
    temperature = 29.6 + 0.2 * north + 2.4 * season(112, 2) + 2.4 * season(160) - 3.6 * monsoon
    temperature += swing * cycle + 0.9 * anomalies["warmth"] - 0.0065 * (place.elevation - 250)
    dew = 3 - 0.8 * north * (1 - monsoon) + 19 * monsoon**0.6 - 0.7 * cycle * (1 - monsoon)
    dew += anomalies["moisture"] * (2 - 1.5 * monsoon)
    temperature -= 0.85 * cold_pool * np.maximum(temperature - dew, 0) * monsoon
    dew = temperature - np.logaddexp(0, 1.5 * (temperature - dew)) / 1.5

    pressure = physics.standard_pressure(place.elevation) - 2 - 1.5 * season(105, 2)
    pressure += 1.3 * daily(10, 2) + 0.8 * daily(6) + 1.1 * anomalies["pressure"] + cold_pool
    mixing = 1 + 0.45 * daily(12)
    flow = 3.4 * monsoon - 1.8  # from the north-east in the dry season, else from the south-west
    eastward = mixing * (flow + 0.8 * anomalies["eastward"]) - 5 * np.tanh(2 * excess)
    return {
        "air_temperature": temperature,
        "relative_humidity": physics.relative_humidity(temperature, dew),
        "dew_point_temperature": dew,
        "air_pressure": pressure,
        "solar_radiation": radiation,
        "precipitation": rain_rate / per_hour,
        "eastward_wind": eastward,
        "northward_wind": mixing * (0.8 * flow + 0.8 * anomalies["northward"]),
    }


def _lingering(series: np.ndarray, steps: float) -> np.ndarray:
    keep = np.exp(-1 / steps)
    return lfilter([1 - keep], [1, -keep], series)


@lru_cache(maxsize=1)
def _waves(sky: Sky) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each field is a sum of plane waves whose amplitudes wander."""
    random = np.random.default_rng([sky.seed, 0])
    return {
        name: (
            random.standard_normal((_WAVES, 2)) / size,
            red_noise(random, (2 * _WAVES, sky.hours + _LEAD_HOURS), hours).astype(np.float32),
        )
        for name, (size, hours) in _FIELDS.items()
    }
