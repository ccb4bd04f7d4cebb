"""The course of the day at a station that reports only at a few hours, such as every sixth."""

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.predictors import products_of
from aws_recon.core.regressors import days_of
from aws_recon.core.ridge import ridge, ridge_coefficients
from aws_recon.core.series import moving_mean
from aws_recon.core.station import Station
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import PRESSURE
from aws_recon.methods.fusion.channels import Channel

# Ridge penalties of the rows of `daily_cycle`, for each observed step. They grow as the fourth
# power of each row's harmonic, or of a like one, which draws a smooth curve through the reports.
ROUGHNESS = 4e-3 * np.array([1, 2, 3, 4, 1, 2, 3, 4, 1.5, 3, 3, 1.5, 1.5, 1.5]) ** 4
_SLOW_DAYS = 3
# The atmospheric tide at the equator, and the mean solar time of its peak (Haurwitz 1956).
_TIDE_HPA, _TIDE_PEAK_HOUR = 1.16, 9.73
_CLEAR_SKY_POWER = 1.2  # of the sun's height, as in BSRN's limits (Long and Dutton, V2.0)


def daily_course(
    station: Station,
    channel: Channel,
    observed: np.ndarray,
    design: np.ndarray,
    penalty: np.ndarray,
    learned: Learned,
) -> np.ndarray:
    """The expected departure from the `slow_part`; for radiation, the value itself.

    `design` begins with `daily_cycle`. Fitted to the values, its terms would also take up the
    annual cycle, and swing freely between the reports to do so.
    """
    known, penalty = np.isfinite(observed), penalty.copy()
    penalty[: len(ROUGHNESS)] += ROUGHNESS * known.sum()
    products = products_of(channel.variable, station.predictors)
    if channel.variable.follows_sun:
        sun = station.sun.top_of_atmosphere**_CLEAR_SKY_POWER
        height, mean = learned("means", lambda: [sun[known].mean(), np.nanmean(observed)])
        sun /= height + 1e-6
        modelled = station.predictors[products[0]] if products else sun
        modelled = np.where(np.isnan(modelled), sun * mean, modelled)
        exposure = (observed[known].sum() + 1) / (modelled[known].sum() + 1)
        guide = modelled * learned.keep("exposure", exposure)
        penalty[: len(ROUGHNESS)] += known.sum()  # two reports cannot show a course of clearness
        rows = design[:, known] * sun[known]  # with no constant, which would shine at dusk
        moment = rows @ (observed - guide)[known]
        weights = learned("weights", ridge_coefficients, rows @ rows.T, moment, penalty)
        return guide + sun * (weights @ design)
    tide = _tide(station) if channel.variable.name == PRESSURE.name and not products else 0
    design, wanted = (one - slow_part(one, station.timeline) for one in (design, observed - tide))
    return tide + ridge(design, wanted[None], penalty, learned=learned)[0]


def slow_part(series: np.ndarray, timeline: Timeline) -> np.ndarray:
    return moving_mean(series, _SLOW_DAYS * timeline.steps_per_day)


def _tide(station: Station) -> np.ndarray:
    """The twice-daily wave of pressure in hPa, of which six-hourly reports see only one phase."""
    solar_hour = (days_of(station.timeline) + station.place.longitude / 360) % 1 * 24
    size = _TIDE_HPA * np.cos(np.deg2rad(station.place.latitude)) ** 3
    return size * np.cos((solar_hour - _TIDE_PEAK_HOUR) * np.pi / 6)
