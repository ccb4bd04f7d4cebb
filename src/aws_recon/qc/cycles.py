"""The timing of a sensor's daily cycle against the sun, a predictor or a neighbour."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aws_recon.core.entry import Variable
from aws_recon.core.series import moving_mean, shifted, trailing_mean, zeroed
from aws_recon.core.station import Station
from aws_recon.core.timeline import HOUR, Timeline
from aws_recon.core.variables import HUMIDITY, PRESSURE, RADIATION, TEMPERATURE
from aws_recon.qc.robust import daily_cycle_of, running_median

DAYLIGHT = (5.0, 25.0)  # W/m² from dark to light; even an overcast or shaded dawn passes both
FEWEST_DAYS = 3
LEADS = np.arange(-11, 13)  # hours by which the stamps may be ahead
WARMING_HOURS = 2.5  # the air follows the sun with this time constant
WEAKEST_SUN = 200.0  # W/m² between night and noon; less makes no daily cycle of temperature
TIDE_PEAK = 10.0  # local solar time of the semi-diurnal tide of pressure
SITE_LAG = 3  # hours by which a sound site's cycle may be off: lakes lag, and coasts lead
SAME_WEATHER, FEWEST_CHANGES = 0.15, 300  # a correlation of hours, which so many put beyond chance
GOOD_FIT = 0.45  # mean daily correlation of a cycle that is plain to see


@dataclass(frozen=True, eq=False)
class Cycle:
    """How well one sensor's hourly changes match the expected ones, for each lead and day."""

    fit: np.ndarray  # correlations; the row of lead 0 is the site's usual timing

    def vote(self, days: slice, lead: float) -> int:
        """1 if the stamps are `lead` hours ahead on those days, -1 if they are on time, else 0."""
        gain = (self.at(lead) - self.at(0))[days]
        known = np.isfinite(gain)
        if known.sum() < FEWEST_DAYS:
            return 0
        mean = gain[known].mean()
        plain = self.at(lead if mean > 0 else 0)[days][known].mean() >= GOOD_FIT / 2
        clear = abs(mean) >= max(2.5 * gain[known].std() / np.sqrt(known.sum()), 0.01)
        # A sound cycle may itself be an hour off, so it cannot deny so small an error.
        return int(np.sign(mean)) if plain and clear and (mean > 0 or abs(lead) >= 1.5) else 0

    def at(self, lead: float) -> np.ndarray:
        return self.fit[(round(lead) - LEADS[0]) % 24]


def daily_leads(fit: np.ndarray) -> np.ndarray:
    """The hours by which the cycle is late on each day that plainly has one."""
    lead, peak = best_leads(fit)
    return np.where(peak >= GOOD_FIT, wrapped(lead - 3) + 3, np.nan)  # so that 12 is not also -12


def best_leads(fit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the lead with the best fit, by the vertex of a parabola, and that fit."""
    best, columns = np.argmax(np.nan_to_num(fit), 0), np.arange(fit.shape[1])
    before, peak, after = (fit[(best + hours) % 24, columns] for hours in (-1, 0, 1))
    return LEADS[best] + (after - before) / (2 * (2 * peak - before - after) + 1e-9), peak


def wrapped(hours: np.ndarray | float) -> np.ndarray:
    return (np.asarray(hours) + 12) % 24 - 12


def solar_days(values: np.ndarray, midnight: int) -> np.ndarray:
    """One row for each solar day, with zeros before and after the record."""
    return np.pad(values, (-midnight, (midnight - len(values)) % 24)).reshape(-1, 24)


def daylight_lead(station: Station, midnight: int) -> np.ndarray:
    """Hours by which daylight comes late on each day. Whatever the clouds, its middle is noon."""
    radiation = station.values.get(RADIATION.name, np.full(len(station.timeline), np.nan))
    dark, light = DAYLIGHT
    lit, due = (
        solar_days(np.clip((series - dark) / (light - dark), 0, 1), midnight)
        for series in (zeroed(radiation), 0.3 * station.sun.top_of_atmosphere)
    )
    hand = np.exp(2j * np.pi * np.arange(24) / 24)
    seen, expected = lit @ hand, due @ hand
    # Some loggers leave the night blank, so a whole day is known by its hours of light.
    whole = (np.abs(lit.sum(1) - due.sum(1)) <= 1.5) & (np.abs(expected) > 3)
    whole &= np.abs(seen) > 0.8 * np.abs(expected)
    whole &= (due.min(1) == 0) & (due.max(1) == 1)  # near a pole, a day may have no dusk
    # A station that sleeps until its panel is lit misses the dawn.
    asleep = solar_days(np.all([np.isnan(one) for one in station.values.values()], 0), midnight)
    whole &= ~((lit > 0) & (np.roll(asleep, 1, 1) | np.roll(asleep, -1, 1))).any(1)
    lead = np.where(whole, np.angle(seen * expected.conj()) * 24 / (2 * np.pi), np.nan)
    return running_median(lead, 5)


def cycles_of(
    station: Station, midnight: int, variables: list[Variable]
) -> Iterator[tuple[str, Cycle]]:
    """Each sensor against the predictor of its own, or else against what the sun brings about."""
    sun, predictors = station.sun.top_of_atmosphere, station.predictors
    sunny = np.ptp(solar_days(sun, midnight), axis=1) >= WEAKEST_SUN
    warmth = trailing_mean(sun, WARMING_HOURS + 1)
    hours = (station.timeline.middles[:12] - np.datetime64(0, "ns")) / HOUR
    tide = np.cos(2 * np.pi * (hours + station.place.longitude / 15 - TIDE_PEAK) / 12)
    tide = np.tile(tide, len(sun) // 12 + 1)[: len(sun)]
    for variable, by_sun in ((TEMPERATURE, warmth), (HUMIDITY, -warmth), (PRESSURE, tide)):
        values = station.values.get(variable.name)
        if variable not in variables or values is None or np.isnan(values).all():
            continue
        values = np.where(variable.possible(values), values, np.nan)
        modelled = predictors.get(variable.name)
        if modelled is not None and np.isfinite(modelled[np.isfinite(values)]).sum() > 0.8 * (
            np.isfinite(values).sum()
        ):
            fit = correlations(values, modelled, midnight)
        else:
            fit = np.where(sunny, correlations(values, by_sun, midnight), np.nan)
        site_lag = 1 if variable.is_a(PRESSURE) else SITE_LAG
        yield variable.name, Cycle(np.roll(fit, -_usual_lead(fit, site_lag), 0))


def correlations(values: np.ndarray, expected: np.ndarray, midnight: int) -> np.ndarray:
    """Of the changes over two hours, for each of `LEADS` (rows) on each day."""
    changes, due = (
        (shifted(one, -1) - shifted(one, 1)).astype(np.float32) for one in (values, expected)
    )
    seen, known = solar_days(zeroed(changes), midnight), solar_days(np.isfinite(changes), midnight)
    due = np.pad(solar_days(zeroed(due), midnight).ravel(), 12)

    def summed(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        moved = sliding_window_view(other, seen.size)[12 - LEADS[0] :: -1]
        return np.einsum("dh,ldh->ld", own, moved.reshape(len(LEADS), -1, 24))

    power = np.einsum("dh,dh->d", seen, seen) * (known.sum(1) >= 16)
    norm = np.sqrt(power * summed(known.astype(np.float32), due**2), dtype=float)
    return summed(seen, due) / np.where(norm > 0, norm, np.nan)


def weather_lead(values: np.ndarray, other: np.ndarray, timeline: Timeline) -> float:
    """Hours by which the same weather comes later in `values`. NaN unless one lead stands out."""
    pair = np.where(np.isfinite(values + other), [values, other], np.nan)
    pair = np.sqrt(np.abs(pair))  # so that no single downpour decides
    pair -= moving_mean(pair, 25)
    own, theirs = (zeroed(one - daily_cycle_of(one, timeline)) for one in pair)
    if np.count_nonzero(np.diff(values[np.isfinite(pair[0])])) < FEWEST_CHANGES or not theirs.any():
        return np.nan
    fit = np.array([own @ shifted(theirs, lead, 0) for lead in LEADS.tolist()])
    fit /= np.linalg.norm(own) * np.linalg.norm(theirs) + 1e-9
    return float(LEADS[fit.argmax()]) if fit.max() >= SAME_WEATHER else np.nan


def _usual_lead(fit: np.ndarray, site_lag: int) -> int:
    """The site's own lag, which is no error: the commonest of the small ones, if it has any."""
    clear = fit[:, np.isfinite(fit).all(0)]
    best = LEADS[np.argmax(clear, 0)][clear.max(0, initial=0) >= GOOD_FIT]
    counts = np.array([(best == lead).sum() for lead in LEADS])
    commonest = LEADS[np.argmax(np.convolve(counts, [1, 2, 1], "same") / (1 + np.abs(LEADS) / 3))]
    return int(commonest) if abs(commonest) <= site_lag else 0
