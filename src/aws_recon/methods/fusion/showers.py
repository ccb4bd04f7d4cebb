"""An expected amount drizzles at every step, so it is gathered into rain days, and those into
showers. The total, and the expected numbers of rain days and of wet steps, are kept."""

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.variables import RAIN_DAY, WET
from aws_recon.methods.fusion.outlook import Outlook

_SPELL_DAYS = 30  # rain is moved within a spell of so many days, or of more if that is
_SPELL_RAIN_DAYS = 3  # what it takes to expect so many rain days
# What it costs to miss a ten-day total and a spell's total, if missing a day's costs 1.
_DEKAD_COST, _SPELL_COST = 0.25, 2.0
# Each rain day that is dropped costs accuracy, so the count errs a little on the wet side. Hours
# need less of that, as a user's day that ends at another hour than ours splits some showers.
_SPARE_DAYS, _SPARE_DAYS_OF_HOURS = 1.12, 1.03
_PEAKINGS = (0, 0.3, 0.6, 0.9, 1.2)  # the log of a day's heaviest shower over its lightest
_PEAK_SHARE = 0.8  # of the likely 99th percentile, which is enough
_GOLDEN = (5**0.5 - 1) / 2
_ROUNDING = 1e-3  # mm, which keeps a sum of float32 on its side of a threshold


def showers(
    expected: np.ndarray,
    days: np.ndarray,
    by_step: Outlook,
    by_day: Outlook,
    learned: Learned,
    daily_steps: bool = False,
) -> np.ndarray:
    """Amounts for the steps of gaps, from the expected ones and the number of each step's day.

    Peaks cost accuracy, so a day's showers are made only so unequal that the 99th percentile is
    nearly right.
    """
    dates, day = np.unique(days, return_inverse=True)
    daily = np.bincount(day, expected)
    spare = _SPARE_DAYS if daily_steps else _SPARE_DAYS_OF_HOURS
    chances = [by_day.chance(daily, threshold) * spare for threshold in (WET, RAIN_DAY)]
    totals = np.zeros(len(dates))
    for spell in _spells(chances[1], dates):
        totals[spell] = rain_days(
            daily[spell], dates[spell], *(one[spell].sum() for one in chances)
        )
    chance = by_step.chance(expected, WET)

    def peaking() -> float:
        evenly = np.arange(len(expected)) * _GOLDEN % 1  # levels in no step's favour
        likely = [by_step.at(expected)((evenly + shift) % 1) for shift in np.arange(8) / 8]
        wanted = _PEAK_SHARE * np.quantile(likely, 0.99)
        for one in _PEAKINGS[:-1]:
            if np.quantile(_placed(totals, expected, chance, day, one), 0.99) >= wanted:
                return one
        return _PEAKINGS[-1]

    return _placed(totals, expected, chance, day, float(learned("peaking", peaking)))


def rain_days(expected: np.ndarray, dates: np.ndarray, wet: float, rainy: float) -> np.ndarray:
    """The likeliest `wet` days get rain, and the likeliest `rainy` of them a millimetre or more.

    Those take over the rain of the days left dry, in the way that least spoils the totals of
    days, of ten days and of the whole spell, by least squares.
    """
    order = np.argsort(-expected, kind="stable")
    count = max(round(wet), int(expected.sum() >= RAIN_DAY))
    heavy, light = np.split(order[:count], [max(round(rainy), int(expected.sum() >= 2 * RAIN_DAY))])
    totals = np.zeros(len(expected))
    totals[heavy] = np.maximum(expected[heavy], RAIN_DAY + _ROUNDING)
    totals[light] = np.clip(expected[light], WET, RAIN_DAY - WET)
    if count:
        takers = heavy if len(heavy) else light
        apart = np.abs(dates[takers, None] - dates)
        cost = (apart == 0) + _DEKAD_COST * np.maximum(1 - apart / 10, 0) + _SPELL_COST
        added = np.linalg.solve(cost[:, takers], cost @ (expected - totals))
        totals[takers] = np.maximum(
            totals[takers] + added, np.minimum(totals[takers], RAIN_DAY + _ROUNDING)
        )
    return totals


def _spells(chance: np.ndarray, dates: np.ndarray) -> list[slice]:
    """Each is treated alone. A month of weak evidence has no likely day, and would else be dry."""
    rainy, starts = np.cumsum(chance), [0]
    while True:
        enough = np.searchsorted(rainy, rainy[starts[-1]] + _SPELL_RAIN_DAYS) + 1
        start = int(max(np.searchsorted(dates, dates[starts[-1]] + _SPELL_DAYS), enough))
        if start >= len(dates):
            return [slice(*ends) for ends in zip(starts, [*starts[1:], None], strict=True)]
        starts.append(start)


def _placed(
    totals: np.ndarray, expected: np.ndarray, chance: np.ndarray, day: np.ndarray, peaking: float
) -> np.ndarray:
    """Each day's total in its likeliest steps. Wet days share the wet steps of the dry ones."""
    likely = np.bincount(day, chance) * np.sqrt(totals / (np.bincount(day, expected) + 1e-12))
    likely *= chance.sum() / (likely.sum() + 1e-12)
    most = np.minimum(np.bincount(day), np.floor(totals / WET + 1e-6))
    count = np.minimum(np.maximum(np.round(likely), 1), most)
    order = np.lexsort([-expected, day])
    rank = np.empty(len(day), int)
    rank[order] = np.arange(len(day)) - np.searchsorted(day, day)
    wet = rank < count[day]
    shares = wet * (expected + 1e-12) * np.exp(-peaking * rank / np.maximum(count[day], 1))
    shares /= np.bincount(day, shares)[day] + 1e-300
    return wet * (WET + 1e-6 + np.maximum(totals - count * WET, 0)[day] * shares)
