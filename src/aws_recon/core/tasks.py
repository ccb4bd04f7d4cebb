"""The thin layer between Datasets and per-station Dask tasks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import dask
import dask.array
import numpy as np
import xarray as xr
from dask.delayed import Delayed

from aws_recon.core.blas import one_core
from aws_recon.core.metadata import attributes, split_name
from aws_recon.core.station import Place, places_of, station_from
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import COLUMNS, PREDICTORS
from aws_recon.errors import InputError, suggest

Breaks = Mapping[str, Sequence[Any]]  # station id -> dates
Layout = Mapping[str, Any]  # name of each array that a stage gives -> its dtype


@dataclass(frozen=True)
class Network:
    """What a stage builds its tasks from, whether the data is in memory or in a store."""

    places: Sequence[Place]
    timeline: Timeline
    columns: Mapping[str, np.dtype]  # the observed columns that every Station carries
    load: Callable[[str], Delayed]  # station id -> its Station; the same task at every call


def task(function: Callable[..., Any], *args: Any, **options: Any) -> Delayed:
    """`function(*args, **options)` as a Dask task that keeps to one core."""
    key = f"{getattr(function, '__name__', 'task').strip('_')}-{uuid4().hex}"
    packed = [_packed(argument) for argument in args]
    return dask.delayed(_on_one_core)(function, *packed, dask_key_name=key, **options)


def opaque(value: Any) -> Delayed:
    """An argument that Dask passes on whole, without searching or hashing it."""
    return dask.delayed(value, traverse=False)


def network_of(
    observations: xr.Dataset, predictors: xr.Dataset | None = None, breaks: Breaks | None = None
) -> Network:
    for cube in (observations,) if predictors is None else (observations, predictors):
        if not isinstance(cube, xr.Dataset):
            raise InputError(
                f"Pass an xarray Dataset with dimensions (station, time), not a "
                f'{type(cube).__name__}. For one variable, select it with a list: ds[["name"]].'
            )
    places, timeline = places_of(observations), Timeline.of(observations)
    names = [name for name in _along_both(observations) if split_name(name)[0] in COLUMNS]
    columns = {name: _floating(observations[name].dtype) for name in COLUMNS if name in names}
    if not columns:
        raise InputError(
            "The Dataset has no known variable with dimensions (station, time). "
            f"Name them from: {', '.join(COLUMNS)}."
        )
    measured = _rows(observations, names, columns)
    modelled: list[dict[str, Any]] = [{} for _ in places]
    if predictors is not None:
        aligned = _aligned(predictors, observations)
        modelled = _rows(aligned, _along_both(aligned), {})
    dates = _break_dates(breaks or {}, [place.id for place in places])
    shared = opaque(timeline)
    loads = {
        place.id: dask.delayed(station_from)(
            opaque(place), shared, measured[row], modelled[row], dates.get(place.id, [])
        )
        for row, place in enumerate(places)
    }
    return Network(places, timeline, columns, loads.__getitem__)


def gather(
    results: Mapping[str, Delayed],
    layout: Layout,
    observations: xr.Dataset,
    predictors: xr.Dataset | None = None,
    realizations: int = 0,
) -> xr.Dataset:
    """`observations` with each station's resulting arrays in it. Lazy if either input is."""
    rows: list[Any] = [results[place.id] for place in places_of(observations)]
    lazy = any(dask.is_dask_collection(cube) for cube in (observations, predictors))
    computed = () if lazy else dask.compute(*rows)
    steps = observations.sizes["time"]
    arrays = {}
    for name, dtype in layout.items():
        drawn = split_name(name)[1] == "realizations"
        shape = (realizations, steps) if drawn else (steps,)
        data = (
            dask.array.stack([dask.array.from_delayed(row[name], shape, dtype) for row in rows], -2)
            if lazy
            else np.stack([row[name] for row in computed], -2).astype(dtype, copy=False)
        )
        given = observations[name].attrs if name in COLUMNS and name in observations else {}
        dims = ("realization", "station", "time") if drawn else ("station", "time")
        arrays[name] = (dims, data, attributes(name) | given)
    stale = [name for name in observations.data_vars if "realization" in observations[name].dims]
    return observations.drop_vars(stale).assign(arrays)


def _break_dates(breaks: Breaks, ids: list[str]) -> dict[str, list[np.datetime64]]:
    try:
        dates: dict[str, list[np.datetime64]] = {
            str(station): [np.datetime64(date, "ns") for date in np.atleast_1d(given)]
            for station, given in breaks.items()
        }
    except (AttributeError, ValueError):
        raise InputError('Write breaks as in {"LOME": ["2021-06-01"]}.') from None
    for station in dates:
        if station not in ids:
            raise InputError(f"breaks: there is no station {station!r}. {suggest(station, ids)}")
    return dates


def _packed(argument: Any) -> Any:
    """Dask walks the whole graph behind each task in a list, but not behind a plain argument."""
    if isinstance(argument, list) and argument and isinstance(argument[0], Delayed):
        return dask.delayed(_listed)(*argument)
    return argument


def _listed(*items: Any) -> list[Any]:
    return list(items)


def _along_both(cube: xr.Dataset) -> list[str]:
    return [str(name) for name in cube.data_vars if set(cube[name].dims) == {"station", "time"}]


def _floating(dtype: np.dtype) -> np.dtype:
    return dtype if dtype in (np.float32, np.float64) else np.dtype(np.float64)


def _rows(cube: xr.Dataset, names: list[str], dtypes: Layout) -> list[dict[str, Any]]:
    """Each station's arrays, as arguments of a task."""
    rows: list[dict[str, Any]] = [{} for _ in range(cube.sizes["station"])]
    for name in names:
        data = cube[name].transpose("station", "time").data
        data = data.astype(dtypes.get(name, data.dtype), copy=False)
        if dask.is_dask_collection(data):
            blocks = data.rechunk((1, -1)).to_delayed(optimize_graph=False)
            series = [block[0] for block in blocks.ravel()]
        else:
            series = [opaque(np.ascontiguousarray(row)) for row in data]
        for row, one in zip(rows, series, strict=True):
            row[name] = one
    return rows


def _aligned(predictors: xr.Dataset, observations: xr.Dataset) -> xr.Dataset:
    """Predictors on the stations and times of the observations, NaN where they have none."""
    names = [name for name in _along_both(predictors) if name in PREDICTORS]
    if not names:
        raise InputError(
            "The predictors have no known variable with dimensions (station, time). "
            f"Name them from: {', '.join(PREDICTORS)}."
        )
    modelled, observed = Timeline.of(predictors), Timeline.of(observations)
    if modelled.step != observed.step:
        raise InputError(
            "One of the observations and the predictors is hourly, the other daily. "
            "Give both the same step."
        )
    ids = [str(station) for station in observations.station.values]
    known = [str(station) for station in predictors.station.values]
    if not set(ids) & set(known) or not np.isin(modelled.stamps, observed.stamps).any():
        raise InputError(
            "The predictors share no station or no time with the observations. "
            "Give them the same station ids, and stamps in UTC."
        )
    bare = predictors[names].reset_coords(drop=True)
    named = bare.assign_coords(station=known, time=modelled.stamps)
    return named.reindex(station=ids, time=observed.stamps)


def _on_one_core(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    with one_core():
        return function(*args, **options)
