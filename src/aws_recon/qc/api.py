"""`quality_control` on Datasets."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import xarray as xr

from aws_recon.catalog.load import validated
from aws_recon.catalog.qc import Exclusion, QcSettings
from aws_recon.core.metadata import split_name
from aws_recon.core.tasks import Breaks, gather, network_of
from aws_recon.core.timeline import Timeline
from aws_recon.errors import InputError
from aws_recon.qc.episodes import episodes_of
from aws_recon.qc.graph import layout, qc_tasks
from aws_recon.readers.datasets import check_units

Entries = Sequence[Mapping[str, Any]]  # as in the catalog


def quality_control(
    observations: xr.Dataset,
    predictors: xr.Dataset | None = None,
    *,
    preset: str = "default",
    tests: Entries = (),
    keep: Entries = (),
    exclude: Entries = (),
    breaks: Breaks | None = None,
) -> xr.Dataset:
    """Turn rejected values into NaN, and add `X_observed`, `X_qc` and `X_verdict` for each X.

    `preset`, `tests` and `keep` are the keys of the catalog's `qc` section, and `exclude` is its
    section of that name. `breaks` maps a station to the dates of its moves and new sensors.
    Fills in the input are not observations: they are dropped, with their flags and intervals.
    """
    given = {"preset": preset, "tests": tests, "keep": keep}
    settings = validated(QcSettings, given, "quality_control")
    exclusions = [validated(Exclusion, entry, "quality_control: exclude") for entry in exclude]
    network = network_of(observations, predictors, breaks)
    check_units(observations, predictors, by_values=False)  # it rejects impossible values itself
    checked = qc_tasks(network, settings, exclusions, [place.id for place in network.places])
    companions = [name for name in observations.data_vars if split_name(str(name))[1]]
    return gather(
        {station: result.arrays for station, result in checked.items()},
        layout(network.columns),
        observations.drop_vars(companions),
        predictors,
    )


def episodes(checked: xr.Dataset) -> pd.DataFrame:
    """What `quality_control` found, one row for each spell: station, variable, from, to, why."""
    roles = {str(name): split_name(str(name))[1] for name in checked.data_vars}
    if "verdict" not in roles.values():
        raise InputError("The Dataset has no QC flags. Pass the result of `quality_control`.")
    flags = checked[[name for name, role in roles.items() if role in ("observed", "qc", "verdict")]]
    timeline, tables = Timeline.of(checked), []
    for row, station in enumerate(checked.station.values):
        arrays = {str(name): a.values for name, a in flags.isel(station=row).compute().items()}
        tables.append(episodes_of(str(station), timeline, arrays, {}))
    return pd.concat(tables, ignore_index=True)
