"""The tasks that fill a network."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dask.delayed import Delayed

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.station import Arrays, Station, nearest
from aws_recon.core.tasks import Network, opaque, task
from aws_recon.methods import fusion
from aws_recon.methods.estimate import Estimate
from aws_recon.methods.finish import finish


@dataclass(frozen=True, eq=False)
class Filled:
    arrays: Arrays  # as `finish.layout` lists them
    reliance: dict[str, dict[str, float]]  # column -> evidence -> share


def fill_inputs(network: Network, settings: FillSettings) -> dict[str, list[str]]:
    """The other stations on which each station's fill depends."""
    return nearest(network.places, fusion.neighbour_count(network.timeline))


def fill_tasks(
    network: Network, settings: FillSettings, stations: Iterable[str]
) -> dict[str, Delayed]:
    """For each of `stations`, a task that gives its `Filled`."""
    stations = list(stations)
    estimates = fusion.plan(network, stations, list(network.columns), settings.realizations)
    return {
        station: task(_finished, network.load(station), estimates[station], opaque(settings))
        for station in stations
    }


def _finished(
    station: Station, estimates: Mapping[str, Estimate], settings: FillSettings
) -> Filled:
    reliance = {column: estimate.reliance for column, estimate in estimates.items()}
    return Filled(finish(station, estimates, settings), reliance)
