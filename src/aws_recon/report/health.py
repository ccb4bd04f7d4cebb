"""The state of each sensor at the end of the record, for whoever must go and repair it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Source, is_among
from aws_recon.core.solar import sun_over
from aws_recon.core.station import Arrays, Place
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import BATTERY, Variables

Row = dict[str, Any]
RECENT_DAYS = 28
POWER = "power"  # stands for a variable, in the row about the station's supply
FIELDS = ("station", "variable", "state", "since", "reason", "last_reading", "recent_share")
_SILENT_DAYS = 3  # stations are not all downloaded on one day
_SILENT_DAYS_BY_HAND = 7  # nor their daily sheets sent in
_PATCHY = 0.8  # of the recent steps with a reading
_LOST_HOURS, _MOST_OF_DAY = 2, 0.6  # of a night, and the share logged of the day around it
_NIGHTS_OVER_DAYS = 2.5  # the shares that are lost of each, over a spell
_FEWEST_NIGHTS, _LONGEST_RESPITE = 5, 14  # days; a sunny fortnight charges a weak battery
_HIGH_SUN = 0.3  # sine of its elevation, from which a solar panel runs a logger
_TWELVE_VOLT, _DISCHARGED = (10.0, 15.0), 11.5  # a lead-acid battery's median, and its empty level


def sensor_states(
    arrays: Mapping[str, Arrays],
    variables: Variables,
    timeline: Timeline,
    nights: list[tuple[int, int]],
    episodes: Sequence[Row],
) -> list[Row]:
    """A row for each column of `arrays`, and one for the power if it seems to fail.

    `since` and `last_reading` are steps. `nights` are the `lost_nights`, and `episodes` are as a
    digest lists them.
    """
    read = {column: _read(own, column, variables[column]) for column, own in arrays.items()}
    rows = [
        {"variable": column}
        | _state(steps, timeline, [one for one in episodes if one["column"] == column])
        for column, steps in read.items()
    ]
    recent = len(timeline) - RECENT_DAYS * timeline.steps_per_day
    spells = {
        "logs by day, but loses its nights": nights,
        "the battery falls below 11.5 V": _low_voltage(arrays, timeline),
    }
    for reason, found in spells.items():
        if found and found[-1][1] > recent:
            flat = {"state": "flat battery", "since": found[-1][0], "reason": reason}
            return [*rows, {"variable": POWER} | flat]
    return rows


def lost_nights(
    arrays: Mapping[str, Arrays], variables: Variables, timeline: Timeline, place: Place
) -> list[tuple[int, int]]:
    """Spells, as first step and stop, in which a station logs by day but often not by night."""
    # Some loggers leave radiation blank at night, and a vane in its calms.
    steady = [
        np.isfinite(own.get(f"{column}_observed", own[column]))
        for column, own in arrays.items()
        if not (variables[column].follows_sun or variables[column].circular)
    ]
    if timeline.daily or not steady:
        return []
    sun, logging = sun_over(timeline, place.latitude, place.longitude), np.any(steady, axis=0)
    # Days from one afternoon to the next, so that each holds a whole night with sun on both sides.
    day = timeline.steps_per_day
    days = (np.arange(len(timeline)) + day - 1 - int(np.argmax(sun.height[:day]))) // day
    high = sun.height > _HIGH_SUN
    by_day = np.bincount(days, high & logging) / np.maximum(np.bincount(days, high), 1)
    lost = np.bincount(days, sun.dark & ~logging) * 24 / day  # hours
    spells = _spells(days, (lost >= _LOST_HOURS) & (by_day >= _MOST_OF_DAY))
    return [  # a modem that drops rows at any hour is no flat battery
        (start, stop)
        for start, stop in spells
        if (down := ~logging[start:stop])[sun.dark[start:stop]].mean()
        > _NIGHTS_OVER_DAYS * down[high[start:stop]].mean()
    ]


def health_table(digests: Iterable[Mapping[str, Any]], timeline: Timeline) -> pd.DataFrame:
    """The contents of sensors.csv."""
    rows = [{"station": digest["id"]} | row for digest in digests for row in digest["sensors"]]
    table = pd.DataFrame(rows, columns=FIELDS)
    for name in ("since", "last_reading"):
        table[name] = pd.Series(timeline.stamps).reindex(table[name]).to_numpy()
    return table


def _read(arrays: Arrays, column: str, variable: Variable) -> np.ndarray:
    """1 where the sensor gave a reading, 0 where it did not, NaN where none was due."""
    read = np.isfinite(arrays.get(f"{column}_observed", arrays[column]))
    excused = is_among(arrays.get(f"{column}_source", np.zeros(1)), (Source.NIGHT, Source.CALM))
    return np.where(excused & ~read, np.nan, read)


def _state(read: np.ndarray, timeline: Timeline, episodes: Sequence[Row]) -> Row:
    day, readings = timeline.steps_per_day, np.flatnonzero(read == 1)
    if not len(readings):
        return {"state": "no readings"}
    last, recent = int(readings[-1]), read[-RECENT_DAYS * day :]
    share = float(np.nansum(recent) / max(np.isfinite(recent).sum(), 1))
    row = {"last_reading": last, "recent_share": round(share, 3)}
    patience = (_SILENT_DAYS_BY_HAND if timeline.daily else _SILENT_DAYS) * day
    if (read[last:] == 0).sum() > patience:
        return row | {"state": "silent", "since": last + 1}
    current = [
        one
        for one in episodes
        if one["stop"] > last - patience and one["steps"] >= max(day, _SILENT_DAYS)
        if not one["routine"] or one["test"] == "excluded"
    ]
    if current:
        worst = max(current, key=lambda one: (one["verdict"] == "rejected", one["steps"]))
        state = "faulty" if worst["verdict"] == "rejected" else "suspect"
        return row | {"state": state, "since": worst["start"], "reason": worst["reason"]}
    return row | {"state": "working" if share >= _PATCHY else "patchy"}


def _low_voltage(arrays: Mapping[str, Arrays], timeline: Timeline) -> list[tuple[int, int]]:
    column = next((one for one in BATTERY.columns if one in arrays), None)
    if column is None or np.isnan(volts := arrays[column][column]).all():
        return []
    if not _TWELVE_VOLT[0] < np.nanmedian(volts) < _TWELVE_VOLT[1]:
        return []
    days = np.arange(len(timeline)) // timeline.steps_per_day
    return _spells(days, np.bincount(days, volts < _DISCHARGED) > 0)


def _spells(days: np.ndarray, marked: np.ndarray) -> list[tuple[int, int]]:
    """`days` numbers each step's day, and `marked` says which days show the sign."""
    found = np.flatnonzero(marked)
    groups = np.split(found, np.flatnonzero(np.diff(found) > _LONGEST_RESPITE) + 1)
    return [
        (int(np.searchsorted(days, group[0])), int(np.searchsorted(days, group[-1], "right")))
        for group in groups
        if len(group) >= _FEWEST_NIGHTS
    ]
