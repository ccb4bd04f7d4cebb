"""What a station's calendar and predictors alone lead one to expect at each step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from aws_recon.core.regressors import daily_cycle, predictor_series, seasons
from aws_recon.core.ridge import standardised
from aws_recon.core.series import shifted, zeroed
from aws_recon.core.station import Arrays, Station
from aws_recon.core.variables import USUAL_PREDICTORS
from aws_recon.qc.robust import levels_of, robust_fit, spread

FEWEST_STEPS = 60  # to fit anything but a level
_COVERED = 0.3  # the share of a sensor's steps that a usual predictor needs to be used
_WELL_COVERED = 0.9  # likewise a further one
_WORTH_SHARPENING = 0.95  # the most that those may leave of the anomalies
_RIDGE_PENALTY = 0.003  # for each step
_seasons = lru_cache(1)(seasons)  # a network's stations share their timeline


@dataclass(frozen=True, eq=False)
class Background:
    """A regression of each sensor on the hour, the season, the sun and the predictors."""

    station: Station
    cuts: Sequence[int]  # the steps at which the level may change

    def of(self, column: str, values: np.ndarray) -> np.ndarray:
        """A row with the predictors, then, for their holes, one with the calendar alone."""
        known, expected = np.isfinite(values), np.full((2, len(values)), np.nan, np.float32)
        count, usual, further = np.count_nonzero(known), list[int](), list[int]()
        for row, (name, there) in enumerate(self._there.items()):
            is_further = name in self.station.predictors and name not in USUAL_PREDICTORS
            if np.count_nonzero(there & known) > count * (
                _WELL_COVERED if is_further else _COVERED
            ):
                (further if is_further else usual).append(row)
        if usual or further:
            same = [r for r in usual if self._names[r] == self.station.variables[column].name]
            changes = [self._changes(row) for row in same]
            expected[0] = self._against(values, usual, changes)
            if further:
                sharper = self._against(values, usual + further, changes)
                expected[0] += _sharpening(values - expected[0], values - sharper)
        if count < FEWEST_STEPS:
            expected[1] = levels_of(values, self.cuts)
        elif (np.isnan(expected[0]) & known).any():
            expected[1] = self._fit([], values)
        return expected

    def _against(self, values: np.ndarray, rows: list[int], more: list[np.ndarray]) -> np.ndarray:
        there = np.ones(len(values), bool)
        for row in rows:
            there &= self._there[self._names[row]]
        usable = np.where(there, values, np.nan)
        if np.isfinite(usable).sum() < max(FEWEST_STEPS, 10 * self.station.timeline.steps_per_day):
            return np.full_like(values, np.nan)
        return np.where(there, self._fit([self._weather[rows], *more], usable), np.nan)

    def _fit(self, weather: list[np.ndarray], values: np.ndarray) -> np.ndarray:
        day = self.station.timeline.steps_per_day
        return robust_fit([*self._calendar, *weather], values, day, _RIDGE_PENALTY, self.cuts)

    def _changes(self, row: int) -> np.ndarray:
        """Of the sensor's own predictor to the steps around, as a site may lead or lag it."""
        series = self._modelled[self._names[row]]
        return standardised(zeroed(np.array([shifted(series, lag) for lag in (-1, 1, 3)]) - series))

    @cached_property
    def _calendar(self) -> list[np.ndarray]:
        return [daily_cycle(self.station), _seasons(self.station.timeline)]

    @cached_property
    def _modelled(self) -> Arrays:
        return predictor_series(self.station)

    @cached_property
    def _names(self) -> list[str]:
        return list(self._modelled)

    @cached_property
    def _there(self) -> Arrays:
        return {name: np.isfinite(row) for name, row in self._modelled.items()}

    @cached_property
    def _weather(self) -> np.ndarray:
        return standardised(np.array(list(self._modelled.values())))


def _sharpening(usual: np.ndarray, further: np.ndarray) -> np.ndarray:
    """What the further predictors take from the anomalies, where they make them smaller.

    Those are unchecked, so a large anomaly is never larger than it is without them.
    """
    gain = spread(further) / spread(usual)
    if not gain < _WORTH_SHARPENING:
        return np.zeros_like(usual)
    doubtful = (np.abs(further) > 4 * spread(further)) & (np.abs(usual) < np.abs(further))
    return zeroed(usual - np.where(doubtful | np.isnan(further), gain * usual, further))
