"""Fusion as Dask tasks."""

from collections.abc import Sequence

import numpy as np
from dask.delayed import Delayed

from aws_recon.core.flags import Source
from aws_recon.core.station import Station
from aws_recon.core.tasks import Network, task
from aws_recon.core.timeline import Timeline
from aws_recon.methods.estimate import Estimate


def neighbour_count(timeline: Timeline) -> int:
    return 24 if timeline.daily else 11


def plan(
    network: Network, stations: Sequence[str], columns: Sequence[str], realizations: int = 0
) -> dict[str, Delayed]:
    """For each station, a task that gives an `Estimate` of each column that it has measured."""
    return {station: task(_estimate, network.load(station), columns) for station in stations}


def _estimate(station: Station, columns: Sequence[str]) -> dict[str, Estimate]:
    estimates = {}
    for column in columns:
        series = station.values[column]
        known = np.flatnonzero(np.isfinite(series))
        if len(known):
            value = np.interp(np.arange(len(series)), known, series[known])
            spread = series[known].std()
            estimates[column] = Estimate(Source.FUSION, value, value - spread, value + spread)
    return estimates
