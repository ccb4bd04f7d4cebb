"""One export for subnetworks of different steps, where their periods are the same."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import xarray as xr

from aws_recon.catalog.day import Day
from aws_recon.catalog.subnetworks import MAIN
from aws_recon.core.timeline import Timeline
from aws_recon.export.discovery import catalog_of
from aws_recon.export.periods import Empty
from aws_recon.export.selection import Selection
from aws_recon.export.windows import OF_THE_CLOCK, UTC_DAY, cuts_a_step


def selections_for(
    records: Mapping[str, xr.Dataset], step: str, day: Day | None = None, **options: Any
) -> dict[str, Selection]:
    """For the main record, and for each other that has periods of this `step`.

    Without a chosen `day`, loggers take that of the manual stations, so that they compare.
    """
    timelines = {name: Timeline.of(record) for name, record in records.items()}
    days = (catalog_of(one).get("day") for one in records.values())
    usual = next((Day.model_validate(one) for one in days if one), UTC_DAY)
    selections = {}
    for name, record in records.items():
        timeline = timelines[name]
        select = partial(Selection, record, step, **options)
        fitting = next(one for one in (usual, UTC_DAY) if not cuts_a_step(one, timeline))
        if name == MAIN:
            selections[name] = select(day=day, usual_day=fitting)
        elif step in OF_THE_CLOCK:
            if not OF_THE_CLOCK[step] % timeline.step:
                own = step == timeline.step_name  # which has no shares of fills to limit
                selections[name] = select(max_filled=1) if own else select()
        else:
            chosen = day if day and not timeline.daily and not cuts_a_step(day, timeline) else None
            selections[name] = select(day=chosen, usual_day=fitting, as_periods=True)
    return selections


def with_the_same_periods(selections: Mapping[str, Selection]) -> list[list[str]]:
    """The names in groups, the main one first."""
    groups: dict[Any, list[str]] = {}
    dates = selections[MAIN].windows.record.stamps[[0, -1]].astype("M8[D]")
    for name, one in selections.items():
        day = None if one.unchanged or one.step in OF_THE_CLOCK else one.windows.day
        groups.setdefault(day.ends_of(np.arange(*dates)).tobytes() if day else name, []).append(
            name
        )
    return list(groups.values())


def joined(
    selections: Sequence[Selection], exports: Sequence[Iterable[xr.Dataset]]
) -> tuple[Selection, Iterable[xr.Dataset]]:
    """Every station gets all periods and all arrays, which are empty where it has none."""
    if len(selections) == 1:
        return selections[0], exports[0]
    whole, frames = copy(selections[0]), [one.frame for one in selections]
    whole.remarks = [
        f"{', '.join(map(str, one.frame.station.values))}: measured in steps of "
        f"{one.windows.record.step_name}."
        for one in selections[1:]
    ]
    whole.columns = {name: one.columns[name] for one in selections[::-1] for name in one.columns}
    whole.units = {name: units for one in selections for name, units in one.units.items()}
    stamps = np.concatenate([one.time.values for one in frames])
    stamps, first = np.unique(stamps, return_index=True)
    bounds = np.concatenate([one.time_bnds.values for one in frames])[first]
    places = [one.drop_dims("time") for one in frames]
    labels = {name for one in places for name in one.coords if one[name].dtype.kind in "OUT"}
    places = [
        one.assign_coords(
            {name: ("station", [""] * len(one.station)) for name in labels - {*one.coords}}
        )
        for one in places
    ]
    whole.frame = (
        xr.concat(places, "station", coords="minimal", compat="override")
        .assign_coords(time=stamps, time_bnds=(("time", "nv"), bounds))
        .assign_attrs(export_notes=whole.notes)
    )
    # The coarser ones are small. Of the first, one station at a time is enough.
    coarser = [iter(list(one)) for one in exports[1:]]
    return whole, _conformed(whole.frame, [iter(exports[0]), *coarser])


def _conformed(frame: xr.Dataset, exports: Sequence[Iterator[xr.Dataset]]) -> Iterator[xr.Dataset]:
    firsts = [next(one) for one in exports]
    models = {name: array for one in firsts for name, array in one.data_vars.items()}
    models |= dict(firsts[0].data_vars)
    stations = chain(*(chain([first], rest) for first, rest in zip(firsts, exports, strict=True)))
    for row, own in enumerate(stations):
        periods, arrays = np.searchsorted(frame.time.values, own.time.values), {}
        for name, model in models.items():
            nothing = Empty.OUTSIDE_RECORD if str(name).endswith("_why_empty") else 0
            values = np.full(
                (1, len(frame.time)), np.nan if model.dtype.kind == "f" else nothing, model.dtype
            )
            if name in own:
                values[:, periods] = own[name].values
            arrays[name] = (model.dims, values, model.attrs)
        yield frame.isel(station=[row]).assign(arrays).assign_attrs(catalog=own.attrs["catalog"])
