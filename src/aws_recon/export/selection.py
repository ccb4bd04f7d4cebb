"""What an export holds: at which step, over which day, and with how much of the fills."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from dask.delayed import Delayed

from aws_recon.catalog.day import Day
from aws_recon.core.datasets import Breaks
from aws_recon.core.flags import MEASURED, Source
from aws_recon.core.metadata import unambiguous, variables_of
from aws_recon.core.station import Arrays
from aws_recon.core.tasks import opaque, task
from aws_recon.core.timeline import Timeline
from aws_recon.errors import InputError, suggest
from aws_recon.export import periods
from aws_recon.export.discovery import catalog_of
from aws_recon.export.draws import drawn_stations, draws_for, has_draws
from aws_recon.export.products import DERIVED_NOTE, Products
from aws_recon.export.windows import OF_THE_CLOCK, STEPS, UTC_DAY, Windows


class Selection:
    """It keeps none of the record's arrays, so it is light to send to a worker."""

    def __init__(
        self,
        record: xr.Dataset,
        step: str,
        observed_only: bool = False,
        day: Day | None = None,  # for days made from hours; by default the `usual_day`
        max_filled: float = 1,
        intervals: bool = False,  # for periods longer than the record's steps
        usual_day: Day = UTC_DAY,
        as_periods: bool = False,  # with the arrays of periods, even at the record's own step
    ) -> None:
        timeline, variables = Timeline.of(record), variables_of(record)
        self.step, self.observed_only, self.max_filled = step, observed_only, max_filled
        self.chosen_day = day
        self.unchanged = step == timeline.step_name and not as_periods
        self.remarks: list[str] = []
        self.intervals = intervals and not (self.unchanged or observed_only)
        self.columns = {column: record[column].attrs for column in variables.among(record)}
        self._refuse_impossible(record, timeline)
        if stored := catalog_of(record).get("day"):
            day = day or Day.model_validate(stored)
        if not timeline.daily or "time_bnds" not in record.variables:
            day = day or usual_day
        self.windows = Windows(timeline, day, step)
        self.products = Products(variables, self.columns, self.windows, observed_only, max_filled)
        self._draws = record.sizes["realization"] if has_draws(record) else draws_for(timeline)
        self._stations = record.drop_dims(["time", "realization"], errors="ignore").compute()

    def _refuse_impossible(self, record: xr.Dataset, timeline: Timeline) -> None:
        if self.step not in STEPS:
            raise InputError(f"There is no step {self.step!r}. {suggest(self.step, STEPS)}")
        if not self.columns or any(f"{column}_source" not in record for column in self.columns):
            raise InputError("This is no filled record: a variable X has no X_source. Fill it.")
        if timeline.daily and self.step in OF_THE_CLOCK:
            raise InputError("This network is daily, so it has no hours. Use --step 1D or 1MS.")
        if self.step in OF_THE_CLOCK and OF_THE_CLOCK[self.step] % timeline.step:
            raise InputError(
                f"The record's steps of {timeline.step_name} make none of {self.step}. "
                "Choose a longer --step, or set the catalog's `step` and run it again."
            )
        if self.chosen_day and timeline.daily:
            raise InputError(
                "This network is daily, and its days are those of the catalog's `day`. "
                "Leave out --zone, --day-ends and --dated."
            )
        if self.chosen_day and self.step in OF_THE_CLOCK:
            raise InputError(
                "Hours are always written in UTC. --zone, --day-ends and --dated say where a day "
                "ends: add --step 1D or 1MS, or leave them out."
            )
        if not 0 <= self.max_filled <= 1:
            raise InputError("The share that may be filled lies from 0 to 1: for a fifth, 0.2.")
        if self.max_filled < 1 and (self.unchanged or self.observed_only):
            raise InputError(
                "--max-filled limits the fills in periods longer than the record's steps. "
                "Use it with such a --step, and without --observed-only."
            )

    @cached_property
    def frame(self) -> xr.Dataset:
        """The coordinates and attributes of the whole export, without its arrays."""
        windows = self.windows
        if self.unchanged:
            stamps, bounds = windows.record.stamps, windows.record.bounds
        else:
            stamps, bounds = windows.stamps, windows.bounds
        frame = self._stations.assign_attrs(export_notes=self.notes)
        return frame.assign_coords(time=stamps, time_bnds=(("time", "nv"), bounds))

    @cached_property
    def units(self) -> dict[str, str]:
        """Of each value that the export holds, by its name."""
        if self.unchanged:
            return {column: self.products.variables[column].units for column in self.columns}
        return {product.name: product.described["units"] for product in self.products}

    @property
    def notes(self) -> list[str]:
        """What a reader of the file must know."""
        notes = ["Filled values are left out."] if self.observed_only else []
        if self.step in OF_THE_CLOCK:
            notes += [
                f"Times are in UTC, and each ends its {'hour' if self.step == '1h' else 'step'}."
            ]
            if self.unchanged:
                return notes
            notes += [periods.CLOCK_RULE]
        else:
            if day := self.windows.day:
                notes += [
                    f"A day ends at {day.ends} (zone {day.zone}) and is dated by its {day.dated}."
                ]
            notes += [] if self.windows.record.daily else [periods.RULES["1D"]]
            notes += [] if self.step == "1D" else [periods.RULES[self.step]]
        if any(self.products.derives(product.column) for product in self.products):
            notes += [DERIVED_NOTE]
        if self.max_filled < 1:
            notes += [f"A period is empty if more than {100 * self.max_filled:g}% of it is filled."]
        if self.intervals:
            notes += [
                f"The 90% interval of a period with fills comes from {self._draws} realizations, "
                "drawn by the method fusion. It leaves out the sensors' own errors."
            ]
        return notes + self.remarks

    def tasks(
        self,
        record: xr.Dataset,
        predictors: xr.Dataset | None = None,
        breaks: Breaks | None = None,
        witnesses: Sequence[xr.Dataset] = (),
    ) -> list[Delayed]:
        """Each gives the export of a station, in periods longer than the record's steps."""
        stations = drawn_stations(
            record, self.columns, predictors, breaks, self.intervals, witnesses
        )
        itself = opaque(self)
        return [task(Selection._periods, itself, row, one) for row, one in enumerate(stations)]

    def of(self, station: xr.Dataset) -> xr.Dataset:
        """The export of one station from its record in memory, without drawing anything."""
        row = self.frame.indexes["station"].get_loc(station.station.item())
        arrays = {
            str(name): array.variable.transpose(..., "station", "time")
            for name, array in station.data_vars.items()
            if {"station", "time"} <= set(array.dims)
        }
        if self.unchanged:
            kept = self._observations(arrays) if self.observed_only else arrays
            return self.frame.isel(station=[row]).assign(kept)
        series = {name: array.values[0] for name, array in arrays.items() if array.ndim == 2}
        return self._periods(row, series)

    def _periods(self, row: int, station: Arrays) -> xr.Dataset:
        arrays = {
            name: (("station", "time"), values[None], unambiguous(name, described, self.units))
            for name, (values, described) in self.products.of(station).items()
        }
        return self.frame.isel(station=[row]).assign(arrays)

    def _observations(self, arrays: dict[str, xr.Variable]) -> dict[str, Any]:
        kept = {}
        for column in self.columns:
            values, source = arrays[column], arrays[f"{column}_source"]
            measured = np.isin(source, MEASURED)
            kept[column] = values.where(measured)
            real = measured | (source == Source.CALM)
            kept[f"{column}_source"] = source.where(real, np.int8(Source.MISSING))
            roles = ("verdict", "qc", "at_least", "total", "total_steps")
            kept |= {name: arrays[name] for one in roles if (name := f"{column}_{one}") in arrays}
        return kept
