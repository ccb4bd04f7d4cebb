"""The tasks that check a network."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np
from dask.delayed import Delayed

from aws_recon.catalog.qc import Exclusion, QcSettings
from aws_recon.core.metadata import FLAG_TYPES
from aws_recon.core.station import nearest
from aws_recon.core.tasks import Network, opaque, task
from aws_recon.qc.selection import check_stations, compares
from aws_recon.qc.trial import check_alone, check_together

NEIGHBOURS = 8


def layout(columns: Mapping[str, np.dtype]) -> dict[str, np.dtype]:
    """The arrays of a `Checked`, with their types."""
    arrays = {}
    for column, dtype in columns.items():
        arrays[column] = arrays[f"{column}_observed"] = dtype
        for role in ("qc", "verdict"):
            arrays[f"{column}_{role}"] = np.dtype(FLAG_TYPES[role])
    return arrays


def qc_inputs(network: Network, settings: QcSettings) -> dict[str, list[str]]:
    """The other stations on whose data each station's result depends."""
    return nearest(network.places, NEIGHBOURS if compares(settings) else 0)


def qc_tasks(
    network: Network, settings: QcSettings, exclusions: Sequence[Exclusion], stations: Iterable[str]
) -> dict[str, Delayed]:
    """For each of `stations`, a task that gives its `Checked`."""
    ids = [place.id for place in network.places]
    check_stations([*exclusions, *settings.tests, *settings.keep], ids)
    inputs, rules, periods = qc_inputs(network, settings), opaque(settings), opaque(exclusions)

    @cache
    def alone(station: str) -> Delayed:
        return task(check_alone, network.load(station), rules, periods)

    @cache
    def witness(station: str) -> Delayed:
        return alone(station).witness

    return {
        station: task(
            check_together,
            network.load(station),
            alone(station),
            [witness(other) for other in inputs[station]],
            rules,
        )
        for station in stations
    }
