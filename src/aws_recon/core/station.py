"""One station's record as plain arrays: the unit that the science works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import xarray as xr

from aws_recon.core.flags import MEASURED, is_among
from aws_recon.core.predictors import in_order
from aws_recon.core.solar import Sun, sun_over
from aws_recon.core.timeline import DAY, HOUR, Timeline
from aws_recon.core.variables import BUILT_IN, Variables
from aws_recon.errors import InputError

Arrays = dict[str, np.ndarray]  # by name, each along time
EARTH_RADIUS_KM = 6371.0


@dataclass(frozen=True)
class Place:
    id: str
    latitude: float
    longitude: float
    elevation: float = float("nan")


@dataclass(frozen=True, eq=False)
class Station:
    """Its arrays are shared between tasks, so nothing may write to them."""

    place: Place
    timeline: Timeline
    values: Arrays  # observations by column, NaN where there is none
    predictors: Arrays = field(default_factory=dict)
    breaks: tuple[np.datetime64, ...] = ()  # moves and changes of sensor
    companions: Arrays = field(default_factory=dict)  # such as air_temperature_screened
    variables: Variables = BUILT_IN  # the entry of each column
    # By predictor, the first stamp at which it is made another way.
    predictor_breaks: Mapping[str, np.datetime64] = field(default_factory=dict)

    @cached_property
    def sun(self) -> Sun:
        return sun_over(self.timeline, self.place.latitude, self.place.longitude)

    def ceiling(self, column: str) -> np.ndarray:
        """The most that the sun allows at each step, of a column that follows it."""
        variable = self.variables[column]
        if variable.accumulates:
            return self.sun.sunshine
        # Of all steps but hours and days, a value may be little more than an instant.
        brief = variable.aggregation_of(column) == "max" or self.timeline.step not in (HOUR, DAY)
        return self.sun.ceiling(peak=brief)

    def variability(self, column: str) -> float:
        """A usual standard deviation: that of the entry, or else of the station's own record."""
        return self.variables[column].variability or float(np.nanstd(self.values[column]))


def observed_only(arrays: Arrays, variables: Variables) -> Arrays:
    """The columns among `arrays`, without any value that a source flag marks as not observed."""
    return {
        column: (
            np.where(is_among(arrays[f"{column}_source"], MEASURED), arrays[column], np.nan)
            if f"{column}_source" in arrays
            else arrays[column]
        )
        for column in variables.among(arrays)
    }


def station_from(
    place: Place,
    timeline: Timeline,
    arrays: Arrays,
    predictors: Arrays,
    breaks: Sequence[np.datetime64],
    variables: Variables,
    predictor_breaks: Mapping[str, np.datetime64],
) -> Station:
    """From one station's row of each array of a cube. Predictors that it lacks are left out."""
    return Station(
        place,
        timeline,
        observed_only(arrays, variables),
        {
            name: predictors[name]
            for name in sorted(predictors, key=in_order)
            if np.isfinite(predictors[name]).any()
        },
        tuple(sorted(breaks)),
        {name: array for name, array in arrays.items() if name not in variables},
        variables,
        predictor_breaks,
    )


def places_of(cube: xr.Dataset) -> list[Place]:
    for name in ("station", "latitude", "longitude"):
        if name not in cube.variables or cube[name].dims != ("station",):
            raise InputError(
                f"The Dataset needs `{name}` along a `station` dimension. "
                "For one station, select it with a list: ds.sel(station=[id])."
            )
    ids = [str(station) for station in cube.station.values]
    if not ids:
        raise InputError("The Dataset has no station. Check how it was selected.")
    if len(set(ids)) < len(ids):
        twice = next(station for station in ids if ids.count(station) > 1)
        raise InputError(f"Station {twice!r} appears twice. Give each station its own id.")
    heights = cube.elevation.values if "elevation" in cube.variables else np.full(len(ids), np.nan)
    places = [
        Place(station, float(latitude), float(longitude), float(height))
        for station, latitude, longitude, height in zip(
            ids, cube.latitude.values, cube.longitude.values, heights, strict=True
        )
    ]
    for place in places:
        if not (abs(place.latitude) <= 90 and abs(place.longitude) <= 360):
            raise InputError(
                f"Station {place.id!r} needs a latitude and a longitude in decimal degrees, "
                f"but has {place.latitude} and {place.longitude}."
            )
    return places


def unit_vectors(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Points on the unit sphere, where the straight line ranks distances as the great circle."""
    north, east = np.deg2rad(latitude), np.deg2rad(longitude)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], -1)


def distance_km(one: Place, other: Place) -> float:
    ends = unit_vectors(
        np.array([one.latitude, other.latitude]), np.array([one.longitude, other.longitude])
    )
    return float(2 * EARTH_RADIUS_KM * np.arcsin(min(np.linalg.norm(ends[0] - ends[1]) / 2, 1.0)))


def nearest(
    places: Sequence[Place], count: int, among: Sequence[Place] = ()
) -> dict[str, list[str]]:
    """Each station's closest `count` others, closest first, whatever the order of `places`.

    They are chosen `among` those, or else among the `places` themselves.
    """
    from scipy.spatial import KDTree

    def points(some: Sequence[Place]) -> np.ndarray:
        return unit_vectors(*np.array([(one.latitude, one.longitude) for one in some]).T)

    asking, others = (sorted(some, key=lambda one: one.id) for some in (places, among or places))
    ranks = list(range(1, min(count + 1, len(others)) + 1))
    _, found = KDTree(points(others)).query(points(asking), ranks)
    return {
        place.id: [others[other].id for other in row if others[other].id != place.id][:count]
        for place, row in zip(asking, found, strict=True)
    }
