"""What a station works out alone, and hands to its neighbours: its values and anomalies."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from aws_recon.core.station import Arrays, Place, Station
from aws_recon.core.timeline import Timeline
from aws_recon.qc.background import Background
from aws_recon.qc.jumps import ECHO, Jumps
from aws_recon.qc.robust import daily_cycle_of

FRONT_STEPS = 6  # within which one front reaches two neighbours
WITH_MEAN = 0.9  # the share of an extreme's steps at which its mean must have been measured too


@dataclass(frozen=True, eq=False)
class Buddy:
    """What a station tells its neighbours, for their buddy checks."""

    place: Place
    values: Arrays  # those that passed the tests which need no other station
    # For each column, a row against the predictors, then, for their holes, against the calendar.
    anomalies: Arrays
    cuts: list[int]  # the steps at which the station was moved or given a new sensor
    # Its own step. A coarser station knows only of whole days, and has no anomalies.
    step: Literal["same", "finer", "coarser"] = "same"
    # For each column, the steps between a sharp jump and the same jump back, and its size.
    shifts: dict[str, list[tuple[slice, float]]] = field(default_factory=dict)

    @classmethod
    def of(cls, station: Station, passed: Arrays) -> "Buddy":
        values = {c: v.astype(np.float32) for c, v in passed.items() if np.isfinite(v).any()}
        breaks = np.array(station.breaks, "datetime64[ns]")
        cuts = np.searchsorted(station.timeline.stamps, breaks).tolist()
        background, anomalies = Background(station, cuts), {}
        for variable in station.variables.entries.values():
            expected: Arrays = {}
            for column in (c for c in variable.columns if c in values and variable.continuous):
                if variable.name in expected and follows_mean(station, column):
                    beyond = values[column] - values[variable.name]
                    usual = expected[variable.name] + daily_cycle_of(beyond, station.timeline)
                else:
                    usual = expected[column] = background.of(column, values[column])
                anomalies[column] = values[column] - usual
        buddy = cls(station.place, values, anomalies, cuts)
        for column in station.variables.leading(anomalies):
            if least := station.variables[column].thresholds.offset:
                jumps = Jumps(buddy.anomaly(column), station.timeline.steps_per_day)
                buddy.shifts[column] = list(jumps.shifts(least))
        return buddy

    def cut_days(self, timeline: Timeline) -> list[int]:
        return [round(cut / timeline.steps_per_day) for cut in self.cuts]

    def anomaly(self, column: str) -> np.ndarray:
        """At each step, from the station's own climate and predictors alone."""
        rows = self.anomalies[column]
        return np.where(np.isnan(rows[0]), rows[1], rows[0])

    def as_witness(self, column: str, other: "Buddy") -> "Buddy":
        """Without the spells into and out of which it jumped, while the `other` station did not.

        Such an offset would hide the same fault there, and look like more of an opposite one.
        """
        if not self.shifts.get(column) or column not in other.anomalies:
            return self
        values, anomalies = self.values[column].copy(), self.anomalies[column].copy()
        theirs = other.anomaly(column)
        for steps, size in self.shifts[column]:
            into, out = (_change(theirs, step) / size for step in (steps.start, steps.stop))
            if np.nansum([into, -out]) <= 2 * ECHO:
                values[steps] = anomalies[:, steps] = np.nan
        return replace(
            self,
            values=self.values | {column: values},
            anomalies=self.anomalies | {column: anomalies},
        )


def _change(anomaly: np.ndarray, step: int) -> float:
    """From the steps before `step` to those after, as a front reaches two stations hours apart."""
    before, after = anomaly[max(step - FRONT_STEPS, 0) : step], anomaly[step:][:FRONT_STEPS]
    if np.isnan(before).all() or np.isnan(after).all():
        return np.nan
    return float(np.nanmean(after) - np.nanmean(before))


def follows_mean(station: Station, column: str) -> bool:
    """A minimum or maximum whose mean was measured too, and tells better how the sensor is."""
    name = station.variables[column].name
    if column == name or name not in station.values:
        return False
    own, mean = np.isfinite(station.values[column]), np.isfinite(station.values[name])
    return bool(np.count_nonzero(own & mean) > WITH_MEAN * np.count_nonzero(own))
