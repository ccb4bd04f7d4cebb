"""Predictors that are already by station."""

from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr

from aws_recon.catalog.model import Catalog
from aws_recon.core.entry import MISSING_MARKS
from aws_recon.core.predictors import (
    PROVISIONAL,
    breaks_in,
    is_free_name,
    predictor_entry,
    predictor_names,
    without_angles,
)
from aws_recon.core.screening import refuse_days_among_hours, refuse_near_predictors
from aws_recon.core.station import Place
from aws_recon.core.timeline import DAY, HOUR, MINUTE
from aws_recon.core.units import Unit, unit_of
from aws_recon.errors import InputError
from aws_recon.predictors.products import possible
from aws_recon.predictors.track import DAILY, HOURLY, Track
from aws_recon.readers.netcdf import open_cube

_NO_VALUE = [mark for mark in MISSING_MARKS if mark <= -999]


def stations_in(url: str) -> list[str]:
    with open_cube(url) as cube:
        _names(cube, url)
        return [str(station) for station in cube.station.values]


def own_tracks(url: str, catalog: Catalog, places: Sequence[Place]) -> Iterator[tuple[str, Track]]:
    """A station that the file lacks gets empty tracks, so that it is reported as a hole."""
    with open_cube(url) as cube:
        ends, minutes = _ends(cube, catalog, url)
        known = {str(station): row for row, station in enumerate(cube.station.values)}
        rows = {place.id: known[place.id] for place in places if place.id in known}
        part = cube.isel(station=list(rows.values()))
        arrays = {name: _values(part, name, 60 * minutes, url) for name in _names(cube, url)}
        try:
            stated = breaks_in({name: cube[name].attrs for name in arrays})
        except InputError as error:
            raise InputError(f"{url}: {error}") from None
        for name, values in without_angles(arrays).items():
            break_at = str(stated[name]) if name in stated else None
            if minutes != DAILY:
                held, where = ends[np.isfinite(values).any(0)], f"{url}: `{name}`"
                refuse_days_among_hours(name, held, where, "give them a file of their own")
            marks = np.zeros(values.shape, bool)
            if name + PROVISIONAL in part:
                marks = _rows(part, name + PROVISIONAL) == 1
            for station, series, provisional in zip(rows, values, marks, strict=True):
                yield station, Track(name, ends, series, provisional, minutes, break_at=break_at)
            nothing = Track(name, ends[:0], np.empty(0), np.empty(0, bool), minutes)
            yield from ((place.id, nothing) for place in places if place.id not in rows)


def _rows(cube: xr.Dataset, name: str) -> np.ndarray:
    """A series that is not by station, such as a climate index, serves all."""
    sizes = {axis: cube.sizes[axis] for axis in ("station", "time")}
    return cube[name].variable.set_dims(sizes).transpose(*sizes).values.astype(np.float64)


def _values(cube: xr.Dataset, name: str, seconds: int, url: str) -> np.ndarray:
    entry, values = (
        predictor_entry(name),
        _unit(cube, name, url).convert(_rows(cube, name), seconds),
    )
    if not entry.units:
        return np.where(entry.possible(values), values, np.nan)
    if np.isfinite(values).any():
        typical = np.nanmedian(values[np.isfinite(values)], keepdims=True)
        possible(typical, name, f"{url}: `{name}`", entry.units)
    return np.where(np.isin(values, _NO_VALUE), np.nan, values)


def _names(cube: xr.Dataset, url: str) -> list[str]:
    if not (names := predictor_names(cube)):
        raise InputError(f"{url} has no predictor with dimensions (station, time).")
    refuse_near_predictors(names)
    for name in names:
        if not is_free_name(name):
            raise InputError(f"{url}: a predictor cannot be called {name!r}. Rename it.")
        _unit(cube, name, url)
    return names


def _unit(cube: xr.Dataset, name: str, url: str) -> Unit:
    """A series of no known kind is taken as it is."""
    entry = predictor_entry(name)
    try:
        return unit_of(
            str(cube[name].attrs.get("units", entry.units)) if entry.units else "", entry
        )
    except InputError as error:
        raise InputError(f"{url}: {error}") from None


def _ends(cube: xr.Dataset, catalog: Catalog, url: str) -> tuple[np.ndarray, int]:
    """When each step ends, and its length in minutes."""
    stamps = cube.time.values.astype("datetime64[ns]")
    if (stamps != stamps.astype("datetime64[h]")).any():
        step = np.append(np.diff(np.unique(stamps)), HOUR).min()
        if (
            step >= HOUR
            or ((stamps - stamps.astype("datetime64[h]")) % step).any()
            or step % MINUTE
        ):
            raise InputError(
                f"{url} has stamps between whole hours, and no shorter step that they keep to. "
                "Give each value the stamp, in UTC, at which its step ends."
            )
        return stamps, int(step // MINUTE)
    dates = (stamps == stamps.astype("datetime64[D]")).all()
    if not len(stamps) or not dates or (len(stamps) == 1 and not catalog.day):
        return stamps, HOURLY
    if not catalog.day:
        bounded = "time_bnds" in cube.variables
        return cube.time_bnds.transpose("time", ...).values[
            :, 1
        ] if bounded else stamps + DAY, DAILY
    days = catalog.timeline(stamps.min(), stamps.max())
    ends = days.ends[(stamps - stamps.min()) // DAY]
    if "time_bnds" in cube.variables:
        stated = cube.time_bnds.transpose("time", ...).values[:, 1]
        if (stated != ends).any():
            theirs, ours = (one[stated != ends][0].astype("M8[m]") for one in (stated, ends))
            raise InputError(
                f"{url} has a day that ends at {theirs} UTC, where the catalog's `day` ends at "
                f"{ours}. Give hourly predictors, or daily ones for the same window."
            )
    return ends, DAILY
