"""The reference series of a station: its own climate, its predictors and its neighbours."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from aws_recon.core.predictors import products_of
from aws_recon.core.regressors import predictor_series
from aws_recon.core.station import Arrays, Station, distance_km
from aws_recon.core.variables import RAIN
from aws_recon.qc.baseline import FEWEST_DAYS, Reference
from aws_recon.qc.buddy import Buddy
from aws_recon.qc.differences import Compare, DailyWeather, daily_references
from aws_recon.qc.homogeneity import Comparison
from aws_recon.qc.rainfall import RainReference, rain_reference
from aws_recon.qc.robust import (
    daily_total,
    spread,
    thinned,
    weighted_median,
)
from aws_recon.qc.thresholds import least_offset

Result = TypeVar("Result")
FARTHEST = 500.0  # km; a station beyond it has other weather, and can only mislead
ENOUGH = 4  # witnesses of one step
NEEDED = 0.2  # of a further one's steps, which must have fewer
LEAST_FACTOR = 1.3  # by which a proportional sensor must be off to matter


@dataclass(frozen=True, eq=False)
class References:
    """One station beside its neighbours. Each comparison is made once, when it is first needed."""

    station: Station
    own: Buddy
    neighbours: Sequence[Buddy]
    _done: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, work: Callable[[], Result]) -> Result:
        if key not in self._done:
            self._done[key] = work()
        result: Result = self._done[key]
        return result

    @cached_property
    def modelled(self) -> Arrays:
        return predictor_series(self.station)

    def buddies(self, column: str) -> list[Buddy]:
        """The `witnesses` that know of single steps."""
        return [one for one in self.witnesses(column) if one.step != "coarser"]

    def witnesses(self, column: str) -> list[Buddy]:
        """The neighbours that measure `column`. A battery says nothing about another one."""
        if not self.station.variables[column].weather or column not in self.own.values:
            return []
        return self.once(("witnesses", column), lambda: self._witnesses(column))

    def by_step(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """The part of each anomaly that the neighbours do not share, and its usual size."""
        return self.once(("by step", column), lambda: self._by_step(column))

    def by_day(self, column: str, least: float | None = None) -> Comparison:
        """Daily differences from every reference series; for a factor, the logs of ratios."""
        least = least or self.least_error(column)
        return self.once((column, least), lambda: Comparison.of(self.daily(column), least))

    def daily(self, column: str, compare: Compare | None = None) -> list[Reference]:
        witnesses, least = self.witnesses(column), self.least_error(column)
        weather = self.once(
            "weather", lambda: DailyWeather.of(self.modelled, self.station.timeline)
        )
        return daily_references(
            self.station, column, self.own, witnesses, self.modelled, weather, least, compare
        )

    def least_error(self, column: str) -> float:
        """The smallest lasting error that matters, in the units of `by_day`."""
        variable = self.station.variables[column]
        if variable.thresholds.proportional:
            return float(np.log(LEAST_FACTOR))
        return least_offset(variable, self.own.values[column])

    def rain(self, column: str) -> list[RainReference]:
        """The daily totals of each neighbour and each predictor, with their skill at this gauge."""
        return self.once(("rain", column), lambda: self._rain(column))

    def _witnesses(self, column: str) -> list[Buddy]:
        """The nearest, and those further away that fill their gaps. Patchy rain needs them all."""
        found, heard = [], np.zeros(len(self.station.timeline), np.int8)
        running = np.isfinite(self.own.values[column])
        patchy = self.station.variables[column].intermittent
        for one in self.neighbours:
            if column not in one.values or distance_km(self.own.place, one.place) > FARTHEST:
                continue
            known = np.isfinite(one.values[column]) & running
            needed = np.count_nonzero(known & (heard < ENOUGH)) >= NEEDED * np.count_nonzero(known)
            if patchy or needed or one.step != "same":
                found.append(one.as_witness(column, self.own))
                heard += known & (one.step == "same")
        return found

    def _by_step(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        own, day = self.own.anomalies[column], self.station.timeline.steps_per_day
        pairs = [list(own)]
        for buddy in self.buddies(column):
            theirs = buddy.anomalies[column]
            pairs.append(
                [_unshared(mine, other, day) for mine, other in zip(own, theirs, strict=True)]
            )
        errors, noises = zip(*map(_most_exact, pairs), strict=True)
        return weighted_median(np.array(errors), np.array(noises))

    def _rain(self, column: str) -> list[RainReference]:
        timeline, place = self.station.timeline, self.station.place
        own = daily_total(self.own.values[column], timeline)
        found = [
            rain_reference(own, daily_total(buddy.values[column], timeline), place, buddy.place)
            for buddy in self.witnesses(column)
        ]
        return found + [
            rain_reference(own, daily_total(self.station.predictors[name], timeline), place, None)
            for name in products_of(RAIN, self.station.predictors)
        ]


def _unshared(mine: np.ndarray, theirs: np.ndarray, day: int) -> np.ndarray:
    """What is left of one station's anomalies after a regression on another's."""
    shared = np.isfinite(mine) & np.isfinite(theirs)
    if shared.sum() < FEWEST_DAYS * day:
        return np.full_like(mine, np.nan)
    steps = thinned(np.flatnonzero(shared))
    own, other = mine[steps], theirs[steps]
    usual = (np.abs(own) <= 4 * spread(own)) & (np.abs(other) <= 4 * spread(other))
    return mine - theirs * (own[usual] @ other[usual] / (other[usual] @ other[usual] + 1e-6))


def _most_exact(errors: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """At each step, the error from the least noisy of the series that have one, and that noise."""
    best, noise = errors[0], np.full_like(errors[0], spread(errors[0]))
    for error in errors[1:]:
        if np.isfinite(usual := spread(error)):
            better = np.isfinite(error) & (np.isnan(best) | (usual < noise))
            best, noise = np.where(better, error, best), np.where(better, usual, noise)
    return best, noise
