"""A network as per-station Dask tasks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any
from uuid import uuid4

import dask
import numpy as np
from dask.delayed import Delayed

from aws_recon.core.blas import one_core
from aws_recon.core.station import Place, Station
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import BUILT_IN, Variables


@dataclass(frozen=True)
class Network:
    """What a stage builds its tasks from, whether the data is in memory or in a store."""

    places: Sequence[Place]
    timeline: Timeline
    columns: Mapping[str, np.dtype]  # the observed columns that every Station carries
    load: Callable[[str], Delayed]  # station id -> its Station; the same task at every call
    variables: Variables = BUILT_IN
    # A booster, a station id and a variable -> the trials of that search, for all its fits to share
    trials: Callable[[str, str, str], Delayed] | None = None
    others: Sequence["Network"] = ()  # of other steps or days, whose stations bear witness
    # By station, a task that gives the arrays of an earlier fit. It is then not fitted again.
    learned: Mapping[str, Delayed] = field(default_factory=dict)


def during(network: Network, steps: slice) -> Network:
    """The network for some of its time."""
    if len(timeline := network.timeline[steps]) == len(network.timeline):
        return network
    load = cache(lambda station: task(part_of, network.load(station), opaque(steps)))
    return replace(network, timeline=timeline, load=load)


def part_of(station: Station, steps: slice) -> Station:
    """Copies, so that the whole record need not stay in memory."""
    timeline = station.timeline[steps]
    values, predictors, companions = (
        {name: array[..., steps].copy() for name, array in arrays.items()}
        for arrays in (station.values, station.predictors, station.companions)
    )
    return replace(
        station,
        timeline=timeline,
        values=values,
        predictors={name: one for name, one in predictors.items() if np.isfinite(one).any()},
        breaks=tuple(one for one in station.breaks if timeline.starts[0] < one < timeline.ends[-1]),
        companions=companions,
    )


def task(function: Callable[..., Any], *args: Any, **options: Any) -> Delayed:
    """`function(*args, **options)` as a Dask task that keeps to one core."""
    key = f"{getattr(function, '__name__', 'task').strip('_')}-{uuid4().hex}"
    # Dask walks the whole graph behind each task in a list, but not behind a plain argument. And a
    # task that made the list would have to be stored and sent, with all that is in it.
    flat: list[Any] = []
    places: list[int | tuple[int, int]] = []
    for argument in args:
        if isinstance(argument, list) and argument and isinstance(argument[0], Delayed):
            places.append((len(flat), len(flat) + len(argument)))
            flat += argument
        else:
            places.append(len(flat))
            flat.append(argument)
    return dask.delayed(_on_one_core)(function, tuple(places), *flat, dask_key_name=key, **options)


def opaque(value: Any) -> Delayed:
    """An argument that Dask passes on whole, without searching or hashing it."""
    return dask.delayed(value, traverse=False)


def _on_one_core(
    function: Callable[..., Any],
    places: Sequence[int | tuple[int, int]],
    *flat: Any,
    **options: Any,
) -> Any:
    """`places` has the index of each argument in `flat`, or the range of a list's items."""
    args = [flat[at] if isinstance(at, int) else list(flat[slice(*at)]) for at in places]
    with one_core():
        return function(*args, **options)
