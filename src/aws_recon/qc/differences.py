"""A sensor's daily differences from each reference series, for the homogeneity test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import maximum_filter1d

from aws_recon.core.entry import Variable
from aws_recon.core.physics import standard_pressure
from aws_recon.core.predictors import products_of
from aws_recon.core.ridge import ridge, ridge_coefficients
from aws_recon.core.series import moving_mean, root_mean_square, zeroed
from aws_recon.core.station import Arrays, Place, Station
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import PRESSURE, TEMPERATURE
from aws_recon.qc.baseline import FEWEST_DAYS, Reference, harmonics_of
from aws_recon.qc.buddy import Buddy
from aws_recon.qc.robust import (
    by_day,
    daily_cycle_of,
    daily_mean,
    envelope,
    known_by_day,
    spread,
)

LAPSE_RATE = 0.0065  # K/m, of the standard atmosphere
POLAR_NIGHT = 30.0  # W/m² above the atmosphere, as a day's mean
HIGH_SUN = 250.0  # W/m² above the atmosphere; hills can hide a lower sun
CLEAR_SKY = 0.75  # the share of that which a cloudless sky lets through (FAO-56)
CLOUDY_DAYS = 7  # the clear-sky envelope bridges fewer than this
# How far a sound sensor may stay from a reference for good: in its least offsets, and as the log
# of a factor. Shelter changes the wind far more than any site changes the sunshine.
USUAL_BIAS, SUNSHINE_BIAS, EXPOSURE_BIAS = 1.0, 0.12, 0.5
BRIGHTEST = 1.1  # times a clear sky, which the light from the sides of clouds often brings
# Ridge penalties, in days: on each predictor, and on its annual and semi-annual harmonic.
WEATHER_PENALTY, WEATHER_SEASONS = 20.0, (1.0, 50.0)

Compare = Callable[[np.ndarray], np.ndarray]  # from a reference's steps to the daily difference


@dataclass(frozen=True, eq=False)
class DailyWeather:
    """The predictors' daily means (rows), on which the difference between two places depends.

    A lake is damper than its shore on sunny days, and so also in a sunny month.
    """

    fast: np.ndarray  # less the month around each day, with unit variance
    unseasonal: np.ndarray  # less only their seasons, on the same scale

    @classmethod
    def of(cls, modelled: Arrays, timeline: Timeline) -> "DailyWeather":
        if not modelled:
            return cls(np.zeros(0), np.zeros(0))
        days = np.array([daily_mean(row, timeline) for row in modelled.values()], float)
        fast, seasons = days - moving_mean(days, 31), harmonics_of(days.shape[1]).T
        unseasonal = days - ridge(seasons, days, np.repeat(WEATHER_SEASONS, 2))
        return cls(*zeroed(np.array([fast, unseasonal]) / root_mean_square(fast)))

    def removed_from(self, difference: np.ndarray) -> np.ndarray:
        """The regression sees only changes within a month, so no lasting fault can enter it."""
        if not self.fast.size or np.isfinite(difference).sum() < 4 * FEWEST_DAYS:
            return difference
        fast = difference - moving_mean(difference, 31)
        limit, known = 3 * spread(fast), np.isfinite(fast)
        rows, wanted = self.fast[:, known], fast[known].clip(-limit, limit)
        slopes = ridge_coefficients(rows @ rows.T, rows @ wanted, WEATHER_PENALTY)
        return difference - slopes @ self.unseasonal


def daily_references(
    station: Station,
    column: str,
    own: Buddy,
    neighbours: Sequence[Buddy],
    modelled: Arrays,
    weather: DailyWeather,
    least: float,
    compare: Compare | None = None,
) -> list[Reference]:
    """The station's own climate, its predictors and its neighbours.

    `least` is the smallest error that matters. `compare` replaces the difference of daily means,
    or for a sensor that errs by a factor the log of their ratio.
    """
    variable, timeline, values = station.variables[column], station.timeline, own.values[column]
    proportional, bias = variable.thresholds.proportional, USUAL_BIAS * least
    if proportional:
        bias = SUNSHINE_BIAS if variable.follows_sun else EXPOSURE_BIAS
        compare = compare or _log_ratios(station, variable, values)
    compare = compare or partial(_daily_difference, timeline, values)
    cuts = own.cut_days(timeline)

    if variable.follows_sun and not timeline.daily:
        clearness = _clearness(station, values)
        found = [
            Reference(
                "the clear sky", clearness, bias=bias, cuts=cuts, independent=False, smoothed=True
            )
        ]
    else:
        sun = station.sun.top_of_atmosphere
        level = sun if variable.follows_sun else daily_cycle_of(values, timeline)
        departure = weather.removed_from(compare(level))
        seasonal = proportional and not variable.follows_sun
        found = [
            Reference("its own climate", departure, seasonal=seasonal, cuts=cuts, independent=False)
        ]
    for name in products_of(variable, modelled):
        # A grid cell's height is not known, and an extreme is compared with a mean.
        comparable = column == variable.name and not variable.is_a(PRESSURE)
        comparable &= name == variable.name or variable.follows_sun  # or it may be far away
        departure = weather.removed_from(compare(modelled[name]))
        label = "the predictors" if name == variable.name else name
        found.append(
            Reference(label, departure, bias=1.5 * bias if comparable else np.inf, cuts=cuts)
        )
    for buddy in neighbours:
        lift, doubt = _for_height(variable, station.place, buddy.place)
        departure = weather.removed_from(compare(buddy.values[column] + np.float32(lift)))
        both = cuts + buddy.cut_days(timeline)
        found.append(Reference(buddy.place.id, departure, True, True, bias + doubt, both))
    return found


def _daily_difference(timeline: Timeline, values: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each day's mean, whichever of its hours are missing."""
    rows, known = known_by_day(values - other, timeline)
    cycle = np.einsum("dh->h", rows) / np.maximum(np.einsum("dh->h", known), 1)
    count = np.einsum("dh->d", known)
    total = np.einsum("dh->d", rows) - known @ (cycle - rows.sum() / max(count.sum(), 1))
    return total / np.where(4 * count >= timeline.steps_per_day, count, np.nan).astype(float)


def _log_ratios(station: Station, variable: Variable, values: np.ndarray) -> Compare:
    """Of each day's mean to the reference's. A small sum on both keeps calm and dusk finite."""
    timeline, (own, known) = station.timeline, known_by_day(values, station.timeline)
    little = 0.03 * np.abs(own).sum() / known.sum() + 1e-6
    sun = by_day(station.sun.top_of_atmosphere.astype(own.dtype), timeline, fill=0)
    due = np.einsum("dh->d", sun)

    def compare(other: np.ndarray) -> np.ndarray:
        theirs, both = known_by_day(other.astype(own.dtype, copy=False), timeline)
        both *= known
        count = np.einsum("dh->d", both)
        enough = 4 * count >= timeline.steps_per_day
        if variable.follows_sun:
            seen = np.einsum("dh,dh->d", sun, both)
            enough &= (due >= POLAR_NIGHT * timeline.steps_per_day) & (seen >= due / 2)
        totals = np.array([np.einsum("dh,dh->d", rows, both) for rows in (own, theirs)], float)
        read, expected = np.maximum(totals, 0) / np.where(enough, count, np.nan) + little
        return np.log(read / expected)

    return compare


def _clearness(station: Station, values: np.ndarray) -> np.ndarray:
    """Log of the brightest hours of each day or of the days around it, over a clear sky's."""
    sun = station.sun.top_of_atmosphere
    shares = np.where(sun > HIGH_SUN, values / np.maximum(CLEAR_SKY * sun, 1), np.nan)
    # A clock that is a little off lifts the morning or the evening above any clear sky.
    of_brightest = values / np.maximum(CLEAR_SKY * maximum_filter1d(sun, 3), 1)
    shares = np.minimum(shares, np.maximum(of_brightest, BRIGHTEST))
    return np.log(np.maximum(envelope(shares, station.timeline, CLOUDY_DAYS), 0.03))


def _for_height(variable: Variable, here: Place, there: Place) -> tuple[float, float]:
    """What to add to a neighbour's values for its other elevation, and how unsure that is."""
    if not variable.is_a(TEMPERATURE, PRESSURE):
        return 0.0, 0.0
    if np.isnan(here.elevation + there.elevation):
        return 0.0, np.inf if variable.is_a(PRESSURE) else 2.0
    if variable.is_a(PRESSURE):
        lift = standard_pressure(here.elevation) - standard_pressure(there.elevation)
        return lift, 0.05 * abs(lift)  # the air's density differs from the standard's
    lift = LAPSE_RATE * (there.elevation - here.elevation)
    return lift, 0.3 * abs(lift)
